//! The device memory of the `cpu` and `check` back ends, which is the host's heap. It starts as
//! zeros.

use gpuca_runtime::backend::{ALLOCATION_ALIGN, Allocation, MemoryKind};
use std::{
    alloc::{self, Layout},
    ptr::{self, NonNull},
};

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
