//! What guards read of a launch.

use std::ops::Range;

use gpuca_ir::{Kernel, Module, Scalar, TypeId, TypeKind};

/// A number that the launch supplies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Input {
    /// An integer among the packed arguments, by its offset.
    Argument(usize, Scalar),
    /// The low four bits of the pointer at this offset.
    Misalignment(usize),
    GridSize(u8),
    FirstRun,
    LastRun,
    DynamicSharedBytes,
}

/// A launch as the kernel sees it.
pub struct Packed<'a> {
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
        (product(self.blocks).saturating_mul(product(block))).saturating_mul(self.runs.len() as u64)
    }

    #[inline]
    fn bits(&self, offset: usize) -> u64 {
        let bytes = &self.arguments[offset..];
        match bytes.first_chunk() {
            Some(&word) => u64::from_le_bytes(word),
            None => (bytes.iter().rev()).fold(0, |bits, &byte| bits << 8 | u64::from(byte)),
        }
    }

    #[inline]
    pub(crate) fn input(&self, input: Input) -> i128 {
        match input {
            Input::Argument(offset, scalar) => number(scalar, self.bits(offset)),
            Input::Misalignment(offset) => number(Scalar::U8, self.bits(offset) % 16),
            Input::GridSize(axis) => self.blocks[axis as usize].into(),
            Input::FirstRun => self.runs.start.into(),
            Input::LastRun => i128::from(self.runs.end) - 1,
            Input::DynamicSharedBytes => self.dynamic_shared_bytes.into(),
        }
    }
}

/// The number that a scalar's bits stand for.
pub fn number(scalar: Scalar, bits: u64) -> i128 {
    match scalar.is_signed() {
        true => scalar.sign_extend(bits).into(),
        false => scalar.truncate(bits).into(),
    }
}

/// For people to read.
pub fn input_name(kernel: &Kernel, input: Input) -> String {
    let argument = |offset: usize| {
        let mut parameters = kernel.parameters.iter();
        let parameter =
            parameters.find(|one| (one.offset..one.offset + one.size).contains(&offset));
        let parameter = parameter.expect("an input lies in a parameter");
        let within = (offset - parameter.offset) as u64;
        format!(
            "{}{}",
            parameter.name,
            path(&kernel.module, parameter.ty, within)
        )
    };
    match input {
        Input::Argument(offset, _) => argument(offset),
        Input::Misalignment(offset) => format!("{} % 16", argument(offset)),
        Input::GridSize(axis) => format!("blocks.{}", ["x", "y", "z"][axis as usize]),
        Input::FirstRun => "first run".to_owned(),
        Input::LastRun => "last run".to_owned(),
        Input::DynamicSharedBytes => "dynamic shared bytes".to_owned(),
    }
}

fn path(module: &Module, ty: TypeId, offset: u64) -> String {
    match &module[ty].kind {
        TypeKind::Array(element, _) => {
            let size = module[*element].size;
            format!(
                "[{}]{}",
                offset / size,
                path(module, *element, offset % size)
            )
        }
        TypeKind::Struct(fields) => (fields.iter())
            .find(|one| (one.offset..one.offset + module[one.ty].size).contains(&offset))
            .map(|one| format!(".{}{}", one.name, path(module, one.ty, offset - one.offset)))
            .unwrap_or_default(),
        _ => String::new(),
    }
}
