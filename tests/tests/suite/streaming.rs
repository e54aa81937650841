//! Large launches of kernels that stream through their buffers, where a GPU's thread takes
//! consecutive items.

use gpuca::{Argument, Result, prelude::*, registry::find_kernel};
use gpuca_codegen::Vectorised;
use gpuca_runtime::backend::LoweredKernel;
use gpuca_tests::{expect_fault, on_backends};

on_backends!(every_kernel_agrees_with_the_cpu, items_of_other_sizes_agree_with_the_cpu, a_fault_in_the_remainder_names_its_block; cuda);

/// Past the least that is vectorised, and no multiple of a block's items.
const LEN: usize = (1 << 22) + 1234;

struct Streaming;

#[gpuca_fn]
fn raise(value: &mut f32, by: f32) {
    *value += by;
}

/// Each with the items that a thread should take.
macro_rules! kernels {
    (|$a:ident, $x:ident, $y:ident| $($name:ident: $items:expr => $body:block)*) => {
        const KERNELS: &[(&str, Option<u32>)] = &[$((concat!("Streaming::", stringify!($name)), $items)),*];
        $(
            #[gpuca_kernel(Streaming, $name)]
            #[allow(unused_variables)]
            fn $name($a: f32, $x: &[f32], $y: Items<f32>) $body
        )*
    };
}

kernels! { |a, x, y|
    saxpy: Some(4) => { for (i, y) in y { *y += a * x[i]; } }
    sometimes: Some(1) => { for (i, y) in y { if x[i] > 0.5 { *y = a; } } }
    skipping: Some(1) => { for (i, y) in y { if i % 3 == 0 { continue; } *y -= x[i]; } }
    either_way: Some(4) => { for (i, y) in y { if x[i] > 0.5 { *y = a; continue; } *y -= a; } }
    by_helper: Some(4) => { for (i, y) in y { raise(y, x[i]); } }
    looping: Some(4) => { for (i, y) in y { for _ in 0..a as u32 { *y += x[i]; } } }
    atomic: Some(1) => { for (i, y) in y { y.atomic_max(x[i]); } }
    switched: Some(4) => { let mode = 2; for (i, y) in y { if mode != 0 { *y += x[i]; } } }
    returning_late: Some(4) => { for (_, y) in y { *y = a; } if a > 1.0 { return; } println!("small"); }
    returning: Some(4) => { if a > 1.0 { return; } for (_, y) in y { *y = 0.0; } }
    branching: Some(4) => { for (i, y) in y { *y += (100.0 * x[i]).sin(); } }
    by_closure: Some(4) => { y.for_each(|(i, y)| *y *= x[i]); }
    zipped: Some(4) => { for ((_, y), x) in y.zip(x) { *y += a * x; } }
    halving: Some(4) => { for (i, y) in y { *y += x[i / 2]; } }
    filtered: Some(1) => { for (_, y) in y.filter(|(i, _)| x[*i] > 0.5) { *y = a; } }
    by_address: Some(1) => { for (_, y) in y { *y += (y as *mut f32 as usize % 16) as f32; } }
    by_length: None => { let len = y.len(); for (i, y) in y { *y = (len - i) as f32; } }
    neighbours: None => { for (i, y) in y { *y = x[i + 1]; } }
    gathering: None => { for (i, y) in y { *y = x[(x[i] * 100.0) as usize]; } }
    asserting: None => { for (i, y) in y { assert!(x[i] >= 0.0); *y = x[i]; } }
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

fn a_fault_in_the_remainder_names_its_block(rt: &Runtime) -> Result<()> {
    Streaming::BOUNDED.run_kernel_call_interface(rt, Grid::items(LEN), &mut rt.zeroed(LEN)?)?;
    let (fault, last) = (expect_fault(rt.synchronize()), LEN as u32 - 1);
    assert_eq!((fault.block[0], fault.thread[0]), (last / 256, last % 256));
    Ok(())
}

fn vectorised<T>(name: &str) -> Option<Vectorised<T>> {
    Vectorised::new(
        &LoweredKernel::new(find_kernel(name).unwrap()).unwrap(),
        [256, 1, 1],
    )
}

#[test]
fn a_thread_takes_as_many_items_as_fill_16_bytes() {
    for &(name, items) in KERNELS.iter().chain(&[
        ("Streaming::bytes", Some(16)),
        ("Streaming::mixed", Some(2)),
        ("Streaming::flagging", Some(1)),
        ("Streaming::choosing", Some(1)),
        ("Streaming::indexing", Some(1)),
        ("Streaming::bounded", Some(4)),
    ]) {
        assert_eq!(
            vectorised::<()>(name).map(|variant| variant.items_per_thread()),
            items,
            "{name}"
        );
    }
}

#[test]
#[ignore = "needs NVRTC"]
fn needs_nvrtc_a_thread_stores_its_items_at_once() {
    let words = [0, 0, LEN as u64, 0, LEN as u64, 0, 0];
    let arguments = words.map(u64::to_le_bytes).concat();
    for &(name, _) in KERNELS.iter().filter(|(_, items)| *items == Some(4)) {
        let (variant, compile) = (vectorised(name).unwrap(), |variant| {
            gpuca_cuda::variant_ptx(&variant, "sm_90")
        });
        let ptx = variant.get(4096, &arguments, compile).unwrap().expect(name);
        let stores: Vec<_> = ptx
            .lines()
            .filter(|line| line.contains("st.global"))
            .collect();
        assert!(
            !stores.is_empty() && stores.iter().all(|store| store.contains(".v4.")),
            "{name}: {stores:?}"
        );
    }
}

fn every_kernel_agrees_with_the_cpu(rt: &Runtime) -> Result<()> {
    let values: Vec<_> = (0..=LEN).map(|i| (i * 37 % 101) as f32 / 101.0).collect();
    let run = |rt: &Runtime, name| {
        let (x, mut y) = (rt.upload(&values)?, rt.upload(&values[1..])?);
        let arguments = &mut [
            Argument::value(&3.0_f32),
            Argument::read(&x),
            Argument::write(&mut y),
        ];
        rt.launch(find_kernel(name)?, Grid::items(LEN), arguments)?;
        y.to_vec()
    };
    let cpu = Runtime::new("cpu")?;
    for &(name, _) in KERNELS {
        assert!(run(rt, name)? == run(&cpu, name)?, "{name}");
    }
    Ok(())
}

fn items_of_other_sizes_agree_with_the_cpu(rt: &Runtime) -> Result<()> {
    let run = |rt: &Runtime| {
        let padded: Vec<_> = (0..LEN)
            .map(|i| Padded {
                small: i as u8,
                large: 0,
            })
            .collect();
        let (mut wide, mut padded) = (rt.upload(&vec![0.5; LEN])?, rt.upload(&padded)?);
        let mut bytes = rt.upload(&vec![0x55_u8; LEN])?;
        Streaming::BYTES.run_kernel_call_interface(rt, Grid::items(LEN), &mut bytes)?;
        Streaming::MIXED.run_kernel_call_interface(
            rt,
            Grid::items(LEN),
            &mut wide,
            &mut padded,
            &mut bytes,
        )?;
        Ok::<_, gpuca::Error>((wide.to_vec()?, padded.to_vec()?, bytes.to_vec()?))
    };
    assert!(run(rt)? == run(&Runtime::new("cpu")?)?);
    Ok(())
}
