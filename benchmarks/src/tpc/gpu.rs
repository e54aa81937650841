//! The steps and the whole chain on a GPU. Every result must equal the CPU's.

use std::{env, fs, process::Command, thread, time::Instant};

use gpuca::Runtime;
use gpuca_kernels::{
    __private::{DecompressStep, Frame, NpzReader, Results, RunSettings, Step, Table},
    Error,
    tpc::{
        Cluster, Clusters, CompressSettings, Compressed, DeviceClusters, SortOrder, Unattached,
        compress, decompress, find_clusters, find_links,
    },
};

use super::{
    Loaded, against_o2,
    frames::{Frames, PB_PB, TRACKS},
    require, require_o2s_count, seconds_in, timed,
};
use crate::{
    Result,
    measure::{Comparison, SAMPLES, Timing, WARM_UPS},
};

const FILE_SAMPLES: usize = 3;
const MEMORY_LIMIT: usize = 8 << 30;

// What an entry takes in all columns of its table.
const DIGIT_BYTES: usize = 11;
const LINK_BYTES: usize = 16;
const COMPRESSED_BYTES: usize = 13;

pub fn all() -> Result<Vec<Comparison>> {
    let (gpu, cpu) = (Runtime::new("cuda")?, Runtime::new("cpu")?);
    let frames = thread::scope(|scope| {
        // That only fills the cache. A kernel that fails to compile says so when it is launched.
        scope.spawn(|| gpu.compile_all(drop));
        Frames::open()
    })?;
    let frame = frames.pb_pb()?;
    let mut on_cpu = Loaded::new(&cpu, &frame)?;
    let expected = on_cpu.run()?.collect()?;
    require_o2s_count("clusters", expected.found.clusters.len(), 23_680_816)?;
    require_o2s_count("start hits", expected.links.starts.len(), 2_194_546)?;

    // First, while the runtime's peak of memory is the chain's alone.
    let whole = host_to_host(&gpu, &frame, &expected)?;
    let mut rows = steps(&gpu, &cpu, &frame, &expected)?;
    rows.extend(growth(&frames.small()?, &frame)?);
    rows.push(attached(&gpu, &cpu, &frames)?);
    rows.extend(decompression(&gpu, &cpu, &expected.compressed)?);
    rows.extend(whole);
    let from_file = file_to_file(&frames, &expected)?;
    rows.push(Comparison::alone("gpuca tpc run, file to file", from_file));
    Ok(rows)
}

/// The samples after the warm-ups, and the last result.
fn sample<T>(mut take: impl FnMut() -> Result<(T, f64)>) -> Result<(T, Vec<f64>)> {
    let samples = (1..WARM_UPS + SAMPLES).map(|_| Ok(take()?.1));
    let mut samples = samples.collect::<Result<Vec<_>>>()?.split_off(WARM_UPS);
    let (result, seconds) = take()?;
    samples.push(seconds);
    Ok((result, samples))
}

/// The result of some work, and the seconds that one kernel of it took.
fn in_kernel<T>(
    rt: &Runtime,
    kernel: &str,
    work: impl FnOnce() -> Result<T, Error>,
) -> Result<(T, f64)> {
    rt.start_profile()?;
    let result = work()?;
    let profile = rt.finish_profile()?;
    Ok((result, seconds_in(&profile, kernel)?))
}

fn require_cpus<T: PartialEq>(ours: &T, expected: &T, what: &str) -> Result<()> {
    require(ours == expected, &format!("{what}: not the CPU's result"))
}

