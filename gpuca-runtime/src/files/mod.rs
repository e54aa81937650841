//! Writing files, for the library and for the `gpuca` command. Not part of the API.

mod append;
mod destination;
mod draft;

pub use destination::{Destination, Identity};
pub use draft::{Batch, Draft, abandon_drafts};

pub(crate) use append::append_locked;
pub(crate) use draft::is_draft;

use std::fmt::Write;

/// The text as a JSON string, with its quotes.
pub fn json_string(text: &str) -> String {
    let mut quoted = String::from('"');
    for character in text.chars() {
        match character {
            '"' | '\\' => quoted.extend(['\\', character]),
            ..' ' => {
                write!(quoted, "\\u{:04x}", character as u32).expect("a string takes any text")
            }
            _ => quoted.push(character),
        }
    }
    quoted + "\""
}
