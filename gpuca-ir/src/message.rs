//! What a fault or a `println!` says. The device records words, and the host makes the text.

use std::{fmt, sync::Arc};

/// A fault records at most this many words.
pub const MAX_FAULT_WORDS: usize = 96;

/// The template of an index's check. Its words are the length and the index.
pub const BAD_INDEX: &str = "index out of bounds: the len is {} but the index is {}";

type Render = dyn Fn(&[u64]) -> String + Send + Sync;

/// Turns recorded words into the text that the same Rust prints on the CPU.
#[derive(Clone)]
pub struct Message {
    template: String,
    render: Arc<Render>,
}

impl Message {
    /// A message whose `render` accepts any words, too few of them included.
    pub fn new(
        template: impl Into<String>,
        render: impl Fn(&[u64]) -> String + Send + Sync + 'static,
    ) -> Self {
        Self {
            template: template.into(),
            render: Arc::new(render),
        }
    }

    /// The format string, for comments in generated code.
    pub fn template(&self) -> &str {
        &self.template
    }

    /// The text for the words of a [`Report`](super::Report). That of a print has its newline.
    pub fn render(&self, words: &[u64]) -> String {
        (self.render)(words)
    }
}

impl fmt::Debug for Message {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.template.fmt(formatter)
    }
}
