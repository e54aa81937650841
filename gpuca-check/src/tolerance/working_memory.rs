//! Recognises memory by which a launch organises itself. It depends on the width and the grid by
//! design, and is no result. What the launch makes with its help is still compared.

use super::{
    Tolerance,
    difference::{Difference, Elements, Spot},
};
use crate::{
    WARP,
    frame::to_bits,
    plan::{Plan, Tickets},
    program::{OpKind, SiteId},
    race::Line,
    run::{Outcome, run},
};
use gpuca_ir::AtomicOp;
use std::{
    collections::{BTreeMap, BTreeSet},
    rc::Rc,
};

/// What a counter is in one run.
#[derive(PartialEq)]
enum Role {
    Count,
    /// It seems to count those who come. So it must in the other run.
    RollCall,
    /// Its tickets have passed an end at which threads stop taking them.
    Overshot,
}

impl<'a> Tolerance<'a, '_> {
    /// Such as the partial sums that the last block adds up: the launch reads back all that a line
    /// has stored, and some of it in another block.
    pub(super) fn excuse_handovers(&self, elements: &Elements<'_>, difference: &mut Difference) {
        if !self.program.releases() {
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
        difference.excuse_spots(elements, sides, |spot| {
            spot.lines.iter().flatten().all(|line| lines.contains(line))
        });
    }

    fn accumulates(&self, line: Line) -> bool {
        line.is_atomic
            && self.program.any(|op| {
                matches!(op, OpKind::Atomic { operator, access, .. }
                    if access.site == line.site && !matches!(operator, AtomicOp::Load | AtomicOp::Store))
            })
    }

    /// Counters that count those who come for a ticket, and not the work.
    pub(super) fn excuse_counters(&self, elements: &Elements<'_>, difference: &mut Difference) {
        let sides = self.memories(elements);
        let counter_site = |line: Option<Line>| {
            let line = line.filter(|line| line.is_atomic)?;
            self.counters()
                .contains_key(&line.site)
                .then_some(line.site)
        };
        let sites = |spot: Spot| Some([counter_site(spot.lines[0])?, counter_site(spot.lines[1])?]);
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for spot in difference
            .rows()
            .flat_map(|row| difference.spots(row, elements, sides))
        {
            if let Some(sites) = sites(spot) {
                groups.entry(sites).or_default().push(spot);
            }
        }
        groups.retain(|sites, spots| {
            let size = elements.scalars[spots[0].column].1.size() as usize;
            let mut roles = self.sides().map(|side| {
                let cell = |spot: &Spot| {
                    let last = difference.values[side][difference.span(spot.row)][spot.column];
                    Some((spot.offset, last?))
                };
                let cells = spots.iter().filter_map(cell).collect();
                self.role(
                    self.runs[side],
                    sites[side],
                    (elements.buffer, size),
                    &cells,
                )
            });
            let mut is_count = false;
            let has_overshot = roles.any(|role| {
                is_count |= role == Role::Count;
                role == Role::Overshot
            });
            has_overshot || !is_count
        });
        difference.excuse_spots(elements, sides, |spot| {
            sites(spot).is_some_and(|sites| groups.contains_key(&sites))
        });
    }

    /// `cells` has the offsets and the last values of the counters that a line adds to.
    fn role(
        &self,
        given: &Outcome<'a>,
        site: SiteId,
        (buffer, size): (usize, usize),
        cells: &BTreeMap<usize, u64>,
    ) -> Role {
        let (counter, step) = (self.counters()[&site], given.additions[site as usize].step);
        let (view, minus_one) = (self.job.buffers[buffer].view, u64::MAX >> (64 - 8 * size));
        let growth = |(&offset, &last): (&usize, &u64)| {
            last.wrapping_sub(to_bits(&view.bytes[offset - view.start..][..size])) & minus_one
        };
        // A counter may serve all runs of a run range, or one.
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
        // As finds the block that is done last.
        if [Some(1), Some(minus_one)].contains(&step)
            && (by_blocks || counter.synchronises && by_all)
        {
            return Role::RollCall;
        }

        // If every ticket is the last that was given out, a queue gives out fewer.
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
        let drained = run(self.job, self.program, plan);
        let Some(memory) = drained.buffers[buffer]
            .as_ref()
            .filter(|_| !drained.is_given_up())
        else {
            return Role::Count;
        };
        let has_changed = cells.iter().any(|(&offset, last)| {
            (0..size).any(|byte| memory.byte(offset + byte) != Some(last.to_le_bytes()[byte]))
        });
        // In an empty queue each comes once, and nothing follows from its ticket.
        let mut pairs = given
            .buffers
            .iter()
            .flatten()
            .zip(drained.buffers.iter().flatten());
        let is_empty_queue =
            counter.may_repeat && by_all && pairs.all(|(a, b)| a.suspects(b).is_empty());
        match (has_changed, drained.is_clean()) {
            (true, true) => Role::Overshot,
            // A thread that a false ticket has stopped takes no more either.
            (true, false) => Role::RollCall,
            (false, true) if is_empty_queue => Role::RollCall,
            (false, _) => Role::Count,
        }
    }
}
