//! Highly ionising particles (HIPs): chains of tails, and the cluster that stands for each chain.

use gpuca::prelude::*;

use super::baseline::SATURATED;
use super::buckets::CHARGE_UNIT;
use super::fragments::Fragment;
use crate::tpc::columns::Cluster;
use crate::tpc::geometry::ROWS;

/// Tails link across up to this many pads, and about as many bins between their starts.
const LINK_REACH: i32 = 5;
/// No ordinary cluster has a larger `q_tot`.
const ORDINARY_Q_TOT: u32 = 25_600;
const NO_SUCCESSOR: u32 = u32::MAX;

/// A recorded tail. Its order is that of the output, in which tails are also linked.
#[gpuca_fn]
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, DeviceType)]
pub(super) struct Tail {
    /// Among all rows of the detector.
    pub row: u16,
    pub fragment: u16,
    pub pad: u16,
    /// In bins since the start of the fragment.
    pub start: u16,
    pub end: u16,
    /// The bits of an `f32` that is not negative, which order as it does.
    pub q_tot_bits: u32,
    /// In sixteenths of an ADC count.
    pub q_max: u16,
}

/// A tail's place in its chain.
#[derive(Clone, Copy, DeviceType)]
pub(super) struct Link {
    successor: u32,
    predecessors: u32,
}

/// Links each of the tails `start..end` to the first fitting one after it that is still free.
#[gpuca_fn]
fn connect(start: usize, end: usize, tails: &[Tail], links: Scatter<Link>) {
    for a in start..end {
        links.set(
            a,
            Link {
                successor: NO_SUCCESSOR,
                predecessors: 0,
            },
        );
    }
    for a in start..end {
        for b in a + 1..end {
            if tails[b].pad as i32 - tails[a].pad as i32 > LINK_REACH {
                break;
            }
            let delay = tails[b].start as i32 - tails[a].start as i32;
            if (-LINK_REACH..LINK_REACH).contains(&delay) && links.get(b).predecessors == 0 {
                links.set(
                    a,
                    Link {
                        successor: b as u32,
                        ..links.get(a)
                    },
                );
                links.set(
                    b,
                    Link {
                        predecessors: 1,
                        ..links.get(b)
                    },
                );
                break;
            }
        }
    }
}

/// The cluster of the chain that starts at `head`, if the chain saturates.
#[gpuca_fn]
fn chain_cluster(
    head: usize,
    tails: &[Tail],
    links: Scatter<Link>,
    origin: u32,
    time_shift: f32,
) -> Option<Cluster> {
    let (mut charge, mut pad_sum, mut pad_squares, mut time_sum) =
        (0.0_f32, 0.0_f32, 0.0_f32, 0.0_f32);
    let (mut q_max, mut start, mut end) = (0, u16::MAX, 0);
    let mut next = head as u32;
    while next != NO_SUCCESSOR {
        let tail = tails[next as usize];
        let (weight, pad) = (f32::from_bits(tail.q_tot_bits), tail.pad as f32);
        charge += weight;
        pad_sum += weight * pad;
        pad_squares += weight * pad * pad;
        time_sum += weight * ((tail.start + tail.end - 1) as f32 / 2.0);
        q_max = tail.q_max.max(q_max);
        start = tail.start.min(start);
        end = tail.end.max(end);
        next = links.get(next as usize).successor;
    }
    if (q_max as f32) < SATURATED * CHARGE_UNIT as f32 {
        return None;
    }
    let (weight, row) = (charge.max(1.0), tails[head].row as usize);
    let pad = pad_sum / weight;
    Some(Cluster {
        sector: (row / ROWS) as u8,
        row: (row % ROWS) as u8,
        time: ((origin as f32 + time_sum / weight - time_shift) * 64.0).round() as u32,
        pad: (pad * 64.0).round() as u16,
        sigma_time: (end - start).min(255) as u8,
        sigma_pad: ((pad_squares / weight - pad * pad).max(0.0).sqrt() * 32.0).round() as u8,
        q_max: SATURATED as u16,
        q_tot: (ORDINARY_Q_TOT + (charge as u32 + 4) / 8).min(65_535) as u16,
        flags: 0,
        spare: 0,
    })
}

pub(super) struct HipClusterizer;

/// Appends each row's HIP clusters to its others, counting even those that find no room.
/// Linking is greedy and tails are rare, so one thread takes a whole row.
#[gpuca_kernel(HipClusterizer, default_kernel)]
#[allow(clippy::too_many_arguments)]
fn append_hip_clusters(
    time_shift: f32,
    fragments: &[Fragment],
    tail_starts: &[u32],
    tails: &[Tail],
    slot_starts: &[u32],
    links: Scatter<Link>,
    clusters: Scatter<Cluster>,
    counts: Items<u32>,
) {
    for (slot, count) in counts {
        for (i, fragment) in fragments.iter().enumerate() {
            let part = slot * fragments.len() + i;
            let (start, end) = (tail_starts[part] as usize, tail_starts[part + 1] as usize);
            connect(start, end, tails, links);
            for head in start..end {
                if links.get(head).predecessors == 0
                    && let Some(cluster) =
                        chain_cluster(head, tails, links, fragment.start, time_shift)
                {
                    if slot_starts[slot] + *count < slot_starts[slot + 1] {
                        clusters.set((slot_starts[slot] + *count) as usize, cluster);
                    }
                    *count += 1;
                }
            }
        }
    }
}
