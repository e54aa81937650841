//! Ranges of a runtime's memory, without their element type.

use crate::{Error, Result};
use std::ops::{Bound, Range, RangeBounds};

/// Consecutive elements in a block of a runtime's pool.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Region {
    /// The id of the runtime.
    pub runtime: u64,
    /// The block's number in the pool.
    pub block: usize,
    pub address: u64,
    pub len: usize,
    pub element_size: usize,
}

/// A use of a region by a command.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Access {
    pub block: usize,
    pub addresses: Range<u64>,
    pub writes: bool,
}

/// How a region is divided among the blocks of a launch.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Tiling {
    Equal,
    Length(usize),
    Offsets(Region),
    Rectangles {
        row_len: usize,
        width: usize,
        height: usize,
    },
}

impl Region {
    pub fn bytes(&self) -> usize {
        self.len * self.element_size
    }

    pub fn read(&self) -> Access {
        Access {
            block: self.block,
            addresses: self.address..self.address + self.bytes() as u64,
            writes: false,
        }
    }

    pub fn write(&self) -> Access {
        Access {
            writes: true,
            ..self.read()
        }
    }

    pub fn part(&self, range: impl RangeBounds<usize>) -> Result<Self> {
        let start = match range.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(start) => start.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(end) => end.saturating_add(1),
            Bound::Excluded(&end) => end,
            Bound::Unbounded => self.len,
        };
        if start > end || end > self.len {
            return Err(Error::Invalid(format!(
                "the range {start}..{end} is not within a buffer of {} elements",
                self.len
            )));
        }
        Ok(self.within(start..end))
    }

    /// The part for a range that is known to fit.
    pub fn within(&self, range: Range<usize>) -> Self {
        Self {
            address: self.address + (range.start * self.element_size) as u64,
            len: range.len(),
            ..*self
        }
    }
}

/// The end of a message about a region of the wrong runtime.
pub(crate) const FOREIGN_BUFFER: &str =
    "belongs to another runtime; bring it over with `buffer.on(&rt)` or `buffer.move_to(&rt)`";

pub(crate) fn check_copy_lengths(source: usize, destination: usize) -> Result<()> {
    if source != destination {
        return Err(Error::Invalid(format!(
            "cannot copy {source} elements to a destination of {destination}"
        )));
    }
    Ok(())
}
