//! Structs of buffers, and aliases, as parameters.

use gpuca::{
    Argument, Error, Result,
    buffer::{Part, PartMut},
    commands::{Format, emit},
    prelude::*,
    registry::find_kernel,
};
use gpuca_tests::{assert_error, on_backends};

on_backends!(
    fields_are_filled_by_name,
    structs_nest_and_hold_parts,
    structs_and_kernels_can_be_generic,
    values_of_any_layout_arrive,
    aliases_work_as_what_they_name,
    a_field_is_named_in_errors,
    fields_are_ordered_across_streams_and_in_graphs,
);
on_backends!(a_race_names_the_field; check);

struct Structs;

/// In another order than its views, and with a field that none of them has.
struct Table {
    factor: u8,
    values: Buffer<u32>,
    _label: String,
    offset: Buffer<u32>,
}

impl Table {
    fn new(rt: &Runtime, values: &[u32]) -> Result<Self> {
        Ok(Self {
            factor: 3,
            values: rt.upload(values)?,
            _label: String::new(),
            offset: rt.upload(&[100])?,
        })
    }
}

#[derive(Clone, Copy, DeviceType)]
#[gpuca(from = &Table)]
struct Reading<'a> {
    offset: &'a u32,
    factor: u8,
    values: &'a [u32],
}

#[gpuca_fn]
impl Reading<'_> {
    fn at(self, i: usize) -> u32 {
        self.offset + u32::from(self.factor) * self.values[i]
    }
}

#[derive(DeviceType)]
#[gpuca(from = &mut Table)]
struct Writing<'a> {
    values: Items<'a, u32>,
    offset: Scatter<'a, u32>,
}

#[gpuca_kernel(Structs, copy, max_threads = 32)]
fn copy(before: u16, from: Reading<'_>, #[specialize] after: u64, to: Writing<'_>) {
    for (i, value) in to.values {
        *value = from.at(i) + u32::from(before) * after as u32;
        to.offset.atomic_add(0, 1);
    }
}

fn fields_are_filled_by_name(rt: &Runtime) -> Result<()> {
    let (from, mut to) = (Table::new(rt, &[1, 2, 3])?, Table::new(rt, &[0; 3])?);
    Structs::COPY.run_kernel_call_interface(rt, Grid::items(3), 10, &from, 100, &mut to)?;
    assert_eq!(to.values.to_vec()?, [1103, 1106, 1109]);
    rt.run_kernel(Structs::COPY, Grid::auto(), (1, &from, 2, &mut to))?;
    assert_eq!(to.values.to_vec()?, [105, 108, 111]);
    assert_eq!(to.offset.to_vec()?, [106]);

    let arguments = &mut [
        Argument::value(&0_u16),
        Argument::read(&from.offset),
        Argument::value(&1_u8),
        Argument::read(&from.values),
        Argument::value(&0_u64),
        Argument::write(&mut to.values),
        Argument::write(&mut to.offset),
    ];
    rt.launch(find_kernel("Structs::copy")?, Grid::items(3), arguments)?;
    assert_eq!(to.values.to_vec()?, [101, 102, 103]);
    Ok(())
}

struct Halves<'a> {
    table: Table,
    input: Part<'a, u32>,
    output: PartMut<'a, u32>,
}

#[derive(DeviceType)]
#[gpuca(from = &mut Halves<'_>)]
struct Nested<'a, 'b> {
    input: &'b [u32],
    table: Reading<'a>,
    output: Scatter<'b, u32>,
}

#[gpuca_kernel(Structs, nested, threads = 2)]
fn nested(
    block: &mut Block<[u32; 2]>,
    Nested {
        input,
        table,
        output,
    }: Nested<'_, '_>,
) {
    let t = block.thread_index();
    block.shared[t] = input[t] + table.at(t);
    block.sync();
    output.set(t, block.shared[1 - t]);
}

fn structs_nest_and_hold_parts(rt: &Runtime) -> Result<()> {
    let (input, mut output) = (rt.upload(&[0, 1000, 2000])?, rt.zeroed(3)?);
    let mut halves = Halves {
        table: Table::new(rt, &[1, 2])?,
        input: input.part(1..)?,
        output: output.part_mut(1..)?,
    };
    for _ in 0..2 {
        Structs::NESTED.run_kernel_call_interface(rt, Grid::blocks(1), &mut halves)?;
    }
    assert_eq!(output.to_vec()?, [0, 2106, 1103]);
    Ok(())
}

struct Pair<T, const N: usize>(Buffer<[T; N]>, Buffer<T>);

#[derive(DeviceType)]
#[gpuca(from = &mut Pair<T, N>)]
struct PairView<'a, T, const N: usize>(&'a [[T; N]], Scatter<'a, T>);

#[gpuca_kernel(Structs, last, max_threads = 32, instances = [(f32, 2)])]
fn last<'a, T: Plain, const N: usize>(block: &Block, pair: PairView<'a, T, N>) {
    for i in block.grid_range(0..pair.0.len()) {
        pair.1.set(i, pair.0[i][N - 1]);
    }
}

fn structs_and_kernels_can_be_generic(rt: &Runtime) -> Result<()> {
    let mut pair = Pair(rt.upload(&[[1_i8, 2, 3], [4, 5, 6]])?, rt.zeroed(2)?);
    Structs::LAST.run_kernel_call_interface::<i8, 3>(rt, Grid::auto(), &mut pair)?;
    assert_eq!(pair.1.to_vec()?, [3, 6]);
    Ok(())
}

