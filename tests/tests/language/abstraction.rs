//! Methods, generics, traits, operators, closures, modules and crates.

use geometry::{Vector, scaled as times};
use gpuca::prelude::*;
use std::ops::{Add, AddAssign, Index, IndexMut, Mul, Neg};

mod geometry {
    use gpuca::prelude::*;

    #[gpuca_fn]
    #[derive(Clone, Copy, Debug, Default, PartialEq, DeviceType)]
    pub struct Vector<T, const N: usize = 2>(pub [T; 2], pub std::marker::PhantomData<[u8; N]>);

    #[gpuca_fn]
    impl<T> Vector<T> {
        pub const fn new(x: T, y: T) -> Self {
            Self([x, y], std::marker::PhantomData)
        }
    }

    #[gpuca_fn]
    pub fn scaled<T: Copy + std::ops::Mul<Output = T>>(vector: Vector<T>, factor: T) -> Vector<T> {
        Vector::new(product(vector.0[0], factor), product(vector.0[1], factor))
    }

    #[gpuca_fn]
    fn product<T>(left: T, right: T) -> T
    where
        T: std::ops::Mul<Output = T>,
    {
        left * right
    }
}

#[gpuca_fn]
impl<T: Add<Output = T> + Copy> Add for Vector<T> {
    type Output = Self;

    fn add(self, other: Self) -> Self::Output {
        Self::new(self.0[0] + other.0[0], self.0[1] + other.0[1])
    }
}

#[gpuca_fn]
impl AddAssign<&Vector<f32>> for Vector<f32> {
    fn add_assign(&mut self, other: &Self) {
        *self = *self + *other;
    }
}

#[gpuca_fn]
impl Mul<Vector<f32>> for f32 {
    type Output = Vector<f32>;

    fn mul(self, vector: Vector<f32>) -> Vector<f32> {
        times(vector, self)
    }
}

#[gpuca_fn]
impl Neg for Vector<f32> {
    type Output = Self;

    fn neg(self) -> Self {
        -1.0 * self
    }
}

#[derive(DeviceType)]
struct Matrix<const N: usize>([[u32; N]; N]);

#[gpuca_fn]
impl<const N: usize> Index<(usize, usize)> for Matrix<N> {
    type Output = u32;

    fn index(&self, (row, column): (usize, usize)) -> &u32 {
        &self.0[row][column]
    }
}

#[gpuca_fn]
impl<const N: usize> IndexMut<(usize, usize)> for Matrix<N> {
    fn index_mut(&mut self, (row, column): (usize, usize)) -> &mut Self::Output {
        &mut self.0[row][column]
    }
}

#[gpuca_fn]
trait Body {
    const SIDES: u32;
    type Measure: Into<f64> + Add<Output = Self::Measure>;

    fn side(&self) -> Self::Measure;
    fn unit() -> Self;

    fn around(&self) -> f64 {
        self.side().into() * f64::from(Self::SIDES)
    }
}

#[derive(DeviceType)]
struct Square(u16);

#[derive(DeviceType)]
struct Circle {
    radius: f32,
}

#[gpuca_fn]
impl Body for Square {
    const SIDES: u32 = 4;
    type Measure = u16;

    fn side(&self) -> u16 {
        self.0
    }

    fn unit() -> Self {
        Square(1)
    }
}

#[gpuca_fn]
impl Body for Circle {
    const SIDES: u32 = 0;
    type Measure = f32;

    fn side(&self) -> f32 {
        self.radius
    }

    fn unit() -> Self {
        Self { radius: 1.0 }
    }

    fn around(&self) -> f64 {
        6.25 * f64::from(self.radius)
    }
}

#[gpuca_fn]
fn fence<B: Body>(body: &B, other: impl Body) -> f64 {
    body.around() + B::unit().around() + (other.side() + other.side()).into()
}

/// Shares the names of its methods with those of the floats.
#[gpuca_fn]
trait Real: Copy + Add<Output = Self> + Mul<Output = Self> + PartialOrd {
    fn sqrt(self) -> Self;
    fn abs(self) -> Self;
}

#[gpuca_fn]
impl Real for f32 {
    fn sqrt(self) -> f32 {
        f32::sqrt(self) + 100.0
    }

    fn abs(self) -> f32 {
        self.abs() + 1000.0
    }
}

#[gpuca_fn]
fn norm<T: Real>(x: T, y: T) -> T {
    let sum = (x * x + y * y).sqrt();
    if x < y { sum } else { sum.abs() }
}

#[derive(DeviceType)]
struct Floor(u8);

#[gpuca_fn]
impl Floor {
    fn min(&mut self, other: u8) -> u8 {
        self.0 = self.0.max(other);
        self.0
    }
}

/// Has the name of one of std's.
#[gpuca_fn]
fn swap<T>(pair: (T, T)) -> (T, T) {
    (pair.1, pair.0)
}

#[gpuca_fn]
fn repeat<const N: usize, T>(mut value: T, mut step: impl FnMut(T) -> T) -> T {
    for _ in 0..N {
        value = step(value);
    }
    value
}

#[gpuca_fn]
fn visit<F: FnMut(usize, u32)>(values: &[u32], visitor: &mut F) {
    for (i, value) in values.iter().enumerate() {
        visitor(i, *value);
    }
}

#[gpuca_fn]
fn total(values: impl IntoIterator<Item = u32>, weight: &impl Fn(u32) -> u32) -> u32 {
    values.into_iter().map(weight).sum()
}

#[derive(DeviceType)]
struct Counted<F: Fn(u32) -> u32> {
    function: F,
    calls: u32,
}

#[gpuca_fn]
impl<F: Fn(u32) -> u32> Counted<F> {
    fn call(&mut self, x: u32) -> u32 {
        self.calls += 1;
        (self.function)(x)
    }
}

