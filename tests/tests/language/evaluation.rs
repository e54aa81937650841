//! The order of evaluation, and what is copied, moved or left out, where types decide it.

use gpuca::prelude::*;
use std::ops::{BitXorAssign, Index, IndexMut};

#[gpuca_fn]
fn next(cursor: &mut usize) -> usize {
    *cursor += 1;
    *cursor - 1
}

#[gpuca_fn]
fn call_twice<F: FnOnce() -> u32 + Copy>(function: &F) -> [u32; 2] {
    [function(), function()]
}

#[gpuca_fn]
fn accumulate<T: Copy + BitXorAssign>(sums: &mut [T; 2], values: [T; 2]) {
    let mut cursor = 0;
    sums[next(&mut cursor)] ^= values[next(&mut cursor)];
}

/// Its other operands are numbers, although it is generic.
#[gpuca_fn]
fn accumulate_beside<T>(_: T, sums: &mut [u32; 2], values: [u32; 2]) {
    let mut cursor = 0;
    sums[next(&mut cursor)] ^= values[next(&mut cursor)];
}

#[gpuca_fn]
fn twice_each<F: FnOnce() -> u32 + Copy>(once: F, mut again: impl FnMut() -> u32) -> [u32; 4] {
    let renamed = once;
    [once(), renamed() + renamed(), again(), again()]
}

#[derive(DeviceType)]
struct Token(u32);

#[gpuca_fn]
impl Token {
    fn spend(self) -> u32 {
        self.0
    }
}

/// rustc moves a `T` here, even where it is a number.
#[gpuca_fn]
fn hand_over<T>(mut held: T, later: T, change: impl Fn(&mut T)) -> (T, T) {
    let take = || {
        change(&mut held);
        held
    };
    held = later;
    (take(), held)
}

#[derive(Clone, Copy, DeviceType)]
struct Double {
    front: [(u32, u32); 2],
    back: [(u32, u32); 2],
}

#[gpuca_fn]
impl Index<usize> for Double {
    type Output = (u32, u32);

    fn index(&self, i: usize) -> &(u32, u32) {
        &self.front[i]
    }
}

#[gpuca_fn]
impl IndexMut<usize> for Double {
    fn index_mut(&mut self, i: usize) -> &mut (u32, u32) {
        &mut self.back[i]
    }
}

#[gpuca_fn]
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, DeviceType)]
#[repr(u64)]
enum Tag {
    Low(u32) = 1,
    High = u64::MAX,
}

#[derive(Clone, Copy, PartialEq, Eq, DeviceType)]
enum Hand {
    Rock,
    Paper,
    Scissors,
}

/// It overrides what need not follow from `cmp`.
#[allow(clippy::non_canonical_partial_ord_impl)]
impl PartialOrd for Hand {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }

    fn gt(&self, other: &Self) -> bool {
        *self as u8 == (*other as u8 + 1) % 3
    }
}

impl Ord for Hand {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        (*self as u8).cmp(&(*other as u8))
    }

    fn max(self, other: Self) -> Self {
        if self > other { self } else { other }
    }

    fn clamp(self, min: Self, _: Self) -> Self {
        min
    }
}

#[derive(Copy, DeviceType)]
pub struct Marked(pub u32);

#[gpuca_fn]
#[allow(clippy::non_canonical_clone_impl)]
impl Clone for Marked {
    fn clone(&self) -> Self {
        Self(self.0 | 1)
    }
}

#[rustfmt::skip]
#[gpuca_fn]
#[derive(Clone, DeviceType)]
#[derive(Copy)]
struct Outer(Marked);

macro_rules! with_attribute {
    ($attribute:meta) => {
        #[gpuca_fn]
        fn through_a_fragment(mut x: u32) -> u32 {
            #[$attribute]
            {
                x += 1000;
            }
            x += 1;
            x
        }
    };
}
with_attribute!(cfg(any()));

