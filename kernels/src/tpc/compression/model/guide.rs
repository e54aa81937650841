//! The circle along which a track's motion is linearised. Measurements never correct it.

use gpuca::prelude::*;

use super::tables::Rotation;
use super::{MAX_SIN, MIN_PX};

/// A point on the circle, and the momentum there.
#[derive(Clone, Copy, DeviceType)]
pub struct Guide {
    pub x: f32,
    pub y: f32,
    pub px: f32,
    pub py: f32,
    charge: f32,
    // The rest follows from the momentum, as of the last refresh.
    pub pt: f32,
    pub sin: f32,
    pub cos: f32,
    pub sec: f32,
    pub q_pt: f32,
}

#[gpuca_fn]
impl Guide {
    /// Heads straight away from the axis.
    pub fn start(x: f32, y: f32, q_pt: f32) -> Self {
        let charge = if q_pt >= 0.0 { 1.0 } else { -1.0 };
        let inverse_pt = q_pt.abs().max(0.0001);
        let pt = 1.0 / inverse_pt;
        Self {
            x,
            y,
            px: pt,
            py: 0.0,
            charge,
            pt,
            sin: 0.0,
            cos: 1.0,
            sec: 1.0,
            q_pt: charge * inverse_pt,
        }
    }

    fn refresh(&mut self) {
        let px = self.px.max(0.0001);
        self.pt = (px * px + self.py * self.py).sqrt();
        let inverse_pt = 1.0 / self.pt;
        self.sin = self.py * inverse_pt;
        self.cos = px * inverse_pt;
        self.sec = self.pt / px;
        self.q_pt = self.charge * inverse_pt;
    }

    /// Moves along the circle to `x`, and returns the path's length over the momentum.
    pub fn slide(&mut self, x: f32, field: f32) -> Option<f32> {
        let bend = self.charge * field;
        let dx = x - self.x;
        let pt_squared = self.px * self.px + self.py * self.py;
        let py = self.py - dx * bend;
        let px_squared = pt_squared - py * py;
        if self.px < MIN_PX || px_squared < MIN_PX * MIN_PX {
            return None;
        }
        let px = px_squared.sqrt();
        let tan = (self.py + py) / (self.px + px);
        let chord = dx * (1.0 + tan * tan).sqrt();
        let inverse_pt = 1.0 / pt_squared.sqrt();
        let path = inverse_pt * arc(chord, 0.5 * chord * bend * inverse_pt);

        self.x = x;
        self.y += dx * tan;
        self.px = px;
        self.py = py;
        self.refresh();
        if self.sin.abs() >= MAX_SIN {
            None
        } else {
            Some(path)
        }
    }

    /// Jumps to the circle's other point at this `x`, and returns the length of the way there.
    pub fn mirror(&mut self, field: f32) -> f32 {
        let half_chord = -2.0 * self.charge * self.px / field;
        let length = arc(half_chord, self.cos);
        self.y += 2.0 * half_chord;
        self.py = -self.py;
        self.charge = -self.charge;
        self.refresh();
        (length * (self.pt * (1.0 / self.pt))).abs()
    }

    /// Changes to another sector's frame, without a refresh. Returns the new `px` over the old.
    pub fn rotate(&mut self, rotation: Rotation) -> Option<f32> {
        let old_px = self.px;
        (self.x, self.y) = rotation.turn(self.x, self.y);
        (self.px, self.py) = rotation.turn(self.px, self.py);
        if self.py.abs() > MAX_SIN * self.pt {
            None
        } else {
            Some(self.px / old_px)
        }
    }

    /// Divides the momentum by `factor`, without a refresh.
    pub fn slow_down(&mut self, factor: f32) {
        let inverse = 1.0 / factor;
        self.px *= inverse;
        self.py *= inverse;
        self.pt *= inverse;
        self.q_pt *= factor;
    }
}

/// The length of the arc over a chord, by a series in the sine of half its angle.
#[gpuca_fn]
fn arc(chord: f32, sin: f32) -> f32 {
    chord + chord * (sin * sin) * (1.0 / 6.0 + 3.0 / 40.0 * (sin * sin))
}
