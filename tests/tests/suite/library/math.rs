//! `gpuca::math`: its error, its special values and its bits on each back end; and fast math.

use super::samples::random;
use gpuca::{
    Result,
    commands::{Format, emit},
    math,
    prelude::*,
};
use gpuca_tests::on_backends;
use std::{env, fs};

on_backends!(
    functions_get_the_bits_of_the_host,
    methods_get_the_bits_of_the_functions,
    fast_math_stays_close
);

struct Function {
    name: &'static str,
    /// The error stays below these, in units in the last place of `f32` and of `f64`.
    bounds: (f64, f64),
    single: fn(f32, f32) -> f32,
    double: fn(f64, f64) -> f64,
    of_std: Option<fn(f64, f64) -> f64>,
}

const METHODS: usize = 27;

macro_rules! functions {
    ($($name:ident($($y:ident)?) $bounds:expr;)*) => {
        const FUNCTIONS: &[Function] = &[
            $(Function {
                name: stringify!($name),
                bounds: $bounds,
                single: |x, _y| { $(let $y = _y;)? math::$name(x $(, $y)?) },
                double: |x, _y| { $(let $y = _y;)? math::$name(x $(, $y)?) },
                of_std: Some(|x, _y| { $(let $y = _y;)? x.$name($($y)?) }),
            },)*
            Function {
                name: "erf",
                bounds: (1.5, 1.5),
                single: |x, _| math::erf(x),
                double: |x, _| math::erf(x),
                of_std: None,
            },
        ];

        #[gpuca_fn]
        fn by_name<T: math::Float>(x: T, y: T, n: i32) -> [T; METHODS] {
            let (sin, cos) = math::sin_cos(x);
            [$({ $(let $y = y;)? math::$name(x $(, $y)?) },)* sin, cos, math::log(x, y), math::powi(x, n)]
        }

        #[gpuca_fn]
        fn single_methods(x: f32, y: f32, n: i32) -> [f32; METHODS] {
            let (sin, cos) = x.sin_cos();
            [$({ $(let $y = y;)? x.$name($($y)?) },)* sin, cos, x.log(y), x.powi(n)]
        }

        #[gpuca_fn]
        fn double_methods(x: f64, y: f64, n: i32) -> [f64; METHODS] {
            let (sin, cos) = x.sin_cos();
            [$({ $(let $y = y;)? x.$name($($y)?) },)* sin, cos, x.log(y), x.powi(n)]
        }
    };
}

functions! {
    sin() (2.0, 1.0);
    cos() (2.0, 1.0);
    tan() (3.5, 1.5);
    asin() (1.5, 1.5);
    acos() (1.5, 1.5);
    atan() (2.0, 2.0);
    atan2(y) (1.0, 1.0);
    sinh() (2.0, 2.0);
    cosh() (1.5, 1.5);
    tanh() (1.5, 1.5);
    asinh() (2.0, 2.0);
    acosh() (2.5, 2.5);
    atanh() (2.0, 2.0);
    exp() (1.0, 1.0);
    exp2() (1.0, 1.0);
    exp_m1() (1.5, 1.5);
    ln() (1.0, 1.0);
    ln_1p() (1.0, 1.0);
    log2() (1.0, 1.0);
    log10() (1.0, 1.0);
    powf(y) (1.5, 1.0);
    cbrt() (1.0, 1.0);
    hypot(y) (1.5, 1.5);
}

/// A line of what `math_reference.py` prints.
struct Case {
    function: usize,
    arguments: [f64; 2],
    nearest: f64,
    offset: f64,
}

/// The stored cases, or those in the file that `GPUCA_MATH_REFERENCE` names.
fn cases() -> Vec<Case> {
    let text = match env::var("GPUCA_MATH_REFERENCE") {
        Ok(path) => fs::read_to_string(path).unwrap(),
        Err(_) => include_str!("math_reference.txt").to_owned(),
    };
    let case = |line: &str| {
        let (name, numbers) = line.split_once(' ').unwrap();
        let numbers: Vec<f64> = numbers
            .split(' ')
            .map(|word| word.parse().unwrap())
            .collect();
        Case {
            function: FUNCTIONS.iter().position(|it| it.name == name).unwrap(),
            arguments: [numbers[0], numbers[1]],
            nearest: numbers[numbers.len() - 2],
            offset: numbers[numbers.len() - 1],
        }
    };
    text.lines().map(case).collect()
}

