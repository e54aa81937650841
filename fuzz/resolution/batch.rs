//! Judges many programs with few runs of rustc: they are the modules of one crate, and those that
//! errors point into are dropped until it compiles.

use std::{
    collections::BTreeMap,
    fs,
    path::Path,
    process::{Command, Stdio},
    time::Duration,
};

use wait_timeout::ChildExt;

use crate::{
    Result,
    grammar::{ATTRIBUTE, TestCase},
    rustc::{Diagnostic, Rustc},
};

const MAIN: &str = include_str!("batch/main.rs");
const KERNEL: &str = include_str!("batch/kernel.rs");
const SUPPORT: &str = include_str!("batch/support.rs");

/// A program takes milliseconds, unless its translation never ends.
const TIME_LIMIT: Duration = Duration::from_secs(60);

pub enum Verdict {
    Agrees,
    Refused(String),
    /// Without the attributes it does not compile, or panics.
    Invalid(String),
    Differs(String),
}

struct Batch<'a> {
    rustc: &'a Rustc,
    folder: &'a Path,
    left: Vec<&'a TestCase>,
    verdicts: BTreeMap<u64, Verdict>,
}

fn without_attributes(source: &str) -> String {
    let marks = [ATTRIBUTE, ", DeviceType", "#[derive(DeviceType)]"];
    marks
        .iter()
        .fold(source.to_owned(), |text, mark| text.replace(mark, ""))
}

/// The verdicts by seed. It leaves the crate in the folder, built as `main`.
pub fn judge(
    rustc: &Rustc,
    folder: &Path,
    programs: &[TestCase],
) -> Result<BTreeMap<u64, Verdict>> {
    let mut batch = Batch {
        rustc,
        folder,
        left: programs.iter().collect(),
        verdicts: BTreeMap::new(),
    };
    batch.write_modules()?;
    batch.compile(&["plain"])?;
    batch.compile(&["plain", "annotated"])?;
    for program in &batch.left {
        batch
            .verdicts
            .insert(program.seed, batch.run(program.seed)?);
    }
    Ok(batch.verdicts)
}

impl Batch<'_> {
    fn write_modules(&self) -> Result<()> {
        let [plain, annotated] = ["plain", "annotated"].map(|side| self.folder.join(side));
        fs::create_dir_all(&plain)?;
        fs::create_dir_all(&annotated)?;
        fs::write(plain.join("support.rs"), without_attributes(SUPPORT))?;
        fs::write(annotated.join("support.rs"), SUPPORT)?;
        for TestCase { seed, source, .. } in &self.left {
            let imports = "use {super::super::support::*, gpuca::prelude::*};";
            let module = format!("pub mod program {{\n{imports}\n{source}\n}}\n");
            fs::write(
                plain.join(format!("p{seed}.rs")),
                without_attributes(&module),
            )?;
            fs::write(annotated.join(format!("p{seed}.rs")), module + KERNEL)?;
        }
        Ok(())
    }

    /// Compiles a crate of these programs.
    fn errors(&self, programs: &[&TestCase], sides: &[&str]) -> Result<Vec<Diagnostic>> {
        let seeds = || programs.iter().map(|program| program.seed);
        let modules: String = seeds().map(|seed| format!("pub mod p{seed}; ")).collect();
        let mut root: String = sides
            .iter()
            .map(|side| format!("mod {side} {{ mod support; {modules}}}\n"))
            .collect();
        let emit = if sides.contains(&"annotated") {
            let entries: String = seeds().map(|seed| format!("{seed} p{seed} ")).collect();
            root += &format!("{MAIN}\nprograms!({entries});\n");
            "link"
        } else {
            root += "fn main() {}";
            "metadata"
        };
        fs::write(self.folder.join("main.rs"), root)?;
        self.rustc.compile(self.folder, emit)
    }

    /// Takes several rounds, since an error of one of rustc's passes may keep the next from running.
    fn compile(&mut self, sides: &[&str]) -> Result<()> {
        loop {
            let mut errors = self.errors(&self.left, sides)?;
            // rustc keeps such an impl, which then upsets inference in other programs.
            if errors.iter().any(|error| error.is_incoherent) {
                errors.retain(|error| error.is_incoherent);
            }
            let Some(first) = errors.first() else {
                return Ok(());
            };
            let blamed = errors.iter().filter_map(|error| {
                Some((
                    error.places.iter().find_map(|text| program_in(text))?,
                    error,
                ))
            });
            let mut blamed: Vec<_> = blamed.collect();
            blamed.retain(|((_, seed), _)| !self.verdicts.contains_key(seed));
            if blamed.is_empty() {
                blamed.push(((sides[sides.len() - 1], self.bisect(sides)?), first));
            }
            for ((side, seed), error) in blamed {
                self.verdicts.entry(seed).or_insert_with(|| match side {
                    "plain" => Verdict::Invalid(error.message.clone()),
                    _ => Verdict::Refused(error.message.clone()),
                });
            }
            self.left
                .retain(|program| !self.verdicts.contains_key(&program.seed));
        }
    }

    /// Finds a program that does not compile, where no error names one.
    fn bisect(&self, sides: &[&str]) -> Result<u64> {
        if let Some(error) = self.errors(&[], sides)?.first() {
            return Err(
                format!("the tester's own code does not compile: {}", error.message).into(),
            );
        }
        let mut suspects = &self.left[..];
        while suspects.len() > 1 {
            let (first, second) = suspects.split_at(suspects.len() / 2);
            suspects = if self.errors(first, sides)?.is_empty() {
                second
            } else {
                first
            };
        }
        Ok(suspects[0].seed)
    }

    /// In a process of its own, which may crash or hang.
    fn run(&self, seed: u64) -> Result<Verdict> {
        let mut child = Command::new(self.folder.join("main"))
            .arg(seed.to_string())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()?;
        if child.wait_timeout(TIME_LIMIT)?.is_none() {
            child.kill()?;
            child.wait()?;
            return Ok(Verdict::Differs("it does not end".to_owned()));
        }
        let output = child.wait_with_output()?;
        let [text, errors] =
            [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
        let line = text.trim_end().split_once(' ').map(|(_seed, rest)| rest);
        Ok(match line.and_then(|line| line.split_once(':')) {
            Some(("agrees", _)) => Verdict::Agrees,
            Some(("refused", why)) => Verdict::Refused(format!("at launch:{why}")),
            Some(("invalid", why)) => Verdict::Invalid(why.trim().to_owned()),
            Some(("differs", how)) => Verdict::Differs(how.trim().to_owned()),
            _ if output.status.code() == Some(1) => return Err(errors.trim().into()),
            _ => Verdict::Differs(format!("it ends with {}: {errors}", output.status)),
        })
    }
}

/// The side and the seed in a text that holds a file such as `plain/p7.rs`, or a path such as
/// `annotated::p7::program`.
fn program_in(text: &str) -> Option<(&'static str, u64)> {
    let starts = [("plain", "/p"), ("annotated", "/p"), ("annotated", "::p")];
    starts.into_iter().find_map(|(side, separator)| {
        let (_, rest) = text.split_once(&format!("{side}{separator}"))?;
        Some((side, rest.split(['.', ':']).next()?.parse().ok()?))
    })
}
