//! What every program may use.

use gpuca::prelude::*;
use std::cmp::Ordering;

/// Depends on both values and on their order.
#[gpuca_fn]
pub fn mix(x: u64, y: u64) -> u64 {
    (x ^ 0x5851_f42d)
        .wrapping_mul(0x9e37_79b9_7f4a_7c15)
        .rotate_left(23)
        .wrapping_add(y)
}

/// Records an effect in a log that several closures share, and gives the value back.
#[gpuca_fn]
pub fn note(log: *mut u64, event: u64, value: u64) -> u64 {
    // SAFETY: each program's log is a local that outlives its uses.
    unsafe { *log = mix(mix(*log, event), value) };
    value
}

/// Counts its calls, and gives indices below 3.
#[gpuca_fn]
pub fn tick(clock: &mut usize) -> usize {
    *clock += 1;
    *clock % 3
}

/// A number that tells both a value and its type.
#[gpuca_fn]
pub fn digest<T: Digest>(value: T) -> u64 {
    T::digest_of(&value)
}

#[gpuca_fn]
pub trait Digest {
    fn digest_of(value: &Self) -> u64;
}

macro_rules! scalars {
    ($($ty:ident $tag:literal)*) => {$(
        #[gpuca_fn]
        impl Digest for $ty {
            fn digest_of(value: &Self) -> u64 {
                mix($tag, *value as u64)
            }
        }
    )*};
}

scalars!(bool 1 u8 2 u16 3 u32 4 u64 5 usize 6 i8 7 i32 8 i64 9 Ordering 10);

#[gpuca_fn]
impl Digest for f32 {
    fn digest_of(value: &Self) -> u64 {
        mix(11, value.to_bits() as u64)
    }
}

#[gpuca_fn]
impl Digest for f64 {
    fn digest_of(value: &Self) -> u64 {
        mix(12, value.to_bits())
    }
}

#[gpuca_fn]
impl<T: Digest> Digest for &T {
    fn digest_of(value: &Self) -> u64 {
        mix(13, T::digest_of(*value))
    }
}

#[gpuca_fn]
impl<T: Digest> Digest for &mut T {
    fn digest_of(value: &Self) -> u64 {
        mix(14, T::digest_of(&**value))
    }
}

#[gpuca_fn]
impl<T: Digest> Digest for Option<T> {
    fn digest_of(value: &Self) -> u64 {
        match value {
            Some(value) => mix(15, T::digest_of(value)),
            None => 16,
        }
    }
}

#[gpuca_fn]
impl<T: Digest, U: Digest> Digest for (T, U) {
    fn digest_of(value: &Self) -> u64 {
        mix(T::digest_of(&value.0), U::digest_of(&value.1))
    }
}

#[gpuca_fn]
impl<T: Digest> Digest for [T; 2] {
    fn digest_of(value: &Self) -> u64 {
        mix(17, mix(T::digest_of(&value[0]), T::digest_of(&value[1])))
    }
}
