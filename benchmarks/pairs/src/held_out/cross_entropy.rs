//! The fused log-softmax loss and its gradient with a block for each row, modelled on llm.c.

use gpuca::prelude::*;

use crate::{Bench, Result, launch};

/// A sum of exponentials, relative to the largest of them.
#[derive(Clone, Copy, DeviceType)]
struct LogSumExp {
    max: f32,
    sum: f32,
}

#[gpuca_fn]
impl LogSumExp {
    /// Finite, so that two empty sums merge without a NaN.
    const EMPTY: Self = Self {
        max: f32::MIN,
        sum: 0.0,
    };

    fn of(logit: f32) -> Self {
        Self {
            max: logit,
            sum: 1.0,
        }
    }

    fn merge(self, other: Self) -> Self {
        let max = self.max.max(other.max);
        let sum = self.sum * (self.max - max).exp() + other.sum * (other.max - max).exp();
        Self { max, sum }
    }

    fn value(self) -> f32 {
        self.max + self.sum.ln()
    }
}

struct CrossEntropy;

#[gpuca_kernel(CrossEntropy, default_kernel)]
fn cross_entropy(
    block: &mut Block,
    vocabulary: usize,
    loss_scale: f32,
    logits: &[f32],
    targets: &[u32],
    losses: Scatter<f32>,
    gradients: Tiles<f32>,
) {
    let row = block.index();
    let logits = &logits[row * vocabulary..(row + 1) * vocabulary];
    let target = targets[row] as usize;

    let part = block
        .range(0..vocabulary)
        .map(|i| LogSumExp::of(logits[i]))
        .fold(LogSumExp::EMPTY, LogSumExp::merge);
    let log_total = block.reduce(part, LogSumExp::merge).value();
    if block.thread_index() == 0 {
        losses.set(row, log_total - logits[target]);
    }

    let indices = block.range(0..vocabulary);
    let gradients = gradients.of(block);
    for i in indices {
        let probability = (logits[i] - log_total).exp();
        let expected = if i == target { 1.0 } else { 0.0 };
        gradients[i] = (probability - expected) * loss_scale;
    }
}

pub fn run(bench: &Bench) -> Result {
    let (rt, rows, vocabulary) = (bench.rt, bench.size(1024, 5), bench.size(50257, 701));
    // Large enough that the comparison, which is absolute below 1, sees the small gradients.
    let (n, loss_scale) = (rows * vocabulary, 1024.0_f32);
    let (logits, targets) = (
        bench.floats(n, -8.0, 8.0),
        bench.words(rows, vocabulary as u32),
    );

    let (our_logits, our_targets) = (rt.upload(&logits)?, rt.upload(&targets)?);
    let (mut losses, mut gradients) = (rt.zeroed(rows)?, rt.zeroed(n)?);
    let (logits, targets) = (bench.twin(&logits)?, bench.twin(&targets)?);
    let (twin_losses, twin_gradients) = (bench.twin(&vec![0.0; rows])?, bench.twin(&vec![0.0; n])?);
    bench.time(
        || {
            CrossEntropy::run_kernel_call_interface(
                rt,
                Grid::blocks(rows),
                vocabulary,
                loss_scale,
                &our_logits,
                &our_targets,
                &mut losses,
                &mut gradients,
            )
        },
        &[launch!(
            cross_entropy,
            [rows],
            [256],
            vocabulary as i32,
            loss_scale,
            logits,
            targets,
            twin_losses,
            twin_gradients,
        )],
    )?;
    bench.close(&losses.to_vec()?, twin_losses, 1e-4)?;
    bench.close(&gradients.to_vec()?, twin_gradients, 1e-4)
}
