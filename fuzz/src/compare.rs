//! Runs a group of functions on the host and in its kernel, and finds where they part.

use std::{cell::Cell, panic};

use gpuca::{Error, Result, prelude::*};

use crate::inputs::Inputs;

/// A launch ends at its first fault, so each of these takes a launch of its own.
const PANICS_PER_FUNCTION: usize = 2;

/// One call of a function.
#[derive(Clone, Copy, DeviceType)]
pub struct Case {
    pub function: u32,
    pub input: u32,
}

type Launch = fn(&Runtime, &Buffer<Case>, &Buffer<Inputs>, &mut Buffer<u64>) -> Result<()>;

/// Consecutive functions that share a kernel.
pub struct Group {
    pub first: u32,
    pub functions: &'static [fn(&Inputs) -> u64],
    pub launch: Launch,
}

/// A value, or the message of a panic.
type Outcome = Result<u64, String>;

#[derive(Default)]
pub struct Findings {
    pub values: usize,
    pub panics: usize,
    /// At most one for each function, with its number.
    pub differences: Vec<(u32, String)>,
}

thread_local!(static EXPECTS_PANIC: Cell<bool> = const { Cell::new(false) });

/// Keeps the panics of generated functions from being printed.
pub fn silence_expected_panics() {
    let usual = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        if !EXPECTS_PANIC.get() {
            usual(info);
        }
    }));
}

pub fn on_host(function: fn(&Inputs) -> u64, inputs: &Inputs) -> Outcome {
    EXPECTS_PANIC.set(true);
    let outcome = panic::catch_unwind(|| function(inputs));
    EXPECTS_PANIC.set(false);
    outcome.map_err(|payload| match payload.downcast::<String>() {
        Ok(message) => *message,
        Err(payload) => payload
            .downcast_ref::<&str>()
            .map_or("", |message| message)
            .to_owned(),
    })
}

impl Group {
    pub fn compare(&self, rt: &Runtime, inputs: &[Inputs]) -> Result<Findings> {
        let on_device = rt.upload(inputs)?;
        let mut findings = Findings::default();
        for (number, &function) in (self.first..).zip(self.functions) {
            let calls = (0..).zip(inputs).map(|(input, values)| {
                let case = Case {
                    function: number,
                    input,
                };
                (case, on_host(function, values))
            });
            let (returning, mut panicking): (Vec<_>, Vec<_>) =
                calls.partition(|call| call.1.is_ok());
            panicking.truncate(PANICS_PER_FUNCTION);
            findings.values += returning.len();
            findings.panics += panicking.len();

            for batch in panicking.chunks(1).chain([returning.as_slice()]) {
                let outcomes = self.in_kernel(rt, batch.iter().map(|call| call.0), &on_device)?;
                let mut pairs = batch.iter().zip(outcomes);
                if let Some(((case, expected), actual)) =
                    pairs.find(|(call, actual)| call.1 != *actual)
                {
                    let inputs = &inputs[case.input as usize];
                    let text = format!("rustc: {expected:x?}\ngpuca: {actual:x?}\n{inputs:?}");
                    findings.differences.push((number, text));
                    break;
                }
            }
        }
        Ok(findings)
    }

    fn in_kernel(
        &self,
        rt: &Runtime,
        cases: impl Iterator<Item = Case>,
        inputs: &Buffer<Inputs>,
    ) -> Result<Vec<Outcome>> {
        let cases = rt.upload(&cases.collect::<Vec<_>>())?;
        let mut results = rt.zeroed(cases.len())?;
        let launched = (self.launch)(rt, &cases, inputs, &mut results);
        match launched.and_then(|()| results.to_vec()) {
            Ok(results) => Ok(results.into_iter().map(Ok).collect()),
            Err(Error::Fault(fault)) => Ok(vec![Err(fault.message)]),
            Err(Error::Check(report)) => Ok(vec![Err(report.to_string())]),
            Err(error) => Err(error),
        }
    }
}
