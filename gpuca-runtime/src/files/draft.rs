//! The one atomic file write: to a temporary file beside the target, and then a rename.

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

/// The start and the end of a temporary file's name.
const PREFIX: &str = ".gpuca-";
const SUFFIX: &str = ".partial";

/// The disk is handed a draft in parts of this size, so that it works while the rest is written.
const WRITE_BEHIND_BYTES: u64 = 8 << 20;

/// Whether a file of this name is the temporary file of a draft, in any process.
pub(crate) fn is_draft(file_name: &str) -> bool {
    file_name.starts_with(PREFIX) && file_name.ends_with(SUFFIX)
}

/// The temporary files of all drafts. One is made, renamed or removed only under this lock.
static TEMPORARIES: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn temporaries() -> MutexGuard<'static, Vec<PathBuf>> {
    TEMPORARIES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Removes the files of all drafts, for a process that is about to end without unwinding. A thread
/// that then starts or ends a draft blocks forever.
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

/// A file that is being written. Nothing reaches its path before [`publish`](Self::publish).
///
/// A failed write is reported by `publish`, not by `write`. A zip writer that saw the error would
/// retry when it is dropped, and print the second failure itself.
pub struct Draft {
    path: PathBuf,
    store: Store,
    written: io::Result<()>,
}

enum Store {
    /// The file comes first, so that it is closed before it is removed.
    Beside(File, Temporary),
    /// For a pipe or a device, which can neither seek nor undo a write.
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

    /// Syncs the file and renames it to its path, or sends the bytes to their pipe or device.
    pub fn publish(self) -> io::Result<()> {
        let mut batch = Batch::default();
        batch.add(self)?;
        batch.publish().map_err(|(_, error)| error)
    }

    /// Atomically replaces whatever has this name, even a link, and does not wait for the disk.
    /// It is for files whose reader detects the damage that a power failure may then do.
    pub(crate) fn replace_without_sync(path: PathBuf, bytes: &[u8]) -> io::Result<()> {
        let (mut file, temporary) = Temporary::beside(&path, false)?;
        file.write_all(bytes)?;
        drop(file);
        let batch = Batch(vec![(temporary, path)]);
        batch.publish().map_err(|(_, error)| error)
    }
}

/// Finished drafts that replace their targets together, or not at all.
#[derive(Default)]
pub struct Batch(Vec<(Temporary, PathBuf)>);

impl Batch {
    /// Syncs the draft to the disk. A pipe or a device cannot be rolled back, and gets its bytes
    /// now.
    pub fn add(&mut self, draft: Draft) -> io::Result<()> {
        draft.written?;
        match draft.store {
            Store::Beside(file, temporary) => {
                file.sync_data()?;
                self.0.push((temporary, draft.path));
                Ok(())
            }
            // Truncating would destroy the contents of a file that a shell has opened with `>>`.
            Store::Memory(bytes) => {
                let mut stream = File::options().append(true).open(&draft.path)?;
                stream.write_all(bytes.get_ref())
            }
        }
    }

    /// Renames all files, or gives the path that failed. Holding the lock keeps [`abandon_drafts`]
    /// from ending the process between two renames.
    pub fn publish(mut self) -> Result<(), (PathBuf, io::Error)> {
        let mut temporaries = temporaries();
        replace_all(&mut self.0, &mut temporaries)
    }
}

fn replace_all(
    files: &mut [(Temporary, PathBuf)],
    temporaries: &mut Vec<PathBuf>,
) -> Result<(), (PathBuf, io::Error)> {
    let [(temporary, target), later @ ..] = files else {
        return Ok(());
    };
    // A hard link to the old file allows a rollback if a later rename fails.
    let old = temporary.0.with_extension("old");
    let linked = (!later.is_empty()).then(|| fs::hard_link(&target, &old));
    let result = match fs::rename(&temporary.0, &target) {
        Err(error) => Err((target.clone(), error)),
        Ok(()) => {
            // Another draft may now take the name.
            let name = mem::take(&mut temporary.0);
            temporaries.retain(|path| *path != name);
            replace_all(later, temporaries).inspect_err(|_| match &linked {
                Some(Ok(())) => drop(fs::rename(&old, &target)),
                Some(Err(error)) if error.kind() == ErrorKind::NotFound => {
                    drop(fs::remove_file(&target));
                }
                _ => {}
            })
        }
    };
    if let Some(Ok(())) = linked {
        let _ = fs::remove_file(old);
    }
    result
}

impl Write for Draft {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match &mut self.store {
            Store::Beside(file, _) => {
                let start = file.stream_position()?;
                let end = start + bytes.len() as u64;
                if self.written.is_ok() {
                    self.written = file.write_all(bytes);
                }
                if self.written.is_err() {
                    file.seek(SeekFrom::Start(end))?;
                } else if start / WRITE_BEHIND_BYTES < end / WRITE_BEHIND_BYTES {
                    start_writeback(file);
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

/// Does not wait for the disk. A failure is left for the final sync to report.
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
fn start_writeback(file: &File) {
    let descriptor = std::os::fd::AsRawFd::as_raw_fd(file);
    // SAFETY: the descriptor is open, and the call touches none of our memory.
    unsafe { libc::sync_file_range(descriptor, 0, 0, libc::SYNC_FILE_RANGE_WRITE) };
}

#[cfg(not(target_os = "linux"))]
fn start_writeback(_: &File) {}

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
    /// Creates a file in the target's folder. With `private` its mode is 0600, until the caller
    /// sets the target's.
    fn beside(target: &Path, private: bool) -> io::Result<(File, Self)> {
        let mut options = File::options();
        options.write(true).create_new(true);
        if private {
            #[cfg(unix)]
            std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        }
        let mut number = 0_u64;
        loop {
            let name = format!("{PREFIX}{}-{number}{SUFFIX}", process::id());
            let path = target.with_file_name(name);
            let mut temporaries = temporaries();
            // Listed before it is created, since the push may abort for lack of memory.
            temporaries.push(path.clone());
            match options.open(&path).inspect_err(|_| drop(temporaries.pop())) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => number += 1,
                opened => return Ok((opened?, Self(path))),
            }
        }
    }
}

impl Drop for Temporary {
    fn drop(&mut self) {
        let mut temporaries = temporaries();
        if let Some(place) = temporaries.iter().position(|path| *path == self.0) {
            // A failure here would only hide the error that made the draft fail.
            let _ = fs::remove_file(temporaries.swap_remove(place));
        }
    }
}

#[test]
fn a_batch_that_fails_late_takes_back_its_earlier_files() -> io::Result<()> {
    let folder = std::env::temp_dir().join(format!("gpuca-batch-{}", process::id()));
    fs::create_dir(&folder)?;
    fs::write(folder.join("old"), "precious")?;
    let mut batch = Batch::default();
    for name in ["old", "new", "blocked"] {
        batch.add(Draft::create(Destination::of(&folder.join(name))?)?)?;
    }
    fs::create_dir(folder.join("blocked"))?;
    assert!(batch.publish().unwrap_err().0.ends_with("blocked"));
    assert_eq!(fs::read(folder.join("old"))?, b"precious");
    assert_eq!(folder.read_dir()?.count(), 2);
    fs::remove_dir_all(folder)
}
