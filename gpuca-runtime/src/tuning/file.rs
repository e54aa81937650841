//! The file of saved choices. Each line is an architecture and an instance:
//!
//! ```text
//! sm_90 app::links::Finder<6, 128>  # A comment
//! ```
//!
//! Every instance gives the same result, so a bad file or line is only reported on standard error
//! and ignored. The last line about a kernel counts, so saving only ever appends.

use super::{
    line::{Choice, DeviceNames},
    text::Text,
};
use crate::{Result, RuntimeSettings, files::append_locked};
use gpuca_core::KernelDescriptor;
use std::{
    collections::BTreeSet,
    fmt::Display,
    fs::{self, File},
    io::{self, ErrorKind, Read},
    path::PathBuf,
    sync::{Mutex, Once, PoisonError},
};

const HEADER: &str =
    "# Chosen by gpuca's autotuner: an architecture, and the instance to run on it.";
const MAX_BYTES: u64 = 16 << 20;

pub(crate) struct TuningFile {
    path: PathBuf,
    device: DeviceNames,
    /// Whether the autotuner will create the file, so that it need not exist.
    may_be_missing: bool,
    reviewed: Once,
}

impl TuningFile {
    /// `None` if the settings name no file, or `/dev/null`, the usual way to ask for none.
    pub(super) fn new(settings: &RuntimeSettings, device: DeviceNames) -> Option<Self> {
        let path = settings.tuning_file.as_deref()?;
        (path != "/dev/null").then(|| Self {
            path: path.to_owned(),
            device,
            may_be_missing: settings.autotune,
            reviewed: Once::new(),
        })
    }

    /// The instance on the last line that is about this kernel and device, and that `fits` it.
    pub fn find(
        &self,
        instances: &[&'static KernelDescriptor],
        fits: impl Fn(&'static KernelDescriptor) -> Result<()>,
    ) -> Option<&'static KernelDescriptor> {
        let text = match self
            .open(File::options().read(true))
            .and_then(|file| read(&file))
        {
            Ok(text) => text,
            Err(error) if error.kind() == ErrorKind::NotFound && self.may_be_missing => {
                return None;
            }
            Err(error) => {
                self.complain(format_args!("cannot be read: {error}"));
                return None;
            }
        };
        self.reviewed.call_once(|| self.review(&text));
        let lines: Vec<_> = (1..).zip(text.lines()).collect();
        lines.into_iter().rev().find_map(|(number, line)| {
            let choice = Choice::parse(line).ok()??;
            let instance = *instances.iter().find(|instance| choice.names(instance))?;
            (choice.architecture == self.device.architecture).then_some(())?;
            let fitting = fits(instance).inspect_err(|error| self.reject(number, line, error));
            fitting.ok().map(|()| instance)
        })
    }

    /// Adds a line. All others stay as they are, also those that another process adds meanwhile.
    pub fn save(&self, instance: &KernelDescriptor) {
        let architecture = &self.device.architecture;
        let line = format!("{architecture} {}::{instance}", instance.module_path);
        let addition = |file: &File| {
            let text = read(file)?;
            let header = text.lines().next().is_none().then_some(HEADER);
            Ok(text.continuation(header.into_iter().chain([&*line])))
        };
        let file = self.open(File::options().read(true).append(true).create(true));
        if let Err(error) = file.and_then(|file| append_locked(file, addition)) {
            self.complain(format_args!("cannot be written: {error}"));
        }
    }

    fn open(&self, options: &fs::OpenOptions) -> io::Result<File> {
        match fs::metadata(&self.path) {
            // A pipe or a device may never end.
            Ok(file) if !file.is_file() || file.len() > MAX_BYTES => {
                Err(io::Error::other("it is no regular file of up to 16 MiB"))
            }
            _ => options.open(&self.path),
        }
    }

    /// Reports each invalid line, whatever kernel it is about.
    fn review(&self, text: &Text) {
        let kernels = crate::kernels();
        for (number, line) in (1..).zip(text.lines()) {
            let problem = match Choice::parse(line) {
                Ok(choice) => choice.and_then(|choice| choice.problem(&self.device, &kernels)),
                Err(problem) => Some(problem.to_owned()),
            };
            if let Some(problem) = problem {
                self.reject(number, line, problem);
            }
        }
    }

    fn reject(&self, number: usize, line: &str, problem: impl Display) {
        let line = line.trim().replace(char::is_control, " ");
        self.complain(format_args!(
            "has `{line:.200}` in line {number}, which is ignored: {problem}"
        ));
    }

    /// Prints each message once in a process, however many runtimes and kernels read the file.
    fn complain(&self, problem: impl Display) {
        static SAID: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
        let message = format!("gpuca: the tuning file {} {problem}", self.path.display());
        let mut said = SAID.lock().unwrap_or_else(PoisonError::into_inner);
        if said.insert(message.clone()) {
            eprintln!("{message}");
        }
    }
}

/// Refuses a binary file that was named by mistake, which appending a line would damage.
fn read(mut file: &File) -> io::Result<Text> {
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;
    let text = Text::decode(&bytes);
    let is_choice = |line| matches!(Choice::parse(line), Ok(Some(choice)) if choice.is_plausible());
    if text.is_binary() && !text.lines().any(is_choice) {
        return Err(io::Error::other("it is no text"));
    }
    Ok(text)
}
