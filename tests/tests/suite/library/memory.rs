//! Wide accesses, views, dynamic shared memory and hints.

use gpuca::{
    Result,
    memory::{load_wide, prefetch, store_wide, view, view_mut, wide_chunks, wide_chunks_mut},
    prelude::*,
    unroll,
};
use gpuca_tests::{assert_error, expect_fault, on_backends};

on_backends!(
    wide_accesses_work_at_any_alignment,
    only_aligned_slices_have_wide_chunks,
    a_wide_access_past_the_end_is_a_fault,
    shared_memory_is_viewed_as_other_types,
    a_misaligned_view_is_a_fault,
    dynamic_shared_memory_exceeds_48_kib,
    unrolling_changes_nothing,
    a_prefetch_is_no_access,
);

struct Memory;

#[gpuca_kernel(Memory, move_wide, threads = 1)]
fn move_wide<const N: usize>(
    block: &mut Block,
    input: &[u16],
    from: usize,
    to: usize,
    output: Tiles<u16>,
) {
    store_wide(output.of(block), to, load_wide::<u16, N>(input, from));
}

fn moved<const N: usize>(rt: &Runtime, from: usize, to: usize) -> Result<Vec<u16>> {
    let (input, mut output) = (rt.upload(&Vec::from_iter(0..24))?, rt.zeroed(24)?);
    Memory::MOVE_WIDE.run_kernel_call_interface::<N>(
        rt,
        Grid::blocks(1),
        &input,
        from,
        to,
        &mut output,
    )?;
    output.to_vec()
}

fn wide_accesses_work_at_any_alignment(rt: &Runtime) -> Result<()> {
    for (from, to) in [(0, 0), (8, 0), (1, 8), (8, 3)] {
        let expected = |count| {
            let mut output = vec![0; 24];
            output.splice(to..to + count, (from as u16..).take(count));
            output
        };
        assert_eq!(moved::<16>(rt, from, to)?, expected(16));
        assert_eq!(moved::<5>(rt, from, to)?, expected(5));
    }
    Ok(())
}

fn a_wide_access_past_the_end_is_a_fault(rt: &Runtime) -> Result<()> {
    for (from, to) in [(16, 0), (0, 9), (usize::MAX, 0)] {
        assert_eq!(expect_fault(moved::<16>(rt, from, to)).file, file!());
    }
    Ok(())
}

#[gpuca_kernel(Memory, move_chunks, threads = 1)]
fn move_chunks(block: &mut Block, input: &[u32], output: Tiles<u32>) {
    assert!(wide_chunks::<u32, 3>(input).1.len() == input.len());
    let (from, _) = wide_chunks::<u32, 4>(input);
    let (to, rest) = wide_chunks_mut::<u32, 4>(output.of(block));
    for (to, from) in to.iter_mut().zip(from) {
        *to = *from;
    }
    rest.fill(9);
}

fn only_aligned_slices_have_wide_chunks(rt: &Runtime) -> Result<()> {
    let input = rt.upload(&[1, 2, 3, 4, 5, 6])?;
    for (from, to, expected) in [
        (0, 0, [1, 2, 3, 4, 9, 9]),
        (1, 0, [0, 0, 0, 0, 9, 9]),
        (0, 1, [0, 9, 9, 9, 9, 9]),
    ] {
        let mut output = rt.zeroed(6)?;
        let (from, mut to) = (input.part(from..)?, output.part_mut(to..)?);
        Memory::MOVE_CHUNKS.run_kernel_call_interface(rt, Grid::blocks(1), &from, &mut to)?;
        assert_eq!(output.to_vec()?, expected);
    }
    Ok(())
}

#[derive(Clone, Copy, Debug, PartialEq, DeviceType)]
#[repr(C, align(16))]
struct Quad([f32; 4]);

#[gpuca_kernel(Memory, reinterpret, threads = 8)]
fn reinterpret(
    block: &mut Block<[Quad; 2]>,
    bytes: &[u8],
    skip: usize,
    output: Scatter<(Quad, u16, usize)>,
) {
    let thread = block.thread_index();
    let words = view::<u8, u32>(&bytes[skip..]);
    view_mut::<Quad, u32>(&mut block.shared[..])[thread] = words[thread];
    block.sync();
    if thread == 0 {
        let upper_half = view::<Quad, u16>(&block.shared[..])[1];
        output.set(0, (block.shared[1], upper_half, words.len()));
    }
}

