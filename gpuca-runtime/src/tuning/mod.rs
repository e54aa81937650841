//! Which instance of each tuned kernel a runtime launches, in memory and in the tuning file.

mod file;
mod line;
mod text;

use crate::{RuntimeSettings, programs::TypeIdMap};
use file::TuningFile;
use gpuca_core::KernelDescriptor;
use line::DeviceNames;
use std::sync::{Mutex, MutexGuard, PoisonError};

pub(crate) struct Tuner {
    pub file: Option<TuningFile>,
    choices: Mutex<Choices>,
}

#[derive(Default)]
pub(crate) struct Choices {
    /// By the kernel's first instance.
    pub made: TypeIdMap<&'static KernelDescriptor>,
    /// From `prefer_instance`, with the latest last.
    pub preferred: Vec<&'static KernelDescriptor>,
}

impl Tuner {
    pub fn new(settings: &RuntimeSettings, backend: &'static str, architecture: &str) -> Self {
        let device = DeviceNames {
            backend,
            architecture: architecture.to_owned(),
        };
        Self {
            file: TuningFile::new(settings, device),
            choices: Mutex::default(),
        }
    }

    pub fn choices(&self) -> MutexGuard<'_, Choices> {
        self.choices.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
