//! Warp and block collectives, at widths either side of a warp.

use super::samples::{Affine, UNCHANGED, assert_same, compose, composed, floats, maps, random};
use gpuca::{Result, WARP_SIZE, prelude::*};
use gpuca_tests::{expect_fault, on_backends};

on_backends!(
    blocks_and_warps_combine_in_order,
    lanes_exchange_values,
    float_sums_have_the_bits_of_the_cpu,
    a_short_last_warp_counts,
    a_warp_sums_its_lane_numbers,
    collectives_order_shared_memory,
    a_kernel_of_any_width_compacts,
    a_broadcast_from_no_thread_is_a_fault,
);

struct Collectives;

#[derive(Clone, Copy, Debug, Default, PartialEq, DeviceType)]
struct Combined {
    reduced: Affine,
    inclusive: (Affine, Affine),
    exclusive: (Affine, Affine),
    sum: u64,
    inclusive_sum: (u64, u64),
    exclusive_sum: (u64, u64),
    /// Of no thread, and of the last alone.
    any: [bool; 2],
    /// Of every thread, and of all but the last.
    all: [bool; 2],
}

/// What each thread gets when the threads combine in groups of the given size.
fn combined(inputs: &[(Affine, u64)], group: usize) -> Vec<Combined> {
    let mut results = Vec::new();
    for group in inputs.chunks(group) {
        let (maps, numbers): (Vec<_>, Vec<_>) = group.iter().copied().unzip();
        let (reduced, sum) = (composed(&maps), numbers.iter().sum());
        let mut before = (UNCHANGED, 0);
        for &(map, number) in group {
            let up_to = (compose(before.0, map), before.1 + number);
            results.push(Combined {
                reduced,
                inclusive: (up_to.0, reduced),
                exclusive: (before.0, reduced),
                sum,
                inclusive_sum: (up_to.1, sum),
                exclusive_sum: (before.1, sum),
                any: [false, true],
                all: [true, false],
            });
            before = up_to;
        }
    }
    results
}

#[gpuca_kernel(Collectives, combine, threads = N)]
fn combine<const N: usize>(
    block: &mut Block,
    inputs: &[(Affine, u64)],
    results: Items<[Combined; 2]>,
) {
    let (map, number) = inputs[block.thread_index()];
    let last = block.thread_index() == N - 1;
    let of_block = Combined {
        reduced: block.reduce(map, compose),
        inclusive: block.inclusive_scan(map, compose),
        exclusive: block.exclusive_scan(map, UNCHANGED, compose),
        sum: block.sum(number),
        inclusive_sum: block.inclusive_sum(number),
        exclusive_sum: block.exclusive_sum(number),
        any: [block.any(false), block.any(last)],
        all: [block.all(true), block.all(!last)],
    };
    let last = block.lane() == block.warp_size() - 1;
    let of_warp = Combined {
        reduced: block.warp_reduce(map, compose),
        inclusive: block.warp_inclusive_scan(map, compose),
        exclusive: block.warp_exclusive_scan(map, UNCHANGED, compose),
        sum: block.warp_sum(number),
        inclusive_sum: block.warp_inclusive_sum(number),
        exclusive_sum: block.warp_exclusive_sum(number),
        any: [block.warp_any(false), block.warp_any(last)],
        all: [block.warp_all(true), block.warp_all(!last)],
    };
    for (_, result) in results {
        *result = [of_block, of_warp];
    }
}

fn blocks_and_warps_combine_in_order(rt: &Runtime) -> Result<()> {
    fn at_width<const N: usize>(rt: &Runtime) -> Result<()> {
        let numbers = random(N, 3).map(|bits| bits >> 12);
        let inputs: Vec<_> = maps(N).into_iter().zip(numbers).collect();
        let mut results = rt.upload(&vec![Default::default(); N])?;
        Collectives::COMBINE.run_kernel_call_interface::<N>(
            rt,
            Grid::items(N),
            &rt.upload(&inputs)?,
            &mut results,
        )?;
        let (of_block, of_warp): (Vec<_>, Vec<_>) =
            results.to_vec()?.into_iter().map(<(_, _)>::from).unzip();
        assert_same(&of_block, &combined(&inputs, N));
        assert_same(&of_warp, &combined(&inputs, WARP_SIZE));
        Ok(())
    }
    let widths = [
        at_width::<1>,
        at_width::<31>,
        at_width::<32>,
        at_width::<33>,
        at_width::<576>,
        at_width::<1023>,
        at_width::<1024>,
    ];
    widths.iter().try_for_each(|test| test(rt))
}

