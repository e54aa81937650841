//! The trait that a back end implements, and the handles that it gives out.

use super::{Capabilities, Command, LoweredKernel, Program};
use crate::{Error, Result};
use std::{
    any::Any,
    ptr::NonNull,
    sync::{Arc, LazyLock},
    time::{Duration, Instant},
};

/// The alignment of every allocation, in bytes.
pub const ALLOCATION_ALIGN: usize = 256;

/// Which memory to allocate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MemoryKind {
    /// The device's own.
    Device,
    /// Pinned host memory that is also mapped: copies and kernels reach it by its address.
    Host,
}

/// A block of memory with unspecified contents.
#[derive(Clone, Copy, Debug)]
pub struct Allocation {
    /// The device address. The runtime only ever adds offsets to it.
    pub address: u64,
    /// A positive multiple of [`ALLOCATION_ALIGN`].
    pub bytes: usize,
    /// What was asked for.
    pub kind: MemoryKind,
    /// Where the host finds it. Required for [`MemoryKind::Host`].
    pub host: Option<NonNull<u8>>,
}

// SAFETY: it only names memory, and gives no safe way to reach it.
unsafe impl Send for Allocation {}
// SAFETY: as for `Send`.
unsafe impl Sync for Allocation {}

/// A stream, in the device's own terms.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StreamHandle(pub u64);

/// An event, in the device's own terms.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EventHandle(pub u64);

/// The device's own graph, such as a `CUgraphExec`. The device downcasts it.
pub type NativeGraph = Box<dyn Any + Send + Sync>;

/// One opened device. [The module](super) has the rules.
///
/// # Safety
/// Each method does what it says. The runtime reaches memory through [`Allocation::host`], and
/// takes what a download or a finished command leaves there for valid values.
pub unsafe trait Device: Any + Send + Sync {
    /// What it is and can do. The answer never changes.
    fn capabilities(&self) -> &Capabilities;

    /// Compiles a kernel. The runtime caches the result, and may call this from several threads.
    fn compile(&self, kernel: &Arc<LoweredKernel>) -> Result<Box<dyn Program>>;

    /// Gives `None` if the device is out of memory. The memory is usable on every stream at once.
    fn allocate(&self, bytes: usize, kind: MemoryKind) -> Result<Option<Allocation>>;

    /// Gives memory back.
    ///
    /// # Safety
    /// It came from this device's `allocate`, and nothing uses it now or later.
    unsafe fn free(&self, allocation: Allocation);

    /// Makes the device's context current on this thread for another library's calls, until the
    /// result is dropped.
    fn make_current(&self) -> Result<Box<dyn Any>> {
        Ok(Box::new(()))
    }

    /// Called when the pool gives the memory to a new buffer. A device that tracks uninitialised
    /// memory marks all of it as unwritten.
    fn recycle(&self, _allocation: &Allocation) {}

    /// Called before another library may write these bytes. Such a device marks them as written.
    fn lend(&self, _address: u64, _bytes: usize) {}

    /// Queues a command. Once a launch has faulted, launches do nothing until `take_fault`; other
    /// commands still run. A fault is not an `Err` here.
    ///
    /// # Safety
    /// The runtime has validated the command, and nothing else uses its memory in a conflicting way
    /// until it has finished.
    unsafe fn submit(&self, stream: StreamHandle, command: &Command<'_>) -> Result<()>;

    /// Queues a copy from pageable host memory, and returns once the source has been read.
    ///
    /// # Safety
    /// As for `submit`, and `source` is readable for `bytes` bytes, which may include padding.
    unsafe fn upload(
        &self,
        stream: StreamHandle,
        source: *const u8,
        destination: u64,
        bytes: usize,
    ) -> Result<()>;

    /// Copies to pageable host memory in stream order, and returns once the bytes are there.
    ///
    /// # Safety
    /// As for `submit`, and `destination` is writable for `bytes` bytes.
    unsafe fn download(
        &self,
        stream: StreamHandle,
        source: u64,
        destination: *mut u8,
        bytes: usize,
    ) -> Result<()>;

    /// Whether a finished launch has faulted. The runtime asks after every wait, so it must be
    /// cheap. It is also the moment to flush what kernels have printed.
    fn has_fault(&self) -> bool;

    /// Gives the first fault, and lets launches run again. All streams are idle.
    fn take_fault(&self) -> Result<Option<Error>>;

    /// The [`Launch::number`](super::Launch::number) of the launch whose fault `take_fault` has
    /// just given. Every launch that is ordered before that one ran to its end. With `None`, the
    /// runtime assumes that no launch ran which the host has not waited for.
    fn faulted_launch(&self) -> Option<u64> {
        None
    }

    /// A stream that does not synchronise with any other. The runtime reuses streams, and never
    /// destroys one.
    fn create_stream(&self) -> Result<StreamHandle> {
        Ok(StreamHandle(0))
    }

    /// Blocks until the stream's work has finished.
    fn synchronize_stream(&self, _stream: StreamHandle) -> Result<()> {
        Ok(())
    }

    /// Records an event on the stream. `recycled` is an earlier event with the same `timed` that
    /// may be recorded again, which must not affect the waits already queued for it. The runtime
    /// never destroys an event.
    fn record_event(
        &self,
        _stream: StreamHandle,
        _recycled: Option<EventHandle>,
        timed: bool,
    ) -> Result<EventHandle> {
        static EPOCH: LazyLock<Instant> = LazyLock::new(Instant::now);
        let nanoseconds = if timed { EPOCH.elapsed().as_nanos() } else { 0 };
        Ok(EventHandle(nanoseconds as u64))
    }

    /// Makes the stream's later work wait for the event.
    fn wait_event(&self, _stream: StreamHandle, _event: EventHandle) -> Result<()> {
        Ok(())
    }

    /// Blocks until the event has happened.
    fn synchronize_event(&self, _event: EventHandle) -> Result<()> {
        Ok(())
    }

    /// The time between two timed events that have happened.
    fn elapsed(&self, start: EventHandle, end: EventHandle) -> Result<Duration> {
        Ok(Duration::from_nanos(end.0.saturating_sub(start.0)))
    }

    /// Does the slow work that submitting the command would do, such as compiling another variant
    /// of a kernel, so that a profile does not count it as the device's.
    fn prepare(&self, _command: &Command<'_>) -> Result<()> {
        Ok(())
    }

    /// Builds a graph that runs the commands in order, and runs nothing yet. The stream is idle and
    /// free for capturing. With `None`, the runtime submits the commands anew at each replay.
    fn create_graph(
        &self,
        _stream: StreamHandle,
        _commands: &[Command<'_>],
    ) -> Result<Option<NativeGraph>> {
        Ok(None)
    }

    /// Queues a graph from `create_graph`, which outlives the work.
    ///
    /// # Safety
    /// As for `submit`, for each of its commands.
    unsafe fn launch_graph(&self, _stream: StreamHandle, _graph: &NativeGraph) -> Result<()> {
        Err(Error::System(
            "this back end has no graphs of its own".into(),
        ))
    }
}
