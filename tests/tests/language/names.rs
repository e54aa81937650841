//! rustc says what a name means, however it is spelled.

#![allow(non_snake_case, non_camel_case_types, non_upper_case_globals)]

use gpuca::prelude::*;

const maxNSeeds: u32 = 5;
const kPi: f32 = 3.25;
const cutoff: u32 = 40;
const Z: u32 = 7;

#[derive(Clone, Copy, PartialEq, Eq, DeviceType)]
struct Particle(u32);

impl Particle {
    const Electron: Self = Self(7);
    const kMuon: Self = Self(31);
}

#[derive(Clone, Copy, DeviceType)]
struct bf16(u16);

#[gpuca_fn]
impl bf16 {
    const epsilon: Self = Self(0x3C00);

    fn from_bits(bits: u16) -> Self {
        bf16(bits)
    }

    fn Zero() -> Self {
        Self(0)
    }
}

#[derive(Clone, Copy, DeviceType)]
struct pair<T>(T, T);

#[gpuca_fn]
type real = f64;

#[derive(Clone, Copy, DeviceType)]
enum kind {
    track,
    shower(u32),
}

#[gpuca_fn]
fn G(a: u32, b: u32) -> (u32, u32) {
    (a.wrapping_add(b), (a ^ b).rotate_left(7))
}

#[gpuca_fn]
fn Rotate<const BY: u32>(x: u32) -> u32 {
    x.rotate_left(BY)
}

#[gpuca_fn]
fn Id(x: u32) -> u32 {
    x
}

mod CAMath {
    #[gpuca::gpuca_fn]
    pub fn Twice(x: u32) -> u32 {
        2 * x
    }

    #[derive(Clone, Copy, gpuca::DeviceType)]
    pub struct Cell(pub u32);
}

mod hash {
    pub(super) use super::G as stir;
}

/// It has the module's name, and is no marker.
#[allow(unused_macros)]
macro_rules! hash {
    () => {};
}

#[derive(Clone, Copy, DeviceType)]
struct Atom {
    Z: u32,
}

#[derive(Clone, Copy, DeviceType)]
enum Side {
    Left,
    Right,
    Up(u32),
    Down(u32),
    In { by: u32 },
    Out { by: u32 },
}

/// Each variant under the name of its sibling.
mod mirror {
    pub(super) use super::Side::{
        Down as Up, In as Out, Left as Right, Out as In, Right as Left, Up as Down,
    };
}

#[derive(Clone, Copy, DeviceType)]
enum Mode {
    None,
    Some(u32),
}

#[gpuca_fn]
fn side(number: u32) -> Side {
    let by = number;
    [
        Side::Left,
        Side::Right,
        Side::Up(by),
        Side::Down(by),
        Side::In { by },
        Side::Out { by },
    ][number as usize]
}

mod in_double {
    type f32 = f64;

    #[gpuca::gpuca_fn]
    pub fn third(x: u64) -> u64 {
        (x as f32 / 3 as f32) as u64
    }
}

#[gpuca_fn]
#[derive(Clone, Copy, DeviceType)]
struct Vec(f32, f32);

#[gpuca_fn]
impl Vec {
    fn new(x: f32) -> Self {
        Self(x, -x)
    }

    fn collect(self) -> f32 {
        self.0 * self.1
    }
}

