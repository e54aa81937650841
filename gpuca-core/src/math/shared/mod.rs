//! The algorithms, which are compiled once with `Real = f32` and once with `Real = f64`. Unlike
//! generic code they can then use literals, and their operators are no calls in the IR.
//!
//! LLVM vectorises a loop by computing both arms of each `if`. So there is no table, no call that
//! is not inlined, and no saturating cast here, and integers live in floats or in their low bits.

#![allow(clippy::duplicate_mod)]

mod angle;
mod circular;
mod error_function;
mod exponential;
mod format;
mod hyperbolic;
mod logarithm;
mod power;
mod precise;
mod roots;

use super::{Bits, Real, constants, quadrant};

pub use {
    angle::{acos, asin, atan, atan2},
    circular::{cos, sin, sin_cos, tan},
    error_function::erf,
    exponential::{exp, exp_m1, exp2},
    format::{FRACTION_BITS, FRACTION_MASK, ROUNDER, two_to},
    hyperbolic::{acosh, asinh, atanh, cosh, sinh, tanh},
    logarithm::{ln, ln_1p, log, log2, log10},
    power::{powf, powi},
    precise::{Precise, polynomial},
    roots::{cbrt, hypot},
};
