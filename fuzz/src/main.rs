//! Compares random functions as rustc compiles them and as a back end runs them.
//!
//! `GPUCA_BACKEND` chooses the back end: `cuda`, `check`, or this program's own `g++`.

mod compare;
mod gxx;
mod inputs;
// A small batch does not use all of it.
#[allow(dead_code)]
mod support;

#[allow(warnings, clippy::all, arithmetic_overflow, unconditional_panic)]
mod generated {
    use crate::{compare::*, inputs::*, support::*};
    use gpuca::prelude::*;

    include!(concat!(env!("OUT_DIR"), "/functions.rs"));
}

use std::process::ExitCode;

use gpuca::prelude::*;
use rayon::prelude::*;

use crate::{generated::GROUPS, inputs::Inputs};

const INPUTS: usize = 128;
const SOURCE: &str = include_str!(concat!(env!("OUT_DIR"), "/functions.rs"));

fn main() -> gpuca::Result<ExitCode> {
    compare::silence_expected_panics();
    let mut rng = fastrand::Rng::with_seed(0);
    let inputs: Vec<_> = (0..INPUTS).map(|_| Inputs::draw(&mut rng)).collect();
    // A runtime for each, since a fault stops all launches of its runtime.
    let findings: Vec<_> = (GROUPS.par_iter())
        .map(|group| group.compare(&Runtime::from_env()?, &inputs))
        .collect();

    let (mut values, mut panics, mut differences, mut errors) = (0, 0, 0, 0);
    for (group, findings) in GROUPS.iter().zip(findings) {
        match findings {
            Ok(findings) => {
                for (number, text) in &findings.differences {
                    let function = SOURCE.lines().nth((number - GROUPS[0].first) as usize);
                    println!("{}\n{text}\n", function.unwrap_or_default());
                }
                values += findings.values;
                panics += findings.panics;
                differences += findings.differences.len();
            }
            Err(error) => {
                println!("the functions from {} did not run: {error}\n", group.first);
                errors += 1;
            }
        }
    }
    let functions: usize = GROUPS.iter().map(|group| group.functions.len()).sum();
    println!(
        "{functions} functions, {values} values and {panics} panics compared: \
         {differences} functions differ, {errors} kernels did not run"
    );
    // Apart from other failures, so that a planted mistake can be seen to be caught.
    Ok(match (errors, differences) {
        (0, 0) => ExitCode::SUCCESS,
        (0, _) => ExitCode::from(3),
        _ => ExitCode::FAILURE,
    })
}
