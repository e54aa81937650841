//! Compiled kernels on disk, safe between processes.
//!
//! A file holds a checksum, the whole key, and the cubin. So neither damage nor a collision of
//! file names can give a wrong kernel: either is a miss. Each write prunes the folder.

use std::{
    env,
    fs::{self, File},
    hash::{DefaultHasher, Hasher},
    io,
    path::{Path, PathBuf},
    process,
    sync::atomic::{AtomicU64, Ordering},
    time::{Duration, SystemTime},
};

/// Thousands of kernels.
const MAX_BYTES: u64 = 512 << 20;

/// A file's time says when it was last used, to within this, so that most hits write nothing.
const RECENT: Duration = Duration::from_secs(3600);

pub struct Cache {
    /// `None` if there is no home to keep it in.
    pub folder: Option<PathBuf>,
    max_bytes: u64,
}

impl Cache {
    /// Without a choice: `GPUCA_CACHE_DIR`, or `gpuca` among the user's caches.
    pub fn new(chosen: Option<PathBuf>) -> Self {
        let variable = |name| env::var_os(name).filter(|value| !value.is_empty());
        let folder = chosen
            .or_else(|| variable("GPUCA_CACHE_DIR").map(PathBuf::from))
            .or_else(|| Some(PathBuf::from(variable("XDG_CACHE_HOME")?).join("gpuca")))
            .or_else(|| Some(env::home_dir()?.join(".cache/gpuca")));
        Self {
            folder,
            max_bytes: MAX_BYTES,
        }
    }

    /// The key must hold everything that affects the result. Trouble with the disk is only logged.
    pub fn get_or_build<E>(
        &self,
        key: &str,
        build: impl FnOnce() -> Result<Vec<u8>, E>,
    ) -> Result<Vec<u8>, E> {
        let Some(folder) = &self.folder else {
            return build();
        };
        let path = folder.join(format!("{:016x}.kernel", checksum(key.as_bytes())));
        let header = [key.as_bytes(), b"\0"].concat();
        if let Ok(file) = fs::read(&path) {
            if let Some((sum, content)) = file.split_first_chunk()
                && u64::from_le_bytes(*sum) == checksum(content)
                && let Some(cubin) = content.strip_prefix(header.as_slice())
            {
                // A folder that cannot be written is not pruned either.
                let _ = note_use(&path);
                return Ok(cubin.to_vec());
            }
            tracing::warn!(path = %path.display(), "replacing a damaged cache file");
        }
        let cubin = build()?;
        let content = [header.as_slice(), &cubin].concat();
        let file = [&checksum(&content).to_le_bytes(), content.as_slice()].concat();
        let kept = fs::create_dir_all(folder)
            .and_then(|()| prune(folder, self.max_bytes.saturating_sub(file.len() as u64)))
            .and_then(|()| write_whole(path, &file));
        if let Err(error) = kept {
            tracing::warn!(folder = %folder.display(), %error, "cannot cache a compiled kernel");
        }
        Ok(cubin)
    }
}

fn checksum(bytes: &[u8]) -> u64 {
    let mut hasher = DefaultHasher::new();
    hasher.write(bytes);
    hasher.finish()
}

fn note_use(path: &Path) -> io::Result<()> {
    if fs::metadata(path)?
        .modified()?
        .elapsed()
        .is_ok_and(|age| age > RECENT)
    {
        File::options()
            .write(true)
            .open(path)?
            .set_modified(SystemTime::now())?;
    }
    Ok(())
}

/// Removes the files that were used longest ago, until the others fit.
fn prune(folder: &Path, room: u64) -> io::Result<()> {
    // Another process may remove any file at any time.
    let files = fs::read_dir(folder)?.filter_map(|entry| {
        let entry = entry
            .ok()
            .filter(|entry| entry.file_name().to_str().is_some_and(is_ours))?;
        let metadata = entry.metadata().ok()?;
        Some((metadata.modified().ok()?, metadata.len(), entry.path()))
    });
    let mut files: Vec<_> = files.collect();
    files.sort_unstable();
    let mut total = 0;
    for (_, bytes, path) in files.into_iter().rev() {
        total += bytes;
        if total > room {
            let _ = fs::remove_file(path);
        }
    }
    Ok(())
}

