//! The TPC steps beside the stored timings of ALICE O2 (its commit `6f478462`), on O2's frames.
//!
//! Those timings hold for an H100, and only indicate for a CPU.

mod cpu;
mod frames;
#[cfg(feature = "cuda")]
mod gpu;

use std::time::Instant;

use gpuca::{Chain, Runtime, Steps, profile::Profile};
use gpuca_kernels::{
    __private::{Frame, Reconstructed, Reconstruction, RunSettings},
    Error,
};

use crate::{
    Benchmark, Result,
    measure::{Comparison, Timing},
};

pub const BENCHMARKS: &[Benchmark] = &[
    ("cpu-tpc", cpu::all),
    #[cfg(feature = "cuda")]
    ("gpu-tpc", gpu::all),
];

/// The whole chain, with a frame in pinned memory.
struct Loaded {
    chain: Reconstruction,
    rt: Runtime,
}

impl Loaded {
    fn new(rt: &Runtime, frame: &Frame) -> Result<Self> {
        let (mut chain, rt) = (Reconstruction::new(RunSettings::default()), rt.clone());
        chain.prepare_event(&Steps::new(&rt), frame)?;
        Ok(Self { chain, rt })
    }

    fn run(&mut self) -> Result<Reconstructed, Error> {
        self.chain.run(&Steps::new(&self.rt))
    }
}

/// The result of some work, and the seconds until the device has finished it.
fn timed<T>(rt: &Runtime, work: impl FnOnce() -> Result<T, Error>) -> Result<(T, f64)> {
    let start = Instant::now();
    let result = work()?;
    rt.synchronize()?;
    Ok((result, start.elapsed().as_secs_f64()))
}

/// The seconds that the step or kernel of this name took, with all its variants.
fn seconds_in(profile: &Profile, name: &str) -> Result<f64> {
    let rows = profile.summary().into_iter();
    let own = rows.filter(|row| row.name.split([':', '<']).next() == Some(name));
    let seconds = own.map(|row| row.time.as_secs_f64()).reduce(|a, b| a + b);
    Ok(seconds.ok_or_else(|| format!("the profile has no `{name}`"))?)
}

fn against_o2(work: &str, samples: Vec<f64>, o2_ms: f64, target_ms: f64) -> Comparison {
    let stored = Timing::of(vec![o2_ms / 1e3]);
    Comparison::new(work, "O2, stored", Timing::of(samples), stored)
        .with_target_seconds(target_ms / 1e3)
}

fn require(holds: bool, otherwise: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(otherwise.into()) }
}

/// O2 drops the last digit of each sector and used fast math, so its counts may differ a little.
fn require_o2s_count(what: &str, count: usize, o2: usize) -> Result<()> {
    let problem = format!("there are {count} {what}, but O2 finds {o2}");
    require(count.abs_diff(o2) <= o2 / 10_000, &problem)
}
