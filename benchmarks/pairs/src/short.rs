//! Ten short kernels, on which the compiler was tuned too.

use gpuca::prelude::*;

use crate::{Bench, Pair, Result, launch};

struct Short;

#[gpuca_kernel(Short, heat)]
fn heat(width: usize, height: usize, old: &[f32], new: Items<f32>) {
    for (i, new) in new {
        let (x, y) = (i % width, i / width);
        if x > 0 && y > 0 && x + 1 < width && y + 1 < height {
            *new = 0.2 * (old[i] + old[i - 1] + old[i + 1] + old[i - width] + old[i + width]);
        }
    }
}

#[gpuca_kernel(Short, torus)]
fn torus(width: usize, height: usize, cells: &[u8], next: Items<u8>) {
    for (i, next) in next {
        let (x, y) = (i % width, i / width);
        let mut alive = 0;
        for row in [y + height - 1, y, y + 1] {
            for column in [x + width - 1, x, x + 1] {
                alive += cells[row % height * width + column % width];
            }
        }
        *next = u8::from(alive == 3 || (alive == 4 && cells[i] == 1));
    }
}

#[gpuca_kernel(Short, sparse)]
fn sparse(starts: &[u32], columns: &[u32], values: &[f32], x: &[f32], y: Items<f32>) {
    for (row, y) in y {
        *y = (starts[row] as usize..starts[row + 1] as usize)
            .map(|k| values[k] * x[columns[k] as usize])
            .sum();
    }
}

#[gpuca_kernel(Short, search)]
fn search(sorted: &[u32], wanted: &[u32], places: Items<u32>) {
    for (i, place) in places {
        *place = sorted.partition_point(|&v| v < wanted[i]) as u32;
    }
}

#[gpuca_kernel(Short, filter)]
fn filter(taps: &[f32], signal: &[f32], out: Items<f32>) {
    for (i, out) in out {
        *out = taps.iter().zip(&signal[i..]).map(|(t, s)| t * s).sum();
    }
}

#[gpuca_kernel(Short, nearest)]
fn nearest(dimensions: usize, centres: &[f32], points: &[f32], labels: Items<u32>) {
    for (i, label) in labels {
        let mut best = f32::MAX;
        for c in 0..centres.len() / dimensions {
            let mut distance = 0.0;
            for d in 0..dimensions {
                let difference = points[i * dimensions + d] - centres[c * dimensions + d];
                distance += difference * difference;
            }
            if distance < best {
                (best, *label) = (distance, c as u32);
            }
        }
    }
}

#[gpuca_kernel(Short, waves)]
fn waves(x: &[f32], out: Items<f32>) {
    for (i, out) in out {
        *out = (1..9)
            .map(|k| (x[i] * k as f32).sin() * (-x[i] * k as f32).exp())
            .sum();
    }
}

#[gpuca_kernel(Short, exact_waves)]
fn exact_waves(x: &[f32], out: Items<f32>) {
    for (i, out) in out {
        *out = (1..9)
            .map(|k| gpuca::math::sin(x[i] * k as f32) * gpuca::math::exp(-x[i] * k as f32))
            .sum();
    }
}

#[gpuca_kernel(Short, deposit)]
fn deposit(block: &Block, cells: &[u32], charges: &[f32], grid: Scatter<f32>) {
    for i in block.grid_range(0..cells.len()) {
        grid.atomic_add(cells[i] as usize, charges[i]);
    }
}

#[gpuca_kernel(Short, row_norms, max_threads = 256)]
fn row_norms(block: &mut Block, width: usize, x: &[f32], out: Tiles<f32>) {
    let row = &x[block.index() * width..][..width];
    let squares: f32 = block.range(0..width).map(|i| row[i] * row[i]).sum();
    let scale = 1.0 / block.sum(squares).sqrt();
    for i in block.range(0..width) {
        out.of(block)[i] = row[i] * scale;
    }
}

fn hash(i: usize) -> u32 {
    let h = (i as u32).wrapping_mul(2654435761);
    (h ^ (h >> 15)).wrapping_mul(2246822519) >> 2
}

macro_rules! in_one_file {
    ($($name:ident: $run:expr;)*) => {
        /// Each of them.
        pub const PAIRS: &[Pair] = &[$(Pair {
            name: stringify!($name),
            cuda: include_str!("short.cu"),
            run: $run,
        }),*];
    };
}

