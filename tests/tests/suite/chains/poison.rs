//! What a fault poisons, what it leaves alone, and what clears the poison.

use super::{
    auditor::Auditor,
    kernels::{break_on, mix, mix_in},
    reopen,
};
use gpuca::{Argument, Error, Result, algorithms::*, prelude::*};
use gpuca_tests::{assert_error, expect_fault, on_backends};
use std::{fmt::Debug, thread};

/// Also runs them on the auditor, which learns of a fault as late as a GPU does.
macro_rules! everywhere {
    ($($name:ident),+ $(,)?) => {
        on_backends!($($name),+);
        mod auditor {
            $(#[test]
            fn $name() -> gpuca::Result<()> {
                super::$name(&super::Auditor::open(false)?.0)
            })+
        }
    };
}

everywhere!(
    only_the_jobs_from_the_bad_one_on_are_lost,
    only_what_is_replaced_is_good_again,
    what_is_computed_from_it_is_poisoned,
    copies_behind_a_fault_carry_it_or_clear_it,
    accepted_contents_are_good,
    the_host_cannot_borrow_poisoned_pinned_memory,
    a_poisoned_buffer_goes_to_no_other_runtime_or_library,
    the_next_buffer_of_a_block_is_good,
    work_that_the_faulting_launch_waited_for_is_good,
    a_replay_is_tracked_step_by_step,
    a_skipped_launch_without_outputs_is_reported,
    algorithms_pass_it_on_and_work_afterwards,
    algorithms_make_good_what_they_overwrite,
    a_graph_of_algorithms_recovers_from_a_skipped_replay,
    an_event_reports_what_was_lost_before_it,
    an_event_reports_a_loss_on_a_stream_that_it_waited_for,
    an_event_reports_a_launch_that_was_skipped_for_its_input,
    an_event_reports_what_another_thread_was_told,
);
on_backends!(a_fault_in_a_tuning_run_poisons_the_outputs);
on_backends!(a_failed_check_poisons_the_outputs; check);

#[track_caller]
fn assert_poisoned(result: Result<impl Debug>) {
    assert_error(result.as_ref().map_err(Error::clone), "`accept_contents`");
    assert_eq!(expect_fault(result).message, "broken 0");
}

/// A buffer of ones whose fault has been collected.
fn poisoned(rt: &Runtime, len: usize) -> Result<Buffer<u32>> {
    let mut buffer = rt.filled(len, 1)?;
    break_on(rt, 0, &mut buffer)?;
    assert!(!expect_fault(rt.synchronize()).spoilt_buffer);
    Ok(buffer)
}

fn good_elements(buffer: &Buffer<u32>) -> Vec<Option<u32>> {
    (0..buffer.len()).map(|i| buffer.read_at(i).ok()).collect()
}

fn only_the_jobs_from_the_bad_one_on_are_lost(rt: &Runtime) -> Result<()> {
    let mut outputs = Vec::new();
    for job in 0..20 {
        let output = outputs.push_mut(rt.zeroed(2)?);
        match job {
            10 => break_on(rt, 0, output)?,
            _ => mix_in(rt, job, output)?,
        }
    }
    let read_all = || {
        for (job, output) in (0..).zip(&outputs) {
            match job {
                ..10 => assert_eq!(output.to_vec().unwrap(), [job; 2]),
                _ => assert_poisoned(output.to_vec()),
            }
        }
    };
    read_all();
    read_all();
    thread::scope(|scope| scope.spawn(read_all).join()).unwrap();
    rt.synchronize()
}

fn only_what_is_replaced_is_good_again(rt: &Runtime) -> Result<()> {
    let mut buffer = rt.filled(8, 1)?;
    break_on(rt, 0, &mut buffer.part_mut(1..)?)?;
    assert_poisoned(buffer.read_into(&mut [0; 8]));
    buffer.write_at(2, 2)?;
    rt.zero(&mut buffer.part_mut(3..4)?)?;
    rt.fill(&mut buffer.part_mut(5..6)?, 5)?;
    rt.copy(&rt.upload(&[6])?, &mut buffer.part_mut(6..7)?)?;
    let expected = [1, 9, 2, 0, 9, 5, 6, 9].map(|value| (value != 9).then_some(value));
    assert_eq!(good_elements(&buffer), expected);
    assert_eq!(good_elements(&buffer.try_clone()?), expected);
    let mut shifted = poisoned(rt, 5)?;
    rt.copy(&buffer.part(3..7)?, &mut shifted.part_mut(..4)?)?;
    assert_eq!(good_elements(&shifted), expected[3..]);
    Ok(())
}

