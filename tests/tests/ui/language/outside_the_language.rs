use gpuca::prelude::*;

macro_rules! twice {
    ($x:expr) => {
        $x + $x
    };
}

#[gpuca_fn]
fn heap(n: usize) -> usize {
    let list = vec![0_u8; n];
    let boxed = Box::new(n);
    let collected: Vec<_> = (0..n).collect();
    list.len() + *boxed + collected.len()
}

#[gpuca_fn]
fn dynamic(function: &dyn Fn() -> u32, pointer: fn() -> u32) -> u32 {
    function() + pointer()
}

#[gpuca_fn]
fn factorial(n: u32) -> u32 {
    if n == 0 { 1 } else { n * factorial(n - 1) }
}

#[gpuca_fn]
fn own_macro(x: u32) -> u32 {
    twice!(x)
}

#[gpuca_fn]
fn wide(x: u64) -> u64 {
    (x as u128 >> 1) as u64
}

#[gpuca_fn]
fn hidden_result(n: u32) -> impl Iterator<Item = u32> {
    0..n
}

#[gpuca_fn]
fn computed_width(x: u32, width: usize) {
    println!("{x:width$}");
}

#[gpuca_fn]
fn two() -> u32 {
    2
}

/// A caller of a refused function adds no error of its own.
#[gpuca_fn]
fn caller(x: u32) -> u32 {
    own_macro(x) + factorial(x) + dynamic(&|| 1, two)
}

fn main() {}