in_one_file! {
    heat: run_heat;
    torus: run_torus;
    sparse: run_sparse;
    search: run_search;
    filter: run_filter;
    nearest: run_nearest;
    waves: |bench| run_waves(bench, false);
    exact_waves: |bench| run_waves(bench, true);
    deposit: run_deposit;
    row_norms: run_row_norms;
}

/// The side of a square, its cells, and a sixteenth of those.
fn sizes(bench: &Bench) -> [usize; 3] {
    let side = bench.size(8000, 80);
    [side, side * side, side * side / 16]
}

fn fractions(len: usize) -> Vec<f32> {
    (0..len).map(|i| (hash(i) % 1000) as f32 / 1000.0).collect()
}

fn run_heat(bench: &Bench) -> Result {
    let (rt, [side, n, _]) = (bench.rt, sizes(bench));
    let x = fractions(n);
    let (old, mut new) = (rt.upload(&x)?, rt.zeroed(n)?);
    let (a, b) = (bench.twin(&x)?, bench.twin(&vec![0.0; n])?);
    bench.time(
        || Short::HEAT.run_kernel_call_interface(rt, Grid::items(n), side, side, &old, &mut new),
        &[launch!(
            heat,
            [n.div_ceil(256)],
            [256],
            side as u32,
            side as u32,
            a,
            b
        )],
    )?;
    bench.same_bits(&new.to_vec()?, b)
}

fn run_torus(bench: &Bench) -> Result {
    let (rt, [side, n, _]) = (bench.rt, sizes(bench));
    let x: Vec<_> = (0..n).map(|i| (hash(i) >> 9 & 1) as u8).collect();
    let (cells, mut next) = (rt.upload(&x)?, rt.zeroed(n)?);
    let (a, b) = (bench.twin(&x)?, bench.twin(&vec![0; n])?);
    bench.time(
        || {
            Short::TORUS.run_kernel_call_interface(
                rt,
                Grid::items(n),
                side,
                side,
                &cells,
                &mut next,
            )
        },
        &[launch!(
            torus,
            [n.div_ceil(256)],
            [256],
            side as u32,
            side as u32,
            a,
            b
        )],
    )?;
    bench.same_bits(&next.to_vec()?, b)
}

fn run_sparse(bench: &Bench) -> Result {
    let (rt, [_, n, rows]) = (bench.rt, sizes(bench));
    let starts: Vec<_> = (0..=rows as u32).map(|row| row * 7).collect();
    let columns: Vec<_> = (0..rows * 7)
        .map(|k| ((k / 7 + k % 7 * 100) % rows) as u32)
        .collect();
    let x = fractions(n);
    let (our_starts, our_columns) = (rt.upload(&starts)?, rt.upload(&columns)?);
    let (our_x, mut y) = (rt.upload(&x)?, rt.zeroed(rows)?);
    let (starts, columns) = (bench.twin(&starts)?, bench.twin(&columns)?);
    let (x, twin) = (bench.twin(&x)?, bench.twin(&vec![0.0; rows])?);
    bench.time(
        || {
            Short::SPARSE.run_kernel_call_interface(
                rt,
                Grid::items(rows),
                &our_starts,
                &our_columns,
                &our_x,
                &our_x,
                &mut y,
            )
        },
        &[launch!(
            sparse,
            [rows.div_ceil(256)],
            [256],
            rows as u32,
            starts,
            columns,
            x,
            x,
            twin
        )],
    )?;
    bench.same_bits(&y.to_vec()?, twin)
}

fn run_search(bench: &Bench) -> Result {
    let (rt, [.., rows]) = (bench.rt, sizes(bench));
    let sorted: Vec<_> = (0..rows as u32).map(|i| i * 3).collect();
    let wanted: Vec<_> = (0..rows).map(|i| hash(i) % (rows as u32 * 3)).collect();
    let (ours, mut places) = ([rt.upload(&sorted)?, rt.upload(&wanted)?], rt.zeroed(rows)?);
    let (sorted, wanted, twin) = (
        bench.twin(&sorted)?,
        bench.twin(&wanted)?,
        bench.twin(&vec![0; rows])?,
    );
    bench.time(
        || {
            Short::SEARCH.run_kernel_call_interface(
                rt,
                Grid::items(rows),
                &ours[0],
                &ours[1],
                &mut places,
            )
        },
        &[launch!(
            search,
            [rows.div_ceil(256)],
            [256],
            rows as u32,
            sorted,
            wanted,
            twin
        )],
    )?;
    bench.same_bits(&places.to_vec()?, twin)
}

