//! Checks that the CUDA back end proves away, and those that it must keep.

use std::cell::Cell;

use gpuca::{Argument, Result, prelude::*, registry::find_kernel};
use gpuca_codegen::{Kind, Packed, Variant, Variants};
use gpuca_runtime::backend::LoweredKernel;
use gpuca_tests::{expect_fault, on_backends};

on_backends!(
    large_launches_fault_as_on_the_cpu,
    a_buffer_may_have_more_than_2_to_the_32_elements;
    cuda
);
on_backends!(the_first_of_neighbouring_checks_is_reported);

const THREADS: u32 = 4;
const BLOCKS: u32 = 3;

struct Indexed;

#[gpuca_fn]
fn raise(value: &mut usize, by: usize) {
    *value += by;
}

/// Kernels that count at indices made of the thread `t`, the block `b` and an argument `n`.
macro_rules! kernels {
    ($list:ident |$t:ident, $b:ident, $n:ident, $hit:ident| $($name:ident { $($body:tt)* })*) => {
        const $list: &[&str] = &[$(concat!("Indexed::", stringify!($name))),*];
        $(
            #[gpuca_kernel(Indexed, $name, threads = 4)]
            #[allow(unused_variables)]
            fn $name(block: &mut Block, $n: usize, counts: Scatter<u32>) {
                let ($t, $b) = (block.thread_index(), block.index_3d()[0]);
                let $hit = |index: usize| counts.atomic_add(index, 1);
                $($body)*
            }
        )*
    };
}

kernels! { PROVABLE |t, b, n, hit|
    row_major { hit(b * n + t); }
    guarded { if 4 * b + t < n { hit(4 * b + t); } }
    interior {
        let x = 4 * b + t;
        if x == 0 || x >= n - 1 { return; }
        hit(x - 1);
        hit(x + 1);
    }
    masked { hit((97 * b + t + 4) & 7); }
    periodic { hit((4 * b + t + n - 1) % n); }
    clamped { hit((10 * b + t).min(n)); }
    signed { let x = t as i32 - 1; if x >= 0 { hit(x as usize + n); } }
    counted { for i in 1..n { hit(i - 1 + t); } }
    reversed { for i in (0..n).rev() { hit(i + b); } }
    stepped { for start in (0..n).step_by(4) { hit(start + t); } }
    strided { let mut i = t; while i < n { hit(i); i += 4; } }
    optional { if let Some(i) = (4 * b + t).checked_sub(2) { hit(i + n); } }
    saturated { hit((4 * b + t).saturating_sub(n)); }
    guarded_late { let x = 4 * b + t; let i = 2 * x + 1; if x < n { hit(i); } }
    through_a_pointer { let mut i = t; raise(&mut i, n); hit(i); }
    by_remainder { let i = 4 * b + t; if i % n > 0 { hit(i - 1); } }
    by_quotient { let i = 4 * b + t; if i / n == 0 { hit(i + n); } }
    unequal { let i = (4 * b + t) % n; hit(if i == n - 1 { i } else { i + 1 }); }
    inclusive { for i in t..=n { hit(i); } }
    enumerated { for (i, _) in (b..n).enumerate() { hit(i); } }
    triangular { for i in 0..n { for j in 0..i { hit(i + j); } } }
    shared_out { for i in (t..n).step_by(4) { hit(i); } }
    from_a_table { for step in [0, 3, 1] { hit(t + step + n); } }
    unreached { if n > 1000 { panic!(); } hit(t); }
}

