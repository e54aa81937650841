//! Times gpuca beside baselines written by hand, and checks that both give the same result.
//!
//! Usage: `gpuca-benchmarks [--json FILE] [NAME]...`, where a name is the start of a benchmark's.
//! `gpuca-benchmarks emit` prints the kernels as `gpuca emit` does, and `gpuca-benchmarks tpc` is
//! `gpuca tpc`.

mod cpu;
mod cpu_algorithms;
#[cfg(feature = "cuda")]
mod gpu;
mod kernels;
mod measure;
mod rebuild;
mod saxpy;
#[cfg(feature = "tpc")]
mod tpc;

use std::{env, error::Error, fs::File, process::ExitCode};

use measure::Comparison;

type Result<T, E = Box<dyn Error>> = std::result::Result<T, E>;

/// A name, and what measures it.
type Benchmark = (&'static str, fn() -> Result<Vec<Comparison>>);

const BENCHMARKS: &[&[Benchmark]] = &[
    cpu::BENCHMARKS,
    rebuild::BENCHMARKS,
    #[cfg(feature = "cuda")]
    gpu::BENCHMARKS,
    #[cfg(feature = "tpc")]
    tpc::BENCHMARKS,
];

fn main() -> Result<ExitCode> {
    let mut wanted: Vec<String> = env::args().skip(1).collect();
    if wanted.first().is_some_and(|word| word == "emit") {
        return Ok(gpuca::commands::main());
    }
    #[cfg(feature = "tpc")]
    if wanted.first().is_some_and(|word| word == "tpc") {
        return Ok(gpuca_kernels::__private::main());
    }
    let json = match wanted.iter().position(|argument| argument == "--json") {
        Some(at) if at + 1 < wanted.len() => wanted.drain(at..at + 2).next_back(),
        _ => None,
    };
    let mut benchmarks = BENCHMARKS.concat();
    let names: Vec<_> = benchmarks.iter().map(|benchmark| benchmark.0).collect();
    let fits = |start: &&String| names.iter().any(|name| name.starts_with(*start));
    if let Some(unknown) = wanted.iter().find(|start| !fits(start)) {
        eprintln!("usage: gpuca-benchmarks [--json FILE] [NAME]...");
        eprintln!("`{unknown}` starts none of: {}", names.join(", "));
        return Ok(ExitCode::from(2));
    }
    benchmarks.retain(|(name, _)| {
        // That one needs cargo and some minutes, so it runs only by name.
        (wanted.is_empty() && *name != "rebuild")
            || wanted.iter().any(|start| name.starts_with(start))
    });

    // Before the measurements, so that a bad path does not lose them.
    let create =
        |path: String| File::create(&path).map_err(|error| format!("cannot write {path}: {error}"));
    let json = json.map(create).transpose()?;

    println!("{}", Comparison::HEADING);
    let (mut objects, mut misses) = (Vec::new(), 0);
    let mut status = ExitCode::SUCCESS;
    for (name, run) in benchmarks {
        match run() {
            Ok(comparisons) => {
                for comparison in comparisons {
                    println!("{comparison}");
                    misses += usize::from(comparison.misses_its_target());
                    objects.push(comparison.to_json(name));
                }
            }
            Err(error) => {
                eprintln!("{name} failed: {error}");
                status = ExitCode::FAILURE;
            }
        }
    }
    println!("{} measured, {misses} over target", objects.len());
    if let Some(file) = json {
        serde_json::to_writer_pretty(file, &objects)?;
    }
    Ok(status)
}

fn random_floats(len: usize) -> Vec<f32> {
    let mut rng = fastrand::Rng::with_seed(len as u64);
    (0..len).map(|_| rng.f32() - 0.5).collect()
}

fn random_words(len: usize) -> Vec<u32> {
    let mut rng = fastrand::Rng::with_seed(len as u64);
    (0..len).map(|_| rng.u32(..)).collect()
}

fn require_same_bits<T: bytemuck::Pod>(ours: &[T], baseline: &[T]) -> Result<()> {
    if bytemuck::cast_slice::<T, u8>(ours) == bytemuck::cast_slice::<T, u8>(baseline) {
        Ok(())
    } else {
        Err("the result differs from the baseline's".into())
    }
}

/// For results of different math libraries. The margin covers a sum of eight terms that cancel.
fn require_close<T: Copy + Into<f64>>(ours: &[T], baseline: &[T]) -> Result<()> {
    let epsilon = if size_of::<T>() == 4 {
        f32::EPSILON.into()
    } else {
        f64::EPSILON
    };
    let is_close = |(&ours, &theirs): (&T, &T)| {
        let (ours, theirs): (f64, f64) = (ours.into(), theirs.into());
        ours == theirs || (ours - theirs).abs() <= 16.0 * epsilon * theirs.abs().max(1.0)
    };
    if ours.len() == baseline.len() && ours.iter().zip(baseline).all(is_close) {
        Ok(())
    } else {
        Err("the result is not close to the baseline's".into())
    }
}
