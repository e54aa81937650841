//! Tuples, arrays, slices, structs, enums, `Option`, `Result` and constants.

use core::mem::{self, swap as exchange};
use gpuca::prelude::*;
use std::cmp::{Ordering, Reverse};

#[gpuca_fn]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, DeviceType)]
struct Record {
    key: u8,
    pair: (i16, u64),
    cells: [u16; 2],
}

#[derive(Clone, Copy, DeviceType)]
struct Meters(f32);

#[derive(Clone, Copy, DeviceType)]
struct Unit;

#[derive(DeviceType)]
struct Cursor<'a> {
    values: &'a mut [u32],
    next: usize,
}

#[gpuca_fn]
impl Cursor<'_> {
    fn push(&mut self, value: u32) -> &mut Self {
        self.values[self.next] = value;
        self.next += 1;
        self
    }
}

#[gpuca_fn]
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, DeviceType)]
#[repr(u16)]
enum Shape {
    #[default]
    Empty = 7,
    Circle(f32),
    Box {
        width: u8,
        depth: f64,
    } = 2,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, DeviceType)]
#[repr(C, u8)]
enum Tagged {
    #[default]
    Nothing,
    Small(u8),
    Large(u64),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, DeviceType)]
enum Level {
    #[default]
    Low = 10,
    Middle = 300,
    High = 20,
}

/// Its equality is written by hand, without an attribute.
#[derive(Clone, Copy, DeviceType)]
enum Loose {
    A,
    B,
    Any,
}

impl PartialEq for Loose {
    fn eq(&self, other: &Self) -> bool {
        matches!((self, other), (Self::Any, _) | (_, Self::Any)) || *self as u8 == *other as u8
    }
}

#[derive(Clone, Copy, Default, Debug, DeviceType)]
#[repr(align(32))]
struct Aligned(u8);

type Row = [u32; 3];
const SQUARES: [u32; 64] = {
    let (mut table, mut i) = ([0; 64], 0);
    while i < 64 {
        table[i] = (i * i) as u32;
        i += 1;
    }
    table
};
const RAGGED: [&[i8]; 3] = [&[], &[1], &[-2, 3]];
const SHAPES: [Option<Shape>; 2] = [None, Some(Shape::Circle(1.5))];
static PRIMES: [u16; 4] = [2, 3, 5, 7];

impl Record {
    const FIRST: Self = Self {
        key: 1,
        pair: (-1, 2),
        cells: [3, 4],
    };
}

#[gpuca_fn]
fn promoted(long: bool) -> &'static [u32] {
    if long { &[1, 2 + 3, 1 << 4] } else { &[9] }
}

const CORNERS: [(u32, f32); 2] = [(3, 7.5), (4, 2.0)];

#[gpuca_fn]
fn promoted_parts() -> &'static ((u32, f32), u32, f32) {
    &(CORNERS[1], CORNERS[0].0 + 1, CORNERS[0].1 % CORNERS[1].1)
}

