//! A validated piece of work, which can be queued now or kept for a graph.

use crate::{
    Argument,
    argument::Content,
    backend::{Command, Extent, Launch, MemoryKind},
    faults::Effect,
    pool::Pool,
    profiler::Activity,
    programs::Compiled,
    region::{Access, Region},
};
use gpuca_core::host::BoundArgument;
use std::{ops::Range, sync::Arc};

/// A launch without its kernel and its arguments. [`Launch`] explains the fields.
#[derive(Clone, Debug)]
pub(crate) struct Shape {
    pub extent: Extent,
    pub threads: Option<u32>,
    pub runs: Range<u32>,
    pub dynamic_shared_bytes: u32,
    pub old_contents: OldContents,
}

/// What a launch declares about the old contents of its outputs, where the `overwrite` analysis
/// cannot prove it.
#[derive(Clone, Copy, Debug)]
pub(crate) enum OldContents {
    Unknown,
    /// The launch does not read them, but may leave some in place.
    Unread,
    /// The launch does not read them, and leaves none in place that anything reads later.
    Replaced,
}

impl Shape {
    pub fn is_empty(&self) -> bool {
        match self.extent {
            _ if self.runs.is_empty() => true,
            Extent::Blocks(blocks) => blocks.contains(&0),
            Extent::Items(items) => items == 0,
            Extent::Fill => false,
        }
    }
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
            Self::Launch(_, shape, _) => shape.is_empty(),
            Self::Copy { destination, .. } | Self::Zero(destination) => destination.bytes() == 0,
        }
    }

    /// Appends the memory that it uses.
    pub fn list_accesses(&self, accesses: &mut Vec<Access>) {
        match self {
            Self::Launch(.., arguments) => arguments
                .iter()
                .for_each(|argument| argument.list_accesses(accesses)),
            Self::Copy {
                source,
                destination,
            } => accesses.extend([source.read(), destination.write()]),
            Self::Zero(destination) => accesses.push(destination.write()),
        }
    }

    /// Passes each of its entries for the fault journal to `note`. `number` is a launch's.
    pub fn list_effects(&self, number: u64, pool: &Pool, mut note: impl FnMut(Effect)) {
        let range_of = |region: &Region| pool.buffer_range(&region.read());
        match self {
            Self::Launch(.., arguments) => {
                note(Effect::Launch(number));
                for argument in *arguments {
                    if let Content::Write(region, _) = &argument.content {
                        note(Effect::Output(range_of(region)));
                    }
                }
            }
            Self::Copy {
                source,
                destination,
            } => note(Effect::Copy {
                source: range_of(source),
                destination: range_of(destination),
            }),
            Self::Zero(destination) => note(Effect::Replace(range_of(destination))),
        }
    }

    /// The size of a copy, or of a launch's buffers.
    pub fn bytes(&self) -> usize {
        match self {
            Self::Launch(.., arguments) => arguments
                .iter()
                .filter_map(Argument::memory)
                .map(|(_, bytes)| bytes)
                .sum(),
            Self::Copy { destination, .. } | Self::Zero(destination) => destination.bytes(),
        }
    }

    /// What a profile calls it.
    pub fn activity(&self, pool: &Pool) -> Activity {
        match self {
            Self::Launch(compiled, ..) => {
                Activity::Kernel(compiled.kernel.clone(), compiled.program.resources())
            }
            Self::Zero(_) => Activity::Zero,
            Self::Copy {
                source,
                destination,
            } => match [source, destination].map(|side| pool[side.block].kind()) {
                [MemoryKind::Host, MemoryKind::Device] => Activity::Upload,
                [MemoryKind::Device, MemoryKind::Host] => Activity::Download,
                _ => Activity::Copy,
            },
        }
    }

    pub fn command<'b>(&self, number: u64, bound: &'b mut Vec<BoundArgument<'a>>) -> Command<'b> {
        match *self {
            Self::Launch(compiled, shape, arguments) => Command::Launch(Launch {
                kernel: &compiled.kernel,
                program: &*compiled.program,
                extent: shape.extent,
                threads: shape.threads,
                runs: shape.runs.clone(),
                dynamic_shared_bytes: shape.dynamic_shared_bytes,
                arguments: {
                    bound.extend(arguments.iter().map(Argument::bound));
                    bound
                },
                number,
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
