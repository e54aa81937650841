//! The typed intermediate representation of one kernel instance, which back ends consume.
//!
//! The rules:
//!
//! - Everything is monomorphic. There is no recursion, and a callee precedes its callers.
//! - Expressions are pure and cannot fail; effects are statements. A back end may evaluate the
//!   expressions of one statement in any order, and all of them before the statement's own write.
//! - Whatever can panic in Rust is guarded by an explicit [`StmtKind::Check`].
//! - Control flow is structured: jumps leave or repeat an enclosing labelled statement.
//! - A function is shallow enough to walk on any thread. A pass that also follows calls runs
//!   [`on_deep_stack`].
//! - A local lives until its function returns, and a pointer to it may be used until then.
//! - A type of size zero has values that carry nothing. A back end may drop every use of it.
//! - A grid has fewer than 2^16 blocks along `y` and along `z`.
//! - Threads are numbered `x + width * (y + height * z)`, and a warp is 32 consecutive threads.

#![forbid(unsafe_code)]

mod code;
mod encode;
pub mod evaluate;
mod intrinsics;
mod kernel;
mod message;
pub mod passes;
mod print;
mod role;
mod scalar;
pub mod stack;
mod types;
mod validate;
pub mod walk;

pub use code::*;
pub use intrinsics::*;
pub use kernel::*;
pub use message::*;
pub use role::*;
pub use scalar::*;
pub use stack::on_deep_stack;
pub use types::*;

use std::ops::Index;

/// One kernel instance with everything that it calls.
#[derive(Clone, Debug, Default)]
pub struct Module {
    /// The parts of a type precede it.
    pub types: Vec<Type>,
    /// The last one is the entry point. Its parameters are the launch's arguments in order,
    /// without the block.
    pub functions: Vec<Function>,
    /// Constant tables and shared memory.
    pub globals: Vec<Global>,
    /// What faults and prints can say.
    pub messages: Vec<Message>,
    /// The Rust source lines that statements come from.
    pub locations: Vec<Location>,
}

impl Module {
    /// The function that every thread of a launch runs.
    pub fn entry(&self) -> &Function {
        self.functions.last().expect("a module has an entry point")
    }

    /// As [`Module::entry`], for a pass to change.
    pub fn entry_mut(&mut self) -> &mut Function {
        self.functions.last_mut().expect("a module has an entry")
    }

    /// How many statements each function has once all its calls are inlined, which can be
    /// exponential in the size of the module.
    pub fn inlined_sizes(&self) -> Vec<u64> {
        let mut sizes = Vec::new();
        for function in &self.functions {
            let mut size = 0_u64;
            walk::statements(&function.body, &mut |stmt| {
                if let StmtKind::Call { function, .. } = stmt.kind {
                    size = size.saturating_add(sizes[function.0 as usize]);
                }
                size = size.saturating_add(1);
            });
            sizes.push(size);
        }
        sizes
    }
}

macro_rules! ids {
    ($($id:ident => $table:ident: $item:ty),*) => {$(
        #[doc = concat!("An index into [`Module::", stringify!($table), "`].")]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $id(pub u32);

        impl Index<$id> for Module {
            type Output = $item;

            fn index(&self, id: $id) -> &$item {
                &self.$table[id.0 as usize]
            }
        }
    )*};
}

ids! {
    TypeId => types: Type,
    FunctionId => functions: Function,
    GlobalId => globals: Global,
    MessageId => messages: Message,
    LocationId => locations: Location
}

/// A line of Rust source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Location {
    /// The path as `file!()` gives it.
    pub file: &'static str,
    /// Counted from 1.
    pub line: u32,
}

/// Memory that is not an argument and not a local.
#[derive(Clone, Debug)]
pub struct Global {
    /// The Rust name. Not unique.
    pub name: String,
    /// For dynamic shared memory, a type of size zero that gives the alignment.
    pub ty: TypeId,
    /// Where it lives.
    pub storage: Storage,
}

/// Where a [`Global`] lives.
#[derive(Clone, Debug)]
pub enum Storage {
    /// Read-only. The value is built of `Constant`, `Aggregate`, `Repeat`, and `AddressOf` an
    /// earlier constant global, possibly under a `Cast` to another pointer.
    Constant(Expr),
    /// One per block, with unspecified contents at its start.
    Shared,
    /// The start of the block's [`Builtin::DynamicSharedBytes`] bytes.
    DynamicShared,
}
