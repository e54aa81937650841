//! Conjugate gradients on a sparse matrix: a struct of buffers, several kernels, and a sum from
//! the library. Every back end takes the same steps and ends with the same bits.

use gpuca::{
    Result,
    algorithms::{Sum, reduce},
    prelude::*,
};

/// Compressed sparse rows: row `r` has the entries `starts[r]..starts[r + 1]`.
struct Matrix {
    starts: Buffer<u32>,
    columns: Buffer<u32>,
    values: Buffer<f64>,
}

/// What a kernel sees when it is passed a `&Matrix`.
#[derive(DeviceType)]
#[gpuca(from = &Matrix)]
struct Rows<'a> {
    starts: &'a [u32],
    columns: &'a [u32],
    values: &'a [f64],
}

#[gpuca_fn]
impl Rows<'_> {
    fn times(&self, row: usize, x: &[f64]) -> f64 {
        let entries = self.starts[row] as usize..self.starts[row + 1] as usize;
        entries
            .map(|i| self.values[i] * x[self.columns[i] as usize])
            .sum()
    }
}

struct Solver;

#[gpuca_kernel(Solver, multiply)]
fn multiply(matrix: Rows<'_>, x: &[f64], y: Items<f64>) {
    for (row, y) in y {
        *y = matrix.times(row, x);
    }
}

#[gpuca_kernel(Solver, products)]
fn products(x: &[f64], y: &[f64], products: Items<f64>) {
    for (i, product) in products {
        *product = x[i] * y[i];
    }
}

#[gpuca_kernel(Solver, combine)]
fn combine(a: f64, x: &[f64], b: f64, y: Items<f64>) {
    for (i, y) in y {
        *y = a * x[i] + b * *y;
    }
}

fn dot(rt: &Runtime, x: &Buffer<f64>, y: &Buffer<f64>) -> Result<f64> {
    // Memory comes from a pool, so a buffer for each call is cheap.
    let mut products = rt.uninitialized(x.len())?;
    Solver::PRODUCTS.run_kernel_call_interface(rt, Grid::items(x.len()), x, y, &mut products)?;
    reduce(rt, &products, Sum)
}

/// The `x` for which `matrix * x` is `b`, and the number of steps to it.
fn solve(rt: &Runtime, matrix: &Matrix, b: &[f64]) -> Result<(Vec<f64>, usize)> {
    let grid = Grid::items(b.len());
    let (mut x, mut image) = (rt.zeroed(b.len())?, rt.uninitialized(b.len())?);
    let (mut residual, mut direction) = (rt.upload(b)?, rt.upload(b)?);
    let (mut error, mut steps) = (dot(rt, &residual, &residual)?, 0);
    while error > 1e-20 && steps < b.len() {
        Solver::MULTIPLY.run_kernel_call_interface(rt, grid, matrix, &direction, &mut image)?;
        let length = error / dot(rt, &direction, &image)?;
        Solver::COMBINE.run_kernel_call_interface(rt, grid, length, &direction, 1.0, &mut x)?;
        Solver::COMBINE.run_kernel_call_interface(rt, grid, -length, &image, 1.0, &mut residual)?;
        let last_error = std::mem::replace(&mut error, dot(rt, &residual, &residual)?);
        let kept = error / last_error;
        Solver::COMBINE.run_kernel_call_interface(
            rt,
            grid,
            1.0,
            &residual,
            kept,
            &mut direction,
        )?;
        steps += 1;
    }
    Ok((x.to_vec()?, steps))
}

/// Solves Poisson's equation on a square, for a solution that is known. Gives the number of steps.
pub(crate) fn run(rt: &Runtime, side: usize) -> Result<usize> {
    let expected: Vec<f64> = (0..side * side).map(|i| (i * i % 11) as f64).collect();
    let (mut starts, mut columns, mut values) = (vec![0], Vec::new(), Vec::new());
    let mut b = vec![0.0; expected.len()];
    for (row, b) in b.iter_mut().enumerate() {
        let (x, y) = (row % side, row / side);
        let (left, up) = (x.wrapping_sub(1), y.wrapping_sub(1));
        let stencil = [(x, up), (left, y), (x, y), (x + 1, y), (x, y + 1)];
        for (x, y) in stencil.into_iter().filter(|&(x, y)| x < side && y < side) {
            let column = y * side + x;
            let value = if column == row { 4.0 } else { -1.0 };
            columns.push(column as u32);
            values.push(value);
            *b += value * expected[column];
        }
        starts.push(columns.len() as u32);
    }
    let matrix = Matrix {
        starts: rt.upload(&starts)?,
        columns: rt.upload(&columns)?,
        values: rt.upload(&values)?,
    };

    let (x, steps) = solve(rt, &matrix, &b)?;
    for (x, expected) in x.iter().zip(expected) {
        assert!((x - expected).abs() < 1e-7, "{x} should be {expected}");
    }
    Ok(steps)
}

fn main() -> Result<()> {
    let steps = run(&Runtime::from_env()?, 64)?;
    println!("solved for 64 x 64 unknowns in {steps} steps");
    Ok(())
}
