//! Cluster finding: O2's cases, and random and crowded input against plain loops.

use std::collections::BTreeMap;

use fastrand::Rng;
use gpuca_kernels::__private::{ClustersStep, ROW_PADS, Settings, TIME_BINS, Table};
use gpuca_kernels::tpc::{ClusterSettings, Digits, Found, Gains, find_clusters};

use crate::{cases, clusters_reference, runtime};

macro_rules! cases {
    ($($test:ident: $case:literal,)*) => {$(
        #[test]
        fn $test() {
            cases::check::<ClustersStep>(&runtime(), $case, &[]);
        }
    )*};
}

cases! {
    case_dense: "clusters-dense",
    case_edges: "clusters-edges",
    case_fragments: "clusters-fragments",
    case_hip_tails: "clusters-hip-tails",
    case_noisy_pads: "clusters-noisy-pads",
    case_sparse: "clusters-sparse",
}

/// Charges by (sector, time, row, pad).
pub type Cells = BTreeMap<(u8, u32, u8, u8), f32>;

pub fn digits_of(cells: &Cells) -> Digits {
    Digits {
        sector: cells.keys().map(|cell| cell.0).collect(),
        time: cells.keys().map(|cell| cell.1).collect(),
        row: cells.keys().map(|cell| cell.2).collect(),
        pad: cells.keys().map(|cell| cell.3).collect(),
        charge: cells.values().copied().collect(),
    }
}

fn find(digits: &Digits, settings: &ClusterSettings) -> Found {
    // A new runtime would optimise the kernels again for each seed.
    static RUNTIME: std::sync::LazyLock<gpuca::Runtime> = std::sync::LazyLock::new(runtime);
    let rt = RUNTIME.clone();
    let (digits, gains) = (
        digits.upload(&rt).unwrap(),
        Gains::default().upload(&rt).unwrap(),
    );
    find_clusters(&rt, &digits, &gains, settings)
        .unwrap()
        .download()
        .unwrap()
}

fn assert_matches_reference(digits: &Digits, settings: &ClusterSettings) -> Found {
    let (found, expected) = (
        find(digits, settings),
        clusters_reference::find(digits, settings),
    );
    assert_eq!(found.noisy_pads, expected.noisy_pads, "{settings:?}");
    assert_eq!(found.tails, expected.tails, "{settings:?}");
    for i in 0..found.clusters.len().min(expected.clusters.len()) {
        assert_eq!(
            found.clusters.record(i),
            expected.clusters.record(i),
            "{settings:?}"
        );
    }
    assert_eq!(
        found.clusters.len(),
        expected.clusters.len(),
        "{settings:?}"
    );
    found
}

/// Patches of ties, plateaus, empty digits and saturated streaks, some at the ends of their rows.
fn random_digits(rng: &mut Rng) -> Digits {
    let mut cells = Cells::new();
    let bins = rng.u32(40..330);
    for _ in 0..2 {
        let (sector, row) = (rng.u8(0..36), rng.u8(0..152));
        let pads = ROW_PADS[usize::from(row)];
        for _ in 0..rng.u32(1..8) {
            let width = rng.u8(1..16);
            let inside = rng.u8(0..pads - width);
            let first_pad = rng.choice([0, inside, pads - width]).unwrap();
            let (start, length) = (rng.u32(0..bins), rng.u32(1..110));
            let density = rng.choice([0.2, 0.6, 1.0]).unwrap();
            let (step, levels) = rng
                .choice([(4.0, 4), (0.3, 200), (21.7, 40), (60.0, 19), (600.0, 3)])
                .unwrap();
            let lowest = rng.u32(0..2);
            for time in start..bins.min(start + length) {
                for pad in first_pad..first_pad + width {
                    if rng.f32() < density {
                        cells.insert(
                            (sector, time, row, pad),
                            step * rng.u32(lowest..levels) as f32,
                        );
                    }
                }
            }
        }
    }
    digits_of(&cells)
}

fn random_settings(rng: &mut Rng) -> ClusterSettings {
    let choices: [(&str, &[f32]); 18] = [
        ("fragment_length", &[64.0, 96.0, 128.0, 224.0]),
        ("noisy_pad_bins_per_1000", &[0.0, 300.0, 700.0]),
        ("noisy_pad_consecutive_bins", &[0.0, 20.0, 33.0, 70.0]),
        ("noisy_pad_saturation", &[0.0, 50.0, 700.0]),
        ("noisy_pad_quick_check", &[0.0, 1.0]),
        ("hip_tail_filter", &[0.0, 1.0]),
        ("hip_tail_threshold", &[0.0, 30.0, 100.0, 1023.0]),
        ("hip_tail_alpha", &[0.0, 0.02, 0.5, 1.0]),
        ("q_max_cutoff", &[0.0, 3.0, 11.0]),
        ("noise_epsilon", &[0.0, 10.0]),
        ("noise_epsilon_relative", &[0.0, 76.0, 255.0]),
        ("inner_threshold", &[0.0, 4.0, 30.0]),
        ("q_tot_cutoff", &[0.0, 40.0]),
        ("q_max_cutoff_single_time", &[0.0, 12.0]),
        ("q_max_cutoff_single_pad", &[0.0, 12.0]),
        ("min_split_num", &[0.0, 1.0, 3.0]),
        ("edge_two_pads", &[0.0, 1.0]),
        ("time_shift", &[0.0, -7.3, 25.5]),
    ];
    ClusterSettings::parse(
        choices.map(|(name, values)| format!("{name}={}", rng.choice(values).unwrap())),
    )
    .unwrap()
}

