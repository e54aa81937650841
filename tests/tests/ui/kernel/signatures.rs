use gpuca::prelude::*;

struct K;

#[gpuca_kernel(K, a)]
fn shared_mutable(_output: &mut [f32]) {}

#[gpuca_kernel(K, b)]
fn misplaced_block(_n: usize, _block: &mut Block) {}

#[gpuca_kernel(K, c)]
fn borrowed_wrongly(_block: Block, _items: &mut Items<f32>, _pointer: *mut f32) {}

#[gpuca_kernel(K, d)]
unsafe fn returns(_value: impl Copy) -> u32 {
    0
}

#[gpuca_kernel(K, e)]
fn forever(_input: &'static [f32], _items: Items<'static, f32>) {}

#[gpuca_kernel(K, f)]
fn specialised_view(#[specialize] _input: &[f32]) {}

#[gpuca_kernel(K, g)]
#[target_feature(enable = "avx512f")]
fn own_instructions() {}

#[gpuca_kernel(K, h)]
fn references_inside(_name: &str, _rows: &[&[f32]], _mask: Option<&[bool]>) {}

type Aliased = Block<[u32; 4]>;

#[gpuca_kernel(K, default_kernel)]
fn aliased_block(_block: &mut Aliased) {}

// The launches of a refused kernel add no errors.
fn launch(rt: &Runtime, output: &mut Buffer<f32>) -> gpuca::Result<()> {
    K::A.run_kernel_call_interface(rt, Grid::auto(), output)?;
    K::run_kernel_call_interface(rt, Grid::auto())
}

fn main() {}
