//! The triad `a = b + scalar * c` on doubles, modelled on BabelStream.

use gpuca::prelude::*;

use crate::{Bench, Result, launch};

const SCALAR: f64 = 0.4;

struct Triad;

#[gpuca_kernel(Triad, default_kernel)]
fn triad(a: Items<f64>, b: &[f64], c: &[f64]) {
    for (i, a) in a {
        *a = b[i] + SCALAR * c[i];
    }
}

pub fn run(bench: &Bench) -> Result {
    let (rt, n) = (bench.rt, bench.size(1 << 25, 1000));
    let vector = || -> Vec<f64> {
        bench
            .floats(n, -1.0, 1.0)
            .into_iter()
            .map(f64::from)
            .collect()
    };
    let (b, c) = (vector(), vector());
    let (mut our_a, our_b, our_c) = (rt.zeroed(n)?, rt.upload(&b)?, rt.upload(&c)?);
    let (a, b, c) = (
        bench.twin(&vec![0.0_f64; n])?,
        bench.twin(&b)?,
        bench.twin(&c)?,
    );
    bench.time(
        || Triad::run_kernel_call_interface(rt, Grid::items(n), &mut our_a, &our_b, &our_c),
        &[launch!(triad, [n.div_ceil(256)], [256], n as i32, a, b, c)],
    )?;
    bench.same_bits(&our_a.to_vec()?, a)
}
