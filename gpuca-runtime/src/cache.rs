//! Compiled kernels on disk, for any back end, and safe between processes.
//!
//! A file holds a checksum, the whole key, and the code. So neither damage nor a collision of file
//! names can give a wrong kernel: either is a miss. Each write evicts the least recently used files.

use crate::files::{Draft, is_draft};
use std::{
    env,
    fs::{self, File},
    hash::{DefaultHasher, Hasher},
    io,
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

/// Thousands of kernels.
const MAX_BYTES: u64 = 512 << 20;

/// A hit updates a file's modification time only if that is older than this, so most write nothing.
const RECENT: Duration = Duration::from_secs(3600);

/// A folder of compiled code, by key.
pub struct Cache {
    /// `None` if the user has no home folder, and then nothing is cached.
    pub folder: Option<PathBuf>,
    max_bytes: u64,
}

impl Cache {
    /// The chosen folder, or else `GPUCA_CACHE_DIR`, or `gpuca` among the user's caches.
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

    /// The key must hold everything that affects the result: the source, the compiler and its
    /// options. I/O errors are only logged.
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
                && let Some(code) = content.strip_prefix(header.as_slice())
            {
                // A folder that cannot be written is not pruned either.
                let _ = note_use(&path);
                return Ok(code.to_vec());
            }
            tracing::warn!(path = %path.display(), "replacing a damaged cache file");
        }
        let code = build()?;
        let content = [header.as_slice(), &code].concat();
        let file = [&checksum(&content).to_le_bytes(), content.as_slice()].concat();
        let kept = fs::create_dir_all(folder)
            .and_then(|()| prune(folder, self.max_bytes.saturating_sub(file.len() as u64)))
            .and_then(|()| Draft::replace_without_sync(path, &file));
        if let Err(error) = kept {
            tracing::warn!(folder = %folder.display(), %error, "cannot cache a compiled kernel");
        }
        Ok(code)
    }
}

fn checksum(bytes: &[u8]) -> u64 {
    let mut hasher = DefaultHasher::new();
    hasher.write(bytes);
    hasher.finish()
}

fn is_old(modified: SystemTime) -> bool {
    modified.elapsed().is_ok_and(|age| age > RECENT)
}

fn note_use(path: &Path) -> io::Result<()> {
    if is_old(fs::metadata(path)?.modified()?) {
        File::options()
            .write(true)
            .open(path)?
            .set_modified(SystemTime::now())?;
    }
    Ok(())
}

/// Removes the least recently used files until the others fit, and what killed writers have left.
fn prune(folder: &Path, max_bytes: u64) -> io::Result<()> {
    // Another process may remove any file at any time.
    let files = fs::read_dir(folder)?.filter_map(|entry| {
        let entry = entry.ok()?;
        let name = entry.file_name().into_string().ok()?;
        let is_partial = is_draft(&name);
        // The user may have chosen a folder that holds other files too.
        let metadata = (is_partial || is_entry(&name))
            .then(|| entry.metadata())?
            .ok()?;
        Some((
            metadata.modified().ok()?,
            metadata.len(),
            entry.path(),
            is_partial,
        ))
    });
    let mut files: Vec<_> = files.collect();
    files.sort_unstable();
    let mut total = 0;
    for (modified, bytes, path, is_partial) in files.into_iter().rev() {
        let is_unwanted = if is_partial {
            is_old(modified)
        } else {
            total += bytes;
            total > max_bytes
        };
        if is_unwanted {
            let _ = fs::remove_file(path);
        }
    }
    Ok(())
}

fn is_entry(file_name: &str) -> bool {
    let stem = file_name.strip_suffix(".kernel");
    stem.is_some_and(|stem| stem.len() == 16 && stem.bytes().all(|digit| digit.is_ascii_hexdigit()))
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
        // Room for three files with a key of one letter and code of three.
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
    fn the_least_recently_used_file_is_evicted_and_other_files_stay() {
        let folder = tempfile::tempdir().unwrap();
        let path = |name| folder.path().join(name);
        let (foreign, abandoned) = (path("my.kernel"), path(".gpuca-7-0.partial"));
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
    fn a_file_that_another_process_is_writing_stays() {
        let folder = tempfile::tempdir().unwrap();
        let draft = folder.path().join(".gpuca-7-0.partial");
        fs::write(&draft, [0; 100]).unwrap();
        fetch(folder.path(), "a", "old");
        assert!(draft.exists());
    }

    #[test]
    fn a_folder_that_cannot_be_written_only_costs_a_build() {
        let file = tempfile::NamedTempFile::new().unwrap();
        assert_eq!(fetch(file.path(), "key", "first"), "first");
        assert_eq!(fetch(file.path(), "key", "second"), "second");
    }
}
