//! Addresses as numbers, for the library's tests of alignment.

use gpuca_macros::gpuca_fn;

/// Unlike `addr`, it takes a pointer into a table too. So only its low bits mean something, and
/// whether it is near null.
#[gpuca_fn]
#[inline(always)]
pub fn address_bits<T>(pointer: *const T) -> usize {
    pointer as usize
}
