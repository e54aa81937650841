//! Inputs and types that the library's tests share.

use gpuca::{algorithms::Operator, prelude::*};

/// Seeded random numbers, by SplitMix64.
pub fn random(count: usize, seed: u64) -> impl Iterator<Item = u64> {
    (1..=count as u64).map(move |index| {
        let mut bits = ((seed << 32) + index).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        bits = (bits ^ (bits >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        bits = (bits ^ (bits >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
        bits ^ (bits >> 31)
    })
}

/// Floats of many sizes, whose sum changes with the order of association.
pub fn floats(count: usize) -> Vec<f32> {
    let float = |bits| (bits as i32) as f32 / (1 << (bits >> 60)) as f32;
    random(count, 1).map(float).collect()
}

/// The map `x -> factor * x + shift` modulo 2^16: a struct with padding, whose composition is
/// associative but does not commute.
#[derive(Clone, Copy, Debug, Default, PartialEq, DeviceType)]
pub struct Affine {
    factor: u16,
    shift: u32,
}

pub const UNCHANGED: Affine = Affine {
    factor: 1,
    shift: 0,
};

/// Odd factors, so that no map hides those before it.
pub fn maps(count: usize) -> Vec<Affine> {
    let map = |bits| Affine {
        factor: bits as u16 | 1,
        shift: (bits >> 48) as u32,
    };
    random(count, 2).map(map).collect()
}

#[gpuca_fn]
pub fn compose(first: Affine, then: Affine) -> Affine {
    Affine {
        factor: then.factor.wrapping_mul(first.factor),
        shift: (then.factor as u32 * first.shift + then.shift) & 0xFFFF,
    }
}

pub fn composed(maps: &[Affine]) -> Affine {
    maps.iter().copied().fold(UNCHANGED, compose)
}

#[derive(Clone, Copy, DeviceType)]
pub struct Compose;

#[gpuca_fn]
impl Operator<Affine> for Compose {
    fn identity(&self) -> Affine {
        UNCHANGED
    }

    fn combine(&self, left: Affine, right: Affine) -> Affine {
        compose(left, right)
    }
}

/// Names the first difference, where `assert_eq!` would print thousands of items.
#[track_caller]
pub fn assert_same<T: PartialEq + std::fmt::Debug>(actual: &[T], expected: &[T]) {
    assert_eq!(actual.len(), expected.len());
    for (index, (actual, wanted)) in actual.iter().zip(expected).enumerate() {
        assert_eq!(actual, wanted, "item {index} of {}", expected.len());
    }
}

/// Nothing, one, and either side of a warp and of a block.
pub const SMALL_SIZES: [usize; 8] = [0, 1, 31, 32, 33, 255, 256, 257];
