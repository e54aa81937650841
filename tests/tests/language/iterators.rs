//! Iterators over ranges, arrays and slices.

use gpuca::prelude::*;

/// Depends on each item and on their order.
#[gpuca_fn]
fn digest<T: Into<i64>>(items: impl Iterator<Item = T>) -> i64 {
    items.fold(1, |digest, item| {
        digest.wrapping_mul(1009).wrapping_add(item.into())
    })
}

/// The same from both ends in turn.
#[gpuca_fn]
fn pincer<I: DoubleEndedIterator + ExactSizeIterator<Item = i32>>(mut items: I) -> i64 {
    let mut digest = items.len() as i64;
    while let Some(back) = items.next_back() {
        digest = digest
            .wrapping_mul(1009)
            .wrapping_add(i64::from(back * 31 + items.next().unwrap_or(-1)));
    }
    digest
}

cases! {
    fn copy_within_takes_an_exhausted_range(x: u32) -> [u32; 2] {
        let (mut list, mut range) = ([x, 2], 2..=2);
        range.next();
        list.copy_within(range, 0);
        list
    }
    on (1) => [1, 2];

    fn ranges(low: i8, high: i8, step: usize) -> [i64; 9] {
        let mut inclusive = low..=high;
        let skipped = inclusive.nth(step).map_or(0, i64::from) + i64::from(inclusive.is_empty());
        [
            digest(low..high), digest(low..=high), digest((low..high).rev()), digest((low..=high).rev()),
            digest((low..high).step_by(step)), digest((low..=high).rev().step_by(step)), digest((low..high).step_by(step).rev()),
            digest((i32::from(low)..).step_by(step).take(3)), skipped,
        ]
    }
    on (0, 10, 3), (-128, 127, 100), (5, 5, 1), (6, 5, 2), (120, 127, 7), (-128, -127, 300);

    fn adapters(a: [i32; 7], n: usize) -> [i64; 12] {
        let each = || 0..a.len();
        [
            digest(a.iter().copied().skip(n).take(3)),
            digest(a.iter().rev().enumerate().map(|(i, v)| i as i32 * v)),
            digest(a.iter().zip(&a[n..]).map(|(x, y)| x - y)),
            digest(a.iter().filter(|v| **v > 0).cloned().rev()),
            digest(a.into_iter().take_while(|v| *v != 0)),
            digest(a.into_iter().skip_while(|v| *v != 0)),
            digest(a.iter().filter_map(|v| u8::try_from(*v).ok())),
            digest(each().flat_map(|i| a[..i % 3].iter().copied())),
            digest(a.chunks(n + 1).map(|chunk| chunk.iter().sum::<i32>())),
            digest(a.windows(n + 1).rev().map(|window| window[0] - window[n])),
            digest(a.chunks_exact(2).map(|pair| pair[1]).chain(a.chunks_exact(2).remainder().iter().copied())),
            digest(a.into_iter().chain(0..n as i32).rev()),
        ]
    }
    on ([3, -1, 4, 0, -5, 900, 2], 0), ([3, -1, 4, 0, -5, 900, 2], 2), ([1, 2, 3, 4, 5, 6, 7], 7);

    fn adapters_with_state(a: [i32; 7], n: usize) -> [i64; 6] {
        let mut seen = 0;
        let inspected = digest(a.into_iter().inspect(|v| seen = seen * 3 + v).skip(1).take(n));
        let (mut ahead, mut runs) = (a[..n].iter().copied().peekable(), 0);
        if let Some(first) = ahead.peek_mut() { *first += 1; }
        let left = ahead.len();
        while let Some(start) = ahead.next() {
            while ahead.next_if(|v| *v >= start).is_some() { runs += 1; }
            runs = runs * 10 + ahead.peek().map_or(7, |v| *v);
        }
        [
            digest(a.iter().scan(0, |sum, v| { *sum += v; (*sum < 10 * n as i32).then_some(*sum) })),
            digest(a[..n].iter().map_while(|v| u8::try_from(*v).ok())),
            inspected, seen.into(), runs.into(), left as i64,
        ]
    }
    on ([3, 5, 4, 0, -5, 90, 2], 0), ([3, 5, 4, 0, -5, 90, 2], 2), ([3, 5, 4, 0, -5, 90, 2], 7);

    fn slices_as_arrays(a: [i32; 7], n: usize) -> ([i32; 7], [i64; 4]) {
        let mut out = a;
        let (triples, rest) = out[..n].as_chunks_mut::<3>();
        for [x, y, z] in triples.iter_mut() { *z += *x * *y; }
        triples.as_flattened_mut().reverse();
        rest.fill(-1);
        if let Some([x, y]) = out[n..].first_chunk_mut() { *x -= *y; }
        let (pairs, rest) = a[..n].as_chunks::<2>();
        let first = a[..n].first_chunk::<4>().map_or(0, |four| four[3]);
        let digests = [
            digest(pairs.iter().map(|[x, y]| x - y)), digest(rest.iter().copied()),
            digest([a, out].as_flattened().iter().copied()), first.into(),
        ];
        (out, digests)
    }
    on ([3, 1, 4, 1, 5, 9, 2], 0), ([3, 1, 4, 1, 5, 9, 2], 4), ([3, 1, 4, 1, 5, 9, 2], 7);

    fn from_both_ends(a: [i32; 9], n: usize) -> [i64; 6] {
        [
            pincer(a.into_iter().take(n)),
            pincer(a.into_iter().skip(n)),
            pincer(a.into_iter().step_by(n + 1)),
            pincer(a.iter().enumerate().skip(1).map(|(i, v)| v * i as i32)),
            pincer(a.iter().zip(0..n as i32).map(|(v, i)| v + i)),
            pincer(a.chunks(n + 1).map(|chunk| chunk.len() as i32)),
        ]
    }
    on ([3, 1, 4, 1, 5, 9, 2, 6, 5], 0), ([3, 1, 4, 1, 5, 9, 2, 6, 5], 2), ([3, 1, 4, 1, 5, 9, 2, 6, 5], 3), ([3, 1, 4, 1, 5, 9, 2, 6, 5], 12);

    fn consumers(a: [i32; 6], n: usize) -> ([i32; 9], [usize; 4], [bool; 2], f32) {
        let part = &a[..n];
        let numbered = [part.iter().enumerate().min_by_key(|(_, v)| v.abs()), part.iter().enumerate().max_by_key(|&(_, v)| v.abs())];
        let [least, most] = numbered.map(|found| found.map_or(-1, |(i, _)| i as i32));
        let mut shared = part.iter();
        let found = *shared.find(|v| **v < 0).unwrap_or(&0);
        let values = [
            part.iter().sum(), part.iter().product(), *part.iter().min().unwrap_or(&0), part.iter().copied().max().unwrap_or(0),
            least, most, found, shared.by_ref().copied().last().unwrap_or(7), part.iter().find_map(|v| (*v > 3).then(|| v * 2)).unwrap_or(0),
        ];
        let counts = [part.iter().filter(|v| *v % 2 != 0).count(), part.iter().position(|v| *v == 4).unwrap_or(9), part.iter().rposition(|v| *v == 4).unwrap_or(9), shared.len()];
        (values, counts, [part.iter().any(|v| *v < 0), part.iter().all(|v| *v < 5)], part.iter().map(|v| *v as f32 * 0.1).sum())
    }
    on ([4, -1, 4, 1, -5, 5], 6), ([4, -1, 4, 1, -5, 5], 1), ([0; 6], 0);

    fn writing(a: [u32; 6]) -> [u32; 6] {
        let (mut out, other) = (a, a);
        for value in &mut out { *value += 1; }
        for (i, (value, old)) in out.iter_mut().zip(other).enumerate().rev().step_by(2) { *value *= old + i as u32; }
        for chunk in out.chunks_mut(4) { chunk.reverse(); }
        out[4..].iter_mut().for_each(|value| *value += 100);
        out
    }
    on ([1, 2, 3, 4, 5, 6]) => [35, 4, 9, 2, 177, 106];
}
