//! Prints a kernel's IR as CUDA C++ that includes no header. It does no I/O.
//!
//! The source is the parts of the prelude that it uses, in `namespace gpuca`, and then the types,
//! globals and functions, in `namespace kernel`. All but [the largest](crate::inlining) kernels
//! are inlined into the entry point.

mod arithmetic;
mod code;
mod effects;
mod entry;
mod expr;
mod function;
mod globals;
mod in_place;
mod names;
mod prelude;
mod scopes;
mod types;
mod writer;

use std::{cell::RefCell, collections::BTreeSet};

use gpuca_ir::{FunctionId, Kernel, MAX_FAULT_WORDS, Module, TypeId};

use self::{expr::Expressions, names::Namer, prelude::Part, types::Types, writer::Writer};
use crate::{needs::Needs, optimise};

/// The room for what kernels print between two waits.
pub const PRINT_RING_WORDS: usize = 1 << 19;

/// A kernel as CUDA C++, and what a launch must know of it.
pub struct Source {
    /// The C++.
    pub text: String,
    /// The name of the `__global__` function.
    pub entry: String,
    /// Where each of its parameters but the last, `Launch`, lies among the packed arguments.
    pub parameter_offsets: Vec<usize>,
    /// The block that it was written for.
    pub threads: [u32; 3],
    /// How many items each thread takes in one turn.
    pub items_per_thread: u32,
    /// The bytes at the start of dynamic shared memory that stand in for static.
    pub reserved_shared_bytes: u32,
}

/// The block of a kernel, given the width that a launch prefers.
pub fn threads(kernel: &Kernel, preferred: Option<u32>) -> [u32; 3] {
    kernel.block_size(preferred)
}

/// `module` stands for the kernel's own. The block's size is compiled in.
pub fn emit(kernel: &Kernel, module: Module, threads: [u32; 3]) -> Source {
    emit_form(kernel, module, threads, None)
}

/// The form in which each thread takes this many consecutive items; see [`crate::window`].
pub fn emit_windowed(kernel: &Kernel, items: u32) -> Source {
    emit_form(
        kernel,
        kernel.module.clone(),
        threads(kernel, None),
        Some(items),
    )
}

fn emit_form(kernel: &Kernel, module: Module, threads: [u32; 3], window: Option<u32>) -> Source {
    let block_threads = threads.iter().product();
    let module = &optimise::finish(module, block_threads);
    let mut out = Writer::default();
    let mut namer = Namer::global();
    let entry = namer.name(&format!("{} kernel", kernel.name));
    let types = Types::define(module, &mut namer, &mut out);
    let functions = (module.functions.iter())
        .map(|function| namer.name(&function.name))
        .collect();
    let globals = globals::Globals::name(module, &types, &mut namer);
    let unit = Unit {
        module,
        threads,
        window,
        types,
        functions,
        globals,
        needs: Needs::of_functions(module),
        stays_a_call: crate::inlining::stays_a_call(module),
        prelude: RefCell::new(BTreeSet::from([Part::Base])),
    };

    let constants = Expressions {
        unit: &unit,
        locals: &[],
        is_constant: true,
    };
    unit.globals.define(constants, &mut out);
    let last = module.functions.len() - 1;
    for index in 0..=last {
        let by_reference = |parameter| index == last && entry::stays_in_place(kernel, parameter);
        function::define(
            &unit,
            FunctionId(index as u32),
            by_reference,
            &namer,
            &mut out,
        );
    }
    let parameter_offsets = entry::define(&unit, kernel, &entry, &namer, &mut out);

    let prelude: Vec<_> = unit.prelude.take().into_iter().map(Part::text).collect();
    let text = format!(
        "// {name}, from gpuca.\n\n\
         namespace gpuca {{\n\n\
         constexpr unsigned BLOCK_THREADS = {block_threads};\n\
         constexpr unsigned MAX_FAULT_WORDS = {MAX_FAULT_WORDS};\n\
         constexpr unsigned PRINT_RING_WORDS = {PRINT_RING_WORDS};\n\n\
         {prelude}\n\
         }} // namespace gpuca\n\n\
         namespace kernel {{\n\n\
         using gpuca::u8, gpuca::u16, gpuca::u32, gpuca::u64, gpuca::f32, gpuca::f64;\n\
         using gpuca::i8, gpuca::i16, gpuca::i32, gpuca::i64, gpuca::Array, gpuca::Launch;\n\n\
         {code}\n\
         }} // namespace kernel\n",
        name = kernel.name,
        prelude = prelude.join("\n"),
        code = out.finish(),
    );
    Source {
        text,
        entry,
        parameter_offsets,
        threads,
        items_per_thread: window.unwrap_or(1),
        reserved_shared_bytes: unit.globals.reserved_shared_bytes,
    }
}

/// What all functions of a module share.
struct Unit<'a> {
    module: &'a Module,
    threads: [u32; 3],
    /// The items of each thread, in the windowed form.
    window: Option<u32>,
    types: Types<'a>,
    functions: Vec<String>,
    globals: globals::Globals,
    needs: Vec<Needs>,
    stays_a_call: Vec<bool>,
    prelude: RefCell<BTreeSet<Part>>,
}

impl Unit<'_> {
    fn is_empty(&self, ty: TypeId) -> bool {
        self.module[ty].size == 0
    }

    fn include(&self, part: Part) {
        self.prelude.borrow_mut().insert(part);
    }
}
