//! Runs one thread until it needs another.

use super::{Run, Stopped, unwritten::UnwrittenParts};
use crate::{
    frame::{FUEL, Stored, to_bits},
    mistake::{Mistake, Span},
    pointer::Pointer,
    program::{Meeting, Op, OpKind, Program, SiteId, Speech},
    steps,
};
use gpuca_ir::{BinaryOp, MessageId, Scalar, evaluate};

/// After this many turns of loops, a thread is watched for `WATCHED_TURNS` more, to see whether it
/// comes back to the same state. Then the others get their turn.
const TURNS_AT_A_TIME: u32 = 1 << 16;
const WATCHED_TURNS: u32 = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum State {
    New,
    Ready,
    /// Has paused in a wait.
    Waiting,
    /// Is at a barrier or a warp operation.
    Meeting,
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

/// A thread's state at a turn of a loop.
struct Watch {
    position: usize,
    frame: Vec<u8>,
    changes: u64,
    turns_left: u32,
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
    pub fn meeting(&self, program: &Program) -> Option<(Meeting, SiteId)> {
        match program.ops[self.position].kind {
            OpKind::Meet(meeting, site) if self.state == State::Meeting => Some((meeting, site)),
            _ => None,
        }
    }

    pub fn run(&mut self, run: &mut Run<'_, '_>) {
        TURNS_AT_A_TIME.write(&mut self.frame, FUEL);
        self.state = self.advance(run).unwrap_or(State::Stopped);
        run.events.yielded |= matches!(self.state, State::Ready | State::Waiting);
        run.turns += u64::from(TURNS_AT_A_TIME - u32::read(&self.frame, FUEL)) + 1;
    }

    fn advance(&mut self, run: &mut Run<'_, '_>) -> Result<State, Stopped> {
        let program = run.program;
        let mut watch = None;
        loop {
            self.position = match self.unwritten.is_empty() {
                true => steps::run(&program.steps, &mut self.frame, self.position),
                false => self.run_with_unwritten_parts(run),
            };
            let op = &program.ops[self.position];
            match op.kind {
                OpKind::Load(access) => run.load(self, op, access)?,
                OpKind::Store(access) => run.store(self, op, access)?,
                OpKind::Atomic {
                    operator,
                    ordering,
                    scalar,
                    access,
                } => run.atomic(self, op, (operator, ordering), scalar, access)?,
                OpKind::Meet(Meeting::Barrier(author) | Meeting::WarpBarrier(author), _)
                    if run.plan.dropped_barrier == Some(author) => {}
                OpKind::Meet(..) => return Ok(State::Meeting),
                OpKind::Exit(_) => return Ok(State::Returned),
                OpKind::Pause(_) if run.has_stopped => return Err(Stopped),
                OpKind::Pause(_) => {
                    self.position += 1;
                    return Ok(State::Waiting);
                }
                OpKind::Turn(top, site) => {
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
                OpKind::Say {
                    stride,
                    speech,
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
                    self.say(speech, (message, words), element, site, run)?;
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

    /// Tells whether to watch another turn.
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
                turns_left: WATCHED_TURNS,
            });
            return Ok(true);
        };
        if (watch.position, watch.changes, &watch.frame)
            == (self.position, run.changes, &self.frame)
        {
            return Err(run.stop(Mistake::Spin(run.actor(self.index, site))));
        }
        watch.turns_left -= 1;
        Ok(watch.turns_left > 0)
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
        run.report(Mistake::Overflow {
            actor: run.actor(self.index, site),
            operator,
            scalar,
            operands,
        });
        let wrapped = evaluate::binary(operator, scalar, operands[0], operands[1]);
        self.set_bits(op.output, scalar, wrapped);
    }

    #[cold]
    fn say(
        &self,
        speech: Speech,
        message: (MessageId, Vec<u64>),
        element: Option<(Span, u64)>,
        site: SiteId,
        run: &mut Run<'_, '_>,
    ) -> Result<(), Stopped> {
        let actor = run.actor(self.index, site);
        let text = || run.job.module()[message.0].render(&message.1);
        run.events.printed |= matches!(speech, Speech::Stdout | Speech::Stderr);
        match speech {
            Speech::Panic => {
                return Err(run.stop(Mistake::Panic {
                    element,
                    actor,
                    message,
                }));
            }
            Speech::BrokenPromise => {
                return Err(run.stop(Mistake::BrokenPromise {
                    element,
                    actor,
                    message,
                }));
            }
            Speech::Stdout if run.plan.prints => print!("{}", text()),
            Speech::Stderr if run.plan.prints => eprint!("{}", text()),
            Speech::Stdout | Speech::Stderr => {}
        }
        Ok(())
    }
}