fn what_is_computed_from_it_is_poisoned(rt: &Runtime) -> Result<()> {
    let (mut input, mut first, mut second) = (poisoned(rt, 2)?, rt.zeroed(2)?, rt.zeroed(2)?);
    mix(rt, &input, &mut first)?;
    mix(rt, &first, &mut second)?;
    input.write_at(0, 3)?;
    mix_in(rt, 1, &mut input)?;
    rt.synchronize()?;
    for buffer in [input, first, second] {
        assert_poisoned(buffer.read_at(0));
    }
    Ok(())
}

fn copies_behind_a_fault_carry_it_or_clear_it(rt: &Runtime) -> Result<()> {
    let (mut buffer, mut before, mut after) = (rt.filled(2, 1)?, rt.zeroed(2)?, rt.zeroed(2)?);
    let other = rt.stream()?;
    other.copy(&buffer, &mut before)?;
    break_on(rt, 0, &mut buffer)?;
    buffer.write_at(0, 5)?;
    other.copy(&buffer, &mut after)?;
    rt.write(&[6, 7], &mut buffer)?;
    assert_eq!([before.to_vec()?, buffer.to_vec()?], [[1, 1], [6, 7]]);
    assert_eq!(good_elements(&after), [Some(5), None]);
    Ok(())
}

fn accepted_contents_are_good(rt: &Runtime) -> Result<()> {
    let (mut buffer, mut sum) = (rt.upload(&[4, 5])?, rt.zeroed(1)?);
    break_on(rt, 0, &mut buffer)?;
    buffer.part(1..)?.accept_contents()?;
    mix(rt, &buffer.part(1..)?, &mut sum)?;
    // Launches run again, but the fault is not lost.
    expect_fault(rt.synchronize());
    assert_eq!(good_elements(&buffer), [None, Some(5)]);
    assert_eq!(sum.to_vec()?, [5]);
    Ok(())
}

fn the_host_cannot_borrow_poisoned_pinned_memory(rt: &Runtime) -> Result<()> {
    let (mut in_place, mut downloaded) = (rt.pinned(&[1])?, rt.pinned(&[1])?);
    break_on(rt, 0, &mut in_place)?;
    rt.copy(&in_place, &mut downloaded)?;
    for mut pinned in [downloaded, in_place] {
        assert_poisoned(pinned.read());
        assert_poisoned(pinned.write());
        rt.zero(&mut pinned)?;
        assert_eq!(*pinned.write()?, [0]);
    }
    Ok(())
}

fn a_poisoned_buffer_goes_to_no_other_runtime_or_library(rt: &Runtime) -> Result<()> {
    let (mut input, mut output) = (rt.zeroed(1)?, rt.zeroed::<u32>(1)?);
    break_on(rt, 0, &mut input)?;
    let copy = input.try_clone()?;
    let lent = [Argument::read(&copy), Argument::write(&mut output)];
    assert_poisoned(rt.with_raw(&lent, |_| unreachable!()));
    assert_poisoned(output.to_vec());
    assert_poisoned(rt.with_raw(&[Argument::read(&input)], |_| unreachable!()));
    let other = Runtime::new("cpu")?;
    assert_poisoned(input.on(&other));
    assert_poisoned(input.move_to(&other));
    Ok(())
}

fn the_next_buffer_of_a_block_is_good(rt: &Runtime) -> Result<()> {
    break_on(rt, 0, &mut rt.zeroed(4)?)?;
    break_on(rt, 0, &mut rt.pinned_zeroed(4)?)?;
    let (next, pinned) = (rt.uninitialized::<u32>(4)?, rt.pinned(&[2; 4])?);
    assert_eq!(rt.memory_usage().allocations, 2);
    expect_fault(rt.synchronize());
    assert_eq!((next.to_vec()?.len(), pinned.to_vec()?), (4, vec![2; 4]));
    Ok(())
}