/// Every pair of special numbers, given the least, the least normal and the greatest of a type.
fn special_pairs(limits: [f64; 3]) -> Vec<[f64; 2]> {
    let ordinary = [0.0, 0.5, 1.0, 2.0, 3.0, 89.0, 105.0, 710.0, 746.0, 1e30];
    let magnitudes = [&ordinary[..], &limits, &[f64::INFINITY, f64::NAN]].concat();
    let values = magnitudes.iter().flat_map(|&x| [x, -x]);
    let pairs = values
        .clone()
        .flat_map(|x| values.clone().map(move |y| [x, y]));
    pairs.collect()
}

fn special_doubles() -> Vec<[f64; 2]> {
    special_pairs([0.0_f64.next_up(), f64::MIN_POSITIVE, f64::MAX])
}

fn special_singles() -> Vec<[f64; 2]> {
    special_pairs([0.0_f32.next_up(), f32::MIN_POSITIVE, f32::MAX].map(f64::from))
}

/// All NaNs count as one.
fn bits(x: impl Into<f64>) -> u64 {
    let x = x.into();
    if x.is_nan() { u64::MAX } else { x.to_bits() }
}

#[test]
fn double_errors_are_within_their_bounds() {
    let mut worst = [0.0_f64; FUNCTIONS.len()];
    for case in cases() {
        let ([x, y], function) = (case.arguments, &FUNCTIONS[case.function]);
        let unit = case.nearest.abs().next_up() - case.nearest.abs();
        let error = (((function.double)(x, y) - case.nearest) / unit - case.offset).abs();
        assert!(
            error < function.bounds.1,
            "{} of {x:e}, {y:e}: {error}",
            function.name
        );
        worst[case.function] = worst[case.function].max(error);
    }
    for (function, error) in FUNCTIONS.iter().zip(worst) {
        println!("{} {error:.3}", function.name);
        assert!(error > 0.3, "each function has cases");
    }
}

/// The example `math_accuracy` of the benchmarks does this for every `f32`.
#[test]
fn single_errors_are_within_their_bounds() {
    let any = |bits: u64| [bits as u32, (bits >> 32) as u32].map(f32::from_bits);
    let moderate = |bits: u64| [bits as i32, (bits >> 32) as i32].map(|n| n as f32 / 5e8);
    for [x, y] in random(2000, 14).flat_map(|bits| [any(bits), moderate(bits)]) {
        for function in FUNCTIONS {
            let (ours, truth) = (
                (function.single)(x, y),
                (function.double)(x.into(), y.into()),
            );
            let size = (truth as f32).abs();
            let error = (f64::from(ours) - truth).abs() / f64::from(size.next_up() - size);
            assert!(
                bits(ours) == bits(truth as f32) || error < function.bounds.0,
                "{} of {x:e}, {y:e}: {error}",
                function.name
            );
        }
    }
}

/// Zeros, ones, infinities and NaN must be the same, and other results close.
fn agrees(ours: f64, theirs: f64, tolerance: f64) -> bool {
    let is_special = !theirs.is_finite() || theirs == 0.0 || theirs.abs() == 1.0;
    bits(ours) == bits(theirs) || !is_special && (ours / theirs - 1.0).abs() < tolerance
}

