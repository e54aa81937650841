//! Buffers, loans and graphs that are forgotten, swapped, dropped early or lied about.

use crate::programs::Saxpy;
use gpuca::{
    Result,
    algorithms::{Sum, inclusive_scan},
    buffer::{Part, PartMut},
    prelude::*,
};
use gpuca_tests::{assert_error, expect_fault, large, on_backends};
use std::{
    cell::Cell,
    mem,
    ops::{Bound, RangeBounds},
    thread,
};

on_backends!(
    a_forgotten_loan_only_keeps_graphs_away,
    a_loan_on_another_thread_keeps_a_graph_away,
    a_lent_slice_may_change_once_it_is_uploaded,
    a_dropped_pinned_buffer_is_not_reused_in_flight,
    a_graph_writes_no_memory_that_has_a_new_type,
    a_graph_outlives_its_runtime_and_its_stream,
    a_new_buffer_never_shows_its_old_bytes,
    a_buffer_that_changes_its_length_reaches_nothing_else,
    a_range_that_changes_its_bounds_is_read_once,
    elements_of_size_zero_take_no_memory,
);

fn a_forgotten_loan_only_keeps_graphs_away(rt: &Runtime) -> Result<()> {
    let mut pinned = rt.pinned(&[1_u32])?;
    let graph = rt.record_graph(|| rt.zero(&mut pinned))?;
    mem::forget(pinned.write()?);
    assert_error(rt.replay(&graph), "while the host holds");
    drop((pinned, graph));

    let mut heir = rt.pinned(&[2_u32])?;
    rt.replay(&rt.record_graph(|| rt.zero(&mut heir))?)?;
    assert_eq!(*heir.read()?, [0]);
    Ok(())
}

fn a_loan_on_another_thread_keeps_a_graph_away(rt: &Runtime) -> Result<()> {
    let mut pinned = rt.pinned(&[1_u32; 2])?;
    let inner = rt.record_graph(|| rt.zero(&mut pinned.part_mut(1..)?))?;
    let outer = rt.record_graph(|| rt.replay(&inner))?;
    let (first, second) = (pinned.read()?, pinned.read()?);
    drop(first);
    for graph in [&inner, &outer] {
        let replay = thread::scope(|scope| scope.spawn(|| rt.replay(graph)).join());
        assert_error(replay.unwrap(), "while the host holds");
    }
    assert_eq!(*second, [1, 1]);
    Ok(())
}

/// CUDA copies from pinned memory only after its call has returned.
fn a_lent_slice_may_change_once_it_is_uploaded(rt: &Runtime) -> Result<()> {
    let mut pinned = rt.pinned(&vec![1_u8; large(rt)])?;
    let mut lent = pinned.write()?;
    let uploaded = rt.upload(&lent)?;
    let last = lent.len() - 1;
    lent[last] = 2;
    assert_eq!(uploaded.read_at(last)?, 1);
    Ok(())
}

/// The pool would otherwise let a copy of bytes land among flags.
fn a_dropped_pinned_buffer_is_not_reused_in_flight(rt: &Runtime) -> Result<()> {
    let (sevens, flags) = (rt.upload(&vec![7_u8; large(rt)])?, vec![true; large(rt)]);
    rt.copy(&sevens, &mut rt.pinned_uninitialized(sevens.len())?)?;
    let allocations = rt.memory_usage().allocations;
    let heir = rt.pinned(&flags)?;
    assert_eq!(rt.memory_usage().allocations, allocations, "it is reused");
    assert!(*heir.read()? == flags);
    Ok(())
}

fn a_graph_writes_no_memory_that_has_a_new_type(rt: &Runtime) -> Result<()> {
    let mut bytes = rt.zeroed::<u8>(4)?;
    let graph = rt.record_graph(|| rt.fill(&mut bytes, 7))?;
    bytes.truncate(0);
    drop(mem::replace(&mut bytes, rt.zeroed(4)?));
    rt.trim_memory()?;
    let flags = rt.upload(&[false; 4])?;
    rt.replay(&graph)?;
    assert_eq!(
        (flags.to_vec()?, bytes.to_vec()?),
        (vec![false; 4], vec![0; 4])
    );
    Ok(())
}

/// Neither a recording nor a launch behind a fault runs, and the pool is full of sevens.
fn a_new_buffer_never_shows_its_old_bytes(rt: &Runtime) -> Result<()> {
    const LEN: usize = 150_001;
    let (flags, mut output) = (rt.upload(&vec![true; LEN])?, rt.zeroed(1)?);
    let makers: [&dyn Fn() -> Result<Buffer<bool>>; 2] =
        [&|| flags.try_clone(), &|| rt.filled(LEN, true)];
    for make in makers {
        drop(rt.upload(&vec![7_u8; LEN])?);
        assert_error(
            rt.record_graph(|| make().map(drop)),
            "while a graph is being recorded",
        );

        Saxpy::run_kernel_call_interface(rt, Grid::items(1), 1.0, &rt.zeroed(0)?, &mut output)?;
        let made = make()?;
        expect_fault(rt.synchronize());
        assert!(made.to_vec()?.into_iter().all(|flag| u8::from(flag) == 1));
    }
    Ok(())
}

