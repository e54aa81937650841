//! Rust calls a method without `#[gpuca_fn]` in each of these, where a kernel could find another.

use gpuca::prelude::*;

#[gpuca_fn]
trait Norm {
    fn norm(&self) -> u32 {
        2
    }

    fn scaled<K>(self, _: K) -> u32
    where
        Self: Sized,
    {
        2
    }
}

#[derive(Clone, Copy, DeviceType)]
struct Plain(u32);

impl Plain {
    fn norm(&self) -> u32 {
        1
    }
}

#[gpuca_fn]
impl Norm for Plain {}

#[derive(Clone, Copy, DeviceType)]
struct Generic<T>(T);

impl Generic<u8> {
    fn scaled(self, _: u32) -> u32 {
        1
    }
}

#[gpuca_fn]
impl<T: Copy> Norm for Generic<T> {}

#[gpuca_fn]
trait Polyfill {
    fn next_up(self) -> Self;
}

#[gpuca_fn]
impl Polyfill for f32 {
    fn next_up(self) -> f32 {
        self + 1.0
    }
}

#[gpuca_fn]
fn above(x: f32) -> f32 {
    x.next_up()
}

#[derive(DeviceType)]
struct Countdown(u32);

impl Countdown {
    fn count(&mut self) -> usize {
        77
    }
}

#[gpuca_fn]
impl Iterator for Countdown {
    type Item = u32;

    fn next(&mut self) -> Option<u32> {
        None
    }
}

macro_rules! own_norm {
    () => {
        fn norm(&self) -> u32 {
            1
        }
    };
}

#[gpuca_fn]
impl Norm for u64 {
    own_norm!();
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, DeviceType)]
enum Level {
    Low,
    High,
}

impl Level {
    fn max(self, _: Self) -> Self {
        self
    }
}

#[gpuca_fn]
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, DeviceType)]
struct Corner(u32, u32);

impl Corner {
    fn min(self, other: Self) -> Self {
        Self(self.0.min(other.0), self.1.min(other.1))
    }
}

fn main() {}
