//! The methods that see a slice as arrays.

use super::raw::{first, split};
use gpuca_macros::gpuca_fn;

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
