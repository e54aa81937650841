//! What `#[gpuca_kernel]` records about a kernel: all that any back end needs to run it.

pub mod signature;

use crate::{
    describe::Function,
    entry::{HostEntry, Seal, loops::Split},
};
use gpuca_ir::{ParameterKind, Width};
use signature::Form;
use std::{any::TypeId, fmt};

/// One instance of a kernel. `Display` gives its name: `Saxpy`, `Select::above`, `Sum<f32, 4>`.
pub struct KernelDescriptor {
    /// Unique to the instance, which the descriptor's address need not be.
    #[doc(hidden)]
    pub id: TypeId,
    #[doc(hidden)]
    pub class: &'static str,
    #[doc(hidden)]
    pub variant: &'static str,
    #[doc(hidden)]
    pub module_path: &'static str,
    #[doc(hidden)]
    pub file: &'static str,
    #[doc(hidden)]
    pub line: u32,
    /// The instance's generic arguments as text.
    #[doc(hidden)]
    pub generic_arguments: fn() -> Vec<String>,
    /// The flat list: without the block, and with each field of a struct of buffers as a parameter.
    #[doc(hidden)]
    pub parameters: &'static [Parameter],
    /// How the function's own parameters are made of those. Empty if they are the same.
    #[doc(hidden)]
    pub forms: &'static [(&'static str, Form)],
    #[doc(hidden)]
    pub takes_block: bool,
    #[doc(hidden)]
    pub width: Width,
    /// The second launch bound: how many blocks a multiprocessor should be able to hold.
    #[doc(hidden)]
    pub min_blocks: Option<u32>,
    #[doc(hidden)]
    pub fast_math: bool,
    /// The layout of the block's shared struct on the host.
    #[doc(hidden)]
    pub shared: std::alloc::Layout,
    #[doc(hidden)]
    pub describe: fn() -> Function,
    #[doc(hidden)]
    pub run_on_host: HostEntry,
    /// The body split at its barriers, which a release build has for many kernels of exact width.
    #[doc(hidden)]
    pub loops: fn() -> Split,
    #[doc(hidden)]
    pub seal: Seal,
}

impl KernelDescriptor {
    /// The name of the class, without its module.
    pub fn class(&self) -> &'static str {
        self.class
    }

    /// The name of the variant, which is `default_kernel` for the class's default.
    pub fn variant(&self) -> &'static str {
        self.variant
    }

    /// The Rust file and line of the kernel.
    pub fn source(&self) -> (&'static str, u32) {
        (self.file, self.line)
    }

    /// The name without the generic arguments, which all instances of a kernel share.
    #[doc(hidden)]
    pub fn family(&self) -> String {
        match self.variant {
            "default_kernel" => self.class.to_owned(),
            variant => format!("{}::{variant}", self.class),
        }
    }
}

impl fmt::Display for KernelDescriptor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let arguments = (self.generic_arguments)();
        if arguments.is_empty() {
            f.pad(&self.family())
        } else {
            f.pad(&format!("{}<{}>", self.family(), arguments.join(", ")))
        }
    }
}

impl fmt::Debug for KernelDescriptor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// A parameter of a kernel.
#[derive(Clone, Copy, Debug)]
pub struct Parameter {
    /// As the author wrote it. For a pattern, its text.
    pub name: &'static str,
    /// How it is passed.
    pub kind: ParameterKind,
    /// The value's type, or the `T` of a view.
    pub element: ElementType,
    /// Marked `#[specialize]`. Core puts the value into the IR; back ends need not care.
    pub specialized: bool,
    /// Whether its pattern is anything but a name without `mut`, so that the body may change it.
    pub mutable: bool,
}

/// A Rust type, for checks at run time.
#[derive(Clone, Copy, Debug)]
pub struct ElementType {
    /// What tells it from other types.
    pub id: TypeId,
    name: fn() -> &'static str,
    /// In bytes, on the host.
    pub size: usize,
}

impl ElementType {
    /// Describes `T`.
    pub const fn of<T: 'static>() -> Self {
        Self {
            id: TypeId::of::<T>(),
            name: std::any::type_name::<T>,
            size: size_of::<T>(),
        }
    }

    /// The name without module paths.
    pub fn name(&self) -> String {
        let mut short = String::new();
        let mut pieces = (self.name)().split("::").peekable();
        while let Some(piece) = pieces.next() {
            short += match pieces.peek() {
                Some(_) => piece.trim_end_matches(|c: char| c.is_alphanumeric() || c == '_'),
                None => piece,
            };
        }
        short
    }
}
