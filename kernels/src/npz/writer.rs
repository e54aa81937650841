//! Writing columns.

use std::fmt::Display;
use std::io::Write;
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use super::element::{Element, Stored};
use super::header::Header;
use crate::{Error, Result};

/// An `.npz` file in the making. Nothing appears at its path before [`finish`](Self::finish).
pub struct NpzWriter {
    path: PathBuf,
    /// `path` with links followed, so that a link is written through and not replaced.
    target: PathBuf,
    archive: ZipWriter<NamedTempFile>,
}

impl NpzWriter {
    /// Starts a temporary file beside `path`, which is removed again unless it is finished.
    pub fn create(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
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
        let file = builder
            .tempfile_in(target.parent().unwrap_or(Path::new("")))
            .map_err(|error| unwritable(path, error.kind()))?;
        Ok(Self {
            path: path.to_owned(),
            target,
            archive: ZipWriter::new(file),
        })
    }

    /// Adds a one-dimensional column.
    pub fn column<T: Element>(&mut self, name: &str, values: &[T]) -> Result<()> {
        let header = Header {
            stored: Stored::of::<T>(),
            entries: values.len() as u64,
        };
        let options = SimpleFileOptions::DEFAULT
            .compression_method(CompressionMethod::Stored)
            .large_file(true);
        self.archive
            .start_file(format!("{name}.npy"), options)
            .map_err(|error| unwritable(&self.path, error))?;
        [&header.to_bytes(), bytemuck::cast_slice(values)]
            .iter()
            .try_for_each(|bytes| self.archive.write_all(bytes))
            .map_err(|error| unwritable(&self.path, error))
    }

    /// Completes the file and moves it to its path in one step.
    pub fn finish(self) -> Result<()> {
        let path = &self.path;
        let file = self
            .archive
            .finish()
            .map_err(|error| unwritable(path, error))?;
        file.as_file()
            .sync_data()
            .map_err(|error| unwritable(path, error))?;
        file.persist(&self.target)
            .map_err(|error| unwritable(path, error.error))?;
        Ok(())
    }
}

fn unwritable(path: &Path, reason: impl Display) -> Error {
    Error::file(path, format!("cannot be written: {reason}"))
}
