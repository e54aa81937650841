//! The cheapest paths down a grid, by dynamic programming over its rows, modelled on Rodinia's pathfinder.

use std::mem::swap;

use gpuca::prelude::*;

use crate::{Bench, Result, launch};

struct Pathfinder;

#[gpuca_kernel(Pathfinder, default_kernel)]
fn advance(row: usize, wall: &[u32], previous: &[u32], costs: Items<u32>) {
    let cols = previous.len();
    let weights = &wall[row * cols..][..cols];
    for (col, cost) in costs {
        let above = &previous[col.saturating_sub(1)..(col + 2).min(cols)];
        *cost = weights[col] + above.iter().copied().min().unwrap();
    }
}

pub fn run(bench: &Bench) -> Result {
    let (rt, rows, cols) = (bench.rt, bench.size(16, 5), bench.size(4_000_000, 700));
    let (start, wall) = (bench.words(cols, 10), bench.words(rows * cols, 10));
    let (our_start, our_wall) = (rt.upload(&start)?, rt.upload(&wall)?);
    let (mut our_even, mut our_odd) = (rt.zeroed::<u32>(cols)?, rt.zeroed::<u32>(cols)?);
    let (start, wall) = (bench.twin(&start)?, bench.twin(&wall)?);
    let zeros = vec![0_u32; cols];
    let costs = [bench.twin(&zeros)?, bench.twin(&zeros)?];

    let launches: Vec<_> = (0..rows)
        .map(|row| {
            let previous = if row == 0 {
                start
            } else {
                costs[(row - 1) % 2]
            };
            launch!(
                advance_row,
                [cols.div_ceil(256)],
                [256],
                cols as i32,
                row as i32,
                wall,
                previous,
                costs[row % 2]
            )
        })
        .collect();
    bench.time(
        || {
            let (mut previous, mut next) = (&mut our_even, &mut our_odd);
            Pathfinder::run_kernel_call_interface(
                rt,
                Grid::items(cols),
                0,
                &our_wall,
                &our_start,
                &mut *previous,
            )?;
            for row in 1..rows {
                Pathfinder::run_kernel_call_interface(
                    rt,
                    Grid::items(cols),
                    row,
                    &our_wall,
                    &*previous,
                    &mut *next,
                )?;
                swap(&mut previous, &mut next);
            }
            Ok(())
        },
        &launches,
    )?;
    bench.same_bits(&our_even.to_vec()?, costs[0])?;
    bench.same_bits(&our_odd.to_vec()?, costs[1])
}
