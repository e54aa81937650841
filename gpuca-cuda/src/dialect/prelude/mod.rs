//! The C++ helpers that generated code calls. A kernel's source holds only the parts that it uses.

/// The parts of the prelude. Each follows those that it needs.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    Base,
    Repeat,
    Saturate,
    Wide,
    Prefetch,
    Mailbox,
    Fault,
    Print,
    Warp,
    Atomic,
}

impl Part {
    pub fn text(self) -> &'static str {
        match self {
            Self::Base => include_str!("base.cuh"),
            Self::Repeat => include_str!("repeat.cuh"),
            Self::Saturate => include_str!("saturate.cuh"),
            Self::Wide => include_str!("wide.cuh"),
            Self::Prefetch => include_str!("prefetch.cuh"),
            Self::Mailbox => include_str!("mailbox.cuh"),
            Self::Fault => include_str!("fault.cuh"),
            Self::Print => include_str!("print.cuh"),
            Self::Warp => include_str!("warp.cuh"),
            Self::Atomic => include_str!("atomic.cuh"),
        }
    }
}
