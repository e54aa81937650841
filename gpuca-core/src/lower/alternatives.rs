//! The order in which a guard is tried on the alternatives of or-patterns.

use super::outline::Outline;
use crate::describe::{Fact, Shape};
use gpuca_outline::{Head, Node, keyword};

/// Every way to choose one alternative of each or-pattern, in the order that Rust tries them.
pub fn choices(pattern: &Node) -> Vec<Vec<(&Node, &Node)>> {
    if pattern.head == Head::Or {
        let each = pattern.children.iter().flat_map(|case| {
            choices(case)
                .into_iter()
                .map(move |inner| [vec![(pattern, case)], inner].concat())
        });
        return each.collect();
    }
    pattern
        .children
        .iter()
        .map(choices)
        .fold(vec![Vec::new()], |before, own| {
            before
                .iter()
                .flat_map(|before| own.iter().map(|own| [&before[..], own].concat()))
                .collect()
        })
}

/// Whether rustc tries the alternatives in the order of [`choices`], or the order is unobservable.
/// rustc goes from left to right only within tuples. The order matters only if two or-patterns each
/// have overlapping alternatives. One that binds nothing only repeats the guard, which matters if
/// the guard has effects.
pub fn has_known_order(pattern: &Node, guard: &Node, outline: &Outline) -> bool {
    let (mut overlapping, mut has_effects) = (Vec::new(), false);
    find_overlapping(pattern, outline, true, &mut overlapping);
    guard.each(&mut |part| {
        has_effects |= !outline.callees(part).is_empty()
            || matches!(
                part.head,
                Head::Assign
                    | Head::Unpack
                    | Head::Update
                    | Head::Call
                    | Head::Method
                    | Head::Invoke
                    | Head::Print
                    | Head::Eprint
            );
    });
    overlapping.retain(|(or, _)| has_effects || binds(or));
    overlapping.len() < 2
        || overlapping.iter().all(|&(_, in_tuples)| in_tuples)
        || !overlapping.iter().any(|(or, _)| binds(or))
}

fn find_overlapping<'n>(
    pattern: &'n Node,
    outline: &Outline,
    in_tuples: bool,
    found: &mut Vec<(&'n Node, bool)>,
) {
    let cases = &pattern.children;
    if pattern.head == Head::Or && cases.len() > 1 {
        let overlaps = |(number, case): (usize, &Node)| {
            let mut later = cases[number + 1..].iter();
            later.any(|other| !are_disjoint(case, other, outline))
        };
        found.extend(
            cases
                .iter()
                .enumerate()
                .any(overlaps)
                .then_some((pattern, in_tuples)),
        );
    }
    let is_tuple = matches!(pattern.parts(), (Head::Positions, [name, ..]) if name.is_absent());
    for part in cases {
        find_overlapping(
            part,
            outline,
            in_tuples && (is_tuple || pattern.head == Head::Or),
            found,
        );
    }
}

fn binds(pattern: &Node) -> bool {
    matches!(pattern.head, Head::Bind | Head::BindRef | Head::BindValue)
        || pattern.children.iter().any(binds)
}

/// Whether it is certain that no value matches both patterns.
fn are_disjoint(one: &Node, other: &Node, outline: &Outline) -> bool {
    let variant = |name: &Node| match outline.fact(name.children.first().unwrap_or(name)) {
        Some(Fact::Constructor(_, variant)) => variant().map(Ok),
        Some(Fact::Braced(_, candidates)) => <[u32; 1]>::try_from(candidates())
            .ok()
            .map(|[only]| Ok(only)),
        _ => Some(Err(name.text)),
    };
    let constant = |value: &Node| match (value.parts(), value.children.first()) {
        // Compared as `f32`, since different literals may round to one, and 0.0 equals -0.0.
        ((Head::Number, [text, _]), _) => text.text.parse::<f32>().ok().map(Err),
        (_, Some(slot)) if let Some(Fact::Constant(ty, flatten)) = outline.fact(slot) => {
            let mut words = Vec::new();
            flatten(&mut words);
            let is_integer = matches!(ty.0().shape, Shape::Scalar(scalar) if !scalar.is_float());
            let unsigned = |word| {
                if !is_integer && (word == 1 << 31 || word == 1 << 63) {
                    0
                } else {
                    word
                }
            };
            Some(Ok(Vec::from_iter(words.into_iter().map(unsigned))))
        }
        _ => None,
    };
    let any_part = |ones: &[Node], others: &[Node]| {
        let has_rest = ones.iter().chain(others).any(|part| part.is(keyword::REST));
        let mut pairs = ones.iter().zip(others);
        !has_rest && pairs.any(|(one, other)| are_disjoint(one, other, outline))
    };
    if let (Some(one), Some(other)) = (interval(one), interval(other)) {
        return one.1 < other.0 || other.1 < one.0;
    }
    match (one.parts(), other.parts()) {
        ((Head::Equal, [one]), (Head::Equal, [other])) => differ(constant(one), constant(other)),
        (
            (head @ (Head::Positions | Head::Fields), [name, ones @ ..]),
            (kind @ (Head::Positions | Head::Fields), [other, others @ ..]),
        ) => {
            differ(variant(name), variant(other))
                || (head == Head::Positions && kind == head && any_part(ones, others))
        }
        ((Head::Deref, ones), (Head::Deref, others)) => any_part(ones, others),
        _ => false,
    }
}

/// The least and the greatest integer that a pattern of literals matches.
fn interval(pattern: &Node) -> Option<(i128, i128)> {
    let number = |end: &Node, open: i128| match end.parts() {
        (Head::Number, [text, _]) => text.text.parse().ok(),
        _ => end.is_absent().then_some(open),
    };
    let (low, high, gap) = match pattern.parts() {
        (Head::Equal, [value]) => (value, value, 0),
        (Head::UpTo, [low, high]) => (low, high, 0),
        (Head::Until, [low, high]) => (low, high, 1),
        _ => return None,
    };
    Some((number(low, i128::MIN)?, number(high, i128::MAX)? - gap))
}

/// Whether both are known, in the same representation, and differ.
fn differ<A: PartialEq, B: PartialEq>(
    one: Option<Result<A, B>>,
    other: Option<Result<A, B>>,
) -> bool {
    matches!((one, other), (Some(one), Some(other)) if one.is_ok() == other.is_ok() && one != other)
}
