//! `gpuca::math`: its error, its special values and its bits on each back end; and fast math.

use super::samples::{assert_same, random};
use gpuca::{
    Result,
    commands::{Format, emit},
    math,
    prelude::*,
};
use gpuca_tests::on_backends;
use std::{env, fs};

on_backends!(kernels_get_the_bits_of_the_host, fast_math_stays_close);

const NAMES: [&str; 6] = ["sin", "cos", "exp", "ln", "powf", "atan2"];

#[gpuca_fn]
fn all_functions<T: math::Float>(x: T, y: T) -> [T; 6] {
    [
        math::sin(x),
        math::cos(x),
        math::exp(x),
        math::ln(x),
        math::powf(x, y),
        math::atan2(x, y),
    ]
}

fn all_of_std(x: f64, y: f64) -> [f64; 6] {
    [x.sin(), x.cos(), x.exp(), x.ln(), x.powf(y), x.atan2(y)]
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
            function: NAMES.iter().position(|known| *known == name).unwrap(),
            arguments: [numbers[0], numbers[1]],
            nearest: numbers[numbers.len() - 2],
            offset: numbers[numbers.len() - 1],
        }
    };
    text.lines().map(case).collect()
}

fn special_pairs() -> Vec<[f64; 2]> {
    let magnitudes = [
        0.0,
        5e-324,
        0.5,
        1.0,
        2.0,
        3.0,
        710.0,
        746.0,
        1e300,
        f64::MAX,
        f64::INFINITY,
        f64::NAN,
    ];
    let values = magnitudes.iter().flat_map(|&x| [x, -x]);
    values
        .clone()
        .flat_map(|x| values.clone().map(move |y| [x, y]))
        .collect()
}

/// All NaNs count as one.
fn bits(x: f64) -> u64 {
    if x.is_nan() { u64::MAX } else { x.to_bits() }
}

#[test]
fn errors_are_below_one_unit_in_the_last_place() {
    let mut worst = [0.0_f64; 6];
    for case in cases() {
        let [x, y] = case.arguments;
        let unit = case.nearest.abs().next_up() - case.nearest.abs();
        let error =
            ((all_functions(x, y)[case.function] - case.nearest) / unit - case.offset).abs();
        assert!(
            error < 1.0,
            "{} of {x:e}, {y:e}: {error}",
            NAMES[case.function]
        );
        worst[case.function] = worst[case.function].max(error);
    }
    println!("largest errors of {NAMES:?}: {worst:.3?}");
    assert!(
        worst.iter().all(|&error| error > 0.4),
        "each function has cases"
    );
}

#[test]
fn special_values_are_those_of_std() {
    for [x, y] in special_pairs() {
        for ((name, ours), theirs) in NAMES.iter().zip(all_functions(x, y)).zip(all_of_std(x, y)) {
            let slack = u64::from(
                theirs.is_normal() && theirs.fract() != 0.0
                    || theirs.abs() > 1e16 && theirs.is_finite(),
            );
            assert!(
                bits(ours).abs_diff(bits(theirs)) <= slack,
                "{name} of {x:e}, {y:e}: {ours:e}"
            );
        }
    }
}

/// Two good `f64` results round to different `f32` once in about 2^29 cases.
#[test]
fn single_precision_is_rounded_from_double() {
    for random in random(20_000, 14) {
        let (x, y) = (
            f32::from_bits(random as u32),
            (random >> 32) as i32 as f32 / 1e9,
        );
        let expected = all_of_std(x.into(), y.into()).map(|wide| bits((wide as f32).into()));
        assert_eq!(
            all_functions(x, y).map(|ours| bits(ours.into())),
            expected,
            "{x:e}, {y:e}"
        );
    }
}

struct Math;

#[gpuca_kernel(Math, exact)]
fn exact(arguments: &[[f64; 2]], results: Items<([f64; 6], [f32; 6])>) {
    for (index, result) in results {
        let [x, y] = arguments[index];
        *result = (all_functions(x, y), all_functions(x as f32, y as f32));
    }
}

fn kernels_get_the_bits_of_the_host(rt: &Runtime) -> Result<()> {
    let mut arguments = special_pairs();
    arguments.extend(cases().iter().map(|case| case.arguments));
    let mut results = rt.uninitialized(arguments.len())?;
    Math::EXACT.run_kernel_call_interface(
        rt,
        Grid::items(arguments.len()),
        &rt.upload(&arguments)?,
        &mut results,
    )?;
    let as_bits =
        |(wide, narrow): ([f64; 6], [f32; 6])| (wide.map(bits), narrow.map(|x| bits(x.into())));
    let on_host = |&[x, y]: &[f64; 2]| (all_functions(x, y), all_functions(x as f32, y as f32));
    assert_same(
        &results
            .to_vec()?
            .into_iter()
            .map(as_bits)
            .collect::<Vec<_>>(),
        &arguments
            .iter()
            .map(on_host)
            .map(as_bits)
            .collect::<Vec<_>>(),
    );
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
    assert!(!ptx("Math::exact").contains("approx"));
}
