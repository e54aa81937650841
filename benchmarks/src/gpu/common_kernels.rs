//! Times the kernels of `kernels.rs` beside their twins.

use cust::memory::{DeviceBuffer, DeviceCopy};
use gpuca::prelude::*;

use super::{
    kernels::{Histogram, NBody, Product, Reduction, Stencil, Transpose},
    raw::{Raw, address, argument},
};
use crate::{
    Result,
    measure::{Comparison, seconds_each},
    random_floats, require_same_bits,
};

const LAUNCHES: u32 = 5;

/// Each kernel takes a size, an input and an output.
pub struct Case {
    pub work: &'static str,
    pub twin: &'static str,
    pub n: usize,
    pub lengths: [usize; 2],
    pub blocks: [usize; 2],
    pub threads: (u32, u32),
}

pub trait Output: Plain + DeviceCopy + bytemuck::Pod + Default {}
impl Output for f32 {}
impl Output for u32 {}

pub trait Launch<T: Output>:
    Fn(Grid, usize, &Buffer<f32>, &mut Buffer<T>) -> gpuca::Result<()>
{
}
impl<T: Output, F: Fn(Grid, usize, &Buffer<f32>, &mut Buffer<T>) -> gpuca::Result<()>> Launch<T>
    for F
{
}

/// Something that has a twin of each kernel.
pub trait Baseline {
    fn compare<T: Output>(
        &self,
        rt: &Runtime,
        case: &Case,
        values: &[f32],
        launch: impl Launch<T>,
    ) -> Result<Comparison>;
}

macro_rules! compare {
    ($rt:ident, $baseline:ident, $input:ident; $($class:ident => $case:expr),* $(,)?) => {
        vec![$({
            let case = $case;
            let launch = |grid: Grid, n: usize, input: &Buffer<f32>, output: &mut Buffer<_>| {
                $class::run_kernel_call_interface($rt, grid, n, input, output)
            };
            $baseline.compare($rt, &case, &$input[..case.lengths[0]], launch)?
        }),*]
    };
}

pub fn all() -> Result<Vec<Comparison>> {
    let rt = Runtime::new("cuda")?;
    let mut comparisons = compare_all(&rt, &Raw::beside(&rt)?)?;
    let mean = Comparison::geometric_mean("geometric mean of the six", &comparisons);
    comparisons.push(mean.with_target(1.03));
    Ok(comparisons)
}

pub fn compare_all(rt: &Runtime, baseline: &impl Baseline) -> Result<Vec<Comparison>> {
    const SIDE: usize = 1 << 14;
    const ITEMS: usize = SIDE * SIDE;
    let input = random_floats(ITEMS);
    Ok(compare! { rt, baseline, input;
        Transpose => Case {
            work: "transpose, 16384^2",
            twin: "transpose",
            n: SIDE,
            lengths: [ITEMS, ITEMS],
            blocks: [SIDE / 32, SIDE / 32],
            threads: (32, 8),
        },
        Reduction => Case {
            work: "block reduction, 2^28",
            twin: "reduction",
            n: ITEMS,
            lengths: [ITEMS, ITEMS / 2048],
            blocks: [ITEMS / 2048, 1],
            threads: (256, 1),
        },
        Stencil => Case {
            work: "stencil, 16384^2",
            twin: "stencil",
            n: SIDE,
            lengths: [ITEMS, ITEMS],
            blocks: [SIDE / 32, SIDE / 8],
            threads: (32, 8),
        },
        Histogram => Case {
            work: "histogram, 2^28",
            twin: "histogram",
            n: ITEMS,
            lengths: [ITEMS, 256],
            blocks: [ITEMS / 16384, 1],
            threads: (256, 1),
        },
        Product => Case {
            work: "matrix product, 4096^2",
            twin: "product",
            n: 4096,
            lengths: [2 << 24, 1 << 24],
            blocks: [4096 / 64, 4096 / 64],
            threads: (16, 16),
        },
        NBody => Case {
            work: "n-body, 65536",
            twin: "n_body",
            n: 1 << 16,
            lengths: [4 << 16, 3 << 16],
            blocks: [(1 << 16) / 256, 1],
            threads: (256, 1),
        },
    })
}

impl Baseline for Raw {
    fn compare<T: Output>(
        &self,
        rt: &Runtime,
        case: &Case,
        values: &[f32],
        launch: impl Launch<T>,
    ) -> Result<Comparison> {
        let (our_input, mut our_output) = (rt.upload(values)?, rt.zeroed(case.lengths[1])?);
        let mut ours = || {
            launch(
                Grid::blocks(case.blocks),
                case.n,
                &our_input,
                &mut our_output,
            )
        };

        let input = DeviceBuffer::from_slice(values)?;
        let output = DeviceBuffer::<T>::zeroed(case.lengths[1])?;
        cust::context::CurrentContext::synchronize()?;
        let function = self.function(case.twin)?;
        let (n, from, to) = (case.n as u32, address(&input), address(&output));
        let shape = ((case.blocks[0] as u32, case.blocks[1] as u32), case.threads);
        let arguments = [argument(&n), argument(&from), argument(&to)];
        // SAFETY: ours runs first, and checks the same indices on buffers of the same lengths.
        let twin = || unsafe { self.launch(&function, shape, &arguments) };

        let comparison = Comparison::measure(
            case.work,
            "CUDA C++",
            || seconds_each(LAUNCHES, &mut ours, || rt.synchronize()),
            || seconds_each(LAUNCHES, twin, || self.wait()),
        )?;
        require_same_bits(&our_output.to_vec()?, &output.as_host_vec()?)?;
        Ok(comparison.with_target(1.10))
    }
}
