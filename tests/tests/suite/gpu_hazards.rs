//! What the CUDA back end has to take special care of.

use std::{fs, thread};

use gpuca::{Result, RuntimeSettings, prelude::*, registry::find_kernel};
use gpuca_codegen::Variant;
use gpuca_runtime::backend::LoweredKernel;
use gpuca_tests::{architecture, expect_fault, on_backends};
use libloading::Library;

on_backends!(
    a_float_atomic_keeps_subnormal_numbers,
    atomics_work_on_a_local_variable,
    the_least_integer_stays_negative_under_abs,
    a_shared_struct_may_exceed_48_kib,
    large_arguments_are_read_in_place_or_copied,
    a_loop_on_a_barrier_ends_after_a_fault,
    a_loop_on_a_vote_ends_after_a_fault,
);
on_backends!(large_launches_reach_every_item_once, large_launches_know_their_length_and_take_branches; cpu, cuda);
on_backends!(the_cache_never_gives_stale_code, a_thread_keeps_its_own_context; cuda);

struct AddFloats;

#[gpuca_kernel(AddFloats, default_kernel, threads = 64)]
fn add_floats(_block: &mut Block, addends: &[f32], sums: Scatter<f32>) {
    for (i, &addend) in addends.iter().enumerate() {
        sums.atomic_add(i, addend);
    }
}

fn a_float_atomic_keeps_subnormal_numbers(rt: &Runtime) -> Result<()> {
    let tiny = f32::from_bits(1);
    let addends = rt.upload(&[tiny, 0.0, 0.5])?;
    let mut sums = rt.upload(&[tiny; 3])?;
    AddFloats::run_kernel_call_interface(rt, Grid::blocks(1), &addends, &mut sums)?;
    assert_eq!(sums.to_vec()?, [f32::from_bits(65), tiny, 32.0]);
    Ok(())
}

struct OwnOrShared;

#[gpuca_kernel(OwnOrShared, default_kernel, threads = 2)]
fn own_or_shared(block: &mut Block<u32>, start: u32, results: Scatter<u32>) {
    let thread = block.thread_index();
    let (mut own, mut real) = (start, 1.5_f32);
    block.shared.atomic_store(start);
    block.sync();
    let either = if thread == 0 {
        &mut own
    } else {
        &mut *block.shared
    };
    either.atomic_add(3);
    let _ = either.atomic_compare_exchange(8, 12);
    either.atomic_xor(1);
    either.atomic_max(2);
    real.atomic_add(1.5);
    real.atomic_min(7.0);
    results.set(thread, either.atomic_swap(0) * real as u32);
}

fn atomics_work_on_a_local_variable(rt: &Runtime) -> Result<()> {
    let mut results = rt.zeroed(2)?;
    OwnOrShared::run_kernel_call_interface(rt, Grid::blocks(1), 5, &mut results)?;
    assert_eq!(results.to_vec()?, [39, 39]);
    Ok(())
}

#[test]
#[ignore = "needs NVRTC"]
fn needs_nvrtc_a_shared_address_is_never_taken_for_a_local_one() {
    let kernel = LoweredKernel::new(find_kernel("OwnOrShared").unwrap()).unwrap();
    let ptx = gpuca_cuda::variant_ptx(&Variant::usual(&kernel), &architecture()).unwrap();
    assert!(ptx.contains("isspacep.local"), "{ptx}");
    assert!(!ptx.contains("[0]"), "{ptx}");
}

struct Remainders;

#[gpuca_kernel(Remainders, default_kernel)]
fn remainders(divisor: i32, values: Items<(i32, i32)>) {
    for (_, (a, b)) in values {
        (*a, *b) = (a.wrapping_abs() % divisor, b.wrapping_abs() % 7);
    }
}

fn the_least_integer_stays_negative_under_abs(rt: &Runtime) -> Result<()> {
    let mut values = rt.upload(&[(i32::MIN, i32::MIN), (-9, -9)])?;
    Remainders::run_kernel_call_interface(rt, Grid::items(2), 5, &mut values)?;
    assert_eq!(values.to_vec()?, [(-3, -2), (4, 2)]);
    Ok(())
}

const LARGE: usize = 20_000;

struct LargeShared;

#[gpuca_kernel(LargeShared, default_kernel, max_threads = 128)]
fn large_shared(block: &mut Block<[u32; LARGE]>, sums: Scatter<u32>) {
    for i in block.range(0..LARGE) {
        block.shared[i] = i as u32;
    }
    for i in block.range(0..100) {
        block.dynamic_shared::<u32>()[i] = 1_000_000;
    }
    block.sync();
    for i in block.range(0..100) {
        let fixed = block.shared[i] + block.shared[LARGE - 1 - i];
        sums.set(i, fixed + block.dynamic_shared::<u32>()[99 - i]);
    }
}

