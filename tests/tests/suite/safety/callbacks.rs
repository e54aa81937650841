//! The user's code, where the library calls it, panics or calls back in.

use gpuca::{Result, prelude::*};
use gpuca_tests::{expect_fault, on_backends};
use std::{
    fmt,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Mutex,
};

on_backends!(
    a_runtime_goes_on_after_a_panic_in_a_callback,
    a_panic_in_a_collective_is_a_fault,
);
on_backends!(a_kernel_cannot_use_a_runtime; cpu);

fn assert_panics<R>(work: impl FnOnce() -> R) {
    assert!(catch_unwind(AssertUnwindSafe(work)).is_err());
}

fn a_runtime_goes_on_after_a_panic_in_a_callback(rt: &Runtime) -> Result<()> {
    let mut buffer = rt.upload(&[1_u32])?;
    assert_panics(|| {
        rt.record_graph(|| {
            rt.fill(&mut buffer, 2)?;
            panic!("while recording")
        })
    });
    assert_eq!(buffer.to_vec()?, [1]);

    rt.start_profile()?;
    assert_panics(|| rt.step("broken", || rt.time(|| panic!("while timing"))));
    let kernel = Callback::OPERATOR.descriptor();
    assert_panics(|| rt.compile(&[kernel; 3], |_| panic!("while compiling")));
    rt.fill(&mut buffer, 3)?;
    let steps = rt.finish_profile()?.summary();
    assert_eq!((&*steps[0].name, steps[0].bytes), ("broken", 0));

    assert_eq!(buffer.to_vec()?, [3]);
    drop(buffer);
    assert_eq!(rt.memory_usage().in_use, 0);
    Ok(())
}

struct Callback;

#[gpuca_kernel(Callback, operator, threads = 40)]
fn operator(block: &mut Block, limit: usize, totals: Items<usize>) {
    let total = block.reduce(1, |left: usize, right: usize| {
        assert!(left + right <= limit, "the sum is too large");
        left + right
    });
    for (_, own) in totals {
        *own = total;
    }
}

/// On the CPU, the other threads are suspended then, and hold borrows.
fn a_panic_in_a_collective_is_a_fault(rt: &Runtime) -> Result<()> {
    let mut totals = rt.zeroed(80)?;
    Callback::OPERATOR.run_kernel_call_interface(rt, Grid::items(80), 39, &mut totals)?;
    assert_eq!(
        expect_fault(rt.synchronize()).message,
        "the sum is too large"
    );
    Callback::OPERATOR.run_kernel_call_interface(rt, Grid::items(80), 40, &mut totals)?;
    assert_eq!(totals.to_vec()?, [40; 80]);
    Ok(())
}

/// Formatting it launches a kernel. Only the CPU runs a `Debug` that is written by hand.
#[derive(Clone, Copy, DeviceType)]
struct Trapdoor;

static BEHIND_THE_TRAPDOOR: Mutex<Vec<Runtime>> = Mutex::new(Vec::new());

impl fmt::Debug for Trapdoor {
    fn fmt(&self, _: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rt = BEHIND_THE_TRAPDOOR.lock().unwrap().pop().unwrap();
        Callback::INNER
            .run_kernel_call_interface(&rt, Grid::blocks(1))
            .map_err(|_| fmt::Error)
    }
}

#[gpuca_kernel(Callback, inner)]
fn inner() {}

#[gpuca_kernel(Callback, outer, threads = 1)]
fn outer(trapdoor: Trapdoor) {
    print!("{trapdoor:?}");
}

/// On its own runtime that would hang, and on another a thread would have two blocks.
fn a_kernel_cannot_use_a_runtime(rt: &Runtime) -> Result<()> {
    for inner in [rt.clone(), Runtime::new("cpu")?] {
        BEHIND_THE_TRAPDOOR.lock().unwrap().push(inner.clone());
        Callback::OUTER.run_kernel_call_interface(rt, Grid::blocks(1), Trapdoor)?;
        assert_eq!(
            expect_fault(rt.synchronize()).message,
            "a kernel cannot use a runtime"
        );
    }
    Ok(())
}
