//! Compares random functions as rustc compiles them and as a back end runs them.
//!
//! `GPUCA_BACKEND` chooses the back end: `cuda`, `check`, or this program's own `g++`. With
//! `proofs` it runs nothing, and tests what the CUDA back end proves of launches.

mod compare;
mod gxx;
mod inputs;
mod proofs;
// A small batch does not use all of it.
#[allow(dead_code)]
mod support;

#[allow(warnings, clippy::all, arithmetic_overflow, unconditional_panic)]
mod generated {
    use crate::{compare::*, inputs::*, support::*};
    use gpuca::prelude::*;

    include!(concat!(env!("OUT_DIR"), "/functions.rs"));
}

use std::{env, process::ExitCode};

use gpuca::prelude::*;
use rayon::prelude::*;

use crate::{generated::GROUPS, inputs::Inputs};

const EDGE_INPUTS: usize = 128;
const SMALL_INPUTS: usize = 64;
const SOURCE: &str = include_str!(concat!(env!("OUT_DIR"), "/functions.rs"));

fn main() -> gpuca::Result<ExitCode> {
    compare::silence_expected_panics();
    let mut rng = fastrand::Rng::with_seed(0);
    let mut inputs: Vec<_> = (0..EDGE_INPUTS).map(|_| Inputs::draw(&mut rng)).collect();
    inputs.extend((0..SMALL_INPUTS).map(|_| Inputs::draw_small(&mut rng)));
    let tests_proofs = env::var("GPUCA_BACKEND").is_ok_and(|name| name == "proofs");
    // A runtime for each, since a fault stops all launches of its runtime.
    let findings: Vec<_> = (GROUPS.par_iter())
        .map(|group| match tests_proofs {
            true => group.refute_proofs(&inputs),
            false => group.compare(&Runtime::from_env()?, &inputs),
        })
        .collect();

    let (mut values, mut panics, mut differences, mut errors) = (0, 0, 0, 0);
    for (group, findings) in GROUPS.iter().zip(findings) {
        match findings {
            Ok(findings) => {
                for (number, text) in &findings.differences {
                    let start = format!("fn function_{number}(");
                    let function = SOURCE.lines().find(|line| line.contains(&start));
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
