//! Device-wide reduce, scan, select and histogram.

use super::samples::{
    Affine, Compose, SMALL_SIZES, UNCHANGED, assert_same, compose, composed, floats, maps, random,
};
use gpuca::{
    Result,
    algorithms::{
        Binning, ByValue, Max, Min, Operator, Predicate, Sum, exclusive_scan, histogram,
        inclusive_scan, reduce, select,
    },
    prelude::*,
};
use gpuca_tests::{assert_error, expect_fault, on_backends};

on_backends!(
    reduce_keeps_the_order,
    built_in_operators_agree_with_std,
    min_and_max_ignore_nan,
    scans_keep_the_order,
    scans_take_numbers_of_each_size,
    a_scan_reaches_past_its_look_back,
    floats_have_one_fixed_order,
    misaligned_parts_work,
    select_keeps_the_order,
    select_takes_large_items,
    histograms_count,
    bad_lengths_are_errors,
);
on_backends!(millions_of_items_work, a_long_float_scan_keeps_its_bits; cpu, cuda);

fn reduce_keeps_the_order(rt: &Runtime) -> Result<()> {
    // A block takes 16,384 of these.
    for size in SMALL_SIZES.into_iter().chain([16_383, 16_384, 16_385]) {
        let maps = maps(size);
        assert_eq!(
            reduce(rt, &rt.upload(&maps)?, Compose)?,
            composed(&maps),
            "{size} items"
        );
    }
    Ok(())
}

fn built_in_operators_agree_with_std(rt: &Runtime) -> Result<()> {
    let numbers: Vec<_> = random(1000, 7).map(|bits| bits as i16).collect();
    let buffer = rt.upload(&numbers)?;
    assert_eq!(
        reduce(rt, &buffer, Sum)?,
        numbers.iter().copied().fold(0, i16::wrapping_add)
    );
    assert_eq!(Some(&reduce(rt, &buffer, Min)?), numbers.iter().min());
    assert_eq!(Some(&reduce(rt, &buffer, Max)?), numbers.iter().max());
    let buffer = rt.upload(&[-2.0, f64::NAN, -7.0])?;
    assert_eq!(
        (reduce(rt, &buffer, Min)?, reduce(rt, &buffer, Max)?),
        (-7.0, -2.0)
    );
    Ok(())
}

/// Checks all three forms of scan against a loop.
fn scans_agree<T, O>(rt: &Runtime, items: &[T], operator: O) -> Result<()>
where
    T: Plain + PartialEq + std::fmt::Debug,
    O: Operator<T>,
{
    let mut expected = vec![operator.identity()];
    for (index, &item) in items.iter().enumerate() {
        expected.push(operator.combine(expected[index], item));
    }
    let input = rt.upload(items)?;
    let mut output = rt.uninitialized(items.len())?;
    inclusive_scan(rt, &input, &mut output, operator)?;
    assert_same(&output.to_vec()?, &expected[1..]);
    for length in [items.len(), items.len() + 1] {
        let mut output = rt.uninitialized(length)?;
        exclusive_scan(rt, &input, &mut output, operator)?;
        assert_same(&output.to_vec()?, &expected[..length]);
    }
    Ok(())
}

fn min_and_max_ignore_nan(rt: &Runtime) -> Result<()> {
    for nan in [f32::NAN, -f32::NAN] {
        let items = rt.upload(&[nan, 2.0, nan, -1.0, nan])?;
        assert_eq!(
            [reduce(rt, &items, Min)?, reduce(rt, &items, Max)?],
            [-1.0, 2.0]
        );
    }
    Ok(())
}

fn scans_keep_the_order(rt: &Runtime) -> Result<()> {
    // A block takes 3,840 of these.
    let mut sizes = SMALL_SIZES.into_iter().chain([3839, 3840, 3841, 8000]);
    sizes.try_for_each(|size| scans_agree(rt, &maps(size), Compose))
}

/// Blocks pass these on with their flags, unlike the padded maps.
fn scans_take_numbers_of_each_size(rt: &Runtime) -> Result<()> {
    let numbers: Vec<_> = random(8000, 14).collect();
    scans_agree(rt, &numbers, Sum)?;
    let halves: Vec<_> = numbers[..99].iter().map(|&bits| bits as u16).collect();
    scans_agree(rt, &halves, Max)?;
    let bytes: Vec<_> = numbers.iter().map(|&bits| bits as i8).collect();
    scans_agree(rt, &bytes, Sum)
}