#[gpuca_fn]
#[allow(unused_assignments)]
fn switch<'a, A: std::ops::Index<usize, Output = [u32; 1]>>(
    first: &'a A,
    second: &'a A,
) -> [u32; 3] {
    let (mut one, mut two, mut three) = (first, first, first);
    let guarded = match three[0][0] {
        _ if {
            three = second;
            false
        } =>
        {
            0
        }
        value => value,
    };
    [
        one[{
            one = second;
            0
        }][0],
        two[0][{
            two = second;
            0
        }],
        guarded + three[0][0] - second[0][0],
    ]
}

#[gpuca_fn]
#[allow(unused_assignments)]
fn switch_slices<'a, T: Copy>(mut first: &'a [T], second: &'a [T]) -> T {
    first[{
        first = second;
        0
    }]
}

trait Again: FnMut() -> u32 {}

impl<F: FnMut() -> u32> Again for F {}

#[gpuca_fn]
fn call_again<F: FnOnce() -> u32 + Again>(mut function: F) -> [u32; 2] {
    [function(), function()]
}

#[derive(DeviceType)]
struct Ticket(u32);

#[derive(DeviceType)]
struct Once<F: FnOnce(u32) -> u32>(F);

trait Chooses {
    type Word;
}

struct Choice<const N: usize>;

impl Chooses for Choice<1> {
    type Word = u32;
}

#[gpuca_fn]
fn toggle<const N: usize>(
    words: &mut [<Choice<N> as Chooses>::Word; 2],
    mask: <Choice<N> as Chooses>::Word,
) where
    Choice<N>: Chooses,
    <Choice<N> as Chooses>::Word: BitXorAssign + DeviceType,
{
    let mut cursor = 0;
    words[cursor] ^= {
        cursor = 1;
        mask
    };
    let _ = cursor;
}

