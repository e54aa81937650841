//! Finds the references that a closure must load when it is made.
//!
//! Without `move`, `|i| self.data[i]` holds what `self.data` points to, and neither `self` nor that
//! field. Both may change or die while the closure lives, unless it uses one of them itself.

use super::{
    captures::StandIns,
    types::{Flavor, Types},
};
use gpuca_ir::{
    walk::{Use, mutable},
    *,
};
use std::{collections::HashSet, ptr::from_ref};

/// The step of a path that follows a reference.
const DEREF: u32 = u32::MAX;

/// A use of a part of a variable, or of what references lead to from there.
#[derive(Clone)]
pub struct Mention {
    pub place: Place,
    pub how: Use,
}

/// What the lowering of a closure's body records for this analysis.
#[derive(Default)]
pub struct Reborrows {
    /// The nested closures without `move`. Their mentions count in place of their captures.
    pub closures: HashSet<TypeId>,
    pub mentions: Vec<Mention>,
    /// What it dereferences in `unsafe` code. rustc captures nothing behind a raw pointer, but the
    /// IR does not tell one from a reference.
    pub raw_pointers: Vec<Place>,
}

impl StandIns<'_> {
    /// As a capture's path, but through references.
    fn deep_path(&self, place: &Place) -> Option<Vec<u32>> {
        let (base, step) = match &place.kind {
            PlaceKind::Local(local) if self.locals.contains(&local.0) => {
                return Some(vec![local.0]);
            }
            PlaceKind::Field { base, field, .. } if has_separate_fields(self.types, base.ty) => {
                (&**base, *field)
            }
            PlaceKind::Deref(pointer) if self.types.is_reference(pointer.ty) => {
                (loaded(pointer)?, DEREF)
            }
            _ => return None,
        };
        let mut path = self.deep_path(base)?;
        path.push(step);
        Some(path)
    }

    /// The longest prefix of the place that has such a path.
    fn mention(&self, mut place: &Place, how: Use) -> Option<Mention> {
        while self.deep_path(place).is_none() {
            place = match &place.kind {
                PlaceKind::Field { base, .. } | PlaceKind::Element(base, _) => base,
                _ => return None,
            };
        }
        let place = place.clone();
        Some(Mention { place, how })
    }

    pub fn mentions(&self, body: &[Stmt], noted: &Reborrows) -> Vec<Mention> {
        let mut mentions = Vec::from_iter(
            (noted.mentions.iter()).filter_map(|inner| self.mention(&inner.place, inner.how)),
        );
        walk::statements(body, &mut |statement| {
            // Loads on the way to a longer path, and those that fill a nested closure.
            let mut implied = HashSet::new();
            let mut uses = Vec::new();
            let mut note = |site: *const Expr, place: &Place, how, implied: &mut HashSet<_>| {
                if let PlaceKind::Deref(pointer) = &walk::root(place).kind
                    && self.deep_path(walk::root(place)).is_some()
                {
                    implied.insert(from_ref(&**pointer));
                }
                uses.extend(self.mention(place, how).map(|mention| (site, mention)));
            };
            if let StmtKind::Assign(place, _) = &statement.kind {
                note(std::ptr::null(), place, Use::Write, &mut implied);
            }
            walk::expressions(statement, &mut |value| match &value.kind {
                ExprKind::Load(place, _) | ExprKind::Tag(place, _) => {
                    note(value, place, Use::Read, &mut implied);
                }
                ExprKind::AddressOf(place) => note(value, place, Use::Borrow, &mut implied),
                ExprKind::Aggregate { .. } if noted.closures.contains(&value.ty) => {
                    walk::within(value, &mut |part| _ = implied.insert(from_ref(part)));
                }
                _ => {}
            });
            uses.retain(|(site, _)| !implied.contains(site));
            mentions.extend(uses.into_iter().map(|(_, mention)| mention));
        });
        mentions
    }

    /// The references behind other references that the body only reads or follows, inner ones first.
    pub fn reborrowed(&self, mentions: &[Mention]) -> Vec<Place> {
        let paths = Vec::from_iter(mentions.iter().map(|one| self.deep_path(&one.place)));
        let mut found = Vec::new();
        for Mention { place, how } in mentions {
            let is_read = *how == Use::Read && self.types.is_reference(place.ty);
            let reference = match &walk::root(place).kind {
                _ if is_read => Some(place),
                PlaceKind::Deref(pointer) => loaded(pointer),
                _ => None,
            };
            let Some((reference, path)) = reference.and_then(|at| Some((at, self.deep_path(at)?)))
            else {
                continue;
            };
            let is_held = mentions.iter().zip(&paths).any(|(other, start)| {
                let Some(start) = start else { return false };
                path.starts_with(start) && (other.how != Use::Read || *start != path)
            });
            if path.contains(&DEREF) && !is_held {
                found.push((path, reference.clone()));
            }
        }
        found.sort_by(|one, other| other.0.cmp(&one.0));
        found.dedup_by(|one, other| one.0 == other.0);
        found.into_iter().map(|(_, place)| place).collect()
    }

    pub fn lies_behind(&self, reference: &Place, pointer: &Place) -> bool {
        let paths = self.deep_path(reference).zip(self.deep_path(pointer));
        paths.is_some_and(|(path, start)| path.len() > start.len() && path.starts_with(&start))
    }

    /// Makes the body use `copy` for the reference.
    pub fn replace(&self, body: &mut [Stmt], reference: &Place, copy: &Place) {
        let path = self.deep_path(reference);
        mutable::statements(body, &mut |statement| {
            mutable::places(statement, &mut |mut place, _| {
                while self.deep_path(place) != path {
                    place = match &mut place.kind {
                        PlaceKind::Field { base, .. } | PlaceKind::Element(base, _) => base,
                        _ => return,
                    };
                }
                *place = copy.clone();
            });
        });
    }
}

/// Whether rustc captures the fields of the type one by one.
pub fn has_separate_fields(types: &Types, ty: TypeId) -> bool {
    match &types[ty].kind {
        TypeKind::Enum { variants, .. } => variants.len() == 1,
        _ => !matches!(types.flavor(ty), Flavor::Slice(_)),
    }
}

fn loaded(pointer: &Expr) -> Option<&Place> {
    match &pointer.kind {
        ExprKind::Load(place, _) => Some(place),
        _ => None,
    }
}

/// The variable at the start of a place that has a deep path.
pub fn origin(place: &mut Place) -> &mut Place {
    let root = mutable::root(place);
    match root.kind {
        PlaceKind::Deref(ref mut pointer) => match &mut pointer.kind {
            ExprKind::Load(inner, _) => origin(inner),
            _ => unreachable!("a path follows only references that are loaded"),
        },
        _ => root,
    }
}
