//! What a path leads to, and whether it may be written.

use super::Draft;
use std::{
    fs::{self, File, Metadata},
    io::{self, ErrorKind, Write},
    path::{Path, PathBuf},
};

/// The most symbolic links in a row that Linux follows.
const MAX_LINKS: usize = 40;

/// Where the bytes go that are written to a path.
pub enum Destination {
    /// A regular file, which is replaced in one step, or made.
    File {
        /// With all links followed, so that a link is written through and not replaced.
        path: PathBuf,
        /// The file that is there now.
        existing: Option<Metadata>,
    },
    /// A pipe, a device or an open descriptor such as `/dev/stdout`, which is only written to.
    Stream(PathBuf),
}

impl Destination {
    /// Refuses a folder, and a file that is read-only.
    pub fn of(path: &Path) -> io::Result<Self> {
        let existing = match fs::metadata(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            metadata => Some(metadata?),
        };
        if let Some(existing) = &existing {
            if existing.is_dir() {
                return Err(names_a_folder());
            }
            refuse_read_only(existing)?;
            // A rename ignores the file's own permissions, so test them by opening it. Not a pipe,
            // though: opening one blocks until it has a reader, who would then see it end.
            if !is_pipe(existing) {
                File::options().write(true).open(path)?;
            }
            if !existing.is_file() {
                return Ok(Self::Stream(path.to_owned()));
            }
        }
        Ok(match follow_links(path)? {
            Some(path) => Self::File { path, existing },
            None if existing.is_some() => Self::Stream(path.to_owned()),
            None => return Err(ErrorKind::NotFound.into()),
        })
    }

    /// Finds out, without changing anything, whether the path can be written.
    pub fn check(path: &Path) -> io::Result<()> {
        Draft::create(Self::of(path)?).map(drop)
    }

    /// Writes a file atomically, so that no reader sees a part of it.
    pub fn write(path: &Path, bytes: &[u8]) -> io::Result<()> {
        let mut draft = Draft::create(Self::of(path)?)?;
        draft.write_all(bytes)?;
        draft.publish()
    }
}

/// The system alone would let the superuser write a read-only file.
pub(super) fn refuse_read_only(file: &Metadata) -> io::Result<()> {
    if file.permissions().readonly() {
        let kind = ErrorKind::PermissionDenied;
        return Err(io::Error::new(kind, "it is read-only"));
    }
    Ok(())
}

fn names_a_folder() -> io::Error {
    io::Error::new(ErrorKind::IsADirectory, "it names a folder")
}

/// As `canonicalize`, but the file need not exist. `None` for a path such as `/dev/stdout` that
/// names an open descriptor, which would still refer to the old file after a rename.
fn follow_links(path: &Path) -> io::Result<Option<PathBuf>> {
    let mut path = Path::new(".").join(path);
    for _ in 0..=MAX_LINKS {
        // `file_name` overlooks a final `/` or `/.`.
        let text = path.as_os_str().as_encoded_bytes();
        let name = path.file_name();
        let name = name.filter(|name| text.ends_with(name.as_encoded_bytes()));
        let (folder, name) = path.parent().zip(name).ok_or_else(names_a_folder)?;
        let folder = folder.canonicalize()?;
        if folder.starts_with("/proc") || folder == Path::new("/dev/fd") {
            return Ok(None);
        }
        let file = folder.join(name);
        if !file.is_symlink() {
            return Ok(Some(file));
        }
        path = folder.join(file.read_link()?);
    }
    Err(io::Error::other("too many levels of symbolic links"))
}

#[cfg(unix)]
fn is_pipe(file: &Metadata) -> bool {
    std::os::unix::fs::FileTypeExt::is_fifo(&file.file_type())
}

#[cfg(not(unix))]
fn is_pipe(file: &Metadata) -> bool {
    !file.is_file()
}

/// What all paths and links to one file have in common, whether it exists yet or not.
#[derive(PartialEq, Eq)]
pub enum Identity {
    /// The numbers of the device and of the file on it.
    Inode(u64, u64),
    /// The path with all links followed.
    Path(PathBuf),
}

impl Identity {
    /// `None` for a character device, such as `/dev/null` or a terminal, and for a path that cannot
    /// be resolved.
    pub fn of(path: &Path) -> Option<Self> {
        #[cfg(unix)]
        if let Ok(file) = fs::metadata(path) {
            use std::os::unix::fs::{FileTypeExt, MetadataExt};
            let keeps_nothing = file.file_type().is_char_device();
            return (!keeps_nothing).then(|| Self::Inode(file.dev(), file.ino()));
        }
        let path = path
            .canonicalize()
            .ok()
            .or_else(|| follow_links(path).ok()?);
        path.map(Self::Path)
    }
}
