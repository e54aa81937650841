//! Varies the values that Rust leaves unspecified, to show which results depend on them.

use super::{Run, rounding::mix, thread::Thread};
use crate::{
    bytecode::Space,
    op::{Choice, Op},
    plan::Perturbation,
    pointer::Pointer,
};
use gpuca_ir::{Scalar, evaluate};
use gpuca_runtime::backend::ALLOCATION_ALIGN;

impl Run<'_, '_> {
    #[cold]
    pub(super) fn choose(&mut self, thread: &mut Thread, op: &Op, choice: Choice) {
        let scalar = match choice {
            Choice::Nan(scalar) | Choice::Extremum(scalar) => scalar,
            Choice::Address => Scalar::U64,
        };
        let inputs = op.inputs.map(|input| thread.bits(input, scalar));
        let chosen = match (self.plan.perturbation, choice) {
            (Perturbation::Choices(seed), Choice::Address) => self.address(inputs[0], seed),
            (Perturbation::Choices(seed), _) => self.float(choice, scalar, inputs, seed),
            _ => None,
        };
        self.events.choices += u64::from(chosen.is_some());
        thread.set_bits(op.output, scalar, chosen.unwrap_or(inputs[0]));
    }

    fn float(&self, choice: Choice, scalar: Scalar, inputs: [u64; 3], seed: u64) -> Option<u64> {
        let (sign, quiet_nan) = match scalar {
            Scalar::F32 => (1 << 31, 0x7FC << 20),
            _ => (1 << 63, 0x7FF8 << 48),
        };
        // The first two seeds give all results one sign.
        let random = match seed {
            0 => 0,
            1 => sign,
            _ => mix(seed << 48 ^ self.events.choices) >> (64 - 8 * scalar.size()),
        };
        match (choice, inputs) {
            _ if evaluate::float(scalar, inputs[0])?.is_nan() => Some(quiet_nan | random),
            (Choice::Extremum(_), [_, left, right]) if left | right == sign && left != right => {
                Some(random & sign)
            }
            _ => None,
        }
    }

    /// Gives each region a random base address. Only buffers have the same alignment on every back
    /// end.
    fn address(&self, bits: u64, seed: u64) -> Option<u64> {
        let pointer = Pointer(bits);
        let region = self.regions.get(pointer.region())?;
        let mut start = mix(seed << 48 ^ (pointer.region() as u64 + 1)) >> 16;
        if matches!(region.space, Space::Buffer(_)) || seed.is_multiple_of(2) {
            start = start.next_multiple_of(ALLOCATION_ALIGN as u64);
        }
        Some(start.wrapping_add_signed(pointer.offset()))
    }
}