fn work_that_the_faulting_launch_waited_for_is_good(rt: &Runtime) -> Result<()> {
    let (first, second) = (rt.stream()?, rt.stream()?);
    let (mut early, mut middle, mut late) = (rt.zeroed(1)?, rt.zeroed(1)?, rt.zeroed(1)?);
    mix_in(&first, 3, &mut early)?;
    mix(&second, &early, &mut middle)?;
    rt.wait_event(&second.record_event()?)?;
    break_on(rt, 0, &mut rt.zeroed(1)?)?;
    first.wait_event(&rt.record_event()?)?;
    mix_in(&first, 4, &mut late)?;
    assert_poisoned(late.to_vec());
    assert_eq!([early.to_vec()?, middle.to_vec()?], [[3], [3]]);
    Ok(())
}

fn a_replay_is_tracked_step_by_step(rt: &Runtime) -> Result<()> {
    let (mut input, mut output, mut scratch) =
        (poisoned(rt, 1)?, rt.pinned(&[0])?, poisoned(rt, 1)?);
    let mut unrelated = poisoned(rt, 1)?;
    let graph = rt.record_graph(|| {
        rt.fill(&mut unrelated, 8)?;
        rt.zero(&mut scratch)?;
        mix(rt, &input, &mut scratch)?;
        rt.copy(&scratch, &mut output)
    })?;
    assert_poisoned(unrelated.to_vec());
    rt.replay(&graph)?;
    assert_eq!(unrelated.to_vec()?, [8]);
    assert_poisoned(output.read());
    input.write_at(0, 2)?;
    rt.replay(&graph)?;
    assert_eq!(*output.read()?, [2]);

    break_on(rt, 0, &mut rt.zeroed(1)?)?;
    rt.replay(&graph)?;
    assert_poisoned(output.read());
    assert_poisoned(unrelated.to_vec());
    Ok(())
}

struct Poisoner;

#[gpuca_kernel(Poisoner, validate, threads = 1)]
fn validate(values: &[u32]) {
    assert!(values[0] == 1);
}

fn a_skipped_launch_without_outputs_is_reported(rt: &Runtime) -> Result<()> {
    Poisoner::VALIDATE.run_kernel_call_interface(rt, Grid::blocks(1), &poisoned(rt, 1)?)?;
    assert_eq!(expect_fault(rt.synchronize()).message, "broken 0");
    rt.synchronize()
}

fn algorithms_pass_it_on_and_work_afterwards(rt: &Runtime) -> Result<()> {
    let (mut items, mut output) = (poisoned(rt, 3)?, rt.zeroed(3)?);
    assert_poisoned(reduce(rt, &items, Sum));
    inclusive_scan(rt, &items, &mut output, Sum)?;
    assert_poisoned(output.to_vec());
    sort(rt, &mut items, Ascending)?;
    assert_poisoned(items.to_vec());

    rt.write(&[2, 0, 2], &mut items)?;
    sort(rt, &mut items, Ascending)?;
    histogram(rt, &items, &mut output, ByValue)?;
    assert_eq!([items.to_vec()?, output.to_vec()?], [[0, 2, 2], [1, 0, 2]]);
    assert_eq!(reduce(rt, &items, Sum)?, 4);
    Ok(())
}

#[derive(Clone, Copy, DeviceType)]
struct Odd;

#[gpuca_fn]
impl Predicate<u32> for Odd {
    fn test(&self, item: &u32) -> bool {
        *item % 2 == 1
    }
}

fn algorithms_make_good_what_they_overwrite(rt: &Runtime) -> Result<()> {
    let (items, mut sums, mut kept) = (rt.upload(&[1, 2, 3])?, poisoned(rt, 4)?, poisoned(rt, 3)?);
    exclusive_scan(rt, &items, &mut sums, Sum)?;
    assert_eq!(sums.to_vec()?, [0, 1, 3, 6]);
    assert_eq!(select(rt, &items, &mut kept, Odd)?, 2);
    assert_eq!(good_elements(&kept), [Some(1), Some(3), None]);

    let (foreign, mut output) = (Runtime::new("cpu")?.upload(&[1])?, poisoned(rt, 1)?);
    assert_error(
        inclusive_scan(rt, &foreign, &mut output, Sum),
        "another runtime",
    );
    assert_poisoned(output.to_vec());
    Ok(())
}

