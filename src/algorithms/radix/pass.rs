//! One pass: a block sorts its tile by the digit in shared memory, and stores each digit's items
//! behind those of the earlier tiles.
//!
//! Each warp has a contiguous part of the tile and counters of its own. With one thread to a block
//! this is a plain counting sort.

use super::{DIGIT_BITS, DIGITS, Digit};
use crate::{
    Atomic, Block, DeviceType, Plain, Runtime, Scatter, WARP_SIZE,
    algorithms::{
        SortKey,
        parts::{items_in, load_batch, part, prefetch_items, prefetch_later_tile},
        staging::staged,
    },
    gpuca_fn, gpuca_kernel, unroll,
};

const MAX_WARPS: usize = 12;
const MAX_THREADS: usize = MAX_WARPS * WARP_SIZE;

/// How many loads a thread has in flight.
const BATCH: usize = 8;

/// The items of one batch for each thread.
const ROUND: usize = MAX_THREADS * BATCH;
const MAX_ROUNDS: usize = 4;

/// The shared memory that a GPU reserves for each block, plus that of the collectives.
const RESERVED_BYTES: usize = 2 << 10;

// The look-back state has a word for each tile and digit, which is zero at first. Then it is
// `COUNTED` plus the tile's number of such items, and finally `PLACED` plus the position where they
// end in the output.
const COUNTED: u32 = 1;
const PLACED: u32 = 1 << 16;

pub(super) const MAX_ITEMS: usize = (u32::MAX - PLACED) as usize;

#[derive(Clone, Copy, DeviceType)]
pub(super) struct Entry<K, V> {
    key: K,
    value: V,
}

#[derive(Clone, Copy, DeviceType)]
pub(super) struct Counters {
    /// How many items a warp has with a digit, then where the next of them goes in the sorted tile.
    of_warps: [[u32; DIGITS]; MAX_WARPS],
    /// How many items the tile has with a digit.
    counts: [u32; DIGITS],
    /// Where they start in the sorted tile, then how much further on they start in the output.
    offsets: [u32; DIGITS],
}

/// Longer tiles make longer coalesced stores for each digit, but two blocks must fit a
/// multiprocessor.
pub(super) fn tile_length<K, V>(rt: &Runtime) -> usize {
    let capacity =
        (rt.max_shared_bytes() / 2).saturating_sub(size_of::<Counters>() + RESERVED_BYTES);
    let fitting = items_in::<Entry<K, V>>(capacity);
    match fitting / ROUND {
        0 => fitting.max(1),
        rounds => rounds.min(MAX_ROUNDS) * ROUND,
    }
}

pub(in crate::algorithms) struct Distribute;

#[gpuca_kernel(Distribute, default_kernel, max_threads = MAX_THREADS, any_width, min_blocks = 2)]
#[allow(clippy::too_many_arguments)]
fn distribute<K: Plain, V: Plain, S: SortKey<K>>(
    block: &mut Block<Counters>,
    keys: &[K],
    values: &[V],
    digit: Digit<S>,
    starts: &[u32],
    look_back: Scatter<u32>,
    sorted_keys: Scatter<K>,
    sorted_values: Scatter<V>,
) {
    let tile_length = staged::<_, Entry<K, V>>(block).len();
    let tile = part(block.index(), tile_length, keys.len());
    prefetch_later_tile(block, keys, tile_length);
    // The values are first read in `sort_own`, which has too few loads in flight to wait for them.
    if size_of::<V>() > 0 {
        prefetch_items(block, values, tile.start, tile_length);
    }
    let (keys, values) = (&keys[tile.start..tile.end], &values[tile]);
    let share = tile_length.div_ceil(block.warp_count());
    let own = part(block.warp_index(), share, keys.len());
    let (own_keys, own_values) = (&keys[own.start..own.end], &values[own]);

    count_own(block, own_keys, digit);
    block.sync();
    lay_out_tile(block, look_back);
    block.sync();
    sort_own(block, own_keys, own_values, digit);
    place_tile(block, &starts[digit.pass as usize * DIGITS..], look_back);
    block.sync();

    // Counting in 32 bits saves a GPU a third of this loop.
    let mut position = block.thread_index() as u32;
    unroll(4);
    while position < keys.len() as u32 {
        let entry = staged::<_, Entry<K, V>>(block)[position as usize];
        let offset = block.shared.offsets[digit.of(&entry.key)];
        let target = offset.wrapping_add(position) as usize;
        sorted_keys.set(target, entry.key);
        if size_of::<V>() > 0 {
            sorted_values.set(target, entry.value);
        }
        position += block.size() as u32;
    }
}

