//! The commands, and what they share.

pub mod backend;
pub mod demo;
pub mod progress;
pub mod registry;
pub mod tpc;

use std::fmt::Display;
use std::io::Write;

/// Prints a line. A reader that has gone away, such as `head`, is no failure.
pub fn say(line: impl Display) {
    let _ = writeln!(std::io::stdout(), "{line}");
}
