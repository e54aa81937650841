//! The operations of a graph, as a thread records them.

use crate::{
    Argument,
    argument::Content,
    host_thread::HostThread,
    operation::{Operation, Shape},
    programs::Compiled,
    region::Access,
};
use gpuca_core::host::Value;
use std::sync::Arc;

/// An [`Operation`] that owns its parts.
pub(crate) enum Recorded {
    Launch(Arc<Compiled>, Shape, Vec<OwnedArgument>),
    Other(Operation<'static>),
}

impl Recorded {
    pub fn arguments(&self) -> Vec<Argument<'_>> {
        match self {
            Self::Launch(.., arguments) => arguments.iter().map(OwnedArgument::borrow).collect(),
            Self::Other(_) => Vec::new(),
        }
    }
}

/// An argument that owns its value. If it has one, the `Argument`'s own content is only a
/// placeholder.
pub(crate) struct OwnedArgument(Argument<'static>, Option<Box<dyn Value>>);

impl OwnedArgument {
    fn new(argument: &Argument<'_>) -> Self {
        let (content, value) = match argument.content {
            Content::Value(value) => (Content::Value(&()), Some(value.boxed())),
            Content::Read(region) => (Content::Read(region), None),
            Content::Write(region, tiling) => (Content::Write(region, tiling), None),
        };
        Self(argument.with_content(content), value)
    }

    fn borrow(&self) -> Argument<'_> {
        self.0
            .with_content(self.1.as_deref().map_or(self.0.content, Content::Value))
    }
}

/// What one thread of the host has queued since it began to record. Each access holds one reference
/// to its block.
pub(crate) struct Recording {
    pub thread: HostThread,
    pub steps: Vec<Recorded>,
    pub accesses: Vec<Access>,
}

impl Recording {
    pub fn add(&mut self, operation: Operation<'_>, accesses: &[Access]) {
        self.accesses.extend_from_slice(accesses);
        self.steps.push(match operation {
            Operation::Launch(compiled, shape, arguments) => {
                let arguments = arguments.iter().map(OwnedArgument::new).collect();
                Recorded::Launch(compiled.clone(), shape.clone(), arguments)
            }
            Operation::Copy {
                source,
                destination,
            } => Recorded::Other(Operation::Copy {
                source,
                destination,
            }),
            Operation::Zero(destination) => Recorded::Other(Operation::Zero(destination)),
        });
    }
}
