//! Everything in the model that needs `sin`, `cos` or `ln`.
//!
//! There are only 18 angles and 256 momentum codes, so the host tabulates them, and the kernels
//! are left with arithmetic that gives the same bits everywhere.

use gpuca::prelude::*;

use super::guide::Guide;
use crate::tpc::geometry::SECTORS_PER_SIDE;

/// The largest q/pt that a momentum code can stand for.
const MAX_Q_PT: f32 = 20.0;

/// The constants of the track model in one magnetic field.
#[derive(Clone, Copy, DeviceType)]
pub struct ModelTables {
    /// By momentum code.
    pub(super) materials: [Material; 256],
    /// From the global frame to each sector's.
    pub(super) angles: [Rotation; SECTORS_PER_SIDE],
    /// The curvature, in 1/cm, of a track with a q/pt of 1.
    pub(super) field: f32,
}

impl ModelTables {
    /// The tables for a field of `bz` kG.
    pub fn new(bz: f32) -> Self {
        Self {
            materials: std::array::from_fn(|code| Material::of_code(code as u8)),
            angles: std::array::from_fn(Rotation::of_sector),
            field: bz * 0.000_299_792_45,
        }
    }
}

/// A track's q/pt in one byte.
#[gpuca_fn]
pub fn momentum_code(q_pt: f32) -> u8 {
    if q_pt.abs() < MAX_Q_PT {
        (q_pt * 6.35 + 127.5) as u8
    } else if q_pt > 0.0 {
        254
    } else {
        0
    }
}

#[gpuca_fn]
pub(super) fn q_pt_of_code(code: u8) -> f32 {
    (code as f32 - 127.0) * (MAX_Q_PT / 127.0)
}

/// What the drift gas does to a pion of a given momentum, per cm.
#[derive(Clone, Copy, DeviceType)]
#[repr(align(16))]
pub(super) struct Material {
    /// The relative gain of q/pt.
    pub loss: f32,
    /// The gain of the variance of q/pt.
    pub straggle: f32,
    /// The longest step, in cm, to which the others apply.
    pub reach: f32,
    /// The variance of the scattering angle.
    pub scatter: f32,
}

impl Material {
    fn of_code(code: u8) -> Self {
        const MASS_SQUARED: f32 = 0.13957 * 0.13957;
        const DENSITY: f32 = 0.001025;
        const RADIATION_LENGTH: f32 = 28811.7;

        let inverse_p = Guide::start(0.0, 0.0, q_pt_of_code(code))
            .q_pt
            .abs()
            .min(MAX_Q_PT);
        let inverse_p_squared = (inverse_p * inverse_p).max(0.0001);
        let p_squared = 1.0 / inverse_p_squared;
        let energy = (p_squared + MASS_SQUARED).sqrt();
        let energy_loss = stopping_power(p_squared / MASS_SQUARED) * DENSITY;
        let fluctuation = 0.07 * (energy / p_squared) * inverse_p;
        let beta_squared = 1.0 / (1.0 + MASS_SQUARED * inverse_p_squared);
        Self {
            loss: energy / p_squared * energy_loss,
            straggle: fluctuation * fluctuation * energy_loss,
            reach: 0.3 * energy / energy_loss.max(1e-8),
            scatter: 14.1 * 14.1 / 1e6 / (beta_squared * p_squared) * (1.0 / RADIATION_LENGTH),
        }
    }
}

/// An approximate Bethe-Bloch formula. The format feeds it (p/m)^2 where beta^2 belongs.
fn stopping_power(beta_squared: f32) -> f32 {
    let ln = |x: f32| f64::from(x).ln() as f32;
    if beta_squared >= 0.999 {
        return 0.0;
    }
    let beta_gamma_squared = beta_squared / (1.0 - beta_squared);
    let ln_beta_gamma = 0.5 * ln(beta_gamma_squared);
    let lead = if beta_gamma_squared > 12.25 {
        ln(20790.0)
    } else {
        ln(5940.0) + ln_beta_gamma
    };
    0.000153 / beta_squared * (lead + (ln_beta_gamma - beta_squared))
}

/// A change of frame in the bending plane.
#[derive(Clone, Copy, DeviceType)]
pub(super) struct Rotation {
    pub sin: f32,
    pub cos: f32,
}

impl Rotation {
    fn of_sector(sector: usize) -> Self {
        let past_half_turn = sector >= SECTORS_PER_SIDE / 2;
        let steps = sector as f32
            - if past_half_turn {
                SECTORS_PER_SIDE as f32
            } else {
                0.0
            };
        let angle = f64::from(0.174533 + 0.349066 * steps);
        Self {
            sin: angle.sin() as f32,
            cos: angle.cos() as f32,
        }
    }
}

#[gpuca_fn]
impl Rotation {
    pub fn between(from: Self, to: Self) -> Self {
        Self {
            sin: to.sin * from.cos - to.cos * from.sin,
            cos: to.cos * from.cos + to.sin * from.sin,
        }
    }

    pub fn turn(self, x: f32, y: f32) -> (f32, f32) {
        (x * self.cos + y * self.sin, -x * self.sin + y * self.cos)
    }
}
