//! What a back end implements: the primitives of one device.
//!
//! The runtime does everything else, once: it validates launches, lowers kernels and caches their
//! programs, orders conflicting uses of memory across streams, keeps memory alive while it is in
//! use, pools it, times work and reports faults. So a back end may rely on these:
//!
//! - An address lies within a live allocation, together with the bytes that follow it.
//! - Memory is freed only once all work on it has finished.
//! - A device is idle when it is dropped, and has no allocations, graphs or programs left. It
//!   destroys its own streams and events then.
//! - No two calls of `submit`, `upload`, `download`, `create_graph`, `launch_graph` and
//!   `take_fault` overlap. Any other call may come at any time from any thread.
//!
//! A device that finishes each command before `submit` returns keeps the provided methods.

mod capabilities;
mod command;
#[allow(unsafe_code)]
mod device;
mod lowered;
mod program;
mod width;

pub use crate::error::ThreadPosition;
pub use capabilities::{Capabilities, Limits};
pub use command::{Command, Extent, Launch};
pub use device::{
    ALLOCATION_ALIGN, Allocation, Device, EventHandle, MemoryKind, NativeGraph, StreamHandle,
};
pub use lowered::LoweredKernel;
pub use program::{Program, Resources};

use crate::Result;
use std::{cell::Cell, cmp::Reverse};

/// A back end, which registers itself with `inventory::submit!`.
pub struct BackendEntry {
    /// The value of `GPUCA_BACKEND` that selects it.
    pub name: &'static str,
    /// Without a choice, back ends are tried from the highest rank down. `None`: never.
    pub rank: Option<u32>,
    /// Gives `Error::Unavailable` if there is no such device here, and `Error::System` if there is
    /// one that cannot be used. The runtime warns before it falls back from the latter.
    pub open: fn(&DeviceSettings) -> Result<Box<dyn Device>>,
    /// For `gpuca doctor`: what it found, or what is missing and how to install it.
    pub diagnose: fn() -> Result<String, String>,
}

inventory::collect!(BackendEntry);

/// The linked back ends, from the highest rank down.
pub fn backends() -> Vec<&'static BackendEntry> {
    let mut entries: Vec<_> = inventory::iter::<BackendEntry>().collect();
    entries.sort_by_key(|entry| (Reverse(entry.rank), entry.name));
    entries
}

/// Which device to open, and how.
#[derive(Clone, Debug, Default)]
pub struct DeviceSettings {
    /// Among the devices of the back end.
    pub index: usize,
    /// How many threads of the host may run kernels. `None`: one for each core.
    pub host_threads: Option<usize>,
    /// Where to cache compiled code. `None`: the back end's usual place.
    pub cache_dir: Option<std::path::PathBuf>,
}

thread_local! {
    /// Whether this thread is running a kernel on the CPU, and so must not use a runtime. The back
    /// end that calls the kernel sets it.
    pub static IN_KERNEL: Cell<bool> = const { Cell::new(false) };
}
