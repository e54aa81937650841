//! The kinds of parameter.

use gpuca::{Result, prelude::*};
use gpuca_tests::on_backends;

on_backends!(
    items_line_up_on_every_grid,
    an_exact_width_gives_item_i_to_thread_i,
    tiles_follow_their_rule,
    tiles_of_two_dimensions_are_cut_at_the_edges,
    values_and_references_arrive_whole,
    a_large_struct_goes_by_value,
    arguments_can_have_any_name,
    disjoint_parts_of_one_buffer_are_separate_arguments,
    empty_buffers_and_grids_are_fine,
);

struct Views;

#[gpuca_kernel(Views, pairs)]
fn pairs(narrow: Items<u8>, wide: Items<u64>) {
    for ((i, narrow), (j, wide)) in narrow.zip(wide) {
        *narrow += 1;
        *wide += (i * 10_000 + j) as u64;
    }
}

fn items_line_up_on_every_grid(rt: &Runtime) -> Result<()> {
    for len in [1, 33, 1500] {
        for grid in [
            Grid::items(len),
            Grid::auto(),
            Grid::blocks(1),
            Grid::blocks([2, 2, 2]),
        ] {
            let (mut narrow, mut wide) = (rt.zeroed(len)?, rt.zeroed(len)?);
            Views::PAIRS.run_kernel_call_interface(
                rt,
                grid.preferred_threads(48),
                &mut narrow,
                &mut wide,
            )?;
            assert_eq!(narrow.to_vec()?, vec![1; len]);
            assert_eq!(
                wide.to_vec()?,
                (0..len as u64).map(|i| i * 10_001).collect::<Vec<_>>()
            );
        }
    }
    Ok(())
}

#[gpuca_kernel(Views, owners, threads = 48)]
fn owners(block: &mut Block, owners: Items<usize>) {
    for (_, owner) in owners {
        *owner = block.index() * 48 + block.thread_index();
    }
}

fn an_exact_width_gives_item_i_to_thread_i(rt: &Runtime) -> Result<()> {
    let mut owners = rt.uninitialized(200)?;
    Views::OWNERS.run_kernel_call_interface(rt, Grid::items(200), &mut owners)?;
    assert_eq!(owners.to_vec()?, (0..200).collect::<Vec<_>>());
    Views::OWNERS.run_kernel_call_interface(rt, Grid::blocks(2), &mut owners)?;
    assert_eq!(
        owners.to_vec()?,
        (0..200).map(|i| i % 96).collect::<Vec<_>>()
    );
    Ok(())
}

#[gpuca_kernel(Views, label, max_threads = 32)]
fn label(block: &mut Block, mut labels: Tiles<usize>, mut lengths: Tiles<usize>) {
    let (labels, lengths) = (labels.of_mut(block), lengths.of_mut(block));
    for i in block.range(0..labels.len()) {
        labels[i] = block.index() + 1;
    }
    if block.thread_index() == 0 {
        lengths[0] = labels.len();
    }
}

fn tiles_follow_their_rule(rt: &Runtime) -> Result<()> {
    let (grid, mut labels, mut lengths) = (Grid::blocks(4), rt.zeroed(8)?, rt.zeroed(4)?);
    Views::LABEL.run_kernel_call_interface(rt, grid, &mut labels, &mut lengths)?;
    assert_eq!(labels.to_vec()?, [1, 1, 2, 2, 3, 3, 4, 4]);

    Views::LABEL.run_kernel_call_interface(rt, grid, labels.tiles(3), &mut lengths)?;
    assert_eq!(labels.to_vec()?, [1, 1, 1, 2, 2, 2, 3, 3]);
    assert_eq!(lengths.to_vec()?, [3, 3, 2, 0]);

    Views::LABEL.run_kernel_call_interface(rt, grid, labels.tiles(usize::MAX), &mut lengths)?;
    assert_eq!(lengths.to_vec()?, [8, 0, 0, 0]);

    rt.zero(&mut labels)?;
    let offsets = rt.upload(&[1, 2, 2, 6, 7])?;
    Views::LABEL.run_kernel_call_interface(rt, grid, labels.tiles_at(&offsets), &mut lengths)?;
    assert_eq!(labels.to_vec()?, [0, 1, 3, 3, 3, 3, 4, 0]);
    Ok(())
}

#[gpuca_kernel(Views, paint, max_threads = 32)]
fn paint(block: &mut Block, image: Tiles<usize>) {
    let ([width, height], colour) = (image.size(block), block.index() + 1);
    for y in 0..height {
        for x in block.range(0..width) {
            image.row(block, y)[x] += colour;
        }
    }
}

fn tiles_of_two_dimensions_are_cut_at_the_edges(rt: &Runtime) -> Result<()> {
    let mut image = rt.zeroed(5 * 3)?;
    Views::PAINT.run_kernel_call_interface(rt, Grid::blocks([3, 3]), image.tiles_2d(5, [3, 2]))?;
    assert_eq!(
        image.to_vec()?,
        [[1, 1, 1, 2, 2], [1, 1, 1, 2, 2], [4, 4, 4, 5, 5]].concat()
    );
    Ok(())
}