/// An item so large that a tile holds only 256.
#[derive(Clone, Copy, Debug, PartialEq, DeviceType)]
struct Bulky(Affine, [u64; 7]);

#[gpuca_fn]
impl Operator<Bulky> for Compose {
    fn identity(&self) -> Bulky {
        Bulky(UNCHANGED, [0; 7])
    }

    fn combine(&self, left: Bulky, right: Bulky) -> Bulky {
        Bulky(compose(left.0, right.0), [0; 7])
    }
}

/// Only from the 256th tile on does a block use an earlier one's prefix.
fn a_scan_reaches_past_its_look_back(rt: &Runtime) -> Result<()> {
    let maps = maps(257 * 256);
    let items: Vec<_> = maps.iter().map(|&map| Bulky(map, [0; 7])).collect();
    let mut output = rt.uninitialized(items.len())?;
    inclusive_scan(rt, &rt.upload(&items)?, &mut output, Compose)?;
    assert_eq!(output.read_at(items.len() - 1)?.0, composed(&maps));
    Ok(())
}

fn floats_have_one_fixed_order(rt: &Runtime) -> Result<()> {
    let values = floats(40_000);
    let sums_on = |rt: &Runtime| {
        let (input, mut output) = (rt.upload(&values)?, rt.uninitialized(values.len())?);
        inclusive_scan(rt, &input, &mut output, Sum)?;
        Result::<_>::Ok((reduce(rt, &input, Sum)?, output.to_vec()?))
    };
    let (sum, scanned) = sums_on(rt)?;
    let exact: f64 = values.iter().copied().map(f64::from).sum();
    assert!((f64::from(sum) / exact - 1.0).abs() < 1e-5);
    assert!((f64::from(scanned[values.len() - 1]) / exact - 1.0).abs() < 1e-5);
    let (cpu_sum, cpu_scanned) = sums_on(&Runtime::new(Backend::Cpu)?)?;
    assert_eq!(sum, cpu_sum);
    assert_same(&scanned, &cpu_scanned);
    Ok(())
}

/// The figure is that of a model of the order in NumPy, over more tiles than a look-back reaches.
fn a_long_float_scan_keeps_its_bits(rt: &Runtime) -> Result<()> {
    let values = floats(2_100_000);
    let mut output = rt.uninitialized(values.len())?;
    inclusive_scan(rt, &rt.upload(&values)?, &mut output, Sum)?;
    let bits = output.to_vec()?.into_iter().map(f32::to_bits);
    assert_eq!(bits.map(u64::from).sum::<u64>(), 7_225_446_263_738_371);
    Ok(())
}

fn misaligned_parts_work(rt: &Runtime) -> Result<()> {
    let input = rt.upload(&(0..100_u32).collect::<Vec<_>>())?;
    let mut output = rt.zeroed(102)?;
    assert_eq!(reduce(rt, &input.part(1..)?, Sum)?, 4950);
    inclusive_scan(rt, &input.part(1..)?, &mut output.part_mut(3..)?, Sum)?;
    let sums = (1..100).map(|n| n * (n + 1) / 2);
    assert_eq!(
        output.to_vec()?,
        [0; 3].into_iter().chain(sums).collect::<Vec<_>>()
    );
    Ok(())
}

#[derive(Clone, Copy, DeviceType)]
struct Below(u32);

#[gpuca_fn]
impl Predicate<(u32, u16)> for Below {
    fn test(&self, item: &(u32, u16)) -> bool {
        item.0 < self.0
    }
}

fn selects(rt: &Runtime, size: usize, limit: u32) -> Result<()> {
    let pair = |bits| (bits as u32 % 100, (bits >> 32) as u16);
    let mut items: Vec<_> = random(size, 8).map(pair).collect();
    let mut output = rt.zeroed(size)?;
    let kept = select(rt, &rt.upload(&items)?, &mut output, Below(limit))?;
    items.retain(|item| item.0 < limit);
    assert_eq!(kept, items.len());
    items.resize(size, (0, 0));
    assert_same(&output.to_vec()?, &items);
    Ok(())
}