// Each would lose its check to an analysis that overlooked something.
kernels! { TREACHEROUS |t, b, n, hit|
    wrapping { hit(t.wrapping_sub(1).min(n + 9)); }
    wrapping_32_bits { hit(((t << 32) + 1).wrapping_mul(n) >> 32); }
    truncated { hit((t + 254) as u8 as usize / 16); }
    negative { hit((t as i32 - 1) as usize % 19); }
    long_shift { hit(16usize.wrapping_shr(62 + t as u32)); }
    grown_in_a_loop { let mut i = 0; for _ in 0..n { hit(i); i += 2; } }
    grown_late {
        let (mut i, mut j, mut k) = (0, 0, 0);
        for _ in 0..4 { hit(i); i = j; j = k; k = n; }
    }
    grown_before_continue {
        let mut i = 0;
        for turn in 0..3 { hit(i); if turn == 1 { i = n; continue; } i = 0; }
    }
    kept_from_the_last_turn {
        let mut last = None;
        for i in [n, 0, 0] { if let Some(j) = last { hit(j); } last = Some(i); }
    }
    changed_after_its_test { let mut i = t; if i < 2 { raise(&mut i, n); hit(i); } }
    either_pointer {
        let (mut i, mut j) = (0, 0);
        *(if t == 3 { &mut i } else { &mut j }) = n;
        hit(i);
    }
    moving_pointer {
        let (mut i, mut j) = (0, 0);
        let mut pointers = (&mut j, &mut i);
        for turn in 0..2 { *pointers.0 = turn * n; pointers = (pointers.1, pointers.0); }
        hit(i);
    }
    pointer_in_an_array {
        let (mut i, mut j) = (0, 0);
        let pointers = [&mut j, &mut i];
        *pointers[t % 2] = n;
        hit(i);
    }
    any_element { let mut all = [0; 4]; all[t] = n; hit(all[3]); }
    through_a_slice { let mut all = [0; 2]; all[1..].fill(n); hit(all[1]); }
    in_a_closure { let mut i = 0; (0..n).for_each(|_| i += 1); hit(i); }
    by_an_atomic { let mut i = 0_u32; i.atomic_add(n as u32); hit(i as usize); }
    half_of_an_or { if t < 1 || b < 1 { hit(t + n); } }
    else_of_an_and { if t > 0 && b > 0 { hit(0); } else { hit(t + n); } }
    stale_guard { let mut x = t; let i = x + n; x /= 4; if x < 1 { hit(i); } }
    stale_flag { let mut i = 0; let is_small = i < 1; i += n; if is_small { hit(i); } }
    two_calls { let mut i = 0; raise(&mut i, 0); hit(i); raise(&mut i, n); hit(i); }
    negative_remainder { hit(((t as i32 - 2) % n as i32 + 5) as usize); }
    either_side { if t != 2 { hit(n + t); } }
    second_iteration { let mut i = t; for _ in 0..2 { hit(i); i = n - t; } }
    after_the_loop { let mut i = 0; while i < n { i += 3; } hit(i); }
    skipped_stride { let mut i = 0; for turn in 0..n { if turn != t { i += 2; } hit(i); } }
    wrapped_in_a_test { let i = (t as u32).wrapping_sub(2) as i32; if i < 1 { hit((i + 9) as usize); } }
}

fn lower(name: &str) -> LoweredKernel {
    LoweredKernel::new(find_kernel(name).unwrap()).unwrap()
}

fn text(variant: &Variant) -> Result<String> {
    Ok(gpuca_cuda::print(variant).text)
}

fn with_launch<T>(rows: u32, words: &[u64], ask: impl FnOnce(&Packed) -> T) -> T {
    let arguments: Vec<_> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
    ask(&Packed {
        blocks: [BLOCKS, rows, 1],
        runs: 0..1,
        dynamic_shared_bytes: 0,
        arguments: &arguments,
    })
}

fn count(rt: &Runtime, name: &str, rows: usize, n: usize, len: usize) -> Result<Vec<u32>> {
    let mut counts = rt.zeroed::<u32>(len)?;
    let arguments = &mut [Argument::value(&n), Argument::write(&mut counts)];
    rt.launch(
        find_kernel(name)?,
        Grid::blocks([BLOCKS as usize, rows]),
        arguments,
    )?;
    rt.synchronize()?;
    counts.to_vec()
}

fn least_len(name: &str, n: usize) -> usize {
    let rt = Runtime::new("cpu").unwrap();
    (0..100)
        .find(|&len| count(&rt, name, 1, n, len).is_ok())
        .unwrap()
}

