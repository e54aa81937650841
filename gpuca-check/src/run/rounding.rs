//! Injects rounding errors into float arithmetic, to measure how sensitive results are to them.

use super::Run;
use crate::{op::Rounded, plan::Perturbation};
use gpuca_ir::Scalar;

impl Run<'_, '_> {
    /// The bits of the result, with the plan's error added unless it is exact.
    pub(super) fn perturbed(
        &mut self,
        operation: Rounded,
        scalar: Scalar,
        operands: [u64; 3],
    ) -> u64 {
        self.roundings += 1;
        let places = match self.plan.perturbation {
            Perturbation::Always(places) => places,
            Perturbation::Random(places, seed) if random_sign(seed << 48 ^ self.roundings) => {
                places
            }
            Perturbation::Random(places, _) => -places,
            Perturbation::Choices(_) => 0,
        };
        macro_rules! perturb {
            ($float:ty) => {{
                let [a, b, c] = operands.map(|bits| <$float>::from_bits(bits as _));
                let sum = |a: $float, b: $float| (a + b, (a + b) - a == b && (a + b) - b == a);
                let product = (a * b, a.mul_add(b, -(a * b)) == 0.0);
                let (value, is_exact) = match operation {
                    Rounded::Add => sum(a, b),
                    Rounded::Subtract => sum(a, -b),
                    Rounded::Multiply => product,
                    Rounded::MulAdd => (a.mul_add(b, c), product.1 && sum(product.0, c).1),
                    // A cosine beyond 1 would give NaN in `acos`, and any difference would then be
                    // tolerated.
                    Rounded::Function => {
                        let reach = <$float>::from(places).abs() * <$float>::EPSILON;
                        let leaves_range = a.abs() <= 1.0 && a.abs() + reach > 1.0;
                        (
                            a,
                            a.fract() == 0.0 || leaves_range && (a > 0.0) == (places > 0),
                        )
                    }
                };
                let moved = value + (value.abs().next_up() - value.abs()) * <$float>::from(places);
                let stays = is_exact || places == 0 || !moved.is_finite();
                if stays { value } else { moved }.to_bits().into()
            }};
        }
        match scalar {
            Scalar::F32 => perturb!(f32),
            _ => perturb!(f64),
        }
    }
}

fn random_sign(count: u64) -> bool {
    mix(count) >> 63 == 1
}

/// SplitMix64, without its last xor-shift.
pub(super) fn mix(count: u64) -> u64 {
    let mixed = count.wrapping_mul(0x9E37_79B9_7F4A_7C15);
    let mixed = (mixed ^ mixed >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    (mixed ^ mixed >> 27).wrapping_mul(0x94D0_49BB_1331_11EB)
}
