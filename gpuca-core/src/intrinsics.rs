//! The IR's primitives, for device-only code in this crate. Each names what it is lowered to.
//! The host never calls them.

#![allow(unsafe_code)]

use crate::describe::{Plain, Typed};
use gpuca_macros::gpuca_fn;

macro_rules! intrinsics {
    ($($(#[$attribute:meta])* [$($signature:tt)*] = $intrinsic:ident $(($($operation:tt)*))?;)*) => {$(
        $(#[$attribute])*
        #[gpuca_fn]
        #[allow(unused_variables, clippy::missing_safety_doc)]
        pub $($signature)* { intrinsic!($intrinsic $(($($operation)*))?) }
    )*};
}

/// Marks the start of dynamic shared memory.
#[derive(gpuca_macros::DeviceType)]
#[repr(align(16))]
pub struct DynamicShared;

/// The orderings of the atomic intrinsics.
#[allow(missing_docs)]
pub mod ordering {
    pub const RELAXED: u8 = 0;
    pub const ACQUIRE: u8 = 1;
    pub const RELEASE: u8 = 2;
    pub const ACQUIRE_RELEASE: u8 = 3;
}

// An `axis`, an `ordering` and an unroll `count` must be a literal or a constant at the call.
intrinsics! {
    /// The thread's index in its block.
    [fn thread_index(axis: u8) -> u32] = Axis(Builtin::ThreadIndex);
    /// The threads of a block.
    [fn block_size(axis: u8) -> u32] = Axis(Builtin::BlockSize);
    /// The block's index in the grid.
    [fn block_index(axis: u8) -> u32] = Axis(Builtin::BlockIndex);
    /// The blocks of the grid.
    [fn grid_size(axis: u8) -> u32] = Axis(Builtin::GridSize);
    /// Which index of the run range the block serves.
    [fn run_index() -> u32] = Value(Builtin::RunIndex);
    /// The size of the block's dynamic shared memory.
    [fn dynamic_shared_bytes() -> u32] = Value(Builtin::DynamicSharedBytes);
    /// The start of the block's dynamic shared memory, aligned to 16 bytes.
    [fn dynamic_shared<T: Typed>() -> *mut T] = DynamicShared;
    /// A `T` in shared memory. All calls in a kernel with one type give the same address.
    [fn shared_scratch<T: Typed>() -> *mut T] = SharedScratch;
    /// A value that nothing has written yet.
    [fn unspecified<T: Typed>() -> T] = Unspecified;

    /// Waits for the block.
    [fn barrier()] = Sync(SyncOp::Barrier);
    /// Waits for the block, and counts its threads that pass `true`.
    [fn barrier_count(vote: bool) -> u32] = Sync(SyncOp::BarrierCount);
    /// Waits for the warp.
    [fn warp_barrier()] = Sync(SyncOp::WarpBarrier);
    /// The value of another lane, for any type without pointers. Shuffles it 32 bits at a time.
    [fn shuffle<T: Typed>(value: T, lane: u32) -> T] = Shuffle;
    /// The lanes that pass `true`.
    [fn ballot(vote: bool) -> u32] = Sync(SyncOp::Ballot);
    /// One iteration of a spin-wait.
    [fn pause()] = Sync(SyncOp::Pause);

    /// Atomic.
    [unsafe fn atomic_load<T: Plain>(at: *mut T, ordering: u8) -> T] = Atomic(AtomicOp::Load);
    /// Atomic.
    [unsafe fn atomic_store<T: Plain>(at: *mut T, value: T, ordering: u8)] = Atomic(AtomicOp::Store);
    /// Atomic; gives the old value.
    [unsafe fn atomic_swap<T: Plain>(at: *mut T, value: T, ordering: u8) -> T] = Atomic(AtomicOp::Swap);
    /// Atomic; gives the old value.
    [unsafe fn atomic_compare_exchange<T: Plain>(at: *mut T, expected: T, new: T, ordering: u8) -> T] = Atomic(AtomicOp::CompareExchange);
    /// Atomic; gives the old value.
    [unsafe fn atomic_add<T: Plain>(at: *mut T, value: T, ordering: u8) -> T] = Atomic(AtomicOp::Add);
    /// Atomic; gives the old value.
    [unsafe fn atomic_min<T: Plain>(at: *mut T, value: T, ordering: u8) -> T] = Atomic(AtomicOp::Min);
    /// Atomic; gives the old value.
    [unsafe fn atomic_max<T: Plain>(at: *mut T, value: T, ordering: u8) -> T] = Atomic(AtomicOp::Max);
    /// Atomic; gives the old value.
    [unsafe fn atomic_and<T: Plain>(at: *mut T, value: T, ordering: u8) -> T] = Atomic(AtomicOp::And);
    /// Atomic; gives the old value.
    [unsafe fn atomic_or<T: Plain>(at: *mut T, value: T, ordering: u8) -> T] = Atomic(AtomicOp::Or);
    /// Atomic; gives the old value.
    [unsafe fn atomic_xor<T: Plain>(at: *mut T, value: T, ordering: u8) -> T] = Atomic(AtomicOp::Xor);

    /// Faults as `slice[index]` does unless `index < length`.
    [fn check_index(index: usize, length: usize)] = CheckIndex;
    /// The same for an index that `unsafe` code promises is in bounds: only the checker tests it.
    [fn trust_index(index: usize, length: usize)] = TrustIndex;
    /// Faults unless std sorts that many elements by insertion. The function's first parameter is
    /// the slice: a call with a constant length that would fault is refused.
    [fn check_short_sort(length: usize)] = CheckShortSort;
    /// Refuses the kernel, for a `fill` with a `Copy` type whose `clone` is no copy.
    [fn refuse_fill()] = RefuseFill;
    /// The `length` elements from `start` on. The caller chooses the lifetime.
    [unsafe fn slice_at<'a, T: Typed>(start: *mut T, length: usize) -> &'a mut [T]] = SliceAt;

    /// `as` between any two scalars.
    [fn cast<A: Typed, B: Typed>(value: A) -> B] = Cast;
    /// The same bits as another scalar of the same size, or the same value under another Rust
    /// type that the device does not tell apart.
    [fn reinterpret<A: Typed, B: Typed>(value: A) -> B] = Reinterpret;
    /// A bitwise copy, of a type that need not be `Copy`.
    [fn duplicate<T: Typed>(value: &T) -> T] = Duplicate;
    /// The high half of a product.
    [fn multiply_high(left: u64, right: u64) -> u64] = Math(MathOp::MultiplyHigh);
    /// Of a `u32` or a `u64`.
    [fn count_ones<T: Typed>(value: T) -> u32] = Math(MathOp::CountOnes);
    /// Of a `u32` or a `u64`.
    [fn leading_zeros<T: Typed>(value: T) -> u32] = Math(MathOp::LeadingZeros);
    /// Of a `u32` or a `u64`.
    [fn trailing_zeros<T: Typed>(value: T) -> u32] = Math(MathOp::TrailingZeros);
    /// Of a `u32` or a `u64`.
    [fn reverse_bits<T: Typed>(value: T) -> T] = Math(MathOp::ReverseBits);
    /// A number that orders an enum's variants as their discriminants do.
    [fn discriminant<T: Typed>(value: &T) -> i64] = Discriminant;
    /// Whether the kernel has opted into fast math. It is a constant.
    [fn fast_math() -> bool] = FastMath;
    /// Whether the closure, which is not called, may do more than panic and write its own locals.
    /// It is a constant.
    [fn has_effects<F: FnMut()>(closure: F) -> bool] = HasEffects;
}

pub use hints::{prefetch, unroll};

/// Intrinsics that the host ignores.
mod hints {
    use crate::describe::Typed;
    use gpuca_macros::gpuca_fn;

    macro_rules! intrinsic {
        ($intrinsic:expr) => {
            ()
        };
    }

    intrinsics! {
        /// Asks a GPU's compiler to unroll the next loop of this function `count` times, or fully
        /// if that is 0. The count must be a literal or a constant. Results do not change.
        ///
        /// ```
        /// #[gpuca::gpuca_fn]
        /// fn total(values: &[u32]) -> u32 {
        ///     let mut sum = 0;
        ///     gpuca::unroll(4);
        ///     for value in values {
        ///         sum += value;
        ///     }
        ///     sum
        /// }
        /// assert_eq!(total(&[1, 2, 3]), 6);
        /// ```
        [fn unroll(count: u32)] = Unroll;
        /// Prefetches the address into the L2 cache.
        [fn prefetch<T: Typed>(at: *const T)] = Sync(SyncOp::Prefetch);
    }
}
