//! Writable memory during one run: copies of the pages that it touches, with their access history.
//!
//! The allocation itself does not change, so a launch can run several times, and each run costs
//! only in proportion to what it touches.

use super::{View, bits};
use crate::{
    frame,
    race::{AccessHistory, Cells, Conflict, HappensBefore, Kind, Stamp, Writer},
};
use std::ops::Range;

const PAGE_BYTES: usize = 512;

/// Offsets are those of the allocation.
pub struct Overlay<'a> {
    /// Without bytes, everything starts as unwritten zeros.
    base: View<'a>,
    /// From the page of `base.start` on: 0, or 1 more than an index into `pages`.
    table: Vec<u32>,
    pages: Vec<Page>,
    /// The cells of discarded pages, kept to reuse their allocations.
    spare_cells: Vec<Cells>,
    pub history: AccessHistory,
    /// The bytes of all accesses so far.
    traffic: usize,
}

struct Page {
    start: usize,
    bytes: [u8; PAGE_BYTES],
    written: [u64; PAGE_BYTES / 64],
    changed: bool,
    cells: Cells,
    /// Kept after the cells are dropped: the offsets at which the last writer changes.
    writers: Box<[(u16, Option<Writer>)]>,
}

/// Doubled, since the vector of pages grows by doubling.
const PAGE_COST: usize = 2 * size_of::<Page>();

/// The new contents of a part of a view.
pub struct Change {
    /// From the start of the view.
    pub offset: usize,
    pub bytes: Vec<u8>,
    /// Which of them are written, from the bit `origin` on.
    pub written: [u64; PAGE_BYTES / 64],
    pub origin: usize,
}

impl<'a> Overlay<'a> {
    pub fn new(base: View<'a>, bytes: usize, history: AccessHistory) -> Self {
        Self {
            base,
            table: vec![0; bytes / PAGE_BYTES + 2],
            pages: Vec::new(),
            spare_cells: Vec::new(),
            history,
            traffic: 0,
        }
    }

    /// What a new one takes for a base of so many bytes.
    pub fn table_bytes(bytes: usize) -> usize {
        bytes / PAGE_BYTES * size_of::<u32>()
    }

    /// Goes back to the base.
    pub fn reset(&mut self) {
        while let Some(Page { start, cells, .. }) = self.pages.pop() {
            let entry = self.entry(start);
            self.table[entry] = 0;
            self.spare_cells.push(cells);
        }
        self.history.reset();
    }

    /// Frees what only a running kernel needs.
    pub fn drop_history(&mut self, keeps_writers: bool) {
        let history = std::mem::take(&mut self.history);
        for page in &mut self.pages {
            let cells = std::mem::take(&mut page.cells);
            if keeps_writers && page.changed {
                page.writers = history.writers(&cells);
                self.history.cell_bytes += size_of_val(&*page.writers);
            }
        }
    }

    /// The memory that it holds.
    pub fn footprint(&self) -> usize {
        size_of_val(&*self.table) + self.pages.len() * PAGE_COST + self.history.footprint()
    }

    /// Extrapolates how much more it will hold at the end of the run, when its pages are also kept
    /// during the next run. The arguments are the fractions of the launch's blocks and threads that
    /// have started.
    pub fn likely_growth(&self, [blocks, threads]: [f64; 2]) -> usize {
        let pages = self.pages.len().max(1) as f64;
        // The threads of a block may share their pages, or each have its own.
        let if_dense = (self.traffic / PAGE_BYTES) as f64 / threads;
        let at_end = if_dense.min(pages / threads).max(pages / blocks);
        let at_end = at_end.min(self.table.len() as f64);
        let each = PAGE_COST as f64 + self.history.footprint() as f64 / pages;
        ((at_end - pages) * each + at_end * PAGE_COST as f64) as usize
    }

    #[inline(always)]
    fn entry(&self, offset: usize) -> usize {
        offset / PAGE_BYTES - self.base.start / PAGE_BYTES
    }

    fn page(&self, offset: usize) -> Option<&Page> {
        let index = self.table[self.entry(offset)].checked_sub(1)?;
        Some(&self.pages[index as usize])
    }

    #[inline(always)]
    fn touch(&mut self, offset: usize) -> usize {
        match self.table[self.entry(offset)].checked_sub(1) {
            Some(index) => index as usize,
            None => self.add_page(offset - offset % PAGE_BYTES),
        }
    }

    /// The part of a page that is within the base.
    fn overlap(&self, start: usize) -> Range<usize> {
        let base_end = self.base.start + self.base.bytes.len();
        start.max(self.base.start)..(start + PAGE_BYTES).min(base_end)
    }

    #[cold]
    fn add_page(&mut self, start: usize) -> usize {
        let mut cells = self.spare_cells.pop().unwrap_or_default();
        cells.clear();
        let mut page = Page {
            start,
            bytes: [0; _],
            written: [0; _],
            changed: false,
            cells,
            writers: Box::default(),
        };
        self.history.growth += PAGE_COST;
        let overlap = self.overlap(start);
        if !overlap.is_empty() {
            let bytes = &self.base.bytes[overlap.start - self.base.start..][..overlap.len()];
            page.bytes[overlap.start - start..][..bytes.len()].copy_from_slice(bytes);
            for (word, base) in page
                .written
                .iter_mut()
                .zip(&self.base.written[start / 64..])
            {
                *word = *base;
            }
        }
        let entry = self.entry(start);
        self.pages.push(page);
        self.table[entry] = self.pages.len() as u32;
        self.pages.len() - 1
    }

