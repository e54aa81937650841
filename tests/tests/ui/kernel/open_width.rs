#![deny(deprecated)]

use gpuca::prelude::*;

struct K;

#[gpuca_kernel(K, a)]
fn as_in_cuda(block: &Block, output: Scatter<u32>) {
    output.set(block.index() * 256 + block.thread_index(), 1);
}

// These are right, or say that they are.
#[gpuca_kernel(K, b, threads = 256)]
fn exact(block: &Block, output: Scatter<u32>) {
    output.set(block.thread_index(), 1);
}

#[gpuca_kernel(K, c)]
fn first_thread(block: &Block, output: Scatter<u32>) {
    if block.thread_index() == 0 {
        output.set(block.index(), 1);
    }
}

#[gpuca_kernel(K, d)]
fn strides(block: &Block, output: Scatter<u32>) {
    for i in (block.thread_index()..output.len()).step_by(block.size()) {
        output.set(i, 1);
    }
}

fn main() {}
