//! A thread's private bytes: its locals, its temporaries and the bytecode's constants.

use gpuca_ir::Builtin;

/// An offset into a frame.
pub type Slot = u32;

/// The loop iterations that a thread has left before it is tested for spinning and preempted.
pub const FUEL: Slot = 0;
const THREAD_INDEX: Slot = 4;
/// The builtins from here to [`ARGUMENTS`] are the same for all threads of a block.
const BLOCK_BUILTINS: Slot = THREAD_INDEX + 12;
pub const ARGUMENTS: Slot = 64;

pub fn builtin_slot(builtin: Builtin) -> Slot {
    match builtin {
        Builtin::ThreadIndex(axis) => THREAD_INDEX + 4 * Slot::from(axis),
        Builtin::BlockSize(axis) => BLOCK_BUILTINS + 4 * Slot::from(axis),
        Builtin::BlockIndex(axis) => BLOCK_BUILTINS + 12 + 4 * Slot::from(axis),
        Builtin::GridSize(axis) => BLOCK_BUILTINS + 24 + 4 * Slot::from(axis),
        Builtin::RunIndex => BLOCK_BUILTINS + 36,
        Builtin::DynamicSharedBytes => BLOCK_BUILTINS + 40,
    }
}

/// A value that is kept in a frame.
pub trait Stored: Copy {
    fn read(frame: &[u8], slot: Slot) -> Self;
    fn write(self, frame: &mut [u8], slot: Slot);
}

impl<const N: usize> Stored for [u8; N] {
    #[inline(always)]
    fn read(frame: &[u8], slot: Slot) -> Self {
        let mut bytes = [0; N];
        bytes.copy_from_slice(&frame[slot as usize..slot as usize + N]);
        bytes
    }

    #[inline(always)]
    fn write(self, frame: &mut [u8], slot: Slot) {
        frame[slot as usize..slot as usize + N].copy_from_slice(&self);
    }
}

macro_rules! stored_numbers {
    ($($number:ty),*) => {$(
        impl Stored for $number {
            #[inline(always)]
            fn read(frame: &[u8], slot: Slot) -> Self {
                Self::from_le_bytes(Stored::read(frame, slot))
            }

            #[inline(always)]
            fn write(self, frame: &mut [u8], slot: Slot) {
                self.to_le_bytes().write(frame, slot);
            }
        }
    )*};
}

stored_numbers!(u8, u16, u32, u64, i8, i16, i32, i64, f32, f64);

/// The bits of a scalar, zero-extended.
pub fn to_bits(bytes: &[u8]) -> u64 {
    let mut bits = [0; 8];
    copy(&mut bits[..bytes.len()], bytes);
    u64::from_le_bytes(bits)
}

/// As `copy_from_slice`, without a call for the sizes of scalars.
#[inline(always)]
pub fn copy(to: &mut [u8], from: &[u8]) {
    match from.len() {
        1 => to[0] = from[0],
        2 => u16::read(from, 0).write(to, 0),
        4 => u32::read(from, 0).write(to, 0),
        8 => u64::read(from, 0).write(to, 0),
        _ => to.copy_from_slice(from),
    }
}