#[derive(Clone, Copy, Debug, Default, PartialEq, DeviceType)]
struct Exchanged {
    /// From a lane of its choice, 3 below, 3 above, and the lane that differs in two bits.
    shuffled: [Affine; 4],
    option: (bool, u64),
    ballot: u32,
    peers: u32,
    count: usize,
    broadcast: [Affine; 2],
}

#[gpuca_kernel(Collectives, exchange, threads = N)]
fn exchange<const N: usize>(
    block: &mut Block,
    maps: &[Affine],
    numbers: &[u64],
    results: Items<Exchanged>,
) {
    let (map, number) = (maps[block.thread_index()], numbers[block.thread_index()]);
    let odd = number % 2 == 1;
    let option = block.warp_shuffle_down(if odd { Some(number) } else { None }, 1);
    let exchanged = Exchanged {
        shuffled: [
            block.warp_shuffle(map, number as usize % 40),
            block.warp_shuffle_up(map, 3),
            block.warp_shuffle_down(map, 3),
            block.warp_shuffle_xor(map, 9),
        ],
        option: (option.is_some(), option.unwrap_or(0)),
        ballot: block.warp_ballot(odd),
        peers: block.warp_match(number as u32, 3),
        count: block.count(odd),
        broadcast: [block.broadcast(map, N - 1), block.broadcast(map, 0)],
    };
    for (_, result) in results {
        *result = exchanged;
    }
}

fn exchanged(maps: &[Affine], numbers: &[u64], thread: usize) -> Exchanged {
    let lane = thread % WARP_SIZE;
    let warp = thread - lane..maps.len().min(thread - lane + WARP_SIZE);
    let source = |lane: usize| warp.clone().nth(lane).unwrap_or(thread);
    let mask = |test: &dyn Fn(u64) -> bool| {
        let lanes = numbers[warp.clone()].iter().enumerate();
        lanes
            .map(|(lane, &number)| u32::from(test(number)) << lane)
            .sum()
    };
    let (number, above) = (numbers[thread], numbers[source(lane + 1)]);
    Exchanged {
        shuffled: [
            number as usize % 40,
            lane.wrapping_sub(3),
            lane + 3,
            lane ^ 9,
        ]
        .map(|lane| maps[source(lane)]),
        option: (above % 2 == 1, above % 2 * above),
        ballot: mask(&|other| other % 2 == 1),
        peers: mask(&|other| other % 8 == number % 8),
        count: numbers.iter().filter(|&number| number % 2 == 1).count(),
        broadcast: [maps[maps.len() - 1], maps[0]],
    }
}

fn lanes_exchange_values(rt: &Runtime) -> Result<()> {
    fn at_width<const N: usize>(rt: &Runtime) -> Result<()> {
        let (maps, numbers) = (maps(N), random(N, 4).collect::<Vec<_>>());
        let mut results = rt.upload(&vec![Default::default(); N])?;
        Collectives::EXCHANGE.run_kernel_call_interface::<N>(
            rt,
            Grid::items(N),
            &rt.upload(&maps)?,
            &rt.upload(&numbers)?,
            &mut results,
        )?;
        let expected: Vec<_> = (0..N)
            .map(|thread| exchanged(&maps, &numbers, thread))
            .collect();
        assert_same(&results.to_vec()?, &expected);
        Ok(())
    }
    let widths = [
        at_width::<1>,
        at_width::<31>,
        at_width::<33>,
        at_width::<64>,
    ];
    widths.iter().try_for_each(|test| test(rt))
}

#[gpuca_kernel(Collectives, sum_floats, threads = N)]
fn sum_floats<const N: usize>(block: &mut Block, values: &[f32], results: Items<[f32; 6]>) {
    let value = values[block.index() * N + block.thread_index()];
    let (before, total) = block.exclusive_sum(value);
    let sums = [
        block.sum(value),
        total,
        before,
        block.inclusive_sum(value).0,
        block.warp_sum(value),
        block.warp_inclusive_sum(value).0,
    ];
    for (_, result) in results {
        *result = sums;
    }
}

fn float_sums_have_the_bits_of_the_cpu(rt: &Runtime) -> Result<()> {
    fn at_width<const N: usize>(rt: &Runtime) -> Result<()> {
        let values = floats(4 * N);
        let sums_on = |rt: &Runtime| {
            let mut results = rt.zeroed(4 * N)?;
            Collectives::SUM_FLOATS.run_kernel_call_interface::<N>(
                rt,
                Grid::items(4 * N),
                &rt.upload(&values)?,
                &mut results,
            )?;
            results.to_vec()
        };
        let sums = sums_on(rt)?;
        assert_same(&sums, &sums_on(&Runtime::new(Backend::Cpu)?)?);
        let exact: f64 = values[..N].iter().copied().map(f64::from).sum();
        assert!((f64::from(sums[0][0]) / exact - 1.0).abs() < 1e-4);
        Ok(())
    }
    at_width::<59>(rt).and(at_width::<576>(rt))
}

