//! Lays out a host value as the device expects it.

use super::{Field, Module, TypeId, TypeKind};

impl Module {
    /// Whether the type is laid out as its 8-byte words in declaration order, as each view is.
    pub fn is_words(&self, ty: TypeId) -> bool {
        match &self[ty].kind {
            TypeKind::Scalar(_) | TypeKind::Pointer(_) => self[ty].size == 8,
            TypeKind::Struct(fields) => {
                let mut end = 0;
                let mut sized = fields.iter().filter(|field| self[field.ty].size > 0);
                sized.all(|field| {
                    let start = std::mem::replace(&mut end, field.offset + self[field.ty].size);
                    field.offset == start && self.is_words(field.ty)
                })
            }
            TypeKind::Array(..) | TypeKind::Enum { .. } => false,
        }
    }

    /// Writes a value to the start of `bytes`, in the layout of `ty`. `words` has one `u64` for
    /// each scalar and pointer in declaration order, with an enum's variant number before its
    /// fields. Padding is left untouched.
    pub fn encode(&self, ty: TypeId, words: &mut impl Iterator<Item = u64>, bytes: &mut [u8]) {
        let mut write = |bits: u64, size: u64| {
            bytes[..size as usize].copy_from_slice(&bits.to_le_bytes()[..size as usize]);
        };
        let fields: &[Field] = match &self[ty].kind {
            TypeKind::Scalar(scalar) => return write(words.next().unwrap_or(0), scalar.size()),
            TypeKind::Pointer(_) => return write(words.next().unwrap_or(0), self[ty].size),
            &TypeKind::Array(element, length) => {
                for index in 0..length {
                    let offset = index * self[element].size;
                    self.encode(element, words, &mut bytes[offset as usize..]);
                }
                return;
            }
            TypeKind::Struct(fields) => fields,
            TypeKind::Enum { tag, variants } => {
                let variant = &variants[words.next().unwrap_or(0) as usize];
                write(variant.discriminant, tag.size());
                &variant.fields
            }
        };
        for field in fields {
            self.encode(field.ty, words, &mut bytes[field.offset as usize..]);
        }
    }
}
