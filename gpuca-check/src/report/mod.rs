//! Turns violations and mismatches into the findings that users read.

mod help;
mod miscompilation;
mod path;
mod source;

use crate::{
    bytecode::{Contents, Region},
    job::Job,
    op::Rendezvous,
    pointer::Pointer,
    race::Kind,
    run::Outcome,
    tolerance::{Bits, Mismatch},
    violation::{Actor, Problem, Span, Violation},
};
use gpuca_ir::{BinaryOp, MessageId, Scalar};
use gpuca_runtime::{Action, CheckReport, Error, Fault, Finding, FindingKind};
use path::Part;

/// Reports on one run.
pub struct Reporter<'a> {
    job: &'a Job<'a>,
    run: &'a Outcome<'a>,
    regions: Vec<Region>,
}

impl<'a> Reporter<'a> {
    pub fn new(job: &'a Job<'a>, run: &'a Outcome<'a>) -> Self {
        Self {
            job,
            run,
            regions: job.regions(&run.bytecode),
        }
    }

    /// A panic by itself in the first run is the same fault as on every back end.
    pub fn violations(&self, is_first_run: bool) -> Error {
        let causes = self.run.violations.causes(&self.run.bytecode);
        if is_first_run
            && let [(violation @ Violation::Panic { actor, message, .. }, _)] = causes[..]
        {
            let action = self.action(*actor, "");
            let position = self.run.plan.position(actor.block, actor.thread);
            let (kernel, line) = (&self.job.launch.kernel.name, (&*action.file, action.line));
            let mut fault = Fault::new(kernel, line, position, self.text(message));
            fault.memory = self.memory(violation);
            return fault.into();
        }
        let findings = causes.into_iter().map(|(violation, count)| {
            let mut finding = self.finding(violation);
            finding.count = count;
            finding
        });
        self.report(findings.collect())
    }

    /// The mismatches are between an `earlier` run and this one.
    pub fn dependences(&self, earlier: &Self, dependences: &[Mismatch]) -> Error {
        let findings = dependences
            .iter()
            .map(|each| self.dependence(earlier, each));
        self.report(findings.collect())
    }

    fn report(&self, findings: Vec<Finding>) -> Error {
        let (kernel, width) = (self.job.launch.kernel.name.clone(), self.run.plan.width());
        Error::Check(CheckReport::new(kernel, width as u32, findings))
    }

    fn dependence(&self, earlier: &Self, dependence: &Mismatch) -> Finding {
        let (name, sides) = (self.mismatch_name(dependence), [earlier, self]);
        let plans = sides.map(|side| &side.run.plan);
        let is_width = plans[0].width() != plans[1].width();
        let versions = [0, 1].map(|side| {
            let value = value(dependence.scalar, dependence.values[side]);
            match (is_width, plans[side].grid[0]) {
                (true, _) => format!("{value} at width {}", plans[side].width()),
                (false, 1) => format!("{value} with 1 block"),
                (false, blocks) => format!("{value} with {blocks} blocks"),
            }
        });
        let actions = (0..2).filter_map(|side| {
            let what = format!("writes {}", versions[side]);
            Some(sides[side].action(dependence.writers[side]?, &what))
        });
        let [first, second] = &versions;
        let (kind, premise, help) = match is_width {
            true => (
                FindingKind::WidthDependence,
                "the kernel claims any width",
                help::WIDTH,
            ),
            false => (
                FindingKind::GridDependence,
                "the back end chooses the grid",
                help::GRID,
            ),
        };
        let message = format!("{premise}, but `{name}` is {first} and {second}");
        let mut finding = Finding::new(kind, message, actions.collect(), help);
        finding.memory = Some(name);
        finding.count = dependence.elements as u64;
        finding
    }

