//! Damaged input of every kind that the project parses itself gives a result or an error: never a
//! panic, a hang or a huge allocation.
//!
//! `GPUCA_MUTATIONS=100` runs a hundred times as many seeds.

mod files;
mod text;

use std::alloc::{GlobalAlloc, Layout, System};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use fastrand::Rng;

/// Far above what any test of this program needs at once.
const HUGE: usize = 256 << 20;

static LARGEST: AtomicUsize = AtomicUsize::new(0);

#[global_allocator]
static ALLOCATOR: Watchful = Watchful;

struct Watchful;

// SAFETY: every call goes on to the system's allocator.
unsafe impl GlobalAlloc for Watchful {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        LARGEST.fetch_max(layout.size(), Relaxed);
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        LARGEST.fetch_max(layout.size(), Relaxed);
        // SAFETY: the caller's promise.
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn dealloc(&self, start: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(start, layout) }
    }
}

/// Runs `accepts` once for each seed. It must accept some and refuse some, or else the damage is too
/// light or too heavy to test anything.
fn for_seeds(count: u64, mut accepts: impl FnMut(&mut Rng) -> bool) {
    let factor = std::env::var("GPUCA_MUTATIONS").map_or(1, |text| text.parse().unwrap());
    let (count, mut accepted) = (count * factor, 0);
    for seed in 0..count {
        let outcome = catch_unwind(AssertUnwindSafe(|| accepts(&mut Rng::with_seed(seed))));
        accepted += u64::from(outcome.unwrap_or_else(|_| panic!("seed {seed} failed")));
        let largest = LARGEST.load(Relaxed);
        assert!(largest < HUGE, "seed {seed} allocated {largest} bytes");
    }
    println!("{accepted} of {count} accepted");
    assert!(0 < accepted && accepted < count, "{accepted} of {count}");
}

/// What parsers stumble over.
const TOKENS: &str = "0|1|-1|255|256|65536|4294967295|4294967296|2147483647|18446744073709551615|\
    99999999999999999999999|1e39|1e-46|nan|inf|-0|.0|+|L|G|=|,|:|::|(|)|()|<|>|'|\"|{|}|#| |\t|\n|\r\n|\
    \0|é|İ|\u{feff}|𝟙|<f8|>i2|<u0|<f16|'shape': |'descr': |cpu|check|cuda";

/// A few edits of bytes, words and ranges.
fn mutate(rng: &mut Rng, original: &[u8]) -> Vec<u8> {
    let (mut bytes, tokens) = (original.to_vec(), TOKENS.split('|').collect::<Vec<_>>());
    for _ in 0..rng.choice([1, 1, 1, 2, 4]).unwrap() {
        let start = rng.usize(..=bytes.len());
        let length = rng.choice([0, 1, 1, 2, 4, 8, 40]).unwrap();
        let range = start..bytes.len().min(start + length);
        let old = &bytes[range.clone()];
        let new: Vec<u8> = match rng.u8(..7) {
            0 => Vec::new(),
            1 => old.repeat(rng.choice([2, 30]).unwrap()),
            2 => old.iter().map(|byte| byte ^ 1 << rng.u8(..8)).collect(),
            3 => vec![rng.choice([0, 0x7F, 0xFF]).unwrap(); old.len()],
            4 => old.iter().map(|_| rng.u8(b'0'..=b'9')).collect(),
            _ => rng.choice(&tokens).unwrap().as_bytes().to_vec(),
        };
        bytes.splice(range, new);
    }
    bytes
}
