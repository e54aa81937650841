//! The arc tangent: turn back by the nearest tabulated angle, then sum a Taylor series.

use super::precise::{
    HALF_PI, Precise, inverse_odd_numbers, nearest_integer, polynomial, power_of_two,
};
use crate::gpuca_fn;

/// `atan(n / 8)`.
const ANGLES: &[Precise; 9] = &[
    Precise::constant(0.0, 0.0),
    Precise::constant(0.12435499454676144, -3.1253241424539383e-18),
    Precise::constant(0.24497866312686414, 1.0698755618734451e-17),
    Precise::constant(0.35877067027057225, -2.4623815582638635e-17),
    Precise::constant(0.4636476090008061, 2.2698777452961687e-17),
    Precise::constant(0.5585993153435624, -5.4556305485916264e-18),
    Precise::constant(0.6435011087932844, 1.5834785051444286e-17),
    Precise::constant(0.7188299996216245, -2.1478388444456983e-17),
    Precise::constant(std::f64::consts::FRAC_PI_4, 3.061616997868383e-17),
];

/// Up to 1/16, the first term left out is below 2^-68 of the result.
const ATAN_SERIES: [f64; 7] = inverse_odd_numbers(3);

#[gpuca_fn]
pub fn atan2(y: f64, x: f64) -> f64 {
    if x.is_nan() || y.is_nan() {
        return f64::NAN;
    }
    let (rise, run) = (y.abs(), x.abs());
    let mut angle = first_octant(slope(rise.min(run), rise.max(run)));
    if rise > run {
        angle = HALF_PI.minus(angle);
    }
    if x.is_sign_negative() {
        angle = HALF_PI.scaled(2.0).minus(angle);
    }
    angle.high.copysign(y)
}

/// `rise / run` for `0 <= rise <= run`, with the limits that IEEE 754 asks of `atan2`.
#[gpuca_fn]
fn slope(rise: f64, run: f64) -> Precise {
    if rise == f64::INFINITY {
        return Precise::exactly(1.0);
    }
    if rise == 0.0 || run == f64::INFINITY {
        return Precise::exactly(0.0);
    }
    // Keeps the division's remainder from underflowing.
    let scale = power_of_two(if run < power_of_two(500) { 200 } else { 0 });
    Precise::exactly(rise * scale).over(Precise::exactly(run * scale))
}

/// Uses `atan t = atan c + atan((t - c) / (1 + t c))`.
#[gpuca_fn]
fn first_octant(slope: Precise) -> Precise {
    if slope.high < power_of_two(-900) {
        // The correction has underflowed, and the series has only its first term.
        return Precise::exactly(slope.high);
    }
    let eighths = nearest_integer(8.0 * slope.high);
    let nearest = Precise::exactly(0.125 * eighths);
    let divisor = Precise::exactly(1.0).plus(slope.times(nearest));
    let mut rest = slope.minus(nearest).over(divisor);
    let square = rest.high * rest.high;
    rest.low -= square * (rest.low + rest.high * polynomial(-square, ATAN_SERIES));
    ANGLES[eighths as usize].plus(rest)
}
