//! Times the kernels of `gpuca-pairs` beside their twins, which nvcc compiles.

use std::{collections::HashMap, fs, path::Path, process::Command};

use cust::{context::CurrentContext, memory::DeviceBuffer, module::Module};
use gpuca::Runtime;
use gpuca_pairs::{Argument, Bench, Judge, Launch, Pair, Tolerance, held_out, short, tuned_on};
use rayon::prelude::*;

use super::raw::{Raw, address, argument};
use crate::{
    Result,
    measure::{Comparison, SAMPLES, Timing, WARM_UPS, seconds_each},
};

const REPETITIONS: u32 = 4;

/// The first has gpuca's rules for floats, and must give its results.
const BUILDS: [(&str, &[&str]); 2] = [
    ("nvcc -O3 --fmad=false", &["--fmad=false"]),
    ("nvcc -O3", &[]),
];

pub fn short() -> Result<Vec<Comparison>> {
    compare_all(short::PAIRS, 0.90, Some(1.25))
}

pub fn tuned_on() -> Result<Vec<Comparison>> {
    compare_all(tuned_on::PAIRS, 1.03, None)
}

pub fn held_out() -> Result<Vec<Comparison>> {
    compare_all(held_out::PAIRS, 1.03, Some(1.15))
}

fn compare_all(pairs: &[Pair], mean_target: f64, target: Option<f64>) -> Result<Vec<Comparison>> {
    let rt = Runtime::new("cuda")?;
    let (raw, folder) = (Raw::beside(&rt)?, tempfile::tempdir()?);
    let mut sources: Vec<_> = pairs.iter().map(|pair| pair.cuda).collect();
    sources.dedup();
    let cubins = sources.par_iter().enumerate().map(|(number, &source)| {
        let stem = folder.path().join(number.to_string());
        let builds = BUILDS.par_iter().enumerate().map(|(build, (_, options))| {
            compile(
                source,
                &stem.with_extension(format!("{build}.cu")),
                rt.architecture(),
                options,
            )
        });
        Ok((source, builds.collect::<Result<Vec<_>, String>>()?))
    });
    let cubins = cubins.collect::<Result<HashMap<_, _>, String>>()?;

    let mut by_build = BUILDS.map(|_| Vec::new());
    for pair in pairs {
        let modules = cubins[pair.cuda]
            .iter()
            .map(|cubin| Module::from_cubin(cubin, &[]));
        let mut judge = OnGpu {
            rt: &rt,
            raw: &raw,
            twins: modules
                .map(|module| Ok((module?, Vec::new())))
                .collect::<Result<_>>()?,
            timings: Vec::new(),
        };
        (pair.run)(&Bench::new(&rt, &mut judge))
            .map_err(|error| format!("{}: {error}", pair.name))?;
        let (&ours, twins) = judge
            .timings
            .split_first()
            .ok_or("a pair has timed nothing")?;
        for ((all, (build, _)), &twin) in by_build.iter_mut().zip(BUILDS).zip(twins) {
            all.push(Comparison::new(pair.name, build, ours, twin));
        }
    }
    let [exact, default] = by_build;
    let means = [&exact, &default].map(|all| Comparison::geometric_mean("geometric mean", all));
    let exact = exact.into_iter().map(|one| match target {
        Some(target) => one.with_target(target),
        None => one,
    });
    let [exact_mean, default_mean] = means;
    let exact = exact.chain([exact_mean.with_target(mean_target)]);
    Ok(exact.chain(default).chain([default_mean]).collect())
}

fn compile(
    source: &str,
    path: &Path,
    architecture: &str,
    options: &[&str],
) -> Result<Vec<u8>, String> {
    let cubin = path.with_extension("cubin");
    fs::write(path, source).map_err(|error| error.to_string())?;
    let status = Command::new("nvcc")
        .args(["-O3", "-std=c++17", "--cubin", "-arch", architecture])
        .args(options)
        .arg("-o")
        .args([&cubin, path])
        .status()
        .map_err(|error| format!("cannot run nvcc: {error}"))?;
    if !status.success() {
        return Err("nvcc cannot build a twin".to_owned());
    }
    fs::read(cubin).map_err(|error| error.to_string())
}

