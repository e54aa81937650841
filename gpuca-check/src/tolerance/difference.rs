//! Compares what two runs, or a run and rustc's build, left in a buffer.

use crate::{job::Job, layout, memory::Overlay, race::WriteSite};
use gpuca_ir::{Scalar, TypeId, evaluate::float};
use std::ops::Range;

/// The bits of a scalar, or `None` if it is unwritten.
pub type Bits = Option<u64>;

/// The bytes that a comparison needs for each differing element, and for each of its scalars.
const COSTS: [usize; 2] = [64, 96];

/// Reads the elements of one buffer in any run.
pub struct Elements<'p> {
    job: &'p Job<'p>,
    /// Its index in the job.
    pub buffer: usize,
    ty: TypeId,
    start: usize,
    size: usize,
    pub scalars: Vec<(usize, Scalar)>,
}

impl<'p> Elements<'p> {
    pub fn of(job: &'p Job<'_>, buffer: usize) -> Option<Self> {
        let ty = job.buffers[buffer].element;
        let size = job.module()[ty].size as usize;
        (size != 0).then(|| Self {
            job,
            buffer,
            ty,
            start: job.buffers[buffer].view.start,
            size,
            scalars: layout::scalars(job.module(), ty),
        })
    }

    pub fn offset(&self, index: usize) -> usize {
        self.start + index * self.size
    }

    /// The same for all scalars of an element that are one field, or that field in an array.
    pub fn field(&self, column: usize) -> u64 {
        layout::field(self.job.module(), self.ty, self.scalars[column].0 as u64)
    }

