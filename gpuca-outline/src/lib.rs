//! The *outline* of a function: its structure as S-expressions, with names resolved.
//!
//! gpuca's macros write it into string literals, and its lowering parses them. [`Head`] has the
//! grammar. A [`Mark`] may stand between any two words.

#![forbid(unsafe_code)]

mod grammar;
mod node;
mod text;

pub use grammar::{Head, Operator, keyword};
pub use node::{Node, local_name, variable_name};
pub use text::{Mark, SlotNumber, Writer, parse};
