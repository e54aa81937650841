//! Reading one member of an archive as a column.

use std::fmt::Display;
use std::io::Read;

use crc32fast::Hasher;
use rayon::prelude::*;
use zip::{CompressionMethod, ZipArchive};

use super::MAX_ENTRIES;
use super::element::{Element, Stored};
use super::header::Header;
use super::shared_file::SharedFile;
use crate::huge_pages::on_huge_pages;
use crate::{Error, Result};

/// Deflate cannot expand its input by more than this.
const MAX_EXPANSION: u64 = 1032;
/// Few enough that they are still in the cache when they are summed and converted.
const ENTRIES_PER_READ: usize = 1 << 15;
const ENTRIES_PER_THREAD: usize = 1 << 20;

/// Reads the member at `position`. An error names the column, but not the file.
pub(super) fn read<T: Element>(
    file: &SharedFile,
    mut archive: ZipArchive<SharedFile>,
    position: usize,
    name: &str,
) -> Result<Vec<T>> {
    let mut member = archive
        .by_index(position)
        .map_err(|error| damaged(name, error))?;
    let (Header { stored, entries }, header) =
        Header::read(&mut member).map_err(|text| problem(name, text))?;

    let is_plain = member.compression() == CompressionMethod::Stored;
    let expansion = if is_plain { 1 } else { MAX_EXPANSION };
    let packed = member.compressed_size().min(file.size);
    let held = member.size().min(packed.saturating_mul(expansion));
    let held = held.saturating_sub(header.len() as u64);
    let mut values = room_for(entries, held / stored.size as u64).map_err(|e| problem(name, e))?;

    let column = Column { name, stored };
    let goes_on = match member.data_start().filter(|_| is_plain) {
        Some(start) if held == entries * stored.size as u64 => {
            let mut sum = Hasher::new();
            sum.update(&header);
            sum.combine(&column.fill_in_parallel(
                &mut values,
                file,
                start + header.len() as u64,
            )?);
            if sum.finalize() != member.crc32() {
                return Err(damaged(name, "its checksum is wrong"));
            }
            false
        }
        _ => {
            column.fill(&mut values, 0, &mut member, |_| ())?;
            // The archive compares the checksum once the member has been read to its end.
            member.read(&mut [0]).map_err(|e| damaged(name, e))? > 0
        }
    };
    if goes_on {
        let text = format_args!("holds more than the {entries} entries that it claims");
        return Err(problem(name, text));
    }
    Ok(values)
}

/// The memory is not touched, so a file that only claims to be large costs nothing.
fn room_for<T: Element>(entries: u64, held: u64) -> Result<Vec<T>, String> {
    if entries > held {
        Err(format!(
            "claims {entries} entries, but the file holds at most {held}"
        ))
    } else if entries > MAX_ENTRIES as u64 {
        Err(format!(
            "has {entries} entries, expected at most {MAX_ENTRIES}"
        ))
    } else {
        bytemuck::allocation::try_zeroed_vec(entries as usize)
            .map(on_huge_pages)
            .map_err(|()| format!("has {entries} entries, which do not fit in memory"))
    }
}

fn problem(name: &str, text: impl Display) -> Error {
    Error::Input(format!("column {name} {text}"))
}

fn damaged(name: &str, reason: impl Display) -> Error {
    problem(name, format_args!("cannot be read: {reason}"))
}

struct Column<'a> {
    name: &'a str,
    stored: Stored,
}

impl Column<'_> {
    /// Reads entries that lie uncompressed from `start` on, and gives their checksum.
    fn fill_in_parallel<T: Element>(
        &self,
        values: &mut [T],
        file: &SharedFile,
        start: u64,
    ) -> Result<Hasher> {
        let fill = |(piece, values)| {
            let (first, mut sum) = (piece * ENTRIES_PER_THREAD, Hasher::new());
            let mut source = file.at(start + first as u64 * self.stored.size as u64);
            self.fill(values, first, &mut source, |bytes| sum.update(bytes))?;
            Ok(sum)
        };
        let pieces = values.par_chunks_mut(ENTRIES_PER_THREAD).enumerate();
        let mut whole = Hasher::new();
        for sum in pieces.map(fill).collect::<Vec<Result<_>>>() {
            whole.combine(&sum?);
        }
        Ok(whole)
    }

    /// Reads the entries from `first` on, and shows `observe` their bytes as they are stored.
    fn fill<T: Element>(
        &self,
        values: &mut [T],
        first: usize,
        source: &mut impl Read,
        mut observe: impl FnMut(&[u8]),
    ) -> Result<()> {
        let Self { name, stored } = *self;
        let mut read = |bytes: &mut [u8]| {
            source.read_exact(bytes).map_err(|e| damaged(name, e))?;
            observe(bytes);
            Ok::<_, Error>(())
        };
        let mut bytes = Vec::new();
        let firsts = (first..).step_by(ENTRIES_PER_READ);
        for (first, values) in firsts.zip(values.chunks_mut(ENTRIES_PER_READ)) {
            if stored == Stored::of::<T>() {
                read(bytemuck::cast_slice_mut(values))?;
                if let Some(i) = values.iter().position(|value| value.is_nan()) {
                    return Err(Error::bad_entry(name, first + i, "NaN", T::expected()));
                }
                continue;
            }
            bytes.resize(values.len() * stored.size, 0);
            read(&mut bytes)?;
            let numbers = bytes.chunks_exact(stored.size).map(|b| stored.decode(b));
            for (i, (value, number)) in (first..).zip(values.iter_mut().zip(numbers)) {
                *value = T::from_number(number)
                    .ok_or_else(|| Error::bad_entry(name, i, number, T::expected()))?;
            }
        }
        Ok(())
    }
}
