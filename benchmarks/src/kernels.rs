//! Six common kernels in safe Rust, as someone would port them from `baselines.cu`.

// The loops index several arrays, as their twins do.
#![allow(clippy::needless_range_loop)]

use gpuca::prelude::*;

pub struct Transpose;

#[gpuca_kernel(Transpose, default_kernel, threads = (32, 8))]
fn transpose(block: &mut Block<[[f32; 33]; 32]>, n: usize, input: &[f32], output: Scatter<f32>) {
    let [x, y, _] = block.thread_index_3d();
    let [bx, by, _] = block.index_3d();
    for k in 0..4 {
        block.shared[y + 8 * k][x] = input[(by * 32 + y + 8 * k) * n + bx * 32 + x];
    }
    block.sync();
    for k in 0..4 {
        output.set(
            (bx * 32 + y + 8 * k) * n + by * 32 + x,
            block.shared[x][y + 8 * k],
        );
    }
}

pub struct Reduction;

#[gpuca_kernel(Reduction, default_kernel, threads = 256)]
fn reduction(block: &mut Block<[f32; 256]>, _n: usize, input: &[f32], output: Scatter<f32>) {
    let t = block.thread_index();
    let [b, _, _] = block.index_3d();
    let mut sum = 0.0;
    for k in 0..8 {
        sum += input[b * 2048 + k * 256 + t];
    }
    block.shared[t] = sum;
    block.sync();
    let mut half = 128;
    while half > 0 {
        if t < half {
            block.shared[t] += block.shared[t + half];
        }
        block.sync();
        half /= 2;
    }
    if t == 0 {
        output.set(b, block.shared[0]);
    }
}

pub struct Stencil;

#[gpuca_kernel(Stencil, default_kernel, threads = (32, 8))]
fn stencil(block: &mut Block, n: usize, input: &[f32], output: Scatter<f32>) {
    let [tx, ty, _] = block.thread_index_3d();
    let [bx, by, _] = block.index_3d();
    let (x, y) = (bx * 32 + tx, by * 8 + ty);
    if x == 0 || y == 0 || x >= n - 1 || y >= n - 1 {
        return;
    }
    let i = y * n + x;
    let sum = input[i] + input[i - 1] + input[i + 1] + input[i - n] + input[i + n];
    output.set(i, 0.2 * sum);
}

pub struct Histogram;

#[gpuca_kernel(Histogram, default_kernel, threads = 256)]
fn histogram(block: &mut Block<[u32; 256]>, _n: usize, input: &[f32], output: Scatter<u32>) {
    let t = block.thread_index();
    let [b, _, _] = block.index_3d();
    block.shared[t] = 0;
    block.sync();
    for k in 0..64 {
        let value = input[b * 16384 + k * 256 + t];
        let bin = (((value + 0.5) * 256.0) as u32).min(255);
        block.shared[bin as usize].atomic_add(1);
    }
    block.sync();
    output.atomic_add(t, block.shared[t]);
}

#[derive(Clone, Copy, DeviceType)]
struct Factors {
    left: [[f32; 65]; 16],
    right: [[f32; 64]; 16],
}

pub struct Product;

/// `input` holds one matrix after the other.
#[gpuca_kernel(Product, default_kernel, threads = (16, 16))]
fn product(block: &mut Block<Factors>, n: usize, input: &[f32], output: Scatter<f32>) {
    let [x, y, _] = block.thread_index_3d();
    let [bx, by, _] = block.index_3d();
    let (row, column) = (by * 64, bx * 64);
    let mut sums = [[0.0_f32; 4]; 4];
    for start in (0..n).step_by(16) {
        for i in 0..4 {
            block.shared.left[x][y + 16 * i] = input[(row + y + 16 * i) * n + start + x];
            block.shared.right[y][x + 16 * i] = input[(n + start + y) * n + column + x + 16 * i];
        }
        block.sync();
        for k in 0..16 {
            for i in 0..4 {
                for j in 0..4 {
                    let left = block.shared.left[k][y + 16 * i];
                    sums[i][j] = left.mul_add(block.shared.right[k][x + 16 * j], sums[i][j]);
                }
            }
        }
        block.sync();
    }
    for i in 0..4 {
        for j in 0..4 {
            output.set((row + y + 16 * i) * n + column + x + 16 * j, sums[i][j]);
        }
    }
}

#[derive(Clone, Copy, DeviceType)]
#[repr(align(16))]
struct Body {
    x: f32,
    y: f32,
    z: f32,
    mass: f32,
}

pub struct NBody;

/// `input` holds all x, all y, all z and all masses.
#[gpuca_kernel(NBody, default_kernel, threads = 256)]
fn n_body(block: &mut Block<[Body; 256]>, n: usize, input: &[f32], output: Scatter<f32>) {
    let t = block.thread_index();
    let i = block.index_3d()[0] * 256 + t;
    let (x, y, z) = (input[i], input[n + i], input[2 * n + i]);
    let (mut ax, mut ay, mut az) = (0.0, 0.0, 0.0);
    for start in (0..n).step_by(256) {
        let j = start + t;
        block.shared[t] = Body {
            x: input[j],
            y: input[n + j],
            z: input[2 * n + j],
            mass: input[3 * n + j],
        };
        block.sync();
        for k in 0..256 {
            let body = block.shared[k];
            let (dx, dy, dz) = (body.x - x, body.y - y, body.z - z);
            let square = dx.mul_add(dx, dy.mul_add(dy, dz.mul_add(dz, 0.01)));
            let pull = body.mass / (square * square.sqrt());
            ax = dx.mul_add(pull, ax);
            ay = dy.mul_add(pull, ay);
            az = dz.mul_add(pull, az);
        }
        block.sync();
    }
    output.set(i, ax);
    output.set(n + i, ay);
    output.set(2 * n + i, az);
}
