//! What the range analysis learns from one launch.

use std::ops::Range;

use gpuca_ir::{Builtin, Kernel, Scalar};

use crate::prove::{Input, Interval, number};

/// A launch as the kernel sees it.
pub struct Packed<'a> {
    /// The launched kernel.
    pub kernel: &'a Kernel,
    /// The grid of one run.
    pub blocks: [u32; 3],
    /// The run range, which is not empty.
    pub runs: Range<u32>,
    /// The dynamic shared memory of each block.
    pub dynamic_shared_bytes: u32,
    /// The arguments, from `Launch::pack_arguments`.
    pub arguments: &'a [u8],
}

impl Packed<'_> {
    /// The threads of all runs together.
    #[inline]
    pub fn threads(&self, block: [u32; 3]) -> u64 {
        let product = |[x, y, z]: [u32; 3]| u64::from(x) * u64::from(y) * u64::from(z);
        product(self.blocks) * product(block) * self.runs.len() as u64
    }

    #[inline]
    pub(super) fn bits(&self, offset: usize, scalar: Scalar) -> u64 {
        let bytes = &self.arguments[offset..];
        match bytes.first_chunk() {
            Some(&word) => scalar.truncate(u64::from_le_bytes(word)),
            None => scalar
                .truncate((bytes.iter().rev()).fold(0, |bits, &byte| bits << 8 | u64::from(byte))),
        }
    }

    pub(super) fn interval(&self, input: Input) -> Interval {
        let blocks = |axis: u8| i128::from(self.blocks[axis as usize]);
        match input {
            Input::Argument(offset, scalar) => {
                Interval::exactly(number(scalar, self.bits(offset, scalar)))
            }
            Input::Builtin(Builtin::BlockIndex(axis)) => Interval::between(0, blocks(axis) - 1),
            Input::Builtin(Builtin::GridSize(axis)) => Interval::exactly(blocks(axis)),
            Input::Builtin(Builtin::RunIndex) => {
                Interval::between(self.runs.start.into(), i128::from(self.runs.end) - 1)
            }
            Input::Builtin(Builtin::DynamicSharedBytes) => {
                Interval::exactly(self.dynamic_shared_bytes.into())
            }
            Input::Builtin(_) => Interval::of(Scalar::U32),
        }
    }
}

/// What an input can be in a launch that has at most this many blocks along `x`.
pub fn in_any_grid(input: Input, blocks_along_x: u32) -> Interval {
    let most = |axis| {
        i128::from(if axis == 0 {
            blocks_along_x
        } else {
            u16::MAX.into()
        })
    };
    match input {
        Input::Argument(_, scalar) => Interval::of(scalar),
        Input::Builtin(Builtin::BlockIndex(axis)) => Interval::between(0, most(axis) - 1),
        Input::Builtin(Builtin::GridSize(axis)) => Interval::between(1, most(axis)),
        Input::Builtin(_) => Interval::of(Scalar::U32),
    }
}
