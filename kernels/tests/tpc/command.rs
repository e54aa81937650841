//! The `gpuca` command: its output, its messages and its exit statuses.

use std::path::Path;
use std::process::Command;

use crate::cases::{assert_same, folder};
use crate::files::{read_columns, write_columns};
use crate::input::digits;

/// The exit status, standard output and standard error of a command line run in `folder`.
pub fn gpuca(folder: &Path, line: &str) -> (i32, String, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_gpuca"));
    let output = command
        .current_dir(folder)
        .args(line.split_whitespace())
        .output()
        .unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (
        output.status.code().unwrap(),
        text(output.stdout),
        text(output.stderr),
    )
}

#[test]
fn links_go_from_file_to_file_with_settings_in_any_letter_case() {
    let (work, case) = (tempfile::tempdir().unwrap(), folder("links-collisions"));
    std::fs::copy(case.join("input.npz"), work.path().join("in.npz")).unwrap();
    let line =
        "tpc links --input in.npz --output out.npz --set Max_Time_Bin=600 --backend cpu --repeat 2";
    let (status, _, errors) = gpuca(work.path(), line);
    assert_eq!((status, errors.as_str()), (0, ""));
    assert_same(
        &read_columns(&case.join("expected.npz")),
        &read_columns(&work.path().join("out.npz")),
        line,
    );
}

#[test]
fn a_failure_has_its_status_and_message_and_leaves_the_output_alone() {
    let work = tempfile::tempdir().unwrap();
    write_columns(&work.path().join("digits.npz"), &digits());
    std::fs::write(work.path().join("out.npz"), "precious").unwrap();
    let clusters = "tpc clusters --input digits.npz --output out.npz";
    for (line, expected_status, expected) in [
        (
            format!("{clusters} --set qmax_cutof=3"),
            2,
            "did you mean `q_max_cutoff`?",
        ),
        (
            format!("{clusters} --set q_max_cutoff=256"),
            2,
            "q_max_cutoff is `256`, expected a whole number from 0 to 255",
        ),
        (
            format!("{clusters} --set time_shift=nan"),
            2,
            "time_shift is `nan`",
        ),
        (
            format!("{clusters} --set edge_two_pads=maybe"),
            2,
            "expected 0, 1, false or true",
        ),
        (format!("{clusters} --set edge_two_pads"), 2, "NAME=VALUE"),
        (format!("{clusters} --backend abacus"), 2, "abacus"),
        (format!("{clusters} --repeat 0"), 2, "--repeat"),
        ("tpc clusters --output out.npz".to_owned(), 2, "--input"),
        (
            "tpc links --input digits.npz --output out.npz".to_owned(),
            1,
            "digits.npz: the column cluster_sector is missing",
        ),
        (
            "tpc clusters --input digits.npz --output no/out.npz".to_owned(),
            1,
            "no/out.npz: cannot be written",
        ),
        (
            "tpc clusters --input digits.npz --output .".to_owned(),
            1,
            "it names a folder",
        ),
    ] {
        let (status, _, message) = gpuca(work.path(), &line);
        assert_eq!(status, expected_status, "{line}: {message}");
        assert!(message.contains(expected), "{line}: {message}");
        assert_eq!(
            std::fs::read(work.path().join("out.npz")).unwrap(),
            b"precious"
        );
        assert_eq!(work.path().read_dir().unwrap().count(), 2, "{line}");
    }
}

#[test]
fn decompression_says_what_damage_has_cost() {
    let (work, case) = (tempfile::tempdir().unwrap(), folder("decompress-damaged"));
    std::fs::copy(case.join("input.npz"), work.path().join("in.npz")).unwrap();
    let (status, _, errors) = gpuca(
        work.path(),
        "tpc decompress --input in.npz --output out.npz",
    );
    let warning =
        "warning: in.npz: the residuals are damaged, and 92 of the 5169 clusters are lost\n";
    assert_eq!((status, errors.as_str()), (0, warning));
}

/// The help of a command, and then that of each of its subcommands.
fn all_help(command: &str) -> String {
    let (status, help, _) = gpuca(Path::new("."), &format!("{command} --help"));
    assert_eq!(status, 0, "{command}");
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let names = listed.map_while(|line| line.split_whitespace().next());
    let others = names.filter(|name| *name != "help");
    let others = others.map(|name| all_help(&format!("{command} {name}")));
    format!(
        "$ gpuca{command} --help\n{help}\n{}",
        others.collect::<String>()
    )
}

/// Scripts depend on these commands, options, settings and defaults. Only additions are harmless.
#[test]
fn the_command_line_is_as_released() {
    insta::assert_snapshot!("help", all_help(""));
}

#[test]
fn the_registry_commands_know_the_tpc_kernels() {
    let here = Path::new(".");
    for (line, expected) in [
        ("list", "NeighboursFinder"),
        ("emit NeighboursCleaner", "__global__"),
        ("doctor", "cpu"),
    ] {
        let (status, text, errors) = gpuca(here, line);
        assert!(
            status == 0 && text.contains(expected),
            "{line}: {text}{errors}"
        );
    }
    let listed: serde_json::Value = serde_json::from_str(&gpuca(here, "list --json").1).unwrap();
    assert!(
        listed
            .as_array()
            .unwrap()
            .iter()
            .any(|kernel| kernel["class"] == "CheckPadBaseline")
    );
    assert_eq!(gpuca(here, "emit NoSuchKernel").0, 1);
    assert_eq!(gpuca(here, "emit --format sass").0, 2);
    assert_eq!(gpuca(here, "help emit"), gpuca(here, "emit --help"));
}

#[test]
#[cfg(target_os = "linux")]
fn output_that_is_lost_is_a_failure() {
    let full = std::fs::File::options()
        .write(true)
        .open("/dev/full")
        .unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_gpuca"));
    let output = command.arg("list").stdout(full).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(
        output
            .stderr
            .starts_with(b"error: standard output: cannot be written")
    );
}
