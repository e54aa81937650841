//! What a closure holds: places, as in Rust, and not whole variables.

use gpuca::prelude::*;
use gpuca_tests::{assert_error, on_backends};

#[derive(DeviceType)]
struct Token(u32);

#[gpuca_fn]
impl Token {
    fn peek(&self) -> u32 {
        self.0
    }

    fn spend(self) -> u32 {
        self.0
    }
}

#[derive(DeviceType)]
struct Window<'a> {
    values: &'a [u32],
    seen: u32,
}

#[gpuca_fn]
fn both<F: Fn(u32) -> u32>(first: &F, second: &F) -> [u32; 2] {
    [first(1), second(2)]
}

#[derive(DeviceType)]
struct Stepper<F: FnMut() -> u32>(F);

#[gpuca_fn]
#[allow(clippy::multiple_bound_locations)]
impl<F: FnMut() -> u32> Stepper<F> {
    fn step(&mut self) -> u32
    where
        F: FnOnce() -> u32,
    {
        (self.0)()
    }
}

#[gpuca_fn]
fn second_step(next: impl FnMut() -> u32) -> u32 {
    let mut stepper = Stepper(next);
    stepper.step();
    stepper.step()
}

#[gpuca_fn]
fn head(list: &Option<[u32; 2]>) -> &u32 {
    match *list {
        Some(list) if let Some(first) = list.first() => first,
        _ => &0,
    }
}

cases! {
    fn a_lent_closure_keeps_its_state(start: u32) -> [u32; 3] {
        let mut id = start;
        let mut next = move || { id += 1; id };
        [None.unwrap_or_else(&mut next), None.unwrap_or_else(&mut next), second_step(next)]
    }
    on (3) => [4, 5, 7];

    fn a_reference_to_a_closure_is_coerced(x: u32) -> [u32; 2] {
        let add = move |y: u32| x + y;
        both(&add, &&add)
    }
    on (3) => [4, 5];

    fn a_guard_borrows_the_matched_place(x: u32, y: u32) -> [u32; 4] {
        let (one, other) = (Some([x, 0]), Some([y, 0]));
        let (first, second) = (head(&one), head(&other));
        let kept = match [x, y] {
            mut pair if let Some(first) = pair.first() => { pair[0] = 99; *first + pair[0] }
            _ => 0,
        };
        [*first, *second, kept, *(&first as &u32)]
    }
    on (3, 7) => [3, 7, 102, 3];

    fn an_inner_move_takes_what_it_borrows(x: u32) -> [u32; 2] {
        let mut token = Token(x);
        let outer = || { token.0 += 1; (move || { let lent = &token; lent.0 })() };
        token = Token(7);
        [outer(), token.0]
    }
    on (3) => [4, 7];

    fn a_reference_may_be_reassigned(values: [u32; 3]) -> [u32; 4] {
        let mut rest = &values[..];
        let before = |i: usize| rest[i];
        rest = &rest[1..];
        let (mut one, mut other) = (0, 0);
        let mut target = &mut one;
        let mut add = |x: u32| *target += x;
        target = &mut other;
        add(7);
        *target += 1;
        [before(0), rest[0], one, other]
    }
    on ([1, 2, 3]) => [1, 2, 7, 1];

    fn fields_are_captured_apart(values: [u32; 3]) -> [u32; 3] {
        let mut window = Window { values: &values, seen: 0 };
        let mut next = || { window.seen += 1; window.values[window.seen as usize] };
        window.values = &values[2..];
        [next() + next(), window.seen, window.values[0]]
    }
    on ([1, 2, 3]) => [5, 2, 3];

    fn a_closure_outlives_the_reference_it_came_through(rows: [[u32; 2]; 2]) -> [u32; 2] {
        let reader = |n: usize| { let row = &rows[n]; (0..2).map(|i| row[i]) };
        let (first, second) = (reader(0), reader(1));
        let flat = rows.iter().flat_map(|row| (0..2).map(|i| row[i]));
        [first.sum::<u32>() * 10 + second.sum::<u32>(), flat.fold(0, |digits, x| digits * 10 + x)]
    }
    on ([[1, 2], [3, 4]]) => [37, 1234];

    fn a_consumed_variable_may_be_reassigned(x: u32) -> [u32; 2] {
        let mut token = Token(x);
        let spend = || token.spend();
        token = Token(x + 1);
        [spend(), token.peek()]
    }
    on (5) => [5, 6];

    fn a_consumed_variable_may_be_reassigned_in_an_outer_closure(x: u32) -> [u32; 2] {
        let mut token = Token(x);
        let outer = || {
            let spend = || token.peek() + token.spend();
            token = Token(7);
            [spend(), token.peek()]
        };
        outer()
    }
    on (5) => [10, 7];

    fn a_move_around_a_borrow_takes_the_variable(x: u32) -> [u32; 2] {
        let mut token = Token(x);
        let outer = || { token.0 += 1; (move || (|| { let lent = &token; lent.0 })())() };
        token = Token(7);
        [outer(), token.0]
    }
    on (3) => [4, 7];

    fn what_is_written_stays_shared(x: u32) -> ([u32; 3], (u32, u32), u32) {
        let (mut list, mut pair, mut best) = ([x; 3], (1, 2), Some(0));
        let mut step = |i: usize| {
            list[i] += list[0];
            let (a, b) = pair;
            pair.1 = a + b;
            if let Some(best) = &mut best { *best += list[2]; }
        };
        step(1);
        step(2);
        (list, pair, best.unwrap())
    }
    on (4) => ([4, 8, 8], (1, 4), 12);

    fn what_is_shown_to_be_borrowed_may_be_reassigned(x: u32) -> [u32; 2] {
        let mut held = Some(Token(x));
        let mut step = || {
            if let Some(token) = &mut held { token.0 += 1; }
            if let Some(Token(0)) | None = held { held = Some(Token(9)); }
            match held { Some(Token(n)) if held.is_some() => n, _ => 0 }
        };
        let last = step() + step();
        held = None;
        [last, held.is_none() as u32]
    }
    on (3) => [9, 1];
}

