//! Runs one thread until it returns, waits for others or is preempted.

use super::{Run, Stopped, unwritten::UnwrittenParts};
use crate::{
    bytecode::Bytecode,
    frame::{FUEL, Stored, to_bits},
    op::{MessageSink, Op, OpKind, Rendezvous, SiteId},
    pointer::Pointer,
    steps,
    violation::{Span, Violation},
};
use gpuca_ir::{BinaryOp, MessageId, Scalar, evaluate};

/// A thread's time slice, in loop iterations. It is then watched for `WATCHED_ITERATIONS` more, and
/// spins if it returns to the same state. Otherwise it is preempted.
const TIME_SLICE: u32 = 1 << 16;
const WATCHED_ITERATIONS: u32 = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum State {
    New,
    Ready,
    /// Has paused in a wait.
    Waiting,
    /// Is at a barrier or a warp operation.
    Rendezvous,
    Returned,
    Stopped,
}

pub struct Thread {
    pub index: usize,
    pub state: State,
    pub position: usize,
    pub frame: Vec<u8>,
    pub unwritten: UnwrittenParts,
}

/// A thread's state at a loop's back edge.
struct Watch {
    position: usize,
    frame: Vec<u8>,
    changes: u64,
    iterations_left: u32,
}

impl Thread {
    pub fn new(index: usize) -> Self {
        Self {
            index,
            state: State::New,
            position: 0,
            frame: Vec::new(),
            unwritten: UnwrittenParts::default(),
        }
    }

    pub fn restart(&mut self) {
        self.position = 0;
        if !self.unwritten.is_empty() {
            self.unwritten = UnwrittenParts::default();
        }
    }

    #[inline]
    pub fn rendezvous(&self, bytecode: &Bytecode) -> Option<(Rendezvous, SiteId)> {
        match bytecode.ops[self.position].kind {
            OpKind::Rendezvous(rendezvous, site) if self.state == State::Rendezvous => {
                Some((rendezvous, site))
            }
            _ => None,
        }
    }

    pub fn run(&mut self, run: &mut Run<'_, '_>) {
        TIME_SLICE.write(&mut self.frame, FUEL);
        self.state = self.advance(run).unwrap_or(State::Stopped);
        run.events.yielded |= matches!(self.state, State::Ready | State::Waiting);
        run.iterations += u64::from(TIME_SLICE - u32::read(&self.frame, FUEL)) + 1;
    }

    fn advance(&mut self, run: &mut Run<'_, '_>) -> Result<State, Stopped> {
        let bytecode = run.bytecode;
        let mut watch = None;
        loop {
            self.position = match self.unwritten.is_empty() {
                true => steps::run(&bytecode.steps, &mut self.frame, self.position),
                false => self.run_with_unwritten_parts(run),
            };
            let op = &bytecode.ops[self.position];
            match op.kind {
                OpKind::Load(access) => run.load(self, op, access)?,
                OpKind::Store(access) => run.store(self, op, access)?,
                OpKind::Atomic {
                    operator,
                    ordering,
                    scalar,
                    access,
                } => run.atomic(self, op, (operator, ordering), scalar, access)?,
                OpKind::Rendezvous(
                    Rendezvous {
                        barrier: Some(line),
                        ..
                    },
                    _,
                ) if run.plan.dropped_barrier == Some(line) => {}
                OpKind::Rendezvous(..) => return Ok(State::Rendezvous),
                OpKind::Exit(_) => return Ok(State::Returned),
                OpKind::Pause(_) if run.has_stopped => return Err(Stopped),
                OpKind::Pause(_) => {
                    self.position += 1;
                    return Ok(State::Waiting);
                }
                OpKind::BackEdge(top, site) => {
                    if !self.watch(&mut watch, site, run)? {
                        return Ok(State::Ready);
                    }
                    self.position = top as usize;
                    continue;
                }
                OpKind::Checked(operator, scalar, site) => {
                    self.overflow(op, operator, scalar, site, run);
                }
                OpKind::Perturbed(operation, scalar) => {
                    let operands = op.inputs.map(|input| self.bits(input, scalar));
                    let bits = run.perturbed(operation, scalar, operands);
                    self.set_bits(op.output, scalar, bits);
                }
                OpKind::Choose(choice) => run.choose(self, op, choice),
                OpKind::Message {
                    stride,
                    sink,
                    message,
                    words,
                    site,
                } => {
                    let slots = (op.inputs[0]..).step_by(8).take(words as usize);
                    let words: Vec<_> = slots.map(|slot| u64::read(&self.frame, slot)).collect();
                    let element = stride.map(|stride| {
                        let first = Span {
                            pointer: Pointer(u64::read(&self.frame, op.inputs[1])),
                            size: stride.into(),
                        };
                        (first, words[1])
                    });
                    self.panic_or_print(sink, (message, words), element, site, run)?;
                }
                other => unreachable!("{other:?} needs only the frame"),
            }
            self.position += 1;
        }
    }

