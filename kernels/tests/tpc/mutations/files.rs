//! Archives, the headers of their arrays, and the values of each step's input.

use std::fs;
use std::path::Path;

use fastrand::Rng;
use gpuca::Runtime;
use gpuca_kernels::__private::{
    ClustersStep, CompressStep, DecompressStep, LinksStep, NpzReader, RunStep, Step,
};
use gpuca_kernels::Error;
use zip::CompressionMethod::{Deflated, Stored};

use super::{for_seeds, mutate};
use crate::files::{Column, read_columns, write_columns, write_members};
use crate::input::digits;
use crate::{cases, runtime};

const TIMES: [u32; 5] = [0, 1, 300, 70_000, u32::MAX];

fn read_times(path: &Path) -> Option<Vec<u32>> {
    let times = NpzReader::open(path).and_then(|file| file.column("time"));
    let names_the_file = |error: &Error| assert!(matches!(error, Error::File { .. }), "{error}");
    times.inspect_err(names_the_file).ok()
}

/// The checksum keeps damage from changing a value unnoticed.
#[test]
fn damaged_archives() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("in.npz");
    let archives = [Stored, Deflated].map(|method| {
        let columns = [
            Column::new("a", "|u1", [7]),
            Column::new("time", "<u4", TIMES),
        ];
        write_members(&path, method, columns.iter().map(Column::member));
        fs::read(&path).unwrap()
    });
    for_seeds(1500, |rng| {
        let archive = rng.choice(&archives).unwrap();
        fs::write(&path, mutate(rng, archive)).unwrap();
        let times = read_times(&path);
        times.inspect(|times| assert_eq!(*times, TIMES)).is_some()
    });
}

/// In a sound archive, so that the damage reaches the header's parser.
#[test]
fn damaged_arrays() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("in.npz");
    for_seeds(1000, |rng| {
        let column = Column::new("time", rng.choice(["<u4", ">i8", "<f8"]).unwrap(), TIMES);
        let (name, mut bytes) = column.member_of_shape(rng.choice(["(5,)", "(5, 1)"]).unwrap());
        if rng.bool() {
            bytes = mutate(rng, &bytes);
        } else {
            let end = 10 + usize::from(bytes[8]);
            let text = mutate(rng, &bytes[10..end]);
            bytes.splice(
                8..end,
                (text.len() as u16).to_le_bytes().into_iter().chain(text),
            );
        }
        let method = rng.choice([Stored, Stored, Deflated]).unwrap();
        write_members(&path, method, [(name, bytes)]);
        read_times(&path).is_some()
    });
}

/// Sets a few entries to values at the edges of their ranges, or makes a column shorter.
fn damage(rng: &mut Rng, columns: &mut [Column]) {
    const EDGES: [u32; 16] = [
        0,
        1,
        35,
        36,
        71,
        151,
        152,
        255,
        1023,
        8831,
        53_567,
        65_535,
        114_047,
        7_299_199,
        (1 << 24) - 1,
        u32::MAX,
    ];
    const REALS: [f32; 8] = [
        0.0,
        -0.0,
        1e-42,
        1e-9,
        20.0,
        2047.9,
        f32::MAX,
        f32::INFINITY,
    ];
    for _ in 0..rng.choice([1, 2, 5]).unwrap() {
        let Column { values, descr, .. } = &mut columns[rng.usize(..columns.len())];
        let value = match descr.as_str() {
            "<f4" => (rng.choice(REALS).unwrap() * rng.choice([1.0, -1.0]).unwrap()).into(),
            _ => rng.choice(EDGES).unwrap().into(),
        };
        let len = values.len();
        match rng.u8(..10) {
            0 => drop(values.pop()),
            1 | 2 => values.fill(value),
            _ if len > 0 => values[rng.usize(..len)] = value,
            _ => values.push(value),
        }
    }
}

/// What a step accepts, its kernels must get through without a fault.
fn assert_refused_or_run<S: Step>(rt: &Runtime, clean: &[Column], seeds: u64) {
    let folder = tempfile::tempdir().unwrap();
    let (path, settings) = (folder.path().join("in.npz"), S::Settings::default());
    for_seeds(seeds, |rng| {
        let mut columns = clean.to_vec();
        damage(rng, &mut columns);
        write_columns(&path, &columns);
        let Ok(mut step) = S::open(rt, &path, &settings) else {
            return false;
        };
        step.run(rt, &settings).unwrap();
        rt.synchronize().unwrap();
        true
    });
}

fn input_of(case: &str) -> Vec<Column> {
    read_columns(&cases::folder(case).join("input.npz"))
}

#[test]
fn damaged_digits() {
    assert_refused_or_run::<ClustersStep>(&runtime(), &digits(), 30);
    assert_refused_or_run::<RunStep>(&runtime(), &digits(), 15);
}

#[test]
fn damaged_clusters_and_tracks() {
    assert_refused_or_run::<CompressStep>(&runtime(), &input_of("compress-stock-ties"), 30);
    let mut clean = input_of("links-vertex");
    clean
        .iter_mut()
        .for_each(|column| column.values.truncate(500));
    assert_refused_or_run::<LinksStep>(&runtime(), &clean, 30);
}

#[test]
fn damaged_compressed_frames() {
    assert_refused_or_run::<DecompressStep>(&runtime(), &input_of("decompress-damaged"), 30);
}
