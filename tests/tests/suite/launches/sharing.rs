//! Kernels that never ask for a thread's place. Each gives what it gives with a GPU's threads, and
//! the CPU runs one thread wherever that is safe.

#![allow(clippy::needless_range_loop)]

use gpuca::{Argument, Result, prelude::*, registry::find_kernel};
use gpuca_core::lower::Threads;
use gpuca_runtime::backend::LoweredKernel;
use gpuca_tests::on_backends;

on_backends!(an_open_width_gives_what_an_exact_one_does; cpu, cuda);

const LEN: usize = 1024;
const NO_COUNTS: [u32; 20] = [0; 20];
const ORIGIN: (f32, i32) = (0.0, 0);

struct Unstated;
struct Stated;

/// Each body becomes two kernels, of open and of exact width.
macro_rules! kernels {
    ($list:ident |$block:ident, $x:ident, $out:ident| $($name:ident $body:block)*) => {
        $(const _: () = {
            #[gpuca_kernel(Unstated, $name)]
            #[allow(unused_variables)]
            fn open($block: &mut Block<[u32; 256]>, $x: &[u32], $out: Scatter<u32>) $body

            #[gpuca_kernel(Stated, $name, threads = 256)]
            #[allow(unused_variables)]
            fn exact($block: &mut Block<[u32; 256]>, $x: &[u32], $out: Scatter<u32>) $body
        };)*
        const $list: &[&str] = &[$(stringify!($name)),*];
    };
}

#[gpuca_fn]
fn is_first(thread: u32) -> bool {
    thread == 0
}

#[gpuca_fn]
#[derive(Clone, Copy, Default, DeviceType)]
struct Pair(u32, [u32; 2]);

#[gpuca_fn]
impl std::ops::Add for Pair {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(
            self.0 + other.0,
            std::array::from_fn(|i| self.1[i] + other.1[i]),
        )
    }
}

#[gpuca_fn]
fn add_logarithm(sum: f32, term: f32) -> f32 {
    sum + term.ln_1p().floor()
}

/// This block's indices.
#[gpuca_fn]
fn tile<S>(block: &Block<S>) -> std::ops::Range<usize> {
    block.index() * 256..(block.index() + 1) * 256
}

