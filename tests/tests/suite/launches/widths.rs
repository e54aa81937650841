//! How many threads a kernel without `threads = N` gets.

use gpuca::{Result, prelude::*};
use gpuca_tests::{assert_error, on_backends};

on_backends!(
    a_kernel_that_uses_its_place_covers_all_elements,
    the_width_is_the_preferred_one_or_the_limit,
    threads_that_share_nothing_are_all_there,
    a_grid_that_would_miss_work_is_refused,
    a_kernel_that_strides_takes_any_grid,
    a_position_in_a_range_needs_a_known_width,
);
on_backends!(what_notices_its_share_gets_a_gpus_threads, a_block_has_a_gpus_items; cpu, cuda);
on_backends!(a_kernel_of_any_width_has_one_thread; cpu);

struct Open;

/// Kernels that take the block and a `Scatter`, and a list of them.
macro_rules! kernels {
    ($list:ident: $($name:ident($($option:tt)*) |$block:ident, $out:ident| $body:block)*) => {
        $(
            #[gpuca_kernel(Open, $name, $($option)*)]
            fn $name($block: &mut Block<[usize; 256]>, $out: Scatter<usize>) $body
        )*
        const $list: &[&str] = &[$(concat!("Open::", stringify!($name))),*];
    };
}

fn run<'a>(
    rt: &Runtime,
    kernel: &str,
    grid: impl Into<gpuca::LaunchSetup<'a>>,
    len: usize,
) -> Result<Vec<usize>> {
    let (kernel, mut out) = (gpuca::registry::find_kernel(kernel)?, rt.zeroed(len)?);
    rt.launch(kernel, grid, &mut [gpuca::Argument::write(&mut out)])?;
    out.to_vec()
}

#[gpuca_fn]
fn thread_of<S>(block: &Block<S>) -> usize {
    block.thread_index()
}

kernels! { BY_PLACE:
    global() |block, out| { out.set(block.global_index(), block.global_index()) }
    bounded(max_threads = 256) |block, out| {
        let i = block.index() * block.size() + block.thread_index();
        out.set(i, i);
    }
    through_helper() |block, out| {
        let i = block.index() * 256 + thread_of(block);
        out.set(i, i);
    }
    in_closure() |block, out| {
        let place = || block.thread_index_3d()[0];
        out.set(block.index() * 256 + place(), block.index() * 256 + place());
    }
    by_lanes() |block, out| {
        let i = block.index() * 256 + block.warp_index() * 32 + block.lane();
        out.set(i, i);
    }
    tested_and_used() |block, out| {
        let thread = block.thread_index();
        let offset = if thread == 0 { 0 } else { thread };
        out.set(block.index() * 256 + offset, block.index() * 256 + offset);
    }
    with_barrier() |block, out| {
        let thread = block.thread_index();
        block.shared[255 - thread] = 255 - thread;
        block.sync();
        out.set(block.global_index(), block.index() * 256 + block.shared[thread]);
    }
    along_x() |block, out| {
        let [x, _, _] = block.global_index_3d();
        out.set(x, x);
    }
}

fn a_kernel_that_uses_its_place_covers_all_elements(rt: &Runtime) -> Result<()> {
    for kernel in BY_PLACE {
        for grid in [Grid::blocks(4), Grid::items(1024)] {
            let all = Vec::from_iter(0..1024);
            assert_eq!(run(rt, kernel, grid, 1024)?, all, "{kernel}");
        }
    }
    Ok(())
}

kernels! { SIZES:
    size() |block, out| { out.atomic_store(0, block.size()) }
    limited(max_threads = 40) |block, out| { out.atomic_store(0, block.size()) }
}

fn the_width_is_the_preferred_one_or_the_limit(rt: &Runtime) -> Result<()> {
    for (kernel, default) in SIZES.iter().zip([256, 40]) {
        assert_eq!(run(rt, kernel, Grid::blocks(1), 1)?, [default]);
        let preferred = Grid::blocks(1).preferred_threads(33);
        assert_eq!(run(rt, kernel, preferred, 1)?, [33]);
    }
    Ok(())
}

kernels! { COUNTING:
    tickets() |_block, out| { out.atomic_add(0, 1); }
    votes() |block, out| { out.atomic_max(0, 4 * block.count(true)); }
}

fn threads_that_share_nothing_are_all_there(rt: &Runtime) -> Result<()> {
    for kernel in COUNTING {
        assert_eq!(run(rt, kernel, Grid::items(1000), 1)?, [1024], "{kernel}");
    }
    Ok(())
}

kernels! { ON_AXES:
    cube(threads = (8, 8, 4)) |block, out| {
        let [x, y, z] = block.global_index_3d();
        if x < 16 && y < 16 && z < 16 {
            out.set((z * 16 + y) * 16 + x, 1);
        }
    }
    rows() |block, out| {
        let place = block.global_index_3d();
        if place[0] < 64 {
            out.set(place[1] * 64 + place[0], 1);
        }
    }
    columns(threads = (16, 16)) |block, out| {
        if block.thread_index_3d()[1] == 0 {
            out.set(block.global_index_3d()[0], 1);
        }
    }
    rows_beside_a_range(threads = (16, 16)) |block, out| {
        block.grid_range(0..4).for_each(|i| out.set(i, 0));
        let [x, y, _] = block.global_index_3d();
        if x < 64 && y < 64 {
            out.set(y * 64 + x, 1);
        }
    }
    striding_along_x(threads = (16, 16)) |block, out| {
        let [first, y, _] = block.global_index_3d();
        if y < 64 {
            for x in (first..64).step_by(16 * block.grid_size_3d()[0]) {
                out.set(y * 64 + x, 1);
            }
        }
    }
}

