//! A back end that runs the emitted CUDA C++ on the host, through g++ with UBSan.
//!
//! It runs one thread, so it takes only kernels of any width that use no collective.

use std::{
    alloc, env,
    fmt::Display,
    fs, process, ptr,
    sync::{Arc, Mutex},
};

use gpuca_codegen::{Packed, Variant, Variants};
use gpuca_ir::{LocationId, MAX_FAULT_WORDS, MessageId};
use gpuca_runtime::{
    Error, Fault, Result,
    backend::{
        ALLOCATION_ALIGN, Allocation, BackendEntry, Capabilities, Command, Device, Launch, Limits,
        LoweredKernel, MemoryKind, Program, StreamHandle, ThreadPosition,
    },
};
use libloading::Library;

/// Wrong translations that `GPUCA_FUZZ_PLANT` can ask for, to show that they are caught: a name,
/// right C++, and what replaces it.
const PLANTS: [(&str, &str, &str); 3] = [
    (
        "cast-wraps",
        "u8(clamp(to_u32(x), 0u, 255u))",
        "u8(to_u32(x))",
    ),
    ("nan-is-not-zero", "x != x ? 0 : ", ""),
    (
        "u16-is-signed",
        "using u16 = unsigned short;",
        "using u16 = short;",
    ),
];

inventory::submit! {
    BackendEntry {
        name: "g++",
        rank: None,
        open: |_| Ok(Box::new(Gxx::new())),
        diagnose: || Ok("needs g++ and its UBSan".to_owned()),
    }
}

struct Gxx {
    capabilities: Capabilities,
    fault: Mutex<Option<Fault>>,
}

struct Compiled {
    /// As `launcher.hpp` defines it.
    launch: unsafe extern "C" fn(*mut *const u8, usize, *mut u64) -> u32,
    parameter_offsets: Vec<usize>,
    _library: Library,
}

struct Kernel(Variants<Compiled>);

impl Program for Kernel {}

fn system(error: impl Display) -> Error {
    Error::System(error.to_string())
}

fn planted(source: String) -> Result<String> {
    let Ok(name) = env::var("GPUCA_FUZZ_PLANT") else {
        return Ok(source);
    };
    let plant = PLANTS.iter().find(|plant| plant.0 == name);
    let (_, right, wrong) =
        plant.ok_or_else(|| Error::Invalid(format!("no plant is called {name}")))?;
    Ok(source.replace(right, wrong))
}

fn compile(variant: &Variant) -> Result<Compiled> {
    let source = gpuca_cuda::print(variant);
    let launcher = include_str!("launcher.hpp").replace("ENTRY", &source.entry);
    let text = [include_str!("shim.hpp"), &planted(source.text)?, &launcher].concat();
    let folder = tempfile::tempdir().map_err(system)?;
    fs::write(folder.path().join("kernel.cpp"), text).map_err(system)?;
    let output = process::Command::new("g++")
        .args([
            "-std=c++20",
            "-w",
            "-shared",
            "-fPIC",
            "kernel.cpp",
            "-o",
            "kernel.so",
        ])
        .args([
            "-ffp-contract=off",
            "-fno-strict-aliasing",
            "-fno-sanitize-recover=all",
        ])
        .arg("-fsanitize=undefined,float-cast-overflow")
        .current_dir(&folder)
        .output()
        .map_err(|error| system(format!("cannot run g++: {error}")))?;
    if !output.status.success() {
        return Err(Error::compile(
            &variant.kernel.name,
            String::from_utf8_lossy(&output.stderr),
        ));
    }
    // SAFETY: the library was just built from the launcher, which has this signature.
    unsafe {
        let library = Library::new(folder.path().join("kernel.so")).map_err(system)?;
        Ok(Compiled {
            launch: *library.get(b"launch_on_host").map_err(system)?,
            parameter_offsets: source.parameter_offsets,
            _library: library,
        })
    }
}

fn layout(bytes: usize) -> alloc::Layout {
    alloc::Layout::from_size_align(bytes, ALLOCATION_ALIGN).expect("the buffers here are small")
}

impl Gxx {
    fn new() -> Self {
        Self {
            capabilities: Capabilities {
                name: "g++".to_owned(),
                architecture: "g++".to_owned(),
                queues_work: false,
                limits: Limits::PORTABLE.with_shared_bytes(0),
            },
            fault: Mutex::default(),
        }
    }

