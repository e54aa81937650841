//! Faults name the same line and thread in either variant.

use super::{Words, launch, runs_in_loops};
use gpuca::{Error, Result, prelude::*, registry::find_kernel};

struct Faulty;

/// Checks the variant, and the fault's block, thread and message. Its line ends in `// name`.
#[track_caller]
fn assert_fault(name: &str, in_loops: bool, place: (u32, [u32; 3]), message: &str) -> Result<()> {
    let kernel = find_kernel(&format!("Faulty::{name}"))?;
    assert_eq!(runs_in_loops(kernel)?, in_loops);
    let Err(Error::Fault(fault)) = launch("cpu", kernel) else {
        panic!("{name} does not fault")
    };
    let line = include_str!("faults.rs")
        .lines()
        .nth(fault.line as usize - 1);
    assert!(
        line.is_some_and(|line| line.ends_with(&format!("// {name}"))),
        "{fault}"
    );
    assert_eq!(
        (&*fault.file, (fault.block[0], fault.thread)),
        (file!(), place)
    );
    assert_eq!(fault.message, message);
    Ok(())
}

#[gpuca_kernel(Faulty, bad_index, threads = (8, 8))]
fn bad_index(block: &mut Block<Words>, n: usize, input: &[u32], output: Scatter<'_, u32>) {
    let t = block.thread_index();
    for round in 0..n {
        block.sync();
        block.shared[t] = input[t + 245 * round + block.index() * 2]; // bad_index
    }
    output.set(block.index() * 64 + t, block.shared[t]);
}

#[test]
fn a_fault_in_a_loop_names_its_thread() -> Result<()> {
    let message = "index out of bounds: the len is 1024 but the index is 1024";
    assert_fault("bad_index", true, (0, [4, 5, 0]), message)
}

#[gpuca_kernel(Faulty, bad_bound, threads = 64)]
fn bad_bound(block: &mut Block<Words>, n: usize, _input: &[u32], output: Scatter<'_, u32>) {
    output.set(block.index() * 64 + block.thread_index(), 1);
    let rounds = n / (1 - block.index() % 2); // bad_bound
    for _ in 0..rounds {
        block.sync();
    }
}

#[test]
fn a_fault_of_all_threads_names_the_first() -> Result<()> {
    assert_fault("bad_bound", true, (1, [0; 3]), "attempt to divide by zero")
}

#[gpuca_kernel(Faulty, early_return, threads = 64)]
fn early_return(block: &mut Block<Words>, n: usize, _input: &[u32], output: Scatter<'_, u32>) {
    if block.thread_index() < n {
        return;
    }
    block.sync(); // early_return
    output.set(block.index() * 64 + block.thread_index(), 1);
}

#[test]
fn a_barrier_that_some_threads_miss_is_still_a_fault() -> Result<()> {
    let message = "only 59 of 64 threads reach this barrier or collective";
    assert_fault("early_return", false, (0, [5, 0, 0]), message)
}

#[gpuca_kernel(Faulty, bad_operator, threads = 64)]
fn bad_operator(block: &mut Block<Words>, n: usize, _input: &[u32], output: Scatter<'_, u32>) {
    let divisor = block.warp_index() ^ 1;
    let word = block.warp_reduce(n, |left, right| (left + right) / divisor); // bad_operator
    output.set(block.global_index(), word as u32);
}

#[test]
fn a_fault_in_an_operator_names_the_last_thread() -> Result<()> {
    assert_fault(
        "bad_operator",
        true,
        (0, [63, 0, 0]),
        "attempt to divide by zero",
    )
}

#[gpuca_kernel(Faulty, bad_source, threads = 64)]
fn bad_source(block: &mut Block<Words>, n: usize, input: &[u32], output: Scatter<'_, u32>) {
    let word = block.broadcast(input[0], 20 * n); // bad_source
    output.set(block.global_index(), word);
}

#[test]
fn a_fault_in_a_collective_has_the_line_of_its_call() -> Result<()> {
    let message = "cannot broadcast from thread 100 in a block of 64";
    assert_fault("bad_source", true, (0, [0; 3]), message)
}
