//! The block's collectives that follow from the primitives.

use crate::{describe::DeviceType, device::Block};
use gpuca_macros::{gpuca_fn, gpuca_role};
use std::ops::Add;

/// Collectives of a block. All its threads must make the same call, and each is also a barrier.
#[gpuca_fn]
impl<S> Block<S> {
    /// Whether any thread passes `true`.
    #[inline(always)]
    #[track_caller]
    #[gpuca_role(BlockVote)]
    pub fn any(&mut self, vote: bool) -> bool {
        self.count(vote) != 0
    }

    /// Whether every thread passes `true`.
    #[inline(always)]
    #[track_caller]
    #[gpuca_role(BlockVote)]
    pub fn all(&mut self, vote: bool) -> bool {
        self.count(!vote) == 0
    }

    /// The sum over the block.
    #[inline(always)]
    #[track_caller]
    #[gpuca_role(BlockSum)]
    pub fn sum<T: DeviceType + Add<Output = T>>(&mut self, value: T) -> T {
        self.reduce(value, |left: T, right: T| left + right)
    }

    /// The sum up to and including this thread, and that over the block.
    #[inline(always)]
    #[track_caller]
    #[gpuca_role(BlockPrefixSum)]
    pub fn inclusive_sum<T: DeviceType + Add<Output = T>>(&mut self, value: T) -> (T, T) {
        self.inclusive_scan(value, |left: T, right: T| left + right)
    }

    /// The sum of the threads before this one, and that over the block.
    ///
    /// ```
    /// # use gpuca::prelude::*;
    /// # struct Example;
    /// #[gpuca_kernel(Example, default_kernel, threads = 4)]
    /// fn offsets(block: &mut Block, values: Scatter<u32>) {
    ///     let thread = block.thread_index();
    ///     let (before, _total) = block.exclusive_sum(values.get(thread));
    ///     values.set(thread, before);
    /// }
    /// # let rt = Runtime::from_env()?;
    ///
    /// let mut values = rt.upload(&[3, 0, 4, 1])?;
    /// Example::run_kernel_call_interface(&rt, Grid::blocks(1), &mut values)?;
    /// assert_eq!(values.to_vec()?, [0, 3, 3, 7]);
    /// # Ok::<(), gpuca::Error>(())
    /// ```
    #[inline(always)]
    #[track_caller]
    #[gpuca_role(BlockPrefixSum)]
    pub fn exclusive_sum<T: DeviceType + Add<Output = T> + Default>(&mut self, value: T) -> (T, T) {
        self.exclusive_scan(value, T::default(), |left: T, right: T| left + right)
    }

    /// The value of one thread, which all must name alike.
    ///
    /// # Panics
    ///
    /// If the block has no such thread.
    #[inline(always)]
    #[track_caller]
    #[gpuca_role(BlockBroadcast)]
    pub fn broadcast<T: DeviceType>(&mut self, value: T, thread: usize) -> T {
        let size = self.size();
        assert!(
            thread < size,
            "cannot broadcast from thread {thread} in a block of {size}"
        );
        self.value_of_thread(value, thread)
    }
}
