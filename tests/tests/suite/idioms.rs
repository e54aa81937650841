//! Loops, small arrays and divisions as people write them: what they compile to, and that they keep
//! their results and faults.

use gpuca::{Argument, Result, prelude::*, registry::find_kernel};
use gpuca_codegen::Variant;
use gpuca_runtime::backend::LoweredKernel;
use gpuca_tests::{architecture, expect_fault, on_backends};

on_backends!(
    every_idiom_agrees_with_the_cpu,
    a_division_by_an_argument_is_exact,
    a_deferred_check_reports_the_first_bad_index,
    a_store_before_a_fault_is_made
);

struct Idiom;

/// Kernels whose thread `i` computes a `u32` from a slice `x` and a size `n`.
macro_rules! kernels {
    ($list:ident |$i:ident, $n:ident, $x:ident| $($name:ident => $body:expr;)*) => {
        const $list: &[&str] = &[$(concat!("Idiom::", stringify!($name))),*];
        $(
            #[gpuca_kernel(Idiom, $name)]
            #[allow(unused_variables, clippy::needless_range_loop)]
            fn $name($n: usize, $x: &[u32], out: Items<u32>) {
                for ($i, out) in out {
                    *out = $body;
                }
            }
        )*
    };
}

kernels! { COUNTED |i, n, x|
    range => (0..n).map(|k| x[i + k]).sum();
    inclusive => (1..=n).map(|k| x[i + k]).sum();
    signed => (-(n as i32)..=n as i32).map(|k| x[((i + n) as i32 + k) as usize]).sum();
    reversed => (0..n).rev().map(|k| x[i + k]).sum();
    stepped => (i % 4..n).step_by(4).map(|k| x[k]).sum();
    stepped_by_argument => x[i..].iter().step_by(n).sum();
    skipped => x[..n].iter().skip(i % 8).step_by(8).copied().sum();
    zipped => x[..n].iter().zip(&x[i..]).map(|(a, b)| a * b).sum();
    enumerated => x[..n].iter().enumerate().map(|(k, a)| a * x[i + k]).sum();
    chunked => x[..4 * n].chunks_exact(4).map(|four| four[i % 4]).sum();
    windowed => x[i..i + n].windows(2).map(|pair| pair[0] ^ pair[1]).sum();
    clamped => (0..n).map(|k| x[(i + k).saturating_sub(3).min(n - 1)]).sum();
    by_while => { let (mut k, mut sum) = (i % 3, 0); while k < n { sum += x[k]; k += 3; } sum };
}

kernels! { UNROLLED |i, n, x|
    from_fn => std::array::from_fn::<_, 9, _>(|k| x[i + k * n]).into_iter().enumerate().map(|(k, a)| k as u32 * a).sum();
    permuted => { let a = [x[i], x[i + 1], x[i + 2]]; [2, 0, 1].map(|k| a[k]).iter().fold(0, |all, a| 2 * all + a) };
    accumulated => { let mut sums = [0; 4]; for (sum, a) in sums.iter_mut().zip(&x[i..i + 4]) { *sum += a; } sums[1] ^ sums[3] };
    neighbours => [n - 1, 0, 1].into_iter().map(|step| x[i / n * n + (i % n + step) % n]).sum();
}

#[gpuca_fn]
fn is_inner(i: usize) -> bool {
    if i < 4 {
        return false;
    }
    true
}

#[gpuca_fn]
fn taps(i: usize) -> usize {
    if is_inner(i) {
        return 9;
    }
    1
}

