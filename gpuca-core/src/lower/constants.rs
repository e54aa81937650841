//! Literals, constants that the host evaluated, and *tables*: the read-only globals that hold them.

use super::{Flow, Stop, builder::Builder, internal, types::Flavor};
use crate::describe::Fact;
use gpuca_ir::{stack::on_stack, *};
use gpuca_outline::Node;
use std::hash::{Hash, Hasher};

/// A constant above this many bytes stays in a table instead of being spelled out at each use.
const LARGEST_INLINE: u64 = 32;

/// The IR takes some fifty bytes for each number of a table, and a GPU's compiler far more.
const MAX_NUMBERS: u64 = 1 << 24;

/// The host passes a constant by value, so one above this size gets a stack of its own.
const LARGEST_ON_STACK: u64 = 64 << 10;

/// What a table holds. Its hash takes a sample, since a table may be large and named often.
#[derive(PartialEq, Eq)]
pub struct Contents(TypeId, Vec<u64>);

impl Hash for Contents {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let Self(ty, words) = self;
        ty.hash(state);
        let sample = words.iter().step_by(words.len() / 256 + 1);
        sample.for_each(|word| word.hash(state));
    }
}

impl Builder<'_> {
    pub fn number(&mut self, text: &str, ty: TypeId) -> Flow<Expr> {
        let scalar = self.scalar_of(ty)?;
        let bits = match scalar {
            Scalar::F32 => text.parse().ok().map(|value: f32| value.to_bits().into()),
            Scalar::F64 => text.parse().ok().map(f64::to_bits),
            _ => text
                .parse()
                .ok()
                .map(|value: i128| scalar.truncate(value as u64)),
        };
        let bits = bits.ok_or_else(|| internal(format_args!("the literal `{text}`")))?;
        Ok(Expr {
            kind: ExprKind::Constant(bits),
            ty,
        })
    }

    /// A literal takes the type that it is cast to, if both are integers or both are floats.
    pub fn cast_literal(&mut self, is_float: bool, text: &Node, target: &Node) -> Flow<Expr> {
        let target = self.ty(target)?;
        let types = &mut self.lowering.types;
        let scalar = match (types[target].scalar(), types.flavor(target)) {
            (_, Flavor::Char) => Scalar::U8,
            (Some(scalar), _) if scalar.is_float() == is_float => scalar,
            _ if is_float => Scalar::F64,
            (None, _) => Scalar::U64,
            _ => Scalar::I32,
        };
        let ty = types.scalar(scalar);
        self.number(text.text, ty)
    }

    pub fn named_constant(&mut self, fact: Option<&Fact>) -> Flow<Expr> {
        let Some(Fact::Constant(ty, flatten)) = fact else {
            return Err(internal("a constant without a value"));
        };
        let (ty, mut words) = (self.lowering.types.described(*ty)?, Vec::new());
        self.refuse_large_table(ty)?;
        match self.lowering.types[ty].size {
            ..=LARGEST_ON_STACK => flatten(&mut words),
            size => on_stack(8 * size as usize, || flatten(&mut words)).map_err(Stop::Error)?,
        }
        // A variant without data is one word, however large its enum.
        if self.lowering.types[ty].size <= LARGEST_INLINE || words.len() <= 1 {
            return self.decode(ty, &mut words.as_slice());
        }
        let contents = Contents(ty, words);
        let table = match self.lowering.tables.get(&contents) {
            Some(&global) => Place {
                kind: PlaceKind::Global(global),
                ty,
            },
            None => self.table(ty, &mut contents.1.as_slice())?,
        };
        Ok(self.load(table))
    }

    /// The value of a `const` block. The slot `written` has its type in the witness.
    pub fn const_block(&mut self, slot: &Node, written: &Node) -> Flow<Expr> {
        let (fact, host) = (self.outline.fact(slot), self.outline.type_ref(written)?.0());
        match fact {
            Some(Fact::Constant(ty, _)) if ty.0().id != host.id => Err(Stop::Error(format!(
                "a kernel would take this `const` block as `{}`, but the host takes it as `{}`: \
                 put `#[gpuca_fn]` on the `impl` that the host uses, or give the literals a suffix",
                ty.0().name,
                host.name
            ))),
            _ => self.named_constant(fact),
        }
    }

    fn refuse_large_table(&self, ty: TypeId) -> Flow<()> {
        match self.numbers_in(ty) {
            ..=MAX_NUMBERS => Ok(()),
            numbers => Err(Stop::Error(format!(
                "this `{}` holds {numbers} numbers, and the limit for a constant is \
                 {MAX_NUMBERS}; upload it to a buffer",
                self.lowering.types[ty].name
            ))),
        }
    }

    fn numbers_in(&self, ty: TypeId) -> u64 {
        let sum = |fields: &[Field]| fields.iter().map(|field| self.numbers_in(field.ty)).sum();
        match self.kind(ty) {
            TypeKind::Scalar(_) | TypeKind::Pointer(_) => 1,
            &TypeKind::Array(element, length) => length.saturating_mul(self.numbers_in(element)),
            TypeKind::Struct(fields) => sum(fields),
            TypeKind::Enum { variants, .. } => {
                let sums = variants.iter().map(|variant| sum(&variant.fields));
                1 + sums.max().unwrap_or(0)
            }
        }
    }

    /// A table with the next value that `words` encodes. Equal values share one.
    fn table(&mut self, ty: TypeId, words: &mut &[u64]) -> Flow<Place> {
        self.refuse_large_table(ty)?;
        let all = *words;
        let value = self.decode(ty, words)?;
        let key = Contents(ty, all[..all.len() - words.len()].to_vec());
        let global = match self.lowering.tables.get(&key) {
            Some(&global) => global,
            None => self.lowering.global("table", ty, Storage::Constant(value)),
        };
        self.lowering.tables.insert(key, global);
        Ok(Place {
            kind: PlaceKind::Global(global),
            ty,
        })
    }

    /// Reads what `Typed::gpuca_flatten` wrote.
    fn decode(&mut self, ty: TypeId, words: &mut &[u64]) -> Flow<Expr> {
        let mut next = || {
            let word = words.split_off_first().copied();
            word.ok_or_else(|| internal("a constant with too few words"))
        };
        let types = &self.lowering.types;
        let is_pointer = types.pointee(ty).is_some()
            || matches!(types.flavor(ty), Flavor::Text | Flavor::Slice(_));
        if is_pointer && next()? == 0 {
            return Err(Stop::Error(
                "a constant in a kernel cannot hold a raw pointer".into(),
            ));
        }
        let (variant, types): (u32, Vec<TypeId>) =
            match (self.lowering.types.flavor(ty), self.kind(ty).clone()) {
                (Flavor::Text, _) => {
                    let bytes: Vec<u8> = (0..next()?)
                        .map(|_| next().map(|byte| byte as u8))
                        .collect::<Flow<_>>()?;
                    let number = self
                        .lowering
                        .texts
                        .add(String::from_utf8_lossy(&bytes).into());
                    return Ok(Expr {
                        kind: ExprKind::Constant(number),
                        ty,
                    });
                }
                (Flavor::Slice(element), _) => {
                    let array = self.lowering.types.array(element, next()?);
                    let table = self.table(array, words)?;
                    let reference = self.address(table);
                    return self.coerce(reference, ty);
                }
                (_, TypeKind::Scalar(_)) => {
                    return Ok(Expr {
                        kind: ExprKind::Constant(next()?),
                        ty,
                    });
                }
                (_, TypeKind::Pointer(target)) => {
                    return self.table(target, words).map(|table| self.address(table));
                }
                (_, TypeKind::Array(element, length)) => (0, vec![element; length as usize]),
                (_, TypeKind::Struct(fields)) => (0, fields.iter().map(|field| field.ty).collect()),
                (_, TypeKind::Enum { variants, .. }) => {
                    let variant = next()?;
                    (
                        variant as u32,
                        variants[variant as usize]
                            .fields
                            .iter()
                            .map(|field| field.ty)
                            .collect(),
                    )
                }
            };
        let parts = types
            .into_iter()
            .map(|ty| self.decode(ty, words))
            .collect::<Flow<_>>()?;
        Ok(Expr {
            kind: ExprKind::Aggregate { variant, parts },
            ty,
        })
    }

    pub fn table_value(&self, place: &Place) -> Option<&Expr> {
        match place.kind {
            PlaceKind::Global(global)
                if let Storage::Constant(value) = &self.lowering.module[global].storage =>
            {
                Some(value)
            }
            _ => None,
        }
    }

    /// What the place holds, if it is a table or a fixed part of one.
    pub fn table_part(&self, place: &Place) -> Option<&Expr> {
        let (base, wanted, number) = match &place.kind {
            PlaceKind::Field {
                base,
                variant,
                field,
            } => (base, *variant, u64::from(*field)),
            PlaceKind::Element(base, index) if let ExprKind::Constant(index) = index.kind => {
                (base, 0, index)
            }
            _ => return self.table_value(place),
        };
        match &self.table_part(base)?.kind {
            ExprKind::Aggregate { variant, parts } if *variant == wanted => {
                parts.get(number as usize)
            }
            ExprKind::Repeat(element) => Some(element),
            _ => None,
        }
    }

    /// The value as a table may hold it, if it is constant.
    pub fn constant_tree(&self, value: &Expr) -> Option<Expr> {
        let kind = match &value.kind {
            ExprKind::Constant(_) => value.kind.clone(),
            // What has no size gets no table.
            ExprKind::Load(..) if self.lowering.types[value.ty].size == 0 => ExprKind::Aggregate {
                variant: self.lowering.types.inhabited_variant(value.ty).unwrap_or(0),
                parts: Vec::new(),
            },
            ExprKind::Load(place, _) => return self.table_part(place).cloned(),
            ExprKind::AddressOf(place)
                if self.table_part(place).is_some() || self.lowering.types[place.ty].size == 0 =>
            {
                value.kind.clone()
            }
            ExprKind::Cast(pointer)
                if self.lowering.types.pointee(value.ty).is_some()
                    && self.lowering.types.pointee(pointer.ty).is_some() =>
            {
                ExprKind::Cast(self.constant_tree(pointer)?.into())
            }
            ExprKind::Repeat(element) => ExprKind::Repeat(self.constant_tree(element)?.into()),
            ExprKind::Aggregate { variant, parts } => {
                let parts = parts
                    .iter()
                    .map(|part| self.constant_tree(part))
                    .collect::<Option<_>>()?;
                ExprKind::Aggregate {
                    variant: *variant,
                    parts,
                }
            }
            _ => return None,
        };
        Some(Expr { kind, ty: value.ty })
    }

    /// A place for a value that is only read. A constant is promoted to a static, as in Rust.
    pub fn promote(&mut self, value: Expr) -> Place {
        if let ExprKind::Load(place, _) = &value.kind
            && self.table_value(place).is_some()
        {
            return place.clone();
        }
        match self
            .constant_tree(&value)
            .filter(|_| self.lowering.types[value.ty].size > 0)
        {
            Some(tree) => self.new_table(tree),
            None => self.spill(value),
        }
    }

    fn new_table(&mut self, mut tree: Expr) -> Place {
        self.point_at_whole_tables(&mut tree);
        let ty = tree.ty;
        let global = self.lowering.global("table", ty, Storage::Constant(tree));
        Place {
            kind: PlaceKind::Global(global),
            ty,
        }
    }

    /// A pointer in a table must point at a whole table. So a part of one gets a table of its own,
    /// and a zero-sized target gets a dummy.
    fn point_at_whole_tables(&mut self, tree: &mut Expr) {
        match &mut tree.kind {
            ExprKind::AddressOf(place) if self.table_value(place).is_some() => {}
            ExprKind::AddressOf(place) if self.lowering.types[place.ty].size == 0 => {
                let filler = self.constant(Scalar::U64, 0);
                let filler = self.new_table(filler);
                tree.kind = ExprKind::Cast(self.address(filler).into());
            }
            ExprKind::AddressOf(place) => {
                let part = self.table_part(place).expect("`constant_tree` saw to that");
                *place = self.new_table(part.clone());
            }
            ExprKind::Cast(inner) => {
                self.point_at_whole_tables(inner);
                if let ExprKind::Cast(pointer) = &inner.kind {
                    *inner = pointer.clone();
                }
            }
            ExprKind::Repeat(inner) => self.point_at_whole_tables(inner),
            ExprKind::Aggregate { parts, .. } => {
                parts
                    .iter_mut()
                    .for_each(|part| self.point_at_whole_tables(part));
            }
            _ => {}
        }
    }
}
