//! The whole chain: from digits to clusters, links and compressed columns.
//!
//! No step looks beyond a sector, so groups of sectors go through the chain one after another, from
//! pinned host memory to the same. While one is uploaded, others are worked on and downloaded. The
//! time is then little more than the upload's, and the device holds only the groups under way.

mod input;
mod output;
mod settings;

use std::sync::{Mutex, PoisonError};
use std::{iter, panic, thread};

use gpuca::{Chain, Runtime, Steps, Stream};

use self::input::Event;
pub use self::input::Frame;
use self::output::Group;
pub use self::output::{Reconstructed, Results};
pub use self::settings::RunSettings;
use super::step::Step;
use super::{DeviceDigits, DeviceGains, Format, compress, find_clusters, find_links};
use crate::npz::{NpzReader, NpzWriter};
use crate::settings::Settings;
use crate::{Error, Result};

const CLUSTERS: &str = "clusters";
const LINKS: &str = "links";
const COMPRESS: &str = "compress";

/// The chain.
pub struct Reconstruction {
    settings: RunSettings,
    event: Option<Event>,
}

impl Reconstruction {
    /// A chain that has no event yet.
    pub fn new(settings: RunSettings) -> Self {
        Self {
            settings,
            event: None,
        }
    }

    fn stream_count(&self, steps: &Steps) -> usize {
        let queues_work = |step: &&str| steps.runtime(step).device().capabilities().queues_work;
        match self.settings.chain.streams {
            0 if Self::STEPS.iter().any(queues_work) => 4,
            // A synchronous device overlaps nothing, and loses time between host threads.
            0 => 1,
            count => count.into(),
        }
    }

    fn process(&self, steps: &Steps, digits: DeviceDigits, gains: &DeviceGains) -> Result<Group> {
        let settings = &self.settings;
        let mut found = steps.run(CLUSTERS, |rt| {
            find_clusters(rt, &digits, gains, &settings.clusters)
        })?;
        drop(digits);
        let links = steps.run(LINKS, |rt| {
            find_links(rt, found.clusters(), &settings.links)
        })?;
        // A cluster lies among its digits' pads, and the link finder has refused any that is late.
        // Compression therefore needs no pass of its own to check them.
        found.clusters.inside_until = Some(settings.links.max_time_bin);
        let compressed = steps.run(COMPRESS, |rt| {
            compress(rt, found.clusters(), None, &settings.compress)
        })?;
        Group::download(steps, &found, &links, &compressed)
    }
}

impl Chain for Reconstruction {
    const STEPS: &'static [&'static str] = &[CLUSTERS, LINKS, COMPRESS];
    type Input = Frame;
    type Output = Reconstructed;
    type Error = Error;

    fn prepare_event(&mut self, steps: &Steps, frame: &Frame) -> Result<()> {
        self.event = None;
        self.settings.validate()?;
        let group_digits = self.settings.chain.group_digits as usize;
        self.event = Some(Event::new(steps.runtime(CLUSTERS), frame, group_digits)?);
        Ok(())
    }

    fn run(&mut self, steps: &Steps) -> Result<Reconstructed> {
        let event = self.event.as_ref().ok_or_else(Error::no_event)?;
        // Uploads that shared the bus would all arrive late, so they take turns on one stream.
        let uploads = steps.runtime(CLUSTERS).stream()?;
        let waiting = Mutex::new(event.uploads(&uploads).enumerate());
        let next = || {
            waiting
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .next()
        };
        let work = |steps: &Steps| -> Vec<_> {
            let process = |digits: Result<_>| self.process(steps, digits?, &event.gains);
            let groups = iter::from_fn(next).map(|(number, digits)| (number, process(digits)));
            groups.collect()
        };

        // A step waits for its counts to size its next launches, so each stream has a host thread.
        let streams = event.group_count().min(self.stream_count(steps));
        let lanes = (0..streams).map(|_| on_new_streams(steps));
        let lanes = lanes.collect::<Result<Vec<_>>>()?;
        let mut groups = thread::scope(|scope| -> Result<Vec<_>> {
            let start = |lane| thread::Builder::new().spawn_scoped(scope, move || work(lane));
            let threads = lanes.iter().map(start).collect::<Result<Vec<_>, _>>();
            let threads = threads.map_err(Error::no_thread)?;
            let results = threads.into_iter().map(thread::ScopedJoinHandle::join);
            Ok(results
                .flat_map(|result| result.unwrap_or_else(|cause| panic::resume_unwind(cause)))
                .collect())
        })?;
        groups.sort_by_key(|&(number, _)| number);
        Ok(Reconstructed {
            format: Format::of(&self.settings.compress),
            groups: groups
                .into_iter()
                .map(|(_, group)| group)
                .collect::<Result<_>>()?,
        })
    }
}

/// The same placement, on one new stream of each device.
fn on_new_streams(steps: &Steps) -> Result<Steps> {
    let (mut placed, mut streams) = (steps.clone(), Vec::<Stream>::new());
    for step in Reconstruction::STEPS {
        let rt = steps.runtime(step);
        let stream = match streams.iter().find(|other| other.shares_buffers_with(rt)) {
            Some(stream) => stream.clone(),
            None => rt.stream()?,
        };
        placed.place(step, &stream);
        streams.push(stream);
    }
    Ok(placed)
}

/// The input of `gpuca tpc run`, in pinned host memory. A run includes the copies both ways.
pub struct RunStep {
    chain: Reconstruction,
    steps: Steps,
}

impl Step for RunStep {
    type Settings = RunSettings;
    type Output = Reconstructed;

    fn load(rt: &Runtime, file: &NpzReader, settings: &RunSettings) -> Result<Self> {
        let (mut chain, steps) = (Reconstruction::new(*settings), settings.chain.steps(rt)?);
        chain.prepare_event(&steps, &Frame::read(file)?)?;
        Ok(Self { chain, steps })
    }

    fn run(&mut self, _: &Runtime, settings: &RunSettings) -> Result<Reconstructed> {
        self.chain.settings = *settings;
        self.chain.run(&self.steps)
    }

    fn save(&self, results: &Reconstructed, file: &mut NpzWriter) -> Result<()> {
        results.collect()?.write(file)
    }

    fn placement(&self, _: &Runtime) -> Steps {
        self.steps.clone()
    }
}
