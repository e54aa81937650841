//! Ranges as values.

use super::opaque::{Opaque, from_fields};
use crate::describe::{RangeKind, Shape, TypeRef, Typed, device_layout, field};
use gpuca_macros::gpuca_fn;
use std::ops::{
    Bound, Range, RangeBounds, RangeFrom, RangeFull, RangeInclusive, RangeTo, RangeToInclusive,
};

/// What a `RangeInclusive` is on the device, with fields that its twins can reach.
pub struct Inclusive<T> {
    pub(super) start: T,
    pub(super) end: T,
    pub(super) exhausted: bool,
    /// `next` has moved the start past the end, where std would leave it and set `exhausted`. A
    /// loop then needs only its counter.
    pub(super) is_past_end: bool,
}

/// The fields are in the order that [`RangeKind::fields`] gives.
macro_rules! ranges {
    ($($ty:ident$(<$bound:ident>)? { $($field:ident: $field_type:ty),* } $kind:ident;)*) => {$(
        device_layout! {
            [$($bound: Typed)?] $ty$(<$bound>)? =>
            Shape::Range(vec![$(field::<$field_type>(stringify!($field), 0)),*], RangeKind::$kind),
            |_range, _words| { $(_range.$field.gpuca_flatten(_words);)* }
        }
    )*};
}

ranges! {
    Range<T> { start: T, end: T } HalfOpen;
    RangeFrom<T> { start: T } From;
    RangeTo<T> { end: T } To;
    RangeFull {} Full;
    RangeToInclusive<T> { end: T } ToInclusive;
    Inclusive<T> { start: T, end: T, exhausted: bool, is_past_end: bool } Inclusive;
}

device_layout! {
    [T: Typed] RangeInclusive<T> => Shape::Same(TypeRef::of::<Inclusive<T>>()),
    |range, words| {
        range.start().gpuca_flatten(words);
        range.end().gpuca_flatten(words);
        matches!(range.end_bound(), Bound::Excluded(_)).gpuca_flatten(words);
        false.gpuca_flatten(words);
    }
}

impl<T: Typed> Opaque for RangeInclusive<T> {
    type Fields = Inclusive<T>;
}

#[gpuca_fn(extend = RangeMethods)]
impl<T: PartialOrd> Range<T> {
    fn contains<U: PartialOrd<T> + ?Sized>(&self, value: &U) -> bool
    where
        T: PartialOrd<U>,
    {
        self.start <= *value && *value < self.end
    }
    fn is_empty(&self) -> bool {
        !(self.start < self.end)
    }
}

#[gpuca_fn(extend = InclusiveMethods)]
impl<T> RangeInclusive<T> {
    fn start(&self) -> &T {
        let range = &*self.fields();
        if range.is_past_end {
            &range.end
        } else {
            &range.start
        }
    }
    fn end(&self) -> &T {
        &self.fields().end
    }
    fn is_empty(&self) -> bool
    where
        T: PartialOrd,
    {
        self.fields().exhausted || !(self.fields().start <= *self.end())
    }

    fn contains<U: PartialOrd<T> + ?Sized>(&self, value: &U) -> bool
    where
        T: PartialOrd<U>,
    {
        self.fields().start <= *value
            && if self.fields().exhausted {
                *value < *self.end()
            } else {
                *value <= *self.end()
            }
    }
}

#[gpuca_fn(twin)]
impl<T: Clone> Clone for Range<T> {
    fn clone(&self) -> Self {
        Clone::clone(&self.start)..Clone::clone(&self.end)
    }
}

#[gpuca_fn(twin)]
impl<T: Clone> Clone for RangeFrom<T> {
    fn clone(&self) -> Self {
        Clone::clone(&self.start)..
    }
}

#[gpuca_fn(twin)]
impl<T: Clone> Clone for RangeInclusive<T> {
    fn clone(&self) -> Self {
        from_fields(Inclusive {
            start: Clone::clone(&self.fields().start),
            end: Clone::clone(self.end()),
            exhausted: self.fields().exhausted,
            is_past_end: self.fields().is_past_end,
        })
    }
}
