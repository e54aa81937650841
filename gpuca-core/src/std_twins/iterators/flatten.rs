//! `flatten` and `flat_map`.

use super::markers::{Markers, is_fused, markers};
use crate::{
    describe::Typed,
    std_twins::{
        host::HostIterator,
        opaque::{Opaque, opaque},
    },
};
use gpuca_macros::{DeviceType, gpuca_fn};
use std::iter;

#[derive(DeviceType)]
pub struct Flatten<I, J> {
    pub(super) outer: I,
    /// Whether `outer` has ended. Like `fuse`, it does not keep track of a `FusedIterator`.
    pub(super) is_over: bool,
    pub(super) current: Option<J>,
}

opaque! {
    [I: HostIterator<Item: super::IntoIterator> + Typed]
    iter::Flatten<I> => Flatten<I, <I::Item as IntoIterator>::IntoIter>;
    [I: Typed, U: super::IntoIterator, F]
    iter::FlatMap<I, U, F> => Flatten<iter::Map<I, F>, U::IntoIter>;
}

#[gpuca_fn(twin)]
impl<I: Iterator, J: Iterator> Flatten<I, J>
where
    I::Item: IntoIterator<IntoIter = J>,
{
    /// `twin_search` over the inner iterators.
    fn search<B, F: FnMut(&mut J) -> Option<B>>(&mut self, mut visit: F) -> Option<B> {
        let Flatten {
            outer,
            is_over,
            current,
        } = self;
        if let Some(inner) = current
            && let found @ Some(_) = visit(inner)
        {
            return found;
        }
        if !*is_over
            && let found @ Some(_) =
                outer.twin_search(|item| visit(current.insert(item.into_iter())))
        {
            return found;
        }
        (*current, *is_over) = (None, on_host!(!is_fused::<I>()));
        None
    }

    /// `fold` over the inner iterators.
    fn fold_inner<B, F: FnMut(B, J) -> B>(self, mut state: B, mut step: F) -> B {
        if let Some(inner) = self.current {
            state = step(state, inner);
        }
        if self.is_over {
            return state;
        }
        self.outer
            .fold(state, |state, item| step(state, item.into_iter()))
    }

    fn hint(&self) -> (usize, Option<usize>) {
        let length = on_host!(<I::Item as super::IntoIterator>::LENGTH);
        let is_one_shot = on_host!(markers::<J>().one_shot);
        let (least, most) = match &self.current {
            Some(inner) if !is_one_shot => inner.size_hint(),
            _ => (0, Some(0)),
        };
        let (lower, upper) = if self.is_over {
            (0, Some(0))
        } else {
            self.outer.size_hint()
        };
        match length {
            Some(0) => (0, Some(0)),
            Some(length) => (
                lower.saturating_mul(length).saturating_add(least),
                upper.and_then(|upper| upper.checked_mul(length)?.checked_add(most?)),
            ),
            None if is_one_shot => (0, upper),
            None => (
                least,
                if lower == 0 && upper == Some(0) {
                    most
                } else {
                    None
                },
            ),
        }
    }
}

/// `[GENERICS] [WHERE CLAUSE] TYPE, OUTER ITERATOR, ITS ITEM;`
macro_rules! flattening {
    ($([$($generics:tt)*] [$($clause:tt)*] $ty:ty, $outer:ty, $iterable:ty;)*) => {$(
        #[gpuca_fn(twin)]
        impl<I: Iterator, $($generics)*> Iterator for $ty where $($clause)* {
            const MARKERS: fn() -> Markers = || Markers {
                trusted_len: markers::<I>().trusted_len && <$iterable as super::IntoIterator>::LENGTH.is_some(),
                ..Markers::default()
            };

            fn next(&mut self) -> Option<Self::Item> {
                loop {
                    if let Some(inner) = &mut self.fields().current && let item @ Some(_) = inner.next() {
                        return item;
                    }
                    self.fields().current = None;
                    if on_host!(!is_fused::<$outer>()) && std::mem::replace(&mut self.fields().is_over, true) {
                        return None;
                    }
                    self.fields().current = Some(self.fields().outer.next()?.into_iter());
                    self.fields().is_over = false;
                }
            }

            fn size_hint(&self) -> (usize, Option<usize>) {
                self.fields().hint()
            }

            fn twin_advance(&mut self, mut count: usize) -> usize {
                if on_host!(markers::<<$iterable as IntoIterator>::IntoIter>().one_shot) && count == 0 {
                    return 0;
                }
                self.fields().search(|inner| {
                    count = inner.twin_advance(count);
                    (count == 0).then_some(())
                });
                count
            }

            fn twin_search<R, G: FnMut(Self::Item) -> Option<R>>(&mut self, mut visit: G) -> Option<R> {
                self.fields().search(|inner| inner.twin_search(&mut visit))
            }

            fn fold<S, G: FnMut(S, Self::Item) -> S>(self, state: S, mut step: G) -> S {
                self.into_fields().fold_inner(state, |state, inner| inner.fold(state, &mut step))
            }

            fn count(self) -> usize {
                self.into_fields().fold_inner(0, |count, inner| count + inner.count())
            }

            fn last(self) -> Option<Self::Item> {
                self.into_fields().fold_inner(None, |last, inner| inner.last().or(last))
            }
        }
    )*};
}

flattening! {
    [] [I::Item: IntoIterator] iter::Flatten<I>, I, I::Item;
    [U: IntoIterator, F: FnMut(I::Item) -> U] [] iter::FlatMap<I, U, F>, iter::Map<I, F>, U;
}