#[test]
fn special_values_are_those_of_std() {
    for function in FUNCTIONS {
        let (name, Some(of_std)) = (function.name, function.of_std) else {
            continue;
        };
        // std's formulas for these two overflow, or fail below -1.
        let is_sound = |x: f64| !["asinh", "acosh"].contains(&name) || x.abs() != f64::MAX;
        for [x, y] in special_doubles().into_iter().filter(|[x, _]| is_sound(*x)) {
            let ours = (function.double)(x, y);
            assert!(
                agrees(ours, of_std(x, y), 1e-15),
                "{name} of {x:e}, {y:e}: {ours:e}"
            );
        }
        for [x, y] in special_singles()
            .into_iter()
            .map(|pair| pair.map(|x| x as f32))
        {
            let (ours, theirs) = ((function.single)(x, y), of_std(x.into(), y.into()) as f32);
            assert!(
                agrees(ours.into(), theirs.into(), 5e-7),
                "{name} of {x:e}, {y:e}: {ours:e}"
            );
        }
    }
}

#[test]
fn special_values_that_std_does_not_give() {
    for (x, erf) in [
        (0.0, 0.0),
        (7.0, 1.0),
        (f32::INFINITY, 1.0),
        (f32::NAN, f32::NAN),
    ] {
        for sign in [1.0, -1.0] {
            assert_eq!(bits(math::erf(sign * x)), bits(sign * erf));
            assert_eq!(bits(math::erf(f64::from(sign * x))), bits(sign * erf));
        }
    }
    assert_eq!(math::erf(0.0_f32.next_up()), 0.0_f32.next_up());
    assert_eq!(math::asinh(-f64::MAX), -710.475860073944);
    assert_eq!(math::acosh(f64::MAX), 710.475860073944);
    assert!(math::acosh(-f64::MAX).is_nan());
}

#[test]
fn results_that_a_float_holds_are_exact() {
    for n in -149..128 {
        let power = 2.0_f64.powi(n);
        assert_eq!(
            (math::exp2(n as f32), math::exp2(n as f64)),
            (power as f32, power)
        );
        assert_eq!(
            (math::log2(power as f32), math::log2(power)),
            (n as f32, n as f64)
        );
        assert_eq!(math::powf(2.0, n as f32), power as f32);
    }
    for n in 0..=10 {
        let power = 10_u64.pow(n);
        assert_eq!(
            (math::log10(power as f32), math::log10(power as f64)),
            (n as f32, n as f64)
        );
        assert_eq!(math::powf(10.0, n as f64), power as f64);
    }
    for n in -255..=255 {
        let (single, double, cube) = (n as f32, n as f64, n * n * n);
        assert_eq!(
            (math::cbrt(cube as f32), math::cbrt(cube as f64)),
            (single, double)
        );
        assert_eq!(
            (math::powf(single, 3.0), math::powf(double, 3.0)),
            (cube as f32, cube as f64)
        );
        assert_eq!(
            (math::powi(single, 3), math::powi(double, 3)),
            (cube as f32, cube as f64)
        );
        assert_eq!(math::hypot(3.0 * single, 4.0 * single), 5.0 * single.abs());
    }
}

/// The floats that lie closest to a multiple of π/2, where a reduction loses the most digits.
#[test]
fn the_hardest_angles_keep_their_digits() {
    let single = 16_367_173.0 * 2.0_f32.powi(72);
    assert!(agrees(
        math::cos(single).into(),
        f64::from(single).cos(),
        2e-7
    ));
    let double = 6_381_956_970_095_103.0 * 2.0_f64.powi(797);
    assert!(agrees(math::cos(double), -4.687165924254628e-19, 3e-16));
}

#[test]
fn sin_cos_is_sin_and_cos() {
    for [x, _] in arguments() {
        let ((sin, cos), (wide_sin, wide_cos)) = (math::sin_cos(x as f32), math::sin_cos(x));
        assert_eq!(
            [sin, cos].map(bits),
            [math::sin(x as f32), math::cos(x as f32)].map(bits)
        );
        assert_eq!(
            [wide_sin, wide_cos].map(bits),
            [math::sin(x), math::cos(x)].map(bits)
        );
    }
}

fn arguments() -> Vec<[f64; 2]> {
    let mut arguments = [special_doubles(), special_singles()].concat();
    arguments.extend(cases().iter().map(|case| case.arguments));
    arguments
}

