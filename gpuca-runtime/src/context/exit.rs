//! Reports a fault that no call has returned: when its runtime is dropped, or else when the process
//! exits.

use super::Context;
use crate::Error;
use std::{
    io::{self, Write},
    mem,
    sync::{
        Arc, Mutex, MutexGuard, PoisonError, Weak,
        mpsc::{self, RecvTimeoutError},
    },
    thread,
    time::{Duration, Instant},
};

/// How long the exit waits for the devices. A program may be exiting because a kernel hangs.
const EXIT_TIMEOUT: Duration = Duration::from_secs(1);

struct Watched {
    runtimes: Vec<Weak<Context>>,
    backends: Vec<&'static str>,
}

fn watched() -> MutexGuard<'static, Watched> {
    static WATCHED: Mutex<Watched> = Mutex::new(Watched {
        runtimes: Vec::new(),
        backends: Vec::new(),
    });
    WATCHED.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Context {
    pub(super) fn watch_until_exit(self: &Arc<Self>) {
        let mut watched = watched();
        watched.runtimes.retain(|other| other.strong_count() > 0);
        watched.runtimes.push(Arc::downgrade(self));
        // Exit handlers run in reverse order. Registering again for each new back end makes ours
        // run before any that its driver has registered to shut down.
        if !watched.backends.contains(&self.backend) {
            watched.backends.push(self.backend);
            // SAFETY: the handler may run on any thread, and does not unwind.
            unsafe { libc::atexit(report_at_exit) };
        }
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        let device = &*self.device;
        let state = self.state.get_mut().unwrap_or_else(PoisonError::into_inner);
        // If the device cannot be drained, it may still use its memory, which is then leaked.
        let drained = state.pool.trim(device, &state.timeline);
        if let Ok(Some(error)) | Err(error) = drained.and_then(|()| state.last_fault(device)) {
            report_at_drop(&error);
        }
    }
}

extern "C" fn report_at_exit() {
    let mut runtimes = mem::take(&mut watched().runtimes);
    runtimes.retain(|runtime| runtime.strong_count() > 0);
    let (sender, errors) = mpsc::channel();
    // Each device is drained on a new thread: the exiting one has lost its thread-locals, and needs
    // a timeout.
    for context in runtimes.iter().filter_map(Weak::upgrade) {
        let sender = sender.clone();
        let _ = thread::Builder::new().spawn(move || {
            let last = context.lock().last_fault(&*context.device);
            // A driver that has shut down gives errors that mean nothing.
            last.ok().flatten().map(|error| sender.send(error));
        });
    }
    drop(sender);
    let deadline = Instant::now() + EXIT_TIMEOUT;
    loop {
        match errors.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
            Ok(error) => say(&format!("an error that nothing waited for: {error}")),
            Err(RecvTimeoutError::Disconnected) => return,
            Err(RecvTimeoutError::Timeout) => {
                return say(
                    "work still running, which may yet have failed; call `synchronize` first",
                );
            }
        }
    }
}

fn say(ending: &str) {
    let _ = writeln!(io::stderr(), "gpuca: the program ended with {ending}");
}

fn report_at_drop(error: &Error) {
    let message = "a runtime was dropped with an error that nothing waited for";
    tracing::error!("{message}: {error}");
    // Without a logger, a failed kernel would look like a success.
    if !tracing::enabled!(tracing::Level::ERROR) {
        eprintln!("gpuca: {message}: {error}");
    }
}
