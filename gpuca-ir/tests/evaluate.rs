//! Compares the evaluator with Rust's own operators, on edge values and seeded random ones.

use gpuca_ir::{AtomicOp, BinaryOp, MathOp, Scalar, UnaryOp, evaluate};

/// Pairs of bit patterns for a type: every two edge values, and random ones of every magnitude.
fn pairs(scalar: Scalar) -> Vec<(u64, u64)> {
    let (ones, sign) = (scalar.truncate(u64::MAX), 1 << (8 * scalar.size() - 1));
    let mut edges = vec![0, 1, 2, 8 * scalar.size(), sign - 1, sign, ones];
    for value in [1.0, -2.5, 255.5, 3e9, -1e30, f64::INFINITY] {
        edges
            .extend([u64::from((value as f32).to_bits()), value.to_bits()].map(|bits| bits & ones));
    }
    let mut state = 14_u64;
    let mut random = || {
        state = state.wrapping_mul(0x5851_F42D_4C95_7F2D).wrapping_add(1);
        (state.rotate_left(32) & ones) >> ((state >> 58) % (8 * scalar.size()) * (state >> 57 & 1))
    };
    let of_edges = edges
        .iter()
        .flat_map(|&a| edges.iter().map(move |&b| (a, b)));
    of_edges
        .chain((0..500).map(|_| (random(), random())))
        .collect()
}

/// A value as the evaluator holds it.
macro_rules! bits {
    ($value:expr) => {{
        let (bytes, mut word) = ($value.to_le_bytes(), [0; 8]);
        word[..bytes.len()].copy_from_slice(&bytes);
        u64::from_le_bytes(word)
    }};
}

/// Rust leaves the bits of a NaN open.
#[track_caller]
fn assert_same(scalar: Scalar, got: u64, expected: u64, case: impl std::fmt::Debug) {
    let is_nan = |bits| evaluate::float(scalar, bits).is_some_and(f64::is_nan);
    let agree = got == expected || is_nan(got) && is_nan(expected);
    assert!(agree, "{case:?} gives {got:#x}, not {expected:#x}");
}

macro_rules! assert_comparisons_and_casts {
    ($scalar:expr, $a:expr, $b:expr) => {
        let (left, right) = (bits!($a), bits!($b));
        for (operator, expected) in [
            (BinaryOp::Equal, $a == $b),
            (BinaryOp::NotEqual, $a != $b),
            (BinaryOp::Less, $a < $b),
            (BinaryOp::LessEqual, $a <= $b),
            (BinaryOp::Greater, $a > $b),
            (BinaryOp::GreaterEqual, $a >= $b),
        ] {
            let got = evaluate::binary(operator, $scalar, left, right);
            assert_eq!(got, expected.into(), "{} {operator:?} {}", $a, $b);
            assert_eq!(evaluate::binary_result(operator, $scalar), Scalar::Bool);
        }
        for (to, expected) in [
            (Scalar::U8, bits!($a as u8)),
            (Scalar::U16, bits!($a as u16)),
            (Scalar::U32, bits!($a as u32)),
            (Scalar::U64, bits!($a as u64)),
            (Scalar::I8, bits!($a as i8)),
            (Scalar::I16, bits!($a as i16)),
            (Scalar::I32, bits!($a as i32)),
            (Scalar::I64, bits!($a as i64)),
            (Scalar::F32, bits!($a as f32)),
            (Scalar::F64, bits!($a as f64)),
        ] {
            assert_same(to, evaluate::cast($scalar, to, left), expected, ($a, to));
        }
    };
}

/// The exact result is worked out in 128 bits.
macro_rules! integer_tests {
    ($($name:ident: $scalar:ident $ty:ty),*) => {$(
        #[test]
        fn $name() {
            let scalar = Scalar::$scalar;
            for (left, right) in pairs(scalar) {
                let (a, b) = (left as $ty, right as $ty);
                let (x, y) = (i128::from(a), i128::from(b));
                for (operator, exact) in [
                    (BinaryOp::Add, Some(x + y)),
                    (BinaryOp::Subtract, Some(x - y)),
                    (BinaryOp::Multiply, Some(x.wrapping_mul(y))),
                    (BinaryOp::Divide, x.checked_div(y)),
                    (BinaryOp::Remainder, x.checked_rem(y)),
                    (BinaryOp::And, Some(x & y)),
                    (BinaryOp::Or, Some(x | y)),
                    (BinaryOp::Xor, Some(x ^ y)),
                ] {
                    let fits = exact.is_some_and(|exact| <$ty>::try_from(exact).is_ok());
                    let overflows = evaluate::overflows(operator, scalar, left, right);
                    assert_eq!(overflows, !fits, "{a} {operator:?} {b}");
                    let wrapped = exact.filter(|_| fits || operator != BinaryOp::Divide);
                    let got = evaluate::binary(operator, scalar, left, right);
                    assert_eq!(got, bits!(wrapped.unwrap_or(0) as $ty), "{a} {operator:?} {b}");
                }
                let count = y.rem_euclid(<$ty>::BITS.into());
                for (shift, expected) in
                    [(BinaryOp::ShiftLeft, a << count), (BinaryOp::ShiftRight, a >> count)]
                {
                    assert_eq!(evaluate::binary(shift, scalar, left, right), bits!(expected));
                    assert_eq!(evaluate::overflows(shift, scalar, left, right), count != y);
                }
                assert_eq!(evaluate::unary(UnaryOp::Negate, scalar, left), bits!(-x as $ty));
                assert_eq!(evaluate::unary(UnaryOp::Not, scalar, left), bits!(!a));
                let atomic = |operator| evaluate::atomic(operator, scalar, left, [right, 0]);
                assert_eq!(atomic(AtomicOp::Min), bits!(a.min(b)));
                assert_eq!(atomic(AtomicOp::Max), bits!(a.max(b)));
                assert_comparisons_and_casts!(scalar, a, b);
            }
        }
    )*};
}

