//! Finds the fields of a type by their offsets.

use crate::frame::to_bits;
use gpuca_ir::{Module, Scalar, TypeId, TypeKind};

/// The scalars of a type with their offsets, which leaves out its padding. An enum is its bytes.
pub fn scalars(module: &Module, ty: TypeId) -> Vec<(usize, Scalar)> {
    fn gather(module: &Module, ty: TypeId, at: u64, found: &mut Vec<(usize, Scalar)>) {
        match &module[ty].kind {
            TypeKind::Scalar(scalar) => found.push((at as usize, *scalar)),
            TypeKind::Pointer(_) => found.push((at as usize, Scalar::U64)),
            TypeKind::Array(element, _) => {
                let stride = module[*element].size.max(1) as usize;
                for offset in (0..module[ty].size).step_by(stride) {
                    gather(module, *element, at + offset, found);
                }
            }
            TypeKind::Struct(fields) => {
                for field in fields {
                    gather(module, field.ty, at + field.offset, found);
                }
            }
            TypeKind::Enum { .. } => {
                let bytes = at..at + module[ty].size;
                found.extend(bytes.map(|offset| (offset as usize, Scalar::U8)));
            }
        }
    }
    let mut found = Vec::new();
    gather(module, ty, 0, &mut found);
    found
}

/// Identifies the field that holds `offset` by its own offset, with every array index taken as 0.
pub fn field(module: &Module, ty: TypeId, offset: u64) -> u64 {
    match &module[ty].kind {
        TypeKind::Array(element, _) => field(module, *element, offset % module[*element].size),
        TypeKind::Struct(fields) => {
            let mut fields = fields.iter();
            let holder = fields
                .find(|each| (each.offset..each.offset + module[each.ty].size).contains(&offset));
            holder.map_or(0, |each| {
                each.offset + field(module, each.ty, offset - each.offset)
            })
        }
        _ => 0,
    }
}

/// Visits the scalars that the value in `bytes[at..]` holds: of an enum, the tag and the fields of
/// its variant.
pub fn live_scalars(
    module: &Module,
    ty: TypeId,
    (bytes, at): (&[u8], usize),
    visit: &mut impl FnMut(usize, Scalar),
) {
    let ty = &module[ty];
    let fields = match &ty.kind {
        _ if ty.size == 0 => return,
        TypeKind::Scalar(scalar) => return visit(at, *scalar),
        TypeKind::Pointer(_) => return visit(at, Scalar::U64),
        TypeKind::Array(element, _) => {
            for at in (at..at + ty.size as usize).step_by(module[*element].size as usize) {
                live_scalars(module, *element, (bytes, at), visit);
            }
            return;
        }
        TypeKind::Struct(fields) => &fields[..],
        TypeKind::Enum { tag, variants } => {
            visit(at, *tag);
            let bits = to_bits(&bytes[at..][..tag.size() as usize]);
            let variant = variants.iter().find(|variant| variant.discriminant == bits);
            variant.map_or(&[][..], |variant| &variant.fields)
        }
    };
    for field in fields {
        live_scalars(module, field.ty, (bytes, at + field.offset as usize), visit);
    }
}
