//! What the macros say about types and functions, from which `lower` builds the IR.

mod function;
mod plain;
pub mod shadow;
mod types;
mod value;

pub use function::*;
pub use plain::Plain;
pub use types::*;
pub use value::Value;