kernels! { FREE |block, x, out|
    total {
        let own: u32 = block.grid_range(0..LEN).filter(|i| i % 2 == 1).map(|i| x[i]).sum();
        let total = block.sum(own);
        if block.thread_index() == 0 {
            out.atomic_add(0, total);
        }
    }
    total_by_every_thread {
        let mut own = 0;
        for i in block.grid_range(0..LEN) {
            own += x[i];
        }
        if own > 0 {
            out.atomic_add(0, own);
        }
    }
    totals_from_identities {
        let (mut sum, mut product, mut counts) = (u32::default(), 1_u32, [ORIGIN; 2]);
        let mut squares = f32::from(0_u8);
        for i in block.grid_range(0..LEN) {
            for shift in 0..2 {
                sum = sum.wrapping_add(x[i] << shift);
            }
            product = product.wrapping_mul(x[i] | 1);
            counts[i % 2].1 -= 1;
            squares = (x[i] as f32).mul_add(x[i] as f32, squares);
        }
        out.atomic_add(0, sum.wrapping_mul(3) + block.grid_range(0..9).count() as u32);
        let product = block.reduce(product, |left: u32, right: u32| left.wrapping_mul(right));
        let (count, squares) = (block.sum(-counts[1].1), block.sum(squares / 4.0));
        let has_any = block.any(sum > 0);
        if block.thread_index() == 0 && has_any {
            out.atomic_add(1, count as u32 + (squares * 4.0) as u32);
            out.atomic_add(2, product.trailing_zeros());
        }
    }
    total_of_a_struct {
        let add = |sum: Pair, i: usize| sum + Pair(x[i], [1, x[i] % 2]);
        let total = block.sum(block.range(0..LEN).fold(Pair::default(), add));
        out.atomic_max(0, total.0 + total.1[0] + total.1[1]);
    }
    bounds_and_a_count {
        let merge = |left: (u32, u32, u32), right: (u32, u32, u32)| {
            (left.0.min(right.0), left.1.max(right.1), left.2 + right.2)
        };
        let own = block.range(1..9).map(|i| (x[i], x[i], 1)).fold((u32::MAX, 0, 0), merge);
        let (least, most, count) = block.reduce(own, merge);
        let most = most + block.reduce(own.1, u32::max);
        out.atomic_max(0, (most - least) * count);
    }
    tie_broken_by_hand {
        let best = |left: (u32, usize, u32), right: (u32, usize, u32)| {
            if right.0 > left.0 || right.0 == left.0 && right.1 < left.1 { right } else { left }
        };
        let own = block.range(0..LEN).map(|i| (x[i], i, x[i / 2])).fold((0, 0, 0), best);
        let (_, place, payload) = block.reduce(own, best);
        out.atomic_max(place, payload + 1);
    }
    bounding_box {
        let least = |left: [f32; 2], right: [f32; 2]| std::array::from_fn(|j| left[j].min(right[j]));
        let points = block.range(1..9).map(|i| [x[i] as f32, x[i + 9] as f32]);
        let corner = block.reduce(points.fold([f32::INFINITY; 2], least), least);
        out.atomic_max(0, (corner[0] + corner[1]) as u32);
    }
    merge_that_skips_empty_parts {
        let merge = |left: (u32, u32), right: (u32, u32)| match right.0 {
            0 => left,
            _ => (left.0 + right.0, left.1.max(right.1)),
        };
        let total = block.reduce(block.range(0..9).map(|i| (1, x[i])).fold((0, 0), merge), merge);
        out.atomic_max(total.0 as usize, total.1);
    }
    long_helper {
        let own = block.range(0..LEN).map(|i| x[i] as f32).fold(0.0, add_logarithm);
        let total = block.sum(own);
        out.atomic_max(0, total as u32);
    }
    statistics_by_class {
        let (mut classes, mut count, mut parity) = ([(0, u32::MAX); 4], 0, 0);
        for i in block.grid_range(0..LEN) {
            let class = &mut classes[i % 4];
            *class = (class.0 + x[i], class.1.min(x[i]));
            count += i32::from(x[i] > 50);
            parity ^= x[i];
        }
        out.atomic_add(0, classes[1].0);
        out.atomic_min(1, classes[1].1);
        out.atomic_xor(2, parity);
        if count >= 1 {
            out.atomic_add(3, (count as u32) << 4);
        }
    }
    running_softmax {
        let (mut most, mut sum) = (f32::MIN, 0.0);
        for i in block.range(0..LEN) {
            let value = x[i] as f32;
            if value > most {
                (most, sum) = (value, sum * (most - value).exp2());
            }
            sum += (value - most).exp2();
        }
        let largest = block.reduce(most, f32::max);
        let total = block.sum(sum * (most - largest).exp2());
        out.atomic_max(0, (total * 10.0) as u32);
    }
    careful_sums {
        let (mut checked, mut counts) = (0_u32, NO_COUNTS);
        for i in block.range(0..LEN) {
            checked = checked.checked_add(x[i]).unwrap();
            counts[i % 20] += 1_u32;
        }
        debug_assert!(checked < 1 << 30);
        let reduced = block.range(0..LEN).map(|i| x[i]).reduce(|left, right| left + right);
        let total = block.sum(checked + reduced.unwrap_or(0)) + block.sum(counts[3]);
        out.atomic_max(0, total);
    }
    scaled_maximum {
        let largest = block.grid_range(0..LEN).fold(-1.0_f32, |most, i| most.max(x[i] as f32));
        out.atomic_max(0, (largest * 10.0) as u32);
    }
    first_by_helpers {
        let thread = block.thread_index();
        if is_first(thread as u32) && x[0] > 0 && thread < 1 && matches!(block.global_index(), 0) {
            out.atomic_add(0, 1);
        }
        if thread != 0 {
            return;
        }
        out.atomic_add(1, 1);
    }
    extremes {
        let largest = block.range(tile(block)).map(|i| x[i]).max().unwrap_or(0);
        let largest = block.reduce(largest, |left: u32, right: u32| left.max(right));
        block.range(tile(block)).for_each(|i| out.set(i, largest - x[i]));
    }
    search {
        let mut found = block.range(0..LEN).any(|i| x[i] == 200);
        for i in block.range(0..LEN) {
            if x[i] == 4 {
                found = true;
                break;
            }
        }
        if found {
            out.atomic_store(0, 1);
        }
        let found = block.any(found);
        out.atomic_max(1, u32::from(found));
    }
    histogram {
        for bin in block.range(0..256) {
            block.shared[bin] = 0;
        }
        block.sync();
        for i in block.grid_range(0..LEN) {
            block.shared[x[i] as usize].atomic_add(1);
        }
        block.sync();
        for bin in block.range(0..256) {
            out.atomic_add(bin, block.shared[bin]);
        }
    }
    own_histogram {
        let mut counts = [0; 4];
        block.grid_range(0..LEN).for_each(|i| counts[x[i] as usize % 4] += 1);
        for (bin, count) in counts.into_iter().enumerate() {
            out.atomic_add(bin, count);
        }
    }
    reversed_tile {
        for i in block.range(tile(block)) {
            block.shared[i % 256] = x[i];
        }
        block.sync();
        for i in block.range(tile(block)) {
            out.set(i, block.shared[255 - i % 256]);
        }
    }
    scan {
        let mut so_far = 0;
        for i in block.rounds(tile(block)) {
            let (before, total) = block.exclusive_sum(i.map_or(0, |i| x[i]));
            if let Some(i) = i {
                out.set(i, so_far + before);
            }
            so_far += total;
        }
    }
    queue {
        loop {
            let first = block.thread_index() == 0;
            let ticket = if first { out.atomic_add(0, 1) } else { 0 };
            let row = block.broadcast(ticket, 0) as usize;
            if row >= 8 {
                break;
            }
            block.range(1..100).for_each(|i| out.set(row * 100 + i, x[i]));
        }
    }
    second_to_be_tested {
        if block.index() == 0 && block.thread_index() == 0 {
            out.atomic_add(0, 1);
        }
    }
    place_of_the_least {
        let (mut least, mut place) = (u32::MAX, 0);
        for i in block.grid_range(0..LEN) {
            if x[i] < least {
                (least, place) = (x[i], i as u32);
            }
        }
        let first = block.reduce((least, place), |left: (u32, u32), right: (u32, u32)| left.min(right));
        out.atomic_max(0, u32::MAX - (first.0.min(255) << 16 | first.1));
    }
    references_in_an_array {
        let pairs = [(1_u32, 2_u32); 2];
        for i in block.grid_range(0..LEN) {
            let mut path = [(&pairs[0], &pairs[0].0); 4];
            for step in 0..4 {
                path[step].1 = &path[step].0.1;
            }
            out.set(i, *path[i % 4].1);
        }
    }
    window {
        for i in block.grid_range(0..LEN - 3) {
            let mut near = [0; 3];
            near.copy_from_slice(&x[i..i + 3]);
            near.sort_unstable();
            out.set(i, near[1]);
        }
    }
}