    pub fn bits(&self, slot: u32, scalar: Scalar) -> u64 {
        to_bits(&self.frame[slot as usize..][..scalar.size() as usize])
    }

    pub fn set_bits(&mut self, slot: u32, scalar: Scalar, bits: u64) {
        let bytes = &bits.to_le_bytes()[..scalar.size() as usize];
        self.frame[slot as usize..][..bytes.len()].copy_from_slice(bytes);
    }

    /// Tells whether to watch another iteration.
    #[cold]
    fn watch(
        &self,
        watch: &mut Option<Watch>,
        site: SiteId,
        run: &mut Run<'_, '_>,
    ) -> Result<bool, Stopped> {
        let Some(watch) = watch else {
            *watch = Some(Watch {
                position: self.position,
                frame: self.frame.clone(),
                changes: run.changes,
                iterations_left: WATCHED_ITERATIONS,
            });
            return Ok(true);
        };
        if (watch.position, watch.changes, &watch.frame)
            == (self.position, run.changes, &self.frame)
        {
            return Err(run.stop(Violation::Spin(run.actor(self.index, site))));
        }
        watch.iterations_left -= 1;
        Ok(watch.iterations_left > 0)
    }

    /// Reports it, and goes on with the wrapped result.
    #[cold]
    fn overflow(
        &mut self,
        op: &Op,
        operator: BinaryOp,
        scalar: Scalar,
        site: SiteId,
        run: &mut Run<'_, '_>,
    ) {
        let right = match operator {
            BinaryOp::ShiftLeft | BinaryOp::ShiftRight => Scalar::U64,
            _ => scalar,
        };
        let operands = [
            self.bits(op.inputs[0], scalar),
            self.bits(op.inputs[1], right),
        ];
        run.report(Violation::Overflow {
            actor: run.actor(self.index, site),
            operator,
            scalar,
            operands,
        });
        let wrapped = evaluate::binary(operator, scalar, operands[0], operands[1]);
        self.set_bits(op.output, scalar, wrapped);
    }

    #[cold]
    fn panic_or_print(
        &self,
        sink: MessageSink,
        message: (MessageId, Vec<u64>),
        element: Option<(Span, u64)>,
        site: SiteId,
        run: &mut Run<'_, '_>,
    ) -> Result<(), Stopped> {
        let actor = run.actor(self.index, site);
        let text = || run.job.module()[message.0].render(&message.1);
        run.events.printed |= matches!(sink, MessageSink::Stdout | MessageSink::Stderr);
        match sink {
            MessageSink::Panic => {
                return Err(run.stop(Violation::Panic {
                    element,
                    actor,
                    message,
                }));
            }
            MessageSink::Precondition => {
                return Err(run.stop(Violation::Precondition {
                    element,
                    actor,
                    message,
                }));
            }
            MessageSink::Stdout if run.plan.prints => print!("{}", text()),
            MessageSink::Stderr if run.plan.prints => eprint!("{}", text()),
            MessageSink::Stdout | MessageSink::Stderr => {}
        }
        Ok(())
    }
}
