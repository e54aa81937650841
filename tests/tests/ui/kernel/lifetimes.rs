use gpuca::prelude::*;

struct K;

#[gpuca_kernel(K, default_kernel)]
fn keeps_its_input<'a: 'static>(_input: &'a [u32]) {}

fn main() {}
