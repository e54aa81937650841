//! What the generated entry point of a kernel calls on the host.

use super::{BlockPlace, HostBlock};
use crate::{
    Argument, Block, DeviceType, IndexRange, Items, Plain, Scatter, Tiles, backend::Width,
};
use std::{ptr, slice};

/// One thread of the block that is running.
#[derive(Clone, Copy)]
pub struct KernelThread {
    block: *const HostBlock<'static>,
    /// A copy, so that the compiler knows that no write of the kernel changes it.
    pub(crate) place: BlockPlace,
    pub(crate) index: u32,
    /// A constant wherever the kernel is inlined, which makes its ranges plain loops.
    width: Width,
}

impl KernelThread {
    #[inline(always)]
    pub(crate) fn block(&self) -> &HostBlock<'_> {
        // SAFETY: a thread exists only inside `run_threads`, which borrows the block.
        unsafe { &*self.block }
    }

    #[inline(always)]
    pub(crate) fn block_size(&self) -> [u32; 3] {
        match self.width {
            Width::Exact(size) => size,
            Width::Any { .. } => [1; 3],
        }
    }

    #[inline(always)]
    pub(crate) fn block_threads(&self) -> usize {
        let [x, y, z] = self.block_size();
        (x * y * z) as usize
    }

    /// This thread's part of the `len` indices from `start` that the grid shares.
    #[inline(always)]
    pub(crate) fn share(&self, start: usize, len: usize) -> IndexRange {
        let (block, blocks) = self.place.flat();
        match self.width {
            Width::Exact(_) => {
                let threads = self.block_threads();
                IndexRange::new(
                    start,
                    block * threads + self.index as usize,
                    len,
                    blocks.saturating_mul(threads),
                )
            }
            // One stretch for each block, which vectorises and streams through the cache.
            Width::Any { .. } => {
                let (each, extra) = (len / blocks, len % blocks);
                let first = block * each + block.min(extra);
                IndexRange::new(start, first, first + each + usize::from(block < extra), 1)
            }
        }
    }
}

/// Runs `kernel` for each thread of the block that has not started. While a thread waits at a
/// barrier, the executor calls this again on another fiber.
///
/// As far as the kernel is inlined, it uses the processor's vector instructions. That changes no
/// result, since Rust never fuses or reorders float operations. `width` is a closure so that it
/// stays a constant on the way.
///
/// # Safety
/// As [`HostEntry`](super::HostEntry) says, with `N` arguments and room for an `S`.
#[inline(always)]
pub unsafe fn run_threads<S: Plain, const N: usize>(
    block: &HostBlock<'_>,
    arguments: &[Argument<'_>],
    width: impl Fn() -> Width,
    kernel: impl Fn(&mut Block<S>, KernelThread, &[Argument<'_>; N]),
) {
    // SAFETY: the caller's promise. As an array, the compiler may read them ahead of the loop.
    let arguments = unsafe { arguments.as_array().unwrap_unchecked() };
    #[cfg(all(target_arch = "x86_64", not(target_feature = "avx2")))]
    if avx2::is_available() {
        // SAFETY: the processor has the features.
        return unsafe { avx2::thread_loop(block, arguments, width, kernel) };
    }
    thread_loop(block, arguments, width(), kernel);
}

#[inline(always)]
fn thread_loop<S, A>(
    block: &HostBlock<'_>,
    arguments: &A,
    width: Width,
    kernel: impl Fn(&mut Block<S>, KernelThread, &A),
) {
    let shared = block.shared.cast();
    let mut thread = KernelThread {
        block: ptr::from_ref(block).cast(),
        place: block.place,
        index: 0,
        width,
    };
    loop {
        if thread.block_threads() > 1 {
            thread.index = block.started.get();
            if thread.index as usize == thread.block_threads() {
                return;
            }
            block.started.set(thread.index + 1);
            block.running.set(thread.index);
        }
        kernel(&mut Block::new(shared, thread), thread, arguments);
        if thread.block_threads() == 1 {
            return;
        }
    }
}

#[cfg(all(target_arch = "x86_64", not(target_feature = "avx2")))]
mod avx2 {
    use super::{Block, HostBlock, KernelThread, Width};
    use std::{is_x86_feature_detected as has, sync::LazyLock};

    #[inline]
    pub fn is_available() -> bool {
        static AVAILABLE: LazyLock<bool> = LazyLock::new(|| {
            has!("avx2")
                && has!("fma")
                && has!("bmi1")
                && has!("bmi2")
                && has!("lzcnt")
                && has!("popcnt")
        });
        *AVAILABLE
    }

    #[target_feature(enable = "avx2,fma,bmi1,bmi2,lzcnt,popcnt")]
    pub fn thread_loop<S, A>(
        block: &HostBlock<'_>,
        arguments: &A,
        width: impl Fn() -> Width,
        kernel: impl Fn(&mut Block<S>, KernelThread, &A),
    ) {
        super::thread_loop(block, arguments, width(), kernel);
    }
}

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
