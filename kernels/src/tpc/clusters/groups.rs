//! Cluster finding for groups of sectors at once, each on a stream of its own.

use std::ops::Range;
use std::thread;

use gpuca::Stream;
use gpuca::prelude::*;

use super::occupancy::Occupancy;
use super::{ClusterSettings, DeviceDigits, DeviceFound, DeviceGains, Digits, find_in};
use crate::Result;
use crate::settings::Settings;
use crate::tpc::columns::RowClusters;
use crate::tpc::geometry::{ALL_ROWS, SECTORS};
use crate::tpc::joined;

/// A frame's digits in groups of whole sectors, ascending, each with its stream.
pub(crate) struct SectorGroups(Vec<(Stream, DeviceDigits)>);

impl SectorGroups {
    /// Uploads checked digits in at least one and at most `count` groups of like size.
    pub fn upload(rt: &Runtime, digits: &Digits, count: usize) -> Result<Self> {
        if !digits.sector.is_sorted() {
            let mut order: Vec<_> = (0..digits.len() as u32).collect();
            order.sort_by_key(|&i| digits.sector[i as usize]);
            return Self::upload(rt, &digits.select(&order), count);
        }
        let end_of = |sector| digits.sector.partition_point(|&other| other <= sector);
        let sector_ends: Vec<_> = (0..SECTORS as u8).map(end_of).collect();
        let nearest_end = |wanted: usize| {
            sector_ends
                .iter()
                .copied()
                .min_by_key(|end| end.abs_diff(wanted))
        };
        let mut ends: Vec<_> = (1..=count)
            .filter_map(|group| nearest_end(digits.len() * group / count))
            .collect();
        ends.dedup();

        let (mut groups, mut start) = (Vec::new(), 0);
        for end in ends {
            let stream = rt.stream()?;
            let group = upload_range(&stream, digits, start..end)?;
            groups.push((stream, group));
            start = end;
        }
        Ok(Self(groups))
    }

    /// As [`find_clusters`](super::find_clusters) on all the digits. A group waits for its counts
    /// to size its next launches, so each has a host thread too.
    pub fn find_clusters(
        &self,
        rt: &Runtime,
        gains: &DeviceGains,
        settings: &ClusterSettings,
    ) -> Result<DeviceFound> {
        if let [(stream, digits)] = &self.0[..] {
            return super::find_clusters(stream, digits, gains, settings);
        }
        settings.validate()?;
        let surveys = self
            .0
            .iter()
            .map(|(stream, digits)| Occupancy::of(stream, digits));
        let surveys = surveys.collect::<Result<Vec<_>>>()?;
        // The one thing that sectors share is the length of the frame.
        let latest_time = surveys
            .iter()
            .map(|survey| survey.latest_time)
            .fold(0, u32::max);
        let found = thread::scope(|scope| {
            let mut threads = Vec::new();
            for ((stream, digits), occupancy) in self.0.iter().zip(surveys) {
                let occupancy = Occupancy {
                    latest_time,
                    ..occupancy
                };
                threads
                    .push(scope.spawn(move || find_in(stream, digits, occupancy, gains, settings)));
            }
            threads.into_iter().map(joined).collect::<Result<Vec<_>>>()
        })?;
        concatenate(rt, found)
    }
}

fn upload_range(rt: &Runtime, digits: &Digits, range: Range<usize>) -> Result<DeviceDigits> {
    Ok(DeviceDigits {
        sector: rt.upload(&digits.sector[range.clone()])?,
        row: rt.upload(&digits.row[range.clone()])?,
        pad: rt.upload(&digits.pad[range.clone()])?,
        time: rt.upload(&digits.time[range.clone()])?,
        charge: rt.upload(&digits.charge[range])?,
    })
}

fn concatenate(rt: &Runtime, mut groups: Vec<DeviceFound>) -> Result<DeviceFound> {
    if groups.len() == 1 {
        return Ok(groups.remove(0));
    }
    // A group's offsets are 0 before its sectors and its total after them, so they simply add up.
    let mut row_offsets = vec![0; ALL_ROWS + 1];
    for group in &groups {
        for (sum, offset) in row_offsets
            .iter_mut()
            .zip(group.clusters.row_offsets.to_vec()?)
        {
            *sum += offset;
        }
    }
    Ok(DeviceFound {
        clusters: RowClusters {
            row_offsets: rt.upload(&row_offsets)?,
            records: end_to_end(rt, &groups, |group| &group.clusters.records)?,
        },
        rows: groups
            .iter()
            .flat_map(|group| group.rows.iter().copied())
            .collect(),
        noisy_since: end_to_end(rt, &groups, |group| &group.noisy_since)?,
        tails: end_to_end(rt, &groups, |group| &group.tails)?,
        fragments: groups.swap_remove(0).fragments,
    })
}

fn end_to_end<T: Plain>(
    rt: &Runtime,
    groups: &[DeviceFound],
    part: impl Fn(&DeviceFound) -> &Buffer<T>,
) -> Result<Buffer<T>> {
    let mut whole = rt.uninitialized(groups.iter().map(|group| part(group).len()).sum())?;
    let mut start = 0;
    for part in groups.iter().map(part) {
        rt.copy(part, &mut whole.part_mut(start..start + part.len())?)?;
        start += part.len();
    }
    Ok(whole)
}
