//! How the CPU enters a kernel: what the entry points that `#[gpuca_kernel]` generates call.

mod instructions;
pub mod loops;
mod run;

pub use instructions::out_of_line;
pub use run::{HostEntry, Seal, run_alone, run_either, run_threads};
