//! The `__global__` function, which unpacks the arguments and calls the kernel's body.

use gpuca_codegen::printer::{Code, Namer, Unit, Writer, comma_separated, stays_in_place};
use gpuca_ir::{Parameter, ParameterKind, TypeId, TypeKind};

/// Returns the offset of each parameter among the packed arguments.
pub fn define(unit: &Unit, name: &str, may_fault: bool, out: &mut Writer) -> Vec<usize> {
    let mut signature = Signature {
        unit,
        namer: unit.namer.inner(),
        declarations: Vec::new(),
        offsets: Vec::new(),
    };
    let arguments = (unit.kernel.parameters.iter())
        .filter(|parameter| parameter.size > 0)
        .map(|parameter| Code::tight(signature.argument(parameter)))
        .collect();

    let threads: u32 = unit.threads.iter().product();
    let bounds = comma_separated([threads].into_iter().chain(unit.kernel.min_blocks));
    out.locate(unit.module[unit.module.entry().location]);
    out.line(&format!(
        "extern \"C\" __global__ void __launch_bounds__({bounds}) {name}("
    ));
    for declaration in &signature.declarations {
        out.line(&format!("    {declaration},"));
    }
    out.line("    const __grid_constant__ Launch launch");
    out.open(")");
    out.line("if (!gpuca::may_start(launch)) return;");
    for variable in unit.static_shared() {
        out.line(&format!("gpuca::assume_written({variable});"));
    }
    for (axis, size) in ["x", "y", "z"].into_iter().zip(unit.threads) {
        if size > 1 {
            out.line(&format!("__builtin_assume(threadIdx.{axis} < {size});"));
        }
    }
    out.line(&format!("{};", unit.call_entry(arguments)));
    if unit.has_loops() && may_fault {
        out.line("gpuca::mark_end();");
    }
    out.close("");
    signature.offsets
}

struct Signature<'a> {
    unit: &'a Unit<'a>,
    namer: Namer<'a>,
    declarations: Vec<String>,
    offsets: Vec<usize>,
}

impl Signature<'_> {
    /// Adds the parameters that carry an argument, and returns the C++ that passes it on.
    fn argument(&mut self, parameter: &Parameter) -> String {
        let Parameter { name, offset, .. } = *parameter;
        let ty = self.unit.type_name(parameter.ty);
        match parameter.kind {
            ParameterKind::Value if stays_in_place(parameter) => {
                let declared = format!("const __grid_constant__ {ty}");
                format!("({ty}&){}", self.add(&declared, name, offset))
            }
            // No other thread writes what these point to. `__restrict__` says so, but works only on
            // a bare pointer parameter.
            ParameterKind::Reference | ParameterKind::Slice | ParameterKind::Items => {
                self.unaliased(parameter, parameter.ty, name, offset)
            }
            ParameterKind::Value | ParameterKind::Tiles | ParameterKind::Scatter => {
                self.add(ty, name, offset)
            }
        }
    }

    /// Passes a view such as a slice, or a field of one, with its pointer as a `__restrict__`
    /// parameter.
    fn unaliased(&mut self, view: &Parameter, ty: TypeId, name: &str, offset: usize) -> String {
        let unit = self.unit;
        let type_name = unit.type_name(ty);
        match &unit.module[ty].kind {
            TypeKind::Pointer(target) => {
                let is_writable = view.kind.is_writable();
                let declared = match is_writable {
                    true => format!("{type_name} __restrict__"),
                    false => format!("{} const* __restrict__", unit.type_name(*target)),
                };
                let pointer = self.add(&declared, name, offset);
                match is_writable {
                    true => pointer,
                    false => format!("({type_name}){pointer}"),
                }
            }
            TypeKind::Struct(fields) => {
                let mut fields: Vec<_> = fields.iter().enumerate().collect();
                fields.retain(|(_, field)| !unit.is_empty(field.ty));
                fields.sort_by_key(|(_, field)| field.offset);
                let members = fields.into_iter().map(|(index, field)| {
                    let name = format!("{name}_{}", field.name);
                    let value =
                        self.unaliased(view, field.ty, &name, offset + field.offset as usize);
                    format!(".{} = {value}", unit.field_name(ty, index))
                });
                format!("{type_name}{{{}}}", comma_separated(members))
            }
            _ => self.add(type_name, name, offset),
        }
    }

    fn add(&mut self, declared_type: &str, rust_name: &str, offset: usize) -> String {
        let name = self.namer.name(rust_name);
        self.declarations.push(format!("{declared_type} {name}"));
        self.offsets.push(offset);
        name
    }
}
