//! `Items` under adapters: the result is that of one loop over the whole buffer, or a refusal.

#![allow(clippy::explicit_counter_loop, clippy::while_let_on_iterator)]

use gpuca::{Argument, Result, prelude::*, registry::find_kernel};
use gpuca_tests::{assert_error, on_backends};

on_backends!(
    zip_lines_up_by_index,
    unequal_lengths_line_up,
    a_thread_may_take_its_one_item,
    what_depends_on_the_sharing_is_refused,
    a_lost_write_is_refused,
    a_changed_copy_may_be_written_back,
);

struct Pairs;

/// Each body becomes two kernels, of open and of exact width.
macro_rules! kernels {
    ($list:ident: $($name:ident $exact:ident |$x:ident, $y:ident| $body:block)*) => {
        $(
            #[gpuca_kernel(Pairs, $name, max_threads = 64)]
            #[allow(unused_mut, unused_variables)]
            fn $name($x: &[u32], mut $y: Items<u32>) $body

            #[gpuca_kernel(Pairs, $exact, threads = 64)]
            #[allow(unused_mut, unused_variables)]
            fn $exact($x: &[u32], mut $y: Items<u32>) $body
        )*
        const $list: &[[&str; 2]] = &[$([stringify!($name), stringify!($exact)]),*];
    };
}

/// `x` counts from 1, and `y` has 300 zeros.
fn run(rt: &Runtime, variant: &str, grid: Grid, x_len: u32) -> Result<Vec<u32>> {
    let (x, mut y) = (rt.upload(&Vec::from_iter(1..=x_len))?, rt.zeroed(300)?);
    let arguments = &mut [Argument::read(&x), Argument::write(&mut y)];
    rt.launch(find_kernel(&format!("Pairs::{variant}"))?, grid, arguments)?;
    y.to_vec()
}

fn copy_of(len: u32) -> Vec<u32> {
    (1..=300).map(|x| if x <= len { x } else { 0 }).collect()
}

#[gpuca_fn]
fn drain<'a>(pairs: impl Iterator<Item = ((usize, &'a mut u32), &'a u32)>) {
    for ((_, y), x) in pairs {
        *y = *x;
    }
}

kernels! { COPIES:
    slice slice_64 |x, y| { drain(y.zip(x)) }
    copied copied_64 |x, y| { y.zip(x.iter().copied()).for_each(|((_, y), x)| *y = x) }
    chunks chunks_64 |x, y| {
        for (((_, y), chunk), window) in y.zip(x.chunks_exact(1)).zip(x.windows(1)) {
            *y = chunk[0] & window[0];
        }
    }
    counted counted_64 |x, y| {
        for ((_, y), count) in y.zip(1..x.len() + 1) {
            *y = count as u32;
        }
    }
    ranges ranges_64 |x, y| {
        let all = y.zip(5u32..).zip(-5..=400).zip(0u32..x.len() as u32);
        for ((((_, y), open), closed), half_open) in all {
            *y = (open as i32 + closed) as u32 - half_open + 1;
        }
    }
    filtered filtered_64 |x, y| {
        for (i, y) in y.filter(|(i, _)| *i < x.len()) {
            *y = x[i];
        }
    }
    spread spread_64 |x, y| {
        let pairs = y.flat_map(|(i, y)| x.get(i).map(|x| (x, y)));
        for (x, y) in pairs.chain(None) {
            *y = *x;
        }
    }
    by_hand by_hand_64 |x, y| {
        let (mut total, mut scratch) = (0, [0; 2]);
        while let Some((i, y)) = y.next() {
            if i >= x.len() {
                continue;
            }
            for place in &mut scratch {
                *place = x[i];
            }
            *y = scratch[1];
            total += *y;
        }
        assert!(total < 50_000);
    }
}

fn zip_lines_up_by_index(rt: &Runtime) -> Result<()> {
    for variant in COPIES.as_flattened() {
        for grid in [Grid::items(300), Grid::blocks(3), Grid::auto()] {
            for len in [0, 170, 300, 310] {
                let copy = run(rt, variant, grid, len)?;
                assert_eq!(copy, copy_of(len), "{variant} {grid:?} {len}");
            }
        }
    }
    Ok(())
}

#[gpuca_kernel(Pairs, swap, max_threads = 64)]
fn swap(x: Items<u32>, y: Items<u32>) {
    for ((_, y), (_, x)) in y.zip(x) {
        std::mem::swap(x, y);
    }
}

#[gpuca_kernel(Pairs, swap_by_std, max_threads = 64, any_width)]
fn swap_by_std(x: Items<u32>, y: Items<u32>) {
    for (x, (_, y)) in x.map(|(_, x)| x).zip(y) {
        std::mem::swap(x, y);
    }
}