#[derive(Clone, Copy, Debug, PartialEq, DeviceType)]
struct Padded {
    a: u8,
    b: u64,
    c: u16,
}

#[gpuca_kernel(Views, values)]
fn values(
    copied: Padded,
    borrowed: &Padded,
    (): (),
    (flag, extra): (bool, Option<u16>),
    output: Items<Padded>,
) {
    for (_, output) in output {
        let c = if let Some(extra) = extra {
            extra
        } else {
            copied.c
        };
        *output = Padded {
            a: copied.a + flag as u8,
            b: copied.b + borrowed.b,
            c,
        };
    }
}

fn values_and_references_arrive_whole(rt: &Runtime) -> Result<()> {
    let copied = Padded {
        a: 1,
        b: 1 << 40,
        c: 3,
    };
    let (borrowed, mut output) = (rt.upload(&[Padded { a: 4, b: 5, c: 6 }])?, rt.zeroed(1)?);
    for (flag, extra, a, c) in [(true, Some(700), 2, 700), (false, None, 1, 3)] {
        Views::VALUES.run_kernel_call_interface(
            rt,
            Grid::items(1),
            copied,
            &borrowed,
            (),
            (flag, extra),
            &mut output,
        )?;
        assert_eq!(
            output.to_vec()?,
            [Padded {
                a,
                b: (1 << 40) + 5,
                c
            }]
        );
    }
    Ok(())
}

#[derive(Clone, Copy, DeviceType)]
struct Calibration {
    gains: [u32; 2000],
}

#[gpuca_kernel(Views, calibrate, max_threads = 32)]
fn calibrate(calibration: Calibration, pads: Items<u32>) {
    for (_, pad) in pads {
        *pad = calibration.gains[*pad as usize];
    }
}

fn a_large_struct_goes_by_value(rt: &Runtime) -> Result<()> {
    let gains = std::array::from_fn(|pad| 3 * pad as u32);
    let mut pads = rt.upload(&[0, 1999, 1024])?;
    Views::CALIBRATE.run_kernel_call_interface(
        rt,
        Grid::items(3),
        Calibration { gains },
        &mut pads,
    )?;
    assert_eq!(pads.to_vec()?, [0, 5997, 3072]);
    Ok(())
}

#[gpuca_kernel(Views, r#match)]
fn host(rt: u32, setup: u32, host: u32, r#type: u32, _: u32, _arguments: Items<u32>) {
    for (_, sum) in _arguments {
        *sum = rt + 10 * setup + 100 * host + 1000 * r#type;
    }
}

fn arguments_can_have_any_name(rt: &Runtime) -> Result<()> {
    let mut sum = rt.zeroed(1)?;
    Views::MATCH.run_kernel_call_interface(rt, Grid::items(1), 1, 2, 3, 4, 5, &mut sum)?;
    assert_eq!(sum.to_vec()?, [4321]);
    Ok(())
}

#[gpuca_kernel(Views, deal)]
fn deal(source: &[u32], first: Items<u32>, second: Scatter<u32>) {
    for (i, first) in first {
        *first = source[i] + 10;
        second.set(second.len() - 1 - i, source[i] + 20);
    }
}

fn disjoint_parts_of_one_buffer_are_separate_arguments(rt: &Runtime) -> Result<()> {
    let mut all = rt.upload(&[9, 1, 2, 3, 0, 0, 0, 0, 0, 0])?;
    let (source, mut rest) = all.split_at_mut(4)?;
    let (mut first, mut second) = rest.split_at_mut(3)?;
    Views::DEAL.run_kernel_call_interface(
        rt,
        Grid::items(3),
        &source.part(1..)?,
        &mut first,
        &mut second,
    )?;
    assert_eq!(all.to_vec()?, [9, 1, 2, 3, 11, 12, 13, 23, 22, 21]);
    Ok(())
}

fn empty_buffers_and_grids_are_fine(rt: &Runtime) -> Result<()> {
    let (source, mut first, mut second) = (rt.upload(&[])?, rt.zeroed(0)?, rt.uninitialized(0)?);
    for grid in [
        Grid::items(0),
        Grid::blocks(0),
        Grid::blocks([4, 0]),
        Grid::blocks(2),
        Grid::auto(),
    ] {
        Views::DEAL.run_kernel_call_interface(rt, grid, &source, &mut first, &mut second)?;
    }
    assert!(first.to_vec()?.is_empty());

    let (mut labels, mut lengths) = (rt.zeroed(0)?, rt.upload(&[7, 7])?);
    Views::LABEL.run_kernel_call_interface(
        rt,
        Grid::blocks(2).run_range(5..5),
        &mut labels,
        &mut lengths,
    )?;
    assert_eq!(lengths.to_vec()?, [7, 7]);
    Views::LABEL.run_kernel_call_interface(rt, Grid::blocks(2), labels.tiles(4), &mut lengths)?;
    assert_eq!(lengths.to_vec()?, [0, 0]);
    Ok(())
}
