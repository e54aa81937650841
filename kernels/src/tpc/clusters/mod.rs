//! Cluster finding: each patch of digits becomes a position, a width and a charge.
//!
//! | Stage | Module | Work of a block |
//! |---|---|---|
//! | Find the occupied rows and times | `occupancy` | a chunk of the digits |
//! | Apply gains, sort by row and time | `buckets` | a chunk of the digits |
//! | Noisy pads | `noisy` | a row in a fragment |
//! | Tails | `baseline` | a row in a fragment |
//! | Peaks, noise suppression, deconvolution, clusters | `finder`, `map`, `claims`, `moments` | a row |
//! | Clusters of tails | `hips` | a row to each thread |
//! | Close gaps, sort | `finder` | a row |

mod baseline;
mod buckets;
mod claims;
mod digits;
mod file;
mod finder;
mod fragments;
mod hips;
mod map;
mod moments;
mod noisy;
mod occupancy;
mod output;
mod settings;

use gpuca::algorithms::{Ascending, sort_segments};
use gpuca::prelude::*;

use self::baseline::CheckPadBaseline;
use self::buckets::Buckets;
pub(crate) use self::digits::DigitBuffers;
pub use self::digits::{DeviceDigits, DeviceGains, Digits, Gains};
pub use self::file::ClustersStep;
use self::finder::Clusterizer;
use self::fragments::{Fragment, Window};
use self::hips::{HipClusterizer, Tail};
use self::noisy::FindNoisyPads;
use self::occupancy::Occupancy;
use self::output::NEVER;
pub use self::output::{DeviceFound, Found, NoisyPads, Tails};
pub use self::settings::ClusterSettings;
use super::columns::{Cluster, DeviceClusters};
use super::geometry::MAX_PADS;
use super::offsets::{Offsets, starts_of};
use crate::Result;
use crate::settings::Settings;

/// Finds the clusters, noisy pads and tails in `digits`.
pub fn find_clusters(
    rt: &Runtime,
    digits: &DeviceDigits,
    gains: &DeviceGains,
    settings: &ClusterSettings,
) -> Result<DeviceFound> {
    settings.validate()?;
    let occupancy = Occupancy::of(rt, &digits.buffers)?;
    let fragments = Fragment::all(settings.fragment_length, digits.latest_time);
    let mut buckets = Buckets::fill(rt, &digits.buffers, gains, &occupancy)?;

    let every_fragment = settings.hip_tail_filter || !settings.noisy_pad_quick_check;
    let mut checked = fragments.clone();
    checked.retain(|f| (every_fragment || f.index == 0) && occupancy.any_in(f.start..f.end));
    let baseline = Baseline::check(rt, &mut buckets, &checked, settings)?;

    let mut windows: Vec<_> = fragments
        .iter()
        .flat_map(|fragment| fragment.windows())
        .collect();
    windows.retain(|window| occupancy.any_in(window.start..window.end));
    let windows = rt.upload(&windows)?;

    // Real frames have about 9 digits to a cluster. Rows that outgrow the guess are counted in
    // full, and a second attempt has exactly enough room.
    let guess: Vec<_> = buckets
        .row_sizes
        .to_vec()?
        .iter()
        .map(|digits| digits / 4 + 32)
        .collect();
    let mut loose = LooseClusters::find(rt, &buckets, &baseline, &windows, &guess, settings)?;
    if loose
        .counts
        .iter()
        .zip(&guess)
        .any(|(count, capacity)| count > capacity)
    {
        let counts = loose.counts;
        drop(loose.records);
        loose = LooseClusters::find(rt, &buckets, &baseline, &windows, &counts, settings)?;
    }
    drop(buckets);

    Ok(DeviceFound {
        clusters: loose.pack(rt, &occupancy, baseline.tails.is_empty())?,
        rows: occupancy.rows,
        noisy_since: baseline.noisy_since,
        fragments,
        tails: baseline.tails,
    })
}

/// The noisy pads and the tails.
struct Baseline {
    /// The fragments that were checked.
    fragments: Buffer<Fragment>,
    noisy_since: Buffer<u32>,
    /// Sorted, and where those of each slot and checked fragment start.
    tails: Buffer<Tail>,
    tail_starts: Buffer<u32>,
}

