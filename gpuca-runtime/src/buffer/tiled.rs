//! How a buffer is divided among the blocks of a launch.

use super::{PartMut, WriteBuffer};
use crate::region::Tiling;

/// A buffer with a rule that gives each block its tile: the argument for a `Tiles` parameter.
#[derive(Debug)]
pub struct Tiled<'a, T> {
    pub(crate) part: PartMut<'a, T>,
    pub(crate) tiling: Tiling,
}

impl<'a, T> Tiled<'a, T> {
    pub(super) fn new(part: PartMut<'a, T>, tiling: Tiling) -> Self {
        Self { part, tiling }
    }
}

/// What a `Tiles` parameter takes: `&mut buffer` for equal tiles, or a [`Tiled`]. Only gpuca
/// implements it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be divided into tiles of `{T}`",
    note = "pass `&mut buffer`, `buffer.tiles(len)`, `buffer.tiles_at(&offsets)` or `buffer.tiles_2d(row_len, [width, height])`"
)]
pub trait TileBuffer<'a, T> {
    /// The buffer and its rule.
    #[doc(hidden)]
    fn into_tiled(self) -> Tiled<'a, T>;
}

impl<'a, T> TileBuffer<'a, T> for Tiled<'a, T> {
    fn into_tiled(self) -> Self {
        self
    }
}

impl<'a, T, B: WriteBuffer<T>> TileBuffer<'a, T> for &'a mut B {
    #[inline]
    fn into_tiled(self) -> Tiled<'a, T> {
        Tiled::new(B::as_part_mut(self), Tiling::Equal)
    }
}
