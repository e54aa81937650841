//! Faults that users of similar tools have met. Each case stands for a whole kind.

use gpuca::{Result, prelude::*};
use gpuca_tests::{expect_fault, on_backends};

#[gpuca_fn]
fn bump(mut v: u32) -> u32 {
    v += 1;
    v
}

#[gpuca_fn]
fn search(values: &[u32], wanted: u32) -> usize {
    for i in 0..values.len() {
        if values[i] == wanted {
            return i;
        }
    }
    99
}

const LOWEST: f32 = f32::NEG_INFINITY;

#[derive(Clone, Copy, DeviceType)]
struct Sizeless {
    a: u32,
    nothing: [u32; 0],
    b: u32,
}

#[derive(Clone, Copy, DeviceType)]
struct P {
    a: u8,
    b: u64,
    c: u16,
}

#[derive(Clone, Copy, DeviceType)]
#[repr(i8)]
enum S {
    Neg = -1,
    Zero = 0,
    Pos = 5,
}

cases! {
    fn short_circuit(i: usize, a: [u32; 3]) -> (bool, usize) {
        let mut j = i;
        while j > 0 && a[j - 1] > 5 {
            j -= 1;
        }
        (i > 0 && a[i - 1] > 5, j)
    }
    on (0, [9, 9, 9]) => (false, 0), (3, [1, 9, 9]) => (true, 1), (2, [9, 9, 0]) => (true, 0);

    fn mut_parameter(a: u32) -> u32 { bump(a) + 100 * a }
    on (7) => 708;

    fn branches_as_values(k: u32) -> u32 { (if k == 0 { 10 } else { 20 }) + match k { 0 => 1, 1..=3 => 2, _ => 3 } }
    on (2) => 22, (0) => 11, (4) => 23;

    fn break_in_match(n: u32) -> u32 {
        let mut s = 0;
        for i in 0..n {
            match i { 2 => continue, 5 => break, _ => {} }
            s += i;
        }
        s
    }
    on (10) => 8;

    fn inclusive_range(hi: u8) -> u32 {
        let mut c = 0;
        for _ in 250u8..=hi { c += 1 }
        c
    }
    on (255) => 6, (249) => 0;

    fn return_in_a_helper(a: [u32; 4]) -> usize { search(&a, 6) + 10 * search(&a, 8) }
    on ([5, 6, 7, 8]) => 31;

    fn shadowing(x: u32) -> u32 { let x = x + 1; let y = { let x = x * 10; x + 1 }; x + y }
    on (3) => 45;

    fn index_evaluated_once(n: usize, a: [u32; 3]) -> (usize, [u32; 3]) {
        let (mut n, mut a) = (n, a);
        a[{ n += 1; n }] += 5;
        (n, a)
    }
    on (0, [0; 3]) => (1, [0, 5, 0]);

    fn order_of_operands(i: u32) -> u32 { let mut i = i; i + { i *= 10; i } * 2 }
    on (1) => 21;

    fn order_in_assignments(i: usize) -> ([usize; 4], [[usize; 3]; 3], usize) {
        let (mut i, mut a, mut m) = (i, [0; 4], [[0; 3]; 3]);
        a[i] = { i += 1; i };
        a[{ i += 1; i }] += i;
        i = 0;
        m[i][{ i += 2; i }] = i + 7;
        let mut x = 1;
        x += { x *= 10; 5 };
        (a, m, x)
    }
    on (1) => ([0, 0, 2, 2], [[0, 0, 7], [0; 3], [0; 3]], 15);

    fn copy_is_no_alias(a: [u32; 2]) -> ([u32; 2], [u32; 2]) {
        let mut a = a;
        let b = a;
        a[0] = 0;
        a = [a[1], a[0]];
        (a, b)
    }
    on ([4, 9]) => ([9, 0], [4, 9]);

    fn reference_is_no_copy(row: [u32; 3]) -> [u32; 3] {
        let mut row = row;
        if let Some(e) = row.get_mut(2) { *e += 10 }
        row
    }
    on ([1, 2, 3]) => [1, 2, 13];

    fn negative_division(a: i32, b: i32) -> [i32; 4] { [a / b, a % b, a.div_euclid(b), a.rem_euclid(b)] }
    on (-9, 4) => [-2, -1, -3, 3], (-9, -4) => [2, -1, 3, 3];

    fn wide_shifts(a: u8, b: u8, n: u32) -> (u8, u8) { (a.wrapping_shl(n), b.rotate_left(n)) }
    on (1, 0x81, 9) => (2, 3);

    fn types_of_no_size(pair: [Sizeless; 2]) -> (u32, u32, usize, usize) { (pair[1].a, pair[1].b, pair[1].nothing.len(), size_of::<Sizeless>()) }
    on ([Sizeless { a: 1, nothing: [], b: 2 }, Sizeless { a: 3, nothing: [], b: 4 }]) => (3, 4, 0, 8);

    fn special_constants(x: f32) -> (u32, u32) { ((LOWEST * x).to_bits(), (x * -0.0).to_bits()) }
    on (1.0) => (0xFF80_0000, 0x8000_0000);

    fn signed_overflow(x: i32) -> bool { x.wrapping_add(1) > x }
    on (i32::MAX) => false, (0) => true;

    fn promotion_to_int(a: u8, b: u8) -> (u8, u8) { (a.wrapping_add(100) / 2, !b >> 4) }
    on (200, 0x0F) => (22, 15);

    fn precedence(x: u32) -> bool { x & 1 == 0 }
    on (2) => true;

    fn saturating_casts(a: f32, b: f32, nan: f32) -> (u8, u32, i64, i32, u32) { (a as u8, b as u32, nan as i64, nan as f64 as i32, nan as f64 as u32) }
    on (300.0, -1.5, f32::NAN) => (255, 0, 0, 0, 0);

    fn nan(x: f32) -> (bool, bool, f32) { (x != x, !(x < 1.0), x.max(1.0)) }
    on (f32::NAN) => (true, true, 1.0);

    fn literal_typed_later(k: u32) -> [u64; 2] {
        let n = 3_000_000_000;
        let mut m = 1;
        m <<= k;
        let mut out = [0; 2];
        out[0] = n * 2;
        out[1] = m;
        out
    }
    on (40) => [6_000_000_000, 1 << 40];

    fn literal_typed_by_its_cast(zero: u64) -> [u64; 4] {
        type Wide = u64;
        [zero + 0xFFFF_FFFF as u64, !0x8000_0000 as u64, { 0xFFFF_FFFF } as Wide, (0.1 as f64).to_bits()]
    }
    on (0) => [0xFFFF_FFFF, 0xFFFF_FFFF_7FFF_FFFF, 0xFFFF_FFFF, 0x3FB9_9999_9999_999A];

    fn width_of_a_float_literal(x: f32) -> u32 { (x * 0.1).to_bits() }
    on (9.0) => 0x3F66_6667;

    fn contraction(a: f32, b: f32) -> (f32, f32) { (a * a - b, a.mul_add(a, -b)) }
    on (1.0 + 1.0 / 4096.0, 1.0 + 1.0 / 2048.0) => (0.0, 1.0 / 16_777_216.0);

    fn no_flush_to_zero(x: f32) -> (u32, u32) { ((x / 4.0).to_bits(), ((x / 4.0).sqrt() * 3.0).to_bits()) }
    on (f32::MIN_POSITIVE) => (0x0020_0000, 0x2040_0000);

    fn layout(p: [P; 2]) -> (u8, u64, u16) { (p[1].a, p[1].b, p[1].c) }
    on ([P { a: 1, b: 2, c: 3 }, P { a: 4, b: 5, c: 6 }]) => (4, 5, 6);

    fn discriminants(s: S) -> (u8, i32) { (match s { S::Neg => 1, S::Zero => 2, S::Pos => 3 }, s as i32) }
    on (S::Neg) => (1, -1), (S::Zero) => (2, 0), (S::Pos) => (3, 5);

    fn overflow_flags(a: u32, b: u8) -> ((u32, bool), bool) { (a.overflowing_sub(1), b.checked_add(1).is_none()) }
    on (0, 255) => ((u32::MAX, true), true), (1, 254) => ((0, false), false);
}