fn unequal_lengths_line_up(rt: &Runtime) -> Result<()> {
    for kernel in ["Pairs::swap", "Pairs::swap_by_std"] {
        for (len, threads) in [(170, 64), (170, 1), (300, 64), (1000, 5)] {
            let (mut x, mut y) = (rt.upload(&Vec::from_iter(1..=len))?, rt.zeroed::<u32>(300)?);
            let arguments = &mut [Argument::write(&mut x), Argument::write(&mut y)];
            let grid = Grid::blocks(3).preferred_threads(threads);
            rt.launch(find_kernel(kernel)?, grid, arguments)?;
            assert_eq!(y.to_vec()?, copy_of(len), "{kernel} {len}");
        }
    }
    Ok(())
}

kernels! { SINGLE:
    one one_64 |x, y| {
        if let Some((i, y)) = y.next() {
            *y = x[i];
        }
    }
}

fn a_thread_may_take_its_one_item(rt: &Runtime) -> Result<()> {
    for variant in SINGLE[0] {
        assert_eq!(run(rt, variant, Grid::items(300), 300)?, copy_of(300));
        assert_error(run(rt, variant, Grid::auto(), 300), "`Grid::auto` picks");
    }
    Ok(())
}

kernels! { ADAPTED:
    enumerate enumerate_64 |x, y| { y.enumerate().for_each(|(k, (_, y))| *y = x[k]) }
    skip skip_64 |x, y| { y.map(|(_, y)| y).skip(1).for_each(|y| *y = 1) }
    take take_64 |x, y| { drain(y.zip(x).take(9)) }
    step_by step_by_64 |x, y| { y.step_by(2).for_each(|(_, y)| *y = 1) }
    take_while take_while_64 |x, y| { y.take_while(|(i, _)| x[*i] != 9).for_each(|(_, y)| *y = 1) }
    last last_64 |x, y| { y.last().into_iter().for_each(|(_, y)| *y = 1) }
    find find_64 |x, y| { y.find(|(i, _)| x[*i] > 9).into_iter().for_each(|(_, y)| *y = 1) }
    any any_64 |x, y| { y.any(|(i, y)| { *y = 1; i == 9 }); }
}

kernels! { ZIPPED:
    reversed reversed_64 |x, y| { x.iter().zip(y).for_each(|(x, (_, y))| *y = *x) }
    mapped mapped_64 |x, y| { y.map(|(_, y)| y).zip(x).for_each(|(y, x)| *y = *x) }
    by_path by_path_64 |x, y| { drain(Iterator::zip(y, x)) }
}

/// No `Iterator`, but written like one.
#[derive(DeviceType)]
struct Lending<'a>(Items<'a, u32>);

#[gpuca_fn]
impl<'a> Lending<'a> {
    fn next(&mut self) -> Option<(usize, &'a mut u32)> {
        self.0.next()
    }
}

kernels! { LEFT_EARLY:
    lent lent_64 |x, y| {
        let mut y = Lending(y);
        while let Some((i, y)) = y.next() {
            if x[i] == 9 {
                break;
            }
            *y = 1;
        }
    }
    breaks breaks_64 |x, y| {
        for (i, y) in y {
            if x[i] == 9 {
                break;
            }
            *y = 1;
        }
    }
    returns returns_64 |x, y| {
        for ((_, y), x) in y.zip(x) {
            *y = 1;
            let 1..9 = *x else { return };
        }
    }
    matched matched_64 |x, y| {
        loop {
            match y.next() {
                Some((i, y)) if x[i] != 9 => *y = 1,
                _ => break,
            }
        }
    }
    guarded guarded_64 |x, y| {
        while let Some((i, y)) = y.next() && x[i] != 9 {
            *y = 1;
        }
    }
}

kernels! { CARRYING:
    counter counter_64 |x, y| {
        let mut k = 0;
        for (_, y) in y {
            *y = x[k];
            k += 1;
        }
    }
    running_sum running_sum_64 |x, y| {
        let mut sum = 0;
        for (i, y) in y {
            if x[i] > 1 {
                sum += x[i];
            }
            *y = sum;
        }
    }
    alongside alongside_64 |x, y| {
        let mut rest = x.iter();
        for (_, y) in y {
            *y = *rest.next().unwrap();
        }
    }
    by_helper by_helper_64 |x, y| {
        let mut k = 0;
        for (_, y) in y {
            *y = count(&mut k);
        }
    }
    captured captured_64 |x, y| {
        let mut k = 0;
        y.for_each(|(_, y)| *y = count(&mut k));
    }
    owned owned_64 |x, y| {
        let mut k = 0;
        for (k, y) in y.map(move |(_, y)| (count(&mut k), y)) {
            *y = k;
        }
    }
    folded folded_64 |x, y| { y.fold(0, |k, (_, y)| { *y = k; k + 1 }); }
    filtering filtering_64 |x, y| {
        let mut k = 0;
        y.filter(|_| count(&mut k) < 3).for_each(|(_, y)| *y = 1);
    }
    flag flag_64 |x, y| {
        let mut is_over = false;
        for (i, y) in y {
            if x[i] == 9 {
                is_over = true;
            }
            if !is_over {
                *y = 1;
            }
        }
    }
    largest largest_64 |x, y| {
        if let Some((_, y)) = y.max_by_key(|(i, _)| x[*i]) {
            *y = 1;
        }
    }
}

