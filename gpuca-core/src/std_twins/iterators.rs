//! The iterator traits. Each method is a loop over `next`, or makes one of our adapters.

use super::{Number, adapters::*, host::*, stateful_adapters::*};
use crate::describe::{Fact, Knows, Typed, callee};
use gpuca_macros::gpuca_fn;
use std::{
    cmp::Ordering,
    marker::PhantomData,
    ops::{Add, Mul},
};

#[gpuca_fn(twin)]
#[diagnostic::on_unimplemented(
    message = "a kernel cannot iterate over `{Self}`",
    note = "the `impl Iterator` needs `#[gpuca_fn]`"
)]
pub trait Iterator: HostIterator<Item: Typed> + Typed + Sized {
    fn next(&mut self) -> Option<Self::Item>;

    fn size_hint(&self) -> (usize, Option<usize>) {
        (0, None)
    }

    fn nth(&mut self, skipped: usize) -> Option<Self::Item> {
        for _ in 0..skipped {
            self.next()?;
        }
        self.next()
    }

    /// `next` of a `StepBy` with these fields. Not in std.
    fn next_of_steps(&mut self, pending: &mut usize, gap: usize) -> Option<Self::Item> {
        let skipped = *pending;
        *pending = gap;
        self.nth(skipped)
    }

    fn by_ref(&mut self) -> &mut Self {
        self
    }
    fn rev(self) -> Rev<Self>
    where
        Self: DoubleEndedIterator,
    {
        Rev { inner: self }
    }
    fn enumerate(self) -> Enumerate<Self> {
        Enumerate {
            inner: self,
            index: 0,
        }
    }
    fn take(self, count: usize) -> Take<Self> {
        Take { inner: self, count }
    }
    fn skip(self, count: usize) -> Skip<Self> {
        Skip { inner: self, count }
    }
    fn zip<U: IntoIterator>(self, other: U) -> Zip<Self, U::Twin> {
        Zip {
            left: self,
            right: other.into_iter(),
        }
    }
    fn chain<U: IntoIterator<Item = Self::Item>>(self, other: U) -> Chain<Self, U::Twin> {
        Chain {
            first: Some(self),
            second: other.into_iter(),
        }
    }
    fn map<B, F: FnMut(Self::Item) -> B>(self, change: F) -> Map<Self, F, B> {
        Map {
            inner: self,
            change,
            item: PhantomData,
        }
    }
    fn filter<P: FnMut(&Self::Item) -> bool>(self, test: P) -> Filter<Self, P> {
        Filter { inner: self, test }
    }
    fn filter_map<B, F: FnMut(Self::Item) -> Option<B>>(self, change: F) -> FilterMap<Self, F, B> {
        FilterMap {
            inner: self,
            change,
            item: PhantomData,
        }
    }
    fn take_while<P: FnMut(&Self::Item) -> bool>(self, test: P) -> TakeWhile<Self, P> {
        TakeWhile {
            inner: self,
            test,
            is_over: false,
        }
    }
    fn skip_while<P: FnMut(&Self::Item) -> bool>(self, test: P) -> SkipWhile<Self, P> {
        SkipWhile {
            inner: self,
            test,
            is_over: false,
        }
    }
    fn map_while<B, F: FnMut(Self::Item) -> Option<B>>(self, change: F) -> MapWhile<Self, F, B> {
        MapWhile {
            inner: self,
            change,
            item: PhantomData,
        }
    }
    fn scan<S, B, F: FnMut(&mut S, Self::Item) -> Option<B>>(
        self,
        state: S,
        step: F,
    ) -> Scan<Self, S, F, B> {
        Scan {
            inner: self,
            state,
            step,
            item: PhantomData,
        }
    }
    fn inspect<F: FnMut(&Self::Item)>(self, visit: F) -> Inspect<Self, F> {
        Inspect { inner: self, visit }
    }
    fn peekable(self) -> Peekable<Self, Self::Item> {
        Peekable {
            inner: self,
            peeked: None,
        }
    }
    fn copied<'a, T: Copy + 'a>(self) -> Copied<Self>
    where
        Self: HostIterator<Item = &'a T>,
    {
        Copied { inner: self }
    }
    fn cloned<'a, T: Clone + 'a>(self) -> Cloned<Self>
    where
        Self: HostIterator<Item = &'a T>,
    {
        Cloned { inner: self }
    }
    fn flatten(self) -> Flatten<Self, <Self::Item as IntoIterator>::Twin>
    where
        Self::Item: IntoIterator,
    {
        Flatten {
            outer: self,
            current: None,
        }
    }
    fn flat_map<U: IntoIterator, F: FnMut(Self::Item) -> U>(
        self,
        change: F,
    ) -> Flatten<Map<Self, F, U>, U::Twin> {
        Flatten {
            outer: self.map(change),
            current: None,
        }
    }

