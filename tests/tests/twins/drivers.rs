//! Random calls of an iterator's methods. Some reach std's unstable methods through an adapter.

use crate::trace::{Trace, Word};
use gpuca::prelude::*;

#[gpuca_fn]
fn step<T: Word, I: Iterator<Item = T>>(t: Trace, items: &mut I) {
    match t.below(8) {
        0 | 1 => t.note(I::next(items)),
        2 => t.note(I::nth(items, t.count())),
        3 => t.note(I::size_hint(items)),
        4 => t.note(I::find(items, |item| t.test(item, 3))),
        5 => t.note(I::position(items, |item| t.test(&item, 3))),
        // `advance_by`
        6 => t.note(items.chain(None).nth(t.count())),
        _ => {}
    }
}

#[gpuca_fn]
fn finish<T: Word, I: Iterator<Item = T>>(t: Trace, items: I) {
    t.note(items.size_hint());
    match t.below(4) {
        0 => t.note(items.count()),
        1 => t.note(items.last()),
        _ => t.note(items.fold(0_u64, |state, item| t.see(item).word() ^ state << 1)),
    }
}

#[gpuca_fn]
fn step_back<T: Word, I: DoubleEndedIterator<Item = T>>(t: Trace, items: &mut I) {
    match t.below(10) {
        0 | 1 => t.note(I::next_back(items)),
        2 => t.note(I::nth_back(items, t.count())),
        3 => t.note(I::rfind(items, |item| t.test(item, 3))),
        // `advance_back_by`
        4 => t.note(None.into_iter().chain(items).nth_back(t.count())),
        _ => step(t, items),
    }
}

#[gpuca_fn]
pub fn forwards<T: Word, I: Iterator<Item = T>>(t: Trace, mut items: I) {
    for _ in 0..t.below(5) {
        step(t, &mut items);
    }
    finish(t, items);
}

#[gpuca_fn]
pub fn both_ways<T: Word, I: DoubleEndedIterator<Item = T>>(t: Trace, mut items: I) {
    for _ in 0..t.below(5) {
        step_back(t, &mut items);
    }
    if t.below(3) == 0 {
        t.note(items.rfold(0_u64, |state, item| t.see(item).word() ^ state << 1));
    } else {
        finish(t, items);
    }
}

#[gpuca_fn]
pub fn exact<T: Word, I: DoubleEndedIterator<Item = T> + ExactSizeIterator>(t: Trace, items: I) {
    t.note(items.len());
    both_ways(t, items);
}
