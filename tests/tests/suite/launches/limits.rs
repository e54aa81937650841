//! A runtime that takes the limits of a smaller card.

use gpuca::{Result, prelude::*};
use gpuca_tests::{assert_error, on_backends};

on_backends!(a_launch_beyond_the_set_limits_is_refused);

struct Large;

#[gpuca_fn]
fn pick(index: usize) -> u32 {
    let mut table = [0; 100];
    table[index] = 1;
    table[0]
}

#[gpuca_kernel(Large, default_kernel, threads = 1)]
fn large(block: &mut Block<[u32; 256]>, out: Scatter<u32>) {
    let mut table = [0; 100];
    table[block.index()] = pick(block.index());
    block.shared[0] = table[0];
    out.set(0, block.shared[0]);
}

fn a_launch_beyond_the_set_limits_is_refused(rt: &Runtime) -> Result<()> {
    let run = |shared: usize, locals: usize, dynamic: usize| {
        let mut settings = rt.settings().clone();
        (settings.shared_limit, settings.local_limit) = (Some(shared), Some(locals));
        let rt = Runtime::with_settings(settings)?;
        assert_eq!(rt.max_shared_bytes(), shared);
        let (grid, mut out) = (Grid::blocks(1).dynamic_shared_bytes(dynamic), rt.zeroed(1)?);
        Large::run_kernel_call_interface(&rt, grid, &mut out)?;
        out.read_at(0)
    };
    assert_eq!(run(2048, 1000, 1024)?, 1);
    assert_error(run(1023, 1000, 0), "`GPUCA_SHARED_LIMIT` allows 1023");
    assert_error(run(2048, 1000, 1025), "`GPUCA_SHARED_LIMIT` allows 2048");
    assert_error(run(2048, 799, 0), "`GPUCA_LOCAL_LIMIT` allows 799");
    Ok(())
}
