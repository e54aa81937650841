//! Panics and prints say on every back end what they say on the host.

use gpuca::{Result, prelude::*};
use gpuca_tests::{assert_error, expect_fault, on_backends};
use std::process::Command;

on_backends!(
    each_panic_has_the_hosts_text_and_line,
    indirect_recursion_is_an_error,
    println_formats_as_on_the_host
);

#[derive(Clone, Copy, Debug, DeviceType)]
enum Problem {
    TooLarge { by: u32 },
    Odd(i8, bool),
}

#[gpuca_fn]
#[track_caller]
fn insist(holds: bool) {
    assert!(holds, "it does not hold");
}

const FIRST_LINE: u32 = line!() + 6;

#[gpuca_fn]
#[rustfmt::skip]
fn fail(case: u32, values: &[i32], n: usize) -> i32 {
    match case {
        0 => values[n],
        1 => values[1..n][0],
        2 => values[n..][0],
        3 => values[n - 7..1][0],
        4 => values[0] / values[1],
        5 => values[0] % values[1],
        6 => values[0] / values[2],
        7 => values[0] % values[2],
        8 => *values.get(n).unwrap(),
        9 => values[0].checked_neg().expect("no opposite"),
        10 => Err::<i32, _>(Problem::TooLarge { by: n as u32 }).unwrap(),
        11 => { assert_eq!(values[1], values[2]); 0 }
        12 => { assert_ne!(values, values, "twice {n}"); 0 }
        13 => { assert!(n < 4 && values[1] == 0); 0 }
        14 => panic!("{n:>4} {:.2} {:#x} {problem:?} {{}}", 0.126_f32, values[2], problem = Some(Problem::Odd(-3, true))),
        15 => unreachable!("case {}", case),
        16 => todo!(),
        17 => panic!(),
        18 => { insist(n == 0); 0 }
        _ => { debug_assert!(n == 0, "only in debug builds"); unimplemented!() }
    }
}

struct Fail;

#[gpuca_kernel(Fail, default_kernel, threads = 1)]
fn kernel(case: u32, values: &[i32], n: usize, out: Scatter<i32>) {
    out.set(0, fail(case, values, n));
}

fn each_panic_has_the_hosts_text_and_line(rt: &Runtime) -> Result<()> {
    let values = [i32::MIN, 0, -1];
    let (input, mut out) = (rt.upload(&values)?, rt.zeroed(1)?);
    for case in 0..20 {
        let payload = std::panic::catch_unwind(|| fail(case, &values, 9)).unwrap_err();
        let text = payload
            .downcast_ref::<String>()
            .map(String::as_str)
            .or(payload.downcast_ref::<&str>().copied());
        Fail::run_kernel_call_interface(rt, Grid::blocks(1), case, &input, 9, &mut out)?;
        let fault = expect_fault(rt.synchronize());
        assert_eq!(
            (Some(&*fault.message), &*fault.file, fault.line),
            (text, file!(), FIRST_LINE + case)
        );
    }
    Ok(())
}

#[gpuca_fn]
fn is_even(n: u32) -> bool {
    n == 0 || is_odd(n - 1)
}

#[gpuca_fn]
fn is_odd(n: u32) -> bool {
    n != 0 && is_even(n - 1)
}

/// Generic, so that it is not among the registered kernels, which must all compile.
struct Parity;

#[gpuca_kernel(Parity, default_kernel)]
fn parity<const START: u32>(out: Items<u8>) {
    for (_, out) in out {
        *out = is_even(START) as u8;
    }
}

fn indirect_recursion_is_an_error(rt: &Runtime) -> Result<()> {
    let launch = Parity::run_kernel_call_interface::<4>(rt, Grid::items(1), &mut rt.zeroed(1)?);
    assert_error(launch, "`is_even` calls `is_odd` calls `is_even`");
    Ok(())
}

struct Talk;

#[gpuca_kernel(Talk, default_kernel, threads = 1)]
fn talk(values: &[f32], mark: char) {
    let (first, name) = (values[0], "gpuca");
    print!("<{name:>7}|{first:+08.3}|{first:e}|");
    println!(
        "{:?}|{:?}|{mark}|{:04b}|{:?}>",
        values,
        (1_u8, [true, false], ()),
        5,
        Problem::TooLarge { by: 2 }
    );
    eprintln!("<{0} {0:?}>", values[1]);
}

const SPEAKER: &str = "GPUCA_TEST_SPEAKER";

/// Does the printing, in the process that the test below starts to read its output.
#[test]
#[ignore = "run by `println_formats_as_on_the_host`"]
fn speak() -> Result<()> {
    let rt = Runtime::new(&*std::env::var(SPEAKER).unwrap_or("cpu".into()))?;
    Talk::run_kernel_call_interface(&rt, Grid::blocks(1), &rt.upload(&[1.5, 2.0])?, 'é')?;
    rt.synchronize()
}

fn println_formats_as_on_the_host(rt: &Runtime) -> Result<()> {
    let mut child = Command::new(std::env::current_exe().unwrap());
    let output = child
        .args(["panics::speak", "--exact", "--ignored", "--nocapture"])
        .env(SPEAKER, rt.backend())
        .output()
        .unwrap();
    let (out, errors) = (
        String::from_utf8_lossy(&output.stdout),
        String::from_utf8_lossy(&output.stderr),
    );
    let line =
        "<  gpuca|+001.500|1.5e0|[1.5, 2.0]|(1, [true, false], ())|é|0101|TooLarge { by: 2 }>\n";
    assert_eq!(
        (
            out.matches(line).count(),
            errors.matches("<2 2.0>\n").count()
        ),
        (1, 1),
        "{out}{errors}"
    );
    Ok(())
}
