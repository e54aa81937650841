//! A release build inlines every `#[gpuca_fn]`, but not to an exponential size.

use gpuca::{Result, prelude::*};

include!("../../../tests/sizes/tree.rs");

struct Tree;

#[gpuca_kernel(Tree, default_kernel)]
fn tree(values: Items<'_, u32>) {
    for (_, value) in values {
        *value = level_30(*value);
    }
}

#[test]
fn a_tree_of_calls_builds_and_runs() -> Result<()> {
    let (rt, inputs) = (Runtime::new("cpu")?, [1, 77, 1500]);
    let mut values = rt.upload(&inputs)?;
    Tree::run_kernel_call_interface(&rt, Grid::items(3), &mut values)?;
    assert_eq!(values.to_vec()?, inputs.map(level_30));
    Ok(())
}
