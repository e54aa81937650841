//! The options of a launch.

use super::stream::{Event, Stream};
use crate::{
    grid::{Grid, GridKind},
    operation::OldContents,
};
use std::ops::Range;

/// A setup stores its events inline, so that a launch allocates nothing.
pub(super) const MAX_WAITS: usize = 8;

/// A [`Grid`] with options. Each method of this type is also one of `Grid`.
///
/// ```
/// # use gpuca::prelude::*;
/// struct Sector;
///
/// #[gpuca_kernel(Sector, default_kernel)]
/// fn sector(block: &mut Block, sectors: Items<usize>) {
///     for (_, sector) in sectors {
///         *sector = block.run_index();
///     }
/// }
///
/// # let rt = Runtime::from_env()?;
/// let (stream, mut sectors) = (rt.stream()?, rt.zeroed(3)?);
/// let setup = Grid::blocks(1).run_range(18..21).stream(&stream);
/// Sector::run_kernel_call_interface(&rt, setup, &mut sectors)?;
/// assert_eq!(sectors.to_vec()?, [18, 19, 20]);
/// # Ok::<(), gpuca::Error>(())
/// ```
#[derive(Debug)]
#[must_use = "a setup does nothing until it is passed to a launch"]
pub struct LaunchSetup<'a> {
    pub(super) grid: GridKind,
    pub(super) stream: Option<&'a Stream>,
    pub(super) runs: Range<usize>,
    pub(super) threads: Option<usize>,
    pub(super) dynamic_shared_bytes: usize,
    pub(super) waits: [Option<&'a Event>; MAX_WAITS],
    pub(super) wait_count: usize,
    pub(super) record: Option<&'a mut Event>,
    pub(super) old_contents: OldContents,
}

/// For the library's algorithms, whose kernels the `overwrite` analysis cannot follow. A false
/// claim would clear the poison of invalid data.
#[doc(hidden)]
impl LaunchSetup<'_> {
    /// Declares that the launch overwrites its outputs unread, which clears their poison.
    pub fn replacing_outputs(mut self) -> Self {
        self.old_contents = OldContents::Replaced;
        self
    }

    /// Declares that the launch does not read its outputs. Their poison stays, but does not spread.
    pub fn not_reading_outputs(mut self) -> Self {
        self.old_contents = OldContents::Unread;
        self
    }
}

impl From<Grid> for LaunchSetup<'_> {
    #[inline]
    fn from(grid: Grid) -> Self {
        Self {
            grid: grid.0,
            stream: None,
            runs: 0..1,
            threads: None,
            dynamic_shared_bytes: 0,
            waits: [None; MAX_WAITS],
            wait_count: 0,
            record: None,
            old_contents: OldContents::Unknown,
        }
    }
}

macro_rules! options {
    ($lifetime:lifetime; $(
        $(#[$doc:meta])*
        fn $name:ident($setup:ident, $value:ident: $ty:ty) $body:block
    )*) => {
        impl<$lifetime> LaunchSetup<$lifetime> {$(
            $(#[$doc])*
            pub fn $name(self, $value: $ty) -> Self {
                let mut $setup = self;
                $body
                $setup
            }
        )*}

        impl<$lifetime> Grid {$(
            $(#[$doc])*
            pub fn $name(self, $value: $ty) -> LaunchSetup<$lifetime> {
                LaunchSetup::from(self).$name($value)
            }
        )*}
    };
}

options! {
    'a;

    /// Queues the launch on this stream.
    fn stream(setup, stream: &'a Stream) {
        setup.stream = Some(stream);
    }

    /// Runs the whole grid once for each index in the range, all in one launch.
    ///
    /// A block learns its index from `Block::run_index`. Tiles are numbered run after run, and
    /// an `Items` argument is divided into one equal part for each run.
    fn run_range(setup, runs: Range<usize>) {
        setup.runs = runs;
    }

    /// The threads of a block, for a kernel without `threads = N`. The CPU runs one instead if the
    /// kernel is of any width.
    fn preferred_threads(setup, threads: usize) {
        setup.threads = Some(threads);
    }

    /// Gives each block this much memory for `Block::dynamic_shared`.
    fn dynamic_shared_bytes(setup, bytes: usize) {
        setup.dynamic_shared_bytes = bytes;
    }

    /// Makes the launch wait for an event, in addition to earlier ones. At most eight.
    fn wait_event(setup, event: &'a Event) {
        if let Some(slot) = setup.waits.get_mut(setup.wait_count) {
            *slot = Some(event);
        }
        setup.wait_count += 1;
    }

    /// Makes `event` stand for the end of the launch.
    fn record_event(setup, event: &'a mut Event) {
        setup.record = Some(event);
    }
}
