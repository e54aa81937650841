//! What the macro writes in the author's place means what the author's code does.

#![allow(unused_braces)]

use gpuca::prelude::*;

#[derive(Debug, DeviceType)]
struct Unknown(u32);

/// Neither equal nor unequal to anything.
#[gpuca_fn]
impl PartialEq for Unknown {
    fn eq(&self, _: &Self) -> bool {
        false
    }

    fn ne(&self, _: &Self) -> bool {
        false
    }
}

/// Has the names of methods that generated code calls.
#[allow(dead_code)]
trait Greedy: Sized {
    fn count(self, _: u8) {}
    fn push(self) {}
    fn name(self) {}
    fn as_value(self) {}
    fn running(self) {}
    fn rows(self) {}
    fn columns(self) {}
    fn get(self) {}
    fn set(self) {}
    fn kind(self) {}
}

impl<T> Greedy for T {}

struct Split;

#[gpuca_kernel(Split, default_kernel, threads = 32)]
fn split(block: &mut Block, factor: u32, input: &[u32], out: Items<u32>) {
    let first = factor * input[block.thread_index()];
    block.sync();
    for (_, out) in out {
        *out = first;
    }
}

cases! {
    fn assert_ne_tests_equality(x: u32) -> u32 {
        assert_ne!(Unknown(x), Unknown(x));
        x
    }
    on (1) => 1;

    fn a_blanket_trait_takes_no_generated_call(x: u32) -> u32 {
        let mut rest = [x];
        while rest[0] > 2 {
            rest[0] -= 1;
        }
        rest[0]
    }
    on (5) => 2;

    fn a_cast_types_a_literal_deep_in_a_const_block(x: u32) -> u32 {
        x + (const { let _unused = 1; { 7.038531e-26 } } as f32).to_bits()
    }
    on (0) => 7.038531e-26_f32.to_bits();

    fn literals_in_patterns_take_the_values_types(x: u8, y: f32) -> [u32; 3] {
        let (pair, open) = (&(Some(&x), y), Default::default());
        let first = match pair { (Some(0 | 200..), _) => 1, (_, -1.0..0.5) => 2, _ => 3 };
        let [0..=9, ..]: &[_] = &[x, x] else { return [first, 0, 0] };
        [first, 1, if let 0 = open { 5 } else { open }]
    }
    on (0, 0.0) => [1, 1, 5], (10, 0.0) => [2, 0, 0];

    fn a_branch_without_a_value_has_no_say(x: u32) -> u32 {
        let lent = &x;
        let chosen = match x { 0 => return 9, 1 => panic!(), 2 => { unreachable!(); } _ => &lent };
        **chosen
    }
    on (0) => 9, (3) => 3;
}
