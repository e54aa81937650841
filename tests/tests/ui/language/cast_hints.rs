use gpuca::prelude::*;

macro_rules! tenth {
    () => {
        0.1
    };
}

type Same<T> = T;

#[gpuca_fn]
fn behind_a_macro() -> f32 {
    (const { tenth!() }) as f32
}

#[gpuca_fn]
fn to_an_open_type() -> f32 {
    0.1 as Same<_>
}

fn main() {}
