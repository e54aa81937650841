//! Buffers as the arguments of a launch.

use super::{Part, PartMut, ReadBuffer, TileBuffer, WriteBuffer};
use crate::{
    argument::{Argument, Content},
    region::Tiling,
};
use gpuca_core::DeviceType;

impl<'a> Argument<'a> {
    /// For a parameter `&[T]` or `&T`.
    #[inline]
    pub fn read<T: DeviceType>(buffer: &'a impl ReadBuffer<T>) -> Self {
        Self::of_part(buffer.as_part())
    }

    #[inline]
    pub(crate) fn of_part<T: DeviceType>(part: Part<'a, T>) -> Self {
        Self::new::<T>(Content::Read(part.region))
    }

    #[inline]
    pub(crate) fn of_part_mut<T: DeviceType>(part: PartMut<'a, T>) -> Self {
        Self::new::<T>(Content::Write(part.region, Tiling::Equal))
    }

    /// For a parameter `Items<T>` or `Scatter<T>`.
    #[inline]
    pub fn write<T: DeviceType>(buffer: &'a mut impl WriteBuffer<T>) -> Self {
        Self::tiles(buffer)
    }

    /// For a parameter `Tiles<T>`.
    #[inline]
    pub fn tiles<T: DeviceType>(buffer: impl TileBuffer<'a, T>) -> Self {
        let tiled = buffer.into_tiled();
        Self::new::<T>(Content::Write(tiled.part.region, tiled.tiling))
    }
}
