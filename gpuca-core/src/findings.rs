//! What the `check` back end reports.

use std::fmt;

/// The mistakes that the checker found in a launch.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CheckReport {
    /// The report, laid out like an error of rustc.
    pub text: String,
}

impl fmt::Display for CheckReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}
