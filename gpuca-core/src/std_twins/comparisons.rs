//! `PartialEq`, `PartialOrd` and `Ord`.

use super::{
    host::*,
    operators::{Implemented, Operation, operator},
};
use crate::describe::{Builtin, Fact, Knows, Typed, callee};
use gpuca_macros::gpuca_fn;
use std::cmp::{
    Ordering::{self, Equal, Greater, Less},
    Reverse,
};
use std::{marker::PhantomData, num::Wrapping};

#[gpuca_fn(twin)]
#[diagnostic::on_unimplemented(
    message = "a kernel cannot compare `{Self}` with `{R}`",
    note = "put `#[gpuca_fn]` on the `impl PartialEq`, or above the `#[derive(PartialEq)]`"
)]
pub trait PartialEq<R: ?Sized = Self>: HostPartialEq<R> + Typed {
    type Known: Knows;

    fn eq(&self, other: &R) -> bool;

    fn ne(&self, other: &R) -> bool {
        !PartialEq::eq(self, other)
    }
}

impl<L: PartialEq<R> + ?Sized, R: ?Sized> Knows for Operation<operator::PartialEq, L, R> {
    const FACT: Fact = <L as PartialEq<R>>::Known::FACT;
}

impl<L: PartialEq<R> + ?Sized, R: Typed + ?Sized> Knows for Implemented<operator::PartialEq, L, R> {
    const FACT: Fact = Fact::Calls(&[|| callee(L::eq__describe), || callee(L::ne__describe)]);
}

#[gpuca_fn(twin)]
#[diagnostic::on_unimplemented(
    message = "a kernel cannot order `{Self}` and `{R}`",
    note = "put `#[gpuca_fn]` on the `impl PartialOrd`, or above the `#[derive(PartialOrd)]`"
)]
pub trait PartialOrd<R: ?Sized = Self>: HostPartialOrd<R> + PartialEq<R> {
    type Known: Knows;

    fn partial_cmp(&self, other: &R) -> Option<Ordering>;

    fn lt(&self, other: &R) -> bool {
        matches!(PartialOrd::partial_cmp(self, other), Some(Ordering::Less))
    }

    fn le(&self, other: &R) -> bool {
        matches!(
            PartialOrd::partial_cmp(self, other),
            Some(Ordering::Less | Ordering::Equal)
        )
    }

    fn gt(&self, other: &R) -> bool {
        matches!(
            PartialOrd::partial_cmp(self, other),
            Some(Ordering::Greater)
        )
    }

    fn ge(&self, other: &R) -> bool {
        matches!(
            PartialOrd::partial_cmp(self, other),
            Some(Ordering::Greater | Ordering::Equal)
        )
    }
}

impl<L: PartialOrd<R> + ?Sized, R: ?Sized> Knows for Operation<operator::PartialOrd, L, R> {
    const FACT: Fact = <L as PartialOrd<R>>::Known::FACT;
}

impl<L: PartialOrd<R> + ?Sized, R: Typed + ?Sized> Knows
    for Implemented<operator::PartialOrd, L, R>
{
    const FACT: Fact = Fact::Calls(&[
        || callee(L::lt__describe),
        || callee(L::le__describe),
        || callee(L::gt__describe),
        || callee(L::ge__describe),
    ]);
}

#[gpuca_fn(twin)]
#[diagnostic::on_unimplemented(
    message = "a kernel cannot order `{Self}`",
    note = "put `#[gpuca_fn]` on the `impl Ord`, or above the `#[derive(Ord)]`"
)]
pub trait Ord: HostOrd + PartialOrd {
    /// Whether no code of the author's takes part, so that the order is known to be total.
    const IS_BUILTIN: bool = false;

    fn cmp(&self, other: &Self) -> Ordering;

    fn max(self, other: Self) -> Self
    where
        Self: Sized,
    {
        if other < self { self } else { other }
    }

    fn min(self, other: Self) -> Self
    where
        Self: Sized,
    {
        if other < self { other } else { self }
    }

    fn clamp(self, min: Self, max: Self) -> Self
    where
        Self: Sized,
    {
        assert!(min <= max);
        if self < min {
            min
        } else if self > max {
            max
        } else {
            self
        }
    }
}

