//! A device is held to the limits that it states.

use super::auditor::Auditor;
use gpuca::{
    Result,
    algorithms::{ByValue, histogram},
    prelude::*,
};
use gpuca_runtime::backend::Limits;
use gpuca_tests::{assert_error, on_backends};

on_backends!(only_shared_memory_differs_from_the_portable_limits);

const SMALL: Limits = Limits {
    grid_blocks: [8, 4, 2],
    argument_bytes: 256,
    local_bytes: 512,
    shared_bytes: 1024,
};

struct Demanding;

#[gpuca_kernel(Demanding, default_kernel, max_threads = 4)]
fn demanding<const ARGUMENT: usize, const LOCAL: usize>(
    argument: [u8; ARGUMENT],
    values: Items<u8>,
) {
    let local = [argument[0]; LOCAL];
    for (i, value) in values {
        *value = local[i];
    }
}

fn launch<'a, const ARGUMENT: usize, const LOCAL: usize>(
    rt: &Runtime,
    setup: impl Into<gpuca::LaunchSetup<'a>>,
) -> Result<u8> {
    let mut values = rt.zeroed(6)?;
    Demanding::run_kernel_call_interface::<ARGUMENT, LOCAL>(rt, setup, [7; ARGUMENT], &mut values)?;
    values.read_at(5)
}

fn only_shared_memory_differs_from_the_portable_limits(rt: &Runtime) -> Result<()> {
    let portable = Limits::PORTABLE.with_shared_bytes(rt.max_shared_bytes());
    assert_eq!(rt.device().capabilities().limits, portable);
    assert!(portable.shared_bytes >= Limits::PORTABLE.shared_bytes);
    Ok(())
}

#[test]
fn a_launch_beyond_a_small_device_s_limits_is_refused() -> Result<()> {
    let (small, cpu) = (Auditor::with_limits(SMALL)?, Runtime::new(Backend::Cpu)?);
    let largest = Grid::blocks([8, 4, 2]).dynamic_shared_bytes(1024);
    assert_eq!(launch::<128, 512>(&small, largest)?, 7);

    let assert_refused = |run: fn(&Runtime) -> Result<u8>, reason| {
        assert_error(run(&small), reason);
        assert_eq!(run(&cpu).unwrap(), 7, "{reason}");
    };
    let grid = "the limits are [8, 4, 2]";
    assert_refused(|rt| launch::<1, 8>(rt, Grid::blocks(9)), grid);
    assert_refused(|rt| launch::<1, 8>(rt, Grid::blocks([1, 5])), grid);
    assert_refused(
        |rt| launch::<1, 8>(rt, Grid::blocks([1, 1, 2]).run_range(0..2)),
        grid,
    );
    assert_refused(
        |rt| launch::<1, 8>(rt, Grid::blocks(1).run_range(0..3)),
        "at most 2 runs",
    );
    assert_refused(
        |rt| launch::<1, 8>(rt, Grid::blocks(1).dynamic_shared_bytes(1025)),
        "the device has 1024",
    );
    assert_refused(
        |rt| launch::<257, 8>(rt, Grid::blocks(1)),
        "the limit is 256",
    );
    assert_refused(
        |rt| launch::<1, 513>(rt, Grid::blocks(1)),
        "a thread has room for 512",
    );
    assert_error(small.fill(&mut small.zeroed(8 * 1024 + 1)?, 1_u8), grid);
    Ok(())
}

#[test]
fn a_histogram_whose_bins_exceed_shared_memory_counts_in_global_memory() -> Result<()> {
    let rt = Auditor::with_limits(SMALL)?;
    let mut counts = rt.uninitialized(300)?;
    histogram(&rt, &rt.upload(&[299_u32, 0, 299])?, &mut counts, ByValue)?;
    assert_eq!([counts.read_at(0)?, counts.read_at(299)?], [1, 2]);
    Ok(())
}
