//! Which integers and pointers within a value the analysis tracks. Each is a *cell*.

use gpuca_ir::{Field, Module, Scalar, TypeId, TypeKind};

/// Longer arrays are mostly indexed by variables.
const MAX_ARRAY_LEN: u64 = 4;
const MAX_CELLS: usize = 64;

#[derive(Clone, Copy)]
pub struct Slot {
    /// `None` for a pointer.
    pub scalar: Option<Scalar>,
    /// In bytes, unless the cell is in a variant of an enum, and so may not exist.
    pub offset: Option<u64>,
}

/// The cells of each type, in the order of its parts. Those of an enum are its tag, and then all
/// variants side by side. A type that is too large has none.
pub struct Layouts(Vec<Vec<Slot>>);

impl Layouts {
    pub fn new(module: &Module) -> Self {
        let mut layouts = Self(Vec::new());
        for ty in &module.types {
            let single = |scalar| Slot {
                scalar,
                offset: Some(0),
            };
            let placed = |ty, offset: Option<u64>| {
                layouts.of(ty).iter().map(move |slot| Slot {
                    offset: slot.offset.zip(offset).map(|(inner, outer)| inner + outer),
                    ..*slot
                })
            };
            let slots: Vec<_> = match &ty.kind {
                TypeKind::Scalar(scalar) if scalar.is_float() => Vec::new(),
                TypeKind::Scalar(scalar) => vec![single(Some(*scalar))],
                TypeKind::Pointer(_) => vec![single(None)],
                TypeKind::Array(_, len) if *len > MAX_ARRAY_LEN => Vec::new(),
                &TypeKind::Array(element, len) => (0..len)
                    .flat_map(|index| placed(element, Some(index * module[element].size)))
                    .collect(),
                TypeKind::Struct(fields) => (fields.iter())
                    .flat_map(|field| placed(field.ty, Some(field.offset)))
                    .collect(),
                TypeKind::Enum { tag, variants } => {
                    let fields = variants.iter().flat_map(|variant| &variant.fields);
                    let data = fields.flat_map(|field| placed(field.ty, None));
                    std::iter::once(single(Some(*tag))).chain(data).collect()
                }
            };
            let is_tracked = ty.size > 0 && slots.len() <= MAX_CELLS;
            layouts.0.push(if is_tracked { slots } else { Vec::new() });
        }
        layouts
    }

    pub fn of(&self, ty: TypeId) -> &[Slot] {
        &self.0[ty.0 as usize]
    }

    /// The number of cells before a field of a struct or of a variant.
    pub fn before_field(&self, kind: &TypeKind, variant: u32, field: u32) -> usize {
        let count = |fields: &[Field]| fields.iter().map(|field| self.of(field.ty).len()).sum();
        match kind {
            TypeKind::Struct(fields) => count(&fields[..field as usize]),
            TypeKind::Enum { variants, .. } => {
                let earlier = variants[..variant as usize].iter();
                let earlier: usize = earlier.map(|variant| count(&variant.fields)).sum();
                1 + earlier + count(&variants[variant as usize].fields[..field as usize])
            }
            _ => 0,
        }
    }
}
