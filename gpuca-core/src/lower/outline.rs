//! A function's outline together with the facts in its slots.

use super::{Flow, internal, names};
use crate::describe::{Callee, Fact, Function, Intrinsic, TypeRef};
use gpuca_ir::{Location, Origin, Role};
use gpuca_outline::{Node, parse};

/// A parsed function with its facts.
pub struct Outline {
    pub name: &'static str,
    pub module: &'static str,
    pub origin: Origin,
    pub role: Option<Role>,
    pub intrinsic: Option<Intrinsic>,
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
    facts.get(slot.slot()?).copied()
}

impl Outline {
    pub fn new(function: Function) -> Flow<Self> {
        let malformed = || internal("a malformed outline");
        let mut root = parse(function.outline, function.location.line()).ok_or_else(malformed)?;
        let mut facts = Vec::new();
        gather(function.facts, &mut facts);
        names::resolve(
            &mut root,
            &|slot| fact(&facts, slot),
            function.location.file(),
        )?;
        let [name, tracked, result, parameters, body] =
            root.children.try_into().map_err(|_| malformed())?;
        Ok(Self {
            name: name.text,
            module: function.module,
            origin: function.origin,
            role: function.role,
            intrinsic: function.intrinsic,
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

    /// The fact in the slot `#n`, if the node is one.
    pub fn fact(&self, slot: &Node) -> Option<&'static Fact> {
        fact(&self.facts, slot)
    }

    /// The type in a slot, or a primitive by its name.
    pub fn type_ref(&self, node: &Node) -> Flow<TypeRef> {
        macro_rules! primitives {
            ($($ty:ident)*) => {
                match (node.text, self.fact(node)) {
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