// Each would be miscompiled by a pass that overlooked something.
kernels! { TREACHEROUS |i, n, x|
    quotient_in_two_types => { let c = u64::from(x[i]) << (i % 40); if c < 1 << 32 { c as u32 / 10 } else { ((c / 10) >> 8) as u32 } };
    shift_in_two_types => { let c = x[i] * (n as u32); if c < 256 { u32::from((c as u8) >> 4) } else { [1, 2, 3, 4].map(|k| [k; 4]).as_flattened()[c as usize >> 4 & 15] + (c >> 4) } };
    condition_and_its_opposite => {
        let (inside, mut sum) = (x[i] < 50, 0);
        let outside = !inside;
        if inside { sum = 1 } else {
            if outside { sum += 2 }
            if inside { sum += 100 }
        }
        sum
    };
    array_round_a_gather => {
        let mut pair = [i as u32, 1];
        for k in 0..n { pair = [pair[1], x[(x[k] + pair[k & 1]) as usize]]; }
        pair[n & 1]
    };
    count_from_early_returns => (0..taps(i)).map(|k| x[k]).sum();
    swap_before_the_exit => {
        let (mut pair, mut k, mut sum) = ([x[i], 7], 0, 0);
        loop {
            pair = [pair[1], pair[0]];
            if k >= i % 5 { break sum + pair[n & 1]; }
            sum += x[k];
            k += 1;
        }
    };
    divisor_from_a_hash => {
        let wide = (n as u64).wrapping_mul(0xf123_4567_89ab_cdef) | 0xff << 56;
        (1 << 30) / ((wide.wrapping_mul(wide) >> 48) as u32 + 1) + x[i]
    };
    flattened => { let rows = [[x[i], 2], [3, x[0]]]; rows.as_flattened()[3] + rows.as_flattened()[i % 4] };
}

fn usual(name: &str) -> Variant {
    Variant::usual(&LoweredKernel::new(find_kernel(name).unwrap()).unwrap())
}

/// The kernel's own function.
fn body(name: &str) -> String {
    let text = gpuca_cuda::print(&usual(name)).text;
    let (_, body) = text.rsplit_once("GPUCA_FN void ").unwrap();
    body.split_once("extern \"C\"").unwrap().0.to_owned()
}

#[test]
fn a_loop_has_one_exit_no_check_and_no_wide_counter() {
    for name in COUNTED {
        let whole = body(name);
        // Batches of iterations may come first.
        let body = whole.rsplit("#pragma unroll 4").next().unwrap();
        let count = |text| body.matches(text).count();
        let (loops, tests) = (
            count("for (") + count("while ("),
            count("for (; ") + count("while ("),
        );
        assert_eq!(
            [loops, tests + count("break;") + count("goto ")],
            [1, 1],
            "{body}"
        );
        assert!(
            !usual(name).has_checks() && !whole.contains("keep_loop") && !body.contains("+ 1ull"),
            "{body}"
        );
    }
}

#[test]
fn a_small_array_leaves_no_loop_and_no_division() {
    for name in UNROLLED {
        let body = body(name);
        let left = ["for (", "while (", "Array<", " / ", " % ", "fault"];
        assert!(!left.iter().any(|text| body.contains(text)), "{body}");
    }
}

#[test]
#[ignore = "needs NVRTC"]
fn needs_nvrtc_loops_are_unrolled_and_arrays_stay_in_registers() {
    for name in COUNTED.iter().chain(UNROLLED) {
        let ptx = gpuca_cuda::variant_ptx(&usual(name), &architecture()).unwrap();
        assert!(
            !ptx.contains(".local") && !ptx.contains("record_fault"),
            "{name}: {ptx}"
        );
        assert!(
            ptx.matches("ld.global").count() >= 3 || name.ends_with("by_argument"),
            "{name}: {ptx}"
        );
    }
}

/// What the kernel gives, or its fault's text.
fn outcome(
    rt: &Runtime,
    name: &str,
    n: usize,
    x: &[u32],
    items: usize,
) -> Result<Result<Vec<u32>, String>> {
    let (x, mut out) = (rt.upload(x)?, rt.zeroed::<u32>(items)?);
    let arguments = &mut [
        Argument::value(&n),
        Argument::read(&x),
        Argument::write(&mut out),
    ];
    let done = rt.launch(find_kernel(name)?, Grid::items(items), arguments);
    match done.and_then(|()| rt.synchronize()) {
        Ok(()) => Ok(Ok(out.to_vec()?)),
        fault => Ok(Err(expect_fault(fault).message)),
    }
}

fn every_idiom_agrees_with_the_cpu(rt: &Runtime) -> Result<()> {
    let (cpu, x) = (
        Runtime::new("cpu")?,
        Vec::from_iter((0..2500).map(|i| i * 37 % 101)),
    );
    for name in [COUNTED, UNROLLED, TREACHEROUS].concat() {
        // The last two launches have one thread, so that a fault is always the same.
        for (n, len, items) in [
            (1, 2500, 300),
            (7, 2500, 2300),
            (32, 2500, 257),
            (12, 11, 1),
            (12, 13, 1),
        ] {
            let [ours, right] = [rt, &cpu].map(|rt| outcome(rt, name, n, &x[..len], items));
            assert_eq!(ours?, right?, "{name}, {n}, {len}");
        }
    }
    Ok(())
}