    fn finding(&self, violation: &Violation) -> Finding {
        use FindingKind as F;
        let memory = self.memory(violation);
        let name = memory.as_deref().unwrap_or_default();
        let act = |actor, what: &str| self.action(actor, what);
        let (kind, message, actions, help) = match *violation {
            Violation::Race { earlier, later, .. } => {
                let (scope, help) = help::for_race(earlier, later);
                let message = format!("two {scope} race on `{name}`");
                let second = format!("{}, and nothing orders the two", verb(later.0));
                let actions = vec![act(earlier.1, verb(earlier.0)), act(later.1, &second)];
                (F::Race, message, actions, help)
            }
            Violation::Unwritten {
                span,
                reader,
                is_part,
            } => {
                let what = match is_part {
                    true => "copies it as part of a larger value, and later uses it",
                    false => "reads it",
                };
                let help = help::for_unwritten(self.regions[span.pointer.region()].space);
                let message = format!("`{name}` is read, but nothing has written it");
                (F::UnwrittenRead, message, vec![act(reader, what)], help)
            }
            Violation::Divergence {
                waiter,
                other,
                arrived,
                expected,
            } => {
                let (group, noun) = rendezvous_words(waiter.0);
                let message =
                    format!("only {arrived} of a {group}'s {expected} threads reach this {noun}");
                let elsewhere = match other.0 {
                    Some(rendezvous) => {
                        format!("waits at another {}", rendezvous_words(rendezvous).1)
                    }
                    None => "has returned from the kernel".to_owned(),
                };
                let actions = vec![act(waiter.1, "waits here"), act(other.1, &elsewhere)];
                (F::Divergence, message, actions, help::DIVERGENCE)
            }
            Violation::EndlessWait(actor) => {
                let action = act(actor, "waits, and no thread that may run will end the wait");
                let message = "this wait can never end".to_owned();
                (F::EndlessWait, message, vec![action], help::WAIT)
            }
            Violation::Spin(actor) => {
                let action = act(actor, "goes round and round, and changes nothing");
                let message = "this loop never ends unless another thread runs".to_owned();
                (F::EndlessWait, message, vec![action], help::SPIN)
            }
            Violation::BadAccess {
                span,
                actor,
                problem,
            } => {
                let (kind, message) = match problem {
                    Problem::Dangling => (F::BadPointer, "a pointer points to nothing".to_owned()),
                    Problem::OutOfBounds => (
                        F::OutOfBounds,
                        format!("`{name}` is outside {}", self.extent(span)),
                    ),
                    Problem::Misaligned(align) => (
                        F::BadPointer,
                        format!("`{name}` is not aligned to {align} bytes"),
                    ),
                    Problem::ReadOnly => (F::BadPointer, format!("`{name}` is read-only")),
                };
                (
                    kind,
                    message,
                    vec![act(actor.1, verb(actor.0))],
                    help::POINTER,
                )
            }
            Violation::Precondition {
                actor, ref message, ..
            } => {
                let message = match &memory {
                    Some(name) => format!("unchecked access to `{name}`: {}", self.text(message)),
                    None => format!("unchecked access: {}", self.text(message)),
                };
                let action = act(actor, "breaks the promise of its `unsafe` block");
                (F::OutOfBounds, message, vec![action], help::UNCHECKED)
            }
            Violation::Overflow {
                actor,
                operator,
                scalar,
                operands: [left, right],
            } => {
                let right_type = match operator {
                    BinaryOp::ShiftLeft | BinaryOp::ShiftRight => Scalar::I64,
                    _ => scalar,
                };
                let symbol = operator.symbol();
                let (left, right) = (scalar.show(left), right_type.show(right));
                // The IR does not tell these apart.
                let twin = match scalar {
                    Scalar::U64 => "`usize` or ",
                    Scalar::I64 => "`isize` or ",
                    _ => "",
                };
                let message = format!(
                    "`{left} {symbol} {right}` overflows {twin}`{}`",
                    scalar.name()
                );
                (
                    F::Overflow,
                    message,
                    vec![act(actor, "computes it")],
                    help::OVERFLOW,
                )
            }
            Violation::Panic {
                actor, ref message, ..
            } => {
                let what = match &memory {
                    Some(name) => format!("panics on `{name}`"),
                    None => "panics".to_owned(),
                };
                (
                    F::Panic,
                    self.text(message),
                    vec![act(actor, &what)],
                    help::PANIC,
                )
            }
        };
        let mut finding = Finding::new(kind, message, actions, help);
        finding.memory = memory;
        finding
    }

