//! Writing columns.

use std::io::Write;
use std::path::{Path, PathBuf};

use gpuca_runtime::files::{Batch, Destination, Draft};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use super::element::{Element, Stored};
use super::header::Header;
use crate::{Error, Result};

/// An `.npz` file in the making. Nothing appears at its path before [`finish`](Self::finish).
pub struct NpzWriter {
    path: PathBuf,
    archive: ZipWriter<Draft>,
}

impl NpzWriter {
    /// Starts the file.
    pub fn create(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref().to_owned();
        let draft = Destination::of(&path).and_then(Draft::create);
        let archive = ZipWriter::new(draft.map_err(|error| Error::unwritable(&path, error))?);
        Ok(Self { path, archive })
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
        let archive = &mut self.archive;
        let mut write = || {
            archive.start_file(format!("{name}.npy"), options)?;
            archive.write_all(&header.to_bytes())?;
            archive.write_all(bytemuck::cast_slice(values))
        };
        write().map_err(|error| Error::unwritable(&self.path, error))
    }

    /// Completes the file and moves it to its path in one step.
    pub fn finish(self) -> Result<()> {
        let Self { path, archive } = self;
        let publish = || archive.finish()?.publish();
        publish().map_err(|error| Error::unwritable(&path, error))
    }

    /// Completes the file, which then waits for the rest of the batch.
    pub(crate) fn finish_in(self, batch: &mut Batch) -> Result<()> {
        let Self { path, archive } = self;
        let add = || batch.add(archive.finish()?);
        add().map_err(|error| Error::unwritable(&path, error))
    }
}
