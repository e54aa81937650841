//! The variants of a kernel at one block size. All give the same results and the same faults.

mod choice;

use gpuca_ir::{Kernel, LocalId, Module, Scalar, on_deep_stack};

pub use self::choice::{Choice, Variants};
use crate::{
    analysis::needs::Needs,
    build,
    launch::{self, Packed},
    passes,
    prove::{Assuming, Expectations, Guards, Prover},
};

/// The variants that are known before any launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Has every guard that a correct launch is likely to keep.
    Usual,
    /// The same, and each thread does the work of several. Only light kernels have it.
    Coarsened,
    /// Has no guard.
    General,
}

impl Kind {
    /// Every kind.
    pub const ALL: [Self; 3] = [Self::Usual, Self::Coarsened, Self::General];
}

/// A kernel after all passes.
#[derive(Debug)]
pub struct Variant {
    /// Its parameters are the original's, and then the derived arguments of a [`Choice`].
    pub kernel: Kernel,
    /// The only block size that it may run with.
    pub threads: [u32; 3],
    /// Each of its blocks does the work of so many of the launch's, along `x`.
    pub coarsening: u32,
    guards: Guards,
}

impl Variant {
    /// The variant of this kind at the default width, if the kernel has one.
    pub fn of(kernel: &Kernel, kind: Kind) -> Option<Self> {
        Optimiser::new(kernel, kernel.block_size(None)).of_kind(kind)
    }

    /// The usual variant at the default width.
    pub fn usual(kernel: &Kernel) -> Self {
        Self::of(kernel, Kind::Usual).expect("every kernel has one")
    }

    /// The variant with just the guards that this launch keeps.
    pub fn tailored(
        kernel: &Kernel,
        threads: [u32; 3],
        launch: &Packed,
        may_coarsen: bool,
    ) -> Self {
        Optimiser::new(kernel, threads).variant(Assuming::As(launch), may_coarsen)
    }

    /// Whether the launch keeps its guards.
    pub fn serves(&self, launch: &Packed) -> bool {
        self.guards.test(launch).is_ok()
    }

    /// Whether any check is left, if only in a loop's checked copy.
    pub fn has_checks(&self) -> bool {
        Needs::of_functions(&self.kernel.module)
            .pop()
            .is_some_and(|needs| needs.faults)
    }

    /// Compiles the derived arguments in, which leaves the original's parameters.
    fn bound_to(mut self, launch: &Packed) -> Kernel {
        let derived = self.guards.test(launch).expect("it serves the launch");
        let (word, entry) = (
            self.kernel.module.scalar_type(Scalar::U32),
            self.kernel.module.entry_mut(),
        );
        entry.parameter_count -= derived.len();
        let values = (entry.parameter_count as u32..)
            .zip(derived)
            .map(|(local, value)| {
                let place = build::local(LocalId(local), word);
                build::assign(place, build::constant(value.into(), word), entry.location)
            });
        entry.body.splice(..0, values.collect::<Vec<_>>());
        self.kernel.parameters.truncate(entry.parameter_count);
        self.kernel
    }

    pub(crate) fn describe_guards(&self) -> Vec<String> {
        (self.guards).describe(&|input| launch::input_name(&self.kernel, input))
    }
}

/// The IR that a GPU would run if this launch were large. Its grid has blocks to spare if it is
/// coarsened.
pub fn optimised_for(kernel: &Kernel, threads: [u32; 3], launch: &Packed) -> Module {
    /// With fewer, coarsening would hide every race between blocks.
    const MIN_COARSENED_BLOCKS: u32 = 8;
    Variant::tailored(
        kernel,
        threads,
        launch,
        launch.blocks[0] >= MIN_COARSENED_BLOCKS,
    )
    .bound_to(launch)
    .module
}

/// A kernel after the passes that all its variants share.
struct Optimiser {
    prepared: Kernel,
    threads: [u32; 3],
    expectations: Expectations,
}

impl Optimiser {
    fn new(kernel: &Kernel, threads: [u32; 3]) -> Self {
        let mut prepared = kernel.clone();
        on_deep_stack(|| passes::prepare(&mut prepared.module, threads));
        Self {
            prepared,
            threads,
            expectations: Expectations::of(kernel, threads),
        }
    }

    fn of_kind(&self, kind: Kind) -> Option<Variant> {
        match kind {
            Kind::Usual => Some(self.variant(Assuming::Likely, false)),
            // This spares the largest kernels a second run of every pass.
            Kind::Coarsened if passes::uses_shared_memory(&self.prepared.module) => None,
            Kind::Coarsened => {
                Some(self.variant(Assuming::Likely, true)).filter(|one| one.coarsening > 1)
            }
            Kind::General => Some(self.variant(Assuming::Nothing, false)),
        }
    }

    fn variant(&self, assuming: Assuming, may_coarsen: bool) -> Variant {
        let (mut kernel, mut prover) = (self.prepared.clone(), Prover::new(assuming));
        let (threads, expectations) = (self.threads, self.expectations);
        let coarsening = on_deep_stack(|| {
            passes::optimise(&mut kernel, threads, expectations, &mut prover, may_coarsen)
        });
        Variant {
            kernel,
            threads,
            coarsening,
            guards: prover.into_guards(),
        }
    }
}
