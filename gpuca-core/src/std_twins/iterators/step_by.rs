//! `step_by`. An iterator that `STRIDES` skips the gap as it gives an item, so `is_first` stays set.

use super::markers::{Markers, markers};
use crate::std_twins::opaque::Opaque;
use gpuca_macros::gpuca_fn;
use std::iter;

adapters! {
    StepBy<I> {
        inner: I,
        gap: usize,
        /// Whether no gap lies before the next item.
        is_first: bool
    }
}

#[gpuca_fn(twin)]
impl<I: Iterator> StepBy<I> {
    /// How many items it gives of `length` inner ones.
    fn share(&self, length: usize) -> usize {
        if self.is_first {
            length.div_ceil(self.gap + 1)
        } else {
            length / (self.gap + 1)
        }
    }

    /// In its own loops, std takes the first item by `next` rather than `nth(0)`.
    #[gpuca_macros::gpuca_role(Advance(gpuca_ir::Sequence::Other))]
    fn next_in_loop(&mut self) -> Option<I::Item> {
        if on_host!(I::STRIDES) {
            self.inner.twin_next_of_steps(self.gap)
        } else if std::mem::take(&mut self.is_first) {
            self.inner.next()
        } else {
            self.inner.nth(self.gap)
        }
    }

    /// The last of `count * step` items, by as many calls as std takes where that overflows.
    fn leap(&mut self, mut count: usize, mut step: usize) -> Option<I::Item> {
        loop {
            if let Some(total) = count.checked_mul(step) {
                return self.inner.nth(total - 1);
            }
            let (fewer, shorter) = (usize::MAX / step, usize::MAX / count);
            let (by_count, by_step) = (fewer * step, shorter * count);
            self.inner.nth(by_count.max(by_step) - 1);
            if by_step > by_count {
                step -= shorter
            } else {
                count -= fewer
            }
        }
    }
}

#[gpuca_fn(twin)]
impl<I: Iterator> Iterator for iter::StepBy<I> {
    const MARKERS: fn() -> Markers = || Markers {
        trusted_len: markers::<I>().is_random(),
        ..markers::<I>().sequential()
    };

    fn next(&mut self) -> Option<I::Item> {
        let gap = self.fields().gap;
        if on_host!(I::STRIDES) {
            self.fields().inner.twin_next_of_steps(gap)
        } else {
            let is_first = std::mem::take(&mut self.fields().is_first);
            self.fields().inner.nth(if is_first { 0 } else { gap })
        }
    }

    fn nth(&mut self, mut skipped: usize) -> Option<I::Item> {
        let this = self.fields();
        let step = this.gap + 1;
        if on_host!(I::STRIDES) {
            this.inner.twin_advance(skipped.saturating_mul(step));
            // An inclusive range may have one item more than a `usize` counts.
            this.inner
                .twin_advance(usize::from(skipped.checked_mul(step).is_none()));
            return this.inner.twin_next_of_steps(this.gap);
        }
        if std::mem::take(&mut this.is_first) {
            let first = this.inner.next();
            if skipped == 0 {
                return first;
            }
            skipped -= 1;
        }
        if skipped == usize::MAX {
            this.inner.nth(this.gap);
        }
        this.leap(skipped.saturating_add(1), step)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let this = &*self.fields();
        let (lower, upper) = this.inner.size_hint();
        (this.share(lower), upper.map(|upper| this.share(upper)))
    }

    fn twin_search<B, F: FnMut(I::Item) -> Option<B>>(&mut self, mut visit: F) -> Option<B> {
        loop {
            if let found @ Some(_) = visit(self.fields().next_in_loop()?) {
                return found;
            }
        }
    }

    fn fold<B, F: FnMut(B, I::Item) -> B>(self, mut state: B, mut step: F) -> B {
        let mut this = self.into_fields();
        while let Some(item) = this.next_in_loop() {
            state = step(state, item);
        }
        state
    }
}

#[gpuca_fn(twin)]
impl<I: ExactSizeIterator> StepBy<I> {
    /// How many items lie behind the last one that it gives.
    fn tail(&self) -> usize {
        let rest = self.inner.len() % (self.gap + 1);
        if self.is_first {
            rest.checked_sub(1).unwrap_or(self.gap)
        } else {
            rest
        }
    }
}

#[gpuca_fn(twin)]
impl<I: DoubleEndedIterator + ExactSizeIterator> DoubleEndedIterator for iter::StepBy<I> {
    fn next_back(&mut self) -> Option<I::Item> {
        let tail = self.fields().tail();
        self.fields().inner.nth_back(tail)
    }

    fn nth_back(&mut self, skipped: usize) -> Option<I::Item> {
        let this = self.fields();
        let skipped = skipped
            .saturating_mul(this.gap + 1)
            .saturating_add(this.tail());
        this.inner.nth_back(skipped)
    }

    fn twin_search_back<B, F: FnMut(I::Item) -> Option<B>>(&mut self, mut visit: F) -> Option<B> {
        let mut skipped = self.fields().tail();
        loop {
            if let found @ Some(_) = visit(self.fields().inner.nth_back(skipped)?) {
                return found;
            }
            skipped = self.fields().gap;
        }
    }

    fn rfold<B, F: FnMut(B, I::Item) -> B>(mut self, state: B, step: F) -> B {
        self.twin_rfold_by_search(state, step)
    }
}

#[gpuca_fn(twin)]
impl<I: ExactSizeIterator> ExactSizeIterator for iter::StepBy<I> {}
