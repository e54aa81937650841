//! The track model: a small Kalman filter that predicts where a track's next cluster lies.
//!
//! It is a storage format, not physics. The decoder repeats the encoder's predictions, so the order
//! of every operation and each oddity is fixed: one differing bit can corrupt a whole track.

mod coordinates;
mod estimate;
mod guide;
mod tables;

use gpuca::prelude::*;

pub use coordinates::Position;
pub use tables::{ModelTables, momentum_code};

use crate::tpc::geometry::{ROW_X, SECTORS_PER_SIDE};
use estimate::{Estimate, Transport};
use guide::Guide;
use tables::{Material, Rotation, q_pt_of_code};

/// The model gives up on a track whose direction has a larger sine in its sector's frame.
const MAX_SIN: f32 = 0.999;
/// The guide needs this much momentum away from the axis.
const MIN_PX: f32 = 1.0 - MAX_SIN;

/// A track as far as its clusters have been seen. A method that returns `None` has failed, and
/// the track ends there.
#[derive(DeviceType)]
pub struct TrackModel<'a> {
    tables: &'a ModelTables,
    material: Material,
    estimate: Estimate,
    guide: Guide,
    /// The sector, modulo 18, in whose frame the state is given.
    frame: usize,
    /// The `z` of the first cluster, from which the estimate's is counted.
    z0: f32,
    measurements: u32,
}

#[gpuca_fn]
impl<'a> TrackModel<'a> {
    /// Starts from a track's momentum code and measures its first cluster.
    pub fn start(tables: &'a ModelTables, code: u8, first: Position) -> Self {
        let (y, z0) = (first.y(), first.z());
        let guide = Guide::start(ROW_X[first.row as usize], y, q_pt_of_code(code));
        let variances = coordinates::variances(first.row, 0.0, guide.sin);
        Self {
            tables,
            material: tables.materials[code as usize],
            estimate: Estimate::start(y, q_pt_of_code(code), variances),
            guide,
            frame: first.sector as usize % SECTORS_PER_SIDE,
            z0,
            measurements: 1,
        }
    }

    /// Moves to a row, and says where the track's cluster should lie in it.
    pub fn predict(&mut self, sector: u8, row: u8, new_leg: bool) -> Option<Position> {
        if new_leg {
            self.mirror();
        }
        self.estimate.limit_sin();
        let frame = sector as usize % SECTORS_PER_SIDE;
        if frame != self.frame {
            self.rotate(frame)?;
        }
        self.advance(ROW_X[row as usize])?;
        Some(Position::at(
            sector,
            row,
            self.estimate.y,
            self.estimate.z + self.z0,
        ))
    }

    /// Corrects the estimate by the cluster that was found in the predicted row.
    pub fn measure(&mut self, cluster: Position) -> Option<()> {
        let z = cluster.z() - self.z0;
        let variances = coordinates::variances(cluster.row, z, self.guide.sin);
        self.estimate.limit_sin();
        self.estimate
            .correct(cluster.y(), z, variances, self.measurements)?;
        self.measurements += 1;
        Some(())
    }

    /// Takes the guide across the turning point of a spiral. The estimate is not turned around.
    fn mirror(&mut self) {
        let length = self.guide.mirror(self.tables.field);
        self.estimate.mirror();
        self.lose_energy(length);
    }

    fn rotate(&mut self, frame: usize) -> Option<()> {
        let rotation = Rotation::between(self.tables.angles[self.frame], self.tables.angles[frame]);
        self.frame = frame;
        let (estimate, guide) = (&mut self.estimate, &mut self.guide);
        if estimate.sin.abs() >= MAX_SIN || guide.px < MIN_PX {
            return None;
        }
        let (x, y) = rotation.turn(guide.x, estimate.y);
        let sin = estimate.sin;
        estimate.y = y;
        estimate.sin = -(1.0 - sin * sin).sqrt() * rotation.sin + sin * rotation.cos;

        let stretch = guide.rotate(rotation)?;
        guide.slide(x, self.tables.field)?;
        let (slope, curvature) = (-guide.py / guide.px, guide.q_pt * self.tables.field);
        estimate.rotate_covariance(rotation, stretch, slope, curvature);
        Some(())
    }

    fn advance(&mut self, x: f32) -> Option<()> {
        if self.guide.x == x {
            return Some(());
        }
        let (field, old) = (self.tables.field, self.guide);
        let path = self.guide.slide(x, field)?;
        let (estimate, new) = (&mut self.estimate, self.guide);

        let dx = x - old.x;
        let i = 1.0 / (old.cos + new.cos);
        let h = dx * i * new.sec * (1.0 + old.cos * new.cos + old.sin * new.sin);
        let step = Transport {
            ys: old.sec * h,
            yk: -field * (dx * i) * h,
            sk: -dx * field,
            zt: path * new.pt,
        };

        let dy = estimate.y - old.y;
        let dsin = estimate.sin - old.sin;
        let dq_pt = estimate.q_pt - old.q_pt;
        estimate.y = new.y + dy + step.ys * dsin + step.yk * dq_pt;
        estimate.sin = new.sin + dsin + step.sk * dq_pt;
        estimate.q_pt = new.q_pt + dq_pt;
        estimate.z += step.zt * estimate.slope;
        if self.measurements >= 10 && estimate.sin.abs() > MAX_SIN {
            return None;
        }
        estimate.transport_covariance(step, self.measurements);

        let length = self.lose_energy(step.zt.abs());
        self.estimate
            .scatter(length * self.material.scatter, new.cos);
        Some(())
    }

    /// Returns the length that counted: none, if the particle could not have come so far.
    fn lose_energy(&mut self, length: f32) -> f32 {
        let length = if length < self.material.reach {
            length
        } else {
            0.0
        };
        let factor = 1.0 + self.material.loss * length;
        self.guide.slow_down(factor);
        self.estimate
            .slow_down(factor, length * self.material.straggle);
        length
    }
}
