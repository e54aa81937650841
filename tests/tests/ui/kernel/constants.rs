use gpuca::prelude::*;

struct K;

#[gpuca_kernel(K, default_kernel, threads = 2 * N, instances = [512, 513])]
fn too_wide<const N: usize>() {}

fn main() {}
