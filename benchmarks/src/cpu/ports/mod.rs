//! Kernels with collectives and helpers, beside the plain loops that a CPU programmer would write.

mod kernels;
mod plain;

use gpuca::prelude::*;
use rayon::prelude::*;

use super::{Case, Launch, vectorised};
use crate::{Result, measure::Comparison, random_floats};
use kernels::*;

const TARGET: f64 = 5.0;
const ITEMS: usize = 3 << 20;
const TOKENS: usize = 512;

struct Port {
    work: &'static str,
    launch: Launch,
    n: usize,
    rows: usize,
    /// Of a row of the input, and of one of the output.
    lengths: [usize; 2],
    rows_per_block: usize,
}

impl Port {
    /// A kernel whose rows have `n` elements on both sides.
    fn by_rows(work: &'static str, launch: Launch, n: usize, rows_per_block: usize) -> Self {
        Self {
            work,
            launch,
            n,
            rows: ITEMS / n,
            lengths: [n, n],
            rows_per_block,
        }
    }

    fn attention(work: &'static str, launch: Launch) -> Self {
        Self {
            rows: TOKENS,
            lengths: [HEAD, HEAD],
            ..Self::by_rows(work, launch, TOKENS, 4)
        }
    }

    fn against(
        self,
        plain: impl Fn(usize, &[f32], usize, &mut [f32]) + Sync,
    ) -> Result<Comparison> {
        let [input_len, output_len] = self.lengths;
        let case = Case {
            work: self.work,
            input: &random_floats(self.rows * input_len),
            output_len: self.rows * output_len,
            times: 1,
        };
        let grid = Grid::blocks(self.rows / self.rows_per_block);
        let comparison = case.against_by(
            "rayon",
            |rt, input, output| (self.launch)(rt, grid, self.n, input, output),
            |input, output| {
                let rows = output.par_chunks_mut(output_len).enumerate();
                rows.for_each(|(row, output)| {
                    vectorised(
                        #[inline(always)]
                        || plain(self.n, input, row, output),
                    );
                });
                Ok(())
            },
            require_near,
        );
        Ok(comparison?.with_target(TARGET))
    }
}

/// The two sides add up a row in different orders, so the margin is a share of the largest result.
fn require_near(ours: &[f32], baseline: &[f32]) -> Result<()> {
    let largest = baseline.iter().fold(0.0, |most, x| x.abs().max(most));
    let is_near = |(ours, theirs): (&f32, &f32)| (ours - theirs).abs() <= 1e-5 * largest;
    match ours.iter().zip(baseline).all(is_near) {
        true => Ok(()),
        false => Err("the result is not near the baseline's".into()),
    }
}

pub fn all() -> Result<Vec<Comparison>> {
    let softmax = |work, launch, n| Port::by_rows(work, launch, n, 4).against(plain::softmax);
    let norm = |work, launch| Port::by_rows(work, launch, 768, 1).against(plain::layer_norm);
    let attention = |work, launch| Port::attention(work, launch).against(plain::attention);
    let sum = |work, launch| {
        let port = Port {
            lengths: [256, 1],
            ..Port::by_rows(work, launch, 256, 1)
        };
        port.against(plain::sum)
    };
    Ok(vec![
        softmax("softmax, rows of 1024", launch!(Softmax), 1024)?,
        softmax("softmax, rows of 128", launch!(Softmax), 128)?,
        softmax("online softmax, rows of 1024", launch!(OnlineSoftmax), 1024)?,
        norm("layer norm by block.sum", launch!(NormBySum))?,
        norm("layer norm by shuffles", launch!(NormByShuffles))?,
        norm("layer norm by a tree", launch!(NormByTree))?,
        sum("block.sum, 1 a thread", launch!(BlockSum))?,
        sum("the same at an open width", launch!(OpenBlockSum))?,
        attention("attention, a key a lane", launch!(AttentionByKeys))?,
        attention("attention, channels by lane", launch!(AttentionByChannels))?,
    ])
}
