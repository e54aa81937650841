//! Takes samples of two contenders in turn, so that both meet the same machine.

use std::{fmt, time::Instant};

use crate::Result;

const WARM_UPS: usize = 3;
const SAMPLES: usize = 21;

/// Seconds.
#[derive(Clone, Copy)]
pub struct Timing {
    pub median: f64,
    /// Between the quartiles.
    pub spread: f64,
}

impl Timing {
    fn of(mut samples: Vec<f64>) -> Self {
        samples.drain(..WARM_UPS);
        samples.sort_by(f64::total_cmp);
        let quartile = |which| samples[which * (samples.len() - 1) / 4];
        Self {
            median: quartile(2),
            spread: quartile(3) - quartile(1),
        }
    }
}

impl fmt::Display for Timing {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let percent = 100.0 * self.spread / self.median;
        write!(formatter, "{:>10.3} {percent:>5.1}%", self.median * 1e6)
    }
}

pub struct Comparison {
    work: &'static str,
    baseline_name: &'static str,
    ours: Timing,
    baseline: Timing,
}

impl Comparison {
    pub const HEADING: &str =
        "work                       gpuca, µs spread   base, µs spread  ratio  baseline";

    /// Each closure takes one sample, in seconds. Both are called equally often.
    pub fn measure(
        work: &'static str,
        baseline_name: &'static str,
        mut ours: impl FnMut() -> Result<f64>,
        mut baseline: impl FnMut() -> Result<f64>,
    ) -> Result<Self> {
        let samples = (0..WARM_UPS + SAMPLES).map(|_| Ok((ours()?, baseline()?)));
        let (ours, baseline) = samples.collect::<Result<_>>()?;
        Ok(Self {
            work,
            baseline_name,
            ours: Timing::of(ours),
            baseline: Timing::of(baseline),
        })
    }

    fn ratio(&self) -> f64 {
        self.ours.median / self.baseline.median
    }

    pub fn to_json(&self) -> String {
        let timing = |Timing { median, spread }| {
            format!(r#"{{"median_s": {median:e}, "spread_s": {spread:e}}}"#)
        };
        format!(
            r#"  {{"work": {:?}, "against": {:?}, "gpuca": {}, "baseline": {}, "ratio": {:.4}}}"#,
            self.work,
            self.baseline_name,
            timing(self.ours),
            timing(self.baseline),
            self.ratio(),
        )
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            work,
            baseline_name,
            ours,
            baseline,
        } = self;
        let ratio = self.ratio();
        write!(
            formatter,
            "{work:<25} {ours} {baseline} {ratio:>6.3}  {baseline_name}"
        )
    }
}

/// The seconds that one of `times` calls takes, with its share of what follows them.
pub fn seconds_each<E>(
    times: u32,
    mut call: impl FnMut() -> Result<(), E>,
    finish: impl FnOnce() -> Result<(), E>,
) -> Result<f64>
where
    Box<dyn std::error::Error>: From<E>,
{
    let start = Instant::now();
    for _ in 0..times {
        call()?;
    }
    finish()?;
    Ok(start.elapsed().as_secs_f64() / f64::from(times))
}
