//! The iterator traits.
//!
//! A program can observe which methods an adapter calls on its inner iterator, through closures
//! with effects and through overrides. So each twin forwards as std does, including through std's
//! unstable methods. Those are named `twin_…` here, so that they collide with no author's trait.

macro_rules! origin {
    () => {
        gpuca_ir::Origin::Iterators
    };
}

#[macro_use]
mod fields;

mod chain;
mod enumerate;
mod filters;
mod flatten;
mod maps;
pub(super) mod markers;
pub(super) mod peekable;
mod prefixes;
mod ranges;
mod references;
mod rev;
mod sequences;
mod skip;
pub(super) mod sources;
mod step_by;
mod take;
mod zip;

use super::{host::*, integers::TotalOf, opaque::from_fields};
use crate::{
    describe::{Fact, Knows, Typed, callee},
    intrinsics::duplicate,
};
use gpuca_macros::gpuca_fn;
use markers::{Markers, markers};
use std::{
    cmp::Ordering,
    iter::{self, Product, Sum},
    marker::PhantomData,
    ops::{Add, Mul},
};

#[gpuca_fn(twin)]
#[diagnostic::on_unimplemented(
    message = "a kernel cannot iterate over `{Self}`",
    note = "the `impl Iterator` needs `#[gpuca_fn]`"
)]
pub trait Iterator: HostIterator<Item: Typed> + Typed + Sized {
    const MARKERS: fn() -> Markers = Markers::default;
    /// Whether items can be skipped early and in constant time, since giving one has no effect. It
    /// then has `twin_next_of_steps`.
    const STRIDES: bool = false;

    fn next(&mut self) -> Option<Self::Item>;

    /// std's `try_fold`, as a `find_map` that no author overrides.
    fn twin_search<B, F: FnMut(Self::Item) -> Option<B>>(&mut self, mut visit: F) -> Option<B> {
        loop {
            if let found @ Some(_) = visit(self.next()?) {
                return found;
            }
        }
    }

    /// std's `advance_by`. It gives the number of items that were missing.
    fn twin_advance(&mut self, mut count: usize) -> usize {
        if count > 0 {
            self.twin_search(|_| {
                count -= 1;
                (count == 0).then_some(())
            });
        }
        count
    }

    /// The item that lies `index` ahead, where the markers say that access is random. The caller
    /// keeps below the length, and asks for each item once.
    fn twin_item_at(&mut self, _index: usize) -> Self::Item {
        unreachable!()
    }

    /// Gives the next item, and skips `gap` more.
    fn twin_next_of_steps(&mut self, _gap: usize) -> Option<Self::Item> {
        unreachable!()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (0, None)
    }

    fn nth(&mut self, skipped: usize) -> Option<Self::Item> {
        if self.twin_advance(skipped) > 0 {
            return None;
        }
        self.next()
    }

