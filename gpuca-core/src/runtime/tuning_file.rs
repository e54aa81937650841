//! The file of saved choices. Each line is an architecture and an instance:
//!
//! ```text
//! sm_90 app::links::Finder<6, 128>
//! ```
//!
//! It only ever chooses among right answers, so whatever is wrong with it is passed over.

use crate::{KernelDescriptor, files::write_whole};
use std::{
    fs, io,
    path::PathBuf,
    sync::{Mutex, PoisonError},
};

const HEADER: &str =
    "# Chosen by gpuca's autotuner: an architecture, and the instance to run on it.";
const MAX_BYTES: u64 = 16 << 20;

pub(super) struct TuningFile(pub PathBuf);

/// The instance's name if the line is about this kernel on this architecture.
fn choice<'a>(line: &'a str, architecture: &str, kernel: &KernelDescriptor) -> Option<&'a str> {
    let (key, path) = line.trim().split_once(char::is_whitespace)?;
    let name = path
        .trim()
        .strip_prefix(kernel.module_path)?
        .strip_prefix("::")?;
    (key == architecture && name.split('<').next() == Some(&kernel.family())).then_some(name)
}

impl TuningFile {
    fn read(&self) -> io::Result<String> {
        match fs::metadata(&self.0) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(String::new()),
            // A pipe or a device may never end.
            Ok(file) if !file.is_file() || file.len() > MAX_BYTES => {
                Err(io::Error::other("it is no regular file of up to 16 MiB"))
            }
            _ => fs::read_to_string(&self.0),
        }
    }

    pub fn find(
        &self,
        architecture: &str,
        instances: &[&'static KernelDescriptor],
    ) -> Option<&'static KernelDescriptor> {
        let path = self.0.display();
        let text = self
            .read()
            .inspect_err(|error| tracing::warn!("ignoring the tuning file {path}: {error}"))
            .ok()?;
        let name = text
            .lines()
            .rev()
            .find_map(|line| choice(line, architecture, instances[0]))?;
        let is_named = |instance: &&KernelDescriptor| {
            instance.to_string().replace(' ', "") == name.replace(' ', "")
        };
        let instance = instances.iter().copied().find(is_named);
        if instance.is_none() {
            tracing::warn!(
                "ignoring `{name}` in the tuning file {path}: there is no such instance"
            );
        }
        instance
    }

    /// Keeps the file's other lines, and leaves alone a file that it cannot read.
    pub fn save(&self, architecture: &str, instance: &KernelDescriptor) {
        static SAVING: Mutex<()> = Mutex::new(());
        let _saving = SAVING.lock().unwrap_or_else(PoisonError::into_inner);
        let saved = self.read().and_then(|text| {
            let new = format!("{architecture} {}::{instance}", instance.module_path);
            let old = if text.is_empty() { HEADER } else { &text };
            let kept = old
                .lines()
                .filter(|line| choice(line, architecture, instance).is_none());
            let text: String = kept.chain([&*new]).flat_map(|line| [line, "\n"]).collect();
            write_whole(&self.0, &text)
        });
        if let Err(error) = saved {
            tracing::warn!("cannot save the tuning file {}: {error}", self.0.display());
        }
    }
}
