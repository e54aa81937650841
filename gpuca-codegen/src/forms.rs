//! The forms of a kernel at one width, and which of them a launch may run.
//!
//! - The *usual* form takes lengths, and the threads along `x`, to be below 2^31.
//! - The *general* form takes nothing for granted.
//! - An *unchecked* form has no check, and serves launches whose arguments prove that none fails.
//!
//! All give the same results and the same faults. All but the first are made when needed.

use std::{
    ops::Range,
    sync::{Mutex, OnceLock, PoisonError},
};

use gpuca_ir::{Builtin, Kernel, ParameterKind, Scalar};

use crate::{
    emit::{self, Source},
    optimise,
    prove::{Analysis, Input, Interval, Proofs, number},
};

/// The sum of two such numbers still fits into 32 bits.
const USUAL_LIMIT: u32 = i32::MAX as u32;

/// Unchecked forms differ in what they do in 32 bits.
const MAX_UNCHECKED_FORMS: usize = 3;

/// A proof takes tens of microseconds or more, so only so many are made and remembered.
const MAX_VERDICTS: usize = 64;

/// But a launch of this many threads outlasts its proof.
const THREADS_THAT_REPAY_ANY_PROOF: u64 = 1 << 23;

/// A kernel whose proofs fail this often, before one succeeds, has checks that depend on its data.
const MAX_FAILED_PROOFS: usize = 2;

/// A launch as the kernel sees it.
pub struct Packed<'a> {
    /// What runs.
    pub kernel: &'a Kernel,
    /// Of one run.
    pub blocks: [u32; 3],
    /// Not empty.
    pub runs: Range<u32>,
    /// Of each block.
    pub dynamic_shared_bytes: u32,
    /// From `Launch::pack_arguments`.
    pub arguments: &'a [u8],
}

/// `T` is a form once it is compiled. Each method takes what compiles one.
pub struct Forms<T, E> {
    threads: [u32; 3],
    analysis: Analysis,
    inputs: Vec<Input>,
    /// The lengths and the like on which the usual form's proofs rest.
    view_words: Vec<(usize, Scalar)>,
    usual_has_checks: bool,
    usual: T,
    general: OnceLock<Result<T, E>>,
    unchecked: [OnceLock<(Proofs, T)>; MAX_UNCHECKED_FORMS],
    verdicts: Mutex<Verdicts>,
}

#[derive(Default)]
struct Verdicts {
    /// The inputs of earlier launches, each with the unchecked form that it may run.
    known: Vec<(Vec<Interval>, Option<usize>)>,
    /// Those of the launch at hand. Kept, so that a look-up allocates nothing.
    inputs: Vec<Interval>,
}

/// The usual form at the default width.
pub fn usual_source(kernel: &Kernel) -> Source {
    let forms = Forms::new(kernel, emit::threads(kernel, None), Ok::<_, ()>);
    forms.expect("nothing is compiled").usual
}

impl<T, E: Clone> Forms<T, E> {
    /// Compiles the usual form for a block of these threads.
    pub fn new(
        kernel: &Kernel,
        threads: [u32; 3],
        compile: impl FnOnce(Source) -> Result<T, E>,
    ) -> Result<Self, E> {
        let analysis = Analysis::new(kernel, threads);
        let inputs: Vec<_> = analysis.inputs().collect();
        let view_words = inputs.iter().filter_map(|&input| match input {
            Input::Argument(offset, scalar) if is_in_view(kernel, offset) => Some((offset, scalar)),
            _ => None,
        });
        let view_words: Vec<_> = view_words.collect();
        let proofs = analysis.prove(|input| match input {
            Input::Argument(offset, scalar) if view_words.contains(&(offset, scalar)) => {
                Interval::between(0, USUAL_LIMIT.into())
            }
            _ => in_any_grid(input, most_usual_blocks(threads)),
        });
        Ok(Self {
            usual: compile(source(kernel, threads, &analysis, &proofs))?,
            usual_has_checks: proofs.checks_left > 0,
            general: OnceLock::new(),
            unchecked: Default::default(),
            verdicts: Mutex::default(),
            threads,
            analysis,
            inputs,
            view_words,
        })
    }

    /// The form that was compiled first.
    pub fn usual(&self) -> &T {
        &self.usual
    }

    /// The usual form if the launch may run it, and otherwise the general one.
    #[inline]
    pub fn checked(
        &self,
        packed: &Packed,
        compile: impl FnOnce(Source) -> Result<T, E>,
    ) -> Result<&T, E> {
        let is_small = |&(offset, scalar): &_| packed.bits(offset, scalar) <= USUAL_LIMIT.into();
        let threads_along_x = u64::from(packed.blocks[0]) * u64::from(self.threads[0]);
        if threads_along_x <= USUAL_LIMIT.into() && self.view_words.iter().all(is_small) {
            return Ok(&self.usual);
        }
        let general = self.general.get_or_init(|| {
            let proofs = self.analysis.prove(|input| in_any_grid(input, u32::MAX));
            compile(source(packed.kernel, self.threads, &self.analysis, &proofs))
        });
        general.as_ref().map_err(E::clone)
    }