fn a_shared_struct_may_exceed_48_kib(rt: &Runtime) -> Result<()> {
    let mut sums = rt.zeroed(100)?;
    LargeShared::run_kernel_call_interface(
        rt,
        Grid::blocks(1).dynamic_shared_bytes(400),
        &mut sums,
    )?;
    assert_eq!(sums.to_vec()?, [1_019_999; 100]);
    Ok(())
}

struct Tables;

#[gpuca_kernel(Tables, default_kernel)]
fn tables(fixed: [u32; 200], mut own: [u32; 200], sums: Items<u32>) {
    own.reverse();
    for (i, sum) in sums {
        *sum = fixed[..=i].iter().sum::<u32>() + own[i];
    }
}

fn large_arguments_are_read_in_place_or_copied(rt: &Runtime) -> Result<()> {
    let table = std::array::from_fn(|i| i as u32);
    let mut sums = rt.zeroed(200)?;
    Tables::run_kernel_call_interface(rt, Grid::items(200), table, table, &mut sums)?;
    let expected: Vec<u32> = (0..200).map(|i| i * (i + 1) / 2 + 199 - i).collect();
    assert_eq!(sums.to_vec()?, expected);
    Ok(())
}

struct Waits;

#[gpuca_kernel(Waits, on_barrier, threads = 64)]
fn waits_on_barrier(block: &mut Block<u32>, signals: &[u32]) {
    let thread = block.thread_index();
    if thread == 0 {
        *block.shared = 0;
    }
    loop {
        block.sync();
        if thread == 40 {
            *block.shared = signals[thread];
        }
        block.sync();
        if *block.shared == 1 {
            break;
        }
    }
}

#[gpuca_kernel(Waits, on_vote, threads = 64)]
fn waits_on_vote(block: &mut Block, signals: &[u32]) {
    let signalled = block.lane() == 8 && signals[block.thread_index()] == 1;
    while !block.warp_any(signalled) {}
}

fn a_loop_on_a_barrier_ends_after_a_fault(rt: &Runtime) -> Result<()> {
    let signals = rt.upload(&[1; 40])?;
    Waits::ON_BARRIER.run_kernel_call_interface(rt, Grid::blocks(1), &signals)?;
    assert_eq!(expect_fault(rt.synchronize()).thread, [40, 0, 0]);
    Ok(())
}

fn a_loop_on_a_vote_ends_after_a_fault(rt: &Runtime) -> Result<()> {
    let signals = rt.upload(&[1; 40])?;
    Waits::ON_VOTE.run_kernel_call_interface(rt, Grid::blocks(1), &signals)?;
    assert_eq!(expect_fault(rt.synchronize()).thread, [40, 0, 0]);
    Ok(())
}

pub struct Stream;

#[gpuca_kernel(Stream, default_kernel)]
fn stream(bytes: &[u8], sums: Items<u32>) {
    for (i, sum) in sums {
        *sum += u32::from(bytes[i]) + i as u32;
    }
}

/// Sizes and offsets on both sides of what 16-byte accesses need.
fn large_launches_reach_every_item_once(rt: &Runtime) -> Result<()> {
    const LEN: usize = (1 << 22) + 2000;
    let bytes: Vec<u8> = (0..LEN).map(|i| (i % 251) as u8).collect();
    let on_device = rt.upload(&bytes)?;
    for (start, end) in [(0, 1 << 22), (0, LEN - 1), (1, LEN)] {
        let mut sums = rt.zeroed(LEN)?;
        let (part, grid) = (on_device.part(start..)?, Grid::items(end - start));
        Stream::run_kernel_call_interface(rt, grid, &part, &mut sums.part_mut(start..end)?)?;
        let mut expected = vec![0; LEN];
        for i in start..end {
            expected[i] = u32::from(bytes[i]) + (i - start) as u32;
        }
        assert!(sums.to_vec()? == expected, "items {start}..{end}");
    }

    let (short, mut sums) = (on_device.part(..(1 << 22) - 1)?, rt.zeroed(1 << 22)?);
    Stream::run_kernel_call_interface(rt, Grid::items(1 << 22), &short, &mut sums)?;
    assert!(
        expect_fault(rt.synchronize())
            .message
            .contains("the index is 4194303")
    );
    Ok(())
}

#[gpuca_kernel(Stream, countdown)]
fn countdown(values: Items<u32>) {
    let len = values.len();
    for (i, value) in values {
        *value = (len - i) as u32;
    }
}

