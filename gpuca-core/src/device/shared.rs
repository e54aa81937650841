//! Raw access to the memory that a block's threads share: static and dynamic shared memory, and the
//! collectives' scratch space on a device.

#![allow(unsafe_code)]

use super::{Block, collectives::MAX_WARPS};
use crate::{
    describe::{DeviceType, Plain, Shape, TypeRef, Typed, device_layout},
    host::KernelThread,
    intrinsics,
};
use gpuca_macros::{DeviceType, gpuca_fn};
use std::{
    fmt,
    marker::PhantomData,
    ops::{Deref, DerefMut},
    slice,
};

/// A block's shared memory. It dereferences to the struct `S`.
// A raw pointer, because each thread of the block has one.
pub struct Shared<S>(*mut S);

impl<S: fmt::Debug> fmt::Debug for Shared<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        S::fmt(self, f)
    }
}

impl<S> Deref for Shared<S> {
    type Target = S;

    #[inline(always)]
    fn deref(&self) -> &S {
        // SAFETY: the block's other threads run only in calls that borrow the block mutably.
        unsafe { &*self.0 }
    }
}

impl<S> DerefMut for Shared<S> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut S {
        // SAFETY: as for `deref`.
        unsafe { &mut *self.0 }
    }
}

device_layout!([S: Typed] Shared<S> => Shape::Same(TypeRef::of::<&mut S>()));

/// The size of an element of dynamic shared memory. Naming it checks the type.
struct Dynamic<T>(PhantomData<T>);

impl<T: Plain> Dynamic<T> {
    const SIZE: usize = {
        assert!(
            size_of::<T>() > 0,
            "dynamic shared memory takes no type of size zero"
        );
        assert!(
            align_of::<T>() <= 16,
            "dynamic shared memory is aligned to only 16 bytes"
        );
        assert!(
            !T::PADDED,
            "dynamic shared memory takes no type with padding"
        );
        size_of::<T>()
    };
}

impl<S> Block<S> {
    /// # Safety
    /// `shared` is the block's shared memory and outlives the handle. The handles of the block's
    /// threads run on one OS thread, which switches only where the running handle is borrowed mutably.
    #[inline(always)]
    pub(crate) unsafe fn new(shared: *mut S, thread: KernelThread) -> Self {
        let shared = Shared(shared);
        Self { shared, thread }
    }

    /// The memory that the launch's `dynamic_shared_bytes` asked for, as many `T` as fit. Its
    /// contents start out unspecified.
    #[inline(always)]
    pub fn dynamic_shared<T: Plain>(&mut self) -> &mut [T] {
        let memory = self.thread.block().dynamic_shared;
        // SAFETY: it is aligned and defined, any bits are a `T`, and it is borrowed like `Shared`.
        unsafe { slice::from_raw_parts_mut(memory.cast(), memory.len() / Dynamic::<T>::SIZE) }
    }
}

#[gpuca_fn(twin)]
impl<S> Block<S> {
    pub fn dynamic_shared<T: Plain>(&mut self) -> &mut [T] {
        let len = intrinsics::dynamic_shared_bytes() as usize / Dynamic::<T>::SIZE;
        // SAFETY: that many elements fit.
        unsafe { intrinsics::slice_at(intrinsics::dynamic_shared::<T>(), len) }
    }
}

/// Shared by all collectives on one type, so each ends with a barrier after its last read.
#[derive(DeviceType)]
struct Scratch<T> {
    warp_values: [T; MAX_WARPS],
}

/// One `T` for each warp, in shared memory. On the host it panics.
#[gpuca_fn]
pub(super) fn scratch<'a, T: DeviceType>() -> &'a mut [T; MAX_WARPS] {
    // SAFETY: only device code comes here, where the pointer is valid and references may alias.
    unsafe { &mut (*intrinsics::shared_scratch::<Scratch<T>>()).warp_values }
}
