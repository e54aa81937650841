//! The files that one run of the command names.

use std::io::Write;
use std::path::Path;

use gpuca::RuntimeSettings;
use gpuca_runtime::files::{Batch, Destination, Draft, Identity};

use super::Console;
use crate::{Error, Result};

/// A file, and the option or variable that names it.
pub type Named<'a> = (&'static str, Option<&'a Path>);

/// Refuses, before any work, an output that cannot be written or that would destroy another file of
/// the run. Gives the console that is none of the outputs.
pub(super) fn check(input: Option<&Path>, outputs: &[Named]) -> Result<Console> {
    let settings = RuntimeSettings::from_env()?;
    let (input, tuning) = (
        ("--input", input),
        ("GPUCA_TUNING_FILE", settings.tuning_file.as_deref()),
    );
    if settings.autotune {
        keep_apart(tuning, &[input])?;
    }
    let (mut others, mut console) = (vec![input, tuning], Console::Output);
    for &output in outputs {
        let (_, Some(path)) = output else { continue };
        keep_apart(output, &others)?;
        Destination::check(path).map_err(|error| Error::unwritable(path, error))?;
        if is_same(path, Path::new("/dev/stdout")) {
            console = Console::Error;
        }
        others.push(output);
    }
    Ok(console)
}

fn keep_apart((role, written): Named, others: &[Named]) -> Result<()> {
    for &(other_role, other) in others {
        if let Some((path, other)) = written.zip(other)
            && is_same(path, other)
        {
            let other = other.display();
            let reason = format!("{role} is the same file as {other_role} ({other})");
            return Err(Error::unwritable(path, reason));
        }
    }
    Ok(())
}

fn is_same(first: &Path, second: &Path) -> bool {
    Identity::of(first).is_some_and(|first| Some(first) == Identity::of(second))
}

/// Writes a file that waits for the rest of the batch.
pub fn add(batch: &mut Batch, path: &Path, text: &str) -> Result<()> {
    let mut add = || {
        let mut draft = Draft::create(Destination::of(path)?)?;
        draft.write_all(text.as_bytes())?;
        batch.add(draft)
    };
    add().map_err(|error| Error::unwritable(path, error))
}

/// The last act of a run, after its last message, so that no run that fails has replaced a file.
pub fn publish(batch: Batch) -> Result<()> {
    (batch.publish()).map_err(|(path, error)| Error::unwritable(&path, error))
}
