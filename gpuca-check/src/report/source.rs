//! Finds the text of a source line.

use std::{env, fs};

/// `file!()` counts from the workspace's root, and cargo runs tests in their package's folder.
pub fn line(file: &str, line: u32) -> Option<String> {
    let folder = env::current_dir().ok()?;
    let mut roots = folder.ancestors();
    let text = roots.find_map(|root| fs::read_to_string(root.join(file)).ok())?;
    let line = text.lines().nth(line.checked_sub(1)? as usize)?;
    Some(line.to_owned())
}
