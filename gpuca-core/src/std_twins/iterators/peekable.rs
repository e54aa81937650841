//! `peekable`.

use super::markers::{Markers, markers};
use crate::std_twins::opaque::{Opaque, opaque};
use gpuca_macros::{DeviceType, gpuca_fn};
use std::iter;

#[derive(DeviceType)]
pub struct Peekable<I, T> {
    pub(super) inner: I,
    /// What `next` gave, if it has been called ahead.
    pub(super) peeked: Option<Option<T>>,
}

opaque! {
    [I: super::Iterator] iter::Peekable<I> => Peekable<I, I::Item>;
}

#[gpuca_fn(extend = PeekableMethods)]
impl<I: Iterator> iter::Peekable<I> {
    fn peek_mut(&mut self) -> Option<&mut I::Item> {
        self.fields().peeked = Some(self.next());
        self.fields().peeked.as_mut()?.as_mut()
    }

    fn peek(&mut self) -> Option<&I::Item> {
        Some(&*self.peek_mut()?)
    }

    fn next_if(&mut self, test: impl FnOnce(&I::Item) -> bool) -> Option<I::Item> {
        if test(self.peek()?) {
            self.next()
        } else {
            None
        }
    }
}

#[gpuca_fn(twin)]
impl<I: Iterator> Iterator for iter::Peekable<I> {
    const MARKERS: fn() -> Markers = || markers::<I>().sequential();

    fn next(&mut self) -> Option<I::Item> {
        match self.fields().peeked.take() {
            Some(item) => item,
            None => self.fields().inner.next(),
        }
    }

    fn nth(&mut self, mut skipped: usize) -> Option<I::Item> {
        if let Some(item) = self.fields().peeked.take() {
            if item.is_none() || skipped == 0 {
                return item;
            }
            skipped -= 1;
        }
        self.fields().inner.nth(skipped)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        if let Some(None) = self.fields().peeked {
            return (0, Some(0));
        }
        let ahead = self.fields().peeked.is_some() as usize;
        let (lower, upper) = self.fields().inner.size_hint();
        (
            lower.saturating_add(ahead),
            upper.and_then(|upper| upper.checked_add(ahead)),
        )
    }

    fn count(self) -> usize {
        match self.into_fields() {
            Peekable {
                peeked: Some(None), ..
            } => 0,
            Peekable { inner, peeked } => peeked.is_some() as usize + inner.count(),
        }
    }

    fn last(self) -> Option<I::Item> {
        match self.into_fields() {
            Peekable {
                peeked: Some(None), ..
            } => None,
            Peekable { inner, peeked } => inner.last().or(peeked.flatten()),
        }
    }

    fn twin_search<B, F: FnMut(I::Item) -> Option<B>>(&mut self, mut visit: F) -> Option<B> {
        if let Some(item) = self.fields().peeked.take()
            && let found @ Some(_) = visit(item?)
        {
            return found;
        }
        self.fields().inner.twin_search(visit)
    }

    fn fold<B, F: FnMut(B, I::Item) -> B>(self, mut state: B, mut step: F) -> B {
        let Peekable { inner, peeked } = self.into_fields();
        match peeked {
            Some(None) => return state,
            Some(Some(item)) => state = step(state, item),
            None => {}
        }
        inner.fold(state, step)
    }
}

#[gpuca_fn(twin)]
impl<I: ExactSizeIterator> ExactSizeIterator for iter::Peekable<I> {}
