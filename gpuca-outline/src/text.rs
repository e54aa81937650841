//! Writes and parses an outline's text.

use crate::{Head, Node};
use std::fmt::{self, Display, Write};

/// Says on which source line the following nodes stand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    /// `@n`: so many after the function's name. Moving the function then changes no text.
    Relative(u32),
    /// `@=n`, for the caller's tokens in a function that a macro makes.
    Absolute(u32),
}

/// `#n`: the fact that rustc has inferred for that slot.
#[derive(Clone, Copy, Debug)]
pub struct SlotNumber(pub usize);

impl Display for SlotNumber {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "#{}", self.0)
    }
}

impl Node {
    /// The slot that it names, if it does.
    pub fn slot(&self) -> Option<usize> {
        self.text.strip_prefix('#')?.parse().ok()
    }
}

/// Collects an outline as lines of text.
#[derive(Default)]
pub struct Writer {
    lines: Vec<String>,
    current: String,
}

impl Writer {
    /// Its text has no space and no parenthesis.
    pub fn atom(&mut self, atom: impl Display) {
        if !self.current.is_empty() {
            self.current.push(' ');
        }
        write!(self.current, "{atom}").expect("a string takes any text");
    }

    /// Starts a list.
    pub fn open(&mut self, head: Head) {
        self.atom(format_args!("({}", head.word()));
    }

    /// Starts a [`Head::Member`].
    pub fn open_member(&mut self, name: impl Display) {
        self.atom(format_args!("({name}:"));
    }

    /// Ends the innermost list.
    pub fn close(&mut self) {
        self.current.push(')');
    }

    /// Holds until the next mark.
    pub fn mark(&mut self, mark: Mark) {
        match mark {
            Mark::Relative(distance) => self.atom(format_args!("@{distance}")),
            Mark::Absolute(line) => self.atom(format_args!("@={line}")),
        }
    }

    /// Only for readers of an expansion.
    pub fn break_line(&mut self) {
        self.lines.push(std::mem::take(&mut self.current));
    }

    /// What [`parse`] takes.
    pub fn into_lines(mut self) -> Vec<String> {
        self.break_line();
        self.lines
    }
}

/// `first_line` is that of the function's name. Gives `None` for a malformed outline.
pub fn parse(lines: &'static [&'static str], first_line: u32) -> Option<Node> {
    let (mut open, mut line) = (Vec::<Node>::new(), first_line);
    for word in lines.iter().flat_map(|line| line.split_whitespace()) {
        let text = word.trim_end_matches(')');
        let node = |head, text| Node {
            head,
            text,
            children: Vec::new(),
            line,
        };
        if let Some(head) = text.strip_prefix('(') {
            open.push(match head.strip_suffix(':') {
                Some(name) => node(Head::Member, name),
                None => node(Head::from_word(head)?, ""),
            });
        } else if let Some(number) = text.strip_prefix("@=") {
            line = number.parse().ok()?;
        } else if let Some(distance) = text.strip_prefix('@') {
            line = first_line + distance.parse::<u32>().ok()?;
        } else if !text.is_empty() {
            open.last_mut()?.children.push(node(Head::Atom, text));
        }
        for _ in text.len()..word.len() {
            let closed = open.pop()?;
            match open.last_mut() {
                Some(parent) => parent.children.push(closed),
                None => return Some(closed),
            }
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_written_is_parsed_back() {
        let mut writer = Writer::default();
        writer.open(Head::Construct);
        writer.atom(SlotNumber(3));
        writer.mark(Mark::Relative(2));
        writer.break_line();
        // A field may be called like a list.
        writer.open_member("block");
        writer.mark(Mark::Absolute(7));
        writer.atom("unit");
        writer.close();
        writer.close();
        let lines = writer.into_lines().into_iter().map(|line| &*line.leak());
        let root = parse(lines.collect::<Vec<_>>().leak(), 100).unwrap();

        let mut nodes = Vec::new();
        root.each(&mut |node| nodes.push((node.head, node.text, node.line)));
        let expected = [
            (Head::Construct, "", 100),
            (Head::Atom, "#3", 100),
            (Head::Member, "block", 102),
            (Head::Atom, "unit", 7),
        ];
        assert_eq!(nodes, expected);
        assert_eq!(root.children[0].slot(), Some(3));
    }

    #[test]
    fn a_malformed_outline_is_refused() {
        for text in [&["(block"], &["(blok)"], &["x"], &["(block @x)"]] {
            assert!(parse(text, 1).is_none(), "{text:?}");
        }
    }
}
