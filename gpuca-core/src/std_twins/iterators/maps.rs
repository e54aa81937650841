//! The adapters that give one item for each: `map`, `inspect`, `copied` and `cloned`.

use super::markers::{Markers, markers};
use crate::std_twins::opaque::Opaque;
use gpuca_macros::gpuca_fn;
use std::iter;

adapters! {
    Map<I; F> { inner: I; change }
    Inspect<I; F> { inner: I; visit }
    Copied<I> { inner: I }
    Cloned<I> { inner: I }
}

/// `[GENERICS] [BOUND ON THE ITEM] TYPE => ITEM, |FIELDS, INNER ITEM| ITEM { FORWARDS } { BACKWARDS }`
macro_rules! maps {
    (
        @direction $direction:ident $next:ident $search:ident $fold:ident [$($generics:tt)*] [$($bound:tt)*]
        $ty:ty => $output:ty, |$this:ident, $item:ident| $value:expr, { $($own:tt)* }
    ) => {
        #[gpuca_fn(twin)]
        impl<$($generics)*, I: $direction$($bound)*> $direction for $ty {
            fn $next(&mut self) -> Option<$output> {
                let $this = self.fields();
                let $item = $this.inner.$next()?;
                Some($value)
            }

            fn $search<R, G: FnMut($output) -> Option<R>>(&mut self, mut visit: G) -> Option<R> {
                let $this = self.fields();
                $this.inner.$search(|$item| visit($value))
            }

            fn $fold<S, G: FnMut(S, $output) -> S>(self, state: S, mut step: G) -> S {
                let mut $this = self.into_fields();
                $this.inner.$fold(state, |state, $item| step(state, $value))
            }

            $($own)*
        }
    };
    (@length [$($generics:tt)*] [$($bound:tt)*] $ty:ty) => {
        #[gpuca_fn(twin)]
        impl<$($generics)*, I: ExactSizeIterator$($bound)*> ExactSizeIterator for $ty {
            fn len(&self) -> usize { self.fields().inner.len() }
        }
    };
    ($(
        $generics:tt $bound:tt $ty:ty => $output:ty, |$this:ident, $item:ident| $value:expr,
        { $($forwards:tt)* } { $($backwards:tt)* }
    )*) => {$(
        maps!(@direction Iterator next twin_search fold $generics $bound $ty => $output, |$this, $item| $value, {
            $($forwards)*

            fn size_hint(&self) -> (usize, Option<usize>) { self.fields().inner.size_hint() }

            fn twin_item_at(&mut self, index: usize) -> $output {
                let $this = self.fields();
                let $item = $this.inner.twin_item_at(index);
                $value
            }
        });
        maps!(@direction DoubleEndedIterator next_back twin_search_back rfold $generics $bound $ty => $output, |$this, $item| $value, {
            $($backwards)*
        });
        maps!(@length $generics $bound $ty);
    )*};
}

maps! {
    [B, F: FnMut(I::Item) -> B] [] iter::Map<I, F> => B, |this, item| (this.change)(item), {
        const MARKERS: fn() -> Markers = || Markers { has_effects: true, ..markers::<I>() };
    } {}

    [F: FnMut(&I::Item)] [] iter::Inspect<I, F> => I::Item, |this, item| { (this.visit)(&item); item }, {
        const MARKERS: fn() -> Markers = || Markers { trusted_len: false, ..markers::<I>().sequential() };
    } {}

    ['a, T: Clone + 'a] [<Item = &'a T>] iter::Cloned<I> => T, |this, item| Clone::clone(item), {
        const MARKERS: fn() -> Markers = || Markers { has_effects: true, ..markers::<I>() };
    } {}

    ['a, T: Copy + 'a] [<Item = &'a T>] iter::Copied<I> => T, |this, item| *item, {
        const MARKERS: fn() -> Markers = markers::<I>;
        const STRIDES: bool = I::STRIDES;

        fn twin_next_of_steps(&mut self, gap: usize) -> Option<T> { Some(*self.fields().inner.twin_next_of_steps(gap)?) }
        fn nth(&mut self, skipped: usize) -> Option<T> { Some(*self.fields().inner.nth(skipped)?) }
        fn twin_advance(&mut self, count: usize) -> usize { self.fields().inner.twin_advance(count) }
        fn count(self) -> usize { self.into_fields().inner.count() }
        fn last(self) -> Option<T> { Some(*self.into_fields().inner.last()?) }
    } {
        fn twin_advance_back(&mut self, count: usize) -> usize { self.fields().inner.twin_advance_back(count) }
    }
}
