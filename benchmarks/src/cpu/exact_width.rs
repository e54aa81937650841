//! Kernels written for a GPU, beside the same split by hand into loops, and the same in OpenCL.

use gpuca::prelude::*;

use super::{Case, Launch, pocl::Pocl, split_by_hand};
use crate::{
    Result,
    kernels::{Product, Reduction, Transpose},
    measure::Comparison,
    random_floats,
};

const TARGET: f64 = 10.0;
const SIDE: usize = 1 << 12;
const ITEMS: usize = SIDE * SIDE;
const PRODUCT_SIDE: usize = 1 << 10;

struct TreeSum;

/// Almost nothing but barriers.
#[gpuca_kernel(TreeSum, default_kernel, threads = 256)]
fn tree_sum(block: &mut Block<[f32; 256]>, _n: usize, input: &[f32], output: Scatter<f32>) {
    let (t, b) = (block.thread_index(), block.index());
    block.shared[t] = input[b * 256 + t];
    block.sync();
    let mut half = 128;
    while half > 0 {
        if t < half {
            block.shared[t] += block.shared[t + half];
        }
        block.sync();
        half /= 2;
    }
    if t == 0 {
        output.set(b, block.shared[0]);
    }
}

/// Each takes a size, an input and an output.
struct Kernel {
    work: &'static str,
    launch: Launch,
    by_hand: fn(usize, &[f32], &mut [f32]),
    /// In `kernels.cl`.
    twin: &'static str,
    n: usize,
    lengths: [usize; 2],
    blocks: [usize; 2],
    threads: [usize; 2],
}

const KERNELS: [Kernel; 4] = [
    Kernel {
        work: "transpose, 4096^2",
        launch: launch!(Transpose),
        by_hand: split_by_hand::transpose,
        twin: "transpose",
        n: SIDE,
        lengths: [ITEMS, ITEMS],
        blocks: [SIDE / 32; 2],
        threads: [32, 8],
    },
    Kernel {
        work: "tree sum, 2^24, 1 a thread",
        launch: launch!(TreeSum),
        by_hand: |_, input, output| split_by_hand::tree_sum::<1>(input, output),
        twin: "tree_sum",
        n: ITEMS,
        lengths: [ITEMS, ITEMS / 256],
        blocks: [ITEMS / 256, 1],
        threads: [256, 1],
    },
    Kernel {
        work: "tree sum, 2^24, 8 a thread",
        launch: launch!(Reduction),
        by_hand: |_, input, output| split_by_hand::tree_sum::<8>(input, output),
        twin: "reduction",
        n: ITEMS,
        lengths: [ITEMS, ITEMS / 2048],
        blocks: [ITEMS / 2048, 1],
        threads: [256, 1],
    },
    Kernel {
        work: "matrix product, 1024^2",
        launch: launch!(Product),
        by_hand: split_by_hand::product,
        twin: "product",
        n: PRODUCT_SIDE,
        lengths: [2 * PRODUCT_SIDE * PRODUCT_SIDE, PRODUCT_SIDE * PRODUCT_SIDE],
        blocks: [PRODUCT_SIDE / 64; 2],
        threads: [16, 16],
    },
];

impl Kernel {
    fn against(
        &self,
        baseline_name: &str,
        baseline: impl Fn(&[f32], &mut [f32]) -> Result<()>,
    ) -> Result<Comparison> {
        let [input_len, output_len] = self.lengths;
        let case = Case {
            work: self.work,
            input: &random_floats(input_len),
            output_len,
            times: 1,
        };
        let grid = Grid::blocks(self.blocks);
        case.against(
            baseline_name,
            |rt, input, output| (self.launch)(rt, grid, self.n, input, output),
            baseline,
        )
    }
}

pub fn against_loops() -> Result<Vec<Comparison>> {
    let compare = |kernel: &Kernel| {
        let comparison = kernel.against("loops split by hand", |input, output| {
            (kernel.by_hand)(kernel.n, input, output);
            Ok(())
        });
        Ok(comparison?.with_target(TARGET))
    };
    KERNELS.iter().map(compare).collect()
}

pub fn against_pocl() -> Result<Vec<Comparison>> {
    let Some(pocl) = Pocl::build(include_str!("kernels.cl"))? else {
        eprintln!("cpu-pocl is left out: it needs libOpenCL.so.1 with PoCL as a platform");
        return Ok(Vec::new());
    };
    let compare = |kernel: &Kernel| {
        let shape = [kernel.blocks, kernel.threads];
        kernel.against("PoCL", |input, output| {
            // SAFETY: ours runs first, and checks the same indices on buffers of the same lengths.
            unsafe { pocl.run(kernel.twin, shape, kernel.n as u32, input, output) }
        })
    };
    KERNELS.iter().map(compare).collect()
}
