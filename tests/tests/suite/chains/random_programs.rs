//! Random programs over several streams and host threads, against a serial model.

use super::{
    auditor::Auditor,
    kernels::{mix, mix_in, mixed},
};
use gpuca::{Graph, PinnedBuffer, Result, Stream, prelude::*};
use gpuca_tests::on_backends;
use std::{ops::Range, sync::Mutex, thread};

on_backends!(random_programs_match_a_serial_run);

const SLOTS: usize = 6;
const THREADS: u64 = 3;

pub struct Random(pub u64);

impl Random {
    pub fn below(&mut self, limit: usize) -> usize {
        self.0 = self
            .0
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % limit
    }

    pub fn range(&mut self, len: usize, within: usize) -> Range<usize> {
        let start = self.below(within - len + 1);
        start..start + len
    }
}

/// Buffers, and what a serial run would have in them. A thread locks it for each step.
struct Slot {
    device: Buffer<u32>,
    model: Vec<u32>,
    pinned: PinnedBuffer<u32>,
    pinned_model: Vec<u32>,
    /// Mixes the pinned buffer into the other.
    graph: Option<Graph>,
}

struct Workload<'a> {
    rt: &'a Runtime,
    streams: Vec<Stream>,
    slots: Vec<Mutex<Slot>>,
    len: usize,
    checks_values: bool,
}

fn mix_model(source: &[u32], destination: &mut [u32]) {
    for (element, &other) in destination.iter_mut().zip(source) {
        *element = mixed(*element, other);
    }
}

impl Slot {
    fn new(rt: &Runtime, len: usize, value: u32) -> Result<Self> {
        let pinned = rt.pinned(&vec![!value; len])?;
        Auditor::check_host_access(rt, &pinned, true);
        Ok(Self {
            device: rt.upload(&vec![value; len])?,
            model: vec![value; len],
            pinned,
            pinned_model: vec![!value; len],
            graph: None,
        })
    }
}

impl Workload<'_> {
    fn compare(&self, found: &[u32], expected: &[u32]) {
        assert!(
            !self.checks_values || found == expected,
            "a buffer differs from the serial run"
        );
    }

    fn step(&self, random: &mut Random) -> Result<()> {
        let (first, second) = (random.below(SLOTS), random.below(SLOTS - 1));
        let second = second + usize::from(second >= first);
        let mut locked =
            [first.min(second), first.max(second)].map(|slot| self.slots[slot].lock().unwrap());
        locked.rotate_left(usize::from(first > second));
        let [slot, other] = locked.each_mut().map(|slot| &mut **slot);

        let fresh = self.rt.stream()?;
        let rt: &Runtime = self
            .streams
            .get(random.below(self.streams.len() + 1))
            .unwrap_or(&fresh);
        let (len, value) = (1 + random.below(self.len), random.below(1 << 30) as u32);
        let (to, from) = (random.range(len, self.len), random.range(len, self.len));
        let (mut part, model) = (
            slot.device.part_mut(to.clone())?,
            &mut slot.model[to.clone()],
        );
        match random.below(20) {
            0..=4 => {
                mix(rt, &other.device.part(from.clone())?, &mut part)?;
                mix_model(&other.model[from], model);
            }
            5 | 6 => {
                for mut chunk in part.chunks_mut(len.div_ceil(3))? {
                    mix_in(
                        &self.streams[random.below(self.streams.len())],
                        value,
                        &mut chunk,
                    )?;
                }
                mix_model(&vec![value; len], model);
            }
            7 | 8 => {
                let mut temporary = rt.uninitialized(len)?;
                rt.copy(&other.device.part(from.clone())?, &mut temporary)?;
                self.streams[0].copy(&temporary, &mut part)?;
                model.copy_from_slice(&other.model[from]);
            }
            9 => {
                rt.write(&vec![value; len], &mut part)?;
                model.fill(value);
            }
            10 => {
                rt.zero(&mut part)?;
                model.fill(0);
            }
            11 => {
                rt.copy(&part, &mut other.pinned.part_mut(from.clone())?)?;
                other.pinned_model[from].copy_from_slice(model);
            }
            12 => {
                mix(rt, &other.pinned.part(from.clone())?, &mut part)?;
                mix_model(&other.pinned_model[from], model);
            }
            13 => self.compare(&part.to_vec()?, model),
            14 => {
                self.compare(&slot.pinned.read()?, &slot.pinned_model);
                Auditor::check_host_access(rt, &slot.pinned, false);
                other.pinned.write()?[from.clone()].fill(value);
                Auditor::check_host_access(rt, &other.pinned, true);
                other.pinned_model[from].fill(value);
            }
            15 => *slot = Slot::new(rt, self.len, value)?,
            16 | 17 => {
                let graph = match slot.graph.take() {
                    Some(graph) => graph,
                    None => rt.record_graph(|| mix(rt, &slot.pinned, &mut slot.device))?,
                };
                rt.replay(slot.graph.insert(graph))?;
                mix_model(&slot.pinned_model, &mut slot.model);
            }
            18 => rt.wait_event(&self.streams[1].record_event()?)?,
            _ if random.below(8) == 0 => rt.trim_memory()?,
            _ => self.streams[2].synchronize()?,
        }
        Ok(())
    }
}

fn run(rt: &Runtime, seed: u64, len: usize, checks_values: bool) -> Result<()> {
    let program = &Workload {
        rt,
        streams: (0..3).map(|_| rt.stream()).collect::<Result<_>>()?,
        slots: (0..SLOTS)
            .map(|slot| Slot::new(rt, len, slot as u32).map(Mutex::new))
            .collect::<Result<_>>()?,
        len,
        checks_values,
    };
    thread::scope(|scope| {
        let spawn = |thread| {
            let mut random = Random(seed * THREADS + thread);
            scope.spawn(move || (0..150).try_for_each(|_| program.step(&mut random)))
        };
        let threads: Vec<_> = (0..THREADS).map(spawn).collect();
        threads
            .into_iter()
            .try_for_each(|thread| thread.join().unwrap())
    })?;
    for slot in &program.slots {
        let slot = slot.lock().unwrap();
        program.compare(&slot.device.to_vec()?, &slot.model);
        program.compare(&slot.pinned.to_vec()?, &slot.pinned_model);
    }
    Ok(())
}

fn random_programs_match_a_serial_run(rt: &Runtime) -> Result<()> {
    // Only long work leaves a GPU the time to run things out of order.
    let len = if rt.backend() == "cuda" { 200_000 } else { 60 };
    (0..3).try_for_each(|seed| run(rt, seed, len, true))
}

#[test]
fn random_programs_order_every_conflict() -> Result<()> {
    for seed in 0..20 {
        let takes_graphs = seed % 2 == 0;
        let (rt, audit) = Auditor::open(takes_graphs)?;
        run(&rt, seed, 60, !takes_graphs)?;
        drop(rt);
        let audit = audit.lock().unwrap();
        assert_eq!(audit.races, [""; 0], "seed {seed}");
        assert!(audit.waits_between_streams > 0);
        assert_eq!(audit.live_allocations, 0);
    }
    Ok(())
}
