//! Each wrong call gets an error that names its cause, and queues nothing.

use crate::programs::Saxpy;
use gpuca::{Error, LaunchSetup, Result, RuntimeSettings, prelude::*};
use gpuca_tests::{assert_error, on_backends};

on_backends!(
    a_grid_must_fit_the_device_and_the_items,
    a_width_must_fit_the_kernel,
    tiles_must_fit_the_grid,
    shared_memory_has_a_limit,
    memory_has_a_limit,
    nothing_of_another_runtime_is_taken,
    ranges_and_lengths_are_checked,
    a_buffer_needs_a_known_layout,
);

struct Misused;

#[gpuca_kernel(Misused, default_kernel, max_threads = 64)]
fn tiled(_tiles: Tiles<u32>) {}

#[gpuca_kernel(Misused, shared, threads = 32)]
fn shared<const BYTES: usize>(block: &mut Block<[u8; BYTES]>) {
    let thread = block.thread_index();
    block.shared[thread] = 1;
}

#[gpuca_kernel(Misused, reference)]
fn reference(_value: &u32) {}

fn a_grid_must_fit_the_device_and_the_items(rt: &Runtime) -> Result<()> {
    let (x, mut y) = (rt.zeroed(10)?, rt.upload(&[2.0; 10])?);
    let mut launch =
        |setup: LaunchSetup| Saxpy::run_kernel_call_interface(rt, setup, 1.0, &x, &mut y);
    let reason =
        "cannot launch `Saxpy`: the argument `y` has 10 elements, but the grid is `Grid::items(9)`";
    assert_error(launch(Grid::items(9).into()), reason);
    assert_error(
        launch(Grid::items(10).run_range(0..2)),
        "for each of 2 runs",
    );
    assert_error(
        launch(Grid::auto().run_range(0..3)),
        "do not divide equally among 3 runs",
    );
    for grid in [
        Grid::blocks(1 << 31),
        Grid::blocks([1, 1 << 16]),
        Grid::blocks([1, 1, usize::MAX]),
        Grid::blocks([1 << 30, 1 << 15, 1 << 15]),
        Grid::items(usize::MAX),
    ] {
        assert_error(launch(grid.into()), "is too large");
    }
    assert_error(
        launch(Grid::blocks([1, 1, 40_000]).run_range(0..2)),
        "is too large",
    );
    for (start, end) in [(3, 1), (0, 1 << 16), (1 << 32, (1 << 32) + 1)] {
        assert_error(
            launch(Grid::auto().run_range(start..end)),
            &format!("the run range {start}..{end}"),
        );
    }
    assert_eq!(y.to_vec()?, [2.0; 10]);
    Ok(())
}

fn a_width_must_fit_the_kernel(rt: &Runtime) -> Result<()> {
    for threads in [0, 65] {
        let launch = Misused::run_kernel_call_interface(
            rt,
            Grid::blocks(1).preferred_threads(threads),
            &mut rt.zeroed(1)?,
        );
        assert_error(launch, "it takes 1 to 64 threads");
    }
    let launch =
        Misused::SHARED.run_kernel_call_interface::<32>(rt, Grid::blocks(1).preferred_threads(16));
    assert_error(launch, "it has exactly 32 threads");
    Ok(())
}

fn tiles_must_fit_the_grid(rt: &Runtime) -> Result<()> {
    let (grid, mut buffer, offsets) = (Grid::blocks(3), rt.zeroed(10)?, rt.upload(&[0, 5, 10])?);
    assert_error(
        Misused::run_kernel_call_interface(rt, grid, &mut buffer),
        "do not divide equally among 3 blocks",
    );
    assert_error(
        Misused::run_kernel_call_interface(rt, Grid::items(10), &mut buffer),
        "must be `Grid::blocks(…)`",
    );
    assert_error(
        Misused::run_kernel_call_interface(rt, grid, buffer.tiles_at(&offsets)),
        "3 blocks need 4",
    );
    for row_len in [0, 4] {
        assert_error(
            Misused::run_kernel_call_interface(rt, grid, buffer.tiles_2d(row_len, [1, 1])),
            "no whole rows",
        );
    }
    assert_error(
        Misused::run_kernel_call_interface(rt, grid, buffer.tiles_2d(5, [2, 0])),
        "tiles of 2 by 0",
    );
    assert_error(
        Misused::REFERENCE.run_kernel_call_interface(rt, grid, &buffer),
        "a buffer of 1 element, not 10",
    );
    Ok(())
}

