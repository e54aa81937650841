//! The whole chain equals its steps run one after another, however its work is laid out.

use std::path::Path;

use fastrand::Rng;
use gpuca::{Chain, ChainRunner, Runtime, Steps};
use gpuca_kernels::__private::{
    ClustersStep, CompressStep, Frame, LinksChain, LinksStep, NpzWriter, Positions, Reconstruction,
    RunSettings, RunStep, Settings, Table,
};
use gpuca_kernels::tpc::{Digits, LinkSettings};

use crate::cases::{assert_same, run};
use crate::clusters::{Cells, digits_of};
use crate::files::{named, write_columns};
use crate::runtime;

/// Straight tracks and a noisy pad in four sectors, one saturated track, and frames of unlike length.
fn tracks(rng: &mut Rng) -> Digits {
    let mut cells = Cells::new();
    for (sector, bins) in [(16, 60), (17, 250), (18, 100), (19, 60)] {
        for track in 0..6 {
            let (pad, time) = (rng.u8(2..60), rng.u32(0..bins));
            let peak = if track == 0 {
                1023.0
            } else {
                20.0 + 80.0 * rng.f32()
            };
            for row in 0..10 {
                for (pads, share) in [(0, 0.3), (1, 1.0), (2, 0.4)] {
                    cells.insert(
                        (sector, time + u32::from(row), row, pad + pads),
                        peak * share,
                    );
                }
            }
        }
        cells.extend((0..40).map(|time| ((sector, time, 3, 64), 9.0)));
    }
    digits_of(&cells)
}

fn write_digits(digits: &Digits, path: &Path) {
    let mut file = NpzWriter::create(path).unwrap();
    digits.write(&mut file).unwrap();
    file.finish().unwrap();
}

#[test]
fn groups_streams_placement_and_the_order_of_digits_change_nothing() {
    const CLUSTERS: [&str; 2] = ["fragment_length=64", "hip_tail_filter=1"];
    const SHARED: [&str; 1] = ["max_time_bin=300"];
    let (rt, work) = (runtime(), tempfile::tempdir().unwrap());
    let (input, clusters) = (
        work.path().join("digits.npz"),
        work.path().join("clusters.npz"),
    );
    let mut rng = Rng::with_seed(1);
    let digits = tracks(&mut rng);
    write_digits(&digits, &input);
    let mut expected = run::<ClustersStep>(&rt, &input, &CLUSTERS);
    write_columns(&clusters, &expected);
    expected.extend(run::<LinksStep>(&rt, &clusters, &SHARED));
    expected.extend(run::<CompressStep>(&rt, &clusters, &SHARED));
    for name in ["noisy_pad", "tail_pad", "start_cluster", "unattached_pad"] {
        assert!(!named(&mut expected, name).values.is_empty(), "{name}");
    }

    let mut order: Vec<_> = (0..digits.len() as u32).collect();
    for layout in [
        ["group_digits=1", "streams=1", "links_on=cpu"],
        ["group_digits=1", "streams=3", "clusters_on=cpu"],
        ["group_digits=9999", "streams=36", "compress_on=check"],
        ["group_digits=450", "streams=2", "links_on=check"],
    ] {
        let actual = run::<RunStep>(&rt, &input, &[&CLUSTERS[..], &SHARED, &layout].concat());
        assert_same(&expected, &actual, &layout.join(" "));
        assert_eq!(actual.len(), expected.len());
        rng.shuffle(&mut order);
        write_digits(&digits.select(&order), &input);
    }
}

#[test]
fn a_chain_takes_one_event_after_another_and_survives_a_bad_one() {
    let steps = Steps::new(&runtime());
    let settings = RunSettings::parse(["max_time_bin=10", "group_digits=1"]).unwrap();
    assert!(Reconstruction::new(settings).run(&steps).is_err());
    let mut chain = ChainRunner::new(Reconstruction::new(settings), steps).unwrap();
    let mut process = |cells: Cells| {
        let frame = Frame {
            digits: digits_of(&cells),
            ..Frame::default()
        };
        chain.process(&frame)?.collect()
    };
    assert!(process(Cells::new()).unwrap().found.clusters.is_empty());
    let error = process([((0, 3, 0, 9), 50.0), ((5, 11, 0, 9), 50.0)].into())
        .err()
        .unwrap();
    assert_eq!(
        error.to_string(),
        "a cluster in sector 5, row 0 has the time 704, expected a value below 704, since \
         max_time_bin is 10"
    );
    assert_eq!(
        process([((5, 10, 0, 9), 50.0)].into())
            .unwrap()
            .found
            .clusters
            .len(),
        1
    );
}

#[test]
fn compression_keeps_its_own_last_bin_in_a_chain() {
    let (steps, mut settings) = (Steps::new(&runtime()), RunSettings::default());
    settings.compress.max_time_bin = 10;
    let frame = Frame {
        digits: digits_of(&[((5, 11, 0, 9), 50.0)].into()),
        ..Frame::default()
    };
    let mut chain = ChainRunner::new(Reconstruction::new(settings), steps).unwrap();
    let error = chain.process(&frame).err().unwrap().to_string();
    assert!(error.ends_with("max_time_bin is 10"), "{error}");
}

#[test]
fn each_step_of_the_links_chain_can_have_a_runtime_of_its_own() {
    let positions = Positions {
        sector: vec![4; 5],
        row: vec![8, 6, 4, 2, 0],
        time: vec![640; 5],
        pad: vec![2100; 5],
    };
    let mut steps = Steps::new(&runtime());
    for step in LinksChain::STEPS {
        steps.place(step, &Runtime::new("cpu").unwrap());
    }
    let mut runner = ChainRunner::new(LinksChain::new(LinkSettings::default()), steps).unwrap();
    let links = runner.process(&positions).unwrap();
    let links = runner.finish().unwrap().download(&links).unwrap();
    assert_eq!((links.up, links.starts), (vec![-1, -1, 1, 2, -1], vec![3]));
}
