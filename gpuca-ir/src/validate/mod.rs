//! Checks a module against the rules of the IR.

mod expressions;
mod statements;
#[cfg(test)]
mod tests;

use crate::{Expr, ExprKind, Field, Location, Module, PlaceKind, Storage, Type, TypeKind, walk};
use expressions::Typing;

type Result<T = ()> = std::result::Result<T, String>;

fn require(holds: bool, complaint: &str) -> Result {
    holds.then_some(()).ok_or_else(|| complaint.to_owned())
}

fn find<'a, T>(table: &'a [T], index: u32, what: &str) -> Result<&'a T> {
    table
        .get(index as usize)
        .ok_or_else(|| format!("there is no {what} {index}"))
}

impl Module {
    /// Gives the first rule that the module breaks, and where.
    pub fn validate(&self) -> Result {
        for (index, ty) in self.types.iter().enumerate() {
            layout(ty, &self.types[..index])
                .map_err(|error| format!("the type `{}`: {error}", ty.name))?;
        }
        for (index, global) in self.globals.iter().enumerate() {
            let typing = Typing {
                module: self,
                locals: &[],
                globals: &self.globals[..index],
            };
            let checked = typing.ty(global.ty).and_then(|_| match &global.storage {
                Storage::Constant(value) => typing
                    .value_of(value, global.ty)
                    .and_then(|()| self.constant(value)),
                Storage::Shared | Storage::DynamicShared => Ok(()),
            });
            checked.map_err(|error| format!("the global `{}`: {error}", global.name))?;
        }
        require(!self.functions.is_empty(), "there is no entry function")?;
        for (index, function) in self.functions.iter().enumerate() {
            let Location { file, line } = find(&self.locations, function.location.0, "location")?;
            statements::function(self, function, &self.functions[..index])
                .map_err(|error| format!("`{}` ({file}:{line}): {error}", function.name))?;
        }
        Ok(())
    }

    fn constant(&self, value: &Expr) -> Result {
        let mut is_constant = true;
        walk::within(value, &mut |part| {
            is_constant &= match &part.kind {
                ExprKind::Constant(_) | ExprKind::Aggregate { .. } | ExprKind::Repeat(_) => true,
                ExprKind::Cast(_) => self[part.ty].scalar().is_none(),
                ExprKind::AddressOf(place) => matches!(walk::root(place).kind,
                    PlaceKind::Global(global) if matches!(self[global].storage, Storage::Constant(_))),
                _ => false,
            };
        });
        require(is_constant, "its value is no constant")
    }
}

fn layout(ty: &Type, earlier: &[Type]) -> Result {
    let Type { size, align, .. } = *ty;
    require(
        align.is_power_of_two() && size.is_multiple_of(align),
        "its size is no multiple of its alignment",
    )?;
    let part = |id: crate::TypeId| find(earlier, id.0, "earlier type");
    let fields = |fields: &[Field], start: u64| {
        let mut spans = Vec::new();
        for field in fields {
            let part = part(field.ty)?;
            if part.size > 0 {
                require(
                    field.offset.is_multiple_of(part.align),
                    "a field is misaligned",
                )?;
                spans.push(field.offset..field.offset + part.size);
            }
        }
        spans.sort_by_key(|span| span.start);
        let end = spans
            .iter()
            .try_fold(start, |end, span| (end <= span.start).then_some(span.end));
        require(
            end.is_some_and(|end| end <= size),
            "its fields overlap, or reach past its end",
        )
    };
    match &ty.kind {
        TypeKind::Scalar(scalar) => require(
            [size, align] == [scalar.size(); 2],
            "it has not the scalar's layout",
        ),
        TypeKind::Pointer(target) => part(*target).and(require(size == 8, "a pointer has 8 bytes")),
        TypeKind::Array(element, len) => require(
            part(*element)?.size * len == size,
            "it has not the size of its elements",
        ),
        TypeKind::Struct(own) => fields(own, 0),
        TypeKind::Enum { tag, variants } => {
            require(tag.is_integer(), "its tag is no integer")?;
            variants.iter().try_for_each(|variant| {
                let discriminant = variant.discriminant;
                require(
                    tag.truncate(discriminant) == discriminant,
                    "a discriminant exceeds the tag",
                )?;
                fields(&variant.fields, tag.size())
            })
        }
    }
}
