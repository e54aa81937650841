//! Takes samples of two contenders in turn, so that both meet the same machine.

use std::{fmt, time::Instant};

use serde_json::{Value, json};

use crate::Result;

pub const WARM_UPS: usize = 3;
pub const SAMPLES: usize = 21;

/// Seconds.
#[derive(Clone, Copy)]
pub struct Timing {
    pub median: f64,
    /// Between the quartiles.
    pub spread: f64,
}

impl Timing {
    /// A single sample, such as a stored figure, has no spread.
    pub fn of(mut samples: Vec<f64>) -> Self {
        samples.sort_by(f64::total_cmp);
        let quartile = |which| samples[which * (samples.len() - 1) / 4];
        Self {
            median: quartile(2),
            spread: quartile(3) - quartile(1),
        }
    }
}

#[derive(Clone, Copy)]
enum Unit {
    Seconds,
    #[cfg_attr(not(all(feature = "cuda", feature = "tpc")), expect(dead_code))]
    Bytes,
}

impl Unit {
    fn name(self) -> &'static str {
        match self {
            Self::Seconds => "s",
            Self::Bytes => "bytes",
        }
    }

    fn cell(self, Timing { median, spread }: Timing) -> String {
        let (scale, name) = match self {
            Self::Seconds if median < 0.01 => (1e-6, "µs"),
            Self::Seconds => (1e-3, "ms"),
            Self::Bytes => (f64::from(1 << 30), "GiB"),
        };
        let (value, percent) = (median / scale, 100.0 * spread / median);
        format!("{value:>8.2} {name:<3} {percent:>5.1}%")
    }
}

pub struct Comparison {
    work: String,
    baseline_name: String,
    ours: Timing,
    baseline: Option<Timing>,
    unit: Unit,
    target: Option<f64>,
}

impl Comparison {
    pub const HEADING: &str = concat!(
        "work                                      gpuca spread",
        "     baseline spread  ratio target         against"
    );

    pub fn new(
        work: impl Into<String>,
        baseline_name: impl Into<String>,
        ours: Timing,
        baseline: Timing,
    ) -> Self {
        Self {
            work: work.into(),
            baseline_name: baseline_name.into(),
            ours,
            baseline: Some(baseline),
            unit: Unit::Seconds,
            target: None,
        }
    }

    /// A time that has no baseline.
    #[cfg(all(feature = "cuda", feature = "tpc"))]
    pub fn alone(work: impl Into<String>, ours: Timing) -> Self {
        Self {
            baseline: None,
            ..Self::new(work, "", ours, ours)
        }
    }

    /// Memory in use, against a baseline's or a limit.
    #[cfg(all(feature = "cuda", feature = "tpc"))]
    pub fn bytes(work: impl Into<String>, against: &str, used: usize, baseline: usize) -> Self {
        let [used, baseline] = [used, baseline].map(|bytes| Timing::of(vec![bytes as f64]));
        Self {
            unit: Unit::Bytes,
            ..Self::new(work, against, used, baseline)
        }
    }

    /// Each closure takes one sample, in seconds. Both are called equally often.
    pub fn measure(
        work: impl Into<String>,
        baseline_name: impl Into<String>,
        mut ours: impl FnMut() -> Result<f64>,
        mut baseline: impl FnMut() -> Result<f64>,
    ) -> Result<Self> {
        let samples = (0..WARM_UPS + SAMPLES).map(|_| Ok((ours()?, baseline()?)));
        let (ours, baseline): (Vec<_>, Vec<_>) = samples.collect::<Result<_>>()?;
        let [ours, baseline] = [ours, baseline].map(|all| Timing::of(all[WARM_UPS..].to_vec()));
        Ok(Self::new(work, baseline_name, ours, baseline))
    }

    /// Sets the highest ratio that is good enough.
    pub fn with_target(self, ratio: f64) -> Self {
        Self {
            target: Some(ratio),
            ..self
        }
    }

    /// Sets the target as the longest time that is good enough.
    pub fn with_target_seconds(self, seconds: f64) -> Self {
        Self {
            target: self.baseline.map(|baseline| seconds / baseline.median),
            ..self
        }
    }

    /// Of several comparisons with one baseline.
    #[cfg(feature = "cuda")]
    pub fn geometric_mean(work: &str, parts: &[Self]) -> Self {
        let mean = |side: fn(&Self) -> Timing| {
            let average = |value: fn(Timing) -> f64| {
                parts.iter().map(side).map(value).sum::<f64>() / parts.len() as f64
            };
            let median = average(|timing| timing.median.ln()).exp();
            let spread = median * average(|timing| timing.spread / timing.median);
            Timing { median, spread }
        };
        let (ours, baseline) = (
            mean(|part| part.ours),
            mean(|part| part.baseline.expect("each part has a baseline")),
        );
        Self::new(work, &parts[0].baseline_name, ours, baseline)
    }

    fn ratio(&self) -> Option<f64> {
        Some(self.ours.median / self.baseline?.median)
    }

    pub fn misses_its_target(&self) -> bool {
        (self.ratio().zip(self.target)).is_some_and(|(ratio, target)| ratio > target)
    }

    pub fn to_json(&self, benchmark: &str) -> Value {
        let figures = |Timing { median, spread }| json!({"median": median, "spread": spread});
        json!({
            "benchmark": benchmark,
            "work": self.work,
            "against": self.baseline_name,
            "unit": self.unit.name(),
            "gpuca": figures(self.ours),
            "baseline": self.baseline.map(figures),
            "ratio": self.ratio(),
            "target": self.target,
        })
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:<34} {}", self.work, self.unit.cell(self.ours))?;
        let Some((baseline, ratio)) = self.baseline.zip(self.ratio()) else {
            return Ok(());
        };
        let (baseline, against) = (self.unit.cell(baseline), &self.baseline_name);
        let target = self
            .target
            .map(|target| format!("{target:.3}"))
            .unwrap_or_default();
        let verdict = if self.misses_its_target() {
            "MISSED"
        } else {
            ""
        };
        write!(
            formatter,
            " {baseline} {ratio:>6.3} {target:>6} {verdict:<6}  {against}"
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
