//! The CPU's device memory, which is the heap.

use super::crew::Crew;
use gpuca_core::backend::{ALLOCATION_ALIGN, Allocation, MemoryKind};
use std::{
    alloc::{self, Layout},
    ops::Range,
    ptr::{self, NonNull},
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
};

/// Copies and fills are shared out in pieces of this many bytes.
const PIECE: usize = 2 << 20;

pub fn pointer<T>(address: u64) -> *mut T {
    ptr::with_exposed_provenance_mut(address as usize)
}

/// Aligned by hand, because only at a small alignment does the allocator hand out zeroed pages
/// without touching them. The true start is kept just before the aligned one.
fn layout(bytes: usize) -> Option<Layout> {
    Layout::from_size_align(bytes.checked_add(ALLOCATION_ALIGN)?, align_of::<*mut u8>()).ok()
}

pub fn allocate(bytes: usize, kind: MemoryKind) -> Option<Allocation> {
    // SAFETY: the layout is not empty, and has room for the padding, which holds a pointer.
    let aligned = unsafe {
        let start = NonNull::new(alloc::alloc_zeroed(layout(bytes)?))?;
        let aligned = start.add(ALLOCATION_ALIGN - start.addr().get() % ALLOCATION_ALIGN);
        aligned.cast().sub(1).write(start);
        aligned
    };
    advise_huge_pages(aligned, bytes);
    Some(Allocation {
        address: aligned.expose_provenance().get() as u64,
        bytes,
        kind,
        host: Some(aligned),
    })
}

/// Large pages make the first touch of a large buffer cheaper, and scattered accesses too.
#[cfg(target_os = "linux")]
fn advise_huge_pages(start: NonNull<u8>, bytes: usize) {
    const HUGE_PAGE: usize = 2 << 20;
    let skipped = start.addr().get().wrapping_neg() % HUGE_PAGE;
    let covered = bytes.saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
    if covered > 0 {
        // SAFETY: the advice is for a part of the allocation, and changes no contents. It may fail.
        unsafe {
            libc::madvise(
                start.as_ptr().add(skipped).cast(),
                covered,
                libc::MADV_HUGEPAGE,
            )
        };
    }
}

#[cfg(not(target_os = "linux"))]
fn advise_huge_pages(_: NonNull<u8>, _: usize) {}

/// # Safety
/// It came from `allocate`, and nothing uses it any more.
pub unsafe fn free(allocation: Allocation) {
    let layout = layout(allocation.bytes).expect("it was allocated with this layout");
    // SAFETY: the caller's promise; `allocate` left the start there.
    unsafe { alloc::dealloc(pointer::<*mut u8>(allocation.address).sub(1).read(), layout) }
}

/// # Safety
/// The ranges are valid and disjoint, and nothing else uses the destination.
pub unsafe fn copy(crew: &Crew, source: u64, destination: u64, bytes: usize) {
    in_pieces(crew, bytes, |piece| {
        let [from, to] =
            [source, destination].map(|start| pointer::<u8>(start + piece.start as u64));
        // SAFETY: the caller's promise.
        unsafe { to.copy_from_nonoverlapping(from, piece.len()) }
    });
}

/// # Safety
/// The range is valid, and nothing else uses it.
pub unsafe fn zero(crew: &Crew, destination: u64, bytes: usize) {
    in_pieces(crew, bytes, |piece| {
        // SAFETY: the caller's promise.
        unsafe {
            pointer::<u8>(destination)
                .add(piece.start)
                .write_bytes(0, piece.len())
        }
    });
}

fn in_pieces(crew: &Crew, bytes: usize, work: impl Fn(Range<usize>) + Sync) {
    let next = AtomicUsize::new(0);
    crew.share(bytes / PIECE, &|| {
        loop {
            let start = next.fetch_add(PIECE, Relaxed);
            if start >= bytes {
                return;
            }
            work(start..bytes.min(start + PIECE));
        }
    });
}

/// Zeroed bytes at any alignment, for shared memory and for what threads bring to a collective.
#[derive(Default)]
pub struct Scratch(Vec<u8>);

impl Scratch {
    /// Room for the layout. It stays where it is for as long as the layouts asked for do not grow.
    pub fn room(&mut self, layout: Layout) -> *mut u8 {
        if self.0.len() < layout.size() + layout.align() {
            self.0 = vec![0; layout.size() + layout.align()];
        }
        let start = self.0.as_mut_ptr();
        start.wrapping_add(start.addr().wrapping_neg() & (layout.align() - 1))
    }
}
