//! The `__global__` function, which unpacks the arguments and calls the kernel's body.

use gpuca_ir::{Kernel, Parameter, ParameterKind, TypeId, TypeKind};

use super::{Unit, code::comma_separated, names::Namer, prelude::Part, writer::Writer};

const ACCESS_BYTES: usize = 16;

/// The compiler keeps a smaller argument in registers.
const LARGE_ARGUMENT_BYTES: usize = 64;

/// Whether the body reads the argument in constant memory, where the launch has put it.
pub fn stays_in_place(kernel: &Kernel, index: usize) -> bool {
    let parameter = &kernel.parameters[index];
    parameter.kind == ParameterKind::Value
        && !parameter.mutable
        && kernel.parameters[index].size > LARGE_ARGUMENT_BYTES
}

/// Returns the offset of each parameter among the packed arguments.
pub fn define(
    unit: &Unit,
    kernel: &Kernel,
    name: &str,
    global_names: &Namer,
    out: &mut Writer,
) -> Vec<usize> {
    let mut signature = Signature {
        unit,
        namer: global_names.inner(),
        declarations: Vec::new(),
        offsets: Vec::new(),
        promises: Vec::new(),
    };
    let mut arguments: Vec<_> = (0..kernel.parameters.len())
        .filter(|&index| kernel.parameters[index].size > 0)
        .map(|index| signature.argument(kernel, index))
        .collect();
    let body = unit.module.entry();
    let needs = unit.needs[unit.needs.len() - 1];
    arguments.extend(needs.launch.then(|| "launch".to_owned()));
    arguments.extend(needs.caller.then(|| body.location.0.to_string()));

    let threads: u32 = unit.threads.iter().product();
    let bounds = comma_separated([threads].into_iter().chain(kernel.min_blocks));
    out.locate(unit.module[body.location]);
    out.line(&format!(
        "extern \"C\" __global__ void __launch_bounds__({bounds}) {name}("
    ));
    for declaration in &signature.declarations {
        out.line(&format!("    {declaration},"));
    }
    out.line("    const __grid_constant__ Launch launch");
    out.open(")");
    out.line("if (!gpuca::may_start(launch)) return;");
    for variable in unit.globals.static_shared(unit) {
        out.line(&format!("gpuca::assume_written({variable});"));
    }
    for (axis, size) in ["x", "y", "z"].into_iter().zip(unit.threads) {
        if size > 1 {
            out.line(&format!("__builtin_assume(threadIdx.{axis} < {size});"));
        }
    }
    for promise in &signature.promises {
        out.line(&format!("__builtin_assume({promise});"));
    }
    let body = &unit.functions[unit.functions.len() - 1];
    out.line(&format!("{body}({});", comma_separated(arguments)));
    if needs.loops && unit.window.is_none() && unit.prelude.borrow().contains(&Part::Fault) {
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
    /// What the launch guarantees of the arguments.
    promises: Vec<String>,
}

impl Signature<'_> {
    /// Adds the parameters that carry an argument, and returns the C++ that passes it on.
    fn argument(&mut self, kernel: &Kernel, index: usize) -> String {
        let unit = self.unit;
        let parameter = &kernel.parameters[index];
        let slot = kernel.parameters[index];
        let ty = unit.types.name(slot.ty);
        match parameter.kind {
            _ if stays_in_place(kernel, index) => {
                let declared = format!("const __grid_constant__ {ty}");
                format!(
                    "({ty}&){}",
                    self.add(&declared, parameter.name, slot.offset)
                )
            }
            ParameterKind::Slice | ParameterKind::Items if let Some(items) = unit.window => {
                self.windowed(kernel, index, items)
            }
            // No other thread writes what these reach, which only a bare pointer can tell C++.
            ParameterKind::Reference | ParameterKind::Slice | ParameterKind::Items => {
                let read_only = !parameter.kind.is_writable();
                self.unaliased(slot.ty, read_only, parameter.name, slot.offset)
            }
            _ => self.add(ty, parameter.name, slot.offset),
        }
    }

    fn unaliased(&mut self, ty: TypeId, read_only: bool, name: &str, offset: usize) -> String {
        let unit = self.unit;
        let type_name = unit.types.name(ty);
        match &unit.module[ty].kind {
            TypeKind::Pointer(target) if read_only => {
                let declared = format!("{} const* __restrict__", unit.types.name(*target));
                format!("({type_name}){}", self.add(&declared, name, offset))
            }
            TypeKind::Pointer(_) => self.add(&format!("{type_name} __restrict__"), name, offset),
            TypeKind::Struct(fields) => {
                let mut fields: Vec<_> = fields.iter().enumerate().collect();
                fields.retain(|(_, field)| !unit.is_empty(field.ty));
                fields.sort_by_key(|(_, field)| field.offset);
                let members = fields.into_iter().map(|(index, field)| {
                    let name = format!("{name}_{}", field.name);
                    let offset = offset + field.offset as usize;
                    let value = self.unaliased(field.ty, read_only, &name, offset);
                    format!(".{} = {value}", unit.types.field(ty, 0, index))
                });
                format!("{type_name}{{{}}}", comma_separated(members))
            }
            _ => self.add(type_name, name, offset),
        }
    }

    /// An aligned slice that covers the thread's window, or `Items` for which each window is a run.
    /// The compiler then sees how many turns a loop over them has.
    fn windowed(&mut self, kernel: &Kernel, index: usize, items: u32) -> String {
        let parameter = &kernel.parameters[index];
        let Parameter { ty, offset, .. } = kernel.parameters[index];
        let (types, threads) = (&self.unit.types, self.unit.threads[0]);
        let window = format!("u64(blockIdx.x * {threads}u + threadIdx.x)");
        let pointer_type = types.name(self.unit.module[ty].fields(0)[0].ty);
        let pointer = self.add(
            &format!("{pointer_type} __restrict__"),
            parameter.name,
            offset,
        );
        let pointer =
            format!("({pointer_type})__builtin_assume_aligned({pointer}, {ACCESS_BYTES})");
        let rest = if parameter.kind == ParameterKind::Items {
            // The length of a run, and a first run that lies this many before run 0.
            format!("{items}, 0 - {window}")
        } else {
            let name = format!("{}_len", parameter.name);
            let len = self.add("u64", &name, offset + size_of::<u64>());
            let promises = (0..items).map(|item| format!("{window} * {items} + {item} < {len}"));
            self.promises.extend(promises);
            len
        };
        format!("{}{{{pointer}, {rest}}}", types.name(ty))
    }

    fn add(&mut self, declared_type: &str, rust_name: &str, offset: usize) -> String {
        let name = self.namer.name(rust_name);
        self.declarations.push(format!("{declared_type} {name}"));
        self.offsets.push(offset);
        name
    }
}
