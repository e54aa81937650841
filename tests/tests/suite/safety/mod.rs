//! Attempts to cause undefined behaviour from safe code. Those that must not compile are in
//! `ui/safety`.

#![forbid(unsafe_code)]

mod callbacks;
mod kernels;
mod memory;
mod types;
