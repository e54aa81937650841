//! The comparisons of tuples.

use crate::describe::{Typed, for_each_tuple};
use gpuca_macros::gpuca_fn;
use std::cmp::Ordering::{self, Equal, Greater, Less};

/// `<` and its kin ask `partial_cmp` of each part but the last, and their own operator of that.
macro_rules! tuple_order {
    ([]) => {
        #[gpuca_fn(twin)]
        impl PartialOrd for () {
            fn partial_cmp(&self, _: &Self) -> Option<Ordering> { Some(Equal) }
        }
    };
    ([$($part:ident $index:tt)*] $last_part:ident $last:tt) => {
        tuple_order!(@operators [$($part $index)*] $last_part $last: lt < Less, le <= Less, gt > Greater, ge >= Greater);
    };
    ([$($done:tt)*] $part:ident $index:tt $($rest:tt)+) => {
        tuple_order!([$($done)* $part $index] $($rest)+);
    };
    (@operators $parts:tt $last_part:ident $last:tt: $($method:ident $operator:tt $wanted:ident),*) => {
        tuple_order!(@implement $parts $last_part $last {$(
            fn $method(&self, other: &Self) -> bool {
                match self.twin_order_before_last(other) {
                    Some(Equal) => self.$last $operator other.$last,
                    order => matches!(order, Some($wanted)),
                }
            }
        )*});
    };
    (@implement [$($part:ident $index:tt)*] $last_part:ident $last:tt { $($operators:tt)* }) => {
        #[gpuca_fn(twin)]
        impl<$($part: PartialOrd,)* $last_part: PartialOrd> Tuple for ($($part,)* $last_part,) {
            fn twin_order_before_last(&self, other: &Self) -> Option<Ordering> {
                $(if let unequal @ (None | Some(Less | Greater)) = PartialOrd::partial_cmp(&self.$index, &other.$index) {
                    return unequal;
                })*
                Some(Equal)
            }
        }

        #[gpuca_fn(twin)]
        impl<$($part: PartialOrd,)* $last_part: PartialOrd> PartialOrd for ($($part,)* $last_part,) {
            fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
                match self.twin_order_before_last(other) {
                    Some(Equal) => PartialOrd::partial_cmp(&self.$last, &other.$last),
                    order => order,
                }
            }

            $($operators)*
        }
    };
}

#[gpuca_fn(twin)]
trait Tuple: Typed + Sized {
    fn twin_order_before_last(&self, other: &Self) -> Option<Ordering>;
}

macro_rules! tuple {
    ($($part:ident $index:tt)*) => {
        #[gpuca_fn(twin)]
        impl<$($part: PartialEq),*> PartialEq for ($($part,)*) {
            fn eq(&self, other: &Self) -> bool { true $(&& self.$index == other.$index)* }
            fn ne(&self, other: &Self) -> bool { false $(|| self.$index != other.$index)* }
        }

        tuple_order!([] $($part $index)*);

        #[gpuca_fn(twin)]
        impl<$($part: Ord),*> Ord for ($($part,)*) {
            const IS_BUILTIN: bool = true $(&& $part::IS_BUILTIN)*;

            fn cmp(&self, other: &Self) -> Ordering {
                $(if let unequal @ (Less | Greater) = Ord::cmp(&self.$index, &other.$index) {
                    return unequal;
                })*
                Equal
            }
        }
    };
}
for_each_tuple!(tuple);
