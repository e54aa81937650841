//! Constant tables and shared memory.

use gpuca_ir::{GlobalId, Module, Storage};

use super::{
    Declaration, Dialect, Unit, expr::Expressions, names::Namer, types::Types, writer::Writer,
};

pub struct Globals {
    /// The C++ for each. That of dynamic shared memory is its address.
    places: Vec<String>,
    /// The name and the alignment of the block's dynamic shared memory.
    dynamic: (String, u64),
    pub reserved_shared_bytes: u32,
}

impl Globals {
    pub fn name(module: &Module, dialect: &dyn Dialect, types: &Types, namer: &mut Namer) -> Self {
        let mut align = 16;
        let mut end: u64 = 0;
        let mut offsets = Vec::new();
        for global in &module.globals {
            let ty = &module[global.ty];
            offsets.push(end.next_multiple_of(ty.align));
            if !matches!(global.storage, Storage::Constant(_)) {
                align = align.max(ty.align);
                end = end.next_multiple_of(ty.align) + ty.size;
            }
        }
        // The compiler may order and pad static variables in its own way.
        let fits = end + module.globals.len() as u64 * align <= dialect.max_static_shared_bytes();
        let reserved = if fits { 0 } else { end.next_multiple_of(align) };
        let dynamic = namer.name("dynamic_shared");
        let places = module.globals.iter().zip(offsets);
        let places = places.map(|(global, offset)| match global.storage {
            Storage::DynamicShared => format!("({dynamic} + {reserved})"),
            Storage::Shared if !fits => {
                format!("(*({}*)({dynamic} + {offset}))", types.name(global.ty))
            }
            _ => namer.name(&global.name),
        });
        Self {
            places: places.collect(),
            dynamic: (dynamic, align),
            reserved_shared_bytes: reserved as u32,
        }
    }

    pub fn place(&self, global: GlobalId) -> &str {
        &self.places[global.0 as usize]
    }

    /// The names of the variables in static shared memory.
    pub fn static_shared<'a>(&'a self, unit: &'a Unit) -> impl Iterator<Item = &'a String> {
        let globals = unit.module.globals.iter().zip(&self.places);
        globals.filter_map(|(global, name)| {
            let is_shared = matches!(global.storage, Storage::Shared) && !unit.is_empty(global.ty);
            (is_shared && self.reserved_shared_bytes == 0).then_some(name)
        })
    }

    pub fn define(&self, is_needed: &[bool], constants: Expressions, out: &mut Writer) {
        let unit = constants.unit;
        let mut has_dynamic = self.reserved_shared_bytes > 0;
        let globals = unit.module.globals.iter().zip(&self.places).zip(is_needed);
        for ((global, name), _) in globals.filter(|(_, is_needed)| **is_needed) {
            let ty = unit.types.name(global.ty);
            match &global.storage {
                Storage::DynamicShared => has_dynamic = true,
                _ if unit.is_empty(global.ty) => {}
                Storage::Constant(value) => {
                    let value = constants.value(value);
                    out.line(
                        &unit
                            .dialect
                            .declare(Declaration::Constant { ty, name, value }),
                    );
                }
                Storage::Shared if self.reserved_shared_bytes > 0 => {}
                Storage::Shared => {
                    out.line(&unit.dialect.declare(Declaration::Shared { ty, name }))
                }
            }
        }
        if has_dynamic {
            let (ref name, align) = self.dynamic;
            out.line(
                &unit
                    .dialect
                    .declare(Declaration::DynamicShared { name, align }),
            );
        }
        if is_needed.contains(&true) {
            out.line("");
        }
    }
}
