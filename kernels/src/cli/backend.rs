//! The option that picks a back end.

use clap::Args;
use gpuca::{Runtime, RuntimeSettings};

use crate::Result;

#[derive(Args)]
pub struct BackendOption {
    /// Where to run [default: GPUCA_BACKEND, or else the GPU if there is one]
    #[arg(long, value_parser = ["cpu", "cuda", "check"], ignore_case = true)]
    backend: Option<String>,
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
