//! One line of the tuning file, as people type it.

use crate::backend::backends;
use gpuca_core::KernelDescriptor;

const SYNTAX: &str = "expected an architecture and an instance, as in `sm_90 app::Finder<6, 128>`";

/// What the device of the runtime that reads the file is called.
pub(super) struct DeviceNames {
    pub backend: &'static str,
    pub architecture: String,
}

pub(super) struct Choice {
    /// In lower case.
    pub architecture: String,
    /// The instance with all, some or none of its module's path, and without spaces.
    name: String,
}

impl Choice {
    /// `None` for a line that is empty but for a comment.
    pub fn parse(line: &str) -> Result<Option<Self>, &'static str> {
        let line = without_comment(line).trim();
        if line.is_empty() {
            return Ok(None);
        }
        // Also accept the syntax of the kernel's attribute, `sm_90: …,`.
        let is_separator = |c: char| c.is_whitespace() || ":=,;".contains(c);
        let (architecture, name) = line.split_at(line.find(is_separator).ok_or(SYNTAX)?);
        if name.starts_with("::") {
            return Err(SYNTAX);
        }
        let name = name.trim_matches(|c| is_separator(c) || "`\"".contains(c));
        let (path, arguments) = name.split_at(name.find('<').unwrap_or(name.len()));
        let is_word = |word: &str| {
            !word.is_empty()
                && word
                    .chars()
                    .all(|c| c.is_alphanumeric() || "_#".contains(c))
        };
        let mut words = path.trim().trim_end_matches("::").split("::");
        let is_closed = arguments.is_empty() || arguments.ends_with('>');
        if !(is_word(architecture) && words.all(|word| is_word(word.trim())) && is_closed) {
            return Err(SYNTAX);
        }
        Ok(Some(Self {
            architecture: architecture.to_lowercase(),
            name: squeezed(name),
        }))
    }

    /// Whether it looks like a real entry, and not like two words that a binary file has by chance.
    pub fn is_plausible(&self) -> bool {
        let is_backend = |name| backends().iter().any(|backend| backend.name == name);
        self.has_path() || self.has_numbered_architecture() || is_backend(&*self.architecture)
    }

    fn has_numbered_architecture(&self) -> bool {
        let parts = self.architecture.split_once('_');
        parts.is_some_and(|(_, number)| number.parse::<u32>().is_ok())
    }

    fn has_path(&self) -> bool {
        self.family().contains("::")
    }

    pub fn names(&self, instance: &KernelDescriptor) -> bool {
        is_tail(&self.name, instance, &instance.to_string())
    }

    /// Why the line can never choose anything, if so. One file may serve many machines and
    /// programs, so another architecture is no error, and neither is another crate's kernel.
    pub fn problem(&self, device: &DeviceNames, kernels: &[&KernelDescriptor]) -> Option<String> {
        if !self.has_possible_architecture(device) {
            return Some(format!(
                "`{}` is no architecture; this device's is `{}`",
                self.architecture, device.architecture
            ));
        }
        let family = self.family();
        let is_instance = |kernel: &&&KernelDescriptor| is_tail(family, kernel, &kernel.family());
        let instances: Vec<_> = kernels.iter().filter(is_instance).collect();
        if instances.iter().any(|instance| self.names(instance)) {
            return None;
        }
        if !instances.is_empty() {
            let names: Vec<_> = instances.iter().map(|k| format!("`{k}`")).collect();
            return Some(format!("the kernel's instances are {}", names.join(", ")));
        }
        let is_known = |word: &str| {
            kernels.iter().any(|kernel| {
                kernel.class == word || kernel.module_path.split("::").next() == Some(word)
            })
        };
        let is_foreign = self.has_path() && !family.split("::").any(is_known);
        (!is_foreign).then(|| format!("this program has no kernel `{family}`"))
    }

    /// An architecture is the name of a back end, such as `cpu`, or a family and a number, such as
    /// `sm_90`.
    fn has_possible_architecture(&self, device: &DeviceNames) -> bool {
        let name = &*self.architecture;
        name == device.architecture
            || self.has_numbered_architecture()
            || (name != device.backend && backends().iter().any(|backend| backend.name == name))
    }

    fn family(&self) -> &str {
        self.name.split('<').next().unwrap_or_default()
    }
}

/// Whether `wanted` is the kernel's `name` after all, some or none of its module's path.
fn is_tail(wanted: &str, kernel: &KernelDescriptor, name: &str) -> bool {
    let whole = format!("::{}::{}", kernel.module_path, squeezed(name));
    let before = whole.strip_suffix(wanted);
    before.is_some_and(|before| before.ends_with("::"))
}

fn squeezed(name: &str) -> String {
    let name = name.replace(char::is_whitespace, "");
    name.replace("::default_kernel", "").replace("::<", "<")
}

/// A `#` within a name belongs to it, as in `r#move::Split<'#'>`.
fn without_comment(line: &str) -> &str {
    let starts_comment = |&at: &usize| {
        let (before, rest) = line.split_at(at);
        let is_quoted = before.ends_with('\'') && rest.starts_with("#'");
        let is_raw = before.ends_with("::r") || before.ends_with(" r");
        rest.starts_with("//") || (rest.starts_with('#') && !is_quoted && !is_raw)
    };
    let mut marks = line.match_indices(['#', '/']).map(|(at, _)| at);
    &line[..marks.find(starts_comment).unwrap_or(line.len())]
}
