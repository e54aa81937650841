//! A launch's arguments as the parameters of a kernel.

use super::KernelThread;
use crate::{Argument, DeviceType, Items, Plain, Scatter, Tiles};
use std::{ptr, slice};

/// An argument as the kernel's parameter. Each borrows the argument, so no view is `'static`.
///
/// The caller promises that the argument was validated for a parameter of that kind and type,
/// that it addresses host memory, and that each thread takes it once.
#[doc(hidden)]
#[allow(clippy::missing_safety_doc)]
impl Argument<'_> {
    #[inline(always)]
    fn pointer<T>(&self, word: usize) -> *mut T {
        ptr::with_exposed_provenance_mut(self.words[word] as usize)
    }

    #[inline(always)]
    fn count(&self, word: usize) -> usize {
        self.words[word] as usize
    }

    #[inline(always)]
    pub unsafe fn as_value<T: DeviceType>(&self) -> T {
        // SAFETY: the caller's promise.
        unsafe { self.value_unchecked() }
    }

    #[inline(always)]
    pub unsafe fn as_reference<T: DeviceType>(&self) -> &T {
        // SAFETY: the caller's promise; nothing writes the buffer during the launch.
        unsafe { &*self.pointer(0) }
    }

    #[inline(always)]
    pub unsafe fn as_slice<T: DeviceType>(&self) -> &[T] {
        // SAFETY: as above.
        unsafe { slice::from_raw_parts(self.pointer(0), self.count(1)) }
    }

    #[inline(always)]
    pub unsafe fn as_items<T: DeviceType>(&self, thread: KernelThread) -> Items<'_, T> {
        Items::new(self.pointer(0), self.count(1), self.count(2), thread)
    }

    #[inline(always)]
    pub unsafe fn as_tiles<T: Plain>(&self, thread: KernelThread) -> Tiles<'_, T> {
        let offsets = match self.count(3) {
            0 => &[],
            // SAFETY: the caller's promise; nothing writes the table during the launch.
            len => unsafe { slice::from_raw_parts(self.pointer(2), len) },
        };
        Tiles::new(
            self.pointer(0),
            self.count(1),
            offsets,
            [self.count(4), self.count(5), self.count(6), self.count(7)],
            thread.place,
        )
    }

    #[inline(always)]
    pub unsafe fn as_scatter<T: Plain>(&self) -> Scatter<'_, T> {
        Scatter::new(self.pointer(0), self.count(1))
    }
}