/// Each step on the whole frame, which is on the device already.
fn steps(
    gpu: &Runtime,
    cpu: &Runtime,
    frame: &Frame,
    expected: &Results,
) -> Result<Vec<Comparison>> {
    let (digits, gains) = (frame.digits.upload(gpu)?, frame.gains.upload(gpu)?);
    let settings = RunSettings::default();
    let (found, clusters) = sample(|| {
        timed(gpu, || {
            find_clusters(gpu, &digits, &gains, &settings.clusters)
        })
    })?;
    require_cpus(&found.download()?, &expected.found, "clusters")?;
    let (linked, links) =
        sample(|| timed(gpu, || find_links(gpu, found.clusters(), &settings.links)))?;
    require_cpus(&linked.download()?, &expected.links, "links")?;

    let time_kernel = |kernel, sort_order| -> Result<_> {
        let mut settings = settings.compress;
        settings.sort_order = sort_order;
        let on = |rt, clusters: &DeviceClusters| compress(rt, clusters, None, &settings);
        let (packed, samples) = sample(|| in_kernel(gpu, kernel, || on(gpu, found.clusters())))?;
        let expected = on(cpu, found.clusters())?.download()?;
        require_cpus(&packed.download()?, &expected, kernel)?;
        Ok(samples)
    };
    // O2's kernel sorts by (pad, time) whatever is asked, so the slower order counts.
    let by_time = time_kernel("CompressUnattached", SortOrder::Time)?;
    let by_pad = time_kernel("CompressUnattached", SortOrder::ZPadTime)?;
    let unattached: Vec<_> = by_time.iter().zip(by_pad).map(|(a, b)| a.max(b)).collect();
    let gather = time_kernel("Gather", SortOrder::Time)?;

    let together = (0..SAMPLES).map(|i| clusters[i] + links[i] + unattached[i] + gather[i]);
    let together = together.collect();
    Ok(vec![
        against_o2("TPC clusters", clusters, 53.1, 21.0),
        against_o2("TPC links", links, 6.66, 5.3),
        against_o2("TPC unattached", unattached, 27.5, 5.5),
        against_o2("TPC gather", gather, 0.42, 0.42),
        against_o2("TPC, those four together", together, 87.7, 15.0),
    ])
}

/// Finding clusters must take time and memory in proportion to the digits, or less.
fn growth(small: &Frame, large: &Frame) -> Result<[Comparison; 2]> {
    let measure = |frame: &Frame| -> Result<_> {
        // A runtime of its own has a peak of memory of its own.
        let (gpu, settings) = (Runtime::new("cuda")?, RunSettings::default().clusters);
        let (digits, gains) = (frame.digits.upload(&gpu)?, frame.gains.upload(&gpu)?);
        let find = || find_clusters(&gpu, &digits, &gains, &settings);
        let samples = sample(|| timed(&gpu, find))?.1;
        Ok((Timing::of(samples), gpu.memory_usage().peak_in_use))
    };
    let ((small_time, small_memory), (time, memory)) = (measure(small)?, measure(large)?);
    let (factor, against) = (
        large.digits.len() as f64 / small.digits.len() as f64,
        "the small frame",
    );
    Ok([
        Comparison::new(
            "TPC clusters, 7 times the digits",
            against,
            time,
            small_time,
        )
        .with_target(factor),
        Comparison::bytes(
            "TPC clusters, memory for those",
            against,
            memory,
            small_memory,
        )
        .with_target(factor),
    ])
}

fn attached(gpu: &Runtime, cpu: &Runtime, frames: &Frames) -> Result<Comparison> {
    let (clusters, tracks) = frames.with_tracks(TRACKS)?;
    let settings = CompressSettings::default();
    let on = |rt| -> Result<_> {
        let (clusters, tracks) = (clusters.upload(rt)?, tracks.upload(rt)?);
        Ok(move || compress(rt, &clusters, Some(&tracks), &settings))
    };
    let (on_gpu, expected) = (on(gpu)?, on(cpu)?()?);
    let (packed, samples) = sample(|| in_kernel(gpu, "CompressAttached", &on_gpu))?;
    require_cpus(&packed.download()?, &expected.download()?, "attached")?;
    let (ours, expected) = (decompress(gpu, &packed)?, decompress(cpu, &expected)?);
    require_cpus(&ours.download()?, &expected.download()?, "decoded tracks")?;
    Ok(against_o2("TPC attached", samples, 10.1, 6.0))
}