#[derive(DeviceType)]
struct Later<F: FnOnce() -> u32>(F);

struct Escaping;

#[gpuca_kernel(Escaping, default_kernel)]
fn escaping(values: Items<u32>) {
    let later = |token: Token| Later(|| token.peek() + token.spend());
    for (_, value) in values {
        *value = later(Token(*value)).0();
    }
}

fn a_closure_that_would_dangle_is_refused(rt: &Runtime) -> gpuca::Result<()> {
    let launch = Escaping::run_kernel_call_interface(rt, Grid::auto(), &mut rt.zeroed(1)?);
    assert_error(launch, "write `move` on that one");
    Ok(())
}

on_backends!(a_closure_that_would_dangle_is_refused);

#[derive(DeviceType)]
struct Reader<'a> {
    rest: &'a [u32],
    scale: u32,
}

#[gpuca_fn]
impl Reader<'_> {
    fn skip(&mut self) {
        self.rest = &self.rest[1..];
    }

    fn sum_of_next(&mut self, count: usize) -> u32 {
        let words = (0..count).map(|i| (0..1).map(|k| self.scale * self.rest[i + k]).sum::<u32>());
        self.rest = &self.rest[count..];
        words.sum()
    }

    fn skip_twice(&mut self) -> u32 {
        let mut next = || {
            (0..1).for_each(|_| self.skip());
            self.rest[0]
        };
        next() * 100 + next()
    }
}

#[derive(DeviceType)]
enum Only<'a> {
    Pair(u32, &'a u32),
}

cases! {
    fn a_closure_holds_what_the_last_reference_leads_to(x: u32) -> [u32; 2] {
        let words = [1, 2, 30, 40, 50];
        let mut reader = Reader { rest: &words, scale: x };
        [reader.sum_of_next(2), reader.skip_twice()]
    }
    on (1) => [3, 4050];

    fn it_writes_there_too(x: u32) -> [u32; 2] {
        let (mut first, mut second) = (x, x);
        let mut inner = &mut first;
        let outer = &mut inner;
        let mut flip = || **outer ^= 1;
        *outer = &mut second;
        flip();
        [first, second]
    }
    on (4) => [5, 4];

    fn it_outlives_the_references_on_the_way(x: u32) -> u32 {
        let words = [x, 7, 9];
        let rows = [0, 1].map(|start| {
            let reader = &Reader { rest: &words[start..], scale: 1 };
            (0..1).map(|k| reader.rest[k])
        });
        rows.into_iter().flatten().fold(0, |all, word| 10 * all + word)
    }
    on (3) => 37;

    fn an_enum_of_one_variant_is_captured_by_fields(x: u32) -> u32 {
        let other = 100;
        let mut only = Only::Pair(1, &x);
        let mut add = || {
            let Only::Pair(ref mut sum, &term) = only;
            *sum += term;
            *sum
        };
        let Only::Pair(_, ref mut term) = only;
        *term = &other;
        add()
    }
    on (5) => 6;
}

cases! {
    #[allow(unused_assignments)]
    fn a_pattern_mentions_only_its_parts(x: u32) -> [u32; 3] {
        let (words, other) = ([x, 7], 9);
        let mut reader = Reader { rest: &words, scale: 2 };
        let mut pair = (3, &x);
        let mut only = Only::Pair(1, &x);
        let outer = &mut &mut reader;
        let head = || match outer.rest { [first, ..] => *first, [] => 0 };
        outer.rest = &words[1..];
        let unpack = || { let first; (first, _) = pair; first + *pair.1 };
        pair.1 = &other;
        let mut add = || match only {
            Only::Pair(0, _) => 0,
            Only::Pair(ref mut sum, &term) => { *sum += term; *sum }
        };
        let Only::Pair(_, ref mut term) = only;
        *term = &other;
        [head(), unpack(), add()]
    }
    on (5) => [5, 8, 6];
}

#[derive(Debug, DeviceType)]
struct Tally {
    sum: u32,
    scale: u32,
}

#[gpuca_fn]
impl Tally {
    fn add(&mut self, term: u32) {
        self.sum += term;
    }
}

cases! {
    fn formatting_takes_nothing(x: u32) -> u32 {
        let mut tally = Tally { sum: 0, scale: 1 };
        (1..4).for_each(|term| {
            tally.add(term);
            assert!(term < 9, "{tally:?}");
        });
        tally.scale = x;
        tally.sum * tally.scale
    }
    on (2) => 12;

    fn an_inner_move_of_a_number_leaves_the_rest(x: u32) -> u32 {
        let mut tally = Tally { sum: 0, scale: 2 };
        tally.sum = x;
        (1..4).for_each(|len| {
            let term = (0..len).map(move |i| i * tally.scale).sum();
            tally.add(term);
        });
        tally.sum
    }
    on (10) => 18;
}
