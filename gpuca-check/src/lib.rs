//! The `check` back end: an interpreter of the IR that sees every access with its source line.
//!
//! `compile` flattens a kernel into a `program`. `launch` plans several `run`s of it, each on its
//! own overlay of the `memory`, where `race` watches the accesses. `dependence` compares their
//! results with each other and `net` with those of rustc's build, both within a `tolerance`.
//! `report` puts what was found into words. All runs share a `budget` and show their `progress`.

#![deny(unsafe_code)]

mod audit;
mod budget;
mod compile;
mod dependence;
#[allow(unsafe_code)]
mod device;
mod frame;
mod job;
mod launch;
mod layout;
mod memory;
mod mistake;
mod net;
mod plan;
mod pointer;
mod program;
mod progress;
mod race;
mod report;
mod run;
mod steps;
mod tolerance;

pub use audit::{BarrierAudit, audit_barriers};
use gpuca_core::WARP_SIZE as WARP;
