//! Free functions of std.

use crate::intrinsics::{duplicate, unspecified};
use gpuca_macros::gpuca_fn;

pub use super::raw::{from_raw_parts, from_raw_parts_mut};

#[gpuca_fn(twin)]
pub fn replace<T>(place: &mut T, value: T) -> T {
    let old = duplicate(place);
    *place = value;
    old
}

#[gpuca_fn(twin)]
pub fn swap<T>(left: &mut T, right: &mut T) {
    *right = std::mem::replace(left, duplicate(right));
}

#[gpuca_fn(twin)]
pub fn take<T: Default>(place: &mut T) -> T {
    std::mem::replace(place, Default::default())
}

#[gpuca_fn(twin)]
pub fn min<T: Ord>(left: T, right: T) -> T {
    Ord::min(left, right)
}

#[gpuca_fn(twin)]
pub fn max<T: Ord>(left: T, right: T) -> T {
    Ord::max(left, right)
}

/// The size and alignment of a type with a closure in it. The lowering refuses this value, since a
/// shadow's closures are not the author's.
pub(crate) const OF_A_CLOSURE: usize = usize::MAX;

fn measured<T>(bytes: usize) -> usize {
    let name = std::any::type_name::<T>();
    // What is declared inside a closure has that in its path too.
    match name.replace("{{closure}}::", "").contains("{{closure}}") {
        true => OF_A_CLOSURE,
        false => bytes,
    }
}

#[gpuca_fn(twin)]
#[gpuca_macros::gpuca_role(Layout)]
pub fn size_of<T>() -> usize {
    on_host!(measured::<T>(std::mem::size_of::<T>()))
}

#[gpuca_fn(twin)]
#[gpuca_macros::gpuca_role(Layout)]
pub fn align_of<T>() -> usize {
    on_host!(measured::<T>(std::mem::align_of::<T>()))
}

#[gpuca_fn(twin)]
pub fn drop<T>(_: T) {}

#[gpuca_fn(twin)]
pub fn from_fn<T, const N: usize, F: FnMut(usize) -> T>(mut make: F) -> [T; N] {
    let mut array: [T; N] = unspecified();
    for index in 0..N {
        array[index] = make(index);
    }
    array
}

/// The list that `Candidates` walks: one instance of each function, and its twin's companion.
#[doc(hidden)]
#[macro_export]
macro_rules! std_functions {
    () => {
        $crate::std_functions!(
            ::core::mem::swap::<u8> => swap,
            ::core::mem::replace::<u8> => replace,
            ::core::mem::take::<u8> => take,
            ::core::cmp::min::<u8> => min,
            ::core::cmp::max::<u8> => max,
            ::core::mem::size_of::<u8> => size_of,
            ::core::mem::align_of::<u8> => align_of,
            ::core::mem::drop::<u8> => drop,
            ::core::array::from_fn::<u8, 1, fn(usize) -> u8> => from_fn,
            ::core::slice::from_raw_parts::<u8> => from_raw_parts,
            ::core::slice::from_raw_parts_mut::<u8> => from_raw_parts_mut,
        )
    };
    ($function:expr => $twin:ident, $($rest:tt)+) => {
        $crate::__private::shadow::entry($function, $crate::__private::twin::functions::$twin {}, $crate::std_functions!($($rest)+))
    };
    ($function:expr => $twin:ident,) => {
        $crate::__private::shadow::entry($function, $crate::__private::twin::functions::$twin {}, ::core::marker::PhantomData::<()>)
    };
}
