use gpuca::prelude::*;

#[gpuca_fn]
fn half(x: f32) -> f32 {
    x / 2.0
}

#[gpuca_fn]
fn operands(values: &[u32], x: f32) -> u32 {
    values[0] + x
}

#[gpuca_fn]
fn argument(x: u32) -> f32 {
    half(x)
}

#[gpuca_fn]
fn annotation(values: &[u32]) -> [u8; 2] {
    let pair: [u8; 2] = values[0];
    pair
}

#[gpuca_fn]
fn index(values: &[u32], i: u32) -> u32 {
    values[i]
}

#[gpuca_fn]
fn misspelt(x: f32) -> f32 {
    x.sqroot() + y
}

#[gpuca_fn]
fn not_iterable(n: u32) {
    for _ in n {}
}

fn main() {}
