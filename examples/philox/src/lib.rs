//! Philox4x32-10, the counter-based random generator of Salmon, Moraes, Dror and Shaw (2011).
//!
//! Its numbers are a function of a key and a counter, so threads share no state, and a result does
//! not depend on how the work was divided. Kernels of other crates can call all of it.

use gpuca::prelude::*;

const MULTIPLIERS: [u64; 2] = [0xD251_1F53, 0xCD9E_8D57];
const KEY_STEPS: [u32; 2] = [0x9E37_79B9, 0xBB67_AE85];

/// The four random words that belong to a counter under a key.
#[gpuca_fn]
pub fn philox(mut counter: [u32; 4], mut key: [u32; 2]) -> [u32; 4] {
    for _ in 0..10 {
        let [a, b, c, d] = counter;
        let [a_low, a_high] = halves(MULTIPLIERS[0] * u64::from(a));
        let [c_low, c_high] = halves(MULTIPLIERS[1] * u64::from(c));
        counter = [c_high ^ b ^ key[0], c_low, a_high ^ d ^ key[1], a_low];
        for (word, step) in key.iter_mut().zip(KEY_STEPS) {
            *word = word.wrapping_add(step);
        }
    }
    counter
}

#[gpuca_fn]
fn halves(value: u64) -> [u32; 2] {
    [value as u32, (value >> 32) as u32]
}

/// One of a seed's 2^64 independent sequences of points in the unit cube of four dimensions.
#[derive(Clone, Debug, DeviceType)]
pub struct Points {
    seed: u64,
    sequence: u64,
    drawn: u64,
}

#[gpuca_fn]
impl Points {
    /// The start of a sequence.
    pub fn new(seed: u64, sequence: u64) -> Self {
        Self {
            seed,
            sequence,
            drawn: 0,
        }
    }
}

#[gpuca_fn]
impl Iterator for Points {
    type Item = [f32; 4];

    fn next(&mut self) -> Option<[f32; 4]> {
        let ([a, b], [c, d]) = (halves(self.drawn), halves(self.sequence));
        self.drawn += 1;
        // An `f32` holds 24 bits, so that no coordinate rounds up to 1.
        let coordinate = |word: u32| (word >> 8) as f32 / (1 << 24) as f32;
        Some(philox([a, b, c, d], halves(self.seed)).map(coordinate))
    }
}
