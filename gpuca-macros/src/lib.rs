//! The procedural macros of gpuca.
