//! Arrays of length zero and other types without a size, which C++ lacks, in every position.

#![allow(clippy::deref_addrof, clippy::unnecessary_fallible_conversions)]

use std::convert::Infallible;

use gpuca::{Result, prelude::*};
use gpuca_tests::{expect_fault, on_backends};

on_backends!(
    empty_arrays_work_wherever_they_lie,
    an_index_into_an_empty_array_faults,
    enums_without_a_size_are_matched
);

#[derive(Clone, Copy, DeviceType)]
struct Holder<const N: usize> {
    tag: u8,
    terms: [u64; N],
}

#[derive(Clone, Copy, DeviceType)]
#[repr(u8)]
enum Stored {
    Terms([u64; 0]),
    Number(u32, [u64; 0]),
}

const NOTHING: [u64; 0] = [];
const HOLDERS: [Holder<0>; 2] = [Holder { tag: 1, terms: [] }, Holder { tag: 2, terms: [] }];
const SLICES: [&[u64]; 2] = [&[], &[5]];
const MAYBE: [Option<([u64; 0], u8)>; 2] = [None, Some(([], 3))];

/// 1, if `N` is 0.
#[gpuca_fn]
#[expect(clippy::needless_range_loop)]
fn used<const N: usize>(mut terms: [u64; N]) -> u64 {
    let mut total = 1;
    for i in 0..N {
        terms[i] += 1;
        total += terms[i] + *(&mut terms[i]);
    }
    for term in terms {
        total += term;
    }
    terms.reverse();
    let doubled = terms.map(|term| (term, [term; N]));
    let made: [u64; N] = std::array::from_fn(|i| doubled[i].0 + doubled[i].1[i]);
    total += made.iter().sum::<u64>() + made.into_iter().rev().max().unwrap_or(0);
    total + u64::from(made != terms) + terms.first().copied().unwrap_or(0)
}

struct Empties;

#[gpuca_kernel(Empties, everywhere, threads = 1)]
fn everywhere(
    block: &mut Block<Holder<0>>,
    by_value: [u64; 0],
    holders: &[Holder<0>],
    stored: &[Stored],
    one: usize,
    out: Scatter<u64>,
) {
    let nested = [by_value; 3];
    let mut total = used([]) + used(by_value) + used(nested[one]) + used(NOTHING);
    total += used(block.shared.terms) + used(holders[one].terms) + u64::from(holders[one].tag);
    total += used(HOLDERS[one].terms) + u64::from(HOLDERS[one].tag);
    total += SLICES[one - 1].iter().sum::<u64>() + SLICES[one][0];
    if let Some((terms, number)) = MAYBE[one] {
        total += used(terms) + u64::from(number);
    }
    for item in stored {
        total += match *item {
            Stored::Terms(terms) => used(terms),
            Stored::Number(number, terms) => u64::from(number) + used(terms),
        };
    }
    out.set(0, total);
}

fn empty_arrays_work_wherever_they_lie(rt: &Runtime) -> Result<()> {
    let holders = rt.upload(&[Holder { tag: 0, terms: [] }, Holder { tag: 40, terms: [] }])?;
    let stored = rt.upload(&[Stored::Terms([]), Stored::Number(100, [])])?;
    let (grid, mut out) = (Grid::blocks(1), rt.zeroed(1)?);
    Empties::EVERYWHERE.run_kernel_call_interface(rt, grid, [], &holders, &stored, 1, &mut out)?;
    assert_eq!(out.read_at(0)?, 10 + 40 + 2 + 5 + 3 + 100);
    Ok(())
}

#[gpuca_kernel(Empties, indexed, threads = 1)]
fn indexed(block: &mut Block<[u64; 0]>, way: u32, i: usize, holder: Holder<0>, out: Scatter<u64>) {
    let (mut nested, pairs) = ([[0_u64; 0]; 2], [(0_u8, [0_u64; 2]); 0]);
    let behind = &mut nested[1];
    match way {
        0 => out.set(0, NOTHING[i]),
        1 => out.set(0, holder.terms[i]),
        2 => out.set(0, HOLDERS[i].terms[i]),
        3 => behind[i] = 1,
        4 => out.set(0, pairs[i].1[i]),
        5 => block.shared[i] = 1,
        _ => _ = block.shared[i].atomic_add(1),
    }
}

fn an_index_into_an_empty_array_faults(rt: &Runtime) -> Result<()> {
    for way in 0..7 {
        let (grid, holder, mut out) = (Grid::blocks(1), HOLDERS[0], rt.zeroed(1)?);
        Empties::INDEXED.run_kernel_call_interface(rt, grid, way, 0, holder, &mut out)?;
        let message = expect_fault(rt.synchronize()).message;
        assert!(message.contains("the len is 0 but the index is 0"), "{way}");
    }
    Ok(())
}

#[derive(Clone, Copy, PartialEq, DeviceType)]
enum Only {
    One,
}

#[derive(Clone, Copy, DeviceType)]
enum Wrapped {
    Terms([u64; 0]),
}

#[gpuca_kernel(Empties, enums, threads = 1)]
fn enums(only: Only, number: u32, out: Scatter<u64>) {
    let Wrapped::Terms(terms) = Wrapped::Terms([]);
    let widened: Result<u64, Infallible> = u64::try_from(number);
    let widened = match widened {
        Ok(number) => number,
        Err(never) => match never {},
    };
    let matched = match only {
        Only::One => 10,
    };
    let compared = u64::from(only == Only::One) + only as u64;
    out.set(0, used(terms) + widened + matched + compared);
}

fn enums_without_a_size_are_matched(rt: &Runtime) -> Result<()> {
    let mut out = rt.zeroed(1)?;
    Empties::ENUMS.run_kernel_call_interface(rt, Grid::blocks(1), Only::One, 100, &mut out)?;
    assert_eq!(out.read_at(0)?, 112);
    Ok(())
}
