//! What the macros say about types and functions, from which `lower` builds the IR.

mod function;
pub(crate) mod intrinsic;
#[allow(unsafe_code)]
mod plain;
pub(crate) mod slots;
#[allow(unsafe_code)]
mod types;
mod value;

pub use function::*;
pub(crate) use intrinsic::Intrinsic;
pub use plain::Plain;
pub use types::*;
pub use value::Value;