macro_rules! scalars {
    (ordered $($ty:ty)*) => {$(
        scalars!(partial $ty);

        #[gpuca_fn(twin)]
        impl Ord for $ty {
            const IS_BUILTIN: bool = true;

            fn cmp(&self, other: &Self) -> Ordering {
                three_way(*self, *other)
            }

            fn clamp(self, min: Self, max: Self) -> Self {
                assert!(min <= max, "min > max. min = {min:?}, max = {max:?}");
                if self < min { min } else if self > max { max } else { self }
            }
        }
    )*};
    (partial $($ty:ty)*) => {$(
        #[gpuca_fn(twin)]
        impl PartialEq for $ty {
            type Known = Builtin;
            fn eq(&self, other: &Self) -> bool { intrinsic!(Arithmetic(Operator::Eq)) }
        }

        #[gpuca_fn(twin)]
        impl PartialOrd for $ty {
            type Known = Builtin;
            fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
                partial_three_way(*self, *other)
            }
        }
    )*};
}
scalars!(ordered char u8 u16 u32 u64 usize i8 i16 i32 i64 isize);
scalars!(partial bool f32 f64);

#[gpuca_fn(twin)]
impl Ord for bool {
    const IS_BUILTIN: bool = true;

    fn cmp(&self, other: &Self) -> Ordering {
        three_way(*self, *other)
    }
}

#[gpuca_fn(twin)]
fn three_way<T: PartialOrd>(left: T, right: T) -> Ordering {
    if left < right {
        Less
    } else if left > right {
        Greater
    } else {
        Equal
    }
}

#[gpuca_fn(twin)]
fn partial_three_way<T: PartialOrd>(left: T, right: T) -> Option<Ordering> {
    if left < right {
        Some(Less)
    } else if left > right {
        Some(Greater)
    } else if left == right {
        Some(Equal)
    } else {
        None
    }
}

macro_rules! references {
    (equal $($left:ty, $right:ty;)*) => {$(
        #[gpuca_fn(twin)]
        impl<A: PartialEq<B> + ?Sized, B: ?Sized> PartialEq<$right> for $left {
            fn eq(&self, other: &$right) -> bool { **self == **other }
            fn ne(&self, other: &$right) -> bool { **self != **other }
        }
    )*};
    (ordered $($left:ty, $right:ty;)*) => {$(
        #[gpuca_fn(twin)]
        impl<A: PartialOrd<B> + ?Sized, B: ?Sized> PartialOrd<$right> for $left {
            fn partial_cmp(&self, other: &$right) -> Option<Ordering> { PartialOrd::partial_cmp(&**self, &**other) }
            fn lt(&self, other: &$right) -> bool { **self < **other }
            fn le(&self, other: &$right) -> bool { **self <= **other }
            fn gt(&self, other: &$right) -> bool { **self > **other }
            fn ge(&self, other: &$right) -> bool { **self >= **other }
        }

        #[gpuca_fn(twin)]
        impl<A: Ord + ?Sized> Ord for $left {
            fn cmp(&self, other: &Self) -> Ordering { Ord::cmp(&**self, &**other) }
        }
    )*};
}
references!(equal &A, &B; &mut A, &mut B; &A, &mut B; &mut A, &B;);
references!(ordered &A, &B; &mut A, &mut B;);

macro_rules! sequences {
    ($([$($length:tt)*] $left:ty, $right:ty;)*) => {$(
        #[gpuca_fn(twin)]
        impl<A: PartialEq<B>, B, $($length)*> PartialEq<$right> for $left {
            fn eq(&self, other: &$right) -> bool { equal_elements(self, other) }
        }
    )*};
}
sequences! {
    [] [A], [B];
    [const N: usize] [A; N], [B; N];
    [const N: usize] [A; N], [B];
    [const N: usize] [A], [B; N];
    [const N: usize] [A; N], &[B];
    [const N: usize] &[A], [B; N];
    [const N: usize] [A; N], &mut [B];
    [const N: usize] &mut [A], [B; N];
}

#[gpuca_fn(twin)]
fn equal_elements<A: PartialEq<B>, B>(left: &[A], right: &[B]) -> bool {
    if left.len() != right.len() {
        return false;
    }
    for index in 0..left.len() {
        // std asks `ne`, which an author may have overridden.
        if left[index] != right[index] {
            return false;
        }
    }
    true
}

