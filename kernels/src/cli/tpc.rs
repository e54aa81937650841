//! `gpuca tpc`: one step from file to file.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use clap::{Args, Subcommand};
use gpuca::Runtime;
use gpuca_runtime::files::Batch;

use super::backend::BackendOption;
use super::progress::with_progress;
use super::{Console, files};
use crate::Result;
use crate::npz::{NpzReader, NpzWriter};
use crate::settings::Settings;
use crate::tpc::clusters::ClustersStep;
use crate::tpc::compression::{CompressStep, DecompressStep};
use crate::tpc::links::LinksStep;
use crate::tpc::reconstruction::RunStep;
use crate::tpc::step::Step;

#[derive(Subcommand)]
pub enum TpcCommand {
    /// Find the clusters in a frame of digits
    #[command(after_help = settings_help::<ClustersStep>())]
    Clusters(Job),
    /// Link each cluster to its straightest neighbours, and find where chains of links start
    #[command(after_help = settings_help::<LinksStep>())]
    Links(Job),
    /// Re-code clusters as small numbers, with the help of their tracks if there are any
    #[command(after_help = settings_help::<CompressStep>())]
    Compress(Job),
    /// Recover the clusters from the output of `compress`
    #[command(after_help = settings_help::<DecompressStep>())]
    Decompress(Job),
    /// Take digits through `clusters`, `links` and `compress`, and write the columns of all three
    #[command(after_help = settings_help::<RunStep>())]
    Run(Job),
}

impl TpcCommand {
    pub fn run(&self) -> Result<()> {
        match self {
            Self::Clusters(job) => job.run::<ClustersStep>(),
            Self::Links(job) => job.run::<LinksStep>(),
            Self::Compress(job) => job.run::<CompressStep>(),
            Self::Decompress(job) => job.run::<DecompressStep>(),
            Self::Run(job) => job.run::<RunStep>(),
        }
    }
}

fn settings_help<S: Step>() -> String {
    match S::Settings::help().trim_end() {
        "" => "This step has no settings.".to_owned(),
        settings => format!("Settings, with their defaults:\n{settings}"),
    }
}

#[derive(Args)]
pub struct Job {
    /// The file to read
    #[arg(long, value_name = "IN.npz")]
    input: PathBuf,
    /// The file to write, whole or not at all
    #[arg(long, value_name = "OUT.npz")]
    output: PathBuf,
    #[command(flatten)]
    backend: BackendOption,
    /// Change a setting; may be given many times
    #[arg(long, value_name = "NAME=VALUE")]
    set: Vec<String>,
    /// Time each kernel, print a table, and write a trace that Perfetto opens
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// Run the kernels this often, and report the median time of all runs but the first
    #[arg(long, value_name = "N", default_value = "1")]
    repeat: NonZeroUsize,
}

impl Job {
    /// Starts the back end while the input is read. On a GPU the two take about as long.
    fn open<S: Step>(&self, settings: &S::Settings) -> Result<(Runtime, S)> {
        let mut input = None;
        let rt = rayon::in_place_scope(|scope| {
            let read = || S::read(&NpzReader::open(&self.input)?, settings);
            let input = &mut input;
            scope.spawn(move |_| *input = Some(read()));
            let rt = self.backend.open()?;
            S::warm_up(&rt).map(|()| rt)
        })?;
        let input = input.expect("a scope waits for what it has spawned");
        let step = input.and_then(|input| S::load(&rt, input, settings));
        Ok((rt, step.map_err(|error| error.in_file(&self.input))?))
    }

    fn run<S: Step>(&self) -> Result<()> {
        let settings = S::Settings::parse(&self.set)?;
        let outputs = [
            ("--output", Some(&*self.output)),
            ("--trace", self.trace.as_deref()),
        ];
        let console = files::check(Some(&self.input), &outputs)?;
        let (rt, mut step) = with_progress("reading", || self.open::<S>(&settings))?;
        let placement = step.placement(&rt);
        placement.synchronize()?;
        if self.trace.is_some() {
            placement.start_profile()?;
        }

        let mut times = Vec::new();
        let results = loop {
            let label = format!("run {} of {}", times.len() + 1, self.repeat);
            let results = with_progress(&label, || -> Result<_> {
                let start = Instant::now();
                let results = step.run(&rt, &settings)?;
                placement.synchronize()?;
                times.push(start.elapsed());
                Ok(results)
            })?;
            if times.len() == self.repeat.get() {
                break results;
            }
        };

        let mut batch = Batch::default();
        if let Some(path) = &self.trace {
            let profile = placement.finish_profile()?;
            files::add(&mut batch, path, &profile.to_chrome_trace())?;
            console.say(profile)?;
        }
        let warning = step.warning(&results);
        let report = format!(
            "wrote {}: {} on {}, with a peak of {:.1} MiB",
            self.output.display(),
            describe(&mut times),
            rt.backend(),
            rt.memory_usage().peak_reserved as f64 / f64::from(1 << 20)
        );
        with_progress("writing", || {
            let mut file = NpzWriter::create(&self.output)?;
            step.save(&results, &mut file)?;
            // Memory is given back while the file goes to the disk.
            rayon::in_place_scope(|scope| {
                scope.spawn(|_| drop((step, results, placement, rt)));
                file.finish_in(&mut batch)
            })
        })?;
        if let Some(warning) = warning {
            let input = self.input.display();
            Console::Error.say(format_args!("warning: {input}: {warning}"))?;
        }
        console.say(report)?;
        files::publish(batch)
    }
}

/// The first run compiles kernels and allocates, so it counts only if it is the only one.
fn describe(times: &mut [Duration]) -> String {
    let ms = |time: Duration| format!("{:.3} ms", time.as_secs_f64() * 1e3);
    let (first, later) = (ms(times[0]), &mut times[1..]);
    later.sort_unstable();
    match later.get(later.len() / 2) {
        Some(&median) => format!(
            "{} (median of {}, after a first run of {first})",
            ms(median),
            later.len()
        ),
        None => first,
    }
}
