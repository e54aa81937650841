//! Parses a function's outline. The macro's `body` module documents each form where it writes it.

use super::{Flow, internal, names};
use crate::describe::{Callee, Fact, Function, TypeRef};
use gpuca_ir::{Location, Origin, Role};

/// A list with its head, or an atom.
pub struct Node {
    pub head: &'static str,
    pub children: Vec<Node>,
    pub is_atom: bool,
    pub line: u32,
}

impl Node {
    /// Whether it is the `_` that stands for a missing part.
    pub fn is_absent(&self) -> bool {
        self.is_atom && self.head == "_"
    }

    /// Whether it is a variable, a field, an element or a dereference.
    pub fn is_place(&self) -> bool {
        self.is_atom
            || matches!(
                self.head,
                "field" | "index" | "deref" | "consumable" | "mutable" | "shared"
            )
    }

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
            if let ("assign" | "store", [first, ..]) = node.parts() {
                let (mut place, mut names) = (first, Vec::new());
                while let (head @ ("field" | "consumable"), [base, name, ..]) = place.parts() {
                    names.extend((head == "field").then_some(name.head));
                    place = base;
                }
                names.push(place.head);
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
        let lists = self.children.iter().filter(|child| !child.is_atom);
        let reaches = (1..).zip(lists).map(|(place, list)| place + list.reach());
        reaches.max().unwrap_or(0)
    }

    /// The field that it gives a value or a pattern for.
    pub fn field_name(&self) -> &'static str {
        self.head.trim_end_matches(':')
    }

    pub fn present(&self) -> Option<&Self> {
        (!self.is_absent()).then_some(self)
    }

    pub fn parts(&self) -> (&'static str, &[Node]) {
        (self.head, &self.children)
    }
}

/// A local's name as the author wrote it.
pub fn variable_name(local: &str) -> &str {
    local.split_once('.').map_or(local, |(name, _)| name)
}

/// A parsed function with its facts.
pub struct Outline {
    pub name: &'static str,
    pub module: &'static str,
    pub origin: Origin,
    pub role: Option<Role>,
    pub tracks_caller: bool,
    pub result: Node,
    pub parameters: Vec<Node>,
    pub body: Node,
    facts: Vec<&'static Fact>,
    pub start: Location,
}

fn gather(fact: &'static Fact, into: &mut Vec<&'static Fact>) {
    match fact {
        Fact::Slots(facts) => facts.iter().for_each(|fact| gather(fact, into)),
        fact => into.push(fact),
    }
}

fn fact(facts: &[&'static Fact], slot: &Node) -> Option<&'static Fact> {
    facts
        .get(slot.head.strip_prefix('#')?.parse::<usize>().ok()?)
        .copied()
}

fn parse(lines: &'static [&'static str], first_line: u32) -> Option<Node> {
    let (mut open, mut line) = (Vec::<Node>::new(), first_line);
    for word in lines.iter().flat_map(|line| line.split_whitespace()) {
        let text = word.trim_end_matches(')');
        if let Some(head) = text.strip_prefix('(') {
            open.push(Node {
                head,
                children: Vec::new(),
                is_atom: false,
                line,
            });
        } else if let Some(number) = text.strip_prefix("@=") {
            line = number.parse().ok()?;
        } else if let Some(distance) = text.strip_prefix('@') {
            line = first_line + distance.parse::<u32>().ok()?;
        } else if !text.is_empty() {
            open.last_mut()?.children.push(Node {
                head: text,
                children: Vec::new(),
                is_atom: true,
                line,
            });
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

impl Outline {
    pub fn new(function: Function) -> Flow<Self> {
        let malformed = || internal("a malformed outline");
        let mut root = parse(function.outline, function.location.line()).ok_or_else(malformed)?;
        let mut facts = Vec::new();
        gather(function.facts, &mut facts);
        names::settle(
            &mut root,
            &|slot| fact(&facts, slot),
            function.location.file(),
        )?;
        let [name, tracked, result, parameters, body] =
            root.children.try_into().map_err(|_| malformed())?;
        Ok(Self {
            name: name.head,
            module: function.module,
            origin: function.origin,
            role: function.role,
            tracks_caller: !tracked.is_absent(),
            result,
            parameters: parameters.children,
            body,
            facts,
            start: Location {
                file: function.location.file(),
                line: function.location.line(),
            },
        })
    }

    pub fn location(&self, line: u32) -> Location {
        Location { line, ..self.start }
    }

    /// What the slot `#n` knows, if the node is one.
    pub fn fact(&self, slot: &Node) -> Option<&'static Fact> {
        fact(&self.facts, slot)
    }

    /// The type in a slot, or a primitive by its name.
    pub fn type_ref(&self, node: &Node) -> Flow<TypeRef> {
        macro_rules! primitives {
            ($($ty:ident)*) => {
                match (node.head, self.fact(node)) {
                    $((stringify!($ty), _) => Ok(TypeRef::of::<$ty>()),)*
                    (_, Some(Fact::Type(ty) | Fact::Braced(ty, _) | Fact::Constructor(ty, _))) => Ok(*ty),
                    _ => Err(internal("a slot without a type")),
                }
            };
        }
        primitives!(bool char u8 u16 u32 u64 usize i8 i16 i32 i64 isize f32 f64)
    }

    /// The targets in a slot. A built-in operator has none.
    pub fn callees(&self, slot: &Node) -> &'static [Callee] {
        match self.fact(slot) {
            Some(Fact::Calls(callees)) => callees,
            _ => &[],
        }
    }

    /// The function that a method call or a path names.
    pub fn callee(&self, slot: &Node) -> Flow<Callee> {
        match self.fact(slot) {
            Some(Fact::Probed(callee, _)) => Ok(*callee),
            Some(Fact::Path(probe, named)) => names::confirmed(probe, named()),
            _ => Err(internal("a call without a target")),
        }
    }

    /// Whether the slot's answer is yes.
    pub fn says(&self, slot: &Node) -> bool {
        matches!(self.fact(slot), Some(Fact::Flag(true)))
    }
}
