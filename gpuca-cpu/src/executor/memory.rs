//! Parallel copies and fills, and the memory of a block.

use super::pool::WorkerPool;
use crate::heap::pointer;
use std::{
    alloc::Layout,
    ops::Range,
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
};

/// Copies and fills are shared out in pieces of this many bytes, which take about as long as a
/// helper takes to wake.
const PIECE: usize = 256 << 10;

/// # Safety
/// The ranges are valid and disjoint, and nothing else uses the destination.
pub unsafe fn copy(pool: &WorkerPool, source: u64, destination: u64, bytes: usize) {
    in_pieces(pool, bytes, |piece| {
        let [from, to] =
            [source, destination].map(|start| pointer::<u8>(start + piece.start as u64));
        // SAFETY: the caller's promise.
        unsafe { to.copy_from_nonoverlapping(from, piece.len()) }
    });
}

/// # Safety
/// The range is valid, and nothing else uses it.
pub unsafe fn zero(pool: &WorkerPool, destination: u64, bytes: usize) {
    in_pieces(pool, bytes, |piece| {
        // SAFETY: the caller's promise.
        unsafe {
            pointer::<u8>(destination)
                .add(piece.start)
                .write_bytes(0, piece.len())
        }
    });
}

fn in_pieces(pool: &WorkerPool, bytes: usize, work: impl Fn(Range<usize>) + Sync) {
    let next = AtomicUsize::new(0);
    pool.run(bytes / PIECE, &|| {
        loop {
            let start = next.fetch_add(PIECE, Relaxed);
            if start >= bytes {
                return;
            }
            work(start..bytes.min(start + PIECE));
        }
    });
}

/// Zeroed bytes at any alignment, for shared memory and for the operands of a collective.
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
