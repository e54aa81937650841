//! How far the checker follows what has not been written.

use crate::{checker, report};
use gpuca::{Argument, prelude::*};
use std::ops::Range;

#[derive(Clone, Copy, DeviceType)]
struct Pair {
    small: u8,
    large: u64,
}

struct Pairs;

/// Writes one field of each pair, and copies the pairs whole.
#[gpuca_kernel(Pairs, fill, threads = 4)]
fn fill(block: &mut Block<[Pair; 4]>, pairs: Scatter<Pair>) {
    let t = block.thread_index();
    block.shared[t].large = t as u64;
    block.sync();
    let copy = *block.shared;
    pairs.set(t, copy[3 - t]);
}

#[gpuca_kernel(Pairs, read)]
fn read(is_small: bool, pairs: &[Pair], output: Items<u64>) {
    for (i, output) in output {
        let pair = pairs[i];
        *output = if is_small {
            pair.small.into()
        } else {
            pair.large
        };
    }
}

#[test]
fn a_copy_of_an_unwritten_field_is_unwritten() -> gpuca::Result<()> {
    let rt = checker();
    let (mut pairs, mut copy) = (rt.uninitialized(4)?, rt.uninitialized(4)?);
    Pairs::FILL.run_kernel_call_interface(&rt, Grid::blocks(1), &mut pairs)?;
    rt.copy(&pairs, &mut copy)?;
    let read = |is_small| {
        let mut output = rt.uninitialized(4)?;
        Pairs::READ.run_kernel_call_interface(&rt, Grid::items(4), is_small, &copy, &mut output)?;
        output.to_vec()
    };
    assert_eq!(read(false)?, [3, 2, 1, 0]);
    assert_eq!(
        report(read(true)).findings[0].memory.as_deref(),
        Some("pairs[0].small")
    );
    Ok(())
}

#[test]
fn memory_from_the_pool_is_unwritten_again() -> gpuca::Result<()> {
    let rt = checker();
    drop(rt.upload(&[Pair { small: 1, large: 2 }; 4])?);
    let (pairs, mut output) = (rt.uninitialized(4)?, rt.uninitialized(4)?);
    Pairs::READ.run_kernel_call_interface(&rt, Grid::items(4), false, &pairs, &mut output)?;
    assert_eq!(report(rt.synchronize()).findings[0].count, 4);
    Ok(())
}

#[test]
fn what_another_library_may_write_counts_as_written() -> gpuca::Result<()> {
    let rt = checker();
    let (mut pairs, only_read) = (rt.uninitialized::<Pair>(4)?, rt.uninitialized::<Pair>(4)?);
    let mut middle = pairs.part_mut(1..3)?;
    let lent = [Argument::write(&mut middle), Argument::read(&only_read)];
    // SAFETY: the checker's memory is the host's, and the part has two pairs.
    rt.with_raw(&lent, |raw| unsafe {
        (raw.addresses[0] as *mut [Pair; 2]).write([0, 7].map(|large| Pair { small: 0, large }));
    })?;
    let read = |buffer: &Buffer<Pair>, range: Range<usize>| {
        let (grid, mut output) = (Grid::items(range.len()), rt.uninitialized(range.len())?);
        Pairs::READ.run_kernel_call_interface(
            &rt,
            grid,
            false,
            &buffer.part(range)?,
            &mut output,
        )?;
        output.to_vec()
    };
    assert_eq!(read(&pairs, 1..3)?, [0, 7]);
    assert_eq!(report(read(&pairs, 0..4)).findings[0].count, 2);
    assert_eq!(report(read(&only_read, 0..4)).findings[0].count, 4);
    Ok(())
}
