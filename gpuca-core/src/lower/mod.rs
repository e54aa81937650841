//! Builds the IR of a kernel from the descriptions of it and of all that it calls.
//!
//! rustc has checked the code and supplied the types of the leaves, so this types the rest
//! bottom-up and makes explicit what Rust leaves implicit: dereferences, borrows, coercions,
//! the order of evaluation, pattern tests and the checks behind panics.

mod addresses;
mod alternatives;
mod branch_types;
mod builder;
mod calls;
mod captures;
mod closures;
mod constants;
mod control;
mod effects;
mod expressions;
mod flatten;
mod fold;
mod fuse;
mod intrinsics;
mod long_sorts;
mod lost_writes;
mod names;
mod operators;
mod outline;
mod patterns;
mod places;
mod reborrows;
mod reports;
mod sharing;
mod shuffles;
mod stability;
mod termination;
mod tidy;
mod types;

use crate::{describe::Callee, descriptor::KernelDescriptor};
use builder::Builder;
use gpuca_ir::{
    self as ir, FunctionId, GlobalId, Location, LocationId, MessageId, Module, TypeId, passes,
    stack::{DEEP_STACK_BYTES, NO_ROOM, try_on_deep_stack},
};
use outline::Outline;
pub use sharing::{Sharing, Threads};
use std::{
    any,
    collections::{HashMap, hash_map::Entry},
    panic::{self, AssertUnwindSafe},
    rc::Rc,
};

/// How deeply the outlines along a chain of calls may nest together.
const MAX_DEPTH: usize = 8192;

/// The IR of a kernel and of all that it calls, or why there is none.
pub fn lower(kernel: &KernelDescriptor) -> Result<(ir::Kernel, Sharing), String> {
    // The lowering runs the author's code, such as the comparisons of an enum without data.
    let attempt = |bytes| panic::catch_unwind(AssertUnwindSafe(|| lower_here(kernel, bytes)));
    try_on_deep_stack(attempt)?.unwrap_or_else(|payload| {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        let text = text.or_else(|| payload.downcast_ref::<&str>().copied());
        Err(format!(
            "translating it panicked: {}. If that is a comparison of an enum without data, let it \
             answer for every pair of variants",
            text.unwrap_or("no message")
        ))
    })
}

fn lower_here(
    kernel: &KernelDescriptor,
    stack_bytes: usize,
) -> Result<(ir::Kernel, Sharing), String> {
    let mut lowering = Lowering {
        fast_math: kernel.fast_math,
        short_stack: (stack_bytes < DEEP_STACK_BYTES).then_some(stack_bytes),
        ..Lowering::default()
    };
    let entry = Outline::new((kernel.describe)())
        .and_then(|outline| lowering.build(&outline, Some(kernel)));
    match entry {
        Ok(_) => {
            lost_writes::refuse_lost_writes(&lowering)?;
            addresses::refuse_addresses_of_tables(&lowering)?;
            let sharing = sharing::sharing(kernel, &lowering.module, &lowering.types)?;
            let mut module = Module {
                types: lowering.types.into_list(),
                ..lowering.module
            };
            passes::after("lower", &module);
            termination::mark_loops(&mut module);
            passes::after("mark_loops", &module);
            fuse::fuse_iterators(&mut module);
            passes::after("fuse_iterators", &module);
            long_sorts::refuse_long_sorts(&module)?;
            flatten::flatten(&mut module)?;
            passes::after("flatten", &module);
            Ok((with_signature(kernel, module, lowering.block), sharing))
        }
        Err(Stop::Error(message) | Stop::Located(message)) => Err(message),
        Err(Stop::Diverged | Stop::Unsized { .. }) => unreachable!("a function's body catches it"),
    }
}

fn with_signature(kernel: &KernelDescriptor, module: Module, block: Option<TypeId>) -> ir::Kernel {
    let mut end = 0;
    let parameters = kernel.parameters.iter().zip(&module.entry().locals);
    let parameters = parameters.map(|(parameter, local)| ir::Parameter {
        name: parameter.name,
        kind: parameter.kind,
        mutable: parameter.mutable,
        ty: local.ty,
        offset: module[local.ty].place_after(&mut end),
        size: module[local.ty].size as usize,
    });
    ir::Kernel {
        name: kernel.to_string(),
        parameters: parameters.collect(),
        module,
        width: kernel.width,
        min_blocks: kernel.min_blocks,
        fast_math: kernel.fast_math,
        block,
    }
}

