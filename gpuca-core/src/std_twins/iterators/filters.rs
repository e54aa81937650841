//! `filter` and `filter_map`.

use super::markers::{Markers, markers};
use crate::std_twins::opaque::Opaque;
use gpuca_macros::gpuca_fn;
use std::iter;

adapters! {
    Filter<I; P> { inner: I; test }
    FilterMap<I; F> { inner: I; change }
}

fn filtered<I: super::Iterator>() -> Markers {
    Markers {
        one_shot: markers::<I>().one_shot,
        ..Markers::default()
    }
}

macro_rules! directions {
    ($($direction:ident $next:ident $search:ident $fold:ident $find:ident $find_map:ident { $($both:tt)* } { $($own:tt)* })*) => {$(
        #[gpuca_fn(twin)]
        impl<I: $direction, P: FnMut(&I::Item) -> bool> $direction for iter::Filter<I, P> {
            fn $next(&mut self) -> Option<I::Item> {
                self.fields().inner.$find(&mut self.fields().test)
            }

            fn $search<R, G: FnMut(I::Item) -> Option<R>>(&mut self, mut visit: G) -> Option<R> {
                let Filter { inner, test } = self.fields();
                inner.$search(|item| if test(&item) { visit(item) } else { None })
            }

            fn $fold<S, G: FnMut(S, I::Item) -> S>(self, state: S, mut step: G) -> S {
                let Filter { inner, mut test } = self.into_fields();
                inner.$fold(state, |state, item| if test(&item) { step(state, item) } else { state })
            }

            $($both)*
            $($own)*
        }

        #[gpuca_fn(twin)]
        impl<I: $direction, B, F: FnMut(I::Item) -> Option<B>> $direction for iter::FilterMap<I, F> {
            fn $next(&mut self) -> Option<B> {
                self.fields().inner.$find_map(&mut self.fields().change)
            }

            fn $search<R, G: FnMut(B) -> Option<R>>(&mut self, mut visit: G) -> Option<R> {
                let FilterMap { inner, change } = self.fields();
                inner.$search(|item| visit(change(item)?))
            }

            fn $fold<S, G: FnMut(S, B) -> S>(self, state: S, mut step: G) -> S {
                let FilterMap { inner, mut change } = self.into_fields();
                inner.$fold(state, |state, item| match change(item) {
                    Some(item) => step(state, item),
                    None => state,
                })
            }

            $($both)*
        }
    )*};
}

directions! {
    Iterator next twin_search fold find find_map {
        const MARKERS: fn() -> Markers = filtered::<I>;

        fn size_hint(&self) -> (usize, Option<usize>) { (0, self.fields().inner.size_hint().1) }
    } {
        fn count(self) -> usize {
            let Filter { inner, mut test } = self.into_fields();
            // std calls it as a hint to the optimiser, which an author's override can observe.
            inner.size_hint();
            inner.fold(0, |count, item| count + test(&item) as usize)
        }
    }
    DoubleEndedIterator next_back twin_search_back rfold rfind twin_search_back {} {}
}
