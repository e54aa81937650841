//! Each adapter, over an iterator that notes which of its methods are called.

use crate::{drivers::*, spies::*, trace::*};
use gpuca::prelude::*;

seeded! {
    fn map_and_inspect(t) {
        exact(t, eager(t).map(|item| t.see(item) + 1));
        exact(t, eager(t).inspect(|item| t.note(item)));
    }

    fn copied_and_cloned(t) {
        let (digits, louds) = (t.digits(), [loud(t), loud(t), loud(t), loud(t)]);
        exact(t, digits.iter().inspect(|item| t.note(item)).skip(1).copied());
        exact(t, louds.iter().cloned());
    }

    fn enumerate_rev_and_by_ref(t) {
        exact(t, eager(t).enumerate());
        exact(t, eager(t).rev());
        let mut items = eager(t);
        exact(t, items.by_ref());
        t.note(items.next());
    }

    fn filters(t) {
        both_ways(t, eager(t).filter(|item| !t.test(item, 3)));
        both_ways(t, eager(t).filter_map(|item| t.test(&item, 2).then_some(item + 1)));
    }

    fn prefixes(t) {
        forwards(t, eager(t).take_while(|item| !t.test(item, 5)));
        forwards(t, eager(t).skip_while(|item| !t.test(item, 3)));
        forwards(t, eager(t).map_while(|item| (!t.test(&item, 3)).then_some(item)));
        forwards(t, eager(t).scan(0, |sum, item| { *sum += item; (!t.test(&*sum, 5)).then_some(*sum) }));
    }

    fn take_skip_and_step_by(t) {
        exact(t, eager(t).take(t.below(9)));
        exact(t, eager(t).skip(t.count()));
        exact(t, eager(t).step_by(t.below(4) + 1));
    }

    fn chain(t) {
        both_ways(t, eager(t).chain(eager(t)));
    }

    fn zip_in_sequence(t) {
        exact(t, eager(t).zip(eager(t)));
    }

    fn zip_by_index(t) {
        let digits = t.digits();
        let left = (0..t.below(9)).map(|item| t.see(item)).skip(t.below(3));
        let right = digits[t.below(9)..].iter().map(|item| t.see(item)).enumerate();
        exact(t, left.zip(right).zip(digits.chunks(t.below(2) + 1)));
    }

    fn folds_that_trust_lengths(t) {
        let digits = t.digits();
        let draws = || (0..t.below(12)).map(move |item| t.see(item));
        t.note(draws().zip(1..=t.below(5)).count());
        t.note(draws().zip(digits).count());
        t.note(draws().zip(digits.into_iter().skip(5)).count());
        t.note(draws().zip([0..1, 1..2].into_iter().skip(1)).count());
        t.note(draws().zip((0..3).rev().chain(Some(1)).take(3).peekable()).count());
        t.note(draws().zip((0..5).step_by(2).by_ref()).count());
        t.note(draws().zip((0..=5).step_by(2)).count());
        t.note(draws().zip((0..3).inspect(|_| ())).count());
        t.note(draws().zip([[1, 2], [3, 4]].iter().flatten()).count());
        t.note(draws().zip((0..2).flat_map(|item| item..3)).count());
        t.note(draws().skip(t.below(9)).take(t.below(3)).count());
        t.note(draws().zip(digits).next());
    }

    fn flatten(t) {
        forwards(t, eager(t).flat_map(|_| eager(t).take(2)));
        forwards(t, eager(t).map(|item| [item, 7]).flatten());
    }

    fn flatten_at_most_one(t) {
        forwards(t, Fused(bare(t)).flat_map(|item| t.test(&item, 2).then_some(item)));
        forwards(t, eager(t).flat_map(|item| [item]));
    }

    fn after_an_end_that_is_none(t) {
        let resuming = || bare(t).map_while(|item| (item % 3 != 0).then_some(item));
        forwards(t, resuming().flat_map(|item| 0..item % 3));
        forwards(t, resuming().chain(resuming()));
        forwards(t, resuming().skip(t.below(4)).take(t.below(6)));
    }

    fn peekable(t) {
        let mut items = eager(t).peekable();
        for _ in 0..t.below(4) {
            match t.below(4) {
                0 => t.note(items.peek()),
                1 => t.note(items.peek_mut().map(|item| { *item += 1; *item })),
                2 => t.note(items.next_if(|item| t.test(item, 2))),
                _ => t.note(items.len()),
            }
        }
        forwards(t, items);
    }

    fn consumers(t) {
        t.note([eager(t).sum::<u64>(), eager(t).product()]);
        t.note([eager(t).min(), eager(t).max(), eager(t).reduce(|left, right| t.see((left, right)).1)]);
        t.note(eager(t).min_by_key(|item| Loud(t, t.see(*item) % 3)));
        t.note(eager(t).max_by_key(|item| Loud(t, t.see(*item) % 3)));
        t.note(bare(t).max_by(|left, right| t.see(left % 3).cmp(&(right % 3))));
        t.note([bare(t).map(|_| loud(t)).min(), bare(t).map(|_| loud(t)).max()]);
        t.note([eager(t).all(|item| !t.test(&item, 5)), bare(t).any(|item| t.test(&item, 5))]);
        t.note(eager(t).rposition(|item| t.test(&item, 4)));
        t.note(bare(t).find_map(|item| t.test(&item, 4).then_some(item)));
        bare(t).for_each(|item| t.note(item));
        t.note(bare(t).map(|item| item as f32 * 0.1).sum::<f32>());
    }
}
