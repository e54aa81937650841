//! What each pass does to a small kernel: the functions that it changes, before and after.

use gpuca::{prelude::*, registry::find_kernel};
use gpuca_codegen::{Variant, Vectorised};
use gpuca_ir::{FunctionId, Kernel, Module, passes};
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

#[gpuca_kernel(Pass, two_stores, threads = 1)]
fn two_stores(i: usize, out: Scatter<u32>) {
    out.set(i, 1);
    out.set(i / 2, 2);
}

#[gpuca_kernel(Pass, four_loads, threads = 1)]
fn four_loads(first: usize, values: &[u32], out: Scatter<u32>) {
    let mut sum = 0;
    for i in 0..4 {
        sum ^= values[first ^ i];
    }
    out.set(0, sum);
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
fn clears(values: Items<u32>) {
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

fn change(pass: &str, kernel: &str, compile: impl FnOnce(&Kernel)) -> String {
    let kernel = find_kernel(&format!("passes::Pass::{kernel}")).unwrap();
    let trace = passes::trace(|| compile(&LoweredKernel::new(kernel).unwrap()));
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
    ($($pass:ident on $kernel:ident;)*) => {$(
        #[test]
        fn $pass() {
            let compile = |kernel: &Kernel| drop(Variant::usual(kernel));
            insta::assert_snapshot!(change(stringify!($pass), stringify!($kernel), compile));
        }
    )*};
}

snapshots! {
    mark_loops on open_ended;
    fuse_iterators on reversed;
    flatten on long_sum;
    apply_proofs on guarded;
    drop_trusted_checks on guarded;
    count_arrivals on two_barriers;
    merge_equal_functions on two_stores;
    version_loops on four_loads;
    gather_checks on two_loads;
    guard_loops on spins;
}

#[test]
fn vectorise() {
    let compile = |kernel: &Kernel| drop(Vectorised::<()>::new(kernel, [256, 1, 1]));
    insta::assert_snapshot!(change("vectorise", "clears", compile));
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
