//! The driver's calls.
//!
//! cust finds and links the driver. The calls are declared anew because all of cust's return a
//! closed enum, and newer drivers have codes outside it, which would be undefined behaviour to
//! receive.

use std::{
    ffi::{CStr, c_char, c_int, c_uint, c_void},
    ptr,
};

use cust as _;
use gpuca_runtime::{Error, Result};

/// A context, module, function, stream, event or graph.
pub type Handle = *mut c_void;

#[must_use]
#[repr(transparent)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Status(c_int);

impl Status {
    pub const SUCCESS: Self = Self(0);
    pub const OUT_OF_MEMORY: Self = Self(2);
    pub const STUB_LIBRARY: Self = Self(34);
    pub const NO_DEVICE: Self = Self(100);

    /// `action` completes "cannot …".
    #[inline]
    pub fn or_cannot(self, action: &str) -> Result<()> {
        match self {
            Self::SUCCESS => Ok(()),
            _ => Err(self.error(action)),
        }
    }

    #[cold]
    pub fn error(self, action: &str) -> Error {
        let mut name = ptr::null();
        // SAFETY: on success the driver gives a static string.
        let name = unsafe {
            match cuGetErrorName(self, &mut name) {
                Self::SUCCESS => CStr::from_ptr(name).to_string_lossy(),
                // The stub cannot even name its own code.
                _ if self == Self::STUB_LIBRARY => "libcuda.so.1 is only the driver's stub".into(),
                _ => "unknown to the driver".into(),
            }
        };
        Error::System(format!("cannot {action}: CUDA error {} ({name})", self.0))
    }
}

pub const STREAM_NON_BLOCKING: c_uint = 1;
pub const EVENT_DISABLE_TIMING: c_uint = 2;
pub const HOST_PORTABLE_AND_MAPPED: c_uint = 1 | 2;
/// Other threads may allocate and compile during the capture.
pub const CAPTURE_RELAXED: c_int = 2;

pub mod device_attribute {
    pub const MULTIPROCESSORS: i32 = 16;
    pub const THREADS_PER_MULTIPROCESSOR: i32 = 39;
    pub const CAPABILITY_MAJOR: i32 = 75;
    pub const CAPABILITY_MINOR: i32 = 76;
    pub const MAX_SHARED_BYTES: i32 = 97;
}

pub mod function_attribute {
    pub const STATIC_SHARED_BYTES: i32 = 1;
    pub const LOCAL_BYTES: i32 = 3;
    pub const REGISTERS: i32 = 4;
    pub const MAX_DYNAMIC_SHARED_BYTES: i32 = 8;
}

/// `CUlaunchConfig`.
#[repr(C)]
pub struct LaunchConfiguration<'a> {
    pub blocks: [c_uint; 3],
    pub threads: [c_uint; 3],
    pub dynamic_shared_bytes: c_uint,
    pub stream: Handle,
    pub attributes: &'a LaunchAttribute,
    pub attribute_count: c_uint,
}

/// `CUlaunchAttribute`, whose value is a union of 64 bytes.
#[repr(C)]
pub struct LaunchAttribute {
    id: c_uint,
    value: [u64; 8],
}

impl LaunchAttribute {
    /// Programmatic stream serialisation: the kernel may start early, and itself waits for the one
    /// before it.
    pub const EARLY_START: Self = Self {
        id: 6,
        value: [1, 0, 0, 0, 0, 0, 0, 0],
    };
}

unsafe extern "C" {
    pub safe fn cuInit(flags: c_uint) -> Status;
    pub safe fn cuDriverGetVersion(version: &mut c_int) -> Status;
    safe fn cuGetErrorName(status: Status, name: &mut *const c_char) -> Status;
    pub safe fn cuDeviceGetCount(count: &mut c_int) -> Status;
    pub safe fn cuDeviceGet(device: &mut c_int, index: c_int) -> Status;
    pub fn cuDeviceGetName(name: *mut u8, room: c_int, device: c_int) -> Status;
    pub safe fn cuDeviceGetAttribute(value: &mut c_int, attribute: c_int, device: c_int) -> Status;
    pub safe fn cuDevicePrimaryCtxRetain(context: &mut Handle, device: c_int) -> Status;
    pub safe fn cuCtxGetCurrent(context: &mut Handle) -> Status;
    pub fn cuCtxPushCurrent_v2(context: Handle) -> Status;
    pub fn cuCtxPopCurrent_v2(context: &mut Handle) -> Status;

    pub safe fn cuMemAlloc_v2(address: &mut u64, bytes: usize) -> Status;
    pub fn cuMemFree_v2(address: u64) -> Status;
    pub safe fn cuMemHostAlloc(pointer: &mut *mut u8, bytes: usize, flags: c_uint) -> Status;
    pub fn cuMemFreeHost(pointer: *mut u8) -> Status;
    pub safe fn cuMemHostGetFlags(flags: &mut c_uint, pointer: *const u8) -> Status;
    pub fn cuMemcpyAsync(destination: u64, source: u64, bytes: usize, stream: Handle) -> Status;
    pub fn cuMemsetD8Async(destination: u64, value: u8, bytes: usize, stream: Handle) -> Status;

    pub safe fn cuStreamCreate(stream: &mut Handle, flags: c_uint) -> Status;
    pub fn cuStreamDestroy_v2(stream: Handle) -> Status;
    pub fn cuStreamSynchronize(stream: Handle) -> Status;
    pub fn cuStreamWaitEvent(stream: Handle, event: Handle, flags: c_uint) -> Status;
    pub safe fn cuEventCreate(event: &mut Handle, flags: c_uint) -> Status;
    pub fn cuEventDestroy_v2(event: Handle) -> Status;
    pub fn cuEventRecord(event: Handle, stream: Handle) -> Status;
    pub fn cuEventSynchronize(event: Handle) -> Status;
    pub fn cuEventElapsedTime(milliseconds: &mut f32, start: Handle, end: Handle) -> Status;

    pub fn cuStreamBeginCapture_v2(stream: Handle, mode: c_int) -> Status;
    pub fn cuStreamEndCapture(stream: Handle, graph: &mut Handle) -> Status;
    pub fn cuGraphInstantiateWithFlags(
        executable: &mut Handle,
        graph: Handle,
        flags: u64,
    ) -> Status;
    pub fn cuGraphDestroy(graph: Handle) -> Status;
    pub fn cuGraphExecDestroy(executable: Handle) -> Status;
    pub fn cuGraphLaunch(executable: Handle, stream: Handle) -> Status;

    pub fn cuModuleLoadData(module: &mut Handle, image: *const u8) -> Status;
    pub fn cuModuleGetFunction(
        function: &mut Handle,
        module: Handle,
        name: *const c_char,
    ) -> Status;
    pub fn cuModuleUnload(module: Handle) -> Status;
    pub fn cuFuncGetAttribute(value: &mut c_int, attribute: c_int, function: Handle) -> Status;
    pub fn cuFuncSetAttribute(function: Handle, attribute: c_int, value: c_int) -> Status;
    pub fn cuOccupancyMaxActiveBlocksPerMultiprocessor(
        blocks: &mut c_int,
        function: Handle,
        threads: c_int,
        dynamic_shared_bytes: usize,
    ) -> Status;
    pub fn cuLaunchKernelEx(
        configuration: &LaunchConfiguration,
        function: Handle,
        parameters: *const *const c_void,
        extra: *const *const c_void,
    ) -> Status;
}
