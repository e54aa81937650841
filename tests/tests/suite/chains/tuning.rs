//! Specialised arguments and tuned instances.

use super::reopen;
use gpuca::{Result, prelude::*, profile::SpanKind};
use gpuca_tests::{assert_error, on_backends};
use std::{fs, path::Path};

on_backends!(
    a_specialised_kernel_is_compiled_once_for_each_value,
    the_table_or_the_user_chooses_an_instance,
    a_bad_tuning_file_is_passed_over,
);
on_backends!(the_autotuner_saves_the_fastest_and_leaves_the_data_alone; cpu, cuda);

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

struct Dawdle;

/// Adds 1 and tells which instance did. The last instance fits on no device.
#[gpuca_kernel(
    Dawdle,
    default_kernel,
    max_threads = 32,
    instances = [(20_000, 1), (30_000, 2), (1, 3), (1, 1 << 20)],
    tuned = [cpu: (30_000, 2), sm_00: (2, 4)]
)]
fn dawdle<const ROUNDS: u32, const ID: usize>(
    block: &mut Block<[u8; ID]>,
    values: Items<[u32; 3]>,
) {
    if block.thread_index() == 0 {
        block.shared[0] = 0;
    }
    for (_, [count, id, noise]) in values {
        (*count, *id) = (*count + 1, ID as u32);
        for round in 0..ROUNDS {
            *noise = (*noise ^ *noise >> 7).wrapping_mul(round | 1);
        }
    }
}

/// The `ID` of the instance that ran.
fn chosen(rt: &Runtime) -> Result<u32> {
    let mut values = rt.upload(&[[5, 0, 1]])?;
    Dawdle::run_tuned(rt, Grid::items(1), &mut values)?;
    let [count, id, _] = values.read_at(0)?;
    assert_eq!(count, 6, "the kernel ran once on the user's data");
    Ok(id)
}

fn listed(rt: &Runtime) -> u32 {
    if rt.architecture() == "cpu" { 2 } else { 1 }
}

fn the_table_or_the_user_chooses_an_instance(rt: &Runtime) -> Result<()> {
    assert_eq!(chosen(rt)?, listed(rt));
    for (name, id) in [
        ("Dawdle<2, 4>", 4),
        ("Dawdle<1, 3>", 3),
        ("Dawdle<2, 4>", 4),
    ] {
        rt.prefer_instance(name)?;
        assert_eq!(chosen(rt)?, id);
    }
    assert_error(
        rt.prefer_instance("Dawdle<9, 9>"),
        "no kernel is called `Dawdle<9, 9>`",
    );
    Ok(())
}

fn with_file(rt: &Runtime, path: &Path, autotune: bool) -> Result<Runtime> {
    reopen(rt, |settings| {
        (settings.tuning_file, settings.autotune) = (Some(path.to_owned()), autotune)
    })
}

fn the_autotuner_saves_the_fastest_and_leaves_the_data_alone(rt: &Runtime) -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let (path, foreign) = (
        folder.path().join("tuning.txt"),
        format!("sm_00 {}::Dawdle<20000, 1>\n", module_path!()),
    );
    fs::write(&path, &foreign).unwrap();
    let fastest = chosen(&with_file(rt, &path, true)?)?;
    assert!(
        fastest >= 3,
        "an instance with 10,000 times the work was chosen"
    );
    let line = format!(
        "{} {}::Dawdle<{}, {fastest}>\n",
        rt.architecture(),
        module_path!(),
        fastest - 2
    );
    assert_eq!(fs::read_to_string(&path).unwrap(), foreign + &line);
    assert_eq!(chosen(&with_file(rt, &path, false)?)?, fastest);

    let unwritable = folder.path().join("missing/tuning.txt");
    assert!(chosen(&with_file(rt, &unwritable, true)?)? >= 3);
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
            format!("junk\r\n\r\n  {key}::Dawdle<1,3> \r\n").into_bytes(),
            3,
        ),
        (format!("{key}::Dawdle<7, 7>\n").into_bytes(), listed(rt)),
        (
            format!("{key}::Dawdle<1, 1048576>\n").into_bytes(),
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
