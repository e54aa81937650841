//! Plain loops that wait, on the CPU: each ends or is a fault, and no other loop is taken for one.
//!
//! The release tests include this file too.

use gpuca::{
    Argument, Error, Result, RuntimeSettings,
    prelude::*,
    registry::{KernelDescriptor, kernels},
};

const BLOCKS: u32 = 6;

/// Far more turns than a wait takes to count as endless.
const LONG: u32 = 20_000;

/// Each kernel takes two buffers of zeros. Gives the first word of the second.
fn launch(kernel: &'static KernelDescriptor, host_threads: usize) -> Result<u32> {
    let mut settings = RuntimeSettings::default();
    (settings.backend, settings.host_threads) = (Some("cpu".into()), Some(host_threads));
    let rt = Runtime::with_settings(settings)?;
    let [flags, data] = [(); 2].map(|()| rt.zeroed::<u32>(1024));
    let (mut flags, mut data) = (flags?, data?);
    let arguments = &mut [Argument::write(&mut flags), Argument::write(&mut data)];
    rt.launch(kernel, Grid::blocks(BLOCKS as usize), arguments)?;
    data.read_at(0)
}

fn launches_of(class: &str) -> Vec<(&'static KernelDescriptor, Result<u32>)> {
    let mut kernels = kernels();
    kernels.retain(|kernel| kernel.class() == class);
    assert!(kernels.len() > 5, "the class {class} has lost its kernels");
    let launches = |kernel| [1, 3].map(|threads| (kernel, launch(kernel, threads)));
    kernels.into_iter().flat_map(launches).collect()
}

#[test]
fn a_loop_that_cannot_end_is_a_fault() {
    for (kernel, outcome) in launches_of("Endless") {
        let Err(Error::Fault(fault)) = outcome else {
            panic!("{kernel} gave {outcome:?}");
        };
        assert!(fault.message.contains("can never end"), "{fault}");
        let mut lines = include_str!("spins.rs").lines();
        let line = lines.nth(fault.line as usize - 1).unwrap();
        assert!(line.ends_with("// endless"), "{fault}");
    }
}

#[test]
fn a_loop_that_ends_is_left_alone() {
    for (kernel, outcome) in launches_of("Ending") {
        assert_eq!(outcome.unwrap(), BLOCKS * LONG, "{kernel}");
    }
}

#[test]
fn blocks_that_all_run_at_once_meet() -> Result<()> {
    let kernel = gpuca::registry::find_kernel("Endless::grid_barrier")?;
    assert_eq!(launch(kernel, BLOCKS as usize)?, BLOCKS);
    Ok(())
}

struct Endless;

#[gpuca_kernel(Endless, grid_barrier, threads = 1)]
fn grid_barrier(flags: Scatter<'_, u32>, data: Scatter<'_, u32>) {
    flags.atomic_add_acq_rel(0, 1);
    while flags.atomic_load_acquire(0) < BLOCKS {} // endless
    data.atomic_add(0, 1);
}

#[gpuca_kernel(Endless, by_one_thread, threads = 32)]
fn by_one_thread(block: &mut Block, flags: Scatter<'_, u32>, _data: Scatter<'_, u32>) {
    if block.thread_index() == 0 {
        flags.atomic_add(0, 1);
        while flags.atomic_add(0, 0) != block.grid_size() as u32 {} // endless
    }
    block.sync();
}

#[gpuca_kernel(Endless, around_barriers, threads = 4)]
#[rustfmt::skip]
fn around_barriers(block: &mut Block<u32>, flags: Scatter<'_, u32>, _data: Scatter<'_, u32>) {
    loop { // endless
        if block.thread_index() == 0 {
            *block.shared = flags.atomic_load(0);
        }
        block.sync();
        if *block.shared == 1 {
            break;
        }
        block.sync();
    }
}

#[gpuca_kernel(Endless, counting_its_turns)]
#[rustfmt::skip]
fn counting_its_turns(flags: Scatter<'_, u32>, data: Scatter<'_, u32>) {
    let (mut seen, mut turns) = (0, 0);
    while seen == 0 { // endless
        turns += 1;
        data.atomic_add(1, 1);
        seen = flags.get(0);
    }
    data.set(0, turns);
}

#[gpuca_fn]
fn lock(flags: Scatter<'_, u32>) {
    while flags.atomic_compare_exchange(0, 0, 1).is_err() {} // endless
}

#[gpuca_kernel(Endless, never_unlocked, threads = 1)]
fn never_unlocked(flags: Scatter<'_, u32>, _data: Scatter<'_, u32>) {
    lock(flags);
}

#[gpuca_kernel(Endless, by_swaps, threads = 2)]
#[rustfmt::skip]
fn by_swaps(flags: Scatter<'_, u32>, data: Scatter<'_, u32>) {
    let mut is_done = false;
    while !is_done { // endless
        if flags.atomic_swap(0, 1) == 0 {
            data.set(0, data.get(0) + 1);
            is_done = true;
        }
    }
}

#[gpuca_fn]
fn until(condition: impl Fn() -> bool) {
    while !condition() {} // endless
}

#[gpuca_kernel(Endless, for_all_blocks, threads = 1)]
fn for_all_blocks(block: &Block, flags: Scatter<'_, u32>, _data: Scatter<'_, u32>) {
    flags.atomic_store(block.index(), 1);
    until(|| (0..block.grid_size()).all(|other| flags.atomic_load(other) == 1));
}

