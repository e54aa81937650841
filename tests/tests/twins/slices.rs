//! The methods of slices and arrays.

use crate::{spies::*, trace::*};
use gpuca::prelude::*;

seeded! {
    fn reading(t) {
        let digits = t.digits();
        let (part, from, to) = (&digits[t.below(10)..], t.below(7), t.count());
        t.note([part.first(), part.last(), part.get(to)]);
        t.note([part.get(from..to), part.get(from..=to), part.get(from..), part.get(..to), part.get(..=to), part.get(..)]);
        t.note([part.split_first(), part.split_last()]);
        t.note((part.split_at_checked(from), part.split_at(from.min(part.len()))));
        t.note((part.as_chunks::<2>(), part.first_chunk::<3>()));
        t.note([digits, digits].as_flattened());
        t.note((digits.map(|digit| t.see(digit) + 1), digits.each_ref()));
    }

    fn writing(t) {
        let (mut digits, other) = (t.digits(), t.digits());
        let (from, count) = (t.below(5), t.below(5));
        digits.swap(from, t.below(9));
        digits[from..].reverse();
        digits[from..].rotate_left(count);
        digits.rotate_right(count);
        digits[..count].copy_from_slice(&other[from..from + count]);
        t.note(digits);
        digits.copy_within(from..from + count, t.below(5));
        digits.copy_within(..=count, from);
        digits.copy_within(5 + count.., from);
        let (left, right) = digits.split_at_mut(from);
        left.fill(11);
        t.note((right.split_first_mut(), left.split_last_mut()));
        t.note((right.first_mut(), left.last_mut()));
        t.note(digits.get_mut(count..from));
        t.note(digits);
    }

    fn is_sorted(t) {
        let mut louds: [Loud; 70] = std::array::from_fn(|index| Loud(t, index as u64));
        louds[t.below(70)].1 = 0;
        t.note(louds[..[0, 1, 5, 32, 33, 34, 35, 64, 65, 66, 70][t.below(11)]].is_sorted());
    }
}
