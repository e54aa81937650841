//! The descriptions of types and functions that the macros generate, from which `lower` builds the
//! IR.

mod function;
pub(crate) mod intrinsic;
mod plain;
mod shape;
pub(crate) mod slots;
mod types;
mod value;

pub use function::*;
pub(crate) use intrinsic::Intrinsic;
pub use plain::Plain;
pub use shape::*;
pub use types::*;
pub use value::Value;
