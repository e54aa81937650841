//! What the `check` back end reports, and how it is laid out as text.

use super::fault::ThreadPosition;
use std::fmt;

/// The mistakes that the checker found in a launch. `Display` lays each out like an error of rustc.
///
/// ```
/// # use gpuca::prelude::*;
/// struct Racy;
///
/// #[gpuca_kernel(Racy, default_kernel, threads = 1)]
/// fn racy(total: Scatter<u32>) {
///     total.set(0, total.get(0) + 1);
/// }
///
/// let rt = Runtime::new(Backend::Check)?;
/// let mut total = rt.zeroed(1)?;
/// Racy::run_kernel_call_interface(&rt, Grid::blocks(2), &mut total)?;
/// let Err(gpuca::Error::Check(report)) = rt.synchronize() else { panic!() };
/// assert_eq!(report.findings[0].kind, gpuca::check::FindingKind::Race);
/// # Ok::<(), gpuca::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CheckReport {
    /// The kernel's name, such as `Select::above`.
    pub kernel: String,
    /// The threads of a block in the run that showed them.
    pub width: u32,
    /// At least one. Races come first, since they may cause the rest.
    pub findings: Vec<Finding>,
    /// Whether it comes from reading a buffer that the launch has spoilt, and not from a wait.
    pub spoilt_buffer: bool,
}

/// One mistake in a kernel, shown by the first time that it happened.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// What kind of mistake it is.
    pub kind: FindingKind,
    /// One line that says what is wrong.
    pub message: String,
    /// The memory concerned by its Rust name, such as `shared.cells[1][0]` or `output[7]`.
    pub memory: Option<String>,
    /// What threads did: two for a race or a divergence, in the order in which they ran.
    pub actions: Vec<Action>,
    /// The usual cure.
    pub help: String,
    /// How often it happened on these lines. A run that has gone wrong may be cut short.
    pub count: u64,
}

/// The kinds of mistake that the checker finds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FindingKind {
    /// Nothing orders two threads' accesses to one place, one writes, and not both are atomic.
    Race,
    /// A read of memory that nothing has written.
    UnwrittenRead,
    /// A barrier or a collective that only some threads reach.
    Divergence,
    /// A wait that can never end.
    EndlessWait,
    /// An unchecked index or a pointer that is out of bounds.
    OutOfBounds,
    /// A pointer that is misaligned, points to nothing, or writes read-only memory.
    BadPointer,
    /// An integer operator whose result does not fit.
    Overflow,
    /// A kernel of any width whose result depends on the width.
    WidthDependence,
    /// A panic that follows another finding, or happens only at some widths, grids or orders.
    Panic,
    /// A bug in gpuca: its translation of the kernel and rustc's build give different results.
    Miscompilation,
    /// A result that depends on the number of blocks, where the back end chooses that.
    GridDependence,
}

/// What one thread did on one line.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Action {
    /// Such as `writes it`.
    pub what: String,
    /// The Rust source file.
    pub file: String,
    /// The line in that file, counted from 1.
    pub line: u32,
    /// The text of that line, if the file was found.
    pub source: Option<String>,
    /// The files and lines of the calls that led there, innermost first.
    pub callers: Vec<(String, u32)>,
    /// The block's index in the grid.
    pub block: [u32; 3],
    /// The thread's index in its block.
    pub thread: [u32; 3],
    /// The index in the launch's run range, which is 0 without one.
    pub run: u32,
}

#[doc(hidden)]
impl CheckReport {
    pub fn new(kernel: String, width: u32, findings: Vec<Finding>) -> Self {
        Self {
            kernel,
            width,
            findings,
            spoilt_buffer: false,
        }
    }
}

#[doc(hidden)]
impl Finding {
    pub fn new(kind: FindingKind, message: String, actions: Vec<Action>, help: &str) -> Self {
        Self {
            kind,
            message,
            memory: None,
            actions,
            help: help.to_owned(),
            count: 1,
        }
    }
}

#[doc(hidden)]
impl Action {
    pub fn new(what: String, (file, line): (&str, u32), position: ThreadPosition) -> Self {
        Self {
            what,
            file: file.to_owned(),
            line,
            source: None,
            callers: Vec::new(),
            block: position.block,
            thread: position.thread,
            run: position.run,
        }
    }
}

impl fmt::Display for FindingKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Race => "race",
            Self::UnwrittenRead => "unwritten-read",
            Self::Divergence => "divergence",
            Self::EndlessWait => "endless-wait",
            Self::OutOfBounds => "out-of-bounds",
            Self::BadPointer => "bad-pointer",
            Self::Overflow => "overflow",
            Self::WidthDependence => "width-dependence",
            Self::Panic => "panic",
            Self::Miscompilation => "miscompilation",
            Self::GridDependence => "grid-dependence",
        })
    }
}

impl fmt::Display for CheckReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (kernel, width) = (&self.kernel, self.width);
        let threads = if width == 1 { "thread" } else { "threads" };
        write!(
            f,
            "kernel `{kernel}` failed its check in blocks of {width} {threads}"
        )?;
        self.findings
            .iter()
            .try_for_each(|finding| write!(f, "\n\n{finding}"))
    }
}

impl Finding {
    /// `7` or `(7, 0)`, with as many axes as any of the actions needs.
    fn index(&self, action: &Action, index_of: fn(&Action) -> [u32; 3]) -> String {
        let is_used = |axis: usize| self.actions.iter().any(|each| index_of(each)[axis] != 0);
        match index_of(action) {
            [x, y, z] if is_used(2) => format!("({x}, {y}, {z})"),
            [x, y, _] if is_used(1) => format!("({x}, {y})"),
            [x, ..] => x.to_string(),
        }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let digits = self
            .actions
            .iter()
            .map(|action| action.line.to_string().len());
        let gutter = " ".repeat(digits.max().unwrap_or(1));
        writeln!(f, "error[{}]: {}", self.kind, self.message)?;
        let mut shown = None;
        for action in &self.actions {
            let Action { file, line, .. } = action;
            let source = action.source.as_deref().unwrap_or("…").trim();
            if shown.replace((file, line)) != Some((file, line)) {
                writeln!(f, "{gutter}--> {file}:{line}\n{gutter} |")?;
                writeln!(f, "{line:>0$} | {source}", gutter.len())?;
            }
            let block = self.index(action, |action| action.block);
            let thread = self.index(action, |action| action.thread);
            write!(f, "{gutter} | ^ thread {thread} of block {block}")?;
            if self.actions.iter().any(|action| action.run != 0) {
                write!(f, " of run {}", action.run)?;
            }
            writeln!(f, " {}", action.what)?;
            for (file, line) in &action.callers {
                writeln!(f, "{gutter} |   called from {file}:{line}")?;
            }
        }
        writeln!(f, "{gutter} |")?;
        if self.count > 1 {
            writeln!(
                f,
                "{gutter} = note: this is the first of {} like it",
                self.count
            )?;
        }
        write!(f, "{gutter} = help: {}", self.help)
    }
}