    fn step_by(self, step: usize) -> StepBy<Self> {
        assert!(step != 0);
        StepBy {
            inner: self,
            gap: step - 1,
            pending: 0,
        }
    }

    fn fold<B, F: FnMut(B, Self::Item) -> B>(mut self, mut state: B, mut step: F) -> B {
        while let Some(item) = self.next() {
            state = step(state, item);
        }
        state
    }

    fn reduce<F: FnMut(Self::Item, Self::Item) -> Self::Item>(
        mut self,
        step: F,
    ) -> Option<Self::Item> {
        let first = self.next()?;
        Some(self.fold(first, step))
    }

    fn for_each<F: FnMut(Self::Item)>(self, mut visit: F) {
        self.fold((), |(), item| visit(item))
    }
    fn count(self) -> usize {
        self.fold(0, |count, _| count + 1)
    }
    fn last(self) -> Option<Self::Item> {
        self.fold(None, |_, item| Some(item))
    }

    // The host says where a sum starts: at -0.0 for floats.
    fn sum<S: Number + Add<Self::Item, Output = S>>(self) -> S {
        self.fold(on_host!(std::iter::empty::<S>().sum::<S>()), |sum, item| {
            sum + item
        })
    }
    fn product<S: Number + Mul<Self::Item, Output = S>>(self) -> S {
        self.fold(S::ONE, |product, item| product * item)
    }

    fn min(self) -> Option<Self::Item>
    where
        Self::Item: Ord,
    {
        self.min_by(|left, right| Ord::cmp(left, right))
    }
    fn max(self) -> Option<Self::Item>
    where
        Self::Item: Ord,
    {
        self.max_by(|left, right| Ord::cmp(left, right))
    }

    /// Of equal items, the first.
    fn min_by<F: FnMut(&Self::Item, &Self::Item) -> Ordering>(
        self,
        mut compare: F,
    ) -> Option<Self::Item> {
        self.reduce(|best, item| {
            if compare(&best, &item).is_gt() {
                item
            } else {
                best
            }
        })
    }

    /// Of equal items, the last.
    fn max_by<F: FnMut(&Self::Item, &Self::Item) -> Ordering>(
        self,
        mut compare: F,
    ) -> Option<Self::Item> {
        self.reduce(|best, item| {
            if compare(&best, &item).is_gt() {
                best
            } else {
                item
            }
        })
    }

    fn min_by_key<K: Ord, F: FnMut(&Self::Item) -> K>(self, mut key: F) -> Option<Self::Item> {
        Some(
            self.map(|item| (key(&item), item))
                .min_by(|left, right| Ord::cmp(&left.0, &right.0))?
                .1,
        )
    }

    fn max_by_key<K: Ord, F: FnMut(&Self::Item) -> K>(self, mut key: F) -> Option<Self::Item> {
        Some(
            self.map(|item| (key(&item), item))
                .max_by(|left, right| Ord::cmp(&left.0, &right.0))?
                .1,
        )
    }

