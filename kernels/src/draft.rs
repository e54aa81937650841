//! Files that appear whole or not at all.

use std::fmt::Display;
use std::fs::File;
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use crate::{Error, Result};

/// A temporary file beside its path, which is removed again unless it is published.
pub(crate) struct Draft {
    path: PathBuf,
    /// `path` with links followed, so that a link is written through and not replaced.
    target: PathBuf,
    temporary: TempPath,
}

impl Draft {
    /// Gives the draft, and the file to write it through.
    pub fn create(path: &Path) -> Result<(Self, File)> {
        let target = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let existing = target.metadata().ok();
        if existing
            .as_ref()
            .is_some_and(|existing| !existing.is_file())
        {
            return Err(unwritable(path, "it is not a regular file"));
        }
        let mut builder = tempfile::Builder::new();
        builder.prefix(".gpuca-").suffix(".partial");
        #[cfg(unix)]
        builder.permissions(existing.map_or_else(
            || std::os::unix::fs::PermissionsExt::from_mode(0o666),
            |existing| existing.permissions(),
        ));
        let (file, temporary) = builder
            .tempfile_in(target.parent().unwrap_or(Path::new("")))
            .map_err(|error| unwritable(path, error.kind()))?
            .into_parts();
        let path = path.to_owned();
        Ok((
            Self {
                path,
                target,
                temporary,
            },
            file,
        ))
    }

    pub fn error(&self, reason: impl Display) -> Error {
        unwritable(&self.path, reason)
    }

    /// Moves the file to its path in one step, once it is on the disk.
    pub fn publish(self, file: File) -> Result<()> {
        file.sync_data().map_err(|error| self.error(error))?;
        let moved = self.temporary.persist(&self.target);
        moved.map_err(|error| unwritable(&self.path, error.error))
    }
}

fn unwritable(path: &Path, reason: impl Display) -> Error {
    Error::file(path, format!("cannot be written: {reason}"))
}
