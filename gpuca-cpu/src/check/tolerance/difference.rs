//! Compares what two runs, or a run and rustc's build, left in a buffer.

use crate::check::{frame::float, job::Buffer, layout, memory::Overlay};
use gpuca_core::ir::{Module, Scalar};
use std::ops::Range;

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

    /// The scalars of some elements, one after the other.
    pub fn read(&self, memory: &Overlay<'_>, indices: &[usize]) -> Vec<Bits> {
        let elements = indices.iter().flat_map(|&index| {
            self.scalars.iter().map(move |&(offset, scalar)| {
                bits(scalar, self.offset(index) + offset, |at| memory.byte(at))
            })
        });
        elements.collect()
    }

    /// The elements that some ranges of bytes touch.
    fn indices(&self, ranges: Vec<Range<usize>>) -> Vec<usize> {
        let indices = ranges.into_iter().flat_map(|bytes| {
            (bytes.start - self.start) / self.size..(bytes.end - self.start).div_ceil(self.size)
        });
        let mut indices: Vec<_> = indices.collect();
        indices.dedup();
        indices
    }

    /// `None` if the two agree.
    pub fn compare(&self, first: &Overlay<'_>, second: &Overlay<'_>) -> Option<Difference> {
        let mut indices = self.indices(first.suspects(second));
        indices.retain(|&index| self.read(first, &[index]) != self.read(second, &[index]));
        (!indices.is_empty()).then(|| Difference {
            values: [first, second].map(|memory| self.read(memory, &indices)),
            indices,
        })
    }

    /// Compares a run with the `bytes` that rustc's build has left in a copy of the buffer. There
    /// padding holds anything, and so does what the run has left unwritten, unless `is_untouched`.
    pub fn compare_with_bytes(
        &self,
        (buffer, module): (&Buffer<'_>, &Module),
        (memory, is_untouched): (&Overlay<'_>, bool),
        bytes: &[u8],
    ) -> Option<Difference> {
        let (mut indices, mut values, mut merged) = (Vec::new(), Vec::new(), Vec::new());
        for index in self.indices(memory.suspects_beside(bytes)) {
            let [after, before] =
                [bytes, buffer.view.bytes].map(|all| &all[index * self.size..][..self.size]);
            merged.clear();
            merged.extend((0..self.size).map(|at| memory.byte(self.offset(index) + at)));
            let mut differs = false;
            layout::live_scalars(module, buffer.element?, (after, 0), &mut |at, scalar| {
                let part = at..at + scalar.size() as usize;
                if match bits(scalar, at, |at| merged[at]) {
                    None => is_untouched && after[part.clone()] != before[part.clone()],
                    own => own != bits(scalar, at, |at| Some(after[at])),
                } {
                    differs = true;
                    part.for_each(|at| merged[at] = Some(after[at]));
                }
            });
            if differs {
                indices.push(index);
                let scalars = self.scalars.iter();
                values.extend(scalars.map(|&(at, scalar)| bits(scalar, at, |at| merged[at])));
            }
        }
        (!indices.is_empty()).then(|| Difference {
            values: [self.read(memory, &indices), values],
            indices,
        })
    }
}

/// All zeros are one zero and all NaNs one NaN, since Rust leaves open which comes out of `min`
/// and of arithmetic.
fn bits(scalar: Scalar, start: usize, byte: impl Fn(usize) -> Option<u8>) -> Bits {
    let mut offsets = (start..start + scalar.size() as usize).rev();
    let bits = offsets.try_fold(0, |bits, at| Some(bits << 8 | u64::from(byte(at)?)))?;
    Some(match float(scalar, bits) {
        Some(0.0) => 0,
        Some(value) if value.is_nan() => scalar.truncate(u64::MAX),
        _ => bits,
    })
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
