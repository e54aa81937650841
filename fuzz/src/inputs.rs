//! Arguments for the functions, mostly values at the edges of their types.

use fastrand::Rng;
use gpuca::prelude::*;

macro_rules! inputs {
    ($($integer:ident)*) => {
        /// Three values of each scalar type.
        #[derive(Clone, Copy, Debug, DeviceType)]
        pub struct Inputs {
            $(pub $integer: ($integer, $integer, $integer),)*
            pub f32: (f32, f32, f32),
            pub f64: (f64, f64, f64),
            pub bool: (bool, bool, bool),
        }

        impl Inputs {
            pub fn draw(rng: &mut Rng) -> Self {
                Self {
                    $($integer: three(|| integer(rng, $integer::BITS) as $integer),)*
                    f32: three(|| single(rng)),
                    f64: three(|| double(rng)),
                    bool: three(|| rng.bool()),
                }
            }

            /// With integers of the size of indices.
            pub fn draw_small(rng: &mut Rng) -> Self {
                Self {
                    $($integer: three(|| rng.u8(..12) as $integer),)*
                    ..Self::draw(rng)
                }
            }
        }

        #[gpuca_fn]
        impl Inputs {
            /// What a block gets, so that the integers of a launch span intervals.
            pub fn moved(mut self, block: u32) -> Self {
                $(
                    self.$integer.0 = self.$integer.0.wrapping_add(block as $integer);
                    self.$integer.1 = self.$integer.1.wrapping_sub(block as $integer / 2);
                )*
                self
            }
        }
    };
}

inputs!(u8 u16 u32 u64 usize i8 i16 i32 i64 isize);

fn three<T>(mut draw: impl FnMut() -> T) -> (T, T, T) {
    (draw(), draw(), draw())
}

fn integer(rng: &mut Rng, bits: u32) -> u64 {
    let centre = match rng.u8(..5) {
        0 => 0,
        1 => 1 << (bits - 1),
        2 => 1 << rng.u32(..bits),
        3 => return rng.u64(..70),
        _ => return rng.u64(..),
    };
    u64::wrapping_add_signed(centre, rng.i64(-2..=1))
}

fn single(rng: &mut Rng) -> f32 {
    let tiny = f32::from_bits(1);
    match rng.u8(..8) {
        0 => [f32::MAX, f32::MIN, f32::MIN_POSITIVE, tiny, -tiny][rng.usize(..5)],
        1 => (double(rng) as f32).next_down(),
        _ => double(rng) as f32,
    }
}

fn double(rng: &mut Rng) -> f64 {
    let special = [
        0.0,
        f64::NAN,
        f64::INFINITY,
        f64::MAX,
        f64::MIN_POSITIVE,
        5e-324,
        1e-40,
    ];
    let magnitude = match rng.u8(..5) {
        0 => special[rng.usize(..special.len())],
        1 => f64::from(rng.u8(..8)) / 2.0,
        // Where casts to integers begin to saturate.
        2 => {
            2f64.powi([7, 8, 15, 16, 24, 31, 32, 53, 63, 64][rng.usize(..10)])
                - f64::from(rng.u8(..3)) / 2.0
        }
        3 => 0.5f64.next_down() + f64::from(rng.u8(..2)),
        _ => rng.f64() * 10f64.powi(rng.i32(-2..5)),
    };
    if rng.bool() { magnitude } else { -magnitude }
}
