//! Branches, loops, jumps and patterns.

use gpuca::prelude::*;

const LIMIT: u8 = 200;
const ORIGIN: (i32, i32) = (0, 0);
const MAGIC: &[u8] = b"ab";

#[derive(Clone, Copy, DeviceType)]
#[repr(u8)]
enum Step {
    Stay,
    Move(u8, i16),
    Jump { to: u32 },
}

#[derive(Clone, Copy, DeviceType)]
struct Point {
    x: i32,
    y: i32,
}

#[derive(Clone, Copy, DeviceType)]
struct Failure(u8);

#[gpuca_fn]
impl From<u8> for Failure {
    fn from(code: u8) -> Self {
        Self(code + 100)
    }
}

#[gpuca_fn]
fn half(x: u32) -> Result<u32, u8> {
    if x % 2 == 0 { Ok(x / 2) } else { Err(x as u8) }
}

#[gpuca_fn]
fn quarter(x: u32) -> Result<u32, Failure> {
    Ok(half(half(x)?)?)
}

#[gpuca_fn]
fn sum_of_ends(values: &[u32]) -> Option<u32> {
    values.first()?.checked_add(*values.last()?)
}

#[gpuca_fn]
fn give_up() -> ! {
    panic!("gave up")
}

/// The two `x` are different variables.
macro_rules! hygienic {
    ($name:ident, $own:ident) => {
        #[gpuca_fn]
        fn $name($own: u32) -> u32 {
            let x = 100;
            x + $own
        }
    };
}
hygienic!(plus_hundred, x);

