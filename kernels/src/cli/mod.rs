//! The `gpuca` command.

mod backend;
mod demo;
#[cfg(unix)]
#[allow(unsafe_code)]
mod endings;
mod files;
mod progress;
mod registry;
mod tpc;

use std::env;
use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use self::demo::Demo;
#[cfg(unix)]
pub use self::endings::Allocator;
use self::tpc::TpcCommand;
use crate::{Error, Result};

const NAME: &str = "gpuca";

const FAILURE: u8 = 1;
/// Also what clap exits with.
const BAD_USAGE: u8 = 2;

/// GPU kernels in plain Rust, and the ALICE TPC reconstruction that is written with them
#[derive(Parser)]
#[command(
    name = NAME,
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
    #[command(display_order = 0)]
    Demo(Demo),
    /// Run a step of the TPC reconstruction from one .npz file to another
    #[command(subcommand, display_order = 100)]
    Tpc(TpcCommand),
}

impl Command {
    fn run(&self) -> Result<()> {
        // Left to its first use, the pool would panic where its threads cannot start.
        let pool = rayon::ThreadPoolBuilder::new().build_global();
        pool.map_err(Error::no_thread)?;
        match self {
            Self::Demo(demo) => demo.run(),
            Self::Tpc(step) => step.run(),
        }
    }
}

fn run() -> Result<ExitCode> {
    #[cfg(unix)]
    endings::watch().map_err(Error::no_thread)?;
    let words: Vec<_> = env::args_os().skip(1).collect();
    if registry::takes(&words) {
        return Ok(gpuca::commands::run(NAME, &words));
    }
    let parser = Arguments::command().subcommands(registry::subcommands());
    let parsed = Arguments::from_arg_matches(&parser.get_matches());
    parsed.unwrap_or_else(|error| error.exit()).command.run()?;
    Ok(ExitCode::SUCCESS)
}

/// Runs the command that the program's arguments name.
pub fn main() -> ExitCode {
    match run() {
        Ok(status) => status,
        Err(error) => {
            let _ = writeln!(io::stderr(), "error: {error}");
            ExitCode::from(if matches!(error, Error::Setting(_)) {
                BAD_USAGE
            } else {
                FAILURE
            })
        }
    }
}

/// Where the command reports on its work.
#[derive(Clone, Copy)]
enum Console {
    Output,
    /// While standard output carries a file.
    Error,
}

impl Console {
    /// Prints a line. A reader that has gone away, such as `head`, is no failure.
    fn say(self, line: impl Display) -> Result<()> {
        let (name, written) = match self {
            Self::Output => ("standard output", writeln!(io::stdout(), "{line}")),
            Self::Error => ("standard error", writeln!(io::stderr(), "{line}")),
        };
        match written {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                Err(Error::unwritable(Path::new(name), error))
            }
            _ => Ok(()),
        }
    }
}
