//! Builds the IR of a kernel from its description.

use crate::{describe::Function, ir::Module};

/// The IR of a kernel and of all that it calls, or why there is none.
pub fn lower(_describe: fn() -> Function, _takes_block: bool) -> Result<Module, String> {
    Err("the lowering has not landed yet".into())
}
