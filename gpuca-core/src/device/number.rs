//! The primitive atomic operations on numbers, under `Atomic` and `Scatter`.

#![allow(unsafe_code)]

use crate::{
    describe::Plain,
    intrinsics::{self, ordering::RELAXED},
};
use gpuca_macros::{DeviceType, gpuca_fn};
use std::sync::atomic::{
    AtomicI32, AtomicI64, AtomicIsize, AtomicU32, AtomicU64, AtomicUsize,
    Ordering::{self, Relaxed},
};

/// An atomic operation that takes one operand and gives the old value.
#[derive(Clone, Copy)]
pub enum Update {
    Swap,
    Add,
    Min,
    Max,
    And,
    Or,
    Xor,
}

/// The unsafe methods need a valid, aligned pointer that other threads use only for atomics of
/// this size.
#[allow(clippy::missing_safety_doc)]
pub trait Number: Plain {
    /// What `update` leaves in memory.
    fn updated(self, update: Update, operand: Self) -> Self;
    fn has_bits_of(self, other: Self) -> bool;
    unsafe fn load(at: *mut Self, ordering: Ordering) -> Self;
    unsafe fn store(at: *mut Self, value: Self, ordering: Ordering);
    unsafe fn update(at: *mut Self, how: Update, operand: Self, order: Ordering) -> Self;
    unsafe fn compare_exchange(at: *mut Self, expected: Self, new: Self) -> Self;
}

macro_rules! integers {
    ($($ty:ty: $atomic:ty),*) => {$(
        impl Number for $ty {
            #[inline(always)]
            fn updated(self, update: Update, operand: Self) -> Self {
                match update {
                    Update::Swap => operand,
                    Update::Add => self.wrapping_add(operand),
                    Update::Min => self.min(operand),
                    Update::Max => self.max(operand),
                    Update::And => self & operand,
                    Update::Or => self | operand,
                    Update::Xor => self ^ operand,
                }
            }

            #[inline(always)]
            fn has_bits_of(self, other: Self) -> bool {
                self == other
            }

            #[inline(always)]
            unsafe fn load(at: *mut Self, ordering: Ordering) -> Self {
                // SAFETY: the caller's promise.
                unsafe { <$atomic>::from_ptr(at) }.load(ordering)
            }

            #[inline(always)]
            unsafe fn store(at: *mut Self, value: Self, ordering: Ordering) {
                // SAFETY: the caller's promise.
                unsafe { <$atomic>::from_ptr(at) }.store(value, ordering);
            }

            #[inline(always)]
            unsafe fn update(at: *mut Self, how: Update, operand: Self, order: Ordering) -> Self {
                // SAFETY: the caller's promise.
                let atomic = unsafe { <$atomic>::from_ptr(at) };
                match how {
                    Update::Swap => atomic.swap(operand, order),
                    Update::Add => atomic.fetch_add(operand, order),
                    Update::Min => atomic.fetch_min(operand, order),
                    Update::Max => atomic.fetch_max(operand, order),
                    Update::And => atomic.fetch_and(operand, order),
                    Update::Or => atomic.fetch_or(operand, order),
                    Update::Xor => atomic.fetch_xor(operand, order),
                }
            }

            #[inline(always)]
            unsafe fn compare_exchange(at: *mut Self, expected: Self, new: Self) -> Self {
                // SAFETY: the caller's promise.
                let atomic = unsafe { <$atomic>::from_ptr(at) };
                let (Ok(old) | Err(old)) = atomic.compare_exchange(expected, new, Relaxed, Relaxed);
                old
            }
        }
    )*};
}

integers!(u32: AtomicU32, u64: AtomicU64, usize: AtomicUsize);
integers!(i32: AtomicI32, i64: AtomicI64, isize: AtomicIsize);

