//! CUDA C++ through cust by hand.

use std::{ffi::c_void, ptr};

use cust::{
    context::Context,
    function::{BlockSize, Function, GridSize},
    memory::{DeviceBuffer, DeviceCopy},
    module::Module,
    stream::{Stream, StreamFlags},
    sys::{self, CUresult},
};
use gpuca::Runtime;

use crate::Result;

pub struct Raw {
    module: Module,
    pub stream: Stream,
    _context: Context,
}

impl Raw {
    pub fn beside(rt: &Runtime) -> Result<Self> {
        Self::with_source(rt, include_str!("baselines.cu"))
    }

    /// Compiles baselines for the runtime's GPU, under the same rules for floats.
    pub fn with_source(rt: &Runtime, source: &str) -> Result<Self> {
        let context = cust::quick_init()?;
        let options = [
            format!("--gpu-architecture={}", rt.architecture()),
            "--fmad=false".to_owned(),
        ];
        let cubin = gpuca_cuda::compile_by_hand(source, &options)?;
        Ok(Self {
            module: Module::from_cubin(cubin, &[])?,
            stream: Stream::new(StreamFlags::NON_BLOCKING, None)?,
            _context: context,
        })
    }

    pub fn function(&self, name: &str) -> Result<Function<'_>> {
        Ok(self.module.get_function(name)?)
    }

    /// # Safety
    /// The arguments and the grid are right for the function.
    pub unsafe fn launch(
        &self,
        function: &Function,
        (grid, block): (impl Into<GridSize>, impl Into<BlockSize>),
        arguments: &[*mut c_void],
    ) -> Result<()> {
        // SAFETY: the caller's promise.
        Ok(unsafe { self.stream.launch(function, grid, block, 0, arguments) }?)
    }

    /// With programmatic stream serialisation, which cust lacks.
    ///
    /// # Safety
    /// As for `launch`, and the function waits for the kernel before it.
    pub unsafe fn launch_early(
        &self,
        function: &Function,
        (blocks, threads): (u32, u32),
        arguments: &[*mut c_void],
    ) -> Result<()> {
        /// The grid, the block and the shared bytes; the stream; attributes and their count.
        #[repr(C)]
        struct Configuration<'a>([u32; 7], sys::CUstream, &'a [u64; 9], u32);

        unsafe extern "C" {
            fn cuLaunchKernelEx(
                configuration: &Configuration,
                function: sys::CUfunction,
                arguments: *const *mut c_void,
                extra: *const *mut c_void,
            ) -> CUresult;
        }
        let (shape, serialisation) = (
            [blocks, 1, 1, threads, 1, 1, 0],
            [6, 1, 0, 0, 0, 0, 0, 0, 0],
        );
        let configuration = Configuration(shape, self.stream.as_inner(), &serialisation, 1);
        let (function, arguments) = (function.to_raw(), arguments.as_ptr());
        // SAFETY: the caller's promise.
        check(unsafe { cuLaunchKernelEx(&configuration, function, arguments, ptr::null()) })
    }

    /// # Safety
    /// Both addresses have this many bytes until the next wait.
    pub unsafe fn copy(&self, source: u64, destination: u64, bytes: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        check(unsafe { sys::cuMemcpyAsync(destination, source, bytes, self.stream.as_inner()) })
    }

    pub fn wait(&self) -> Result<()> {
        Ok(self.stream.synchronize()?)
    }

    /// Captures what `queue` launches, and gives what replays it. The graph is never freed.
    pub fn graph(&self, queue: impl FnOnce() -> Result<()>) -> Result<impl Fn() -> Result<()>> {
        let stream = self.stream.as_inner();
        let (mut graph, mut executable) = (ptr::null_mut(), ptr::null_mut());
        // SAFETY: each call gets the handle that the one before has made.
        unsafe {
            let mode = sys::CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED;
            check(sys::cuStreamBeginCapture_v2(stream, mode))?;
            queue()?;
            check(sys::cuStreamEndCapture(stream, &mut graph))?;
            check(sys::cuGraphInstantiateWithFlags(&mut executable, graph, 0))?;
        }
        // SAFETY: the closure borrows the stream and what the launches use.
        Ok(move || check(unsafe { sys::cuGraphLaunch(executable, stream) }))
    }
}

fn check(status: CUresult) -> Result<()> {
    match status {
        CUresult::CUDA_SUCCESS => Ok(()),
        error => Err(format!("the driver says {error:?}").into()),
    }
}

/// What the driver takes for an argument.
pub fn argument<T>(value: &T) -> *mut c_void {
    ptr::from_ref(value).cast_mut().cast()
}

pub fn address<T: DeviceCopy>(buffer: &DeviceBuffer<T>) -> u64 {
    buffer.as_device_ptr().as_raw()
}
