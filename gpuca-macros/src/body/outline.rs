//! Writes the outline: S-expressions, one line per statement.

use super::scope::is_from_macro;
use proc_macro2::Span;
use std::fmt::{Display, Write};

pub struct Outline {
    lines: Vec<String>,
    current: String,
    /// The line of the function's name, which `@n` counts from. In a function that a macro makes,
    /// the macro's own tokens stand at its call, as in panics, and `@=n` is a line of the caller's.
    first_line: Option<usize>,
    marked: String,
    /// How many marks there are, and the span of the last.
    position: (usize, Span),
}

impl Outline {
    pub fn new(signature: &syn::Signature) -> Self {
        let first_line =
            (!is_from_macro(signature.fn_token.span)).then(|| signature.ident.span().start().line);
        Self {
            lines: Vec::new(),
            current: String::new(),
            first_line,
            marked: "@0".into(),
            position: (0, signature.ident.span()),
        }
    }

    pub fn atom(&mut self, atom: impl Display) {
        if !self.current.is_empty() {
            self.current.push(' ');
        }
        write!(self.current, "{atom}").expect("a string takes any text");
    }

    /// Stands for an optional part that is not there.
    pub fn absent(&mut self) {
        self.atom('_');
    }

    pub fn open(&mut self, head: &str) {
        self.atom('(');
        self.current.push_str(head);
    }

    pub fn close(&mut self) {
        self.current.push(')');
    }

    /// Says that what follows stands on the line of `span`.
    pub fn mark(&mut self, span: Span) {
        let line = span.start().line;
        let mark = match self.first_line {
            Some(first) => format!("@{}", line.saturating_sub(first)),
            None if is_from_macro(span) => "@0".into(),
            None => format!("@={line}"),
        };
        if mark != self.marked {
            self.atom(&mark);
            self.marked = mark;
            self.position = (self.position.0 + 1, span);
        }
    }

    pub fn position(&self) -> (usize, Span) {
        self.position
    }

    pub fn break_line(&mut self) {
        self.lines.push(std::mem::take(&mut self.current));
    }

    pub fn into_lines(mut self) -> Vec<String> {
        self.break_line();
        self.lines
    }
}