#[gpuca_kernel(Collectives, sum_indices, threads = (8, 5))]
fn sum_indices(block: &mut Block, results: Items<[usize; 3]>) {
    let (thread, lane) = (block.thread_index(), block.lane());
    let sums = [
        block.sum(thread),
        block.exclusive_sum(thread).0,
        block.warp_sum(lane),
    ];
    for (_, result) in results {
        *result = sums;
    }
}

fn index_sums(rt: &Runtime) -> Result<Vec<[usize; 3]>> {
    let mut results = rt.zeroed(40)?;
    Collectives::SUM_INDICES.run_kernel_call_interface(rt, Grid::items(40), &mut results)?;
    results.to_vec()
}

fn a_short_last_warp_counts(rt: &Runtime) -> Result<()> {
    assert_eq!(index_sums(rt)?[39], [780, 741, 28]);
    Ok(())
}

fn a_warp_sums_its_lane_numbers(rt: &Runtime) -> Result<()> {
    assert!(index_sums(rt)?[..32].iter().all(|sums| sums[2] == 496));
    Ok(())
}

/// Each collective stands in for a barrier between a write and a neighbour's read.
#[gpuca_kernel(Collectives, as_barriers, threads = 64)]
fn as_barriers(block: &mut Block<[[usize; 64]; 5]>, results: Items<usize>) {
    let thread = block.thread_index();
    let mut received = 0;
    for round in 0..5 {
        block.shared[round][thread] = thread;
        match round {
            0 => received += block.count(false),
            1 => received += block.sum(0),
            2 => received += block.exclusive_sum(0).0,
            3 => received += block.broadcast(0, 5),
            _ => block.warp_sync(),
        }
        received += block.shared[round][thread ^ if round == 4 { 1 } else { 32 }];
    }
    for (_, result) in results {
        *result = received;
    }
}

fn collectives_order_shared_memory(rt: &Runtime) -> Result<()> {
    let mut results = rt.zeroed(64)?;
    Collectives::AS_BARRIERS.run_kernel_call_interface(rt, Grid::items(64), &mut results)?;
    let expected: Vec<_> = (0..64)
        .map(|thread| 4 * (thread ^ 32) + (thread ^ 1))
        .collect();
    assert_eq!(results.to_vec()?, expected);
    Ok(())
}

#[gpuca_kernel(Collectives, keep_positive, max_threads = 256)]
fn keep_positive(block: &mut Block, rows: &[[f32; 300]], kept: Tiles<f32>) {
    let row = &rows[block.index()];
    let mut stored = 0;
    for i in block.rounds(0..row.len()) {
        let value = i.map(|i| row[i]).filter(|&v| v > 0.0);
        let (rank, total) = block.exclusive_sum(value.is_some() as usize);
        if let Some(value) = value {
            kept.of(block)[stored + rank] = value;
        }
        stored += total;
    }
}

fn a_kernel_of_any_width_compacts(rt: &Runtime) -> Result<()> {
    let values = floats(600);
    let (rows, _) = values.as_chunks::<300>();
    let mut kept = rt.zeroed(600)?;
    Collectives::KEEP_POSITIVE.run_kernel_call_interface(
        rt,
        Grid::blocks(2),
        &rt.upload(rows)?,
        &mut kept,
    )?;
    for (row, kept) in rows.iter().zip(kept.to_vec()?.chunks(300)) {
        let mut expected: Vec<_> = row.iter().copied().filter(|&value| value > 0.0).collect();
        expected.resize(300, 0.0);
        assert_same(kept, &expected);
    }
    Ok(())
}

#[gpuca_kernel(Collectives, broadcast_from, threads = 40)]
fn broadcast_from(block: &mut Block, thread: usize) {
    block.broadcast(1, thread);
}

fn a_broadcast_from_no_thread_is_a_fault(rt: &Runtime) -> Result<()> {
    Collectives::BROADCAST_FROM.run_kernel_call_interface(rt, Grid::blocks(1), 40)?;
    let fault = expect_fault(rt.synchronize());
    assert_eq!(
        fault.message,
        "cannot broadcast from thread 40 in a block of 40"
    );
    assert_eq!(fault.file, file!());
    Ok(())
}
