// Runs the program whose seed is given, or all, and prints a verdict for each.

use gpuca::{Error, Result, Runtime};
use std::{env, panic, process::ExitCode};

const VALUES: [u64; 10] = [0, 1, 2, 3, 4, 5, 7, 300, 0x9e37_79b9_7f4a_7c15, u64::MAX];

struct TestCase {
    seed: u64,
    plain: fn(u64, u64) -> u64,
    annotated: fn(u64, u64) -> u64,
    launch: fn(&Runtime, &[(u64, u64)]) -> Result<Vec<u64>>,
}

macro_rules! programs {
    ($($seed:literal $module:ident)*) => {
        const PROGRAMS: &[TestCase] = &[$(TestCase {
            seed: $seed,
            plain: plain::$module::program::case,
            annotated: annotated::$module::program::case,
            launch: annotated::$module::launch,
        }),*];
    };
}

fn judge(program: &TestCase, rt: &Runtime) -> Result<String> {
    let inputs = VALUES.map(|a| VALUES.map(|b| (a, b))).concat();
    let on_host = |case: fn(u64, u64) -> u64| {
        panic::catch_unwind(|| inputs.iter().map(|&(a, b)| case(a, b)).collect::<Vec<_>>())
    };
    let Ok(expected) = on_host(program.plain) else {
        return Ok("invalid: it panics".to_owned());
    };
    let in_kernel = match (program.launch)(rt, &inputs) {
        Ok(results) => results,
        Err(error @ Error::Compile { .. }) => return Ok(format!("refused: {error}")),
        Err(error @ (Error::Check(_) | Error::Fault(_))) => return Ok(format!("differs: {error}")),
        Err(error) => return Err(error),
    };
    // The attribute may rewrite the host's function too.
    let Ok(called) = on_host(program.annotated) else {
        return Ok("differs: with the attributes, it panics on the host".to_owned());
    };
    let differs = |&i: &usize| [in_kernel[i], called[i]] != [expected[i]; 2];
    Ok(match (0..inputs.len()).find(differs) {
        None => "agrees:".to_owned(),
        Some(i) => format!(
            "differs: case{:?} is {}, but with the attributes {} on the host and {} in a kernel",
            inputs[i], expected[i], called[i], in_kernel[i]
        ),
    })
}

fn main() -> Result<ExitCode> {
    let (wanted, mut status) = (env::args().nth(1), 0);
    let rt = match env::var_os("GPUCA_BACKEND") {
        Some(_) => Runtime::from_env()?,
        None => Runtime::new("check")?,
    };
    for program in PROGRAMS {
        if wanted
            .as_ref()
            .is_none_or(|seed| *seed == program.seed.to_string())
        {
            let verdict = judge(program, &rt)?;
            println!("{} {verdict}", program.seed);
            if verdict.starts_with("differs") {
                status = 3;
            }
        }
    }
    Ok(ExitCode::from(status))
}
