//! What a run finds, before it is put into words.

use super::{
    pointer::Pointer,
    program::{Meeting, Program, SiteId},
    race::{Kind, Stamp},
};
use gpuca_ir::{BinaryOp, LocationId, MessageId, Scalar};
use std::{
    collections::HashMap,
    mem::{Discriminant, discriminant},
};

/// A thread at a line.
#[derive(Clone, Copy)]
pub struct Actor {
    /// Numbered through the launch.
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

pub enum Mistake {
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
        waiter: (Meeting, Actor),
        /// Where another thread is. Without a meeting, it has returned.
        other: (Option<Meeting>, Actor),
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
    BrokenPromise {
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
        /// As for a broken promise, if it is a bad index.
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

/// Mistakes of one kind, on the same lines and in the same object, are one mistake.
type Identity = (Discriminant<Mistake>, [LocationId; 2], Option<usize>);

/// The first mistake of each identity, in the order they were found, with how often it occurs.
#[derive(Default)]
pub struct Mistakes {
    found: Vec<(Mistake, u64)>,
    indices: HashMap<Identity, usize>,
}

impl Mistake {
    /// The memory concerned.
    pub fn span(&self) -> Option<Span> {
        match *self {
            Self::Race { span, .. }
            | Self::Unwritten { span, .. }
            | Self::BadAccess { span, .. } => Some(span),
            Self::BrokenPromise { element, .. } => element.map(|(first, _)| first),
            _ => None,
        }
    }

    fn identity(&self, program: &Program) -> Identity {
        let actors = match *self {
            Self::Race { earlier, later, .. } => [earlier.1, later.1],
            Self::Divergence { waiter, other, .. } => [waiter.1, other.1],
            Self::Unwritten { reader: actor, .. }
            | Self::BadAccess {
                actor: (_, actor), ..
            }
            | Self::EndlessWait(actor)
            | Self::Spin(actor)
            | Self::BrokenPromise { actor, .. }
            | Self::Overflow { actor, .. }
            | Self::Panic { actor, .. } => [actor; 2],
        };
        let mut lines = actors.map(|actor| program.sites[actor.site as usize].location);
        lines.sort();
        let region = self.span().map(|span| span.pointer.region());
        (discriminant(self), lines, region)
    }
}

impl Mistakes {
    pub fn is_empty(&self) -> bool {
        self.found.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Mistake> {
        self.found.iter().map(|(mistake, _)| mistake)
    }

    pub fn add(&mut self, mistake: Mistake, program: &Program) {
        let next = self.found.len();
        match *self
            .indices
            .entry(mistake.identity(program))
            .or_insert(next)
        {
            index if index == next => self.found.push((mistake, 1)),
            index => self.found[index].1 += 1,
        }
    }

    /// Races come first, since they may cause the rest. A read that only came before the write
    /// that it races with is not also listed as a read of unwritten memory.
    pub fn causes(&self, program: &Program) -> Vec<(&Mistake, u64)> {
        let is_race = |mistake: &Mistake| matches!(mistake, Mistake::Race { .. });
        let found = self.found.iter().map(|(mistake, count)| (mistake, *count));
        let (mut causes, mut rest): (Vec<_>, Vec<_>) = found.partition(|found| is_race(found.0));
        rest.retain(|(mistake, _)| {
            let (_, [line, _], region) = mistake.identity(program);
            let mut races = causes.iter().map(|(race, _)| race.identity(program));
            !matches!(mistake, Mistake::Unwritten { .. })
                || !races.any(|race| race.1.contains(&line) && race.2 == region)
        });
        causes.append(&mut rest);
        causes
    }
}
