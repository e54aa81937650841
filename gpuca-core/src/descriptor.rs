//! What `#[gpuca_kernel]` records about a kernel: all that any back end needs to run it.

use crate::{
    __private::Function,
    host::{HostEntry, loops::Loops},
    view::Form,
};
use std::{any::TypeId, fmt};

/// The most threads that a block can have, on every back end.
pub const MAX_THREADS: u32 = 1024;

/// One instance of a kernel. `Display` gives its name: `Saxpy`, `Select::above`, `Sum<f32, 4>`.
pub struct KernelDescriptor {
    /// Differs between any two instances, which the descriptor's address need not.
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
    /// Without the block, and with each field of a struct of buffers as one.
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
    pub loops: fn() -> Option<Box<dyn Loops>>,
    #[doc(hidden)]
    pub seal: Seal,
}

/// Keeps safe code from making a descriptor, also from the fields of another.
pub struct Seal(());

impl Seal {
    /// # Safety
    /// All fields of the descriptor that it goes into are true of one kernel instance.
    #[allow(unsafe_code)]
    pub const unsafe fn new() -> Self {
        Self(())
    }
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

/// How many threads a kernel's blocks have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Width {
    /// `threads = …`: exactly these, by axis.
    Exact([u32; 3]),
    /// The launch's choice, in one dimension.
    Open {
        /// `max_threads = …`. Without it the limit is [`MAX_THREADS`].
        max: Option<u32>,
        /// `any_width`: the author vouches that every width gives the same result.
        any: bool,
    },
}

impl Width {
    /// For `threads = …`. A bad count stops the compilation.
    #[track_caller]
    pub const fn exact([x, y, z]: [u64; 3]) -> Self {
        let threads = x.saturating_mul(y).saturating_mul(z);
        assert!(
            threads >= 1 && threads <= MAX_THREADS as u64,
            "a block has 1 to 1024 threads"
        );
        assert!(z <= 64, "a block is at most 64 threads deep");
        Self::Exact([x as u32, y as u32, z as u32])
    }

    /// For `max_threads = …`. A bad count stops the compilation.
    #[track_caller]
    pub const fn at_most(threads: u64, any: bool) -> Self {
        let max = Some(Self::exact([threads, 1, 1]).max_threads());
        Self::Open { max, any }
    }

    /// The most threads that a block of the kernel may have.
    pub const fn max_threads(self) -> u32 {
        match self {
            Self::Exact([x, y, z]) => x * y * z,
            Self::Open { max: Some(max), .. } => max,
            Self::Open { max: None, .. } => MAX_THREADS,
        }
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

/// How a parameter is passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ParameterKind {
    /// `T`, copied.
    Value,
    /// `&T`: a pointer.
    Reference,
    /// `&[T]`: a pointer and a length.
    Slice,
    /// `Items<T>`: the pointer, the length of one run's part, the first run, and 0.
    Items,
    /// `Tiles<T>`: the pointer, the length, the offset table as a slice (two zeros without one),
    /// the first run, a tile's width, its height (0 in one dimension), and the length of a row.
    Tiles,
    /// `Scatter<T>`: a pointer and a length.
    Scatter,
}

impl ParameterKind {
    /// Whether the kernel can write through it. Nothing that a launch writes overlaps any other
    /// of its arguments.
    pub const fn is_writable(self) -> bool {
        matches!(self, Self::Items | Self::Tiles | Self::Scatter)
    }

    /// The parameter's type as it is written in a kernel.
    pub fn spell(self, element: &str) -> String {
        match self {
            Self::Value => element.to_owned(),
            Self::Reference => format!("&{element}"),
            Self::Slice => format!("&[{element}]"),
            Self::Items | Self::Tiles | Self::Scatter => format!("{self:?}<{element}>"),
        }
    }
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
