//! What the order of atomics changes, as far as experiments have shown.
//!
//! A few schedules do not move every element that some schedule could. So what is seen for one
//! element is assumed for all that the same line writes to that buffer, and for no others.

use super::difference::{Difference, Discrepancy, Elements, Sides};
use crate::race::WriteSite;
use std::{
    cell::RefCell,
    collections::{BTreeMap, BTreeSet},
};

/// By buffer index, the lines whose elements may be permuted.
#[derive(Default)]
pub struct Nondeterminism(RefCell<BTreeMap<(usize, WriteSite), OrderEffects>>);

/// What the order changes besides permuting elements.
#[derive(Default)]
struct OrderEffects {
    /// The fields whose values change.
    fields: BTreeSet<u64>,
    /// Whether the set of written elements changes.
    changes_written_set: bool,
}

impl Nondeterminism {
    /// Learns from the change that another order of threads has made.
    pub fn learn_order(&self, elements: &Elements<'_>, change: &Difference, sides: Sides<'_>) {
        let (mut known, buffer) = (self.0.borrow_mut(), elements.buffer);
        let discrepancies = |row| change.discrepancies(row, elements, sides);
        let mut rows_by_line = BTreeMap::<_, Vec<_>>::new();
        for row in change.rows() {
            let mut last = None;
            for line in discrepancies(row)
                .flat_map(|discrepancy| discrepancy.lines)
                .flatten()
            {
                known.entry((buffer, line)).or_default();
                last = Some(line);
            }
            rows_by_line.entry(last).or_default().push(row);
        }
        // Several lines may append to one list.
        let groups = rows_by_line.into_values();
        let rest: Vec<_> = groups
            .filter(|rows| !change.is_permutation(rows))
            .flatten()
            .collect();
        if change.is_permutation(&rest) {
            return;
        }
        for discrepancy in rest.into_iter().flat_map(discrepancies) {
            for line in discrepancy.lines.into_iter().flatten() {
                let effects = known.entry((buffer, line)).or_default();
                effects.fields.insert(elements.field(discrepancy.column));
                effects.changes_written_set |= discrepancy.lines.contains(&None);
            }
        }
    }

    /// Learns from the change that shifted tickets have made. An append list then has other values
    /// in its slots, whereas a work queue only skips some results.
    pub fn learn_slots(&self, elements: &Elements<'_>, change: &Difference, sides: Sides<'_>) {
        let mut known = self.0.borrow_mut();
        for discrepancy in change
            .rows()
            .flat_map(|row| change.discrepancies(row, elements, sides))
        {
            if let [Some(line), Some(_)] = discrepancy.lines {
                known.entry((elements.buffer, line)).or_default();
            }
        }
    }

    /// Removes from a difference what is known to be nondeterministic.
    pub fn tolerate(&self, elements: &Elements<'_>, difference: &mut Difference, sides: Sides<'_>) {
        self.tolerate_permutation(elements, difference, sides);
        difference.tolerate_discrepancies(elements, sides, |discrepancy| {
            let is_on_one_side = sides[1].is_some() && discrepancy.lines.contains(&None);
            self.allows(elements, discrepancy, |effects| {
                effects.fields.contains(&elements.field(discrepancy.column))
                    && (effects.changes_written_set || !is_on_one_side)
            })
        });
        self.tolerate_permutation(elements, difference, sides);
    }

    fn tolerate_permutation(
        &self,
        elements: &Elements<'_>,
        difference: &mut Difference,
        sides: Sides<'_>,
    ) {
        let rows = self.movable_rows(elements, difference, sides);
        if difference.is_permutation(&rows) {
            let columns = difference.columns();
            difference.tolerate(
                rows.into_iter()
                    .flat_map(|row| row * columns..(row + 1) * columns),
            );
        }
    }

    /// The rows whose elements may be permuted.
    pub fn movable_rows(
        &self,
        elements: &Elements<'_>,
        difference: &Difference,
        sides: Sides<'_>,
    ) -> Vec<usize> {
        let is_movable = |&row: &usize| {
            let mut discrepancies = difference.discrepancies(row, elements, sides);
            discrepancies.any(|discrepancy| self.allows(elements, discrepancy, |_| true))
        };
        difference.rows().filter(is_movable).collect()
    }

    fn allows(
        &self,
        elements: &Elements<'_>,
        discrepancy: Discrepancy,
        test: impl Fn(&OrderEffects) -> bool,
    ) -> bool {
        // Then only rustc's build has written it, on any line.
        let is_unknown = discrepancy.lines == [None; 2];
        self.0.borrow().iter().any(|(&(buffer, line), effects)| {
            buffer == elements.buffer
                && (is_unknown || discrepancy.lines.contains(&Some(line)))
                && test(effects)
        })
    }
}
