use gpuca::prelude::*;
use std::ops::Mul;

#[derive(DeviceType)]
struct Length(u32);

#[gpuca_fn]
impl Mul<u8> for Length {
    type Output = u32;

    fn mul(self, _: u8) -> u32 {
        1
    }
}

impl Mul<i32> for Length {
    type Output = u32;

    fn mul(self, _: i32) -> u32 {
        2
    }
}

#[gpuca_fn]
fn tested(length: Length) -> Option<u32> {
    let factor = Default::default();
    if let 0 = factor { Some(length * factor) } else { None }
}

#[gpuca_fn]
fn in_a_loop(bytes: [u8; 2]) {
    for 0..=255 in bytes {}
}

fn main() {}
