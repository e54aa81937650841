//! The option that picks a back end.

use clap::Args;
use gpuca::{Runtime, RuntimeSettings};
use gpuca_runtime::__private::backends;

use crate::Result;

#[derive(Args)]
pub struct BackendOption {
    /// Where to run [default: GPUCA_BACKEND, or else the GPU if there is one]
    #[arg(long, value_parser = backend_names(), ignore_case = true)]
    backend: Option<String>,
}

/// All that are linked in. Those that are never the default come last.
fn backend_names() -> Vec<&'static str> {
    let mut entries = backends();
    entries.sort_by_key(|entry| (entry.rank.is_none(), entry.name));
    entries.iter().map(|entry| entry.name).collect()
}

impl BackendOption {
    pub fn open(&self) -> Result<Runtime> {
        let mut settings = RuntimeSettings::from_env()?;
        if let Some(backend) = &self.backend {
            settings.backend = Some(backend.to_ascii_lowercase());
        }
        Ok(Runtime::with_settings(settings)?)
    }
}
