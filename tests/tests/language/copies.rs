//! A change to a copy leaves the original alone, whichever temporary holds that.

use gpuca::prelude::*;

#[gpuca_fn]
fn same(value: &u32) -> &u32 {
    value
}

#[gpuca_fn]
fn through_references<F: FnOnce() -> u32 + Copy>(mut next: F) -> [u32; 3] {
    let shared = (&&&next)() + (&&&next)();
    let mut lent = &mut next;
    let mixed = (&lent)() + (&lent)();
    let twice = &mut lent;
    [shared, mixed, twice() + twice()]
}

cases! {
    fn a_guard_copies_the_matched_value(x: u32) -> [u32; 3] {
        const LIMIT: u32 = 3;
        let digits = match x % 1000 {
            n if { let mut rest = n; while rest > 9 { rest /= 10 } rest == 1 } => n,
            _ => 0,
        };
        let constant = match LIMIT { n if { let mut sum = n; sum += x; sum == 0 } => 0, n => n };
        let range = match 0..x { range if { range.clone() }.next().is_none() => 9, range => range.start };
        [digits, constant, range]
    }
    on (123) => [123, 3, 0];

    fn a_guard_copies_the_way_to_the_matched_place(i: usize) -> [u32; 2] {
        let (list, other) = ([1, 2], 7);
        let indexed = match list[i] {
            n if { let mut at = &n; let old = *at; at = &other; *at == old } => 0,
            n => n,
        };
        let returned = match *same(&list[i]) {
            n if { let mut at = &n; let old = *at; at = &other; *at == old } => 0,
            n => n,
        };
        [indexed, returned]
    }
    on (1) => [2, 2];

    fn a_call_copies_an_fn_once_behind_any_references(start: u32) -> [u32; 3] {
        let mut count = start;
        through_references(move || { count += 1; count })
    }
    on (3) => [8, 8, 8];
}
