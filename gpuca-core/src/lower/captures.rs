//! Works out what a closure captures, and how, from its lowered body.
//!
//! Rust captures places, not variables: `|i| row[i]` holds what `row` points to, so it may outlive
//! `row`, and does not see a later assignment to it. Copying whatever the body only reads gives the
//! same results, since nothing else can change a place that Rust has really borrowed. What the body
//! also changes or borrows is held by reference, unless the body consumes it too. What lies
//! behind a reference is left to `reborrows`.
//!
//! Borrowing what rustc would move is observable in two cases only. In one, the variable is
//! assigned outside the closure: then the macro has asked rustc which places are `Copy`, and the
//! borrow is refused unless no use of the variable moves anything. In the other, the closure
//! outlives the variable's frame, which `closures` refuses.

use super::{
    Flow, Stop,
    builder::Builder,
    reborrows::has_separate_fields,
    types::{Flavor, Types},
};
use gpuca_ir::{
    walk::{Use, mutable},
    *,
};
use gpuca_outline::{Head, Node, keyword};
use std::{collections::HashSet, ops::Range, ptr::from_ref};

/// A local's number, then numbers of fields and elements.
type Path = Vec<u32>;

/// A part of a variable that a closure holds.
#[derive(Clone)]
pub struct Capture {
    path: Path,
    /// In the closure's body, where a local stands in for each outer variable.
    place: Place,
    pub by_reference: bool,
}

/// The locals of a closure's body that stand in for outer variables.
pub struct StandIns<'a> {
    pub locals: Range<u32>,
    pub types: &'a Types,
}

impl<'a> StandIns<'a> {
    pub fn new(locals: &Range<u32>, types: &'a Types) -> Self {
        let locals = locals.clone();
        Self { locals, types }
    }

    /// `None` unless the place is a stand-in, or a part of one that always exists.
    fn path(&self, place: &Place) -> Option<Path> {
        let (base, step) = match &place.kind {
            PlaceKind::Local(local) => {
                return self.locals.contains(&local.0).then(|| vec![local.0]);
            }
            PlaceKind::Field { base, field, .. } => (
                base,
                has_separate_fields(self.types, base.ty).then_some(*field)?,
            ),
            PlaceKind::Element(base, index) => match (&self.types[base.ty].kind, &index.kind) {
                (TypeKind::Array(_, length), ExprKind::Constant(index)) if index < length => {
                    (base, u32::try_from(*index).ok()?)
                }
                _ => return None,
            },
            PlaceKind::Global(_) | PlaceKind::Deref(_) => return None,
        };
        let mut path = self.path(base)?;
        path.push(step);
        Some(path)
    }

    /// The longest prefix of the place that has a path, and whether an index follows that prefix.
    fn outermost<'p>(&self, place: &'p mut Place) -> Option<(Path, &'p mut Place, bool)> {
        if let Some(path) = self.path(place) {
            return Some((path, place, false));
        }
        let (base, is_element) = match &mut place.kind {
            PlaceKind::Field { base, .. } => (base, false),
            PlaceKind::Element(base, _) => (base, true),
            _ => return None,
        };
        let (path, start, is_indexed) = self.outermost(base)?;
        Some((path, start, is_indexed || is_element))
    }

    /// The number of the capture that the place is a part of.
    pub fn holder(&self, captures: &[Capture], place: &Place) -> Option<usize> {
        let path = self.outermost(&mut place.clone())?.0;
        let mut all = captures.iter();
        all.position(|capture| path.starts_with(&capture.path))
    }

    /// The same place in the variables that the stand-ins stand for, up to its first index.
    pub fn outside(&self, place: &Place, variables: &[Place]) -> Option<Place> {
        let mut place = place.clone();
        let (path, start, _) = self.outermost(&mut place)?;
        *mutable::root(start) = variables[(path[0] - self.locals.start) as usize].clone();
        Some(start.clone())
    }

    /// The largest places that the body uses. None is a part of another.
    pub fn captures(&self, body: &mut [Stmt]) -> Vec<Capture> {
        let mut uses = Vec::new();
        each_place(body, |place, how| {
            uses.extend(
                self.outermost(place)
                    .map(|(path, place, is_indexed)| Capture {
                        path,
                        place: place.clone(),
                        // An array is not worth copying for the sake of one element.
                        by_reference: how != Use::Read || is_indexed,
                    }),
            );
        });
        uses.sort_by(|one, other| one.path.cmp(&other.path));
        uses.dedup_by(|part, whole| {
            let is_inside = part.path.starts_with(&whole.path);
            whole.by_reference |= is_inside && part.by_reference;
            is_inside
        });
        uses
    }

    /// Makes the body use each of `places` for the capture at the same position.
    pub fn redirect(&self, body: &mut [Stmt], captures: &[Capture], places: &[Place]) {
        each_place(body, |place, _| {
            let Some((path, mut start, _)) = self.outermost(place) else {
                return;
            };
            let mut pairs = captures.iter().zip(places);
            if let Some((capture, held)) = pairs.find(|(whole, _)| path.starts_with(&whole.path)) {
                for _ in capture.path.len()..path.len() {
                    start = base(start);
                }
                *start = held.clone();
            }
        });
    }
}

