//! Writes the outline, and marks the source line of each node.

use crate::hygiene::is_from_macro;
use gpuca_outline::{Mark, Writer, keyword};
use proc_macro2::Span;
use std::ops::{Deref, DerefMut};

pub struct Outline {
    writer: Writer,
    /// The line of the function's name, to which marks are relative. A function that a macro
    /// generates has none: the macro's own tokens are reported at its call, as in panics.
    first_line: Option<u32>,
    marked: Mark,
    /// How many marks there are, and the span of the last.
    position: (usize, Span),
}

impl Deref for Outline {
    type Target = Writer;

    fn deref(&self) -> &Writer {
        &self.writer
    }
}

impl DerefMut for Outline {
    fn deref_mut(&mut self) -> &mut Writer {
        &mut self.writer
    }
}

impl Outline {
    pub fn new(signature: &syn::Signature) -> Self {
        let name = signature.ident.span();
        Self {
            writer: Writer::default(),
            first_line: (!is_from_macro(signature.fn_token.span)).then(|| name.start().line as u32),
            marked: Mark::Relative(0),
            position: (0, name),
        }
    }

    /// Stands for an optional part that is not there.
    pub fn absent(&mut self) {
        self.atom(keyword::ABSENT);
    }

    /// Says that what follows stands on the line of `span`.
    pub fn mark(&mut self, span: Span) {
        let line = span.start().line as u32;
        let mark = match self.first_line {
            Some(first) => Mark::Relative(line.saturating_sub(first)),
            None if is_from_macro(span) => Mark::Relative(0),
            None => Mark::Absolute(line),
        };
        if mark != self.marked {
            self.writer.mark(mark);
            self.marked = mark;
            self.position = (self.position.0 + 1, span);
        }
    }

    pub fn position(&self) -> (usize, Span) {
        self.position
    }

    pub fn into_lines(self) -> Vec<String> {
        self.writer.into_lines()
    }
}