#[derive(DeviceType)]
struct Collatz(u32);

#[gpuca_fn]
impl Iterator for Collatz {
    type Item = u32;

    fn next(&mut self) -> Option<Self::Item> {
        self.0 = match self.0 {
            1 => return None,
            n if n % 2 == 0 => n / 2,
            n => 3 * n + 1,
        };
        Some(self.0)
    }
}

cases! {
    fn operators(a: Vector<f32>, b: Vector<i16>) -> (Vector<f32>, Vector<i16>, bool, u32) {
        let mut sum = 2.0 * a + -a;
        sum += &Vector::new(0.5, 0.25);
        let mut m = Matrix([[0; 3]; 3]);
        m[(1, 2)] = 5;
        m[(1, 2)] *= 3;
        let by_reference = &m;
        (sum, geometry::scaled(b, 3).add(b), sum != a, by_reference[(1, 2)] + &m[(2, 1)])
    }
    on (Vector::new(1.0, 2.0), Vector::new(-1, 5)) => (Vector::new(1.5, 2.25), Vector::new(-4, 20), true, 15);

    fn traits(n: u16) -> (f64, f64, f64) {
        let circle = Circle { radius: n as f32 };
        (fence(&Square(n), Circle::unit()), fence::<Circle>(&circle, Square(n)), <Square as Body>::around(&Body::unit()))
    }
    on (2) => (14.0, 22.75, 4.0);

    fn methods_that_share_a_name(x: f32, byte: u8) -> ([f32; 4], u8, u8, (u8, u8)) {
        let mut floor = Floor(5);
        ([norm(x, 4.0), norm(4.0, x), (&x).sqrt(), Real::abs(x)], floor.min(byte), byte.min(3), swap((byte, 1)))
    }
    on (3.0, 9) => ([105.0, 1105.0, 3.0_f32.sqrt(), 1003.0], 9, 3, (1, 9));

    fn closures(x: u32, values: [u32; 3]) -> [u32; 8] {
        let (mut calls, mut offset, mut weighted) = (0, x, 0);
        let doubled = repeat::<3, _>(x, |v| { calls += 1; v * 2 });
        let frozen = move |v: u32| v + offset;
        offset += 100;
        let mut own = move || { offset += 1; offset };
        let counted = own() + own();
        visit(&values, &mut |i, v| weighted += i as u32 * v);
        let nested = |a: u32| { if a == 0 { return 1; } values.iter().map(|b| a * b + x).sum::<u32>() };
        let mut wrapped = Counted { function: |v| v + x, calls: 0 };
        [doubled, calls, frozen(1), counted + offset, weighted, nested(0) + nested(2), total(values, &frozen), wrapped.call(1) + wrapped.calls]
    }
    on (5, [1, 2, 3]) => [40, 3, 6, 318, 8, 28, 21, 7];

    fn functions_as_values(values: [i32; 3]) -> (i32, u32, (u8, u8)) {
        let largest = values.into_iter().map(i32::abs).fold(0, i32::max);
        let exchange = swap;
        (largest, values.into_iter().map(i32::unsigned_abs).reduce(u32::wrapping_mul).unwrap(), repeat::<3, _>(exchange((1, 2)), swap))
    }
    on ([3, -7, 2]) => (7, 42, (1, 2));

    fn constructors_as_values(x: u16) -> (u16, u32) {
        (Some(x).map(Square).map_or(0, |square| square.0), [x, 2].into_iter().map(Ok::<u16, ()>).map(|value| value.unwrap() as u32).sum())
    }
    on (5) => (5, 7);

    fn own_iterators(n: u32) -> (usize, u32, u32) {
        let mut last = 0;
        for value in Collatz(n).skip(1).step_by(2) { last += value; }
        (Collatz(n).count(), Collatz(n).filter(|v| v % 2 == 1).max().unwrap_or(0), last)
    }
    on (27), (6) => (8, 5, 31), (1) => (0, 0, 0);

    fn another_crate(x: u32) -> u32 { gpuca_tests::Mixer { salt: 3 }.mix(gpuca_tests::scramble(x)) }
    on (1), (77);
}

#[gpuca_fn]
fn scaled<A: std::ops::Mul<B>, B>(value: A, factor: B) -> A::Output {
    value * factor
}

#[gpuca_fn]
fn sum_of_borrows<T: Default + for<'a> std::ops::AddAssign<&'a T>>(terms: &[T]) -> T {
    let mut sum = T::default();
    for term in terms {
        sum += term;
    }
    sum
}

#[gpuca_fn]
fn negated<T: std::ops::Neg>(value: T) -> T::Output {
    -value
}

#[derive(DeviceType)]
struct Switch(u32);

#[gpuca_fn]
impl<'a> std::ops::Not for &'a Switch {
    type Output = &'a Switch;

    fn not(self) -> &'a Switch {
        self
    }
}

#[gpuca_fn]
impl<'a> std::ops::Not for &'a mut Switch {
    type Output = &'a Switch;

    fn not(self) -> &'a Switch {
        self.0 = !self.0;
        self
    }
}

cases! {
    #[allow(unreachable_code)]
    fn an_operand_may_give_no_value(x: u32) -> bool { x > 0 || !unreachable!() }
    on (1) => true;

    fn bounds_with_arguments(x: u32) -> u32 { scaled(sum_of_borrows(&[x, 2]), &3) }
    on (1) => 9;

    fn an_operand_has_another_type_than_the_result(x: i32) -> (bool, i32, u32) {
        let mut switch = Switch(0);
        let flipped: &Switch = !&mut switch;
        ([x > 5, false].iter().all(|flag| !flag), negated(&x), flipped.0)
    }
    on (2) => (true, -2, u32::MAX);
}
