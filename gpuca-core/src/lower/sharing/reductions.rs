//! Judges whether a collective or an atomic goes on with a total as the threads' loops began it.

use super::{
    calls::Call,
    flow::Flow,
    marks::{CARRIED, Marks, NONLINEAR, when},
    totals::{
        Operators, PICK, RIGHT, TURNS_INDEX, Total, UNTRACED, is_intricate, is_part, is_plain,
    },
    values::{Leaf, Value, field_step, roots},
};
use crate::lower::types::Types;
use gpuca_ir::{Field, Scalar, TypeId, TypeKind};

/// A number that is a thread's part of a total.
struct Part {
    path: Vec<u32>,
    total: Total,
    is_flag: bool,
}

impl Flow<'_> {
    /// The marks of what a thread brings to a total with this operator, or with an author's.
    pub fn contributed(&self, operator: Option<Operators>, ty: TypeId, value: &Value) -> Marks {
        let fits = |part: &Part| {
            let own = part.total.operators;
            // An author's operator may merge any state, such as a mean and a variance.
            operator.is_none_or(|operator| operator == own)
                && (!is_plain(own) || part.total.starts_from_identity())
        };
        value.whole().marks | when(!self.parts(ty, value).iter().all(fits), NONLINEAR)
    }

    /// The same for a collective that takes an operator.
    pub fn combined(&mut self, collective: Call<'_>, value: &Value) -> Marks {
        // Within a loop over a share, any use of a part tells the width.
        let misfits = self.shares == 0 && !self.operator_fits(collective, value);
        self.contributed(None, collective.arguments[1].ty, value) | when(misfits, NONLINEAR)
    }

    /// Runs the operator of a reduction or a scan, and tells whether it is that of the turns.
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
            for (operand, marks, shift) in [(&mut left, CARRIED, 0), (&mut right, 0, RIGHT)] {
                let mut leaf = Leaf::of(marks);
                leaf.total.sources = field << shift;
                *operand.get_mut(&part.path) = leaf.into();
            }
        }
        self.met.set(0);
        let result = self.run_as_turn(operator, vec![unknown, left, right]);

        // What goes along with the winner of a key needs a second key, as two may be equal.
        let picked =
            || numbered().filter(|(_, part)| part.total.operators == PICK && !part.is_flag);
        let is_place = |part: &Part| part.total.sources & TURNS_INDEX != 0;
        let (keys, others): (Vec<_>, Vec<_>) =
            picked().partition(|one| self.met.get() & one.0 != 0);
        let has_place = |fields: &[(_, &Part)]| fields.iter().any(|(_, part)| is_place(part));
        let breaks_ties =
            others.is_empty() || keys.len() > 1 && (has_place(&keys) || !has_place(&others));
        breaks_ties
            && parts.iter().all(|part| {
                let both =
                    [part.total, result.get(&part.path).whole().total].map(|total| total.operators);
                both[0] == both[1] || both.into_iter().all(is_intricate)
            })
    }

    fn parts(&self, ty: TypeId, value: &Value) -> Vec<Part> {
        let part = |(path, ty): (Vec<u32>, TypeId)| {
            let leaf = value.get(&path).whole();
            let (total, is_flag) = (
                leaf.total,
                self.calls.types[ty].scalar() == Some(Scalar::Bool),
            );
            (is_part(&leaf) && total.operators & UNTRACED == 0).then_some(Part {
                path,
                total,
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
