//! How a thread's part of a total has come about. The parts of many threads make the same total as
//! the part of one only if each starts from the identity, and one operator is used throughout.

use super::{
    calls::Call,
    flow::Flow,
    marks::*,
    values::{Leaf, Value, field_step, roots},
    verdict::Kind,
};
use crate::{
    ir::{BinaryOp, Field, Scalar, TypeId, TypeKind},
    lower::types::Types,
};

const SUM: u8 = 1;
const PRODUCT: u8 = 2;
const OTHER_OPERATOR: u8 = 4;

const ZERO: u8 = 1;
const ONE: u8 = 2;
const OTHER_START: u8 = 4;

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Total {
    /// What turns have done to it. Picking one of two values, as for a maximum, is not noted.
    operators: u8,
    /// What it may be in a thread that has no index.
    starts: u8,
}

impl Total {
    pub const UNKNOWN: Self = Self::starting_from(OTHER_START);

    const fn starting_from(starts: u8) -> Self {
        let operators = 0;
        Self { operators, starts }
    }

    pub fn constant(ty: Option<Scalar>, bits: u64) -> Self {
        let number = match ty {
            Some(Scalar::F32) => f32::from_bits(bits as u32).into(),
            Some(Scalar::F64) => f64::from_bits(bits),
            _ => bits as f64,
        };
        Self::starting_from(match number {
            0.0 => ZERO,
            1.0 => ONE,
            _ => OTHER_START,
        })
    }

    pub fn join(self, other: Self) -> Self {
        Self {
            operators: self.operators | other.operators,
            starts: self.starts | other.starts,
        }
    }

    /// Whether it is 0 or 1, and no part of a total.
    pub fn is_identity(self) -> bool {
        self == Self::starting_from(ZERO) || self == Self::starting_from(ONE)
    }

    fn starts_from(self, identity: u8) -> bool {
        self.starts & !identity == 0
    }

    fn under(mut self, operator: u8) -> Self {
        self.operators |= operator;
        self
    }
}

fn is_part(leaf: &Leaf) -> bool {
    leaf.marks & CARRIED != 0
}

/// What the operands that are parts have in common.
fn of_parts<'a>(operands: impl IntoIterator<Item = &'a Leaf>) -> Option<Total> {
    let parts = operands.into_iter().filter(|one| is_part(one));
    parts.map(|one| one.total).reduce(Total::join)
}

/// The result of any function of the operands.
pub fn of_function<'a>(operands: impl IntoIterator<Item = &'a Leaf>, is_in_turn: bool) -> Total {
    match (of_parts(operands), is_in_turn) {
        (Some(parts), true) => parts.under(OTHER_OPERATOR),
        // The first turn does not yet know which variables it carries, so it must add no start.
        (None, true) => Total::default(),
        (parts, false) => parts.unwrap_or_default().join(Total::UNKNOWN),
    }
}

/// The result of arithmetic on numbers of the type.
pub fn of_operator(
    operator: BinaryOp,
    [left, right]: [&Leaf; 2],
    is_float: bool,
    is_in_turn: bool,
) -> Total {
    use BinaryOp::*;
    let Some(parts) = of_parts([left, right]) else {
        return of_function([], is_in_turn);
    };
    let is_one_part = is_part(left) != is_part(right);
    match (operator, is_in_turn) {
        (Add | Xor, true) if is_one_part => parts.under(SUM),
        (Subtract, true) if !is_part(right) => parts.under(SUM),
        (Multiply, true) if is_one_part => parts.under(PRODUCT),
        (And | Or, true) if parts.operators == 0 => parts,
        // Every thread adds such a term.
        (Add | Subtract, false) => left.total.join(right.total),
        // A factor can be taken out of a sum.
        (Multiply, false) if is_one_part && parts.operators == SUM => parts,
        (Divide, false) if is_float && !is_part(right) && parts.operators == SUM => parts,
        _ => of_function([left, right], is_in_turn),
    }
}

/// A comparison may ask whether a part has any terms, but its size depends on the width.
pub fn compared([left, right]: [&Leaf; 2]) -> Marks {
    let is_measured = |part: &Leaf, limit: &Leaf| {
        let zero = Total::starting_from(ZERO);
        is_part(part) && matches!(part.total.operators, SUM | PRODUCT) && limit.total != zero
    };
    when(
        is_measured(left, right) || is_measured(right, left),
        NONLINEAR,
    )
}

impl Flow<'_> {
    /// The marks of what a thread brings to an effect of this kind.
    pub fn contributed(&self, kind: Kind, ty: TypeId, value: &Value) -> Marks {
        let fits = |total: Total| match (kind, total.operators) {
            (Kind::Add | Kind::Combine, SUM) => total.starts_from(ZERO),
            (Kind::Add, _) => false,
            (Kind::Combine, PRODUCT) => total.starts_from(ONE),
            (Kind::Merge, operators) => operators == 0,
            // An author's operator may merge any state, such as a mean and a variance.
            _ => true,
        };
        let all_fit = self.parts(ty, value).iter().all(|part| fits(part.1));
        value.whole().marks | when(!all_fit, NONLINEAR)
    }

    /// Runs the operator of a `Block::reduce`, and tells whether it goes on as the turns began.
    pub fn operator_fits(&mut self, reduce: Call<'_>, value: &Value) -> bool {
        let parts = self.parts(reduce.arguments[1].ty, value);
        if parts.is_empty() {
            return true;
        }
        let Some(operator) = self.calls.operator_of(reduce) else {
            return false;
        };
        let unknown = Value::from(Leaf::pointing_to(roots::OUTSIDE, 0));
        let (mut left, mut right) = (unknown.clone(), unknown.clone());
        for (number, (path, _)) in parts.iter().enumerate() {
            *left.get_mut(path) = Leaf::of(carrier(number) | CARRIED).into();
            *right.get_mut(path) = Leaf::of(carrier(number)).into();
        }
        let (result, tested) = self.run_as_turn(operator, vec![unknown, left, right]);

        // A field that goes with the winner of another needs a second key, as both may be equal.
        let breaks_ties = (tested & CARRIERS).count_ones() > 1;
        parts.iter().enumerate().all(|(number, (path, of_turns))| {
            let (merged, own) = (result.get(path).whole(), carrier(number));
            let goes_along = merged.marks & CARRIERS & !own != 0 && tested & own == 0;
            match [of_turns.operators, merged.total.operators] {
                [0, 0] => !goes_along || breaks_ties,
                [ours, theirs] => ours == theirs || ours > PRODUCT && theirs > PRODUCT,
            }
        })
    }

    /// The numbers in the value that are parts of totals, by their paths.
    fn parts(&self, ty: TypeId, value: &Value) -> Vec<(Vec<u32>, Total)> {
        let numbers = numbers(self.calls.types, ty).into_iter();
        let part = |path: Vec<u32>| {
            let leaf = value.get(&path).whole();
            is_part(&leaf).then_some((path, leaf.total))
        };
        numbers.filter_map(part).collect()
    }
}

/// The paths to the numbers in a value of the type. A long array counts as one.
fn numbers(types: &Types, ty: TypeId) -> Vec<Vec<u32>> {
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
        TypeKind::Scalar(_) | TypeKind::Pointer(_) | TypeKind::Array(..) => return vec![Vec::new()],
    };
    let inside = |(step, ty): (u32, TypeId)| {
        (numbers(types, ty).into_iter()).map(move |on| [vec![step], on].concat())
    };
    members.into_iter().flat_map(inside).collect()
}
