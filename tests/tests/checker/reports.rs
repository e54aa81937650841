//! Each buggy kernel is reported on the right lines, and its twin is clean.

use crate::{
    bugs::{self, Bug},
    checker, report,
};
use gpuca::{Error, check::FindingKind, prelude::*};
use std::{collections::BTreeSet, fs};

/// The lines of the kernel that end with the mark.
fn marked_lines(bug: &Bug) -> BTreeSet<u32> {
    let path = format!("{}/../{}", env!("CARGO_MANIFEST_DIR"), bug.file);
    let (source, start) = (
        fs::read_to_string(path).unwrap(),
        format!("#[gpuca_kernel({},", bug.name),
    );
    let kernel = (1..)
        .zip(source.lines())
        .skip_while(|(_, line)| !line.starts_with(&start));
    let kernel = kernel.take_while(|&(_, line)| line != "}");
    let marked = kernel.filter(|(_, line)| line.ends_with("// reported"));
    marked.map(|(number, _)| number).collect()
}

/// The kinds of all findings, and their lines in the kernel's own file.
fn verdict(bug: &Bug, error: &Error) -> (Vec<FindingKind>, BTreeSet<u32>) {
    match error {
        Error::Fault(fault) => (vec![FindingKind::Panic], [fault.line].into()),
        Error::Check(report) => {
            let mut kinds: Vec<_> = report.findings.iter().map(|finding| finding.kind).collect();
            kinds.dedup();
            let actions = report.findings.iter().flat_map(|finding| &finding.actions);
            // A thread that has reached the end of the kernel is shown at its signature.
            let actions =
                actions.filter(|action| !action.source.as_ref().unwrap().starts_with("fn "));
            let lines = actions.map(|action| {
                if action.file == bug.file {
                    action.line
                } else {
                    0
                }
            });
            (kinds, lines.collect())
        }
        other => panic!("{other}"),
    }
}

fn named(name: &str) -> &'static Bug {
    bugs::all().find(|bug| bug.name == name).unwrap()
}

#[test]
fn each_bug_is_reported_on_its_lines() {
    let rt = checker();
    let misses = bugs::all().filter_map(|bug| {
        let expected = (vec![bug.kind], marked_lines(bug));
        match bug.run(&rt, false) {
            Err(error) if verdict(bug, &error) == expected => None,
            Err(error) => Some(format!(
                "{}: expected {expected:?}, but {error}\n\n",
                bug.name
            )),
            Ok(_) => Some(format!("{}: no report\n\n", bug.name)),
        }
    });
    let misses: String = misses.collect();
    assert!(misses.is_empty(), "{misses}");
}

#[test]
fn each_twin_is_clean_and_agrees_with_the_cpu() -> gpuca::Result<()> {
    let (rt, cpu) = (checker(), Runtime::new("cpu")?);
    for bug in bugs::all() {
        let output = bug.run(&rt, true)?;
        assert!(output.iter().any(|&value| value != 0), "{}", bug.name);
        assert_eq!(output, bug.run(&cpu, true)?, "{}", bug.name);
    }
    Ok(())
}

#[test]
fn the_same_run_gives_the_same_report() {
    for name in ["ScanInPlace", "PlainTotal", "AppendMissesItems"] {
        let [first, second] = [(); 2].map(|()| report(named(name).run(&checker(), false)));
        assert_eq!(first, second);
    }
}

#[test]
fn reports_name_memory_as_rust_does() {
    let rt = checker();
    for (name, memory) in [
        ("TransposeTile", "shared.cells[1][0]"),
        ("SetupByFirstBlock", "shared.value"),
        ("HalfWrittenStruct", "shared.hits[63].flags"),
        ("SharedBoundary", "output[64]"),
        ("UncheckedTail", "input[256]"),
        ("UncheckedNeighbour", "shared.cells[64]"),
        ("UncheckedLocal", "counts[8]"),
        ("PointerPastEnd", "input[256]"),
        ("NoStride", "output[69]"),
    ] {
        let report = report(named(name).run(&rt, false));
        assert_eq!(
            report.findings[0].memory.as_deref(),
            Some(memory),
            "{report}"
        );
    }
}

#[test]
fn a_report_reads_like_an_error_of_rustc() {
    let report = report(named("TransposeTile").run(&checker(), false));
    let [write, read] = Vec::from_iter(marked_lines(named("TransposeTile")))[..] else {
        panic!("two lines are marked");
    };
    let expected = format!(
        "\
kernel `TransposeTile<false>` failed its check in blocks of 256 threads

error[race]: two lanes race on `shared.cells[1][0]`
  --> tests/tests/checker/bugs/shared_races.rs:{read}
   |
{read} | output.set(16 * y + x, block.shared.cells[x][y]); // reported
   | ^ thread (1, 0) of block 0 reads it
  --> tests/tests/checker/bugs/shared_races.rs:{write}
   |
{write} | block.shared.cells[y][x] = input[16 * y + x]; // reported
   | ^ thread (0, 1) of block 0 writes it, and nothing orders the two
   |
   = note: this is the first of 240 like it
   = help: lanes do not run in lockstep: put `block.sync()` between them, or `block.warp_sync()` \
if only one warp is involved; if the race is intended, make both atomic"
    );
    assert_eq!(report.to_string(), expected);
}

struct Report;

#[gpuca_fn]
fn mark(output: Scatter<u32>) {
    output.set(0, 1);
}

const CALL_OF_MARK: u32 = line!() + 3;
#[gpuca_kernel(Report, helper, threads = 1)]
fn helper(output: Scatter<u32>) {
    mark(output);
}

#[test]
fn a_report_has_the_run_and_the_calls_that_led_to_a_line() -> gpuca::Result<()> {
    let rt = checker();
    let grid = Grid::blocks(1).run_range(7..9);
    Report::HELPER.run_kernel_call_interface(&rt, grid, &mut rt.zeroed(1)?)?;
    let report = report(rt.synchronize());
    let actions = &report.findings[0].actions;
    assert_eq!([actions[0].run, actions[1].run], [7, 8]);
    assert_eq!(actions[0].source.as_deref(), Some("    output.set(0, 1);"));
    assert_eq!(actions[0].callers, [(file!().to_owned(), CALL_OF_MARK)]);
    Ok(())
}

/// The first thread divides by zero before the last has written the divisor.
#[gpuca_kernel(Report, early_reader, threads = 64)]
fn early_reader(block: &mut Block, output: Scatter<u32>) {
    match block.thread_index() {
        0 => output.set(1, 100 / output.get(0)),
        63 => output.set(0, 5),
        _ => {}
    }
}

#[test]
fn a_panic_does_not_hide_the_race_that_caused_it() -> gpuca::Result<()> {
    let rt = checker();
    Report::EARLY_READER.run_kernel_call_interface(&rt, Grid::blocks(1), &mut rt.zeroed(2)?)?;
    let findings = report(rt.synchronize()).findings;
    let kinds: Vec<_> = findings.iter().map(|finding| finding.kind).collect();
    assert_eq!(kinds, [FindingKind::Race, FindingKind::Panic]);
    Ok(())
}
