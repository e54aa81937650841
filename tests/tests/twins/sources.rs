//! The iterators over ranges, slices, arrays and options, and the state that they are left in.

use crate::{drivers::*, spies::*, trace::*};
use gpuca::prelude::*;
use std::{iter, slice};

/// Near zero, or near either end of the type.
#[gpuca_fn]
fn bound(t: Trace) -> i8 {
    [-128, -3, 120][t.below(3)] + t.below(8) as i8
}

#[derive(DeviceType)]
struct Row<'a>(&'a [u64]);

#[gpuca_fn]
impl<'a> IntoIterator for Row<'a> {
    type Item = u64;
    type IntoIter = iter::Copied<slice::Iter<'a, u64>>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.iter().copied()
    }
}

seeded! {
    fn ranges(t) {
        let (start, end) = (bound(t), bound(t));
        let (mut open, mut closed) = (start..end, start..=end);
        exact(t, open.clone());
        exact(t, closed.clone());
        t.note([open.clone().min(), open.clone().max(), closed.clone().min(), closed.clone().max()]);
        if t.coin() {
            t.note([open.nth(t.count()), closed.nth(t.count())]);
        } else {
            t.note([open.nth_back(t.count()), closed.nth_back(t.count())]);
        }
        t.note([open.by_ref().step_by(3).nth(1), closed.by_ref().step_by(3).nth(1)]);
        t.note([open.start, open.end, *closed.start(), *closed.end()]);
        t.note([open.is_empty(), closed.is_empty(), open.contains(&end), closed.contains(&end)]);
        let mut endless = -128_i8..;
        t.note((endless.nth(t.below(250)), (endless.next(), endless.size_hint())));
    }

    fn ranges_in_steps(t) {
        exact(t, (bound(t)..bound(t)).step_by([1, 2, 5, 100, 300][t.below(5)]));
        exact(t, (bound(t) as u8..bound(t) as u8).step_by([1, 2, 5, 100, 300, usize::MAX][t.below(6)]));
    }

    fn parts_of_slices(t) {
        let mut digits = t.digits();
        let (part, width) = (&mut digits[t.below(10)..], t.below(4) + 1);
        exact(t, part.iter());
        exact(t, part.chunks(width));
        exact(t, part.chunks_exact(width));
        exact(t, part.windows(width));
        t.note(part.chunks_exact(width).remainder());
        t.note(part.iter_mut().nth(t.count()));
        t.note(part.chunks_mut(width).nth_back(t.count()));
        t.note(part.chunks_exact_mut(width).last());
    }

    fn arrays_and_options(t) {
        exact(t, t.digits().into_iter());
        let option = t.coin().then_some(5_u64);
        exact(t, option.into_iter());
        t.note((option.iter().len(), (&option).into_iter().next()));
    }

    fn own_types(t) {
        exact(t, bare(t));
        let digits = t.digits();
        let mut rest: slice::Iter<'_, u64> = digits.iter();
        t.note((rest.nth(t.count()), rest.clone().next()));
        for digit in Row(&digits[t.below(9)..]) {
            t.note(digit);
        }
    }
}
