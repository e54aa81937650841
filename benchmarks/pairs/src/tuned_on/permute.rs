//! Splits QKV from `[B, T, 3, NH, d]` into three `[B, NH, T, d]`, modelled on llm.c.

use gpuca::prelude::*;

use crate::{Bench, Result, launch};

#[derive(Clone, Copy, DeviceType)]
struct Shape {
    tokens: usize,
    heads: usize,
    head_size: usize,
}

#[gpuca_fn]
impl Shape {
    fn channels(&self) -> usize {
        self.heads * self.head_size
    }

    /// The batch, head, token and component of an index into an output.
    fn unravel(&self, index: usize) -> [usize; 4] {
        let (rest, component) = (index / self.head_size, index % self.head_size);
        let (rest, token) = (rest / self.tokens, rest % self.tokens);
        [rest / self.heads, rest % self.heads, token, component]
    }
}

struct Permute;

#[gpuca_kernel(Permute, default_kernel)]
fn permute(shape: Shape, qkv: &[f32], q: Items<f32>, k: Items<f32>, v: Items<f32>) {
    let channels = shape.channels();
    for (((i, q), (_, k)), (_, v)) in q.zip(k).zip(v) {
        let [batch, head, token, component] = shape.unravel(i);
        let source =
            (batch * shape.tokens + token) * 3 * channels + head * shape.head_size + component;
        *q = qkv[source];
        *k = qkv[source + channels];
        *v = qkv[source + 2 * channels];
    }
}

pub fn run(bench: &Bench) -> Result {
    let (rt, batches) = (bench.rt, bench.size(24, 2));
    let shape = Shape {
        tokens: bench.size(1024, 13),
        heads: bench.size(12, 3),
        head_size: bench.size(64, 16),
    };
    let n = batches * shape.tokens * shape.channels();
    let qkv = bench.floats(3 * n, -1.0, 1.0);

    let our_qkv = rt.upload(&qkv)?;
    let (mut q, mut k, mut v) = (rt.zeroed(n)?, rt.zeroed(n)?, rt.zeroed(n)?);
    let (qkv, zeros) = (bench.twin(&qkv)?, vec![0.0; n]);
    let (twin_q, twin_k, twin_v) = (
        bench.twin(&zeros)?,
        bench.twin(&zeros)?,
        bench.twin(&zeros)?,
    );
    bench.time(
        || {
            Permute::run_kernel_call_interface(
                rt,
                Grid::items(n),
                shape,
                &our_qkv,
                &mut q,
                &mut k,
                &mut v,
            )
        },
        &[launch!(
            permute,
            [n.div_ceil(256)],
            [256],
            n as i32,
            shape.tokens as i32,
            shape.heads as i32,
            shape.head_size as i32,
            qkv,
            twin_q,
            twin_k,
            twin_v,
        )],
    )?;
    bench.same_bits(&q.to_vec()?, twin_q)?;
    bench.same_bits(&k.to_vec()?, twin_k)?;
    bench.same_bits(&v.to_vec()?, twin_v)
}
