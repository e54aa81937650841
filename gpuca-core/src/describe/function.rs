//! Placeholder.

/// A described function.
pub struct Function;
