//! The methods that see a slice as arrays, and arrays as a slice.

use crate::intrinsics::slice_at;
use gpuca_macros::gpuca_fn;

/// The caller gives the results their mutability.
#[gpuca_fn(twin)]
fn split<T, const N: usize>(slice: &[T]) -> (&mut [[T; N]], &mut [T]) {
    assert!(N != 0, "chunk size must be non-zero");
    let (start, count) = (slice.as_ptr().cast_mut(), slice.len() / N);
    unsafe {
        (
            slice_at(start as *mut [T; N], count),
            slice_at(start.add(count * N), slice.len() % N),
        )
    }
}

#[gpuca_fn(twin)]
fn first<T, const N: usize>(slice: &[T]) -> Option<&mut [T; N]> {
    if slice.len() < N {
        return None;
    }
    Some(unsafe { &mut *(slice.as_ptr().cast_mut() as *mut [T; N]) })
}

#[gpuca_fn(extend = ChunkMethods)]
impl<T> [T] {
    fn as_chunks<const N: usize>(&self) -> (&[[T; N]], &[T]) {
        let (chunks, rest) = split::<T, N>(self);
        (&*chunks, &*rest)
    }
    fn as_chunks_mut<const N: usize>(&mut self) -> (&mut [[T; N]], &mut [T]) {
        split::<T, N>(self)
    }
    fn first_chunk<const N: usize>(&self) -> Option<&[T; N]> {
        Some(&*first::<T, N>(self)?)
    }
    fn first_chunk_mut<const N: usize>(&mut self) -> Option<&mut [T; N]> {
        first::<T, N>(self)
    }
}

#[gpuca_fn(extend = FlattenMethods)]
impl<T, const N: usize> [[T; N]] {
    fn as_flattened(&self) -> &[T] {
        unsafe { slice_at(self.as_ptr().cast_mut() as *mut T, self.len() * N) }
    }
    fn as_flattened_mut(&mut self) -> &mut [T] {
        unsafe { slice_at(self.as_mut_ptr() as *mut T, self.len() * N) }
    }
}
