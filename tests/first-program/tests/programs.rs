//! Whole programs, with their own registries and environments.

use gpuca::prelude::*;
use std::process::Command;

/// The exit status, the standard output and the standard error.
fn run(command: &mut Command) -> (i32, String, String) {
    let output = command.output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (
        output.status.code().unwrap(),
        text(output.stdout),
        text(output.stderr),
    )
}

fn first_program(variable: &str, value: &str) -> (i32, String, String) {
    run(Command::new(env!("CARGO_BIN_EXE_first-program"))
        .env_remove("GPUCA_BACKEND")
        .env(variable, value))
}

fn own_command(arguments: &str) -> (i32, String, String) {
    run(Command::new(env!("CARGO_BIN_EXE_own-commands")).args(arguments.split_whitespace()))
}

#[test]
fn the_first_program_runs() {
    for backend in ["", "cpu", "check"] {
        assert_eq!(
            first_program("GPUCA_BACKEND", backend),
            (0, String::new(), String::new())
        );
    }
}

#[test]
fn a_bad_variable_is_named() {
    for (variable, value, words) in [
        (
            "GPUCA_BACKEND",
            "gpu",
            "unknown back end `gpu`: GPUCA_BACKEND",
        ),
        (
            "GPUCA_THREADS",
            "0",
            "GPUCA_THREADS is `0`, but must be a count from 1",
        ),
        ("GPUCA_DEVICE", "-1", "GPUCA_DEVICE is `-1`"),
        ("GPUCA_AUTOTUNE", "yes", "must be 0 or 1"),
        ("GPUCA_MEMORY_LIMIT", "5K", "the runtime's limit is 5120"),
    ] {
        let (status, _, error) = first_program(variable, value);
        assert!(
            status == 1 && error.contains(words),
            "{variable}={value}: {error}"
        );
    }
}

#[test]
fn checksums_can_be_printed() {
    let (status, _, printed) = first_program("GPUCA_CHECKSUMS", "1");
    assert_eq!((status, &printed[16..]), (0, " Saxpy y\n"));
}

#[test]
fn list_describes_each_instance() {
    let (status, list, _) = own_command("list");
    let expected = "\
Rows::clear<16>(#[specialize] value: u8, rows: Items<[u8; 16]>)
    16 x 2 threads, 64 bytes shared; tests/first-program/src/bin/own_commands.rs:8
    CPU: loops, since it has no barrier or collective
Rows::clear<8>(#[specialize] value: u8, rows: Items<[u8; 8]>)
    8 x 2 threads, 32 bytes shared; tests/first-program/src/bin/own_commands.rs:8
    CPU: loops, since it has no barrier or collective
";
    assert_eq!((status, &*list), (0, expected));
    let (status, json, _) = own_command("list --json");
    let listed: Vec<serde_json::Value> = serde_json::from_str(&json).unwrap();
    let expected = serde_json::json!({
        "name": "Rows::clear<8>",
        "class": "Rows",
        "variant": "clear",
        "generics": ["8"],
        "arguments": [
            {"name": "value", "type": "u8", "specialized": true},
            {"name": "rows", "type": "Items<[u8; 8]>", "specialized": false},
        ],
        "shape": {"threads": [8, 2, 1], "max_threads": 16, "shared_bytes": 32},
        "cpu": {"mode": "loops", "reason": "it has no barrier or collective"},
        "fast_math": false,
        "module": "own_commands",
        "source": {"file": "tests/first-program/src/bin/own_commands.rs", "line": 8},
    });
    assert_eq!((status, listed.len(), &listed[1]), (0, 2, &expected));
}

#[test]
fn emit_prints_the_named_kernels() {
    for (arguments, kernels) in [
        ("emit", 2),
        ("emit Rows::clear", 2),
        ("emit --format cuda Rows::clear<8>", 1),
        ("emit Rows::clear<8> --format=CUDA --arch=sm_80", 1),
    ] {
        let (status, source, _) = own_command(arguments);
        assert_eq!(
            (status, source.matches("__global__").count()),
            (0, kernels),
            "{arguments}"
        );
    }
    let (status, _, error) = own_command("emit Rows::fill");
    assert!(
        status == 1 && error.contains("there is `Rows::clear<16>`"),
        "{error}"
    );
}

#[test]
fn emit_prints_the_ir() {
    let (status, ir, _) = own_command("emit Rows::clear<8> --format ir");
    let has_signature = ir.contains("Rows::clear<8>") && ir.contains("rows: Items<[u8; 8]>");
    assert!(
        status == 0 && has_signature && !ir.contains("__global__"),
        "{ir}"
    );
}

#[test]
fn doctor_reports_on_each_back_end() {
    let (status, report, _) = own_command("doctor");
    assert!(
        status == 0
            && ["cuda: ", "cpu: works", "check: works"]
                .iter()
                .all(|line| report.contains(line)),
        "{report}"
    );
}

#[test]
fn bad_usage_is_named_and_exits_with_2() {
    for (arguments, words) in [
        ("", "a command is missing"),
        ("lisst", "unknown command 'lisst'"),
        ("help lisst", "unknown command 'lisst'"),
        ("list --yaml", "'--yaml'"),
        ("list --json=1", "'--json'"),
        ("doctor --json", "'--json'"),
        (
            "emit --format sass",
            "'sass' for '--format' [possible values: cuda, ",
        ),
        ("emit --arch", "missing argument for option '--arch'"),
        (
            "emit --arch --format ptx",
            "missing argument for option '--arch'",
        ),
        ("emit A B", r#"unexpected argument "B""#),
    ] {
        let (status, _, error) = own_command(arguments);
        assert!(
            status == 2 && error.contains(words) && error.contains("Usage: own-commands"),
            "{arguments}: {error}"
        );
    }
}

#[test]
fn each_command_has_help() {
    for (arguments, words) in [
        ("--help", "  doctor  Say which"),
        ("help", "  doctor  Say which"),
        ("help list", "--json"),
        (
            "emit Rows::clear -h",
            "Usage: own-commands emit [OPTIONS] [KERNEL]",
        ),
    ] {
        let (status, help, _) = own_command(arguments);
        assert!(status == 0 && help.contains(words), "{arguments}: {help}");
    }
}

struct Ahead;

#[gpuca_kernel(Ahead, default_kernel, max_threads = 32, instances = [1, 2, 3])]
fn ahead<const N: u32>(values: Items<u32>) {
    for (_, value) in values {
        *value = N;
    }
}

#[test]
fn nothing_is_compiled_after_compiling_ahead() -> gpuca::Result<()> {
    let rt = Runtime::from_env()?;
    let mut reports = Vec::new();
    rt.compile_all(|progress| reports.push((progress.done, progress.total)))?;
    assert_eq!(reports, [(1, 3), (2, 3), (3, 3)]);

    let mut values = rt.uninitialized(1)?;
    rt.start_profile()?;
    Ahead::run_kernel_call_interface::<2>(&rt, Grid::items(1), &mut values)?;
    let kinds: Vec<_> = rt
        .finish_profile()?
        .spans()
        .iter()
        .map(|span| span.kind)
        .collect();
    assert_eq!(
        (kinds, values.to_vec()?),
        (vec![gpuca::profile::SpanKind::Kernel], vec![2])
    );
    Ok(())
}
