//! The whole chain from file to file.

use std::borrow::Cow;
use std::thread;

use gpuca::{Chain, Runtime, Steps};
use gpuca_runtime::__private::matching_kernels;

use super::input::{Event, Grouped};
use super::{CLUSTERS, Reconstructed, Reconstruction, RunSettings};
use crate::Result;
use crate::npz::{NpzReader, NpzWriter};
use crate::tpc::offsets::starts_on_device;
use crate::tpc::step::Step;
use crate::tpc::table::Table;
use crate::tpc::{Digits, Gains};

/// The kernels that the chain launches with its default settings, the slowest to compile first.
const KERNELS: [&str; 15] = [
    "Clusterizer",
    "CompressUnattached",
    "CreateGrid::fill",
    "Gather::multi_block",
    "NeighboursFinder",
    "FillBuckets::place",
    "FindNoisyPads",
    "Clusterizer::pack",
    "FillBuckets::count",
    "Survey",
    "CreateGrid::measure",
    "StartHitsFinder::pack",
    "StartHitsFinder::count",
    "NeighboursCleaner",
    "FillBuckets::row_sizes",
];

/// The input of `gpuca tpc run`, in pageable host memory. A run includes the copies both ways.
pub struct RunStep {
    chain: Reconstruction,
    steps: Steps,
}

impl Step for RunStep {
    type Settings = RunSettings;
    type Input = (Gains, Grouped<'static>);
    type Output = Reconstructed;

    fn read(file: &NpzReader, settings: &RunSettings) -> Result<Self::Input> {
        let gains = Gains::read_if_present(file)?;
        let digits = Cow::Owned(Digits::read(file)?);
        Ok((gains, Grouped::new(digits, settings.chain.group_digits)?))
    }

    /// A GPU's kernels take a third of a second to compile one by one, even from the cache.
    fn warm_up(rt: &Runtime) -> Result<()> {
        let mut kernels = Vec::new();
        for name in KERNELS {
            kernels.extend(matching_kernels(name)?);
        }
        if !rt.device().capabilities().queues_work {
            return Ok(());
        }
        // What fails here fails again if the run needs it, and is reported there.
        thread::scope(|scope| {
            // Only a launch names the library's scan, and checksums would list that.
            if !rt.settings().print_checksums {
                let scan = || starts_on_device(rt, &rt.zeroed(1)?);
                let _ = thread::Builder::new().spawn_scoped(scope, scan);
            }
            let _ = rt.compile(&kernels, drop);
        });
        Ok(())
    }

    fn load(rt: &Runtime, (gains, digits): Self::Input, settings: &RunSettings) -> Result<Self> {
        let steps = settings.chain.steps(rt)?;
        let chain = Reconstruction {
            settings: *settings,
            event: Some(Event::pageable(steps.runtime(CLUSTERS), digits, &gains)?),
        };
        Ok(Self { chain, steps })
    }

    fn run(&mut self, _: &Runtime, settings: &RunSettings) -> Result<Reconstructed> {
        self.chain.settings = *settings;
        self.chain.run(&self.steps)
    }

    fn save(&self, results: &Reconstructed, file: &mut NpzWriter) -> Result<()> {
        results.write(file)
    }

    fn placement(&self, _: &Runtime) -> Steps {
        self.steps.clone()
    }
}
