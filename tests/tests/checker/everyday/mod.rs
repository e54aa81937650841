//! Correct kernels whose atomics make something nondeterministic. None may be reported.

mod collections;
mod queues;
mod reductions;

use crate::checker;
use gpuca::{Result, prelude::*};

/// Runs a test on each kind of grid, with inputs from none to several for each thread. Short ones
/// give the checker's experiments the least to go by.
fn on_each_grid(test: impl Fn(&Runtime, Grid, &[u32]) -> Result<()>) {
    let rt = checker();
    for len in [0, 1, 2, 3, 7, 40, 150, 700] {
        let values: Vec<_> = (0..len)
            .map(|i| gpuca_tests::scramble(i + len) % 97)
            .collect();
        for grid in [
            Grid::auto(),
            Grid::items(values.len().max(1)),
            Grid::blocks(1),
            Grid::blocks(3),
        ] {
            if let Err(error) = test(&rt, grid, &values).and_then(|()| rt.synchronize()) {
                panic!("{len} values on {grid:?}: {error}");
            }
        }
    }
}

fn sorted(values: impl IntoIterator<Item = u32>) -> Vec<u32> {
    let mut values: Vec<_> = values.into_iter().collect();
    values.sort_unstable();
    values
}