    /// A form without checks, if the launch proves that it needs none, and the proof pays.
    pub fn unchecked(
        &self,
        packed: &Packed,
        compile: impl FnOnce(Source) -> Result<T, E>,
    ) -> Result<Option<&T>, E> {
        let mut verdicts = self.verdicts.lock().unwrap_or_else(PoisonError::into_inner);
        let Verdicts { known, inputs } = &mut *verdicts;
        let is_hopeless = known.len() >= MAX_FAILED_PROOFS && self.unchecked[0].get().is_none();
        if !self.usual_has_checks || is_hopeless {
            return Ok(None);
        }
        inputs.clear();
        inputs.extend(self.inputs.iter().map(|&input| packed.interval(input)));
        let verdict = match known.iter().find(|(earlier, _)| earlier == inputs) {
            Some(&(_, verdict)) => verdict,
            None => {
                if known.len() == MAX_VERDICTS {
                    if packed.threads(self.threads) < THREADS_THAT_REPAY_ANY_PROOF {
                        return Ok(None);
                    }
                    known.remove(0);
                }
                let verdict = self.find_unchecked(packed, compile)?;
                known.push((inputs.clone(), verdict));
                verdict
            }
        };
        Ok(verdict.and_then(|index| Some(&self.unchecked[index].get()?.1)))
    }

    /// Whether the launch's arguments prove that no check fails.
    pub fn cannot_fault(&self, packed: &Packed) -> bool {
        self.prove(packed).checks_left == 0
    }

    fn prove(&self, packed: &Packed) -> Proofs {
        self.analysis.prove(|input| packed.interval(input))
    }

    fn find_unchecked(
        &self,
        packed: &Packed,
        compile: impl FnOnce(Source) -> Result<T, E>,
    ) -> Result<Option<usize>, E> {
        let proofs = self.prove(packed);
        let suits = |slot: &OnceLock<(Proofs, T)>| {
            proofs.checks_left == 0 && slot.get().is_none_or(|(needed, _)| proofs.include(needed))
        };
        let index = self.unchecked.iter().position(suits);
        if let Some(slot) = index.map(|index| &self.unchecked[index])
            && slot.get().is_none()
        {
            let form = compile(source(packed.kernel, self.threads, &self.analysis, &proofs))?;
            slot.get_or_init(|| (proofs, form));
        }
        Ok(index)
    }
}

fn source(kernel: &Kernel, threads: [u32; 3], analysis: &Analysis, proofs: &Proofs) -> Source {
    let module = optimise::apply_proofs(&kernel.module, analysis, proofs);
    emit::emit(kernel, module, threads)
}

fn is_in_view(kernel: &Kernel, offset: usize) -> bool {
    let mut parameters = kernel.parameters.iter().zip(&kernel.parameters);
    parameters.any(|(slot, parameter)| {
        parameter.kind != ParameterKind::Value
            && (slot.offset..slot.offset + slot.size).contains(&offset)
    })
}

fn most_usual_blocks(threads: [u32; 3]) -> u32 {
    USUAL_LIMIT / threads[0]
}

/// What an input can be in a launch that has at most this many blocks along `x`.
fn in_any_grid(input: Input, blocks_along_x: u32) -> Interval {
    let most = |axis| {
        i128::from(if axis == 0 {
            blocks_along_x
        } else {
            u16::MAX.into()
        })
    };
    match input {
        Input::Argument(_, scalar) => Interval::of(scalar),
        Input::Builtin(Builtin::BlockIndex(axis)) => Interval::between(0, most(axis) - 1),
        Input::Builtin(Builtin::GridSize(axis)) => Interval::between(1, most(axis)),
        Input::Builtin(_) => Interval::of(Scalar::U32),
    }
}

impl Packed<'_> {
    /// Of all runs together.
    #[inline]
    pub fn threads(&self, block: [u32; 3]) -> u64 {
        let product = |[x, y, z]: [u32; 3]| u64::from(x) * u64::from(y) * u64::from(z);
        product(self.blocks) * product(block) * self.runs.len() as u64
    }

    #[inline]
    fn bits(&self, offset: usize, scalar: Scalar) -> u64 {
        let bytes = &self.arguments[offset..];
        match bytes.first_chunk() {
            Some(&word) => scalar.truncate(u64::from_le_bytes(word)),
            None => scalar
                .truncate((bytes.iter().rev()).fold(0, |bits, &byte| bits << 8 | u64::from(byte))),
        }
    }

    fn interval(&self, input: Input) -> Interval {
        let blocks = |axis: u8| i128::from(self.blocks[axis as usize]);
        match input {
            Input::Argument(offset, scalar) => {
                Interval::exactly(number(scalar, self.bits(offset, scalar)))
            }
            Input::Builtin(Builtin::BlockIndex(axis)) => Interval::between(0, blocks(axis) - 1),
            Input::Builtin(Builtin::GridSize(axis)) => Interval::exactly(blocks(axis)),
            Input::Builtin(Builtin::RunIndex) => {
                Interval::between(self.runs.start.into(), i128::from(self.runs.end) - 1)
            }
            Input::Builtin(Builtin::DynamicSharedBytes) => {
                Interval::exactly(self.dynamic_shared_bytes.into())
            }
            Input::Builtin(_) => Interval::of(Scalar::U32),
        }
    }
}

/// The IR of the most optimised variant that the launch may run with blocks of these threads.
pub fn optimised_for(packed: &Packed, threads: [u32; 3]) -> gpuca_ir::Module {
    let analysis = Analysis::new(packed.kernel, threads);
    let proofs = analysis.prove(|input| packed.interval(input));
    let module = optimise::apply_proofs(&packed.kernel.module, &analysis, &proofs);
    optimise::finish(module, threads.iter().product())
}
