// Views, blocks and borrows that try to outlive a launch or a barrier.
use gpuca::{Argument, PinnedBuffer, Result, prelude::*, registry::KernelDescriptor};
use std::{cell::Cell, mem};

thread_local!(static KEPT: Cell<Option<Scatter<'static, u32>>> = const { Cell::new(None) });

fn view_in_a_static(view: Scatter<u32>) {
    KEPT.set(Some(view));
}

fn block_by_value(block: &mut Block<u32>) -> Block<u32> {
    *block
}

fn views_swapped_while_one_is_lent<'a>(block: &Block, mut a: Tiles<'a, u32>, mut b: Tiles<'a, u32>) {
    let first = a.of_mut(block);
    mem::swap(&mut a, &mut b);
    b.of_mut(block)[0] = first[0];
}

fn shared_in_a_wait(block: &mut Block<u32>) {
    let flag = &*block.shared;
    block.wait_until(|| *flag == 1);
}

fn tile_in_its_own_sort(block: &mut Block, tiles: Tiles<u32>) {
    let ranks = tiles.of(block);
    block.sort_tile_by(&tiles, 0..2, |a, b| ranks[*a as usize].cmp(b));
}

fn shared_out_of_a_projection<'a>(block: &'a mut Block<[u32; 2]>, kept: &Cell<Option<&'a mut u32>>) {
    block.sort(|block| {
        let [first, rest @ ..] = &mut *block.shared;
        kept.set(Some(first));
        rest
    });
}

fn argument_outlives_its_buffer(mut buffer: Buffer<u32>) -> Argument<'static> {
    Argument::write(&mut buffer)
}

fn loan_outlives_its_buffer(mut pinned: PinnedBuffer<u32>) -> Result<u32> {
    let lent = pinned.write()?;
    mem::forget(pinned);
    Ok(lent[0])
}

fn descriptor_of_two_kernels(first: &KernelDescriptor, second: &KernelDescriptor) -> KernelDescriptor {
    KernelDescriptor { parameters: second.parameters, ..*first }
}

fn main() {}
