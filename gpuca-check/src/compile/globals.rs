//! Lays out shared memory and builds the constant tables.

use crate::{
    bytecode::{Contents, Region, Space},
    pointer::Pointer,
};
use gpuca_ir::{Expr, ExprKind, Module, PlaceKind, Storage, TypeKind};

/// A region for each global, under the global's own index.
pub struct Globals {
    pub regions: Vec<Region>,
    pub tables: Vec<u8>,
    pub static_shared_bytes: u64,
}

impl Globals {
    pub fn of(module: &Module) -> Self {
        let mut globals = Self {
            regions: Vec::new(),
            tables: Vec::new(),
            static_shared_bytes: 0,
        };
        let mut dynamic_align = 16;
        for global in &module.globals {
            let ty = &module[global.ty];
            let (space, start, contents) = match &global.storage {
                Storage::Constant(value) => {
                    let start = globals.tables.len().next_multiple_of(ty.align as usize);
                    globals.tables.resize(start + ty.size as usize, 0);
                    globals.write_constant(module, value, start);
                    (Space::Tables, start as u64, Contents::One(global.ty))
                }
                Storage::Shared => {
                    let start = globals.static_shared_bytes.next_multiple_of(ty.align);
                    globals.static_shared_bytes = start + ty.size;
                    (Space::Shared, start, Contents::One(global.ty))
                }
                Storage::DynamicShared => {
                    dynamic_align = ty.align.max(dynamic_align);
                    (Space::Shared, 0, Contents::Untyped)
                }
            };
            globals.regions.push(Region {
                name: global.name.clone(),
                space,
                bytes: start..start + ty.size,
                contents,
            });
        }
        let end = globals.static_shared_bytes.next_multiple_of(dynamic_align);
        globals.static_shared_bytes = end;
        for region in &mut globals.regions {
            if let Contents::Untyped = region.contents {
                region.bytes = end..end;
            }
        }
        globals
    }

    fn write_constant(&mut self, module: &Module, value: &Expr, at: usize) {
        let ty = &module[value.ty];
        let mut write = |bits: u64, size: u64| {
            let size = size as usize;
            self.tables[at..at + size].copy_from_slice(&bits.to_le_bytes()[..size]);
        };
        match (&value.kind, &ty.kind) {
            (ExprKind::Constant(bits), _) => write(*bits, ty.size),
            (ExprKind::Cast(pointer), _) => self.write_constant(module, pointer, at),
            (ExprKind::AddressOf(place), _) => {
                let PlaceKind::Global(global) = place.kind else {
                    unreachable!("a constant points to a whole global");
                };
                let region = global.0 as usize;
                write(Pointer::new(region, self.regions[region].bytes.start).0, 8);
            }
            (ExprKind::Repeat(element), _) => {
                let stride = module[element.ty].size.max(1) as usize;
                for offset in (0..ty.size as usize).step_by(stride) {
                    self.write_constant(module, element, at + offset);
                }
            }
            (ExprKind::Aggregate { parts, .. }, TypeKind::Array(element, _)) => {
                let stride = module[*element].size as usize;
                for (index, part) in parts.iter().enumerate() {
                    self.write_constant(module, part, at + index * stride);
                }
            }
            (ExprKind::Aggregate { variant, parts }, kind) => {
                if let TypeKind::Enum { tag, variants } = kind {
                    write(variants[*variant as usize].discriminant, tag.size());
                }
                for (field, part) in ty.fields(*variant).iter().zip(parts) {
                    self.write_constant(module, part, at + field.offset as usize);
                }
            }
            (other, _) => unreachable!("a constant holds no {other:?}"),
        }
    }
}
