//! What the command does to the files that it writes, and to those that it must not.

use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};

use tempfile::TempDir;

use crate::files::{Column, write_columns};
use crate::input::digits;

const CLUSTERS: &str = "exec $gpuca tpc clusters --input in.npz";

/// A folder with the input `in.npz`, and an earlier output `old`.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        write_columns(&folder.path("in.npz"), &digits());
        fs::write(folder.path("old"), "precious").unwrap();
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn shell(&self, script: &str) -> Command {
        let mut shell = Command::new("sh");
        shell.args(["-c", script]).current_dir(&self.0);
        // A GPU's driver would not start under a limit on memory.
        shell.envs([
            ("GPUCA_BACKEND", "cpu"),
            ("GPUCA_THREADS", "2"),
            ("RAYON_NUM_THREADS", "2"),
        ]);
        shell.env("gpuca", env!("CARGO_BIN_EXE_gpuca"));
        shell
    }

    #[track_caller]
    fn succeed(&self, script: &str) -> Output {
        let output = self.shell(script).output().unwrap();
        let errors = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "{script}: {errors}");
        output
    }

    #[track_caller]
    fn assert_refused(&self, script: &str, message: &str) {
        let before = self.contents();
        let output = self.shell(script).output().unwrap();
        let errors = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(1), "{script}: {errors}");
        assert!(
            errors.contains(message) && errors.lines().count() == 1,
            "{script}: {errors}"
        );
        assert!(
            output.stdout.is_empty() && self.contents() == before,
            "{script}"
        );
    }

    fn contents(&self) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
        let paths = self
            .0
            .path()
            .read_dir()
            .unwrap()
            .map(|entry| entry.unwrap().path());
        paths
            .map(|path| (path.clone(), fs::read(path).ok()))
            .collect()
    }

    /// The bytes that an ordinary output gets.
    fn expected(&self) -> Vec<u8> {
        self.succeed(&format!("{CLUSTERS} --output plain"));
        fs::read(self.path("plain")).unwrap()
    }
}

#[test]
fn no_output_may_be_another_file_of_the_run() {
    let folder = Folder::new();
    folder
        .succeed("mkdir sub; ln -s in.npz soft; ln in.npz hard; ln -s . here; ln -s new dangling");
    for input in [
        "in.npz",
        "./sub/../in.npz",
        "$PWD/in.npz",
        "soft",
        "hard",
        "here/soft",
    ] {
        for option in ["--output", "--output new --trace"] {
            folder.assert_refused(
                &format!("{CLUSTERS} {option} {input}"),
                "is the same file as --input",
            );
        }
    }
    for step in ["links", "compress", "decompress", "run"] {
        let script = format!("$gpuca tpc {step} --input soft --output hard");
        folder.assert_refused(&script, "is the same file as --input");
    }
    folder.assert_refused(
        &format!("{CLUSTERS} --output /dev/stdout >>in.npz"),
        "as --input",
    );
    for (output, trace) in [
        ("old", "./old"),
        ("new", "here/new"),
        ("dangling", "new"),
        ("/dev/stdout", "/dev/fd/1"),
    ] {
        let script = format!("{CLUSTERS} --output {output} --trace {trace}");
        folder.assert_refused(&script, "--trace is the same file as --output");
    }
    for script in [
        format!("export GPUCA_TUNING_FILE=old; {CLUSTERS} --output old"),
        format!("export GPUCA_TUNING_FILE=hard GPUCA_AUTOTUNE=1; {CLUSTERS} --output new"),
        "GPUCA_TUNING_FILE=new.svg $gpuca demo --size 0 --picture new.svg".to_owned(),
    ] {
        folder.assert_refused(&script, "GPUCA_TUNING_FILE");
    }
}

/// The input is missing, so a later check would name that.
#[test]
fn a_path_that_cannot_be_written_is_refused_before_any_work() {
    let folder = Folder::new();
    folder.succeed("echo mine >locked.svg; chmod 444 locked.svg; mkdir sub.svg");
    folder.succeed("ln -s loop.svg loop.svg; ln -s no/such lost.svg; ln -s locked.svg link.svg");
    let long = format!("{}.svg", "x".repeat(300));
    for path in [
        "locked.svg",
        "link.svg",
        "sub.svg",
        "loop.svg",
        "lost.svg",
        "no/a.svg",
        "old/a.svg",
        "new.svg/",
        &long,
    ] {
        for command in [
            "tpc run --input missing --output",
            "tpc run --input missing --output new --trace",
            "demo --size 0 --picture",
        ] {
            folder.assert_refused(
                &format!("$gpuca {command} {path}"),
                &format!("{path}: cannot be written"),
            );
        }
    }
}

#[test]
fn a_file_keeps_its_mode_whatever_the_umask() {
    let folder = Folder::new();
    let mode = |name| folder.path(name).metadata().unwrap().mode() & 0o777;
    folder.succeed(&format!("umask 027; {CLUSTERS} --output out --trace trace"));
    assert_eq!([mode("out"), mode("trace")], [0o640; 2]);
    for kept in [0o600, 0o666] {
        for name in ["out", "trace"] {
            fs::set_permissions(folder.path(name), Permissions::from_mode(kept)).unwrap();
        }
        folder.succeed(&format!("umask 027; {CLUSTERS} --output out --trace trace"));
        assert_eq!([mode("out"), mode("trace")], [kept; 2]);
    }
}

