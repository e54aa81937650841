//! As much of OpenCL as it takes to run a kernel on PoCL. It is loaded at run time, so that no
//! build needs it.

use std::{
    ffi::{CString, c_char, c_void},
    ptr::{null, null_mut},
};

use libloading::Library;

use crate::Result;

type Handle = *mut c_void;

const PLATFORM_NAME: u32 = 0x0902;
const DEVICE_TYPE_CPU: u64 = 1 << 1;
const MEM_READ_WRITE: u64 = 1 << 0;
const MEM_READ_ONLY: u64 = 1 << 2;
const MEM_USE_HOST_PTR: u64 = 1 << 3;

/// Calls a function with arguments of these types, and gives an error unless its status is 0.
macro_rules! call {
    // One that makes something takes the status's address last.
    ($library:expr, new $name:ident($($value:expr => $ty:ty),*)) => {{
        let function = $library.get::<unsafe extern "C" fn($($ty,)* *mut i32) -> Handle>(stringify!($name).as_bytes())?;
        let mut status = 0;
        let handle = function($($value,)* &raw mut status);
        check(stringify!($name), status).map(|()| handle)
    }};
    ($library:expr, $name:ident($($value:expr => $ty:ty),*)) => {{
        let function = $library.get::<unsafe extern "C" fn($($ty),*) -> i32>(stringify!($name).as_bytes())?;
        check(stringify!($name), function($($value),*))
    }};
}

fn check(function: &str, status: i32) -> Result<()> {
    match status {
        0 => Ok(()),
        _ => Err(format!("{function} failed with status {status}").into()),
    }
}

/// A program on PoCL's CPU device. Like the library, it stays until the process ends.
pub struct Pocl {
    library: &'static Library,
    context: Handle,
    queue: Handle,
    program: Handle,
}

impl Pocl {
    /// `None` if the machine has no OpenCL, or no PoCL.
    pub fn build(source: &str) -> Result<Option<Self>> {
        // SAFETY: OpenCL's loader may be loaded at any time.
        let Ok(library) = (unsafe { Library::new("libOpenCL.so.1") }) else {
            return Ok(None);
        };
        let library = &*Box::leak(Box::new(library));
        let Some(platform) = find_platform(library)? else {
            return Ok(None);
        };
        let (source, mut device) = (CString::new(source)?, null_mut());
        // SAFETY: the types are OpenCL's, and each pointer is null where it may be, or valid.
        unsafe {
            call!(library, clGetDeviceIDs(platform => Handle, DEVICE_TYPE_CPU => u64, 1 => u32,
                &raw mut device => *mut Handle, null_mut() => *mut u32))?;
            let context = call!(library, new clCreateContext(null() => *const isize, 1 => u32,
                &raw const device => *const Handle, null_mut() => Handle, null_mut() => Handle))?;
            let queue = call!(library, new clCreateCommandQueue(context => Handle, device => Handle, 0 => u64))?;
            let program = call!(library, new clCreateProgramWithSource(context => Handle, 1 => u32,
                &source.as_ptr() => *const *const c_char, null() => *const usize))?;
            call!(library, clBuildProgram(program => Handle, 0 => u32, null() => *const Handle,
                null() => *const c_char, null_mut() => Handle, null_mut() => Handle))?;
            Ok(Some(Self {
                library,
                context,
                queue,
                program,
            }))
        }
    }

    /// Runs a kernel on the slices themselves, which PoCL's CPU device does not copy.
    ///
    /// # Safety
    /// The kernel takes these arguments, and stays within the slices.
    pub unsafe fn run(
        &self,
        name: &str,
        [blocks, threads]: [[usize; 2]; 2],
        n: u32,
        input: &[f32],
        output: &mut [f32],
    ) -> Result<()> {
        let (library, name) = (self.library, CString::new(name)?);
        let grid = [blocks[0] * threads[0], blocks[1] * threads[1]];
        let memories = [
            (MEM_READ_ONLY, size_of_val(input), input.as_ptr().cast_mut()),
            (MEM_READ_WRITE, size_of_val(output), output.as_mut_ptr()),
        ];
        // SAFETY: as in `build`, and the caller's promise. The kernel has ended after `clFinish`.
        unsafe {
            let kernel = call!(library, new clCreateKernel(self.program => Handle, name.as_ptr() => *const c_char))?;
            call!(library, clSetKernelArg(kernel => Handle, 0 => u32, size_of::<u32>() => usize, &n => &u32))?;
            let mut buffers = Vec::new();
            for (position, (access, bytes, data)) in (1..).zip(memories) {
                let buffer = call!(library, new clCreateBuffer(self.context => Handle,
                    access | MEM_USE_HOST_PTR => u64, bytes => usize, data => *mut f32))?;
                call!(library, clSetKernelArg(kernel => Handle, position => u32,
                    size_of::<Handle>() => usize, &buffer => &Handle))?;
                buffers.push(buffer);
            }
            call!(library, clEnqueueNDRangeKernel(self.queue => Handle, kernel => Handle, 2 => u32,
                null() => *const usize, &grid => &[usize; 2], &threads => &[usize; 2],
                0 => u32, null() => *const Handle, null_mut() => *mut Handle))?;
            call!(library, clFinish(self.queue => Handle))?;
            for buffer in buffers {
                call!(library, clReleaseMemObject(buffer => Handle))?;
            }
            call!(library, clReleaseKernel(kernel => Handle))
        }
    }
}

fn find_platform(library: &Library) -> Result<Option<Handle>> {
    let mut platforms = [null_mut(); 16];
    // SAFETY: the types are OpenCL's, and each array has the length that is passed with it.
    unsafe {
        // It fails if there is no platform, and then writes none.
        _ = call!(library, clGetPlatformIDs(16 => u32, &mut platforms => &mut [Handle; 16], null_mut() => *mut u32));
        for platform in platforms.into_iter().filter(|platform| !platform.is_null()) {
            let mut name = [0; 256];
            call!(library, clGetPlatformInfo(platform => Handle, PLATFORM_NAME => u32, 256 => usize,
                &mut name => &mut [u8; 256], null_mut() => *mut usize))?;
            if name.starts_with(b"Portable Computing Language") {
                return Ok(Some(platform));
            }
        }
    }
    Ok(None)
}
