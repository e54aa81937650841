//! A module as a kernel: how it is launched, and where its arguments lie.

use crate::{Module, Storage, Type, TypeId};

/// The most threads that a block can have, on every back end.
pub const MAX_THREADS: u32 = 1024;

/// The threads of a block, for a kernel with neither `threads` nor `max_threads`.
const DEFAULT_WIDTH: u32 = 256;

/// One kernel instance, as back ends compile it.
#[derive(Clone, Debug)]
pub struct Kernel {
    /// Such as `Sum<f32, 4>`.
    pub name: String,
    /// Its code, with the values of specialised arguments compiled in.
    pub module: Module,
    /// One for each parameter of the entry function.
    pub parameters: Vec<Parameter>,
    /// The threads of its blocks.
    pub width: Width,
    /// The second launch bound: how many blocks a multiprocessor should be able to hold.
    pub min_blocks: Option<u32>,
    /// Whether floats may be contracted, flushed to zero and approximated.
    pub fast_math: bool,
    /// The type of its `Block` parameter. Without one, threads differ only in which items they
    /// take.
    pub block: Option<TypeId>,
}

/// A parameter of the entry function. The packed arguments are laid out like a C struct.
#[derive(Clone, Copy, Debug)]
pub struct Parameter {
    /// As the author wrote it.
    pub name: &'static str,
    /// How it is passed.
    pub kind: ParameterKind,
    /// Whether the body may change it.
    pub mutable: bool,
    /// The parameter's own type, not its element's.
    pub ty: TypeId,
    /// Among the packed arguments, in bytes.
    pub offset: usize,
    /// In bytes. May be zero.
    pub size: usize,
}

impl Kernel {
    /// The block size on a GPU, given the number of threads that a launch prefers.
    #[inline]
    pub fn block_size(&self, preferred: Option<u32>) -> [u32; 3] {
        match self.width {
            Width::Exact(threads) => threads,
            Width::Open { max, .. } => [preferred.or(max).unwrap_or(DEFAULT_WIDTH), 1, 1],
        }
    }

    /// The size of the packed arguments.
    #[inline]
    pub fn argument_bytes(&self) -> usize {
        self.parameters
            .last()
            .map_or(0, |last| last.offset + last.size)
    }
}

impl Module {
    /// The static shared memory of a block, that of its collectives included.
    pub fn shared_bytes(&self) -> usize {
        let mut end = 0;
        for global in &self.globals {
            if matches!(global.storage, Storage::Shared) {
                self[global.ty].place_after(&mut end);
            }
        }
        end
    }
}

impl Type {
    /// Places a value after `end` as C would, moves `end` past it, and gives its offset.
    pub fn place_after(&self, end: &mut usize) -> usize {
        let offset = end.next_multiple_of(self.align.max(1) as usize);
        *end = offset + self.size as usize;
        offset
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
    #[inline]
    pub const fn max_threads(self) -> u32 {
        match self {
            Self::Exact([x, y, z]) => x * y * z,
            Self::Open { max: Some(max), .. } => max,
            Self::Open { max: None, .. } => MAX_THREADS,
        }
    }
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
    /// `Items<T>`: a struct that starts with a pointer and a length.
    Items,
    /// `Tiles<T>`: a struct that starts with a pointer and a length.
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

    /// The offsets of the words in a view that are zero unless a launch has a run range, or tiles
    /// from a table: `first_run`, a thread's progress, and the table's length.
    pub const fn usually_zero(self) -> &'static [usize] {
        match self {
            Self::Items => &[16, 24],
            Self::Tiles => &[24, 32],
            _ => &[],
        }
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
