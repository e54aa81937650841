//! The streams and events of a device, which live as long as it does.

use std::{ptr, sync::Mutex};

use gpuca_runtime::{
    Result,
    backend::{EventHandle, StreamHandle},
};

use super::{gpu::Gpu, lock, sys};

pub struct Handles {
    gpu: &'static Gpu,
    streams: Mutex<Vec<StreamHandle>>,
    events: Mutex<Vec<EventHandle>>,
}

impl Handles {
    pub fn new(gpu: &'static Gpu) -> Self {
        Self {
            gpu,
            streams: Mutex::default(),
            events: Mutex::default(),
        }
    }

    /// A stream that does not wait for the null stream.
    pub fn stream(&self) -> Result<StreamHandle> {
        let _current = self.gpu.enter()?;
        let mut stream = ptr::null_mut();
        sys::cuStreamCreate(&mut stream, sys::STREAM_NON_BLOCKING).or_cannot("make a stream")?;
        let stream = StreamHandle(stream as u64);
        lock(&self.streams).push(stream);
        Ok(stream)
    }

    pub fn event(&self, timed: bool) -> Result<EventHandle> {
        let _current = self.gpu.enter()?;
        let flags = if timed { 0 } else { sys::EVENT_DISABLE_TIMING };
        let mut event = ptr::null_mut();
        sys::cuEventCreate(&mut event, flags).or_cannot("make an event")?;
        let event = EventHandle(event as u64);
        lock(&self.events).push(event);
        Ok(event)
    }
}

impl Drop for Handles {
    fn drop(&mut self) {
        for event in lock(&self.events).drain(..) {
            // SAFETY: it was made here, and its users are gone.
            let destroy = || unsafe { sys::cuEventDestroy_v2(event.0 as _) };
            self.gpu.release("destroy an event", destroy);
        }
        for stream in lock(&self.streams).drain(..) {
            // SAFETY: as for events.
            let destroy = || unsafe { sys::cuStreamDestroy_v2(stream.0 as _) };
            self.gpu.release("destroy a stream", destroy);
        }
    }
}
