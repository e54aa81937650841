//! Checks that a collective or an atomic combines the threads' partial results with the operator
//! that accumulated them.

use super::{
    accumulators::{
        Accumulator, ITERATION_INDEX, Operators, RIGHT, SELECT, UNTRACED, has_identity, is_mixed,
        is_partial,
    },
    analysis::Analysis,
    calls::Call,
    taint::{CARRIED, NONLINEAR, Taint, when},
    values::{Leaf, Value, field_step, roots},
};
use crate::lower::types::Types;
use gpuca_ir::{Field, Scalar, TypeId, TypeKind};

/// A scalar that is a thread's partial result.
struct Partial {
    path: Vec<u32>,
    accumulator: Accumulator,
    is_flag: bool,
}

impl Analysis<'_> {
    /// The taint of a thread's operand to a reduction by this operator. `None` is an author's
    /// operator.
    pub fn contributed(&self, operator: Option<Operators>, ty: TypeId, value: &Value) -> Taint {
        let fits = |part: &Partial| {
            let own = part.accumulator.operators;
            // An author's operator may merge any state, such as a mean and a variance.
            operator.is_none_or(|operator| operator == own)
                && (!has_identity(own) || part.accumulator.starts_from_identity())
        };
        value.whole().taint | when(!self.parts(ty, value).iter().all(fits), NONLINEAR)
    }

    /// The same for a collective that takes an operator.
    pub fn combined(&mut self, collective: Call<'_>, value: &Value) -> Taint {
        // Within a loop over a share, any use of a partial result already observes the width.
        let misfits = self.shares == 0 && !self.operator_fits(collective, value);
        self.contributed(None, collective.arguments[1].ty, value) | when(misfits, NONLINEAR)
    }

    /// Runs the operator of a reduction or a scan, and tells whether it matches the loop's.
    fn operator_fits(&mut self, collective: Call<'_>, value: &Value) -> bool {
        let parts = self.parts(collective.arguments[1].ty, value);
        if parts.is_empty() {
            return true;
        }
        let Some(operator) = self.calls.operator_of(collective) else {
            return false;
        };
        let unknown = Value::from(Leaf::pointing_to(roots::OUTSIDE, 0));
        let (mut left, mut right) = (unknown.clone(), unknown.clone());
        let fields = (0..).map(|number| 1 << (number % RIGHT));
        let numbered = || fields.clone().zip(&parts);
        for (field, part) in numbered() {
            for (operand, taint, shift) in [(&mut left, CARRIED, 0), (&mut right, 0, RIGHT)] {
                let mut leaf = Leaf::of(taint);
                leaf.accumulator.sources = field << shift;
                *operand.get_mut(&part.path) = leaf.into();
            }
        }
        self.combined_fields.set(0);
        let result = self.run_as_iteration(operator, vec![unknown, left, right]);

        // As in an arg-min, a field that follows the winning key needs a second key to break ties.
        let picked =
            || numbered().filter(|(_, part)| part.accumulator.operators == SELECT && !part.is_flag);
        let is_place = |part: &Partial| part.accumulator.sources & ITERATION_INDEX != 0;
        let (keys, others): (Vec<_>, Vec<_>) =
            picked().partition(|one| self.combined_fields.get() & one.0 != 0);
        let has_place = |fields: &[(_, &Partial)]| fields.iter().any(|(_, part)| is_place(part));
        let breaks_ties =
            others.is_empty() || keys.len() > 1 && (has_place(&keys) || !has_place(&others));
        breaks_ties
            && parts.iter().all(|part| {
                let both = [part.accumulator, result.get(&part.path).whole().accumulator]
                    .map(|accumulator| accumulator.operators);
                both[0] == both[1] || both.into_iter().all(is_mixed)
            })
    }

    fn parts(&self, ty: TypeId, value: &Value) -> Vec<Partial> {
        let part = |(path, ty): (Vec<u32>, TypeId)| {
            let leaf = value.get(&path).whole();
            let (accumulator, is_flag) = (
                leaf.accumulator,
                self.calls.types[ty].scalar() == Some(Scalar::Bool),
            );
            (is_partial(&leaf) && accumulator.operators & UNTRACED == 0).then_some(Partial {
                path,
                accumulator,
                is_flag,
            })
        };
        numbers(self.calls.types, ty)
            .into_iter()
            .filter_map(part)
            .collect()
    }
}

/// The numbers in a value of the type, with their paths. A long array counts as one.
fn numbers(types: &Types, ty: TypeId) -> Vec<(Vec<u32>, TypeId)> {
    let of_variant = |variant: u32, fields: &[Field]| {
        let fields = (0..).zip(fields);
        Vec::from_iter(fields.map(|(number, field)| (field_step(variant, number), field.ty)))
    };
    let members = match &types[ty].kind {
        TypeKind::Struct(fields) => of_variant(0, fields),
        TypeKind::Array(element, len @ ..=16) => {
            (0..*len as u32).map(|at| (at, *element)).collect()
        }
        TypeKind::Enum { variants, .. } => ((0..).zip(variants))
            .flat_map(|(number, variant)| of_variant(number, &variant.fields))
            .collect(),
        TypeKind::Scalar(_) | TypeKind::Pointer(_) | TypeKind::Array(..) => {
            return vec![(Vec::new(), ty)];
        }
    };
    let inside = |(step, ty): (u32, TypeId)| {
        (numbers(types, ty).into_iter()).map(move |(on, ty)| ([vec![step], on].concat(), ty))
    };
    members.into_iter().flat_map(inside).collect()
}
