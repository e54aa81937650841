//! Programs of named steps, each of which can be placed on a device of its own.

use crate::{Error, Profile, Result, Runtime, RuntimeSettings};
use std::iter;

/// A program that sets up once, processes one event after another, and cleans up.
///
/// It does its work in [`Steps::run`], on the runtime that each step is placed on, and brings its
/// data there with [`Buffer::on`](crate::Buffer::on) and [`move_to`](crate::Buffer::move_to),
/// which copy only where the data crosses. A [`ChainRunner`] calls its methods in order.
///
/// ```
/// use gpuca::{Chain, ChainRunner, Steps, prelude::*};
///
/// # struct Double;
/// # #[gpuca_kernel(Double, default_kernel)]
/// # fn double(values: Items<u32>) { for (_, value) in values { *value *= 2; } }
/// struct Doubling(Buffer<u32>);
///
/// impl Chain for Doubling {
///     const STEPS: &[&str] = &["double"];
///     type Input = [u32];
///     type Output = Vec<u32>;
///     type Error = gpuca::Error;
///
///     fn prepare_event(&mut self, steps: &Steps, input: &[u32]) -> gpuca::Result<()> {
///         self.0 = steps.runtime("double").upload(input)?;
///         Ok(())
///     }
///
///     fn run(&mut self, steps: &Steps) -> gpuca::Result<Vec<u32>> {
///         steps.run("double", |rt| {
///             Double::run_kernel_call_interface(rt, Grid::auto(), &mut self.0)
///         })?;
///         self.0.to_vec()
///     }
/// }
///
/// # let rt = Runtime::from_env()?;
/// let mut runner = ChainRunner::new(Doubling(rt.zeroed(0)?), Steps::new(&rt))?;
/// assert_eq!(runner.process(&[1, 2])?, [2, 4]);
/// assert_eq!(runner.process(&[7])?, [14]);
/// runner.finish()?;
/// # Ok::<(), gpuca::Error>(())
/// ```
pub trait Chain {
    /// The names of its steps.
    const STEPS: &'static [&'static str];

    /// The input of one event.
    type Input: ?Sized;
    /// The result of one event.
    type Output;
    /// How it fails. The library's [`Error`] will do.
    type Error: From<Error>;

    /// Sets up what all events share.
    fn init(&mut self, _steps: &Steps) -> Result<(), Self::Error> {
        Ok(())
    }

    /// Takes in the next event.
    fn prepare_event(&mut self, steps: &Steps, input: &Self::Input) -> Result<(), Self::Error>;

    /// Processes the event that was prepared last.
    fn run(&mut self, steps: &Steps) -> Result<Self::Output, Self::Error>;

    /// Cleans up after the last event.
    fn finalize(&mut self, _steps: &Steps) -> Result<(), Self::Error> {
        Ok(())
    }
}

/// Where each named step runs.
///
/// ```
/// # use gpuca::{Steps, prelude::*};
/// # let rt = Runtime::from_env()?;
/// let mut steps = Steps::new(&rt);
/// steps.place_by_setting("fit=check")?;
/// assert_eq!(steps.runtime("fit").backend(), Backend::Check);
/// assert!(steps.runtime("seed").shares_buffers_with(&rt));
/// # Ok::<(), gpuca::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Steps {
    main: Runtime,
    placed: Vec<(String, Runtime)>,
}

impl Steps {
    /// Places every step on this runtime.
    pub fn new(rt: &Runtime) -> Self {
        Self {
            main: rt.clone(),
            placed: Vec::new(),
        }
    }

    /// Places a step on a runtime or a stream.
    pub fn place(&mut self, step: &str, rt: &Runtime) {
        self.placed.retain(|(other, _)| other != step);
        self.placed.push((step.to_owned(), rt.clone()));
    }

