//! The commands `list`, `emit` and `doctor`, for the kernels of any program.
//!
//! ```no_run
//! fn main() -> std::process::ExitCode {
//!     gpuca::commands::main()
//! }
//! ```

use crate::{
    Error, Result,
    registry::{KernelDescriptor, kernels},
};
use gpuca_core::descriptor::Parameter;
use gpuca_ir::Width;
use gpuca_runtime::{
    __private::{backends, matching_kernels},
    backend::LoweredKernel,
};
use serde_json::{Value, json};
use std::{
    env,
    io::{self, Write},
    process::ExitCode,
};

const USAGE: &str = "\
Commands:
  list [--json]                                     every registered kernel
  emit [KERNEL] [--format cuda|ptx] [--arch sm_90]  the code of a kernel, or of all
  doctor                                            which back ends work here";

/// What [`emit`] gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// CUDA C++.
    Cuda,
    /// PTX, which needs NVRTC but no GPU.
    Ptx,
}

/// Runs the command that the program's arguments name, and prints its output.
///
/// The exit status is 0 for success, 1 for a failure, and 2 for bad usage.
pub fn main() -> ExitCode {
    let arguments: Vec<_> = env::args_os()
        .skip(1)
        .map(|word| word.to_string_lossy().into_owned())
        .collect();
    let arguments: Vec<_> = arguments.iter().map(String::as_str).collect();
    let Some(output) = run(&arguments) else {
        eprintln!(
            "error: cannot understand `{}`\n\n{USAGE}",
            arguments.join(" ")
        );
        return ExitCode::from(2);
    };
    let printed = output.and_then(|text| match io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::System(format!("cannot print: {error}")))
        }
        _ => Ok(()),
    });
    printed.map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

/// Gives `None` for bad usage.
fn run(arguments: &[&str]) -> Option<Result<String>> {
    Some(Ok(match arguments {
        ["list"] => list(),
        ["list", "--json"] => list_json(),
        ["doctor"] => doctor(),
        ["help" | "--help" | "-h"] => format!("{USAGE}\n"),
        ["emit", options @ ..] => {
            let (mut kernel, mut format, mut architecture, mut rest) =
                (None, Format::Cuda, "sm_90", options);
            loop {
                match rest {
                    [] => return Some(emit(kernel, format, architecture)),
                    ["--format", "cuda", others @ ..] => (format, rest) = (Format::Cuda, others),
                    ["--format", "ptx", others @ ..] => (format, rest) = (Format::Ptx, others),
                    ["--arch", name, others @ ..] => (architecture, rest) = (name, others),
                    [name, others @ ..] if kernel.is_none() && !name.starts_with('-') => {
                        (kernel, rest) = (Some(*name), others)
                    }
                    _ => return None,
                }
            }
        }
        _ => return None,
    }))
}

fn type_of(parameter: &Parameter) -> String {
    parameter.kind.spell(&parameter.element.name())
}

/// Every registered kernel, with its arguments, its shape and its source.
pub fn list() -> String {
    let describe = |kernel: &KernelDescriptor| {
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
        format!("{kernel}({arguments})\n    {shape}; {file}:{line}\n")
    };
    kernels().into_iter().map(describe).collect()
}

/// As [`list`], as a JSON array with an object for each kernel.
pub fn list_json() -> String {
    let describe_parameter = |parameter: &Parameter| {
        json!({
            "name": parameter.name,
            "type": type_of(parameter),
            "specialized": parameter.specialized,
        })
    };
    let describe = |kernel: &KernelDescriptor| {
        let threads = match kernel.width {
            Width::Exact(threads) => Some(threads),
            Width::Open { .. } => None,
        };
        json!({
            "name": kernel.to_string(),
            "class": kernel.class(),
            "variant": kernel.variant(),
            "generics": (kernel.generic_arguments)(),
            "arguments": Value::from_iter(kernel.parameters.iter().map(describe_parameter)),
            "shape": {
                "threads": threads,
                "max_threads": kernel.width.max_threads(),
                "shared_bytes": kernel.shared.size(),
            },
            "fast_math": kernel.fast_math,
            "module": kernel.module_path,
            "source": {"file": kernel.file, "line": kernel.line},
        })
    };
    format!(
        "{:#}\n",
        Value::from_iter(kernels().into_iter().map(describe))
    )
}

/// The code of the kernels of this name, or of all, for an architecture such as `sm_90`.
pub fn emit(kernel: Option<&str>, format: Format, architecture: &str) -> Result<String> {
    let chosen = kernel.map_or_else(|| Ok(kernels()), matching_kernels)?;
    let texts = chosen.into_iter().map(|kernel| {
        let lowered = LoweredKernel::new(kernel)?;
        match format {
            Format::Cuda => Ok(gpuca_cuda::source(&lowered)),
            Format::Ptx => gpuca_cuda::ptx(&lowered, architecture),
        }
    });
    Ok(texts.collect::<Result<Vec<_>>>()?.join("\n"))
}

/// Which back ends work here, and what to install for the others.
pub fn doctor() -> String {
    let mut report = String::new();
    for backend in backends() {
        let (verdict, details) = match (backend.diagnose)() {
            Ok(details) => ("works", details),
            Err(details) => ("does not work", details),
        };
        report += &format!("{}: {verdict}\n", backend.name);
        report.extend(details.lines().map(|line| format!("    {line}\n")));
    }
    report
}
