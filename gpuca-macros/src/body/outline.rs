//! Writes the outline: S-expressions, one line per statement.

use proc_macro2::Span;
use std::fmt::{Display, Write};

pub struct Outline {
    lines: Vec<String>,
    current: String,
    /// The line of the function's name, which `@n` counts from.
    first_line: usize,
    marked: usize,
}

impl Outline {
    pub fn new(name: Span) -> Self {
        Self {
            lines: Vec::new(),
            current: String::new(),
            first_line: name.start().line,
            marked: 0,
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
        let line = span.start().line.saturating_sub(self.first_line);
        if line != self.marked {
            self.marked = line;
            self.atom(format_args!("@{line}"));
        }
    }

    pub fn break_line(&mut self) {
        self.lines.push(std::mem::take(&mut self.current));
    }

    pub fn into_lines(mut self) -> Vec<String> {
        self.break_line();
        self.lines
    }
}
