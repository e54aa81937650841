//! Classes, variants and instances: launching generically, and by name.

use gpuca::{Argument, Kernel, Result, prelude::*, registry::find_kernel};
use gpuca_tests::{assert_error, on_backends};

on_backends!(
    run_kernel_takes_any_class_and_variant,
    an_unlisted_instance_compiles_at_its_launch,
    a_kernel_is_launched_by_name,
    arguments_by_name_are_checked,
);

struct Shift;

#[gpuca_kernel(Shift, default_kernel)]
fn shift_left(by: u32, values: Items<u32>) {
    for (_, value) in values {
        *value <<= by;
    }
}

#[gpuca_kernel(Shift, right)]
fn shift_right(by: u32, values: Items<u32>) {
    for (_, value) in values {
        *value >>= by;
    }
}

#[gpuca_kernel(Shift, cyclic, max_threads = 32, instances = [(u8, 1), (f32, 2)])]
fn shift_cyclically<T: Plain, const BY: usize>(block: &mut Block, input: &[T], output: Tiles<T>) {
    for i in block.range(0..input.len()) {
        output.of(block)[i] = input[(i + BY) % input.len()];
    }
}

mod twin {
    pub struct Shift;

    #[gpuca::gpuca_kernel(Shift, right)]
    fn nothing() {}
}

fn run_kernel_takes_any_class_and_variant(rt: &Runtime) -> Result<()> {
    fn apply(
        rt: &Runtime,
        kernel: impl for<'a> Kernel<(u32, &'a mut Buffer<u32>)>,
    ) -> Result<Vec<u32>> {
        let mut values = rt.upload(&[8, 24])?;
        rt.run_kernel(kernel, Grid::items(2), (2, &mut values))?;
        values.to_vec()
    }
    assert_eq!(apply(rt, Shift::DEFAULT_KERNEL)?, [32, 96]);
    assert_eq!(apply(rt, Shift::RIGHT)?, [2, 6]);

    let (input, mut output) = (rt.upload(&[1, 2, 3])?, rt.zeroed(3)?);
    rt.run_kernel(
        Shift::CYCLIC.instance::<u8, 1>(),
        Grid::blocks(1),
        (&input, &mut output),
    )?;
    assert_eq!(output.to_vec()?, [2, 3, 1]);
    Ok(())
}

fn an_unlisted_instance_compiles_at_its_launch(rt: &Runtime) -> Result<()> {
    let (input, mut output) = (rt.upload(&[1_i64, 2, 3])?, rt.zeroed(3)?);
    Shift::CYCLIC.run_kernel_call_interface::<_, 2>(rt, Grid::blocks(1), &input, &mut output)?;
    assert_eq!(output.to_vec()?, [3, 1, 2]);
    assert_error(
        find_kernel("Shift::cyclic<i64, 2>"),
        "`Shift::cyclic<f32, 2>`",
    );
    Ok(())
}

fn a_kernel_is_launched_by_name(rt: &Runtime) -> Result<()> {
    let mut values = rt.upload(&[8_u32, 24])?;
    let arguments = &mut [Argument::value(&1_u32), Argument::write(&mut values)];
    rt.launch(find_kernel("names::Shift")?, Grid::items(2), arguments)?;
    assert_eq!(values.to_vec()?, [16, 48]);

    let (input, mut output) = (rt.upload(&[1.0_f32, 2.0, 3.0])?, rt.zeroed::<f32>(3)?);
    let arguments = &mut [Argument::read(&input), Argument::tiles(output.tiles(3))];
    rt.launch(
        find_kernel("Shift::cyclic<f32,2>")?,
        Grid::blocks(1),
        arguments,
    )?;
    assert_eq!(output.to_vec()?, [3.0, 1.0, 2.0]);
    Ok(())
}

fn arguments_by_name_are_checked(rt: &Runtime) -> Result<()> {
    let kernel = find_kernel("names::Shift::default_kernel")?;
    let launch = |arguments: &mut [Argument]| rt.launch(kernel, Grid::items(1), arguments);
    let (by, mut values, mut floats) = (1_u32, rt.zeroed::<u32>(1)?, rt.zeroed::<f32>(1)?);
    assert_error(
        launch(&mut [Argument::value(&by)]),
        "it takes 2 arguments, but got 1",
    );
    assert_error(
        launch(&mut [Argument::value(&1_i32), Argument::write(&mut values)]),
        "the argument `by` must be `u32`, but is a value of `i32`",
    );
    assert_error(
        launch(&mut [Argument::value(&by), Argument::write(&mut floats)]),
        "the argument `values` must be `Items<u32>`, but is a writable buffer of `f32`",
    );
    assert_error(
        launch(&mut [Argument::value(&by), Argument::read(&values)]),
        "is a read-only buffer",
    );
    assert_error(
        launch(&mut [Argument::value(&by), Argument::tiles(values.tiles(1))]),
        "is tiles of `u32`",
    );
    Ok(())
}

#[test]
fn a_name_must_fit_exactly_one_kernel() -> Result<()> {
    assert_error(find_kernel("Shift::right"), "fits several kernels");
    assert_error(find_kernel("Shift::cyclic"), "fits several kernels");
    assert_error(find_kernel("hift::cyclic<u8, 1>"), "`use that_crate as _;`");
    let kernel = find_kernel("twin::Shift::right")?;
    assert_eq!(
        (kernel.class(), kernel.variant(), kernel.source().0),
        ("Shift", "right", file!())
    );
    Ok(())
}