macro_rules! floats {
    ($($ty:ty: $bits:ty, $atomic:ty),*) => {$(
        impl Number for $ty {
            #[inline(always)]
            fn updated(self, update: Update, operand: Self) -> Self {
                match update {
                    Update::Add => self + operand,
                    // The sign of a computed NaN differs between back ends, so it must not count.
                    Update::Min | Update::Max if operand.is_nan() => self,
                    Update::Min | Update::Max if self.is_nan() => operand,
                    Update::Min => std::cmp::min_by(self, operand, Self::total_cmp),
                    Update::Max => std::cmp::max_by(self, operand, Self::total_cmp),
                    _ => Self::from_bits(self.to_bits().updated(update, operand.to_bits())),
                }
            }

            #[inline(always)]
            fn has_bits_of(self, other: Self) -> bool {
                self.to_bits() == other.to_bits()
            }

            #[inline(always)]
            unsafe fn load(at: *mut Self, ordering: Ordering) -> Self {
                // SAFETY: the caller's promise.
                Self::from_bits(unsafe { <$bits>::load(at.cast(), ordering) })
            }

            #[inline(always)]
            unsafe fn store(at: *mut Self, value: Self, ordering: Ordering) {
                // SAFETY: the caller's promise.
                unsafe { <$bits>::store(at.cast(), value.to_bits(), ordering) }
            }

            #[inline(always)]
            unsafe fn update(at: *mut Self, how: Update, operand: Self, order: Ordering) -> Self {
                // SAFETY: the caller's promise.
                let atomic = unsafe { <$atomic>::from_ptr(at.cast()) };
                let apply = |old| Self::from_bits(old).updated(how, operand).to_bits();
                Self::from_bits(atomic.update(order, Relaxed, apply))
            }

            #[inline(always)]
            unsafe fn compare_exchange(at: *mut Self, expected: Self, new: Self) -> Self {
                let (expected, new) = (expected.to_bits(), new.to_bits());
                // SAFETY: the caller's promise.
                Self::from_bits(unsafe { <$bits>::compare_exchange(at.cast(), expected, new) })
            }
        }
    )*};
}

floats!(f32: u32, AtomicU32, f64: u64, AtomicU64);

/// Atomics on memory that one block owns. On the host a block's threads share one OS thread, so
/// plain accesses are atomic.
#[derive(DeviceType)]
pub(super) struct BlockMemory;

impl BlockMemory {
    #[inline(always)]
    pub(super) fn load<T: Number>(at: &mut T) -> T {
        *at
    }

    #[inline(always)]
    pub(super) fn store<T: Number>(at: &mut T, value: T) {
        *at = value;
    }

    #[inline(always)]
    pub(super) fn compare_exchange<T: Number>(at: &mut T, expected: T, new: T) -> T {
        let old = *at;
        if old.has_bits_of(expected) {
            *at = new;
        }
        old
    }
}

#[gpuca_fn(twin)]
impl BlockMemory {
    #[track_caller]
    pub(super) fn load<T: Number>(at: &mut T) -> T {
        // SAFETY: a reference is a valid pointer.
        unsafe { intrinsics::atomic_load(at as *mut T, RELAXED) }
    }

    #[track_caller]
    pub(super) fn store<T: Number>(at: &mut T, value: T) {
        // SAFETY: a reference is a valid pointer.
        unsafe { intrinsics::atomic_store(at as *mut T, value, RELAXED) }
    }

    #[track_caller]
    pub(super) fn compare_exchange<T: Number>(at: &mut T, expected: T, new: T) -> T {
        // SAFETY: a reference is a valid pointer.
        unsafe { intrinsics::atomic_compare_exchange(at as *mut T, expected, new, RELAXED) }
    }
}

macro_rules! updates {
    ($($name:ident: $update:ident, $intrinsic:ident;)*) => {
        impl BlockMemory {$(
            #[inline(always)]
            pub(super) fn $name<T: Number>(at: &mut T, value: T) -> T {
                std::mem::replace(at, at.updated(Update::$update, value))
            }
        )*}

        #[gpuca_fn(twin)]
        impl BlockMemory {$(
            #[track_caller]
            pub(super) fn $name<T: Number>(at: &mut T, value: T) -> T {
                // SAFETY: a reference is a valid pointer.
                unsafe { intrinsics::$intrinsic(at as *mut T, value, RELAXED) }
            }
        )*}
    };
}

updates! {
    swap: Swap, atomic_swap;
    add: Add, atomic_add;
    min: Min, atomic_min;
    max: Max, atomic_max;
    and: And, atomic_and;
    or: Or, atomic_or;
    xor: Xor, atomic_xor;
}
