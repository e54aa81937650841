//! Sequences of launches and copies that are recorded once and replayed.

use super::Runtime;
use crate::{
    Error, Result,
    backend::NativeGraph,
    context::Context,
    faults::Effect,
    host_thread::HostThread,
    operation::Operation,
    recording::{Recorded, Recording},
    region::Access,
    timeline::{Point, SERVICE_STREAM},
};
use std::{
    fmt,
    sync::{Arc, Mutex, PoisonError},
};

/// Launches and copies that were recorded by [`Runtime::record_graph`].
///
/// It keeps the memory of their buffers alive, and each replay works on what those hold then.
/// Arguments that were passed by value keep their recorded values.
///
/// ```
/// # use gpuca::prelude::*;
/// # struct Double;
/// # #[gpuca_kernel(Double, default_kernel)]
/// # fn double(values: Items<u32>) { for (_, value) in values { *value *= 2; } }
/// # let rt = Runtime::from_env()?;
/// let mut values = rt.upload(&[1])?;
/// let graph = rt.record_graph(|| {
///     for _ in 0..5 {
///         Double::run_kernel_call_interface(&rt, Grid::items(1), &mut values)?;
///     }
///     Ok(())
/// })?;
/// rt.replay(&graph)?;
/// rt.replay(&graph)?;
/// assert_eq!(values.to_vec()?, [1024]);
/// # Ok::<(), gpuca::Error>(())
/// ```
pub struct Graph {
    // Declared before the context, so that they are dropped first.
    native: Option<(NativeGraph, Arc<[Effect]>)>,
    steps: Vec<Recorded>,
    /// Without duplicates. Each holds a reference to its block.
    accesses: Vec<Access>,
    /// Each replay follows the one before, so this is the last to finish.
    last_replay: Mutex<Option<Point>>,
    context: Arc<Context>,
}

impl Graph {
    fn with_operations<R>(&self, action: impl FnOnce(&[Operation<'_>]) -> R) -> R {
        let arguments: Vec<_> = self.steps.iter().map(Recorded::arguments).collect();
        let operations = self
            .steps
            .iter()
            .zip(&arguments)
            .map(|(step, arguments)| match step {
                Recorded::Launch(compiled, shape, _) => {
                    Operation::Launch(compiled, shape, arguments)
                }
                Recorded::Other(operation) => *operation,
            });
        action(&operations.collect::<Vec<_>>())
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        let (mut state, device) = (self.context.lock(), &*self.context.device);
        let last = *self
            .last_replay
            .get_mut()
            .unwrap_or_else(PoisonError::into_inner);
        if let Some(last) = last.filter(|&last| !state.timeline.is_complete(last)) {
            let finished = state
                .timeline
                .event_at(device, last)
                .and_then(|event| device.synchronize_event(event));
            if let Err(error) = finished {
                tracing::error!("cannot wait for a graph that is dropped: {error}");
            }
        }
        for access in &self.accesses {
            state.release(access.block);
        }
    }
}

impl fmt::Debug for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Graph")
            .field("steps", &self.steps.len())
            .finish_non_exhaustive()
    }
}

/// Ends this thread's recording, also on a panic, and moves it into the graph.
struct Recorder<'a>(&'a mut Graph);

impl Drop for Recorder<'_> {
    fn drop(&mut self) {
        let (graph, thread) = (&mut *self.0, HostThread::current());
        let mut state = graph.context.lock();
        let Some(mut recording) = state
            .recordings
            .extract_if(.., |recording| recording.thread == thread)
            .next()
        else {
            return;
        };
        recording
            .accesses
            .sort_by_key(|access| (access.addresses.start, access.addresses.end, access.writes));
        recording.accesses.dedup_by(|repeat, kept| {
            if repeat == kept {
                state.release(repeat.block);
            }
            repeat == kept
        });
        (graph.steps, graph.accesses) = (recording.steps, recording.accesses);
    }
}

impl Runtime {
    /// Records the launches, fills and copies that `queue` makes, instead of running them.
    ///
    /// The graph takes all that this thread queues on any stream of the device, in that order.
    /// Waits, downloads and uploads from slices are errors meanwhile; use pinned buffers.
    pub fn record_graph(&self, queue: impl FnOnce() -> Result<()>) -> Result<Graph> {
        let mut graph = Graph {
            native: None,
            steps: Vec::new(),
            accesses: Vec::new(),
            last_replay: Mutex::new(None),
            context: self.context.clone(),
        };
        self.context
            .lock_to("record another graph")?
            .recordings
            .push(Recording {
                thread: HostThread::current(),
                steps: Vec::new(),
                accesses: Vec::new(),
            });
        let recorder = Recorder(&mut graph);
        queue()?;
        drop(recorder);

        if !graph.steps.is_empty() {
            graph.native = graph.with_operations(|operations| {
                let mut state = self.context.lock();
                let (mut commands, mut effects) = (Vec::new(), Vec::new());
                let mut bound = vec![Vec::new(); operations.len()];
                for (operation, bound) in operations.iter().zip(&mut bound) {
                    let number = state.faults.next_launch_number();
                    commands.push(operation.command(number, bound));
                    operation.list_effects(number, &state.pool, |effect| effects.push(effect));
                }
                let stream = state.timeline.handle(SERVICE_STREAM);
                let native = self.device().create_graph(stream, &commands)?;
                Ok::<_, Error>(native.map(|native| (native, effects.into())))
            })?;
        }
        Ok(graph)
    }

    /// Queues all the work of a graph on this stream.
    pub fn replay(&self, graph: &Graph) -> Result<()> {
        let _span = tracing::trace_span!("graph", steps = graph.steps.len()).entered();
        if graph.context.id != self.context.id {
            return Err(Error::Invalid(
                "cannot replay a graph of another runtime".into(),
            ));
        }
        let (mut state, device) = (self.context.lock(), self.device());
        if graph
            .accesses
            .iter()
            .any(|access| state.pool.conflicts_with_loan(access))
        {
            return Err(Error::Invalid(
                "cannot replay a graph while the host holds the `read` or `write` of one of its \
                 pinned buffers"
                    .into(),
            ));
        }
        // While recording, or if a fault affects the graph, its operations are submitted one by
        // one, so that each can be recorded or skipped.
        let Some(native) = graph.native.as_ref().filter(|_| {
            state.recording().is_none() && !state.is_affected_by_fault(&graph.accesses)
        }) else {
            return graph.with_operations(|operations| {
                operations
                    .iter()
                    .try_for_each(|&operation| state.submit(device, self.stream, operation))
            });
        };
        let mut last = graph
            .last_replay
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        if let Some(last) = *last {
            state.timeline.order(device, self.stream, last)?;
        }
        let point = state.order_accesses(device, self.stream, &graph.accesses)?;
        *last = Some(point);
        state.queue_graph(device, point, native)
    }
}
