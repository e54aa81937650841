//! Atomics on memory that one block owns: its shared memory and its tiles.

use super::number::{BlockMemory, Number};
use gpuca_macros::{gpuca_fn, gpuca_role};

/// Relaxed atomics on a number in shared memory or in a tile, such as
/// `block.shared.counts[i].atomic_add(1)`. [`Scatter`](crate::Scatter) has them for global memory.
///
/// It is implemented for the integers of 32 and 64 bits and for floats. Integers wrap. Floats are
/// equal if their bits are. `atomic_min` and `atomic_max` ignore NaN, and put `-0.0` below `0.0`.
///
/// ```
/// # use gpuca::prelude::*;
/// struct Largest;
///
/// #[gpuca_kernel(Largest, default_kernel)]
/// fn largest(block: &mut Block, values: &[u32], largest: Tiles<u32>) {
///     for i in block.range(0..values.len()) {
///         largest.of(block)[0].atomic_max(values[i]);
///     }
/// }
///
/// # let rt = Runtime::from_env()?;
/// let (values, mut largest) = (rt.upload(&[3, 9, 4])?, rt.zeroed(1)?);
/// Largest::run_kernel_call_interface(&rt, Grid::blocks(1), &values, &mut largest)?;
/// assert_eq!(largest.to_vec()?, [9]);
/// # Ok::<(), gpuca::Error>(())
/// ```
#[gpuca_fn]
pub trait Atomic: Number {
    /// The number that undoes adding this one.
    #[doc(hidden)]
    fn negated(self) -> Self;

    /// The result of a compare and exchange that found this value.
    #[doc(hidden)]
    fn exchanged(self, expected: Self) -> Result<Self, Self>;

    /// Reads the value.
    #[inline(always)]
    #[track_caller]
    fn atomic_load(&mut self) -> Self {
        BlockMemory::load(self)
    }

    /// Writes the value.
    #[inline(always)]
    #[track_caller]
    #[gpuca_role(IdempotentAtomic)]
    fn atomic_store(&mut self, value: Self) {
        BlockMemory::store(self, value);
    }

    /// Writes `new` if the value is `expected`. Gives the old value, as `Ok` if it wrote.
    #[inline(always)]
    #[track_caller]
    fn atomic_compare_exchange(&mut self, expected: Self, new: Self) -> Result<Self, Self> {
        BlockMemory::compare_exchange(self, expected, new).exchanged(expected)
    }

    /// Replaces the value, and gives the old value.
    #[inline(always)]
    #[track_caller]
    fn atomic_swap(&mut self, value: Self) -> Self {
        BlockMemory::swap(self, value)
    }

    /// Adds `value`, and gives the old value.
    #[inline(always)]
    #[track_caller]
    fn atomic_add(&mut self, value: Self) -> Self {
        BlockMemory::add(self, value)
    }

    /// Subtracts `value`, and gives the old value.
    #[inline(always)]
    #[track_caller]
    fn atomic_sub(&mut self, value: Self) -> Self {
        BlockMemory::add(self, value.negated())
    }

    /// Keeps the smaller of the two, and gives the old value.
    #[inline(always)]
    #[track_caller]
    #[gpuca_role(IdempotentAtomic)]
    fn atomic_min(&mut self, value: Self) -> Self {
        BlockMemory::min(self, value)
    }

    /// Keeps the larger of the two, and gives the old value.
    #[inline(always)]
    #[track_caller]
    #[gpuca_role(IdempotentAtomic)]
    fn atomic_max(&mut self, value: Self) -> Self {
        BlockMemory::max(self, value)
    }
}

/// The bitwise operations of [`Atomic`], for integers.
#[gpuca_fn]
pub trait AtomicInteger: Atomic {
    /// Keeps the bits that `value` has too, and gives the old value.
    #[inline(always)]
    #[track_caller]
    fn atomic_and(&mut self, value: Self) -> Self {
        BlockMemory::and(self, value)
    }

    /// Sets the bits of `value`, and gives the old value.
    #[inline(always)]
    #[track_caller]
    #[gpuca_role(IdempotentAtomic)]
    fn atomic_or(&mut self, value: Self) -> Self {
        BlockMemory::or(self, value)
    }

    /// Flips the bits of `value`, and gives the old value.
    #[inline(always)]
    #[track_caller]
    fn atomic_xor(&mut self, value: Self) -> Self {
        BlockMemory::xor(self, value)
    }
}

macro_rules! integers {
    ($($ty:ty),*) => {$(
        #[gpuca_fn]
        impl Atomic for $ty {
            #[inline(always)]
            fn negated(self) -> Self {
                self.wrapping_neg()
            }

            #[inline(always)]
            fn exchanged(self, expected: Self) -> Result<Self, Self> {
                if self == expected { Ok(self) } else { Err(self) }
            }
        }

        #[gpuca_fn]
        impl AtomicInteger for $ty {}
    )*};
}

macro_rules! floats {
    ($($ty:ty),*) => {$(
        #[gpuca_fn]
        impl Atomic for $ty {
            #[inline(always)]
            fn negated(self) -> Self {
                -self
            }

            #[inline(always)]
            fn exchanged(self, expected: Self) -> Result<Self, Self> {
                if self.to_bits() == expected.to_bits() { Ok(self) } else { Err(self) }
            }
        }
    )*};
}

integers!(u32, i32, u64, i64, usize, isize);
floats!(f32, f64);
