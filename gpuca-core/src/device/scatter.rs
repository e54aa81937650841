//! A buffer that any thread may write anywhere.

#![allow(unsafe_code)]

use super::{
    Atomic, AtomicInteger,
    number::{Number, Update},
};
use crate::{
    describe::Plain,
    intrinsics::{
        self,
        ordering::{ACQUIRE, ACQUIRE_RELEASE, RELAXED, RELEASE},
    },
};
use gpuca_macros::{DeviceType, gpuca_fn, gpuca_role};
use std::{
    cell::Cell,
    fmt,
    marker::PhantomData,
    mem::MaybeUninit,
    sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release},
};

/// A kernel parameter for a buffer that any thread may read and write at any index.
///
/// A race gives unspecified values, never undefined behaviour, and the checker reports it. Atomics
/// do not race with each other; [`Atomic`] says what they mean. The host passes `&mut buffer`.
/// On the CPU, loops over [`Items`](crate::Items) and [`Tiles`](crate::Tiles) are faster.
///
/// ```
/// # use gpuca::prelude::*;
/// struct Count;
///
/// #[gpuca_kernel(Count, default_kernel)]
/// fn count(block: &mut Block, dice: &[u8], counts: Scatter<u32>) {
///     for i in block.grid_range(0..dice.len()) {
///         counts.atomic_add(dice[i] as usize, 1);
///     }
/// }
///
/// # let rt = Runtime::from_env()?;
/// let (dice, mut counts) = (rt.upload(&[2, 0, 2, 2])?, rt.zeroed(3)?);
/// Count::run_kernel_call_interface(&rt, Grid::auto(), &dice, &mut counts)?;
/// assert_eq!(counts.to_vec()?, [1, 0, 3]);
/// # Ok::<(), gpuca::Error>(())
/// ```
///
/// # Panics
///
/// An index past the end is a fault (`gpuca::Fault`), in every method that is not `unsafe`.
#[derive(Clone, Copy, DeviceType)]
#[repr(C)]
pub struct Scatter<'a, T> {
    pub(crate) data: *mut T,
    len: usize,
    #[gpuca(host_only)]
    borrow: PhantomData<&'a [Cell<T>]>,
}

impl<T> fmt::Debug for Scatter<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scatter")
            .field("len", &self.len)
            .finish_non_exhaustive()
    }
}

#[gpuca_fn]
impl<T: Plain> Scatter<'_, T> {
    /// The number of elements.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether it has no elements.
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Gives a copy of an element. To change the element, [`set`](Self::set) it.
    #[inline(always)]
    #[track_caller]
    #[gpuca_role(ScatterRead)]
    pub fn get(&self, index: usize) -> T {
        // SAFETY: `at` checks the index.
        unsafe { Self::read(self.at(index)) }
    }

    /// Writes an element.
    #[inline(always)]
    #[track_caller]
    pub fn set(&self, index: usize, value: T) {
        // SAFETY: `at` checks the index.
        unsafe { Self::write(self.at(index), value) }
    }

    /// As [`get`](Self::get), but only the checker tests the index.
    ///
    /// # Safety
    /// The index is below [`len`](Self::len).
    #[inline(always)]
    #[track_caller]
    #[gpuca_role(ScatterRead)]
    pub unsafe fn get_unchecked(&self, index: usize) -> T {
        // SAFETY: the caller's promise.
        unsafe { Self::read(self.at_unchecked(index)) }
    }

    /// As [`set`](Self::set), but only the checker tests the index.
    ///
    /// # Safety
    /// The index is below [`len`](Self::len).
    #[inline(always)]
    #[track_caller]
    pub unsafe fn set_unchecked(&self, index: usize, value: T) {
        // SAFETY: the caller's promise.
        unsafe { Self::write(self.at_unchecked(index), value) }
    }
}

