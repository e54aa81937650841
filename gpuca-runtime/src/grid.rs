//! How a kernel is launched: its grid, and the rest of the setup.

use crate::{Event, Stream, runtime::OldContents};
use std::ops::Range;

/// How many blocks a launch has.
///
/// Its other methods add options, and so make a [`LaunchSetup`].
///
/// ```
/// # use gpuca::prelude::*;
/// # struct Double;
/// # #[gpuca_kernel(Double, default_kernel)]
/// # fn double(values: Items<u32>) { for (_, value) in values { *value *= 2; } }
/// # let rt = Runtime::from_env()?;
/// let mut values = rt.upload(&[1; 1000])?;
/// for grid in [Grid::items(1000), Grid::blocks(7), Grid::blocks([2, 2]), Grid::auto()] {
///     Double::run_kernel_call_interface(&rt, grid, &mut values)?;
/// }
/// assert_eq!(values.to_vec()?, [16; 1000]);
/// # Ok::<(), gpuca::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Grid(pub(crate) GridKind);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum GridKind {
    Items(usize),
    Blocks([usize; 3]),
    Auto,
}

impl Grid {
    /// Enough blocks for `count` items. Every `Items` argument must have that many elements.
    ///
    /// Item `i` goes to thread `i` of a grid along `x`. Where a kernel cannot tell, because it only
    /// loops over `Items` or `grid_range`, the back end chooses the blocks.
    pub const fn items(count: usize) -> Self {
        Self(GridKind::Items(count))
    }

    /// Exactly these blocks: `n`, `[x, y]` or `[x, y, z]`.
    pub fn blocks(blocks: impl Dimensions) -> Self {
        Self(GridKind::Blocks(blocks.into_3d()))
    }

    /// As many blocks as fill the device. The kernel finds its work with `Items` or `grid_range`.
    pub const fn auto() -> Self {
        Self(GridKind::Auto)
    }
}

/// A size in one, two or three dimensions: `n`, `[x, y]` or `[x, y, z]`, or those as tuples.
///
/// Only gpuca implements it.
#[diagnostic::on_unimplemented(message = "a grid is one, two or three `usize`, not `{Self}`")]
pub trait Dimensions {
    /// With 1 for each missing axis.
    #[doc(hidden)]
    fn into_3d(self) -> [usize; 3];
}

impl Dimensions for usize {
    fn into_3d(self) -> [usize; 3] {
        [self, 1, 1]
    }
}

impl Dimensions for [usize; 2] {
    fn into_3d(self) -> [usize; 3] {
        [self[0], self[1], 1]
    }
}

impl Dimensions for (usize, usize) {
    fn into_3d(self) -> [usize; 3] {
        [self.0, self.1, 1]
    }
}

impl Dimensions for (usize, usize, usize) {
    fn into_3d(self) -> [usize; 3] {
        self.into()
    }
}

impl Dimensions for [usize; 3] {
    fn into_3d(self) -> [usize; 3] {
        self
    }
}

/// A setup holds its events in place, so that a launch allocates nothing.
pub(crate) const MAX_WAITS: usize = 8;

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
    pub(crate) grid: GridKind,
    pub(crate) stream: Option<&'a Stream>,
    pub(crate) runs: Range<usize>,
    pub(crate) threads: Option<usize>,
    pub(crate) dynamic_shared_bytes: usize,
    pub(crate) waits: [Option<&'a Event>; MAX_WAITS],
    pub(crate) wait_count: usize,
    pub(crate) record: Option<&'a mut Event>,
    pub(crate) old_contents: OldContents,
}

/// For the algorithms, whose kernels the IR cannot show to overwrite. A false claim would let
/// spoilt data pass for good.
#[doc(hidden)]
impl LaunchSetup<'_> {
    /// The launch makes its outputs good, whatever they held.
    pub fn replacing_outputs(mut self) -> Self {
        self.old_contents = OldContents::Replaced;
        self
    }

    /// What is spoilt in the launch's outputs stays so, but spoils nothing else.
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
