//! What the `check` back end reports, and what it lets pass.

mod barriers;
mod bugs;
mod differential;
mod everyday;
mod grids;
mod limits;
mod optimised;
mod orders;
mod pointers;
mod reports;
mod saboteur;
mod unwritten;
mod widths;

use gpuca::{
    Error, Runtime,
    check::{CheckReport, FindingKind},
};

fn checker() -> Runtime {
    Runtime::new("check").expect("the checker works everywhere")
}

#[track_caller]
fn report<T>(result: gpuca::Result<T>) -> CheckReport {
    match result {
        Err(Error::Check(report)) => report,
        Err(other) => panic!("no report, but: {other}"),
        Ok(_) => panic!("no report"),
    }
}

/// Asserts that all findings are of one kind, and in these places.
#[track_caller]
fn assert_findings<T>(result: gpuca::Result<T>, kind: FindingKind, places: &[&str]) {
    let report = report(result);
    let findings = report.findings.iter();
    let found: Vec<_> = findings
        .map(|finding| (finding.kind, finding.memory.as_deref()))
        .collect();
    let expected: Vec<_> = places.iter().map(|&place| (kind, Some(place))).collect();
    assert_eq!(found, expected, "{report}");
}
