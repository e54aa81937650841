//! Long chains, deep nesting and trees of calls.

use gpuca::{Result, prelude::*};
use gpuca_tests::{assert_error, on_backends};

on_backends!(else_ifs, sum, methods, arms, nesting, tree_of_12);
on_backends!(too_deep_nesting_is_refused);
on_backends!(tree_of_30; cpu, cuda);
on_backends!(the_checker_refuses_a_tree_of_30; check);

const INPUTS: [u32; 4] = [1, 77, 1500, 100_000];

struct Body;

/// Makes a kernel of each function, and a test that compares the two.
macro_rules! cases {
    ($($test:ident $variant:ident: $function:ident,)*) => {$(
        const _: () = {
            #[gpuca_kernel(Body, $test)]
            fn kernel(values: Items<u32>) {
                for (_, value) in values {
                    *value = $function(*value);
                }
            }
        };

        fn $test(rt: &Runtime) -> Result<()> {
            let mut values = rt.upload(&INPUTS)?;
            Body::$variant.run_kernel_call_interface(rt, Grid::items(4), &mut values)?;
            assert_eq!(values.to_vec()?, INPUTS.map($function));
            Ok(())
        }
    )*};
}

cases! {
    else_ifs ELSE_IFS: first_branch,
    sum SUM: long_sum,
    methods METHODS: long_chain,
    arms ARMS: first_arm,
    nesting NESTING: nested_128,
    too_deep TOO_DEEP: nested_640,
    tree_of_12 TREE_OF_12: level_12,
    tree_of_30 TREE_OF_30: level_30,
}

fn too_deep_nesting_is_refused(rt: &Runtime) -> Result<()> {
    assert_error(too_deep(rt), "nest more than 512 deep");
    Ok(())
}

fn the_checker_refuses_a_tree_of_30(rt: &Runtime) -> Result<()> {
    assert_error(tree_of_30(rt), "too long for the checker");
    Ok(())
}

#[gpuca_fn]
fn uses_up(left: &mut u32, amount: u32) -> bool {
    *left = left.saturating_sub(amount);
    *left == 0
}

/// Doubles the numbers once for each `x`.
macro_rules! chains {
    ([x $($more:tt)*] $($n:tt)*) => {
        chains!([$($more)*] $($n)* $($n)*);
    };
    ([] $($n:tt)*) => {
        #[gpuca_fn]
        #[allow(clippy::ifs_same_cond)]
        fn first_branch(mut left: u32) -> u32 {
            $(if uses_up(&mut left, $n) { $n } else)* { left }
        }

        #[gpuca_fn]
        fn long_sum(value: u32) -> u32 {
            value $(+ (value ^ $n))*
        }

        #[gpuca_fn]
        #[allow(clippy::unnecessary_literal_unwrap)]
        fn long_chain(value: u32) -> u32 {
            Some([value]).unwrap()[0]$(.wrapping_mul([$n][0]))*
        }

        #[gpuca_fn]
        fn first_arm(mut left: u32) -> u32 {
            match left {
                $(_ if uses_up(&mut left, $n) => $n,)*
                _ => left,
            }
        }
    };
}

chains!([x x x x x x x] 3_u32 5_u32 7_u32 11_u32 13_u32);

/// Wraps the statements in 16 branches for each `x`.
macro_rules! nested {
    ($name:ident $v:ident [x $($more:tt)*] $($inner:tt)*) => {
        nested! { $name $v [$($more)*]
            if $v > 9_u32 { if $v > 9_u32 { if $v > 9_u32 { if $v > 9_u32 {
            if $v > 9_u32 { if $v > 9_u32 { if $v > 9_u32 { if $v > 9_u32 {
            if $v > 9_u32 { if $v > 9_u32 { if $v > 9_u32 { if $v > 9_u32 {
            if $v > 9_u32 { if $v > 9_u32 { if $v > 9_u32 { if $v > 9_u32 {
                $($inner)*
            }}}} }}}} }}}} }}}}
            $v += 1_u32;
        }
    };
    ($name:ident $v:ident [] $($inner:tt)*) => {
        #[gpuca_fn]
        fn $name(mut $v: u32) -> u32 {
            $($inner)*
            $v
        }
    };
}

nested!(nested_128 v [x x x x x x x x] v *= 3;);
nested!(nested_640 v [x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x x] v *= 3;);

include!("tree.rs");