fn run_filter(bench: &Bench) -> Result {
    const TAPS: usize = 63;
    let (rt, [_, n, rows]) = (bench.rt, sizes(bench));
    let x = fractions(n);
    let (signal, mut out) = (rt.upload(&x)?, rt.zeroed(rows)?);
    let (x, twin) = (bench.twin(&x)?, bench.twin(&vec![0.0; rows])?);
    bench.time(
        || {
            Short::FILTER.run_kernel_call_interface(
                rt,
                Grid::items(rows),
                &signal.part(0..TAPS)?,
                &signal,
                &mut out,
            )
        },
        &[launch!(
            filter,
            [rows.div_ceil(256)],
            [256],
            rows as u32,
            TAPS as i32,
            x,
            x,
            twin
        )],
    )?;
    bench.same_bits(&out.to_vec()?, twin)
}

fn run_nearest(bench: &Bench) -> Result {
    let (rt, [_, n, rows]) = (bench.rt, sizes(bench));
    let x = fractions(n);
    let (points, mut labels) = (rt.upload(&x)?, rt.zeroed(rows)?);
    let (x, twin) = (bench.twin(&x)?, bench.twin(&vec![0; rows])?);
    bench.time(
        || {
            Short::NEAREST.run_kernel_call_interface(
                rt,
                Grid::items(rows),
                6,
                &points.part(0..6 * 50)?,
                &points,
                &mut labels,
            )
        },
        &[launch!(
            nearest,
            [rows.div_ceil(256)],
            [256],
            rows as i32,
            6,
            50,
            x,
            x,
            twin
        )],
    )?;
    bench.same_bits(&labels.to_vec()?, twin)
}

fn run_waves(bench: &Bench, names_math: bool) -> Result {
    let (rt, [_, n, _]) = (bench.rt, sizes(bench));
    let x = fractions(n);
    let (ours, mut out) = (rt.upload(&x)?, rt.zeroed(n)?);
    let (x, twin) = (bench.twin(&x)?, bench.twin(&vec![0.0; n])?);
    bench.time(
        || match names_math {
            true => {
                Short::EXACT_WAVES.run_kernel_call_interface(rt, Grid::items(n), &ours, &mut out)
            }
            false => Short::WAVES.run_kernel_call_interface(rt, Grid::items(n), &ours, &mut out),
        },
        &[launch!(waves, [n.div_ceil(256)], [256], n as u32, x, twin)],
    )?;
    bench.close(&out.to_vec()?, twin, 1e-5)
}

fn run_deposit(bench: &Bench) -> Result {
    let (rt, [_, n, rows]) = (bench.rt, sizes(bench));
    let cells: Vec<_> = (0..rows).map(|i| hash(i) % (rows as u32 * 3)).collect();
    let x = fractions(n);
    let (our_cells, charges, mut grid) = (rt.upload(&cells)?, rt.upload(&x)?, rt.zeroed(n)?);
    let (cells, x, twin) = (
        bench.twin(&cells)?,
        bench.twin(&x)?,
        bench.twin(&vec![0.0; n])?,
    );
    bench.time(
        || {
            Short::DEPOSIT.run_kernel_call_interface(
                rt,
                Grid::items(rows),
                &our_cells,
                &charges,
                &mut grid,
            )
        },
        &[launch!(
            deposit,
            [rows.div_ceil(256)],
            [256],
            rows as u32,
            cells,
            x,
            twin
        )],
    )?;
    bench.close(&grid.to_vec()?, twin, 1e-4)
}

fn run_row_norms(bench: &Bench) -> Result {
    let (rt, [side, n, _]) = (bench.rt, sizes(bench));
    let x = fractions(n);
    let (ours, mut out) = (rt.upload(&x)?, rt.zeroed(n)?);
    let (x, twin) = (bench.twin(&x)?, bench.twin(&vec![0.0; n])?);
    bench.time(
        || {
            Short::ROW_NORMS.run_kernel_call_interface(
                rt,
                Grid::blocks(side),
                side,
                &ours,
                &mut out,
            )
        },
        &[launch!(row_norms, [side], [256], side as i32, x, twin)],
    )?;
    bench.close(&out.to_vec()?, twin, 1e-6)
}
