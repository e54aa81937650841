//! Which comparison of its parts each type of std calls.

use crate::{spies::*, trace::*};
use gpuca::prelude::*;
use std::{
    cmp::{self, Reverse},
    num::Wrapping,
};

#[gpuca_fn]
fn partially<T: PartialOrd>(t: Trace, left: &T, right: &T) {
    t.note([
        *left == *right,
        *left != *right,
        *left < *right,
        *left <= *right,
        *left > *right,
        *left >= *right,
    ]);
    t.note(T::partial_cmp(left, right));
}

#[gpuca_fn]
fn totally<T: Ord>(t: Trace, left: T, right: T) {
    partially(t, &left, &right);
    t.note(T::cmp(&left, &right));
}

#[gpuca_fn]
fn float(t: Trace) -> f32 {
    [0.0, -0.0, 1.0, f32::NAN][t.below(4)]
}

seeded! {
    fn tuples(t) {
        totally(t, (loud(t),), (loud(t),));
        totally(t, ((loud(t), loud(t)), t.coin(), loud(t)), ((loud(t), loud(t)), t.coin(), loud(t)));
        partially(t, &(float(t), float(t)), &(float(t), float(t)));
    }

    fn sequences(t) {
        let (left, right) = ([loud(t), loud(t), loud(t)], [loud(t), loud(t), loud(t)]);
        let part = &right[..t.below(4)];
        totally(t, left, right);
        totally(t, &left[..t.below(4)], part);
        t.note([left == *part, *part != left, left != part, part == left]);
        t.note([left.starts_with(part), left.ends_with(part), part.contains(&left[0])]);
        partially(t, &[float(t), float(t)], &[float(t), float(t)]);
    }

    fn wrappers(t) {
        totally(t, Reverse(loud(t)), Reverse(loud(t)));
        totally(t, Wrapping(loud(t)), Wrapping(loud(t)));
        totally(t, &mut loud(t), &mut loud(t));
        totally(t, t.coin().then(|| loud(t)), t.coin().then(|| loud(t)));
        let result = || if t.coin() { Ok(loud(t)) } else { Err(loud(t)) };
        totally(t, result(), result());
    }

    fn extremes_and_ranges(t) {
        let [a, b, c] = [loud(t), loud(t), loud(t)];
        t.note([a.min(b), a.max(b), cmp::min(a, b), cmp::max(a, b), a.clamp(b.min(c), b.max(c))]);
        t.note([(a..b).contains(&c), (a..=b).contains(&c), (a..b).is_empty(), (a..=b).is_empty()]);
        let (first, second) = (a.1.cmp(&b.1), b.1.cmp(&c.1));
        t.note([first.is_eq(), first.is_ne(), first.is_lt(), first.is_le(), first.is_gt(), first.is_ge()]);
        t.note([first.reverse(), first.then(second), first.then_with(|| t.see(second))]);
    }
}
