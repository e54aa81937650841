//! Checks of columns on the host. They use all cores, and name the first bad entry.

use std::collections::HashMap;
use std::mem;
use std::ops::Range;

use rayon::prelude::*;

use crate::{Error, Result};

const ENTRIES_PER_THREAD: usize = 1 << 18;

/// The indices below `len`, in pieces for the cores.
fn pieces(len: usize) -> impl IndexedParallelIterator<Item = Range<usize>> {
    let starts = (0..len).into_par_iter().step_by(ENTRIES_PER_THREAD);
    starts.map(move |start| start..len.min(start + ENTRIES_PER_THREAD))
}

/// The first index below `len` that `is_bad`, which is also asked about later ones.
pub(crate) fn first_where(len: usize, is_bad: impl Fn(usize) -> bool + Sync) -> Option<usize> {
    // A loop without an early exit vectorises.
    let has_bad = |piece: &Range<usize>| piece.clone().fold(false, |any, i| any | is_bad(i));
    pieces(len).find_first(has_bad)?.find(|&i| is_bad(i))
}

/// Whether the keys of the indices below `len` never decrease.
pub(crate) fn ascends<K: Ord>(len: usize, key: impl Fn(usize) -> K + Sync) -> bool {
    first_where(len.saturating_sub(1), |i| key(i) > key(i + 1)).is_none()
}

/// The first entry whose key an earlier one has, after that earlier one.
pub(crate) fn first_repeat(
    len: usize,
    key: impl Fn(usize) -> u64 + Sync,
) -> Option<(usize, usize)> {
    let rises = |mut piece: Range<usize>| {
        let mut last = key(piece.start);
        piece.all(|i| mem::replace(&mut last, key(i + 1)) < last)
    };
    if pieces(len.saturating_sub(1)).all(rises) {
        return None;
    }
    let mut keys: Vec<_> = (0..len).into_par_iter().map(&key).collect();
    keys.par_sort_unstable();
    let repeated = keys.par_windows(2).filter(|pair| pair[0] == pair[1]);
    let mut first_seen: HashMap<_, _> = repeated.map(|pair| (pair[0], None)).collect();
    if first_seen.is_empty() {
        return None;
    }
    (0..len).find_map(|i| Some((first_seen.get_mut(&key(i))?.replace(i)?, i)))
}

/// Checks that the columns called `names` all have the length of the first.
pub(crate) fn check_lengths(names: &[&str], lengths: &[usize]) -> Result<()> {
    match lengths.iter().position(|&length| length != lengths[0]) {
        None => Ok(()),
        Some(odd) => Err(Error::Input(format!(
            "column {} has {} entries, expected {} as in {}",
            names[odd], lengths[odd], lengths[0], names[0]
        ))),
    }
}

/// Checks that there are at most `limit` of something.
pub(crate) fn check_count(what: &str, count: usize, limit: usize) -> Result<()> {
    if count <= limit {
        return Ok(());
    }
    Err(Error::Input(format!(
        "there are {count} {what}, expected at most {limit}"
    )))
}

/// Checks that every entry of a column lies below its own limit.
pub(crate) fn check_below<T: Copy + Into<u64> + Sync>(
    column: &str,
    values: &[T],
    limit: impl Fn(usize) -> u64 + Sync,
) -> Result<()> {
    first_where(values.len(), |i| values[i].into() >= limit(i)).map_or(Ok(()), |i| {
        let expected = format!("a value below {}", limit(i));
        Err(Error::bad_entry(column, i, values[i].into(), expected))
    })
}

/// Checks that `column` is as long as the `counts` of the column `counted_by` add up to.
pub(crate) fn check_sum<T: Copy + Into<u64>>(
    column: &str,
    length: usize,
    counted_by: &str,
    counts: &[T],
) -> Result<()> {
    let sum: u64 = counts.iter().map(|&count| count.into()).sum();
    if sum == length as u64 {
        return Ok(());
    }
    Err(Error::Input(format!(
        "column {column} has {length} entries, expected {sum}, the sum of {counted_by}"
    )))
}