/// The orders that go part by part, once as `PartialOrd` and once as `Ord`.
macro_rules! lexicographic {
    ($order:ident $compare:ident -> $result:ty, $equal:pat) => {
        #[gpuca_fn(twin)]
        impl<T: $order> $order for [T] {
            fn $compare(&self, other: &Self) -> $result {
                for index in 0..self.len().min(other.len()) {
                    match $order::$compare(&self[index], &other[index]) {
                        $equal => {}
                        unequal => return unequal,
                    }
                }
                $order::$compare(&self.len(), &other.len())
            }
        }

        #[gpuca_fn(twin)]
        impl<T: $order, const N: usize> $order for [T; N] {
            fn $compare(&self, other: &Self) -> $result {
                $order::$compare(&self[..], &other[..])
            }
        }

        #[gpuca_fn(twin)]
        impl<T> $order for PhantomData<T> {
            fn $compare(&self, _: &Self) -> $result {
                $order::$compare(&(), &())
            }
        }

        #[gpuca_fn(twin)]
        impl<T: $order> $order for Wrapping<T> {
            fn $compare(&self, other: &Self) -> $result {
                $order::$compare(&self.0, &other.0)
            }
        }

        #[gpuca_fn(twin)]
        impl<T: $order> $order for Option<T> {
            fn $compare(&self, other: &Self) -> $result {
                match (self, other) {
                    (Some(left), Some(right)) => $order::$compare(left, right),
                    _ => $order::$compare(&self.is_some(), &other.is_some()),
                }
            }
        }

        #[gpuca_fn(twin)]
        impl<T: $order, E: $order> $order for Result<T, E> {
            fn $compare(&self, other: &Self) -> $result {
                match (self, other) {
                    (Ok(left), Ok(right)) => $order::$compare(left, right),
                    (Err(left), Err(right)) => $order::$compare(left, right),
                    _ => $order::$compare(&self.is_err(), &other.is_err()),
                }
            }
        }
    };
}
lexicographic!(PartialOrd partial_cmp -> Option<Ordering>, Some(Equal));
lexicographic!(Ord cmp -> Ordering, Equal);

#[gpuca_fn(twin)]
impl<T: PartialOrd> PartialOrd for Reverse<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        PartialOrd::partial_cmp(&other.0, &self.0)
    }
    fn lt(&self, other: &Self) -> bool {
        other.0 < self.0
    }
    fn le(&self, other: &Self) -> bool {
        other.0 <= self.0
    }
    fn gt(&self, other: &Self) -> bool {
        other.0 > self.0
    }
    fn ge(&self, other: &Self) -> bool {
        other.0 >= self.0
    }
}

#[gpuca_fn(twin)]
impl<T: Ord> Ord for Reverse<T> {
    const IS_BUILTIN: bool = T::IS_BUILTIN;

    fn cmp(&self, other: &Self) -> Ordering {
        Ord::cmp(&other.0, &self.0)
    }
}

#[gpuca_fn(twin)]
impl<T> PartialEq for PhantomData<T> {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

#[gpuca_fn(twin)]
impl<T: PartialEq> PartialEq for Reverse<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

#[gpuca_fn(twin)]
impl<T: PartialEq> PartialEq for Wrapping<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

#[gpuca_fn(twin)]
impl<T: PartialEq> PartialEq for Option<T> {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Some(left), Some(right)) => *left == *right,
            _ => self.is_some() == other.is_some(),
        }
    }
}

#[gpuca_fn(twin)]
impl<T: PartialEq, E: PartialEq> PartialEq for Result<T, E> {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Ok(left), Ok(right)) => *left == *right,
            (Err(left), Err(right)) => *left == *right,
            _ => false,
        }
    }
}

#[gpuca_fn(extend = OrderingMethods)]
impl Ordering {
    fn is_eq(self) -> bool {
        self as i8 == 0
    }
    fn is_ne(self) -> bool {
        self as i8 != 0
    }
    fn is_lt(self) -> bool {
        (self as i8) < 0
    }
    fn is_gt(self) -> bool {
        self as i8 > 0
    }
    fn is_le(self) -> bool {
        self as i8 <= 0
    }
    fn is_ge(self) -> bool {
        self as i8 >= 0
    }

    fn reverse(self) -> Ordering {
        match self {
            Less => Greater,
            Equal => Equal,
            Greater => Less,
        }
    }

    fn then(self, other: Ordering) -> Ordering {
        if self.is_eq() { other } else { self }
    }

    fn then_with<F: FnOnce() -> Ordering>(self, other: F) -> Ordering {
        if self.is_eq() { other() } else { self }
    }
}
