//! What each pass does to a small kernel: the functions that it changes, before and after.

use gpuca::{prelude::*, registry::find_kernel};
use gpuca_codegen::{Kind, Variant};
use gpuca_ir::{FunctionId, Module, passes};
use gpuca_runtime::backend::LoweredKernel;

struct Pass;

#[gpuca_kernel(Pass, reversed, threads = 1)]
fn reversed(n: u32, out: Scatter<u32>) {
    for i in (0..n).rev() {
        out.set(0, i);
    }
}

#[gpuca_kernel(Pass, open_ended, threads = 1)]
fn open_ended(n: u32, out: Scatter<u32>) {
    for i in n.. {
        out.set(1, i);
    }
}

macro_rules! long_sum {
    ($($term:tt)*) => {
        #[gpuca_kernel(Pass, long_sum, threads = 1)]
        fn long_sum(x: f32, out: Scatter<f32>) {
            out.set(0, x $(+ $term + $term + $term + $term + $term + $term + $term + $term)*);
        }
    };
}
long_sum!(1.0 2.0 3.0 4.0 5.0 6.0 7.0 8.0 9.0);

#[gpuca_kernel(Pass, guarded, threads = 1)]
fn guarded(i: u8, table: &[u32], out: Scatter<u32>) {
    let i = i as usize;
    if i < 4 {
        out.set(0, [2, 3, 5, 7][i] + table[i]);
    }
}

#[gpuca_kernel(Pass, two_barriers, threads = 64)]
fn two_barriers(block: &mut Block, n: u32) {
    assert!(n > 0);
    block.sync();
    block.sync();
}

#[gpuca_kernel(Pass, weighted, threads = 1)]
fn weighted(x: u32, out: Scatter<u32>) {
    out.set(0, [2, 3].into_iter().map(|weight| weight * x).sum());
}

#[gpuca_kernel(Pass, backwards, threads = 1)]
fn backwards(values: &[u32], out: Scatter<u32>) {
    out.set(0, values.iter().rev().fold(0, |all, one| all ^ one));
}

#[gpuca_kernel(Pass, forwards, threads = 1)]
fn forwards(values: &[u32], out: Scatter<u32>) {
    out.set(0, values.iter().fold(0, |all, one| all ^ one));
}

#[gpuca_kernel(Pass, doubled, threads = 1)]
fn doubled(n: u32, out: Scatter<u32>) {
    let double = if n < 9 { Some(2 * n) } else { None };
    match double {
        Some(double) => out.set(0, double),
        None => out.set(1, n),
    }
}

#[gpuca_kernel(Pass, looks_up, threads = 1)]
fn looks_up(i: usize, out: Scatter<u32>) {
    let primes = [2, 3, 5, 7];
    out.set(0, primes[i % 4]);
}

#[gpuca_kernel(Pass, two_loads, threads = 1)]
fn two_loads(i: usize, j: usize, values: &[u32], out: Scatter<u32>) {
    out.set(0, values[i] ^ values[j]);
}

#[gpuca_kernel(Pass, spins, threads = 1)]
fn spins(mut n: u32, flag: Scatter<u32>) {
    while flag.atomic_load(0) == 0 {}
    while n != 1 {
        n ^= n << 1;
    }
}

#[gpuca_kernel(Pass, clears)]
fn clears(values: Items<u64>) {
    for (_, value) in values {
        *value = 0;
    }
}

/// Without the numbers of functions, which shift where a pass adds or removes one.
fn functions(module: &Module) -> Vec<String> {
    let print = |id| {
        let text = module.print_function(FunctionId(id));
        let mut pieces = text.split('@');
        let first = pieces.next().unwrap().to_owned();
        pieces.fold(first, |all, piece| {
            all + piece.trim_start_matches(char::is_numeric)
        })
    };
    (0..module.functions.len() as u32).map(print).collect()
}

fn change(pass: &str, kernel: &str, kind: Kind) -> String {
    let kernel = find_kernel(&format!("passes::Pass::{kernel}")).unwrap();
    let trace = passes::trace(|| drop(Variant::of(&LoweredKernel::new(kernel).unwrap(), kind)));
    let at = trace.iter().position(|(name, _)| *name == pass).unwrap();
    let [mut before, mut after] = [at - 1, at].map(|at| functions(&trace[at].1));
    before.retain(|function| {
        let kept = after.iter().position(|other| other == function);
        kept.map(|index| after.remove(index)).is_none()
    });
    assert!(!before.is_empty(), "`{pass}` changes nothing");
    format!(
        "// Before\n{}\n// After\n{}",
        before.concat(),
        after.concat()
    )
}

macro_rules! snapshots {
    ($($pass:ident on $kind:ident $kernel:ident;)*) => {$(
        #[test]
        fn $pass() {
            insta::assert_snapshot!(change(stringify!($pass), stringify!($kernel), Kind::$kind));
        }
    )*};
}

snapshots! {
    mark_loops on Usual open_ended;
    fuse_iterators on Usual reversed;
    flatten on Usual long_sum;
    simplify on Usual weighted;
    thread_jumps on Usual doubled;
    prove on Usual guarded;
    narrow_locals on Usual backwards;
    coarsen on Coarsened clears;
    batch_loops on Usual forwards;
    make_tables on Usual looks_up;
    count_arrivals on General two_barriers;
    gather_checks on General two_loads;
    nest on Usual backwards;
    guard_loops on Usual spins;
}

#[test]
fn the_validator_runs_in_tests() {
    assert!(
        passes::is_validating(),
        "`.cargo/config.toml` sets GPUCA_VALIDATE=1"
    );
    let broken = std::panic::catch_unwind(|| passes::after("nothing", &Module::default()));
    assert!(broken.is_err());
}
