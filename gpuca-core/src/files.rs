//! The small text files that the library writes.

use std::{
    fmt::Write,
    fs, io,
    path::Path,
    process,
    sync::atomic::{AtomicU64, Ordering::Relaxed},
};

/// Replaces a file at once, so that nobody ever sees a part of it.
pub(crate) fn write_whole(path: &Path, text: &str) -> io::Result<()> {
    static COUNT: AtomicU64 = AtomicU64::new(0);
    let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    // A pipe or a device is written to, never replaced.
    if fs::metadata(&target).is_ok_and(|metadata| !metadata.is_file()) {
        return fs::write(path, text);
    }
    let mut draft = target.clone().into_os_string();
    draft.push(format!(
        ".{}-{}.tmp",
        process::id(),
        COUNT.fetch_add(1, Relaxed)
    ));
    let written = fs::write(&draft, text).and_then(|()| fs::rename(&draft, &target));
    if written.is_err() {
        // The first error is the one to tell; the draft may not even exist.
        let _ = fs::remove_file(&draft);
    }
    written
}

/// The text as a JSON string, with its quotes.
pub fn json_string(text: &str) -> String {
    let mut quoted = String::from('"');
    for character in text.chars() {
        match character {
            '"' | '\\' => quoted.extend(['\\', character]),
            ..' ' => {
                write!(quoted, "\\u{:04x}", character as u32).expect("a string takes any text")
            }
            _ => quoted.push(character),
        }
    }
    quoted + "\""
}
