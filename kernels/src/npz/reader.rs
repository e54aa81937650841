//! Reading columns.

use std::fmt::Display;
use std::fs::File;
use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};

use zip::{CompressionMethod, ZipArchive};

use super::element::{Element, Stored};
use super::header::Header;
use crate::{Error, Result};

/// The most entries that a column may have, so that every index fits an `i32`.
pub const MAX_ENTRIES: usize = i32::MAX as usize;

/// Deflate cannot expand its input by more than this.
const MAX_EXPANSION: u64 = 1032;
const ENTRIES_PER_READ: usize = 1 << 15;

/// An open `.npz` file. Only the columns that are asked for are looked at.
pub struct NpzReader {
    path: PathBuf,
    file_size: u64,
    archive: ZipArchive<BufReader<File>>,
    /// By position in the archive.
    names: Vec<String>,
}

impl NpzReader {
    /// Opens the file and reads its list of columns.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let unreadable = |error| Error::file(path, format!("cannot be read: {error}"));
        let metadata = path.metadata().map_err(unreadable)?;
        if !metadata.is_file() {
            return Err(Error::file(
                path,
                "is not a regular file, expected an .npz file",
            ));
        }
        let mut file = File::open(path).map_err(unreadable)?;
        let mut start = Vec::new();
        (&mut file)
            .take(6)
            .read_to_end(&mut start)
            .map_err(unreadable)?;
        let problem = |error: zip::result::ZipError| match &start[..] {
            [] => "is empty, expected an .npz file".to_owned(),
            [b'P', b'K', ..] => format!("is truncated or damaged: {error}"),
            b"\x93NUMPY" => {
                "is a single .npy array, expected an .npz file of named columns (np.savez)"
                    .to_owned()
            }
            _ => "is not an .npz file (np.savez writes them)".to_owned(),
        };
        let damaged = |error| Error::file(path, problem(error));
        let archive = ZipArchive::new(BufReader::new(file)).map_err(damaged)?;
        let names = archive
            .file_names()
            .map(|name| name.map(|name| name.strip_suffix(".npy").unwrap_or(&name).to_owned()))
            .collect::<Result<_, _>>()
            .map_err(damaged)?;
        Ok(Self {
            path: path.to_owned(),
            file_size: metadata.len(),
            archive,
            names,
        })
    }

    /// The file's path.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The names of all columns, as the file spells them.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// Whether there is a column of this name, in any letter case.
    pub fn has(&self, name: &str) -> bool {
        self.names
            .iter()
            .any(|other| other.eq_ignore_ascii_case(name))
    }

    /// An error that names this file.
    pub fn error(&self, problem: impl Display) -> Error {
        Error::file(&self.path, problem)
    }

    /// Reads a column as `T`. Every value must fit, and none may be NaN.
    pub fn column<T: Element>(&mut self, name: &str) -> Result<Vec<T>> {
        let position = self.position(name)?;
        self.read(position, name)
            .map_err(|error| error.in_file(&self.path))
    }

    /// Reads a scalar, or a column of one entry.
    pub fn scalar<T: Element>(&mut self, name: &str) -> Result<T> {
        match self.column(name)?[..] {
            [value] => Ok(value),
            ref values => Err(self.error(format!(
                "column {name} has {} entries, expected 1",
                values.len()
            ))),
        }
    }

    fn position(&self, name: &str) -> Result<usize> {
        if let Some(exact) = self.names.iter().position(|other| other == name) {
            return Ok(exact);
        }
        let mut alike = (0..self.names.len()).filter(|&i| self.names[i].eq_ignore_ascii_case(name));
        match (alike.next(), alike.next()) {
            (Some(only), None) => Ok(only),
            (Some(first), Some(second)) => Err(self.error(format!(
                "both {} and {} could be the column {name}",
                self.names[first], self.names[second]
            ))),
            (None, _) => Err(self.error(format!(
                "the column {name} is missing; the file has {}",
                self.summary()
            ))),
        }
    }

    fn summary(&self) -> String {
        const SHOWN: usize = 12;
        match self.names.len() {
            0 => "no columns".to_owned(),
            1..=SHOWN => self.names.join(", "),
            all => format!(
                "{} and {} more",
                self.names[..SHOWN].join(", "),
                all - SHOWN
            ),
        }
    }

    fn read<T: Element>(&mut self, position: usize, name: &str) -> Result<Vec<T>> {
        let problem = |problem: String| Error::Input(format!("column {name} {problem}"));
        let damaged = |error: &dyn Display| problem(format!("cannot be read: {error}"));
        let mut member = self.archive.by_index(position).map_err(|e| damaged(&e))?;
        let (Header { stored, entries }, header_size) =
            Header::read(&mut member).map_err(problem)?;

        let expansion = match member.compression() {
            CompressionMethod::Stored => 1,
            _ => MAX_EXPANSION,
        };
        let packed = member.compressed_size().min(self.file_size);
        let held = member.size().min(packed.saturating_mul(expansion));
        let held = held.saturating_sub(header_size) / stored.size as u64;
        if entries > held {
            return Err(problem(format!(
                "claims {entries} entries, but the file holds at most {held}"
            )));
        }
        if entries > MAX_ENTRIES as u64 {
            return Err(problem(format!(
                "has {entries} entries, expected at most {MAX_ENTRIES}"
            )));
        }

        let entries = entries as usize;
        let mut values = Vec::new();
        values
            .try_reserve_exact(entries)
            .map_err(|_| problem(format!("has {entries} entries, which do not fit in memory")))?;
        let mut bytes = Vec::new();
        while values.len() < entries {
            bytes.resize(
                (entries - values.len()).min(ENTRIES_PER_READ) * stored.size,
                0,
            );
            member.read_exact(&mut bytes).map_err(|e| damaged(&e))?;
            append(&mut values, &bytes, stored, name)?;
        }
        // The checksum is compared once the member has been read to its end.
        match member.read(&mut [0]).map_err(|e| damaged(&e))? {
            0 => Ok(values),
            _ => Err(problem(format!(
                "holds more than the {entries} entries that it claims"
            ))),
        }
    }
}

fn append<T: Element>(values: &mut Vec<T>, bytes: &[u8], stored: Stored, name: &str) -> Result<()> {
    let start = values.len();
    if stored == Stored::of::<T>() {
        values.resize(start + bytes.len() / stored.size, T::zeroed());
        bytemuck::cast_slice_mut(&mut values[start..]).copy_from_slice(bytes);
        return match values[start..].iter().position(|value| value.is_nan()) {
            Some(i) => Err(Error::bad_entry(name, start + i, "NaN", T::expected())),
            None => Ok(()),
        };
    }
    for bytes in bytes.chunks_exact(stored.size) {
        let number = stored.decode(bytes);
        let value = T::from_number(number);
        values.push(
            value.ok_or_else(|| Error::bad_entry(name, values.len(), number, T::expected()))?,
        );
    }
    Ok(())
}
