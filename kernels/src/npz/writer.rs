//! Writing columns.

use std::io::{self, Write};
use std::mem;
use std::path::{Path, PathBuf};

use gpuca_runtime::files::{Batch, Destination, Draft};
use rayon::prelude::*;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use super::element::{Element, Stored};
use super::header::Header;
use crate::{Error, Result};

/// Few enough that they are still in the cache when the archive sums them.
const BYTES_PER_WRITE: usize = 1 << 19;
const ENTRIES_PER_PIECE: usize = 1 << 21;
const ENTRIES_PER_THREAD: usize = 1 << 15;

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
        self.start::<T>(name, values.len())?;
        self.append(values)
    }

    /// Adds a column with a value for each record of all parts. `value` is also told the number of
    /// the part. The other cores work out the next piece while one is written.
    pub(crate) fn column_of<R: Sync, T: Element>(
        &mut self,
        name: &str,
        parts: &[&[R]],
        value: impl Fn(usize, &R) -> T + Sync,
    ) -> Result<()> {
        self.start::<T>(name, parts.iter().map(|part| part.len()).sum())?;
        let (mut ready, mut next) = (Vec::<T>::new(), Vec::new());
        for (number, part) in parts.iter().enumerate() {
            for piece in part.chunks(ENTRIES_PER_PIECE) {
                let records = piece.par_iter().with_min_len(ENTRIES_PER_THREAD);
                let values = records.map(|record| value(number, record));
                rayon::in_place_scope(|scope| {
                    scope.spawn(|_| values.collect_into_vec(&mut next));
                    self.append(&ready)
                })?;
                mem::swap(&mut ready, &mut next);
            }
        }
        self.append(&ready)
    }

    fn start<T: Element>(&mut self, name: &str, entries: usize) -> Result<()> {
        let header = Header {
            stored: Stored::of::<T>(),
            entries: entries as u64,
        };
        let options = SimpleFileOptions::DEFAULT
            .compression_method(CompressionMethod::Stored)
            .large_file(true);
        let started = self.archive.start_file(format!("{name}.npy"), options);
        started.map_err(|error| Error::unwritable(&self.path, io::Error::from(error)))?;
        self.append(&header.to_bytes())
    }

    fn append<T: Element>(&mut self, values: &[T]) -> Result<()> {
        let mut writes = bytemuck::cast_slice(values).chunks(BYTES_PER_WRITE);
        let written = writes.try_for_each(|bytes| self.archive.write_all(bytes));
        written.map_err(|error| Error::unwritable(&self.path, error))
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
