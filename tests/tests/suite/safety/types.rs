//! Which types get which promises, and whether the device sees them as rustc does.

use gpuca::{
    Argument, Event, Graph, PinnedBuffer, Result, Shared, Stream,
    buffer::{Part, PartMut},
    prelude::*,
};
use gpuca_tests::{assert_error, on_backends};
use std::{cell::Cell, marker::PhantomData};

on_backends!(
    a_repr_counts_however_it_is_spelt,
    a_discriminant_ignores_a_shadowed_type_name,
    over_aligned_types_are_aligned_or_refused,
);

/// Asserts whether each type has the bound. An inherent constant goes before a trait's.
macro_rules! assert_bound {
    ($bound:path, $expected:literal: $($ty:ty),+) => {{
        struct Probe<T: ?Sized>(PhantomData<T>);
        #[allow(dead_code)]
        trait Otherwise {
            const HOLDS: bool = false;
        }
        impl<T: ?Sized> Otherwise for Probe<T> {}
        #[allow(dead_code)]
        impl<T: $bound> Probe<T> {
            const HOLDS: bool = true;
        }
        $(assert_eq!((stringify!($ty), Probe::<$ty>::HOLDS), (stringify!($ty), $expected));)+
    }};
}

#[derive(Clone, Copy, DeviceType)]
struct Wrapper<T>(T);

#[derive(Clone, Copy, DeviceType)]
struct Borrowing<'a>(&'a u32);

