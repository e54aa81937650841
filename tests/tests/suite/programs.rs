//! The three programs that the design began with.

use gpuca::{Result, prelude::*};
use gpuca_tests::on_backends;

on_backends!(saxpy_adds, transpose_turns_a_matrix, select_keeps_the_order);

pub struct Saxpy;

#[gpuca_kernel(Saxpy, default_kernel)]
fn saxpy(a: f32, x: &[f32], y: Items<f32>) {
    for (i, y) in y {
        *y += a * x[i];
    }
}

fn saxpy_adds(rt: &Runtime) -> Result<()> {
    let x: Vec<f32> = (0..1000_u16).map(f32::from).collect();
    let mut y = rt.upload(&[2.0_f32; 1000])?;
    Saxpy::run_kernel_call_interface(rt, Grid::items(1000), 3.0, &rt.upload(&x)?, &mut y)?;
    let expected: Vec<_> = x.iter().map(|x| 2.0 + 3.0 * x).collect();
    assert_eq!(y.to_vec()?, expected);
    Ok(())
}

struct Transpose;

#[derive(Clone, Copy, DeviceType)]
struct Tile {
    cells: [[f32; 33]; 32],
}

#[gpuca_kernel(Transpose, default_kernel, threads = (32, 32))]
fn transpose(block: &mut Block<Tile>, n: usize, input: &[f32], output: Scatter<f32>) {
    let [x, y, _] = block.thread_index_3d();
    let [bx, by, _] = block.index_3d();
    block.shared.cells[y][x] = input[(by * 32 + y) * n + bx * 32 + x];
    block.sync();
    output.set((bx * 32 + y) * n + by * 32 + x, block.shared.cells[x][y]);
}

fn transpose_turns_a_matrix(rt: &Runtime) -> Result<()> {
    let n = 64;
    let input = rt.upload(&(0..n * n).map(|i| i as f32).collect::<Vec<_>>())?;
    let mut output = rt.uninitialized(n * n)?;
    Transpose::run_kernel_call_interface(rt, Grid::blocks([2, 2]), n, &input, &mut output)?;
    let expected: Vec<_> = (0..n * n).map(|i| (i % n * n + i / n) as f32).collect();
    assert_eq!(output.to_vec()?, expected);
    Ok(())
}

struct Select;

#[gpuca_kernel(Select, above, max_threads = 256)]
fn select_above(block: &mut Block, limit: f32, rows: &[[f32; 1000]], kept: Tiles<f32>) {
    let row = &rows[block.index()];
    let mut stored = 0;
    for i in block.rounds(0..row.len()) {
        let value = i.map(|i| row[i]).filter(|&v| v > limit);
        let (rank, total) = block.exclusive_sum(value.is_some() as usize);
        if let Some(value) = value {
            kept.of(block)[stored + rank] = value;
        }
        stored += total;
    }
}

fn select_keeps_the_order(rt: &Runtime) -> Result<()> {
    let rows = [7, 13, 0].map(|step| std::array::from_fn(|i| (i * step % 100) as f32));
    let mut kept = rt.zeroed(3 * 1000)?;
    Select::ABOVE.run_kernel_call_interface(
        rt,
        Grid::blocks(3),
        60.0,
        &rt.upload(&rows)?,
        &mut kept,
    )?;
    for (row, kept) in rows.iter().zip(kept.to_vec()?.chunks(1000)) {
        let mut expected: Vec<_> = row.iter().copied().filter(|&value| value > 60.0).collect();
        expected.resize(1000, 0.0);
        assert_eq!(kept, expected);
    }
    Ok(())
}
