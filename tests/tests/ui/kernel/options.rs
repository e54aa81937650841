use gpuca::prelude::*;

struct K;

#[gpuca_kernel]
fn no_class() {}

#[gpuca_kernel(K, threads = 32)]
fn no_variant() {}

#[gpuca_kernel(K, a, thread = 32, fast_math, fast_math, min_blocks = 0)]
fn all_errors_at_once() {}

#[gpuca_kernel(K, b, threads = (64, 32), max_threads = (8, 8))]
fn widths() {}

#[gpuca_kernel(K, c, threads = (1, 1, 1, 1))]
fn four_dimensions() {}

#[gpuca_kernel(K, d, instances = [4])]
fn not_generic() {}

#[gpuca_kernel(K, e, instances = [(4, 8), (4,)])]
fn short_instance<const A: usize, const B: usize>() {}

#[gpuca_kernel(K, f, tuned = [sm_90: 4, sm_90: 8])]
fn arguments_differ<const N: usize>(_rows: &[[f32; N]]) {}

#[gpuca_kernel(K, g)]
struct NotAFunction;

fn main() {
    // The function is still there, so one mistake gives one message.
    no_class();
}
