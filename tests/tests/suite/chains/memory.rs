//! The pool, pinned memory and copies.

use super::{
    auditor::Auditor,
    kernels::{mix, mix_in},
    reopen,
};
use gpuca::{Error, Result, prelude::*};
use gpuca_tests::on_backends;

on_backends!(
    a_steady_chain_allocates_nothing,
    use_is_counted_and_capped,
    growing_buffers_leave_no_trail,
    recycled_memory_is_zeroed_again,
    a_clone_has_memory_of_its_own,
    fills_and_copies_reach_only_their_parts,
    kernels_work_on_pinned_memory_in_place,
);
on_backends!(large_copies_are_whole, sizes_in_any_order_stay_within_the_budget; cpu, cuda);

fn a_steady_chain_allocates_nothing(rt: &Runtime) -> Result<()> {
    let (other, mut total) = (rt.stream()?, rt.zeroed(100)?);
    let mut round = || {
        for (stream, len) in [(rt, 100), (&other, 700), (rt, 5000), (&other, 120)] {
            let temporary = stream.zeroed(len)?;
            mix(stream, &temporary.part(..100)?, &mut total)?;
        }
        rt.pinned_zeroed::<u8>(10).map(drop)
    };
    (0..3).try_for_each(|_| round())?;
    let warm = rt.memory_usage();
    (0..30).try_for_each(|_| round())?;
    assert_eq!(rt.memory_usage(), warm);
    Ok(())
}

fn a_clone_has_memory_of_its_own(rt: &Runtime) -> Result<()> {
    let mut original = rt.stream()?.filled(3, 'a')?;
    let mut clone = original.try_clone()?;
    original.write_at(0, 'b')?;
    clone.part_mut(1..)?.write_at(1, 'c')?;
    assert!(clone.write_at(3, 'd').is_err());
    assert_eq!(original.to_vec()?, ['b', 'a', 'a']);
    assert_eq!(clone.to_vec()?, ['a', 'a', 'c']);
    Ok(())
}

fn use_is_counted_and_capped(rt: &Runtime) -> Result<()> {
    let rt = reopen(rt, |settings| settings.memory_limit = Some(10_240))?;
    let (first, second) = (rt.zeroed::<u8>(4096)?, rt.zeroed::<u8>(4096)?);
    let refused = rt.zeroed::<u8>(4096).unwrap_err();
    assert!(matches!(
        refused,
        Error::OutOfMemory {
            requested: 4096,
            in_use: 8192,
            limit: Some(10_240),
            ..
        }
    ));

    drop((first, second));
    let usage = rt.memory_usage();
    assert_eq!(
        (usage.in_use, usage.peak_in_use, usage.reserved),
        (0, 8192, 8192)
    );
    // The pool frees its unused blocks, so the limit can be used to its last byte.
    drop(rt.zeroed::<u8>(10_240)?);
    rt.trim_memory()?;
    let usage = rt.memory_usage();
    assert_eq!(
        (usage.reserved, usage.peak_reserved, usage.allocations),
        (0, 10_240, 3)
    );
    Ok(())
}

fn growing_buffers_leave_no_trail(rt: &Runtime) -> Result<()> {
    for step in 100..400 {
        drop(rt.uninitialized::<u8>(step * 1000)?);
    }
    assert!(
        rt.memory_usage().peak_reserved < 450_000,
        "{:?}",
        rt.memory_usage()
    );
    Ok(())
}

/// One buffer at a time, of up to 20 MiB, which is still busy when it is dropped.
fn use_many_sizes(streams: &[gpuca::Stream], step: usize) -> Result<()> {
    for (index, stream) in (0..80).zip(streams.iter().cycle()) {
        let mut buffer = stream.uninitialized::<u8>((index * step % 80 + 1) << 18)?;
        stream.zero(&mut buffer.part_mut(..1)?)?;
    }
    Ok(())
}

