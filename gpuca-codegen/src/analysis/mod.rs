//! Simple facts about a module, which the range analysis, the passes and the printer share.

pub mod inlining;
pub mod needs;
pub mod termination;
pub mod uses;