fn reinterpreted(rt: &Runtime, skip: usize) -> Result<(Quad, u16, usize)> {
    let bytes = (0..10_u8).flat_map(|n| f32::from(n).to_le_bytes());
    let bytes = rt.upload(&bytes.chain([0; 3]).collect::<Vec<_>>())?;
    let mut output = rt.uninitialized(1)?;
    Memory::REINTERPRET.run_kernel_call_interface(
        rt,
        Grid::blocks(1),
        &bytes,
        skip,
        &mut output,
    )?;
    output.read_at(0)
}

fn shared_memory_is_viewed_as_other_types(rt: &Runtime) -> Result<()> {
    assert_eq!(
        reinterpreted(rt, 4)?,
        (Quad([5.0, 6.0, 7.0, 8.0]), 0x3F80, 9)
    );
    Ok(())
}

fn a_misaligned_view_is_a_fault(rt: &Runtime) -> Result<()> {
    let fault = expect_fault(reinterpreted(rt, 2));
    assert_eq!(
        fault.message,
        "the slice is not aligned to the 4 bytes that its view needs"
    );
    assert_eq!(fault.file, file!());
    Ok(())
}

#[gpuca_kernel(Memory, reverse, max_threads = 128)]
fn reverse(block: &mut Block, values: Tiles<u64>) {
    let length = block.dynamic_shared::<u64>().len();
    for index in block.range(0..length) {
        block.dynamic_shared::<u64>()[index] = values.of(block)[index];
    }
    block.sync();
    for index in block.range(0..length) {
        values.of(block)[index] = block.dynamic_shared::<u64>()[length - 1 - index];
    }
}

fn dynamic_shared_memory_exceeds_48_kib(rt: &Runtime) -> Result<()> {
    let mut values = rt.upload(&Vec::from_iter(0..8000))?;
    let with_bytes = |bytes| Grid::blocks(1).dynamic_shared_bytes(bytes);
    Memory::REVERSE.run_kernel_call_interface(rt, with_bytes(64_000), &mut values)?;
    assert!(values.to_vec()?.into_iter().eq((0..8000).rev()));
    let too_much = with_bytes(rt.max_shared_bytes() + 1);
    assert_error(
        Memory::REVERSE.run_kernel_call_interface(rt, too_much, &mut values),
        "shared memory",
    );
    Ok(())
}

#[gpuca_kernel(Memory, unrolled)]
fn unrolled(sums: Items<usize>) {
    for (count, sum) in sums {
        unroll(4);
        for term in 0..count {
            unroll(0);
            for factor in 1..3 {
                *sum += factor * term;
            }
        }
    }
}

fn unrolling_changes_nothing(rt: &Runtime) -> Result<()> {
    let mut sums = rt.zeroed(7)?;
    Memory::UNROLLED.run_kernel_call_interface(rt, Grid::items(7), &mut sums)?;
    assert_eq!(sums.to_vec()?, [0, 0, 3, 9, 18, 30, 45]);
    Ok(())
}

#[gpuca_kernel(Memory, prefetching, threads = 2)]
fn prefetching(block: &mut Block<[u32; 2]>, input: &[u32], output: Tiles<u32>) {
    let (own, other) = (block.thread_index(), 1 - block.thread_index());
    prefetch(input, own);
    prefetch(input, usize::MAX - own);
    // Reads would race with the other thread's write, or find nothing written.
    prefetch(&block.shared[..], other);
    prefetch(output.of(block), other);
    output.of(block)[own] = input[other];
}

fn a_prefetch_is_no_access(rt: &Runtime) -> Result<()> {
    let (input, mut output) = (rt.upload(&[3, 4])?, rt.uninitialized(2)?);
    Memory::PREFETCHING.run_kernel_call_interface(rt, Grid::blocks(1), &input, &mut output)?;
    assert_eq!(output.to_vec()?, [4, 3]);
    Ok(())
}