    fn by_ref(&mut self) -> &mut Self {
        self
    }
    fn rev(self) -> iter::Rev<Self>
    where
        Self: DoubleEndedIterator,
    {
        from_fields(rev::Rev { inner: self })
    }
    fn enumerate(self) -> iter::Enumerate<Self> {
        from_fields(enumerate::Enumerate {
            inner: self,
            index: 0,
        })
    }
    fn take(self, count: usize) -> iter::Take<Self> {
        from_fields(take::Take { inner: self, count })
    }
    fn skip(mut self, mut count: usize) -> iter::Skip<Self> {
        if on_host!(Self::STRIDES) {
            self.twin_advance(std::mem::take(&mut count));
        }
        from_fields(skip::Skip { inner: self, count })
    }
    fn zip<U: IntoIterator>(self, other: U) -> iter::Zip<Self, U::IntoIter> {
        zip::zipped(self, other.into_iter())
    }
    fn chain<U: IntoIterator<Item = Self::Item>>(self, other: U) -> iter::Chain<Self, U::IntoIter> {
        from_fields(chain::Chain {
            first: Some(self),
            second: Some(other.into_iter()),
        })
    }
    fn map<B, F: FnMut(Self::Item) -> B>(self, change: F) -> iter::Map<Self, F> {
        from_fields(maps::Map {
            inner: self,
            change,
        })
    }
    fn filter<P: FnMut(&Self::Item) -> bool>(self, test: P) -> iter::Filter<Self, P> {
        from_fields(filters::Filter { inner: self, test })
    }
    fn filter_map<B, F: FnMut(Self::Item) -> Option<B>>(
        self,
        change: F,
    ) -> iter::FilterMap<Self, F> {
        from_fields(filters::FilterMap {
            inner: self,
            change,
        })
    }
    fn take_while<P: FnMut(&Self::Item) -> bool>(self, test: P) -> iter::TakeWhile<Self, P> {
        from_fields(prefixes::TakeWhile {
            inner: self,
            is_over: false,
            test,
        })
    }
    fn skip_while<P: FnMut(&Self::Item) -> bool>(self, test: P) -> iter::SkipWhile<Self, P> {
        from_fields(prefixes::SkipWhile {
            inner: self,
            is_over: false,
            test,
        })
    }
    fn map_while<B, P: FnMut(Self::Item) -> Option<B>>(self, change: P) -> iter::MapWhile<Self, P> {
        from_fields(prefixes::MapWhile {
            inner: self,
            change,
        })
    }
    fn scan<S, B, F: FnMut(&mut S, Self::Item) -> Option<B>>(
        self,
        state: S,
        step: F,
    ) -> iter::Scan<Self, S, F> {
        from_fields(prefixes::Scan {
            inner: self,
            state,
            step,
        })
    }
    fn inspect<F: FnMut(&Self::Item)>(self, visit: F) -> iter::Inspect<Self, F> {
        from_fields(maps::Inspect { inner: self, visit })
    }
    fn peekable(self) -> iter::Peekable<Self> {
        from_fields(peekable::Peekable {
            inner: self,
            peeked: None,
        })
    }
    fn copied<'a, T: Copy + 'a>(self) -> iter::Copied<Self>
    where
        Self: HostIterator<Item = &'a T>,
    {
        from_fields(maps::Copied { inner: self })
    }
    fn cloned<'a, T: Clone + 'a>(self) -> iter::Cloned<Self>
    where
        Self: HostIterator<Item = &'a T>,
    {
        from_fields(maps::Cloned { inner: self })
    }
    fn flatten(self) -> iter::Flatten<Self>
    where
        Self::Item: IntoIterator,
    {
        from_fields(flatten::Flatten {
            outer: self,
            is_over: false,
            current: None,
        })
    }
    fn flat_map<U: IntoIterator, F: FnMut(Self::Item) -> U>(
        self,
        change: F,
    ) -> iter::FlatMap<Self, U, F> {
        from_fields(flatten::Flatten {
            outer: self.map(change),
            is_over: false,
            current: None,
        })
    }

    fn step_by(self, step: usize) -> iter::StepBy<Self> {
        assert!(step != 0);
        from_fields(step_by::StepBy {
            inner: self,
            gap: step - 1,
            is_first: true,
        })
    }

    fn fold<B, F: FnMut(B, Self::Item) -> B>(mut self, mut state: B, mut step: F) -> B {
        while let Some(item) = self.next() {
            state = step(state, item);
        }
        state
    }

