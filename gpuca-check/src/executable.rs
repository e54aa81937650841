//! Chooses the bytecode that a run interprets: of the lowered IR, or of the optimised IR.
//!
//! Optimised IR rests on proofs about one launch's sizes and arguments. So each block size, grid
//! and set of arguments has a variant of its own, which is compiled when a run first needs it.

use crate::{
    bytecode::Bytecode,
    compile::{Rounding, compile, compile_variant},
    frame::ARGUMENTS,
    job::Job,
    plan::Plan,
};
use gpuca_codegen::{Packed, optimised_for};
use gpuca_cpu::lock;
use gpuca_ir::{Kernel, StmtKind, walk};
use gpuca_runtime::{Error, Result};
use std::{
    collections::VecDeque,
    env,
    ops::Range,
    sync::{Arc, Mutex},
};

/// A kernel keeps its latest variants. One launch needs up to five.
const MAX_VARIANTS: usize = 32;

/// Which IR the checker interprets.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    /// As the author wrote the kernel, with every check.
    Lowered,
    /// As a GPU would run it.
    Optimised,
}

impl Stage {
    pub fn from_environment() -> Result<Self> {
        let value = env::var_os("GPUCA_CHECK_IR").unwrap_or_default();
        match value.to_string_lossy().trim() {
            "" | "lowered" => Ok(Self::Lowered),
            "optimised" => Ok(Self::Optimised),
            other => Err(Error::Invalid(format!(
                "GPUCA_CHECK_IR is `{other}`, but must be `lowered` or `optimised`"
            ))),
        }
    }
}

/// A kernel, ready to run under any plan.
pub struct Executable {
    /// What the kernel does is asked of this. Its sites have the same numbers in every variant, so
    /// runs of different variants can be compared line by line.
    pub lowered: Arc<Bytecode>,
    stage: Stage,
    rounding: Rounding,
    variants: Mutex<VecDeque<(Premises, Arc<Bytecode>)>>,
}

/// All that the optimiser may assume of a run.
#[derive(PartialEq)]
struct Premises {
    block_size: [u32; 3],
    grid: [u32; 3],
    runs: Range<u32>,
    dynamic_shared_bytes: u32,
    /// As the interpreter sees them, so their pointers do not depend on where buffers lie.
    arguments: Vec<u8>,
}

impl Executable {
    /// Gives the reason if the kernel is too large.
    pub fn new(kernel: &Kernel, stage: Stage, rounding: Rounding) -> Result<Self, String> {
        Ok(Self {
            lowered: Arc::new(compile(kernel, rounding)?),
            stage,
            rounding,
            variants: Mutex::default(),
        })
    }

    /// The same kernel, compiled for experiments on its rounding.
    pub fn with_rounding(&self, kernel: &Kernel, rounding: Rounding) -> Result<Self, String> {
        Self::new(kernel, self.stage, rounding)
    }

    /// The lowered IR, if it has preconditions of `unsafe` code that this executable does not test.
    pub fn with_preconditions(&self, kernel: &Kernel) -> Option<Self> {
        if self.stage == Stage::Lowered {
            return None;
        }
        let mut has_any = false;
        for function in &kernel.module.functions {
            walk::statements(&function.body, &mut |stmt| {
                has_any |= matches!(stmt.kind, StmtKind::Check { trusted: true, .. });
            });
        }
        has_any.then(|| Self {
            lowered: self.lowered.clone(),
            stage: Stage::Lowered,
            rounding: self.rounding,
            variants: Mutex::default(),
        })
    }

    /// If the plan's variant is too large, the launch is refused, which ends the run at once.
    pub fn bytecode_for(&self, job: &Job<'_>, plan: &Plan) -> Arc<Bytecode> {
        match self.stage {
            Stage::Lowered => self.lowered.clone(),
            Stage::Optimised => self.variant(job, plan).unwrap_or_else(|reason| {
                job.budget.refuse(reason);
                self.lowered.clone()
            }),
        }
    }

    fn variant(&self, job: &Job<'_>, plan: &Plan) -> Result<Arc<Bytecode>, String> {
        let (kernel, frame) = (job.launch.kernel, job.frame(&self.lowered));
        let premises = Premises {
            block_size: plan.block_size,
            grid: plan.grid,
            runs: plan.runs.clone(),
            dynamic_shared_bytes: job.launch.dynamic_shared_bytes,
            arguments: frame[ARGUMENTS as usize..][..kernel.argument_bytes()].to_vec(),
        };
        let mut variants = lock(&self.variants);
        if let Some((_, known)) = variants.iter().find(|(known, _)| *known == premises) {
            return Ok(known.clone());
        }
        let packed = Packed {
            blocks: premises.grid,
            runs: premises.runs.clone(),
            dynamic_shared_bytes: premises.dynamic_shared_bytes,
            arguments: &premises.arguments,
        };
        let module = optimised_for(kernel, premises.block_size, &packed);
        let variant = Arc::new(compile_variant(
            kernel,
            &module,
            self.rounding,
            &self.lowered,
        )?);
        variants.truncate(MAX_VARIANTS - 1);
        variants.push_front((premises, variant.clone()));
        Ok(variant)
    }
}
