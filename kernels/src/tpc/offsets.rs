//! Tables of offsets, by which blocks share out a buffer.

use gpuca::algorithms::{Sum, exclusive_scan};
use gpuca::prelude::*;

use crate::Result;

/// Where each of a number of parts starts when they are laid end to end.
pub(crate) struct Offsets {
    /// One entry for each part, and then the total.
    pub starts: Buffer<u32>,
    pub total: usize,
}

impl Offsets {
    /// The offsets of parts with these lengths. Waits for the total.
    pub fn of(rt: &Runtime, lengths: &Buffer<u32>) -> Result<Self> {
        let starts = starts_on_device(rt, lengths)?;
        let total = starts.read_at(lengths.len())? as usize;
        Ok(Self { starts, total })
    }
}

/// Where each part of these lengths starts, and then the total.
pub(crate) fn starts_on_device(rt: &Runtime, lengths: &Buffer<u32>) -> Result<Buffer<u32>> {
    let mut starts = rt.uninitialized(lengths.len() + 1)?;
    exclusive_scan(rt, lengths, &mut starts, Sum)?;
    Ok(starts)
}

/// The same on the host.
pub(crate) fn starts_of(lengths: &[u32]) -> Vec<u32> {
    let mut starts = vec![0; lengths.len() + 1];
    for (part, length) in lengths.iter().enumerate() {
        starts[part + 1] = starts[part] + length;
    }
    starts
}
