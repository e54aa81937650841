//! One open file that many threads read, each at a position of its own.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::sync::Arc;

/// A clone reads the same file, and moves on by itself.
#[derive(Clone)]
pub(super) struct SharedFile {
    file: Arc<File>,
    pub size: u64,
    position: u64,
}

impl SharedFile {
    pub fn new(file: File, size: u64) -> Self {
        Self {
            file: Arc::new(file),
            size,
            position: 0,
        }
    }

    pub fn at(&self, position: u64) -> Self {
        Self {
            position,
            ..self.clone()
        }
    }
}

impl Read for SharedFile {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        #[cfg(unix)]
        use std::os::unix::fs::FileExt;
        #[cfg(windows)]
        use std::os::windows::fs::FileExt;

        #[cfg(unix)]
        let count = self.file.read_at(bytes, self.position)?;
        #[cfg(windows)]
        let count = self.file.seek_read(bytes, self.position)?;
        self.position += count as u64;
        Ok(count)
    }
}

impl Seek for SharedFile {
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        let position = match target {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::End(offset) => self.size.checked_add_signed(offset),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
