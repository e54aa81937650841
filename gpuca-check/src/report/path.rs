//! Names the memory at an offset by its Rust path, such as `shared.cells[3][5]`.

use gpuca_ir::{Module, TypeId, TypeKind};

pub enum Part<'a> {
    Field(&'a str),
    /// The index may be out of bounds, even negative.
    Element(i64),
    /// A byte offset that is outside the value.
    Outside(i64),
}

/// The path to the largest part of a value that holds `offset` and is no larger than `size`.
pub fn within(module: &Module, ty: TypeId, offset: u64, size: u64) -> Vec<Part<'_>> {
    let ty = &module[ty];
    match &ty.kind {
        _ if ty.size <= size => Vec::new(),
        TypeKind::Array(element, _) => among_elements(module, *element, offset as i64, size),
        TypeKind::Struct(fields) => {
            let mut holders = fields.iter().filter(|field| {
                (field.offset..field.offset + module[field.ty].size).contains(&offset)
            });
            holders.next().map_or_else(Vec::new, |field| {
                let rest = within(module, field.ty, offset - field.offset, size);
                [Part::Field(&field.name)].into_iter().chain(rest).collect()
            })
        }
        _ => Vec::new(),
    }
}

/// As [`within`], in an array that has no bounds.
pub fn among_elements(module: &Module, element: TypeId, offset: i64, size: u64) -> Vec<Part<'_>> {
    let stride = module[element].size.max(1) as i64;
    let rest = within(module, element, offset.rem_euclid(stride) as u64, size);
    [Part::Element(offset.div_euclid(stride))]
        .into_iter()
        .chain(rest)
        .collect()
}

pub fn spell(root: &str, path: &[Part<'_>]) -> String {
    let parts = path.iter().map(|part| match *part {
        Part::Field(name) => format!(".{name}"),
        Part::Element(index) => format!("[{index}]"),
        Part::Outside(offset @ ..0) => format!(" - {} bytes", -offset),
        Part::Outside(offset) => format!(" + {offset} bytes"),
    });
    parts.fold(root.to_owned(), |name, part| name + &part)
}
