//! Types for which every bit pattern is a value.

#![allow(unsafe_code)]

use super::{DeviceType, types::for_each_tuple};
use std::{
    marker::PhantomData,
    sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64, Ordering::Relaxed},
};

/// A [`DeviceType`] for which every bit pattern is a valid value: numbers, and arrays, tuples and
/// structs of them, but not `bool` or an enum.
///
/// Memory that starts out unspecified, or that threads may race on, takes only such types.
/// `#[derive(DeviceType)]` implements it where it holds.
///
/// # Safety
///
/// Only the derive implements it.
#[diagnostic::on_unimplemented(
    message = "not every bit pattern is a valid `{Self}`",
    note = "shared memory, `Tiles`, `Scatter` and uninitialised buffers take only numbers, and arrays, tuples and `#[derive(Clone, Copy, DeviceType)]` structs of them",
    note = "store a `bool` or an enum as an integer"
)]
pub unsafe trait Plain: DeviceType {
    /// Whether some of its bytes belong to no field. If not, a value may be read as bytes.
    const PADDED: bool;

    /// Reads each scalar with a relaxed atomic load, and leaves padding alone.
    ///
    /// # Safety
    ///
    /// The pointer is valid and aligned, and other threads access it only by atomics of the same
    /// sizes.
    #[doc(hidden)]
    unsafe fn load_relaxed(from: *mut Self) -> Self;

    /// Writes each scalar with a relaxed atomic store.
    ///
    /// # Safety
    ///
    /// As for `load_relaxed`.
    #[doc(hidden)]
    unsafe fn store_relaxed(self, to: *mut Self);
}

macro_rules! numbers {
    ($($atomic:ident($bits:ty): $($ty:ty),*;)*) => {$($(
        // SAFETY: any bits are a number.
        unsafe impl Plain for $ty {
            const PADDED: bool = false;

            #[inline(always)]
            unsafe fn load_relaxed(from: *mut Self) -> Self {
                // SAFETY: the caller's promise; the atomic has the number's size and alignment.
                let bits = unsafe { $atomic::from_ptr(from.cast()) }.load(Relaxed);
                Self::from_ne_bytes(bits.to_ne_bytes())
            }

            #[inline(always)]
            unsafe fn store_relaxed(self, to: *mut Self) {
                let bits = <$bits>::from_ne_bytes(self.to_ne_bytes());
                // SAFETY: as above.
                unsafe { $atomic::from_ptr(to.cast()) }.store(bits, Relaxed);
            }
        }
    )*)*};
}

numbers! {
    AtomicU8(u8): u8, i8;
    AtomicU16(u16): u16, i16;
    AtomicU32(u32): u32, i32, f32;
    AtomicU64(u64): u64, i64, usize, isize, f64;
}

// SAFETY: an array holds nothing but its elements.
unsafe impl<T: Plain, const N: usize> Plain for [T; N] {
    const PADDED: bool = N > 0 && T::PADDED;

    #[inline(always)]
    unsafe fn load_relaxed(from: *mut Self) -> Self {
        // SAFETY: the caller's promise covers each element.
        std::array::from_fn(|index| unsafe { T::load_relaxed(from.cast::<T>().add(index)) })
    }

    #[inline(always)]
    unsafe fn store_relaxed(self, to: *mut Self) {
        for (index, element) in self.into_iter().enumerate() {
            // SAFETY: as above.
            unsafe { element.store_relaxed(to.cast::<T>().add(index)) }
        }
    }
}

// SAFETY: it has no bits.
unsafe impl<T: ?Sized + Send + Sync + 'static> Plain for PhantomData<T> {
    const PADDED: bool = false;

    unsafe fn load_relaxed(_: *mut Self) -> Self {
        PhantomData
    }

    unsafe fn store_relaxed(self, _: *mut Self) {}
}

macro_rules! tuple {
    ($($part:ident $index:tt)*) => {
        // SAFETY: a tuple holds nothing but its elements and padding.
        #[allow(unused_unsafe, clippy::unused_unit)]
        unsafe impl<$($part: Plain),*> Plain for ($($part,)*) {
            const PADDED: bool =
                size_of::<Self>() != 0 $(+ size_of::<$part>())* $(|| $part::PADDED)*;

            #[inline(always)]
            unsafe fn load_relaxed(_from: *mut Self) -> Self {
                // SAFETY: the caller's promise covers each element.
                unsafe { ($($part::load_relaxed(&raw mut (*_from).$index),)*) }
            }

            #[inline(always)]
            unsafe fn store_relaxed(self, _to: *mut Self) {
                // SAFETY: as above.
                unsafe { $(self.$index.store_relaxed(&raw mut (*_to).$index);)* }
            }
        }
    };
}
for_each_tuple!(tuple);
