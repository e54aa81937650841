//! Runs the folders under `tests/cases`, whose expected values are ALICE O2's.

use std::path::{Path, PathBuf};

use gpuca::Runtime;
use gpuca_kernels::__private::{Settings, Step};

use crate::files::{Column, read_columns};

/// The folder of a case.
pub fn folder(case: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/cases")
        .join(case)
}

/// The settings of a case, as `name=value`.
pub fn assignments(case: &str) -> Vec<String> {
    let text = std::fs::read_to_string(folder(case).join("case.json")).unwrap();
    let description: serde_json::Value = serde_json::from_str(&text).unwrap();
    let settings = description["set"].as_object().unwrap().iter();
    settings
        .map(|(name, value)| format!("{name}={}", value.to_string().trim_matches('"')))
        .collect()
}

/// Runs a case with its own settings and then `more`, and compares every column bit for bit.
pub fn check<S: Step>(rt: &Runtime, case: &str, more: &[&str]) {
    let own = assignments(case);
    let settings: Vec<_> = own
        .iter()
        .map(String::as_str)
        .chain(more.iter().copied())
        .collect();
    let actual = run::<S>(rt, &folder(case).join("input.npz"), &settings);
    assert_same(
        &read_columns(&folder(case).join("expected.npz")),
        &actual,
        case,
    );
}

/// Runs a step on a file, and returns the columns that it writes.
pub fn run<S: Step>(rt: &Runtime, input: &Path, settings: &[&str]) -> Vec<Column> {
    let folder = tempfile::tempdir().unwrap();
    let output = folder.path().join("output.npz");
    let write = || {
        let settings = S::Settings::parse(settings)?;
        let mut step = S::open(rt, input, &settings)?;
        let results = step.run(rt, &settings)?;
        step.write(&results, &output)
    };
    write().unwrap_or_else(|error| panic!("{error}"));
    read_columns(&output)
}

/// Asserts that `actual` has each expected column, with the same type and bits.
pub fn assert_same(expected: &[Column], actual: &[Column], what: &str) {
    assert!(!expected.is_empty(), "{what}: nothing is expected");
    for expected in expected {
        let name = &expected.name;
        let actual = actual.iter().find(|actual| actual.name == *name);
        let actual = actual.unwrap_or_else(|| panic!("{what}: {name} is missing"));
        assert_eq!(actual.descr, expected.descr, "{what}: the type of {name}");
        for (i, (actual, expected)) in actual.values.iter().zip(&expected.values).enumerate() {
            assert!(
                actual.to_bits() == expected.to_bits(),
                "{what}: {name}[{i}] is {actual}, expected {expected}"
            );
        }
        assert_eq!(
            actual.values.len(),
            expected.values.len(),
            "{what}: the length of {name}"
        );
    }
}
