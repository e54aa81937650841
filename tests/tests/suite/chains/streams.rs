//! Streams, events, and what they keep alive.

use super::{
    auditor::Auditor,
    kernels::{Mix, mix, mix_in},
};
use gpuca::{Argument, Event, Result, prelude::*};
use gpuca_runtime::backend::{Command, StreamHandle};
use gpuca_tests::{assert_error, large, on_backends};
use rayon::prelude::*;
use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    thread,
};

on_backends!(
    an_upload_never_races_its_kernel,
    a_source_may_be_dropped_while_it_is_queued,
    a_buffer_outlives_its_runtime,
    a_launch_waits_for_and_records_events,
    the_jobs_of_a_rayon_pool_can_launch,
);

struct ByteSum;

#[gpuca_kernel(ByteSum, default_kernel, max_threads = 64)]
fn byte_sum(block: &mut Block, bytes: &[u8], total: Scatter<usize>) {
    let mut sum = 0;
    for i in block.grid_range(0..bytes.len()) {
        sum += bytes[i] as usize;
    }
    total.atomic_add(0, sum);
}

fn an_upload_never_races_its_kernel(rt: &Runtime) -> Result<()> {
    let (ones, other) = (vec![1; large(rt)], rt.stream()?);
    for round in 0..100 {
        let (mut total, summing) = (rt.zeroed(1)?, if round % 2 == 0 { rt } else { &other });
        let mut bytes = rt.upload(&ones)?;
        ByteSum::run_kernel_call_interface(summing, Grid::auto(), &bytes, &mut total)?;
        // The next round gets this memory, and must not find ones in it.
        rt.zero(&mut bytes)?;
        assert_eq!(total.to_vec()?, [ones.len()]);
    }
    Ok(())
}

fn a_source_may_be_dropped_while_it_is_queued(rt: &Runtime) -> Result<()> {
    let (len, one, other) = (large(rt), rt.stream()?, rt.stream()?);
    let mut copy = rt.pinned_zeroed::<u8>(len)?;
    for allocating in [&one, &other] {
        rt.zero(&mut copy)?;
        let source = allocating.upload(&vec![7; len])?;
        one.copy(&source, &mut copy)?;
        drop(source);
        let _zeros = other.zeroed::<u8>(len)?;
        assert!(*copy.read()? == *vec![7; len]);
    }
    Ok(())
}

fn a_buffer_outlives_its_runtime(rt: &Runtime) -> Result<()> {
    let rt = Runtime::new(rt.backend())?;
    let mut buffer = rt.upload(&[1, 2])?;
    mix_in(&*rt.stream()?, 5, &mut buffer)?;
    drop(rt);
    assert_eq!(
        thread::spawn(move || buffer.to_vec()).join().unwrap()?,
        [36, 67]
    );
    Ok(())
}

#[test]
fn the_last_buffer_gives_all_memory_back() -> Result<()> {
    let (rt, audit) = Auditor::open(false)?;
    let (mut kept, dropped) = (rt.zeroed(100)?, rt.zeroed(100)?);
    mix(&rt, &dropped, &mut kept)?;
    drop((rt, dropped));
    assert_eq!(audit.lock().unwrap().live_allocations, 2);
    thread::spawn(move || drop(kept)).join().unwrap();
    let audit = audit.lock().unwrap();
    assert_eq!((audit.live_allocations, audit.races.len()), (0, 0));
    Ok(())
}

fn a_launch_waits_for_and_records_events(rt: &Runtime) -> Result<()> {
    let (one, other, mut buffer) = (rt.stream()?, rt.stream()?, rt.zeroed(1)?);
    let (grid, never, mut first, mut second) =
        (Grid::items(1), Event::new(), Event::new(), Event::new());
    Mix::CONSTANT.run_kernel_call_interface(
        rt,
        grid.stream(&one).record_event(&mut first),
        1,
        &mut buffer,
    )?;
    let setup = grid
        .stream(&other)
        .wait_event(&first)
        .wait_event(&never)
        .record_event(&mut second);
    Mix::CONSTANT.run_kernel_call_interface(rt, setup, 2, &mut buffer)?;
    second.synchronize()?;
    assert_eq!(buffer.to_vec()?, [33]);

    let crowded = (0..9).fold(grid.stream(&one), |setup, _| setup.wait_event(&first));
    assert_error(
        Mix::CONSTANT.run_kernel_call_interface(rt, crowded, 3, &mut buffer),
        "at most 8 events",
    );
    Ok(())
}