cases! {
    fn loops_as_values(n: u32) -> (u32, u32, u32) {
        let mut i = 0;
        let square = loop {
            i += 1;
            if i * i > n { break i * i; }
        };
        let early = 'block: {
            if n < 5 { break 'block 1; }
            if n < 50 { break 'block 2; }
            3
        };
        let mut count = 0;
        'outer: for a in 0..n {
            'inner: while count < 1000 {
                count += a + 1;
                if count % 7 == 0 { continue 'outer; }
                if count % 11 == 0 { break 'inner; }
                if count > 90 { break 'outer; }
            }
        }
        (square, early, count)
    }
    on (0) => (1, 1, 0), (10), (99);

    fn a_loop_variable_is_a_copy(n: u32) -> u32 {
        let (mut total, mut end) = (0, n);
        for mut i in 0..end {
            i += 10;
            end = 0;
            total += i;
        }
        total + end
    }
    on (3) => 33;

    fn question_mark(x: u32, values: [u32; 2]) -> (u32, u32, u32) {
        let in_closure = |v: u32| -> Option<u32> { Some(v.checked_sub(2)? * 2) };
        let quarter = match quarter(x) { Ok(value) => value, Err(Failure(code)) => code.into() };
        (quarter, sum_of_ends(&values[..x as usize % 3]).unwrap_or(7), in_closure(x).unwrap_or(1))
    }
    on (8, [1, 2]) => (2, 3, 12), (6, [1, 2]) => (103, 7, 8), (1, [u32::MAX, 0]) => (101, 7, 1);

    fn let_forms(x: u32, values: [u32; 4]) -> [u32; 4] {
        let late;
        let (first, second): (u32, u32);
        if x > 1 { late = 1; } else { late = 2; }
        (first, second) = (x, x + 1);
        let Some(&picked) = values.get(x as usize) else { return [late, 0, 0, 0] };
        let mut chained = 0;
        if let Some(a) = values.get(1) && *a > x && let Ok(b) = half(picked) { chained = a + b; } else if let Err(e) = half(picked) { chained = e as u32; }
        let (mut rest, mut sum) = (&values[..], 0);
        while let [head, tail @ ..] = rest && *head != 0 {
            sum += head;
            rest = tail;
        }
        [late + first + second, picked, chained, sum]
    }
    on (0, [2, 5, 0, 9]) => [3, 2, 6, 7], (1, [2, 5, 1, 9]) => [5, 5, 5, 17], (4, [0; 4]) => [1, 0, 0, 0];

    fn number_patterns(x: u8, f: f32, n: i64) -> (u8, u8, u8) {
        let byte = match x {
            0 | 1 => 0,
            small @ 2..10 if small % 2 == 0 => small,
            b'a'..=b'z' => 26,
            LIMIT => 1,
            201.. => 2,
            ..=9 => 3,
            _ => 4,
        };
        let float = match f { 0.0 => 0, -1.5..=1.5 => 1, _ => 2 };
        (byte, float, match n { i64::MIN..=-1 => 0, 0 => 1, 1..=i64::MAX => 2 })
    }
    on (1, -0.0, -5) => (0, 0, 0), (4, 1.0, 0) => (4, 1, 1), (5, f32::NAN, 9) => (3, 2, 2), (b'q', 2.0, 0), (200, 0.0, 0), (255, 0.0, 0), (50, 0.0, 0);

    fn nested_patterns(step: Step, point: Point) -> i64 {
        use Step::{Jump, Stay};
        match (&step, point) {
            (Stay, Point { x: 0, .. }) => 1,
            (Stay, Point { x, y }) if (x, y) > (5, 5) => 2,
            (Step::Move(0, d) | Step::Move(1..=3, d @ ..0), _) => i64::from(*d),
            (&Step::Move(.., d), Point { y: ref height, .. }) => (d as i32 + height) as i64,
            (Jump { to: far @ 100.. }, _) => *far as i64,
            _ => match (point.x, point.y) { ORIGIN => -1, _ => -2 },
        }
    }
    on (Step::Stay, Point { x: 0, y: 1 }) => 1, (Step::Stay, Point { x: 5, y: 6 }) => 2, (Step::Move(0, 7), Point { x: 1, y: 1 }) => 7,
        (Step::Move(2, -7), Point { x: 1, y: 1 }) => -7, (Step::Move(2, 7), Point { x: 1, y: 1 }) => 8, (Step::Jump { to: 500 }, Point { x: 0, y: 0 }) => 500,
        (Step::Jump { to: 5 }, Point { x: 0, y: 0 }) => -1, (Step::Stay, Point { x: 1, y: 0 }) => -2;

    fn a_guard_is_tried_for_each_alternative(pair: (i32, i32)) -> (i32, u32) {
        let mut tries = 0;
        let found = match pair { (x, _) | (_, x) if { tries += 1; x > 0 } => x, _ => 0 };
        (found, tries)
    }
    on ((3, 4)) => (3, 1), ((-3, 4)) => (4, 2), ((-3, -4)) => (0, 2);

    fn slice_patterns(bytes: [u8; 5], n: usize) -> (u8, [u8; 3], [u8; 5]) {
        let kind = match &bytes[..n] {
            [] => 0,
            MAGIC => 1,
            b"abc" => 2,
            [only] => *only,
            [first, .., last] if first == last => 3,
            [_, middle @ .., 9] => 10 + middle.len() as u8,
            [.., a, b] => a + b,
        };
        let [_, inner @ .., _] = bytes;
        let mut changed = bytes;
        let [first, rest @ ..] = &mut changed;
        (*first, rest[3]) = (rest[3], *first);
        (kind, inner, changed)
    }
    on (*b"abcde", 0), (*b"abcde", 1), (*b"abcde", 2), (*b"abcde", 3), ([1, 2, 1, 0, 0], 3), ([1, 2, 3, 4, 9], 5) => (13, [2, 3, 4], [9, 2, 3, 4, 1]), ([1, 2, 3, 4, 5], 4);

    fn binding_modes(point: Point) -> (i32, i32, i32) {
        let mut maybe = Some(point);
        if let Some(Point { x, .. }) = &mut maybe { *x += 10; }
        if let Some(ref mut inner) = maybe { inner.y += 20; }
        let &Some(Point { x, mut y }) = &maybe else { unreachable!() };
        y += 1;
        let whole @ Point { x: part, .. } = point;
        (x, y, whole.y + part)
    }
    on (Point { x: 1, y: 2 }) => (11, 23, 3);

    fn destructuring_assignment(a: [i32; 3]) -> ([i32; 3], i32, i32) {
        let (mut a, mut x, mut y) = (a, 0, 1);
        (x, y) = (y, x);
        [a[2], _, a[0]] = a;
        Point { x: a[1], .. } = Point { x: x * 50, y };
        (.., y) = (1, 2, y + 3);
        _ = a;
        (a, x, y)
    }
    on ([1, 2, 3]) => ([3, 50, 1], 1, 3);

    fn diverging_expressions(x: u32) -> u32 {
        let y = if x < 100 { x } else { give_up() };
        let z = 1 + match y { 0 => return 77, other => other };
        let _ = x > 200 && return 1;
        if matches!(z, 2 | 4 if x > 1) { z } else { 0 }
    }
    on (0) => 77, (1) => 0, (3) => 4;

    fn conditional_compilation(x: u32) -> [u32; 3] {
        #[cfg(test)]
        let x = x + 1;
        #[cfg(not(test))]
        let x = vec![x];
        let arm = match x {
            #[cfg(any(windows, not(test)))]
            2 => nothing(),
            _ => 5,
        };
        [x, #[cfg(not(test))] 0, arm, cfg!(test) as u32]
    }
    on (1) => [2, 5, 1];

    fn macro_hygiene(x: u32) -> u32 { plus_hundred(x) }
    on (1) => 101;
}
