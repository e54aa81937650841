//! `GPUCA_CHECK_IR=optimised`: the checker interprets the IR that a GPU would run.

use crate::{
    assert_findings, checker, report,
    saboteur::{read_with_wrong_proof, sabotaged},
};
use gpuca::{Result, check::FindingKind, prelude::*};
use gpuca_tests::{assert_error, expect_fault};
use std::{env, process::Command, thread};

/// Runs the calling test again in a process with this setting, and `test` there.
fn with_ir(setting: &str, test: fn() -> Result<()>) -> Result<()> {
    const MARK: &str = "GPUCA_TEST_IR";
    match env::var(MARK) {
        Ok(mark) if mark == setting => return test(),
        Ok(_) => return Ok(()),
        Err(_) => {}
    }
    let output = Command::new(env::current_exe().unwrap())
        .args([thread::current().name().unwrap(), "--exact"])
        .envs([(MARK, setting), ("GPUCA_CHECK_IR", setting)])
        .output()
        .unwrap();
    let text = String::from_utf8_lossy(&output.stdout);
    assert!(text.contains("ok. 1 passed"), "{setting}: {text}");
    Ok(())
}

struct Optimised;

#[test]
fn an_unknown_setting_is_refused() -> Result<()> {
    with_ir("optimized", || {
        assert_error(
            Runtime::new("check"),
            "GPUCA_CHECK_IR is `optimized`, but must be `lowered` or `optimised`",
        );
        Ok(())
    })
}

/// The saboteur drops the bounds check, as a wrong range analysis would.
#[gpuca_kernel(Optimised, window, threads = 64)]
fn window(block: &Block, input: &[u32], len: usize, output: Scatter<u32>) {
    let t = block.thread_index();
    output.set(t, read_with_wrong_proof(&input[..len], t));
}

fn launch_window(rt: &Runtime, len: usize) -> Result<()> {
    let (input, mut output) = (rt.upload(&[7; 64])?, rt.zeroed(64)?);
    Optimised::WINDOW.run_kernel_call_interface(rt, Grid::blocks(1), &input, len, &mut output)?;
    rt.synchronize()
}

/// The optimiser computes the second index ahead of the first check, where it may wrap.
#[gpuca_kernel(Optimised, wrapping)]
fn wrapping(x: &[u8], y: Items<u8>) {
    for (i, y) in y {
        let k = x[i];
        *y = x[k as usize] ^ x[(k + 255) as usize];
    }
}

#[test]
fn the_setting_chooses_the_code_that_runs() -> Result<()> {
    fn launch() -> Result<()> {
        let rt = checker();
        let (x, mut y) = (rt.upload(&[1, 1])?, rt.zeroed(2)?);
        Optimised::WRAPPING.run_kernel_call_interface(&rt, Grid::items(2), &x, &mut y)?;
        rt.synchronize()
    }
    with_ir("lowered", || {
        assert_eq!(report(launch()).findings[0].kind, FindingKind::Overflow);
        Ok(())
    })?;
    with_ir("optimised", launch)
}

#[test]
fn a_wrong_proof_is_reported() -> Result<()> {
    with_ir("optimised", || {
        let report = report(launch_window(&sabotaged(), 63));
        let finding = &report.findings[0];
        assert_eq!(finding.kind, FindingKind::Miscompilation, "{report}");
        assert_eq!(
            finding.message,
            "rustc's build panics, but gpuca's translation does not: \
             index out of bounds: the len is 63 but the index is 63"
        );
        Ok(())
    })
}

#[test]
fn a_proof_serves_only_the_launch_that_it_was_made_for() -> Result<()> {
    with_ir("optimised", || {
        let rt = checker();
        launch_window(&rt, 64)?;
        assert_eq!(expect_fault(launch_window(&rt, 63)).thread, [63, 0, 0]);
        launch_window(&rt, 64)
    })
}

/// The check of an index from memory stays, so the optimiser makes the barrier count its threads.
#[gpuca_kernel(Optimised, exchange, threads = 64)]
fn exchange(block: &mut Block<[u32; 64]>, input: &[u32], syncs: bool, output: Scatter<u32>) {
    let t = block.thread_index();
    block.shared[t] = input[input[t] as usize];
    if syncs {
        block.sync();
    }
    output.set(t, block.shared[63 - t]);
}

#[test]
fn a_barrier_that_counts_threads_orders_them_and_a_race_is_still_found() -> Result<()> {
    with_ir("optimised", || {
        let rt = checker();
        let (input, mut output) = (rt.upload(&[7; 64])?, rt.zeroed(64)?);
        let mut launch = |syncs| {
            let grid = Grid::blocks(1);
            Optimised::EXCHANGE.run_kernel_call_interface(&rt, grid, &input, syncs, &mut output)?;
            rt.synchronize()
        };
        launch(true)?;
        assert_findings(launch(false), FindingKind::Race, &["shared[32]"]);
        Ok(())
    })
}

#[gpuca_kernel(Optimised, before)]
fn before(x: &[u32], y: Items<u32>) {
    for (i, y) in y {
        let position = x[i] as usize;
        assert!(position > 0, "nothing is before it");
        *y = x[position - 1];
    }
}

#[test]
fn arithmetic_that_moves_ahead_of_its_check_may_wrap() -> Result<()> {
    with_ir("optimised", || {
        let rt = checker();
        let (x, mut y) = (rt.upload(&[1, 0])?, rt.zeroed(2)?);
        Optimised::BEFORE.run_kernel_call_interface(&rt, Grid::items(2), &x, &mut y)?;
        assert_eq!(
            expect_fault(rt.synchronize()).message,
            "nothing is before it"
        );
        Ok(())
    })
}

#[gpuca_kernel(Optimised, past_the_slice)]
fn past_the_slice(x: &[u32], y: Items<u32>) {
    for (i, y) in y {
        // SAFETY: none, for the last item.
        *y = unsafe { *x[..2].get_unchecked(i) };
    }
}

#[test]
fn a_broken_precondition_is_still_reported() -> Result<()> {
    with_ir("optimised", || {
        let rt = checker();
        let (x, mut y) = (rt.upload(&[1, 2, 3])?, rt.zeroed(3)?);
        Optimised::PAST_THE_SLICE.run_kernel_call_interface(&rt, Grid::items(3), &x, &mut y)?;
        assert!(matches!(rt.synchronize(), Err(gpuca::Error::Check(_))));
        Ok(())
    })
}
