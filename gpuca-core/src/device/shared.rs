//! Raw access to the memory that a block's threads share: static and dynamic shared memory, the
//! collectives' scratch space on a device, and the values that a rendezvous exchanges on the host.

#![allow(unsafe_code)]

use super::{Block, WARP_SIZE, collectives::MAX_WARPS};
use crate::{
    describe::{DeviceType, Plain, Shape, TypeRef, Typed, device_layout},
    host::{Group, KernelThread, Rendezvous, Suspension},
    intrinsics,
};
use gpuca_macros::{DeviceType, gpuca_fn};
use std::{
    alloc::Layout,
    fmt,
    marker::PhantomData,
    ops::{Deref, DerefMut},
    panic::Location,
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

    /// A barrier of the block or the warp, on the host, at which each thread deposits a value. The
    /// last to arrive runs `combine` on all of them, in thread order, and each thread gets back its
    /// own element. `combine` must not reach a barrier.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn rendezvous<T: Copy>(
        &mut self,
        group: Group,
        mut value: T,
        combine: impl FnOnce(&mut [T], &mut Self),
    ) -> T {
        let thread = self.thread;
        if self.size() == 1 {
            combine(slice::from_mut(&mut value), self);
            return value;
        }
        let (place, count) = match group {
            Group::Block => (self.thread_index(), self.size()),
            Group::Warp => (
                self.lane(),
                WARP_SIZE.min(self.size() - self.warp_index() * WARP_SIZE),
            ),
        };
        let rendezvous = Rendezvous {
            group,
            thread: thread.index,
            value: typeid::of::<T>(),
            layout: Layout::new::<T>(),
            location: Location::caller(),
        };
        let (values, is_last) = thread.block().scheduler.arrive(&rendezvous);
        let values = values.cast::<T>();
        // SAFETY: the scheduler gives an array with a `T` for each thread of the group.
        unsafe { values.add(place).write(value) };
        if is_last {
            // SAFETY: every thread has written its `T`, and the others are waiting.
            combine(unsafe { slice::from_raw_parts_mut(values, count) }, self);
        }
        thread.block().suspend(Suspension::Parked);
        // SAFETY: the array is valid until this thread arrives at another rendezvous.
        unsafe { values.add(place).read() }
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
