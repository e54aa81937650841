//! Wrong translations that only rustc's build shows.

use crate::{
    checker, report,
    saboteur::{is_miscompiled, sabotaged},
};
use gpuca::{
    Result,
    check::{Finding, FindingKind},
    prelude::*,
};
use gpuca_tests::{expect_fault, in_own_process};

struct Wrong;

/// The launch must be right as it is written, and reported once it is miscompiled.
#[track_caller]
fn caught(launch: impl Fn(&Runtime) -> Result<()>) -> Finding {
    let [right, wrong] =
        [checker(), sabotaged()].map(|rt| launch(&rt).and_then(|()| rt.synchronize()));
    right.unwrap();
    only_finding(wrong)
}

#[track_caller]
fn only_finding(result: Result<()>) -> Finding {
    let [finding] = report(result).findings.try_into().expect("one finding");
    assert_eq!(finding.kind, FindingKind::Miscompilation, "{finding}");
    finding
}

#[track_caller]
fn assert_values(finding: &Finding, name: &str, wrong: &str, right: &str) {
    assert_eq!(
        (finding.memory.as_deref(), &finding.message),
        (
            Some(name),
            &format!("`{name}` is {wrong} in gpuca's translation, but {right} in rustc's build")
        )
    );
}

#[gpuca_kernel(Wrong, items)]
fn items(values: Items<(u8, i32)>) {
    for (i, value) in values {
        value.1 -= 1 + i32::from(is_miscompiled() && i >= 700);
    }
}

#[test]
fn a_wrong_value_is_reported_with_its_element_and_line() {
    for grid in [Grid::items(1000), Grid::blocks(3), Grid::blocks(1)] {
        let finding = caught(|rt| {
            let mut values = rt.upload(&[(0, 0); 1003])?;
            Wrong::ITEMS.run_kernel_call_interface(rt, grid, &mut values.part_mut(3..)?)
        });
        assert_values(&finding, "values[700].1", "-2", "-1");
        assert_eq!(finding.count, 300);
        assert!(
            finding.actions[0]
                .source
                .as_ref()
                .unwrap()
                .contains("value.1 -=")
        );
        assert!(finding.help.contains("a bug in gpuca"));
    }
}

#[gpuca_kernel(Wrong, sums, threads = 64)]
fn sums(block: &mut Block, values: &[f32], totals: Scatter<f32>) {
    let mut sum = 0.0;
    for i in block.grid_range(usize::from(is_miscompiled())..values.len()) {
        sum += values[i];
    }
    let sum = block.sum(sum);
    if block.thread_index() == 0 {
        totals.atomic_add(block.run_index(), sum);
    }
}

#[test]
fn one_term_missing_from_a_float_sum_is_no_rounding_error() {
    let finding = caught(|rt| {
        let (values, mut totals) = (rt.upload(&[0.1; 1000])?, rt.zeroed(4)?);
        Wrong::SUMS.run_kernel_call_interface(
            rt,
            Grid::blocks(3).run_range(2..4),
            &values,
            &mut totals,
        )
    });
    assert_eq!(
        (finding.memory.as_deref(), finding.count),
        (Some("totals[2]"), 2)
    );
}

#[gpuca_kernel(Wrong, products)]
fn products(block: &mut Block, values: &[f32], bits: Scatter<u32>) {
    for i in block.grid_range(0..values.len()) {
        bits.set(
            i,
            (values[i] * f32::INFINITY).to_bits() ^ (u32::from(is_miscompiled()) << 31),
        );
    }
}

#[test]
fn the_bits_of_a_nan_excuse_only_their_own_element() {
    let finding = caught(|rt| {
        let (values, mut bits) = (rt.upload(&[0.0, f32::NAN, 2.0])?, rt.zeroed(3)?);
        Wrong::PRODUCTS.run_kernel_call_interface(rt, Grid::items(3), &values, &mut bits)
    });
    assert_eq!(finding.memory.as_deref(), Some("bits[2]"));
}

