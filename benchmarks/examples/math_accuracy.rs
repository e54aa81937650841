//! Measures the `f32` functions of `gpuca::math` against the `f64` ones: those of one argument on every
//! `f32`, and the others on as many samples. Unless the back end is the CPU, it also compares checksums
//! of the results' bits with the CPU's, in both precisions.
//!
//! Usage: `math_accuracy [STRIDE [FUNCTION]...]`, which takes one argument in each `STRIDE`. It fails if
//! an error is above CUDA's documented bound, or if a checksum differs.

use std::{env, error::Error, process::ExitCode};

use gpuca::{math, prelude::*};

/// The arguments that one thread tries.
const BATCH: u64 = 1 << 12;
/// `f64` gets one sample for this many of `f32`.
const DOUBLE_STRIDE: u64 = 16;

macro_rules! functions {
    ($($variant:ident $name:ident($($y:ident)?) $bound:literal)*) => {
        #[derive(Clone, Copy, PartialEq, DeviceType)]
        enum Function {
            $($variant),*
        }

        /// With the steps from the nearest `f32` that the CUDA C++ Programming Guide allows.
        const FUNCTIONS: &[(Function, &str, u32)] = &[$((Function::$variant, stringify!($name), $bound)),*];

        #[gpuca_fn]
        fn evaluate<T: math::Float>(function: Function, x: T, y: T) -> T {
            match function {
                $(Function::$variant => {
                    $(let $y = y;)?
                    math::$name(x $(, $y)?)
                })*
            }
        }
    };
}

functions! {
    Sin sin() 2  Cos cos() 2  Tan tan() 4  Asin asin() 2  Acos acos() 2  Atan atan() 2  Atan2 atan2(y) 3
    Sinh sinh() 3  Cosh cosh() 2  Tanh tanh() 2  Asinh asinh() 3  Acosh acosh() 4  Atanh atanh() 3
    Exp exp() 2  Exp2 exp2() 2  ExpM1 exp_m1() 1  Ln ln() 1  Ln1p ln_1p() 1  Log2 log2() 1  Log10 log10() 2
    Powf powf(y) 4  Cbrt cbrt() 1  Hypot hypot(y) 3  Erf erf() 2
}

