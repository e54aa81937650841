//! Large copies between pageable host memory and a GPU, in pieces through a little pinned memory.
//!
//! Pinning memory for one copy takes twenty times as long as the copy. The driver's own staging
//! uses one core, and holds up the runtime's other threads meanwhile.

use gpuca::{Buffer, Plain, Runtime};
use rayon::prelude::*;

use crate::Result;
use crate::huge_pages::on_huge_pages;

/// The bytes of a piece. Smaller ones lose their time in waking threads and at the runtime's lock.
pub const STAGE_BYTES: usize = 8 << 20;
const BYTES_PER_THREAD: usize = 1 << 20;

/// Whether a copy of this size is faster in stages. Only a device that queues work lies beyond a bus.
pub(crate) fn pays(rt: &Runtime, bytes: usize) -> bool {
    bytes >= STAGE_BYTES / 8 && rt.device().capabilities().queues_work
}

/// As [`Runtime::upload`]. Several cores fill each piece.
pub fn upload_staged<T: Plain + Send + Sync>(rt: &Runtime, values: &[T]) -> Result<Buffer<T>> {
    let len = STAGE_BYTES / size_of::<T>();
    let share = BYTES_PER_THREAD / size_of::<T>();
    let mut buffer = rt.uninitialized(values.len())?;
    let mut stage = rt.pinned_uninitialized(len)?;
    for (piece, mut target) in values.chunks(len).zip(buffer.chunks_mut(len)?) {
        (stage.write()?[..piece.len()].par_chunks_mut(share))
            .zip(piece.par_chunks(share))
            .for_each(|(to, from)| to.copy_from_slice(from));
        rt.copy(&stage.part(..piece.len())?, &mut target)?;
    }
    Ok(buffer)
}

/// As [`Buffer::to_vec`], with the copies on the stream `rt`.
pub fn download_staged<T: Plain>(rt: &Runtime, buffer: &Buffer<T>) -> Result<Vec<T>> {
    let len = STAGE_BYTES / size_of::<T>();
    let mut values = on_huge_pages(Vec::with_capacity(buffer.len()));
    let mut stage = rt.pinned_uninitialized(len)?;
    for start in (0..buffer.len()).step_by(len) {
        let piece = buffer.part(start..buffer.len().min(start + len))?;
        rt.copy(&piece, &mut stage.part_mut(..piece.len())?)?;
        values.extend_from_slice(&stage.read()?[..piece.len()]);
    }
    Ok(values)
}
