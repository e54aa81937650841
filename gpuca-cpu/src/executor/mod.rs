//! The `cpu` back end: runs kernels as rustc has compiled them, on all cores.
//!
//! `blocks` distributes a launch over the worker `pool`. Within a block, threads that wait for each
//! other run on `fibers`, in the order of the `run_list`, and the `scheduler` tracks their
//! rendezvous. `spins` finds in the IR which loops wait, so that `deadlock` can end those that
//! never would.

#[allow(unsafe_code)]
mod blocks;
mod deadlock;
#[allow(unsafe_code)]
mod device;
#[allow(unsafe_code)]
mod fibers;
mod frames;
mod host_kernel;
#[allow(unsafe_code)]
mod memory;
mod mode;
mod panics;
#[allow(unsafe_code)]
mod pool;
#[allow(unsafe_code)]
mod quiet;
mod run_list;
mod scheduler;
mod spins;
#[allow(unsafe_code)]
mod stacks;
#[allow(unsafe_code)]
mod tiles;

pub use device::open;
pub use host_kernel::HostKernel;
pub use mode::mode;
pub use quiet::run_quietly;
pub use spins::{MAX_TIMED_POLLS, WaitLines};