#[test]
fn a_check_is_proved_only_if_it_cannot_fail() {
    for name in PROVABLE.iter().chain(TREACHEROUS) {
        let kernel = lower(name);
        let sizes = [7, 8, 10].map(|n| (n, least_len(name, n)));
        let tailored = |n: usize, len: usize| {
            with_launch(1, &[n as u64, 0, len as u64], |launch| {
                Variant::tailored(&kernel, [THREADS, 1, 1], launch, false)
            })
        };
        let mut variants = vec![Variant::usual(&kernel)];
        for (n, least) in sizes {
            let exact = tailored(n, least);
            assert!(
                least > 1 && !(exact.has_checks() && PROVABLE.contains(name)),
                "{name}, {n}"
            );
            variants.extend([exact, tailored(n, least - 1), tailored(n, 1000)]);
        }
        // Each is also offered the launches that it was not made for.
        for variant in variants.iter().filter(|variant| !variant.has_checks()) {
            for (n, len) in sizes
                .into_iter()
                .flat_map(|(n, least)| (0..least).map(move |len| (n, len)))
            {
                let words = [n as u64, 0, len as u64];
                assert!(
                    !with_launch(1, &words, |launch| variant.serves(launch)),
                    "{name}, {n}, {len}"
                );
            }
        }
        assert!(
            Variant::of(&kernel, Kind::General).unwrap().has_checks(),
            "{name}"
        );
    }
}

#[test]
fn a_launch_gets_only_a_variant_whose_guards_it_keeps() -> Result<()> {
    const MANY_ROWS: u32 = 4096;
    let variants = Variants::new(&lower("Indexed::row_major"), [THREADS, 1, 1], text)?;
    let choose = |rows, n, len| {
        with_launch(rows, &[n, 0, len], |launch| {
            variants
                .choose(launch, &mut Vec::new(), text)
                .unwrap()
                .compiled
        })
    };
    let (usual, general) = (variants.usual(), choose(1, 10, 23));
    assert!(!usual.contains("gpuca::fault(") && usual.contains("i32(n)"));
    assert!(general.contains("gpuca::fault(") && !general.contains("only if"));
    assert_eq!(
        [choose(1, 10, 24), choose(MANY_ROWS, 20, 1 << 30)],
        [usual; 2]
    );
    // The index wraps to 0 in 32 bits, and to 0 in 64 bits for the last block.
    for (rows, n) in [
        (1, 1 << 32),
        (1, 1 << 63),
        (MANY_ROWS, 1 << 32),
        (MANY_ROWS, 1 << 63),
    ] {
        assert!(choose(rows, n, 24).contains("gpuca::fault("), "{rows}, {n}");
    }
    let wide = choose(MANY_ROWS, 1 << 32, 1 << 34);
    assert!(!wide.contains("gpuca::fault(") && !wide.contains("i32(n)"));
    Ok(())
}

#[test]
fn launches_compile_a_bounded_number_of_variants() -> Result<()> {
    let count = Cell::new(0);
    let compile = |_: &Variant| -> Result<()> {
        count.set(count.get() + 1);
        Ok(())
    };
    let variants = Variants::new(&lower("Indexed::clamped"), [THREADS, 1, 1], compile)?;
    let launch = |n: u64, len: u64| {
        with_launch(4096, &[n, 0, len], |launch| {
            variants.choose(launch, &mut Vec::new(), compile).map(drop)
        })
    };
    variants.compile_all(compile)?;
    let ahead = count.get();
    (1..100).try_for_each(|n| launch(n, n + 1))?;
    assert_eq!(count.get(), ahead);
    (0..64 * 64).try_for_each(|both| launch(1 << (both / 64), 1 << (both % 64)))?;
    assert!((ahead + 1..=ahead + 6).contains(&count.get()), "{count:?}");
    Ok(())
}

#[gpuca_kernel(Indexed, last_bytes, threads = 1)]
fn last_bytes(from: &[u32], bytes: Scatter<u8>) {
    bytes.set(from[0] as usize, 1);
    bytes.set(bytes.len() - 1, 2);
}

#[test]
fn only_short_buffers_have_their_length_compared_in_32_bits() -> Result<()> {
    let kernel = lower("Indexed::last_bytes");
    for (len, is_narrow) in [(1 << 30, true), (1 << 32, false)] {
        let tailor = |launch: &Packed| Variant::tailored(&kernel, [1; 3], launch, false);
        let source = text(&with_launch(1, &[0, 1, 0, len], tailor))?;
        assert_eq!(source.contains("32(bytes.len)"), is_narrow, "{source}");
    }
    Ok(())
}

fn a_buffer_may_have_more_than_2_to_the_32_elements(rt: &Runtime) -> Result<()> {
    let (from, mut bytes) = (rt.upload(&[u32::MAX])?, rt.zeroed((1 << 32) + 5)?);
    Indexed::LAST_BYTES.run_kernel_call_interface(rt, Grid::blocks(1), &from, &mut bytes)?;
    assert_eq!(
        bytes.part(u32::MAX as usize..)?.to_vec()?,
        [1, 0, 0, 0, 0, 2]
    );
    Ok(())
}

