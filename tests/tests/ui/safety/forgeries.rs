// Promises that only the library and its derive may make.
use gpuca::{buffer::PartMut, prelude::*};

#[derive(Clone, Copy, DeviceType)]
struct Pointer<'a>(&'a u32);

impl DeviceType for Pointer<'static> {}

#[derive(Clone, Copy, DeviceType)]
struct HiddenFlag(u32, #[gpuca(host_only)] bool);

macro_rules! with_repr {
    ($repr:meta) => {
        #[derive(Clone, Copy, DeviceType)]
        #[repr($repr)]
        struct Packed(u8, u32);
    };
}
with_repr!(packed);

struct SharedOutput<'a>(&'a Buffer<u32>);

impl ReadBuffer<u32> for SharedOutput<'_> {
    fn as_part(&self) -> gpuca::buffer::Part<'_, u32> {
        self.0.as_part()
    }
}

impl WriteBuffer<u32> for SharedOutput<'_> {
    fn as_part_mut(&mut self) -> PartMut<'_, u32> {
        self.0.as_part()
    }
}

struct K;

#[gpuca_kernel(K, default_kernel)]
#[cfg_attr(all(), target_feature(enable = "avx512f"))]
fn hidden_instructions() {}

fn main() {}
