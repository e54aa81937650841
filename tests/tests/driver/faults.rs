//! Faults that the host learns of late, through the mailbox.

use super::{Double, hopper, machine::is_guest};
use gpuca::{Argument, Result, prelude::*};
use gpuca_tests::{assert_error, expect_fault};
use std::mem;

struct Broken;

#[gpuca_kernel(Broken, default_kernel, threads = 1)]
fn broken(_output: Scatter<u32>) {
    panic!("broken");
}

struct Endless;

#[gpuca_kernel(Endless, default_kernel, threads = 1)]
fn endless(block: &mut Block, flag: Scatter<u32>) {
    block.wait_until(|| flag.atomic_load(0) != 0);
}

fn break_one(rt: &Runtime) -> Result<Buffer<u32>> {
    let mut output = rt.upload(&[1])?;
    Broken::run_kernel_call_interface(rt, Grid::blocks(1), &mut output)?;
    Ok(output)
}

fn double_one(rt: &Runtime) -> Result<Buffer<u32>> {
    let mut output = rt.upload(&[1])?;
    Double::run_kernel_call_interface(rt, Grid::items(1), &mut output)?;
    Ok(output)
}

#[test]
fn a_fault_spoils_from_its_launch_on_and_is_then_cleared() {
    let program = || {
        let rt = Runtime::new("cuda")?;
        let (early, event) = (double_one(&rt)?, rt.record_event()?);
        let (broken, late) = (break_one(&rt)?, double_one(&rt)?);
        event.synchronize()?;
        early.to_vec()?;
        expect_fault(rt.with_raw(&[Argument::read(&broken)], |_| ()));
        let fault = expect_fault(late.to_vec());
        double_one(&rt)?.to_vec()?;
        eprintln!("{} says {}", fault.kernel, fault.message);
        Ok(())
    };
    if is_guest(program) {
        return;
    }
    let errors = hopper().run();
    assert!(errors.ends_with("Broken says broken\n"), "{errors}");
    assert!(!errors.contains("skipped"), "{errors}");
}

#[test]
fn a_fault_that_cannot_be_cleared_is_not_forgotten() {
    let program = || {
        let rt = Runtime::new("cuda")?;
        let output = break_one(&rt)?;
        assert_error(rt.synchronize(), "cannot clear a fault");
        output.to_vec().map(drop)
    };
    if is_guest(program) {
        return;
    }
    (hopper().with("MOCK_FAIL_cuMemsetD8Async", "1")).says(&["failed: cannot clear a fault"]);
}

#[test]
fn the_exit_tells_of_a_late_fault_and_of_work_that_it_cannot_wait_for() {
    let program = || {
        let rt = Runtime::new("cuda")?;
        mem::forget(break_one(&rt)?);
        if std::env::var_os("HANG").is_some() {
            Endless::run_kernel_call_interface(&rt, Grid::blocks(1), &mut rt.zeroed(1)?)?;
        }
        Ok(())
    };
    if is_guest(program) {
        return;
    }
    hopper().says(&["an error that nothing waited for: kernel `Broken` panicked"]);
    (hopper().with("HANG", "1")).says(&["work still running"]);
}
