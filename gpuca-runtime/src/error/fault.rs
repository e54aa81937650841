//! A panic in a kernel, and where it happened.

use std::fmt;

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
struct Index3([u32; 3]);

impl fmt::Display for Index3 {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            [x, 0, 0] => write!(f, "{x}"),
            [x, y, 0] => write!(f, "({x}, {y})"),
            [x, y, z] => write!(f, "({x}, {y}, {z})"),
        }
    }
}