fn the_jobs_of_a_rayon_pool_can_launch(rt: &Runtime) -> Result<()> {
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(4)
        .build()
        .unwrap();
    let mut buffer = rt.zeroed(64 * 20)?;
    let parts: Vec<_> = buffer.chunks_mut(20)?.collect();
    let launch = |(job, mut part): (usize, _)| mix_in(&*rt.stream()?, job as u32, &mut part);
    pool.install(|| parts.into_par_iter().enumerate().try_for_each(launch))?;
    assert_eq!(
        buffer.to_vec()?,
        (0..64 * 20).map(|i| i / 20).collect::<Vec<_>>()
    );
    Ok(())
}

/// Stands for another library.
fn zero_first_word(stream: &Runtime, raw: &gpuca::RawHandles) -> Result<()> {
    // An event that is recorded too early must not stand for the foreign work.
    stream.record_event()?;
    let zero = Command::Zero {
        destination: raw.addresses[0],
        bytes: 4,
    };
    // SAFETY: the callers lend a word or more for writing.
    unsafe { stream.device().submit(StreamHandle(raw.stream), &zero) }
}

#[test]
fn foreign_work_is_ordered_like_a_launch() -> Result<()> {
    let (rt, audit) = Auditor::open(false)?;
    let (stream, mut buffer) = (rt.stream()?, rt.upload(&[7_u32; 3])?);
    stream.with_raw(&[Argument::write(&mut buffer.part_mut(1..)?)], |raw| {
        zero_first_word(&stream, raw)
    })??;
    mix_in(&rt, 1, &mut buffer)?;
    assert_eq!(buffer.to_vec()?, [218, 1, 218]);
    assert_eq!(audit.lock().unwrap().races, [""; 0]);
    assert_error(rt.with_raw(&[Argument::value(&1)], |_| ()), "only buffers");
    Ok(())
}

#[test]
fn foreign_work_stays_ordered_if_its_callback_panics() -> Result<()> {
    let (rt, audit) = Auditor::open(false)?;
    let (stream, mut buffer) = (rt.stream()?, rt.upload(&[7_u32])?);
    let lend = || {
        stream.with_raw(&[Argument::write(&mut buffer)], |raw| {
            zero_first_word(&stream, raw).unwrap();
            panic!("after the work is queued")
        })
    };
    assert!(catch_unwind(AssertUnwindSafe(lend)).is_err());
    mix_in(&rt, 1, &mut buffer)?;
    assert_eq!(buffer.to_vec()?, [1]);
    assert_eq!(audit.lock().unwrap().races, [""; 0]);
    Ok(())
}

#[test]
fn events_order_streams_that_share_no_buffer() -> Result<()> {
    let (rt, audit) = Auditor::open(false)?;
    let [first, second, third] = [rt.stream()?, rt.stream()?, rt.stream()?];
    let (mut early, mut late) = (first.zeroed::<u32>(1)?, first.uninitialized::<u32>(1)?);
    rt.synchronize()?;
    mix_in(&first, 1, &mut early)?;
    second.wait_event(&first.record_event()?)?;
    first.zero(&mut late)?;
    third.wait_event(&second.record_event()?)?;
    assert_eq!(audit.lock().unwrap().unfinished(), 2);
    third.synchronize()?;
    assert_eq!(
        audit.lock().unwrap().unfinished(),
        1,
        "the wait covers the launch, and not what came later"
    );
    Ok(())
}

#[test]
fn streams_wait_only_for_conflicts() -> Result<()> {
    let (rt, audit) = Auditor::open(false)?;
    let (source, mut output, streams) = (
        rt.zeroed(10)?,
        rt.zeroed(30)?,
        [rt.stream()?, rt.stream()?, rt.stream()?],
    );
    rt.synchronize()?;
    for _ in 0..2 {
        for (stream, mut part) in streams.iter().zip(output.chunks_mut(10)?) {
            mix(stream, &source, &mut part)?;
            mix(stream, &stream.zeroed(10)?, &mut part)?;
        }
    }
    assert_eq!(audit.lock().unwrap().waits_between_streams, 0);
    mix_in(&rt, 1, &mut output.part_mut(5..15)?)?;
    assert_eq!(audit.lock().unwrap().waits_between_streams, 2);
    Ok(())
}

#[test]
fn many_small_uses_and_events_stay_ordered() -> Result<()> {
    let (rt, audit) = Auditor::open(false)?;
    let (mut buffer, streams) = (rt.zeroed::<u32>(400)?, [rt.stream()?, rt.stream()?]);
    for round in 0..2 {
        for (i, mut element) in buffer.chunks_mut(1)?.enumerate() {
            let stream = &streams[(i / 100 + round) % 2];
            stream.write(&[i as u32], &mut element)?;
        }
    }
    assert_eq!(buffer.to_vec()?, (0..400).collect::<Vec<_>>());
    assert_eq!(audit.lock().unwrap().races, [""; 0]);
    Ok(())
}
