//! Small programs on which a plain reading of std's documentation gives another result than std.

use crate::trace::*;
use gpuca::prelude::*;
use gpuca_tests::{assert_error, on_backends};
use std::cmp::Ordering;

/// `<` and `cmp` disagree on zeros.
#[gpuca_fn]
#[derive(Clone, Copy, PartialEq, PartialOrd, DeviceType)]
struct Key(f32);

impl Eq for Key {}

#[gpuca_fn]
impl Ord for Key {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.total_cmp(&other.0)
    }
}

/// Its `count` is not the number of its items, and it claims an exact size without a hint.
#[derive(DeviceType)]
struct Countdown(usize);

#[gpuca_fn]
impl Iterator for Countdown {
    type Item = usize;

    fn next(&mut self) -> Option<usize> {
        self.0 = self.0.checked_sub(1)?;
        Some(self.0)
    }

    fn count(self) -> usize {
        1000 + self.0
    }
}

#[gpuca_fn]
impl ExactSizeIterator for Countdown {}

seeded! {
    fn flatten_stays_at_its_end(t) {
        let rows = [t.coin(), t.coin(), true].map(|is_there| is_there.then_some([t.bits()]));
        let mut items = rows.into_iter().map_while(|row| row).flatten();
        t.note([items.next(), items.next(), items.next()]);
    }

    fn sort_goes_by_less_than(t) {
        let mut keys = [t.coin(), t.coin()].map(|sign| Key(if sign { -0.0 } else { 0.0 }));
        keys.sort();
        t.note(keys[0].0);
    }

    fn count_reaches_an_override(t) {
        t.note([Countdown(t.below(5)).enumerate().count(), Countdown(t.below(5)).map(|item| item).count()]);
    }

    fn adapters_have_hints(t) {
        let digits = t.digits();
        let part = &digits[t.below(9)..];
        t.note([part.iter().chain(&digits).size_hint(), part.iter().filter(|digit| **digit > 5).size_hint()]);
    }

    fn zip_draws_no_number_too_many(t) {
        let mut drawn = [0; 3];
        for (number, place) in (0..8_usize).map(|_| t.bits()).zip(&mut drawn) {
            *place = number;
        }
        t.note((drawn, t.bits()));
    }
}

struct Length;

#[gpuca_kernel(Length, default_kernel)]
fn length(lengths: Items<usize>) {
    for (index, length) in lengths {
        *length = Countdown(index).len();
    }
}

fn len_panics_without_an_exact_hint(rt: &Runtime) -> gpuca::Result<()> {
    let mut lengths = rt.upload(&[0])?;
    Length::run_kernel_call_interface(rt, Grid::items(1), &mut lengths)?;
    assert_error(rt.synchronize(), "left: None\n right: Some(0)");
    Ok(())
}

on_backends!(len_panics_without_an_exact_hint);
