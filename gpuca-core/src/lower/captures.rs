//! Works out what a closure captures, and how, from its lowered body.
//!
//! Rust captures places, not variables: `|i| row[i]` holds what `row` points to, so it may outlive
//! `row`, and does not see a later assignment to it. Copying whatever the body only reads gives the
//! same results, since nothing else can change a place that Rust has really borrowed. What the body
//! also changes or borrows is held by reference, unless the body consumes it too.
//!
//! To borrow what rustc moves differs in two cases only. The variable gets a new value outside the
//! closure: then the macro has asked rustc what is `Copy`, and any doubt is refused. Or the closure
//! outlives the variable's frame, which `closures` refuses.

use super::{
    Flow, Stop,
    builder::Builder,
    outline::Node,
    types::{Flavor, Types},
};
use crate::ir::{
    walk::{Use, mutable},
    *,
};
use std::ops::Range;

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

impl StandIns<'_> {
    /// `None` unless the place is a stand-in, or a part of one that always exists.
    fn path(&self, place: &Place) -> Option<Path> {
        let (base, step) = match &place.kind {
            PlaceKind::Local(local) => {
                return self.locals.contains(&local.0).then(|| vec![local.0]);
            }
            PlaceKind::Field { base, field, .. } => {
                let is_whole = matches!(self.types[base.ty].kind, TypeKind::Enum { .. })
                    || matches!(self.types.flavor(base.ty), Flavor::Slice(_));
                (base, (!is_whole).then_some(*field)?)
            }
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

    /// The longest start of the place that has a path, and whether an index follows that.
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

/// What a closure's body consumes, of the variables for which that matters.
#[derive(Default)]
pub struct Moves {
    /// The places that it names which are not `Copy`, and whether the function is generic.
    pub owned: Vec<(Place, bool)>,
    /// The nodes that name them, as far as they have been lowered.
    pub seen: Vec<*const Node>,
    /// Those of the places that it takes by value.
    pub whole: Vec<Place>,
    /// Those that it may or may not take: a `&mut`, and parts of which a pattern takes a copy.
    pub parts: Vec<Place>,
    /// The variables of those that it names in code which was not lowered.
    skipped: Vec<Place>,
}

impl Moves {
    /// Has the closure hold what it consumes by value.
    pub fn settle(
        &mut self,
        stand_ins: &StandIns,
        captures: &mut [Capture],
        is_move: bool,
        is_reassigned: impl Fn(&Capture) -> bool,
    ) -> Flow<()> {
        let holder = |place: &Place| stand_ins.holder(captures, place);
        if is_move {
            (self.whole).extend(self.owned.iter().map(|(place, _)| place.clone()));
        }
        let moved: Vec<_> = self.whole.iter().filter_map(holder).collect();
        let parts: Vec<_> = self.parts.iter().filter_map(holder).collect();
        let types = stand_ins.types;
        for (number, capture) in captures.iter_mut().enumerate() {
            capture.by_reference &= !is_move && !moved.contains(&number);
            // A call may consume a closure, and the shadow's are `Copy` where the author's are not.
            let is_closure = |ty| matches!(types.flavor(ty), Flavor::Closure(_));
            let is_doubtful = parts.contains(&number)
                || self.skipped.contains(walk::root(&capture.place))
                || types.holds(capture.ty(), &is_closure);
            if capture.by_reference && is_doubtful && is_reassigned(capture) {
                return Err(Stop::Error(
                    "a kernel cannot tell whether this closure takes over a variable that gets a new value outside it: write `move`, or match on a reference".into(),
                ));
            }
            self.whole
                .extend(moved.contains(&number).then(|| capture.place.clone()));
        }
        Ok(())
    }

    /// A closure's body does to a variable whatever a closure inside it does.
    pub fn inherit(&mut self, inner: &Self, outside: impl Fn(&Place) -> Option<Place>) {
        let owned = |(place, is_generic): &(Place, bool)| Some((outside(place)?, *is_generic));
        self.owned.extend(inner.owned.iter().filter_map(owned));
        self.whole.extend(inner.whole.iter().filter_map(&outside));
        self.parts.extend(inner.parts.iter().filter_map(&outside));
        (self.skipped).extend(inner.skipped.iter().filter_map(&outside));
    }
}

impl Builder<'_> {
    /// Finds the variables of such places in code that never runs. rustc counts a move there too.
    pub fn note_skipped_uses(&mut self, node: &Node) {
        let address = std::ptr::from_ref(node);
        match node.parts() {
            ("consumable", [place, is_copy, _]) => {
                let mut root = place;
                while let [base, ..] = &root.children[..] {
                    root = base;
                }
                if !self.outline.says(is_copy)
                    && !self.moves.seen.contains(&address)
                    && let Some(variable) = self.variables.get(root.head)
                {
                    self.moves.skipped.push(walk::root(variable).clone());
                }
            }
            _ if self.closures.contains_key(&address) => {}
            (_, parts) => parts.iter().for_each(|part| self.note_skipped_uses(part)),
        }
    }

    /// Reads a place by value, which moves it unless it is `Copy`. A `&mut` may be moved or
    /// borrowed again, which only rustc knows.
    pub fn take(&mut self, place: Place) -> Expr {
        let types = &self.program.types;
        let is_scalar = types[place.ty].scalar().is_some();
        for (owned, is_generic) in &self.moves.owned {
            if types.is_reference(place.ty) {
                self.moves
                    .parts
                    .extend((*owned == place).then(|| place.clone()));
            } else if *owned == place {
                self.moves.whole.push(place.clone());
            } else if is_part_of(&place, owned) && (*is_generic || !is_scalar) {
                self.moves.parts.push(place.clone());
            }
        }
        self.load(place)
    }
}

fn is_part_of(part: &Place, whole: &Place) -> bool {
    match &part.kind {
        PlaceKind::Field { base, .. } | PlaceKind::Element(base, _) => {
            **base == *whole || is_part_of(base, whole)
        }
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
