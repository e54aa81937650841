//! Writing columns.

use std::fs::File;
use std::io::Write;
use std::path::Path;

use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use super::element::{Element, Stored};
use super::header::Header;
use crate::Result;
use crate::draft::Draft;

/// An `.npz` file in the making. Nothing appears at its path before [`finish`](Self::finish).
pub struct NpzWriter {
    // Before the draft, so that the file is closed before it is removed.
    archive: ZipWriter<File>,
    draft: Draft,
}

impl NpzWriter {
    /// Starts the file.
    pub fn create(path: impl AsRef<Path>) -> Result<Self> {
        let (draft, file) = Draft::create(path.as_ref())?;
        let archive = ZipWriter::new(file);
        Ok(Self { archive, draft })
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
            .map_err(|error| self.draft.error(error))?;
        [&header.to_bytes(), bytemuck::cast_slice(values)]
            .iter()
            .try_for_each(|bytes| self.archive.write_all(bytes))
            .map_err(|error| self.draft.error(error))
    }

    /// Completes the file and moves it to its path in one step.
    pub fn finish(self) -> Result<()> {
        let Self { archive, draft } = self;
        let file = archive.finish().map_err(|error| draft.error(error))?;
        draft.publish(file)
    }
}
