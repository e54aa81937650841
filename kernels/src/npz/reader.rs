//! Opening an archive, and finding its columns by name.

use std::fmt::Display;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use zip::ZipArchive;

use super::column;
use super::element::Element;
use super::shared_file::SharedFile;
use crate::{Error, Result};

/// An open `.npz` file. Only the columns that are asked for are looked at.
pub struct NpzReader {
    path: PathBuf,
    file: SharedFile,
    archive: ZipArchive<SharedFile>,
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
        let file = SharedFile::new(File::open(path).map_err(unreadable)?, metadata.len());
        let mut start = Vec::new();
        file.at(0)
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
        let archive = ZipArchive::new(file.clone()).map_err(damaged)?;
        let names = archive
            .file_names()
            .map(|name| name.map(|name| name.strip_suffix(".npy").unwrap_or(&name).to_owned()))
            .collect::<Result<_, _>>()
            .map_err(damaged)?;
        Ok(Self {
            path: path.to_owned(),
            file,
            archive,
            names,
        })
    }

    /// The file's path.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether there is a column of this name, in any letter case.
    pub fn has(&self, name: &str) -> bool {
        self.names
            .iter()
            .any(|other| other.eq_ignore_ascii_case(name))
    }

    fn error(&self, problem: impl Display) -> Error {
        Error::file(&self.path, problem)
    }

    /// Reads a column as `T`. Every value must fit, and none may be NaN.
    pub fn column<T: Element>(&self, name: &str) -> Result<Vec<T>> {
        let position = self.position(name)?;
        column::read(&self.file, self.archive.clone(), position, name)
            .map_err(|error| error.in_file(&self.path))
    }

    /// Reads a scalar, or a column of one entry.
    pub fn scalar<T: Element>(&self, name: &str) -> Result<T> {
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
}
