//! Types that note each call of their methods.

use crate::trace::{Trace, Word};
use gpuca::prelude::*;
use std::{cmp::Ordering, iter::FusedIterator, ops::Range};

/// An iterator with only the methods that it must have.
#[derive(DeviceType)]
pub struct Bare(Trace, Range<u64>);

/// The same as a `FusedIterator`, which std goes on asking after its end.
#[derive(DeviceType)]
pub struct Fused(pub Bare);

/// An iterator that overrides all the methods to which an adapter may forward.
#[derive(DeviceType)]
pub struct Eager(Bare);

#[gpuca_fn]
pub fn bare(t: Trace) -> Bare {
    Bare(t, 1..1 + t.below(10) as u64)
}

#[gpuca_fn]
pub fn eager(t: Trace) -> Eager {
    Eager(bare(t))
}

#[gpuca_fn]
impl Iterator for Bare {
    type Item = u64;

    fn next(&mut self) -> Option<u64> {
        self.0.see(('n', self.1.next())).1
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.see(self.1.size_hint())
    }
}

#[gpuca_fn]
impl DoubleEndedIterator for Bare {
    fn next_back(&mut self) -> Option<u64> {
        self.0.see(('b', self.1.next_back())).1
    }
}

#[gpuca_fn]
impl ExactSizeIterator for Bare {}

#[gpuca_fn]
impl Iterator for Fused {
    type Item = u64;

    fn next(&mut self) -> Option<u64> {
        self.0.next()
    }
}

impl FusedIterator for Fused {}

macro_rules! overrides {
    ($($name:ident { $(type $item:ident;)? $(
        fn $method:ident [$($generics:tt)*] [$($receiver:tt)*] $this:ident ($($parameter:ident: $ty:ty),*) -> $result:ty = $mark:literal;
    )* })*) => {$(
        #[gpuca_fn]
        impl $name for Eager {
            $(type $item = u64;)?
            $(
                fn $method<$($generics)*>($($receiver)* $this, $($parameter: $ty),*) -> $result {
                    $this.0.0.note($mark);
                    $this.0.$method($($parameter),*)
                }
            )*
        }
    )*};
}

overrides! {
    Iterator {
        type Item;
        fn next [] [&mut] self () -> Option<u64> = 1;
        fn size_hint [] [&] self () -> (usize, Option<usize>) = 2;
        fn nth [] [&mut] self (skipped: usize) -> Option<u64> = 3;
        fn count [] [] self () -> usize = 4;
        fn last [] [] self () -> Option<u64> = 5;
        fn max [] [] self () -> Option<u64> = 6;
        fn fold [B, F: FnMut(B, u64) -> B] [] self (state: B, step: F) -> B = 7;
        fn for_each [F: FnMut(u64)] [] self (visit: F) -> () = 8;
        fn reduce [F: FnMut(u64, u64) -> u64] [] self (step: F) -> Option<u64> = 9;
        fn min_by [F: FnMut(&u64, &u64) -> Ordering] [] self (compare: F) -> Option<u64> = 10;
        fn find [P: FnMut(&u64) -> bool] [&mut] self (test: P) -> Option<u64> = 11;
        fn find_map [B, F: FnMut(u64) -> Option<B>] [&mut] self (change: F) -> Option<B> = 12;
        fn any [P: FnMut(u64) -> bool] [&mut] self (test: P) -> bool = 13;
        fn position [P: FnMut(u64) -> bool] [&mut] self (test: P) -> Option<usize> = 14;
    }
    DoubleEndedIterator {
        fn next_back [] [&mut] self () -> Option<u64> = 15;
        fn nth_back [] [&mut] self (skipped: usize) -> Option<u64> = 16;
        fn rfold [B, F: FnMut(B, u64) -> B] [] self (state: B, step: F) -> B = 17;
        fn rfind [P: FnMut(&u64) -> bool] [&mut] self (test: P) -> Option<u64> = 18;
    }
    ExactSizeIterator {
        fn len [] [&] self () -> usize = 19;
    }
}

/// A value that overrides every comparison, and `clone_from`.
#[derive(Copy, DeviceType)]
pub struct Loud(pub Trace, pub u64);

#[gpuca_fn]
pub fn loud(t: Trace) -> Loud {
    Loud(t, t.below(3) as u64)
}

#[gpuca_fn]
impl Word for Loud {
    fn word(&self) -> u64 {
        self.1
    }
}

impl std::fmt::Debug for Loud {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.1.fmt(formatter)
    }
}

#[gpuca_fn]
impl Clone for Loud {
    fn clone(&self) -> Self {
        Loud(self.0, self.0.see(('c', self.1)).1)
    }

    fn clone_from(&mut self, source: &Self) {
        self.1 = self.0.see((self.1, source.1)).1;
    }
}

macro_rules! comparisons {
    ($($name:ident { $($method:ident -> $result:ty = $mark:literal;)* })*) => {$(
        #[gpuca_fn]
        impl $name for Loud {$(
            fn $method(&self, other: &Self) -> $result {
                self.0.note(($mark, (self.1, other.1)));
                $name::$method(&self.1, &other.1)
            }
        )*}
    )*};
}

comparisons! {
    PartialEq { eq -> bool = 1; ne -> bool = 2; }
    PartialOrd { partial_cmp -> Option<Ordering> = 3; lt -> bool = 4; le -> bool = 5; gt -> bool = 6; ge -> bool = 7; }
    Ord { cmp -> Ordering = 8; }
}

impl Eq for Loud {}