fn large_launches_fault_as_on_the_cpu(rt: &Runtime) -> Result<()> {
    const ROWS: usize = 4096;
    let cpu = Runtime::new("cpu")?;
    for name in PROVABLE.iter().chain(TREACHEROUS) {
        let least = least_len(name, 10);
        assert_eq!(
            count(rt, name, ROWS, 10, least)?,
            count(&cpu, name, ROWS, 10, least)?
        );
        let [ours, expected] =
            [rt, &cpu].map(|rt| expect_fault(count(rt, name, ROWS, 10, least - 1)));
        // Not the lines: on the CPU, code from a macro has that of the macro's call.
        assert_eq!(ours.message, expected.message, "{name}");
    }
    Ok(())
}

#[gpuca_kernel(Indexed, rounds, threads = 4)]
fn rounds(block: &mut Block<[u32; 4]>, n: usize, values: &[u32]) {
    let t = block.thread_index();
    for round in 0..n {
        block.shared[t] = values[4 * round + t];
        block.sync();
        println!("{}", block.shared[3 - t]);
        block.sync();
    }
}

#[gpuca_kernel(Indexed, late_check, threads = 4)]
fn late_check(block: &mut Block, n: usize) {
    block.sync();
    block.sync();
    for round in 0..n {
        block.sync();
        if block.thread_index() == 0 && round == 5 {
            panic!();
        }
    }
    block.sync();
}

#[test]
fn a_barrier_counts_the_threads_if_one_may_have_stopped_since_the_last() {
    // For each barrier, in order, whether it counts.
    let counting = |name, kind| -> Vec<bool> {
        let source = text(&Variant::of(&lower(name), kind).unwrap()).unwrap();
        let barriers = source.lines().filter(|line| line.contains("__syncthreads"));
        barriers.map(|line| line.contains("_count")).collect()
    };
    assert_eq!(
        counting("Indexed::late_check", Kind::General),
        [true, false, true, true]
    );
    assert_eq!(counting("Indexed::rounds", Kind::General), [true, false]);
    // The first is for threads that found the fault flag raised at their start.
    assert_eq!(
        counting("Indexed::rounds", Kind::Usual),
        [true, false, false]
    );
}

#[gpuca_kernel(Indexed, gathered, threads = 1)]
fn gathered(i: usize, j: usize, values: &[u32], sum: Scatter<u32>) {
    let first = values[i];
    assert!(j != 7, "{i} and {j}");
    let second = values[j];
    sum.set(0, first + second + values[12 / j]);
}

#[test]
fn neighbouring_checks_share_a_branch() {
    let source = text(&Variant::of(&lower("Indexed::gathered"), Kind::General).unwrap()).unwrap();
    let joint = source
        .lines()
        .find(|line| line.contains(" & u32("))
        .unwrap();
    assert!(joint.matches(" & u32(").count() >= 2, "{joint}");
}

fn the_first_of_neighbouring_checks_is_reported(rt: &Runtime) -> Result<()> {
    let (values, mut sum) = (rt.upload(&[1, 2, 3, 4, 5])?, rt.zeroed(1)?);
    let mut run = |i, j| {
        Indexed::GATHERED.run_kernel_call_interface(
            rt,
            Grid::blocks(1),
            i,
            j,
            &values,
            &mut sum,
        )?;
        sum.read_at(0)
    };
    assert_eq!(run(0, 4)?, 10);
    let faults = [(9, 7), (1, 7), (1, 8), (1, 0), (1, 2)].map(|(i, j)| expect_fault(run(i, j)));
    let bad_index = |index| format!("index out of bounds: the len is 5 but the index is {index}");
    let division = "attempt to divide by zero".to_owned();
    let messages = [
        bad_index(9),
        "1 and 7".to_owned(),
        bad_index(8),
        division,
        bad_index(6),
    ];
    assert_eq!(
        faults.each_ref().map(|fault| &fault.message),
        messages.each_ref()
    );
    assert_eq!(
        faults.each_ref().map(|fault| fault.line - faults[0].line),
        [0, 1, 2, 3, 3]
    );
    Ok(())
}