fn select_keeps_the_order(rt: &Runtime) -> Result<()> {
    // A block takes 4,096 of these.
    for size in SMALL_SIZES.into_iter().chain([4095, 4096, 4097]) {
        selects(rt, size, 50)?;
    }
    [0, 3, 100]
        .into_iter()
        .try_for_each(|limit| selects(rt, 8000, limit))
}

#[gpuca_fn]
impl Predicate<[u32; 5]> for Below {
    fn test(&self, item: &[u32; 5]) -> bool {
        item[4] < self.0
    }
}

fn select_takes_large_items(rt: &Runtime) -> Result<()> {
    // A block takes 1,638 of these, which its warps cannot share evenly.
    let mut items: Vec<_> = (0..2000).map(|n| [n, 1, 2, 3, n * 7 % 10]).collect();
    let mut output = rt.zeroed(600)?;
    assert_eq!(select(rt, &rt.upload(&items)?, &mut output, Below(3))?, 600);
    items.retain(|item| item[4] < 3);
    assert_same(&output.to_vec()?, &items);
    Ok(())
}

/// Bins of width 1 from 0 up to this.
#[derive(Clone, Copy, DeviceType)]
struct UpTo(f32);

#[gpuca_fn]
impl Binning<f32> for UpTo {
    fn bin(&self, item: &f32) -> Option<usize> {
        if *item >= 0.0 && *item < self.0 {
            Some(*item as usize)
        } else {
            None
        }
    }
}

fn counts<T: Plain>(
    rt: &Runtime,
    items: &[T],
    bins: usize,
    binning: impl Binning<T>,
) -> Result<()> {
    let mut expected = vec![0; bins];
    items
        .iter()
        .filter_map(|item| binning.bin(item))
        .for_each(|bin| expected[bin] += 1);
    let mut counts = rt.upload(&vec![7; bins])?;
    histogram(rt, &rt.upload(items)?, &mut counts, binning)?;
    assert_same(&counts.to_vec()?, &expected);
    Ok(())
}

fn histograms_count(rt: &Runtime) -> Result<()> {
    for size in SMALL_SIZES.into_iter().chain([32_769]) {
        let bytes: Vec<_> = random(size, 9).map(|bits| bits as u8).collect();
        counts(rt, &bytes, 256, ByValue)?;
    }
    // The last has too many bins for shared memory.
    for bins in [0_u16, 1, 12_288, 12_289] {
        counts(rt, &floats(1001), bins.into(), UpTo(bins.into()))?;
    }
    let queued = histogram(rt, &rt.upload(&[4_u8])?, &mut rt.zeroed(4)?, ByValue);
    let fault = expect_fault(queued.and_then(|()| rt.synchronize()));
    assert_eq!(
        fault.message,
        "index out of bounds: the len is 4 but the index is 4"
    );
    Ok(())
}

fn bad_lengths_are_errors(rt: &Runtime) -> Result<()> {
    let input = rt.upload(&[1_u32; 3])?;
    assert_error(
        exclusive_scan(rt, &input, &mut rt.zeroed(5)?, Sum),
        "one more, not 5",
    );
    assert_error(
        inclusive_scan(rt, &input, &mut rt.zeroed(4)?, Sum),
        "as many, not 4",
    );
    let pairs = rt.upload(&[(1, 0), (9, 0), (2, 0)])?;
    assert_eq!(select(rt, &pairs, &mut rt.zeroed(2)?, Below(5))?, 2);
    let mut short = rt.zeroed(1)?;
    assert_error(select(rt, &pairs, &mut short, Below(5)), "keeps 2 items");
    assert_eq!(short.to_vec()?, [(1, 0)]);
    Ok(())
}

fn millions_of_items_work(rt: &Runtime) -> Result<()> {
    // More than two look-backs' worth of tiles.
    let maps = maps(2_000_003);
    let (input, mut output) = (rt.upload(&maps)?, rt.uninitialized(maps.len() + 1)?);
    exclusive_scan(rt, &input, &mut output, Compose)?;
    let total = composed(&maps);
    assert_eq!(output.read_at(maps.len())?, total);
    assert_eq!(reduce(rt, &input, Compose)?, total);
    selects(rt, 1_100_003, 30)
}
