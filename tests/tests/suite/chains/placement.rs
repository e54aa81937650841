//! Chains, and their steps on several runtimes.

use super::kernels::{mix, mix_in};
use gpuca::{Chain, ChainRunner, Error, Result, Steps, prelude::*, profile::SpanKind};
use gpuca_tests::{assert_error, on_backends};

on_backends!(data_is_copied_only_where_it_crosses, a_setting_places_steps);

#[derive(Default)]
struct ThreeSteps {
    table: Option<Buffer<u32>>,
    event: Option<Buffer<u32>>,
    calls: Vec<&'static str>,
}

impl Chain for ThreeSteps {
    const STEPS: &[&str] = &["first", "second", "third"];
    type Input = [u32];
    type Output = Vec<u32>;
    type Error = Error;

    fn init(&mut self, steps: &Steps) -> Result<()> {
        self.calls.push("init");
        self.table = Some(steps.runtime("third").upload(&[100, 200])?);
        Ok(())
    }

    fn prepare_event(&mut self, steps: &Steps, input: &[u32]) -> Result<()> {
        self.calls.push("prepare");
        self.event = Some(steps.runtime("first").upload(input)?);
        Ok(())
    }

    fn run(&mut self, steps: &Steps) -> Result<Vec<u32>> {
        self.calls.push("run");
        let (table, mut data) = (self.table.as_ref().unwrap(), self.event.take().unwrap());
        for (step, constant) in [("first", 1), ("second", 2)] {
            steps.run(step, |rt| {
                data.move_to(rt)
                    .and_then(|()| mix_in(rt, constant, &mut data))
            })?;
        }
        steps.run("third", |rt| {
            data.move_to(rt)?;
            mix(rt, &table.on(rt)?, &mut data)
        })?;
        data.to_vec()
    }

    fn finalize(&mut self, _: &Steps) -> Result<()> {
        self.calls.push("finalize");
        Ok(())
    }
}

/// Runs two events, and gives how often the second one's data crossed between runtimes.
fn crossings(steps: Steps) -> Result<usize> {
    let mut runner = ChainRunner::new(ThreeSteps::default(), steps)?;
    assert_eq!(runner.process(&[0, 0])?, [1123, 1223]);
    runner.steps().start_profile()?;
    assert_eq!(runner.process(&[1, 0])?, [1123 + 31 * 31 * 31, 1223]);
    let profile = runner.steps().finish_profile()?;
    assert_eq!(
        runner.finish()?.calls,
        ["init", "prepare", "run", "prepare", "run", "finalize"]
    );

    let steps = profile
        .spans()
        .iter()
        .filter(|span| span.kind == SpanKind::Step);
    assert_eq!(steps.count(), 3);
    Ok(profile
        .spans()
        .iter()
        .filter(|span| span.name == "upload")
        .count()
        - 1)
}

fn data_is_copied_only_where_it_crosses(rt: &Runtime) -> Result<()> {
    let (on_same_device, stream) = (Runtime::new(rt.backend())?, rt.stream()?);
    let cases: [(&Runtime, &[&str], usize); 4] = [
        (rt, &[], 0),
        (&stream, &["second"], 0),
        (&on_same_device, &["second"], 2),
        (&on_same_device, &["second", "third"], 1),
    ];
    for (other, placed, expected) in cases {
        let mut steps = Steps::new(rt);
        placed.iter().for_each(|step| steps.place(step, other));
        assert_eq!(crossings(steps)?, expected, "{placed:?}");
    }
    Ok(())
}

fn a_setting_places_steps(rt: &Runtime) -> Result<()> {
    let mut steps = Steps::new(rt);
    steps.place_by_setting("first = cpu, second=cpu:0")?;
    assert_eq!(
        [
            steps.runtime("second").backend(),
            steps.runtime("third").backend()
        ],
        ["cpu", rt.backend()]
    );
    assert_eq!(
        crossings(steps.clone())?,
        usize::from(rt.backend() != "cpu")
    );

    assert_error(steps.place_by_setting("first"), "`first` is no placement");
    assert_error(steps.place_by_setting("first=cpu:x"), "is no placement");
    assert_error(
        steps.place_by_setting("first=tpu"),
        "unknown back end `tpu`",
    );
    steps.place("fourth", rt);
    assert_error(
        ChainRunner::new(ThreeSteps::default(), steps),
        "no step `fourth` to place; the steps are: first, second, third",
    );
    Ok(())
}
