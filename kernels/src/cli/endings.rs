//! The endings that run no destructors, a signal and a failed allocation, leave no partial file.

use std::alloc::{GlobalAlloc, Layout, System};
use std::ffi::c_int;
use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::{hint, mem, panic, ptr, thread};

use gpuca_runtime::files::abandon_drafts;
use signal_hook::consts::signal::{SIGABRT, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXCPU, SIGXFSZ};
use signal_hook::iterator::Signals;
use signal_hook::low_level::{emulate_default_handler, exit, register};

use super::FAILURE;

static ALLOCATION_FAILED: AtomicBool = AtomicBool::new(false);

/// Takes over those endings. A run still dies of its signal, as a shell expects.
pub fn watch() -> io::Result<()> {
    grow_stack();
    let usual_hook = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        // Some crates panic for want of memory. The usual hook may then need some, and deadlock.
        if memory_ran_out() {
            let _ = writeln!(io::stderr(), "{info}");
            fail_for_memory();
        }
        usual_hook(info);
    }));
    // SAFETY: the action never returns to what it has interrupted, and waits for no lock.
    unsafe { register(SIGABRT, on_abort) }?;
    // Past a limit on the size of files, a write then fails as on a full disk.
    // SAFETY: the action does nothing.
    unsafe { register(SIGXFSZ, || ()) }?;

    let endings = [SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGXCPU];
    let mut signals = Signals::new(endings.into_iter().filter(|&signal| !is_ignored(signal)))?;
    let wait = move || {
        if let Some(signal) = signals.forever().next() {
            abandon_drafts();
            let _ = emulate_default_handler(signal);
        }
    };
    thread::Builder::new().stack_size(64 << 10).spawn(wait)?;
    Ok(())
}

/// The main thread's stack grows on demand, and crashes the process if memory has run out by then.
#[inline(never)]
fn grow_stack() {
    hint::black_box(&mut [0_u8; 512 << 10]);
}

/// As `nohup` asks for, and a shell for a job in the background.
fn is_ignored(signal: c_int) -> bool {
    // SAFETY: zeros are a valid `sigaction`, and without a new action the call only reads.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        libc::sigaction(signal, ptr::null(), &mut action);
        action.sa_sigaction == libc::SIG_IGN
    }
}

/// Rust aborts when an allocation fails that its caller cannot do without, and so does the C
/// library. Only here is that known: the allocator cannot tell which callers have another way.
fn on_abort() {
    if memory_ran_out() {
        fail_for_memory();
    }
    abandon_drafts();
    let _ = emulate_default_handler(SIGABRT);
}

fn memory_ran_out() -> bool {
    ALLOCATION_FAILED.load(Relaxed)
        || io::Error::last_os_error().kind() == io::ErrorKind::OutOfMemory
}

fn fail_for_memory() -> ! {
    const MESSAGE: &str = "error: out of memory\n";
    abandon_drafts();
    // SAFETY: the pointer and the length are those of a string.
    unsafe { libc::write(libc::STDERR_FILENO, MESSAGE.as_ptr().cast(), MESSAGE.len()) };
    exit(FAILURE.into())
}

/// The system's allocator, which also notes when memory runs out.
pub struct Allocator;

fn noted(start: *mut u8) -> *mut u8 {
    if start.is_null() {
        ALLOCATION_FAILED.store(true, Relaxed);
    }
    start
}

// SAFETY: every call goes on to the system's allocator.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise.
        noted(unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise.
        noted(unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, start: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller's promise.
        noted(unsafe { System.realloc(start, layout, size) })
    }

    unsafe fn dealloc(&self, start: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(start, layout) }
    }
}