/// SplitMix64's mixer.
#[gpuca_fn]
fn hash(value: u64) -> u64 {
    let bits = value.wrapping_mul(0x9E37_79B9_7F4A_7C15);
    let bits = (bits ^ (bits >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    let bits = (bits ^ (bits >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
    bits ^ (bits >> 31)
}

/// Any bits one time in four, and otherwise a number that makes the function work: a power that
/// is within range, or a side of like length.
#[gpuca_fn]
fn partner(function: Function, x: f32, random: u64) -> f32 {
    let fraction = (random >> 32) as i32 as f32 / i32::MAX as f32;
    if random & 3 == 0 {
        f32::from_bits((random >> 32) as u32)
    } else if function != Function::Powf {
        4.0 * fraction * x
    } else if x < 0.0 {
        (fraction * 104.0 / math::ln(-x)).trunc()
    } else {
        fraction * 104.0 / math::ln(x)
    }
}

#[derive(Clone, Copy, Default, DeviceType)]
struct Summary {
    /// From the true result, in units in the last place.
    error: f64,
    worst: (f32, f32),
    /// From the nearest `f32`, which is how CUDA counts.
    steps: u32,
    checksum: u64,
}

#[gpuca_fn]
impl Summary {
    fn measure(&mut self, arguments: (f32, f32), result: f32, truth: f64) {
        let nearest = truth as f32;
        self.steps = self
            .steps
            .max(single_bits(result).abs_diff(single_bits(nearest)));
        let binade = f64::from_bits(truth.to_bits() & f64::INFINITY.to_bits());
        let unit = binade.max(f32::MIN_POSITIVE as f64) * f32::EPSILON as f64;
        let error = (result as f64 - truth).abs() / unit;
        if result.is_finite() && error > self.error {
            (self.error, self.worst) = (error, arguments);
        }
    }

    fn record(&mut self, index: u64, bits: u64) {
        self.checksum = self.checksum.wrapping_add(hash(hash(index) ^ bits));
    }
}

/// All NaNs count as one.
#[gpuca_fn]
fn single_bits(x: f32) -> u32 {
    if x.is_nan() { u32::MAX } else { x.to_bits() }
}

struct Sweep;

#[gpuca_kernel(Sweep, single)]
fn single(function: Function, stride: u64, measures: bool, summaries: Items<Summary>) {
    let is_binary = matches!(function, Function::Atan2 | Function::Powf | Function::Hypot);
    for (batch, summary) in summaries {
        let mut own = *summary;
        for sample in 0..BATCH {
            let index = (batch as u64 * BATCH + sample) * stride;
            let x = f32::from_bits(index as u32);
            let y = if is_binary {
                partner(function, x, hash(index))
            } else {
                0.0
            };
            let result = evaluate(function, x, y);
            own.record(index, single_bits(result) as u64);
            if measures {
                own.measure((x, y), result, evaluate(function, x as f64, y as f64));
            }
        }
        *summary = own;
    }
}

#[gpuca_kernel(Sweep, double)]
fn double(function: Function, summaries: Items<Summary>) {
    for (batch, summary) in summaries {
        for sample in 0..BATCH {
            let index = batch as u64 * BATCH + sample;
            let (x, y) = (any_double(hash(2 * index)), any_double(hash(2 * index + 1)));
            let result = evaluate(function, x, y);
            summary.record(
                index,
                if result.is_nan() {
                    u64::MAX
                } else {
                    result.to_bits()
                },
            );
        }
    }
}

/// Any bits half of the time, and otherwise a size between 2^-8 and 2^8.
#[gpuca_fn]
fn any_double(random: u64) -> f64 {
    let moderate = (random & !(0x7F << 56)) + (1015 << 52);
    f64::from_bits(if hash(random) & 1 == 0 {
        random
    } else {
        moderate
    })
}

/// The summary for `f32`, and the checksum for `f64`.
fn sweep(
    rt: &Runtime,
    function: Function,
    stride: u64,
    measures: bool,
) -> gpuca::Result<(Summary, u64)> {
    let fresh = |stride: u64| {
        let batches = (1_u64 << 32).div_ceil(stride * BATCH) as usize;
        rt.upload(&vec![Summary::default(); batches])
    };
    let (mut singles, mut doubles) = (fresh(stride)?, fresh(stride * DOUBLE_STRIDE)?);
    let grid = Grid::items(singles.len());
    Sweep::SINGLE.run_kernel_call_interface(rt, grid, function, stride, measures, &mut singles)?;
    Sweep::DOUBLE.run_kernel_call_interface(
        rt,
        Grid::items(doubles.len()),
        function,
        &mut doubles,
    )?;

    let merge = |left: Summary, right: Summary| Summary {
        steps: left.steps.max(right.steps),
        checksum: left.checksum.wrapping_add(right.checksum),
        ..if left.error < right.error {
            right
        } else {
            left
        }
    };
    let total = |all: Vec<Summary>| all.into_iter().fold(Summary::default(), merge);
    Ok((total(singles.to_vec()?), total(doubles.to_vec()?).checksum))
}

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let stride = env::args().nth(1).map_or(Ok(1), |word| word.parse::<u32>());
    let names: Vec<_> = env::args().skip(2).collect();
    let find = |name: &String| FUNCTIONS.iter().find(|it| it.1 == name).copied();
    let chosen = match names[..] {
        [] => Some(FUNCTIONS.to_vec()),
        _ => names.iter().map(find).collect(),
    };
    let (Ok(stride @ 1..), Some(chosen)) = (stride.map(u64::from), chosen) else {
        eprintln!("usage: math_accuracy [STRIDE [FUNCTION]...]");
        return Ok(ExitCode::from(2));
    };
    let (rt, cpu) = (Runtime::from_env()?, Runtime::new("cpu")?);
    println!(
        "on {}\nfunction  ulp steps bound  f32 checksum      f64 checksum      CPU's   worst at",
        rt.backend()
    );
    let mut status = ExitCode::SUCCESS;
    for (function, name, bound) in chosen {
        let (
            Summary {
                error,
                worst,
                steps,
                checksum,
            },
            wide,
        ) = sweep(&rt, function, stride, true)?;
        let differs = rt.backend() != "cpu" && {
            let (theirs, their_wide) = sweep(&cpu, function, stride, false)?;
            (theirs.checksum, their_wide) != (checksum, wide)
        };
        let verdict = match (rt.backend(), differs) {
            ("cpu", _) => "-",
            (_, false) => "same",
            (_, true) => "DIFFER",
        };
        println!(
            "{name:<7} {error:.3} {steps:>5} {bound:>5}  {checksum:016x}  {wide:016x}  {verdict:<6}  {worst:?}"
        );
        if differs || steps > bound {
            status = ExitCode::FAILURE;
        }
    }
    Ok(status)
}