impl Baseline {
    /// Also marks the digits that tails erase.
    fn check(
        rt: &Runtime,
        buckets: &mut Buckets,
        fragments: &[Fragment],
        settings: &ClusterSettings,
    ) -> Result<Self> {
        let slots = buckets.row_sizes.len();
        let parts = slots * fragments.len();
        let mut found = Self {
            fragments: rt.upload(fragments)?,
            noisy_since: rt.uninitialized(slots * MAX_PADS)?,
            tails: rt.uninitialized(0)?,
            tail_starts: rt.zeroed(parts + 1)?,
        };
        rt.fill(&mut found.noisy_since, NEVER)?;
        FindNoisyPads::run_kernel_call_interface(
            rt,
            Grid::blocks(parts),
            *settings,
            &buckets.index,
            &found.fragments,
            &buckets.digits,
            &mut found.noisy_since,
        )?;
        if !settings.hip_tail_filter {
            return Ok(found);
        }

        let mut check = |found: &mut Self| -> Result<Buffer<u32>> {
            let mut tail_counts = rt.zeroed(parts)?;
            CheckPadBaseline::run_tuned(
                rt,
                Grid::blocks(parts),
                *settings,
                &buckets.index,
                &found.fragments,
                &mut buckets.digits,
                &mut tail_counts,
                found.tails.tiles_at(&found.tail_starts),
            )?;
            Ok(tail_counts)
        };
        // Which tails there are does not depend on what is erased, so a first pass can count them.
        let Offsets { starts, total } = Offsets::of(rt, &check(&mut found)?)?;
        if total > 0 {
            (found.tails, found.tail_starts) = (rt.uninitialized(total)?, starts);
            check(&mut found)?;
            sort_segments(rt, &mut found.tails, &found.tail_starts, Ascending)?;
        }
        Ok(found)
    }
}

/// The clusters of each slot, with a gap behind them.
struct LooseClusters {
    records: Buffer<Cluster>,
    room_starts: Buffer<u32>,
    /// How many clusters each slot has, whether they found room or not.
    counts: Vec<u32>,
}

impl LooseClusters {
    fn find(
        rt: &Runtime,
        buckets: &Buckets,
        baseline: &Baseline,
        windows: &Buffer<Window>,
        capacities: &[u32],
        settings: &ClusterSettings,
    ) -> Result<Self> {
        let slots = capacities.len();
        let starts = starts_of(capacities);
        let room_starts = rt.upload(&starts)?;
        let mut records = rt.uninitialized(starts[slots] as usize)?;
        let mut counts = rt.uninitialized(slots)?;
        Clusterizer::run_tuned(
            rt,
            Grid::blocks(slots),
            *settings,
            &buckets.index,
            windows,
            &buckets.digits,
            &baseline.noisy_since,
            records.tiles_at(&room_starts),
            &mut counts,
        )?;
        if !baseline.tails.is_empty() {
            HipClusterizer::run_kernel_call_interface(
                rt,
                Grid::items(slots),
                settings.time_shift,
                &baseline.fragments,
                &baseline.tail_starts,
                &baseline.tails,
                &room_starts,
                &mut rt.uninitialized(baseline.tails.len())?,
                &mut records,
                &mut counts,
            )?;
        }
        Ok(Self {
            records,
            room_starts,
            counts: counts.to_vec()?,
        })
    }

    /// `in_peak_order` holds unless clusters of tails were appended, which need a full sort.
    fn pack(
        &self,
        rt: &Runtime,
        occupancy: &Occupancy,
        in_peak_order: bool,
    ) -> Result<DeviceClusters> {
        let slots = self.counts.len();
        let starts = starts_of(&self.counts);
        let row_offsets: Vec<_> = occupancy
            .row_slots
            .iter()
            .map(|&slot| starts[usize::from(slot)])
            .collect();
        let mut clusters = DeviceClusters {
            records: rt.uninitialized(starts[slots] as usize)?,
            row_offsets: rt.upload(&row_offsets)?,
            inside_until: None,
        };
        let starts = rt.upload(&starts)?;
        Clusterizer::PACK.run_kernel_call_interface(
            rt,
            Grid::blocks(slots),
            in_peak_order,
            &self.room_starts,
            &self.records,
            clusters.records.tiles_at(&starts),
        )?;
        if !in_peak_order {
            sort_segments(rt, &mut clusters.records, &starts, Ascending)?;
        }
        Ok(clusters)
    }
}
