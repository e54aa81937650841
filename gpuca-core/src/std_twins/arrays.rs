//! The methods of arrays that slices lack.

use crate::intrinsics::duplicate;
use gpuca_macros::gpuca_fn;
use std::array::from_fn;

#[gpuca_fn(extend = ArrayMethods)]
impl<T, const N: usize> [T; N] {
    fn as_slice(&self) -> &[T] {
        self
    }
    fn as_mut_slice(&mut self) -> &mut [T] {
        self
    }
    fn each_ref(&self) -> [&T; N] {
        from_fn(|index| &self[index])
    }
    fn map<F: FnMut(T) -> U, U>(self, mut change: F) -> [U; N] {
        from_fn(|index| change(duplicate(&self[index])))
    }
}
