//! Recording once, and replaying with new contents.

use super::kernels::{Mix, mix, mix_in};
use gpuca::{Result, prelude::*};
use gpuca_tests::{assert_error, expect_fault, on_backends};

on_backends!(
    a_graph_replays_with_new_contents,
    a_graph_keeps_its_buffers,
    a_buffer_that_a_recording_zeroes_is_zero_before_any_replay,
    a_graph_can_hold_another,
    a_recording_refuses_what_it_cannot_hold,
    a_replay_never_touches_what_the_host_holds,
    a_fault_in_a_graph_is_reported,
);

fn a_graph_replays_with_new_contents(rt: &Runtime) -> Result<()> {
    let (mut input, mut output, stream) = (rt.pinned(&[0; 2])?, rt.pinned(&[7; 2])?, rt.stream()?);
    let graph = rt.record_graph(|| {
        let (mut staged, mut sums) = (rt.uninitialized(2)?, rt.zeroed(2)?);
        stream.copy(&input, &mut staged)?;
        mix(rt, &staged, &mut sums)?;
        mix_in(&stream, 5, &mut sums)?;
        rt.copy(&sums, &mut output)
    })?;
    assert_eq!(*output.read()?, [7; 2], "recording runs nothing");
    for (round, replaying) in [(1, rt), (2, &stream), (3, rt)] {
        input.write()?.copy_from_slice(&[round, 10 * round]);
        replaying.replay(&graph)?;
        assert_eq!(*output.read()?, [31 * round + 5, 310 * round + 5]);
    }
    Ok(())
}

fn a_graph_keeps_its_buffers(rt: &Runtime) -> Result<()> {
    let (source, mut output) = (rt.upload(&[4])?, rt.zeroed(1)?);
    let graph = rt.record_graph(|| {
        mix(rt, &source, &mut output).and_then(|()| mix(rt, &source, &mut output))
    })?;
    drop(source);
    let usurper = rt.upload(&[100_u32])?;
    rt.replay(&graph)?;
    drop((graph, usurper));
    assert_eq!(output.to_vec()?, [4 * 32]);
    drop(output);
    assert_eq!(rt.memory_usage().in_use, 0);
    Ok(())
}

fn a_buffer_that_a_recording_zeroes_is_zero_before_any_replay(rt: &Runtime) -> Result<()> {
    drop(rt.upload(&[7_u32; 2])?);
    let mut made = Vec::new();
    rt.record_graph(|| rt.zeroed::<u32>(2).map(|buffer| made.push(buffer)))?;
    assert_eq!(made[0].to_vec()?, [0; 2]);
    Ok(())
}

fn a_graph_can_hold_another(rt: &Runtime) -> Result<()> {
    let mut buffer = rt.zeroed(1)?;
    let inner = rt.record_graph(|| mix_in(rt, 1, &mut buffer))?;
    let outer = rt.record_graph(|| rt.replay(&inner).and_then(|()| rt.replay(&inner)))?;
    drop(inner);
    rt.replay(&outer)?;
    rt.replay(&rt.record_graph(|| Ok(()))?)?;
    assert_eq!(buffer.to_vec()?, [32]);
    Ok(())
}

fn a_recording_refuses_what_it_cannot_hold(rt: &Runtime) -> Result<()> {
    let mut buffer = rt.upload(&[1])?;
    for refused in [
        rt.record_graph(|| mix_in(rt, 1, &mut buffer).and_then(|()| buffer.to_vec().map(drop))),
        rt.record_graph(|| rt.write(&[2], &mut buffer)),
        rt.record_graph(|| rt.synchronize()),
        rt.record_graph(|| rt.record_graph(|| rt.zero(&mut buffer)).map(drop)),
    ] {
        assert_error(refused, "while a graph is being recorded");
    }
    mix_in(rt, 2, &mut buffer)?;
    assert_eq!(buffer.to_vec()?, [33]);
    drop(buffer);
    assert_eq!(rt.memory_usage().in_use, 0);
    Ok(())
}

fn a_replay_never_touches_what_the_host_holds(rt: &Runtime) -> Result<()> {
    let (mut input, mut output) = (rt.pinned(&[1])?, rt.pinned(&[0])?);
    let graph = rt.record_graph(|| mix(rt, &input, &mut output))?;
    assert_error(
        output.read().and_then(|_held| rt.replay(&graph)),
        "while the host holds",
    );
    assert_error(
        input.write().and_then(|_held| rt.replay(&graph)),
        "while the host holds",
    );
    input.read().and_then(|_held| rt.replay(&graph))?;
    assert_eq!(*output.read()?, [1]);
    Ok(())
}

fn a_fault_in_a_graph_is_reported(rt: &Runtime) -> Result<()> {
    let (short, mut first, mut second) = (rt.zeroed(1)?, rt.zeroed(2)?, rt.zeroed(1)?);
    let graph = rt.record_graph(|| {
        Mix::run_kernel_call_interface(rt, Grid::items(2), &short, &mut first)?;
        mix_in(rt, 1, &mut second)
    })?;
    for _ in 0..2 {
        rt.replay(&graph)?;
        assert_eq!(expect_fault(second.to_vec()).kernel, "Mix");
        second.accept_contents()?;
        assert_eq!(second.to_vec()?, [0]);
    }
    Ok(())
}
