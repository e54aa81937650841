//! The adapters in which a closure says where a prefix ends.

use crate::std_twins::opaque::Opaque;
use gpuca_macros::gpuca_fn;
use std::iter;

adapters! {
    TakeWhile<I; P> { inner: I, is_over: bool; test }
    SkipWhile<I; P> { inner: I, is_over: bool; test }
    MapWhile<I; P> { inner: I; change }
    Scan<I, S; F> { inner: I, state: S; step }
}

/// `[GENERICS] TYPE => ITEM, |FIELDS, INNER ITEM| WHETHER IT HAS ENDED, OPTION OF AN ITEM;`
macro_rules! prefixes {
    ($([$($generics:tt)*] $ty:ty => $output:ty, |$this:ident, $item:ident| $is_over:expr, $value:expr;)*) => {$(
        #[gpuca_fn(twin)]
        impl<I: Iterator, $($generics)*> Iterator for $ty {
            fn next(&mut self) -> Option<$output> {
                let $this = self.fields();
                if $is_over {
                    return None;
                }
                let $item = $this.inner.next()?;
                $value
            }

            fn size_hint(&self) -> (usize, Option<usize>) {
                let $this = self.fields();
                (0, if $is_over { Some(0) } else { $this.inner.size_hint().1 })
            }

            fn twin_search<R, G: FnMut($output) -> Option<R>>(&mut self, mut visit: G) -> Option<R> {
                let $this = self.fields();
                if $is_over {
                    return None;
                }
                $this.inner.twin_search(|$item| match $value {
                    Some(item) => Some(Some(visit(item)?)),
                    None => Some(None),
                })?
            }

            fn fold<R, G: FnMut(R, $output) -> R>(mut self, state: R, step: G) -> R {
                self.twin_fold_by_search(state, step)
            }
        }
    )*};
}

prefixes! {
    [P: FnMut(&I::Item) -> bool] iter::TakeWhile<I, P> => I::Item, |this, item| this.is_over, {
        this.is_over = !(this.test)(&item);
        if this.is_over { None } else { Some(item) }
    };
    [B, P: FnMut(I::Item) -> Option<B>] iter::MapWhile<I, P> => B, |this, item| false, (this.change)(item);
    [S, B, F: FnMut(&mut S, I::Item) -> Option<B>] iter::Scan<I, S, F> => B, |this, item| false, (this.step)(&mut this.state, item);
}

#[gpuca_fn(twin)]
impl<I: Iterator, P: FnMut(&I::Item) -> bool> Iterator for iter::SkipWhile<I, P> {
    fn next(&mut self) -> Option<I::Item> {
        let SkipWhile {
            inner,
            is_over,
            test,
        } = self.fields();
        inner.find(|item| {
            *is_over = *is_over || !test(item);
            *is_over
        })
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (0, self.fields().inner.size_hint().1)
    }

    fn twin_search<B, F: FnMut(I::Item) -> Option<B>>(&mut self, mut visit: F) -> Option<B> {
        if !self.fields().is_over
            && let found @ Some(_) = visit(self.next()?)
        {
            return found;
        }
        self.fields().inner.twin_search(visit)
    }

    fn fold<B, F: FnMut(B, I::Item) -> B>(mut self, mut state: B, mut step: F) -> B {
        if !self.fields().is_over {
            let Some(first) = self.next() else {
                return state;
            };
            state = step(state, first);
        }
        self.into_fields().inner.fold(state, step)
    }
}
