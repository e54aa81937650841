//! From raw links to chains: the cleaner, and the start hits.

use gpuca::prelude::*;

use super::NO_LINK;

pub(super) struct NeighboursCleaner;

/// Keeps the links that are mutual. Writing to second buffers avoids O2's deliberate race.
#[gpuca_kernel(NeighboursCleaner, default_kernel)]
fn clean_links(raw_up: &[i32], raw_down: &[i32], up: Items<i32>, down: Items<i32>) {
    for ((cluster, up), (_, down)) in up.zip(down) {
        *up = if_mutual(cluster, raw_up, raw_down);
        *down = if_mutual(cluster, raw_down, raw_up);
    }
}

#[gpuca_fn]
fn if_mutual(cluster: usize, there: &[i32], back: &[i32]) -> i32 {
    let link = there[cluster];
    if link != NO_LINK && back[link as usize] == cluster as i32 {
        link
    } else {
        NO_LINK
    }
}

/// Whether a cluster is the inner end of a chain of at least three.
#[gpuca_fn]
fn starts_chain(cluster: usize, up: &[i32], down: &[i32]) -> bool {
    down[cluster] == NO_LINK && up[cluster] != NO_LINK && up[up[cluster] as usize] != NO_LINK
}

/// The start hits are looked for in chunks of this many clusters, one to a block.
pub(super) const CLUSTERS_PER_BLOCK: usize = 4096;

pub(super) struct StartHitsFinder;

#[gpuca_kernel(StartHitsFinder, count, max_threads = 512)]
fn count_start_hits(block: &mut Block, up: &[i32], down: &[i32], counts: Scatter<u32>) {
    let first = block.index() * CLUSTERS_PER_BLOCK;
    let mut count = 0;
    for cluster in block.range(first..up.len().min(first + CLUSTERS_PER_BLOCK)) {
        count += starts_chain(cluster, up, down) as u32;
    }
    let count = block.sum(count);
    if block.thread_index() == 0 {
        counts.set(block.index(), count);
    }
}

#[gpuca_kernel(StartHitsFinder, pack, max_threads = 512)]
fn pack_start_hits(block: &mut Block, up: &[i32], down: &[i32], starts: Tiles<u32>) {
    let first = block.index() * CLUSTERS_PER_BLOCK;
    let mut stored = 0;
    for cluster in block.rounds(first..up.len().min(first + CLUSTERS_PER_BLOCK)) {
        let start = cluster.filter(|&cluster| starts_chain(cluster, up, down));
        let (rank, total) = block.exclusive_sum(start.is_some() as u32);
        if let Some(start) = start {
            starts.of(block)[(stored + rank) as usize] = start as u32;
        }
        stored += total;
    }
}
