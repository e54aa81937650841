//! The commands `list`, `emit` and `doctor`, for the kernels of any program.
//!
//! ```no_run
//! fn main() -> std::process::ExitCode {
//!     gpuca::commands::main()
//! }
//! ```

mod line;

#[doc(hidden)]
pub use line::COMMANDS;

use crate::{
    Error, Result,
    registry::{KernelDescriptor, kernels},
};
use gpuca_core::descriptor::Parameter;
use gpuca_cuda::{Kind, Variant};
use gpuca_ir::Width;
use gpuca_runtime::{
    __private::{backends, matching_kernels},
    backend::LoweredKernel,
};
use json_writer::{JSONObjectWriter, NULL};
use line::Request;
use std::{
    env,
    ffi::OsString,
    io::{self, Write},
    path::Path,
    process::ExitCode,
};

const BAD_USAGE: u8 = 2;

/// Which of a kernel's compiled versions [`emit_variants`] gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Variants {
    /// The one that most launches run. Its source starts with what it asks of them.
    Usual,
    /// The one for large launches, where the kernel has it.
    Coarsened,
    /// The one that any launch may run.
    General,
    /// Each of these.
    All,
}

/// What [`emit`] gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// CUDA C++.
    Cuda,
    /// PTX, which needs NVRTC but no GPU.
    Ptx,
    /// The IR that every back end receives, before any pass. Its text may change in any release.
    Ir,
}

/// Runs the command that the program's arguments name, and prints its output.
///
/// The exit status is 0 for success, 1 for a failure, and 2 for bad usage.
pub fn main() -> ExitCode {
    let mut words = env::args_os();
    let path = words.next().unwrap_or_default();
    let program = Path::new(&path).file_name().unwrap_or_default();
    run(&program.to_string_lossy(), &Vec::from_iter(words))
}

/// As [`main`], for a program of this name and these arguments.
#[doc(hidden)]
pub fn run(program: &str, arguments: &[OsString]) -> ExitCode {
    let (status, message) = match line::parse(program, arguments).map(execute) {
        Ok(Ok(())) => return ExitCode::SUCCESS,
        Ok(Err(error)) => (ExitCode::FAILURE, error.to_string()),
        Err(usage) => (ExitCode::from(BAD_USAGE), usage),
    };
    let _ = writeln!(io::stderr(), "error: {message}");
    status
}

fn execute(request: Request) -> Result<()> {
    let text = match request {
        Request::List { json: false } => list(),
        Request::List { json: true } => list_json(),
        Request::Emit {
            kernel,
            format,
            variants,
            architecture,
        } => emit_variants(kernel.as_deref(), variants, format, &architecture)?,
        Request::Doctor => doctor(),
        Request::Help(text) => text,
    };
    let mut output = io::stdout();
    match output
        .write_all(text.as_bytes())
        .and_then(|()| output.flush())
    {
        // A reader that has gone away, such as `head`, is no failure.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(Error::System(format!(
            "standard output: cannot be written: {error}"
        ))),
        _ => Ok(()),
    }
}

fn type_of(parameter: &Parameter) -> String {
    parameter.kind.spell(&parameter.element.name())
}

/// How this build runs the kernel on the CPU, and why.
fn on_cpu(kernel: &'static KernelDescriptor) -> (&'static str, String) {
    match LoweredKernel::new(kernel) {
        Ok(lowered) => gpuca_cpu::executor::mode(&lowered),
        Err(_) => ("refused", "it does not compile; `emit` says why".into()),
    }
}

/// Every registered kernel, with its arguments, its shape, its source, and how the CPU runs it.
pub fn list() -> String {
    let describe = |kernel: &'static KernelDescriptor| {
        let arguments = kernel.parameters.iter().map(|parameter| {
            let marker = if parameter.specialized {
                "#[specialize] "
            } else {
                ""
            };
            format!("{marker}{}: {}", parameter.name, type_of(parameter))
        });
        let mut shape = match kernel.width {
            Width::Exact([x, 1, 1]) => format!("{x} threads"),
            Width::Exact([x, y, 1]) => format!("{x} x {y} threads"),
            Width::Exact([x, y, z]) => format!("{x} x {y} x {z} threads"),
            Width::Open { max: Some(max), .. } => format!("up to {max} threads"),
            Width::Open { max: None, .. } => "open width".to_owned(),
        };
        if kernel.shared.size() > 0 {
            shape += &format!(", {} bytes shared", kernel.shared.size());
        }
        if kernel.fast_math {
            shape += ", fast math";
        }
        let (arguments, (file, line)) = (arguments.collect::<Vec<_>>().join(", "), kernel.source());
        let (mode, reason) = on_cpu(kernel);
        format!(
            "{kernel}({arguments})\n    {shape}; {file}:{line}\n    CPU: {mode}, since {reason}\n"
        )
    };
    kernels().into_iter().map(describe).collect()
}

