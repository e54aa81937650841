use gpuca::prelude::*;

#[derive(Clone, Copy, DeviceType)]
struct Particle {
    x: f32,
    path: [f32; 2],
}

struct Lost;

#[gpuca_kernel(Lost, writes, threads = 1)]
fn writes(particles: Scatter<Particle>, rows: Scatter<[u32; 2]>) {
    particles.get(0).x += 1.0;
    particles.get(0).path[1] = 1.0;
    rows.get(0)[1] = 1;
}

#[gpuca_kernel(Lost, pairs)]
fn pairs(x: &[f32], y: Items<f32>) {
    for ((_, y), x) in y.zip(x.iter().map(|x| x * 2.0)) {
        *y = x;
    }
}

#[gpuca_kernel(Lost, both, threads = 32, any_width)]
fn both() {}

fn main() {}
