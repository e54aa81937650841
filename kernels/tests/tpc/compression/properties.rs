//! What holds for any frame: the round trip, and results that depend on the data alone.

use fastrand::Rng;
use gpuca::Runtime;
use gpuca_kernels::__private::{CompressStep, DecompressStep, MAX_TIME_BIN, Settings, Step};
use gpuca_kernels::Error;
use gpuca_kernels::tpc::{Cluster, CompressSettings, Compressed, compress, decompress};

use super::made_up::{Frame, pad_end, random_cluster, random_settings};
use crate::runtime;

fn compressed(rt: &Runtime, frame: &Frame, settings: &CompressSettings) -> Compressed {
    let mut step = CompressStep::new(rt, &frame.columns(), Some(frame.tracks.clone())).unwrap();
    step.run(rt, settings).unwrap().download().unwrap()
}

fn decompressed(rt: &Runtime, compressed: &Compressed) -> Vec<Cluster> {
    decompress(rt, &compressed.upload(rt).unwrap())
        .unwrap()
        .records()
        .to_vec()
        .unwrap()
}

#[track_caller]
fn assert_round_trip(rt: &Runtime, frame: &Frame, settings: &CompressSettings) -> Compressed {
    let compressed = compressed(rt, frame, settings);
    let (actual, expected) = (decompressed(rt, &compressed), frame.survivors(settings));
    let difference = actual
        .iter()
        .zip(&expected)
        .find(|(actual, expected)| actual != expected);
    assert_eq!(
        (actual.len(), difference),
        (expected.len(), None),
        "{settings:?}"
    );
    compressed
}

fn settings(assignments: &[&str]) -> CompressSettings {
    CompressSettings::parse(assignments).unwrap()
}

#[test]
fn the_round_trip_keeps_what_is_not_dropped() {
    let rt = runtime();
    let (mut residuals, mut new_legs) = (0, 0);
    for seed in 0..24 {
        let rng = &mut Rng::with_seed(seed);
        let stored = assert_round_trip(&rt, &Frame::random(rng), &random_settings(rng)).residuals;
        residuals += stored.len();
        new_legs += stored
            .sector_leg
            .iter()
            .filter(|&&value| value >= 36)
            .count();
    }
    assert!(
        residuals > 1000 && new_legs > 10,
        "the frames hardly use the track model"
    );
}

#[test]
fn the_order_of_rows_in_the_input_does_not_matter() {
    let rt = runtime();
    for seed in 0..5 {
        let rng = &mut Rng::with_seed(seed);
        let (frame, settings) = (Frame::random(rng), random_settings(rng));
        assert_eq!(
            compressed(&rt, &frame, &settings),
            compressed(&rt, &frame.in_row_order(), &settings)
        );
    }
}

/// The checker runs each kernel at several widths, and fails if their results differ.
#[test]
fn the_width_and_the_back_end_do_not_matter() {
    let (rt, checker) = (runtime(), Runtime::new("check").unwrap());
    let frame = Frame::random(&mut Rng::with_seed(4));
    for gather in [
        "gather=unbuffered",
        "gather=buffered32",
        "gather=multi_block",
    ] {
        let settings = settings(&["sort_order=z_pad_time", gather]);
        assert_eq!(
            compressed(&checker, &frame, &settings),
            compressed(&rt, &frame, &settings)
        );
    }
    assert_round_trip(&checker, &frame, &settings(&[]));
}

#[test]
fn each_barrier_is_needed() {
    // The row's first cluster is dropped, so its chunks begin in the middle of a round. It is long
    // enough for a warp of the gather to fill its buffer twice.
    let (mut frame, rng) = (Frame::default(), &mut Rng::with_seed(5));
    let looper = frame.start_track(1.0, true);
    for i in 0..8300 {
        frame.add(random_cluster(rng, 0, 0), if i == 0 { looper } else { 0 });
    }
    gpuca_tests::assert_each_barrier_is_needed(&["kernels/src/tpc/compression"], |rt| {
        let mut step = CompressStep::new(rt, &frame.columns(), Some(frame.tracks.clone())).unwrap();
        step.run(rt, &settings(&["sort_order=none", "gather=buffered128"]))
            .unwrap();
        Ok(())
    });
}

#[test]
fn streams_and_batches_do_not_matter() {
    let rt = runtime();
    let stream = rt.stream().unwrap();
    for seed in 0..5 {
        let rng = &mut Rng::with_seed(seed);
        let (frame, settings) = (Frame::random(rng), random_settings(rng));
        let mut step =
            CompressStep::new(&rt, &frame.columns(), Some(frame.tracks.clone())).unwrap();
        let on_device = step.run(&stream, &settings).unwrap();
        let whole = decompress(&rt, &on_device).unwrap();
        let mut step = DecompressStep::new(&stream, &on_device.download().unwrap()).unwrap();
        let batched = step.run(&rt, &()).unwrap();
        assert_eq!(*batched.read().unwrap(), frame.survivors(&settings));
        assert_eq!(*batched.read().unwrap(), whole.records().to_vec().unwrap());
    }
}