on_backends!(
    a_panic_is_not_optimised_away,
    any_name_works,
    options_and_enums_pass_by_value
);

struct Guarded;

#[gpuca_kernel(Guarded, default_kernel, threads = 1)]
fn guarded(x: &u32, out: Scatter<u32>) {
    assert!(*x < 4);
    out.set(0, 1);
}

fn a_panic_is_not_optimised_away(rt: &Runtime) -> Result<()> {
    let mut out = rt.upload(&[7])?;
    Guarded::run_kernel_call_interface(rt, Grid::blocks(1), &rt.upload(&[9])?, &mut out)?;
    assert_eq!(
        expect_fault(rt.synchronize()).message,
        "assertion failed: *x < 4"
    );
    out.accept_contents()?;
    assert_eq!(out.to_vec()?, [7]);
    Guarded::run_kernel_call_interface(rt, Grid::blocks(1), &rt.upload(&[3])?, &mut out)?;
    assert_eq!(out.to_vec()?, [1]);
    Ok(())
}

struct Names;

#[allow(non_snake_case)]
#[gpuca_kernel(Names, default_kernel)]
fn names(
    kernel: u32,
    stream: u32,
    setup: u32,
    int: u32,
    new: u32,
    threadIdx: u32,
    r#type: u32,
    größe: Items<[u32; 7]>,
) {
    for (_, float) in größe {
        let (rt, __syncthreads, N) = (kernel, stream, setup);
        *float = [rt, __syncthreads, N, int, new, threadIdx, r#type];
    }
}

fn any_name_works(rt: &Runtime) -> Result<()> {
    let mut out = rt.zeroed(1)?;
    Names::run_kernel_call_interface(rt, Grid::items(1), 1, 2, 3, 4, 5, 6, 7, &mut out)?;
    assert_eq!(out.to_vec()?, [[1, 2, 3, 4, 5, 6, 7]]);
    Ok(())
}

#[derive(Clone, Copy, DeviceType)]
enum Edit {
    Keep,
    Scale(f64),
    Window { low: u8, high: Option<u16> },
}

struct ByValue;

#[gpuca_kernel(ByValue, default_kernel)]
fn by_value(offset: Option<u32>, edit: Edit, out: Items<f64>) {
    for (_, out) in out {
        *out = f64::from(offset.unwrap_or(1000))
            + match edit {
                Edit::Keep => 0.0,
                Edit::Scale(factor) => factor,
                Edit::Window { low, high } => f64::from(high.unwrap_or(0) + u16::from(low)),
            };
    }
}

fn options_and_enums_pass_by_value(rt: &Runtime) -> Result<()> {
    let mut out = rt.zeroed(1)?;
    let window = Edit::Window {
        low: 3,
        high: Some(300),
    };
    for (offset, edit, expected) in [
        (None, Edit::Keep, 1000.0),
        (Some(5), Edit::Scale(0.5), 5.5),
        (Some(0), window, 303.0),
    ] {
        ByValue::run_kernel_call_interface(rt, Grid::items(1), offset, edit, &mut out)?;
        assert_eq!(out.to_vec()?, [expected]);
    }
    Ok(())
}
