use gpuca::prelude::*;

fn helper(x: u32) -> u32 {
    x + 1
}

/// Has the name of a function of std that kernels may call.
fn min(a: u32, b: u32) -> u32 {
    a + b
}

#[derive(Clone, Copy, DeviceType)]
struct Row(u32);

impl Row {
    fn new() -> Self {
        Self(0)
    }

    fn width(&self) -> u32 {
        self.0
    }
}

#[gpuca_fn]
fn free(x: u32) -> u32 {
    helper(x)
}

#[gpuca_fn]
fn disguised(x: u32) -> u32 {
    min(x, 1)
}

#[gpuca_fn]
fn associated() -> Row {
    Row::new()
}

#[gpuca_fn]
fn method(row: Row) -> u32 {
    row.width()
}

#[gpuca_fn]
fn of_std(x: u32) -> u32 {
    std::process::id() + x
}

trait Area {
    fn area(&self) -> u32;
}

#[gpuca_fn]
impl Area for Row {
    fn area(&self) -> u32 {
        self.0
    }
}

fn main() {}
