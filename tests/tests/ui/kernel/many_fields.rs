use gpuca::prelude::*;

struct K;

struct Four(Buffer<u8>, u8, u8, u8);
struct Sixteen(Four, Four, Four, Four);

#[derive(DeviceType)]
#[gpuca(from = &Four)]
struct F<'a>(&'a [u8], u8, u8, u8);

#[derive(DeviceType)]
#[gpuca(from = &Sixteen)]
struct S<'a>(F<'a>, F<'a>, F<'a>, F<'a>);

#[gpuca_kernel(K, at_the_limit)]
fn at_the_limit(_a: S<'_>, _b: S<'_>, _c: S<'_>, _d: S<'_>) {}

#[gpuca_kernel(K, beyond)]
fn beyond(_a: S<'_>, _b: S<'_>, _c: S<'_>, _d: S<'_>, _e: u8) {}

fn main() {}
