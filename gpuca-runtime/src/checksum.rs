//! Checksums of what each launch writes, to find the first kernel at which two runs differ.

use gpuca_ir::{Field, Module, Scalar, TypeId, TypeKind};
use std::fmt;

/// A hash of one output of one launch. Padding and the bits of NaNs do not enter it.
///
/// ```
/// # use gpuca::{RuntimeSettings, check::Checksum, prelude::*};
/// # struct Double;
/// # #[gpuca_kernel(Double, default_kernel)]
/// # fn double(values: Items<u32>) { for (_, value) in values { *value *= 2; } }
/// let run = |backend: Backend| {
///     let mut settings = RuntimeSettings::default();
///     (settings.backend, settings.checksums) = (Some(backend.to_string()), true);
///     let rt = Runtime::with_settings(settings)?;
///     Double::run_kernel_call_interface(&rt, Grid::auto(), &mut rt.upload(&[1, 2])?)?;
///     gpuca::Result::<_>::Ok(rt.take_checksums())
/// };
/// let (cpu, check) = (run(Backend::Cpu)?, run(Backend::Check)?);
/// assert_eq!((cpu.len(), Checksum::first_difference(&cpu, &check)), (1, None));
/// # Ok::<(), gpuca::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Checksum {
    /// The kernel's name, without generic arguments, since tuning may choose other ones.
    pub kernel: String,
    /// The parameter's name.
    pub parameter: &'static str,
    /// The hash of the whole argument after the launch.
    pub value: u64,
}

impl Checksum {
    /// Where two runs first differ, or where the shorter one ends.
    pub fn first_difference(one: &[Self], other: &[Self]) -> Option<usize> {
        (0..one.len().max(other.len())).find(|&index| one.get(index) != other.get(index))
    }
}

impl fmt::Display for Checksum {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x} {} {}", self.value, self.kernel, self.parameter)
    }
}

/// Hashes the elements of a view of the type `view`, each of which has this size.
pub(crate) fn hash_elements(
    module: &Module,
    view: TypeId,
    bytes: &[u8],
    element_size: usize,
) -> u64 {
    /// FNV's offset basis.
    const SEED: u64 = 0xcbf2_9ce4_8422_2325;
    let (element, mut state) = (pointee(module, view), SEED);
    for bytes in bytes.chunks(element_size.max(1)) {
        hash(module, element, bytes, &mut state);
    }
    state
}

/// The element type of a view, whose first field points to its elements.
fn pointee(module: &Module, ty: TypeId) -> TypeId {
    match module[ty].kind {
        TypeKind::Pointer(element) => element,
        _ => pointee(module, module[ty].fields(0)[0].ty),
    }
}

fn hash(module: &Module, ty: TypeId, bytes: &[u8], state: &mut u64) {
    let mut scalar = |scalar: Scalar| {
        let bits = bytes[..scalar.size() as usize]
            .iter()
            .rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
        let is_nan = match scalar {
            Scalar::F32 => f32::from_bits(bits as u32).is_nan(),
            Scalar::F64 => f64::from_bits(bits).is_nan(),
            _ => false,
        };
        let word = if is_nan { u64::MAX } else { bits };
        *state = (*state ^ word)
            .wrapping_mul(0x9e37_79b9_7f4a_7c15)
            .rotate_left(29);
        bits
    };
    let fields: &[Field] = match &module[ty].kind {
        &TypeKind::Scalar(kind) => {
            scalar(kind);
            &[]
        }
        TypeKind::Pointer(_) => unreachable!("a `DeviceType` holds no pointer"),
        &TypeKind::Array(element, length) => {
            for index in 0..length {
                hash(
                    module,
                    element,
                    &bytes[(index * module[element].size) as usize..],
                    state,
                );
            }
            return;
        }
        TypeKind::Struct(fields) => fields,
        TypeKind::Enum { tag, variants } => {
            let tag = scalar(*tag);
            variants
                .iter()
                .find(|variant| variant.discriminant == tag)
                .map_or(&[], |variant| &variant.fields)
        }
    };
    for field in fields {
        hash(module, field.ty, &bytes[field.offset as usize..], state);
    }
}
