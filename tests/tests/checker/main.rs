//! What the `check` back end reports, and what it lets pass.

mod barriers;
mod mistakes;
mod net;
mod pointers;
mod reports;
mod unwritten;
mod widths;

use gpuca::{Error, Runtime, check::CheckReport};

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
