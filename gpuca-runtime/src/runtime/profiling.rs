//! Starting and finishing a profile, and naming its steps.

use super::Runtime;
use crate::{Error, Profile, Result, profiler::Profiler, timeline::DEFAULT_STREAM};
use std::mem;

/// Leaves this thread's innermost step, also on a panic.
struct StepGuard<'a>(&'a Runtime);

impl Drop for StepGuard<'_> {
    fn drop(&mut self) {
        if let Some(profiler) = &mut self.0.context.lock().profiler {
            profiler.leave_step();
        }
    }
}

impl Runtime {
    /// Begins to time every launch, copy, step and compilation on this device. An earlier
    /// profile that was not finished is dropped.
    pub fn start_profile(&self) -> Result<()> {
        let state = &mut *self.context.lock_to("start a profile")?;
        let mut spare_timers = mem::take(&mut state.spare_timers);
        if let Some(earlier) = state.profiler.take() {
            spare_timers.extend(earlier.into_timers());
        }
        let (backend, index) = (self.backend(), self.settings().device);
        let name = format!("{backend} {index}: {}", self.device_name());
        let stream = state.timeline.handle(DEFAULT_STREAM);
        let profiler = Profiler::start(self.device(), name.into(), stream, spare_timers)?;
        state.profiler = Some(profiler);
        Ok(())
    }

    /// Waits for the work since [`start_profile`](Self::start_profile), and gives its times.
    pub fn finish_profile(&self) -> Result<Profile> {
        let Some(mut profiler) = self.context.lock_to("finish a profile")?.profiler.take() else {
            return Err(Error::Invalid(
                "no profile was started: call `start_profile` first".into(),
            ));
        };
        let profile = profiler.finish(self.device())?;
        let timers = profiler.into_timers();
        self.context.lock().spare_timers.extend(timers);
        Ok(profile)
    }

    /// Runs `work` as a named step: a `tracing` span, and a row of the profile that covers what
    /// this thread queues on the device meanwhile.
    pub fn step<R>(&self, name: &str, work: impl FnOnce() -> R) -> R {
        let _span = tracing::info_span!("step", name).entered();
        let _guard = self.enter_step(name);
        work()
    }

    fn enter_step(&self, name: &str) -> Option<StepGuard<'_>> {
        self.context.lock().profiler.as_mut()?.enter_step(name);
        Some(StepGuard(self))
    }
}
