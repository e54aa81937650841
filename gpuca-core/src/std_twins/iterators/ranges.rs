//! Ranges as iterators.

use super::markers::Markers;
use crate::{
    intrinsics::cast,
    std_twins::{Integer, host::*, opaque::Opaque},
};
use gpuca_macros::gpuca_fn;
use std::ops::{Range, RangeFrom, RangeInclusive};

/// `end - start`, which fits whatever the type.
#[gpuca_fn(twin)]
fn distance<T: Integer>(start: T, end: T) -> usize {
    cast(cast::<T, T::Unsigned>(end.wrapping_sub(start)))
}

#[gpuca_fn(twin)]
impl<T: Integer> Iterator for Range<T>
where
    Self: HostDoubleEnded<Item = T>,
{
    const MARKERS: fn() -> Markers = || Markers::COUNTED;
    const STRIDES: bool = true;

    fn next(&mut self) -> Option<T> {
        if self.start >= self.end {
            return None;
        }
        let value = self.start;
        self.start = value.wrapping_add(T::ONE);
        Some(value)
    }

    fn nth(&mut self, skipped: usize) -> Option<T> {
        if skipped >= self.size_hint().0 {
            self.start = self.end;
            return None;
        }
        let value = self.start.wrapping_add(cast(skipped));
        self.start = value.wrapping_add(T::ONE);
        Some(value)
    }

    fn twin_advance(&mut self, count: usize) -> usize {
        let taken = count.min(self.size_hint().0);
        self.start = self.start.wrapping_add(cast(taken));
        count - taken
    }

    fn twin_item_at(&mut self, index: usize) -> T {
        self.start.wrapping_add(cast(index))
    }

    /// The start may pass the end. Where it cannot overflow, this leaves a plain counted loop.
    fn twin_next_of_steps(&mut self, gap: usize) -> Option<T> {
        if self.start >= self.end {
            return None;
        }
        let value = self.start;
        self.start = if gap < distance(value, T::MAX) {
            value.wrapping_add(cast(gap + 1))
        } else {
            self.end
        };
        Some(value)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let length = if self.start <= self.end {
            distance(self.start, self.end)
        } else {
            0
        };
        (length, Some(length))
    }

    fn count(self) -> usize {
        self.size_hint().0
    }
    fn last(mut self) -> Option<T> {
        self.next_back()
    }
    fn min(mut self) -> Option<T> {
        self.next()
    }
    fn max(mut self) -> Option<T> {
        self.next_back()
    }
}

#[gpuca_fn(twin)]
impl<T: Integer> DoubleEndedIterator for Range<T>
where
    Self: HostDoubleEnded<Item = T>,
{
    fn next_back(&mut self) -> Option<T> {
        if self.start >= self.end {
            return None;
        }
        self.end = self.end.wrapping_sub(T::ONE);
        Some(self.end)
    }

    fn nth_back(&mut self, skipped: usize) -> Option<T> {
        self.end = if skipped < self.size_hint().0 {
            self.end.wrapping_sub(cast(skipped))
        } else {
            self.start
        };
        self.next_back()
    }

    fn twin_advance_back(&mut self, count: usize) -> usize {
        let taken = count.min(self.size_hint().0);
        self.end = self.end.wrapping_sub(cast(taken));
        count - taken
    }
}

#[gpuca_fn(twin)]
impl<T: Integer> ExactSizeIterator for Range<T> where Self: HostExactSize<Item = T> + HostDoubleEnded
{}

#[gpuca_fn(twin)]
impl<T: Integer> Iterator for RangeFrom<T>
where
    Self: HostIterator<Item = T>,
{
    const MARKERS: fn() -> Markers = || Markers::COUNTED.sequential();

    #[gpuca_macros::gpuca_role(Next(gpuca_ir::Sequence::Endless))]
    fn next(&mut self) -> Option<T> {
        let value = self.start;
        self.start = value + T::ONE;
        Some(value)
    }

    #[gpuca_macros::gpuca_role(Nth(gpuca_ir::Sequence::Endless))]
    fn nth(&mut self, skipped: usize) -> Option<T> {
        // The count need not fit `T`, so this sum overflows exactly where std's addition would.
        let _overflow = T::MAX + cast(skipped > distance(self.start, T::MAX));
        self.start = self.start.wrapping_add(cast(skipped));
        self.next()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (usize::MAX, None)
    }
}

#[gpuca_fn(twin)]
impl<T: Integer> Iterator for RangeInclusive<T>
where
    Self: HostDoubleEnded<Item = T>,
{
    const MARKERS: fn() -> Markers = || Markers::COUNTED.sequential();

    const STRIDES: bool = true;

    fn next(&mut self) -> Option<T> {
        self.twin_next_of_steps(0)
    }

    fn twin_next_of_steps(&mut self, gap: usize) -> Option<T> {
        if self.is_empty() {
            return None;
        }
        let range = self.fields();
        let value = range.start;
        if gap < distance(value, T::MAX) {
            range.start = value.wrapping_add(cast(gap + 1));
            range.is_past_end = range.start > range.end;
        } else {
            range.exhausted = true;
        }
        Some(value)
    }

    fn twin_advance(&mut self, count: usize) -> usize {
        let length = self.size_hint().0;
        if count > 0 {
            self.nth(count - 1);
        }
        count.saturating_sub(length)
    }

    fn nth(&mut self, skipped: usize) -> Option<T> {
        if self.is_empty() {
            return None;
        }
        let range = self.fields();
        let remaining = distance(range.start, range.end);
        let value = range.start.wrapping_add(cast(skipped));
        range.exhausted = skipped >= remaining;
        range.start = if range.exhausted {
            range.end
        } else {
            value.wrapping_add(T::ONE)
        };
        (skipped <= remaining).then_some(value)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let length = if self.is_empty() {
            Some(0)
        } else {
            distance(self.fields().start, *self.end()).checked_add(1)
        };
        (length.unwrap_or(usize::MAX), length)
    }

    fn count(self) -> usize {
        self.size_hint().1.expect("count overflowed usize")
    }
    fn last(mut self) -> Option<T> {
        self.next_back()
    }
    fn min(mut self) -> Option<T> {
        self.next()
    }
    fn max(mut self) -> Option<T> {
        self.next_back()
    }
}

#[gpuca_fn(twin)]
impl<T: Integer> DoubleEndedIterator for RangeInclusive<T>
where
    Self: HostDoubleEnded<Item = T>,
{
    fn next_back(&mut self) -> Option<T> {
        self.nth_back(0)
    }

    fn nth_back(&mut self, skipped: usize) -> Option<T> {
        if self.is_empty() {
            return None;
        }
        let range = self.fields();
        let remaining = distance(range.start, range.end);
        let value = range.end.wrapping_sub(cast(skipped));
        range.exhausted = skipped >= remaining;
        range.end = if range.exhausted {
            range.start
        } else {
            value.wrapping_sub(T::ONE)
        };
        (skipped <= remaining).then_some(value)
    }
}

#[gpuca_fn(twin)]
impl<T: Integer> ExactSizeIterator for RangeInclusive<T> where
    Self: HostExactSize<Item = T> + HostDoubleEnded
{
}
