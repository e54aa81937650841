//! Prints a variant in a language of the C family. A [`Dialect`] supplies all that is one vendor's.
//!
//! Types, aggregates and large results are printed as standard C++. The source includes no header.

mod arithmetic;
mod code;
mod dialect;
mod effects;
mod expr;
mod function;
mod globals;
mod in_place;
mod names;
mod scopes;
mod types;
mod writer;

use gpuca_ir::{FunctionId, Kernel, Module, Parameter, ParameterKind, TypeId};

pub use self::{
    code::{Code, comma_separated},
    dialect::{Declaration, Dialect, Helper},
    names::Namer,
    writer::Writer,
};
use self::{expr::Expressions, globals::Globals, types::Types};
use crate::{
    Variant,
    analysis::{inlining::stays_a_call, mentions::Mentions, needs::Needs},
};

/// A compiler keeps an argument of up to this size in registers.
const LARGE_ARGUMENT_BYTES: usize = 64;

/// A variant as text, and what a launch must know of it.
pub struct Source {
    /// The whole source.
    pub text: String,
    /// The name of the function that a launch starts.
    pub entry: String,
    /// Where each of its parameters lies among the packed arguments, apart from the dialect's own.
    pub parameter_offsets: Vec<usize>,
    /// The block size that it was printed for.
    pub threads: [u32; 3],
    /// The bytes at the start of dynamic shared memory that hold variables too large for static
    /// shared memory.
    pub reserved_shared_bytes: u32,
}

/// Prints the types, the globals, the functions and the entry, in this order.
pub fn print(variant: &Variant, dialect: &dyn Dialect) -> Source {
    let Variant {
        kernel, threads, ..
    } = variant;
    let (module, mut out, mut namer) = (&kernel.module, Writer::default(), Namer::global(dialect));
    for (index, guard) in variant.describe_guards().iter().enumerate() {
        if index == 0 {
            out.line("// A launch runs this variant only if:");
        }
        out.line(&format!("//   {guard}"));
    }
    let entry = namer.name(&format!("{} kernel", kernel.name));
    let mentions = Mentions::of(module);
    let types = Types::define(module, &mentions.types, dialect, &mut namer, &mut out);
    let functions = (module.functions.iter())
        .map(|function| namer.name(&function.name))
        .collect();
    let unit = Unit {
        kernel,
        module,
        threads: *threads,
        dialect,
        globals: Globals::name(module, dialect, &types, &mut namer),
        namer,
        types,
        functions,
        needs: Needs::of_functions(module),
        stays_a_call: stays_a_call(module),
    };

    let constants = Expressions {
        unit: &unit,
        locals: &[],
        is_constant: true,
    };
    unit.globals.define(&mentions.globals, constants, &mut out);
    let last = module.functions.len() - 1;
    for index in 0..=last {
        let by_reference =
            |number: usize| index == last && stays_in_place(&kernel.parameters[number]);
        function::define(&unit, FunctionId(index as u32), by_reference, &mut out);
    }
    let parameter_offsets = dialect.entry(&unit, &entry, &mut out);
    Source {
        text: dialect.finish(&unit, &out.finish()),
        entry,
        parameter_offsets,
        threads: *threads,
        reserved_shared_bytes: unit.globals.reserved_shared_bytes,
    }
}

/// Whether the body takes the argument by reference, and so reads it from the launch's parameter
/// memory without a copy.
pub fn stays_in_place(parameter: &Parameter) -> bool {
    parameter.kind == ParameterKind::Value
        && !parameter.mutable
        && parameter.size > LARGE_ARGUMENT_BYTES
}

/// The variant that is being printed, with the names that it has been given.
pub struct Unit<'a> {
    /// The variant's kernel.
    pub kernel: &'a Kernel,
    /// The kernel's module.
    pub module: &'a Module,
    /// The block size.
    pub threads: [u32; 3],
    /// Holds all names outside functions.
    pub namer: Namer<'a>,
    dialect: &'a dyn Dialect,
    types: Types<'a>,
    functions: Vec<String>,
    globals: Globals,
    needs: Vec<Needs>,
    stays_a_call: Vec<bool>,
}

impl Unit<'_> {
    /// A type of size zero has no values, and is left out of parameters and structs.
    pub fn is_empty(&self, ty: TypeId) -> bool {
        self.module[ty].size == 0
    }

    /// The type as it is spelled in a declaration.
    pub fn type_name(&self, ty: TypeId) -> &str {
        self.types.name(ty)
    }

    /// The C++ name of a struct's field.
    pub fn field_name(&self, ty: TypeId, field: usize) -> &str {
        self.types.field(ty, 0, field)
    }

    /// The names of the variables in static shared memory.
    pub fn static_shared(&self) -> impl Iterator<Item = &String> {
        self.globals.static_shared(self)
    }

    /// Whether the kernel or a callee has a loop.
    pub fn has_loops(&self) -> bool {
        self.needs[self.needs.len() - 1].loops
    }

    /// The call of the kernel's own function. There is an argument for each parameter with a size.
    pub fn call_entry(&self, arguments: Vec<Code>) -> Code {
        let entry = FunctionId(self.functions.len() as u32 - 1);
        self.call(
            entry,
            arguments,
            &self.module.entry().location.0.to_string(),
        )
    }

    /// Adds the hidden arguments. `location` is where the callee reports its faults, if it tracks
    /// its caller.
    fn call(&self, function: FunctionId, mut arguments: Vec<Code>, location: &str) -> Code {
        let needs = self.needs[function.0 as usize];
        arguments.extend(needs.launch.then(|| self.launch()));
        arguments.extend(needs.caller.then(|| Code::tight(location)));
        Code::call(&self.functions[function.0 as usize], arguments)
    }

    fn launch(&self) -> Code {
        Code::tight(self.dialect.launch_parameter().1)
    }
}
