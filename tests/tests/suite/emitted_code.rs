//! The CUDA C++ that kernels become. Tests called `needs_nvrtc_…` are run by `.ci/run`.

use gpuca::{
    prelude::*,
    registry::{find_kernel, kernels},
};
use gpuca_runtime::backend::LoweredKernel;

fn lower(name: &str) -> LoweredKernel {
    LoweredKernel::new(find_kernel(name).unwrap()).unwrap()
}

/// Without the prelude, and without the numbers that any edit of a Rust file would change.
fn readable(name: &str) -> String {
    let source = gpuca_cuda::source(&lower(name));
    let (_, code) = source.split_once("} // namespace gpuca\n").unwrap();
    let lines = code.lines().filter(|line| !line.starts_with("#line"));
    lines.collect::<Vec<_>>().join("\n")
}

#[derive(Clone, Copy, DeviceType)]
#[repr(u8)]
enum Signal {
    Silent,
    Pulse { height: f32 },
    Count(u16, i64),
}

#[derive(Clone, Copy, DeviceType)]
struct Reading {
    channel: u8,
    signal: Signal,
    weight: i16,
}

const GAINS: [f32; 3] = [0.1, -2.0, f32::INFINITY];

struct Emitted;

#[gpuca_kernel(Emitted, data, threads = 64)]
fn data(block: &mut Block<i32>, readings: &[Reading], total: Scatter<i32>) {
    let reading = readings[block.thread_index()];
    let value = match reading.signal {
        Signal::Silent => 0,
        Signal::Pulse { height } => (height * GAINS[reading.channel as usize]) as i32,
        Signal::Count(shift, count) => (count >> shift) as i32 * i32::from(reading.weight),
    };
    block.shared.atomic_max(value);
    block.sync();
    total.atomic_store(0, *block.shared);
}

#[gpuca_kernel(Emitted, loops, threads = 32)]
fn loops(block: &mut Block<[u8; 128]>, bytes: &[u8]) {
    let thread = block.thread_index();
    for turn in 0..4 {
        block.shared[32 * turn + thread] = bytes[32 * turn + thread];
    }
    block.sync();
    'rows: for row in 0..8 {
        let mut column = 0;
        while column < 16 {
            match block.shared[16 * row + column] {
                0 => continue 'rows,
                255 => break 'rows,
                byte => println!("{row} {column}: {}", !byte >> 4),
            }
            column += 1;
        }
    }
}

#[gpuca_kernel(Emitted, gather)]
fn gather(indices: &[u32], values: &[f32], gathered: Items<f32>) {
    for (i, value) in gathered {
        *value = values[indices[i] as usize];
    }
}

#[derive(Clone, Copy, DeviceType)]
#[repr(C, align(16))]
struct Record {
    time: u32,
    pad: u16,
    widths: [u8; 2],
    charges: [u16; 4],
}

#[gpuca_kernel(Emitted, records)]
fn records(indices: &[u32], records: &[Record], shifted: Items<Record>) {
    for (i, shifted) in shifted {
        let record = records[indices[i] as usize];
        let pad = record.pad + u16::from(record.widths[1]);
        *shifted = Record { pad, ..record };
    }
}

#[test]
fn the_code_stays_readable() {
    insta::assert_snapshot!("saxpy", readable("programs::Saxpy"));
    insta::assert_snapshot!("data", readable("Emitted::data"));
    insta::assert_snapshot!("loops", readable("Emitted::loops"));
}

#[test]
fn line_directives_lead_to_the_rust_statement() {
    let source = gpuca_cuda::source(&lower("Emitted::gather"));
    let (mut file, mut line) = ("", 0);
    for text in source.lines() {
        if let Some(directive) = text.strip_prefix("#line ") {
            let mut words = directive.split(' ');
            line = words.next().unwrap().parse().unwrap();
            file = words.next().unwrap_or(file);
        } else if text.contains("*value =") {
            assert_eq!(file.trim_matches('"'), file!());
            let rust = include_str!("emitted_code.rs").lines().nth(line - 1);
            return assert!(rust.unwrap().contains("*value = values["));
        } else {
            line += 1;
        }
    }
    panic!("no assignment in:\n{source}");
}

#[test]
#[ignore = "needs NVRTC"]
fn needs_nvrtc_an_aligned_struct_of_mixed_fields_is_one_access() {
    let ptx = gpuca_cuda::ptx(&lower("Emitted::records"), "sm_90").unwrap();
    for access in ["ld.global.nc.v4.u32", "st.global.v4.u32"] {
        assert!(ptx.contains(access), "no {access} in:\n{ptx}");
    }
}

/// `launches` tests why.
const REFUSED: &str = "
    Pairs::alongside Pairs::any Pairs::any_64 Pairs::breaks Pairs::breaks_64 Pairs::by_accessor
    Pairs::by_atomic Pairs::by_borrow Pairs::by_branch Pairs::by_closure Pairs::by_helper
    Pairs::by_method Pairs::by_path Pairs::by_path_64 Pairs::captured Pairs::counter
    Pairs::enumerate Pairs::enumerate_64 Pairs::filtering Pairs::find Pairs::find_64
    Pairs::first_thread_only Pairs::flag Pairs::flattened Pairs::folded Pairs::guarded
    Pairs::guarded_64 Pairs::largest Pairs::last Pairs::last_64 Pairs::mapped Pairs::mapped_64
    Pairs::matched Pairs::matched_64 Pairs::owned Pairs::returns Pairs::returns_64
    Pairs::reversed Pairs::reversed_64 Pairs::running_sum Pairs::skip Pairs::skip_64
    Pairs::step_by Pairs::step_by_64 Pairs::take Pairs::take_64 Pairs::take_while
    Pairs::take_while_64 Open::enumerated Open::skipped Open::stepped Open::zipped
    Open::zipped_in Pairs::lent Pairs::lent_64";

#[test]
#[ignore = "needs NVRTC"]
fn needs_nvrtc_every_kernel_compiles() {
    let refused: Vec<_> = REFUSED.split_whitespace().collect();
    gpuca_tests::assert_kernels_compile(&kernels(), &refused);
}
