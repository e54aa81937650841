//! Two time steps of a chip's temperature, with clamped edges, modelled on Rodinia's hotspot.

use gpuca::prelude::*;

use crate::{Bench, Result, launch};

const SIDE: usize = 16;
const AMBIENT: f32 = 80.0;

#[derive(Clone, Copy, DeviceType)]
struct Chip {
    rows: usize,
    cols: usize,
    step_over_capacity: f32,
    conductance_x: f32,
    conductance_y: f32,
    conductance_z: f32,
}

struct Hotspot;

#[gpuca_kernel(Hotspot, default_kernel, threads = (SIDE, SIDE))]
fn step(block: &mut Block, chip: Chip, power: &[f32], temp: &[f32], next: Tiles<f32>) {
    let [col, row, _] = block.global_index_3d();
    if row >= chip.rows || col >= chip.cols {
        return;
    }
    let at = |row: usize, col: usize| temp[row * chip.cols + col];
    let here = at(row, col);
    let north = at(row.saturating_sub(1), col);
    let south = at((row + 1).min(chip.rows - 1), col);
    let west = at(row, col.saturating_sub(1));
    let east = at(row, (col + 1).min(chip.cols - 1));
    let flow = power[row * chip.cols + col]
        + (north + south - 2.0 * here) * chip.conductance_y
        + (west + east - 2.0 * here) * chip.conductance_x
        + (AMBIENT - here) * chip.conductance_z;

    let [x, y, _] = block.thread_index_3d();
    next.row(block, y)[x] = here + chip.step_over_capacity * flow;
}

pub fn run(bench: &Bench) -> Result {
    let (rt, rows, cols) = (bench.rt, bench.size(4096, 35), bench.size(8192, 42));
    let n = rows * cols;
    let chip = Chip {
        rows,
        cols,
        step_over_capacity: 0.3,
        conductance_x: 0.1,
        conductance_y: 0.12,
        conductance_z: 0.003,
    };
    let (power, temp) = (bench.floats(n, 0.0, 0.5), bench.floats(n, 320.0, 345.0));
    let (our_power, our_temp) = (rt.upload(&power)?, rt.upload(&temp)?);
    let (mut our_middle, mut our_last) = (rt.zeroed::<f32>(n)?, rt.zeroed::<f32>(n)?);
    let (power, temp) = (bench.twin(&power)?, bench.twin(&temp)?);
    let zeros = vec![0.0_f32; n];
    let (middle, last) = (bench.twin(&zeros)?, bench.twin(&zeros)?);

    let blocks = [cols.div_ceil(SIDE), rows.div_ceil(SIDE)];
    bench.time(
        || {
            let next = our_middle.tiles_2d(cols, [SIDE, SIDE]);
            Hotspot::run_kernel_call_interface(
                rt,
                Grid::blocks(blocks),
                chip,
                &our_power,
                &our_temp,
                next,
            )?;
            let next = our_last.tiles_2d(cols, [SIDE, SIDE]);
            Hotspot::run_kernel_call_interface(
                rt,
                Grid::blocks(blocks),
                chip,
                &our_power,
                &our_middle,
                next,
            )
        },
        &[(temp, middle), (middle, last)].map(|(from, to)| {
            launch!(
                hotspot_step,
                [blocks[0], blocks[1]],
                [SIDE as u32, SIDE as u32],
                rows as i32,
                cols as i32,
                chip.step_over_capacity,
                chip.conductance_x,
                chip.conductance_y,
                chip.conductance_z,
                power,
                from,
                to,
            )
        }),
    )?;
    bench.same_bits(&our_middle.to_vec()?, middle)?;
    bench.same_bits(&our_last.to_vec()?, last)
}
