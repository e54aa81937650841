use gpuca::prelude::*;

struct K;

#[derive(DeviceType)]
struct NotCopy(u32);

#[gpuca_kernel(K, a)]
fn not_for_the_device(_input: &[NotCopy]) {}

#[gpuca_kernel(K, d)]
fn host_container(_input: &Vec<f32>) {}

// Shared memory starts out with any bits, and a race on a scatter can leave any.
#[gpuca_kernel(K, b)]
fn shared_flag(_block: &mut Block<bool>) {}

#[gpuca_kernel(K, c)]
fn scattered_flags(_flags: Scatter<bool>) {}

fn uninitialised_flags(rt: &Runtime) {
    let _ = rt.uninitialized::<bool>(1);
}

fn main() {}
