//! The error function.

use super::{
    Real,
    constants::{ERF, ERF_LIMIT, ERF_TAIL},
    exponential::moderate_exp,
    format::at_most,
    polynomial,
};
use gpuca_macros::gpuca_fn;

#[gpuca_fn]
pub fn erf(x: Real) -> Real {
    if x.abs() < 1.0 {
        polynomial(x * x, ERF).mul_add(x, x)
    } else {
        let beyond_one = at_most(x.abs(), ERF_LIMIT) - 1.0;
        (1.0 - moderate_exp(polynomial(beyond_one, ERF_TAIL))).copysign(x)
    }
}