#[test]
fn random_digits_and_settings_match_plain_loops() {
    let (mut clusters, mut noisy_pads, mut tails) = (0, 0, 0);
    for seed in 0..40 {
        let mut rng = Rng::with_seed(seed);
        let found = assert_matches_reference(&random_digits(&mut rng), &random_settings(&mut rng));
        clusters += found.clusters.len();
        noisy_pads += found.noisy_pads.len();
        tails += found.tails.len();
    }
    assert!(
        clusters > 2000 && noisy_pads > 100 && tails > 500,
        "{clusters} {noisy_pads} {tails}"
    );
}

#[test]
fn the_order_of_digits_does_not_matter() {
    for seed in 100..110 {
        let mut rng = Rng::with_seed(seed);
        let (digits, settings) = (random_digits(&mut rng), random_settings(&mut rng));
        let mut order: Vec<_> = (0..digits.len() as u32).collect();
        rng.shuffle(&mut order);
        assert_eq!(
            find(&digits.select(&order), &settings),
            find(&digits, &settings),
            "seed {seed}"
        );
    }
}

fn longest_row(bins: std::ops::Range<u32>, charge: impl Fn(u8, u32) -> Option<f32>) -> Digits {
    let cells = bins.flat_map(|time| (0..138).map(move |pad| (35, time, 151, pad)));
    digits_of(
        &cells
            .filter_map(|cell| Some((cell, charge(cell.3, cell.1)?)))
            .collect(),
    )
}

#[test]
fn a_row_in_which_every_digit_is_a_cluster_loses_none() {
    let digits = longest_row(0..200, |pad, time| {
        (pad % 2 == 0 && time % 2 == 0).then_some(50.0)
    });
    let found = assert_matches_reference(
        &digits,
        &ClusterSettings::parse(["fragment_length=512"]).unwrap(),
    );
    assert_eq!(found.clusters.len(), digits.len());
}

#[test]
fn a_row_of_saturated_pads_loses_no_tail() {
    let settings = ClusterSettings::parse(["hip_tail_filter=1", "fragment_length=320"]).unwrap();
    let plateau = assert_matches_reference(&longest_row(0..310, |_, _| Some(2047.0)), &settings);
    // The last chunk of the first fragment both closes a tail and triggers another.
    assert_eq!(plateau.tails.len(), 3 * 138);
    let stripes = longest_row(0..310, |_, time| (time % 32 == 3).then_some(1023.0));
    assert_eq!(
        assert_matches_reference(&stripes, &settings).tails.len(),
        10 * 138
    );
}

#[test]
fn eight_peaks_share_the_largest_charge() {
    // Every other cell of the ring around (20, 20) is a peak, with a slope down to the centre.
    let digits = longest_row(18..23, |pad, time| {
        let offset = [u32::from(pad).abs_diff(20), time.abs_diff(20)];
        match offset {
            [0, 0] => Some(1023.8),
            [0 | 2, 0 | 2] => Some(2000.0),
            [0..=1, 0..=1] => Some(1023.85),
            _ => None,
        }
    });
    let found = assert_matches_reference(&digits, &ClusterSettings::default());
    assert_eq!(found.clusters.len(), 8);
}

#[test]
fn a_run_of_charge_crosses_spans_but_no_gap() {
    // Spans have 256 bins, and the third is empty.
    let digits = longest_row(0..900, |pad, time| {
        let has_charge = match pad {
            0 => (156..356).contains(&time),
            1 => (157..356).contains(&time),
            2 => (400..512).contains(&time) || time >= 768,
            _ => false,
        };
        has_charge.then_some(9.0)
    });
    let found = assert_matches_reference(&digits, &ClusterSettings::default());
    assert_eq!(found.noisy_pads.pad, [0]);
}

#[test]
fn the_first_and_last_time_bins_hold_clusters() {
    let cells = [0, TIME_BINS - 1].map(|time| ((7, time, 0, 65), 99.0));
    let found = find(&digits_of(&cells.into()), &ClusterSettings::default());
    assert_eq!(found.clusters.time, [0, 64 * (TIME_BINS - 1)]);
    assert_eq!(found.clusters.flags, [12, 12]);
}

#[test]
fn no_digits_give_empty_tables() {
    for filter in ["hip_tail_filter=0", "hip_tail_filter=1"] {
        assert_eq!(
            find(
                &Digits::default(),
                &ClusterSettings::parse([filter]).unwrap()
            ),
            Found::default()
        );
    }
}

#[test]
fn a_field_set_out_of_range_is_refused() {
    let rt = runtime();
    let mut settings = ClusterSettings::default();
    settings.fragment_length = 16;
    let (digits, gains) = (
        Digits::default().upload(&rt).unwrap(),
        Gains::default().upload(&rt).unwrap(),
    );
    let error = find_clusters(&rt, &digits, &gains, &settings)
        .err()
        .unwrap();
    assert_eq!(
        error.to_string(),
        "setting fragment_length is `16`, expected a multiple of 32 from 64 to 4000"
    );
}
