//! `take`.

use super::markers::{Markers, markers};
use crate::std_twins::opaque::Opaque;
use gpuca_macros::gpuca_fn;
use std::iter;

adapters! {
    Take<I> { inner: I, count: usize }
}

#[gpuca_fn(twin)]
impl<I: Iterator> Iterator for iter::Take<I> {
    const MARKERS: fn() -> Markers = || markers::<I>().sequential();

    fn next(&mut self) -> Option<I::Item> {
        self.fields().count = self.fields().count.checked_sub(1)?;
        self.fields().inner.next()
    }

    fn nth(&mut self, skipped: usize) -> Option<I::Item> {
        let Take { inner, count } = self.fields();
        let last = count.checked_sub(1)?;
        let taken = skipped.min(last);
        *count = last - taken;
        let item = inner.nth(taken);
        if skipped <= last { item } else { None }
    }

    fn twin_advance(&mut self, wanted: usize) -> usize {
        let Take { inner, count } = self.fields();
        let allowed = wanted.min(*count);
        let advanced = allowed - inner.twin_advance(allowed);
        *count -= advanced;
        wanted - advanced
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let count = self.fields().count;
        if count == 0 {
            return (0, Some(0));
        }
        let (lower, upper) = self.fields().inner.size_hint();
        (lower.min(count), Some(upper.unwrap_or(count).min(count)))
    }

    fn twin_search<B, F: FnMut(I::Item) -> Option<B>>(&mut self, mut visit: F) -> Option<B> {
        let Take { inner, count } = self.fields();
        if *count == 0 {
            return None;
        }
        inner.twin_search(|item| {
            *count -= 1;
            let found = visit(item);
            (found.is_some() || *count == 0).then_some(found)
        })?
    }

    fn fold<B, F: FnMut(B, I::Item) -> B>(mut self, mut state: B, mut step: F) -> B {
        if on_host!(markers::<I>().is_random()) {
            let Take { mut inner, count } = self.into_fields();
            for index in 0..count.min(inner.size_hint().0) {
                state = step(state, inner.twin_item_at(index));
            }
            state
        } else {
            self.twin_fold_by_search(state, step)
        }
    }
}

#[gpuca_fn(twin)]
impl<I: DoubleEndedIterator + ExactSizeIterator> Take<I> {
    /// Drops the items beyond the count, and tells whether any may be left.
    fn trim(&mut self) -> bool {
        if self.count == 0 {
            return false;
        }
        let length = self.inner.len();
        length <= self.count || self.inner.nth_back(length - self.count - 1).is_some()
    }
}

#[gpuca_fn(twin)]
impl<I: DoubleEndedIterator + ExactSizeIterator> DoubleEndedIterator for iter::Take<I> {
    fn next_back(&mut self) -> Option<I::Item> {
        let count = self.fields().count;
        self.fields().count = count.checked_sub(1)?;
        let beyond = self.fields().inner.len().saturating_sub(count);
        self.fields().inner.nth_back(beyond)
    }

    fn nth_back(&mut self, skipped: usize) -> Option<I::Item> {
        let Take { inner, count } = self.fields();
        let length = inner.len();
        if skipped >= *count {
            inner.nth_back(length.checked_sub(1)?);
            return None;
        }
        let beyond = length.saturating_sub(*count);
        *count -= skipped + 1;
        inner.nth_back(beyond + skipped)
    }

    fn twin_advance_back(&mut self, wanted: usize) -> usize {
        let Take { inner, count } = self.fields();
        let beyond = inner.len().saturating_sub(*count);
        let total = beyond.saturating_add(wanted);
        let advanced = total - inner.twin_advance_back(total) - beyond;
        *count -= advanced;
        wanted - advanced
    }

    fn twin_search_back<B, F: FnMut(I::Item) -> Option<B>>(&mut self, visit: F) -> Option<B> {
        if !self.fields().trim() {
            return None;
        }
        self.fields().inner.twin_search_back(visit)
    }

    fn rfold<B, F: FnMut(B, I::Item) -> B>(mut self, state: B, step: F) -> B {
        if !self.fields().trim() {
            return state;
        }
        self.into_fields().inner.rfold(state, step)
    }
}

#[gpuca_fn(twin)]
impl<I: ExactSizeIterator> ExactSizeIterator for iter::Take<I> {}