/// From pinned host memory to the same.
fn decompression(gpu: &Runtime, cpu: &Runtime, frame: &Compressed) -> Result<[Comparison; 2]> {
    let mut step = DecompressStep::new(gpu, frame)?;
    let (clusters, samples) = sample(|| timed(gpu, || step.run(gpu, &())))?;
    let expected = decompress(cpu, &frame.upload(cpu)?)?.records().to_vec()?;
    require_cpus(&clusters.to_vec()?, &expected, "decompress")?;
    let (time, n) = (Timing::of(samples.clone()), expected.len());
    let copies = copies_alone(gpu, COMPRESSED_BYTES * n, size_of::<Cluster>() * n)?;
    Ok([
        against_o2("TPC decompress", samples, 14.2, 11.0),
        Comparison::new(
            "TPC decompress, host to host",
            "its copies alone",
            time,
            copies,
        ),
    ])
}

/// The rows for the chain's time and memory.
fn host_to_host(gpu: &Runtime, frame: &Frame, expected: &Results) -> Result<[Comparison; 2]> {
    let mut chain = Loaded::new(gpu, frame)?;
    let (results, samples) = sample(|| timed(gpu, || chain.run()))?;
    require_cpus(&results.collect()?, expected, "the chain")?;
    let (time, memory) = (Timing::of(samples), gpu.memory_usage().peak_reserved);

    let up = DIGIT_BYTES * frame.digits.len();
    let down = (size_of::<Cluster>() + LINK_BYTES + COMPRESSED_BYTES)
        * expected.found.clusters.len()
        + size_of_val(&expected.links.starts[..]);
    let copies = copies_alone(gpu, up, down)?;
    Ok([
        Comparison::bytes(
            "TPC chain, device memory",
            "the limit",
            memory,
            MEMORY_LIMIT,
        )
        .with_target(1.0),
        Comparison::new("TPC chain, host to host", "its copies alone", time, copies),
    ])
}

/// So many bytes to and from the device, both ways at once.
fn copies_alone(gpu: &Runtime, up: usize, down: usize) -> Result<Timing> {
    // The same memory serves each piece, since pinning more takes seconds.
    const PIECES: usize = 16;
    let (upwards, downwards) = (gpu.stream()?, gpu.stream()?);
    let (up, down) = (up / PIECES, down / PIECES);
    let (source, mut arrived) = (gpu.pinned_zeroed::<u8>(up)?, gpu.uninitialized(up)?);
    let (leaving, mut target) = (gpu.zeroed::<u8>(down)?, gpu.pinned_uninitialized(down)?);
    let mut copy = || {
        for _ in 0..PIECES {
            upwards.copy(&source, &mut arrived)?;
            downwards.copy(&leaving, &mut target)?;
        }
        Ok(())
    };
    Ok(Timing::of(sample(|| timed(gpu, &mut copy))?.1))
}

/// The whole process, with its kernels in the cache. This program stands in for `gpuca`.
fn file_to_file(frames: &Frames, expected: &Results) -> Result<Timing> {
    const OUTPUT: &str = "output.npz";
    let mut command = Command::new(env::current_exe()?);
    command.args(["tpc", "run", "--backend", "cuda"]);
    command.args(["--input", PB_PB, "--output", OUTPUT]);
    command.current_dir(&frames.folder);
    let mut run = || -> Result<_> {
        let (start, output) = (Instant::now(), command.output()?);
        let seconds = start.elapsed().as_secs_f64();
        require(
            output.status.success(),
            &String::from_utf8_lossy(&output.stderr),
        )?;

        let path = frames.folder.join(OUTPUT);
        let file = NpzReader::open(&path)?;
        let same = Clusters::read(&file)? == expected.found.clusters
            && file.column::<i32>("link_up")? == expected.links.up
            && Unattached::read(&file)? == expected.compressed.unattached;
        require(same, "the file is not the CPU's result")?;
        fs::remove_file(path)?;
        Ok(seconds)
    };
    let samples = (0..FILE_SAMPLES).map(|_| run());
    Ok(Timing::of(samples.collect::<Result<_>>()?))
}
