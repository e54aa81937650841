//! Prints the progress of a long launch to standard error.

use std::{
    cell::Cell,
    fmt,
    io::{self, Write},
    time::{Duration, Instant},
};

const FIRST_LINE: Duration = Duration::from_secs(5);
const INTERVAL: Duration = Duration::from_secs(10);

pub struct Progress<'a> {
    kernel: &'a str,
    start: Instant,
    due: Cell<Duration>,
    /// The runs that have started.
    pub runs: Cell<usize>,
    /// Not counting the extra runs that a difference in results causes.
    pub planned_runs: Cell<usize>,
}

impl<'a> Progress<'a> {
    pub fn new(kernel: &'a str) -> Self {
        Self {
            kernel,
            start: Instant::now(),
            due: Cell::new(FIRST_LINE),
            runs: Cell::new(0),
            planned_runs: Cell::new(0),
        }
    }

    /// Tells where the present run is, if a line is due.
    pub fn show(&self, place: fmt::Arguments<'_>) {
        if let Some(line) = self.line_after(self.start.elapsed(), place) {
            print(&line);
        }
    }

    /// Names a step that has no measure of progress, if the launch has already been long.
    pub fn announce(&self, step: &str) {
        let elapsed = self.start.elapsed();
        if elapsed >= FIRST_LINE {
            print(&self.line(elapsed, step));
        }
    }

    fn line_after(&self, elapsed: Duration, place: fmt::Arguments<'_>) -> Option<String> {
        (elapsed >= self.due.get()).then(|| {
            self.due.set(elapsed + INTERVAL);
            let (run, planned) = (self.runs.get(), self.planned_runs.get());
            let runs = planned.max(run);
            self.line(elapsed, &format!("run {run} of {runs} or more, {place}"))
        })
    }

    fn line(&self, elapsed: Duration, news: &str) -> String {
        let (kernel, seconds) = (self.kernel, elapsed.as_secs());
        format!("gpuca: checking `{kernel}` for {seconds} s: {news}\n")
    }
}

/// Bypasses a test harness's capture, which would delay the line. A closed stream is ignored.
fn print(line: &str) {
    let _ = io::stderr().write_all(line.as_bytes());
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_short_launch_is_silent_and_a_long_one_speaks_now_and_then() {
        let progress = Progress::new("Saxpy");
        progress.runs.set(2);
        progress.planned_runs.set(3);
        let lines = (0..20).filter_map(|second| {
            progress.line_after(Duration::from_secs(second), format_args!("block {second}"))
        });
        assert_eq!(
            lines.collect::<String>(),
            "gpuca: checking `Saxpy` for 5 s: run 2 of 3 or more, block 5\n\
             gpuca: checking `Saxpy` for 15 s: run 2 of 3 or more, block 15\n"
        );
    }
}
