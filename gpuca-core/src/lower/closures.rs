//! A closure is a struct of its captures, and a function that takes a pointer to that struct.

use super::{
    Flow, Stop,
    builder::Builder,
    captures::{Capture, StandIns, is_within},
    effects::has_effects,
    internal,
    places::Target,
    reborrows::{Mention, origin},
    types::Flavor,
};
use gpuca_ir::*;
use gpuca_outline::{Head, Node, keyword};
use std::ops::Range;

/// A closure expression that has been lowered.
#[derive(Clone)]
pub struct Closure {
    ty: TypeId,
    /// Its captures, each with its variable's name. It goes by name because lowering the same code
    /// again, as for a guard's next alternative, gives the variable another local.
    captures: Vec<(&'static str, Capture)>,
    /// The reborrowed references, whose fields follow those of the captures.
    reborrowed: Vec<(&'static str, Place)>,
    /// Its uses of outer variables. `None` for a `move` closure.
    mentions: Option<Vec<(&'static str, Mention)>>,
}

impl Builder<'_> {
    pub fn closure(&mut self, node: &Node) -> Flow<Expr> {
        let closure = match self.closures.get(&(node as *const Node)) {
            Some(known) => known.clone(),
            None => self.closure_function(node)?,
        };
        self.closures.insert(node, closure.clone());
        let parts = closure.captures.into_iter().map(|(variable, capture)| {
            let place = capture.within(&self.variables[variable]);
            match capture.by_reference {
                true => self.address(place),
                false => self.load(place),
            }
        });
        let mut parts = Vec::from_iter(parts);
        for (variable, mut place) in closure.reborrowed {
            *origin(&mut place) = self.variables[variable].clone();
            parts.push(self.load(place));
        }
        if let Some(mentions) = closure.mentions {
            self.reborrows.closures.insert(closure.ty);
            for (variable, mut mention) in mentions {
                *origin(&mut mention.place) = self.variables[variable].clone();
                self.reborrows.mentions.push(mention);
            }
        }
        Ok(Expr {
            kind: ExprKind::Aggregate { variant: 0, parts },
            ty: closure.ty,
        })
    }

    /// Gives each reference that the closure reborrows a local of its own. Returns the pairs.
    fn reborrow(&mut self, locals: &Range<u32>, mentions: &[Mention]) -> Flow<Vec<(Place, Place)>> {
        let stand_ins = StandIns::new(locals, &self.lowering.types);
        let references = stand_ins.reborrowed(mentions);
        let is_ambiguous = |reference| {
            (self.reborrows.raw_pointers.iter()).any(|raw| stand_ins.lies_behind(reference, raw))
        };
        if references.iter().any(is_ambiguous) {
            return Err(Stop::Error(
                "a kernel cannot tell whether this closure holds a pointer or what lies behind it: write `move`".into(),
            ));
        }
        let with_copy = |reference: Place| {
            let copy = self.temporary(reference.ty);
            StandIns::new(locals, &self.lowering.types).replace(
                &mut self.statements,
                &reference,
                &copy,
            );
            (reference, copy)
        };
        Ok(references.into_iter().map(with_copy).collect())
    }

    /// Lowers the body on stand-ins for the outer variables, and then puts the captures in their
    /// place.
    fn closure_function(&mut self, node: &Node) -> Flow<Closure> {
        let [mode, result, parameters, body, names] = &node.children[..] else {
            return Err(internal("a malformed closure"));
        };
        // A name that the macro took for a possible local may have resolved to a constant.
        let is_local = |name: &&Node| self.variables.contains_key(name.text);
        let names: Vec<_> = names.children.iter().filter(is_local).collect();
        let variables = names.iter().map(|name| self.place(name, false));
        let variables: Vec<_> = variables.collect::<Flow<_>>()?;
        let (result, unit) = (self.outline.type_ref(result)?, self.lowering.types.unit());

        let mut inner = Builder::new(self.lowering, self.outline, result, node.line);
        let this = inner.new_local(unit);
        let parameters = inner.parameters(&parameters.children)?;
        let first = inner.locals.len() as u32;
        for (name, variable) in names.iter().zip(&variables) {
            let stand_in = inner.temporary(variable.ty);
            inner.name(name.text, stand_in);
        }
        let locals = first..inner.locals.len() as u32;
        inner.body(parameters, body)?;

        let is_move = mode.is(keyword::MOVE);
        let mentions = (!is_move).then(|| {
            StandIns::new(&locals, &inner.lowering.types)
                .mentions(&inner.statements, &inner.reborrows)
        });
        let reborrowed = inner.reborrow(&locals, mentions.as_deref().unwrap_or_default())?;
        let name_of = |place: &Place| {
            let local = walk::root_local(origin(&mut place.clone())).expect("it is a stand-in");
            names[(local.0 - first) as usize].text
        };

        let stand_ins = StandIns::new(&locals, &inner.lowering.types);
        let mut found = stand_ins.captures(&mut inner.statements);
        (inner.moves).capture_by_value(&stand_ins, &mut found, is_move);
        for capture in &found {
            let variable = names[(capture.local() - first) as usize].text;
            inner.confirm_borrow(node, variable, capture)?;
        }
        let mut loans = Vec::new();
        let returned = inner.lowering.types.described(result)?;
        let stand_ins = StandIns::new(&locals, &inner.lowering.types);
        let outside = |place: &Place| stand_ins.outside(place, &variables);
        for (ty, place) in &inner.loans {
            if (stand_ins.holder(&found, place)).is_some_and(|number| found[number].by_reference) {
                loans.extend(outside(place).map(|place| (*ty, place)));
            } else if stand_ins.types.holds(returned, &|part| part == *ty) {
                // rustc allows this only if the inner closure moves the place, but here it is
                // borrowed.
                return Err(Stop::Error(
                    "this closure returns one that takes over a local: write `move` on that one"
                        .into(),
                ));
            }
        }
        self.moves.inherit(&inner.moves, outside);
        let mut closure = Closure {
            ty: unit,
            captures: Vec::new(),
            reborrowed: Vec::from_iter(
                reborrowed
                    .iter()
                    .map(|(place, _)| (name_of(place), place.clone())),
            ),
            mentions: mentions
                .map(|all| Vec::from_iter(all.into_iter().map(|one| (name_of(&one.place), one)))),
        };
        let (mut fields, mut borrowed) = (Vec::new(), Vec::new());
        for (number, capture) in found.iter().enumerate() {
            let position = (capture.local() - first) as usize;
            let mut ty = capture.ty();
            if capture.by_reference {
                ty = inner.lowering.types.pointer(ty);
                borrowed.push(capture.within(&variables[position]));
            }
            fields.push((
                format!("{}_{number}", inner.locals[capture.local() as usize].name),
                ty,
            ));
            closure
                .captures
                .push((names[position].text, capture.clone()));
        }
        for (name, reference) in &closure.reborrowed {
            fields.push((format!("{name}_{}", fields.len()), reference.ty));
        }
        closure.ty = inner.lowering.types.closure(fields);

        let places = inner.captured_places(this, &closure);
        let stand_ins = StandIns::new(&locals, &inner.lowering.types);
        stand_ins.redirect(&mut inner.statements, &found, &places);
        let body = std::mem::take(&mut inner.statements);
        for ((_, copy), held) in reborrowed.into_iter().zip(&places[found.len()..]) {
            let reference = inner.load(held.clone());
            inner.assign(copy, reference);
        }
        inner.statements.extend(body);
        locals.for_each(|local| inner.locals[local as usize].ty = unit);
        let function = inner.finish(
            format!("{}::closure", self.outline.name),
            Some(Role::Closure),
        )?;
        loans.extend(borrowed.into_iter().map(|place| (closure.ty, place)));
        loans.retain(|(_, place)| walk::root_local(place).is_some());
        self.loans.extend(loans);
        self.lowering
            .types
            .set_flavor(closure.ty, Flavor::Closure(Some(function)));
        Ok(closure)
    }

    /// Makes `this` the pointer to the captures, and gives what each of them is inside the body.
    fn captured_places(&mut self, this: LocalId, closure: &Closure) -> Vec<Place> {
        let ty = self.lowering.types.pointer(closure.ty);
        self.locals[this.0 as usize] = Local {
            name: "captures".into(),
            ty,
        };
        let this = self.load(Place {
            kind: PlaceKind::Local(this),
            ty,
        });
        let all = Place {
            kind: PlaceKind::Deref(this.into()),
            ty: closure.ty,
        };
        let inside = |number: usize| {
            let field = self.field(all.clone(), 0, number as u32);
            match closure.captures.get(number) {
                Some((_, capture)) if capture.by_reference => Place {
                    kind: PlaceKind::Deref(self.load(field).into()),
                    ty: capture.ty(),
                },
                _ => field,
            }
        };
        (0..closure.captures.len() + closure.reborrowed.len())
            .map(inside)
            .collect()
    }

    pub fn function_item(&mut self, slot: &Node) -> Flow<Expr> {
        let callee = self.outline.callee(slot)?;
        Ok(Expr {
            kind: ExprKind::Aggregate {
                variant: 0,
                parts: Vec::new(),
            },
            ty: self.lowering.types.function_item(callee),
        })
    }

    pub fn constructor_item(&mut self, slot: &Node) -> Flow<Expr> {
        let ty = self.ty(slot)?;
        let variant = self.variant(ty, slot)?;
        Ok(Expr {
            ty: self.lowering.types.constructor(ty, variant),
            ..self.unit()
        })
    }

    /// Records the closures in an argument or a field, where a bound decides whether they are
    /// `FnOnce`.
    pub fn note_bound(&mut self, node: &Node) {
        match self.closures.get(&(node as *const Node)) {
            Some(closure) => {
                let bounded = &mut self.lowering.closures_with_bounds;
                bounded.insert(closure.ty, self.outline);
            }
            // These record their own closures.
            None if [Head::Call, Head::Method, Head::Construct, Head::Let].contains(&node.head) => {
            }
            None => node.children.iter().for_each(|part| self.note_bound(part)),
        }
    }

    /// Whether it is unknown if the closure is `FnOnce`. Any function but the one that wrote it
    /// calls it through a bound, which tells.
    fn has_unknown_kind(&self, closure: TypeId) -> bool {
        self.lowering.closures_with_bounds.get(&closure) == Some(&(self.outline as *const _))
    }

    /// Whether the statements since `position` assign to the place, a part of it or what holds it.
    fn is_assigned_since(&self, place: &Place, position: usize) -> bool {
        let mut found = false;
        walk::statements(&self.statements[position..], &mut |statement| {
            found |= matches!(&statement.kind, StmtKind::Assign(target, _)
                if is_within(place, target) || is_within(target, place));
        });
        found
    }

    /// Refuses to call such a closure if it has state: as an `FnOnce` each call would change a
    /// copy, and otherwise the state would persist.
    fn refuse_unknown_kind(&self, closure: TypeId, id: FunctionId) -> Flow<()> {
        if !self.has_unknown_kind(closure) {
            return Ok(());
        }
        let (functions, mut has_state) = (&self.lowering.module.functions, false);
        let mut touches = |place: &Place| {
            has_state |= matches!(&walk::root(place).kind, PlaceKind::Deref(pointer)
                if matches!(&pointer.kind, ExprKind::Load(this, _)
                    if this.kind == PlaceKind::Local(LocalId(0))));
        };
        walk::statements(&self.lowering.module[id].body, &mut |statement| {
            if let StmtKind::Assign(place, _) = &statement.kind {
                touches(place);
            }
            walk::expressions(statement, &mut |value| {
                if let ExprKind::AddressOf(place) = &value.kind {
                    touches(place);
                }
            });
        });
        if has_state && has_effects(id, functions, &self.lowering.types) {
            return Err(Stop::Error(
                "this closure has state, and where it was written a bound may have made it \
                 `FnOnce`: bind it with `let` before you hand it on"
                    .into(),
            ));
        }
        Ok(())
    }

    /// Calls a closure or a function item. An `FnOnce` is called by value, so a call of one that is
    /// `Copy` leaves the original unchanged. For those `once` is `Some`, and tells whether to
    /// dereference the callee first. If not, it may be a `&mut` to a closure, whose state persists.
    pub fn invoke(&mut self, callee: &Node, arguments: &[Node], once: Option<bool>) -> Flow<Expr> {
        let target = match once {
            Some(is_borrowed) => {
                let mut closure = self.value(callee)?;
                while is_borrowed
                    && let Some(Target::Sized(place)) = self.dereference(closure.clone())
                {
                    closure = self.load(place);
                }
                Target::Sized(self.copy(closure))
            }
            None => self.target(callee, true)?,
        };
        let Target::Sized(place) = self.peel(target) else {
            return Err(internal("a call of a slice"));
        };
        match self.lowering.types.flavor(place.ty) {
            Flavor::FunctionItem(callee) => {
                self.call_nodes(callee, &arguments.iter().collect::<Vec<_>>(), false)
            }
            Flavor::Constructor(ty, variant) => {
                let fields = self.lowering.types[ty].fields(variant).to_vec();
                let parts = self
                    .in_order(arguments.iter().zip(fields), |this, (argument, field)| {
                        this.coerced(argument, field.ty)
                    })?;
                Ok(Expr {
                    kind: ExprKind::Aggregate { variant, parts },
                    ty,
                })
            }
            Flavor::Closure(Some(function)) => {
                self.refuse_unknown_kind(place.ty, function)?;
                let types: Vec<_> = self.lowering.module[function]
                    .locals
                    .iter()
                    .skip(1)
                    .map(|local| local.ty)
                    .collect();
                let arguments = std::iter::once(None).chain(arguments.iter().zip(types).map(Some));
                let position = self.statements.len();
                let mut values = self.in_order(arguments, |this, argument| match argument {
                    None => Ok(this.address(place.clone())),
                    Some((argument, ty)) => this.coerced(argument, ty),
                })?;
                // Only a call by value lets its arguments change the callee. One of unknown kind
                // has no state, so a copy does no harm.
                if self.has_unknown_kind(place.ty) || self.is_assigned_since(&place, position) {
                    let closure = self.load(place.clone());
                    if let ExprKind::Load(held, _) = self.preserve(closure, position).kind
                        && held != place
                    {
                        values[0] = self.address(held);
                    }
                }
                self.emit_call(function, values)
            }
            _ => Err(internal("a call of what is no closure")),
        }
    }
}
