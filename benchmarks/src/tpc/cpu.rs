//! The chain on all cores against itself on one, and its steps on one core against O2 on one.

use std::thread;

use gpuca::{Runtime, RuntimeSettings};
use gpuca_kernels::tpc::{CompressSettings, compress, decompress};

use super::{
    Loaded, against_o2,
    frames::{Frames, SMALL_TRACKS},
    require, require_o2s_count, seconds_in, timed,
};
use crate::{
    Result,
    measure::{Comparison, Timing},
};

/// One core takes seconds. The median passes over the first round, which touches fresh memory.
const ROUNDS: usize = 3;
const RUNS_ON_ALL_CORES: usize = 3;
/// The target is 12 times as fast on 16 cores.
const EFFICIENCY: f64 = 12.0 / 16.0;

pub fn all() -> Result<Vec<Comparison>> {
    let (frames, cores) = (Frames::open()?, thread::available_parallelism()?.get());
    let mut rows = chain(&frames, cores)?;
    rows.extend(compression(&frames, cores)?);
    Ok(rows)
}

fn on_cores(count: usize) -> Result<Runtime> {
    let mut settings = RuntimeSettings::from_env()?;
    (settings.backend, settings.host_threads) = (Some("cpu".into()), Some(count));
    Ok(Runtime::with_settings(settings)?)
}

fn chain(frames: &Frames, cores: usize) -> Result<Vec<Comparison>> {
    let (frame, one, all) = (frames.small()?, on_cores(1)?, on_cores(cores)?);
    let (mut on_one, mut on_all) = (Loaded::new(&one, &frame)?, Loaded::new(&all, &frame)?);

    let [mut serial, mut parallel, mut clusters, mut links] = [const { Vec::new() }; 4];
    for _ in 0..ROUNDS {
        one.start_profile()?;
        let (results, seconds) = timed(&one, || on_one.run())?;
        let (profile, results) = (one.finish_profile()?, results.collect()?);
        serial.push(seconds);
        clusters.push(seconds_in(&profile, "clusters")?);
        links.push(seconds_in(&profile, "links")?);
        require_o2s_count("clusters", results.found.clusters.len(), 3_395_824)?;
        for _ in 0..RUNS_ON_ALL_CORES {
            let (others, seconds) = timed(&all, || on_all.run())?;
            parallel.push(seconds);
            require(others.collect()? == results, "the cores change the result")?;
        }
    }
    let work = format!("cpu: TPC chain, {cores} cores");
    let scaling = Comparison::new(work, "on one", Timing::of(parallel), Timing::of(serial));
    Ok(vec![
        scaling.with_target(1.0 / (EFFICIENCY * cores as f64)),
        none_slower("clusters", clusters, 5927.0),
        none_slower("links", links, 1043.0),
    ])
}

fn compression(frames: &Frames, cores: usize) -> Result<Vec<Comparison>> {
    let (clusters, tracks) = frames.with_tracks(SMALL_TRACKS)?;
    let round_trips = |rt: &Runtime, rounds| -> Result<_> {
        let (clusters, tracks) = (clusters.upload(rt)?, tracks.upload(rt)?);
        let (mut there, mut back, mut results) = (Vec::new(), Vec::new(), None);
        for _ in 0..rounds {
            let settings = CompressSettings::default();
            let (packed, seconds) =
                timed(rt, || compress(rt, &clusters, Some(&tracks), &settings))?;
            there.push(seconds);
            let (unpacked, seconds) = timed(rt, || decompress(rt, &packed))?;
            back.push(seconds);
            results = Some((packed.download()?, unpacked.download()?));
        }
        Ok((there, back, results))
    };
    let (there, back, results) = round_trips(&on_cores(1)?, ROUNDS)?;
    let (.., expected) = round_trips(&on_cores(cores)?, 1)?;
    require(results == expected, "the cores change the result")?;
    Ok(vec![
        none_slower("compress", there, 553.0),
        none_slower("decompress", back, 376.0),
    ])
}

fn none_slower(step: &str, samples: Vec<f64>, o2_ms: f64) -> Comparison {
    against_o2(&format!("cpu: TPC {step}, 1 core"), samples, o2_ms, o2_ms)
}
