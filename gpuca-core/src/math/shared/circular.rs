//! Sine, cosine and tangent: remove the quarter turns, and evaluate polynomials for the rest.

use super::{
    Bits, Real,
    quadrant::{cosine, reduce, sine, tangent},
};
use gpuca_macros::gpuca_fn;

#[gpuca_fn]
pub fn sin(x: Real) -> Real {
    let (quadrant, rest) = reduce(x);
    turn(quadrant, sine(rest), cosine(rest))
}

#[gpuca_fn]
pub fn cos(x: Real) -> Real {
    let (quadrant, rest) = reduce(x);
    turn(quadrant.wrapping_add(1), sine(rest), cosine(rest))
}

#[gpuca_fn]
pub fn sin_cos(x: Real) -> (Real, Real) {
    let (quadrant, rest) = reduce(x);
    let (sin, cos) = (sine(rest), cosine(rest));
    (
        turn(quadrant, sin, cos),
        turn(quadrant.wrapping_add(1), sin, cos),
    )
}

#[gpuca_fn]
pub fn tan(x: Real) -> Real {
    let (quadrant, rest) = reduce(x);
    tangent(rest, quadrant & 1 == 1)
}

/// The sine of an angle plus some quarter turns.
#[gpuca_fn]
fn turn(quarter_turns: Bits, sin: Real, cos: Real) -> Real {
    let value = if quarter_turns & 1 == 0 { sin } else { cos };
    if quarter_turns & 2 == 0 {
        value
    } else {
        -value
    }
}
