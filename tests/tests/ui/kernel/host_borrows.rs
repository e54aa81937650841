use gpuca::{Argument, PinnedBuffer, Result, prelude::*};

struct Copy;

#[gpuca_kernel(Copy, default_kernel)]
fn copy(input: &[u32], output: Items<u32>) {
    for (i, output) in output {
        *output = input[i];
    }
}

fn input_is_also_output(rt: &Runtime, mut buffer: Buffer<u32>) -> Result<()> {
    Copy::run_kernel_call_interface(rt, Grid::auto(), &buffer, &mut buffer)
}

fn overlapping_parts(rt: &Runtime, mut buffer: Buffer<u32>) -> Result<()> {
    Copy::run_kernel_call_interface(rt, Grid::auto(), &buffer.part(..2)?, &mut buffer.part_mut(1..)?)
}

fn one_output_twice(mut buffer: Buffer<u32>) {
    let _ = [Argument::write(&mut buffer), Argument::write(&mut buffer)];
}

fn tiles_are_their_own_table(mut buffer: Buffer<u32>) {
    let _ = buffer.tiles_at(&buffer);
}

fn part_outlives_its_buffer(buffer: Buffer<u32>) -> Result<Vec<u32>> {
    let part = buffer.part(..1)?;
    drop(buffer);
    part.to_vec()
}

fn host_reads_what_is_written(rt: &Runtime, mut pinned: PinnedBuffer<u32>) -> Result<u32> {
    let contents = pinned.read()?;
    rt.zero(&mut pinned)?;
    Ok(contents[0])
}

fn main() {}
