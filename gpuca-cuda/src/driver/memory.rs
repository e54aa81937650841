//! Memory from the driver. The runtime pools it.

use std::ptr::{self, NonNull};

use gpuca_runtime::{
    Result,
    backend::{Allocation, MemoryKind},
};

use super::{
    gpu::Gpu,
    sys::{self, Status},
};

/// Gives `None` if there is no room.
pub fn allocate(gpu: &Gpu, bytes: usize, kind: MemoryKind) -> Result<Option<Allocation>> {
    let _current = gpu.enter()?;
    let (mut address, mut host) = (0, ptr::null_mut());
    let status = match kind {
        MemoryKind::Device => sys::cuMemAlloc_v2(&mut address, bytes),
        MemoryKind::Host => sys::cuMemHostAlloc(&mut host, bytes, sys::HOST_PORTABLE_AND_MAPPED),
    };
    if status == Status::OUT_OF_MEMORY {
        return Ok(None);
    }
    status.or_cannot(&format!("allocate {bytes} bytes"))?;
    let host = NonNull::new(host);
    Ok(Some(Allocation {
        // With unified addressing, the GPU knows host memory by the host's address.
        address: host.map_or(address, |host| host.as_ptr() as u64),
        bytes,
        kind,
        host,
    }))
}

/// # Safety
/// It came from [`allocate`] on this GPU, and nothing uses it now or later.
pub unsafe fn free(gpu: &Gpu, allocation: Allocation) {
    gpu.release("free memory", || {
        // SAFETY: the caller's promise.
        unsafe {
            match allocation.host {
                Some(host) => sys::cuMemFreeHost(host.as_ptr()),
                None => sys::cuMemFree_v2(allocation.address),
            }
        }
    });
}

/// Whether the host memory is pinned, so that a copy reads it asynchronously instead of staging it
/// before it returns. A context must be current.
pub fn is_pinned(pointer: *const u8) -> bool {
    sys::cuMemHostGetFlags(&mut 0, pointer) == Status::SUCCESS
}