cases! {
    fn an_assigning_operator_is_a_call_unless_both_are_numbers(a: u32, b: u32) -> [[u32; 2]; 4] {
        let mut sums = [[0; 2]; 4];
        accumulate(&mut sums[0], [a, b]);
        accumulate_beside((), &mut sums[1], [a, b]);
        let mut cursor = 0;
        sums[2][next(&mut cursor)] ^= &[a, b][next(&mut cursor)];
        cursor = 0;
        sums[3][next(&mut cursor)] ^= [a, b][next(&mut cursor)];
        sums
    }
    on (1, 2) => [[2, 0], [0, 1], [2, 0], [0, 1]];

    fn a_call_of_fn_once_takes_a_copy(start: u32) -> [u32; 4] {
        let mut state = start;
        let count = move || {
            state += 1;
            state
        };
        twice_each(count, count)
    }
    on (10) => [11, 22, 11, 12];

    fn a_closure_owns_what_it_consumes(a: u32, b: u32) -> [u32; 5] {
        let mut held = (Token(a), 0);
        let spend = || {
            held.0.0 += 1;
            held.1 += 1;
            let inner = || held.0.spend();
            inner()
        };
        held.0 = Token(b);
        let (first, second) = hand_over(a, b, |x| *x *= 3);
        [spend(), held.0.0, held.1, first, second]
    }
    on (1, 20) => [2, 20, 1, 3, 20];

    fn a_closure_borrows_what_it_only_copies(a: u32) -> u32 {
        let mut pair = (0, 0);
        pair = (a, pair.1);
        let mut step = || {
            pair.0 += 1;
            pair
        };
        step().0 + step().0 + pair.0
    }
    on (1) => 8;

    fn ref_mut_goes_through_index_mut(x: u32) -> [(u32, u32); 4] {
        let mut cells = Double { front: [(1, 1); 2], back: [(0, 0); 2] };
        match cells[1] {
            ref mut cell => cell.0 = x,
        }
        let (_, ref mut second) = cells[0];
        *second = x + 1;
        if let (ref mut first @ 0, _) = cells[0] {
            *first = x + 2;
        }
        [cells[0], cells[1], cells.back[0], cells.back[1]]
    }
    on (5) => [(1, 1), (1, 1), (7, 6), (5, 0)];

    fn a_part_of_a_constant_can_be_changed(x: u32) -> u32 {
        let ref mut part = (1, 2).0;
        *part += x;
        *part
    }
    on (3) => 4;

    #[allow(unused_assignments)]
    fn an_array_is_found_after_its_index(a: u32, b: u32) -> u32 {
        let (first, second) = ([a], [b]);
        let mut chosen = &first;
        chosen[{ chosen = &second; 0 }]
    }
    on (1, 2) => 2;

    fn a_guard_tries_disjoint_alternatives_anywhere(a: u32, b: u32) -> u32 {
        let either = |x: u32| if x % 2 == 0 { Ok(x) } else { Err(x) };
        match Some((either(a), either(b))) {
            Some((Ok(x) | Err(x), Ok(y) | Err(y))) if x < y => y - x,
            _ => 0,
        }
    }
    on (1, 4) => 3, (4, 1) => 0;

    fn a_derived_clone_copies_only_where_rustcs_does(x: u32) -> u32 {
        Outer(Marked(x)).clone().0.0
    }
    on (4) => 5;

    fn discriminants_are_ordered_as_their_repr(x: u32) -> (bool, bool) {
        (Tag::Low(x) < Tag::High, Tag::High.cmp(&Tag::Low(x)).is_gt())
    }
    on (1) => (true, true);

    fn an_enum_without_data_has_its_own_overrides(a: usize, b: usize) -> ([bool; 2], [u8; 3]) {
        let hands = [Hand::Rock, Hand::Paper, Hand::Scissors];
        let (a, b) = (hands[a], hands[b]);
        ([a > b, a < b], [a.max(b) as u8, a.min(b) as u8, a.clamp(Hand::Paper, Hand::Scissors) as u8])
    }
    on (0, 2) => ([true, true], [0, 0, 1]), (2, 0) => ([false, false], [0, 0, 1]), (2, 1);

    #[allow(unused_mut, redundant_semicolons)]
    fn every_form_of_cfg_is_followed(start: u32) -> (u32, bool) {
        let mut x = through_a_fragment(start);;
        #[cfg_attr(all(), cfg(any()))]
        {
            x += 10;
        }
        #[cfg_attr(all(), allow(unused), cfg_attr(not(any()), cfg(false)))]
        let x = 20;
        #[cfg_attr(any(), cfg(any()))]
        let mut x = x + 100;
        {
            #![cfg(any())]
            x += 30;
        }
        let first = |#[cfg(any())] skipped: u32, kept: u32| kept;
        (first(x), matches!([#[cfg(any())] 0, 1].len(), 1))
    }
    on (1) => (102, true);

    fn a_closure_in_a_guard_sees_each_alternative(a: u32, b: u32) -> bool {
        match (a, b) {
            (x, _) | (_, x) if { let half = x / 2; (3..5).any(|v| v == half) } => true,
            _ => false,
        }
    }
    on (6, 0) => true, (0, 8) => true, (2, 4) => false;

    fn a_binding_is_copied_after_its_guard(a: u32, b: u32) -> u32 {
        let mut x = a;
        let pointer = &raw mut x;
        match x {
            // SAFETY: `x` is alive, and the guard does not use `y`.
            y if unsafe { *pointer = b; b > 0 } => y,
            _ => 0,
        }
    }
    on (1, 2) => 2;

    fn a_part_of_a_temporary_is_copied_before_its_index(a: u32) -> (u32, u32) {
        let mut pair = (a, [a, a]);
        ((pair.0, pair.1).1[{ pair.1[1] = 4; 1 }], pair.1[1])
    }
    on (1) => (1, 4);

    #[allow(unused_labels)]
    fn a_raw_label_is_the_same_label(limit: u32) -> u32 {
        let mut count = 0;
        'outer: for _ in 0..3 {
            'r#inner: for _ in 0..3 {
                count += 1;
                if count > limit {
                    break 'inner;
                }
            }
        }
        count
    }
    on (0) => 3, (9) => 9;

    fn a_base_stays_beside_a_cfg(end: u32) -> (u32, u32) {
        #[cfg(any())]
        let end = 0;
        let range = std::ops::Range { end, ..(2..3) };
        (range.start, range.end)
    }
    on (7) => (2, 7);

    fn a_borrow_is_taken_before_the_index(a: u32, b: u32) -> (u32, u32) {
        let (first, second) = (([a, a],), ([b, b],));
        let mut chosen = &first;
        ((*&chosen.0)[{ chosen = &second; 0 }], chosen.0[0])
    }
    on (1, 2) => (1, 2);

    fn a_copy_of_a_closure_is_called_through_a_reference(start: u32) -> [u32; 2] {
        let mut count = start;
        call_twice(&move || { count += 1; count })
    }
    on (1) => [2, 2];

    fn a_cast_types_the_literal_in_a_const_block(x: f32) -> f32 {
        x * const { 1.00000005960464477540 } as f32
    }
    on (1.0) => 1.0000001;

    #[allow(unused_assignments)]
    fn a_slice_is_read_after_its_index(a: u32, b: u32) -> [u32; 4] {
        let (mut first, mut second) = ([a], [b]);
        let (mut slice, mut slices) = (&first[..], [&first[..]]);
        let read = [
            slice[{ slice = &second; 0 }],
            slices[0][{ slices[0] = &second; 0 }],
            switch_slices(&first, &second),
        ];
        let mut target = &mut first[..];
        target[{ target = &mut second; 0 }] = 9;
        [read[0], read[1], read[2], first[0]]
    }
    on (1, 2) => [2, 2, 2, 1];

    fn a_generic_base_is_read_before_its_index(a: u32, b: u32) -> [u32; 3] {
        switch(&[[a]], &[[b]])
    }
    on (1, 2) => [1, 1, 1];

    #[allow(unused_assignments)]
    fn a_range_reads_its_base_at_once(a: u32, b: u32) -> [u32; 2] {
        let (first, second) = ([[a]], [[b]]);
        let (mut one, mut other) = (&first[..], &first[..]);
        let guarded = match one[..][0][0] { _ if { one = &second; false } => 0, value => value };
        [guarded, other[..][0][{ other = &second; 0 }]]
    }
    on (1, 2) => [1, 1];

    fn a_supertrait_lets_a_closure_keep_its_state(start: u32) -> [u32; 2] {
        let mut count = start;
        call_again(move || { count += 1; count })
    }
    on (1) => [2, 3];

    #[allow(unused_assignments)]
    fn a_call_takes_an_fn_once_before_its_arguments(a: u32, b: u32) -> u32 {
        let make = |ticket: Ticket| {
            let spend = move |x: u32| { let spent = ticket; spent.0 + x };
            Once(spend)
        };
        let mut spend = make(Ticket(a)).0;
        spend({ spend = make(Ticket(b)).0; 10 })
    }
    on (1, 2) => 11;

    fn a_where_clause_hides_that_operands_are_numbers(a: u32, b: u32) -> [u32; 2] {
        let mut words = [a, b];
        toggle::<1>(&mut words, 4);
        words
    }
    on (1, 2) => [5, 2];

    #[allow(unused_parens)]
    fn an_inferred_cast_does_not_type_the_literal(x: f32) -> f32 {
        let factor: f32 = 1.00000005960464477540 as (_);
        x * factor
    }
    on (1.0) => 1.0;

    fn a_borrowed_operand_that_jumps_comes_after_the_place(x: u32) -> usize {
        const HAS_OPERAND: bool = false;
        let (mut words, mut cursor) = ([0_u32; 2], 0);
        'update: {
            words[next(&mut cursor)] ^= if HAS_OPERAND { &x } else { break 'update };
        }
        cursor + words[0] as usize
    }
    on (7) => 1;
}
