//! Wide accesses, prefetching, and views of memory as another type.
//!
//! They work in kernels and on the host. A GPU moves up to 16 bytes with one access:
//! [`load_wide`] and [`store_wide`] do so at any index, and [`wide_chunks`] in a loop.

use crate::{DeviceType, Plain, gpuca_fn};
use gpuca_core::__private::address_bits;
use gpuca_core::intrinsics;
use std::slice::{from_raw_parts, from_raw_parts_mut};

/// The widest access of a GPU, in bytes.
const WIDE: usize = 16;

/// An array that is aligned to 16 bytes, so that a GPU copies it 16 bytes at a time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, DeviceType)]
#[repr(C, align(16))]
pub struct Wide<T, const N: usize>(pub [T; N]);

/// Reads the `N` elements from `start` on.
///
/// It takes 16 bytes at a time if their size and their address are multiples of 16, and single
/// elements otherwise. Buffers and dynamic shared memory start at such an address.
///
/// ```
/// let [a, b] = gpuca::memory::load_wide(&[1.0, 2.0, 3.0, 4.0], 2);
/// assert_eq!(a + b, 7.0);
/// ```
///
/// # Panics
///
/// If they reach past the end.
#[gpuca_fn]
#[inline(always)]
#[track_caller]
pub fn load_wide<T: DeviceType, const N: usize>(slice: &[T], start: usize) -> [T; N] {
    let first = slice[start..][..N].as_ptr();
    if is_wide::<T, N>(first) {
        // SAFETY: the elements exist and are aligned, and the wrapper adds no padding to them.
        unsafe { *(first as *const Wide<T, N>) }.0
    } else {
        // SAFETY: the elements exist.
        unsafe { *(first as *const [T; N]) }
    }
}

/// Writes the `N` elements from `start` on, as [`load_wide`] reads them.
///
/// ```
/// let mut numbers = [0; 5];
/// gpuca::memory::store_wide(&mut numbers, 1, [7; 4]);
/// assert_eq!(numbers, [0, 7, 7, 7, 7]);
/// ```
///
/// # Panics
///
/// If they reach past the end.
#[gpuca_fn]
#[inline(always)]
#[track_caller]
pub fn store_wide<T: DeviceType, const N: usize>(slice: &mut [T], start: usize, values: [T; N]) {
    let first = slice[start..][..N].as_mut_ptr();
    if is_wide::<T, N>(first) {
        // SAFETY: as in `load_wide`.
        unsafe { *(first as *mut Wide<T, N>) = Wide(values) }
    } else {
        // SAFETY: as in `load_wide`.
        unsafe { *(first as *mut [T; N]) = values }
    }
}

/// Splits a slice into chunks of `N` and the rest, as `as_chunks` does. Unless a chunk's size and
/// the slice's address are multiples of 16, all of it is the rest.
///
/// A loop over the chunks tests the alignment once, where [`load_wide`] would each time.
///
/// ```
/// use gpuca::memory::{Wide, wide_chunks};
///
/// let Wide(numbers) = &Wide([1_u64, 2, 3]);
/// assert_eq!(wide_chunks(numbers), (&[Wide([1, 2])][..], &[3][..]));
/// assert_eq!(wide_chunks::<u64, 2>(&numbers[1..]), (&[][..], &[2, 3][..]));
/// ```
#[gpuca_fn]
#[inline(always)]
pub fn wide_chunks<T: DeviceType, const N: usize>(slice: &[T]) -> (&[Wide<T, N>], &[T]) {
    let (first, count) = locate_chunks::<T, N>(slice.as_ptr(), slice.len());
    // SAFETY: the pointer is aligned and not null. Any chunks are in the slice, as in `load_wide`.
    (unsafe { from_raw_parts(first, count) }, &slice[count * N..])
}

/// As [`wide_chunks`], for writing.
#[gpuca_fn]
#[inline(always)]
pub fn wide_chunks_mut<T: DeviceType, const N: usize>(
    slice: &mut [T],
) -> (&mut [Wide<T, N>], &mut [T]) {
    let (length, start) = (slice.len(), slice.as_mut_ptr());
    let (first, count) = locate_chunks::<T, N>(start.cast_const(), length);
    // SAFETY: as in `wide_chunks`.
    let chunks = unsafe { from_raw_parts_mut(first.cast_mut(), count) };
    // SAFETY: these are the slice's elements after the chunks.
    let rest = unsafe { from_raw_parts_mut(start.add(count * N), length - count * N) };
    (chunks, rest)
}

