use gpuca::prelude::*;

struct Case;

#[gpuca_kernel(Case, default_kernel, threads = 1)]
fn run(inputs: &[(u64, u64)], results: Items<u64>) {
    for (i, result) in results {
        *result = program::case(inputs[i].0, inputs[i].1);
    }
}

pub fn launch(rt: &Runtime, inputs: &[(u64, u64)]) -> gpuca::Result<Vec<u64>> {
    let (inputs, mut results) = (rt.upload(inputs)?, rt.zeroed(inputs.len())?);
    Case::run_kernel_call_interface(rt, Grid::blocks(1), &inputs, &mut results)?;
    results.to_vec()
}
