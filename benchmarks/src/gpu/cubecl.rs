//! Times the six kernels beside CubeCL's, which the program in `benchmarks/cubecl` runs.

use std::{
    env,
    fmt::Display,
    io::{BufRead, BufReader, Read, Write},
    path::{Path, PathBuf},
    process::{Child, ChildStdin, ChildStdout, Command, Stdio},
};

use gpuca::prelude::*;

use super::common_kernels::{Baseline, Case, Launch, Output, compare_all};
use crate::{
    Result,
    measure::{Comparison, seconds_each},
    require_same_bits,
};

const PROGRAM: &str = "gpuca-cubecl-baseline";

/// A sample has as many launches as fill this time.
const SAMPLE_SECONDS: f64 = 5e-3;

pub fn all() -> Result<Vec<Comparison>> {
    let rt = Runtime::new("cuda")?;
    compare_all(&rt, &CubeCl(find_or_build()?))
}

/// A bundle has the program beside this one. Elsewhere cargo builds it, in minutes the first time.
fn find_or_build() -> Result<PathBuf> {
    let bundled = env::current_exe()?.with_file_name(PROGRAM);
    if bundled.exists() {
        return Ok(bundled);
    }
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("cubecl");
    let status = Command::new("cargo")
        .args(["build", "--locked", "--target-dir", "target"])
        .current_dir(&folder)
        .status()
        .map_err(|error| format!("cannot run cargo in {}: {error}", folder.display()))?;
    if !status.success() {
        return Err("cargo cannot build the CubeCL baseline".into());
    }
    Ok(folder.join("target/debug").join(PROGRAM))
}

struct CubeCl(PathBuf);

impl Baseline for CubeCl {
    fn compare<T: Output>(
        &self,
        rt: &Runtime,
        case: &Case,
        values: &[f32],
        launch: impl Launch<T>,
    ) -> Result<Comparison> {
        let (input, mut output) = (rt.upload(values)?, rt.zeroed(case.lengths[1])?);
        let launch = |output: &mut _| launch(Grid::blocks(case.blocks), case.n, &input, output);
        // Ours runs first, and checks the indices that CubeCL will not.
        launch(&mut output)?;
        let result = output.to_vec()?;
        let mut theirs = Process::start(&self.0, case, values)?;
        require_same_bits(&result, &theirs.result(result.len())?)?;

        let once = seconds_each(1, || launch(&mut output), || rt.synchronize())?;
        let extra = (SAMPLE_SECONDS / once).ceil() as u32;
        let mut record =
            |launches| rt.record_graph(|| (0..launches).try_for_each(|_| launch(&mut output)));
        let (short, long) = (record(1)?, record(1 + extra)?);
        let ours = |launches| {
            let graph = if launches == 1 { &short } else { &long };
            seconds_each(1, || rt.replay(graph), || rt.synchronize())
        };
        let comparison = Comparison::measure(
            case.work,
            "CubeCL",
            || device_seconds(extra, ours),
            || device_seconds(extra, |launches| theirs.time(launches)),
        )?;
        Ok(comparison.with_target(1.0))
    }
}

/// One launch's time, from what `extra` more add to a graph. The host's costs cancel.
fn device_seconds(extra: u32, mut time_graph: impl FnMut(u32) -> Result<f64>) -> Result<f64> {
    // The GPU first has to switch over from the other process.
    time_graph(1)?;
    let short = time_graph(1)?;
    Ok((time_graph(1 + extra)? - short) / f64::from(extra))
}

/// CubeCL's program, running one case.
struct Process {
    child: Child,
    requests: ChildStdin,
    replies: BufReader<ChildStdout>,
}

impl Process {
    fn start(program: &Path, case: &Case, input: &[f32]) -> Result<Self> {
        let sizes = [case.n].into_iter().chain(case.lengths).chain(case.blocks);
        let mut child = Command::new(program)
            .arg(case.twin)
            .args(sizes.map(|size| size.to_string()))
            .args([case.threads.0, case.threads.1].map(|threads| threads.to_string()))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .map_err(|error| format!("cannot run {}: {error}", program.display()))?;
        let mut process = Self {
            requests: child.stdin.take().expect("it is piped"),
            replies: BufReader::new(child.stdout.take().expect("it is piped")),
            child,
        };
        (process.requests.write_all(bytemuck::cast_slice(input))).map_err(stopped)?;
        Ok(process)
    }

    fn result<T: Output>(&mut self, len: usize) -> Result<Vec<T>> {
        let mut result = vec![T::default(); len];
        (self
            .replies
            .read_exact(bytemuck::cast_slice_mut(&mut result)))
        .map_err(stopped)?;
        Ok(result)
    }

    fn time(&mut self, launches: u32) -> Result<f64> {
        let mut reply = String::new();
        writeln!(self.requests, "{launches}").map_err(stopped)?;
        self.replies.read_line(&mut reply).map_err(stopped)?;
        Ok(reply.trim().parse().map_err(stopped)?)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn stopped(error: impl Display) -> String {
    format!("{PROGRAM} does not answer ({error})")
}
