//! Between a cluster's packed integers and the model's centimetres.

use gpuca::prelude::*;

use crate::tpc::columns::Cluster;
use crate::tpc::compression::TIME_MASK;
use crate::tpc::geometry::{MAX_PADS, PAD_WIDTH, ROW_PADS, SECTORS_PER_SIDE};

/// Where a cluster lies, with pad and time in 64ths.
#[derive(Clone, Copy, DeviceType)]
#[repr(C, align(8))]
pub struct Position {
    pub sector: u8,
    pub row: u8,
    pub pad: u16,
    pub time: u32,
}

#[gpuca_fn]
impl Position {
    pub fn of(cluster: Cluster) -> Self {
        let Cluster {
            sector,
            row,
            pad,
            time,
            ..
        } = cluster;
        Self {
            sector,
            row,
            pad,
            time,
        }
    }

    /// A cluster here, without charge, width or flags.
    pub fn cluster(self) -> Cluster {
        let Self {
            sector,
            row,
            pad,
            time,
        } = self;
        Cluster {
            sector,
            row,
            pad,
            time,
            ..Cluster::default()
        }
    }

    /// The position nearest to `y` and `z` in a row.
    pub(super) fn at(sector: u8, row: u8, y: f32, z: f32) -> Self {
        let pad = side(sector) * y / PAD_WIDTH[row as usize] + middle_pad(row);
        let time = (250.0 - side(sector) * z) * 2.048;
        Self {
            sector,
            row,
            // In this order, NaN becomes the last pad.
            pad: pack(pad.min(MAX_PADS as f32).max(0.0)) as u16,
            time: pack(time.max(0.0)),
        }
    }

    pub(super) fn y(self) -> f32 {
        let pad = self.pad as f32 / 64.0;
        side(self.sector) * ((pad - middle_pad(self.row)) * PAD_WIDTH[self.row as usize])
    }

    pub(super) fn z(self) -> f32 {
        side(self.sector) * (250.0 - (self.time as f32 / 64.0) * (250.0 / 512.0))
    }
}

#[gpuca_fn]
fn side(sector: u8) -> f32 {
    if (sector as usize) < SECTORS_PER_SIDE {
        1.0
    } else {
        -1.0
    }
}

#[gpuca_fn]
fn middle_pad(row: u8) -> f32 {
    0.5 * ROW_PADS[row as usize] as f32
}

/// A value of at least 0 in 64ths, rounded with halves up, modulo 2^24. Infinity gives 0.
#[gpuca_fn]
fn pack(value: f32) -> u32 {
    // From here on every `f32` is a multiple of 2^24.
    const ALL_ZEROS: f32 = (1_u64 << 47) as f32;
    let sixty_fourths = (64.0 * value).min(ALL_ZEROS);
    (sixty_fourths as f64 + 0.5) as i64 as u32 & TIME_MASK
}

/// The variances in `y` and `z` of a cluster at `z`, on a track whose direction has this sine.
#[gpuca_fn]
pub(super) fn variances(row: u8, z: f32, sin: f32) -> (f32, f32) {
    let [y_base, y_drift, y_angle, z_base, z_drift]: [f32; 5] = match row {
        0..=62 => [
            0.041751686,
            0.00018762365,
            0.05637887,
            0.05962546,
            0.00008628865,
        ],
        63..=96 => [
            0.0829435,
            0.00020329171,
            0.06815388,
            0.061257172,
            0.00007239293,
        ],
        _ => [
            0.08675435,
            0.00021073334,
            0.13836697,
            0.06584659,
            0.000103639606,
        ],
    };
    let drift = (249.725 - z.abs()).abs();
    let sin_squared = (sin * sin).min(0.95 * 0.95);
    let tan_squared = sin_squared * (1.0 / (1.0 - sin_squared));
    let error_y = y_base + y_drift * drift + y_angle * tan_squared;
    let error_z = z_base + z_drift * drift;
    (error_y * error_y, error_z * error_z)
}