/// The pointers of `read` and `write` are in the buffer, which the host reaches only by atomics.
impl<T: Plain> Scatter<'_, T> {
    /// # Safety
    /// The buffer has `len` elements, which only `Scatter`s access while this one lives.
    #[inline(always)]
    pub(crate) unsafe fn new(data: *mut T, len: usize) -> Self {
        Self {
            data,
            len,
            borrow: PhantomData,
        }
    }

    #[inline(always)]
    #[track_caller]
    fn at(&self, index: usize) -> *mut T {
        if index >= self.len {
            out_of_bounds(index, self.len);
        }
        self.at_unchecked(index)
    }

    #[inline(always)]
    fn at_unchecked(&self, index: usize) -> *mut T {
        self.data.wrapping_add(index)
    }

    /// Whether an element is whole, aligned words. No compiler merges atomics, so a record of small
    /// fields takes far fewer accesses that way. All accesses to it agree, so no sizes are mixed.
    const IN_WORDS: bool = !T::PADDED && align_of::<T>() >= size_of::<u64>();
    const WORDS: usize = size_of::<T>() / size_of::<u64>();

    #[inline(always)]
    unsafe fn read(at: *mut T) -> T {
        if !Self::IN_WORDS {
            // SAFETY: the caller's promise.
            return unsafe { T::load_relaxed(at) };
        }
        let mut value = MaybeUninit::<T>::uninit();
        let (from, to) = (at.cast::<u64>(), value.as_mut_ptr().cast::<u64>());
        for word in 0..Self::WORDS {
            // SAFETY: the caller's promise, and both elements are aligned words.
            unsafe { to.add(word).write(u64::load_relaxed(from.add(word))) };
        }
        // SAFETY: every byte is written, and any bits are a `T`.
        unsafe { value.assume_init() }
    }

    #[inline(always)]
    unsafe fn write(at: *mut T, value: T) {
        if !Self::IN_WORDS {
            // SAFETY: the caller's promise.
            return unsafe { value.store_relaxed(at) };
        }
        let (from, to) = ((&raw const value).cast::<u64>(), at.cast::<u64>());
        for word in 0..Self::WORDS {
            // SAFETY: the caller's promise, and both elements are aligned words without padding.
            unsafe { from.add(word).read().store_relaxed(to.add(word)) };
        }
    }
}

#[cold]
#[track_caller]
fn out_of_bounds(index: usize, len: usize) -> ! {
    panic!("index out of bounds: the len is {len} but the index is {index}")
}

#[gpuca_fn(twin)]
impl<T: Plain> Scatter<'_, T> {
    #[track_caller]
    fn at(&self, index: usize) -> *mut T {
        intrinsics::check_index(index, self.len);
        // SAFETY: the index is in the buffer.
        unsafe { self.data.add(index) }
    }

    #[track_caller]
    fn at_unchecked(&self, index: usize) -> *mut T {
        intrinsics::trust_index(index, self.len);
        // SAFETY: the promise of this function's unsafe callers.
        unsafe { self.data.add(index) }
    }

    #[track_caller]
    unsafe fn read(at: *mut T) -> T {
        // SAFETY: the caller's promise.
        unsafe { *at }
    }

    #[track_caller]
    unsafe fn write(at: *mut T, value: T) {
        // SAFETY: the caller's promise.
        unsafe { *at = value }
    }
}

/// Both bodies of each atomic: the host's method of `Number`, and the intrinsic.
macro_rules! atomics {
    ($bound:ident; $(
        $(#[$($attribute:tt)*])*
        $visibility:vis fn $name:ident($($operand:ident),*) $(-> $result:ty)?
            { $host:ident($($host_argument:expr),*), $intrinsic:ident($ordering:ident) }
    )*) => {
        impl<T: $bound> Scatter<'_, T> {$(
            $(#[$($attribute)*])*
            #[inline(always)]
            #[track_caller]
            $visibility fn $name(&self, index: usize, $($operand: T),*) $(-> $result)? {
                // SAFETY: `at` checks the index, and the host reaches the buffer only by atomics.
                unsafe { <T as Number>::$host(self.at(index), $($host_argument),*) }
            }
        )*}

        #[gpuca_fn(twin)]
        impl<T: $bound> Scatter<'_, T> {$(
            $(#[$($attribute)*])*
            #[track_caller]
            $visibility fn $name(&self, index: usize, $($operand: T),*) $(-> $result)? {
                // SAFETY: `at` checks the index.
                unsafe { intrinsics::$intrinsic(self.at(index), $($operand,)* $ordering) }
            }
        )*}
    };
}

