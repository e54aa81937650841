//! Files as people save them give the clean file's result, and all others a message that names the cause.

use std::path::Path;

use gpuca_kernels::__private::{ClustersStep, LinksStep, NpzReader, Step};
use gpuca_kernels::tpc::Digits;
use zip::CompressionMethod::{Deflated, Stored};

use crate::cases::{assert_same, run};
use crate::files::{Column, named, write_columns, write_members};
use crate::runtime;

pub fn digits() -> Vec<Column> {
    vec![
        Column::new("digit_sector", "|u1", [0, 0, 1]),
        Column::new("digit_row", "|u1", [0, 0, 100]),
        Column::new("digit_pad", "|u1", [10, 11, 90]),
        Column::new("digit_time", "<u4", [5, 5, 70_000]),
        Column::new("digit_charge", "<f4", [30.1, 12.0, 500.0]),
        Column::new("gain_sector", "|u1", [0, 0]),
        Column::new("gain_row", "|u1", [0, 0]),
        Column::new("gain_pad", "|u1", [10, 12]),
        Column::new("gain_factor", "<f4", [1.5, 0.0]),
    ]
}

fn positions() -> Vec<Column> {
    vec![
        Column::new("cluster_sector", "|u1", [0, 0]),
        Column::new("cluster_row", "|u1", [0, 151]),
        Column::new("cluster_time", "<u4", [0, 7_299_199]),
        Column::new("cluster_pad", "<u2", [4223, 8831]),
    ]
}

fn with_file<T>(write: impl FnOnce(&Path), read: impl FnOnce(&Path) -> T) -> T {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("in.npz");
    write(&path);
    read(&path)
}

#[test]
fn other_types_shapes_names_and_columns_give_the_same_result() {
    let find = |path: &Path| run::<ClustersStep>(&runtime(), path, &[]);
    let mut clean = with_file(|path| write_columns(path, &digits()), find);
    assert_eq!(named(&mut clean, "cluster_q_tot").values, [57.0, 500.0]);
    for (whole, real) in [
        ("<i8", "<f8"),
        (">u4", ">f4"),
        ("<f8", ">f8"),
        (">i4", "<f4"),
        ("<f4", "<f8"),
    ] {
        let members = digits().into_iter().rev().map(|mut column| {
            column.descr = match (column.name.as_str(), column.descr.as_str()) {
                ("digit_sector", _) => "|b1",
                (_, "<f4") => real,
                _ => whole,
            }
            .to_owned();
            column.name = column.name.to_uppercase();
            column.member_of_shape(&format!("({}, 1)", column.values.len()))
        });
        let others = [
            Column::new("label", "<U1", [0_u8; 0]).member(),
            ("notes.txt".to_owned(), b"hello".to_vec()),
        ];
        let actual = with_file(
            |path| write_members(path, Deflated, members.chain(others)),
            find,
        );
        assert_same(&clean, &actual, whole);
    }
}

#[test]
fn scalars_half_floats_and_negative_numbers_are_read() {
    let (name, mut halves) = Column::new("half", "<u2", [0x3C00, 0xC100, 0x0001, 0x7BFF]).member();
    let letter = halves.iter().position(|&byte| byte == b'u').unwrap();
    halves[letter] = b'f';
    let members = [
        (name, halves),
        Column::new("scalar", ">i2", [-300]).member_of_shape("()"),
    ];
    let file = with_file(
        |path| write_members(path, Stored, members),
        |path| NpzReader::open(path).unwrap(),
    );
    assert_eq!(
        file.column::<f32>("half").unwrap(),
        [1.0, -2.5, 2.0_f32.powi(-24), 65504.0]
    );
    assert_eq!(file.scalar::<i32>("scalar").unwrap(), -300);
}