/// What a closure's body moves out of its captured variables.
#[derive(Default)]
pub struct Moves {
    /// The places that it names which are not `Copy`.
    pub owned: Vec<Place>,
    /// Those of the places that it certainly takes by value.
    pub whole: Vec<Place>,
    /// The receivers, and the bindings of patterns, that only borrow.
    pub borrowing: HashSet<*const Node>,
    /// The bindings of numbers. They are copies, unless their type is generic.
    pub numbers: HashSet<*const Node>,
}

impl Moves {
    /// Makes the closure capture by value what its body moves, or everything with `move`.
    pub fn capture_by_value(
        &mut self,
        stand_ins: &StandIns,
        captures: &mut [Capture],
        is_move: bool,
    ) {
        let holder = |place: &Place| stand_ins.holder(captures, place);
        if is_move {
            // Whether a field's whole struct is moved too depends on the edition, and on dead code.
            let held = self.owned.iter().filter(|place| holder(place).is_some());
            self.whole.extend(held.cloned());
        }
        let moved: Vec<_> = self.whole.iter().filter_map(holder).collect();
        for (number, capture) in captures.iter_mut().enumerate() {
            capture.by_reference &= !is_move && !moved.contains(&number);
            self.whole
                .extend(moved.contains(&number).then(|| capture.place.clone()));
        }
    }

    /// Adds the moves of a nested closure to those of this body.
    pub fn inherit(&mut self, inner: &Self, outside: impl Fn(&Place) -> Option<Place>) {
        self.owned.extend(inner.owned.iter().filter_map(&outside));
        self.whole.extend(inner.whole.iter().filter_map(&outside));
        self.borrowing.extend(&inner.borrowing);
        self.numbers.extend(&inner.numbers);
    }
}

