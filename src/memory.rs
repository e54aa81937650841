//! Wide accesses, and views of memory as another type. They work in kernels and on the host.

use crate::{DeviceType, Plain, gpuca_fn};
use gpuca_core::intrinsics;
use std::slice::{from_raw_parts, from_raw_parts_mut};

/// The widest access of a GPU, in bytes.
const WIDE: usize = 16;

/// Copying one takes wide accesses.
#[derive(Clone, Copy, DeviceType)]
#[repr(C, align(16))]
pub(crate) struct Aligned<T, const N: usize>(pub [T; N]);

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
        unsafe { *(first as *const Aligned<T, N>) }.0
    } else {
        // SAFETY: the elements exist.
        unsafe { *(first as *const [T; N]) }
    }
}

/// Writes the `N` elements from `start` on, as [`load_wide`] reads them.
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
        unsafe { *(first as *mut Aligned<T, N>) = Aligned(values) }
    } else {
        // SAFETY: as in `load_wide`.
        unsafe { *(first as *mut [T; N]) = values }
    }
}

/// The whole chunks of `N` at the start of a slice for which [`is_wide`] holds. A loop over them
/// tests the alignment once, where [`load_wide`] would each time.
#[gpuca_fn]
#[inline(always)]
pub(crate) fn wide_chunks<T: DeviceType, const N: usize>(slice: &[T]) -> &[Aligned<T, N>] {
    let first = slice.as_ptr();
    assert!(is_wide::<T, N>(first));
    // SAFETY: as in `load_wide`.
    unsafe { from_raw_parts(first as *const Aligned<T, N>, slice.len() / N) }
}

/// As [`wide_chunks`], for writing.
#[gpuca_fn]
#[inline(always)]
pub(crate) fn wide_chunks_mut<T: DeviceType, const N: usize>(
    slice: &mut [T],
) -> &mut [Aligned<T, N>] {
    let first = slice.as_mut_ptr();
    assert!(is_wide::<T, N>(first));
    // SAFETY: as in `load_wide`.
    unsafe { from_raw_parts_mut(first as *mut Aligned<T, N>, slice.len() / N) }
}

/// Whether `N` elements from there on suit wide accesses.
#[gpuca_fn]
#[inline(always)]
pub(crate) fn is_wide<T, const N: usize>(first: *const T) -> bool {
    size_of::<[T; N]>().is_multiple_of(WIDE) && (first as usize).is_multiple_of(WIDE)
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
        (start as usize).is_multiple_of(alignment),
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
