//! The errors that a run detects, before `report` turns them into findings.

use crate::{
    bytecode::Bytecode,
    op::{Rendezvous, SiteId},
    pointer::Pointer,
    race::{Kind, Stamp},
};
use gpuca_ir::{BinaryOp, LocationId, MessageId, Scalar};
use std::{
    collections::HashMap,
    mem::{Discriminant, discriminant},
};

/// A thread at a source line.
#[derive(Clone, Copy)]
pub struct Actor {
    /// The block's linear index in the launch.
    pub block: u32,
    pub thread: usize,
    pub site: SiteId,
}

impl From<Stamp> for Actor {
    fn from(stamp: Stamp) -> Self {
        Self {
            block: stamp.block,
            thread: stamp.thread(),
            site: stamp.site(),
        }
    }
}

/// Some bytes of memory.
#[derive(Clone, Copy)]
pub struct Span {
    pub pointer: Pointer,
    pub size: u64,
}

pub enum Violation {
    Race {
        span: Span,
        earlier: (Kind, Actor),
        later: (Kind, Actor),
    },
    Unwritten {
        span: Span,
        reader: Actor,
        /// The read copied a partly written value, and this part was used later.
        is_part: bool,
    },
    Divergence {
        waiter: (Rendezvous, Actor),
        /// Where another thread is: at another rendezvous, or `None` if it has returned.
        other: (Option<Rendezvous>, Actor),
        arrived: usize,
        expected: usize,
    },
    /// In `wait_until`.
    EndlessWait(Actor),
    /// In a plain loop that changes nothing.
    Spin(Actor),
    BadAccess {
        span: Span,
        actor: (Kind, Actor),
        problem: Problem,
    },
    Precondition {
        /// The first element of the slice, and the index.
        element: Option<(Span, u64)>,
        actor: Actor,
        message: (MessageId, Vec<u64>),
    },
    Overflow {
        actor: Actor,
        operator: BinaryOp,
        scalar: Scalar,
        operands: [u64; 2],
    },
    Panic {
        /// As for `Precondition`, if the panic is a failed bounds check.
        element: Option<(Span, u64)>,
        actor: Actor,
        message: (MessageId, Vec<u64>),
    },
}

#[derive(Clone, Copy)]
pub enum Problem {
    Dangling,
    OutOfBounds,
    Misaligned(u32),
    ReadOnly,
}

/// Violations of one kind, on the same lines and in the same region, are reported once.
type Identity = (Discriminant<Violation>, [LocationId; 2], Option<usize>);

/// The first violation of each identity, in the order they were found, with its count.
#[derive(Default)]
pub struct Violations {
    found: Vec<(Violation, u64)>,
    indices: HashMap<Identity, usize>,
}

impl Violation {
    /// The memory concerned.
    pub fn span(&self) -> Option<Span> {
        match *self {
            Self::Race { span, .. }
            | Self::Unwritten { span, .. }
            | Self::BadAccess { span, .. } => Some(span),
            Self::Precondition { element, .. } => element.map(|(first, _)| first),
            _ => None,
        }
    }

    fn identity(&self, bytecode: &Bytecode) -> Identity {
        let actors = match *self {
            Self::Race { earlier, later, .. } => [earlier.1, later.1],
            Self::Divergence { waiter, other, .. } => [waiter.1, other.1],
            Self::Unwritten { reader: actor, .. }
            | Self::BadAccess {
                actor: (_, actor), ..
            }
            | Self::EndlessWait(actor)
            | Self::Spin(actor)
            | Self::Precondition { actor, .. }
            | Self::Overflow { actor, .. }
            | Self::Panic { actor, .. } => [actor; 2],
        };
        let mut lines = actors.map(|actor| bytecode.sites[actor.site as usize].location);
        lines.sort();
        let region = self.span().map(|span| span.pointer.region());
        (discriminant(self), lines, region)
    }
}

impl Violations {
    pub fn is_empty(&self) -> bool {
        self.found.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Violation> {
        self.found.iter().map(|(violation, _)| violation)
    }

    pub fn add(&mut self, violation: Violation, bytecode: &Bytecode) {
        let next = self.found.len();
        match *self
            .indices
            .entry(violation.identity(bytecode))
            .or_insert(next)
        {
            index if index == next => self.found.push((violation, 1)),
            index => self.found[index].1 += 1,
        }
    }

    /// Races come first, since they may cause the rest. A read that only came before the write
    /// that it races with is not also listed as a read of unwritten memory.
    pub fn causes(&self, bytecode: &Bytecode) -> Vec<(&Violation, u64)> {
        let is_race = |violation: &Violation| matches!(violation, Violation::Race { .. });
        let found = self
            .found
            .iter()
            .map(|(violation, count)| (violation, *count));
        let (mut causes, mut rest): (Vec<_>, Vec<_>) = found.partition(|found| is_race(found.0));
        rest.retain(|(violation, _)| {
            let (_, [line, _], region) = violation.identity(bytecode);
            let mut races = causes.iter().map(|(race, _)| race.identity(bytecode));
            !matches!(violation, Violation::Unwritten { .. })
                || !races.any(|race| race.1.contains(&line) && race.2 == region)
        });
        causes.append(&mut rest);
        causes
    }
}
