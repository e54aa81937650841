//! gpuca's first program in CubeCL, for `scripts/cold-build.sh`.

use cubecl::{cuda::CudaRuntime, prelude::*};

#[cube(launch)]
fn saxpy(a: f32, x: &[f32], y: &mut [f32]) {
    if ABSOLUTE_POS < y.len() {
        y[ABSOLUTE_POS] += a * x[ABSOLUTE_POS];
    }
}

fn main() {
    let client = CudaRuntime::client(&Default::default());
    let x = client.create_from_slice(f32::as_bytes(&[1.0; 1000]));
    let y = client.create_from_slice(f32::as_bytes(&[2.0; 1000]));
    // SAFETY: both buffers hold that many floats.
    let [input, output] = [&x, &y].map(|it| unsafe { BufferArg::from_raw_parts(it.clone(), 1000) });
    let (blocks, threads) = (CubeCount::new_1d(4), CubeDim::new_1d(256));
    saxpy::launch(&client, blocks, threads, 3.0, input, output);
    assert_eq!(f32::from_bytes(&client.read_one_unchecked(y)), [5.0; 1000]);
}
