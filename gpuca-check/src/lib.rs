//! The `check` back end: an interpreter of the IR that sees every access with its source line.
//!
//! `compile` flattens a kernel's IR, lowered or optimised as its `executable` says, into
//! `bytecode`. `launch` plans several `run`s of it, at different block sizes, grids and thread
//! orders. Each run writes to its own copy-on-write overlay of `memory`, where `race` checks the
//! accesses. `dependence` compares the runs' results with each other, and `differential` with those
//! of rustc's build, both within a `tolerance`. `report` turns the violations into findings. All
//! runs share a memory `budget` and show their `progress`.

#![deny(unsafe_code)]

mod audit;
mod budget;
mod bytecode;
mod compile;
mod dependence;
#[allow(unsafe_code)]
mod device;
mod differential;
mod executable;
mod frame;
mod job;
mod launch;
mod layout;
mod memory;
mod op;
mod plan;
mod pointer;
mod progress;
mod race;
mod report;
mod run;
mod steps;
mod tolerance;
mod violation;

pub use audit::{BarrierAudit, audit_barriers};
use gpuca_core::WARP_SIZE as WARP;
