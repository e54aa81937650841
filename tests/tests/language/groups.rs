//! An argument of `macro_rules!` stays one operand in the code that an attribute hands back.

use gpuca::{Result, prelude::*};
use gpuca_tests::on_backends;

on_backends!(an_argument_stays_one_operand);

#[derive(DeviceType)]
struct Scale;

macro_rules! scale {
    ($factor:expr, $negative:expr) => {
        #[gpuca_fn]
        fn free(x: i32) -> i32 {
            assert!(const { stringify!($factor).len() } == 5);
            x * $factor
        }

        #[derive(DeviceType)]
        enum Step {
            Double = 2 * $factor,
        }

        #[gpuca_fn]
        fn constant<const N: i32>() -> i32 {
            N
        }

        #[gpuca_fn]
        impl Scale {
            fn method(x: i32) -> i32 {
                assert!(2 * $factor == 6);
                x * $factor
            }
        }

        #[gpuca_fn]
        trait Provided {
            fn provided(x: i32) -> i32 {
                x * $factor
            }
        }

        #[gpuca_kernel(Scale, default_kernel, threads = 10 * $factor)]
        fn scale(block: &mut Block, output: Items<[i32; 9]>) {
            for (_, output) in output {
                let (size, square) = (block.size() as i32, $negative.pow(2));
                *output = [
                    10 * $factor,
                    free(10),
                    Scale::method(10),
                    Scale::provided(10),
                    size,
                    square,
                    Step::Double as i32,
                    constant::<{ 2 * $factor }>(),
                    matches!((2 * $factor) as f32, x if x.ln() > 1.5) as i32,
                ];
            }
        }
    };
}

scale!(1 + 2, -3_i32);

#[gpuca_fn]
impl Provided for Scale {}

fn an_argument_stays_one_operand(rt: &Runtime) -> Result<()> {
    let mut output = rt.zeroed(1)?;
    Scale::run_kernel_call_interface(rt, Grid::items(1), &mut output)?;
    assert_eq!(output.to_vec()?, [[30, 30, 30, 30, 30, 9, 6, 6, 1]]);
    Ok(())
}

#[derive(DeviceType)]
struct Called<F: Fn() -> u32> {
    number: F,
}

macro_rules! call {
    ($this:ident, $callee:expr) => {
        #[gpuca_fn]
        impl<F: Fn() -> u32> Called<F> {
            fn number(&self) -> u32 {
                1000
            }

            fn both($this: &Self) -> [u32; 2] {
                [$callee(), $this.number()]
            }
        }
    };
}

call!(this, this.number);

cases! {
    fn a_called_field_is_no_method(x: u32) -> [u32; 2] { Called::both(&Called { number: || x }) }
    on (3) => [3, 1000];
}

macro_rules! typed {
    ($len:expr) => {
        cases! {
            fn the_type_of_a_variable_keeps_it_too(x: u32) -> [u32; 2] {
                let copies: [u32; $len * 2] = [x; _];
                let total = |copies: [u32; $len * 2]| copies.iter().sum();
                [copies.len() as u32, total([x; _])]
            }
            on (1) => [8, 8];
        }
    };
}

typed!(2 + 2);
