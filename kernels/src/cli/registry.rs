//! `list`, `emit` and `doctor`. The library parses and runs them, and clap only lists them.

use std::ffi::OsString;

use clap::Command;
use gpuca::commands::COMMANDS;

use super::NAME;

/// Whether the program's arguments are for the library.
pub fn takes(arguments: &[OsString]) -> bool {
    let is_command = |word: &OsString| COMMANDS.iter().any(|command| word == command.name);
    arguments.first().is_some_and(is_command)
}

/// Their entries for `gpuca --help` and `gpuca help COMMAND`.
pub fn subcommands() -> impl Iterator<Item = Command> {
    COMMANDS.into_iter().map(|command| {
        let entry = Command::new(command.name).about(command.summary);
        entry.override_help(command.help(NAME))
    })
}