/// The first chunk and their number. The pointer is the slice's, moved down to an aligned address
/// other than null. Selecting between two pointers would lose the address space, and make a GPU's
/// accesses generic.
#[gpuca_fn]
#[inline(always)]
fn locate_chunks<T, const N: usize>(first: *const T, length: usize) -> (*const Wide<T, N>, usize) {
    let count = if is_wide::<T, N>(first) {
        length / N
    } else {
        0
    };
    let least = if address_bits(first) < WIDE { WIDE } else { 0 };
    let moved = first
        .cast::<u8>()
        .wrapping_add(least.wrapping_sub(address_bits(first) % WIDE));
    (moved.cast::<Wide<T, N>>(), count)
}

/// Whether `N` elements from there on suit wide accesses.
#[gpuca_fn]
#[inline(always)]
fn is_wide<T, const N: usize>(first: *const T) -> bool {
    let bytes = size_of::<[T; N]>();
    bytes > 0 && bytes.is_multiple_of(WIDE) && address_bits(first).is_multiple_of(WIDE)
}

/// Tells a GPU that some block will soon read this element, so that it brings the 128 bytes
/// around it into its L2 cache. It changes no result, and an index past the end does nothing.
///
/// It pays in a kernel that waits between its loads, for a barrier or for other blocks. Data that
/// is fetched more than a few MiB ahead of its use is evicted again. The CPU ignores the hint.
///
/// ```
/// use gpuca::{memory::prefetch, prelude::*};
///
/// #[gpuca_fn]
/// fn start_of_tile(input: &[f32], tile: usize) -> f32 {
///     prefetch(input, (tile + 50) * 1024);
///     input[tile * 1024]
/// }
///
/// assert_eq!(start_of_tile(&[2.0], 0), 2.0);
/// ```
#[gpuca_fn]
#[inline(always)]
pub fn prefetch<T: DeviceType>(slice: &[T], index: usize) {
    if index < slice.len() {
        intrinsics::prefetch(&slice[index] as *const T);
    }
}

/// The same bytes as elements of another type. Bytes after the last whole element are left out.
///
/// `T` must have no padding, which is checked when the program is built.
///
/// ```
/// assert_eq!(gpuca::memory::view::<f32, u32>(&[1.0]), [0x3F80_0000]);
/// ```
///
/// ```compile_fail,E0080
/// gpuca::memory::view::<(u8, u32), u8>(&[(1, 2)]);
/// ```
///
/// # Panics
///
/// If the slice is not aligned for `U`.
#[gpuca_fn]
#[inline(always)]
#[track_caller]
pub fn view<T: Plain, U: Plain>(slice: &[T]) -> &[U] {
    let start = slice.as_ptr();
    let length = viewed_length::<T, U>(start, slice.len());
    // SAFETY: the elements are aligned and lie in the slice. Without padding all their bytes are
    // initialised, and any bytes are a `U`.
    unsafe { from_raw_parts(start as *const U, length) }
}

/// As [`view`], for writing. Neither type may have padding.
///
/// ```
/// let mut floats = [0.0_f32];
/// gpuca::memory::view_mut::<f32, u32>(&mut floats)[0] = 0x3F80_0000;
/// assert_eq!(floats, [1.0]);
/// ```
///
/// ```compile_fail,E0080
/// gpuca::memory::view_mut::<u64, (u8, u32)>(&mut [1]);
/// ```
///
/// # Panics
///
/// If the slice is not aligned for `U`.
#[gpuca_fn]
#[inline(always)]
#[track_caller]
pub fn view_mut<T: Plain, U: Plain>(slice: &mut [T]) -> &mut [U] {
    let _ = Unpadded::<U>::SIZE;
    let length = viewed_length::<T, U>(slice.as_ptr(), slice.len());
    // SAFETY: as in `view`, and the same holds from `U` to `T`.
    unsafe { from_raw_parts_mut(slice.as_mut_ptr() as *mut U, length) }
}

#[gpuca_fn]
#[inline(always)]
#[track_caller]
fn viewed_length<T: Plain, U: Plain>(start: *const T, length: usize) -> usize {
    let alignment = align_of::<U>();
    assert!(
        address_bits(start).is_multiple_of(alignment),
        "the slice is not aligned to the {alignment} bytes that its view needs"
    );
    length * Unpadded::<T>::SIZE / size_of::<U>()
}

struct Unpadded<T>(T);

impl<T: Plain> Unpadded<T> {
    const SIZE: usize = {
        assert!(!T::PADDED, "a view would expose this type's padding");
        size_of::<T>()
    };
}