    /// Whether a difference in so many elements fits. The launch is refused if not.
    fn admits(&self, count: usize) -> bool {
        let each = COSTS[0] + COSTS[1] * self.scalars.len();
        self.job.budget.admits(count.saturating_mul(each))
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

    /// The elements that some ascending ranges of bytes touch.
    fn indices(&self, ranges: Vec<Range<usize>>) -> impl Iterator<Item = usize> {
        let mut done = 0;
        ranges.into_iter().flat_map(move |bytes| {
            let end = (bytes.end - self.start).div_ceil(self.size);
            std::mem::replace(&mut done, end).max((bytes.start - self.start) / self.size)..end
        })
    }

    /// `None` if the two agree.
    pub fn compare(&self, first: &Overlay<'_>, second: &Overlay<'_>) -> Option<Difference> {
        let mut indices = Vec::new();
        for index in self.indices(first.differing_pages(second)) {
            if self.read(first, &[index]) != self.read(second, &[index]) {
                indices.push(index);
                self.admits(indices.len()).then_some(())?;
            }
        }
        (!indices.is_empty()).then(|| Difference {
            values: [first, second].map(|memory| self.read(memory, &indices)),
            indices,
        })
    }

    /// Compares a run with the `bytes` that rustc's build has left in a copy of the buffer. Padding
    /// is ignored. So is what the run has left unwritten, unless `is_untouched`: then rustc's build
    /// must not have changed it.
    pub fn compare_with_bytes(
        &self,
        memory: &Overlay<'_>,
        is_untouched: bool,
        bytes: &[u8],
    ) -> Option<Difference> {
        let (buffer, module) = (&self.job.buffers[self.buffer], self.job.module());
        let (mut indices, mut values, mut merged) = (Vec::new(), Vec::new(), Vec::new());
        for index in self.indices(memory.pages_differing_from(bytes)) {
            let [after, before] =
                [bytes, buffer.view.bytes].map(|all| &all[index * self.size..][..self.size]);
            merged.clear();
            merged.extend((0..self.size).map(|at| memory.byte(self.offset(index) + at)));
            let mut differs = false;
            layout::live_scalars(module, self.ty, (after, 0), &mut |at, scalar| {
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
                self.admits(indices.len()).then_some(())?;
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

/// Reads a scalar, with zeros and NaNs canonicalised: Rust does not specify the sign of a zero from
/// `min`, nor the bits of a NaN from arithmetic.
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

/// The elements in which two runs differ, as a table with a row for each and a column for each of
/// its scalars.
pub struct Difference {
    pub indices: Vec<usize>,
    /// The table of each run, row after row.
    pub values: [Vec<Bits>; 2],
}

/// A scalar in which two runs differ.
#[derive(Clone, Copy)]
pub struct Discrepancy {
    pub row: usize,
    pub column: usize,
    /// Into the buffer's allocation.
    pub offset: usize,
    /// What last wrote it in each run.
    pub lines: [Option<WriteSite>; 2],
}

/// The overlay of each side. rustc's build has none, so its writers are unknown.
pub type Sides<'p> = [Option<&'p Overlay<'p>>; 2];

impl Difference {
    pub fn is_empty(&self) -> bool {
        self.indices.is_empty()
    }

    pub fn rows(&self) -> Range<usize> {
        0..self.indices.len()
    }

    pub fn columns(&self) -> usize {
        self.values[0].len() / self.indices.len().max(1)
    }

    /// Where a row lies in `values`.
    pub fn span(&self, row: usize) -> Range<usize> {
        row * self.columns()..(row + 1) * self.columns()
    }

    /// Whether these rows hold the same elements on both sides, in any order.
    pub fn is_permutation(&self, rows: &[usize]) -> bool {
        let [first, second] = self.values.each_ref().map(|values| {
            let mut elements: Vec<_> = rows.iter().map(|&row| &values[self.span(row)]).collect();
            elements.sort_unstable();
            elements
        });
        first == second
    }

    /// Each scalar's type and its two values.
    pub fn pairs(&self, elements: &Elements<'_>) -> impl Iterator<Item = (Scalar, Bits, Bits)> {
        let pairs = self.values[0].iter().zip(&self.values[1]);
        let typed = elements.scalars.iter().cycle().zip(pairs);
        typed.map(|(&(_, scalar), (&first, &second))| (scalar, first, second))
    }

    /// The scalars in which a row differs.
    pub fn discrepancies(
        &self,
        row: usize,
        elements: &Elements<'_>,
        sides: Sides<'_>,
    ) -> impl Iterator<Item = Discrepancy> {
        let columns = self.span(row).enumerate();
        let columns = columns.filter(|&(_, at)| self.values[0][at] != self.values[1][at]);
        columns.map(move |(column, _)| {
            let offset = elements.offset(self.indices[row]) + elements.scalars[column].0;
            let lines = sides.map(|memory| Some(memory?.writer(offset)?.line));
            Discrepancy {
                row,
                column,
                offset,
                lines,
            }
        })
    }

    /// Clears the differences at these indices into `values`, and removes the rows that then agree.
    pub fn tolerate(&mut self, places: impl IntoIterator<Item = usize>) {
        for at in places {
            (self.values[0][at], self.values[1][at]) = (None, None);
        }
        let (columns, mut kept) = (self.columns(), 0);
        for row in self.rows() {
            let span = self.span(row);
            if self.values[0][span.clone()] != self.values[1][span.clone()] {
                self.indices[kept] = self.indices[row];
                for values in &mut self.values {
                    values.copy_within(span.clone(), kept * columns);
                }
                kept += 1;
            }
        }
        self.indices.truncate(kept);
        for values in &mut self.values {
            values.truncate(kept * columns);
        }
    }

    /// As `tolerate`, for each scalar that passes the test.
    pub fn tolerate_discrepancies(
        &mut self,
        elements: &Elements<'_>,
        sides: Sides<'_>,
        test: impl Fn(Discrepancy) -> bool,
    ) {
        let discrepancies = self
            .rows()
            .flat_map(|row| self.discrepancies(row, elements, sides));
        let places = discrepancies
            .filter(|&discrepancy| test(discrepancy))
            .map(|discrepancy| self.span(discrepancy.row).start + discrepancy.column);
        self.tolerate(places.collect::<Vec<_>>());
    }
}
