//! Device-wide radix sort, and sort within segments.

use super::samples::{SMALL_SIZES, assert_same, floats, maps, random};
use gpuca::{
    Result,
    algorithms::{
        Ascending, Comparison, Descending, LowBits, SortKey, sort, sort_pairs, sort_segments,
    },
    prelude::*,
};
use gpuca_tests::{assert_error, on_backends};
use std::cmp::{Ordering, Reverse};

on_backends!(
    pairs_sort_stably,
    numbers_sort_as_in_std,
    all_nans_are_equal_and_come_last,
    a_computed_nan_comes_last,
    structs_sort_by_a_key,
    segments_sort_stably,
    bad_input_is_an_error,
);
on_backends!(many_tiles_sort; cpu, cuda);

fn sorts_pairs(rt: &Runtime, size: usize, bits: u32) -> Result<()> {
    let keys: Vec<_> = random(size, 10).map(|bits| bits as u32).collect();
    let values = maps(size);
    let (mut key_buffer, mut value_buffer) = (rt.upload(&keys)?, rt.upload(&values)?);
    sort_pairs(rt, &mut key_buffer, &mut value_buffer, LowBits(bits))?;
    let mut expected: Vec<_> = keys.into_iter().zip(values).collect();
    expected.sort_by_key(|pair| u64::from(pair.0) % (1 << bits));
    let (keys, values): (Vec<_>, Vec<_>) = expected.into_iter().unzip();
    assert_same(&key_buffer.to_vec()?, &keys);
    assert_same(&value_buffer.to_vec()?, &values);
    Ok(())
}

fn pairs_sort_stably(rt: &Runtime) -> Result<()> {
    // A block takes 6,144 of these.
    for size in SMALL_SIZES.into_iter().chain([6143, 6144, 6145]) {
        sorts_pairs(rt, size, 5)?;
    }
    [0, 1, 11]
        .into_iter()
        .try_for_each(|bits| sorts_pairs(rt, 12_500, bits))
}

fn many_tiles_sort(rt: &Runtime) -> Result<()> {
    sorts_pairs(rt, 200_003, 32)
}

fn sorted<K: Plain>(rt: &Runtime, keys: &[K], order: impl SortKey<K>) -> Result<Vec<K>> {
    let mut buffer = rt.upload(keys)?;
    sort(rt, &mut buffer, order)?;
    buffer.to_vec()
}

fn numbers_sort_as_in_std(rt: &Runtime) -> Result<()> {
    let mut integers: Vec<_> = random(100, 11).map(|bits| bits as i64).collect();
    integers.extend([i64::MAX, 0, -1, i64::MIN]);
    let ascending = sorted(rt, &integers, Ascending)?;
    integers.sort();
    assert_eq!(ascending, integers);

    let mut numbers = floats(100);
    numbers.extend([-0.0, 0.0, f32::INFINITY, f32::NEG_INFINITY]);
    let descending = sorted(rt, &numbers, Descending)?;
    numbers.sort_by(|left, right| right.total_cmp(left));
    let bits = |numbers: Vec<f32>| numbers.into_iter().map(f32::to_bits).collect::<Vec<_>>();
    assert_eq!(bits(descending), bits(numbers));
    Ok(())
}

struct Floats;

#[gpuca_kernel(Floats, in_block, threads = 40)]
fn in_block<F: Plain>(block: &mut Block, floats: Tiles<F>)
where
    Ascending: Comparison<F, F>,
{
    let all = 0..floats.of(block).len();
    block.sort_tile_by(&floats, all, |left: &F, right: &F| {
        Ascending.compare(left, right)
    });
}

fn all_nans_are_equal_and_come_last(rt: &Runtime) -> Result<()> {
    macro_rules! with {
        ($float:ident, $bits:ident) => {
            // Both signs, quiet and signalling, and the payloads next to infinity and at the end.
            let least = $float::from_bits($float::INFINITY.to_bits() + 1);
            let most = $float::from_bits($bits::MAX);
            let kinds = [
                $float::NAN,
                -$float::NAN,
                least,
                -least,
                most,
                -most,
                $float::INFINITY,
                $float::NEG_INFINITY,
                0.0,
                -0.0,
                1.5,
                -1.5,
            ];
            let floats: Vec<_> = random(400, 14).map(|n| kinds[n as usize % 12]).collect();
            let places: Vec<_> = (0..400_usize).collect();
            let rank = |&place: &usize| match floats[place] {
                float if float.is_nan() => (9999, true),
                float => (float.clamp(-9.0, 9.0) as i32, float.is_sign_positive()),
            };
            let (mut rising, mut falling) = (places.clone(), places.clone());
            rising.sort_by_key(rank);
            falling.sort_by_key(|place| Reverse(rank(place)));
            let assert_order = |sorted: Vec<$float>, order: &[usize]| {
                let sorted: Vec<_> = sorted.into_iter().map($float::to_bits).collect();
                let expected: Vec<_> = order.iter().map(|&i| floats[i].to_bits()).collect();
                assert_same(&sorted, &expected);
            };

            assert_order(sorted(rt, &floats, Ascending)?, &rising);
            assert_order(sorted(rt, &floats, Descending)?, &falling);

            let (mut keys, mut values) = (rt.upload(&floats)?, rt.upload(&places)?);
            sort_pairs(rt, &mut keys, &mut values, Ascending)?;
            assert_same(&values.to_vec()?, &rising);

            let (mut items, offsets) = (rt.upload(&floats)?, rt.upload(&[0, 400])?);
            sort_segments(rt, &mut items, &offsets, Ascending)?;
            assert_order(items.to_vec()?, &rising);
            sort_segments(rt, &mut items, &offsets, Descending)?;
            assert_order(items.to_vec()?, &falling);

            let mut items = rt.upload(&floats)?;
            Floats::IN_BLOCK.run_kernel_call_interface::<$float>(
                rt,
                Grid::blocks(1),
                &mut items,
            )?;
            assert_order(items.to_vec()?, &rising);
        };
    }
    with!(f32, u32);
    with!(f64, u64);
    Ok(())
}

