//! The device-wide algorithms on the CPU beside plain Rust with rayon.

use gpuca::{
    algorithms::{self, Ascending, ByValue, Sum},
    prelude::*,
};
use rayon::prelude::*;

use crate::{
    Result,
    measure::{Comparison, seconds_each},
    random_words, require_same_bits,
};

const ITEMS: usize = 1 << 25;
const SORTED_ITEMS: usize = 1 << 22;
const CHUNK: usize = 1 << 16;

pub fn all() -> Result<Vec<Comparison>> {
    let rt = Runtime::new("cpu")?;
    let words = random_words(ITEMS);
    Ok(vec![
        reduce(&rt, &words)?,
        scan(&rt, &words)?,
        histogram(&rt, &words)?,
        sort(&rt, &words[..SORTED_ITEMS])?,
    ])
}

fn compare(
    rt: &Runtime,
    work: &'static str,
    mut ours: impl FnMut() -> gpuca::Result<()>,
    mut by_hand: impl FnMut(),
) -> Result<Comparison> {
    let mut by_hand = || {
        by_hand();
        Ok::<_, gpuca::Error>(())
    };
    Comparison::measure(
        work,
        "rayon",
        || seconds_each(1, &mut ours, || rt.synchronize()),
        || seconds_each(1, &mut by_hand, || Ok(())),
    )
}

fn wrapping_sum(words: &[u32]) -> u32 {
    words.iter().copied().fold(0, u32::wrapping_add)
}

fn reduce(rt: &Runtime, words: &[u32]) -> Result<Comparison> {
    let input = rt.upload(words)?;
    let (mut our_sum, mut sum) = (0, 0);
    let ours = || algorithms::reduce(rt, &input, Sum).map(|result| our_sum = result);
    let by_hand = || {
        sum = words
            .par_chunks(CHUNK)
            .map(wrapping_sum)
            .reduce(|| 0, u32::wrapping_add)
    };
    let comparison = compare(rt, "cpu: reduce, 2^25 u32", ours, by_hand)?;
    require_same_bits(&[our_sum], &[sum])?;
    Ok(comparison)
}

fn scan(rt: &Runtime, words: &[u32]) -> Result<Comparison> {
    let input = rt.upload(words)?;
    let (mut our_output, mut output) = (rt.zeroed(words.len())?, vec![0; words.len()]);
    let ours = || algorithms::exclusive_scan(rt, &input, &mut our_output, Sum);
    let by_hand = || {
        let sums: Vec<_> = words.par_chunks(CHUNK).map(wrapping_sum).collect();
        let chunks = output.par_chunks_mut(CHUNK).zip(words.par_chunks(CHUNK));
        chunks.enumerate().for_each(|(index, (output, words))| {
            let mut sum = wrapping_sum(&sums[..index]);
            for (output, word) in output.iter_mut().zip(words) {
                *output = sum;
                sum = sum.wrapping_add(*word);
            }
        });
    };
    let comparison = compare(rt, "cpu: scan, 2^25 u32", ours, by_hand)?;
    require_same_bits(&our_output.to_vec()?, &output)?;
    Ok(comparison)
}

fn histogram(rt: &Runtime, words: &[u32]) -> Result<Comparison> {
    let bins: Vec<_> = words.iter().map(|word| word % 256).collect();
    let input = rt.upload(&bins)?;
    let (mut our_counts, mut counts) = (rt.zeroed(256)?, [0; 256]);
    let ours = || algorithms::histogram(rt, &input, &mut our_counts, ByValue);
    let count = |bins: &[u32]| {
        let mut counts = [0_u32; 256];
        bins.iter().for_each(|&bin| counts[bin as usize] += 1);
        counts
    };
    let add =
        |left: [u32; 256], right: [u32; 256]| std::array::from_fn(|bin| left[bin] + right[bin]);
    let by_hand = || counts = bins.par_chunks(CHUNK).map(count).reduce(|| [0; 256], add);
    let comparison = compare(rt, "cpu: histogram, 2^25 u32", ours, by_hand)?;
    require_same_bits(&our_counts.to_vec()?, &counts)?;
    Ok(comparison)
}

/// Both sides start with a copy of the unsorted keys.
fn sort(rt: &Runtime, words: &[u32]) -> Result<Comparison> {
    let input = rt.upload(words)?;
    let (mut our_keys, mut keys) = (rt.upload(words)?, words.to_vec());
    let ours = || {
        rt.copy(&input, &mut our_keys)?;
        algorithms::sort(rt, &mut our_keys, Ascending)
    };
    let by_hand = || {
        keys.copy_from_slice(words);
        keys.par_sort_unstable();
    };
    let comparison = compare(rt, "cpu: sort, 2^22 u32", ours, by_hand)?;
    require_same_bits(&our_keys.to_vec()?, &keys)?;
    Ok(comparison)
}