/// The user may have chosen a folder that holds other files too.
fn is_ours(file_name: &str) -> bool {
    file_name.split_once('.').is_some_and(|(stem, extension)| {
        let is_checksum = stem.len() == 16 && stem.bytes().all(|digit| digit.is_ascii_hexdigit());
        is_checksum && (extension == "kernel" || extension.ends_with(".partial"))
    })
}

fn write_whole(path: PathBuf, bytes: &[u8]) -> io::Result<()> {
    static WRITES: AtomicU64 = AtomicU64::new(0);
    let number = WRITES.fetch_add(1, Ordering::Relaxed);
    let partial = path.with_extension(format!("{}-{number}.partial", process::id()));
    let written = fs::write(&partial, bytes).and_then(|()| fs::rename(&partial, path));
    if written.is_err() {
        let _ = fs::remove_file(partial);
    }
    written
}

#[cfg(test)]
mod tests {
    use std::{
        fs::{self, File},
        path::Path,
    };

    use super::{Cache, RECENT};

    /// What the cache gives for the key when a build would give `fresh`.
    fn fetch(folder: &Path, key: &str, fresh: &str) -> String {
        // Room for three files with a key of one letter and a cubin of three.
        let cache = Cache {
            folder: Some(folder.to_owned()),
            max_bytes: 3 * 13,
        };
        let bytes = cache.get_or_build(key, || Ok::<_, ()>(fresh.into()));
        String::from_utf8(bytes.unwrap()).unwrap()
    }

    #[test]
    fn builds_once_for_each_key() {
        let folder = tempfile::tempdir().unwrap();
        assert_eq!(fetch(folder.path(), "a", "first"), "first");
        assert_eq!(fetch(folder.path(), "b", "second"), "second");
        assert_eq!(fetch(folder.path(), "a", "third"), "first");
    }

    #[test]
    fn a_file_cut_short_or_altered_anywhere_is_replaced() {
        let folder = tempfile::tempdir().unwrap();
        fetch(folder.path(), "key", "old");
        let file = fs::read_dir(&folder).unwrap().next().unwrap().unwrap();
        let whole = fs::read(file.path()).unwrap();
        for at in 0..whole.len() {
            let mut altered = whole.clone();
            altered[at] ^= 1;
            for damaged in [&whole[..at], &altered] {
                fs::write(file.path(), damaged).unwrap();
                assert_eq!(fetch(folder.path(), "key", "new"), "new");
                assert_eq!(fetch(folder.path(), "key", "newer"), "new");
            }
        }
    }

    #[test]
    fn what_was_used_longest_ago_makes_room_and_other_files_stay() {
        let folder = tempfile::tempdir().unwrap();
        let path = |name| folder.path().join(name);
        let (foreign, abandoned) = (path("my.kernel"), path("0123456789abcdef.7-0.partial"));
        fs::write(&foreign, [0; 100]).unwrap();
        fs::write(&abandoned, [0]).unwrap();
        let fetch_later = |key, fresh| {
            for entry in fs::read_dir(&folder).unwrap() {
                let file = File::options()
                    .write(true)
                    .open(entry.unwrap().path())
                    .unwrap();
                let time = file.metadata().unwrap().modified().unwrap();
                file.set_modified(time - 2 * RECENT).unwrap();
            }
            fetch(folder.path(), key, fresh)
        };
        for key in ["a", "b", "c", "a", "d"] {
            fetch_later(key, "old");
        }
        let found = ["a", "c", "d", "b"].map(|key| fetch_later(key, "new"));
        assert_eq!(found, ["old", "old", "old", "new"]);
        assert!(foreign.exists() && !abandoned.exists());
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 4);
    }

    #[test]
    fn a_folder_that_cannot_be_written_only_costs_a_build() {
        let file = tempfile::NamedTempFile::new().unwrap();
        assert_eq!(fetch(file.path(), "key", "first"), "first");
        assert_eq!(fetch(file.path(), "key", "second"), "second");
    }
}
