//! Black-Scholes prices of European calls and puts, modelled on the CUDA samples.

use gpuca::prelude::*;

use crate::{Bench, Result, launch};

/// The cumulative normal distribution, by Abramowitz and Stegun's 26.2.17.
#[gpuca_fn]
fn normal_cdf(d: f32) -> f32 {
    const COEFFICIENTS: [f32; 5] = [
        0.319_381_53,
        -0.356_563_78,
        1.781_477_9,
        -1.821_256,
        1.330_274_5,
    ];
    const FRAC_1_SQRT_TAU: f32 = 0.398_942_3;

    let k = 1.0 / (1.0 + 0.231_641_9 * d.abs());
    let polynomial = COEFFICIENTS.iter().rev().fold(0.0, |sum, c| (sum + c) * k);
    let tail = FRAC_1_SQRT_TAU * (-0.5 * d * d).exp() * polynomial;
    if d > 0.0 { 1.0 - tail } else { tail }
}

struct BlackScholes;

#[gpuca_kernel(BlackScholes, default_kernel)]
fn price(
    rate: f32,
    volatility: f32,
    spots: &[f32],
    strikes: &[f32],
    years: &[f32],
    calls: Items<f32>,
    puts: Items<f32>,
) {
    for ((i, call), (_, put)) in calls.zip(puts) {
        let (spot, strike, time) = (spots[i], strikes[i], years[i]);
        let spread = volatility * time.sqrt();
        let d1 = ((spot / strike).ln() + (rate + 0.5 * volatility * volatility) * time) / spread;
        let (n1, n2) = (normal_cdf(d1), normal_cdf(d1 - spread));
        let discounted = strike * (-rate * time).exp();
        *call = spot * n1 - discounted * n2;
        *put = discounted * (1.0 - n2) - spot * (1.0 - n1);
    }
}

pub fn run(bench: &Bench) -> Result {
    let (rt, n) = (bench.rt, bench.size(1 << 25, 1000));
    let (rate, volatility) = (0.02_f32, 0.3_f32);
    let spots = bench.floats(n, 5.0, 30.0);
    let strikes = bench.floats(n, 1.0, 100.0);
    let years = bench.floats(n, 0.25, 10.0);
    let (our_spots, our_strikes, our_years) =
        (rt.upload(&spots)?, rt.upload(&strikes)?, rt.upload(&years)?);
    let (mut our_calls, mut our_puts) = (rt.zeroed(n)?, rt.zeroed(n)?);
    let (spots, strikes, years) = (
        bench.twin(&spots)?,
        bench.twin(&strikes)?,
        bench.twin(&years)?,
    );
    let (calls, puts) = (bench.twin(&vec![0.0; n])?, bench.twin(&vec![0.0; n])?);
    bench.time(
        || {
            BlackScholes::run_kernel_call_interface(
                rt,
                Grid::items(n),
                rate,
                volatility,
                &our_spots,
                &our_strikes,
                &our_years,
                &mut our_calls,
                &mut our_puts,
            )
        },
        &[launch!(
            price,
            [n.div_ceil(256)],
            [256],
            n as i32,
            rate,
            volatility,
            spots,
            strikes,
            years,
            calls,
            puts
        )],
    )?;
    bench.close(&our_calls.to_vec()?, calls, 2e-4)?;
    bench.close(&our_puts.to_vec()?, puts, 2e-4)
}
