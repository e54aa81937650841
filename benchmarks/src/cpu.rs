//! The CPU back end beside plain Rust with rayon.

use std::hint::black_box;

use gpuca::prelude::*;
use rayon::prelude::*;

use crate::{
    Benchmark, Result,
    measure::{Comparison, seconds_each},
    random_floats, require_same_bits, saxpy,
};

pub const BENCHMARKS: &[Benchmark] = &[
    ("cpu-saxpy-memory", || saxpy("cpu: saxpy, 2^26", 1 << 26, 1)),
    ("cpu-saxpy-cache", || saxpy("cpu: saxpy, 2^20", 1 << 20, 64)),
    ("cpu-algorithms", crate::cpu_algorithms::all),
];

fn saxpy(work: &'static str, len: usize, times: u32) -> Result<Vec<Comparison>> {
    const CHUNK: usize = 1 << 14;
    let rt = Runtime::new("cpu")?;
    let x = random_floats(len);
    let mut y = x.clone();
    let (our_x, mut our_y) = (rt.upload(&x)?, rt.upload(&y)?);
    let a = black_box(saxpy::FACTOR);
    let mut by_hand = || {
        let chunks = y.par_chunks_mut(CHUNK).zip(x.par_chunks(CHUNK));
        chunks.for_each(|(y, x)| y.iter_mut().zip(x).for_each(|(y, x)| *y += a * x));
        Ok::<_, gpuca::Error>(())
    };
    let comparison = Comparison::measure(
        work,
        "a rayon loop",
        || {
            seconds_each(
                times,
                || saxpy::launch(&rt, &our_x, &mut our_y),
                || rt.synchronize(),
            )
        },
        || seconds_each(times, &mut by_hand, || Ok::<_, gpuca::Error>(())),
    )?;
    require_same_bits(&our_y.to_vec()?, &y)?;
    Ok(vec![comparison])
}
