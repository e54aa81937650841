//! Recognises memory that only coordinates a launch: counters, and partial results that blocks
//! exchange. It depends on the width and the grid by design, so it is not compared. The results
//! that are computed from it are.

use super::{
    Tolerance,
    difference::{Difference, Discrepancy, Elements},
};
use crate::{
    WARP,
    frame::to_bits,
    op::{OpKind, SiteId},
    plan::{Plan, Tickets},
    race::WriteSite,
    run::{Outcome, run},
};
use gpuca_ir::AtomicOp;
use std::{
    collections::{BTreeMap, BTreeSet},
    rc::Rc,
};

/// What an atomic counter counts in one run.
#[derive(PartialEq)]
enum Counted {
    Work,
    /// The threads, warps or blocks that reach it. The other run must agree that it is no result.
    Arrivals,
    /// A work queue's tickets, some of which were taken past the end.
    QueueTickets,
}

impl<'a> Tolerance<'a, '_> {
    /// Tolerates partial results, such as the sums that the last block adds up. The launch reads
    /// back all that their line has stored, and some of it in another block.
    pub(super) fn tolerate_partial_results(
        &self,
        elements: &Elements<'_>,
        difference: &mut Difference,
    ) {
        if !self.executable.lowered.releases() {
            return;
        }
        let sides = self.memories(elements);
        let writers = || {
            sides
                .into_iter()
                .flatten()
                .flat_map(|memory| memory.writers())
        };
        let handed_over = writers().filter(|writer| writer.is_read_by_another_block);
        let mut lines: BTreeSet<_> = handed_over.map(|writer| writer.line).collect();
        for unread in writers().filter(|writer| !writer.is_read) {
            lines.remove(&unread.line);
        }
        lines.retain(|&line| !self.accumulates(line));
        difference.tolerate_discrepancies(elements, sides, |discrepancy| {
            discrepancy
                .lines
                .iter()
                .flatten()
                .all(|line| lines.contains(line))
        });
    }

    fn accumulates(&self, line: WriteSite) -> bool {
        line.is_atomic
            && self.executable.lowered.any(|op| {
                matches!(op, OpKind::Atomic { operator, access, .. }
                    if access.site == line.site && !matches!(operator, AtomicOp::Load | AtomicOp::Store))
            })
    }

    /// Tolerates counters whose final value depends on how many threads take tickets, and not only
    /// on the work.
    pub(super) fn tolerate_counters(&self, elements: &Elements<'_>, difference: &mut Difference) {
        let sides = self.memories(elements);
        let counter_site = |line: Option<WriteSite>| {
            let line = line.filter(|line| line.is_atomic)?;
            self.counters()
                .contains_key(&line.site)
                .then_some(line.site)
        };
        let sites = |discrepancy: Discrepancy| {
            Some([
                counter_site(discrepancy.lines[0])?,
                counter_site(discrepancy.lines[1])?,
            ])
        };
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for discrepancy in difference
            .rows()
            .flat_map(|row| difference.discrepancies(row, elements, sides))
        {
            if let Some(sites) = sites(discrepancy) {
                groups.entry(sites).or_default().push(discrepancy);
            }
        }
        groups.retain(|sites, discrepancies| {
            let size = elements.scalars[discrepancies[0].column].1.size() as usize;
            let mut counts = self.sides().map(|side| {
                let cell = |discrepancy: &Discrepancy| {
                    let last = difference.values[side][difference.span(discrepancy.row)]
                        [discrepancy.column];
                    Some((discrepancy.offset, last?))
                };
                let cells = discrepancies.iter().filter_map(cell).collect();
                self.counted(
                    self.runs[side],
                    sites[side],
                    (elements.buffer, size),
                    &cells,
                )
            });
            let mut is_count = false;
            let has_overshot = counts.any(|counted| {
                is_count |= counted == Counted::Work;
                counted == Counted::QueueTickets
            });
            has_overshot || !is_count
        });
        difference.tolerate_discrepancies(elements, sides, |discrepancy| {
            sites(discrepancy).is_some_and(|sites| groups.contains_key(&sites))
        });
    }

    /// `cells` has the offsets and the last values of the counters that a line adds to.
    fn counted(
        &self,
        given: &Outcome<'a>,
        site: SiteId,
        (buffer, size): (usize, usize),
        cells: &BTreeMap<usize, u64>,
    ) -> Counted {
        let (counter, step) = (self.counters()[&site], given.additions[site as usize].step);
        let (view, minus_one) = (self.job.buffers[buffer].view, u64::MAX >> (64 - 8 * size));
        let growth = |(&offset, &last): (&usize, &u64)| {
            last.wrapping_sub(to_bits(&view.bytes[offset - view.start..][..size])) & minus_one
        };
        // A counter may serve the whole run range, or one index of it.
        let each_block_adds = |times: usize| {
            let in_all = times * given.plan.blocks();
            let totals = [in_all, in_all / given.plan.runs.len()];
            let totals = totals.map(|count| Some(step?.wrapping_mul(count as u64) & minus_one));
            cells
                .iter()
                .all(|cell| totals.contains(&Some(growth(cell))))
        };
        let (width, by_blocks) = (given.plan.width(), each_block_adds(1));
        let by_all = by_blocks || each_block_adds(width.div_ceil(WARP)) || each_block_adds(width);
        // As in the idiom that finds the last block to finish.
        if [Some(1), Some(minus_one)].contains(&step)
            && (by_blocks || counter.synchronises && by_all)
        {
            return Counted::Arrivals;
        }

        // Experiment: every ticket is the last one that was given out. A queue's threads then stop
        // early, so its counter changes. A count of items does not.
        let last_tickets = cells.iter().map(|cell @ (&offset, last)| {
            let has_fallen = growth(cell) > minus_one / 2;
            (
                offset,
                last.wrapping_add_signed(if has_fallen { 1 } else { -1 }),
            )
        });
        let plan = Plan {
            tickets: Tickets::Fixed(buffer, Rc::new(last_tickets.collect())),
            ..given.variation()
        };
        let drained = run(self.job, self.executable, plan);
        let Some(memory) = drained.buffers[buffer]
            .as_ref()
            .filter(|_| !drained.is_abandoned())
        else {
            return Counted::Work;
        };
        let has_changed = cells.iter().any(|(&offset, last)| {
            (0..size).any(|byte| memory.byte(offset + byte) != Some(last.to_le_bytes()[byte]))
        });
        // If the queue is empty, each taker adds once, and its ticket affects no result.
        let mut pairs = given
            .buffers
            .iter()
            .flatten()
            .zip(drained.buffers.iter().flatten());
        let is_empty_queue =
            counter.may_repeat && by_all && pairs.all(|(a, b)| a.differing_pages(b).is_empty());
        match (has_changed, drained.is_clean()) {
            (true, true) => Counted::QueueTickets,
            // The counter may only have changed because a fake ticket made a thread fault.
            (true, false) => Counted::Arrivals,
            (false, true) if is_empty_queue => Counted::Arrivals,
            (false, _) => Counted::Work,
        }
    }
}