#[gpuca_kernel(Idiom, divided)]
fn divided(by: u32, signed_by: i32, x: &[u32], out: Items<[u32; 6]>) {
    for (i, out) in out {
        let (word, short, signed) = (x[i], (x[i] >> 1) as usize, x[i] as i32);
        *out = [
            word / by,
            word % by,
            (short / by as usize) as u32,
            (short % by as usize) as u32,
            (signed / signed_by) as u32,
            signed.rem_euclid(signed_by) as u32,
        ];
    }
}

fn a_division_by_an_argument_is_exact(rt: &Runtime) -> Result<()> {
    assert!(!body("Idiom::divided").contains(" / "));
    let near = |centre: u32| [centre.wrapping_sub(1), centre, centre.wrapping_add(1)];
    for by in [2, 6, 641, 8000, 1 << 16, 1 << 30, 1 << 31, u32::MAX - 1]
        .into_iter()
        .flat_map(near)
    {
        let signed_by = by.min(i32::MAX as u32) as i32;
        let centres = [
            0,
            by,
            by.wrapping_mul(3),
            u32::MAX / by * by,
            (1 << 31) / by * by,
            1 << 31,
        ];
        let x = centres.map(near).concat();
        let (input, mut out) = (rt.upload(&x)?, rt.zeroed(x.len())?);
        Idiom::DIVIDED.run_kernel_call_interface(
            rt,
            Grid::items(x.len()),
            by,
            signed_by,
            &input,
            &mut out,
        )?;
        let right = x.iter().map(|&word| {
            let (short, signed) = (word >> 1, word as i32);
            [
                word / by,
                word % by,
                short / by,
                short % by,
                (signed / signed_by) as u32,
                signed.rem_euclid(signed_by) as u32,
            ]
        });
        assert_eq!(out.to_vec()?, Vec::from_iter(right), "{by}");
    }
    Ok(())
}

kernels! { GATHERING |i, n, x|
    long => (x[0] as usize..n).fold(0, |all, k| all ^ x[x[k % 4] as usize + k]);
    gathered => (x[0] as usize..n).map(|k| x[x[k] as usize] / x[k + 1]).sum();
}

fn a_deferred_check_reports_the_first_bad_index(rt: &Runtime) -> Result<()> {
    for name in GATHERING {
        let body = body(name);
        assert!(body.contains("passed"), "{name}: {body}");
    }
    let run = |x: &[u32], n| outcome(rt, GATHERING[1], n, x, 1);
    let bad_index = |len, index| {
        Err(format!(
            "index out of bounds: the len is {len} but the index is {index}"
        ))
    };
    assert_eq!(run(&[1, 3, 1, 6, 2, 1, 8], 6)?, Ok(vec![6 + 4 + 1]));
    assert_eq!(
        run(&[1, 3, 1, 4_000_000_000, 9, 1, 8], 6)?,
        bad_index(7, 4_000_000_000_u32)
    );
    assert_eq!(
        run(&[1, 3, 0, 9, 2, 1, 8], 6)?,
        Err("attempt to divide by zero".to_owned())
    );
    assert_eq!(run(&[1, 3, 1, 6, 2, 1, 1], 7)?, bad_index(7, 7));
    // The fault does not wait for the end of a long loop.
    assert_eq!(
        outcome(rt, GATHERING[0], 1 << 30, &[1; 5000], 1)?,
        bad_index(5000, 5000)
    );
    Ok(())
}

#[gpuca_kernel(Idiom, three_stores, threads = 1)]
fn three_stores(places: &[u32], out: Scatter<u32>) {
    let [a, b, c] = [places[0], places[1], places[2]].map(|place| place as usize);
    out.set(a, 1);
    out.set(b, 2);
    out.set(c, 3);
}

/// Its three checks share one branch.
fn a_store_before_a_fault_is_made(rt: &Runtime) -> Result<()> {
    let (places, mut out) = (rt.upload(&[1, 9, 2])?, rt.zeroed(3)?);
    let launched =
        Idiom::THREE_STORES.run_kernel_call_interface(rt, Grid::blocks(1), &places, &mut out);
    expect_fault(launched.and_then(|()| rt.synchronize()));
    out.accept_contents()?;
    assert_eq!(out.to_vec()?, [0, 1, 0]);
    Ok(())
}