kernels! { UNSTRIDED:
    beside_a_range() |block, out| {
        block.grid_range(0..4).for_each(|i| out.set(i, 0));
        if block.global_index() < out.len() {
            out.set(block.global_index(), 1);
        }
    }
    beside_the_grids_size() |block, out| {
        out.set(block.global_index(), block.grid_size());
    }
    appending() |block, out| {
        if block.global_index() < 1000 {
            out.set(1 + out.atomic_add(0, 1), 1);
        }
    }
    retrying() |block, out| {
        if block.global_index() < 1000 {
            let mut slot = 0;
            while out.atomic_compare_exchange(slot, 0, 1).is_err() {
                slot += 1;
            }
        }
    }
    by_one_ticket() |_block, out| {
        let i = 1 + out.atomic_add(0, 1);
        if i < out.len() {
            out.set(i, 1);
        }
    }
    asserting() |block, out| { assert!(out.get(block.global_index()) == 0) }
}

kernels! { STRIDING:
    by_hand() |block, out| {
        for i in (block.global_index()..4096).step_by(block.size() * block.grid_size()) {
            out.set(i, 1);
        }
    }
    on_both_axes(threads = (16, 16)) |block, out| {
        let ([left, top, _], [columns, rows, _]) = (block.global_index_3d(), block.grid_size_3d());
        for y in (top..64).step_by(16 * rows) {
            for x in (left..64).step_by(16 * columns) {
                out.set(y * 64 + x, 1);
            }
        }
    }
    with_a_first_thread() |block, out| {
        block.grid_range(1..4096).for_each(|i| out.set(i, 1));
        if block.global_index() == 0 {
            out.set(0, 1);
        }
    }
}

fn a_kernel_that_strides_takes_any_grid(rt: &Runtime) -> Result<()> {
    for kernel in STRIDING {
        for grid in [Grid::auto(), Grid::items(4096)] {
            assert_eq!(run(rt, kernel, grid, 4096)?, [1; 4096], "{kernel}");
        }
    }
    Ok(())
}

fn a_grid_that_would_miss_work_is_refused(rt: &Runtime) -> Result<()> {
    for kernel in ON_AXES {
        let launch = run(rt, kernel, Grid::items(4096), 4096);
        assert_error(launch, "`Grid::items` lays all blocks along `x`");
    }
    for kernel in [BY_PLACE, UNSTRIDED].concat() {
        let launch = run(rt, kernel, Grid::auto(), 1024);
        assert_error(launch, "the blocks that `Grid::auto` picks");
    }
    Ok(())
}

kernels! { NOTICING:
    numbered(threads = 256) |block, out| {
        for (turn, i) in block.grid_range(0..1024).enumerate() {
            out.set(i, i + turn);
        }
    }
    beside_another_range() |block, out| {
        for (i, j) in block.grid_range(0..1024).zip(block.grid_range(5..1029)) {
            out.set(i, j - 5);
        }
    }
    returning() |block, out| {
        for i in block.grid_range(0..1024) {
            if i == 0 {
                return;
            }
            out.set(i, i);
        }
    }
    only_the_first() |block, out| {
        if let Some(i) = block.grid_range(0..1024).next() {
            out.set(i, i);
        }
    }
    by_warps() |block, out| {
        let lanes = block.warp_sum(1_usize);
        block.grid_range(0..1024).for_each(|i| out.set(i, i * lanes / 32));
    }
}

fn what_notices_its_share_gets_a_gpus_threads(rt: &Runtime) -> Result<()> {
    for kernel in NOTICING {
        let all = Vec::from_iter(0..1024);
        assert_eq!(run(rt, kernel, Grid::items(1024), 1024)?, all, "{kernel}");
    }
    Ok(())
}

kernels! { BY_POSITION:
    enumerated() |block, out| { block.range(0..9).enumerate().for_each(|(k, i)| out.set(k, i)) }
    zipped() |block, out| { block.range(0..3).zip([4, 5, 6]).for_each(|(i, x)| out.set(i, x)) }
    zipped_in() |block, out| { (4..7).zip(block.range(0..3)).for_each(|(x, i)| out.set(i, x)) }
    skipped() |block, out| { block.grid_range(0..9).skip(1).for_each(|i| out.set(i, 1)) }
    stepped() |block, out| { block.range(0..9).map(|i| i + 1).step_by(2).for_each(|i| out.set(i, 1)) }
}

fn a_position_in_a_range_needs_a_known_width(rt: &Runtime) -> Result<()> {
    for kernel in BY_POSITION {
        let launch = run(rt, kernel, Grid::blocks(1), 10);
        assert_error(launch, "would act on each thread's own indices");
    }
    Ok(())
}

#[gpuca_kernel(Open, per_block)]
fn per_block(block: &mut Block, counts: Scatter<usize>) {
    let count = block.sum(block.grid_range(0..1000).count());
    if block.thread_index() == 0 {
        counts.set(block.index(), count);
    }
}

fn a_block_has_a_gpus_items(rt: &Runtime) -> Result<()> {
    for grid in [Grid::items(1000), Grid::blocks(5)] {
        let counts = run(rt, "Open::per_block", grid, 5)?;
        assert_eq!(counts, [256, 256, 256, 232, 0]);
    }
    Ok(())
}

// It counts its threads, which no kernel of any width should.
#[gpuca_kernel(Open, vouched_for, any_width)]
fn vouched_for(block: &mut Block, out: Scatter<usize>) {
    out.atomic_store(0, block.size());
}

fn a_kernel_of_any_width_has_one_thread(rt: &Runtime) -> Result<()> {
    assert_eq!(run(rt, "Open::vouched_for", Grid::blocks(1), 1)?, [1]);
    Ok(())
}
