//! Measures how far rounding can move the values of a difference.

use super::{
    Tolerance,
    difference::{Difference, Elements, distance},
};
use crate::plan::Perturbation;
use gpuca_ir::evaluate::float;

impl Tolerance<'_, '_> {
    /// Removes the differences that rounding explains. The elements of the `movable` rows may have
    /// been permuted.
    pub(super) fn tolerate_rounding(
        &self,
        elements: &Elements<'_>,
        difference: &mut Difference,
        movable: &[usize],
    ) {
        if difference.is_empty() {
            return;
        }
        let mut noise = vec![0.0; difference.values[0].len()];
        let mut explained = Vec::new();
        for (side, outcome) in self.perturbed() {
            let memories =
                [self.runs[side], outcome].map(|run| run.buffers[elements.buffer].as_ref());
            let ([Some(before), Some(after)], true) = (memories, outcome.is_clean()) else {
                continue;
            };
            let chooses = matches!(outcome.plan.perturbation, Perturbation::Choices(_));
            for (row, &index) in difference.indices.iter().enumerate() {
                let [before, after] = [before, after].map(|memory| elements.read(memory, &[index]));
                for (column, noise) in noise[difference.span(row)].iter_mut().enumerate() {
                    let scalar = elements.scalars[column].1;
                    if scalar.is_float() || chooses || !self.rounds_alike {
                        *noise = distance(scalar, before[column], after[column]).max(*noise);
                    }
                }
            }
            let pairs = difference.pairs(elements).zip(&noise);
            explained = pairs
                .map(|((scalar, a, b), &noise)| distance(scalar, a, b) <= noise)
                .collect();
            if is_noisy_permutation(elements, difference, movable, &noise) {
                for &row in movable {
                    explained[difference.span(row)].fill(true);
                }
            }
            if !explained.contains(&false) {
                break;
            }
        }
        difference.tolerate((0..explained.len()).filter(|&at| explained[at]));
    }
}

/// Elements that are both rounded and permuted cannot be matched one by one. But if no value has
/// moved by more than some bound, the sorted columns differ by no more than that bound.
fn is_noisy_permutation(
    elements: &Elements<'_>,
    difference: &Difference,
    rows: &[usize],
    noise: &[f64],
) -> bool {
    let places = |column| {
        rows.iter()
            .map(move |&row| difference.span(row).start + column)
    };
    let columns = 0..elements.scalars.len();
    let most: Vec<_> = columns
        .map(|column| places(column).map(|at| noise[at]).fold(0.0, f64::max))
        .collect();
    most.iter().any(|&most| most > 0.0)
        && most.iter().enumerate().all(|(column, &most)| {
            let scalar = elements.scalars[column].1;
            let number =
                |bits: Option<u64>| bits.and_then(|bits| float(scalar, bits)).unwrap_or(0.0);
            let [first, second] = difference.values.each_ref().map(|values| {
                let mut values: Vec<_> = places(column).map(|at| values[at]).collect();
                values.sort_unstable_by(|&a, &b| number(a).total_cmp(&number(b)).then(a.cmp(&b)));
                values
            });
            first
                .into_iter()
                .zip(second)
                .all(|(a, b)| distance(scalar, a, b) <= most)
        })
}
