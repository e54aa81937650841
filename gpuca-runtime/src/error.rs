//! What can go wrong.

use crate::findings::CheckReport;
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

/// A panic in a kernel: a bad index, a failed assertion, a division by zero.
///
/// ```
/// # use gpuca::prelude::*;
/// struct Invert;
///
/// #[gpuca_kernel(Invert, default_kernel)]
/// fn invert(values: Items<u32>) {
///     for (_, value) in values {
///         *value = 1000 / *value;
///     }
/// }
///
/// # let rt = Runtime::from_env()?;
/// let mut values = rt.upload(&[0_u32])?;
/// Invert::run_kernel_call_interface(&rt, Grid::items(1), &mut values)?;
/// let Err(gpuca::Error::Fault(fault)) = rt.synchronize() else { panic!() };
/// assert_eq!(fault.message, "attempt to divide by zero");
/// rt.synchronize()?; // The runtime works again.
/// # Ok::<(), gpuca::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fault {
    /// The kernel's name, such as `Select::above`.
    pub kernel: String,
    /// The Rust source file.
    pub file: String,
    /// The line in that file, counted from 1.
    pub line: u32,
    /// The block's index in the grid.
    pub block: [u32; 3],
    /// The thread's index in its block.
    pub thread: [u32; 3],
    /// The index in the launch's run range, which is 0 without one.
    pub run: u32,
    /// The panic's message, with its values.
    pub message: String,
    /// What a bad index into a slice or a `Scatter` aimed at, such as `input[256]`. Only the
    /// `check` back end knows it.
    pub memory: Option<String>,
    /// Whether it comes from reading a buffer that it has spoilt, and not from a wait.
    pub spoilt_buffer: bool,
}

/// One thread of a launch.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ThreadPosition {
    pub run: u32,
    pub block: [u32; 3],
    pub thread: [u32; 3],
}

impl Fault {
    #[doc(hidden)]
    pub fn new(
        kernel: impl fmt::Display,
        (file, line): (&str, u32),
        position: ThreadPosition,
        message: String,
    ) -> Self {
        Self {
            kernel: kernel.to_string(),
            file: file.to_owned(),
            line,
            block: position.block,
            thread: position.thread,
            run: position.run,
            message,
            memory: None,
            spoilt_buffer: false,
        }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            kernel, file, line, ..
        } = self;
        write!(f, "kernel `{kernel}` panicked at {file}:{line}, in ")?;
        if self.run != 0 {
            write!(f, "run {}, ", self.run)?;
        }
        let (block, thread) = (Index3(self.block), Index3(self.thread));
        write!(f, "block {block}, thread {thread}: {}", self.message)?;
        match &self.memory {
            Some(memory) => write!(f, " (`{memory}`)"),
            None => Ok(()),
        }
    }
}

/// Prints an index without its trailing zeros: `7`, or `(7, 2)`.
pub(crate) struct Index3(pub [u32; 3]);

impl fmt::Display for Index3 {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            [x, 0, 0] => write!(f, "{x}"),
            [x, y, 0] => write!(f, "({x}, {y})"),
            [x, y, z] => write!(f, "({x}, {y}, {z})"),
        }
    }
}
