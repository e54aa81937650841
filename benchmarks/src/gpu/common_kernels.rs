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
struct Case {
    work: &'static str,
    twin: &'static str,
    n: usize,
    lengths: [usize; 2],
    blocks: [usize; 2],
    threads: (u32, u32),
}

macro_rules! compare {
    ($rt:ident, $raw:ident, $input:ident; $($class:ident => $case:expr),* $(,)?) => {
        vec![$($case.compare(&$rt, &$raw, &$input, |grid, n, input, output| {
            $class::run_kernel_call_interface(&$rt, grid, n, input, output)
        })?),*]
    };
}

pub fn all() -> Result<Vec<Comparison>> {
    const SIDE: usize = 1 << 14;
    const ITEMS: usize = SIDE * SIDE;
    let rt = Runtime::new("cuda")?;
    let raw = Raw::beside(&rt)?;
    let input = random_floats(ITEMS);
    Ok(compare! { rt, raw, input;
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

impl Case {
    fn compare<T: Plain + DeviceCopy + bytemuck::Pod + Default>(
        &self,
        rt: &Runtime,
        raw: &Raw,
        values: &[f32],
        launch: impl Fn(Grid, usize, &Buffer<f32>, &mut Buffer<T>) -> gpuca::Result<()>,
    ) -> Result<Comparison> {
        let values = &values[..self.lengths[0]];
        let (our_input, mut our_output) = (rt.upload(values)?, rt.zeroed(self.lengths[1])?);
        let mut ours = || {
            launch(
                Grid::blocks(self.blocks),
                self.n,
                &our_input,
                &mut our_output,
            )
        };

        let input = DeviceBuffer::from_slice(values)?;
        let output = DeviceBuffer::<T>::zeroed(self.lengths[1])?;
        cust::context::CurrentContext::synchronize()?;
        let function = raw.function(self.twin)?;
        let (n, from, to) = (self.n as u32, address(&input), address(&output));
        let shape = ((self.blocks[0] as u32, self.blocks[1] as u32), self.threads);
        let arguments = [argument(&n), argument(&from), argument(&to)];
        // SAFETY: ours runs first, and checks the same indices on buffers of the same lengths.
        let twin = || unsafe { raw.launch(&function, shape, &arguments) };

        let comparison = Comparison::measure(
            self.work,
            "CUDA C++",
            || seconds_each(LAUNCHES, &mut ours, || rt.synchronize()),
            || seconds_each(LAUNCHES, twin, || raw.wait()),
        )?;
        require_same_bits(&our_output.to_vec()?, &output.as_host_vec()?)?;
        Ok(comparison)
    }
}