type Results = ([f32; METHODS], [f64; METHODS]);

#[gpuca_fn]
fn exponent(index: usize) -> i32 {
    index as i32 % 41 - 20
}

struct Math;

#[gpuca_kernel(Math, functions)]
fn functions(arguments: &[[f64; 2]], results: Items<Results>, erfs: Items<(f32, f64)>) {
    for (index, result) in results {
        let ([x, y], n) = (arguments[index], exponent(index));
        *result = (by_name(x as f32, y as f32, n), by_name(x, y, n));
    }
    for (index, erf) in erfs {
        let [x, _] = arguments[index];
        *erf = (math::erf(x as f32), math::erf(x));
    }
}

#[gpuca_kernel(Math, methods)]
fn methods(arguments: &[[f64; 2]], results: Items<Results>) {
    for (index, result) in results {
        let ([x, y], n) = (arguments[index], exponent(index));
        *result = (
            single_methods(x as f32, y as f32, n),
            double_methods(x, y, n),
        );
    }
}

fn assert_bits_of_the_host(arguments: &[[f64; 2]], results: Vec<Results>) {
    for (index, (&[x, y], (single, double))) in arguments.iter().zip(results).enumerate() {
        let n = exponent(index);
        assert_eq!(
            single.map(bits),
            by_name(x as f32, y as f32, n).map(bits),
            "{x:e}, {y:e}, {n}"
        );
        assert_eq!(
            double.map(bits),
            by_name(x, y, n).map(bits),
            "{x:e}, {y:e}, {n}"
        );
    }
}

fn functions_get_the_bits_of_the_host(rt: &Runtime) -> Result<()> {
    let arguments = arguments();
    let (grid, input) = (Grid::items(arguments.len()), rt.upload(&arguments)?);
    let (mut results, mut erfs) = (
        rt.uninitialized(input.len())?,
        rt.uninitialized(input.len())?,
    );
    Math::FUNCTIONS.run_kernel_call_interface(rt, grid, &input, &mut results, &mut erfs)?;
    assert_bits_of_the_host(&arguments, results.to_vec()?);
    for ([x, _], (single, double)) in arguments.into_iter().zip(erfs.to_vec()?) {
        assert_eq!(bits(single), bits(math::erf(x as f32)), "{x:e}");
        assert_eq!(bits(double), bits(math::erf(x)), "{x:e}");
    }
    Ok(())
}

fn methods_get_the_bits_of_the_functions(rt: &Runtime) -> Result<()> {
    let arguments = arguments();
    let (grid, input) = (Grid::items(arguments.len()), rt.upload(&arguments)?);
    let mut results = rt.uninitialized(input.len())?;
    Math::METHODS.run_kernel_call_interface(rt, grid, &input, &mut results)?;
    assert_bits_of_the_host(&arguments, results.to_vec()?);
    Ok(())
}

#[gpuca_fn]
fn formula(x: f32) -> f32 {
    (x * x + 1.0).sqrt() / x + x.sin()
}

#[gpuca_kernel(Math, fast, fast_math)]
fn fast(values: Items<f32>) {
    for (_, value) in values {
        *value = formula(*value);
    }
}

fn fast_math_stays_close(rt: &Runtime) -> Result<()> {
    let values: Vec<_> = (1..100_u8).map(|n| f32::from(n) / 40.0).collect();
    let mut buffer = rt.upload(&values)?;
    Math::FAST.run_kernel_call_interface(rt, Grid::items(values.len()), &mut buffer)?;
    for (x, result) in values.into_iter().zip(buffer.to_vec()?) {
        assert!((result / formula(x) - 1.0).abs() < 1e-5, "{x}: {result}");
    }
    Ok(())
}

#[test]
#[ignore = "needs NVRTC"]
fn needs_nvrtc_only_fast_math_approximates() {
    let ptx = |kernel| emit(Some(kernel), Format::Ptx, "sm_90").unwrap();
    assert!(ptx("Math::fast").contains("sin.approx"));
    assert!(!ptx("Math::methods").contains("approx"));
}
