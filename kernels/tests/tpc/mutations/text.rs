//! Settings, and the text that the runtime reads.

use std::fs;
use std::path::Path;
use std::process::Command;

use fastrand::Rng;
use gpuca::prelude::*;
use gpuca::{Chain, RuntimeSettings, Steps};
use gpuca_kernels::__private::{Frame, Reconstruction, RunSettings, Settings};
use gpuca_kernels::Error;

use super::{for_seeds, mutate};
use crate::clusters::digits_of;
use crate::runtime;

fn mutated(rng: &mut Rng, texts: &[&str]) -> String {
    let text = rng.choice(texts).unwrap();
    String::from_utf8_lossy(&mutate(rng, text.as_bytes())).into()
}

fn defaults(help: &str) -> Vec<&str> {
    let lines = help.lines().filter(|line| !line.starts_with("   "));
    lines.map(str::trim).collect()
}

#[test]
fn damaged_settings() {
    let help = RunSettings::help();
    let defaults = defaults(&help);
    for_seeds(1000, |rng| {
        let settings = RunSettings::parse([mutated(rng, &defaults)]);
        settings
            .map(|settings| settings.validate().unwrap())
            .is_ok()
    });
}

/// No combination of settings that are accepted makes a kernel fault.
#[test]
fn extreme_settings() {
    const VALUES: &str = "0 1 2 16 64 255 1023 65535 114049 -1000 1000 1e7 -1e7 1e-45 3e38 -3e38";
    let (help, steps) = (RunSettings::help(), Steps::new(&runtime()));
    let values: Vec<_> = VALUES.split(' ').collect();
    let cell = |i: u32| {
        (
            (
                20,
                i % 7 * 20 + i / 40,
                (i / 7 % 9) as u8,
                (i % 3 * 32) as u8,
            ),
            9.0 * i as f32,
        )
    };
    let frame = Frame {
        digits: digits_of(&(0..200).map(cell).collect()),
        ..Frame::default()
    };
    for_seeds(20, |rng| {
        let mut settings = RunSettings::default();
        for default in defaults(&help) {
            let name = default.split('=').next().unwrap();
            // A value that is refused leaves the default.
            let _ = settings.set(name, rng.choice(&values).unwrap());
        }
        let mut chain = Reconstruction::new(settings);
        chain.prepare_event(&steps, &frame).unwrap();
        match chain.run(&steps).and_then(|results| results.collect()) {
            Err(Error::Input(problem)) if problem.contains("since max_time_bin") => false,
            results => results.map(|_| true).unwrap(),
        }
    });
}

#[test]
fn damaged_placements() {
    let mut steps = Steps::new(&runtime());
    for_seeds(500, |rng| {
        let text = mutated(rng, &["links=cpu", "clusters=cpu:0, links=check,"]);
        steps.place_by_setting(&text).is_ok()
    });
}

#[test]
fn damaged_kernel_names() {
    let names = [
        "FillBuckets::place",
        "links::finder::NeighboursFinder<8, 256>",
    ];
    for_seeds(200, |rng| {
        gpuca::registry::find_kernel(&mutated(rng, &names)).is_ok()
    });
}

struct Numbered;

#[gpuca_kernel(Numbered, default_kernel, instances = [1, 2])]
fn numbered<const N: u32>(numbers: Items<u32>) {
    for (_, number) in numbers {
        *number = N;
    }
}

fn instance_with(tuning_file: &Path, autotune: bool) -> u32 {
    let mut settings = RuntimeSettings::default();
    (settings.backend, settings.host_threads) = (Some("cpu".to_owned()), Some(1));
    (settings.tuning_file, settings.autotune) = (Some(tuning_file.to_owned()), autotune);
    let rt = Runtime::with_settings(settings).unwrap();
    let mut number = rt.zeroed(1).unwrap();
    Numbered::run_tuned(&rt, Grid::items(1), &mut number).unwrap();
    number.read_at(0).unwrap()
}

#[test]
fn damaged_tuning_files() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("tuning.txt");
    let text = format!("# A remark\ncpu {}::Numbered<2>\n", module_path!());
    for_seeds(200, |rng| {
        fs::write(&path, mutate(rng, text.as_bytes())).unwrap();
        instance_with(&path, rng.u8(..4) == 0) == 2
    });

    fs::write(&path, &text).unwrap();
    assert_eq!(instance_with(&path, false), 2);
    let file = fs::File::options().write(true).open(&path).unwrap();
    file.set_len(17 << 20).unwrap();
    assert_eq!(instance_with(&path, false), 1, "a huge file is not read");
}

#[test]
fn absurd_counts_of_threads_are_refused() {
    for count in [0, 2049, usize::MAX] {
        let mut settings = RuntimeSettings::default();
        settings.host_threads = Some(count);
        let error = Runtime::with_settings(settings).unwrap_err();
        assert!(error.to_string().contains("take 1 to 2048"), "{error}");
    }
}

/// The command opens its runtime before it finds that its input is missing.
#[test]
fn damaged_variables() {
    let folder = tempfile::tempdir().unwrap();
    for_seeds(60, |rng| {
        let (name, value) = rng
            .choice([
                ("GPUCA_BACKEND", "cpu"),
                ("GPUCA_DEVICE", "0"),
                ("GPUCA_THREADS", "2"),
                ("GPUCA_MEMORY_LIMIT", "512M"),
                ("GPUCA_AUTOTUNE", "1"),
                ("GPUCA_CHECKSUMS", "0"),
            ])
            .unwrap();
        let value = mutated(rng, &[value]).replace('\0', "");
        let output = Command::new(env!("CARGO_BIN_EXE_gpuca"))
            .args("tpc links --input in.npz --output out.npz".split(' '))
            .current_dir(folder.path())
            .env(name, &value)
            .output()
            .unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(1), "{name}={value}: {message}");
        message.contains("in.npz")
    });
}
