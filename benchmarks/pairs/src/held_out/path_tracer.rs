//! A path tracer of diffuse, metal and glass spheres, modelled on "Ray Tracing in One Weekend".

use std::ops::{Add, Div, Mul, Neg, Sub};

use bytemuck::{Pod, Zeroable};
use gpuca::prelude::*;

use crate::{Bench, Result, launch};

const MAX_DEPTH: usize = 8;
const T_MIN: f32 = 0.001;

const DIFFUSE: u32 = 0;
const METAL: u32 = 1;
const GLASS: u32 = 2;

#[derive(Clone, Copy, DeviceType, Pod, Zeroable)]
#[repr(C)]
struct Vec3 {
    x: f32,
    y: f32,
    z: f32,
}

#[gpuca_fn]
impl Vec3 {
    fn new(x: f32, y: f32, z: f32) -> Self {
        Self { x, y, z }
    }

    fn splat(value: f32) -> Self {
        Self::new(value, value, value)
    }

    fn dot(self, other: Self) -> f32 {
        self.x * other.x + self.y * other.y + self.z * other.z
    }

    fn length_squared(self) -> f32 {
        self.dot(self)
    }

    fn unit(self) -> Self {
        self / self.length_squared().sqrt()
    }

    fn reflect(self, normal: Self) -> Self {
        self - normal * (2.0 * self.dot(normal))
    }
}

#[gpuca_fn]
impl Add for Vec3 {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self::new(self.x + other.x, self.y + other.y, self.z + other.z)
    }
}

#[gpuca_fn]
impl Sub for Vec3 {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        Self::new(self.x - other.x, self.y - other.y, self.z - other.z)
    }
}

#[gpuca_fn]
impl Neg for Vec3 {
    type Output = Self;
    fn neg(self) -> Self {
        Self::new(-self.x, -self.y, -self.z)
    }
}

#[gpuca_fn]
impl Mul for Vec3 {
    type Output = Self;
    fn mul(self, other: Self) -> Self {
        Self::new(self.x * other.x, self.y * other.y, self.z * other.z)
    }
}

#[gpuca_fn]
impl Mul<f32> for Vec3 {
    type Output = Self;
    fn mul(self, factor: f32) -> Self {
        Self::new(self.x * factor, self.y * factor, self.z * factor)
    }
}

#[gpuca_fn]
impl Div<f32> for Vec3 {
    type Output = Self;
    fn div(self, divisor: f32) -> Self {
        self * (1.0 / divisor)
    }
}

#[derive(DeviceType)]
struct Rng {
    state: u32,
}

#[gpuca_fn]
impl Rng {
    fn new(seed: u32) -> Self {
        // Xorshift would stay at zero.
        Self {
            state: seed.wrapping_mul(0x9e37_79b9) | 1,
        }
    }

    fn uniform(&mut self) -> f32 {
        self.state ^= self.state << 13;
        self.state ^= self.state >> 17;
        self.state ^= self.state << 5;
        (self.state >> 8) as f32 / 16_777_216.0
    }

    fn in_unit_sphere(&mut self) -> Vec3 {
        loop {
            let point =
                Vec3::new(self.uniform(), self.uniform(), self.uniform()) * 2.0 - Vec3::splat(1.0);
            if point.length_squared() < 1.0 {
                return point;
            }
        }
    }
}

#[derive(Clone, Copy, DeviceType)]
struct Ray {
    origin: Vec3,
    direction: Vec3,
}

#[derive(Clone, Copy, DeviceType, Pod, Zeroable)]
#[repr(C)]
struct Sphere {
    center: Vec3,
    radius: f32,
    albedo: Vec3,
    material: u32,
    /// A metal's fuzz, or a glass's index of refraction.
    parameter: f32,
}

#[gpuca_fn]
impl Sphere {
    fn hit(&self, ray: &Ray, t_max: f32) -> Option<f32> {
        let to_center = self.center - ray.origin;
        let a = ray.direction.length_squared();
        let h = ray.direction.dot(to_center);
        let c = to_center.length_squared() - self.radius * self.radius;
        let discriminant = h * h - a * c;
        if discriminant < 0.0 {
            return None;
        }
        let root = discriminant.sqrt();
        let near = (h - root) / a;
        if near > T_MIN && near < t_max {
            return Some(near);
        }
        let far = (h + root) / a;
        if far > T_MIN && far < t_max {
            Some(far)
        } else {
            None
        }
    }

    fn scatter(&self, ray: &Ray, t: f32, rng: &mut Rng) -> Option<Ray> {
        let origin = ray.origin + ray.direction * t;
        let outward = (origin - self.center) / self.radius;
        let front = ray.direction.dot(outward) < 0.0;
        let normal = if front { outward } else { -outward };
        let direction = match self.material {
            DIFFUSE => normal + rng.in_unit_sphere(),
            METAL => {
                let reflected =
                    ray.direction.unit().reflect(normal) + rng.in_unit_sphere() * self.parameter;
                if reflected.dot(normal) <= 0.0 {
                    return None;
                }
                reflected
            }
            _ => {
                let ratio = if front {
                    1.0 / self.parameter
                } else {
                    self.parameter
                };
                let incoming = ray.direction.unit();
                let cosine = -incoming.dot(normal);
                let discriminant = 1.0 - ratio * ratio * (1.0 - cosine * cosine);
                if discriminant < 0.0 || schlick(cosine, ratio) > rng.uniform() {
                    incoming.reflect(normal)
                } else {
                    (incoming + normal * cosine) * ratio - normal * discriminant.sqrt()
                }
            }
        };
        Some(Ray { origin, direction })
    }
}