kernels! { TELLING |block, x, out|
    ticket_for_each_thread {
        block.range(0..256).for_each(|i| _ = out.atomic_max(1, x[i]));
        let ticket = out.atomic_add(0, 1) as usize;
        if (2..LEN).contains(&ticket) {
            out.set(ticket, 1);
        }
    }
    sum_from_a_bias {
        let mut own = x[0];
        block.range(0..LEN).for_each(|i| own += x[i]);
        let total = block.sum(own);
        out.atomic_max(0, total);
    }
    reduction_from_a_bias {
        let own = block.range(0..LEN).fold((0, 1), |own, i| (own.0 + 1, own.1 + x[i]));
        let add = |left: (u32, u32), right: (u32, u32)| (left.0 + right.0, left.1 + right.1);
        let total = block.reduce(own, add);
        out.atomic_max(0, total.1);
    }
    product_from_three {
        let own = block.range(0..9).fold(3_u32, |own, i| own.wrapping_mul(x[i] | 1));
        let total = block.reduce(own, |left: u32, right: u32| left.wrapping_mul(right));
        out.atomic_max(0, total);
    }
    unbroken_tie {
        let best = |left: (u32, usize), right: (u32, usize)| if right.0 > left.0 { right } else { left };
        let own = block.range(0..LEN).map(|i| (x[i], i)).fold((0, 0), best);
        let (_, place) = block.reduce(own, best);
        out.atomic_max(place, 1);
    }
    place_alone {
        let best = |left: usize, right: usize| if x[right] > x[left] { right } else { left };
        let place = block.reduce(block.range(0..LEN).fold(0, best), best);
        out.atomic_max(place, 1);
    }
    tie_beside_another_key {
        let best = |left: (u32, usize, u32), right: (u32, usize, u32)| {
            let winner = if right.0 > left.0 { right } else { left };
            (winner.0, winner.1, left.2.min(right.2))
        };
        let own = block.range(0..LEN).map(|i| (x[i], i, x[i])).fold((0, 0, u32::MAX), best);
        let (_, place, _) = block.reduce(own, best);
        out.atomic_max(place, 1);
    }
    sign_of_a_part {
        let own: i32 = block.range(0..LEN).map(|i| x[i] as i32 - 50).sum();
        if own > 0 {
            out.atomic_add(0, own as u32);
        }
    }
    parts_that_cancel {
        let own: i32 = block.range(0..4).map(|i| i as i32 * 2 - 3).sum();
        let is_uneven = block.any(own != 0);
        out.atomic_max(0, 1 + u32::from(is_uneven));
    }
    sum_of_parities {
        out.atomic_add(0, block.range(0..LEN).fold(0, |parity, i| parity ^ x[i]));
    }
    operator_of_the_loop {
        let add_square = |sum: u64, term: u64| sum.wrapping_add(term.wrapping_mul(term));
        let own = block.range(0..LEN).map(|i| x[i].into()).fold(0, add_square);
        let total = block.reduce(own, add_square);
        out.atomic_max(0, total as u32);
    }
    narrow_part_of_a_reduction {
        let own = block.range(0..LEN).fold(0_u8, |count, _| count.wrapping_add(1));
        let total = block.reduce(u32::from(own), |left: u32, right: u32| left + right);
        out.atomic_max(0, total);
    }
    numbered_rounds {
        for (round, i) in block.rounds(tile(block)).enumerate() {
            i.into_iter().for_each(|i| out.set(i, round as u32 + 1));
        }
    }
    scan_by_another_operator {
        let own = block.range(0..LEN).map(|i| x[i]).sum();
        let (_, largest) = block.inclusive_scan(own, |left: u32, right: u32| left.max(right));
        out.atomic_max(0, largest);
    }
    alternating_sum {
        out.atomic_add(0, block.range(0..4).fold(0, |sum: i32, i| -sum + x[i] as i32) as u32);
    }
    reduction_by_another_operator {
        let largest = block.reduce(block.range(0..LEN).map(|i| x[i]).sum(), u32::max);
        out.atomic_max(0, largest);
    }
    term_after_the_loop {
        out.atomic_add(0, block.grid_range(0..LEN).map(|i| x[i]).sum::<u32>() + 1);
    }
    quotient_of_a_part {
        out.atomic_add(0, block.grid_range(0..LEN).map(|i| x[i]).sum::<u32>() / 7);
    }
    root_of_a_part {
        let own: f32 = block.range(0..LEN).map(|i| x[i] as f32).sum();
        let total = block.sum(own.sqrt());
        out.atomic_max(0, total as u32);
    }
    sum_of_maxima {
        out.atomic_add(0, block.range(0..LEN).fold(0, |most, i| most.max(x[i])));
    }
    largest_part {
        out.atomic_max(0, block.range(0..LEN).map(|i| x[i]).sum::<u32>().reverse_bits());
    }
    hash_of_a_share {
        let mut hash = 0_u32;
        block.range(0..LEN).for_each(|i| hash = hash.wrapping_mul(31).wrapping_add(x[i]));
        out.atomic_add(0, hash & 0xFFFF);
    }
    parts_above_a_limit {
        let own: u32 = block.range(0..LEN).map(|i| x[i]).sum();
        if own > 200 {
            out.atomic_add(0, own);
        }
    }
    ticket_in_shared_memory {
        if block.thread_index() == 0 {
            block.shared[0] = 0;
        }
        block.sync();
        let ticket = block.shared[0].atomic_add(1) as usize;
        out.set(tile(block).start + ticket, 1);
    }
    rank {
        let (rank, _) = block.exclusive_sum(1_usize);
        out.set(tile(block).start + rank, 1);
        block.range(0..1).for_each(|_| block.shared[0] = 0);
    }
    head_count {
        let threads = block.count(true) as u32;
        block.grid_range(0..LEN).for_each(|i| out.set(i, threads));
    }
    workers {
        if block.thread_index() != 0 {
            out.atomic_max(0, 1);
        }
    }
    first_as_a_value {
        for i in block.grid_range(0..LEN) {
            out.set(i, u32::from(block.global_index() > 0));
        }
    }
    range_of_the_first {
        if block.thread_index() == 0 {
            block.range(tile(block)).for_each(|i| out.set(i, 1));
        }
    }
    nested_ranges {
        for row in block.range(0..16) {
            for column in block.range(0..16) {
                out.set(tile(block).start + row * 16 + column, 1);
            }
        }
    }
    kept_in_a_register {
        let mut own = 0;
        for i in block.range(tile(block)) {
            own = x[i];
        }
        block.range(tile(block)).for_each(|i| out.set(i, own));
    }
    sum_of_the_last {
        let mut own = 0;
        for i in block.range(tile(block)) {
            own = x[i];
        }
        let total = block.sum(own);
        out.atomic_max(block.index(), total);
    }
    least_index {
        if let Some(i) = block.grid_range(0..LEN).min() {
            out.set(i, x[i]);
        }
    }
    part_of_the_first {
        let own: u32 = block.range(tile(block)).map(|i| x[i]).sum();
        if block.thread_index() == 0 {
            out.set(block.index(), own);
        }
    }
    ring {
        let mut last = [0; 4];
        for i in block.grid_range(0..LEN) {
            last[i % 4] = x[i];
            out.set(i, last.iter().sum());
        }
    }
    scan_of_each_round {
        for i in block.rounds(tile(block)) {
            let (before, _) = block.exclusive_sum(i.map_or(0, |i| x[i]));
            i.into_iter().for_each(|i| out.set(i, before));
        }
    }
    exchange_in_a_round {
        for i in block.rounds(tile(block)) {
            i.into_iter().for_each(|i| block.shared[i % 256] = x[i]);
            block.sync();
            i.into_iter().for_each(|i| out.set(i, block.shared[255 - i % 256]));
        }
    }
    narrow_part {
        let mut own = 0_u8;
        block.grid_range(0..LEN).for_each(|_| own = own.wrapping_add(1));
        out.atomic_add(0, u32::from(own));
    }
    own_list {
        let (mut list, mut len) = ([0; 4], 0);
        for i in block.grid_range(0..LEN) {
            list[len] = x[i];
            len += 1;
        }
        list[..len].iter().for_each(|&bin| _ = out.atomic_max(bin as usize, 1));
    }
    own_generator {
        let (mut state, mut hits) = (1_u32, 0);
        for _ in block.grid_range(0..LEN) {
            state = state.wrapping_mul(0x9E37_79B9);
            hits += state >> 31;
        }
        out.atomic_add(0, hits);
    }
    up_to_a_zero {
        let mut len = 0;
        for i in block.range(0..LEN) {
            if x[i] == 0 {
                break;
            }
            len += 1;
        }
        out.atomic_add(0, len);
    }
    first_find {
        for i in block.grid_range(0..LEN) {
            if x[i] > 50 {
                out.set(i, 1);
                break;
            }
        }
    }
    count_of_rounds {
        for _ in block.rounds(0..LEN) {
            if block.thread_index() == 0 {
                out.atomic_add(0, 1);
            }
        }
    }
    last_round {
        let mut total = 0;
        for i in block.rounds(0..LEN) {
            total = block.sum(i.map_or(0, |i| x[i]));
        }
        if block.thread_index() == 0 {
            out.set(block.index(), total);
        }
    }
    range_and_more {
        block.range(0..4).chain(4..6).for_each(|i| _ = out.atomic_add(i, 1));
    }
    owner {
        block.grid_range(0..LEN).for_each(|i| out.set(i, block.index() as u32));
    }
}