#[gpuca_kernel(Stream, sines)]
fn sines(angles: &[u32], sums: Items<f32>) {
    for (i, sum) in sums {
        *sum += gpuca::math::sin(angles[i] as f32);
    }
}

/// On a GPU the first kernel must not be vectorised, and the second is in spite of its branches.
fn large_launches_know_their_length_and_take_branches(rt: &Runtime) -> Result<()> {
    const LEN: usize = (1 << 22) + 2000;
    let (mut angles, mut sums) = (rt.zeroed(LEN)?, rt.zeroed(LEN)?);
    Stream::COUNTDOWN.run_kernel_call_interface(rt, Grid::items(LEN), &mut angles)?;
    assert!(angles.to_vec()?.into_iter().eq((1..=LEN as u32).rev()));
    Stream::SINES.run_kernel_call_interface(rt, Grid::items(LEN), &angles, &mut sums)?;
    let expected = (1..=LEN).rev().map(|angle| gpuca::math::sin(angle as f32));
    assert!(sums.to_vec()?.into_iter().eq(expected));
    Ok(())
}

/// One kernel, at one line, as it would be before and after edits.
macro_rules! versions {
    ($($module:ident: $offset:literal $(, $option:ident)?;)*) => {$(
        mod $module {
            use gpuca::prelude::*;

            #[gpuca_fn]
            fn offset() -> f32 {
                $offset
            }

            struct Edited;

            #[gpuca_kernel(Edited, default_kernel $(, $option)?)]
            fn edited(values: Items<f32>) {
                for (_, value) in values {
                    *value = *value * 2.0 + offset();
                }
            }

            pub fn bits(rt: &Runtime) -> gpuca::Result<u32> {
                let mut values = rt.upload(&[f32::from_bits(1)])?;
                Edited::run_kernel_call_interface(rt, Grid::items(1), &mut values)?;
                Ok(values.read_at(0)?.to_bits())
            }
        }
    )*};
}

versions! {
    original: 0.0;
    other_constant: 1.0;
    other_option: 0.0, fast_math;
}

fn the_cache_never_gives_stale_code(rt: &Runtime) -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let run_all = || -> Result<[u32; 3]> {
        let mut settings = RuntimeSettings::default();
        settings.backend = Some(rt.backend().to_owned());
        settings.cache_dir = Some(folder.path().to_owned());
        let rt = &Runtime::with_settings(settings)?;
        Ok([
            original::bits(rt)?,
            other_constant::bits(rt)?,
            other_option::bits(rt)?,
        ])
    };
    let files = || {
        fs::read_dir(&folder)
            .unwrap()
            .map(|entry| entry.unwrap().path())
    };
    let written = || -> Vec<_> {
        files()
            .map(|path| path.metadata().unwrap().modified().unwrap())
            .collect()
    };
    // Fast math flushes the subnormal number to zero.
    let expected = [2, 1.0_f32.to_bits(), 0];

    assert_eq!(run_all()?, expected);
    let first = written();
    assert_eq!(run_all()?, expected);
    assert_eq!((first.len(), written()), (3, first));
    for path in files() {
        let bytes = fs::read(&path).unwrap();
        fs::write(path, &bytes[..bytes.len() - 100]).unwrap();
    }
    assert_eq!(run_all()?, expected);
    Ok(())
}

/// `tests/driver` does the same on a mock of the driver, for every kind of call.
fn a_thread_keeps_its_own_context(rt: &Runtime) -> Result<()> {
    // SAFETY: the driver is loaded already, and these are its signatures.
    let on_a_new_thread = || unsafe {
        let driver = Library::new("libcuda.so.1").unwrap();
        let get = driver.get::<unsafe extern "C" fn(&mut usize) -> i32>(b"cuCtxGetCurrent");
        let create =
            driver.get::<unsafe extern "C" fn(&mut usize, u32, i32) -> i32>(b"cuCtxCreate_v2");
        let destroy = driver.get::<unsafe extern "C" fn(usize) -> i32>(b"cuCtxDestroy_v2");
        let after_some_work = || {
            the_least_integer_stays_negative_under_abs(rt).unwrap();
            let mut current = 1;
            assert_eq!(get.as_ref().unwrap()(&mut current), 0);
            current
        };
        assert_eq!(after_some_work(), 0);
        let mut own = 0;
        assert_eq!(create.unwrap()(&mut own, 0, 0), 0);
        assert_eq!(after_some_work(), own);
        assert_eq!(destroy.unwrap()(own), 0);
    };
    thread::scope(|scope| scope.spawn(on_a_new_thread).join()).unwrap();
    Ok(())
}