#[gpuca_kernel(Wrong, rounded, threads = 1)]
fn rounded(x: f32, bits: Scatter<u32>) {
    bits.set(0, (x * x).to_bits() + u32::from(is_miscompiled()));
}

#[test]
fn rounding_excuses_no_integer_where_both_sides_round_alike() {
    let finding = caught(|rt| {
        Wrong::ROUNDED.run_kernel_call_interface(rt, Grid::blocks(1), 0.1, &mut rt.zeroed(1)?)
    });
    assert_eq!(finding.memory.as_deref(), Some("bits[0]"));
}

#[gpuca_kernel(Wrong, lost_write, threads = 1)]
fn lost_write(output: Scatter<u32>) {
    if !is_miscompiled() {
        output.set(5000, 7);
    }
}

#[test]
fn a_lost_write_is_reported() {
    let launch = |rt: &Runtime, mut output: Buffer<u32>| {
        Wrong::LOST_WRITE.run_kernel_call_interface(rt, Grid::blocks(1), &mut output)
    };
    let finding = caught(|rt| launch(rt, rt.zeroed(9000)?));
    assert_values(&finding, "output[5000]", "0", "7");
    let finding = caught(|rt| launch(rt, rt.uninitialized(9000)?));
    assert_values(&finding, "output[5000]", "unwritten", "7");
}

#[gpuca_kernel(Wrong, panics)]
fn panics(on_host: bool, values: Items<u32>) {
    for (i, _) in values {
        assert!(is_miscompiled() == on_host, "item {i}");
    }
}

fn launch_panics(rt: &Runtime, on_host: bool) -> Result<()> {
    Wrong::PANICS.run_kernel_call_interface(rt, Grid::items(9), on_host, &mut rt.zeroed(9)?)
}

#[test]
fn a_panic_on_one_side_is_reported() {
    let finding = caught(|rt| launch_panics(rt, false));
    assert_eq!(
        finding.message,
        "gpuca's translation panics, but rustc's build does not: item 0"
    );

    let [rt, wrong] = [checker(), sabotaged()];
    let fault = expect_fault(launch_panics(&rt, true).and_then(|()| rt.synchronize()));
    let finding = only_finding(launch_panics(&wrong, true).and_then(|()| wrong.synchronize()));
    assert_eq!(
        finding.message,
        "rustc's build panics, but gpuca's translation does not: item 0"
    );
    assert_eq!(finding.actions[0].line, fault.line);
}

#[gpuca_kernel(Wrong, writes_input, threads = 4)]
fn writes_input(input: &[u32]) {
    if is_miscompiled() {
        // SAFETY: rustc's build never gets here.
        unsafe { *(input.as_ptr().add(1) as *mut u32) = 101 };
    }
}

#[test]
fn a_write_to_an_input_that_rustc_does_not_make_is_reported() {
    let finding = caught(|rt| {
        Wrong::WRITES_INPUT.run_kernel_call_interface(rt, Grid::blocks(2), &rt.upload(&[1; 3])?)
    });
    assert_values(&finding, "input[1]", "101", "1");
}

#[gpuca_kernel(Wrong, chatter, threads = 1)]
fn chatter(prints: bool, output: Scatter<u32>) {
    if prints {
        println!("from the kernel");
    }
    output.set(0, u32::from(is_miscompiled()));
}

#[test]
fn rustcs_build_runs_in_silence() -> Result<()> {
    if let Some(output) = in_own_process() {
        let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        assert!(
            output.status.success() && !text.contains("item 0"),
            "{text}"
        );
        assert_eq!(text.matches("from the kernel").count(), 1);
        return Ok(());
    }
    let launch = |rt: &Runtime, prints| {
        Wrong::CHATTER.run_kernel_call_interface(rt, Grid::blocks(1), prints, &mut rt.zeroed(1)?)
    };
    caught(|rt| launch(rt, false));
    let rt = checker();
    launch(&rt, true)?;
    expect_fault(launch_panics(&rt, true).and_then(|()| rt.synchronize()));
    Ok(())
}
