//! The filter's estimate of a track, and its covariance.
//!
//! The bending plane and `z` never couple, so two blocks stand in for a 5x5 matrix. Several steps
//! have one form for the first two measurements and another for the rest, which round differently.

use gpuca::prelude::*;

use super::MAX_SIN;
use super::tables::Rotation;

/// A covariance is named by two letters: `y`, `s` (sine), `k` (q/pt), `z` and `t` (slope).
#[derive(Clone, Copy, DeviceType)]
pub struct Estimate {
    pub y: f32,
    /// The sine of the direction in the bending plane.
    pub sin: f32,
    pub q_pt: f32,
    pub z: f32,
    /// The change of `z` per transverse path.
    pub slope: f32,
    yy: f32,
    ys: f32,
    yk: f32,
    ss: f32,
    sk: f32,
    kk: f32,
    zz: f32,
    zt: f32,
    tt: f32,
}

/// The derivatives of a step between rows: `ys` is that of the new `y` by the old sine, and so on.
#[derive(Clone, Copy, DeviceType)]
pub struct Transport {
    pub ys: f32,
    pub yk: f32,
    pub sk: f32,
    pub zt: f32,
}

#[gpuca_fn]
impl Estimate {
    /// The estimate after a first measurement, whose variances in `y` and `z` are given.
    pub fn start(y: f32, q_pt: f32, (yy, zz): (f32, f32)) -> Self {
        Self {
            y,
            sin: 0.0,
            q_pt,
            z: 0.0,
            slope: 0.0,
            yy,
            ys: 0.0,
            yk: 0.0,
            ss: 1.0,
            sk: 0.0,
            kk: 10.0,
            zz,
            zt: 0.0,
            tt: 10.0,
        }
    }

    pub fn limit_sin(&mut self) {
        self.sin = self.sin.clamp(-MAX_SIN, MAX_SIN);
    }

    pub fn mirror(&mut self) {
        self.ys = -self.ys;
        self.yk = -self.yk;
        self.zt = -self.zt;
    }

    /// Divides the momentum by `factor`, and adds `straggling` to the variance of q/pt.
    pub fn slow_down(&mut self, factor: f32, straggling: f32) {
        self.q_pt *= factor;
        self.yk *= factor;
        self.sk *= factor;
        self.kk = self.kk * factor * factor + straggling;
    }

    /// Adds multiple scattering by an angle of this `variance`.
    pub fn scatter(&mut self, variance: f32, cos: f32) {
        self.ss += variance * cos * cos;
        self.tt += variance;
    }

    /// The arguments after the rotation describe the guide: its new `px` over the old, `-py/px`,
    /// and its curvature.
    pub fn rotate_covariance(
        &mut self,
        rotation: Rotation,
        stretch: f32,
        slope: f32,
        curvature: f32,
    ) {
        let Rotation { sin, cos } = rotation;
        let Self {
            yy, ys, yk, ss, sk, ..
        } = *self;
        let u = yy * cos * sin;
        let v = ys * stretch * sin;
        let w = yk * sin;
        let e = yy * sin * sin;
        let new_u = u + e * slope;
        let new_v = v + e * curvature;
        self.yy = yy * (cos * cos) + slope * (u + new_u);
        self.ys = ys * cos * stretch + (v * slope + new_u * curvature);
        self.yk = yk * cos + w * slope;
        self.ss = ss * (stretch * stretch) + curvature * (v + new_v);
        self.sk = sk * stretch + w * curvature;
    }

    pub fn transport_covariance(&mut self, by: Transport, measurements: u32) {
        let Self {
            yy,
            ys,
            yk,
            ss,
            sk,
            kk,
            zz,
            zt,
            tt,
            ..
        } = *self;
        self.yk = yk + by.ys * sk + by.yk * kk;
        self.sk = sk + by.sk * kk;
        self.zt = zt + by.zt * tt;
        if measurements <= 2 {
            let a = ys + by.yk * sk;
            let squares = by.ys * (by.ys * ss) + by.yk * (by.yk * kk);
            self.yy = yy + (squares + 2.0 * (by.ys * a + by.yk * yk));
            self.ys = a + by.ys * ss + by.sk * self.yk;
            self.ss = ss + by.sk * (sk + self.sk);
            self.zz = zz + by.zt * (zt + self.zt);
        } else {
            let a = ss + by.sk * sk;
            let b = ys + by.ys * ss + by.yk * sk;
            self.yy = yy + by.ys * ys + by.yk * yk + by.ys * b + by.yk * self.yk;
            self.ys = ys + by.sk * yk + by.ys * a + by.yk * self.sk;
            self.ss = a + by.sk * self.sk;
            self.zz = zz + by.zt * zt + by.zt * self.zt;
        }
    }

    /// Takes in a measurement that follows `measurements` others.
    pub fn correct(
        &mut self,
        y: f32,
        z: f32,
        variances: (f32, f32),
        measurements: u32,
    ) -> Option<()> {
        let Self {
            yy, ys, yk, zz, zt, ..
        } = *self;
        let (variance_y, variance_z) = (yy + variances.0, zz + variances.1);
        let (weight_y, weight_z) = if measurements <= 2 {
            (1.0 / variance_y, 1.0 / variance_z)
        } else {
            let determinant = variance_y * variance_z;
            if determinant.abs() < 1e-10 {
                return None;
            }
            let inverse = 1.0 / determinant;
            (variance_z * inverse, variance_y * inverse)
        };
        let (gain_y, gain_s, gain_k) = (yy * weight_y, ys * weight_y, yk * weight_y);
        let (gain_z, gain_t) = (zz * weight_z, zt * weight_z);

        let (dy, dz) = (y - self.y, z - self.z);
        self.y += gain_y * dy;
        self.sin += gain_s * dy;
        self.q_pt += gain_k * dy;
        self.z += gain_z * dz;
        self.slope += gain_t * dz;

        self.yy -= gain_y * yy;
        self.ys -= gain_s * yy;
        self.yk -= if measurements == 1 {
            gain_y * yk
        } else {
            gain_k * yy
        };
        self.ss -= gain_s * ys;
        self.sk -= gain_k * ys;
        self.kk -= gain_k * yk;
        self.zz -= gain_z * zz;
        self.zt -= gain_t * zz;
        self.tt -= gain_t * zt;
        Some(())
    }
}