    /// The `fold` of an adapter that may stop before the iterator inside it does.
    fn twin_fold_by_search<B, F: FnMut(B, Self::Item) -> B>(
        &mut self,
        mut state: B,
        mut step: F,
    ) -> B {
        self.twin_search(|item| {
            state = step(duplicate(&state), item);
            None::<()>
        });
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
    fn sum<S: Sum<Self::Item> + TotalOf<Self::Item> + Add<Self::Item, Output = S>>(self) -> S {
        self.fold(on_host!(std::iter::empty::<S>().sum::<S>()), |sum, item| {
            sum + item
        })
    }
    fn product<S: Product<Self::Item> + TotalOf<Self::Item> + Mul<Self::Item, Output = S>>(
        self,
    ) -> S {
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
        self.twin_search(|item| {
            if test(item) {
                return Some(position);
            }
            position += 1;
            None
        })
    }

    fn rposition<P: FnMut(Self::Item) -> bool>(&mut self, mut test: P) -> Option<usize>
    where
        Self: ExactSizeIterator + DoubleEndedIterator,
    {
        let mut position = self.len();
        self.twin_search_back(|item| {
            position = position.wrapping_sub(1);
            test(item).then_some(position)
        })
    }

    fn any<P: FnMut(Self::Item) -> bool>(&mut self, mut test: P) -> bool {
        self.twin_search(|item| test(item).then_some(())).is_some()
    }
    fn all<P: FnMut(Self::Item) -> bool>(&mut self, mut test: P) -> bool {
        self.twin_search(|item| (!test(item)).then_some(()))
            .is_none()
    }
    fn find<P: FnMut(&Self::Item) -> bool>(&mut self, mut test: P) -> Option<Self::Item> {
        self.twin_search(|item| test(&item).then_some(item))
    }
    fn find_map<B, F: FnMut(Self::Item) -> Option<B>>(&mut self, change: F) -> Option<B> {
        self.twin_search(change)
    }
}

#[gpuca_fn(twin)]
pub trait DoubleEndedIterator: HostDoubleEnded + Iterator {
    fn next_back(&mut self) -> Option<Self::Item>;

    fn twin_search_back<B, F: FnMut(Self::Item) -> Option<B>>(
        &mut self,
        mut visit: F,
    ) -> Option<B> {
        loop {
            if let found @ Some(_) = visit(self.next_back()?) {
                return found;
            }
        }
    }

    /// Unlike `twin_advance`, std's goes by single items.
    fn twin_advance_back(&mut self, mut count: usize) -> usize {
        while count > 0 && self.next_back().is_some() {
            count -= 1;
        }
        count
    }

    fn nth_back(&mut self, skipped: usize) -> Option<Self::Item> {
        if self.twin_advance_back(skipped) > 0 {
            return None;
        }
        self.next_back()
    }

    fn rfold<B, F: FnMut(B, Self::Item) -> B>(mut self, mut state: B, mut step: F) -> B {
        while let Some(item) = self.next_back() {
            state = step(state, item);
        }
        state
    }

    fn twin_rfold_by_search<B, F: FnMut(B, Self::Item) -> B>(
        &mut self,
        mut state: B,
        mut step: F,
    ) -> B {
        self.twin_search_back(|item| {
            state = step(duplicate(&state), item);
            None::<()>
        });
        state
    }

    fn rfind<P: FnMut(&Self::Item) -> bool>(&mut self, mut test: P) -> Option<Self::Item> {
        self.twin_search_back(|item| test(&item).then_some(item))
    }
}

#[gpuca_fn(twin)]
pub trait ExactSizeIterator: HostExactSize + Iterator {
    fn len(&self) -> usize {
        let (lower, upper) = self.size_hint();
        if on_host!(!markers::<Self>().has_honest_hint) {
            assert_eq!(upper, Some(lower));
        }
        lower
    }
}

#[gpuca_fn(twin)]
#[diagnostic::on_unimplemented(
    message = "a kernel cannot iterate over `{Self}`",
    note = "the `impl Iterator` or `impl IntoIterator` needs `#[gpuca_fn]`"
)]
pub trait IntoIterator:
    std::iter::IntoIterator<Item: Typed, IntoIter: Iterator> + Typed + Sized
{
    /// The length, if it is an array. `flatten` uses it for its size hint.
    const LENGTH: Option<usize> = None;

    fn into_iter(self) -> Self::IntoIter;
}

#[gpuca_fn(twin)]
#[diagnostic::do_not_recommend]
impl<I: Iterator> IntoIterator for I {
    fn into_iter(self) -> I {
        intrinsic!(Reinterpret)
    }
}

/// Carries, as a fact, what a `for` over `I` calls.
pub struct Iteration<I>(PhantomData<I>);

impl<I: IntoIterator> Knows for Iteration<I> {
    const FACT: Fact = Fact::Calls(&[
        || callee(I::into_iter__describe),
        || callee(I::IntoIter::next__describe),
    ]);
}
