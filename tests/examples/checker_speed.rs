//! How many accesses the checker checks in a second, and how time and memory grow with the work.
//!
//! The kernels have an exact width, so a launch is one run, or two if it has atomics. Accesses to
//! shared and global memory are counted, and none of those to locals.

use gpuca::prelude::*;
use std::{
    alloc::{GlobalAlloc, Layout, System},
    fs,
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
    time::UNIX_EPOCH,
};

const WIDTH: usize = 256;

struct Bench;

#[gpuca_kernel(Bench, saxpy, threads = 256)]
fn saxpy(block: &mut Block, x: &[u32], y: Scatter<u32>) {
    let i = WIDTH * block.index() + block.thread_index();
    y.set(i, 3 * x[i] + y.get(i));
}

#[gpuca_kernel(Bench, tree_sum, threads = 256)]
fn tree_sum(block: &mut Block<[u32; WIDTH]>, x: &[u32], sums: Scatter<u32>) {
    let t = block.thread_index();
    block.shared[t] = x[WIDTH * block.index() + t];
    let mut half = WIDTH / 2;
    while half > 0 {
        block.sync();
        if t < half {
            block.shared[t] += block.shared[t + half];
        }
        half /= 2;
    }
    if t == 0 {
        sums.set(block.index(), block.shared[0]);
    }
}

/// The inner loop of a tiled product: every thread reads every cell.
#[gpuca_kernel(Bench, shared_reads, threads = 256)]
fn shared_reads(block: &mut Block<[u32; WIDTH]>, x: &[u32], y: Scatter<u32>) {
    let t = block.thread_index();
    let i = WIDTH * block.index() + t;
    block.shared[t] = x[i];
    block.sync();
    let mut sum = 0;
    for k in 0..16 {
        sum += block.shared[k] * block.shared[t % 16 * 16 + k];
    }
    y.set(i, sum);
}

#[gpuca_kernel(Bench, histogram, threads = 256)]
fn histogram(block: &mut Block, x: &[u32], counts: Scatter<u32>) {
    let i = WIDTH * block.index() + block.thread_index();
    counts.atomic_add(x[i] as usize, 1);
}

/// Each block acquires the writes of all earlier ones, as in a single-pass scan.
#[gpuca_kernel(Bench, chain, threads = 256)]
fn chain(block: &mut Block, x: &[u32], y: Scatter<u32>) {
    let (first, t) = (WIDTH * block.index(), block.thread_index());
    if t == 0 && first > 0 {
        block.wait_until(|| y.atomic_load_acquire(first - WIDTH) == 1);
    }
    block.sync();
    if t > 0 {
        let before = if first > 0 {
            y.get(first + t - WIDTH)
        } else {
            0
        };
        y.set(first + t, before + x[first + t]);
    }
    block.sync();
    if t == 0 {
        y.atomic_store_release(first, 1);
    }
}

type Launch = fn(&Runtime, Grid, &Buffer<u32>, &mut Buffer<u32>) -> gpuca::Result<()>;

macro_rules! launch {
    ($variant:ident) => {
        |rt, grid, x, y| Bench::$variant.run_kernel_call_interface(rt, grid, x, y)
    };
}

/// The name, the accesses for each element in all runs, and the launch.
const KERNELS: [(&str, usize, Launch); 5] = [
    ("saxpy", 3, launch!(SAXPY)),
    ("tree sum", 5, launch!(TREE_SUM)),
    ("shared reads", 35, launch!(SHARED_READS)),
    ("histogram", 2 * 2, launch!(HISTOGRAM)),
    ("chain of blocks", 2 * 3, launch!(CHAIN)),
];

fn main() -> gpuca::Result<()> {
    let rt = Runtime::new("check")?;
    println!("| Kernel | Elements | Million accesses a second | Bytes for each element |");
    println!("|---|---|---|---|");
    for (name, accesses, launch) in KERNELS {
        for power in [19, 22] {
            let length = 1_usize << power;
            let x: Vec<_> = (0..length as u32).map(|i| i % 251).collect();
            let (x, mut y) = (rt.upload(&x)?, rt.zeroed(length)?);
            let mut seconds = Vec::new();
            let before = LIVE.load(Relaxed);
            PEAK.store(before, Relaxed);
            for _ in 0..3 {
                rt.zero(&mut y)?;
                let start = core_seconds();
                launch(&rt, Grid::blocks(length / WIDTH), &x, &mut y)?;
                rt.synchronize()?;
                seconds.push(core_seconds() - start);
            }
            seconds.sort_by(f64::total_cmp);
            let rate = (accesses * length) as f64 / seconds[1] / 1e6;
            let bytes = (PEAK.load(Relaxed) - before) as f64 / length as f64;
            println!("| {name} | 2^{power} | {rate:.1} | {bytes:.1} |");
        }
    }
    Ok(())
}

/// The time that this thread has had a core, where Linux tells it, and else the time of day.
fn core_seconds() -> f64 {
    let statistics = fs::read_to_string("/proc/thread-self/schedstat").unwrap_or_default();
    match statistics.split(' ').next().map(str::parse::<f64>) {
        Some(Ok(nanoseconds)) => nanoseconds / 1e9,
        _ => UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64(),
    }
}

static LIVE: AtomicUsize = AtomicUsize::new(0);
static PEAK: AtomicUsize = AtomicUsize::new(0);

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: it passes every call on to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        PEAK.fetch_max(
            LIVE.fetch_add(layout.size(), Relaxed) + layout.size(),
            Relaxed,
        );
        // SAFETY: the caller's promises are the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        LIVE.fetch_sub(layout.size(), Relaxed);
        // SAFETY: the caller's promises are the same.
        unsafe { System.dealloc(pointer, layout) }
    }
}
