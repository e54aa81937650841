//! Each of these has the name of something of std's, and is something else.

use gpuca::prelude::*;

mod algebra {
    pub trait Add {
        fn add(self, other: Self) -> Self;
    }
}

#[derive(Clone, Copy, DeviceType)]
struct Mask(u32);

impl std::ops::Add for Mask {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0 ^ other.0)
    }
}

#[gpuca_fn]
impl algebra::Add for Mask {
    fn add(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

macro_rules! matches {
    ($value:expr, $mask:expr) => {
        $value & $mask == $mask
    };
}

#[gpuca_fn]
fn has_both(x: u32) -> bool {
    matches!(x, 3)
}

mod renamed {
    use std::fmt::Debug as Default;

    #[gpuca::gpuca_fn]
    #[derive(Default, gpuca::DeviceType)]
    struct Empty;

    impl std::default::Default for Empty {
        fn default() -> Self {
            Self
        }
    }
}

#[allow(non_upper_case_globals)]
const limit: u32 = 3;

#[gpuca_fn]
fn at_limit(x: u32) -> bool {
    match x {
        limit => true,
        _ => false,
    }
}

fn main() {}
