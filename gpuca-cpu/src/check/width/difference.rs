//! Compares what two runs left in a buffer.

use crate::check::{job::Buffer, layout, memory::Overlay};
use gpuca_core::ir::{Module, Scalar};

/// The bits of a scalar, or `None` if it is unwritten.
pub type Bits = Option<u64>;

/// Reads the elements of one buffer in any run.
pub struct Elements {
    start: usize,
    size: usize,
    pub scalars: Vec<(usize, Scalar)>,
}

impl Elements {
    pub fn of(buffer: &Buffer<'_>, module: &Module) -> Option<Self> {
        let element = buffer.element?;
        let size = module[element].size as usize;
        (size != 0).then(|| Self {
            start: buffer.view.start,
            size,
            scalars: layout::scalars(module, element),
        })
    }

    pub fn offset(&self, index: usize) -> usize {
        self.start + index * self.size
    }

    /// The scalars of some elements, one after the other. All zeros are one zero and all NaNs one
    /// NaN, since Rust leaves open which comes out of `min` and of arithmetic.
    pub fn read(&self, memory: &Overlay<'_>, indices: &[usize]) -> Vec<Bits> {
        let read = |start: usize, scalar: Scalar| {
            let mut offsets = (start..start + scalar.size() as usize).rev();
            let bits =
                offsets.try_fold(0, |bits, at| Some(bits << 8 | u64::from(memory.byte(at)?)))?;
            Some(match float(scalar, bits) {
                Some(0.0) => 0,
                Some(value) if value.is_nan() => scalar.truncate(u64::MAX),
                _ => bits,
            })
        };
        let elements = indices.iter().flat_map(|&index| {
            let scalars = self.scalars.iter();
            scalars.map(move |&(offset, scalar)| read(self.offset(index) + offset, scalar))
        });
        elements.collect()
    }

    /// `None` if the two agree.
    pub fn compare(&self, first: &Overlay<'_>, second: &Overlay<'_>) -> Option<Difference> {
        let suspects = first.suspects(second).into_iter().flat_map(|bytes| {
            (bytes.start - self.start) / self.size..(bytes.end - self.start).div_ceil(self.size)
        });
        let mut indices: Vec<_> = suspects.collect();
        indices.dedup();
        indices.retain(|&index| self.read(first, &[index]) != self.read(second, &[index]));
        (!indices.is_empty()).then(|| Difference {
            values: [first, second].map(|memory| self.read(memory, &indices)),
            indices,
        })
    }
}

pub fn float(scalar: Scalar, bits: u64) -> Option<f64> {
    match scalar {
        Scalar::F32 => Some(f32::from_bits(bits as u32).into()),
        Scalar::F64 => Some(f64::from_bits(bits)),
        _ => None,
    }
}

/// How far apart two values are. Other than two floats, they are the same or infinitely far apart.
pub fn distance(scalar: Scalar, first: Bits, second: Bits) -> f64 {
    let [a, b] = [first, second].map(|bits| float(scalar, bits?));
    match a.zip(b).map(|(a, b)| (a - b).abs()) {
        _ if first == second => 0.0,
        Some(distance) if !distance.is_nan() => distance,
        _ => f64::INFINITY,
    }
}

/// The elements in which two runs differ.
pub struct Difference {
    pub indices: Vec<usize>,
    /// Their scalars in each run.
    pub values: [Vec<Bits>; 2],
}

impl Difference {
    pub fn is_permutation(&self) -> bool {
        let [first, second] = self.values.each_ref().map(|values| {
            let mut elements: Vec<_> = values.chunks(values.len() / self.indices.len()).collect();
            elements.sort_unstable();
            elements
        });
        first == second
    }

    /// Each scalar's type and its two values.
    pub fn pairs(&self, elements: &Elements) -> impl Iterator<Item = (Scalar, Bits, Bits)> {
        let pairs = self.values[0].iter().zip(&self.values[1]);
        let typed = elements.scalars.iter().cycle().zip(pairs);
        typed.map(|(&(_, scalar), (&first, &second))| (scalar, first, second))
    }
}
