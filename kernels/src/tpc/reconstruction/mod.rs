//! The whole chain: from digits to clusters, links and compressed columns.
//!
//! No step looks beyond a sector, so groups of sectors go through the chain one after another, from
//! host memory to the same. While one is uploaded, others are worked on and downloaded. The
//! time is then little more than the upload's, and the device holds only the groups under way.

mod file;
mod input;
mod output;
mod settings;

use std::borrow::Cow;
use std::sync::{Mutex, PoisonError};
use std::{iter, panic, thread};

use gpuca::{Chain, Steps, Stream};

pub use self::file::RunStep;
pub use self::input::Frame;
use self::input::{Event, Grouped};
use self::output::Group;
pub use self::output::{Reconstructed, Results};
pub use self::settings::RunSettings;
use super::memory::Landing;
use super::{DeviceDigits, Format, compress, find_clusters, find_links};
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

    fn process(&self, steps: &Steps, digits: DeviceDigits, event: &Event) -> Result<Group> {
        let settings = &self.settings;
        let mut found = steps.run(CLUSTERS, |rt| {
            find_clusters(rt, &digits, &event.gains, &settings.clusters)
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
        Group::download(steps, event.landing(), &found, &links, &compressed)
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
        let digits = Cow::Borrowed(&frame.digits);
        let grouped = Grouped::new(digits, self.settings.chain.group_digits)?;
        self.event = Some(Event::pinned(
            steps.runtime(CLUSTERS),
            &grouped,
            &frame.gains,
        )?);
        Ok(())
    }

    fn run(&mut self, steps: &Steps) -> Result<Reconstructed> {
        let event = self.event.as_ref().ok_or_else(Error::no_event)?;
        let uploads = steps.runtime(CLUSTERS).stream()?;
        let waiting = Mutex::new(0..event.group_count());
        let next = |lane: &Steps| {
            let mut waiting = waiting.lock().unwrap_or_else(PoisonError::into_inner);
            let number = waiting.next()?;
            let stream = match event.landing() {
                // Uploads that shared the bus would all arrive late, so they take turns on one stream.
                Landing::Pinned => &*uploads,
                // The host's copying is slower than the bus, so the lanes do theirs side by side.
                Landing::Pageable => {
                    drop(waiting);
                    lane.runtime(CLUSTERS)
                }
            };
            Some((number, event.upload(stream, number)))
        };
        let work = |lane: &Steps| -> Vec<_> {
            let process = |digits: Result<_>| self.process(lane, digits?, event);
            let groups = iter::from_fn(|| next(lane));
            (groups.map(|(number, digits)| (number, process(digits)))).collect()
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