/// As [`list`], as a JSON array with an object for each kernel.
pub fn list_json() -> String {
    // One kernel to a line, for `grep`.
    let line = |kernel| {
        let mut json = "\n  ".to_owned();
        write_kernel(JSONObjectWriter::new(&mut json), kernel);
        json
    };
    let lines: Vec<_> = kernels().into_iter().map(line).collect();
    format!("[{}\n]\n", lines.join(","))
}

fn write_kernel(mut object: JSONObjectWriter<'_>, kernel: &'static KernelDescriptor) {
    object.value("name", &kernel.to_string());
    object.value("class", kernel.class());
    object.value("variant", kernel.variant());
    object.value("generics", &(kernel.generic_arguments)());

    let mut arguments = object.array("arguments");
    for parameter in kernel.parameters {
        let mut argument = arguments.object();
        argument.value("name", parameter.name);
        argument.value("type", &type_of(parameter));
        argument.value("specialized", parameter.specialized);
    }
    arguments.end();

    let mut shape = object.object("shape");
    match kernel.width {
        Width::Exact(threads) => shape.value("threads", &threads[..]),
        Width::Open { .. } => shape.value("threads", NULL),
    }
    shape.value("max_threads", kernel.width.max_threads());
    shape.value("shared_bytes", kernel.shared.size() as u64);
    shape.end();

    let (mut cpu, (mode, reason)) = (object.object("cpu"), on_cpu(kernel));
    cpu.value("mode", mode);
    cpu.value("reason", &reason);
    cpu.end();

    object.value("fast_math", kernel.fast_math);
    object.value("module", kernel.module_path);
    let mut source = object.object("source");
    source.value("file", kernel.file);
    source.value("line", kernel.line);
}

/// The code of the kernels of this name, or of all, for an architecture such as `sm_90`.
pub fn emit(kernel: Option<&str>, format: Format, architecture: &str) -> Result<String> {
    emit_variants(kernel, Variants::Usual, format, architecture)
}

/// As [`emit`], for any variants. The IR is the same for all.
pub fn emit_variants(
    kernel: Option<&str>,
    variants: Variants,
    format: Format,
    architecture: &str,
) -> Result<String> {
    let kinds: &[Kind] = match variants {
        Variants::Usual => &[Kind::Usual],
        Variants::Coarsened => &[Kind::Coarsened],
        Variants::General => &[Kind::General],
        Variants::All => &Kind::ALL,
    };
    let mut texts = Vec::new();
    for kernel in kernel.map_or_else(|| Ok(kernels()), matching_kernels)? {
        let lowered = LoweredKernel::new(kernel)?;
        if format == Format::Ir {
            texts.push(lowered.ir.to_string());
            continue;
        }
        for &kind in kinds {
            texts.push(match (Variant::of(&lowered, kind), format) {
                (Some(variant), Format::Ptx) => gpuca_cuda::variant_ptx(&variant, architecture)?,
                (Some(variant), _) => gpuca_cuda::print(&variant).text,
                (None, _) => format!("// {} has no coarsened variant.\n", lowered.name),
            });
        }
    }
    Ok(texts.join("\n"))
}

/// Which back ends work here, and what to install for the others.
pub fn doctor() -> String {
    let mut report = String::new();
    for backend in backends() {
        let (status, details) = match (backend.diagnose)() {
            Ok(details) => ("works", details),
            Err(details) => ("does not work", details),
        };
        report += &format!("{}: {status}\n", backend.name);
        report.extend(details.lines().map(|line| format!("    {line}\n")));
    }
    report
}
