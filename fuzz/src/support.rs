//! The types, tables and functions that generated code uses.

use gpuca::prelude::*;

pub type Index = usize;
pub type Test = bool;

pub const TABLE: [u32; 5] = [0, 1, 0x8000_0000, 77, u32::MAX];
pub const LEVELS: [Level; 3] = [Level::Low, Level::Zero, Level::High];

/// rustc reorders these fields.
#[derive(Clone, Copy, DeviceType)]
pub struct Record {
    pub small: u8,
    pub wide: u64,
    pub signed: i16,
    pub real: f32,
}

#[gpuca_fn]
#[derive(Clone, Copy, PartialEq, DeviceType)]
pub enum Shape {
    Empty,
    One(i32),
    Two { small: u8, real: f64 },
}

#[gpuca_fn]
#[derive(Clone, Copy, PartialEq, PartialOrd, DeviceType)]
#[repr(i8)]
pub enum Level {
    Low = -1,
    Zero = 0,
    High = 5,
}

#[derive(Clone, Copy, DeviceType)]
pub struct Pair<T> {
    pub left: T,
    pub right: T,
}

#[gpuca_fn]
impl<T: DeviceType + core::ops::Add<Output = T>> core::ops::Add for Pair<T> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            left: self.left + other.right,
            right: self.right + other.left,
        }
    }
}

#[gpuca_fn]
pub trait Weighed {
    fn weight(&self) -> u32;

    fn doubled_weight(&self) -> u32 {
        self.weight().wrapping_mul(2)
    }
}

#[gpuca_fn]
impl Weighed for Record {
    fn weight(&self) -> u32 {
        u32::from(self.small) ^ self.signed as u32 ^ (self.wide >> 20) as u32
    }
}

#[gpuca_fn]
impl Weighed for Shape {
    fn weight(&self) -> u32 {
        match *self {
            Self::Empty => 1,
            Self::One(number) => number as u32,
            Self::Two { small, real } => u32::from(small) ^ real as u32,
        }
    }
}

#[gpuca_fn]
impl Record {
    pub fn grow(&mut self, by: u8) {
        self.small = self.small.wrapping_add(by);
        self.signed = self.signed.saturating_sub(i16::from(by));
    }
}

/// Hides the bits of a NaN, which Rust leaves open.
#[gpuca_fn]
pub fn tame32(x: f32) -> f32 {
    if x.is_nan() { 1234.5 } else { x }
}

#[gpuca_fn]
pub fn tame64(x: f64) -> f64 {
    if x.is_nan() { 1234.5 } else { x }
}

#[gpuca_fn]
pub fn first_of_both<A: DeviceType, B: DeviceType>(a: Option<A>, b: Option<B>) -> Option<A> {
    b?;
    a
}

#[gpuca_fn]
pub fn last_of_both<A: DeviceType, B: DeviceType>(
    a: Result<A, u8>,
    b: Result<B, u8>,
) -> Result<B, u8> {
    a?;
    b
}

#[gpuca_fn]
pub fn twice<T: DeviceType>(start: T, step: impl Fn(T) -> T) -> T {
    step(step(start))
}

#[gpuca_fn]
pub fn repeat<const TIMES: usize>(mut action: impl FnMut()) {
    for _ in 0..TIMES {
        action();
    }
}
