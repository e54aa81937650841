//! The device-wide algorithms beside CUB.
//!
//! CUB's scratch memory is allocated ahead; ours comes from the pool inside the timed call.

use std::iter::repeat_with;

use cust::memory::{DeviceBuffer, DeviceCopy};
use gpuca::{
    algorithms::{self, Ascending, Binning, ByValue, Predicate, Sum},
    prelude::*,
};

use super::{cub::Cub, raw::address};
use crate::{
    Result,
    measure::{Comparison, seconds_each},
    random_words, require_same_bits,
};

const ITEMS: usize = 1 << 28;
const BINS: usize = 256;

const TARGET: f64 = 1.05;

/// As the rows of a Pb-Pb frame.
const SEGMENTS: usize = 5472;
const MEAN_SEGMENT: u32 = 4300;

pub fn all() -> Result<Vec<Comparison>> {
    let rt = Runtime::new("cuda")?;
    let cub = Cub::beside(&rt)?;
    let words = random_words(ITEMS);
    let bench = Bench {
        input: rt.upload(&words)?,
        cub_input: DeviceBuffer::from_slice(&words)?,
        rt,
        cub,
    };
    let bytes: Vec<_> = words.iter().map(|&word| word as u8).collect();
    let widened: Vec<_> = bytes.iter().copied().map(u32::from).collect();
    Ok(vec![
        bench.reduce()?,
        bench.scan()?,
        bench.select()?,
        bench.histogram("histogram, 2^28 u8", "cub_histogram_u8", &bytes)?,
        bench.histogram("histogram, 2^28 u32", "cub_histogram_u32", &widened)?,
        bench.sort()?.with_target(TARGET),
        bench.sort_pairs()?.with_target(TARGET),
        bench.sort_segments()?,
    ])
}

#[derive(Clone, Copy, DeviceType)]
struct IsEven;

#[gpuca_fn]
impl Predicate<u32> for IsEven {
    fn test(&self, item: &u32) -> bool {
        *item & 1 == 0
    }
}

struct Bench {
    input: Buffer<u32>,
    cub_input: DeviceBuffer<u32>,
    rt: Runtime,
    cub: Cub,
}

impl Bench {
    fn compare(
        &self,
        work: &'static str,
        mut ours: impl FnMut() -> gpuca::Result<()>,
        theirs: impl FnMut() -> Result<()>,
    ) -> Result<Comparison> {
        let ours = || seconds_each(10, &mut ours, || self.rt.synchronize());
        let comparison = self.compare_samples(work, 10, ours, theirs)?;
        Ok(comparison.with_target(TARGET))
    }

    fn compare_samples(
        &self,
        work: &'static str,
        times: u32,
        ours: impl FnMut() -> Result<f64>,
        mut theirs: impl FnMut() -> Result<()>,
    ) -> Result<Comparison> {
        Comparison::measure(work, "CUB", ours, || {
            seconds_each(times, &mut theirs, || self.cub.raw.wait())
        })
    }

    /// Our sorts work in place, so each sample starts with a copy, which this leaves out.
    fn time_alone(&self, sort: impl FnMut() -> gpuca::Result<()>) -> Result<f64> {
        self.rt.synchronize()?;
        seconds_each(1, sort, || self.rt.synchronize())
    }

    fn reduce(&self) -> Result<Comparison> {
        let cub_sum = DeviceBuffer::<u32>::zeroed(1)?;
        let buffers = [&self.cub_input, &cub_sum].map(address);
        // SAFETY: the items and the sum.
        let theirs = unsafe { self.cub.prepare("cub_reduce", &buffers, ITEMS, 0) }?;
        let mut sum = 0;
        let ours = || algorithms::reduce(&self.rt, &self.input, Sum).map(|result| sum = result);
        let comparison = self.compare("reduce, 2^28 u32", ours, theirs)?;
        require_same_bits(&[sum], &cub_sum.as_host_vec()?)?;
        Ok(comparison)
    }

    fn scan(&self) -> Result<Comparison> {
        let (mut output, cub_output) = (self.rt.zeroed(ITEMS)?, DeviceBuffer::zeroed(ITEMS)?);
        let buffers = [&self.cub_input, &cub_output].map(address);
        // SAFETY: the items and as many outputs.
        let theirs = unsafe { self.cub.prepare("cub_scan", &buffers, ITEMS, 0) }?;
        let ours = || algorithms::exclusive_scan(&self.rt, &self.input, &mut output, Sum);
        let comparison = self.compare("scan, 2^28 u32", ours, theirs)?;
        require_same_bits(&output.to_vec()?, &cub_output.as_host_vec()?)?;
        Ok(comparison)
    }

    fn select(&self) -> Result<Comparison> {
        let (mut output, cub_output) = (self.rt.zeroed(ITEMS)?, DeviceBuffer::zeroed(ITEMS)?);
        let cub_count = DeviceBuffer::zeroed(1)?;
        let buffers = [&self.cub_input, &cub_output, &cub_count].map(address);
        // SAFETY: the items, as many outputs, and the count.
        let theirs = unsafe { self.cub.prepare("cub_select", &buffers, ITEMS, 0) }?;
        let mut count = 0;
        let ours = || {
            algorithms::select(&self.rt, &self.input, &mut output, IsEven)
                .map(|kept| count = kept as u32)
        };
        let comparison = self.compare("select half, 2^28 u32", ours, theirs)?;
        require_same_bits(&[count], &cub_count.as_host_vec()?)?;
        require_same_bits(&output.to_vec()?, &cub_output.as_host_vec()?)?;
        Ok(comparison)
    }

