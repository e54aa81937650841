//! A step from file to file.

use std::path::Path;

use gpuca::{Runtime, Steps};

use crate::Result;
use crate::npz::{NpzReader, NpzWriter};
use crate::settings::Settings;

/// The input of a step, loaded from a file and ready to be run.
pub trait Step: Sized + Send {
    /// The step's settings.
    type Settings: Settings + Sync;
    /// The step's input on the host.
    type Input: Send;
    /// The step's results, still on the device.
    type Output: Send;

    /// Reads the input. That needs no device, so one can start up meanwhile.
    fn read(file: &NpzReader, settings: &Self::Settings) -> Result<Self::Input>;

    /// Does ahead of the input what would hold up the first run.
    fn warm_up(_: &Runtime) -> Result<()> {
        Ok(())
    }

    /// Makes the remaining checks of the input, and uploads it.
    fn load(rt: &Runtime, input: Self::Input, settings: &Self::Settings) -> Result<Self>;

    /// Runs the kernels.
    fn run(&mut self, rt: &Runtime, settings: &Self::Settings) -> Result<Self::Output>;

    /// Downloads the results and adds them to a file.
    fn save(&self, output: &Self::Output, file: &mut NpzWriter) -> Result<()>;

    /// What the user should know about results that are nevertheless the specified ones.
    fn warning(&self, _: &Self::Output) -> Option<String> {
        None
    }

    /// The runtimes that the step works on, which are `rt` and any that its settings name.
    fn placement(&self, rt: &Runtime) -> Steps {
        Steps::new(rt)
    }

    /// Loads the file at `path`. An error in its contents names it.
    fn open(rt: &Runtime, path: &Path, settings: &Self::Settings) -> Result<Self> {
        let input = Self::read(&NpzReader::open(path)?, settings);
        let step = input.and_then(|input| Self::load(rt, input, settings));
        step.map_err(|error| error.in_file(path))
    }

    /// Writes the results to `path`, whole or not at all.
    fn write(&self, output: &Self::Output, path: &Path) -> Result<()> {
        let mut file = NpzWriter::create(path)?;
        self.save(output, &mut file)?;
        file.finish()
    }
}
