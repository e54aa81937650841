//! Cluster finding.

mod settings;

pub use settings::ClusterSettings;
