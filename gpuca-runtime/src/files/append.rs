//! Appending to a file that several processes share.
//!
//! This is no job for a [`Draft`](super::Draft): of two processes that each rename a longer copy
//! into place, one loses its addition wherever the file system has no locks.

use super::destination::refuse_read_only;
use std::{
    fs::File,
    io::{self, Write},
};

/// Appends all or none of what `addition` gives, which may first read the file under its lock. The
/// file is open for appending.
pub(crate) fn append_locked(
    mut file: File,
    addition: impl FnOnce(&File) -> io::Result<Vec<u8>>,
) -> io::Result<()> {
    refuse_read_only(&file.metadata()?)?;
    // Appending is safe without the lock, so a file system that has none will do.
    let _ = file.lock();
    let (bytes, length) = (addition(&file)?, file.metadata()?.len());
    // A full disk may take only a part.
    file.write_all(&bytes)
        .inspect_err(|_| drop(file.set_len(length)))
}
