//! Light kernels, where a GPU's thread does the work of several in a large launch.

use gpuca::{Argument, Result, prelude::*, registry::find_kernel};
use gpuca_codegen::{Kind, Variant};
use gpuca_runtime::backend::LoweredKernel;
use gpuca_tests::{architecture, expect_fault, on_backends};

on_backends!(every_kernel_agrees_with_the_cpu, items_of_other_sizes_agree_with_the_cpu; cuda, check);
on_backends!(a_fault_in_the_last_item_names_its_block, a_buffer_need_not_be_aligned; cuda);

/// Past the least that a GPU coarsens, and no multiple of a block's items.
const LEN: usize = (1 << 22) + 1234;

/// The checker coarsens optimised IR in small launches too.
fn len(rt: &Runtime) -> usize {
    if rt.backend() == "cuda" {
        LEN
    } else {
        4096 + 1234
    }
}

/// How a kernel is coarsened.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Form {
    /// A thread takes so many consecutive items.
    Wide(u32),
    Interleaved,
    Unchanged,
}
use Form::*;

struct Streaming;

#[gpuca_fn]
fn raise(value: &mut f32, by: f32) {
    *value += by;
}

macro_rules! kernels {
    (|$a:ident, $x:ident, $y:ident| $($name:ident: $items:expr => $body:block)*) => {
        const KERNELS: &[(&str, Form)] = &[$((concat!("Streaming::", stringify!($name)), $items)),*];
        $(
            #[gpuca_kernel(Streaming, $name)]
            #[allow(unused_variables)]
            fn $name($a: f32, $x: &[f32], $y: Items<f32>) $body
        )*
    };
}

kernels! { |a, x, y|
    saxpy: Wide(4) => { for (i, y) in y { *y += a * x[i]; } }
    sometimes: Interleaved => { for (i, y) in y { if x[i] > 0.5 { *y = a; } } }
    skipping: Interleaved => { for (i, y) in y { if i % 3 == 0 { continue; } *y -= x[i]; } }
    either_way: Wide(4) => { for (i, y) in y { if x[i] > 0.5 { *y = a; continue; } *y -= a; } }
    by_helper: Wide(4) => { for (i, y) in y { raise(y, x[i]); } }
    looping: Unchanged => { for (i, y) in y { for _ in 0..a as u32 { *y += x[i]; } } }
    atomic: Interleaved => { for (i, y) in y { y.atomic_max(x[i]); } }
    switched: Wide(4) => { let mode = 2; for (i, y) in y { if mode != 0 { *y += x[i]; } } }
    returning_late: Interleaved => { for (_, y) in y { *y = a; } if a > 1.0 { return; } println!("small"); }
    returning: Interleaved => { if a > 1.0 { return; } for (_, y) in y { *y = 0.0; } }
    branching: Wide(4) => { for (i, y) in y { *y += (100.0 * x[i]).sin(); } }
    by_closure: Wide(4) => { y.for_each(|(i, y)| *y *= x[i]); }
    zipped: Wide(4) => { for ((_, y), x) in y.zip(x) { *y += a * x; } }
    halving: Wide(4) => { for (i, y) in y { *y += x[i / 2]; } }
    filtered: Unchanged => { for (_, y) in y.filter(|(i, _)| x[*i] > 0.5) { *y = a; } }
    by_address: Interleaved => { for (_, y) in y { *y += (y as *mut f32 as usize % 16) as f32; } }
    by_length: Wide(4) => { let len = y.len(); for (i, y) in y { *y = (len - i) as f32; } }
    neighbours: Wide(4) => { for (i, y) in y { *y = x[i + 1]; } }
    stencil: Interleaved => { for (i, y) in y { if i % 100 > 0 { *y = x[i - 1] + x[i] + x[i + 1]; } } }
    rereading: Interleaved => { for (i, y) in y {
        if i % 2 == 0 { *y = a; }
        if i % 3 == 0 { *y += x[i]; }
    } }
    stopping: Interleaved => { for (i, y) in y { if x[i] > 0.5 { continue; } *y = x[i + 1]; } }
    filtering: Interleaved => { for (i, y) in y { *y = x[..9].iter().zip(&x[i..]).map(|(t, s)| t * s).sum(); } }
    nested: Interleaved => {
        for (i, y) in y {
            for row in 0..x.len() % 5 + 2 {
                let sum: f32 = (0..x.len() % 3 + 2).map(|k| x[row + k] * x[i]).sum();
                if sum > *y { *y = sum - a; }
            }
        }
    }
    gathering: Unchanged => { for (i, y) in y { *y = x[(x[i] * 100.0) as usize]; } }
    asserting: Unchanged => { for (i, y) in y { assert!(x[i] >= 0.0); *y = x[i]; } }
}

#[derive(Clone, Copy, Debug, PartialEq, DeviceType)]
#[repr(C)]
struct Padded {
    small: u8,
    large: u16,
}

#[gpuca_kernel(Streaming, bytes)]
fn bytes(bytes: Items<u8>) {
    for (i, byte) in bytes {
        *byte ^= (i / 3) as u8;
    }
}

#[gpuca_kernel(Streaming, mixed)]
fn mixed(wide: Items<f64>, padded: Items<Padded>, bytes: Items<u8>) {
    for ((i, wide), (_, padded)) in wide.zip(padded) {
        *wide += f64::from(padded.small);
        padded.large = i as u16;
    }
    for (_, byte) in bytes {
        *byte /= 2;
    }
}

#[gpuca_kernel(Streaming, flagging)]
fn flagging(values: Items<u32>, flags: Items<u32>) {
    for ((_, value), (_, flag)) in values.zip(flags) {
        *value *= 3;
        if *value == 6 {
            *flag = 1;
        }
    }
}

