//! Columns in numpy's `.npz` files.
//!
//! The reader takes files as people save them: compressed or not, with columns of any numeric type
//! and byte order, and with names in any letter case. The writer replaces its file whole or not at all.

mod element;
mod header;
mod reader;
mod writer;

pub use element::{Element, Number};
pub use reader::{MAX_ENTRIES, NpzReader};
pub use writer::NpzWriter;
