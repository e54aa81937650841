//! CUDA graphs, made by capturing a stream.

use std::ptr;

use gpuca_runtime::Result;

use super::{
    gpu::Gpu,
    sys::{self, Handle},
};

pub struct Graph {
    gpu: &'static Gpu,
    executable: Handle,
}

// SAFETY: the handle works on any thread on which its context is current.
unsafe impl Send for Graph {}
// SAFETY: the runtime never overlaps two launches of graphs.
unsafe impl Sync for Graph {}

impl Graph {
    /// Records what `queue` puts into the stream, and runs none of it.
    ///
    /// # Safety
    /// `stream` is a stream of this GPU, whose context is current.
    pub unsafe fn capture(
        gpu: &'static Gpu,
        stream: Handle,
        queue: impl FnOnce() -> Result<()>,
    ) -> Result<Self> {
        const ACTION: &str = "record a graph";
        let (mut graph, mut executable) = (ptr::null_mut(), ptr::null_mut());
        // SAFETY: the caller's promise, and the graph is used only if the capture has made one.
        unsafe {
            sys::cuStreamBeginCapture_v2(stream, sys::CAPTURE_RELAXED).or_cannot(ACTION)?;
            // The capture must end whatever happens, or the stream would be lost.
            let queued = queue();
            let ended = sys::cuStreamEndCapture(stream, &mut graph).or_cannot(ACTION);
            let made = queued.and(ended).and_then(|()| {
                sys::cuGraphInstantiateWithFlags(&mut executable, graph, 0).or_cannot(ACTION)
            });
            if !graph.is_null() {
                gpu.release("destroy a graph", || sys::cuGraphDestroy(graph));
            }
            made.map(|()| Self { gpu, executable })
        }
    }

    /// # Safety
    /// As for `Device::launch_graph`, and the context is current.
    pub unsafe fn launch(&self, stream: Handle) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { sys::cuGraphLaunch(self.executable, stream) }.or_cannot("launch a graph")
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        // SAFETY: the handle is not used again.
        let destroy = || unsafe { sys::cuGraphExecDestroy(self.executable) };
        self.gpu.release("destroy a graph", destroy);
    }
}
