//! Four steps of the reconstruction of ALICE's Time Projection Chamber, written on gpuca, and the
//! `gpuca` command that runs them from file to file. The library is the module [`tpc`].

#![deny(unsafe_code)]

mod cli;
mod error;
mod huge_pages;
mod npz;
mod settings;
pub mod tpc;

pub use error::{Error, Result};

/// What the command, the tests and the benchmarks need. It may change in any release.
#[doc(hidden)]
pub mod __private {
    #[cfg(unix)]
    pub use crate::cli::Allocator;
    pub use crate::cli::main;
    pub use crate::npz::{NpzReader, NpzWriter};
    pub use crate::settings::Settings;
    pub use crate::tpc::clusters::ClustersStep;
    pub use crate::tpc::compression::{CompressStep, DecompressStep};
    pub use crate::tpc::geometry::{MAX_TIME_BIN, PAD_WIDTH, ROW_PADS, ROW_X, TIME_BINS};
    pub use crate::tpc::links::{LinksChain, LinksStep, Positions};
    pub use crate::tpc::reconstruction::{
        Frame, Reconstructed, Reconstruction, Results, RunSettings, RunStep,
    };
    pub use crate::tpc::staging::{STAGE_BYTES, download_staged, upload_staged};
    pub use crate::tpc::step::Step;
    pub use crate::tpc::table::Table;
}

#[cfg(doctest)]
#[doc = include_str!("../../docs/tpc.md")]
struct Manual;
