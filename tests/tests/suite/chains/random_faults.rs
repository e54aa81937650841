//! Random programs with faults in them, against a model of what is poisoned.

use super::{
    auditor::Auditor,
    kernels::{break_on, mix, mixed},
    random_programs::Random,
};
use gpuca::{Error, Result, prelude::*};
use gpuca_tests::on_backends;

on_backends!(random_faults_poison_what_the_model_says);

const BUFFERS: usize = 4;
const LEN: usize = 12;

/// With one stream, exactly what the model poisons must be poisoned. With more, a GPU may also lose
/// launches that were queued before the fault.
fn run(rt: &Runtime, seed: u64, stream_count: usize) -> Result<()> {
    let random = &mut Random(seed);
    let streams = (0..stream_count).map(|_| rt.stream());
    let streams = streams.collect::<Result<Vec<_>>>()?;
    let buffers = (0..BUFFERS).map(|_| rt.zeroed(LEN));
    let mut buffers = buffers.collect::<Result<Vec<Buffer<u32>>>>()?;
    let mut model = [[Some(0); LEN]; BUFFERS];
    // The message of the fault that stops launches.
    let mut unreported = None;
    let mut reads = [0; 2];
    for step in 0..400 {
        let rt = &streams[random.below(stream_count)];
        let (from, len) = (random.below(BUFFERS), 1 + random.below(LEN));
        let to = (from + 1 + random.below(BUFFERS - 1)) % BUFFERS;
        let (taken, put) = (random.range(len, LEN), random.range(len, LEN));
        let [source, whole] = buffers.get_disjoint_mut([from, to]).unwrap();
        let (source, mut part) = (source.part(taken.clone())?, whole.part_mut(put.clone())?);
        let [inputs, outputs] = model.get_disjoint_mut([from, to]).unwrap();
        let (inputs, outputs) = (&inputs[taken], &mut outputs[put]);
        match random.below(20) {
            0 => {
                break_on(rt, step, &mut part)?;
                outputs.fill(None);
                unreported.get_or_insert(format!("broken {step}"));
            }
            1..=3 => {
                mix(rt, &source, &mut part)?;
                let runs =
                    unreported.is_none() && !inputs.contains(&None) && !outputs.contains(&None);
                for (output, input) in outputs.iter_mut().zip(inputs) {
                    let both = output.zip(*input).filter(|_| runs);
                    *output = both.map(|(old, other)| mixed(old, other));
                }
            }
            4..=6 => {
                rt.fill(&mut part, step)?;
                outputs.fill(unreported.is_none().then_some(step));
            }
            7..=9 => {
                rt.copy(&source, &mut part)?;
                outputs.copy_from_slice(inputs);
            }
            10..=12 => {
                rt.write(&vec![step; len], &mut part)?;
                outputs.fill(Some(step));
            }
            13 => (*whole, model[to]) = (rt.zeroed(LEN)?, [Some(0); LEN]),
            _ => {
                let expected: Option<Vec<_>> = outputs.iter().copied().collect();
                reads[usize::from(expected.is_some())] += 1;
                match part.to_vec() {
                    Ok(values) => assert_eq!(Some(values), expected, "seed {seed}, step {step}"),
                    Err(Error::Fault(fault)) => {
                        assert!(
                            expected.is_none() || stream_count > 1,
                            "seed {seed}, step {step}"
                        );
                        unreported.take_if(|message| *message == fault.message);
                    }
                    Err(error) => return Err(error),
                }
            }
        }
    }
    assert!(!reads.contains(&0));
    assert_eq!(rt.synchronize().is_err(), unreported.is_some());
    Ok(())
}

fn random_faults_poison_what_the_model_says(rt: &Runtime) -> Result<()> {
    // A GPU could take two faults on two streams in either order, which the model cannot follow.
    (0..5).try_for_each(|seed| run(rt, seed, 1))
}

#[test]
fn faults_that_are_learnt_late_poison_what_the_model_says() -> Result<()> {
    for seed in 0..30 {
        let (rt, audit) = Auditor::open(false)?;
        run(&rt, seed, 1 + seed as usize % 3)?;
        assert_eq!(audit.lock().unwrap().races, [""; 0], "seed {seed}");
    }
    Ok(())
}
