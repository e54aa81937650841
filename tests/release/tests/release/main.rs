//! Kernels that are split at their barriers into loops, and kernels that must not be.
//!
//! The workspace builds this package without debug assertions. To add a case, add a kernel to the
//! class `Loops`, `Collectives` or `Fibers`.

// The second variant of a body must draw no warning of its own.
#![forbid(unsafe_code)]
#![deny(
    warnings,
    rust_2018_idioms,
    unused,
    unused_qualifications,
    trivial_casts
)]

mod collectives;
mod faults;
mod fibers;
mod inlining;
mod list;
mod loops;
#[path = "../../../tests/suite/launches/spins.rs"]
mod spins;

use gpuca::{
    Argument, Result,
    prelude::*,
    registry::{KernelDescriptor, kernels},
};
use gpuca_cpu::executor::{HostKernel, mode};
use gpuca_ir::ParameterKind;
use gpuca_runtime::backend::LoweredKernel;

/// One for each thread.
type Words = [u32; 64];

const BLOCKS: usize = 3;

fn runs_in_loops(kernel: &'static KernelDescriptor) -> Result<bool> {
    Ok(HostKernel::new(&LoweredKernel::new(kernel)?).loops.is_ok())
}

/// Each kernel takes the number 5, 1,024 words, and a word to write for each thread.
fn launch(backend: &str, kernel: &'static KernelDescriptor) -> Result<Vec<u32>> {
    let rt = Runtime::new(backend)?;
    let words: Vec<_> = (0..1024_u32)
        .map(|i| i.wrapping_mul(0x9E37_79B9) >> 22)
        .collect();
    let (input, mut output) = (rt.upload(&words)?, rt.zeroed::<u32>(BLOCKS * 64)?);
    let written = match kernel.parameters[2].kind {
        ParameterKind::Tiles => Argument::tiles(&mut output),
        _ => Argument::write(&mut output),
    };
    let arguments = &mut [Argument::value(&5_usize), Argument::read(&input), written];
    rt.launch(kernel, Grid::blocks(BLOCKS), arguments)?;
    output.to_vec()
}

/// The checker interprets the IR, which shares no code with either variant.
fn assert_class_runs(class: &str, in_loops: bool) -> Result<()> {
    let kernels: Vec<_> = kernels()
        .into_iter()
        .filter(|kernel| kernel.class() == class)
        .collect();
    assert!(kernels.len() > 5, "the class {class} has lost its kernels");
    for kernel in kernels {
        assert_eq!(
            runs_in_loops(kernel)?,
            in_loops,
            "{kernel} runs as {:?}",
            mode(&LoweredKernel::new(kernel)?)
        );
        let expected = launch("check", kernel)?;
        assert!(
            expected.iter().any(|&word| word != 0),
            "{kernel} writes nothing"
        );
        assert_eq!(launch("cpu", kernel)?, expected, "{kernel}");
    }
    Ok(())
}

#[test]
fn loops_give_what_the_checker_gives() -> Result<()> {
    assert_class_runs("Loops", true)
}

#[test]
fn collectives_in_loops_give_what_the_checker_gives() -> Result<()> {
    assert_class_runs("Collectives", true)
}

#[test]
fn what_cannot_be_split_runs_on_fibers() -> Result<()> {
    assert_class_runs("Fibers", false)
}
