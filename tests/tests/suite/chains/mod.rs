//! Programs of many launches: streams, memory, graphs, tuning, profiles and chains.

mod allocations;
mod auditor;
mod capabilities;
mod cublas;
mod graphs;
mod kernels;
mod memory;
mod overwrites;
mod placement;
mod poison;
mod profiles;
mod random_faults;
mod random_programs;
mod spans;
mod specializations;
mod streams;
mod tuning;
mod tuning_file;

use gpuca::{Result, Runtime, RuntimeSettings};

/// A new runtime of the same back end, with other settings.
fn reopen(rt: &Runtime, change: impl FnOnce(&mut RuntimeSettings)) -> Result<Runtime> {
    let mut settings = rt.settings().clone();
    change(&mut settings);
    Runtime::with_settings(settings)
}
