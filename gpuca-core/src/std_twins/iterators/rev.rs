//! `rev`.

use super::markers::{Markers, markers};
use crate::std_twins::opaque::Opaque;
use gpuca_macros::gpuca_fn;
use std::iter;

adapters! {
    Rev<I> { inner: I }
}

macro_rules! directions {
    ($(
        $direction:ident $next:ident $nth:ident $advance:ident $search:ident $fold:ident $find:ident
        => $to_next:ident $to_nth:ident $to_advance:ident $to_search:ident $to_fold:ident $to_find:ident
        { $($own:tt)* }
    )*) => {$(
        #[gpuca_fn(twin)]
        impl<I: DoubleEndedIterator> $direction for iter::Rev<I> {
            fn $next(&mut self) -> Option<I::Item> { self.fields().inner.$to_next() }
            fn $nth(&mut self, skipped: usize) -> Option<I::Item> { self.fields().inner.$to_nth(skipped) }
            fn $advance(&mut self, count: usize) -> usize { self.fields().inner.$to_advance(count) }
            fn $search<B, F: FnMut(I::Item) -> Option<B>>(&mut self, visit: F) -> Option<B> {
                self.fields().inner.$to_search(visit)
            }
            fn $fold<B, F: FnMut(B, I::Item) -> B>(self, state: B, step: F) -> B {
                self.into_fields().inner.$to_fold(state, step)
            }
            fn $find<P: FnMut(&I::Item) -> bool>(&mut self, test: P) -> Option<I::Item> {
                self.fields().inner.$to_find(test)
            }
            $($own)*
        }
    )*};
}

directions! {
    Iterator next nth twin_advance twin_search fold find
    => next_back nth_back twin_advance_back twin_search_back rfold rfind {
        const MARKERS: fn() -> Markers = || markers::<I>().sequential();

        fn size_hint(&self) -> (usize, Option<usize>) { self.fields().inner.size_hint() }
    }
    DoubleEndedIterator next_back nth_back twin_advance_back twin_search_back rfold rfind
    => next nth twin_advance twin_search fold find {}
}

#[gpuca_fn(twin)]
impl<I: DoubleEndedIterator + ExactSizeIterator> ExactSizeIterator for iter::Rev<I> {
    fn len(&self) -> usize {
        self.fields().inner.len()
    }
}