fn a_graph_outlives_its_runtime_and_its_stream(rt: &Runtime) -> Result<()> {
    let own = Runtime::new(rt.backend())?;
    let (stream, mut output) = (own.stream()?, own.pinned(&[0_u32; 3])?);
    let graph = own.record_graph(|| stream.fill(&mut output, 5))?;
    stream.replay(&graph)?;
    drop((own, stream));
    assert_eq!(*output.read()?, [5; 3]);
    drop(output);
    assert_error(rt.replay(&graph), "another runtime");
    Ok(())
}

/// Gives all of its buffer for the first few looks, and then only its first element.
struct Shrinking<'a> {
    whole: PartMut<'a, u32>,
    whole_looks: Cell<usize>,
}

impl Shrinking<'_> {
    fn end(&self) -> usize {
        match self
            .whole_looks
            .replace(self.whole_looks.get().saturating_sub(1))
        {
            0 => 1,
            _ => self.whole.len(),
        }
    }
}

impl ReadBuffer<u32> for Shrinking<'_> {
    fn as_part(&self) -> Part<'_, u32> {
        self.whole.part(..self.end()).unwrap()
    }
}

impl WriteBuffer<u32> for Shrinking<'_> {
    fn as_part_mut(&mut self) -> PartMut<'_, u32> {
        let end = self.end();
        self.whole.part_mut(..end).unwrap()
    }
}

fn a_buffer_that_changes_its_length_reaches_nothing_else(rt: &Runtime) -> Result<()> {
    const LEN: usize = 100;
    type Write = fn(&Runtime, &Buffer<u32>, &mut Shrinking) -> Result<()>;
    let writes: [Write; 4] = [
        |rt, _, output| rt.fill(output, 1),
        |rt, _, output| rt.write(&[1; LEN], output),
        |rt, ones, output| rt.copy(ones, output),
        |rt, ones, output| inclusive_scan(rt, ones, output, Sum).map(drop),
    ];
    let ones = rt.upload(&[1; LEN])?;
    for (write, whole_looks) in writes
        .into_iter()
        .flat_map(|write| [(write, 0), (write, 1)])
    {
        let mut all = rt.zeroed(LEN)?;
        let mut output = Shrinking {
            whole: all.as_part_mut(),
            whole_looks: Cell::new(whole_looks),
        };
        let succeeded = write(rt, &ones, &mut output).and(rt.synchronize()).is_ok();
        let written = all.to_vec()?.iter().filter(|&&value| value != 0).count();
        let saw_it_whole = whole_looks == 1 && succeeded;
        assert!(
            written <= 1 || saw_it_whole,
            "{written} elements are written"
        );
    }
    Ok(())
}

/// Its end fits at the first look only.
struct Growing(Cell<bool>);

impl RangeBounds<usize> for Growing {
    fn start_bound(&self) -> Bound<&usize> {
        Bound::Unbounded
    }

    fn end_bound(&self) -> Bound<&usize> {
        Bound::Excluded(if self.0.replace(true) { &1000 } else { &2 })
    }
}

fn a_range_that_changes_its_bounds_is_read_once(rt: &Runtime) -> Result<()> {
    let mut buffer = rt.upload(&[1.0, 2.0, 3.0])?;
    assert_eq!(buffer.part_mut(Growing(Cell::new(false)))?.len(), 2);

    // The element behind a part exists, and is still out of reach.
    let (part, mut output) = (buffer.part(Growing(Cell::new(false)))?, rt.zeroed(3)?);
    Saxpy::run_kernel_call_interface(rt, Grid::items(3), 1.0, &part, &mut output)?;
    assert!(
        expect_fault(rt.synchronize())
            .message
            .contains("the len is 2")
    );
    Ok(())
}

struct Nothing;

#[gpuca_kernel(Nothing, default_kernel, threads = 1)]
fn nothing(block: &mut Block, input: &[()], tiles: Tiles<[u64; 0]>, lengths: Tiles<usize>) {
    let () = input[input.len() - 1];
    let len = tiles.of(block).len();
    lengths.of(block)[0] = len;
}

fn elements_of_size_zero_take_no_memory(rt: &Runtime) -> Result<()> {
    let (input, mut tiles) = (rt.zeroed(usize::MAX)?, rt.zeroed(usize::MAX)?);
    let (grid, mut lengths) = (Grid::blocks(3), rt.zeroed(3)?);
    assert!(rt.memory_usage().in_use <= 1024);
    Nothing::run_kernel_call_interface(rt, grid, &input, &mut tiles, &mut lengths)?;
    assert_eq!(lengths.to_vec()?, [usize::MAX / 3; 3]);
    assert_eq!(input.to_vec()?.len(), usize::MAX);

    // The third tile would start at 2^64, which is 0.
    let launch =
        Nothing::run_kernel_call_interface(rt, grid, &input, tiles.tiles(1 << 63), &mut lengths);
    assert_error(launch, "cannot be divided among 3 blocks");
    Ok(())
}