impl Builder<'_> {
    /// Refuses to capture by reference a place that is assigned outside the closure, unless rustc
    /// certainly does the same. `self` has lowered the closure's body.
    pub fn confirm_borrow(&self, closure: &Node, variable: &str, capture: &Capture) -> Flow<()> {
        if !capture.by_reference {
            return Ok(());
        }
        let types = &self.lowering.types;
        // A call may consume a closure, and the shadow's are `Copy` where the author's are not.
        let is_closure = |ty| matches!(types.flavor(types.peeled(ty)), Flavor::Closure(_));
        let (mut place, mut path) = (&capture.place, Vec::new());
        loop {
            place = match &place.kind {
                PlaceKind::Field { base, field, .. } => {
                    path.insert(0, &*types[base.ty].fields(0)[*field as usize].name);
                    base
                }
                PlaceKind::Element(base, _) => {
                    path.clear();
                    base
                }
                _ => break path.insert(0, variable),
            };
        }
        let later = self.outline.body.statements_from(closure).iter();
        let assignments: usize = later.map(|statement| statement.assignments(&path)).sum();
        if assignments > closure.assignments(&path)
            && (types.holds(capture.ty(), &is_closure) || self.may_take(closure, variable, false))
        {
            return Err(Stop::Error(
                "a kernel cannot tell whether this closure takes over a variable that gets a new value outside it: write `move`, or match on a reference".into(),
            ));
        }
        Ok(())
    }

    /// Whether the code may move any part of the variable. It reads the outline, since rustc also
    /// counts dead code, which is never lowered.
    fn may_take(&self, node: &Node, variable: &str, in_move: bool) -> bool {
        let in_move = in_move
            || matches!(node.parts(), (Head::Closure, [mode, ..]) if mode.is(keyword::MOVE));
        if let (Head::Consumable, [place, is_copy, how]) = node.parts() {
            let mut root = place;
            while let [base, ..] = &root.children[..] {
                root = base;
            }
            let is_borrowed =
                how.is(keyword::BORROWED) || self.moves.borrowing.contains(&from_ref(node));
            // `move` may capture a field's whole struct too.
            let takes = root.text == variable && !self.outline.says(is_copy);
            return takes && (in_move || !is_borrowed) || self.may_take(place, variable, in_move);
        }
        let inspected = self
            .inspected_place(node)
            .filter(|_| !in_move)
            .map(from_ref);
        (node.children.iter())
            .any(|part| Some(from_ref(part)) != inspected && self.may_take(part, variable, in_move))
    }

    /// The node's scrutinee, if none of its patterns moves anything out of it.
    fn inspected_place<'n>(&self, node: &'n Node) -> Option<&'n Node> {
        let (subject, patterns): (_, Vec<_>) = match node.parts() {
            (Head::Let, [ty, subject, _, pattern]) if ty.is_absent() => (subject, vec![pattern]),
            (Head::Is, [subject, pattern]) => (subject, vec![pattern]),
            (Head::Match, [subject, arms @ ..]) => (
                subject,
                arms.iter().filter_map(|arm| arm.children.first()).collect(),
            ),
            _ => return None,
        };
        let place = match subject.parts() {
            (Head::Mutable | Head::Shared, [place]) => place,
            _ => subject,
        };
        let (Head::Consumable, [_, _, generic]) = place.parts() else {
            return None;
        };
        let mut takes = false;
        for pattern in patterns {
            pattern.each(&mut |part| {
                takes |= matches!(part.head, Head::Bind | Head::BindValue)
                    && !self.moves.borrowing.contains(&from_ref(part))
                    && !(generic.is_absent() && self.moves.numbers.contains(&from_ref(part)));
            });
        }
        (!takes).then_some(subject)
    }

    /// Reads a place by value, which moves it unless it is `Copy`. A `&mut` may be moved or
    /// borrowed again, which only rustc knows.
    pub fn take(&mut self, place: Place) -> Expr {
        if !self.lowering.types.is_reference(place.ty) && self.moves.owned.contains(&place) {
            self.moves.whole.push(place.clone());
        }
        self.load(place)
    }
}

pub fn is_within(part: &Place, whole: &Place) -> bool {
    match &part.kind {
        _ if part == whole => true,
        PlaceKind::Field { base, .. } | PlaceKind::Element(base, _) => is_within(base, whole),
        _ => false,
    }
}

fn each_place(body: &mut [Stmt], mut visit: impl FnMut(&mut Place, Use)) {
    mutable::statements(body, &mut |stmt| mutable::places(stmt, &mut visit));
}

fn base(part: &mut Place) -> &mut Place {
    match &mut part.kind {
        PlaceKind::Field { base, .. } | PlaceKind::Element(base, _) => base,
        _ => unreachable!("a path has a step for each field and element"),
    }
}

impl Capture {
    pub fn ty(&self) -> TypeId {
        self.place.ty
    }

    /// The stand-in that it is a part of.
    pub fn local(&self) -> u32 {
        self.path[0]
    }

    /// The same part of the outer variable.
    pub fn within(&self, variable: &Place) -> Place {
        let mut place = self.place.clone();
        *mutable::root(&mut place) = variable.clone();
        place
    }
}