#[test]
fn one_thread_stands_for_a_block_only_where_no_kernel_can_tell() -> Result<()> {
    for (names, is_free) in [(FREE, true), (TELLING, false)] {
        for name in names {
            let kernel = LoweredKernel::new(find_kernel(&format!("Unstated::{name}"))?)?;
            assert_eq!(kernel.sharing.threads == Threads::Any, is_free, "{name}");
        }
    }
    Ok(())
}

fn an_open_width_gives_what_an_exact_one_does(rt: &Runtime) -> Result<()> {
    let x = rt.upload(&Vec::from_iter(
        (0..LEN as u32).map(|i| (i * 37 + 11) % 101),
    ))?;
    let run = |kernel: String, blocks| {
        let mut out = rt.zeroed::<u32>(LEN)?;
        let arguments = &mut [Argument::read(&x), Argument::write(&mut out)];
        rt.launch(find_kernel(&kernel)?, Grid::blocks(blocks), arguments)?;
        out.to_vec()
    };
    for name in [FREE, TELLING].concat() {
        for blocks in [3, 4] {
            let exact = run(format!("Stated::{name}"), blocks)?;
            assert!(exact.iter().any(|&value| value != 0), "{name}");
            assert_eq!(run(format!("Unstated::{name}"), blocks)?, exact, "{name}");
        }
    }
    Ok(())
}