struct Lookup {
    nothing: (),
    r#in: Option<u16>,
    table: [u32; 40],
    output: Buffer<u32>,
}

#[derive(DeviceType)]
#[gpuca(from = &mut Lookup)]
struct LookupView<'a> {
    nothing: (),
    r#in: Option<u16>,
    table: [u32; 40],
    output: Items<'a, u32>,
}

#[gpuca_kernel(Structs, look_up, threads = 2)]
fn look_up(mut lookup: LookupView<'_>) {
    lookup.table[39] += u32::from(lookup.r#in.unwrap_or(0));
    for (i, output) in lookup.output {
        *output = lookup.table[39 - i];
    }
}

fn values_of_any_layout_arrive(rt: &Runtime) -> Result<()> {
    let mut lookup = Lookup {
        nothing: (),
        r#in: Some(500),
        table: std::array::from_fn(|i| i as u32),
        output: rt.zeroed(4)?,
    };
    Structs::LOOK_UP.run_kernel_call_interface(rt, Grid::items(2).run_range(3..5), &mut lookup)?;
    assert_eq!(lookup.output.to_vec()?, [539, 38, 37, 36]);
    Ok(())
}

type Input<'a> = &'a [f32];
type Output<'a, T> = Items<'a, T>;

#[gpuca_kernel(Structs, aliases, max_threads = WIDTH, instances = [32, 64])]
fn aliases<const WIDTH: usize>(input: Input<'_>, output: Output<'_, f32>) {
    for (i, output) in output {
        *output += input[i];
    }
}

fn aliases_work_as_what_they_name(rt: &Runtime) -> Result<()> {
    let (input, mut output) = (rt.pinned(&[1.0, 2.0])?, rt.upload(&[10.0, 20.0])?);
    Structs::ALIASES.run_tuned(rt, Grid::items(2), &input, &mut output)?;
    assert_eq!(output.to_vec()?, [11.0, 22.0]);
    Ok(())
}

fn a_field_is_named_in_errors(rt: &Runtime) -> Result<()> {
    let (from, mut to) = (Table::new(rt, &[1, 2, 3])?, Table::new(rt, &[0; 2])?);
    let launch = Structs::COPY.run_kernel_call_interface(rt, Grid::items(3), 0, &from, 0, &mut to);
    assert_error(launch, "the argument `to.values` has 2 elements");

    let mut halves = Halves {
        table: Table {
            offset: rt.zeroed(2)?,
            ..Table::new(rt, &[])?
        },
        input: from.values.part(..)?,
        output: to.values.part_mut(..)?,
    };
    let launch = Structs::NESTED.run_kernel_call_interface(rt, Grid::blocks(1), &mut halves);
    assert_error(launch, "the argument `Nested.table.offset` is a reference");
    Ok(())
}

fn fields_are_ordered_across_streams_and_in_graphs(rt: &Runtime) -> Result<()> {
    let (mut a, mut b) = (Table::new(rt, &[0; 500])?, Table::new(rt, &[0; 500])?);
    let (first, second, grid) = (rt.stream()?, rt.stream()?, Grid::items(500));
    let graph =
        rt.record_graph(|| Structs::COPY.run_kernel_call_interface(rt, grid, 0, &a, 0, &mut b))?;
    first.replay(&graph)?;
    Structs::COPY.run_kernel_call_interface(&second, grid, 0, &b, 0, &mut a)?;
    assert_eq!(a.values.to_vec()?, [600 + 3 * 100; 500]);
    Ok(())
}

#[gpuca_kernel(Structs, racy, threads = 2)]
fn racy(table: Writing<'_>) {
    table.offset.set(0, 1);
}

fn a_race_names_the_field(rt: &Runtime) -> Result<()> {
    Structs::RACY.run_kernel_call_interface(rt, Grid::items(2), &mut Table::new(rt, &[0; 2])?)?;
    let outcome = rt.synchronize();
    assert!(matches!(outcome, Err(Error::Check(_))));
    assert_error(outcome, "race on `table.offset[0]`");
    Ok(())
}

#[gpuca_kernel(Structs, spelled_out, max_threads = 32)]
fn spelled_out(offset: &u32, factor: u8, values: &[u32], output: Items<u32>) {
    for (i, output) in output {
        *output = offset + u32::from(factor) * values[i];
    }
}

#[gpuca_kernel(Structs, in_a_struct, max_threads = 32)]
fn in_a_struct(table: Reading<'_>, output: Items<u32>) {
    for (i, output) in output {
        *output = table.offset + u32::from(table.factor) * table.values[i];
    }
}

#[test]
#[ignore = "needs NVRTC"]
fn needs_nvrtc_a_struct_gives_the_instructions_of_its_fields() {
    let instructions = |kernel| {
        let ptx = emit(Some(kernel), Format::Ptx, "sm_90").unwrap();
        let lines = ptx.lines().filter(|line| line.ends_with(';'));
        let names = lines.filter_map(|line| line.split_whitespace().next());
        let mut names: Vec<_> = names
            .filter(|name| !name.starts_with(['@', '.']))
            .map(str::to_owned)
            .collect();
        names.sort();
        names
    };
    let in_a_struct = instructions("Structs::in_a_struct");
    assert!(in_a_struct.contains(&"ld.global.nc.u32".to_owned()));
    assert_eq!(in_a_struct, instructions("Structs::spelled_out"));
}
