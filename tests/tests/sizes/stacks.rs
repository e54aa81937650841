//! Large locals, large tables, and many threads that wait at once.

use gpuca::{Result, RuntimeSettings, prelude::*};
use gpuca_tests::{assert_error, on_backends};
use std::thread;

on_backends!(large_locals_fit, large_tables_are_read; cpu, check);
on_backends!(too_large_a_table_is_refused);

const WORDS: usize = 30_000;

/// A debug build copies the array at each step.
#[gpuca_fn]
fn churn(seed: u32) -> u32 {
    let squares = std::array::from_fn::<_, WORDS, _>(|i| i as u32 ^ seed).map(|word| word % 7);
    squares[seed as usize]
}

struct Locals;

#[gpuca_kernel(Locals, on_fibers, threads = 2)]
fn on_fibers(block: &mut Block, values: Items<u32>) {
    for (_, value) in values {
        *value = churn(*value) + *value;
    }
    block.sync();
}

#[gpuca_kernel(Locals, alone)]
fn alone(values: Items<u32>) {
    for (_, value) in values {
        *value += churn(*value) + 1;
    }
}

fn large_locals_fit(rt: &Runtime) -> Result<()> {
    let mut values = rt.upload(&[3, 4])?;
    Locals::ON_FIBERS.run_kernel_call_interface(rt, Grid::items(2), &mut values)?;
    let on_a_small_stack = thread::Builder::new().stack_size(512 << 10);
    let launch = || Locals::ALONE.run_kernel_call_interface(rt, Grid::items(2), &mut values);
    thread::scope(|scope| on_a_small_stack.spawn_scoped(scope, launch).unwrap().join()).unwrap()?;
    assert_eq!(values.to_vec()?, [4, 5]);
    Ok(())
}

static STATIC: [u64; 1 << 20] = [3; 1 << 20];
#[allow(clippy::large_const_arrays)]
const CONST: [u64; 1 << 19] = [4; 1 << 19];
static HUGE: [u8; 1 << 25] = [0; 1 << 25];

struct Tables;

#[gpuca_kernel(Tables, large, threads = 2)]
fn large(values: Items<u64>) {
    for (i, value) in values {
        *value = STATIC[i] * CONST[i] + CONST[7];
    }
}

#[gpuca_kernel(Tables, huge)]
fn huge(values: Items<u8>) {
    for (i, value) in values {
        *value = HUGE[i];
    }
}

fn large_tables_are_read(rt: &Runtime) -> Result<()> {
    let mut values = rt.zeroed(2)?;
    Tables::LARGE.run_kernel_call_interface(rt, Grid::items(2), &mut values)?;
    assert_eq!(values.to_vec()?, [16, 16]);
    Ok(())
}

fn too_large_a_table_is_refused(rt: &Runtime) -> Result<()> {
    let launch = Tables::HUGE.run_kernel_call_interface(rt, Grid::items(1), &mut rt.zeroed(1)?);
    assert_error(launch, "the limit for a constant is 16777216");
    Ok(())
}

struct Count;

#[gpuca_kernel(Count, default_kernel, threads = 1024)]
fn count(block: &mut Block, counts: Scatter<u32>) {
    let all = block.sum(1_u32);
    if block.thread_index() == 0 {
        counts.set(block.index(), all);
    }
}

#[test]
fn many_runtimes_share_the_mappings_of_the_process() -> Result<()> {
    const BLOCKS: usize = 200;
    let run = || {
        let mut settings = RuntimeSettings::default();
        (settings.backend, settings.host_threads) = (Some("cpu".into()), Some(16));
        let rt = Runtime::with_settings(settings)?;
        let mut counts = rt.zeroed(BLOCKS)?;
        Count::run_kernel_call_interface(&rt, Grid::blocks(BLOCKS), &mut counts)?;
        counts.to_vec()
    };
    for runtime in [(); 8].map(|()| thread::spawn(run)) {
        assert_eq!(runtime.join().unwrap()?, [1024; BLOCKS]);
    }
    Ok(())
}

/// Runs itself again in a process with less address space than the deepest kernel's stack takes.
#[test]
#[cfg(target_os = "linux")]
fn little_address_space_is_enough_or_an_error() -> Result<()> {
    use std::{env, process::Command};
    const MARK: &str = "GPUCA_TEST_CONFINED";
    if env::var_os(MARK).is_none() {
        let output = Command::new("sh")
            .args(["-c", r#"ulimit -v 250000 && exec "$@""#, "sh"])
            .arg(env::current_exe().unwrap())
            .args([thread::current().name().unwrap(), "--exact"])
            .envs([
                (MARK, "1"),
                ("GPUCA_THREADS", "1"),
                ("MALLOC_ARENA_MAX", "1"),
            ])
            .output()
            .unwrap();
        assert!(output.status.success(), "{output:?}");
        return Ok(());
    }
    let rt = Runtime::new("cpu")?;
    let mut values = rt.upload(&[3])?;
    Locals::ALONE.run_kernel_call_interface(&rt, Grid::items(1), &mut values)?;
    assert_eq!(values.to_vec()?, [4]);

    let mut ballast = Vec::with_capacity(256);
    let reserve = || {
        let mut bytes = Vec::<u8>::new();
        bytes.try_reserve_exact(1 << 20).ok().map(|()| bytes)
    };
    ballast.extend(std::iter::from_fn(reserve));
    ballast.truncate(ballast.len() - 2);
    let launch = Locals::ON_FIBERS.run_kernel_call_interface(&rt, Grid::items(1), &mut values);
    drop(ballast);
    assert_error(launch, "no address space");
    Ok(())
}
