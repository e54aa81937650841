//! A validated piece of work, which can be queued now or kept for a graph.

use super::programs::Compiled;
use crate::{
    Argument,
    backend::{Command, Extent, Launch},
    buffer::{Access, Region},
};
use std::{ops::Range, sync::Arc};

/// A launch without its kernel and its arguments. [`Launch`] explains the fields.
#[derive(Clone, Debug)]
pub(crate) struct Shape {
    pub extent: Extent,
    pub threads: Option<u32>,
    pub runs: Range<u32>,
    pub dynamic_shared_bytes: u32,
}

#[derive(Clone, Copy)]
pub(crate) enum Operation<'a> {
    Launch(&'a Arc<Compiled>, &'a Shape, &'a [Argument<'a>]),
    Copy { source: Region, destination: Region },
    Zero(Region),
}

impl<'a> Operation<'a> {
    pub fn is_empty(&self) -> bool {
        match self {
            Self::Launch(_, shape, _) => match shape.extent {
                _ if shape.runs.is_empty() => true,
                Extent::Blocks(blocks) => blocks.contains(&0),
                Extent::Items(items) => items == 0,
                Extent::Fill => false,
            },
            Self::Copy { destination, .. } | Self::Zero(destination) => destination.bytes() == 0,
        }
    }

    pub fn accesses(&self) -> impl Iterator<Item = Access> + Clone + use<'a> {
        let (arguments, regions): (&[_], _) = match *self {
            Self::Launch(.., arguments) => (arguments, [None, None]),
            Self::Copy {
                source,
                destination,
            } => (&[], [Some(source.read()), Some(destination.write())]),
            Self::Zero(destination) => (&[], [Some(destination.write()), None]),
        };
        arguments
            .iter()
            .flat_map(Argument::accesses)
            .chain(regions.into_iter().flatten())
    }

    pub fn command(&self) -> Command<'a> {
        match *self {
            Self::Launch(compiled, shape, arguments) => Command::Launch(Launch {
                kernel: &compiled.kernel,
                program: &*compiled.program,
                extent: shape.extent,
                threads: shape.threads,
                runs: shape.runs.clone(),
                dynamic_shared_bytes: shape.dynamic_shared_bytes,
                arguments,
            }),
            Self::Copy {
                source,
                destination,
            } => Command::Copy {
                source: source.address,
                destination: destination.address,
                bytes: destination.bytes(),
            },
            Self::Zero(destination) => Command::Zero {
                destination: destination.address,
                bytes: destination.bytes(),
            },
        }
    }
}
