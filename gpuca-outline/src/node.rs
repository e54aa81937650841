//! The tree of an outline.

use crate::{Head, Operator, keyword};

/// A list or an atom.
pub struct Node {
    /// What it is.
    pub head: Head,
    /// That of an atom, or a member's name. Empty otherwise.
    pub text: &'static str,
    /// As its head describes them.
    pub children: Vec<Node>,
    /// In the source file.
    pub line: u32,
}

impl Node {
    /// Whether it is no list.
    pub fn is_atom(&self) -> bool {
        self.head == Head::Atom
    }

    /// Whether it is that atom.
    pub fn is(&self, keyword: &str) -> bool {
        self.is_atom() && self.text == keyword
    }

    /// The operator that it names, if it does.
    pub fn operator(&self) -> Option<Operator> {
        Operator::from_method(self.text)
    }

    /// Whether it is the `_` that stands for a missing part.
    pub fn is_absent(&self) -> bool {
        self.is(keyword::ABSENT)
    }

    /// Whether it is a variable, a field, an element or a dereference.
    pub fn is_place(&self) -> bool {
        matches!(
            self.head,
            Head::Atom
                | Head::Field
                | Head::Index
                | Head::Deref
                | Head::Consumable
                | Head::Mutable
                | Head::Shared
        )
    }

    /// How deeply its lists nest. An atom has 0.
    pub fn depth(&self) -> usize {
        let children = self.children.iter().map(Self::depth);
        children.max().map_or(0, |deepest| deepest + 1)
    }

    /// Visits it, and all nodes inside it.
    pub fn each<'n>(&'n self, visit: &mut impl FnMut(&'n Self)) {
        visit(self);
        self.children.iter().for_each(|child| child.each(visit));
    }

    /// How often a place gets a new value in it, as a whole or in part. The path is a variable, and
    /// then names of fields.
    pub fn assignments(&self, path: &[&str]) -> usize {
        let mut count = 0;
        self.each(&mut |node| {
            if let (Head::Assign | Head::Store, [first, ..]) = node.parts() {
                let (mut place, mut names) = (first, Vec::new());
                while let (head @ (Head::Field | Head::Consumable), [base, name, ..]) =
                    place.parts()
                {
                    names.extend((head == Head::Field).then_some(name.text));
                    place = base;
                }
                names.push(place.text);
                count += usize::from(
                    names
                        .iter()
                        .rev()
                        .zip(path)
                        .all(|(one, other)| one == other),
                );
            }
        });
        count
    }

    /// The parts of a function's body that may run once the inner node has.
    pub fn statements_from(&self, inner: &Self) -> &[Self] {
        let holds_it = |statement: &Self| {
            let mut found = false;
            statement.each(&mut |node| found |= std::ptr::eq(node, inner));
            found
        };
        &self.children[self.children.iter().position(holds_it).unwrap_or(0)..]
    }

    /// Its depth if each list lies within the one before it, as the arms of a `match` come to.
    pub fn reach(&self) -> usize {
        let lists = self.children.iter().filter(|child| !child.is_atom());
        let reaches = (1..).zip(lists).map(|(place, list)| place + list.reach());
        reaches.max().unwrap_or(0)
    }

    /// Itself, unless it stands for a missing part.
    pub fn present(&self) -> Option<&Self> {
        (!self.is_absent()).then_some(self)
    }

    /// For matching on its shape.
    pub fn parts(&self) -> (Head, &[Node]) {
        (self.head, &self.children)
    }
}

/// A local's atom. The number tells it from others of its name.
pub fn local_name(name: impl std::fmt::Display, number: usize) -> String {
    format!("{name}.{number}")
}

/// A local's name as the author wrote it.
pub fn variable_name(local: &str) -> &str {
    local.split_once('.').map_or(local, |(name, _)| name)
}