#[gpuca_fn]
fn count(counter: &mut u32) -> u32 {
    *counter += 1;
    *counter
}

#[gpuca_kernel(Pairs, first_thread_only)]
fn first_thread_only(block: &mut Block, x: &[u32], y: Items<u32>) {
    if block.thread_index() == 0 {
        drain(y.zip(x));
    }
}

#[gpuca_kernel(Pairs, flattened)]
fn flattened(x: &[u32], y: Items<u32>) {
    for (k, (_, y)) in [y].into_iter().flatten().enumerate() {
        *y = x[k];
    }
}

fn what_depends_on_the_sharing_is_refused(rt: &Runtime) -> Result<()> {
    let refused = |variant: &str, words: &str| {
        let launch = run(rt, variant, Grid::items(300), 300);
        assert_error(launch.clone(), words);
        assert_error(launch, "launches/items.rs:");
    };
    for [open, exact] in ADAPTED {
        for variant in [open, exact] {
            refused(
                variant,
                &format!("`{open}` would act on each thread's share"),
            );
        }
    }
    for variant in ZIPPED.as_flattened() {
        refused(variant, "call `zip` on the `Items` itself");
    }
    for variant in LEFT_EARLY.as_flattened() {
        refused(variant, "skip an item with `continue`");
    }
    refused("flattened", "`enumerate` would act on each thread's share");
    refused("first_thread_only", "only some threads would go through");
    // At an exact width, a variable is the thread's own on purpose.
    for [open, _] in CARRYING {
        refused(open, "carries a value from one of a thread's `Items`");
    }
    Ok(())
}

#[derive(Clone, Copy, DeviceType)]
struct Particle {
    x: u32,
}

#[gpuca_fn]
impl Particle {
    fn advance(&mut self) {
        self.x += 1;
    }
}

#[gpuca_kernel(Pairs, by_method, threads = 1)]
fn by_method(particles: Scatter<Particle>) {
    particles.get(0).advance();
}

#[gpuca_kernel(Pairs, by_borrow, threads = 1)]
#[allow(clippy::swap_with_temporary)]
fn by_borrow(particles: Scatter<Particle>) {
    std::mem::swap(&mut particles.get(0), &mut particles.get(1));
}

#[gpuca_kernel(Pairs, by_atomic, threads = 1)]
fn by_atomic(particles: Scatter<Particle>) {
    particles.get(0).x.atomic_add(1);
}

#[gpuca_fn]
fn at(particles: &Scatter<Particle>, index: usize) -> Particle {
    particles.get(index)
}

#[gpuca_kernel(Pairs, by_accessor, threads = 1)]
fn by_accessor(particles: Scatter<Particle>) {
    at(&particles, 0).x += 1;
}

#[gpuca_kernel(Pairs, by_closure, threads = 1)]
fn by_closure(particles: Scatter<Particle>) {
    let at = |index| (index < particles.len()).then(|| particles.get(index));
    at(0).unwrap().advance();
}

#[gpuca_kernel(Pairs, by_branch, threads = 1)]
fn by_branch(particles: Scatter<Particle>) {
    let index = particles.len() - 1;
    (if index > 0 {
        particles.get(index)
    } else {
        Particle { x: 0 }
    })
    .x += 1;
}

#[gpuca_kernel(Pairs, written_back, threads = 1)]
fn written_back(particles: Scatter<Particle>) {
    let first = &mut particles.get(0);
    first.advance();
    particles.set(0, *first);
    let Particle { x } = particles.get(0);
    let mut second = Particle { x };
    second.advance();
    particles.set(1, second);
}

fn a_changed_copy_may_be_written_back(rt: &Runtime) -> Result<()> {
    let mut particles = rt.zeroed::<Particle>(2)?;
    let arguments = &mut [Argument::write(&mut particles)];
    rt.launch(
        find_kernel("Pairs::written_back")?,
        Grid::blocks(1),
        arguments,
    )?;
    assert_eq!(
        Vec::from_iter(particles.to_vec()?.iter().map(|one| one.x)),
        [1, 2]
    );
    Ok(())
}

fn a_lost_write_is_refused(rt: &Runtime) -> Result<()> {
    let mut particles = rt.zeroed::<Particle>(2)?;
    for way in [
        "method", "borrow", "atomic", "accessor", "closure", "branch",
    ] {
        let kernel = &format!("Pairs::by_{way}");
        let arguments = &mut [Argument::write(&mut particles)];
        let launch = rt.launch(find_kernel(kernel)?, Grid::blocks(1), arguments);
        assert_error(launch, "the change is lost");
    }
    Ok(())
}