atomics! {
    Atomic;
    /// Reads an element atomically.
    #[gpuca_role(ScatterRead)]
    pub fn atomic_load() -> T { load(Relaxed), atomic_load(RELAXED) }
    /// Writes an element atomically.
    #[gpuca_role(IdempotentAtomic)]
    pub fn atomic_store(value) { store(value, Relaxed), atomic_store(RELAXED) }
    /// Reads an element, and makes visible what its writer did before `atomic_store_release`.
    #[gpuca_role(ScatterRead)]
    pub fn atomic_load_acquire() -> T { load(Acquire), atomic_load(ACQUIRE) }
    /// Writes an element, and publishes this thread's earlier writes to `atomic_load_acquire`.
    pub fn atomic_store_release(value) { store(value, Release), atomic_store(RELEASE) }
    /// Replaces an element, and gives its old value.
    pub fn atomic_swap(value) -> T { update(Update::Swap, value, Relaxed), atomic_swap(RELAXED) }
    fn compare_and_swap(expected, new) -> T
        { compare_exchange(expected, new), atomic_compare_exchange(RELAXED) }
    /// Adds to an element, and gives its old value.
    pub fn atomic_add(value) -> T { update(Update::Add, value, Relaxed), atomic_add(RELAXED) }
    /// As `atomic_add`, but it also acquires and releases, as a count of finished blocks must.
    pub fn atomic_add_acq_rel(value) -> T
        { update(Update::Add, value, AcqRel), atomic_add(ACQUIRE_RELEASE) }
    /// Keeps the smaller of an element and `value`, and gives its old value.
    #[gpuca_role(IdempotentAtomic)]
    pub fn atomic_min(value) -> T { update(Update::Min, value, Relaxed), atomic_min(RELAXED) }
    /// Keeps the larger of an element and `value`, and gives its old value.
    #[gpuca_role(IdempotentAtomic)]
    pub fn atomic_max(value) -> T { update(Update::Max, value, Relaxed), atomic_max(RELAXED) }
}

atomics! {
    AtomicInteger;
    /// Keeps the bits of an element that `value` has too, and gives its old value.
    pub fn atomic_and(value) -> T { update(Update::And, value, Relaxed), atomic_and(RELAXED) }
    /// Sets the bits of `value` in an element, and gives its old value.
    #[gpuca_role(IdempotentAtomic)]
    pub fn atomic_or(value) -> T { update(Update::Or, value, Relaxed), atomic_or(RELAXED) }
    /// Flips the bits of `value` in an element, and gives its old value.
    pub fn atomic_xor(value) -> T { update(Update::Xor, value, Relaxed), atomic_xor(RELAXED) }
}

#[gpuca_fn]
impl<T: Atomic> Scatter<'_, T> {
    /// Writes `new` if the element is `expected`. Gives its old value, as `Ok` if it wrote.
    #[inline(always)]
    #[track_caller]
    pub fn atomic_compare_exchange(&self, index: usize, expected: T, new: T) -> Result<T, T> {
        self.compare_and_swap(index, expected, new)
            .exchanged(expected)
    }

    /// Subtracts from an element, and gives its old value.
    #[inline(always)]
    #[track_caller]
    pub fn atomic_sub(&self, index: usize, value: T) -> T {
        self.atomic_add(index, value.negated())
    }
}
