//! The variant of a streaming kernel in which each thread takes consecutive items.

use gpuca_ir::{Builtin, Kernel, ParameterKind};

use super::{Packed, Variant, launch::in_any_grid, unchecked::Unchecked};
use crate::{
    passes::vectorise::{items_per_thread, vectorise},
    prove::{Analysis, Input, Interval},
};

/// `T` is the variant once it is compiled.
pub struct Vectorised<T> {
    kernel: Kernel,
    items_per_thread: u32,
    unchecked: Unchecked<T>,
}

impl<T> Vectorised<T> {
    /// `None` unless the kernel reads its slices only at its own items' indices. Even with one item
    /// a thread, the variant saves the index arithmetic of a general grid.
    pub fn new(kernel: &Kernel, threads: [u32; 3]) -> Option<Self> {
        let items_per_thread = items_per_thread(kernel)?;
        let kernel = vectorise(kernel, items_per_thread);
        streams(&kernel, items_per_thread).then(|| Self {
            unchecked: Unchecked::new(Analysis::new(&kernel, threads), threads),
            kernel,
            items_per_thread,
        })
    }

    /// How many consecutive items each thread takes.
    pub fn items_per_thread(&self) -> u32 {
        self.items_per_thread
    }

    /// The variant for this many blocks, if the arguments prove that none of its checks fails.
    ///
    /// The blocks have fewer than 2^32 threads together, each `Items` and each slice has an element
    /// for each item that they take, and all buffers are aligned to
    /// [`VECTOR_BYTES`](super::VECTOR_BYTES).
    pub fn get<E>(
        &self,
        blocks: u32,
        arguments: &[u8],
        compile: impl FnOnce(Variant) -> Result<T, E>,
    ) -> Result<Option<&T>, E> {
        let packed = Packed {
            kernel: &self.kernel,
            blocks: [blocks, 1, 1],
            runs: 0..1,
            dynamic_shared_bytes: 0,
            arguments,
        };
        self.unchecked.get(&packed, true, compile)
    }
}

/// Whether the first thread passes all checks with slices that hold only its own items. It is an
/// estimate: each launch proves its own checks.
fn streams(kernel: &Kernel, items: u32) -> bool {
    let is_in_slice = |offset| {
        let mut slices = (kernel.parameters.iter()).filter(|one| one.kind == ParameterKind::Slice);
        slices.any(|slice| (slice.offset..slice.offset + slice.size).contains(&offset))
    };
    let proofs = Analysis::new(kernel, [1; 3]).prove(|input| match input {
        Input::Argument(offset, _) if is_in_slice(offset) => Interval::exactly(items.into()),
        Input::Builtin(Builtin::BlockIndex(_)) => Interval::exactly(0),
        _ => in_any_grid(input, 1),
    });
    proofs.checks_left == 0
}
