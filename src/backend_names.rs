//! The back ends that come with gpuca, which the runtime knows only by what they register.

use std::fmt;

/// A back end, for [`Runtime::new`](crate::Runtime::new), which also takes its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Backend {
    /// `cpu`: the kernel's own Rust function, on all cores.
    Cpu,
    /// `cuda`: an NVIDIA GPU. It needs the `cuda` feature.
    Cuda,
    /// `check`: an interpreter that reports races and undefined reads.
    Check,
}

impl AsRef<str> for Backend {
    fn as_ref(&self) -> &str {
        match self {
            Self::Cpu => "cpu",
            Self::Cuda => "cuda",
            Self::Check => "check",
        }
    }
}

impl PartialEq<Backend> for &str {
    fn eq(&self, backend: &Backend) -> bool {
        *self == backend.as_ref()
    }
}

impl PartialEq<&str> for Backend {
    fn eq(&self, name: &&str) -> bool {
        name == self
    }
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_ref())
    }
}