fn a_graph_of_algorithms_recovers_from_a_skipped_replay(rt: &Runtime) -> Result<()> {
    let (mut keys, mut values) = (rt.zeroed::<u32>(3)?, rt.zeroed::<u32>(3)?);
    let mut sums = rt.zeroed(3)?;
    let graph = rt.record_graph(|| {
        sort_pairs(rt, &mut keys, &mut values, Ascending)?;
        inclusive_scan(rt, &values, &mut sums, Sum)
    })?;
    break_on(rt, 0, &mut keys)?;
    rt.replay(&graph)?;
    assert_poisoned(sums.to_vec());
    rt.write(&[9, 7, 8], &mut keys)?;
    rt.replay(&graph)?;
    assert_poisoned(sums.to_vec());
    rt.write(&[9, 7, 8], &mut keys)?;
    rt.write(&[1, 2, 3], &mut values)?;
    rt.replay(&graph)?;
    assert_eq!([keys.to_vec()?, sums.to_vec()?], [[7, 8, 9], [2, 5, 6]]);
    Ok(())
}

fn an_event_reports_what_was_lost_before_it(rt: &Runtime) -> Result<()> {
    let mut events = Vec::new();
    for job in 0..6 {
        match job {
            3 => break_on(rt, 0, &mut rt.zeroed(1)?)?,
            _ => mix_in(rt, job, &mut rt.zeroed(1)?)?,
        }
        events.push(rt.record_event()?);
    }
    for _ in 0..2 {
        let are_ok = events.iter().map(|event| event.synchronize().is_ok());
        assert_eq!(
            are_ok.collect::<Vec<_>>(),
            [true, true, true, false, false, false]
        );
        mix_in(rt, 1, &mut rt.zeroed(1)?)?;
        rt.record_event()?.synchronize()?;
    }
    rt.synchronize()
}

fn an_event_reports_a_loss_on_a_stream_that_it_waited_for(rt: &Runtime) -> Result<()> {
    let (second, third) = (rt.stream()?, rt.stream()?);
    let before = second.record_event()?;
    break_on(rt, 0, &mut rt.zeroed(1)?)?;
    third.wait_event(&rt.record_event()?)?;
    second.wait_event(&third.record_event()?)?;
    expect_fault(second.record_event()?.synchronize());
    before.synchronize()
}

fn an_event_reports_a_launch_that_was_skipped_for_its_input(rt: &Runtime) -> Result<()> {
    mix(rt, &poisoned(rt, 1)?, &mut rt.zeroed(1)?)?;
    rt.stream()?.record_event()?.synchronize()?;
    expect_fault(rt.record_event()?.synchronize());
    rt.record_event()?.synchronize()
}

fn an_event_reports_what_another_thread_was_told(rt: &Runtime) -> Result<()> {
    break_on(rt, 0, &mut rt.zeroed(1)?)?;
    expect_fault(thread::scope(|scope| scope.spawn(|| rt.synchronize()).join()).unwrap());
    expect_fault(rt.record_event()?.synchronize());
    rt.synchronize()
}

#[gpuca_kernel(Poisoner, tuned, max_threads = N, instances = [32, 64])]
fn tuned<const N: usize>(input: &[u32], output: Items<u32>) {
    for (i, output) in output {
        assert!(input[i] != 0, "broken {}", input[i]);
        *output = input[i];
    }
}

fn a_fault_in_a_tuning_run_poisons_the_outputs(rt: &Runtime) -> Result<()> {
    let rt = &reopen(rt, |settings| settings.autotune = true)?;
    let mut output = rt.zeroed(1)?;
    let mut run = |input: Buffer<u32>| {
        let queued = Poisoner::TUNED.run_tuned(rt, Grid::items(1), &input, &mut output);
        (queued.is_ok(), output.to_vec())
    };
    // Nothing is timed on a poisoned input, so the next launch still has trials, which fault.
    for (input, is_queued) in [(poisoned(rt, 1)?, true), (rt.zeroed(1)?, false)] {
        let outcome = run(input);
        assert_eq!(outcome.0, is_queued);
        assert_poisoned(outcome.1);
    }
    assert_eq!(run(rt.upload(&[3])?).1?, [3]);

    let rt = &reopen(rt, |_| ())?;
    let mut output = rt.zeroed(1)?;
    expect_fault(Poisoner::TUNED.run_tuned(rt, Grid::items(1), &rt.zeroed(1)?, &mut output));
    assert_poisoned(output.to_vec());
    Ok(())
}

