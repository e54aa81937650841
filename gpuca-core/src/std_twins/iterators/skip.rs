//! `skip`.

use super::markers::{Markers, markers};
use crate::std_twins::opaque::Opaque;
use gpuca_macros::gpuca_fn;
use std::iter;

adapters! {
    Skip<I> { inner: I, count: usize }
}

#[gpuca_fn(twin)]
impl<I: Iterator> Skip<I> {
    /// Skips what is still to be skipped, and tells whether that many items were there.
    fn catch_up(&mut self) -> bool {
        let count = std::mem::take(&mut self.count);
        count == 0 || self.inner.nth(count - 1).is_some()
    }
}

#[gpuca_fn(twin)]
impl<I: Iterator> Iterator for iter::Skip<I> {
    const MARKERS: fn() -> Markers = || Markers {
        trusted_len: markers::<I>().is_random(),
        one_shot: false,
        ..markers::<I>()
    };

    const STRIDES: bool = I::STRIDES;

    /// `skip` has skipped already.
    fn twin_next_of_steps(&mut self, gap: usize) -> Option<I::Item> {
        self.fields().inner.twin_next_of_steps(gap)
    }

    fn next(&mut self) -> Option<I::Item> {
        match std::mem::take(&mut self.fields().count) {
            0 => self.fields().inner.next(),
            count => self.fields().inner.nth(count),
        }
    }

    fn nth(&mut self, skipped: usize) -> Option<I::Item> {
        let this = self.fields();
        if this.count.checked_add(skipped).is_none() && !this.catch_up() {
            return None;
        }
        this.inner.nth(std::mem::take(&mut this.count) + skipped)
    }

    fn twin_advance(&mut self, wanted: usize) -> usize {
        let Skip { inner, count } = self.fields();
        let total = count.saturating_add(wanted);
        let advanced = total - inner.twin_advance(total);
        let missing = wanted - advanced.saturating_sub(*count);
        *count = count.saturating_sub(advanced);
        // Only a total that has saturated leaves more to do.
        if advanced == total && missing > 0 {
            inner.twin_advance(missing)
        } else {
            missing
        }
    }

    fn twin_item_at(&mut self, index: usize) -> I::Item {
        let count = self.fields().count;
        if on_host!(markers::<I>().has_effects) && index == 0 {
            for skipped in 0..count {
                self.fields().inner.twin_item_at(skipped);
            }
        }
        self.fields().inner.twin_item_at(count + index)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let ((lower, upper), count) = (self.fields().inner.size_hint(), self.fields().count);
        (
            lower.saturating_sub(count),
            upper.map(|upper| upper.saturating_sub(count)),
        )
    }

    fn count(self) -> usize {
        let mut this = self.into_fields();
        if this.catch_up() {
            this.inner.count()
        } else {
            0
        }
    }

    fn last(self) -> Option<I::Item> {
        let mut this = self.into_fields();
        if this.catch_up() {
            this.inner.last()
        } else {
            None
        }
    }

    fn twin_search<B, F: FnMut(I::Item) -> Option<B>>(&mut self, visit: F) -> Option<B> {
        let this = self.fields();
        if this.catch_up() {
            this.inner.twin_search(visit)
        } else {
            None
        }
    }

    fn fold<B, F: FnMut(B, I::Item) -> B>(self, state: B, step: F) -> B {
        let mut this = self.into_fields();
        if this.catch_up() {
            this.inner.fold(state, step)
        } else {
            state
        }
    }
}

#[gpuca_fn(twin)]
impl<I: DoubleEndedIterator + ExactSizeIterator> DoubleEndedIterator for iter::Skip<I> {
    fn next_back(&mut self) -> Option<I::Item> {
        if self.len() == 0 {
            return None;
        }
        self.fields().inner.next_back()
    }

    fn nth_back(&mut self, skipped: usize) -> Option<I::Item> {
        let last = self.len().checked_sub(1)?;
        let item = self.fields().inner.nth_back(skipped.min(last));
        if skipped <= last { item } else { None }
    }

    fn twin_advance_back(&mut self, wanted: usize) -> usize {
        let allowed = wanted.min(self.len());
        let missing = self.fields().inner.twin_advance_back(allowed);
        if on_host!(!markers::<I>().has_honest_hint) {
            assert!(missing == 0, "ExactSizeIterator contract violation");
        }
        wanted - allowed
    }

    fn twin_search_back<B, F: FnMut(I::Item) -> Option<B>>(&mut self, mut visit: F) -> Option<B> {
        let mut left = self.len();
        if left == 0 {
            return None;
        }
        self.fields().inner.twin_search_back(|item| {
            left -= 1;
            let found = visit(item);
            (found.is_some() || left == 0).then_some(found)
        })?
    }

    fn rfold<B, F: FnMut(B, I::Item) -> B>(mut self, state: B, step: F) -> B {
        self.twin_rfold_by_search(state, step)
    }
}

#[gpuca_fn(twin)]
impl<I: ExactSizeIterator> ExactSizeIterator for iter::Skip<I> {}
