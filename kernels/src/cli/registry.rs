//! The commands about kernels and back ends, which the library supplies.

use clap::{Subcommand, ValueEnum};
use gpuca::commands;

use super::Console;
use crate::Result;

#[derive(Subcommand)]
pub enum RegistryCommand {
    /// List every registered kernel: class, variant, arguments, shape and source
    List {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Print the code that kernels become on a GPU
    Emit {
        /// A class or a kernel, as `gpuca list` names it [default: all kernels]
        kernel: Option<String>,
        /// CUDA C++, or PTX, which needs NVRTC but no GPU
        #[arg(long, default_value = "cuda", ignore_case = true)]
        format: Format,
        /// The architecture to compile PTX for
        #[arg(long, default_value = "sm_90")]
        arch: String,
    },
    /// Say which back ends work here, and what to install for the others
    Doctor,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Format {
    Cuda,
    Ptx,
}

impl RegistryCommand {
    pub fn run(&self) -> Result<()> {
        let text = match self {
            Self::List { json: false } => commands::list(),
            Self::List { json: true } => commands::list_json(),
            Self::Emit {
                kernel,
                format,
                arch,
            } => {
                let format = match format {
                    Format::Cuda => commands::Format::Cuda,
                    Format::Ptx => commands::Format::Ptx,
                };
                commands::emit(kernel.as_deref(), format, arch)?
            }
            Self::Doctor => commands::doctor(),
        };
        Console::Output.say(text.trim_end())
    }
}
