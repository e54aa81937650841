//! Specialised arguments and tuned instances.

use super::{auditor::Auditor, reopen};
use gpuca::{Result, prelude::*, profile::SpanKind};
use gpuca_tests::{assert_error, on_backends};
use std::{fs, path::Path, time::Duration};

on_backends!(
    a_specialised_kernel_is_compiled_once_for_each_value,
    the_table_or_the_user_chooses_an_instance,
    a_bad_tuning_file_is_passed_over,
    the_autotuner_saves_its_choice_and_leaves_the_data_alone,
);

struct Scale;

#[gpuca_kernel(Scale, default_kernel, max_threads = 32)]
fn scale(
    #[specialize] factor: f32,
    add: f32,
    #[specialize] limit: Option<(i8, [f32; 2])>,
    values: Items<f32>,
) {
    for (_, value) in values {
        *value = *value * factor + add;
        if let Some((offset, [low, high])) = limit {
            *value = value.clamp(low, high) + offset as f32;
        }
    }
}

fn a_specialised_kernel_is_compiled_once_for_each_value(rt: &Runtime) -> Result<()> {
    rt.start_profile()?;
    for (factor, add, limit, expected) in [
        (2.0, 1.0, None, 7.0_f32),
        (2.0, 2.0, None, 8.0),
        (2.0, 2.0, Some((-1, [0.0, 5.0])), 4.0),
        (0.0, -0.0, None, 0.0),
        (-0.0, -0.0, None, -0.0),
        (2.0, 3.0, None, 9.0),
    ] {
        let mut values = rt.upload(&[3.0])?;
        Scale::run_kernel_call_interface(rt, Grid::items(1), factor, add, limit, &mut values)?;
        assert_eq!(values.read_at(0)?.to_bits(), expected.to_bits());
    }
    let profile = rt.finish_profile()?;
    assert_eq!(
        profile
            .spans()
            .iter()
            .filter(|span| span.kind == SpanKind::Compile)
            .count(),
        4
    );
    Ok(())
}

struct Tuned;

/// Adds 1 and tells which instance did. The last instance fits on no device.
#[gpuca_kernel(
    Tuned,
    default_kernel,
    max_threads = WIDTH,
    instances = [(32, 1), (64, 2), (32, 3), (32, 1 << 20)],
    tuned = [cpu: (64, 2), sm_00: (64, 4)]
)]
fn tuned<const WIDTH: usize, const ID: usize>(
    block: &mut Block<[u8; ID]>,
    values: Items<[u32; 2]>,
) {
    if block.thread_index() == 0 {
        block.shared[0] = 0;
    }
    for (_, [count, id]) in values {
        (*count, *id) = (*count + 1, ID as u32);
    }
}

/// The `ID` of the instance that ran.
pub(super) fn chosen(rt: &Runtime) -> Result<u32> {
    let mut values = rt.upload(&[[5, 0]])?;
    Tuned::run_tuned(rt, Grid::items(1), &mut values)?;
    let [count, id] = values.read_at(0)?;
    assert_eq!(count, 6, "the kernel ran once on the user's data");
    Ok(id)
}

fn listed(rt: &Runtime) -> u32 {
    if rt.architecture() == "cpu" { 2 } else { 1 }
}

fn the_table_or_the_user_chooses_an_instance(rt: &Runtime) -> Result<()> {
    assert_eq!(chosen(rt)?, listed(rt));
    for (name, id) in [
        ("Tuned<64, 4>", 4),
        ("Tuned<32, 3>", 3),
        ("Tuned<64, 4>", 4),
    ] {
        rt.prefer_instance(name)?;
        assert_eq!(chosen(rt)?, id);
    }
    assert_error(
        rt.prefer_instance("Tuned<9, 9>"),
        "no kernel is called `Tuned<9, 9>`",
    );
    Ok(())
}

pub(super) fn with_file(rt: &Runtime, path: &Path, autotune: bool) -> Result<Runtime> {
    reopen(rt, |settings| {
        (settings.tuning_file, settings.autotune) = (Some(path.to_owned()), autotune)
    })
}

/// The names of the instances that fit, by their `ID` from 1.
const FITTING: [&str; 4] = [
    "Tuned<32, 1>",
    "Tuned<64, 2>",
    "Tuned<32, 3>",
    "Tuned<64, 4>",
];

fn the_autotuner_saves_its_choice_and_leaves_the_data_alone(rt: &Runtime) -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let (path, foreign) = (
        folder.path().join("tuning.txt"),
        format!("sm_00 {}::Tuned<32, 1>\n", module_path!()),
    );
    fs::write(&path, &foreign).unwrap();
    let choice = chosen(&with_file(rt, &path, true)?)?;
    let name = FITTING[choice as usize - 1];
    let line = format!("{} {}::{name}\n", rt.architecture(), module_path!());
    assert_eq!(fs::read_to_string(&path).unwrap(), foreign + &line);
    assert_eq!(chosen(&with_file(rt, &path, false)?)?, choice);

    let unwritable = folder.path().join("missing/tuning.txt");
    chosen(&with_file(rt, &unwritable, true)?).map(drop)
}

#[test]
fn the_autotuner_takes_the_fastest_at_the_first_launch_that_runs() -> Result<()> {
    for fastest in 1..=4 {
        let mut settings = gpuca::RuntimeSettings::default();
        settings.autotune = true;
        let (rt, audit) = Auditor::with_settings(false, settings)?;
        let durations =
            (1..).map(|id: u32| Duration::from_millis(10 + u64::from(id.abs_diff(fastest))));
        audit.lock().unwrap().durations = FITTING.into_iter().zip(durations).collect();

        let mut nothing = rt.zeroed(0)?;
        Tuned::run_tuned(&rt, Grid::items(0), &mut nothing)?;
        rt.record_graph(|| Tuned::run_tuned(&rt, Grid::blocks(1), &mut nothing))?;
        assert_eq!(chosen(&rt)?, fastest);
    }
    Ok(())
}

fn a_bad_tuning_file_is_passed_over(rt: &Runtime) -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let (path, key) = (
        folder.path().join("tuning.txt"),
        format!("{} {}", rt.architecture(), module_path!()),
    );
    for (text, expected) in [
        (
            format!("junk\r\n\r\n  {key}::Tuned<32,3> \r\n").into_bytes(),
            3,
        ),
        (format!("{key}::Tuned<7, 7>\n").into_bytes(), listed(rt)),
        (
            format!("{key}::Tuned<32, 1048576>\n").into_bytes(),
            listed(rt),
        ),
        (vec![0xff, 0, 0xfe], listed(rt)),
    ] {
        fs::write(&path, text).unwrap();
        assert_eq!(chosen(&with_file(rt, &path, false)?)?, expected);
    }
    assert_eq!(chosen(&with_file(rt, folder.path(), false)?)?, listed(rt));
    Ok(())
}