struct OnGpu<'a> {
    rt: &'a Runtime,
    raw: &'a Raw,
    /// Each build, with buffers of its own.
    twins: Vec<(Module, Vec<DeviceBuffer<u8>>)>,
    /// Ours, and then each build's.
    timings: Vec<Timing>,
}

impl OnGpu<'_> {
    fn sample(&self, build: usize, launches: &[Launch]) -> Result<f64> {
        let (module, buffers) = &self.twins[build];
        let word = |argument: &Argument| match *argument {
            Argument::Buffer(number) => address(&buffers[number]),
            Argument::Bits(bits) => bits,
        };
        let words: Vec<Vec<u64>> = launches
            .iter()
            .map(|one| one.arguments.iter().map(word).collect())
            .collect();
        let ready = launches.iter().zip(&words).map(|(launch, words)| {
            let shape = (launch.blocks.map(|count| count as u32), launch.threads);
            let arguments: Vec<_> = words.iter().map(argument).collect();
            Ok((module.get_function(launch.kernel)?, shape, arguments))
        });
        let ready = ready.collect::<Result<Vec<_>>>()?;
        let repetition = || {
            ready.iter().try_for_each(
                |(function, ([x, y, z], [width, height, depth]), arguments)| {
                    // SAFETY: ours runs first, and checks the same indices on buffers of the same
                    // lengths.
                    unsafe {
                        (self.raw).launch(
                            function,
                            ((*x, *y, *z), (*width, *height, *depth)),
                            arguments,
                        )
                    }
                },
            )
        };
        seconds_each(REPETITIONS, repetition, || self.raw.wait())
    }
}

impl Judge for OnGpu<'_> {
    fn is_full_size(&self) -> bool {
        true
    }

    fn upload(&mut self, bytes: &[u8]) -> Result<()> {
        for (_, buffers) in &mut self.twins {
            buffers.push(DeviceBuffer::from_slice(bytes)?);
        }
        Ok(CurrentContext::synchronize()?)
    }

    fn time(&mut self, ours: &mut dyn FnMut() -> gpuca::Result<()>, twin: &[Launch]) -> Result<()> {
        let mut samples = vec![Vec::new(); 1 + self.twins.len()];
        for _ in 0..WARM_UPS + SAMPLES {
            samples[0].push(seconds_each(REPETITIONS, &mut *ours, || {
                self.rt.synchronize()
            })?);
            for build in 0..self.twins.len() {
                samples[1 + build].push(self.sample(build, twin)?);
            }
        }
        self.timings = samples
            .iter()
            .map(|all| Timing::of(all[WARM_UPS..].to_vec()))
            .collect();
        Ok(())
    }

    fn compare(&mut self, ours: &[u8], buffer: usize, tolerance: Tolerance) -> Result<()> {
        let theirs = self.twins[0].1[buffer].as_host_vec()?;
        let agrees = match tolerance {
            Tolerance::Exact => ours == theirs,
            Tolerance::Relative(fraction) => {
                let [ours, theirs] = [ours, &theirs].map(|bytes| bytes.as_chunks().0);
                let is_close = |(&ours, &theirs)| {
                    let [ours, theirs] = [ours, theirs].map(f32::from_ne_bytes);
                    ours == theirs || (ours - theirs).abs() <= fraction * theirs.abs().max(1.0)
                };
                ours.len() == theirs.len() && ours.iter().zip(theirs).all(is_close)
            }
        };
        match agrees {
            true => Ok(()),
            false => Err(format!("the result differs from the twin's buffer {buffer}").into()),
        }
    }
}
