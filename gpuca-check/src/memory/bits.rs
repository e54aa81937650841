//! Ranges of bits in a slice of words. Each bit tells whether a byte has been written.

use std::ops::Range;

/// The words that a range touches, each with the mask of its part.
#[inline(always)]
fn masks(range: Range<usize>) -> impl Iterator<Item = (usize, u64)> {
    let mut start = range.start;
    std::iter::from_fn(move || {
        (start < range.end).then(|| {
            let (word, bit) = (start / 64, start % 64);
            let count = (range.end - start).min(64 - bit);
            start += count;
            (word, u64::MAX >> (64 - count) << bit)
        })
    })
}

#[inline(always)]
pub fn all(words: &[u64], range: Range<usize>) -> bool {
    masks(range).all(|(word, mask)| words[word] & mask == mask)
}

#[inline(always)]
pub fn set(words: &mut [u64], range: Range<usize>) {
    masks(range).for_each(|(word, mask)| words[word] |= mask);
}

pub fn clear(words: &mut [u64], range: Range<usize>) {
    masks(range).for_each(|(word, mask)| words[word] &= !mask);
}

/// The runs of clear bits in a range.
pub fn gaps(words: &[u64], range: Range<usize>) -> Vec<Range<usize>> {
    let mut gaps: Vec<Range<usize>> = Vec::new();
    for (word, mask) in masks(range) {
        let mut missing = mask & !words[word];
        while missing != 0 {
            let first = missing.trailing_zeros();
            let count = (missing >> first).trailing_ones();
            missing &= !(u64::MAX >> (64 - count) << first);
            let start = 64 * word + first as usize;
            match gaps.last_mut() {
                Some(last) if last.end == start => last.end += count as usize,
                _ => gaps.push(start..start + count as usize),
            }
        }
    }
    gaps
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_cross_words() {
        let mut words = [0; 4];
        set(&mut words, 3..200);
        clear(&mut words, 60..130);
        assert!(all(&words, 3..60) && all(&words, 130..200) && !all(&words, 59..61));
        assert_eq!(gaps(&words, 1..256), [1..3, 60..130, 200..256]);
    }
}
