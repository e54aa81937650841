//! What experiments have shown the order of atomics to change.
//!
//! A few orders do not change every element that some order could. So what one element shows holds
//! for all that the same line writes to that buffer, and for no other.

use super::difference::{Difference, Elements, Sides, Spot};
use crate::race::Line;
use std::{
    cell::RefCell,
    collections::{BTreeMap, BTreeSet},
};

/// The lines whose elements may change places, by the index of the buffer.
#[derive(Default)]
pub struct Openness(RefCell<BTreeMap<(usize, Line), Freedom>>);

/// What else the order changes.
#[derive(Default)]
struct Freedom {
    /// The fields whose very values change.
    fields: BTreeSet<u64>,
    /// Which elements are written at all.
    has_open_extent: bool,
}

impl Openness {
    /// Learns from the change that another order of threads has made.
    pub fn learn_order(&self, elements: &Elements<'_>, change: &Difference, sides: Sides<'_>) {
        let (mut known, buffer) = (self.0.borrow_mut(), elements.buffer);
        let spots = |row| change.spots(row, elements, sides);
        let mut rows_by_line = BTreeMap::<_, Vec<_>>::new();
        for row in change.rows() {
            let mut last = None;
            for line in spots(row).flat_map(|spot| spot.lines).flatten() {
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
        for spot in rest.into_iter().flat_map(spots) {
            for line in spot.lines.into_iter().flatten() {
                let freedom = known.entry((buffer, line)).or_default();
                freedom.fields.insert(elements.field(spot.column));
                freedom.has_open_extent |= spot.lines.contains(&None);
            }
        }
    }

    /// Learns from the change that other tickets have made. A list then has other values in its
    /// slots, whereas the results of a work queue are only fewer.
    pub fn learn_slots(&self, elements: &Elements<'_>, change: &Difference, sides: Sides<'_>) {
        let mut known = self.0.borrow_mut();
        for spot in change
            .rows()
            .flat_map(|row| change.spots(row, elements, sides))
        {
            if let [Some(line), Some(_)] = spot.lines {
                known.entry((elements.buffer, line)).or_default();
            }
        }
    }

    /// Takes out of a difference what is known to be open.
    pub fn excuse(&self, elements: &Elements<'_>, difference: &mut Difference, sides: Sides<'_>) {
        self.excuse_permutation(elements, difference, sides);
        difference.excuse_spots(elements, sides, |spot| {
            let is_on_one_side = sides[1].is_some() && spot.lines.contains(&None);
            self.allows(elements, spot, |freedom| {
                freedom.fields.contains(&elements.field(spot.column))
                    && (freedom.has_open_extent || !is_on_one_side)
            })
        });
        self.excuse_permutation(elements, difference, sides);
    }

    fn excuse_permutation(
        &self,
        elements: &Elements<'_>,
        difference: &mut Difference,
        sides: Sides<'_>,
    ) {
        let rows = self.movable_rows(elements, difference, sides);
        if difference.is_permutation(&rows) {
            let columns = difference.columns();
            difference.excuse(
                rows.into_iter()
                    .flat_map(|row| row * columns..(row + 1) * columns),
            );
        }
    }

    /// The rows whose elements may change places.
    pub fn movable_rows(
        &self,
        elements: &Elements<'_>,
        difference: &Difference,
        sides: Sides<'_>,
    ) -> Vec<usize> {
        let is_movable = |&row: &usize| {
            let mut spots = difference.spots(row, elements, sides);
            spots.any(|spot| self.allows(elements, spot, |_| true))
        };
        difference.rows().filter(is_movable).collect()
    }

    fn allows(&self, elements: &Elements<'_>, spot: Spot, test: impl Fn(&Freedom) -> bool) -> bool {
        // Then only rustc's build has written it, on any line.
        let is_unknown = spot.lines == [None; 2];
        self.0.borrow().iter().any(|(&(buffer, line), freedom)| {
            buffer == elements.buffer
                && (is_unknown || spot.lines.contains(&Some(line)))
                && test(freedom)
        })
    }
}
