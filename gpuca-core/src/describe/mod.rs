//! What the macros say about types and functions, from which `lower` builds the IR.

mod function;
mod plain;
mod types;

pub use function::*;
pub use plain::Plain;
pub use types::*;
