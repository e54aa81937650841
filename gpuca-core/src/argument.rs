//! The arguments of a launch, with their types erased.

use crate::{
    DeviceType, ReadBuffer, TileBuffer, WriteBuffer,
    buffer::{Access, Part, PartMut, Region, Tiling},
    descriptor::ElementType,
    ir::{Module, TypeId},
};
use std::{cell::RefCell, fmt};

/// One argument of a launch by name, which checks its type, or a buffer that
/// [`with_raw`](crate::Runtime::with_raw) lends.
///
/// ```
/// # use gpuca::{Argument, prelude::*};
/// # struct Twice;
/// # #[gpuca_kernel(Twice, default_kernel)]
/// # fn double(values: Items<u32>) { for (_, value) in values { *value *= 2; } }
/// # let rt = Runtime::from_env()?;
/// let (kernel, mut values) = (gpuca::registry::find_kernel("Twice")?, rt.upload(&[1_u32, 2])?);
/// rt.launch(kernel, Grid::items(2), &mut [Argument::write(&mut values)])?;
/// assert_eq!(values.to_vec()?, [2, 4]);
/// assert!(rt.launch(kernel, Grid::items(2), &mut [Argument::value(&1.5)]).is_err());
/// # Ok::<(), gpuca::Error>(())
/// ```
pub struct Argument<'a> {
    pub(crate) element: ElementType,
    pub(crate) content: Content<'a>,
    /// A view as the device sees it, once the launch has been validated. `ParameterKind` tells
    /// what the words mean.
    pub(crate) words: [u64; 8],
}

#[derive(Clone, Copy)]
pub(crate) enum Content<'a> {
    Value(&'a dyn Value),
    Read(Region),
    Write(Region, Tiling),
}

/// A [`DeviceType`] behind a reference.
pub(crate) trait Value: Send + Sync {
    /// Writes the value in the layout of `ty`, which fills `bytes`.
    fn encode(&self, module: &Module, ty: TypeId, bytes: &mut [u8]);

    /// As `Typed::gpuca_flatten`.
    fn append_words(&self, words: &mut Vec<u64>);

    fn boxed(&self) -> Box<dyn Value>;
}

impl<T: DeviceType> Value for T {
    fn encode(&self, module: &Module, ty: TypeId, bytes: &mut [u8]) {
        if T::HOST_LAYOUT {
            assert_eq!(bytes.len(), size_of::<T>());
            let destination = bytes.as_mut_ptr();
            // SAFETY: the sizes agree, and the padding that was copied is made defined at once.
            unsafe { destination.cast::<T>().write_unaligned(*self) };
            return freeze(destination);
        }
        thread_local!(static WORDS: RefCell<Vec<u64>> = const { RefCell::new(Vec::new()) });
        WORDS.with_borrow_mut(|words| {
            self.gpuca_flatten(words);
            module.encode(ty, &mut words.drain(..), bytes);
        });
    }

    fn append_words(&self, words: &mut Vec<u64>) {
        self.gpuca_flatten(words);
    }

    fn boxed(&self) -> Box<dyn Value> {
        Box::new(*self)
    }
}

/// Gives the undefined bytes behind a pointer, such as padding, unspecified but fixed values.
pub fn freeze(memory: *mut u8) {
    // SAFETY: it runs no instruction. The compiler must assume that it wrote the memory.
    unsafe { std::arch::asm!("/* {} */", in(reg) memory, options(nostack, preserves_flags)) }
}

impl fmt::Debug for Argument<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = match self.content {
            Content::Value(_) => "value",
            Content::Read(_) => "read",
            Content::Write(..) => "write",
        };
        write!(f, "Argument::{kind}::<{}>(..)", self.element.name())
    }
}

impl<'a> Argument<'a> {
    /// For a parameter that is passed by value.
    #[inline]
    pub fn value<T: DeviceType>(value: &'a T) -> Self {
        Self::new::<T>(Content::Value(value))
    }