cases! {
    fn constants_have_any_name(x: u32) -> (u32, f32, u16) {
        (x % maxNSeeds + cutoff, kPi, bf16::epsilon.0)
    }
    on (13) => (43, 3.25, 0x3C00);

    fn constants_in_patterns_are_compared(x: u32) -> [u32; 3] {
        let particle = match Particle(x) {
            Particle::Electron => 1,
            Particle::kMuon => 2,
            _ => 3,
        };
        let seeds = match &Some(x) {
            &Some(maxNSeeds) => maxNSeeds + 10,
            _ => 0,
        };
        let atom = match (Atom { Z: x }) {
            Atom { Z } => 1,
            _ => 2,
        };
        [particle, seeds, atom]
    }
    on (7) => [1, 0, 1], (31) => [2, 0, 2], (5) => [3, 15, 2];

    fn bindings_may_have_capitals(x: u32) -> u32 {
        match (x.checked_sub(1), x) {
            (Some(N), nHits) if N > 2 => [1, 2].iter().map(|k| k * N + nHits).sum(),
            (Some(NX), _) => NX,
            (None, _) => 99,
        }
    }
    on (5) => 22, (2) => 1, (0) => 99;

    fn functions_may_have_capitals(a: u32, b: u32) -> [u32; 5] {
        let (x, y) = G(a, b);
        let passed = Some(a).map(Id).unwrap_or(0);
        [x ^ y, Rotate::<4>(a), CAMath::Twice(b) + CAMath::Cell(1).0, bf16::Zero().0.into(), passed]
    }
    on (1, 2) => [3 ^ 384, 16, 5, 0, 1];

    fn types_may_be_in_lower_case(x: u16) -> (u16, u32, f64) {
        let hash = hash::stir(1, 1).0;
        let both = pair::<u32>(x.into(), hash::stir(hash, 1).0);
        let number = |kind| match kind {
            kind::track => 1,
            kind::shower(energy) => energy,
        };
        let all = number(kind::track) + number(kind::shower(both.0)) + both.1;
        (bf16::from_bits(x).0 + Some(x).map(bf16).unwrap().0, all, real::sqrt(real::from(x)))
    }
    on (9) => (18, 13, 3.0);

    fn renamed_variants_are_their_own(number: u32) -> (u32, u32) {
        use mirror::*;
        let code = |side: &Side| match side {
            Left => 1,
            Right => 2,
            Up(by) => 30 + by,
            Down(by) => 40 + by,
            In { by } => 50 + by,
            mirror::Out { .. } => 6,
        };
        let made = [Left, Right, Up(0), Down(0), In { by: 0 }, Out { by: 0 }][number as usize];
        let (Up(_) | Down(_) | In { .. } | Out { .. } | Left | Right) = made;
        (code(&side(number)), code(&made))
    }
    on (0) => (2, 1), (1) => (1, 2), (2) => (42, 30), (3) => (33, 40), (4) => (6, 50), (5) => (55, 6);

    fn own_variants_may_hide_the_preludes(x: u32) -> u32 {
        use Mode::*;
        match if x > 0 { Some(x) } else { None } {
            None => 9,
            Some(x) => x,
        }
    }
    on (0) => 9, (4) => 4;

    fn an_item_hides_an_outer_variable(x: u32) -> u32 {
        let step = |x: u32| x + 1;
        let inner = {
            #[gpuca_fn]
            fn step(x: u32) -> u32 {
                x + 100
            }
            step(x)
        };
        step(inner)
    }
    on (1) => 102;

    fn a_local_may_have_a_modules_name(cmp: u32) -> u32 {
        use std::cmp;
        cmp::max(cmp, 3)
    }
    on (7) => 7;

    fn a_primitives_name_may_be_an_alias(x: u64) -> u64 {
        in_double::third(x)
    }
    on (3_000_000_003) => 1_000_000_001;

    fn names_of_std_are_free(x: f32) -> f32 {
        Vec::new(x).collect()
    }
    on (3.0) => -9.0;
}

#[derive(DeviceType)]
enum Impossible {}

#[derive(DeviceType)]
enum Outcome {
    Failed(u32, Impossible),
    Done(u64, u32),
}

mod renamed {
    use super::{Outcome::Done as Failed, *};

    cases! {
        fn a_pattern_that_cannot_fail_names_the_variant_with_values(x: u32) -> (u64, u32) {
            let Failed(first, _) = Outcome::Done(7, x);
            let second;
            Failed(_, second) = Outcome::Done(7, x);
            (first, second)
        }
        on (1) => (7, 1);
    }
}
