//! Potentials and forces between the particles of neighbouring boxes, modelled on Rodinia's lavaMD.

use std::ops::{AddAssign, Mul, Sub};

use gpuca::prelude::*;

use crate::{Bench, Result, launch};

const PER_BOX: usize = 100;
const THREADS: usize = 128;

#[derive(Clone, Copy, DeviceType)]
#[repr(C)]
struct Vec3 {
    x: f32,
    y: f32,
    z: f32,
}

#[gpuca_fn]
impl Vec3 {
    fn length_squared(self) -> f32 {
        self.x * self.x + self.y * self.y + self.z * self.z
    }
}

#[gpuca_fn]
impl Sub for Vec3 {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self {
            x: self.x - other.x,
            y: self.y - other.y,
            z: self.z - other.z,
        }
    }
}

#[gpuca_fn]
impl Mul<f32> for Vec3 {
    type Output = Self;

    fn mul(self, factor: f32) -> Self {
        Self {
            x: self.x * factor,
            y: self.y * factor,
            z: self.z * factor,
        }
    }
}

#[gpuca_fn]
impl AddAssign for Vec3 {
    fn add_assign(&mut self, other: Self) {
        self.x += other.x;
        self.y += other.y;
        self.z += other.z;
    }
}

#[derive(Clone, Copy, DeviceType)]
#[repr(C)]
struct Particle {
    position: Vec3,
    charge: f32,
}

#[derive(Clone, Copy, DeviceType)]
#[repr(C)]
struct Field {
    force: Vec3,
    potential: f32,
}

struct LavaMd;

/// One block for each box, whose list of neighbours includes itself.
#[gpuca_kernel(LavaMd, default_kernel, threads = THREADS)]
fn interact(
    block: &mut Block<[Particle; PER_BOX]>,
    alpha: f32,
    offsets: &[u32],
    neighbours: &[u32],
    particles: &[Particle],
    fields: Tiles<Field>,
) {
    let (home, t) = (block.index(), block.thread_index());
    let a2 = 2.0 * alpha * alpha;
    let own = if t < PER_BOX {
        Some(particles[home * PER_BOX + t].position)
    } else {
        None
    };
    let mut field = Field {
        force: Vec3 {
            x: 0.0,
            y: 0.0,
            z: 0.0,
        },
        potential: 0.0,
    };

    for &neighbour in &neighbours[offsets[home] as usize..offsets[home + 1] as usize] {
        if t < PER_BOX {
            block.shared[t] = particles[neighbour as usize * PER_BOX + t];
        }
        block.sync();
        if let Some(position) = own {
            for other in block.shared.iter() {
                let distance = position - other.position;
                let potential = other.charge * (-a2 * distance.length_squared()).exp();
                field.potential += potential;
                field.force += distance * (2.0 * potential);
            }
        }
        block.sync();
    }
    if t < PER_BOX {
        fields.of(block)[t] = field;
    }
}

pub fn run(bench: &Bench) -> Result {
    let (rt, side, depth) = (bench.rt, bench.size(16, 2), bench.size(12, 1));
    let (boxes, alpha) = (side * side * depth, 0.5_f32);
    let n = boxes * PER_BOX;
    let corner = |index: usize| [index % side, index / side % side, index / (side * side)];
    let around = |place: usize, len: usize| place.saturating_sub(1)..(place + 2).min(len);

    let (mut offsets, mut neighbours) = (vec![0_u32], Vec::new());
    for [x, y, z] in (0..boxes).map(corner) {
        for z in around(z, depth) {
            for y in around(y, side) {
                neighbours.extend(around(x, side).map(|x| ((z * side + y) * side + x) as u32));
            }
        }
        offsets.push(neighbours.len() as u32);
    }
    let draws = bench.floats(4 * n, 0.0, 1.0);
    let particles: Vec<Particle> = (0..n)
        .map(|i| {
            let [x, y, z] = corner(i / PER_BOX).map(|place| place as f32);
            let draw = &draws[4 * i..];
            Particle {
                position: Vec3 {
                    x: x + draw[0],
                    y: y + draw[1],
                    z: z + draw[2],
                },
                charge: draw[3],
            }
        })
        .collect();

    let (our_offsets, our_neighbours) = (rt.upload(&offsets)?, rt.upload(&neighbours)?);
    let (our_particles, mut our_fields) = (rt.upload(&particles)?, rt.zeroed::<Field>(n)?);
    let flat: Vec<f32> = particles
        .iter()
        .flat_map(|p| [p.position.x, p.position.y, p.position.z, p.charge])
        .collect();
    let (offsets, neighbours) = (bench.twin(&offsets)?, bench.twin(&neighbours)?);
    let (particles, fields) = (bench.twin(&flat)?, bench.twin(&vec![0.0_f32; 4 * n])?);
    bench.time(
        || {
            LavaMd::run_kernel_call_interface(
                rt,
                Grid::blocks(boxes),
                alpha,
                &our_offsets,
                &our_neighbours,
                &our_particles,
                &mut our_fields,
            )
        },
        &[launch!(
            interact,
            [boxes],
            [THREADS as u32],
            alpha,
            offsets,
            neighbours,
            particles,
            fields
        )],
    )?;
    let flat: Vec<f32> = our_fields
        .to_vec()?
        .iter()
        .flat_map(|f| [f.force.x, f.force.y, f.force.z, f.potential])
        .collect();
    // A force is what is left of partial sums in the hundreds.
    bench.close(&flat, fields, 5e-3)
}
