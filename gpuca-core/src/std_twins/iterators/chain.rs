//! `chain`. The iterator that is consumed first is dropped when it ends; the other may resume.

use super::markers::{Markers, markers};
use crate::std_twins::opaque::Opaque;
use gpuca_macros::gpuca_fn;
use std::iter;

adapters! {
    Chain<A, B> { first: Option<A>, second: Option<B> }
}

// The pointer in the `Option` from `as_mut` would keep the whole chain out of registers.
macro_rules! directions {
    ($(
        $direction:ident $near:ident $far:ident
        $next:ident $nth:ident $advance:ident $search:ident $fold:ident $find:ident { $($own:tt)* }
    )*) => {$(
        #[gpuca_fn(twin)]
        impl<A: $direction, B: $direction<Item = A::Item>> $direction for iter::Chain<A, B> {
            fn $next(&mut self) -> Option<A::Item> {
                if let Some(near) = &mut self.fields().$near && let item @ Some(_) = near.$next() {
                    return item;
                }
                self.fields().$near = None;
                let Some(far) = &mut self.fields().$far else { return None };
                far.$next()
            }

            fn $nth(&mut self, mut skipped: usize) -> Option<A::Item> {
                if let Some(near) = &mut self.fields().$near {
                    skipped = near.$advance(skipped);
                    if skipped == 0 && let item @ Some(_) = near.$next() {
                        return item;
                    }
                }
                self.fields().$near = None;
                let Some(far) = &mut self.fields().$far else { return None };
                far.$nth(skipped)
            }

            fn $advance(&mut self, mut count: usize) -> usize {
                if let Some(near) = &mut self.fields().$near {
                    count = near.$advance(count);
                    if count == 0 {
                        return 0;
                    }
                }
                self.fields().$near = None;
                let Some(far) = &mut self.fields().$far else { return count };
                far.$advance(count)
            }

            fn $search<R, F: FnMut(A::Item) -> Option<R>>(&mut self, mut visit: F) -> Option<R> {
                if let Some(near) = &mut self.fields().$near && let found @ Some(_) = near.$search(&mut visit) {
                    return found;
                }
                self.fields().$near = None;
                let Some(far) = &mut self.fields().$far else { return None };
                far.$search(visit)
            }

            fn $find<P: FnMut(&A::Item) -> bool>(&mut self, mut test: P) -> Option<A::Item> {
                if let Some(near) = &mut self.fields().$near && let found @ Some(_) = near.$find(&mut test) {
                    return found;
                }
                self.fields().$near = None;
                let Some(far) = &mut self.fields().$far else { return None };
                far.$find(test)
            }

            fn $fold<S, F: FnMut(S, A::Item) -> S>(self, mut state: S, mut step: F) -> S {
                let this = self.into_fields();
                if let Some(near) = this.$near {
                    state = near.$fold(state, &mut step);
                }
                if let Some(far) = this.$far {
                    state = far.$fold(state, step);
                }
                state
            }

            $($own)*
        }
    )*};
}

directions! {
    Iterator first second next nth twin_advance twin_search fold find {
        const MARKERS: fn() -> Markers = || markers::<A>().and(markers::<B>()).sequential();

        fn size_hint(&self) -> (usize, Option<usize>) {
            let Chain { first, second } = &*self.fields();
            let first = if let Some(first) = first { first.size_hint() } else { (0, Some(0)) };
            let second = if let Some(second) = second { second.size_hint() } else { (0, Some(0)) };
            let upper = first.1.zip(second.1).and_then(|(first, second)| first.checked_add(second));
            (first.0.saturating_add(second.0), upper)
        }

        fn count(self) -> usize {
            let Chain { first, second } = self.into_fields();
            first.map_or(0, |first| first.count()) + second.map_or(0, |second| second.count())
        }

        fn last(self) -> Option<A::Item> {
            let Chain { first, second } = self.into_fields();
            let earlier = first.and_then(|first| first.last());
            second.and_then(|second| second.last()).or(earlier)
        }
    }
    DoubleEndedIterator second first next_back nth_back twin_advance_back twin_search_back rfold rfind {}
}
