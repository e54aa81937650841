//! Sorting and searching.

use crate::{spies::*, trace::*};
use gpuca::prelude::*;
use gpuca_tests::{assert_error, on_backends};
use std::cmp::Ordering;

seeded! {
    fn searches_in_any_order(t) {
        let mut digits = t.digits();
        if t.coin() {
            digits.sort_unstable();
        }
        let (louds, wanted) = (digits.map(|digit| Loud(t, digit)), t.below(11) as u64);
        let part = &louds[t.below(10)..];
        t.note(part.binary_search(&Loud(t, wanted)));
        t.note(part.binary_search_by(|element| t.see(element.1).cmp(&wanted)));
        t.note(part.binary_search_by_key(&wanted, |element| t.see(element.1)));
        t.note(part.partition_point(|element| t.see(element.1) < wanted));
    }

    fn short_sorts_compare_as_std_does(t) {
        let mut louds: [Loud; 20] = std::array::from_fn(|_| Loud(t, t.below(12) as u64));
        let part = &mut louds[t.below(3) * 7..];
        match t.below(3) {
            0 => part.sort(),
            1 => part.sort_by(|left, right| t.see((left.1 * 7 + right.1) % 3).cmp(&1)),
            _ => part.sort_by_key(|element| Loud(t, t.see(element.1) % 4)),
        }
        t.note(louds);
    }

    fn long_sorts_by_pure_orders(t) {
        let weights = t.digits();
        let mut rows: [[u8; 2]; 24] = std::array::from_fn(|_| [t.below(4) as u8, t.below(9) as u8]);
        // These write through pointers, but only to their own locals.
        let weight = |row: &[u8; 2]| row.iter().zip(&weights).map(|(x, y)| *x as u64 * y).sum::<u64>();
        match t.below(3) {
            0 => rows.sort(),
            1 => rows.sort_by(|left, right| weight(right).cmp(&weight(left))),
            _ => rows.sort_by_key(|row| row.iter().position(|x| *x > 2)),
        }
        t.note(rows);
    }
}

struct Long;

#[gpuca_kernel(Long, counting)]
fn counting(length: usize, counts: Items<u32>) {
    for (_, count) in counts {
        let mut values: [usize; 30] = std::array::from_fn(|index| index * 7 % 30);
        values[..length].sort_by_key(|value| {
            *count += 1;
            *value
        });
    }
}

#[gpuca_kernel(Long, with_nan)]
fn with_nan(length: usize, firsts: Items<f32>) {
    for (_, first) in firsts {
        let mut values: [f32; 30] = std::array::from_fn(|index| (index * 7 % 30) as f32);
        values[9] = f32::NAN;
        values[..length].sort_by(|left, right| left.partial_cmp(right).unwrap_or(Ordering::Equal));
        *first = values[0];
    }
}

#[gpuca_kernel(Long, printing)]
fn printing(firsts: Items<u8>) {
    for (_, first) in firsts {
        let mut values = [*first; 21];
        values.sort_by(|left, right| dbg!(left.cmp(right)));
        *first = values[0];
    }
}

fn a_long_array_with_effects_is_refused(rt: &Runtime) -> gpuca::Result<()> {
    let mut firsts = rt.upload(&[0])?;
    let lines = include_str!("sorting.rs").lines();
    let line = lines.take_while(|line| !line.contains("dbg!")).count() + 1;
    assert_error(
        Long::PRINTING.run_kernel_call_interface(rt, Grid::items(1), &mut firsts),
        &format!("sorting.rs:{line}: a kernel sorts at most 20 elements"),
    );
    Ok(())
}

on_backends!(a_long_array_with_effects_is_refused);

fn a_long_sort_with_effects_faults(rt: &Runtime) -> gpuca::Result<()> {
    let mut counts = rt.upload(&[0])?;
    Long::COUNTING.run_kernel_call_interface(rt, Grid::items(1), 20, &mut counts)?;
    rt.synchronize()?;
    Long::COUNTING.run_kernel_call_interface(rt, Grid::items(1), 21, &mut counts)?;
    assert_error(rt.synchronize(), "a comparison that has effects");
    Ok(())
}

fn a_long_sort_without_a_total_order_faults(rt: &Runtime) -> gpuca::Result<()> {
    let mut firsts = rt.upload(&[0.0])?;
    Long::WITH_NAN.run_kernel_call_interface(rt, Grid::items(1), 20, &mut firsts)?;
    rt.synchronize()?;
    Long::WITH_NAN.run_kernel_call_interface(rt, Grid::items(1), 21, &mut firsts)?;
    assert_error(rt.synchronize(), "an order that is not total");
    Ok(())
}

on_backends!(a_long_sort_with_effects_faults, a_long_sort_without_a_total_order_faults; check, cuda);
