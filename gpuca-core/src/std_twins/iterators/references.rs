//! A borrowed iterator.

use super::markers::{Markers, markers};
use gpuca_macros::gpuca_fn;

macro_rules! directions {
    ($($direction:ident $next:ident $nth:ident $advance:ident $search:ident $fold:ident $by_search:ident { $($own:tt)* })*) => {$(
        #[gpuca_fn(twin)]
        impl<I: $direction> $direction for &mut I {
            fn $next(&mut self) -> Option<I::Item> { I::$next(self) }
            fn $nth(&mut self, skipped: usize) -> Option<I::Item> { I::$nth(self, skipped) }
            fn $advance(&mut self, count: usize) -> usize { I::$advance(self, count) }
            fn $search<B, F: FnMut(I::Item) -> Option<B>>(&mut self, visit: F) -> Option<B> {
                I::$search(self, visit)
            }
            fn $fold<B, F: FnMut(B, I::Item) -> B>(self, state: B, step: F) -> B {
                I::$by_search(self, state, step)
            }
            $($own)*
        }
    )*};
}

directions! {
    Iterator next nth twin_advance twin_search fold twin_fold_by_search {
        const MARKERS: fn() -> Markers = || Markers {
            one_shot: markers::<I>().one_shot,
            ..markers::<I>().sequential()
        };

        fn size_hint(&self) -> (usize, Option<usize>) { I::size_hint(self) }
    }
    DoubleEndedIterator next_back nth_back twin_advance_back twin_search_back rfold twin_rfold_by_search {}
}

#[gpuca_fn(twin)]
impl<I: ExactSizeIterator> ExactSizeIterator for &mut I {
    fn len(&self) -> usize {
        I::len(self)
    }
}
