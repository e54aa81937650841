//! `gpuca demo`: the whole chain on a simulated frame, with no file needed.

mod picture;
mod simulation;

use std::path::PathBuf;
use std::time::Instant;

use clap::{Args, value_parser};
use gpuca::{Chain, Runtime, Steps, profile::Profile};
use gpuca_runtime::files::Batch;

use super::backend::BackendOption;
use super::files;
use super::progress::with_progress;
use crate::tpc::Cluster;
use crate::tpc::compression::decompress;
use crate::tpc::links::NO_LINK;
use crate::tpc::reconstruction::{Frame, Reconstruction, Results, RunSettings};
use crate::{Error, Result};
use picture::Picture;
use simulation::Simulation;

/// Twice the clusters of a lead-lead frame. The collisions still fit the detector's time bins.
const MAX_PARTICLES: u32 = 400_000;

#[derive(Args)]
pub struct Demo {
    /// Seed of the simulation
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// Size of the frame, in particles, up to 400000. Each leaves about 140 clusters
    #[arg(long, value_name = "N", default_value_t = 4000, value_parser = value_parser!(u32).range(..=i64::from(MAX_PARTICLES)))]
    size: u32,
    /// Draw one sector's clusters and links
    #[arg(long, value_name = "FILE.svg", value_parser = svg_path)]
    picture: Option<PathBuf>,
    /// The sector to draw, 0 to 35
    #[arg(long, value_name = "N", default_value_t = 0, requires = "picture", value_parser = value_parser!(u8).range(..36))]
    sector: u8,
    #[command(flatten)]
    backend: BackendOption,
}

fn svg_path(text: &str) -> Result<PathBuf, &'static str> {
    let path = PathBuf::from(text);
    let is_svg = path
        .extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("svg"));
    is_svg
        .then_some(path)
        .ok_or("the picture is an SVG file, so its name must end in .svg")
}

impl Demo {
    pub fn run(&self) -> Result<()> {
        let console = files::check(None, &[("--picture", self.picture.as_deref())])?;
        let rt = self.backend.open()?;
        let start = Instant::now();
        let simulation = Simulation {
            seed: self.seed,
            particles: self.size,
        };
        let frame = Frame {
            digits: with_progress("simulating", || simulation.digits()),
            ..Frame::default()
        };
        console.say(format_args!(
            "Simulated {} particles in the ALICE TPC (seed {}) in {:.2} s. Reconstructing on {}: {}\n",
            self.size,
            self.seed,
            start.elapsed().as_secs_f64(),
            rt.backend(),
            rt.device_name()
        ))?;

        let (results, recovered, profile) =
            with_progress("reconstructing", || reconstruct(&rt, &frame))?;
        let (found, links) = (&results.found.clusters, &results.links);
        let clusters: Vec<_> = (0..found.len()).map(|i| found.record(i)).collect();
        for (count, what) in [
            (frame.digits.len(), "digits"),
            (clusters.len(), "clusters"),
            (
                links.up.iter().filter(|&&link| link != NO_LINK).count(),
                "links",
            ),
            (links.starts.len(), "start hits"),
            (results.compressed.unattached.len(), "compressed clusters"),
        ] {
            console.say(format_args!("{count:>10} {what}"))?;
        }
        console.say(format_args!("\n{profile}\n"))?;
        check_round_trip(&clusters, &recovered)?;
        console.say(format_args!(
            "Round trip OK: decompression returned all {} clusters, bit for bit.",
            clusters.len()
        ))?;

        if let Some(path) = &self.picture {
            let mut batch = Batch::default();
            files::add(
                &mut batch,
                path,
                &Picture::new(self.sector, &clusters, links).to_string(),
            )?;
            console.say(format_args!(
                "Drew sector {} in {}",
                self.sector,
                path.display()
            ))?;
            files::publish(batch)?;
        }
        Ok(())
    }
}

/// Runs the chain, and decompresses its result.
fn reconstruct(rt: &Runtime, frame: &Frame) -> Result<(Results, Vec<Cluster>, Profile)> {
    let mut settings = RunSettings::default();
    // So the round trip loses nothing, and the table's times do not overlap.
    settings.compress.truncate = false;
    settings.chain.streams = 1;
    let (mut chain, steps) = (Reconstruction::new(settings), Steps::new(rt));
    chain.prepare_event(&steps, frame)?;
    let mut round_trip = || -> Result<_> {
        let results = chain.run(&steps)?.collect()?;
        let compressed = results.compressed.upload(rt)?;
        let recovered = rt.step("decompress", || decompress(rt, &compressed))?;
        Ok((results, recovered))
    };
    // The first run compiles kernels and allocates, so the second is timed.
    round_trip()?;
    rt.start_profile()?;
    let (results, recovered) = round_trip()?;
    let profile = rt.finish_profile()?;
    Ok((results, recovered.records.to_vec()?, profile))
}

/// The cluster finder and decompression both put rows in canonical order.
fn check_round_trip(found: &[Cluster], recovered: &[Cluster]) -> Result<()> {
    let difference =
        (0..found.len().max(recovered.len())).find(|&i| found.get(i) != recovered.get(i));
    difference.map_or(Ok(()), |i| {
        Err(Error::Input(format!(
            "the round trip failed: cluster {i} was {:?} and came back as {:?}",
            found.get(i),
            recovered.get(i)
        )))
    })
}