    /// Places steps as a setting says: `clusters=cpu,links=cuda`, or `links=cuda:1` for a device
    /// by its index. Steps on one device share a runtime.
    pub fn place_by_setting(&mut self, setting: &str) -> Result<()> {
        for entry in setting
            .split(',')
            .map(str::trim)
            .filter(|entry| !entry.is_empty())
        {
            let malformed = || {
                Error::Invalid(format!(
                    "`{entry}` is no placement: write STEP=BACKEND or STEP=BACKEND:DEVICE"
                ))
            };
            let (step, place) = entry.split_once('=').ok_or_else(malformed)?;
            let (step, place) = (step.trim_end(), place.trim_start());
            let (backend, device) = match place.split_once(':') {
                Some((backend, index)) => (backend, Some(index.parse().map_err(|_| malformed())?)),
                None => (place, None),
            };
            let is_there = |rt: &&Runtime| {
                rt.backend() == backend && device.is_none_or(|index| index == rt.settings().device)
            };
            let open = self.runtimes().find(is_there).cloned();
            let rt = match open {
                Some(rt) => rt,
                None => Runtime::with_settings(RuntimeSettings {
                    backend: Some(backend.to_owned()),
                    device: device.unwrap_or(0),
                    ..self.main.settings().clone()
                })?,
            };
            self.place(step, &rt);
        }
        Ok(())
    }

    /// The runtime that a step is placed on.
    pub fn runtime(&self, step: &str) -> &Runtime {
        let placed = self.placed.iter().find(|(name, _)| name == step);
        placed.map_or(&self.main, |(_, rt)| rt)
    }

    /// Runs `work` as a [step](Runtime::step) on the runtime that it is placed on.
    pub fn run<R>(&self, step: &str, work: impl FnOnce(&Runtime) -> R) -> R {
        let rt = self.runtime(step);
        rt.step(step, || work(rt))
    }

    /// One handle of each runtime.
    fn runtimes(&self) -> impl Iterator<Item = &Runtime> {
        let all = iter::once(&self.main).chain(self.placed.iter().map(|(_, rt)| rt));
        let numbered = all.clone().enumerate();
        numbered.filter_map(move |(index, rt)| {
            let is_repeat = all
                .clone()
                .take(index)
                .any(|earlier| earlier.shares_buffers_with(rt));
            (!is_repeat).then_some(rt)
        })
    }

    /// Waits for all runtimes, and gives the first fault.
    pub fn synchronize(&self) -> Result<()> {
        let mut first = Ok(());
        for rt in self.runtimes() {
            first = first.and(rt.synchronize());
        }
        first
    }

    /// As [`Runtime::start_profile`], on all runtimes.
    pub fn start_profile(&self) -> Result<()> {
        self.runtimes().try_for_each(Runtime::start_profile)
    }

    /// As [`Runtime::finish_profile`], with all runtimes in one profile.
    pub fn finish_profile(&self) -> Result<Profile> {
        let mut profile = Profile::default();
        for rt in self.runtimes() {
            profile.merge(rt.finish_profile()?);
        }
        Ok(profile)
    }
}

/// A [`Chain`] that has been initialised.
#[derive(Debug)]
pub struct ChainRunner<C> {
    chain: C,
    steps: Steps,
}

impl<C: Chain> ChainRunner<C> {
    /// Initialises the chain. Placing a step that it does not have is an error.
    pub fn new(mut chain: C, steps: Steps) -> Result<Self, C::Error> {
        if let Some((step, _)) = steps
            .placed
            .iter()
            .find(|(step, _)| !C::STEPS.contains(&&**step))
        {
            let known = C::STEPS.join(", ");
            return Err(Error::Invalid(format!(
                "there is no step `{step}` to place; the steps are: {known}"
            ))
            .into());
        }
        chain.init(&steps)?;
        Ok(Self { chain, steps })
    }

    /// Prepares an event and runs it. Work on the device may still be going on afterwards.
    pub fn process(&mut self, input: &C::Input) -> Result<C::Output, C::Error> {
        self.chain.prepare_event(&self.steps, input)?;
        self.chain.run(&self.steps)
    }

    /// Where its steps run.
    pub fn steps(&self) -> &Steps {
        &self.steps
    }

    /// Finalises the chain, waits for all of its work, and gives it back.
    pub fn finish(mut self) -> Result<C, C::Error> {
        self.chain.finalize(&self.steps)?;
        self.steps.synchronize()?;
        Ok(self.chain)
    }
}
