//! A borrow that rustc promotes outlives the function that makes it.

use gpuca::prelude::*;

#[derive(Clone, Copy, DeviceType)]
enum Level {
    Low = 3,
    High,
}

const SETTINGS: (Level, u32, [u32; 2]) = (Level::High, 1, [2, 3]);

#[gpuca_fn]
fn rows() -> &'static [(&'static [u32; 0], u32)] {
    &[(&[], 1), (&[], 5)]
}

#[gpuca_fn]
fn parts() -> &'static [&'static u32] {
    &[&SETTINGS.1, &SETTINGS.2[1]]
}

#[gpuca_fn]
fn sizes() -> &'static [usize] {
    &[size_of::<u16>(), size_of::<u64>()]
}

#[gpuca_fn]
fn numbers() -> [&'static u32; 3] {
    let ref bound = 5;
    let matched = &match () {
        _ => 6,
    };
    [bound, matched, &(SETTINGS.0 as u32 + Level::Low as u32)]
}

#[gpuca_fn]
fn beside_nothing() -> &'static ((), u32) {
    const NOTHING: ((),) = ((),);
    &(NOTHING.0, 5)
}

cases! {
    fn a_part_without_a_size_is_constant(x: u32) -> u32 {
        let pair = beside_nothing();
        let other = |x: u32| [x; 4][x as usize % 4];
        other(x) + pair.1
    }
    on (2) => 7;

    fn a_table_holds_an_empty_row(row: usize) -> u32 { rows()[row].0.iter().sum::<u32>() + rows()[row].1 }
    on (0) => 1, (1) => 5;

    fn a_table_points_into_a_constant(part: usize) -> u32 { *parts()[part] }
    on (0) => 1, (1) => 3;

    fn a_size_is_a_constant(which: usize) -> usize { sizes()[which] }
    on (0) => 2, (1) => 8;

    fn patterns_matches_and_casts_are_promoted(which: usize) -> u32 { *numbers()[which] }
    on (0) => 5, (1) => 6, (2) => 7;
}
