//! The command lines of `list`, `emit` and `doctor`. The `gpuca` command passes its own on to this.

use super::{Format, Variants};
use lexopt::{Arg, Parser, ValueExt};
use std::ffi::OsString;

const DEFAULT_ARCHITECTURE: &str = "sm_90";

const FORMATS: [(&str, Format); 3] = [
    ("cuda", Format::Cuda),
    ("ptx", Format::Ptx),
    ("ir", Format::Ir),
];

const VARIANTS: [(&str, Variants); 4] = [
    ("usual", Variants::Usual),
    ("coarsened", Variants::Coarsened),
    ("general", Variants::General),
    ("all", Variants::All),
];

/// A command, with its help.
#[derive(Clone, Copy)]
pub struct Command {
    /// The word that selects it.
    pub name: &'static str,
    /// Its line in a list of commands.
    pub summary: &'static str,
    /// What may follow its name.
    synopsis: &'static str,
    /// Its arguments and options, laid out as clap does for the `gpuca` command's others.
    details: &'static str,
    /// What it does without options.
    default: fn() -> Request,
}

/// All three.
pub const COMMANDS: [Command; 3] = [
    Command {
        name: "list",
        summary: "List every registered kernel: class, variant, arguments, shape and source",
        synopsis: " [OPTIONS]",
        details: "\
Options:
      --json  Print JSON
  -h, --help  Print help",
        default: || Request::List { json: false },
    },
    Command {
        name: "emit",
        summary: "Print the code that kernels become on a GPU",
        synopsis: " [OPTIONS] [KERNEL]",
        details: "\
Arguments:
  [KERNEL]  A class or a kernel, as `list` names it [default: all kernels]

Options:
      --format <FORMAT>    CUDA C++; PTX, which needs NVRTC but no GPU; or gpuca's IR [default: cuda] [possible values: cuda, ptx, ir]
      --variant <VARIANT>  Which compiled versions to print [default: usual] [possible values: usual, coarsened, general, all]
      --arch <ARCH>        The architecture to compile PTX for [default: sm_90]
  -h, --help               Print help",
        default: || Request::Emit {
            kernel: None,
            format: Format::Cuda,
            variants: Variants::Usual,
            architecture: DEFAULT_ARCHITECTURE.to_owned(),
        },
    },
    Command {
        name: "doctor",
        summary: "Say which back ends work here, and what to install for the others",
        synopsis: "",
        details: "\
Options:
  -h, --help  Print help",
        default: || Request::Doctor,
    },
];

/// What a command line asks for.
pub(super) enum Request {
    List {
        json: bool,
    },
    Emit {
        kernel: Option<String>,
        format: Format,
        variants: Variants,
        architecture: String,
    },
    Doctor,
    /// Printing this text.
    Help(String),
}

impl Command {
    /// What `--help` prints in a program of this name.
    pub fn help(&self, program: &str) -> String {
        let usage = self.usage(program);
        format!("{}\n\n{usage}\n\n{}\n", self.summary, self.details)
    }

    fn usage(&self, program: &str) -> String {
        format!("Usage: {program} {}{}", self.name, self.synopsis)
    }

    /// Reads what follows the command's name.
    fn parse(&self, program: &str, mut parser: Parser) -> Result<Request, lexopt::Error> {
        let mut request = (self.default)();
        while let Some(argument) = parser.next()? {
            match (&mut request, argument) {
                (_, Arg::Short('h') | Arg::Long("help")) => {
                    return Ok(Request::Help(self.help(program)));
                }
                (Request::List { json }, Arg::Long("json")) => *json = true,
                (Request::Emit { format, .. }, Arg::Long("format")) => {
                    *format = choose(&FORMATS, "format", &parser.value()?.string()?)?;
                }
                (Request::Emit { variants, .. }, Arg::Long("variant")) => {
                    *variants = choose(&VARIANTS, "variant", &parser.value()?.string()?)?;
                }
                (Request::Emit { architecture, .. }, Arg::Long("arch")) => {
                    *architecture = parser.value()?.string()?;
                    // `--arch --format ptx` has left the value out.
                    if architecture.starts_with('-') {
                        let option = Some("--arch".to_owned());
                        return Err(lexopt::Error::MissingValue { option });
                    }
                }
                (Request::Emit { kernel, .. }, Arg::Value(name)) if kernel.is_none() => {
                    *kernel = Some(name.string()?);
                }
                (_, other) => return Err(other.unexpected()),
            }
        }
        Ok(request)
    }
}

fn choose<T: Copy>(values: &[(&str, T)], option: &str, word: &str) -> Result<T, String> {
    let found = values
        .iter()
        .find(|(name, _)| name.eq_ignore_ascii_case(word));
    found.map(|&(_, value)| value).ok_or_else(|| {
        let names = Vec::from_iter(values.iter().map(|&(name, _)| name)).join(", ");
        format!("invalid value '{word}' for '--{option}' [possible values: {names}]")
    })
}

/// Reads a program's arguments. The error is the whole message about bad usage.
pub(super) fn parse(program: &str, arguments: &[OsString]) -> Result<Request, String> {
    let Some((first, rest)) = arguments.split_first() else {
        return Err(format!("a command is missing\n\n{}", overview(program)));
    };
    let find = |word: &OsString| {
        let command = COMMANDS.into_iter().find(|command| word == command.name);
        command.ok_or_else(|| {
            format!(
                "unknown command '{}'\n\n{}",
                word.display(),
                overview(program)
            )
        })
    };
    if ["help", "--help", "-h"].iter().any(|help| first == help) {
        return Ok(Request::Help(match rest.first() {
            Some(name) => find(name)?.help(program),
            None => overview(program) + "\n",
        }));
    }
    let command = find(first)?;
    let request = command.parse(program, Parser::from_args(rest));
    request.map_err(|error| {
        let usage = command.usage(program);
        format!("{error}\n\n{usage}\n\n{}", command.details)
    })
}

fn overview(program: &str) -> String {
    let lines = COMMANDS.map(|command| format!("  {:8}{}\n", command.name, command.summary));
    format!(
        "Usage: {program} <COMMAND>\n\nCommands:\n{}\n\
         `{program} <COMMAND> --help` lists a command's options.",
        lines.concat()
    )
}
