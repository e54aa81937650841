//! Ranges as values and as iterators.

use super::{Integer, host::*};
use crate::{
    describe::{Shape, TypeRef, Typed, field},
    intrinsics::{cast, duplicate},
};
use gpuca_macros::gpuca_fn;
use std::ops::{
    Bound, Range, RangeBounds, RangeFrom, RangeFull, RangeInclusive, RangeTo, RangeToInclusive,
};

/// What a `RangeInclusive` is on the device, with fields that its twins can reach.
pub struct Inclusive<T> {
    pub(super) start: T,
    pub(super) end: T,
    pub(super) exhausted: bool,
}

macro_rules! ranges {
    ($($ty:ident$(<$bound:ident>)? { $($field:ident: $field_type:ty),* } $inclusive:literal;)*) => {$(
        // SAFETY: it claims no layout.
        unsafe impl$(<$bound: Typed>)? Typed for $ty$(<$bound>)? {
            const HOST_LAYOUT: bool = false;

            fn shape() -> Shape {
                Shape::Range(vec![$(field::<$field_type>(stringify!($field), 0)),*], $inclusive)
            }

            fn flatten(&self, _words: &mut Vec<u64>) {
                $(self.$field.flatten(_words);)*
            }
        }
    )*};
}

ranges! {
    Range<T> { start: T, end: T } false;
    RangeFrom<T> { start: T } false;
    RangeTo<T> { end: T } false;
    RangeFull {} false;
    RangeToInclusive<T> { end: T } true;
    Inclusive<T> { start: T, end: T, exhausted: bool } true;
}

// SAFETY: it claims no layout.
unsafe impl<T: Typed> Typed for RangeInclusive<T> {
    const HOST_LAYOUT: bool = false;

    fn shape() -> Shape {
        Shape::Same(TypeRef::of::<Inclusive<T>>())
    }

    fn flatten(&self, words: &mut Vec<u64>) {
        (
            self.start(),
            self.end(),
            matches!(self.end_bound(), Bound::Excluded(_)),
        )
            .flatten(words);
    }
}

#[gpuca_fn(twin)]
pub(super) fn fields<T>(range: &RangeInclusive<T>) -> &mut Inclusive<T> {
    intrinsic!(reinterpret)
}

/// `end - start`, which fits whatever the type.
#[gpuca_fn(twin)]
fn distance<T: Integer>(start: T, end: T) -> usize {
    cast(cast::<T, T::Unsigned>(end.wrapping_sub(start)))
}

#[gpuca_fn(extend = RangeMethods)]
impl<T: PartialOrd> Range<T> {
    fn contains(&self, value: &T) -> bool {
        self.start <= *value && *value < self.end
    }
    fn is_empty(&self) -> bool {
        !(self.start < self.end)
    }
}

#[gpuca_fn(extend = InclusiveMethods)]
impl<T: PartialOrd> RangeInclusive<T> {
    fn start(&self) -> &T {
        &fields(self).start
    }
    fn end(&self) -> &T {
        &fields(self).end
    }
    fn is_empty(&self) -> bool {
        fields(self).exhausted || !(*self.start() <= *self.end())
    }

    fn contains(&self, value: &T) -> bool {
        *self.start() <= *value
            && if fields(self).exhausted {
                *value < *self.end()
            } else {
                *value <= *self.end()
            }
    }
}

#[gpuca_fn(twin)]
impl<T: Clone + Copy> Clone for Range<T> {
    fn clone(&self) -> Self {
        duplicate(self)
    }
}

#[gpuca_fn(twin)]
impl<T: Clone + Copy> Clone for RangeInclusive<T> {
    fn clone(&self) -> Self {
        duplicate(self)
    }
}

#[gpuca_fn(twin)]
impl<T: Integer> Iterator for Range<T>
where
    Self: HostIterator<Item = T>,
{
    fn next(&mut self) -> Option<T> {
        if self.start >= self.end {
            return None;
        }
        let value = self.start;
        self.start = value.wrapping_add(T::ONE);
        Some(value)
    }

    fn nth(&mut self, skipped: usize) -> Option<T> {
        self.start = if skipped < self.size_hint().0 {
            self.start.wrapping_add(cast(skipped))
        } else {
            self.end
        };
        self.next()
    }

    /// The start only ever moves by whole steps, which lets a back end bound what is added to it.
    fn next_of_steps(&mut self, _pending: &mut usize, gap: usize) -> Option<T> {
        if self.start >= self.end {
            return None;
        }
        let value = self.start;
        if gap < distance(value, self.end) - 1 {
            self.start = value.wrapping_add(cast(gap + 1));
        } else {
            self.end = value;
        }
        Some(value)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let length = if self.start < self.end {
            distance(self.start, self.end)
        } else {
            0
        };
        (length, Some(length))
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
}

#[gpuca_fn(twin)]
impl<T: Integer> ExactSizeIterator for Range<T> where Self: HostExactSize<Item = T> {}

#[gpuca_fn(twin)]
impl<T: Integer> Iterator for RangeFrom<T>
where
    Self: HostIterator<Item = T>,
{
    fn next(&mut self) -> Option<T> {
        self.nth(0)
    }

    fn nth(&mut self, skipped: usize) -> Option<T> {
        let value = self.start + cast(skipped);
        self.start = value + T::ONE;
        Some(value)
    }
}

#[gpuca_fn(twin)]
impl<T: Integer> Iterator for RangeInclusive<T>
where
    Self: HostIterator<Item = T>,
{
    fn next(&mut self) -> Option<T> {
        self.nth(0)
    }

    fn nth(&mut self, skipped: usize) -> Option<T> {
        if self.is_empty() {
            return None;
        }
        let range = fields(self);
        let room = distance(range.start, range.end);
        let value = range.start.wrapping_add(cast(skipped));
        range.exhausted = skipped >= room;
        range.start = if range.exhausted {
            range.end
        } else {
            value.wrapping_add(T::ONE)
        };
        (skipped <= room).then_some(value)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let length = if self.is_empty() {
            Some(0)
        } else {
            distance(*self.start(), *self.end()).checked_add(1)
        };
        (length.unwrap_or(usize::MAX), length)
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
        let range = fields(self);
        let room = distance(range.start, range.end);
        let value = range.end.wrapping_sub(cast(skipped));
        range.exhausted = skipped >= room;
        range.end = if range.exhausted {
            range.start
        } else {
            value.wrapping_sub(T::ONE)
        };
        (skipped <= room).then_some(value)
    }
}

#[gpuca_fn(twin)]
impl<T: Integer> ExactSizeIterator for RangeInclusive<T> where Self: HostExactSize<Item = T> {}
