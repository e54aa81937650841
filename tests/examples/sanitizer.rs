//! Runs the checker's buggy kernels under NVIDIA's compute-sanitizer, and prints who finds what.
//!
//! `sanitizer [FOLDER]` also keeps the tools' output in the folder. It needs the `cuda` feature, a
//! GPU, and `compute-sanitizer` on the path or in `COMPUTE_SANITIZER`.

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../tests/checker/bugs/mod.rs"]
mod bugs;

use bugs::Bug;
use gpuca::{Error, Runtime};
use std::{
    env, fs,
    process::{self, Command},
    sync::mpsc::{self, RecvTimeoutError},
    thread,
    time::Duration,
};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

const TOOLS: [&str; 4] = ["memcheck", "racecheck", "initcheck", "synccheck"];
/// For each tool. A process for each kernel would spend its time on starting CUDA.
const WORKERS: usize = 4;
const HANG: Duration = Duration::from_secs(6);
const WORKER_FLAG: &str = "--worker";
/// Starts a worker's line about one kernel.
const ENDED: &str = "ended:";

fn main() -> Result<()> {
    let arguments: Vec<_> = env::args().skip(1).collect();
    match &arguments[..] {
        [flag, names @ ..] if flag == WORKER_FLAG => work(names),
        folder => compare(folder.first()),
    }
}

/// Runs kernels until one hangs or breaks the context.
fn work(names: &[String]) -> Result<()> {
    let _keeps_the_context = Runtime::from_env()?;
    for bug in bugs::all().filter(|bug| names.iter().any(|name| name == bug.name)) {
        let (done, wait) = mpsc::channel();
        // A runtime of its own, since reused memory would count as written.
        thread::spawn(move || done.send(Runtime::from_env().and_then(|rt| bug.run(&rt, false))));
        let (ending, can_go_on) = match wait.recv_timeout(HANG) {
            Ok(Ok(_)) => ("runs", true),
            Ok(Err(Error::Fault(_))) => ("faults", true),
            Err(RecvTimeoutError::Timeout) => ("hangs", false),
            Ok(Err(_)) | Err(_) => ("crashes", false),
        };
        println!("\n{ENDED} {} {ending}", bug.name);
        if !can_go_on {
            // An orderly exit would wait for the kernel.
            process::abort();
        }
    }
    Ok(())
}

/// All that a tool says about some kernels, in as many processes as it takes.
fn sanitize(tool: &str, mut pending: Vec<&Bug>) -> Result<String> {
    let program = env::var("COMPUTE_SANITIZER").unwrap_or_else(|_| "compute-sanitizer".into());
    // Without it, what follows a buffer is the next buffer.
    let padding: &[_] = if tool == "memcheck" {
        &["--padding", "512"]
    } else {
        &[]
    };
    let mut log = String::new();
    while !pending.is_empty() {
        let output = Command::new(&program)
            .args(["--tool", tool, "--print-limit", "0"])
            .args(["--show-backtrace", "device", "--report-api-errors", "no"])
            .args(padding)
            .arg(env::current_exe()?)
            .env("GPUCA_BACKEND", "cuda")
            .arg(WORKER_FLAG)
            .args(pending.iter().map(|bug| bug.name))
            .output()
            .map_err(|error| format!("cannot start {program}: {error}"))?;
        log += &String::from_utf8_lossy(&output.stdout);
        log += &String::from_utf8_lossy(&output.stderr);
        let before = pending.len();
        pending.retain(|bug| ending(&log, bug).is_none());
        if pending.len() == before {
            eprintln!("{log}");
            return Err(format!("{tool} did not run {}", pending[0].name).into());
        }
    }
    Ok(log)
}

fn ending<'a>(log: &'a str, bug: &Bug) -> Option<&'a str> {
    let start = format!("{ENDED} {} ", bug.name);
    log.lines().find_map(|line| line.strip_prefix(&start))
}

/// Whether a line of the tool's names the kernel, by its class or by its function.
fn is_reported(log: &str, bug: &Bug) -> bool {
    let name = bug.name.to_lowercase();
    let mut reports = log.lines().filter(|line| line.starts_with("====="));
    reports.any(|line| line.replace('_', "").to_lowercase().contains(&name))
}

fn compare(folder: Option<&String>) -> Result<()> {
    let logs = thread::scope(|scope| {
        let workers = TOOLS.map(|tool| {
            let share = |first| bugs::all().skip(first).step_by(WORKERS).collect();
            let start = |first| scope.spawn(move || sanitize(tool, share(first)));
            (0..WORKERS).map(start).collect::<Vec<_>>()
        });
        let join = |worker: thread::ScopedJoinHandle<'_, _>| worker.join().expect("no panic");
        let logs = workers.map(|workers| workers.into_iter().map(join).collect::<Result<String>>());
        logs.into_iter().collect::<Result<Vec<_>>>()
    })?;
    if let Some(folder) = folder {
        fs::create_dir_all(folder)?;
        for (tool, log) in TOOLS.iter().zip(&logs) {
            fs::write(format!("{folder}/{tool}.log"), log)?;
        }
    }

    let checker = Runtime::new("check")?;
    println!("| Kernel | `check` | compute-sanitizer | On the GPU it |\n|---|---|---|---|");
    let mut found = [0; 2];
    for bug in bugs::all() {
        let ours = match bug.run(&checker, false) {
            Err(Error::Check(report)) => report.findings[0].kind.to_string(),
            Err(Error::Fault(_)) => "fault".to_owned(),
            other => other.map(|_| String::new())?,
        };
        let finders = TOOLS
            .iter()
            .zip(&logs)
            .filter(|(_, log)| is_reported(log, bug));
        let theirs: Vec<_> = finders.map(|(&tool, _)| tool).collect();
        found[0] += usize::from(!ours.is_empty());
        found[1] += usize::from(!theirs.is_empty());
        let ending = ending(&logs[0], bug).unwrap_or_default();
        println!(
            "| `{}` | {ours} | {} | {ending} |",
            bug.name,
            theirs.join(", ")
        );
    }
    let (all, [ours, theirs]) = (bugs::all().count(), found);
    println!("\nOf {all} bugs, `check` finds {ours} and compute-sanitizer {theirs}.");
    Ok(())
}
