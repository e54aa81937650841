//! Lays out a host value as the device expects it.

use super::{Field, Module, TypeId, TypeKind};

impl Module {
    /// Writes the words of `Typed::gpuca_flatten` to the start of `bytes`, in the layout of `ty`, which
    /// is a `DeviceType`. Padding is left as it is.
    pub fn encode(&self, ty: TypeId, words: &mut impl Iterator<Item = u64>, bytes: &mut [u8]) {
        let mut write = |bits: u64, size: u64| {
            bytes[..size as usize].copy_from_slice(&bits.to_le_bytes()[..size as usize]);
        };
        let fields: &[Field] = match &self[ty].kind {
            TypeKind::Scalar(scalar) => return write(words.next().unwrap_or(0), scalar.size()),
            TypeKind::Pointer(_) => unreachable!("a `DeviceType` holds no pointer"),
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
