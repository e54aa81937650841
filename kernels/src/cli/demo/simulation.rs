//! A toy simulation of a frame of digits: good for a demonstration, not for physics.
//!
//! Pions from collisions follow exact helices. Where one crosses a pad row it leaves charge, which
//! diffuses as it drifts, and spreads over a few pads and time bins.

use std::f32::consts::TAU;

use fastrand::Rng;

use crate::tpc::clusters::Digits;
use crate::tpc::geometry::{ALL_ROWS, PAD_WIDTH, ROW_PADS, ROW_X, ROWS, SECTORS_PER_SIDE};

/// In cm.
const DRIFT_LENGTH: f32 = 250.0;
/// In cm per time bin.
const DRIFT_VELOCITY: f32 = 0.514979;
/// In cm per square root of the cm drifted.
const DIFFUSION: f32 = 0.021;
/// In 1/cm, of a particle with a q/pt of 1 c/GeV in the nominal field.
const CURVATURE: f32 = 0.0015;
const SECTOR_ANGLE: f32 = TAU / SECTORS_PER_SIDE as f32;
/// The transverse path, in cm, between two looks at a particle.
const STEP: f32 = 0.25;
/// The transverse path, in cm, after which a spiralling particle stops.
const MAX_PATH: f32 = 700.0;
/// A particle that runs along a row leaves a new patch of charge after so many steps.
const MAX_STEPS_IN_PATCH: u32 = 10;
const ADC_PER_CM: f32 = 55.0;
const NOISE: f32 = 0.7;
const THRESHOLD: f32 = 3.0;
const MAX_ADC: f32 = 1023.0;
/// Time bins between collisions, on average.
const COLLISION_SPACING: f32 = 50.0;
const PARTICLES_PER_COLLISION: u32 = 400;

/// The seed and the size of a frame.
#[derive(Clone, Copy)]
pub struct Simulation {
    pub seed: u64,
    pub particles: u32,
}

impl Simulation {
    /// The digits, ascending by sector, row, time and pad.
    pub fn digits(self) -> Digits {
        let mut rng = Rng::with_seed(self.seed);
        let mut rows = vec![Vec::new(); ALL_ROWS];
        for collision in 0..self.particles.div_ceil(PARTICLES_PER_COLLISION) {
            let time = COLLISION_SPACING * (collision as f32 + rng.f32());
            let z = 6.0 * normal(&mut rng);
            let left = self.particles - collision * PARTICLES_PER_COLLISION;
            for _ in 0..left.min(PARTICLES_PER_COLLISION) {
                Particle::new(&mut rng, z).ionise(&mut rng, time, &mut rows);
            }
        }
        let mut digits = Digits::default();
        for (row, patches) in rows.into_iter().enumerate() {
            digitise(&mut rng, row, &patches, &mut digits);
        }
        digits
    }
}

/// Nearly a standard normal variable: the sum of four uniform ones.
fn normal(rng: &mut Rng) -> f32 {
    let bits = rng.u64(..);
    let sum: f32 = (0..4).map(|i| f32::from((bits >> (16 * i)) as u16)).sum();
    (sum / 65536.0 - 2.0) * 3.0_f32.sqrt()
}

/// An exponential variable of mean 1.
fn exponential(rng: &mut Rng) -> f32 {
    -(1.0 - rng.f32()).ln()
}

struct Particle {
    azimuth: f32,
    /// Signed, in 1/cm.
    curvature: f32,
    start_z: f32,
    /// The change of `z` per transverse path.
    slope: f32,
}

/// A point of a particle's way that lies over a pad row, in its sector's frame.
#[derive(Clone, Copy)]
struct Sample {
    /// Among all rows of the detector.
    row: usize,
    y: f32,
    z: f32,
}

/// The charge that arrives from one crossing of a row.
#[derive(Clone, Copy)]
struct Patch {
    pad: f32,
    time: f32,
    sigma_pad: f32,
    sigma_time: f32,
    charge: f32,
}

impl Particle {
    fn new(rng: &mut Rng, start_z: f32) -> Self {
        let pt = 0.05 + 0.26 * (exponential(rng) + exponential(rng));
        Self {
            azimuth: TAU * rng.f32(),
            curvature: if rng.bool() { CURVATURE } else { -CURVATURE } / pt,
            start_z,
            slope: (2.4 * (rng.f32() - 0.5)).sinh(),
        }
    }

    /// The global position after a transverse path.
    fn position(&self, path: f32) -> [f32; 3] {
        let half_turn = 0.5 * self.curvature * path;
        let chord = 2.0 * half_turn.sin() / self.curvature;
        let (sin, cos) = (self.azimuth + half_turn).sin_cos();
        [chord * cos, chord * sin, self.start_z + self.slope * path]
    }