#[derive(Clone, Copy, DeviceType)]
struct Forever(&'static u32);

#[derive(Clone, Copy, DeviceType)]
struct Pointing(*const u32);

#[derive(Clone, Copy, DeviceType)]
#[repr(u8)]
#[allow(dead_code)]
enum OneByte {
    Only(u8),
}

#[derive(Clone, Copy, DeviceType)]
enum Impossible {}

trait Stores {
    type Stored;
}

impl Stores for u32 {
    type Stored = bool;
}

/// Its parameter is plain, but its field is not.
#[derive(Clone, Copy, DeviceType)]
struct Projected<T: Stores<Stored: Copy>>(T::Stored);

mod disguise {
    #![allow(non_camel_case_types)]
    type u32 = bool;

    #[derive(Clone, Copy, gpuca::DeviceType)]
    pub struct Flag(u32);
}

#[test]
fn only_types_without_pointers_cross_to_the_device() {
    assert_bound!(DeviceType, true: Wrapper<bool>, OneByte, Projected<u32>, Wrapper<()>, disguise::Flag);
    assert_bound!(DeviceType, false:
        Borrowing<'static>, Forever, Pointing, Wrapper<&'static u32>, Wrapper<*mut u32>,
        Wrapper<Cell<u32>>, Option<Forever>, [Forever; 0], fn(), PhantomData<*const u32>,
        Scatter<'static, u32>, Wrapper<Scatter<'static, u32>>, Block
    );
}

#[test]
fn only_types_that_take_any_bits_are_plain() {
    assert_bound!(Plain, true: Wrapper<(u8, f64)>, Wrapper<[(); 3]>, Wrapper<PhantomData<bool>>);
    assert_bound!(Plain, false:
        bool, char, OneByte, Impossible, Wrapper<Impossible>, Wrapper<[(u8, bool); 2]>,
        Option<u32>, Projected<u32>, disguise::Flag, Forever
    );
}

#[test]
fn what_a_kernel_sees_stays_with_its_thread() {
    assert_bound!(Send, false: Block, Shared<u32>, Items<u32>, Tiles<u32>, Scatter<u32>);
    assert_bound!(Sync, false: Block, Shared<u32>, Items<u32>, Tiles<u32>, Scatter<u32>);
}

#[test]
fn a_right_to_write_cannot_be_duplicated() {
    assert_bound!(Clone, false:
        Block, Shared<u32>, Items<u32>, Tiles<u32>, PartMut<u32>, Argument,
        gpuca::buffer::Tiled<u32>, gpuca::buffer::PinnedWrite<u32>, gpuca::registry::KernelDescriptor
    );
    assert_bound!(WriteBuffer<u32>, true: Buffer<u32>, &mut PartMut<u32>);
    assert_bound!(WriteBuffer<u32>, false:
        Part<u32>, &Buffer<u32>, &mut &Buffer<u32>, gpuca::buffer::Resident<u32>, Buffer<i32>
    );
}

#[test]
fn what_the_host_holds_crosses_threads() {
    type Held = (
        Runtime,
        Stream,
        Event,
        Graph,
        Buffer<u32>,
        PinnedBuffer<u32>,
        gpuca::Error,
    );
    assert_bound!(Send, true: Held);
    assert_bound!(Sync, true: Held);
}

struct Odd;

/// Each `repr` reaches the derive as a fragment, which is not a plain word.
macro_rules! spelt_by_a_macro {
    ($tag:ty, $alignment:meta) => {
        #[derive(Clone, Copy, Debug, PartialEq, DeviceType)]
        #[repr(C, $tag)]
        enum WideTag {
            Low(u64),
            High(u64),
        }

        #[derive(Clone, Copy, Debug, PartialEq, DeviceType)]
        #[repr($alignment)]
        enum Spacious {
            Left,
            Right,
        }
    };
}
spelt_by_a_macro!(u64, align(8));

#[derive(Clone, Copy, Debug, PartialEq, DeviceType)]
#[repr(r#u16)]
enum RawTag {
    Off,
    On(u8),
}

#[gpuca_kernel(Odd, turn)]
fn turn(side: Spacious, values: Items<(WideTag, RawTag)>) {
    for (_, (wide, raw)) in values {
        *wide = match (*wide, side) {
            (WideTag::Low(value), Spacious::Right) => WideTag::High(value + 1),
            (WideTag::High(value), Spacious::Right) => WideTag::Low(value + 1),
            (same, Spacious::Left) => same,
        };
        *raw = RawTag::On(9);
    }
}

fn a_repr_counts_however_it_is_spelt(rt: &Runtime) -> Result<()> {
    let before = [WideTag::Low(1), WideTag::High(2)];
    let mut values = rt.upload(&before.map(|wide| (wide, RawTag::Off)))?;
    for side in [Spacious::Left, Spacious::Right] {
        Odd::TURN.run_kernel_call_interface(rt, Grid::items(2), side, &mut values)?;
    }
    let after = [WideTag::High(2), WideTag::Low(3)];
    assert_eq!(values.to_vec()?, after.map(|wide| (wide, RawTag::On(9))));
    // Rust does not tell where its tag lies among the eight bytes.
    assert_error(rt.upload(&[Spacious::Left]), "a buffer cannot hold");
    Ok(())
}

mod shadowed {
    #![allow(non_camel_case_types, dead_code)]
    type u8 = u64;

    #[derive(Clone, Copy, Debug, PartialEq, gpuca::DeviceType)]
    #[repr(u8)]
    pub enum Level {
        Empty,
        /// 127 as a byte, but 255 in the lowest byte of a `u64`.
        Half = !0 >> 1,
    }
}

#[gpuca_kernel(Odd, half)]
fn half(levels: Items<shadowed::Level>, bytes: Items<u8>) {
    for ((_, level), (_, byte)) in levels.zip(bytes) {
        *level = shadowed::Level::Half;
        *byte = *level as u8;
    }
}

fn a_discriminant_ignores_a_shadowed_type_name(rt: &Runtime) -> Result<()> {
    let (mut levels, mut bytes) = (rt.upload(&[shadowed::Level::Empty])?, rt.zeroed(1)?);
    Odd::HALF.run_kernel_call_interface(rt, Grid::items(1), &mut levels, &mut bytes)?;
    assert_eq!(bytes.to_vec()?, [127]);
    assert_eq!(levels.to_vec()?, [shadowed::Level::Half]);
    Ok(())
}

#[derive(Clone, Copy, DeviceType)]
#[repr(align(256))]
struct Line(u32);

#[derive(Clone, Copy, DeviceType)]
#[repr(align(512))]
struct Page(u32);

/// On the CPU, a debug build panics on a misaligned pointer. The checker reports one.
#[gpuca_kernel(Odd, aligned, threads = 2)]
fn aligned(block: &mut Block<[Page; 2]>, value: Line, input: &[Line], output: Items<Line>) {
    let thread = block.thread_index();
    block.shared[thread] = Page(input[thread].0);
    let first = block.broadcast(input[thread], 0);
    for (_, output) in output {
        *output = Line(value.0 + first.0 + block.shared[1 - thread].0);
    }
}

fn over_aligned_types_are_aligned_or_refused(rt: &Runtime) -> Result<()> {
    let (input, mut output) = (rt.upload(&[0, 10, 20].map(Line))?, rt.pinned_zeroed(2)?);
    let (grid, input) = (Grid::blocks(1), input.part(1..)?);
    Odd::ALIGNED.run_kernel_call_interface(rt, grid, Line(1), &input, &mut output)?;
    let lines = output.read()?;
    assert!(lines.as_ptr().is_aligned());
    assert_eq!([lines[0].0, lines[1].0], [31, 21]);
    assert_error(rt.zeroed::<Page>(1), "its alignment is above 256 bytes");
    Ok(())
}
