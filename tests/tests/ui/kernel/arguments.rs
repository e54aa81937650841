use gpuca::prelude::*;

struct Saxpy;

#[gpuca_kernel(Saxpy, default_kernel)]
fn saxpy(a: f32, x: &[f32], y: Items<f32>) {
    for (i, y) in y {
        *y += a * x[i];
    }
}

fn launch(rt: &Runtime, x: Buffer<f32>, mut y: Buffer<f32>, doubles: Buffer<f64>) {
    let grid = Grid::items(1);
    let _ = Saxpy::run_kernel_call_interface(rt, grid, 3, &x, &mut y);
    let _ = Saxpy::run_kernel_call_interface(rt, grid, 3.0, &doubles, &mut y);
    let _ = Saxpy::run_kernel_call_interface(rt, grid, 3.0, &vec![1.0_f32], &mut y);
    let _ = Saxpy::run_kernel_call_interface(rt, grid, 3.0, &x, &y);
    let _ = Saxpy::run_kernel_call_interface(rt, grid, 3.0, &x);
    let _ = rt.run_kernel(Saxpy::DEFAULT_KERNEL, grid, (3.0, &x));
}

fn main() {}
