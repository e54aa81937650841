//! Timers, traces and checksums.

use super::{
    kernels::{mix, mix_in},
    reopen,
};
use gpuca::{Result, check::Checksum, prelude::*, profile::SpanKind};
use gpuca_tests::{assert_error, on_backends};
use serde_json::Value;
use std::{fs, time::Duration};

on_backends!(
    a_profile_counts_steps_kernels_and_copies,
    a_trace_has_a_track_for_each_stream,
    checksums_find_the_first_kernel_that_differs,
    checksums_ignore_the_bits_of_nans,
);

fn a_profile_counts_steps_kernels_and_copies(rt: &Runtime) -> Result<()> {
    assert_error(rt.finish_profile(), "no profile was started");
    rt.start_profile()?;
    let mut buffer = rt.upload(&[1; 100])?;
    rt.step("outer", || {
        mix_in(rt, 1, &mut buffer)?;
        rt.step("inner", || mix_in(rt, 2, &mut buffer))
    })?;
    buffer.part(..10)?.to_vec()?;
    let profile = rt.finish_profile()?;

    let rows = profile.summary();
    let row = |kind, name: &str| {
        rows.iter()
            .find(|row| row.kind == kind && row.name == name)
            .expect(name)
    };
    let expected = [
        (SpanKind::Step, "outer", 1, 800),
        (SpanKind::Step, "inner", 1, 400),
        (SpanKind::Kernel, "Mix::constant", 2, 800),
        (SpanKind::Copy, "upload", 1, 400),
        (SpanKind::Copy, "download", 1, 40),
        (SpanKind::Compile, "Mix::constant", 1, 0),
    ];
    assert_eq!(rows.len(), expected.len());
    for (kind, name, calls, bytes) in expected {
        assert_eq!(
            (row(kind, name).calls, row(kind, name).bytes),
            (calls, bytes),
            "{name}"
        );
    }
    let (outer, inner) = (
        row(SpanKind::Step, "outer").time,
        row(SpanKind::Step, "inner").time,
    );
    assert!(outer > inner && inner > Duration::ZERO);
    assert_eq!(
        row(SpanKind::Kernel, "Mix::constant").resources.is_some(),
        rt.backend() == "cuda"
    );
    assert_eq!(profile.to_string().lines().count(), 1 + rows.len());
    assert!(rt.time(|| mix_in(rt, 3, &mut buffer))? > Duration::ZERO);
    Ok(())
}

fn a_trace_has_a_track_for_each_stream(rt: &Runtime) -> Result<()> {
    let (stream, mut buffer) = (rt.stream()?, rt.uninitialized(4)?);
    rt.start_profile()?;
    stream.copy(&rt.pinned(&[1; 4])?, &mut buffer)?;
    rt.step("a \"quoted\\\n step", || mix_in(rt, 1, &mut buffer))?;
    let (profile, folder) = (rt.finish_profile()?, tempfile::tempdir().unwrap());
    let path = folder.path().join("trace.json");
    profile.write_chrome_trace(&path)?;

    let trace: Value = serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
    let events = trace["traceEvents"].as_array().unwrap();
    let track_of = |category: &str, name: &str| {
        let span = events
            .iter()
            .find(|event| event["cat"] == category && event["name"] == name)
            .unwrap();
        assert!(span["ts"].is_number() && span["dur"].is_number());
        let naming = events
            .iter()
            .find(|event| event["name"] == "thread_name" && event["tid"] == span["tid"]);
        naming.unwrap()["args"]["name"].as_str().unwrap()
    };
    assert_eq!(track_of("kernel", "Mix::constant"), "stream 0");
    assert_eq!(track_of("copy", "upload"), "stream 1");
    assert_eq!(track_of("step", "a \"quoted\\\n step"), "steps");
    assert_error(
        profile.write_chrome_trace(folder.path().join("missing/trace.json")),
        "cannot write the trace",
    );
    Ok(())
}

fn checksums_find_the_first_kernel_that_differs(rt: &Runtime) -> Result<()> {
    let checksums = |rt: &Runtime, constant| {
        let rt = reopen(rt, |settings| settings.checksums = true)?;
        let (mut first, mut second) = (rt.upload(&[1, 2, 3])?, rt.zeroed(3)?);
        mix(&rt, &first, &mut second)?;
        mix_in(&rt, constant, &mut first)?;
        mix(&rt, &first, &mut second)?;
        Ok::<_, gpuca::Error>(rt.take_checksums())
    };
    let reference = checksums(&Runtime::new(Backend::Cpu)?, 1)?;
    assert_eq!(
        Checksum::first_difference(&reference, &checksums(rt, 1)?),
        None
    );
    assert_eq!(
        Checksum::first_difference(&reference, &checksums(rt, 2)?),
        Some(1)
    );
    assert_eq!(
        (&*reference[1].kernel, reference[1].parameter),
        ("Mix::constant", "destination")
    );
    Ok(())
}

struct SetFields;

#[gpuca_kernel(SetFields, default_kernel, max_threads = 32)]
fn set_fields(value: f64, pairs: Items<(u8, f64)>) {
    for (_, pair) in pairs {
        pair.0 = 1;
        pair.1 = value;
    }
}

fn checksums_ignore_the_bits_of_nans(rt: &Runtime) -> Result<()> {
    let rt = reopen(rt, |settings| settings.checksums = true)?;
    let checksum = |value| {
        SetFields::run_kernel_call_interface(
            &rt,
            Grid::items(1),
            value,
            &mut rt.upload(&[(0, 0.0)])?,
        )?;
        Ok::<_, gpuca::Error>(rt.take_checksums())
    };
    assert_eq!(checksum(f64::NAN)?, checksum(-f64::NAN)?);
    assert_ne!(checksum(0.0)?, checksum(-0.0)?);
    Ok(())
}

#[test]
#[cfg(unix)]
fn a_trace_goes_through_a_link_keeps_a_mode_and_spares_a_read_only_file() -> Result<()> {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let (profile, folder) = (
        gpuca::profile::Profile::default(),
        tempfile::tempdir().unwrap(),
    );
    let [link, path] = ["link", "trace.json"].map(|name| folder.path().join(name));
    symlink("trace.json", &link).unwrap();
    profile.write_chrome_trace(&link)?;
    assert_eq!(
        fs::read_to_string(&path).unwrap(),
        profile.to_chrome_trace()
    );

    for (mode, expected) in [(0o606, profile.to_chrome_trace()), (0o444, "old".into())] {
        fs::write(&path, "old").unwrap();
        fs::set_permissions(&path, PermissionsExt::from_mode(mode)).unwrap();
        assert_eq!(profile.write_chrome_trace(&link).is_ok(), mode == 0o606);
        assert_eq!(fs::read_to_string(&path).unwrap(), expected);
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, mode);
    }
    assert_eq!(folder.path().read_dir().unwrap().count(), 2);
    Ok(())
}
