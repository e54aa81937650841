//! Tests what the CUDA back end proves of a launch, which needs neither a GPU nor a compiler.
//!
//! Each function has a kernel that panics if the function gives a certain value. Told a value that
//! the function does give in some block, it is sure to panic, so a proof that it cannot is wrong.

use fastrand::Rng;
use gpuca::{Result, registry::find_kernel};
use gpuca_codegen::{Packed, Variants};
use gpuca_runtime::__private::Typed;
use gpuca_runtime::backend::LoweredKernel;

use crate::{
    compare::{Findings, Group, on_host},
    inputs::Inputs,
};

/// With one block the intervals are single values, which shows any that has gone stale.
const BLOCKS: [u32; 3] = [1, 2, 9];

impl Group {
    /// Counts the launches that are sure to panic as panics, and those proved not to as values.
    pub fn refute_proofs(&self, inputs: &[Inputs]) -> Result<Findings> {
        let mut findings = Findings::default();
        for (number, &function) in (self.first..).zip(self.functions) {
            let kernel = LoweredKernel::new(find_kernel(&format!("Avoid::value_of_{number}"))?)?;
            let variants = Variants::new(&kernel, [1; 3], |_| Ok::<_, gpuca::Error>(()))?;
            let mut rng = Rng::with_seed(number.into());
            for (inputs, &blocks) in inputs.iter().zip(BLOCKS.iter().cycle()) {
                let is_proved = |avoided| {
                    variants.cannot_fault(&Packed {
                        kernel: &kernel,
                        blocks: [blocks, 1, 1],
                        runs: 0..1,
                        dynamic_shared_bytes: 0,
                        arguments: &pack(&kernel, inputs, avoided),
                    })
                };
                let outcomes = (0..blocks).map(|block| on_host(function, &inputs.moved(block)));
                let values: Result<Vec<_>, _> = outcomes.collect();
                let unlikely = rng.u64(..);
                // The extremes are the first that a wrong interval loses.
                let fatal = match &values {
                    Ok(values) => vec![values.iter().min(), values.iter().max()],
                    Err(_) => vec![Some(&unlikely)],
                };
                findings.values += usize::from(values.is_ok() && is_proved(unlikely));
                findings.panics += fatal.len();
                if fatal.into_iter().flatten().any(|&value| is_proved(value)) {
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