fn sizes_in_any_order_stay_within_the_budget(rt: &Runtime) -> Result<()> {
    for (stream_count, step) in [(1, 1), (1, 37), (7, 1), (7, 79)] {
        let rt = reopen(rt, |_| ())?;
        let streams = (0..stream_count).map(|_| rt.stream());
        use_many_sizes(&streams.collect::<Result<Vec<_>>>()?, step)?;
        let usage = rt.memory_usage();
        assert!(usage.peak_reserved <= 4 * usage.peak_in_use, "{usage:?}");
    }
    Ok(())
}

#[test]
fn a_pool_at_its_budget_frees_nothing_busy_and_comes_to_rest() -> Result<()> {
    for (stream_count, step) in [(1, 1), (1, 37), (1, 79), (3, 1), (3, 37)] {
        let (rt, audit) = Auditor::open(false)?;
        let streams = (0..stream_count).map(|_| rt.stream());
        let streams = streams.collect::<Result<Vec<_>>>()?;
        (0..12).try_for_each(|_| use_many_sizes(&streams, step))?;
        let warm = rt.memory_usage();
        (0..3).try_for_each(|_| use_many_sizes(&streams, step))?;
        assert_eq!(
            rt.memory_usage(),
            warm,
            "{stream_count} streams, step {step}"
        );
        assert!(warm.peak_reserved <= 4 * warm.peak_in_use, "{warm:?}");
        assert_eq!(audit.lock().unwrap().races, [""; 0]);
    }
    Ok(())
}

#[test]
fn spare_pinned_memory_has_a_budget_too() -> Result<()> {
    let (rt, audit) = Auditor::open(false)?;
    for size in 40..80 {
        rt.zero(&mut rt.pinned_uninitialized::<u8>(size << 19)?.part_mut(..1)?)?;
        assert!(audit.lock().unwrap().live_allocations <= 5);
    }
    Ok(())
}

fn recycled_memory_is_zeroed_again(rt: &Runtime) -> Result<()> {
    drop((rt.upload(&[u32::MAX; 50])?, rt.pinned(&[u32::MAX; 50])?));
    assert_eq!(rt.zeroed::<u16>(99)?.to_vec()?, [0; 99]);
    assert_eq!(*rt.pinned_zeroed::<u16>(99)?.read()?, [0; 99]);
    assert_eq!(rt.memory_usage().allocations, 2);
    Ok(())
}

fn fills_and_copies_reach_only_their_parts(rt: &Runtime) -> Result<()> {
    let mut buffer = rt.uninitialized::<[u8; 3]>(7)?;
    rt.fill(&mut buffer, [1, 2, 3])?;
    rt.zero(&mut buffer.part_mut(1..2)?)?;
    rt.write(&[[4; 3]], &mut buffer.part_mut(2..=2)?)?;
    let (source, mut destination) = buffer.split_at_mut(3)?;
    rt.copy(&source.part(1..)?, &mut destination.part_mut(..2)?)?;
    buffer.truncate(6);
    let mut read = [[9; 3]; 6];
    buffer.read_into(&mut read)?;
    assert_eq!(read, [[1, 2, 3], [0; 3], [4; 3], [0; 3], [4; 3], [1, 2, 3]]);
    Ok(())
}

fn kernels_work_on_pinned_memory_in_place(rt: &Runtime) -> Result<()> {
    let mut pinned = rt.pinned(&[1, 2])?;
    mix_in(rt, 4, &mut pinned)?;
    pinned.write()?[1] += 1;
    let mut device = rt.uninitialized(2)?;
    rt.copy(&pinned, &mut device)?;
    mix(rt, &device, &mut pinned)?;
    assert_eq!(*pinned.read()?, [35 * 32, 67 * 32]);
    let mut downloaded = rt.pinned_uninitialized(2)?;
    rt.copy(&device, &mut downloaded)?;
    assert_eq!(*downloaded.read()?, [35, 67]);
    Ok(())
}

fn large_copies_are_whole(rt: &Runtime) -> Result<()> {
    let data = [3_u8, 1, 4, 1, 5, 9, 2].repeat(1 << 20);
    let mut copy = rt.uninitialized(data.len())?;
    rt.copy(&rt.upload(&data)?, &mut copy)?;
    assert!(copy.to_vec()? == data);
    rt.zero(&mut copy)?;
    assert!(copy.to_vec()? == vec![0; data.len()]);
    Ok(())
}
