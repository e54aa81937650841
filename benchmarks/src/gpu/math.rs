//! `x.sin()` and its kind, which give the same bits everywhere, beside CUDA's own library.

use cust::memory::{DeviceBuffer, DeviceCopy};
use gpuca::{math, prelude::*};

use super::raw::{Raw, address, argument};
use crate::{
    Result,
    measure::{Comparison, seconds_each},
    random_floats, require_close,
};

const ITEMS: usize = 1 << 26;
const THREADS: u32 = 256;
const LAUNCHES: u32 = 5;

struct Math;

#[gpuca_kernel(Math, waves)]
fn waves(input: &[f32], output: Items<f32>) {
    for (i, output) in output {
        *output = (1..9)
            .map(|k| (input[i] * k as f32).sin() * (-input[i] * k as f32).exp())
            .sum();
    }
}

pub fn damped_waves() -> Result<Vec<Comparison>> {
    let rt = Runtime::new("cuda")?;
    let raw = Raw::with_source(&rt, include_str!("math.cu"))?;
    let values = arguments::<f32>();
    let comparison = compare(&rt, &raw, "waves", &values, |grid, input, output| {
        Math::WAVES.run_kernel_call_interface(&rt, grid, input, output)
    })?;
    Ok(vec![comparison.with_target(1.25)])
}

/// A kernel adds up eight results, so that arithmetic and not memory sets its time.
macro_rules! functions {
    ($($kernel:ident $constant:ident: $ty:ident, $name:ident($($second:literal)?);)*) => {
        $(
            #[gpuca_kernel(Math, $kernel)]
            fn $kernel(input: &[$ty], output: Items<$ty>) {
                for (i, output) in output {
                    let x = input[i];
                    *output = (1..9).map(|k| math::$name(x * k as $ty $(, x + $second)?)).sum();
                }
            }
        )*

        pub fn each_function() -> Result<Vec<Comparison>> {
            let rt = Runtime::new("cuda")?;
            let raw = Raw::with_source(&rt, include_str!("math.cu"))?;
            Ok(vec![$(
                compare(&rt, &raw, stringify!($kernel), &arguments::<$ty>(), |grid, input, output| {
                    Math::$constant.run_kernel_call_interface(&rt, grid, input, output)
                })?
            ),*])
        }
    };
}

functions! {
    sin_f32 SIN_F32: f32, sin();
    atan2_f32 ATAN2_F32: f32, atan2(0.5);
    tanh_f32 TANH_F32: f32, tanh();
    exp_f32 EXP_F32: f32, exp();
    ln_f32 LN_F32: f32, ln();
    powf_f32 POWF_F32: f32, powf(0.5);
    erf_f32 ERF_F32: f32, erf();
    sin_f64 SIN_F64: f64, sin();
    atan2_f64 ATAN2_F64: f64, atan2(0.5);
    tanh_f64 TANH_F64: f64, tanh();
    exp_f64 EXP_F64: f64, exp();
    ln_f64 LN_F64: f64, ln();
    powf_f64 POWF_F64: f64, powf(0.5);
    erf_f64 ERF_F64: f64, erf();
}

/// Between 0 and 1.
fn arguments<T: From<f32>>() -> Vec<T> {
    let values = random_floats(ITEMS).into_iter();
    values.map(|x| T::from(x + 0.5)).collect()
}

fn compare<T: Plain + DeviceCopy + Default + Into<f64>>(
    rt: &Runtime,
    raw: &Raw,
    name: &str,
    values: &[T],
    launch: impl Fn(Grid, &Buffer<T>, &mut Buffer<T>) -> gpuca::Result<()>,
) -> Result<Comparison> {
    let (our_input, mut our_output) = (rt.upload(values)?, rt.zeroed(ITEMS)?);
    let mut ours = || launch(Grid::items(ITEMS), &our_input, &mut our_output);

    let input = DeviceBuffer::from_slice(values)?;
    let output = DeviceBuffer::from_slice(values)?;
    cust::context::CurrentContext::synchronize()?;
    let function = raw.function(name)?;
    let (n, from, to) = (ITEMS as u32, address(&input), address(&output));
    let arguments = [argument(&n), argument(&from), argument(&to)];
    // SAFETY: both buffers have `n` items of the twin's type.
    let twin = || unsafe { raw.launch(&function, (n / THREADS, THREADS), &arguments) };

    let comparison = Comparison::measure(
        format!("{}, 8 × 2^26", name.replace('_', " in ")),
        "CUDA C++",
        || seconds_each(LAUNCHES, &mut ours, || rt.synchronize()),
        || seconds_each(LAUNCHES, twin, || raw.wait()),
    )?;
    require_close(&our_output.to_vec()?, &output.as_host_vec()?)?;
    Ok(comparison)
}
