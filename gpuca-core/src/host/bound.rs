//! A launch's arguments once they are validated: what back ends pack, and the host entry takes.

use super::Value;
use gpuca_ir::{Module, TypeId};

/// One argument, bound to its parameter.
#[derive(Clone, Copy)]
pub enum BoundArgument<'a> {
    /// Passed by value.
    Value(&'a dyn Value),
    /// Memory of the device.
    Buffer {
        /// Of its first element.
        address: u64,
        /// Of all runs and tiles together.
        bytes: usize,
        /// How the kernel views it.
        shape: ViewShape,
    },
}

/// The fields of a view besides its pointer. Lengths count elements.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug)]
pub enum ViewShape {
    Reference,
    /// Also of a `Scatter`.
    Slice {
        len: usize,
    },
    /// `len` is that of one run's part.
    Items {
        len: usize,
        first_run: usize,
    },
    Tiles(TileShape),
}

/// How `Tiles` divides its buffer.
#[derive(Clone, Copy, Debug)]
pub struct TileShape {
    /// Of the whole buffer.
    pub len: usize,
    /// The address and the length of the `u32` table of offsets. Zeros without one.
    pub offsets: (u64, usize),
    /// The start of the launch's run range.
    pub first_run: usize,
    /// Of a tile.
    pub width: usize,
    /// Of a tile; 0 in one dimension.
    pub height: usize,
    /// Of the matrix; 0 in one dimension.
    pub row_len: usize,
}

impl BoundArgument<'_> {
    /// The address and the size in bytes of a buffer.
    pub fn memory(&self) -> Option<(u64, usize)> {
        match *self {
            Self::Value(_) => None,
            Self::Buffer { address, bytes, .. } => Some((address, bytes)),
        }
    }

    /// The address and the length of the offset table of `Tiles`.
    pub fn offset_table(&self) -> Option<(u64, usize)> {
        match self {
            Self::Buffer {
                shape: ViewShape::Tiles(tiles),
                ..
            } if tiles.offsets.1 > 0 => Some(tiles.offsets),
            _ => None,
        }
    }

    /// The same argument, with a buffer moved to `to` if that is given.
    pub fn relocated(mut self, to: Option<u64>) -> Self {
        if let (Self::Buffer { address, .. }, Some(to)) = (&mut self, to) {
            *address = to;
        }
        self
    }

    /// Writes it in the layout of its parameter's type, which fills `bytes`.
    #[inline]
    pub fn pack(&self, module: &Module, ty: TypeId, bytes: &mut [u8]) {
        let (address, shape) = match *self {
            Self::Value(value) => return value.encode(module, ty, bytes),
            Self::Buffer { address, shape, .. } => (address as usize, shape),
        };
        // In the order in which the views declare their fields.
        let fields: &[usize] = match shape {
            ViewShape::Reference => &[address],
            ViewShape::Slice { len } => &[address, len],
            ViewShape::Items { len, first_run } => &[address, len, first_run, 0],
            ViewShape::Tiles(TileShape {
                len,
                offsets: (table, entries),
                first_run,
                width,
                height,
                row_len,
            }) => &[
                address,
                len,
                table as usize,
                entries,
                first_run,
                width,
                height,
                row_len,
            ],
        };
        for (bytes, field) in bytes.as_chunks_mut().0.iter_mut().zip(fields) {
            *bytes = (*field as u64).to_le_bytes();
        }
        // Walking the type at each launch would cost more than all the rest of packing.
        debug_assert!(module.is_words(ty) && size_of_val(fields) == bytes.len());
    }
}
