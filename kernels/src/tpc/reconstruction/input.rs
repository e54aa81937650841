//! The chain's input, and its division into groups of sectors.

use std::borrow::Cow;
use std::ops::Range;

use gpuca::Runtime;
use rayon::prelude::*;

use crate::Result;
use crate::npz::NpzReader;
use crate::tpc::clusters::DigitBuffers;
use crate::tpc::geometry::SECTORS;
use crate::tpc::memory::Pinned;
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

impl Frame {
    pub(super) fn read(file: &NpzReader) -> Result<Self> {
        Ok(Self {
            gains: Gains::read_if_present(file)?,
            digits: Digits::read(file)?,
        })
    }
}

/// A checked frame, with its digits in groups of whole sectors, ascending.
pub(super) struct Event {
    groups: Vec<DigitBuffers<Pinned>>,
    latest_time: u32,
    pub gains: DeviceGains,
}

impl Event {
    pub fn new(rt: &Runtime, frame: &Frame, group_digits: usize) -> Result<Self> {
        frame.digits.check()?;
        let gains = frame.gains.upload(rt)?;
        let digits = by_sector(&frame.digits);
        let groups = divide(&digits.sector, group_digits).into_par_iter();
        let groups = groups.map(|group| DigitBuffers::of(rt, &digits, group));
        Ok(Self {
            groups: groups.collect::<Result<_>>()?,
            latest_time: digits.latest_time(),
            gains,
        })
    }

    pub fn group_count(&self) -> usize {
        self.groups.len()
    }

    /// Queues the upload of each group as it is asked for.
    pub fn uploads(&self, rt: &Runtime) -> impl Iterator<Item = Result<DeviceDigits>> {
        self.groups.iter().map(|group| {
            Ok(DeviceDigits {
                buffers: group.copy_to(rt, ..)?,
                latest_time: self.latest_time,
            })
        })
    }
}

fn by_sector(digits: &Digits) -> Cow<'_, Digits> {
    if ascends(digits.len(), |i| digits.sector[i]) {
        return Cow::Borrowed(digits);
    }
    let mut order: Vec<_> = (0..digits.len() as u32).collect();
    order.par_sort_by_key(|&i| digits.sector[i as usize]);
    Cow::Owned(digits.select(&order))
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
