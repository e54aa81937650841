//! The `gpuca` command.

mod backend;
mod demo;
mod progress;
mod registry;
mod tpc;

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use self::demo::Demo;
use self::registry::RegistryCommand;
use self::tpc::TpcCommand;
use crate::{Error, Result};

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

/// Runs the command that the program's arguments name.
pub fn main() -> ExitCode {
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

/// Prints a line. A reader that has gone away, such as `head`, is no failure.
fn say(line: impl Display) -> Result<()> {
    match writeln!(io::stdout(), "{line}") {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            let problem = format_args!("cannot be written: {error}");
            Err(Error::file(Path::new("standard output"), problem))
        }
        _ => Ok(()),
    }
}
