//! `zip`. Where both sides have random access it indexes them, as std does, and so takes no item
//! from the left that has no partner.

use super::markers::{Access, Markers, markers};
use crate::std_twins::opaque::{Opaque, from_fields};
use gpuca_macros::gpuca_fn;
use std::{iter, ops::Range};

adapters! {
    Zip<A, B> {
        left: A,
        right: B,
        /// Used only with random access.
        indices: Range<usize>
    }
}

fn both<A: super::Iterator, B: super::Iterator>() -> Markers {
    markers::<A>().and(markers::<B>())
}

#[gpuca_fn(twin)]
pub fn zipped<A: Iterator, B: Iterator>(left: A, right: B) -> iter::Zip<A, B> {
    let end = if on_host!(both::<A, B>().is_random()) {
        left.size_hint().0.min(right.size_hint().0)
    } else {
        0
    };
    from_fields(Zip {
        left,
        right,
        indices: 0..end,
    })
}

#[gpuca_fn(twin)]
impl<A: Iterator, B: Iterator> Zip<A, B> {
    fn pair_at(&mut self, index: usize) -> (A::Item, B::Item) {
        (
            self.left.twin_item_at(index),
            self.right.twin_item_at(index),
        )
    }
}

#[gpuca_fn(twin)]
impl<A: Iterator, B: Iterator> Iterator for iter::Zip<A, B> {
    const MARKERS: fn() -> Markers = both::<A, B>;

    fn next(&mut self) -> Option<(A::Item, B::Item)> {
        if on_host!(both::<A, B>().is_random()) {
            let index = self.fields().indices.next()?;
            Some(self.fields().pair_at(index))
        } else {
            Some((self.fields().left.next()?, self.fields().right.next()?))
        }
    }

    fn twin_item_at(&mut self, index: usize) -> (A::Item, B::Item) {
        let index = self.fields().indices.start + index;
        self.fields().pair_at(index)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        if on_host!(both::<A, B>().is_random()) {
            return self.fields().indices.size_hint();
        }
        let (left, right) = (
            self.fields().left.size_hint(),
            self.fields().right.size_hint(),
        );
        let upper = match (left.1, right.1) {
            (Some(left), Some(right)) => Some(left.min(right)),
            (left, right) => left.or(right),
        };
        (left.0.min(right.0), upper)
    }

    /// Where std trusts both lengths, it does not look for an item beyond the last pair.
    fn fold<S, F: FnMut(S, (A::Item, B::Item)) -> S>(mut self, mut state: S, mut step: F) -> S {
        if on_host!(both::<A, B>().access != Access::Sequential) {
            for index in 0..self.size_hint().0 {
                state = step(state, self.twin_item_at(index));
            }
            return state;
        }
        let limit = if on_host!(both::<A, B>().trusted_len) {
            self.size_hint().1
        } else {
            None
        };
        let mut taken = 0_usize;
        while limit.is_none_or(|limit| taken < limit)
            && let Some(pair) = self.next()
        {
            state = step(state, pair);
            taken = taken.wrapping_add(1);
        }
        state
    }
}

#[gpuca_fn(twin)]
impl<A: DoubleEndedIterator + ExactSizeIterator, B: DoubleEndedIterator + ExactSizeIterator>
    DoubleEndedIterator for iter::Zip<A, B>
{
    fn next_back(&mut self) -> Option<(A::Item, B::Item)> {
        let this = self.fields();
        if on_host!(both::<A, B>().is_random()) {
            let index = this.indices.next_back()?;
            if on_host!(both::<A, B>().has_effects) {
                let (left, right) = (this.left.len(), this.right.len());
                this.left.twin_advance_back(left.saturating_sub(right));
                this.right.twin_advance_back(right.saturating_sub(left));
            }
            return Some(this.pair_at(index));
        }
        let (left, right) = (this.left.len(), this.right.len());
        for _ in right..left {
            this.left.next_back();
        }
        for _ in left..right {
            this.right.next_back();
        }
        let (left, right) = (this.left.next_back(), this.right.next_back());
        if on_host!(!both::<A, B>().has_honest_hint) && left.is_some() != right.is_some() {
            unreachable!()
        }
        left.zip(right)
    }
}

#[gpuca_fn(twin)]
impl<A: ExactSizeIterator, B: ExactSizeIterator> ExactSizeIterator for iter::Zip<A, B> {}
