//! `enumerate`.

use super::markers::{Markers, markers};
use crate::std_twins::opaque::Opaque;
use gpuca_macros::gpuca_fn;
use std::iter;

adapters! {
    Enumerate<I> { inner: I, index: usize }
}

#[gpuca_fn(twin)]
impl<I: Iterator> Iterator for iter::Enumerate<I> {
    const MARKERS: fn() -> Markers = || Markers {
        one_shot: false,
        ..markers::<I>()
    };

    const STRIDES: bool = I::STRIDES;

    fn twin_next_of_steps(&mut self, gap: usize) -> Option<(usize, I::Item)> {
        let Enumerate { inner, index } = self.fields();
        let item = inner.twin_next_of_steps(gap)?;
        Some((std::mem::replace(index, index.wrapping_add(gap + 1)), item))
    }

    fn next(&mut self) -> Option<(usize, I::Item)> {
        let item = self.fields().inner.next()?;
        self.fields().index += 1;
        Some((self.fields().index - 1, item))
    }

    fn nth(&mut self, skipped: usize) -> Option<(usize, I::Item)> {
        let item = self.fields().inner.nth(skipped)?;
        self.fields().index += skipped + 1;
        Some((self.fields().index - 1, item))
    }

    fn twin_advance(&mut self, count: usize) -> usize {
        let missing = self.fields().inner.twin_advance(count);
        self.fields().index += count - missing;
        missing
    }

    fn twin_item_at(&mut self, index: usize) -> (usize, I::Item) {
        let Enumerate {
            inner,
            index: first,
        } = self.fields();
        (*first + index, inner.twin_item_at(index))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.fields().inner.size_hint()
    }

    fn count(self) -> usize {
        self.into_fields().inner.count()
    }

    fn twin_search<B, F: FnMut((usize, I::Item)) -> Option<B>>(
        &mut self,
        mut visit: F,
    ) -> Option<B> {
        let Enumerate { inner, index } = self.fields();
        inner.twin_search(|item| {
            *index += 1;
            visit((*index - 1, item))
        })
    }

    fn fold<B, F: FnMut(B, (usize, I::Item)) -> B>(self, state: B, mut step: F) -> B {
        let Enumerate { inner, mut index } = self.into_fields();
        inner.fold(state, |state, item| {
            index += 1;
            step(state, (index - 1, item))
        })
    }
}

#[gpuca_fn(twin)]
impl<I: DoubleEndedIterator + ExactSizeIterator> DoubleEndedIterator for iter::Enumerate<I> {
    fn next_back(&mut self) -> Option<(usize, I::Item)> {
        let item = self.fields().inner.next_back()?;
        Some((self.fields().index + self.len(), item))
    }

    fn nth_back(&mut self, skipped: usize) -> Option<(usize, I::Item)> {
        let item = self.fields().inner.nth_back(skipped)?;
        Some((self.fields().index + self.len(), item))
    }

    fn twin_advance_back(&mut self, count: usize) -> usize {
        self.fields().inner.twin_advance_back(count)
    }

    fn twin_search_back<B, F: FnMut((usize, I::Item)) -> Option<B>>(
        &mut self,
        mut visit: F,
    ) -> Option<B> {
        let mut index = self.fields().index + self.len();
        self.fields().inner.twin_search_back(|item| {
            index -= 1;
            visit((index, item))
        })
    }

    fn rfold<B, F: FnMut(B, (usize, I::Item)) -> B>(self, state: B, mut step: F) -> B {
        let mut index = self.fields().index + self.len();
        self.into_fields().inner.rfold(state, |state, item| {
            index -= 1;
            step(state, (index, item))
        })
    }
}

#[gpuca_fn(twin)]
impl<I: ExactSizeIterator> ExactSizeIterator for iter::Enumerate<I> {
    fn len(&self) -> usize {
        self.fields().inner.len()
    }
}
