use gpuca::prelude::*;

#[derive(DeviceType)]
struct Owning {
    values: Vec<u32>,
}

#[derive(DeviceType)]
struct Guard(u32);

impl Drop for Guard {
    fn drop(&mut self) {}
}

#[derive(Clone, Copy, DeviceType)]
#[repr(C, packed)]
struct Packed(u8, u32);

#[derive(Clone, Copy)]
struct Undescribed(u32);

#[gpuca_fn]
fn uses() -> u32 {
    Undescribed(1).0
}

fn main() {}