cases! {
    fn parts_of_constants_are_promoted(x: u32) -> ((u32, f32), u32, f32) {
        let kept = promoted_parts();
        let other = promoted(x > 0)[0];
        (kept.0, kept.1 + other, kept.2)
    }
    on (0) => ((4, 2.0), 13, 1.5);

    fn structs(record: Record, length: Meters) -> (Record, Record, f32, Aligned) {
        let (Unit, key) = (Unit, 9);
        let mut updated = Record { key, pair: (record.pair.0 * 2, 5), ..record };
        updated.cells[1] += Record::FIRST.cells[0];
        (updated, Record { key: 2, ..Default::default() }.clone(), Meters(length.0 * 2.0).0, Aligned(key))
    }
    on (Record::FIRST, Meters(1.25));

    fn fields_are_evaluated_as_written(n: u16) -> Record {
        let mut n = n;
        Record { cells: [n, { n += 1; n }], pair: ({ n *= 2; n as i16 }, n.into()), key: n as u8 }
    }
    on (1) => Record { key: 4, pair: (4, 4), cells: [1, 2] };

    fn references_in_structs(x: u32) -> ([u32; 4], usize) {
        let mut values = [0; 4];
        let mut cursor = Cursor { values: &mut values[1..], next: 0 };
        let count = cursor.push(x).push(x + 1).next;
        let (twice, plain): (&&[u32; 4], &[u32]) = (&&values, &values);
        ([twice[0], plain[1], (**twice)[2], *plain.last().unwrap()], count)
    }
    on (5) => ([0, 5, 6, 0], 2);

    fn enums_with_data(shape: Shape, tagged: Tagged) -> (Shape, Tagged, bool, bool, i8) {
        use Shape::Circle as Round;
        let grown = match shape {
            Shape::Empty => Round(1.0),
            Shape::Circle(radius) => Shape::Box { width: radius as u8, depth: 0.5 },
            Shape::Box { .. } => Shape::default(),
        };
        let tagged = match tagged {
            Tagged::Nothing => Tagged::Small(3),
            Tagged::Small(x) => Tagged::Large(u64::from(x) << 40),
            Tagged::Large(x) => Tagged::Small((x >> 56) as u8),
        };
        (grown, tagged, shape == Round(2.0), shape < Shape::Empty, shape.partial_cmp(&Round(2.0)).map_or(9, |order| order as i8))
    }
    on (Shape::Empty, Tagged::Nothing), (Shape::Circle(2.0), Tagged::Small(5)), (Shape::Circle(f32::NAN), Tagged::Large(7 << 56)), (Shape::Box { width: 1, depth: 2.0 }, Tagged::Nothing);

    fn enums_without_data(level: Level, loose: Loose) -> (u32, bool, bool, Level, bool, bool) {
        (level as u32, level == Level::High, level < Level::Middle, level.max(Level::High), loose == Loose::A, loose != Loose::B)
    }
    on (Level::High, Loose::Any) => (20, true, true, Level::High, true, false), (Level::Middle, Loose::B) => (300, false, false, Level::Middle, false, false), (Level::Low, Loose::A);

    fn comparisons(a: Record, b: Record) -> ([bool; 8], i8, Record) {
        let facts = [a == b, a != b, a < b, a >= b, a.cells[..] == b.cells, &a.pair <= &b.pair, Some(a.key) > None, Reverse(a.key) < Reverse(b.key)];
        (facts, a.cmp(&b).then_with(|| Ordering::Less).reverse() as i8, core::cmp::min(a, b))
    }
    on (Record::FIRST, Record::FIRST), (Record::FIRST, Record::default()), (Record::FIRST, Record { cells: [3, 5], ..Record::FIRST });

    fn constants(i: usize) -> (u32, i8, bool, u16, u32, u32, u8) {
        const LOCAL: Row = [7, 8, 9];
        let mut copy = LOCAL;
        copy[i] = 0;
        let flagged = matches!(SHAPES[i % 2], Some(Shape::Circle(r)) if r > 1.0);
        let last = *promoted(i > 0).last().unwrap() + promoted(true)[1];
        (SQUARES[i + 60], RAGGED[i].iter().sum(), flagged, PRIMES[i], LOCAL[i] + copy[2] + const { 1 + 2 }, last, b"xyz"[i])
    }
    on (0) => (3600, 0, false, 2, 19, 14, b'x'), (1), (2) => (3844, 1, false, 5, 12, 21, b'z');

    fn nested_arrays(m: [Row; 2]) -> ([[u32; 2]; 3], [f32; 3]) {
        let mut turned = [[0; 2]; 3];
        for r in 0..2 { for c in 0..3 { turned[c][r] = m[r][c]; } }
        turned[0] = core::array::from_fn(|i| turned[2][i] * 10);
        (turned, m[1].map(|x| x as f32 / 2.0))
    }
    on ([[1, 2, 3], [4, 5, 6]]) => ([[30, 60], [2, 5], [3, 6]], [2.0, 2.5, 3.0]);

    fn subslices(a: [u8; 6], i: usize, j: usize) -> ([usize; 6], [bool; 5], [u8; 2], u8) {
        let (range, (left, right)) = (i..j, a.split_at(i));
        let lengths = [a[range.clone()].len(), a[i..].len(), a[..j].len(), a[i..=j].len(), a[..=j].len(), left.len() + 10 * right.len()];
        let found = [a.get(j..i).is_some(), a.get(i..=6).is_some(), a.get(6..).is_some(), range.contains(&2), a[1..].starts_with(&[2, 3]) && a.ends_with(right)];
        // SAFETY: `i` is below 6.
        (lengths, found, a[i..i + 2].try_into().unwrap(), unsafe { *a.get_unchecked(i) })
    }
    on ([1, 2, 3, 4, 5, 6], 1, 4) => ([3, 5, 4, 4, 5, 51], [false, false, true, true, true], [2, 3], 2), ([0; 6], 3, 3);

    fn branches_meet_in_a_slice(x: u32) -> u32 {
        let (short, long) = ([x, 1], [2, x, 3]);
        let first = if x > 1 { &short[..] } else { &long };
        let last = match x { 0 => &short, _ => &long[..] };
        100 * first.len() as u32 + 10 * last.len() as u32 + last[1]
    }
    on (0) => 321, (5) => 235;

    fn slice_methods(a: [i32; 7], x: i32) -> ([[i32; 7]; 4], (bool, usize), usize, bool) {
        let [mut sorted, mut turned, mut parts, mut keyed] = [a; 4];
        sorted.sort_unstable();
        keyed.sort_by_key(|value| value.abs());
        turned.rotate_left(2);
        turned[..5].reverse();
        turned.swap(0, 6);
        turned.copy_within(0..3, 1);
        let (left, right) = parts.split_at_mut(3);
        left.copy_from_slice(&right[1..]);
        right.fill(x);
        if let Some((last, rest)) = right.split_last_mut() { *last = rest.len() as i32; }
        let found = match sorted.binary_search(&x) { Ok(at) => (true, at), Err(at) => (false, at) };
        ([sorted, turned, parts, keyed], found, sorted.partition_point(|&v| v < 0), a.contains(&x) && sorted.is_sorted() && !a.is_empty())
    }
    on ([3, -1, 4, 1, -5, 4, -3], 4), ([3, -1, 4, 1, -5, 9, 2], 0), ([2; 7], 2);

    fn memory(a: [u32; 2], record: Record) -> ([u32; 2], u32, Record, Record) {
        let ([mut x, mut y], mut record) = (a, record);
        exchange(&mut x, &mut y);
        let old = mem::replace(&mut x, 0);
        ([x, y], old, std::mem::take(&mut record), record)
    }
    on ([1, 2], Record::FIRST) => ([0, 1], 2, Record::FIRST, Record::default());

    fn options(x: u32) -> ([u32; 12], [bool; 3]) {
        let (some, mut slot) = ((x > 2).then_some(x), None);
        *slot.get_or_insert(1) += x;
        let taken = slot.replace(50).zip(slot.take());
        let values = [
            some.map(|v| v * 2).unwrap_or_default(),
            some.and_then(|v| v.checked_sub(4)).unwrap_or_else(|| x + 100),
            some.filter(|v| v % 2 == 1).or(Some(8)).unwrap(),
            some.xor(Some(1)).map_or_else(|| 3, |v| v + 1),
            some.as_ref().copied().or_else(|| slot).map_or(4, bump),
            Some(some).flatten().and(Some(6)).unwrap_or(0),
            taken.map_or(0, |(a, b)| a + b),
            some.ok_or(x + 1).unwrap_or_else(|e| e * 2),
            some.ok_or_else(|| 1u8).map(|v| v + 1).map_err(u32::from).unwrap_or_else(|e| e),
            Ok::<u32, u32>(x).and_then(|v| if v > 3 { Err(v) } else { Ok(v) }).or_else(|e| Ok::<u32, ()>(e * 3)).unwrap(),
            some.into_iter().chain([1, 2]).map(Some).flatten().sum(),
            u8::try_from(x * 60).ok().map_or(999, u32::from),
        ];
        (values, [some.is_some_and(|v| v > 3), some.is_none_or(|v| v > 3), some.ok_or(()).is_err()])
    }
    on (0), (3), (4), (5);
}

#[gpuca_fn]
fn bump(value: u32) -> u32 {
    value + 1
}
