//! The test that each barrier in some source files is needed.

use gpuca::{Result, Runtime};
use gpuca_check::audit_barriers;
use std::{fs, path::Path};

/// Runs `work` on the checker, and each of its launches again without each of its barriers.
/// Asserts that the checker misses every barrier under `folders`, which start at the workspace's
/// root.
#[track_caller]
pub fn assert_each_barrier_is_needed(folders: &[&str], work: impl FnOnce(&Runtime) -> Result<()>) {
    let audit = audit_barriers(|| {
        let rt = Runtime::new("check").expect("the checker works everywhere");
        if let Err(error) = work(&rt).and_then(|()| rt.synchronize()) {
            panic!("{error}");
        }
    });
    let barriers: Vec<_> = folders
        .iter()
        .flat_map(|folder| barriers_in(folder))
        .collect();
    assert!(!barriers.is_empty(), "there is no barrier in {folders:?}");
    let complaints = barriers.iter().filter_map(|(file, line)| {
        let mut passed = audit.iter();
        match passed.find(|(barrier, _)| (barrier.file, barrier.line) == (file, *line)) {
            Some((_, true)) => None,
            Some((_, false)) => Some(format!("{file}:{line}: no launch needs this barrier\n")),
            None => Some(format!("{file}:{line}: no launch reaches this barrier\n")),
        }
    });
    let complaints: String = complaints.collect();
    assert!(complaints.is_empty(), "{complaints}");
}

/// The files and lines of the statements that are barriers, but for the bodies of `sync` itself.
fn barriers_in(path: &str) -> Vec<(String, u32)> {
    let full = Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path);
    if let Ok(entries) = fs::read_dir(&full) {
        let names = entries.map(|entry| entry.expect("a folder's entry").file_name());
        let paths = names.map(|name| format!("{path}/{}", name.display()));
        return paths.flat_map(|path| barriers_in(&path)).collect();
    }
    let text = fs::read_to_string(full).expect("a source file");
    let pairs = text.lines().zip(text.lines().skip(1)).zip(2..);
    let barriers = pairs.filter(|((before, line), _)| {
        let calls = [".sync()", ".warp_sync()", "::barrier()", "::warp_barrier()"];
        let code = line.split("//").next().unwrap_or_default();
        calls.iter().any(|call| code.contains(call)) && !before.ends_with("sync(&mut self) {")
    });
    barriers.map(|(_, line)| (path.to_owned(), line)).collect()
}