#[test]
fn empty_tables_are_valid() {
    let rt = runtime();
    let mut frame = Frame::default();
    assert!(
        assert_round_trip(&rt, &frame, &settings(&[]))
            .unattached
            .is_empty()
    );
    frame.start_track(1.0, false);
    assert!(
        assert_round_trip(&rt, &frame, &settings(&[]))
            .model
            .is_empty()
    );
}

#[test]
fn without_tracks_rejection_b_drops_everything() {
    let rt = runtime();
    let mut step =
        CompressStep::new(&rt, &Frame::random(&mut Rng::with_seed(1)).columns(), None).unwrap();
    let compressed = step
        .run(&rt, &settings(&["rejection=b"]))
        .unwrap()
        .download()
        .unwrap();
    assert_eq!(decompressed(&rt, &compressed), []);
}

/// Lengths on either side of a word, a warp's buffer, a chunk, and a block's share of the gather.
#[test]
fn equal_keys_in_one_crowded_row_stay_in_input_order() {
    let rt = runtime();
    for len in [1, 15, 16, 129, 1023, 1024, 1025, 2048, 8193, 20_000] {
        let mut frame = Frame::default();
        for q_tot in (0..len).rev() {
            frame.add(
                Cluster {
                    sector: 35,
                    row: 151,
                    pad: 7,
                    time: 9,
                    q_tot,
                    ..Cluster::default()
                },
                0,
            );
        }
        for gather in [
            "gather=unbuffered",
            "gather=buffered64",
            "gather=multi_block",
        ] {
            let stored =
                assert_round_trip(&rt, &frame, &settings(&["truncate=0", gather])).unattached;
            assert!(
                stored.q_tot.into_iter().eq((0..len).rev()),
                "{len} clusters, {gather}"
            );
        }
    }
}

#[test]
fn the_longest_list_is_stored_whole() {
    let (rt, rng) = (runtime(), &mut Rng::with_seed(2));
    let mut frame = Frame::default();
    let attachment = frame.start_track(0.5, false);
    for _ in 0..u16::MAX {
        // Within one row the model neither advances nor fails.
        let index = frame.add(random_cluster(rng, 3, 70), attachment);
        frame.list(index, 0);
    }
    assert_eq!(
        assert_round_trip(&rt, &frame, &settings(&[]))
            .model
            .n_clusters,
        [u16::MAX]
    );
}

/// Puts some values at the ends of their ranges. Gives whether one is beyond what can be stored.
fn push_to_the_edges(rng: &mut Rng, frame: &mut Frame, settings: &mut CompressSettings) -> bool {
    settings.max_time_bin = rng.choice([1, 400, MAX_TIME_BIN]).unwrap();
    settings.bz = rng.choice([settings.bz, -0.0, 1e-40, 3e38, -1e9]).unwrap();
    let last = 64 * (settings.max_time_bin + 1) - 1;
    for cluster in &mut frame.clusters {
        cluster.time = cluster.time.min(last);
        match rng.u8(..40) {
            0 => cluster.time = rng.choice([0, last]).unwrap(),
            1 => cluster.pad = rng.choice([0, pad_end(cluster.row) - 1]).unwrap(),
            _ => {}
        }
    }
    for q_pt in &mut frame.tracks.table.q_pt {
        let edges = [*q_pt, *q_pt, -0.0, 1e-42, 19.999, -20.0, f32::INFINITY];
        *q_pt = rng.choice(edges).unwrap();
    }
    let (entries, lengths) = (&mut frame.tracks.entries, &frame.tracks.table.n_clusters);
    let Some(&listed) = rng.choice(&entries.index) else {
        return false;
    };
    let (cluster, first_list) = (&mut frame.clusters[listed as usize], lengths[0] as usize);
    match rng.u8(..6) {
        0 => cluster.time = rng.choice([last + 1, 16_232_447, (1 << 24) - 1]).unwrap(),
        1 => {
            cluster.pad = rng
                .choice([pad_end(cluster.row), 53_567, u16::MAX])
                .unwrap()
        }
        2 if first_list > 1 => entries.index[rng.usize(1..first_list)] = entries.index[0],
        _ => return false,
    }
    true
}

#[test]
fn what_cannot_make_the_round_trip_is_refused_and_nothing_else() {
    let (rt, mut refused) = (runtime(), 0);
    let count = 40 * std::env::var("GPUCA_MUTATIONS").map_or(1, |text| text.parse().unwrap());
    for seed in 0..count {
        let rng = &mut Rng::with_seed(seed);
        let (mut frame, mut settings) = (Frame::random(rng), random_settings(rng));
        if push_to_the_edges(rng, &mut frame, &mut settings) {
            let frame = frame.in_row_order();
            let run = || {
                compress(
                    &rt,
                    &frame.columns().upload(&rt)?,
                    Some(&frame.tracks.upload(&rt)?),
                    &settings,
                )
            };
            assert!(matches!(run(), Err(Error::Input(_))), "seed {seed}");
            refused += 1;
        } else {
            assert_round_trip(&rt, &frame, &settings);
        }
    }
    assert!(count / 4 < refused && refused < count * 3 / 4, "{refused}");
}
