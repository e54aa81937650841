//! Files that appear whole or not at all.

use super::Destination;
use std::{
    fs::{self, File, Metadata},
    io::{self, Cursor, ErrorKind, Seek, SeekFrom, Write},
    mem,
    path::{Path, PathBuf},
    process,
    sync::{Mutex, MutexGuard, PoisonError},
    thread,
    time::Duration,
};

/// The temporary files of all drafts. One is made, renamed or removed only under this lock.
static TEMPORARIES: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn temporaries() -> MutexGuard<'static, Vec<PathBuf>> {
    TEMPORARIES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Removes the files of all drafts, for a process that is about to end without unwinding. A thread
/// that then starts or ends a draft waits for good.
pub fn abandon_drafts() {
    // A thread that aborts may itself hold the lock, so this gives up after a second.
    for _ in 0..1000 {
        if let Ok(temporaries) = TEMPORARIES.try_lock() {
            for path in temporaries.iter() {
                let _ = fs::remove_file(path);
            }
            return mem::forget(temporaries);
        }
        thread::sleep(Duration::from_millis(1));
    }
}

/// The contents of a file in the making. Nothing reaches its path before [`publish`](Self::publish).
///
/// Only `publish` tells of a write that failed. An archive's writer that met the error would try
/// again as it is dropped, and print the second failure itself.
pub struct Draft {
    path: PathBuf,
    store: Store,
    written: io::Result<()>,
}

enum Store {
    /// The file comes first, so that it is closed before it is removed.
    Beside(File, Temporary),
    /// For a stream, which can neither seek nor take anything back.
    Memory(Cursor<Vec<u8>>),
}

impl Draft {
    /// An empty draft. One that replaces a file has its mode and, where allowed, its owners.
    pub fn create(destination: Destination) -> io::Result<Self> {
        let (path, store) = match destination {
            Destination::Stream(path) => (path, Store::Memory(Cursor::default())),
            Destination::File { path, existing } => {
                let (file, temporary) = Temporary::beside(&path, existing.is_some())?;
                if let Some(existing) = existing {
                    inherit(&file, &existing)?;
                }
                (path, Store::Beside(file, temporary))
            }
        };
        Ok(Self {
            path,
            store,
            written: Ok(()),
        })
    }

    /// Moves the file to its path in one step, once it is on the disk, or sends it to its stream.
    pub fn publish(self) -> io::Result<()> {
        self.written?;
        match self.store {
            Store::Beside(file, temporary) => {
                file.sync_data()?;
                drop(file);
                temporary.rename(&self.path)
            }
            // Appending keeps what a shell's `>>` has kept.
            Store::Memory(bytes) => {
                let mut stream = File::options().append(true).open(&self.path)?;
                stream.write_all(bytes.get_ref())
            }
        }
    }
}

impl Write for Draft {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match &mut self.store {
            Store::Beside(file, _) => {
                let end = file.stream_position()? + bytes.len() as u64;
                if self.written.is_ok() {
                    self.written = file.write_all(bytes);
                }
                if self.written.is_err() {
                    file.seek(SeekFrom::Start(end))?;
                }
                Ok(bytes.len())
            }
            Store::Memory(memory) => memory.write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Seek for Draft {
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        match &mut self.store {
            Store::Beside(file, _) => file.seek(target),
            Store::Memory(memory) => memory.seek(target),
        }
    }
}

fn inherit(file: &File, old: &Metadata) -> io::Result<()> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        // Only a member may hand a file to a group, and only the superuser to another user.
        let _ = fchown(file, None, Some(old.gid()));
        let _ = fchown(file, Some(old.uid()), None);
    }
    // A file system with one mode for all files may refuse even to set that one.
    if file.metadata()?.permissions() != old.permissions() {
        file.set_permissions(old.permissions())?;
    }
    Ok(())
}

/// A file that is removed again unless it is renamed.
struct Temporary(PathBuf);

impl Temporary {
    /// Only its owner can open a private one, until it is given another mode.
    fn beside(target: &Path, private: bool) -> io::Result<(File, Self)> {
        let mut options = File::options();
        options.write(true).create_new(true);
        if private {
            #[cfg(unix)]
            std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        }
        let mut number = 0_u64;
        loop {
            let name = format!(".gpuca-{}-{number}.partial", process::id());
            let path = target.with_file_name(name);
            let mut temporaries = temporaries();
            // Listed first, since that may run out of memory.
            temporaries.push(path.clone());
            match options.open(&path).inspect_err(|_| drop(temporaries.pop())) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => number += 1,
                opened => return Ok((opened?, Self(path))),
            }
        }
    }

    fn rename(mut self, target: &Path) -> io::Result<()> {
        let mut temporaries = temporaries();
        fs::rename(&self.0, target)?;
        // Another draft may now take the name.
        let name = mem::take(&mut self.0);
        temporaries.retain(|path| *path != name);
        Ok(())
    }
}

impl Drop for Temporary {
    fn drop(&mut self) {
        let mut temporaries = temporaries();
        if let Some(place) = temporaries.iter().position(|path| *path == self.0) {
            // What made the draft fail is the error to tell.
            let _ = fs::remove_file(temporaries.swap_remove(place));
        }
    }
}