#[gpuca_kernel(Endless, for_a_later_thread, threads = 64)]
fn for_a_later_thread(block: &mut Block<u32>, _flags: Scatter<'_, u32>, _data: Scatter<'_, u32>) {
    if block.thread_index() == 0 {
        *block.shared = 0;
    }
    block.sync();
    if block.thread_index() == 63 {
        block.shared.atomic_store(1);
    }
    while block.shared.atomic_load() == 0 {} // endless
}

#[gpuca_kernel(Endless, until_a_later_block, threads = 2)]
fn until_a_later_block(block: &mut Block, flags: Scatter<'_, u32>, _data: Scatter<'_, u32>) {
    flags.atomic_store(block.index(), 1);
    block.wait_until(|| flags.atomic_load(BLOCKS as usize - 1) == 1); // endless
}

/// Its closure writes one capture and reads through another, which is no progress.
#[gpuca_kernel(Endless, until_a_value, threads = 256)]
fn until_a_value(block: &mut Block, flags: Scatter<'_, u32>, data: Scatter<'_, u32>) {
    let mut value = 0;
    let has_come = || {
        value = flags.atomic_load(0);
        value != 0
    };
    block.wait_until(has_come); // endless
    data.atomic_add(0, value);
}

/// Each block adds `LONG` to the first word.
struct Ending;

#[gpuca_fn]
fn add_slowly(data: Scatter<'_, u32>) {
    for _ in 0..LONG {
        data.set(0, data.get(0) + 1);
    }
}

#[gpuca_kernel(Ending, under_a_lock, threads = 1)]
fn under_a_lock(flags: Scatter<'_, u32>, data: Scatter<'_, u32>) {
    lock(flags);
    flags.atomic_load_acquire(0);
    add_slowly(data);
    flags.atomic_store_release(0, 0);
}

#[gpuca_kernel(Ending, looking_back, threads = 1)]
fn looking_back(block: &Block, flags: Scatter<'_, u32>, data: Scatter<'_, u32>) {
    while flags.atomic_load_acquire(0) != block.index() as u32 {}
    add_slowly(data);
    flags.atomic_add_acq_rel(0, 1);
}

#[gpuca_kernel(Ending, from_a_queue, threads = 2)]
fn from_a_queue(flags: Scatter<'_, u32>, data: Scatter<'_, u32>) {
    while flags.atomic_add(0, 1) < BLOCKS * LONG {
        data.atomic_add(0, 1);
    }
}

#[gpuca_fn]
fn advance(count: &mut u32) -> bool {
    *count += 1;
    *count < LONG
}

#[gpuca_kernel(Ending, unless_cancelled, threads = 1)]
fn unless_cancelled(flags: Scatter<'_, u32>, data: Scatter<'_, u32>) {
    let mut count = 0;
    while flags.atomic_load(0) == 0 && advance(&mut count) {}
    data.atomic_add(0, count);
}

#[gpuca_kernel(Ending, counting_in_memory, threads = 1)]
fn counting_in_memory(block: &mut Block<u32>, flags: Scatter<'_, u32>, data: Scatter<'_, u32>) {
    let own = block.index();
    while flags.get(own) < LONG {
        *block.shared = flags.get(own);
        flags.set(own, *block.shared + 1);
    }
    data.atomic_add(0, flags.get(own));
}

/// It writes only constants, but each turn elsewhere.
#[gpuca_kernel(Ending, to_a_fixed_point, threads = 1)]
fn to_a_fixed_point(flags: Scatter<'_, u32>, data: Scatter<'_, u32>) {
    let mut has_changed = true;
    while has_changed {
        has_changed = false;
        for i in 0..flags.len() {
            if flags.atomic_load(i) == 0 {
                flags.atomic_store(i, 1);
                has_changed = true;
                break;
            }
        }
    }
    data.atomic_add(0, LONG);
}

#[gpuca_kernel(Ending, retrying, threads = 1)]
fn retrying(_flags: Scatter<'_, u32>, data: Scatter<'_, u32>) {
    for _ in 0..LONG {
        loop {
            let old = data.atomic_load(0);
            if data.atomic_compare_exchange(0, old, old + 1).is_ok() {
                break;
            }
        }
    }
}

#[gpuca_kernel(Ending, until_a_timeout, threads = 1)]
fn until_a_timeout(block: &mut Block, flags: Scatter<'_, u32>, data: Scatter<'_, u32>) {
    let mut count = 0;
    block.wait_until(|| {
        count += 1;
        count == LONG || flags.atomic_load(0) != 0
    });
    data.atomic_add(0, count);
}

/// The first thread can only wait, but for one whose wait ends by itself.
#[gpuca_kernel(Ending, until_a_count, threads = 2)]
fn until_a_count(block: &mut Block, flags: Scatter<'_, u32>, data: Scatter<'_, u32>) {
    let (count, done) = (2 * block.index(), 2 * block.index() + 1);
    if block.thread_index() == 0 {
        block.wait_until(|| flags.atomic_load(done) == 1);
    } else {
        block.wait_until(|| flags.atomic_add(count, 1) == LONG);
        flags.atomic_store(done, 1);
        data.atomic_add(0, LONG);
    }
}

#[test]
fn the_checker_lets_a_wait_end_by_itself() -> Result<()> {
    let rt = Runtime::new("check")?;
    for name in ["Ending::until_a_timeout", "Ending::until_a_count"] {
        let (mut flags, mut data) = (rt.zeroed::<u32>(2)?, rt.zeroed::<u32>(1)?);
        let arguments = &mut [Argument::write(&mut flags), Argument::write(&mut data)];
        rt.launch(
            gpuca::registry::find_kernel(name)?,
            Grid::blocks(1),
            arguments,
        )?;
        assert_eq!(data.read_at(0)?, LONG);
    }
    Ok(())
}