    fn position<P: FnMut(Self::Item) -> bool>(&mut self, mut test: P) -> Option<usize> {
        let mut position = 0_usize;
        while !test(self.next()?) {
            position += 1;
        }
        Some(position)
    }

    fn rposition<P: FnMut(Self::Item) -> bool>(&mut self, mut test: P) -> Option<usize>
    where
        Self: ExactSizeIterator + DoubleEndedIterator,
    {
        while !test(self.next_back()?) {}
        Some(self.len())
    }

    fn any<P: FnMut(Self::Item) -> bool>(&mut self, mut test: P) -> bool {
        while let Some(item) = self.next() {
            if test(item) {
                return true;
            }
        }
        false
    }

    fn all<P: FnMut(Self::Item) -> bool>(&mut self, mut test: P) -> bool {
        !self.any(|item| !test(item))
    }
    fn find<P: FnMut(&Self::Item) -> bool>(&mut self, mut test: P) -> Option<Self::Item> {
        self.find_map(|item| test(&item).then_some(item))
    }

    fn find_map<B, F: FnMut(Self::Item) -> Option<B>>(&mut self, mut change: F) -> Option<B> {
        loop {
            if let found @ Some(_) = change(self.next()?) {
                return found;
            }
        }
    }
}

#[gpuca_fn(twin)]
pub trait DoubleEndedIterator: HostDoubleEnded + Iterator {
    fn next_back(&mut self) -> Option<Self::Item>;

    fn nth_back(&mut self, skipped: usize) -> Option<Self::Item> {
        for _ in 0..skipped {
            self.next_back()?;
        }
        self.next_back()
    }

    fn rfind<P: FnMut(&Self::Item) -> bool>(&mut self, mut test: P) -> Option<Self::Item> {
        loop {
            let item = self.next_back()?;
            if test(&item) {
                return Some(item);
            }
        }
    }
}

#[gpuca_fn(twin)]
pub trait ExactSizeIterator: HostExactSize + Iterator {
    fn len(&self) -> usize {
        self.size_hint().0
    }
}

#[gpuca_fn(twin)]
#[diagnostic::on_unimplemented(
    message = "a kernel cannot iterate over `{Self}`",
    note = "the `impl Iterator` or `impl IntoIterator` needs `#[gpuca_fn]`"
)]
pub trait IntoIterator: std::iter::IntoIterator<Item: Typed> + Typed + Sized {
    /// What stands for `IntoIter` on the device.
    type Twin: Iterator<Item = Self::Item>;

    fn into_iter(self) -> Self::Twin;
}

#[gpuca_fn(twin)]
#[diagnostic::do_not_recommend]
impl<I: Iterator> IntoIterator for I {
    type Twin = I;
    fn into_iter(self) -> I {
        intrinsic!(reinterpret)
    }
}

/// Knows what a `for` over `I` calls.
pub struct Iteration<I>(PhantomData<I>);

impl<I: IntoIterator> Knows for Iteration<I> {
    const FACT: Fact = Fact::Calls(&[
        || callee(I::into_iter__describe),
        || callee(I::Twin::next__describe),
    ]);
}

#[gpuca_fn(twin)]
impl<I: Iterator> Iterator for &mut I {
    fn next(&mut self) -> Option<I::Item> {
        I::next(self)
    }
    fn nth(&mut self, skipped: usize) -> Option<I::Item> {
        I::nth(self, skipped)
    }
    fn size_hint(&self) -> (usize, Option<usize>) {
        I::size_hint(self)
    }
}

#[gpuca_fn(twin)]
impl<I: DoubleEndedIterator> DoubleEndedIterator for &mut I {
    fn next_back(&mut self) -> Option<I::Item> {
        I::next_back(self)
    }
}

#[gpuca_fn(twin)]
impl<I: ExactSizeIterator> ExactSizeIterator for &mut I {}
