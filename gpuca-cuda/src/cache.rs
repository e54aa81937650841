//! Compiled kernels on disk, safe between processes.
//!
//! A file holds a checksum, the whole key, and the cubin. So neither damage nor a collision of
//! file names can give a wrong kernel: either is a miss.

use std::{
    env, fs,
    hash::{DefaultHasher, Hasher},
    io,
    path::PathBuf,
    process,
    sync::atomic::{AtomicU64, Ordering},
};

pub struct Cache {
    /// `None` if there is no home to keep it in.
    pub folder: Option<PathBuf>,
}

impl Cache {
    /// Without a choice: `GPUCA_CACHE_DIR`, or `gpuca` among the user's caches.
    pub fn new(chosen: Option<PathBuf>) -> Self {
        let variable = |name| env::var_os(name).filter(|value| !value.is_empty());
        let folder = chosen
            .or_else(|| variable("GPUCA_CACHE_DIR").map(PathBuf::from))
            .or_else(|| Some(PathBuf::from(variable("XDG_CACHE_HOME")?).join("gpuca")))
            .or_else(|| Some(env::home_dir()?.join(".cache/gpuca")));
        Self { folder }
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
                return Ok(cubin.to_vec());
            }
            tracing::warn!(path = %path.display(), "replacing a damaged cache file");
        }
        let cubin = build()?;
        let content = [header.as_slice(), &cubin].concat();
        let file = [&checksum(&content).to_le_bytes(), content.as_slice()].concat();
        if let Err(error) = fs::create_dir_all(folder).and_then(|()| write_whole(path, &file)) {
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
    use std::{fs, path::Path};

    use super::Cache;

    /// What the cache gives for the key when a build would give `fresh`.
    fn fetch(folder: &Path, key: &str, fresh: &str) -> String {
        let cache = Cache::new(Some(folder.to_owned()));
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
    fn a_folder_that_cannot_be_written_only_costs_a_build() {
        let file = tempfile::NamedTempFile::new().unwrap();
        assert_eq!(fetch(file.path(), "key", "first"), "first");
        assert_eq!(fetch(file.path(), "key", "second"), "second");
    }
}
