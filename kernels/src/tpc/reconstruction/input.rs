//! The chain's input, and its division into groups of sectors.

use std::borrow::Cow;
use std::ops::Range;

use gpuca::Runtime;
use rayon::prelude::*;

use crate::Result;
use crate::tpc::clusters::DigitBuffers;
use crate::tpc::geometry::SECTORS;
use crate::tpc::memory::{Landing, Pinned};
use crate::tpc::table::Table;
use crate::tpc::validate::ascends;
use crate::tpc::{DeviceDigits, DeviceGains, Digits, Gains};

/// The input of the chain.
#[derive(Clone, Debug, Default)]
pub struct Frame {
    /// The digits.
    pub digits: Digits,
    /// The gains of the pads that have one.
    pub gains: Gains,
}

/// Checked digits, in groups of whole sectors, ascending.
pub struct Grouped<'a> {
    digits: Cow<'a, Digits>,
    groups: Vec<Range<usize>>,
    latest_time: u32,
}

impl<'a> Grouped<'a> {
    pub(super) fn new(mut digits: Cow<'a, Digits>, group_digits: u32) -> Result<Self> {
        digits.check()?;
        let sectors = &digits.sector[..];
        if !ascends(sectors.len(), |i| sectors[i]) {
            let mut order: Vec<_> = (0..sectors.len() as u32).collect();
            order.par_sort_by_key(|&i| sectors[i as usize]);
            digits = Cow::Owned(digits.select(&order));
        }
        Ok(Self {
            groups: divide(&digits.sector, group_digits as usize),
            latest_time: digits.latest_time(),
            digits,
        })
    }
}

/// A frame that is ready to be run.
pub(super) struct Event {
    groups: Groups,
    latest_time: u32,
    pub gains: DeviceGains,
}

enum Groups {
    Pinned(Vec<DigitBuffers<Pinned>>),
    Pageable(Grouped<'static>),
}

impl Event {
    /// Copies the digits to pinned memory, which pays where events follow one another.
    pub fn pinned(rt: &Runtime, grouped: &Grouped, gains: &Gains) -> Result<Self> {
        let gains = gains.upload(rt)?;
        let pin = |group: &Range<usize>| DigitBuffers::of(rt, &grouped.digits, group.clone());
        Ok(Self {
            groups: Groups::Pinned(grouped.groups.par_iter().map(pin).collect::<Result<_>>()?),
            latest_time: grouped.latest_time,
            gains,
        })
    }

    /// Leaves the digits where they are.
    pub fn pageable(rt: &Runtime, grouped: Grouped<'static>, gains: &Gains) -> Result<Self> {
        Ok(Self {
            gains: gains.upload(rt)?,
            latest_time: grouped.latest_time,
            groups: Groups::Pageable(grouped),
        })
    }

    pub fn group_count(&self) -> usize {
        match &self.groups {
            Groups::Pinned(groups) => groups.len(),
            Groups::Pageable(grouped) => grouped.groups.len(),
        }
    }

    /// The results go to the kind of memory that the digits are in.
    pub fn landing(&self) -> Landing {
        match self.groups {
            Groups::Pinned(_) => Landing::Pinned,
            Groups::Pageable(_) => Landing::Pageable,
        }
    }

    /// Queues the upload of a group.
    pub fn upload(&self, rt: &Runtime, number: usize) -> Result<DeviceDigits> {
        let buffers = match &self.groups {
            Groups::Pinned(groups) => groups[number].copy_to(rt, ..)?,
            Groups::Pageable(Grouped { digits, groups, .. }) => {
                DigitBuffers::of(rt, digits, groups[number].clone())?
            }
        };
        Ok(DeviceDigits {
            buffers,
            latest_time: self.latest_time,
        })
    }
}

/// Cuts an ascending column of sectors where one ends, into parts of about `wanted` entries.
fn divide(sectors: &[u8], wanted: usize) -> Vec<Range<usize>> {
    let (mut groups, mut start, mut end) = (Vec::new(), 0, 0);
    for sector in 0..SECTORS as u8 {
        let next_end = sectors.partition_point(|&other| other <= sector);
        // A sector joins the group that its middle falls into.
        if start < end && end < next_end && end.midpoint(next_end) - start >= wanted {
            groups.push(start..end);
            start = end;
        }
        end = next_end;
    }
    groups.push(start..end);
    groups
}
