//! A kernel calls the method, and infers the types, that the author's own expression does.

use gpuca::prelude::*;

#[derive(Clone, Copy, DeviceType)]
struct Mask(u32);

#[gpuca_fn]
impl Mask {
    fn mul(&self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    fn norm(&self) -> u32 {
        1
    }
}

#[gpuca_fn]
impl std::ops::Mul for Mask {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        Self(self.0 * other.0)
    }
}

#[gpuca_fn]
trait Norm {
    fn norm(&self) -> u32 {
        2
    }
}

#[gpuca_fn]
impl Norm for Mask {}

#[gpuca_fn]
fn through_bound(value: impl Norm) -> u32 {
    value.norm()
}

/// Only some numbers have a method of this name.
#[gpuca_fn]
trait Magnitude {
    fn abs(self) -> u32;
}

#[gpuca_fn]
impl Magnitude for u32 {
    fn abs(self) -> u32 {
        self + 100
    }
}

#[gpuca_fn]
impl Magnitude for i32 {
    fn abs(self) -> u32 {
        77
    }
}

#[gpuca_fn]
trait Doubled: Copy + std::ops::Add<Output = Self> {
    fn doubled(self) -> Self {
        self + self
    }
}

#[gpuca_fn]
impl<T: Copy + std::ops::Add<Output = T>> Doubled for T {}

mod algebra {
    #[gpuca::gpuca_fn]
    pub trait Add {
        fn add(self, other: Self) -> Self;
    }
}

use algebra::Add as Plus;

#[gpuca_fn]
impl Plus for Mask {
    fn add(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

#[derive(Clone, Copy, DeviceType)]
struct Length(u32);

#[gpuca_fn]
impl From<f32> for Length {
    fn from(_: f32) -> Self {
        Self(32)
    }
}

#[gpuca_fn]
impl From<f64> for Length {
    fn from(_: f64) -> Self {
        Self(64)
    }
}

/// Its methods have names that gpuca uses too, or that a number has without a twin.
#[gpuca_fn]
trait Source: Copy {
    fn sample(seed: u32) -> Self;

    fn get(&self) -> u32 {
        5
    }

    fn classify(self) -> u32 {
        6
    }

    fn pow(self, _: u32) -> u32 {
        7
    }
}

#[gpuca_fn]
impl Source for f32 {
    fn sample(seed: u32) -> f32 {
        seed as f32
    }
}

#[gpuca_fn]
fn drawn<S: Source>(seed: u32) -> u32 {
    S::sample(seed).get() + S::sample(seed).classify()
}

cases! {
    fn a_traits_methods_have_any_name(x: u32) -> (u32, u32) {
        (drawn::<f32>(x), f32::pow(2.0, x))
    }
    on (1) => (11, 7);

    fn a_receiver_may_lie_behind_several_references(row: [u32; 2]) -> [u32; 2] {
        let mut copy = row;
        for row in [&mut copy].iter_mut() {
            row.swap(0, 1);
        }
        copy
    }
    on ([1, 2]) => [2, 1];

    fn an_operator_that_is_not_imported_is_no_method(a: u32, b: u32) -> u32 {
        Mask(a).mul(Mask(b)).add(Mask(1)).0
    }
    on (6, 3) => 3;

    fn an_imported_operator_is_one(a: u32, b: u32) -> [u32; 3] {
        use std::ops::{AddAssign, Mul, Not};
        let mut sum = a;
        sum.add_assign(b.not().mul(0) + 1);
        [Mask(a).mul(Mask(b)).0, (&Mask(a)).mul(Mask(b)).0, sum]
    }
    on (6, 3) => [18, 2, 7];

    fn an_inherent_method_goes_first(x: u32) -> [u32; 4] {
        let mask = &mut &Mask(x);
        [mask.norm(), Norm::norm(*mask), through_bound(**mask), Mask::norm(mask)]
    }
    on (0) => [1, 2, 2, 1];

    fn a_number_has_only_its_own_methods(x: u32, y: i32) -> (u32, i32, u32, i32, u32) {
        (x.abs(), y.abs(), u32::abs(x), i32::abs(y), x.doubled())
    }
    on (1, -2) => (101, 2, 101, 2, 2);

    #[allow(unused_labels)]
    fn a_literal_has_the_hosts_type(x: f32) -> (u32, u32, f32, u64) {
        let most: f32 = [x, 2.0].into_iter().fold(0.0, |most, x| most.max(x));
        (Length::from(0.1).0, Length::from(0.1 * x).0, most, 'wide: { 5_000_000_000 } as u64)
    }
    on (1.0) => (64, 32, 2.0, 5_000_000_000);
}

#[derive(DeviceType)]
struct Meter(usize);

#[gpuca_fn]
impl Meter {
    fn measure<T>(&mut self, value: T) -> T {
        self.0 = size_of::<T>();
        value
    }

    fn add(&mut self, words: &[u32]) {
        self.0 += words.len();
    }
}

cases! {
    fn the_expected_result_decides_the_instance(x: u32) -> [usize; 3] {
        let (mut meter, pair) = (Meter(0), [x, x]);
        let _: &[u32] = meter.measure(&pair);
        let found = (x > 1).then_some(&pair);
        let row: &[u32] = found.map_or(&[], |row| row);
        let kept: Option<&[u32]> = (x > 0).then_some(&pair);
        [meter.0, row.len(), kept.map_or(9, |words| words.len())]
    }
    on (0) => [16, 0, 9], (2) => [16, 2, 2];

    fn a_method_named_like_an_operator_coerces_its_argument(x: u32) -> usize {
        let mut meter = Meter(0);
        meter.add(&[x, x]);
        meter.add(&mut [x]);
        meter.0
    }
    on (1) => 3;

    fn disjoint_ranges_leave_one_order_for_a_guard(x: u8) -> u8 {
        match (Some((0, x)), x) {
            (Some((y, 0) | (0, y)), b'a'..=b'z' | b'A'..b'[') if y > b'B' => y,
            _ => 0,
        }
    }
    on (b'A') => 0, (b'c') => b'c';
}

mod shorthand {
    #[derive(gpuca::DeviceType)]
    pub struct Bounds {
        pub ceiling: u32,
        pub floor: u32,
    }

    #[allow(non_upper_case_globals)]
    pub const ceiling: u32 = 4;
}

cases! {
    fn a_borrow_of_a_number_whose_type_is_open(x: u32) -> u32 {
        let mut count = x;
        for step in &[1, 2, 3] {
            count += (-2..0).contains(&-step) as u32;
        }
        count
    }
    on (1) => 3;

    fn a_shorthand_field_names_a_constant(floor: u32) -> u32 {
        use shorthand::{Bounds, ceiling};
        let bounds = Bounds { ceiling, floor };
        let Bounds { floor, .. };
        floor = bounds.floor;
        bounds.ceiling - floor
    }
    on (1) => 3;

    fn a_guard_without_effects_may_be_repeated(x: u32) -> u32 {
        match Some((x.checked_sub(9), (0, x))) {
            Some((None | Some(0), (0, y) | (y, 0))) if y > 1 => y,
            _ => 0,
        }
    }
    on (5) => 5, (10) => 0;
}
