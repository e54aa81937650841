//! Writes random programs that stress the resolution of names, methods and types, and the order of
//! effects. Each must give what rustc's build without attributes gives, or be refused.

mod batch;
mod grammar;
mod rustc;

use std::{env, error::Error, ops::Range, path::PathBuf, process::ExitCode};

use rayon::prelude::*;

use crate::{
    batch::Verdict,
    grammar::{Grammar, TestCase},
    rustc::Rustc,
};

type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

const USAGE: &str =
    "usage: resolution [SEED | FIRST..END] [--only SCENE] [--refused] [--invalid] [--keep FOLDER]";

const PROGRAMS_PER_BATCH: usize = 150;

/// A tester whose programs are all refused finds nothing. In a sample of at least this size, a
/// fifth must run.
const FAIR_SAMPLE: usize = 50;

struct Options {
    seeds: Range<u64>,
    only: Option<String>,
    shows_refused: bool,
    shows_invalid: bool,
    /// Where the crates stay.
    keep: Option<PathBuf>,
}

impl Options {
    fn parse() -> Option<Self> {
        let mut options = Self {
            seeds: 0..300,
            only: None,
            shows_refused: false,
            shows_invalid: false,
            keep: None,
        };
        let mut arguments = env::args().skip(1);
        while let Some(argument) = arguments.next() {
            match (argument.as_str(), argument.split_once("..")) {
                ("--only", _) => options.only = Some(arguments.next()?),
                ("--refused", _) => options.shows_refused = true,
                ("--invalid", _) => options.shows_invalid = true,
                ("--keep", _) => options.keep = Some(arguments.next()?.into()),
                (_, Some((first, end))) => options.seeds = first.parse().ok()?..end.parse().ok()?,
                (seed, None) => {
                    options.seeds = seed.parse().ok()?..seed.parse::<u64>().ok()?.checked_add(1)?
                }
            }
        }
        (!options.seeds.is_empty()).then_some(options)
    }
}

fn judge(programs: &[TestCase], options: &Options) -> Result<Vec<Verdict>> {
    let rustc = Rustc::new(env::var("GPUCA_BACKEND").is_ok_and(|name| name == "cuda"))?;
    let batches = programs.par_chunks(PROGRAMS_PER_BATCH).map(|programs| {
        let temporary = tempfile::tempdir()?;
        let root = options.keep.as_deref().unwrap_or(temporary.path());
        batch::judge(
            &rustc,
            &root.join(format!("from-{}", programs[0].seed)),
            programs,
        )
    });
    let batches: Vec<_> = batches.collect::<Result<_>>()?;
    Ok(batches
        .into_iter()
        .flat_map(|batch| batch.into_values())
        .collect())
}

fn main() -> Result<ExitCode> {
    let Some(options) = Options::parse() else {
        eprintln!("{USAGE}");
        return Ok(ExitCode::from(2));
    };
    let mut grammar = Grammar::load();
    if let Some(scene) = &options.only {
        grammar.keep_only(scene)?;
    }
    let programs: Vec<_> = options
        .seeds
        .clone()
        .map(|seed| grammar.program(seed))
        .collect();

    let (mut agree, mut refused, mut needless, mut invalid, mut differ) = (0, 0, 0, 0, 0);
    for (program, verdict) in programs.iter().zip(judge(&programs, &options)?) {
        let show = |is_wanted: bool, what: &str, text: &str| {
            if is_wanted {
                println!(
                    "program {} {what}: {text}\n{}\n",
                    program.seed, program.source
                );
            }
        };
        match verdict {
            Verdict::Agrees => agree += 1,
            Verdict::Refused(why) => {
                refused += 1;
                needless += usize::from(program.should_run);
                show(
                    options.shows_refused && program.should_run,
                    "is refused",
                    &why,
                );
            }
            Verdict::Invalid(why) => {
                invalid += 1;
                show(options.shows_invalid, "is invalid", &why);
            }
            Verdict::Differs(how) => {
                differ += 1;
                show(true, "differs", &how);
            }
        }
    }
    let count = programs.len();
    println!(
        "{count} programs: {agree} agree, {refused} are refused ({needless} of them fully \
         annotated), {invalid} are invalid, {differ} differ"
    );
    match differ {
        0 if count >= FAIR_SAMPLE && 5 * agree < count => Err("too few programs ran".into()),
        0 => Ok(ExitCode::SUCCESS),
        _ => Ok(ExitCode::from(3)),
    }
}
