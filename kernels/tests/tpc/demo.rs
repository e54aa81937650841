//! `gpuca demo`.

use crate::command::gpuca;

/// The number in front of `what` among the counts.
fn count(output: &str, what: &str) -> usize {
    let number = |line: &str| line.strip_suffix(what)?.trim().parse().ok();
    output.lines().find_map(number).unwrap()
}

#[test]
fn it_reconstructs_tracks_checks_the_round_trip_and_draws() {
    let work = tempfile::tempdir().unwrap();
    let run = |seed: u32| {
        let line = format!("demo --size 40 --seed {seed} --picture tpc.svg --sector 3");
        let (status, output, errors) = gpuca(work.path(), &line);
        assert_eq!((status, errors.as_str()), (0, ""));
        (
            output,
            std::fs::read_to_string(work.path().join("tpc.svg")).unwrap(),
        )
    };
    let (output, picture) = run(1);
    let clusters = count(&output, "clusters");
    assert!((3000..8000).contains(&clusters), "{output}");
    // Nearly every cluster lies on a track.
    assert!(count(&output, "links") > clusters * 3 / 4, "{output}");
    for text in [
        &format!("returned all {clusters} clusters"),
        "CompressUnattached",
    ] {
        assert!(output.contains(text), "{output}");
    }
    assert!(picture.starts_with("<svg") && picture.contains("Sector 3:"));
    assert!(picture == run(1).1 && picture != run(2).1);
}

#[test]
fn an_empty_frame_is_valid_and_bad_options_are_named() {
    let work = tempfile::tempdir().unwrap();
    for (options, expected_status, expected) in [
        ("--size 0 --picture empty.svg", 0, "returned all 0 clusters"),
        ("--size 400001", 2, "--size"),
        ("--picture tpc.png", 2, "must end in .svg"),
        ("--picture tpc.svg --sector 36", 2, "--sector"),
        (
            "--size 0 --picture nowhere/tpc.svg",
            1,
            "nowhere/tpc.svg: cannot be written",
        ),
    ] {
        let (status, output, errors) = gpuca(work.path(), &format!("demo {options}"));
        let text = output + &errors;
        assert!(
            status == expected_status && text.contains(expected),
            "{options}: {status}, {text}"
        );
    }
}
