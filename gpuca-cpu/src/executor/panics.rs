//! Turns a kernel's panic into a message and a line of source.

use gpuca_runtime::backend::IN_KERNEL;
use std::{
    any::Any,
    backtrace::Backtrace,
    cell::Cell,
    env,
    panic::{self, AssertUnwindSafe, Location},
    sync::Once,
    thread,
};

/// Why a block ended early.
pub enum Stop {
    /// The position is missing if the program has replaced the panic hook.
    Panic {
        message: String,
        position: Option<(String, u32)>,
    },
    /// Another block has faulted.
    Cancelled,
}

impl Stop {
    pub fn at(location: &Location<'_>, message: impl Into<String>) -> Self {
        Self::on_line((location.file(), location.line()), message)
    }

    pub fn on_line((file, line): (&str, u32), message: impl Into<String>) -> Self {
        Self::Panic {
            message: message.into(),
            position: Some((file.to_owned(), line)),
        }
    }

    /// Unwinds to [`catch`], without the panic hook.
    pub fn raise(self) -> ! {
        panic::resume_unwind(Box::new(self))
    }
}

thread_local! {
    static POSITION: Cell<Option<(String, u32)>> = const { Cell::new(None) };
    /// Overrides `GPUCA_BACKTRACE`.
    pub static IS_QUIET: Cell<bool> = const { Cell::new(false) };
}

/// Puts a hook in front of the program's own, which notes where a kernel panics. It keeps such
/// panics quiet, unless `GPUCA_BACKTRACE` is 1 or the panic will end the process.
pub fn install_hook() {
    static INSTALLED: Once = Once::new();
    if thread::panicking() {
        return;
    }
    INSTALLED.call_once(|| {
        let traces = env::var_os("GPUCA_BACKTRACE").is_some_and(|switch| switch == "1");
        let previous = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if IN_KERNEL.get() {
                POSITION.set(info.location().map(|at| (at.file().to_owned(), at.line())));
                if traces && !IS_QUIET.get() {
                    eprintln!("a kernel {info}\n{}", Backtrace::force_capture());
                }
            }
            if cfg!(panic = "abort") || !IN_KERNEL.get() {
                previous(info);
            }
        }));
    });
}

/// Runs kernel code. Its buffers hold valid values whenever it may panic.
pub fn catch(kernel: impl FnOnce()) -> Result<(), Stop> {
    IN_KERNEL.set(true);
    let result = panic::catch_unwind(AssertUnwindSafe(kernel));
    IN_KERNEL.set(false);
    result.map_err(|payload| match payload.downcast() {
        Ok(stop) => *stop,
        Err(payload) => Stop::Panic {
            message: text(&*payload).to_owned(),
            position: POSITION.take(),
        },
    })
}

fn text(payload: &(dyn Any + Send)) -> &str {
    let formatted = payload.downcast_ref::<String>().map(String::as_str);
    formatted
        .or(payload.downcast_ref::<&str>().copied())
        .unwrap_or("a panic without a message")
}