    fn memory(&self, violation: &Violation) -> Option<String> {
        match *violation {
            Violation::Precondition { element, .. } | Violation::Panic { element, .. } => {
                element.and_then(|(first, index)| self.element_name(first, index))
            }
            _ => self.name(violation.span()?),
        }
    }

    fn text(&self, (message, words): &(MessageId, Vec<u64>)) -> String {
        self.job.module()[*message].render(words)
    }

    fn action(&self, actor: Actor, what: &str) -> Action {
        let (module, site) = (
            self.job.module(),
            &self.run.bytecode.sites[actor.site as usize],
        );
        let location = module[site.location];
        let position = self.run.plan.position(actor.block, actor.thread);
        let mut action = Action::new(what.to_owned(), (location.file, location.line), position);
        action.source = source::line(location.file, location.line);
        let callers = site.callers.iter().map(|&caller| module[caller]);
        action.callers = callers
            .map(|caller| (caller.file.to_owned(), caller.line))
            .collect();
        action
    }

    fn name(&self, span: Span) -> Option<String> {
        let (region, path) = self.path(span)?;
        Some(path::spell(&region.name, &path))
    }

    fn path(&self, Span { pointer, size }: Span) -> Option<(&Region, Vec<Part<'a>>)> {
        let (module, region) = (self.job.module(), self.regions.get(pointer.region())?);
        let offset = pointer.offset() - region.bytes.start as i64;
        let is_inside = (0..(region.bytes.end - region.bytes.start) as i64).contains(&offset);
        let path = match region.contents {
            Contents::One(ty) if is_inside => path::within(module, ty, offset as u64, size),
            Contents::Many(element) => path::among_elements(module, element, offset, size),
            Contents::One(_) => vec![Part::Outside(offset)],
            Contents::Untyped => vec![Part::Element(offset.div_euclid(size.max(1) as i64))],
        };
        Some((region, path))
    }

    fn mismatch_name(&self, mismatch: &Mismatch) -> String {
        let region = self.run.bytecode.regions.len() + mismatch.buffer;
        let span = Span {
            pointer: Pointer::new(region, mismatch.offset as u64),
            size: mismatch.scalar.size(),
        };
        self.name(span).unwrap_or_default()
    }

    /// Counts on from the first element, past the end of its array.
    fn element_name(&self, first: Span, index: u64) -> Option<String> {
        let (region, mut path) = self.path(first)?;
        let Part::Element(first) = path.pop()? else {
            return None;
        };
        let index = index.wrapping_add(first.try_into().ok()?);
        Some(format!("{}[{index}]", path::spell(&region.name, &path)))
    }

    fn extent(&self, span: Span) -> String {
        let region = &self.regions[span.pointer.region()];
        let (name, bytes) = (&region.name, region.bytes.end - region.bytes.start);
        match region.contents {
            Contents::Many(element) => {
                let length = bytes / self.job.module()[element].size.max(1);
                format!("`{name}`, whose length is {length}")
            }
            _ => format!("the {bytes} bytes of `{name}`"),
        }
    }
}

fn verb(kind: Kind) -> &'static str {
    match kind {
        Kind::Read => "reads it",
        Kind::Write => "writes it",
        Kind::AtomicRead => "reads it atomically",
        Kind::AtomicWrite => "writes it atomically",
    }
}

/// The words for the group that must arrive, and for the operation.
fn rendezvous_words(rendezvous: Rendezvous) -> (&'static str, &'static str) {
    match rendezvous.is_for_block() {
        true => ("block", "barrier"),
        false => ("warp", "warp operation"),
    }
}

fn value(scalar: Scalar, bits: Bits) -> String {
    bits.map_or("unwritten".to_owned(), |bits| scalar.show(bits))
}