#[gpuca_fn]
fn schlick(cosine: f32, ratio: f32) -> f32 {
    let r = (1.0 - ratio) / (1.0 + ratio);
    let (r0, m) = (r * r, 1.0 - cosine);
    r0 + (1.0 - r0) * m * m * m * m * m
}

#[gpuca_fn]
fn trace(mut ray: Ray, spheres: &[Sphere], rng: &mut Rng) -> Vec3 {
    let mut attenuation = Vec3::splat(1.0);
    for _ in 0..MAX_DEPTH {
        let (mut closest, mut t_max) = (None, f32::MAX);
        for sphere in spheres {
            if let Some(t) = sphere.hit(&ray, t_max) {
                closest = Some(sphere);
                t_max = t;
            }
        }
        let Some(sphere) = closest else {
            let up = 0.5 * (ray.direction.unit().y + 1.0);
            return attenuation * (Vec3::splat(1.0 - up) + Vec3::new(0.5, 0.7, 1.0) * up);
        };
        let Some(scattered) = sphere.scatter(&ray, t_max, rng) else {
            break;
        };
        attenuation = attenuation * sphere.albedo;
        ray = scattered;
    }
    Vec3::splat(0.0)
}

#[derive(Clone, Copy, DeviceType, Pod, Zeroable)]
#[repr(C)]
struct Camera {
    origin: Vec3,
    corner: Vec3,
    horizontal: Vec3,
    vertical: Vec3,
}

#[gpuca_fn]
impl Camera {
    fn ray(&self, u: f32, v: f32) -> Ray {
        Ray {
            origin: self.origin,
            direction: self.corner + self.horizontal * u + self.vertical * v - self.origin,
        }
    }
}

struct PathTracer;

#[gpuca_kernel(PathTracer, default_kernel)]
fn render(
    width: usize,
    height: usize,
    samples: usize,
    camera: &Camera,
    spheres: &[Sphere],
    image: Items<Vec3>,
) {
    for (i, pixel) in image {
        let (x, y) = (i % width, i / width);
        let mut rng = Rng::new(i as u32);
        let mut sum = Vec3::splat(0.0);
        for _ in 0..samples {
            let u = (x as f32 + rng.uniform()) / width as f32;
            let v = (y as f32 + rng.uniform()) / height as f32;
            sum = sum + trace(camera.ray(u, v), spheres, &mut rng);
        }
        let mean = sum / samples as f32;
        *pixel = Vec3::new(mean.x.sqrt(), mean.y.sqrt(), mean.z.sqrt());
    }
}

fn scene(bench: &Bench) -> Vec<Sphere> {
    let mut spheres = vec![Sphere {
        center: Vec3::new(0.0, -100.0, -5.0),
        radius: 100.0,
        albedo: Vec3::splat(0.5),
        material: DIFFUSE,
        parameter: 0.0,
    }];
    for i in 0..35 {
        let random = bench.floats(7, 0.0, 1.0);
        let radius = 0.25 + 0.25 * random[0];
        let x = 1.4 * ((i % 7) as f32 - 3.0) + 0.3 * random[1];
        let z = -2.5 - 1.4 * (i / 7) as f32 + 0.3 * random[2];
        let colour = Vec3::new(random[3], random[4], random[5]);
        let (material, albedo, parameter) = match i % 5 {
            0 => (GLASS, Vec3::splat(1.0), 1.5),
            1 => (METAL, (colour + Vec3::splat(1.0)) * 0.5, 0.5 * random[6]),
            _ => (DIFFUSE, colour, 0.0),
        };
        spheres.push(Sphere {
            center: Vec3::new(x, radius, z),
            radius,
            albedo,
            material,
            parameter,
        });
    }
    spheres
}

pub fn run(bench: &Bench) -> Result {
    let rt = bench.rt;
    let (width, height, samples) = (bench.size(1280, 24), bench.size(720, 14), bench.size(4, 2));
    let n = width * height;
    let spheres = scene(bench);
    let camera = [Camera {
        origin: Vec3::new(0.0, 1.5, 1.0),
        corner: Vec3::new(-0.8, 0.8, 0.0),
        horizontal: Vec3::new(1.6, 0.0, 0.0),
        vertical: Vec3::new(0.0, 0.9, 0.0),
    }];
    let (our_camera, our_spheres, mut image) =
        (rt.upload(&camera)?, rt.upload(&spheres)?, rt.zeroed(n)?);
    let count = spheres.len();
    let (camera, spheres) = (bench.twin(&camera)?, bench.twin(&spheres)?);
    let twin = bench.twin(&vec![Vec3::splat(0.0); n])?;
    bench.time(
        || {
            PathTracer::run_kernel_call_interface(
                rt,
                Grid::items(n),
                width,
                height,
                samples,
                &our_camera,
                &our_spheres,
                &mut image,
            )
        },
        &[launch!(
            render,
            [n.div_ceil(256)],
            [256],
            width as i32,
            height as i32,
            samples as i32,
            camera,
            spheres,
            count as i32,
            twin
        )],
    )?;
    bench.same_bits(&image.to_vec()?, twin)
}
