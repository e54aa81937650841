//! Lookup ends early in each of these, at an impl without `#[gpuca_fn]`.

use gpuca::prelude::*;

#[derive(Clone, Copy, DeviceType)]
struct Hit(u32);

#[gpuca_fn]
impl Hit {
    fn size(&self) -> u32 {
        1
    }
}

#[gpuca_fn]
impl IntoIterator for Hit {
    type Item = u32;
    type IntoIter = std::ops::Range<u32>;

    fn into_iter(self) -> Self::IntoIter {
        0..1
    }
}

impl IntoIterator for &Hit {
    type Item = u32;
    type IntoIter = std::ops::Range<u32>;

    fn into_iter(self) -> Self::IntoIter {
        0..2
    }
}

mod host {
    pub trait Size: Sized {
        fn size(self) -> u32 {
            2
        }
    }

    impl Size for super::Hit {}
}

#[gpuca_fn]
fn copy(hit: &Hit) -> u32 {
    hit.clone().0
}

#[gpuca_fn]
fn behind_a_reference(hit: &Hit) -> u32 {
    hit.into_iter().sum()
}

#[gpuca_fn]
fn by_value(hit: Hit) -> u32 {
    use host::Size;
    hit.size()
}

#[gpuca_fn]
impl From<f32> for Hit {
    fn from(_: f32) -> Self {
        Self(32)
    }
}

impl From<f64> for Hit {
    fn from(_: f64) -> Self {
        Self(64)
    }
}

#[gpuca_fn]
fn from_a_literal() -> Hit {
    Hit::from(0.1)
}

fn main() {}