#[gpuca_kernel(Streaming, choosing)]
fn choosing(takes_first: bool, first: Items<u32>, second: Items<u32>) {
    for (_, value) in if takes_first { first } else { second } {
        *value += 1;
    }
}

#[gpuca_kernel(Streaming, indexing)]
fn indexing(rows: Items<[u16; 4]>) {
    for (i, row) in rows {
        row[i / 7 % 4] += 1;
    }
}

#[gpuca_kernel(Streaming, bounded)]
fn bounded(values: Items<u32>) {
    for (i, value) in values {
        assert!(i < LEN - 1);
        *value = 1;
    }
}

fn a_fault_in_the_last_item_names_its_block(rt: &Runtime) -> Result<()> {
    Streaming::BOUNDED.run_kernel_call_interface(rt, Grid::items(LEN), &mut rt.zeroed(LEN)?)?;
    let (fault, last) = (expect_fault(rt.synchronize()), LEN as u32 - 1);
    assert_eq!((fault.block[0], fault.thread[0]), (last / 256, last % 256));
    Ok(())
}

fn coarsened(name: &str) -> Option<Variant> {
    Variant::of(
        &LoweredKernel::new(find_kernel(name).unwrap()).unwrap(),
        Kind::Coarsened,
    )
}

#[test]
fn a_thread_takes_as_many_items_as_fill_16_bytes_if_it_writes_them_all() {
    let others = [
        ("Streaming::bytes", Wide(16)),
        ("Streaming::mixed", Wide(2)),
        ("Streaming::flagging", Interleaved),
        ("Streaming::choosing", Interleaved),
        ("Streaming::indexing", Interleaved),
        ("Streaming::bounded", Wide(4)),
    ];
    let form = |name| match coarsened(name) {
        Some(variant) if gpuca_cuda::print(&variant).text.contains("::store_wide(") => {
            Wide(variant.coarsening)
        }
        Some(_) => Interleaved,
        None => Unchanged,
    };
    let all = KERNELS.iter().chain(&others);
    let wrong: Vec<_> = all
        .map(|&(name, right)| (name, form(name), right))
        .filter(|(_, found, right)| found != right)
        .collect();
    assert_eq!(wrong, []);
}

#[test]
#[ignore = "needs NVRTC"]
fn needs_nvrtc_a_thread_moves_its_items_at_once() {
    for &(name, _) in KERNELS.iter().filter(|(_, form)| *form == Wide(4)) {
        let ptx = gpuca_cuda::variant_ptx(&coarsened(name).unwrap(), &architecture()).unwrap();
        let count = |access: &str| {
            let is_wide = |line: &&str| {
                [".v4.", ".v2.b64", ".v2.u64"]
                    .iter()
                    .any(|wide| line.contains(wide))
            };
            ptx.lines()
                .filter(|line| line.contains(access))
                .filter(is_wide)
                .count()
        };
        assert_eq!(count("st.global"), 1, "{name}: {ptx}");
        assert!(
            name != "Streaming::saxpy" || count("ld.global") == 2,
            "{ptx}"
        );
    }
}

fn a_buffer_need_not_be_aligned(rt: &Runtime) -> Result<()> {
    let (x, mut y) = (rt.upload(&vec![1.0; LEN + 1])?, rt.zeroed(LEN + 1)?);
    let (x_part, mut y_part) = (x.part(1..)?, y.part_mut(1..)?);
    Streaming::SAXPY.run_kernel_call_interface(rt, Grid::items(LEN), 2.0, &x_part, &mut y_part)?;
    let y = y.to_vec()?;
    assert!(y[0] == 0.0 && y[1..].iter().all(|&y| y == 2.0));
    Ok(())
}

fn every_kernel_agrees_with_the_cpu(rt: &Runtime) -> Result<()> {
    let len = len(rt);
    let values: Vec<_> = (0..=len).map(|i| (i * 37 % 101) as f32 / 101.0).collect();
    let run = |rt: &Runtime, name| {
        let (x, mut y) = (rt.upload(&values)?, rt.upload(&values[1..])?);
        let arguments = &mut [
            Argument::value(&3.0_f32),
            Argument::read(&x),
            Argument::write(&mut y),
        ];
        rt.launch(find_kernel(name)?, Grid::items(len), arguments)?;
        y.to_vec()
    };
    let cpu = Runtime::new("cpu")?;
    for &(name, _) in KERNELS {
        assert!(run(rt, name)? == run(&cpu, name)?, "{name}");
    }
    Ok(())
}

fn items_of_other_sizes_agree_with_the_cpu(rt: &Runtime) -> Result<()> {
    let len = len(rt);
    let run = |rt: &Runtime| {
        let padded: Vec<_> = (0..len)
            .map(|i| Padded {
                small: i as u8,
                large: 0,
            })
            .collect();
        let (mut wide, mut padded) = (rt.upload(&vec![0.5; len])?, rt.upload(&padded)?);
        let mut bytes = rt.upload(&vec![0x55_u8; len])?;
        Streaming::BYTES.run_kernel_call_interface(rt, Grid::items(len), &mut bytes)?;
        Streaming::MIXED.run_kernel_call_interface(
            rt,
            Grid::items(len),
            &mut wide,
            &mut padded,
            &mut bytes,
        )?;
        Ok::<_, gpuca::Error>((wide.to_vec()?, padded.to_vec()?, bytes.to_vec()?))
    };
    assert!(run(rt)? == run(&Runtime::new("cpu")?)?);
    Ok(())
}