#[test]
fn a_dangling_link_is_written_through() {
    let folder = Folder::new();
    folder.succeed("mkdir sub; ln -s sub/second first; ln -s out sub/second");
    folder.succeed(&format!("{CLUSTERS} --output first"));
    assert!(folder.path("first").is_symlink() && folder.path("sub/second").is_symlink());
    assert_eq!(fs::read(folder.path("sub/out")).unwrap(), folder.expected());
}

#[test]
fn pipes_and_devices_get_the_same_bytes_and_nothing_else() {
    let folder = Folder::new();
    let expected = folder.expected();
    folder.succeed(&format!("{CLUSTERS} --output /dev/null --trace /dev/null"));

    let piped = folder.succeed(&format!(
        "{CLUSTERS} --output /dev/stdout --trace /dev/null"
    ));
    assert_eq!(piped.stdout, expected);
    let piped = folder.succeed(&format!(
        "{CLUSTERS} --output /dev/null --trace /dev/stdout"
    ));
    serde_json::from_slice::<serde_json::Value>(&piped.stdout).unwrap();

    folder.succeed(&format!("{CLUSTERS} --output /dev/stdout >>old"));
    assert_eq!(
        fs::read(folder.path("old")).unwrap(),
        [b"precious", &expected[..]].concat()
    );

    folder.succeed("mkfifo pipe");
    let pipe = folder.path("pipe");
    let reader = std::thread::spawn(|| fs::read(pipe).unwrap());
    folder.succeed(&format!("{CLUSTERS} --output pipe"));
    assert_eq!(reader.join().unwrap(), expected);
}

#[test]
fn a_write_that_fails_leaves_nothing() {
    let folder = Folder::new();
    folder.assert_refused(&format!("{CLUSTERS} --output /dev/full"), "No space left");
    // In blocks of 512 bytes: at the start, among the columns, and in the archive's directory.
    for limit in [0, 3, (folder.expected().len() - 1) / 512] {
        let script = format!("ulimit -f {limit}; {CLUSTERS} --output old");
        folder.assert_refused(&script, "old: cannot be written: File too large");
    }
}

#[test]
fn a_run_that_fails_after_one_output_replaces_none() {
    let folder = Folder::new();
    for rest in [
        "--output /dev/full --trace old >/dev/null",
        "--output old >/dev/full",
        "--output new --trace old >/dev/full",
    ] {
        folder.assert_refused(&format!("{CLUSTERS} {rest}"), "No space left");
    }
}

/// A frame that takes little work and much memory, and long to write.
fn with_many_clusters() -> Folder {
    let folder = Folder::new();
    let names = [
        "sector",
        "row",
        "time",
        "pad",
        "sigma_time",
        "sigma_pad",
        "q_max",
        "q_tot",
        "flags",
    ];
    let column = |name| Column::new(&format!("cluster_{name}"), "|u1", vec![1_u8; 200_000]);
    write_columns(&folder.path("in.npz"), &names.map(column));
    folder
}

const COMPRESS: &str = "exec $gpuca tpc compress --input in.npz --output old --set differences=0";

/// Sends a signal to a run that is writing its output. `None` if it had finished by then.
fn interrupt(folder: &Folder, script: &str, signal: i32) -> Option<std::process::ExitStatus> {
    fs::write(folder.path("old"), "precious").unwrap();
    let mut child = folder.shell(script).stdout(Stdio::null()).spawn().unwrap();
    let is_writing = || {
        let mut entries = folder.0.path().read_dir().unwrap().flatten();
        entries.any(|entry| {
            entry
                .path()
                .extension()
                .is_some_and(|extension| extension == "partial")
                && entry.metadata().is_ok_and(|file| file.len() > 0)
        })
    };
    while !is_writing() {
        if let Some(status) = child.try_wait().unwrap() {
            assert!(status.success());
            return None;
        }
    }
    // SAFETY: the child has not been waited for, so the number is still its own.
    unsafe { libc::kill(child.id() as i32, signal) };
    Some(child.wait().unwrap())
}

#[test]
fn a_signal_leaves_no_partial_file() {
    let folder = with_many_clusters();
    for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP] {
        // The tests themselves may have been started with a signal ignored.
        let script = COMPRESS.replace("exec", "exec env --default-signal");
        let caught_writing = (0..50).any(|_| {
            let status = interrupt(&folder, &script, signal);
            assert_eq!(folder.contents().len(), 2, "signal {signal}");
            status.is_some_and(|status| status.signal() == Some(signal))
                && fs::read(folder.path("old")).unwrap() == b"precious"
        });
        assert!(caught_writing, "signal {signal}");
    }
    let as_with_nohup = format!("trap '' HUP; {COMPRESS}");
    let status = (0..50).find_map(|_| interrupt(&folder, &as_with_nohup, libc::SIGHUP));
    assert!(status.unwrap().success());
}

#[test]
fn running_out_of_memory_is_a_failure_like_any_other() {
    let folder = with_many_clusters();
    let run = |mebibytes: u32, script: &str| {
        let script = format!("ulimit -v {}; {script}", mebibytes << 10);
        folder.shell(&script).output().unwrap()
    };
    let starts = |&limit: &u32| run(limit, "exec $gpuca --version").status.success();
    let least = (1..).find(starts).unwrap();
    let (before, mut failures) = (folder.contents(), 0);
    for limit in least + 1.. {
        let output = run(limit, COMPRESS);
        if output.status.success() {
            break;
        }
        let errors = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(1), "{limit} MiB: {errors}");
        assert!(errors.contains("memory"), "{limit} MiB: {errors}");
        assert!(folder.contents() == before, "{limit} MiB");
        failures += 1;
    }
    assert!(failures > 10, "{failures}");
}
