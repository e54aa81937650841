//! Writing files, for the library and for the `gpuca` command. Not part of the API.

mod append;
mod destination;
mod draft;

pub use destination::{Destination, Identity};
pub use draft::{Batch, Draft, abandon_drafts};

pub(crate) use append::append_locked;
pub(crate) use draft::is_draft;