    /// # Safety
    /// As for `submit`.
    unsafe fn launch(&self, launch: &Launch) -> Result<()> {
        let Launch { kernel, .. } = launch;
        let mut bytes = vec![0; kernel.argument_bytes()];
        launch.pack_arguments(&mut bytes);
        let (Kernel(variants), packed) = (
            launch.program(),
            Packed {
                blocks: [1; 3],
                runs: launch.runs.clone(),
                dynamic_shared_bytes: 0,
                arguments: &bytes,
            },
        );
        let mut derived = Vec::new();
        let program = variants.choose(&packed, &mut derived, compile)?.compiled;
        bytes.resize(bytes.len().next_multiple_of(4), 0);
        bytes.extend(derived);
        let offsets = &program.parameter_offsets;
        let addresses = offsets.iter().map(|&offset| bytes[offset..].as_ptr());
        let mut addresses: Vec<_> = addresses.chain([ptr::null()]).collect();
        let mut report = [0; 2 + MAX_FAULT_WORDS];
        // SAFETY: both arrays have the room that the launcher asks for.
        let words =
            unsafe { (program.launch)(addresses.as_mut_ptr(), offsets.len(), report.as_mut_ptr()) };
        if let [message, location, words @ ..] = &report[..words as usize] {
            let location = kernel.module[LocationId(*location as u32)];
            let message = kernel.module[MessageId(*message as u32)].render(words);
            let source = (location.file, location.line);
            let fault = Fault::new(&kernel.name, source, ThreadPosition::default(), message);
            *self.fault.lock().unwrap() = Some(fault);
        }
        Ok(())
    }
}

// SAFETY: its memory is the heap, and each command has finished when it returns.
unsafe impl Device for Gxx {
    fn capabilities(&self) -> &Capabilities {
        &self.capabilities
    }

    fn compile(&self, kernel: &Arc<LoweredKernel>) -> Result<Box<dyn Program>> {
        let variants = Variants::new(kernel, [1; 3], compile)?;
        Ok(Box::new(Kernel(variants)))
    }

    fn allocate(&self, bytes: usize, kind: MemoryKind) -> Result<Option<Allocation>> {
        // SAFETY: core never asks for zero bytes.
        let host = ptr::NonNull::new(unsafe { alloc::alloc_zeroed(layout(bytes)) });
        Ok(host.map(|pointer| Allocation {
            address: pointer.as_ptr() as u64,
            bytes,
            kind,
            host,
        }))
    }

    unsafe fn free(&self, allocation: Allocation) {
        // SAFETY: it came from `allocate`.
        unsafe { alloc::dealloc(allocation.address as _, layout(allocation.bytes)) }
    }

    unsafe fn submit(&self, stream: StreamHandle, command: &Command<'_>) -> Result<()> {
        // SAFETY: the caller's promise, and addresses are the host's.
        unsafe {
            match *command {
                Command::Launch(_) if self.has_fault() => {}
                Command::Launch(ref launch) => self.launch(launch)?,
                Command::Copy {
                    source,
                    destination,
                    bytes,
                } => {
                    self.upload(stream, source as _, destination, bytes)?;
                }
                Command::Zero { destination, bytes } => {
                    (destination as *mut u8).write_bytes(0, bytes)
                }
            }
        }
        Ok(())
    }

    unsafe fn upload(
        &self,
        _: StreamHandle,
        source: *const u8,
        destination: u64,
        bytes: usize,
    ) -> Result<()> {
        // SAFETY: the caller's promise, and addresses are the host's.
        unsafe { source.copy_to_nonoverlapping(destination as _, bytes) };
        Ok(())
    }

    unsafe fn download(
        &self,
        stream: StreamHandle,
        source: u64,
        destination: *mut u8,
        bytes: usize,
    ) -> Result<()> {
        // SAFETY: the caller's promise, and addresses are the host's.
        unsafe { self.upload(stream, source as _, destination as u64, bytes) }
    }

    fn has_fault(&self) -> bool {
        self.fault.lock().unwrap().is_some()
    }

    fn take_fault(&self) -> Result<Option<Error>> {
        Ok(self.fault.lock().unwrap().take().map(Error::from))
    }
}
