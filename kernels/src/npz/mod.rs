//! Columns in numpy's `.npz` files.
//!
//! The reader takes files as people save them: compressed or not, with columns of any numeric type
//! and byte order, and with names in any letter case. The writer replaces its file whole or not at all.

mod column;
mod element;
mod header;
mod reader;
mod shared_file;
mod writer;

pub(crate) use element::Element;
pub use reader::NpzReader;
pub use writer::NpzWriter;

/// The most entries that a column may have, so that every index fits an `i32`.
pub const MAX_ENTRIES: usize = i32::MAX as usize;
