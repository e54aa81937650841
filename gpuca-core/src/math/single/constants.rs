//! Written by `scripts/math_constants.py`. A polynomial `P` starts at its highest power, and its
//! error is relative to the function's result.

#![allow(clippy::approx_constant)]

use super::{Real, shared::Precise};

pub const LN_2: Precise = Precise::constant(0.6931472, -1.9046542e-09);
pub const LOG2_E: Precise = Precise::constant(1.442695, 1.925963e-08);
pub const LOG10_E: Precise = Precise::constant(0.4342945, -1.010305e-08);
pub const THIRD: Precise = Precise::constant(0.33333334, -9.934108e-09);
/// `high` times an integer of 8 bits is exact.
pub const SHORT_LN_2: Precise = Precise::constant(0.69314575, 1.4286068e-06);
/// `high` times an integer of 8 bits is exact.
pub const SHORT_LOG10_2: Precise = Precise::constant(0.30103302, -3.0243555e-06);
/// `high` times an integer of 2 bits is exact.
pub const EIGHTH_TURN: Precise = Precise::constant(0.78539824, -8.146034e-08);
pub const CBRT_2: Real = 1.2599211;
pub const CBRT_HALF: Real = 0.7937005;
pub const ERF_LIMIT: Real = 4.0;
pub const FRAC_2_PI: Real = 0.63661975;
/// Their sum is π/2. All are positive, so that subtracting none of each keeps the sign of -0.
pub const QUARTER_TURN: [Real; 3] = [1.5707963, 7.5497894e-08, 5.390303e-15];
/// The binary digits of 2/π, with 8 zeros before the point.
pub const DIGITS_OF_2_OVER_PI: [u32; 7] = [
    0x00A2_F983,
    0x6E4E_4415,
    0x29FC_2757,
    0xD1F5_34DD,
    0xC0DB_6295,
    0x993C_4390,
    0x41FE_5163,
];

/// `e^x = 1 + x + x² P(x)`. The error is 2^-28.3.
pub const EXP: [Real; 5] = [0.001382149, 0.00836869, 0.041668262, 0.16666521, 0.49999994];
/// The same, relative to `e^x - 1`. The error is 2^-31.1.
pub const EXP_M1: [Real; 6] = [
    0.00019761692,
    0.0013932321,
    0.008333546,
    0.041666493,
    0.16666666,
    0.5,
];
/// `2^x = 1 + x P(x)`. The error is 2^-28.3.
pub const EXP2: [Real; 6] = [
    0.00015326604,
    0.0013390807,
    0.009618506,
    0.0555036,
    0.24022648,
    0.6931472,
];
/// `sinh x = x + x³ P(x²)` up to 0.3467. The error is 2^-34.3.
pub const SINH: [Real; 3] = [0.00019973944, 0.008333175, 0.16666667];
/// `cosh x = 1 + x² P(x²)`. The error is 2^-33.2.
pub const COSH: [Real; 3] = [0.0013935433, 0.04166646, 0.5];
/// `tanh x = x + x³ P(x²)` up to 1. The error is 2^-27.5.
pub const TANH: [Real; 7] = [
    -0.00035840066,
    0.0023012327,
    -0.007946014,
    0.021486675,
    -0.053879846,
    0.13332346,
    -0.33333296,
];
/// `ln(1 + x) = x - x²/2 + x³ P(x)`. The error is 2^-27.3.
pub const LN: [Real; 8] = [
    -0.07644556,
    0.12767959,
    -0.13159542,
    0.14200872,
    -0.16623329,
    0.20001262,
    -0.25000823,
    0.3333333,
];
/// `atanh x = x + x³/3 + x⁵ P(x²)`. The error is 2^-36.8.
pub const ATANH: [Real; 3] = [0.117097974, 0.14273545, 0.20000076];
/// `sin x = x + x³ P(x²)` up to 0.79. The error is 2^-27.8.
pub const SIN: [Real; 3] = [-0.00019507889, 0.008332106, -0.16666654];
/// `cos x = 1 - x²/2 + x⁴ P(x²)`. The error is 2^-32.9.
pub const COS: [Real; 3] = [2.4431201e-05, -0.0013887304, 0.041666646];
/// `asin x = x + x³ P(x²)` up to 0.5. The error is 2^-27.6.
pub const ASIN: [Real; 5] = [0.042152856, 0.02418797, 0.045468543, 0.07495313, 0.16666752];
/// `atan x = x + x³ P(x²)` up to 0.5. The error is 2^-31.7.
pub const ATAN: [Real; 6] = [
    0.03904234,
    -0.080090836,
    0.109484114,
    -0.14273107,
    0.19999555,
    -0.33333328,
];
/// `1 / cbrt(1 + x) = P(x)`, to half the digits. The error is 2^-17.4.
pub const INVERSE_CBRT: [Real; 6] = [
    -0.10809226,
    0.16041586,
    -0.17581187,
    0.22160584,
    -0.3332614,
    1.0000038,
];
/// `erf x = x + x P(x²)` up to 1. The error is 2^-29.0.
pub const ERF: [Real; 7] = [
    7.80704e-05,
    -0.00079978834,
    0.0051871645,
    -0.026853347,
    0.11283579,
    -0.37612626,
    0.12837917,
];
/// `erf(1 + x) = 1 - e^P(x)` up to [`ERF_LIMIT`]. The error is 2^-26.9.
pub const ERF_TAIL: [Real; 7] = [
    9.006735e-05,
    -0.0014809899,
    0.009452643,
    -0.041262206,
    -0.8431724,
    -2.6389627,
    -1.8496056,
];
