//! The grid of a launch.

/// How many blocks a launch has.
///
/// Its other methods add options, and so make a [`LaunchSetup`](crate::LaunchSetup).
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
