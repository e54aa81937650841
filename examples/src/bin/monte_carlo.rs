//! The volume of a ball in four dimensions by Monte Carlo: device code from another crate, and a
//! sum over the grid. The count of hits is the same on every back end and on the host.

use gpuca::{Result, prelude::*};
use philox::Points;
use std::f64::consts::PI;

const SEED: u64 = 2011;
const POINTS_IN_A_SEQUENCE: usize = 64;

#[gpuca_fn]
fn hits(sequence: usize) -> u64 {
    let points = Points::new(SEED, sequence as u64).take(POINTS_IN_A_SEQUENCE);
    points
        .filter(|point| point.iter().map(|x| x * x).sum::<f32>() < 1.0)
        .count() as u64
}

struct Ball;

#[gpuca_kernel(Ball, default_kernel, max_threads = 256)]
fn ball(block: &mut Block, sequences: usize, total: Scatter<u64>) {
    let of_thread: u64 = block.grid_range(0..sequences).map(hits).sum();
    let of_block = block.sum(of_thread);
    if block.thread_index() == 0 {
        total.atomic_add(0, of_block);
    }
}

/// Estimates the volume, which is π²/2, and gives the standard error too.
pub(crate) fn run(rt: &Runtime, sequences: usize) -> Result<(f64, f64)> {
    let mut total = rt.zeroed(1)?;
    Ball::run_kernel_call_interface(rt, Grid::items(sequences), sequences, &mut total)?;
    let total = total.read_at(0)?;
    assert_eq!(total, (0..sequences).map(hits).sum());

    // The unit cube holds one of the ball's 16 parts.
    let points = (sequences * POINTS_IN_A_SEQUENCE) as f64;
    let share = total as f64 / points;
    let (volume, error) = (16.0 * share, 16.0 * (share * (1.0 - share) / points).sqrt());
    assert!((volume - PI * PI / 2.0).abs() < 4.0 * error);
    Ok((volume, error))
}

fn main() -> Result<()> {
    let (volume, error) = run(&Runtime::from_env()?, 10_000)?;
    println!(
        "the volume is {volume:.3} ± {error:.3}; π²/2 is {:.3}",
        PI * PI / 2.0
    );
    Ok(())
}