#[gpuca_kernel(Poisoner, racy, threads = 1)]
fn racy(total: Scatter<u32>) {
    total.set(0, total.get(0) + 1);
}

fn a_failed_check_poisons_the_outputs(rt: &Runtime) -> Result<()> {
    let mut total = rt.zeroed(1)?;
    Poisoner::RACY.run_kernel_call_interface(rt, Grid::blocks(2), &mut total)?;
    for _ in 0..2 {
        assert!(matches!(total.to_vec(), Err(Error::Check(report)) if report.spoilt_buffer));
    }
    assert_error(total.to_vec(), "`accept_contents`");
    Ok(())
}

#[test]
fn a_launch_on_another_stream_may_have_been_cut_short() -> Result<()> {
    let (rt, _) = Auditor::open(false)?;
    let (other, mut awaited, mut running) = (rt.stream()?, rt.zeroed(1)?, rt.zeroed(1)?);
    let mut broken = rt.zeroed(1)?;
    mix_in(&other, 1, &mut awaited)?;
    other.synchronize()?;
    mix_in(&other, 2, &mut running)?;
    break_on(&rt, 0, &mut broken)?;
    assert_poisoned(broken.to_vec());
    assert_poisoned(running.to_vec());
    assert_eq!(awaited.to_vec()?, [1]);
    Ok(())
}

#[test]
fn a_fault_in_a_native_graph_spares_the_steps_before_it() -> Result<()> {
    let (rt, audit) = Auditor::open(true)?;
    let mut buffers = [rt.zeroed(1)?, rt.zeroed(1)?, rt.zeroed(1)?, rt.zeroed(1)?];
    let graph = rt.record_graph(|| {
        let [first, second, third, copy] = &mut buffers;
        mix_in(&rt, 1, first)?;
        mix_in(&rt, 1, second)?;
        rt.copy(second, copy)?;
        rt.copy(first, third)
    })?;
    audit.lock().unwrap().fault_in_next_graph = Some(1);
    rt.replay(&graph)?;
    let are_good = buffers.map(|buffer| buffer.to_vec().is_ok());
    assert_eq!(are_good, [true, false, true, false]);
    Ok(())
}

#[test]
fn work_without_waits_is_tracked_after_any_number_of_launches() -> Result<()> {
    let (rt, audit) = Auditor::open(false)?;
    let (mut early, mut broken, mut late) = (rt.zeroed(1)?, rt.zeroed(1)?, rt.zeroed(1)?);
    audit.lock().unwrap().forgets_accesses = true;
    mix_in(&rt, 1, &mut early)?;
    break_on(&rt, 0, &mut broken)?;
    (0..40_000).try_for_each(|_| mix_in(&rt, 1, &mut late))?;
    assert_eq!(
        audit.lock().unwrap().faults_taken,
        1,
        "its notes are bounded"
    );
    assert_eq!(early.to_vec()?, [1]);
    assert_poisoned(broken.to_vec());
    assert_poisoned(late.to_vec());
    Ok(())
}

#[test]
fn lending_waits_only_while_a_launch_could_poison_the_buffers() -> Result<()> {
    let (rt, audit) = Auditor::open(false)?;
    let (mut lent, mut other) = (rt.upload(&[1])?, rt.upload(&[1])?);
    let is_busy_in =
        |buffer: Argument<'_>| rt.with_raw(&[buffer], |_| audit.lock().unwrap().unfinished() > 0);
    assert!(is_busy_in(Argument::read(&lent))?);
    rt.synchronize()?;
    mix(&rt, &lent, &mut other)?;
    assert!(is_busy_in(Argument::write(&mut lent))?);
    assert!(!is_busy_in(Argument::read(&other))?);
    Ok(())
}
