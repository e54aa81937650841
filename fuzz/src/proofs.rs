//! Tests what the CUDA back end proves of a launch, which needs neither a GPU nor a compiler.
//!
//! Each function has a kernel that panics if the function gives a certain value. Told a value that
//! the function does give in some block, it is sure to panic, so no variant without checks may serve it.

use fastrand::Rng;
use gpuca::{Result, registry::find_kernel};
use gpuca_codegen::{Packed, Variant};
use gpuca_runtime::__private::Typed;
use gpuca_runtime::backend::LoweredKernel;

use crate::{
    compare::{Findings, Group, on_host},
    inputs::Inputs,
};

/// So many launches lie between two that get variants of their own. All later ones try those too.
const TAILORING_PERIOD: usize = 16;

/// With one block the block's index is a constant, which shows any fact that has gone stale.
const BLOCKS: [u32; 3] = [1, 2, 9];

impl Group {
    /// Counts the launches that are sure to panic as panics, and those proved not to as values.
    pub fn refute_proofs(&self, inputs: &[Inputs]) -> Result<Findings> {
        let mut findings = Findings::default();
        for (number, &function) in (self.first..).zip(self.functions) {
            let kernel = LoweredKernel::new(find_kernel(&format!("Avoid::value_of_{number}"))?)?;
            let mut rng = Rng::with_seed(number.into());
            let mut unchecked = vec![Variant::usual(&kernel)];
            for (index, (inputs, &blocks)) in inputs.iter().zip(BLOCKS.iter().cycle()).enumerate() {
                let unlikely = rng.u64(..);
                let launch = |arguments| Packed {
                    blocks: [blocks, 1, 1],
                    runs: 0..1,
                    dynamic_shared_bytes: 0,
                    arguments,
                };
                let outcomes = (0..blocks).map(|block| on_host(function, &inputs.moved(block)));
                let values: Result<Vec<_>, _> = outcomes.collect();
                // The extremes are the first that a wrong bound loses.
                let fatal = match &values {
                    Ok(values) => vec![values.iter().min(), values.iter().max()],
                    Err(_) => vec![Some(&unlikely)],
                };
                let fatal: Vec<_> = (fatal.into_iter().flatten())
                    .map(|&value| pack(&kernel, inputs, value))
                    .collect();
                let harmless = pack(&kernel, inputs, unlikely);
                if index % TAILORING_PERIOD == 0 {
                    let samples = [&harmless, &fatal[0]].map(|arguments| launch(arguments));
                    unchecked
                        .extend(samples.map(|one| Variant::tailored(&kernel, [1; 3], &one, false)));
                    unchecked.retain(|variant| !variant.has_checks());
                }
                let is_proved = |arguments| {
                    unchecked
                        .iter()
                        .any(|variant| variant.serves(&launch(arguments)))
                };
                findings.values += usize::from(values.is_ok() && is_proved(&harmless));
                findings.panics += fatal.len();
                if fatal.iter().any(|arguments| is_proved(arguments)) {
                    let text =
                        format!("wrongly proved for {blocks} blocks: {values:x?}\n{inputs:?}");
                    findings.differences.push((number, text));
                    break;
                }
            }
        }
        Ok(findings)
    }
}

fn pack(kernel: &LoweredKernel, inputs: &Inputs, avoided: u64) -> Vec<u8> {
    let (mut words, mut bytes) = (Vec::new(), vec![0; kernel.argument_bytes()]);
    (*inputs, avoided).gpuca_flatten(&mut words);
    let mut words = words.into_iter();
    for slot in &kernel.parameters {
        (kernel.module).encode(slot.ty, &mut words, &mut bytes[slot.offset..]);
    }
    bytes
}
