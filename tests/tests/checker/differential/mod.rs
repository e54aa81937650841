//! The comparison with rustc's build.

mod false_alarms;
mod miscompilations;
