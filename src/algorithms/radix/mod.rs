//! A stable radix sort, from the lowest digit up, that reads and writes each item once per digit.
//!
//! One kernel counts all digits ahead. A pass then needs to know only how many items with each
//! digit the earlier tiles hold, which its blocks find by a decoupled look-back. This is the
//! "Onesweep" method of Adinets and Merrill.

pub(super) mod count;
pub(super) mod pass;

use super::SortKey;
use crate::{DeviceType, Error, Grid, Plain, Result, Runtime, WriteBuffer, gpuca_fn};
use pass::{Distribute, Entry, MAX_ITEMS};
use std::mem::swap;

const DIGIT_BITS: u32 = 8;
const DIGITS: usize = 1 << DIGIT_BITS;
const MAX_PASSES: usize = (u64::BITS / DIGIT_BITS) as usize;

/// Sorts the items by a key. Items with equal keys keep their order.
///
/// It takes as much memory again while it runs.
///
/// ```
/// use gpuca::{algorithms::{Ascending, sort}, prelude::*};
///
/// let rt = Runtime::from_env()?;
/// let mut keys = rt.upload(&[2.5_f32, -1.0, 0.0])?;
/// sort(&rt, &mut keys, Ascending)?;
/// assert_eq!(keys.to_vec()?, [-1.0, 0.0, 2.5]);
/// # Ok::<(), gpuca::Error>(())
/// ```
///
/// # Errors
///
/// [`Error::Invalid`] for 2^32 - 2^16 items or more, or for keys of more than 64 bits. Also
/// [those of any algorithm](super#errors).
pub fn sort<K: Plain, S: SortKey<K>>(
    rt: &Runtime,
    keys: &mut impl WriteBuffer<K>,
    order: S,
) -> Result<()> {
    let mut nothing = rt.uninitialized::<()>(keys.as_part().len())?;
    sort_pairs(rt, keys, &mut nothing, order)
}

/// As [`sort`], and moves each value along with the key at its index.
///
/// ```
/// use gpuca::{algorithms::{Descending, sort_pairs}, prelude::*};
///
/// let rt = Runtime::from_env()?;
/// let (mut scores, mut players) = (rt.upload(&[5, 9, 5])?, rt.upload(&[0_u8, 1, 2])?);
/// sort_pairs(&rt, &mut scores, &mut players, Descending)?;
/// assert_eq!(players.to_vec()?, [1, 0, 2]);
/// # Ok::<(), gpuca::Error>(())
/// ```
///
/// # Errors
///
/// [`Error::Invalid`] if there are not as many values as keys, and those of [`sort`].
pub fn sort_pairs<K: Plain, V: Plain, S: SortKey<K>>(
    rt: &Runtime,
    keys: &mut impl WriteBuffer<K>,
    values: &mut impl WriteBuffer<V>,
    order: S,
) -> Result<()> {
    let (keys, values) = (keys.as_part_mut(), values.as_part_mut());
    let (items, bits) = (keys.len(), order.bits());
    check(items, values.len(), bits)?;
    let starts = count::digit_starts(rt, &keys, order)?;

    let tile_length = pass::tile_length::<K, V>(rt);
    let tiles = items.div_ceil(tile_length);
    let mut spare = (rt.uninitialized(items)?, rt.uninitialized(items)?);
    let (mut from, mut to) = (
        (keys, values),
        (spare.0.as_part_mut(), spare.1.as_part_mut()),
    );
    let passes = bits.div_ceil(DIGIT_BITS);
    for pass in 0..passes {
        let mut look_back = rt.zeroed(tiles * DIGITS)?;
        Distribute::run_kernel_call_interface::<K, V, S>(
            rt,
            Grid::blocks(tiles)
                .dynamic_shared_bytes(tile_length * size_of::<Entry<K, V>>())
                .replacing_outputs(),
            &from.0,
            &from.1,
            Digit::of_pass(order, pass, bits),
            &starts,
            &mut look_back,
            &mut to.0,
            &mut to.1,
        )?;
        swap(&mut from, &mut to);
    }
    if passes % 2 == 1 {
        rt.copy(&from.0, &mut to.0)?;
        rt.copy(&from.1, &mut to.1)?;
    }
    Ok(())
}

fn check(keys: usize, values: usize, bits: u32) -> Result<()> {
    let reason = if keys != values {
        format!("{keys} keys need as many values, not {values}")
    } else if keys > MAX_ITEMS {
        format!("{keys} items are more than the limit of {MAX_ITEMS}")
    } else if bits > u64::BITS {
        format!("a key has at most 64 bits, not {bits}")
    } else {
        return Ok(());
    };
    Err(Error::Invalid(format!("cannot sort: {reason}")))
}

/// The digit of a key that one pass sorts by.
#[derive(Clone, Copy, DeviceType)]
struct Digit<S> {
    order: S,
    pass: u32,
    mask: u32,
}

#[gpuca_fn]
impl<S> Digit<S> {
    #[inline(always)]
    fn of_pass(order: S, pass: u32, bits: u32) -> Self {
        let width = (bits - pass * DIGIT_BITS).min(DIGIT_BITS);
        let mask = (1 << width) - 1;
        Self { order, pass, mask }
    }

    #[inline(always)]
    fn of<K>(&self, key: &K) -> usize
    where
        S: SortKey<K>,
    {
        ((self.order.key(key) >> (self.pass * DIGIT_BITS)) as u32 & self.mask) as u8 as usize
    }
}
