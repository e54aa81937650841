//! What can go wrong.

mod fault;
mod findings;

pub use fault::{Fault, ThreadPosition};
pub use findings::{Action, CheckReport, Finding, FindingKind};

use std::fmt;

/// The result of everything in gpuca that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed. `Debug` prints the same text as `Display`, so that `main` can return it.
#[derive(Clone)]
#[non_exhaustive]
pub enum Error {
    /// A kernel panicked.
    Fault(Box<Fault>),
    /// The `check` back end found mistakes in a kernel.
    Check(CheckReport),
    /// A launch was refused, and nothing was queued.
    #[non_exhaustive]
    Launch {
        /// The kernel's name.
        kernel: String,
        /// What is wrong with the grid or the arguments.
        reason: String,
    },
    /// A kernel cannot be translated or compiled for the device.
    #[non_exhaustive]
    Compile {
        /// The kernel's name.
        kernel: String,
        /// What the translation or the compiler said.
        reason: String,
    },
    /// The device, or the runtime's limit, has no room for a buffer.
    #[non_exhaustive]
    OutOfMemory {
        /// The bytes asked for.
        requested: usize,
        /// The bytes that the runtime's buffers held at the time.
        in_use: usize,
        /// The runtime's limit in bytes, if that is what refused it.
        limit: Option<usize>,
    },
    /// A call was misused, or a setting has a bad value.
    Invalid(String),
    /// The back end cannot work on this machine.
    Unavailable(String),
    /// The driver or the operating system reported an error.
    System(String),
}

#[doc(hidden)]
impl Error {
    pub fn launch(kernel: impl fmt::Display, reason: impl Into<String>) -> Self {
        Self::Launch {
            kernel: kernel.to_string(),
            reason: reason.into(),
        }
    }

    pub fn compile(kernel: impl fmt::Display, reason: impl Into<String>) -> Self {
        Self::Compile {
            kernel: kernel.to_string(),
            reason: reason.into(),
        }
    }
}

impl Error {
    /// The same fault, as the reason why a buffer cannot be read.
    pub(crate) fn of_spoilt_buffer(mut self) -> Self {
        match &mut self {
            Self::Fault(fault) => fault.spoilt_buffer = true,
            Self::Check(report) => report.spoilt_buffer = true,
            _ => {}
        }
        self
    }
}

const SPOILT_BUFFER: &str = "The buffer is spoilt: it, or what it comes from, should have been \
    written by that launch or by one that it stopped. Replace the contents by an upload, a fill or \
    a copy, or take them as they are with `accept_contents`.";

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Fault(fault) if fault.spoilt_buffer => write!(f, "{fault}\n{SPOILT_BUFFER}"),
            Self::Check(report) if report.spoilt_buffer => write!(f, "{report}\n\n{SPOILT_BUFFER}"),
            Self::Fault(fault) => fmt::Display::fmt(fault, f),
            Self::Check(report) => fmt::Display::fmt(report, f),
            Self::Launch { kernel, reason } => write!(f, "cannot launch `{kernel}`: {reason}"),
            Self::Compile { kernel, reason } => write!(f, "cannot compile `{kernel}`: {reason}"),
            Self::OutOfMemory {
                requested,
                in_use,
                limit,
            } => {
                write!(
                    f,
                    "out of memory: {requested} bytes were requested with {in_use} in use"
                )?;
                match limit {
                    Some(limit) => write!(f, ", and the runtime's limit is {limit}"),
                    None => Ok(()),
                }
            }
            Self::Invalid(text) | Self::Unavailable(text) | Self::System(text) => f.write_str(text),
        }
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        Self::Fault(Box::new(fault))
    }
}