integer_tests!(on_u8: U8 u8, on_u16: U16 u16, on_u32: U32 u32, on_u64: U64 u64);
integer_tests!(on_i8: I8 i8, on_i16: I16 i16, on_i32: I32 i32, on_i64: I64 i64);

macro_rules! float_tests {
    ($($name:ident: $scalar:ident $ty:ty),*) => {$(
        #[test]
        fn $name() {
            let scalar = Scalar::$scalar;
            for (left, right) in pairs(scalar) {
                let (a, b) = (<$ty>::from_bits(left as _), <$ty>::from_bits(right as _));
                for (operator, expected) in [
                    (BinaryOp::Add, a + b),
                    (BinaryOp::Subtract, a - b),
                    (BinaryOp::Multiply, a * b),
                    (BinaryOp::Divide, a / b),
                    (BinaryOp::Remainder, a % b),
                ] {
                    let got = evaluate::binary(operator, scalar, left, right);
                    assert_same(scalar, got, bits!(expected), (a, operator, b));
                    assert!(!evaluate::overflows(operator, scalar, left, right));
                }
                for (function, expected) in [
                    (MathOp::Copysign, a.copysign(b)),
                    (MathOp::RoundTiesEven, a.round_ties_even()),
                    (MathOp::MulAdd, a.mul_add(b, 3.0)),
                    (MathOp::Atan2, a.atan2(b)),
                    (MathOp::Ln1p, a.ln_1p()),
                ] {
                    let got = evaluate::math(function, scalar, [left, right, bits!(3 as $ty)]);
                    assert_same(scalar, got, bits!(expected), (function, a, b));
                    assert_eq!(evaluate::math_result(function, scalar), scalar);
                }
                assert_eq!(evaluate::unary(UnaryOp::Negate, scalar, left), bits!(-a));
                assert_comparisons_and_casts!(scalar, a, b);
            }
        }
    )*};
}

float_tests!(on_f32: F32 f32, on_f64: F64 f64);

#[test]
fn a_bool_stays_zero_or_one() {
    assert_eq!(
        [0, 1].map(|a| evaluate::unary(UnaryOp::Not, Scalar::Bool, a)),
        [1, 0]
    );
}

#[test]
fn counts_of_bits_are_u32() {
    for (a, b) in pairs(Scalar::U64) {
        let high = ((u128::from(a) * u128::from(b)) >> 64) as u64;
        for (function, expected) in [
            (MathOp::CountOnes, (Scalar::U32, a.count_ones().into())),
            (
                MathOp::LeadingZeros,
                (Scalar::U32, a.leading_zeros().into()),
            ),
            (
                MathOp::TrailingZeros,
                (Scalar::U32, a.trailing_zeros().into()),
            ),
            (MathOp::ReverseBits, (Scalar::U64, a.reverse_bits())),
            (MathOp::MultiplyHigh, (Scalar::U64, high)),
        ] {
            let got = evaluate::math(function, Scalar::U64, [a, b, 0]);
            let scalar = evaluate::math_result(function, Scalar::U64);
            assert_eq!((scalar, got), expected, "{function:?} of {a}, {b}");
        }
    }
}

#[test]
fn an_atomic_extremum_orders_zeros_and_never_stores_a_nan() {
    for (operator, old, operand, expected) in [
        (AtomicOp::Min, 0.0, -0.0, -0.0),
        (AtomicOp::Max, -0.0, 0.0, 0.0),
        (AtomicOp::Max, 1.0, f32::NAN, 1.0),
        (AtomicOp::Min, 1.0, -f32::NAN, 1.0),
        (AtomicOp::Max, f32::NAN, 1.0, 1.0),
    ] {
        let [old, operand, expected] = [old, operand, expected].map(|x: f32| bits!(x));
        assert_eq!(
            evaluate::atomic(operator, Scalar::F32, old, [operand, 0]),
            expected
        );
    }
}
