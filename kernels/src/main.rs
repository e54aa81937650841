//! The `gpuca` command.

mod cli;

use std::process::ExitCode;

use clap::{Parser, Subcommand};
use gpuca_kernels::{Error, Result};

use crate::cli::demo::Demo;
use crate::cli::registry::RegistryCommand;
use crate::cli::tpc::TpcCommand;

const FAILURE: u8 = 1;
/// Also what clap exits with.
const BAD_USAGE: u8 = 2;

/// GPU kernels in plain Rust, and the ALICE TPC reconstruction that is written with them
#[derive(Parser)]
#[command(
    name = "gpuca",
    version,
    after_help = "Exit status: 0 for success, 1 for a failed run or bad input, 2 for bad usage."
)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Simulate a frame, run the TPC chain on it, check the round trip, and print the timings
    Demo(Demo),
    #[command(flatten)]
    Registry(RegistryCommand),
    /// Run a step of the TPC reconstruction from one .npz file to another
    #[command(subcommand)]
    Tpc(TpcCommand),
}

impl Command {
    fn run(&self) -> Result<()> {
        match self {
            Self::Demo(demo) => demo.run(),
            Self::Registry(command) => command.run(),
            Self::Tpc(step) => step.run(),
        }
    }
}

fn main() -> ExitCode {
    match Arguments::parse().command.run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::from(if matches!(error, Error::Setting(_)) {
                BAD_USAGE
            } else {
                FAILURE
            })
        }
    }
}
