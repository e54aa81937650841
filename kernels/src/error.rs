//! The one error type of this crate.

use std::fmt;
use std::path::{Path, PathBuf};

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a step did not run. Each prints as one message that names the cause.
#[derive(Debug)]
#[non_exhaustive]
pub enum Error {
    /// An unknown setting, or a value that a setting does not take.
    Setting(String),
    /// A file that cannot be read or written, or whose contents are not valid.
    File {
        /// The file, as the user named it.
        path: PathBuf,
        /// What is wrong with it.
        problem: String,
    },
    /// Data in memory that a step does not take.
    Input(String),
    /// A failure of the device or of a kernel.
    Device(gpuca::Error),
}

impl Error {
    /// A problem with the file at `path`.
    pub(crate) fn file(path: &Path, problem: impl fmt::Display) -> Self {
        Self::File {
            path: path.to_owned(),
            problem: problem.to_string(),
        }
    }

    /// The file at `path` cannot be written.
    pub(crate) fn unwritable(path: &Path, reason: impl fmt::Display) -> Self {
        Self::file(path, format_args!("cannot be written: {reason}"))
    }

    /// The system has refused a thread.
    pub(crate) fn no_thread(reason: impl fmt::Display) -> Self {
        Self::Device(gpuca::Error::System(format!(
            "cannot start a thread, for want of memory or at a limit on processes: {reason}"
        )))
    }

    /// Names the file that bad input came from. Other errors stay as they are.
    #[must_use]
    pub(crate) fn in_file(self, path: &Path) -> Self {
        match self {
            Self::Input(problem) => Self::file(path, problem),
            other => other,
        }
    }

    /// A chain was run before an event had been prepared.
    pub(crate) fn no_event() -> Self {
        Self::Input("the chain has no event to run: prepare one first".to_owned())
    }

    /// Entry `index` of `column` holds `value` where it should hold what `expected` describes.
    pub(crate) fn bad_entry(
        column: &str,
        index: usize,
        value: impl fmt::Display,
        expected: impl fmt::Display,
    ) -> Self {
        Self::Input(format!("{column}[{index}] is {value}, expected {expected}"))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Setting(problem) | Self::Input(problem) => f.write_str(problem),
            Self::File { path, problem } => write!(f, "{}: {problem}", path.display()),
            Self::Device(error) => error.fmt(f),
        }
    }
}

impl std::error::Error for Error {}

impl From<gpuca::Error> for Error {
    fn from(error: gpuca::Error) -> Self {
        Self::Device(error)
    }
}
