use gpuca::prelude::*;

#[gpuca_fn]
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, DeviceType)]
struct Corner(u32, u32);

impl Corner {
    /// Rust calls this one, not `Ord::min`.
    fn min(self, other: Self) -> Self {
        Self(self.0.min(other.0), self.1.min(other.1))
    }
}

#[gpuca_fn]
fn lower(a: Corner, b: Corner) -> Corner {
    a.min(b)
}

fn main() {}
