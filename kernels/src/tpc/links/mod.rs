//! Neighbour links.

mod settings;

pub use settings::LinkSettings;
