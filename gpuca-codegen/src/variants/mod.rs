//! The variants of a kernel at one block size, and which of them a launch may run.
//!
//! - The *usual* variant assumes that lengths, and the threads along `x`, are below 2^31.
//! - The *general* variant assumes nothing.
//! - An *unchecked* variant has no check, and serves launches whose arguments prove that none
//!   fails.
//! - A [*vectorised*](Vectorised) variant is an unchecked one whose threads take consecutive items.
//!
//! All give the same results and the same faults. All but the first are compiled on demand.

mod launch;
mod unchecked;
mod vectorised;

use std::sync::OnceLock;

use gpuca_ir::{Kernel, Module, ParameterKind, Scalar};

pub use self::{launch::Packed, vectorised::Vectorised};
use self::{launch::in_any_grid, unchecked::Unchecked};
pub use crate::passes::vectorise::VECTOR_BYTES;
use crate::{
    passes,
    prove::{Analysis, Input, Interval, Proofs},
};

/// The usual variant's limit on lengths and threads. The sum of two such numbers fits into 32 bits.
const USUAL_LIMIT: u32 = i32::MAX as u32;

/// A launch of this many threads takes longer than any proof.
const THREADS_THAT_REPAY_ANY_PROOF: u64 = 1 << 23;

/// A kernel after all passes.
#[derive(Debug)]
pub struct Variant {
    /// The optimised kernel, with the parameters of the original.
    pub kernel: Kernel,
    /// The only block size that it may run with.
    pub threads: [u32; 3],
}

impl Variant {
    /// The usual variant at the default width.
    pub fn usual(kernel: &Kernel) -> Self {
        let Ok(variants) = Variants::new(
            kernel,
            kernel.block_size(None),
            Ok::<_, std::convert::Infallible>,
        );
        variants.usual
    }

    fn new(kernel: &Kernel, threads: [u32; 3], analysis: &Analysis, proofs: &Proofs) -> Self {
        let module = passes::optimise(&kernel.module, threads.iter().product(), analysis, proofs);
        Self {
            kernel: kernel.with_module(module),
            threads,
        }
    }
}

/// The IR, optimised with everything that this launch's arguments prove, for this block size.
pub fn optimised_for(packed: &Packed, threads: [u32; 3]) -> Module {
    let analysis = Analysis::new(packed.kernel, threads);
    let proofs = analysis.prove(|input| packed.interval(input));
    Variant::new(packed.kernel, threads, &analysis, &proofs)
        .kernel
        .module
}

/// The compiled variants of a kernel. `T` is a compiled variant, and `E` the compiler's error. Each
/// method takes the function that compiles.
pub struct Variants<T, E> {
    /// The offsets and types of the packed arguments, such as lengths, that the usual variant
    /// assumes to be at most `USUAL_LIMIT`.
    view_words: Vec<(usize, Scalar)>,
    usual_has_checks: bool,
    usual: T,
    general: OnceLock<Result<T, E>>,
    unchecked: Unchecked<T>,
}

impl<T, E: Clone> Variants<T, E> {
    /// Compiles the usual variant for a block of these threads.
    pub fn new(
        kernel: &Kernel,
        threads: [u32; 3],
        compile: impl FnOnce(Variant) -> Result<T, E>,
    ) -> Result<Self, E> {
        let analysis = Analysis::new(kernel, threads);
        let view_words = analysis.inputs().filter_map(|input| match input {
            Input::Argument(offset, scalar) if is_in_view(kernel, offset) => Some((offset, scalar)),
            _ => None,
        });
        let view_words: Vec<_> = view_words.collect();
        let proofs = analysis.prove(|input| match input {
            Input::Argument(offset, scalar) if view_words.contains(&(offset, scalar)) => {
                Interval::between(0, USUAL_LIMIT.into())
            }
            _ => in_any_grid(input, USUAL_LIMIT / threads[0]),
        });
        Ok(Self {
            view_words,
            usual_has_checks: proofs.checks_left > 0,
            usual: compile(Variant::new(kernel, threads, &analysis, &proofs))?,
            general: OnceLock::new(),
            unchecked: Unchecked::new(analysis, threads),
        })
    }

    /// The variant that was compiled first.
    pub fn usual(&self) -> &T {
        &self.usual
    }

    /// The usual variant if the launch may run it, and otherwise the general one.
    #[inline]
    pub fn checked(
        &self,
        packed: &Packed,
        compile: impl FnOnce(Variant) -> Result<T, E>,
    ) -> Result<&T, E> {
        let Unchecked {
            analysis, threads, ..
        } = &self.unchecked;
        let is_small = |&(offset, scalar): &_| packed.bits(offset, scalar) <= USUAL_LIMIT.into();
        let threads_along_x = u64::from(packed.blocks[0]) * u64::from(threads[0]);
        if threads_along_x <= USUAL_LIMIT.into() && self.view_words.iter().all(is_small) {
            return Ok(&self.usual);
        }
        let general = self.general.get_or_init(|| {
            let proofs = analysis.prove(|input| in_any_grid(input, u32::MAX));
            compile(Variant::new(packed.kernel, *threads, analysis, &proofs))
        });
        general.as_ref().map_err(E::clone)
    }

    /// A variant without checks, if the launch proves that it needs none and is worth the proof's
    /// cost.
    pub fn unchecked(
        &self,
        packed: &Packed,
        compile: impl FnOnce(Variant) -> Result<T, E>,
    ) -> Result<Option<&T>, E> {
        if !self.usual_has_checks {
            return Ok(None);
        }
        let is_large = packed.threads(self.unchecked.threads) >= THREADS_THAT_REPAY_ANY_PROOF;
        self.unchecked.get(packed, is_large, compile)
    }

    /// Whether the launch's arguments prove that no check fails.
    pub fn cannot_fault(&self, packed: &Packed) -> bool {
        self.unchecked.prove(packed).checks_left == 0
    }
}

fn is_in_view(kernel: &Kernel, offset: usize) -> bool {
    let mut views = (kernel.parameters.iter()).filter(|one| one.kind != ParameterKind::Value);
    views.any(|view| (view.offset..view.offset + view.size).contains(&offset))
}