#[gpuca_kernel(Floats, divide)]
fn divide(counts: &[f32], sums: Items<f32>) {
    for (i, sum) in sums {
        *sum /= counts[i];
    }
}

/// x86 gives `0.0 / 0.0` a negative sign, and a GPU a positive one.
fn a_computed_nan_comes_last(rt: &Runtime) -> Result<()> {
    let (counts, mut means) = (rt.upload(&[0.0, 4.0, 1.0])?, rt.upload(&[0.0, 2.0, -7.0])?);
    Floats::DIVIDE.run_kernel_call_interface(rt, Grid::items(3), &counts, &mut means)?;
    sort(rt, &mut means, Ascending)?;
    assert_eq!(format!("{:?}", means.to_vec()?), "[-7.0, 0.5, NaN]");
    Ok(())
}

#[derive(Clone, Copy, Debug, PartialEq, DeviceType)]
struct Hit {
    row: u8,
    number: u64,
}

fn hits(count: usize) -> Vec<Hit> {
    let hit = |(bits, number)| Hit {
        row: bits as u8,
        number,
    };
    random(count, 12).zip(0..).map(hit).collect()
}

#[derive(Clone, Copy, DeviceType)]
struct ByRow;

#[gpuca_fn]
impl SortKey<Hit> for ByRow {
    fn bits(&self) -> u32 {
        8
    }

    fn key(&self, hit: &Hit) -> u64 {
        hit.row as u64
    }
}

#[gpuca_fn]
impl Comparison<Hit> for ByRow {
    fn compare(&self, left: &Hit, right: &Hit) -> Ordering {
        left.row.cmp(&right.row)
    }
}

fn structs_sort_by_a_key(rt: &Runtime) -> Result<()> {
    let mut hits = hits(2100);
    let by_row = sorted(rt, &hits, ByRow)?;
    hits.sort_by_key(|hit| hit.row);
    assert_same(&by_row, &hits);
    Ok(())
}

fn segments_sort_stably(rt: &Runtime) -> Result<()> {
    // With so many short segments, the last is too long for the shared memory that blocks get.
    let lengths = SMALL_SIZES
        .into_iter()
        .chain([0, 2, 3, 511, 512, 513, 0, 2700]);
    let mut offsets = vec![3_u32];
    lengths.for_each(|length| offsets.push(offsets[offsets.len() - 1] + length as u32));
    let mut hits = hits(offsets[offsets.len() - 1] as usize + 3);
    let mut buffer = rt.upload(&hits)?;
    sort_segments(rt, &mut buffer, &rt.upload(&offsets)?, ByRow)?;
    for ends in offsets.windows(2) {
        hits[ends[0] as usize..ends[1] as usize].sort_by_key(|hit| hit.row);
    }
    assert_same(&buffer.to_vec()?, &hits);

    let mut numbers: Vec<_> = random(99, 13).collect();
    let mut buffer = rt.upload(&numbers)?;
    sort_segments(rt, &mut buffer, &rt.upload(&[0, 50, 99])?, Descending)?;
    sort_segments(rt, &mut buffer, &rt.upload(&[0, 50])?, Ascending)?;
    sort_segments(rt, &mut buffer, &rt.upload(&[0])?, Ascending)?;
    numbers[..50].sort();
    numbers[50..].sort_by_key(|&number| Reverse(number));
    assert_eq!(buffer.to_vec()?, numbers);
    Ok(())
}

fn bad_input_is_an_error(rt: &Runtime) -> Result<()> {
    let mut keys = rt.upload(&[2_u64, 1])?;
    let mut values = rt.upload(&[0_u8])?;
    assert_error(
        sort_pairs(rt, &mut keys, &mut values, Ascending),
        "as many values, not 1",
    );
    assert_error(sort(rt, &mut keys, LowBits(65)), "at most 64 bits");
    assert_error(
        sort_segments(rt, &mut keys, &rt.zeroed(0)?, Ascending),
        "one offset more",
    );
    let queued = sort_segments(rt, &mut keys, &rt.upload(&[0, 3])?, Ascending);
    assert_error(queued.and_then(|()| rt.synchronize()), "3");
    Ok(())
}