/// Asserts that the file is refused with a message that names it and then says `expected`.
fn assert_refused<S: Step>(write: impl FnOnce(&Path), expected: &str) {
    with_file(write, |path| {
        let error = S::open(&runtime(), path, &S::Settings::default()).err();
        let message = error
            .unwrap_or_else(|| panic!("accepted instead of: {expected}"))
            .to_string();
        assert!(
            message.starts_with(&format!("{}: {expected}", path.display())),
            "{message}"
        );
    });
}

fn assert_value_refused<S: Step>(
    mut columns: Vec<Column>,
    name: &str,
    descr: &str,
    value: f64,
    expected: &str,
) {
    let column = named(&mut columns, name);
    (column.descr, column.values[1]) = (descr.to_owned(), value);
    assert_refused::<S>(|path| write_columns(path, &columns), expected);
}

#[test]
fn bad_digits_are_named() {
    for (name, descr, value, expected) in [
        (
            "digit_sector",
            "|u1",
            36.0,
            "digit_sector[1] is 36, expected a value below 36",
        ),
        (
            "digit_row",
            "|u1",
            152.0,
            "digit_row[1] is 152, expected a value below 152",
        ),
        (
            "digit_pad",
            "|u1",
            66.0,
            "digit_pad[1] is 66, expected a value below 66",
        ),
        (
            "digit_pad",
            "<i8",
            -1.0,
            "digit_pad[1] is -1, expected a whole number from 0 to 255",
        ),
        (
            "digit_pad",
            "<f8",
            1.5,
            "digit_pad[1] is 1.5, expected a whole number",
        ),
        ("digit_pad", "<f8", f64::NAN, "digit_pad[1] is NaN"),
        ("digit_pad", "|u1", 10.0, "digits 0 and 1 are the same cell"),
        (
            "digit_time",
            "<u4",
            114_048.0,
            "digit_time[1] is 114048, expected a value below 114048",
        ),
        (
            "digit_time",
            "<i8",
            4_294_967_301.0,
            "digit_time[1] is 4294967301",
        ),
        (
            "digit_charge",
            "<f4",
            2048.0,
            "digit_charge[1] is 2048, expected at least 0 and below 2048",
        ),
        ("digit_charge", "<f4", -0.5, "digit_charge[1] is -0.5"),
        ("digit_charge", "<f4", f64::NAN, "digit_charge[1] is NaN"),
        ("digit_charge", "<f8", f64::NAN, "digit_charge[1] is NaN"),
        ("gain_pad", "|u1", 66.0, "gain_pad[1] is 66"),
        (
            "gain_pad",
            "|u1",
            10.0,
            "gains 0 and 1 are for the same pad",
        ),
        (
            "gain_factor",
            "<f4",
            f64::INFINITY,
            "gain_factor[1] is inf, expected a finite number",
        ),
        ("gain_factor", "<f8", 1e300, "gain_factor[1] is 1e300"),
        (
            "digit_row",
            "<U1",
            0.0,
            "column digit_row has the type \"<U1\"",
        ),
    ] {
        assert_value_refused::<ClustersStep>(digits(), name, descr, value, expected);
    }
}

#[test]
fn bad_clusters_are_named() {
    for (name, value, expected) in [
        ("cluster_sector", 36.0, "cluster_sector[1] is 36"),
        ("cluster_row", 152.0, "cluster_row[1] is 152"),
        (
            "cluster_pad",
            8832.0,
            "cluster_pad[1] is 8832, expected a value below 8832",
        ),
        (
            "cluster_time",
            7_299_200.0,
            "cluster_time[1] is 7299200, expected a value below 7299200, since max_time_bin",
        ),
    ] {
        assert_value_refused::<LinksStep>(positions(), name, "<i8", value, expected);
    }
}