    /// Records an access, and moves its bytes out of or into `value` as its kind says. Gives
    /// whether all of them had been written before.
    #[inline(always)]
    pub fn access(
        &mut self,
        offset: usize,
        value: &mut [u8],
        (kind, stamp): (Kind, Stamp),
        order: &HappensBefore,
        conflicts: &mut Vec<Conflict>,
    ) -> bool {
        let (mut done, mut was_written) = (0, true);
        self.traffic += value.len();
        while done < value.len() {
            let index = self.touch(offset + done);
            let page = &mut self.pages[index];
            let start = (offset + done) % PAGE_BYTES;
            let part = start..(start + value.len() - done).min(PAGE_BYTES);
            let value = &mut value[done..done + part.len()];
            done += part.len();

            let cells = page
                .cells
                .covering(part.clone(), PAGE_BYTES, &mut self.history);
            for (cell_offset, cell) in cells {
                let offset = page.start + cell_offset;
                self.history
                    .record(cell, offset, (kind, stamp), order, conflicts);
            }
            if kind == Kind::Write {
                frame::copy(&mut page.bytes[part.clone()], value);
                bits::set(&mut page.written, part);
                page.changed = true;
            } else {
                frame::copy(value, &page.bytes[part.clone()]);
                was_written &= bits::all(&page.written, part);
            }
        }
        was_written
    }

    /// Writes within one page, or marks it unwritten, and records no access.
    pub fn overwrite(&mut self, offset: usize, value: &[u8], is_written: bool) {
        let index = self.touch(offset);
        let page = &mut self.pages[index];
        let part = offset % PAGE_BYTES..offset % PAGE_BYTES + value.len();
        frame::copy(&mut page.bytes[part.clone()], value);
        match is_written {
            true => bits::set(&mut page.written, part),
            false => bits::clear(&mut page.written, part),
        }
        page.changed = true;
    }

    /// `None` if the byte is unwritten.
    pub fn byte(&self, offset: usize) -> Option<u8> {
        let (bytes, written, index, bit) = match self.page(offset) {
            Some(page) => {
                let index = offset - page.start;
                (&page.bytes[..], &page.written[..], index, index)
            }
            None => {
                let index = offset - self.base.start;
                (self.base.bytes, self.base.written, index, offset)
            }
        };
        let byte = *bytes.get(index)?;
        bits::all(written, bit..bit + 1).then_some(byte)
    }

    /// The last write of the run to a byte, unless the access history has been dropped.
    pub fn last_write(&self, offset: usize) -> Option<Stamp> {
        let cells = &self.page(offset)?.cells;
        self.history.last_write(cells, offset % PAGE_BYTES)
    }

    /// Who last wrote a byte, if the writers were kept.
    pub fn writer(&self, offset: usize) -> Option<Writer> {
        let writers = &self.page(offset)?.writers;
        let after = writers.partition_point(|&(start, _)| start as usize <= offset % PAGE_BYTES);
        writers[after.checked_sub(1)?].1
    }

    pub fn writers(&self) -> impl Iterator<Item = Writer> {
        let spans = self.pages.iter().flat_map(|page| &page.writers);
        spans.filter_map(|&(_, writer)| writer)
    }

    /// The parts of the base, in order, outside which two runs surely agree.
    pub fn differing_pages(&self, other: &Self) -> Vec<Range<usize>> {
        let changed = self.pages.iter().chain(&other.pages);
        let changed = changed.filter(|page| page.changed);
        let mut starts: Vec<_> = changed.map(|page| page.start).collect();
        starts.sort_unstable();
        starts.dedup();
        starts.retain(|&start| match (self.page(start), other.page(start)) {
            (Some(a), Some(b)) => a.bytes != b.bytes || a.written != b.written,
            _ => true,
        });
        starts.iter().map(|&start| self.overlap(start)).collect()
    }

    /// The parts of the base, in order, outside which it holds the same bytes as `other`.
    pub fn pages_differing_from(&self, other: &[u8]) -> Vec<Range<usize>> {
        let View { start, bytes, .. } = self.base;
        let starts = (start - start % PAGE_BYTES..start + bytes.len()).step_by(PAGE_BYTES);
        let differs = |part: &Range<usize>| {
            let in_base = part.start - start..part.end - start;
            let own = match self.page(part.start) {
                Some(page) => &page.bytes[part.start - page.start..part.end - page.start],
                None => &bytes[in_base.clone()],
            };
            *own != other[in_base]
        };
        starts
            .map(|start| self.overlap(start))
            .filter(differs)
            .collect()
    }

    pub fn changes(&self) -> Vec<Change> {
        let changed = self.pages.iter().filter(|page| page.changed);
        let changes = changed.map(|page| {
            let overlap = self.overlap(page.start);
            let part = overlap.start - page.start..overlap.end - page.start;
            Change {
                offset: overlap.start - self.base.start,
                bytes: page.bytes[part.clone()].to_vec(),
                written: page.written,
                origin: part.start,
            }
        });
        changes.collect()
    }
}
