//! A specialised argument that keeps changing.

use gpuca::{Result, prelude::*, profile::SpanKind};
use gpuca_tests::on_backends;

on_backends!(a_kernel_is_specialised_for_only_so_many_values);

struct Changing;

#[gpuca_kernel(Changing, default_kernel, threads = 1)]
fn changing(#[specialize] value: u32, output: Scatter<u32>) {
    output.set(0, value);
}

fn a_kernel_is_specialised_for_only_so_many_values(rt: &Runtime) -> Result<()> {
    let mut output = rt.zeroed(1)?;
    rt.start_profile()?;
    for value in (0..100).chain([0, 99]) {
        Changing::run_kernel_call_interface(rt, Grid::blocks(1), value, &mut output)?;
        assert_eq!(output.to_vec()?, [value]);
    }
    let profile = rt.finish_profile()?;
    let spans = profile.spans().iter();
    let compilations = spans.filter(|span| span.kind == SpanKind::Compile);
    assert_eq!(compilations.count(), 64 + 1);
    Ok(())
}
