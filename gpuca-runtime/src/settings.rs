//! The choices that are made when a runtime is opened.

use crate::{Error, Result};
use std::{env, num::NonZeroUsize, path::PathBuf};

/// How to open a [`Runtime`](crate::Runtime). Each field names its environment variable.
///
/// ```
/// use gpuca::{Error, Runtime, RuntimeSettings};
///
/// let mut settings = RuntimeSettings::from_env()?;
/// settings.memory_limit = Some(1 << 20);
/// let rt = Runtime::with_settings(settings)?;
/// assert!(matches!(rt.zeroed::<u8>(2 << 20), Err(Error::OutOfMemory { .. })));
/// # Ok::<(), gpuca::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct RuntimeSettings {
    /// `GPUCA_BACKEND`: `cuda`, `cpu` or `check`. Without it, the GPU if there is one.
    pub backend: Option<String>,
    /// `GPUCA_DEVICE`: which of the back end's devices, counted from 0.
    pub device: usize,
    /// `GPUCA_THREADS`: how many threads run kernels on the CPU. Without it, one for each core.
    pub host_threads: Option<usize>,
    /// `GPUCA_MEMORY_LIMIT`: the most device memory to take, in bytes. The variable also takes
    /// the suffixes `K`, `M` and `G`, which are powers of 1024.
    pub memory_limit: Option<usize>,
    /// `GPUCA_SHARED_LIMIT`: the most shared memory for a block, such as a smaller card's `99K`.
    pub shared_limit: Option<usize>,
    /// `GPUCA_LOCAL_LIMIT`: the most bytes for a thread's variables, such as `64K`.
    pub local_limit: Option<usize>,
    /// `GPUCA_CACHE_DIR`: where compiled kernels are kept.
    pub cache_dir: Option<PathBuf>,
    /// `GPUCA_TUNING_FILE`: where the choices among tuned instances are read and saved.
    pub tuning_file: Option<PathBuf>,
    /// `GPUCA_AUTOTUNE=1`: time the instances of a tuned kernel that has no saved choice.
    pub autotune: bool,
    /// Wait after each launch, and keep a checksum of each output for
    /// [`take_checksums`](crate::Runtime::take_checksums).
    pub checksums: bool,
    /// `GPUCA_CHECKSUMS=1`: wait after each launch, and print those checksums to standard error.
    pub print_checksums: bool,
}

impl RuntimeSettings {
    /// The settings that the environment gives. An empty variable counts as unset.
    pub fn from_env() -> Result<Self> {
        let path = |name| {
            env::var_os(name)
                .filter(|path| !path.is_empty())
                .map(PathBuf::from)
        };
        let switch = |name| {
            let parse = |text: &str| ["0", "1"].contains(&text).then(|| text == "1");
            Ok::<_, Error>(variable(name, "0 or 1", parse)?.unwrap_or(false))
        };
        let size = |name, expected| variable(name, expected, parse_size);
        Ok(Self {
            backend: variable("GPUCA_BACKEND", "a name", |text| Some(text.to_owned()))?,
            device: variable("GPUCA_DEVICE", "an index from 0", |text| text.parse().ok())?
                .unwrap_or(0),
            host_threads: variable("GPUCA_THREADS", "a count from 1", |text| text.parse().ok())?
                .map(NonZeroUsize::get),
            memory_limit: size("GPUCA_MEMORY_LIMIT", "a size such as 512M or 8G")?,
            shared_limit: size("GPUCA_SHARED_LIMIT", "a size such as 99K")?,
            local_limit: size("GPUCA_LOCAL_LIMIT", "a size such as 64K")?,
            cache_dir: path("GPUCA_CACHE_DIR"),
            tuning_file: path("GPUCA_TUNING_FILE"),
            autotune: switch("GPUCA_AUTOTUNE")?,
            checksums: false,
            print_checksums: switch("GPUCA_CHECKSUMS")?,
        })
    }

    pub(crate) fn wants_checksums(&self) -> bool {
        self.checksums || self.print_checksums
    }
}

fn variable<T>(name: &str, expected: &str, parse: impl Fn(&str) -> Option<T>) -> Result<Option<T>> {
    let Some(value) = env::var_os(name).filter(|value| !value.is_empty()) else {
        return Ok(None);
    };
    let text = value.to_string_lossy();
    let error = || Error::Invalid(format!("{name} is `{text}`, but must be {expected}"));
    parse(text.trim()).map(Some).ok_or_else(error)
}

fn parse_size(text: &str) -> Option<usize> {
    let units = [('K', 1 << 10), ('M', 1 << 20), ('G', 1 << 30)];
    let (digits, unit) = units
        .into_iter()
        .find_map(|(suffix, unit)| Some((text.strip_suffix(suffix)?, unit)))
        .unwrap_or((text, 1));
    digits.parse::<usize>().ok()?.checked_mul(unit)
}

#[cfg(test)]
mod tests {
    use super::parse_size;

    #[test]
    fn sizes_take_binary_suffixes() {
        assert_eq!(parse_size("12"), Some(12));
        assert_eq!(parse_size("3M"), Some(3 << 20));
        for bad in ["M", "-1", "1.5G", "1T", "99999999999999G"] {
            assert_eq!(parse_size(bad), None, "{bad}");
        }
    }
}