    fn histogram<T: Plain + DeviceCopy>(
        &self,
        work: &'static str,
        function: &str,
        items: &[T],
    ) -> Result<Comparison>
    where
        ByValue: Binning<T>,
    {
        let (input, cub_input) = (self.rt.upload(items)?, DeviceBuffer::from_slice(items)?);
        let (mut counts, cub_counts) = (self.rt.zeroed(BINS)?, DeviceBuffer::<u32>::zeroed(BINS)?);
        let buffers = [address(&cub_input), address(&cub_counts)];
        // SAFETY: the items, of the function's type, and the counts.
        let theirs = unsafe { self.cub.prepare(function, &buffers, items.len(), BINS) }?;
        let ours = || algorithms::histogram(&self.rt, &input, &mut counts, ByValue);
        let comparison = self.compare(work, ours, theirs)?;
        require_same_bits(&counts.to_vec()?, &cub_counts.as_host_vec()?)?;
        Ok(comparison)
    }

    fn sort(&self) -> Result<Comparison> {
        let (mut keys, cub_keys) = (self.rt.zeroed(ITEMS)?, DeviceBuffer::zeroed(ITEMS)?);
        let buffers = [&self.cub_input, &cub_keys].map(address);
        // SAFETY: the keys and as many outputs.
        let theirs = unsafe { self.cub.prepare("cub_sort", &buffers, ITEMS, 0) }?;
        let ours = || {
            self.rt.copy(&self.input, &mut keys)?;
            self.time_alone(|| algorithms::sort(&self.rt, &mut keys, Ascending))
        };
        let comparison = self.compare_samples("sort, 2^28 u32", 1, ours, theirs)?;
        require_same_bits(&keys.to_vec()?, &cub_keys.as_host_vec()?)?;
        Ok(comparison)
    }

    fn sort_pairs(&self) -> Result<Comparison> {
        let indices = Vec::from_iter(0..ITEMS as u32);
        let (indices, cub_indices) = (
            self.rt.upload(&indices)?,
            DeviceBuffer::from_slice(&indices)?,
        );
        let (mut keys, cub_keys) = (self.rt.zeroed(ITEMS)?, DeviceBuffer::zeroed(ITEMS)?);
        let (mut values, cub_values) = (self.rt.zeroed(ITEMS)?, DeviceBuffer::zeroed(ITEMS)?);
        let buffers = [&self.cub_input, &cub_keys, &cub_indices, &cub_values].map(address);
        // SAFETY: the keys and the values, each with as many outputs.
        let theirs = unsafe { self.cub.prepare("cub_sort_pairs", &buffers, ITEMS, 0) }?;
        let ours = || {
            self.rt.copy(&self.input, &mut keys)?;
            self.rt.copy(&indices, &mut values)?;
            self.time_alone(|| algorithms::sort_pairs(&self.rt, &mut keys, &mut values, Ascending))
        };
        let comparison = self.compare_samples("sort pairs, 2^28 u32", 1, ours, theirs)?;
        require_same_bits(&keys.to_vec()?, &cub_keys.as_host_vec()?)?;
        require_same_bits(&values.to_vec()?, &cub_values.as_host_vec()?)?;
        Ok(comparison)
    }

    fn sort_segments(&self) -> Result<Comparison> {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut offsets = vec![0];
        for segment in 0..SEGMENTS {
            offsets.push(offsets[segment] + rng.u32(MEAN_SEGMENT / 2..3 * MEAN_SEGMENT / 2));
        }
        let items = offsets[SEGMENTS] as usize;
        let unsorted: Vec<_> = repeat_with(|| rng.u64(..)).take(items).collect();
        let (input, cub_input) = (
            self.rt.upload(&unsorted)?,
            DeviceBuffer::from_slice(&unsorted)?,
        );
        let (offsets, cub_offsets) = (
            self.rt.upload(&offsets)?,
            DeviceBuffer::from_slice(&offsets)?,
        );
        let (mut keys, cub_keys) = (self.rt.zeroed(items)?, DeviceBuffer::<u64>::zeroed(items)?);
        let buffers = [
            address(&cub_input),
            address(&cub_keys),
            address(&cub_offsets),
        ];
        // SAFETY: the keys, as many outputs, and the segments' offsets.
        let theirs = unsafe {
            self.cub
                .prepare("cub_sort_segments", &buffers, items, SEGMENTS)
        }?;
        let ours = || {
            self.rt.copy(&input, &mut keys)?;
            self.time_alone(|| algorithms::sort_segments(&self.rt, &mut keys, &offsets, Ascending))
        };
        let comparison = self.compare_samples("sort 5472 × 4300 u64", 1, ours, theirs)?;
        require_same_bits(&keys.to_vec()?, &cub_keys.as_host_vec()?)?;
        Ok(comparison)
    }
}
