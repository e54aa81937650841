//! The CPU executor of gpuca.

#![deny(unsafe_code)]

#[doc(hidden)]
pub mod executor;
#[doc(hidden)]
#[allow(unsafe_code)]
pub mod heap;

use std::sync::{Mutex, MutexGuard, PoisonError};

/// As on an H100, the most that any card has. `GPUCA_SHARED_LIMIT` lowers it.
pub const MAX_SHARED_BYTES: usize = 227 << 10;

/// Ignores poisoning: no lock here guards anything that a panic could leave inconsistent.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
