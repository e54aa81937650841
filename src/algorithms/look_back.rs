//! The state of a decoupled look-back, from which each block of a single-pass algorithm gets the
//! prefix of its tile.
//!
//! Each block publishes its tile's total at once, and later its prefix, the combination of all
//! earlier tiles. The usual look-back stops at the first prefix that happens to be ready, so its
//! order of association depends on timing. Here a block always takes the prefix of the tile
//! [`REACH`] places before it, which is far enough back to be ready, and the totals from there on.
//! That order is fixed, and since each thread fetches one value, it takes no longer.

use crate::{Block, Buffer, DeviceType, Plain, Result, Runtime, Scatter, gpuca_fn};

/// How many values make up a prefix.
pub const TERMS: usize = 256;
const REACH: usize = TERMS - 1;

/// Set in a word that has been published. The bits below hold half of a packed value.
const READY: u64 = 1 << 32;

/// The look-back state in global memory: a slot for each tile's total, and then one for each tile's
/// prefix.
#[derive(DeviceType)]
pub struct LookBackState<'a, T> {
    /// The ready flags. A slot has two words if its value is packed into them, and otherwise one.
    pub words: Scatter<'a, u64>,
    /// Empty if the words hold the values.
    pub values: Scatter<'a, T>,
}

/// Allocates the words and the values of a [`LookBackState`].
pub fn state_buffers<T: Plain>(rt: &Runtime, tiles: usize) -> Result<(Buffer<u64>, Buffer<T>)> {
    let slots = 2 * tiles;
    let (words, values) = if packs::<T>() {
        (2 * slots, 0)
    } else {
        (slots, slots)
    };
    Ok((rt.zeroed(words)?, rt.uninitialized(values)?))
}

/// Whether a value can be packed into the same words as its ready flags. It then needs no fence and
/// no second load, which would add a fifth to the time of a scan.
#[gpuca_fn]
#[inline(always)]
fn packs<T: Plain>() -> bool {
    !T::PADDED && size_of::<T>() <= size_of::<u64>() && align_of::<T>() <= align_of::<u64>()
}

#[gpuca_fn]
impl<T: Plain> LookBackState<'_, T> {
    /// One thread of each block calls it, before any waits for a [`term`](Self::term).
    #[inline(always)]
    pub fn publish_total<S>(&self, block: &Block<S>, total: T) {
        self.publish(block.index(), total);
    }

    /// One thread of each block calls it.
    #[inline(always)]
    pub fn publish_prefix<S>(&self, block: &Block<S>, prefix: T) {
        self.publish(block.grid_size() + block.index(), prefix);
    }

    /// Waits for term number `term` of this block's prefix: first the prefix of the tile [`REACH`]
    /// before it, then the totals of the tiles from that one on. Gives the identity for a term
    /// before the first tile, and from [`TERMS`] on.
    #[inline(always)]
    pub fn term<S>(&self, block: &mut Block<S>, term: usize, identity: T) -> T {
        let (distance, first_slot) = match term {
            0 => (REACH, block.grid_size()),
            _ => (TERMS - term.min(TERMS), 0),
        };
        if distance == 0 || distance > block.index() {
            return identity;
        }
        let slot = first_slot + block.index() - distance;
        self.receive(block, slot)
    }

    #[inline(always)]
    fn publish(&self, slot: usize, value: T) {
        if !packs::<T>() {
            self.values.set(slot, value);
            self.words.atomic_store_release(slot, READY);
            return;
        }
        let mut bits = 0_u64;
        // SAFETY: a `T` that packs fits there, and leaves no byte undefined.
        unsafe { *(&mut bits as *mut u64).cast::<T>() = value };
        self.words.atomic_store(2 * slot, READY | (bits % READY));
        self.words
            .atomic_store(2 * slot + 1, READY | (bits / READY));
    }

    #[inline(always)]
    fn receive<S>(&self, block: &mut Block<S>, slot: usize) -> T {
        if !packs::<T>() {
            block.wait_until(|| self.words.atomic_load_acquire(slot) != 0);
            return self.values.get(slot);
        }
        let (mut low, mut high) = (0, 0);
        block.wait_until(|| {
            low = self.words.atomic_load(2 * slot);
            high = self.words.atomic_load(2 * slot + 1);
            low & high & READY != 0
        });
        let bits = high % READY * READY + low % READY;
        // SAFETY: a `T` that packs fits there, and any bytes are a `T`.
        unsafe { *(&bits as *const u64).cast::<T>() }
    }
}
