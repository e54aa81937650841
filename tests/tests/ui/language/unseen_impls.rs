use gpuca::prelude::*;

#[derive(Clone, Copy, DeviceType)]
struct Hit(u64);

impl std::iter::Sum<Hit> for u64 {
    fn sum<I: Iterator<Item = Hit>>(hits: I) -> u64 {
        hits.fold(0, |sum, hit| sum.saturating_add(hit.0))
    }
}

#[gpuca_fn]
impl std::ops::Add<Hit> for u64 {
    type Output = u64;

    fn add(self, hit: Hit) -> u64 {
        self.wrapping_add(hit.0)
    }
}

#[gpuca_fn]
fn own_sum(hits: [Hit; 2]) -> u64 {
    hits.into_iter().sum::<u64>()
}

#[derive(DeviceType)]
struct Weighted<T>(T, u64);

#[gpuca_fn]
trait Score {
    fn score(&self) -> u64 {
        0
    }
}

#[gpuca_fn]
impl<T> Score for Weighted<T> {}

#[gpuca_fn]
impl<T: Clone> Weighted<T> {
    fn score(&self) -> u64 {
        self.1
    }
}

// Only the host meets the bound of the method that Rust calls.
#[gpuca_fn]
fn unmet_bound(hit: Weighted<Hit>) -> u64 {
    hit.score()
}

fn main() {}