    /// For a parameter `&[T]` or `&T`.
    #[inline]
    pub fn read<T: DeviceType>(buffer: &'a impl ReadBuffer<T>) -> Self {
        Self::of_part(buffer.as_part())
    }

    #[inline]
    pub(crate) fn of_part<T: DeviceType>(part: Part<'a, T>) -> Self {
        Self::new::<T>(Content::Read(part.region))
    }

    #[inline]
    pub(crate) fn of_part_mut<T: DeviceType>(part: PartMut<'a, T>) -> Self {
        Self::new::<T>(Content::Write(part.region, Tiling::Equal))
    }

    /// For a parameter `Items<T>` or `Scatter<T>`.
    #[inline]
    pub fn write<T: DeviceType>(buffer: &'a mut impl WriteBuffer<T>) -> Self {
        Self::tiles(buffer)
    }

    /// For a parameter `Tiles<T>`.
    #[inline]
    pub fn tiles<T: DeviceType>(buffer: impl TileBuffer<'a, T>) -> Self {
        let tiled = buffer.into_tiled();
        Self::new::<T>(Content::Write(tiled.part.region, tiled.tiling))
    }

    /// Not `Clone`, which would let safe code pass one buffer as two outputs.
    pub(crate) fn with_content<'b>(&self, content: Content<'b>) -> Argument<'b> {
        Argument {
            element: self.element,
            content,
            words: self.words,
        }
    }

    /// Appends the memory that a launch uses through it.
    #[inline]
    pub(crate) fn list_accesses(&self, accesses: &mut Vec<Access>) {
        match &self.content {
            Content::Value(_) => {}
            Content::Read(region) => accesses.push(region.read()),
            Content::Write(region, Tiling::Offsets(table)) => {
                accesses.extend([region.write(), table.read()])
            }
            Content::Write(region, _) => accesses.push(region.write()),
        }
    }

    #[inline]
    fn new<T: DeviceType>(content: Content<'a>) -> Self {
        Self {
            element: ElementType::of::<T>(),
            content,
            words: [0; 8],
        }
    }

    /// The value that was passed.
    ///
    /// # Safety
    /// It is a value of type `T`.
    #[inline(always)]
    pub(crate) unsafe fn value_unchecked<T: Copy>(&self) -> T {
        match self.content {
            // SAFETY: the caller's promise.
            Content::Value(value) => unsafe { *std::ptr::from_ref(value).cast::<T>() },
            // SAFETY: as above.
            _ => unsafe { std::hint::unreachable_unchecked() },
        }
    }

    /// The address and the size in bytes of the memory that a view covers.
    #[doc(hidden)]
    pub fn memory(&self) -> Option<(u64, usize)> {
        match self.content {
            Content::Value(_) => None,
            Content::Read(region) | Content::Write(region, _) => {
                Some((region.address, region.bytes()))
            }
        }
    }

    /// The address and the number of entries of the `u32` offset table of `Tiles`.
    #[doc(hidden)]
    pub fn offset_table(&self) -> Option<(u64, usize)> {
        match self.content {
            Content::Write(_, Tiling::Offsets(table)) => Some((table.address, table.len)),
            _ => None,
        }
    }

    /// The same argument for a kernel's host entry, with a view moved to `address` if one is given.
    ///
    /// # Safety
    /// The result goes only to that entry, while nothing else writes the memory that it names.
    #[doc(hidden)]
    pub unsafe fn relocated(&self, address: Option<u64>) -> Self {
        let mut argument = self.with_content(self.content);
        argument.words[0] = address.unwrap_or(self.words[0]);
        argument
    }

    pub(crate) fn encode(&self, module: &Module, ty: TypeId, bytes: &mut [u8]) {
        match self.content {
            Content::Value(value) => value.encode(module, ty, bytes),
            Content::Read(_) | Content::Write(..) => {
                for (bytes, word) in bytes.as_chunks_mut().0.iter_mut().zip(self.words) {
                    *bytes = word.to_le_bytes();
                }
            }
        }
    }
}
