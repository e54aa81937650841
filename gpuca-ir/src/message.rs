//! What a fault or a `println!` says. The device records words, and the host makes the text.

use std::{fmt, sync::Arc};

/// A fault records at most this many words.
pub const MAX_FAULT_WORDS: usize = 96;

/// What a fault is about, where an analysis needs to know.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MessageKind {
    /// An index is out of bounds. The words are the length and the index.
    BadIndex,
    /// A slice is too long to be sorted by a comparison that has effects.
    LongSort,
    /// Any other fault, or a print.
    Other,
}

type Render = dyn Fn(&[u64]) -> String + Send + Sync;

/// Turns recorded words into the text that the same Rust prints on the CPU.
#[derive(Clone)]
pub struct Message {
    /// What it is about.
    pub kind: MessageKind,
    template: String,
    render: Arc<Render>,
}

impl Message {
    /// A message whose `render` accepts any words, too few of them included.
    pub fn new(
        kind: MessageKind,
        template: impl Into<String>,
        render: impl Fn(&[u64]) -> String + Send + Sync + 'static,
    ) -> Self {
        Self {
            kind,
            template: template.into(),
            render: Arc::new(render),
        }
    }

    /// The format string, for comments in generated code.
    pub fn template(&self) -> &str {
        &self.template
    }

    /// The text for the words of a [`Report`](super::Report). A print's text includes its newline.
    pub fn render(&self, words: &[u64]) -> String {
        (self.render)(words)
    }
}

impl fmt::Debug for Message {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.template.fmt(formatter)
    }
}
