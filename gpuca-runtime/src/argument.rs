//! The arguments of a launch, with their types erased.

use crate::region::{Access, Region, Tiling};
use gpuca_core::{
    DeviceType,
    descriptor::ElementType,
    host::{BoundArgument, Value, ViewShape},
};
use std::fmt;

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
    /// How the kernel sees a buffer: as a slice, items or tiles. Validation sets it.
    pub(crate) shape: ViewShape,
}

#[derive(Clone, Copy)]
pub(crate) enum Content<'a> {
    Value(&'a dyn Value),
    Read(Region),
    Write(Region, Tiling),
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

    /// A copy with other content. The type is not `Clone`, since safe code could then pass one
    /// buffer as two outputs.
    pub(crate) fn with_content<'b>(&self, content: Content<'b>) -> Argument<'b> {
        Argument {
            element: self.element,
            content,
            shape: self.shape,
        }
    }

    /// Appends the reads and writes that a launch may make through it.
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
    pub(crate) fn new<T: DeviceType>(content: Content<'a>) -> Self {
        Self {
            element: ElementType::of::<T>(),
            content,
            shape: ViewShape::Reference,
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

    /// As the kernel takes it, once the launch has been validated.
    #[inline]
    pub(crate) fn bound(&self) -> BoundArgument<'a> {
        match self.content {
            Content::Value(value) => BoundArgument::Value(value),
            Content::Read(region) | Content::Write(region, _) => BoundArgument::Buffer {
                address: region.address,
                bytes: region.bytes(),
                shape: self.shape,
            },
        }
    }
}