#[gpuca_fn]
#[inline(always)]
fn count_own<K: Plain, S: SortKey<K>>(block: &mut Block<Counters>, keys: &[K], digit: Digit<S>) {
    let (warp, lane, lanes) = (block.warp_index(), block.lane(), block.warp_size());
    for counter in (lane..DIGITS).step_by(lanes) {
        block.shared.of_warps[warp][counter] = 0;
    }
    block.warp_sync();
    let counters = &mut block.shared.of_warps[warp];
    let (mut index, lanes) = (lane as u32, lanes as u32);
    while index < keys.len() as u32 {
        let batch = load_batch::<K, BATCH>(keys, index, lanes);
        unroll(0);
        for key in batch {
            if index < keys.len() as u32 {
                counters[digit.of(&key)].atomic_add(1);
            }
            index += lanes;
        }
    }
}

/// Turns the warps' counts into positions, and publishes the tile's counts.
#[gpuca_fn]
#[inline(always)]
fn lay_out_tile(block: &mut Block<Counters>, look_back: Scatter<u32>) {
    let warps = block.warp_count();
    let mut smaller = 0;
    for digit in block.rounds(0..DIGITS) {
        let mut count = 0;
        if let Some(digit) = digit {
            for warp in 0..warps {
                count += block.shared.of_warps[warp][digit];
            }
            look_back.atomic_store(block.index() * DIGITS + digit, COUNTED + count);
        }
        let (before, total) = block.exclusive_sum(count);
        if let Some(digit) = digit {
            let counters = &mut *block.shared;
            let mut position = smaller + before;
            counters.counts[digit] = count;
            counters.offsets[digit] = position;
            for warp in 0..warps {
                position += std::mem::replace(&mut counters.of_warps[warp][digit], position);
            }
        }
        smaller += total;
    }
}

/// Puts the warp's items in their places in dynamic shared memory.
#[gpuca_fn]
#[inline(always)]
fn sort_own<K: Plain, V: Plain, S: SortKey<K>>(
    block: &mut Block<Counters>,
    keys: &[K],
    values: &[V],
    digit: Digit<S>,
) {
    let warp = block.warp_index();
    let (lane, lanes) = (block.lane() as u32, block.warp_size() as u32);
    let mut first = 0;
    while first < keys.len() as u32 {
        let batch_keys = load_batch::<K, BATCH>(keys, first + lane, lanes);
        let batch_values = load_batch::<V, BATCH>(values, first + lane, lanes);
        unroll(0);
        for slot in 0..BATCH {
            // A lane past the end takes a place too. It comes after all real items, and the
            // counters are not used again.
            let (key, value) = (batch_keys[slot], batch_values[slot]);
            let digit = digit.of(&key);
            let peers = block.warp_match(digit as u32, DIGIT_BITS);
            let rank = (peers & ((1 << lane) - 1)).count_ones();
            let last_peer = (31 - peers.leading_zeros()) % 32;
            let mut start = 0;
            if lane == last_peer {
                start = block.shared.of_warps[warp][digit].atomic_add(rank + 1);
            }
            let position = block.warp_shuffle(start, last_peer as usize) + rank;
            if first + lane < keys.len() as u32 {
                staged::<_, Entry<K, V>>(block)[position as usize] = Entry { key, value };
            }
            first += lanes;
        }
    }
}

/// Finds where each digit's items go in the output, by looking back, and publishes where they end.
#[gpuca_fn]
#[inline(always)]
fn place_tile(block: &mut Block<Counters>, starts: &[u32], look_back: Scatter<u32>) {
    let tile = block.index();
    for digit in block.range(0..DIGITS) {
        let mut start = 0;
        let mut earlier = tile;
        loop {
            if earlier == 0 {
                start += starts[digit].wrapping_sub(starts[0]);
                break;
            }
            earlier -= 1;
            let mut word = 0;
            block.wait_until(|| {
                word = look_back.atomic_load(earlier * DIGITS + digit);
                word != 0
            });
            if word >= PLACED {
                start += word - PLACED;
                break;
            }
            start += word - COUNTED;
        }
        let counters = &mut *block.shared;
        look_back.atomic_store(
            tile * DIGITS + digit,
            PLACED + start + counters.counts[digit],
        );
        counters.offsets[digit] = start.wrapping_sub(counters.offsets[digit]);
    }
}
