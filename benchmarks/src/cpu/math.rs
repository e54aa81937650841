//! Loops of `x.sin()` and its kind in a kernel, beside the platform's library.

use gpuca::{math, prelude::*};
use rayon::prelude::*;

use crate::{
    Result,
    measure::{Comparison, seconds_each},
    random_floats, require_close,
};

const ITEMS: usize = 1 << 22;
const CHUNK: usize = 1 << 14;

struct HostMath;

macro_rules! functions {
    ($($kernel:ident $constant:ident: $ty:ident, $name:ident($($second:literal)?);)*) => {
        $(
            #[gpuca_kernel(HostMath, $kernel)]
            fn $kernel(input: &[$ty], output: Items<$ty>) {
                for (i, output) in output {
                    *output = math::$name(input[i] $(, input[i] + $second)?);
                }
            }
        )*

        pub fn all() -> Result<Vec<Comparison>> {
            let rt = Runtime::new("cpu")?;
            Ok(vec![$(compare(
                &rt,
                concat!("cpu: ", stringify!($name), " in ", stringify!($ty), ", 2^22"),
                |grid, input, output| HostMath::$constant.run_kernel_call_interface(&rt, grid, input, output),
                |x: $ty| x.$name($(x + $second)?),
            )?),*])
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
    sin_f64 SIN_F64: f64, sin();
    atan2_f64 ATAN2_F64: f64, atan2(0.5);
    tanh_f64 TANH_F64: f64, tanh();
    exp_f64 EXP_F64: f64, exp();
    ln_f64 LN_F64: f64, ln();
    powf_f64 POWF_F64: f64, powf(0.5);
}

fn compare<T: Plain + bytemuck::Pod + From<f32> + Into<f64>>(
    rt: &Runtime,
    work: &str,
    launch: impl Fn(Grid, &Buffer<T>, &mut Buffer<T>) -> gpuca::Result<()>,
    of_std: impl Fn(T) -> T + Sync,
) -> Result<Comparison> {
    let between_0_and_8 = |x: f32| T::from(8.0 * x + 4.0);
    let values: Vec<_> = random_floats(ITEMS)
        .into_iter()
        .map(between_0_and_8)
        .collect();
    let (our_input, mut our_output) = (rt.upload(&values)?, rt.zeroed(ITEMS)?);
    let mut ours = || launch(Grid::items(ITEMS), &our_input, &mut our_output);

    let (input, mut output) = (rt.pinned(&values)?, rt.pinned_zeroed(ITEMS)?);
    let (input, mut output) = (input.read()?, output.write()?);
    let mut baseline = || -> Result<()> {
        let chunks = output.par_chunks_mut(CHUNK).zip(input.par_chunks(CHUNK));
        chunks.for_each(|(output, input)| {
            for (output, x) in output.iter_mut().zip(input) {
                *output = of_std(*x);
            }
        });
        Ok(())
    };
    let comparison = Comparison::measure(
        work,
        "std in a rayon loop",
        || seconds_each(1, &mut ours, || rt.synchronize()),
        || seconds_each(1, &mut baseline, || Ok(())),
    )?;
    require_close(&our_output.to_vec()?, &output)?;
    Ok(comparison)
}