fn shared_memory_has_a_limit(rt: &Runtime) -> Result<()> {
    let launch = Misused::SHARED.run_kernel_call_interface::<300_000>(rt, Grid::blocks(1));
    assert_error(launch, "a block needs 300000 bytes of shared memory");
    for bytes in [rt.max_shared_bytes(), usize::MAX] {
        let launch = Misused::SHARED
            .run_kernel_call_interface::<32>(rt, Grid::blocks(1).dynamic_shared_bytes(bytes));
        assert_error(launch, "bytes of shared memory");
    }
    Ok(())
}

fn memory_has_a_limit(rt: &Runtime) -> Result<()> {
    for len in [1 << 50, usize::MAX / 8, usize::MAX] {
        assert!(matches!(
            rt.uninitialized::<u64>(len),
            Err(Error::OutOfMemory { limit: None, .. })
        ));
    }
    assert_eq!(rt.upload(&[1_u8])?.to_vec()?, [1]);
    Ok(())
}

fn nothing_of_another_runtime_is_taken(rt: &Runtime) -> Result<()> {
    let other = Runtime::new(rt.backend())?;
    let (mut own, mut foreign) = (rt.zeroed::<u32>(2)?, other.zeroed::<u32>(2)?);
    let (grid, stream, event) = (Grid::blocks(1), other.stream()?, other.record_event()?);
    for result in [
        Misused::run_kernel_call_interface(rt, grid, &mut foreign),
        Misused::run_kernel_call_interface(rt, grid, own.tiles_at(&foreign)),
        Misused::run_kernel_call_interface(rt, grid.stream(&stream), &mut own),
        Misused::run_kernel_call_interface(rt, grid.wait_event(&event), &mut own),
        rt.copy(&foreign, &mut own),
        rt.copy(&own, &mut foreign),
        rt.write(&[1, 2], &mut foreign),
        rt.fill(&mut foreign, 1),
        rt.zero(&mut foreign),
        rt.wait_event(&event),
        rt.replay(&other.record_graph(|| other.zero(&mut foreign))?),
    ] {
        assert_error(result, "another runtime");
    }
    Ok(())
}

fn ranges_and_lengths_are_checked(rt: &Runtime) -> Result<()> {
    let mut buffer = rt.zeroed::<u32>(4)?;
    assert_error(
        buffer.part(2..5),
        "the range 2..5 is not within a buffer of 4 elements",
    );
    assert_error(buffer.part_mut(5..), "not within");
    assert_error(buffer.part(..=usize::MAX), "not within");
    assert_error(buffer.split_at_mut(5), "not within");
    assert_error(buffer.read_at(4), "not within");
    assert_error(buffer.chunks_mut(0), "chunks of 0 elements");
    assert_error(
        buffer.read_into(&mut [0; 3]),
        "cannot copy 4 elements to a destination of 3",
    );
    assert_error(rt.write(&[1; 5], &mut buffer), "cannot copy 5 elements");
    assert_error(
        rt.copy(&rt.zeroed(3)?, &mut buffer),
        "cannot copy 3 elements",
    );
    Ok(())
}

fn a_buffer_needs_a_known_layout(rt: &Runtime) -> Result<()> {
    assert_error(
        rt.upload(&[Some(1_u32)]),
        "a buffer cannot hold `Option<u32>`",
    );
    Ok(())
}

#[test]
fn an_unknown_back_end_or_device_is_named() {
    assert_error(
        Runtime::new("metal"),
        "unknown back end `metal`: GPUCA_BACKEND and `Runtime::new` take cuda, cpu, check",
    );
    let mut settings = RuntimeSettings::default();
    settings.device = 99;
    assert_error(Runtime::with_settings(settings), "there is no device 99");
}
