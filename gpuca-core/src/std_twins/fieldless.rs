//! The comparisons of an enum without data. A derive cannot see whether they are derived too, but
//! the host can try each on every pair of variants.

use super::host::*;
use crate::{
    describe::{Shape, Typed},
    intrinsics::{discriminant, duplicate},
};
use gpuca_macros::gpuca_fn;
use std::{
    any::{Any, TypeId},
    cmp::Ordering,
    collections::BTreeMap,
    sync::{Mutex, PoisonError},
};

pub trait Fieldless: Typed + Sized + 'static {
    const VARIANTS: &'static [Self];

    /// The variant of that number, for a type that may not be `Copy`.
    fn variant(number: usize) -> Self {
        let value = Self::gpuca_variants(&mut 0).swap_remove(number);
        value.expect("a variant without data has a sample")
    }

    fn number(&self) -> usize {
        let mut words = Vec::new();
        self.gpuca_flatten(&mut words);
        words[0] as usize
    }
}

/// A constant must be `'static`, so each table is leaked once, keyed by the type of `fill`.
fn kept<R: Sync + 'static, F: FnOnce() -> Vec<R> + 'static>(fill: F) -> &'static [R] {
    static TABLES: Mutex<BTreeMap<TypeId, &'static (dyn Any + Sync)>> = Mutex::new(BTreeMap::new());
    let table = fill();
    let mut tables = TABLES.lock().unwrap_or_else(PoisonError::into_inner);
    let kept: &dyn Any = *tables
        .entry(TypeId::of::<F>())
        .or_insert_with(|| Box::leak(Box::new(table)));
    kept.downcast_ref::<Vec<R>>()
        .expect("a function has one type of result")
}

/// The numbers of two variants, row by row.
fn pairs<E: Fieldless>() -> impl Iterator<Item = (usize, usize)> {
    let count = E::VARIANTS.len();
    (0..count * count).map(move |pair| (pair / count, pair % count))
}

/// The host's answer for each pair. Empty if it compares the variants as their discriminants.
fn answers<E: Fieldless, R: HostPartialEq + Sync + 'static>(
    compare: impl Fn(&E, &E) -> R + 'static,
    plain: fn(&i128, &i128) -> R,
) -> &'static [R] {
    kept(move || {
        let Shape::Enum(shapes, ..) = E::gpuca_shape() else {
            unreachable!("only an enum is `Fieldless`")
        };
        let answer = |(left, right)| compare(&E::VARIANTS[left], &E::VARIANTS[right]);
        let is_plain = |(left, right): (usize, usize)| {
            answer((left, right)) == plain(&shapes[left].1, &shapes[right].1)
        };
        let pairs = || pairs::<E>();
        match pairs().all(is_plain) {
            true => Vec::new(),
            false => pairs().map(answer).collect(),
        }
    })
}

/// The number of the variant that the host chooses from each pair. Empty if `plain` does the same.
fn choices<E: Fieldless>(
    choose: impl Fn(E, E) -> E + 'static,
    plain: fn(E, E) -> E,
) -> &'static [usize] {
    kept(move || {
        let table = |choose: &dyn Fn(E, E) -> E| -> Vec<_> {
            let choice = |(left, right)| choose(E::variant(left), E::variant(right)).number();
            pairs::<E>().map(choice).collect()
        };
        Some(table(&choose))
            .filter(|own| *own != table(&plain))
            .unwrap_or_default()
    })
}

/// The same for `clamp`, by the value and then the pair of limits. It may panic at limits in the
/// wrong order, so it is not asked about those.
fn clamped<E: Fieldless + HostOrd>() -> &'static [usize] {
    kept(|| {
        let table = |clamp: fn(E, E, E) -> E| -> Vec<_> {
            let row = |value| {
                pairs::<E>().map(
                    move |(min, max)| match E::VARIANTS[min] <= E::VARIANTS[max] {
                        true => clamp(E::variant(value), E::variant(min), E::variant(max)).number(),
                        false => value,
                    },
                )
            };
            (0..E::VARIANTS.len()).flat_map(row).collect()
        };
        let plain = |value, min, max| match () {
            _ if value < min => min,
            _ if value > max => max,
            _ => value,
        };
        Some(table(E::clamp))
            .filter(|own| *own != table(plain))
            .unwrap_or_default()
    })
}

#[gpuca_fn(twin)]
fn number_of<E: Fieldless>(value: &E) -> usize {
    let is_it = |variant: &E| discriminant(variant) == discriminant(value);
    E::VARIANTS.iter().position(is_it).unwrap_or(0)
}

#[gpuca_fn(twin)]
fn pair_number<E: Fieldless>(left: &E, right: &E) -> usize {
    number_of(left) * E::VARIANTS.len() + number_of(right)
}

macro_rules! comparisons {
    ($($host:ident $twin:ident $compare:ident -> $result:ty;)*) => {$(
        #[gpuca_fn(twin)]
        pub fn $compare<E: Fieldless + $host>(left: &E, right: &E) -> $result {
            if on_host!(answers::<E, _>($host::$compare, $host::$compare).is_empty()) {
                std::cmp::$twin::$compare(&discriminant(left), &discriminant(right))
            } else {
                on_host!(answers::<E, _>($host::$compare, $host::$compare))[pair_number(left, right)]
            }
        }
    )*};
}
comparisons! {
    HostPartialEq PartialEq eq -> bool;
    HostPartialEq PartialEq ne -> bool;
    HostPartialOrd PartialOrd partial_cmp -> Option<Ordering>;
    HostPartialOrd PartialOrd lt -> bool;
    HostPartialOrd PartialOrd le -> bool;
    HostPartialOrd PartialOrd gt -> bool;
    HostPartialOrd PartialOrd ge -> bool;
    HostOrd Ord cmp -> Ordering;
}

macro_rules! extremes {
    ($($choose:ident: |$left:ident, $right:ident| $if_less:ident $otherwise:ident;)*) => {$(
        #[gpuca_fn(twin)]
        pub fn $choose<E: Fieldless + HostOrd>($left: E, $right: E) -> E {
            if on_host!(choices(E::$choose, |$left, $right| if $right < $left { $if_less } else { $otherwise }).is_empty()) {
                if lt(&$right, &$left) { $if_less } else { $otherwise }
            } else {
                let table = on_host!(choices(E::$choose, |$left, $right| if $right < $left { $if_less } else { $otherwise }));
                duplicate(&E::VARIANTS[table[pair_number(&$left, &$right)]])
            }
        }
    )*};
}
extremes! {
    max: |left, right| left right;
    min: |left, right| right left;
}

#[gpuca_fn(twin)]
pub fn clamp<E: Fieldless + HostOrd>(value: E, min: E, max: E) -> E {
    assert!(le(&min, &max), "assertion failed: min <= max");
    if !on_host!(clamped::<E>().is_empty()) {
        let pairs = E::VARIANTS.len() * E::VARIANTS.len();
        let position = number_of(&value) * pairs + pair_number(&min, &max);
        duplicate(&E::VARIANTS[on_host!(clamped::<E>())[position]])
    } else if lt(&value, &min) {
        min
    } else if gt(&value, &max) {
        max
    } else {
        value
    }
}