/// Why the lowering of an expression gave no value.
enum Stop {
    /// Control never gets past it. The enclosing block ends here.
    Diverged,
    /// A later branch is a slice where an earlier one was an array. The construct at this index of
    /// `Builder::jumps` is lowered again, with the slice as its type.
    Unsized {
        jump: usize,
        slice: TypeId,
    },
    Error(String),
    /// An error that names its source line.
    Located(String),
}

type Flow<T> = Result<T, Stop>;

/// An error that means that the macro and the lowering disagree.
fn internal(what: impl std::fmt::Display) -> Stop {
    Stop::Error(format!(
        "gpuca cannot translate this code ({what}); please report it"
    ))
}

/// The state that the lowering of all of a kernel's functions shares.
#[derive(Default)]
struct Lowering {
    /// Without its types, until the end.
    module: Module,
    types: types::Types,
    outlines: HashMap<any::TypeId, Rc<Outline>>,
    functions: HashMap<any::TypeId, FunctionId>,
    /// The functions that are being lowered, callers first.
    callers: Vec<(any::TypeId, &'static str)>,
    /// The sum of their outlines' depths.
    depth: usize,
    /// The stack bytes that remain, if the thread got less stack than the deepest kernel needs.
    short_stack: Option<usize>,
    locations: HashMap<Location, LocationId>,
    tables: HashMap<constants::Contents, GlobalId>,
    /// By the type, and whether it is dynamic.
    shared: HashMap<(TypeId, bool), GlobalId>,
    builtin_messages: HashMap<&'static str, MessageId>,
    texts: reports::Texts,
    /// The closures that were written directly as an argument or a field, each with the function
    /// that wrote it. A bound there may have decided whether it is `FnOnce`.
    closures_with_bounds: HashMap<TypeId, *const Outline>,
    /// The temporaries that the author borrows mutably or assigns to, and where.
    changed_temporaries: Vec<(FunctionId, ir::LocalId, LocationId)>,
    /// The type of the kernel's `Block`.
    block: Option<TypeId>,
    fast_math: bool,
}

impl Lowering {
    fn outline(&mut self, callee: Callee) -> Flow<(any::TypeId, Rc<Outline>)> {
        let (key, function) = callee();
        let outline = match self.outlines.entry(key) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(Rc::new(Outline::new(function)?)),
        };
        Ok((key, outline.clone()))
    }

    fn function(&mut self, key: any::TypeId, outline: &Outline) -> Flow<FunctionId> {
        if let Some(&id) = self.functions.get(&key) {
            return Ok(id);
        }
        if let Some(start) = self.callers.iter().position(|(caller, _)| *caller == key) {
            let names: Vec<_> = self.callers[start..]
                .iter()
                .map(|(_, name)| format!("`{name}`"))
                .collect();
            return Err(Stop::Error(format!(
                "kernels cannot recurse, but {} calls `{}`: use a loop, with an array as its stack",
                names.join(" calls "),
                outline.name
            )));
        }
        let depth = outline.body.depth();
        if self.depth + depth > MAX_DEPTH {
            return Err(Stop::Error(format!(
                "calls and expressions nest more than {MAX_DEPTH} deep at this call of `{}`",
                outline.name
            )));
        }
        self.callers.push((key, outline.name));
        self.depth += depth;
        let id = self.build(outline, None)?;
        self.depth -= depth;
        self.callers.pop();
        self.functions.insert(key, id);
        Ok(id)
    }

    fn build(&mut self, outline: &Outline, kernel: Option<&KernelDescriptor>) -> Flow<FunctionId> {
        let before = self.short_stack;
        if let Some(bytes) = before {
            let left = bytes.checked_sub(outline.body.reach() * (DEEP_STACK_BYTES / MAX_DEPTH));
            self.short_stack = Some(left.ok_or_else(|| Stop::Located(NO_ROOM.into()))?);
        }
        let id = Builder::function(self, outline, kernel);
        self.short_stack = before;
        id
    }

    fn location(&mut self, location: Location) -> LocationId {
        let list = &mut self.module.locations;
        *self.locations.entry(location).or_insert_with(|| {
            list.push(location);
            LocationId(list.len() as u32 - 1)
        })
    }

    fn global(&mut self, name: &str, ty: TypeId, storage: ir::Storage) -> GlobalId {
        self.module.globals.push(ir::Global {
            name: name.into(),
            ty,
            storage,
        });
        GlobalId(self.module.globals.len() as u32 - 1)
    }
}
