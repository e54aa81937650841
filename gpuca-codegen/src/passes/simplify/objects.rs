//! Locals as trees of cells, and the moves of whole values between those and memory.

use std::iter;

use gpuca_ir::{
    BinaryOp, Expr, ExprKind, GlobalId, LocalId, LocationId, Origin, Place, PlaceKind, Scalar,
    StmtKind, Storage, TypeId, TypeKind,
};

use super::{
    Simplifier,
    values::{Id, OPAQUE, UNDEFINED},
};
use crate::{analysis::inlining::is_large, build};

/// A longer array stays in memory.
const MAX_ELEMENTS: u64 = 64;

/// Moving an enum between cells and memory takes a branch for each variant.
const MAX_VARIANTS: usize = 4;

pub type NodeId = usize;

/// A local or a small constant table, or a part of one.
pub struct Node {
    pub ty: TypeId,
    pub kind: NodeKind,
    /// The same in every walk. A collision only keeps another node in memory.
    pub key: u64,
    /// The node of the whole local.
    pub root: NodeId,
    /// The array that it is an element of.
    pub in_array: Option<NodeId>,
    /// The author's name for it, if it is a whole local.
    pub name: Option<(usize, LocalId)>,
}

#[derive(Clone)]
pub enum NodeKind {
    Cell(usize),
    Constant(Id),
    Memory(Place),
    /// The fields or elements. An enum has its tag, and then the fields of each variant in turn.
    Parts(Vec<NodeId>),
}

/// Where a place is.
pub enum Site {
    Node(NodeId),
    Memory(Place),
}

/// A value of any type.
#[derive(Clone)]
pub enum Tree {
    /// Also any value that is undefined as a whole.
    Leaf(Id),
    /// As `NodeKind::Parts`.
    Parts(Vec<Tree>),
    Aggregate(u32, Vec<Tree>),
    Repeat(Box<Tree>),
    /// A read of memory that has not been emitted yet.
    Stored(Place, LocationId),
}

pub fn child_key(key: u64, index: u64) -> u64 {
    (key.rotate_left(23) ^ index.wrapping_add(1)).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

/// How to build a node.
pub struct Origins<'a> {
    pub key: u64,
    pub name: &'a str,
    /// Memory that holds the value already: a parameter's, or a table's.
    pub home: Option<Place>,
    /// A table's value.
    pub value: Option<&'a Expr>,
    pub root: NodeId,
}

