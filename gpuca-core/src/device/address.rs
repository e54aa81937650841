//! Addresses as numbers, for the library's tests of alignment.

use gpuca_macros::gpuca_fn;

/// Unlike `addr`, it also takes a pointer into a constant, which has no unique address on a device.
/// So it is good only for testing alignment, and whether the address is near null.
#[gpuca_fn]
#[inline(always)]
pub fn address_bits<T>(pointer: *const T) -> usize {
    pointer as usize
}
