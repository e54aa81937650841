use gpuca::prelude::*;

struct K;

struct Host {
    values: Buffer<f32>,
}

#[derive(DeviceType)]
#[gpuca(from = Host)]
struct NoReference<'a>(&'a [f32]);

#[derive(DeviceType)]
#[gpuca(from = &Host)]
struct NoLifetime(f32);

#[derive(DeviceType)]
#[gpuca(from = &Host)]
struct BadFields<'a>(Scatter<'a, f32>, Tiles<'a, f32>, &'a mut [f32], &'static [f32]);

#[derive(DeviceType)]
#[gpuca(from = &Host)]
struct OtherFields<'a> {
    values: &'a [u32],
    missing: &'a [f32],
}

#[derive(DeviceType)]
struct NoSource<'a>(&'a [f32]);

#[gpuca_kernel(K, a)]
fn no_source(_input: NoSource<'_>) {}

#[derive(DeviceType)]
#[gpuca(from = &mut Host)]
struct Output<'a> {
    values: Scatter<'a, f32>,
}

#[gpuca_kernel(K, b)]
fn by_reference(_first: &Output<'_>, _second: &mut Output<'_>) {}

#[gpuca_kernel(K, c)]
fn both(_input: &[f32], _output: Output<'_>) {}

fn not_mutable(rt: &Runtime, input: &Buffer<f32>, host: &Host) -> gpuca::Result<()> {
    K::C.run_kernel_call_interface(rt, Grid::auto(), input, host)
}

fn overlapping(rt: &Runtime, host: &mut Host) -> gpuca::Result<()> {
    K::C.run_kernel_call_interface(rt, Grid::auto(), &host.values, host)
}

// An alias must not hide a `'static`, with which a kernel could keep the buffer.
type Forever<'a> = Output<'static>;

#[gpuca_kernel(K, d)]
fn keeps(_output: Forever<'_>) {}

fn main() {}
