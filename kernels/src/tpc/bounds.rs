//! Clusters lie in their rows and in their frame. Decompression would move any other to the edge,
//! and lose the rest of its track.

use gpuca::prelude::*;

use super::columns::{Cluster, DeviceClusters};
use super::geometry::ROW_PADS;
use super::validate::{check_below, first_where};
use crate::{Error, Result};

/// The first position beyond a row, in 1/64 pad.
#[gpuca_fn]
fn pad_end(row: u8) -> u16 {
    64 * ROW_PADS[row as usize] as u16
}

/// Checks the column `cluster_pad`, beside a valid `cluster_row`.
pub(crate) fn check_pads(pad: &[u16], row: &[u8]) -> Result<()> {
    check_below("cluster_pad", pad, |i| pad_end(row[i]).into())
}

/// Checks the column `cluster_time`.
pub(crate) fn check_times(time: &[u32], max_time_bin: u32) -> Result<()> {
    first_where(time.len(), |i| time[i] / 64 > max_time_bin).map_or(Ok(()), |i| {
        let expected = expected_time(max_time_bin);
        Err(Error::bad_entry("cluster_time", i, time[i], expected))
    })
}

fn expected_time(max_time_bin: u32) -> String {
    let end = 64 * (u64::from(max_time_bin) + 1);
    format!("a value below {end}, since max_time_bin is {max_time_bin}")
}

/// The error for a cluster beyond its frame or its row. It is in no file, so it has no index.
pub(crate) fn outside(cluster: Cluster, max_time_bin: u32) -> Error {
    let Cluster {
        sector,
        row,
        time,
        pad,
        ..
    } = cluster;
    let problem = if time / 64 > max_time_bin {
        format!("the time {time}, expected {}", expected_time(max_time_bin))
    } else {
        format!("the pad {pad}, expected a value below {}", pad_end(row))
    };
    Error::Input(format!(
        "a cluster in sector {sector}, row {row} has {problem}"
    ))
}

/// Checks the pads and times of clusters on a device, unless they are known to pass.
pub(crate) fn check_inside(
    rt: &Runtime,
    clusters: &DeviceClusters,
    max_time_bin: u32,
) -> Result<()> {
    if clusters.inside_until.is_some_and(|bin| bin <= max_time_bin) {
        return Ok(());
    }
    let (records, mut first) = (clusters.records.on(rt)?, rt.upload(&[u32::MAX])?);
    let grid = Grid::items(records.len());
    FindOutsider::run_kernel_call_interface(rt, grid, &records, max_time_bin, &mut first)?;
    match first.read_at(0)? {
        u32::MAX => Ok(()),
        first => Err(outside(records.read_at(first as usize)?, max_time_bin)),
    }
}

struct FindOutsider;

#[gpuca_kernel(FindOutsider, default_kernel)]
fn find_outsider(block: &mut Block, clusters: &[Cluster], max_time_bin: u32, first: Scatter<u32>) {
    for i in block.grid_range(0..clusters.len()) {
        let cluster = clusters[i];
        if cluster.time / 64 > max_time_bin || cluster.pad >= pad_end(cluster.row) {
            first.atomic_min(0, i as u32);
        }
    }
}