impl Simplifier<'_> {
    /// Its cells are appended to `cells`, which start at `base` in the state.
    pub(super) fn new_node(
        &mut self,
        ty: TypeId,
        origins: Origins,
        (base, cells): (usize, &mut Vec<NodeId>),
    ) -> NodeId {
        let (module, node) = (self.module, self.nodes.len());
        let Origins {
            key,
            name,
            home,
            value,
            root,
        } = origins;
        self.nodes.push(Node {
            ty,
            kind: NodeKind::Cell(base + cells.len()),
            key,
            root,
            in_array: None,
            name: None,
        });
        let is_split = match (&module[ty].kind, value.map(|value| &value.kind)) {
            (TypeKind::Scalar(_), Some(kind)) => matches!(kind, ExprKind::Constant(_)),
            (TypeKind::Pointer(_) | TypeKind::Enum { .. }, Some(_)) => false,
            // Rows in memory must lie side by side.
            (TypeKind::Array(..), _) => {
                let mut rows = iter::successors(Some(ty), |&row| match module[row].kind {
                    TypeKind::Array(element, _) => Some(element),
                    _ => None,
                });
                let is_short = |row: TypeId| !matches!(module[row].kind, TypeKind::Array(_, len) if len > MAX_ELEMENTS);
                rows.all(is_short)
            }
            (TypeKind::Enum { variants, .. }, _) => {
                let has_fields = variants.iter().any(|variant| !variant.fields.is_empty());
                !(module[ty].host_layout && has_fields) && variants.len() <= MAX_VARIANTS
            }
            _ => true,
        };
        let is_split = is_split && module[ty].size > 0 && !is_large(module, ty);
        if !is_split || self.in_memory.contains(&key) {
            let place = home.unwrap_or_else(|| build::new_local(&mut self.locals, name, ty).1);
            self.nodes[node].kind = NodeKind::Memory(place);
            return node;
        }
        let part_types = self.part_types(ty);
        if part_types.is_empty() {
            match value.map(|value| &value.kind) {
                Some(ExprKind::Constant(bits)) => {
                    self.nodes[node].kind = NodeKind::Constant(self.values.constant(*bits, ty));
                }
                _ => cells.push(node),
            }
            return node;
        }
        let is_array = matches!(module[ty].kind, TypeKind::Array(..));
        let parts = part_types.into_iter().enumerate().map(|(index, ty)| {
            let origins = Origins {
                key: child_key(key, index as u64),
                home: (home.clone()).and_then(|home| self.part_place(home, index)),
                value: value.map(|value| match &value.kind {
                    ExprKind::Aggregate { parts, .. } => &parts[index],
                    ExprKind::Repeat(element) => element,
                    _ => unreachable!("a table is built of aggregates"),
                }),
                name,
                root,
            };
            let part = self.new_node(ty, origins, (base, cells));
            self.nodes[part].in_array = is_array.then_some(node);
            part
        });
        let parts = parts.collect();
        self.nodes[node].kind = NodeKind::Parts(parts);
        node
    }

    fn part_types(&self, ty: TypeId) -> Vec<TypeId> {
        match &self.module[ty].kind {
            TypeKind::Scalar(_) | TypeKind::Pointer(_) => Vec::new(),
            TypeKind::Array(element, len) => vec![*element; *len as usize],
            TypeKind::Struct(fields) => fields.iter().map(|field| field.ty).collect(),
            TypeKind::Enum { tag, variants } => {
                let fields = variants.iter().flat_map(|variant| &variant.fields);
                let tag = self.setting.scalars.id(*tag);
                [tag].into_iter().chain(fields.map(|one| one.ty)).collect()
            }
        }
    }

    /// `None` in an enum, whose variant may change.
    fn part_place(&self, whole: Place, index: usize) -> Option<Place> {
        let position = self.setting.scalars.number(index as i128, Scalar::U64);
        match self.module[whole.ty].kind {
            TypeKind::Array(..) => Some(build::element(self.module, whole, position)),
            TypeKind::Struct(_) => Some(build::field(self.module, whole, 0, index as u32)),
            _ => None,
        }
    }

    /// Where a variant's fields lie among the parts.
    pub(super) fn variant_parts(&self, ty: TypeId, variant: u32) -> std::ops::Range<usize> {
        match &self.module[ty].kind {
            TypeKind::Enum { variants, .. } => {
                let counts = variants.iter().map(|variant| variant.fields.len());
                let start = 1 + counts.take(variant as usize).sum::<usize>();
                start..start + variants[variant as usize].fields.len()
            }
            TypeKind::Array(_, len) => 0..*len as usize,
            _ => 0..self.module[ty].fields(0).len(),
        }
    }

    pub(super) fn global(&mut self, place: &Place, id: GlobalId) -> Site {
        let Storage::Constant(value) = &self.module[id].storage else {
            return Site::Memory(place.clone());
        };
        let node = self.tables.get(&id).copied().unwrap_or_else(|| {
            let origins = Origins {
                key: child_key(u64::MAX, id.0.into()),
                name: "",
                home: Some(place.clone()),
                value: Some(value),
                root: self.nodes.len(),
            };
            self.new_node(place.ty, origins, (0, &mut Vec::new()))
        });
        self.tables.insert(id, node);
        self.site(node)
    }

    pub(super) fn site(&self, node: NodeId) -> Site {
        match &self.nodes[node].kind {
            NodeKind::Memory(place) => Site::Memory(place.clone()),
            _ => Site::Node(node),
        }
    }

    pub(super) fn memory_local(&self, node: NodeId) -> Option<LocalId> {
        match self.nodes[node].kind {
            NodeKind::Memory(Place {
                kind: PlaceKind::Local(local),
                ..
            }) => Some(local),
            _ => None,
        }
    }

    pub(super) fn read(&mut self, site: Site, location: LocationId) -> Tree {
        match site {
            Site::Memory(place) => match self.module[place.ty].kind {
                TypeKind::Scalar(_) | TypeKind::Pointer(_) => {
                    Tree::Leaf(self.opaque(build::load(place, location)))
                }
                _ => Tree::Stored(place, location),
            },
            Site::Node(node) => match self.nodes[node].kind.clone() {
                NodeKind::Cell(cell) => Tree::Leaf(self.cells[cell]),
                NodeKind::Constant(id) => Tree::Leaf(id),
                NodeKind::Memory(place) => self.read(Site::Memory(place), location),
                NodeKind::Parts(parts) => {
                    let read = |part| self.read(Site::Node(part), location);
                    Tree::Parts(parts.into_iter().map(read).collect())
                }
            },
        }
    }

    /// Evaluates it now, and knows nothing of it.
    pub(super) fn opaque(&mut self, value: Expr) -> Id {
        let read = build::load(self.temporary(value), self.location);
        self.values.leaf(read, None, OPAQUE)
    }

    pub(super) fn store(&mut self, site: Site, mut value: Tree) {
        match site {
            Site::Memory(place) if self.module[place.ty].size == 0 => {}
            Site::Memory(place) => {
                let value = self.materialise(value, place.ty);
                self.emit(StmtKind::Assign(place, value));
            }
            Site::Node(node) => {
                self.snapshot(&mut value);
                self.write(node, value);
            }
        }
    }

    /// Emits the pending reads. A node is written part by part, which may change what they read.
    fn snapshot(&mut self, value: &mut Tree) {
        match value {
            Tree::Leaf(_) => {}
            Tree::Stored(place, _) if self.module[place.ty].size == 0 => {
                *value = Tree::Leaf(UNDEFINED);
            }
            Tree::Stored(place, location) => {
                *place = self.temporary(build::load(place.clone(), *location));
            }
            Tree::Repeat(element) => self.snapshot(element),
            Tree::Parts(parts) | Tree::Aggregate(_, parts) => {
                parts.iter_mut().for_each(|part| self.snapshot(part));
            }
        }
    }

    fn write(&mut self, node: NodeId, value: Tree) {
        let ty = self.nodes[node].ty;
        let (parts, value) = match (self.nodes[node].kind.clone(), value) {
            (NodeKind::Memory(_), Tree::Leaf(UNDEFINED)) => return,
            (NodeKind::Memory(place), value) => return self.store(Site::Memory(place), value),
            (_, Tree::Stored(place, _)) => return self.unpack(node, place, false),
            (NodeKind::Cell(cell), Tree::Leaf(id)) => {
                self.cells[cell] = id;
                return self.adopt_name(node, id);
            }
            (NodeKind::Parts(parts), value) => (parts, value),
            _ => unreachable!("a scalar is a leaf, and no table is written"),
        };
        let values = match value {
            Tree::Parts(values) => values,
            Tree::Aggregate(variant, fields) => {
                let mut values = vec![Tree::Leaf(UNDEFINED); parts.len()];
                values.splice(self.variant_parts(ty, variant), fields);
                if let TypeKind::Enum { variants, .. } = &self.module[ty].kind {
                    let tag = variants[variant as usize].discriminant;
                    values[0] = Tree::Leaf(self.values.constant(tag, self.nodes[parts[0]].ty));
                }
                values
            }
            Tree::Repeat(element) => vec![*element; parts.len()],
            undefined => vec![undefined; parts.len()],
        };
        for (part, value) in parts.into_iter().zip(values) {
            self.write(part, value);
        }
    }

    /// Gives a temporary the name of the first variable of the author's that holds it.
    fn adopt_name(&mut self, node: NodeId, id: Id) {
        let temporary = self.values.leaf_expr(id).and_then(build::loaded_local);
        if let Some(((frame, local), temporary)) = self.nodes[node].name.zip(temporary)
            && let function = self.frames[frame].function
            && (function.origin == Origin::Author || frame == 0)
            && let name = &mut self.locals[temporary.0 as usize].name
            && name.is_empty()
        {
            name.clone_from(&function.locals[local.0 as usize].name);
        }
    }

    /// Fills the node from a local. If that is stable, the cells refer to it and need no copy.
    pub(super) fn unpack(&mut self, node: NodeId, from: Place, is_stable: bool) {
        let (module, location) = (self.module, self.location);
        let parts = match self.nodes[node].kind.clone() {
            NodeKind::Memory(place) if place == from => return,
            NodeKind::Memory(place) => {
                return self.store(Site::Memory(place), Tree::Stored(from, location));
            }
            NodeKind::Parts(parts) => parts,
            NodeKind::Cell(_) | NodeKind::Constant(_) => {
                let value = build::load(from, location);
                let id = match is_stable {
                    true => self.values.leaf(value, None, OPAQUE),
                    false => self.opaque(value),
                };
                return self.write(node, Tree::Leaf(id));
            }
        };
        let TypeKind::Enum { variants, .. } = &module[from.ty].kind else {
            for (index, part) in parts.into_iter().enumerate() {
                let from = self.part_place(from.clone(), index);
                self.unpack(part, from.expect("it is no enum"), is_stable);
            }
            return;
        };
        self.write(node, Tree::Leaf(UNDEFINED));
        let ty = self.nodes[parts[0]].ty;
        let kind = ExprKind::Tag(from.clone(), location);
        let tag = self.opaque(Expr { kind, ty });
        self.write(parts[0], Tree::Leaf(tag));
        for (index, variant) in (0..).zip(variants) {
            let discriminant = self.values.constant(variant.discriminant, ty);
            let holds = self.binary(BinaryOp::Equal, [tag, discriminant], ty, false);
            let fields = &parts[self.variant_parts(from.ty, index)];
            self.fork(holds, |this, side| {
                for (field, &part) in (0..).zip(fields).filter(|_| side == 0) {
                    this.unpack(
                        part,
                        build::field(module, from.clone(), index, field),
                        false,
                    );
                }
                true
            });
        }
    }

    /// The value as one expression.
    pub(super) fn materialise(&mut self, value: Tree, ty: TypeId) -> Expr {
        let (variant, parts) = match (value, &self.module[ty].kind) {
            (Tree::Leaf(id), _) => return self.expr(id, ty),
            (Tree::Stored(place, location), _) => return build::load(place, location),
            (Tree::Repeat(element), TypeKind::Array(of, _)) => {
                let kind = ExprKind::Repeat(self.materialise(*element, *of).into());
                return Expr { kind, ty };
            }
            (Tree::Parts(parts), TypeKind::Enum { .. }) => return self.materialise_enum(parts, ty),
            (Tree::Parts(parts), _) => (0, parts),
            (Tree::Aggregate(variant, parts), _) => (variant, parts),
            (Tree::Repeat(_), _) => unreachable!("a repetition is an array"),
        };
        let types = self.part_types(ty);
        let types = &types[self.variant_parts(ty, variant)];
        let parts = parts.into_iter().zip(types);
        let parts = parts.map(|(part, &ty)| self.materialise(part, ty));
        let parts = parts.collect();
        let kind = ExprKind::Aggregate { variant, parts };
        Expr { kind, ty }
    }

    fn materialise_enum(&mut self, parts: Vec<Tree>, ty: TypeId) -> Expr {
        let (TypeKind::Enum { tag: of, variants }, &Tree::Leaf(tag)) =
            (&self.module[ty].kind, &parts[0])
        else {
            unreachable!("an enum starts with its tag")
        };
        let of = self.setting.scalars.id(*of);
        let variant = |this: &mut Self, index: usize| {
            let fields = parts[this.variant_parts(ty, index as u32)].to_vec();
            this.materialise(Tree::Aggregate(index as u32, fields), ty)
        };
        let known = self.values.bits(tag);
        if let Some(index) = (variants.iter()).position(|one| Some(one.discriminant) == known) {
            return variant(self, index);
        }
        let result = self.temporary(build::zero(self.module, ty));
        for (index, one) in variants.iter().enumerate() {
            let discriminant = self.values.constant(one.discriminant, of);
            let holds = self.binary(BinaryOp::Equal, [tag, discriminant], of, false);
            self.fork(holds, |this, side| {
                if side == 0 {
                    let value = variant(this, index);
                    this.emit(StmtKind::Assign(result.clone(), value));
                }
                true
            });
        }
        build::load(result, self.location)
    }
}
