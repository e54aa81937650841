//! A line on the terminal that says what a long run is doing. In a pipe it keeps quiet.

use std::io::{IsTerminal, Write, stderr};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::{Duration, Instant};

const TICK: Duration = Duration::from_millis(500);
const CLEAR_LINE: &str = "\r\x1b[K";

/// Does `work`, showing `label` and the time so far once it takes more than a moment.
pub fn with_progress<T>(label: &str, work: impl FnOnce() -> T) -> T {
    if !stderr().is_terminal() {
        return work();
    }
    let (working, done) = channel::<()>();
    let start = Instant::now();
    std::thread::scope(|scope| {
        // A terminal that has gone away, or a thread that cannot start, is no reason to stop the work.
        let _ = std::thread::Builder::new().spawn_scoped(scope, move || {
            while done.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                let _ = write!(
                    stderr(),
                    "{CLEAR_LINE}{label} ({} s)",
                    start.elapsed().as_secs()
                );
            }
            let _ = write!(stderr(), "{CLEAR_LINE}");
        });
        let _working = working;
        work()
    })
}