#[test]
fn bad_columns_are_named() {
    let refused = |members: Vec<_>, expected| {
        for method in [Stored, Deflated] {
            assert_refused::<ClustersStep>(
                |path| write_members(path, method, members.clone()),
                expected,
            );
        }
    };
    let with_time = |time: (String, Vec<u8>)| {
        let others = digits()
            .into_iter()
            .filter(|column| column.name != "digit_time");
        others.map(|column| column.member()).chain([time]).collect()
    };
    let time = |name, values: &[u32]| Column::new(name, "<u4", values.to_vec());
    let claiming = |shape| with_time(time("digit_time", &[1, 2, 3]).member_of_shape(shape));
    refused(
        with_time(time("time", &[]).member()),
        "the column digit_time is missing",
    );
    refused(
        with_time(time("digit_time", &[1]).member()),
        "column digit_time has 1 entries, expected 3 as in digit_sector",
    );
    refused(
        claiming("(1000000000000,)"),
        "column digit_time claims 1000000000000 entries, but the file holds at most 3",
    );
    refused(
        claiming("(2,)"),
        "column digit_time holds more than the 2 entries",
    );
    refused(claiming("(1, 3)"), "column digit_time has the shape (1, 3)");
    refused(claiming("(-3,)"), "column digit_time has a damaged header");
    refused(
        with_time(("digit_time.npy".to_owned(), b"1,2,3,4,5".to_vec())),
        "column digit_time is not a numpy array",
    );
    refused(
        digits()[..8].iter().map(Column::member).collect(),
        "the column gain_factor is missing",
    );
}

#[test]
fn files_of_other_kinds_are_named() {
    let refused = |bytes: &[u8], expected| {
        assert_refused::<LinksStep>(|path| std::fs::write(path, bytes).unwrap(), expected)
    };
    refused(b"", "is empty");
    refused(b"sector,row\n1,2\n", "is not an .npz file");
    refused(&positions()[0].member().1, "is a single .npy array");
    assert_refused::<LinksStep>(|_| (), "cannot be read");
    assert_refused::<LinksStep>(
        |path| std::fs::create_dir(path).unwrap(),
        "is not a regular file",
    );
}

#[test]
fn a_cut_or_a_changed_byte_is_refused_or_harmless() {
    let read = |path: &Path| NpzReader::open(path)?.column::<u32>("cluster_time");
    for method in [Stored, Deflated] {
        let whole = with_file(
            |path| write_members(path, method, [positions()[2].member()]),
            |path| std::fs::read(path).unwrap(),
        );
        for i in 0..whole.len() {
            let mut changed = whole.clone();
            changed[i] ^= 0x81;
            if let Ok(values) = with_file(|path| std::fs::write(path, changed).unwrap(), read) {
                assert_eq!(values, [0, 7_299_199], "byte {i}");
            }
            assert!(
                with_file(|path| std::fs::write(path, &whole[..i]).unwrap(), read).is_err(),
                "cut at {i}"
            );
        }
    }
}

/// Long enough to be read and checked by several threads.
#[test]
fn a_long_column_is_read_in_order_and_its_first_bad_entry_is_named() {
    const LEN: u32 = (2 << 20) + 5;
    let mut times = Column::new("time", "<u4", 0..LEN);
    let read = |member| {
        with_file(
            |path| write_members(path, Stored, [member]),
            |path| NpzReader::open(path).unwrap(),
        )
    };
    let file = read(times.member());
    assert!(file.column::<u32>("time").unwrap().into_iter().eq(0..LEN));

    times.values.fill(0.0);
    (times.values[(1 << 20) + 40_000], times.values[2 << 20]) = (300.0, 400.0);
    let error = read(times.member()).column::<u8>("time").unwrap_err();
    assert!(
        error.to_string().contains("time[1088576] is 300"),
        "{error}"
    );

    let len = LEN as usize;
    let mut digits = Digits {
        sector: vec![0; len],
        row: vec![0; len],
        pad: vec![0; len],
        time: vec![0; len],
        charge: vec![0.0; len],
    };
    (digits.row[1 << 20], digits.row[2 << 20]) = (200, 201);
    let error = digits.upload(&runtime()).unwrap_err();
    assert!(
        error.to_string().starts_with("digit_row[1048576] is 200"),
        "{error}"
    );
}