    /// Adds the particle's patches to the detector's `rows`.
    fn ionise(&self, rng: &mut Rng, collision_time: f32, rows: &mut [Vec<Patch>]) {
        let first_step = (ROW_X[0] / STEP) as u32 - 2;
        let samples: Vec<_> = (first_step..(MAX_PATH / STEP) as u32)
            .map(|step| self.position(step as f32 * STEP))
            .take_while(|&[x, y, z]| {
                x * x + y * y < DRIFT_LENGTH * DRIFT_LENGTH && z.abs() < DRIFT_LENGTH
            })
            .filter_map(Sample::at)
            .collect();
        for crossing in samples.chunk_by(|a, b| a.row == b.row && (a.y - b.y).abs() < 2.0 * STEP) {
            for part in crossing.chunks(MAX_STEPS_IN_PATCH as usize) {
                let length = part.len() as f32 * STEP * self.slope.hypot(1.0);
                let charge = ADC_PER_CM * length * (0.7 + 0.4 * exponential(rng));
                rows[part[0].row].push(Patch::new(part, collision_time, charge));
            }
        }
    }
}

impl Sample {
    fn at([x, y, z]: [f32; 3]) -> Option<Self> {
        let wedge = (y.atan2(x) / SECTOR_ANGLE).floor();
        let (sin, cos) = ((wedge + 0.5) * SECTOR_ANGLE).sin_cos();
        let (x, y) = (x * cos + y * sin, y * cos - x * sin);
        let above = ROW_X.partition_point(|&row_x| row_x < x).clamp(1, ROWS - 1);
        let row = if x - ROW_X[above - 1] < ROW_X[above] - x {
            above - 1
        } else {
            above
        };
        let side = if z < 0.0 { SECTORS_PER_SIDE } else { 0 };
        let sector = side + (wedge as i32).rem_euclid(SECTORS_PER_SIDE as i32) as usize;
        let half_tallest_pad = 0.75;
        ((x - ROW_X[row]).abs() <= half_tallest_pad).then_some(Self {
            row: sector * ROWS + row,
            y,
            z,
        })
    }
}

impl Patch {
    fn new(samples: &[Sample], collision_time: f32, charge: f32) -> Self {
        let (first, last) = (samples[0], samples[samples.len() - 1]);
        let (y, z, row) = (
            0.5 * (first.y + last.y),
            0.5 * (first.z + last.z),
            first.row % ROWS,
        );
        let drift = DRIFT_LENGTH - z.abs();
        let spread = DIFFUSION * drift.sqrt();
        Self {
            pad: z.signum() * y / PAD_WIDTH[row] + 0.5 * f32::from(ROW_PADS[row] - 1),
            time: collision_time + drift / DRIFT_VELOCITY,
            sigma_pad: (spread / PAD_WIDTH[row]).hypot(0.35),
            sigma_time: (spread / DRIFT_VELOCITY).hypot(0.45),
            charge,
        }
    }
}

/// The five cells around `centre`, each with its share of a Gaussian.
fn shares(centre: f32, sigma: f32) -> [(i32, f32); 5] {
    let cells = [-2, -1, 0, 1, 2].map(|offset| centre.round() as i32 + offset);
    let heights = cells.map(|cell| (-0.5 * ((cell as f32 - centre) / sigma).powi(2)).exp());
    let total: f32 = heights.iter().sum();
    std::array::from_fn(|i| (cells[i], heights[i] / total))
}

/// Adds up the patches of one of the detector's rows, and appends the cells above the threshold.
fn digitise(rng: &mut Rng, row: usize, patches: &[Patch], digits: &mut Digits) {
    let pads = 0..i32::from(ROW_PADS[row % ROWS]);
    let mut signals = Vec::new();
    for patch in patches {
        let across = shares(patch.pad, patch.sigma_pad);
        for (time, time_share) in shares(patch.time, patch.sigma_time) {
            for (pad, pad_share) in across {
                let charge = patch.charge * time_share * pad_share;
                if time >= 0 && pads.contains(&pad) && charge > 0.1 * THRESHOLD {
                    signals.push(((time as u32) << 8 | pad as u32, charge));
                }
            }
        }
    }
    signals.sort_by_key(|&(cell, _)| cell);
    for signals in signals.chunk_by(|a, b| a.0 == b.0) {
        let charge = signals.iter().map(|signal| signal.1).sum::<f32>() + NOISE * normal(rng);
        if charge >= THRESHOLD {
            let cell = signals[0].0;
            digits.sector.push((row / ROWS) as u8);
            digits.row.push((row % ROWS) as u8);
            digits.pad.push(cell as u8);
            digits.time.push(cell >> 8);
            digits
                .charge
                .push(((4.0 * charge).round() / 4.0).min(MAX_ADC));
        }
    }
}
