//! The algorithms of `../src/gpu/baselines.cu`. Indices have 32 bits, CubeCL's default, and
//! are not checked.
//!
//! CubeCL lets NVRTC fuse products and sums, but these kernels leave none to fuse, so their results
//! are gpuca's bit for bit.

// The loops index several arrays, as their twins do.
#![allow(clippy::needless_range_loop)]

use cubecl::prelude::*;

/// Makes the outputs ready, faster than an upload would.
#[cube(launch)]
pub fn clear(output: &mut [u32]) {
    if ABSOLUTE_POS < output.len() {
        output[ABSOLUTE_POS] = 0;
    }
}

#[cube(launch_unchecked)]
pub fn transpose(n: usize, input: &[f32], output: &mut [f32]) {
    let mut tile = Shared::<[f32]>::new_slice(32usize * 33);
    let (x, y) = (UNIT_POS_X as usize, UNIT_POS_Y as usize);
    let (left, top) = (CUBE_POS_X as usize * 32, CUBE_POS_Y as usize * 32);
    #[unroll]
    for k in 0..4usize {
        tile[(y + 8 * k) * 33 + x] = input[(top + y + 8 * k) * n + left + x];
    }
    sync_cube();
    #[unroll]
    for k in 0..4usize {
        output[(left + y + 8 * k) * n + top + x] = tile[x * 33 + y + 8 * k];
    }
}

#[cube(launch_unchecked)]
pub fn reduction(_n: usize, input: &[f32], output: &mut [f32]) {
    let mut sums = Shared::<[f32]>::new_slice(256usize);
    let (t, block) = (UNIT_POS_X as usize, CUBE_POS_X as usize);
    let mut sum = 0.0f32;
    #[unroll]
    for k in 0..8usize {
        sum += input[block * 2048 + k * 256 + t];
    }
    sums[t] = sum;
    sync_cube();
    #[unroll]
    for step in 0..8usize {
        let half = 128usize >> step;
        if t < half {
            let other = sums[t + half];
            sums[t] += other;
        }
        sync_cube();
    }
    if t == 0 {
        output[block] = sums[0];
    }
}

#[cube(launch_unchecked)]
pub fn stencil(n: usize, input: &[f32], output: &mut [f32]) {
    let x = (CUBE_POS_X * 32 + UNIT_POS_X) as usize;
    let y = (CUBE_POS_Y * 8 + UNIT_POS_Y) as usize;
    if x != 0 && y != 0 && x < n - 1 && y < n - 1 {
        let i = y * n + x;
        output[i] = 0.2f32 * (input[i] + input[i - 1] + input[i + 1] + input[i - n] + input[i + n]);
    }
}

/// `fetch_add` takes the slow path for an address that may be in any memory. The inline PTX gives
/// the instructions of CUDA C++.
#[cube(launch_unchecked)]
pub fn histogram(_n: usize, input: &[f32], output: &mut [Atomic<u32>]) {
    let counts = Shared::<[Atomic<u32>]>::new_slice(256usize);
    let (t, block) = (UNIT_POS_X as usize, CUBE_POS_X as usize);
    counts[t].store(0u32);
    sync_cube();
    for k in 0..64usize {
        let value = input[block * 16384 + k * 256 + t];
        let bin = min(u32::cast_from((value + 0.5f32) * 256.0f32), 255u32);
        gpu_asm!(
            "{{ .reg .u64 count; cvta.to.shared.u64 count, {}; red.shared.add.u32 [count], 1; }}",
            in(_) &counts[bin as usize]
        );
    }
    sync_cube();
    gpu_asm!(
        "{{ .reg .u64 total; cvta.to.global.u64 total, {}; red.global.add.u32 [total], {}; }}",
        in(_) &output[t],
        in(_) counts[t].load()
    );
}

#[cube(launch_unchecked)]
pub fn product(n: usize, input: &[f32], output: &mut [f32]) {
    let mut left = Shared::<[f32]>::new_slice(16usize * 65);
    let mut right = Shared::<[f32]>::new_slice(16usize * 64);
    let (x, y) = (UNIT_POS_X as usize, UNIT_POS_Y as usize);
    let (row, column) = (CUBE_POS_Y as usize * 64, CUBE_POS_X as usize * 64);
    let mut sums = Array::<f32>::new(16usize);
    #[unroll]
    for i in 0..16usize {
        sums[i] = 0.0f32;
    }
    for start in range_stepped(0usize, n, 16usize) {
        #[unroll]
        for i in 0..4usize {
            left[x * 65 + y + 16 * i] = input[(row + y + 16 * i) * n + start + x];
            right[y * 64 + x + 16 * i] = input[(n + start + y) * n + column + x + 16 * i];
        }
        sync_cube();
        #[unroll]
        for k in 0..16usize {
            #[unroll]
            for i in 0..4usize {
                let factor = left[k * 65 + y + 16 * i];
                #[unroll]
                for j in 0..4usize {
                    sums[4 * i + j] = fma(factor, right[k * 64 + x + 16 * j], sums[4 * i + j]);
                }
            }
        }
        sync_cube();
    }
    #[unroll]
    for i in 0..4usize {
        #[unroll]
        for j in 0..4usize {
            output[(row + y + 16 * i) * n + column + x + 16 * j] = sums[4 * i + j];
        }
    }
}

#[cube(launch_unchecked)]
pub fn n_body(n: usize, input: &[f32], output: &mut [f32]) {
    let mut bodies = Shared::<[Vector<f32, Const<4>>]>::new_slice(256usize);
    let t = UNIT_POS_X as usize;
    let i = CUBE_POS_X as usize * 256 + t;
    let (x, y, z) = (input[i], input[n + i], input[2 * n + i]);
    let mut ax = 0.0f32;
    let mut ay = 0.0f32;
    let mut az = 0.0f32;
    for start in range_stepped(0usize, n, 256usize) {
        let mut own = Vector::<f32, Const<4>>::empty();
        #[unroll]
        for field in 0..4usize {
            own.insert(field, input[field * n + start + t]);
        }
        bodies[t] = own;
        sync_cube();
        for k in 0..256usize {
            let body = bodies[k];
            let dx = body.extract(0usize) - x;
            let dy = body.extract(1usize) - y;
            let dz = body.extract(2usize) - z;
            let square = fma(dx, dx, fma(dy, dy, fma(dz, dz, 0.01f32)));
            let pull = body.extract(3usize) / (square * square.sqrt());
            ax = fma(dx, pull, ax);
            ay = fma(dy, pull, ay);
            az = fma(dz, pull, az);
        }
        sync_cube();
    }
    output[i] = ax;
    output[n + i] = ay;
    output[2 * n + i] = az;
}
