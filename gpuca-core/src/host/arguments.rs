//! A launch's arguments as the parameters of a kernel.

use super::{BoundArgument, KernelThread, ViewShape};
use crate::{DeviceType, Items, Plain, Scatter, Tiles};
use std::{hint::unreachable_unchecked, ptr, slice};

#[inline(always)]
fn pointer<T>(address: u64) -> *mut T {
    ptr::with_exposed_provenance_mut(address as usize)
}

/// Takes a buffer's pointer and the fields of its shape, without a branch in each thread.
macro_rules! unpack {
    ($argument:expr => $data:ident, $shape:pat) => {
        let BoundArgument::Buffer {
            address,
            shape: $shape,
            ..
        } = *$argument
        else {
            // SAFETY: the caller has promised that the argument is of this kind.
            unsafe { unreachable_unchecked() }
        };
        let $data = pointer(address);
    };
}

/// An argument as the kernel's parameter. Each borrows the argument, so no view is `'static`.
///
/// The caller promises that the argument was validated for a parameter of that kind and type,
/// that it addresses host memory, and that each thread takes it once.
#[doc(hidden)]
#[allow(clippy::missing_safety_doc)]
impl BoundArgument<'_> {
    #[inline(always)]
    pub unsafe fn as_value<T: DeviceType>(&self) -> T {
        match *self {
            // SAFETY: the caller's promise.
            Self::Value(value) => unsafe { *ptr::from_ref(value).cast::<T>() },
            // SAFETY: as above.
            Self::Buffer { .. } => unsafe { unreachable_unchecked() },
        }
    }

    #[inline(always)]
    pub unsafe fn as_reference<T: DeviceType>(&self) -> &T {
        unpack!(self => data, ViewShape::Reference);
        // SAFETY: the caller's promise; nothing writes the buffer during the launch.
        unsafe { &*data }
    }

    #[inline(always)]
    pub unsafe fn as_slice<T: DeviceType>(&self) -> &[T] {
        unpack!(self => data, ViewShape::Slice { len });
        // SAFETY: as above.
        unsafe { slice::from_raw_parts(data, len) }
    }

    #[inline(always)]
    pub unsafe fn as_items<T: DeviceType>(&self, thread: KernelThread) -> Items<'_, T> {
        unpack!(self => data, ViewShape::Items { len, first_run, .. });
        Items::new(data, len, first_run, thread)
    }

    #[inline(always)]
    pub unsafe fn as_tiles<T: Plain>(&self, thread: KernelThread) -> Tiles<'_, T> {
        unpack!(self => data, ViewShape::Tiles(shape));
        let offsets = match shape.offsets {
            (_, 0) => &[],
            // SAFETY: the caller's promise; nothing writes the table during the launch.
            (table, len) => unsafe { slice::from_raw_parts(pointer(table), len) },
        };
        let division = [shape.first_run, shape.width, shape.height, shape.row_len];
        Tiles::new(data, shape.len, offsets, division, thread.place)
    }

    #[inline(always)]
    pub unsafe fn as_scatter<T: Plain>(&self) -> Scatter<'_, T> {
        unpack!(self => data, ViewShape::Slice { len });
        Scatter::new(data, len)
    }
}
