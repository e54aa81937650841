//! A buffer of which each element goes to one thread.

#![allow(unsafe_code)]

use super::{IndexRange, position};
use crate::{host::KernelThread, intrinsics};
use gpuca_macros::{DeviceType, gpuca_fn, gpuca_role};
use std::{fmt, marker::PhantomData};

/// A kernel parameter that gives each element of a buffer to exactly one thread.
///
/// It yields this thread's `(index, &mut element)`, and [`zip`](Self::zip) lines it up with a slice
/// or another `Items`. What would depend on which thread has which element, such as `enumerate`,
/// `skip` or leaving the loop early, is refused at the launch. The host passes `&mut buffer`.
///
/// ```
/// # use gpuca::prelude::*;
/// struct Squares;
///
/// #[gpuca_kernel(Squares, default_kernel)]
/// fn squares(squares: Items<usize>) {
///     for (i, square) in squares {
///         *square = i * i;
///     }
/// }
///
/// # let rt = Runtime::from_env()?;
/// let mut squares = rt.uninitialized(4)?;
/// Squares::run_kernel_call_interface(&rt, Grid::items(4), &mut squares)?;
/// assert_eq!(squares.to_vec()?, [0, 1, 4, 9]);
/// # Ok::<(), gpuca::Error>(())
/// ```
#[derive(DeviceType)]
#[repr(C)]
pub struct Items<'a, T> {
    data: *mut T,
    /// The elements of one run.
    len: usize,
    first_run: usize,
    /// On the device, how far this thread's next element is from its first.
    passed: usize,
    #[gpuca(host_only)]
    indices: IndexRange,
    #[gpuca(host_only)]
    borrow: PhantomData<&'a mut [T]>,
}

impl<T> fmt::Debug for Items<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Items")
            .field("len", &self.len)
            .finish_non_exhaustive()
    }
}

#[gpuca_fn]
impl<T> Items<'_, T> {
    /// The number of elements, of all threads together. In a run range, of one run.
    #[inline(always)]
    #[gpuca_role(ItemsLen)]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no elements for any thread.
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }
}

impl<T> Items<'_, T> {
    /// # Safety
    /// The buffer has `len` elements for each run, and each thread makes only one `Items` of it.
    #[inline(always)]
    pub(crate) unsafe fn new(
        data: *mut T,
        len: usize,
        first_run: usize,
        thread: KernelThread,
    ) -> Self {
        let start = (thread.place.run as usize - first_run) * len;
        Self {
            data,
            len,
            first_run,
            passed: 0,
            indices: thread.share(start, len),
            borrow: PhantomData,
        }
    }
}

impl<'a, T> Iterator for Items<'a, T> {
    type Item = (usize, &'a mut T);

    #[inline(always)]
    fn next(&mut self) -> Option<(usize, &'a mut T)> {
        let index = self.indices.next()?;
        // SAFETY: the index is in the buffer, and no other thread or call gets it.
        Some((index, unsafe { &mut *self.data.add(index) }))
    }
}

#[gpuca_fn(twin)]
impl<'a, T> Iterator for Items<'a, T> {
    type Item = (usize, &'a mut T);

    #[gpuca_role(Next(gpuca_ir::Sequence::Items))]
    fn next(&mut self) -> Option<(usize, &'a mut T)> {
        let offset = position::thread_in_grid() + self.passed;
        if offset >= self.len {
            return None;
        }
        self.passed += position::grid_threads();
        let index = (intrinsics::run_index() as usize - self.first_run) * self.len + offset;
        // SAFETY: as on the host.
        Some((index, unsafe { &mut *self.data.add(index) }))
    }
}
