//! Makes a GPU's context current on the calling thread, and afterwards restores the previous one.

use std::{marker::PhantomData, ptr};

use gpuca_runtime::Result;

use super::sys::{self, Handle, Status};

/// A GPU's primary context, which is never released.
pub struct Context(Handle);

// SAFETY: a context may be current on any number of threads.
unsafe impl Send for Context {}
// SAFETY: as for `Send`.
unsafe impl Sync for Context {}

/// The context is current until this is dropped.
#[must_use]
pub struct Current {
    pushed: bool,
    on_this_thread: PhantomData<Handle>,
}

impl Context {
    pub fn primary(device: i32) -> Result<Self> {
        let mut context = ptr::null_mut();
        sys::cuDevicePrimaryCtxRetain(&mut context, device)
            .or_cannot("make a context on the GPU")?;
        Ok(Self(context))
    }

    #[inline]
    pub fn enter(&self) -> Result<Current> {
        let mut current = ptr::null_mut();
        let pushed = sys::cuCtxGetCurrent(&mut current) != Status::SUCCESS || current != self.0;
        if pushed {
            // SAFETY: the context is never released.
            unsafe { sys::cuCtxPushCurrent_v2(self.0) }.or_cannot("use the GPU's context")?;
        }
        Ok(Current {
            pushed,
            on_this_thread: PhantomData,
        })
    }
}

impl Drop for Current {
    #[inline]
    fn drop(&mut self) {
        if self.pushed {
            // SAFETY: `enter` has pushed a context on this thread.
            let popped = unsafe { sys::cuCtxPopCurrent_v2(&mut ptr::null_mut()) };
            if let Err(error) = popped.or_cannot("restore the thread's context") {
                tracing::warn!(%error);
            }
        }
    }
}
