use gpuca::prelude::*;

#[derive(Clone, Copy, DeviceType)]
struct Loose(u32);

impl PartialEq for Loose {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl std::ops::Add for Loose {
    type Output = Self;

    fn add(self, _: Self) -> Self {
        self
    }
}

impl Loose {
    fn min(self, _: Self) -> Self {
        self
    }
}

#[gpuca_fn]
fn own_eq(a: Loose, b: Loose) -> bool {
    a == b
}

#[gpuca_fn]
fn own_add(a: Loose, b: Loose) -> Loose {
    a + b
}

#[gpuca_fn]
fn own_min(a: Loose, b: Loose) -> Loose {
    a.min(b)
}

#[gpuca_fn]
trait Scale {
    fn factor(&self) -> u32 {
        1
    }
}

impl Scale for Loose {
    fn factor(&self) -> u32 {
        2
    }
}

fn main() {}
