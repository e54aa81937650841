//! Proves from the IR that a launch overwrites every element of an output before it reads that
//! element. Such a launch clears the output's poison.
//!
//! It is an abstract interpretation of one arbitrary thread. In a grid-stride loop a thread owns
//! the elements `thread + k * stride`, and those of all threads are the whole buffer. So it is
//! enough that the thread assigns its own in order and whole, reads only the last that it has
//! assigned, and cannot return while it has another. A path that faults does not matter, since the
//! launch's outputs are then poisoned anyway.
//!
//! It recognises index arithmetic, not particular iterators, and answers `false` for whatever it
//! cannot follow. It runs only when an output is poisoned, for each such launch, and so may use the
//! launch's own lengths.

mod expressions;
mod value;

use crate::{
    Argument,
    backend::{Extent, LoweredKernel},
    operation::Shape,
};
use gpuca_ir::{
    Function, Label, LocalId, Module, ParameterKind, Role, Stmt, StmtKind, TypeId, TypeKind, Width,
    walk,
};
use std::{mem, thread};
use value::{Number, Value};

/// The work after which it gives up, in statements and copied locals.
const FUEL: usize = 4_000_000;
/// The most fuel for a call that gets no tracked pointer, so that only its result matters.
const PURE_CALL_FUEL: usize = 5_000;
/// The deepest nesting of statements and expressions together.
const MAX_DEPTH: usize = 4096;
/// A level takes under 8 KiB in a debug build. The caller's stack may have little to spare.
const STACK_BYTES: usize = MAX_DEPTH * (16 << 10);

/// Whether the launch overwrites all `len` elements of the argument at `index` without reading
/// their old values.
pub(crate) fn overwrites_unread(
    kernel: &LoweredKernel,
    shape: &Shape,
    arguments: &[Argument<'_>],
    index: usize,
    len: usize,
) -> bool {
    let (len, runs) = (len as u64, shape.runs.len() as u64);
    let (share, run) = match kernel.descriptor.parameters[index].kind {
        ParameterKind::Items if runs > 1 => (len / runs, Number::RUN),
        ParameterKind::Items | ParameterKind::Scatter => (len, Number::constant(0)),
        _ => return false,
    };
    let least_threads = match (shape.extent, kernel.descriptor.width) {
        (Extent::Blocks(blocks), Width::Exact(threads)) => {
            blocks.into_iter().chain(threads).map(u64::from).product()
        }
        _ => 1,
    };
    let mut analysis = Analysis {
        module: &kernel.module,
        len,
        share,
        next_element: Number::NEXT.plus(run, share),
        has_one_iteration: least_threads >= share,
        run_index: Number::constant(shape.runs.start.into()).plus(Number::RUN, (runs > 1).into()),
        fuel: FUEL,
        depth: 0,
    };

    let mut values = Vec::new();
    for (position, (argument, slot)) in arguments.iter().zip(&kernel.parameters).enumerate() {
        let mut bytes = vec![0; slot.size];
        argument.bound().pack(&kernel.module, slot.ty, &mut bytes);
        values.push(decode(&kernel.module, slot.ty, &bytes, position == index));
    }
    let holds = |has_more| {
        let start = Thread {
            has_more,
            iteration: Some(0),
            stack: Vec::new(),
        };
        let ends = analysis.enter(kernel.module.entry(), values.clone(), start);
        ends.is_some_and(|ends| ends.iter().all(|(end, _)| !end.has_more))
    };
    thread::scope(|scope| {
        // Threads that have no element must not read any either.
        let work = || [true, false].into_iter().all(holds);
        let worker = thread::Builder::new().stack_size(STACK_BYTES);
        let worker = worker.spawn_scoped(scope, work);
        worker.is_ok_and(|worker| worker.join().is_ok_and(|holds| holds))
    })
}

/// Decodes an argument from its packed bytes. The only pointer in `Items` and `Scatter` is the
/// buffer's start.
fn decode(module: &Module, ty: TypeId, bytes: &[u8], is_the_buffer: bool) -> Value {
    match &module[ty].kind {
        TypeKind::Scalar(scalar) if !scalar.is_float() => {
            let bytes = bytes[..scalar.size() as usize].iter();
            Value::constant(bytes.rfold(0, |bits, &byte| bits << 8 | u64::from(byte)))
        }
        TypeKind::Pointer(_) if is_the_buffer => Value::Element {
            index: Number::constant(0),
            is_whole: true,
        },
        TypeKind::Struct(fields) => {
            let parts = fields.iter().map(|field| {
                let bytes = &bytes[field.offset as usize..];
                decode(module, field.ty, bytes, is_the_buffer)
            });
            Value::Parts(0, parts.collect())
        }
        _ => Value::Unknown,
    }
}

/// The abstract state of the thread at one point in the code.
#[derive(Clone, PartialEq)]
struct Thread {
    /// Whether it has an element left to write.
    has_more: bool,
    /// How many elements it has written. If this is known, it has been substituted into every
    /// value.
    iteration: Option<u64>,
    /// The result and the locals of each call that it is in.
    stack: Vec<Value>,
}

/// The states that reach a point in the code: at most one with elements left, and one without.
/// Merging those two would lose whether an iterator's `next` gave `Some`.
type Paths = Vec<Thread>;

fn merge(paths: &mut Paths, more: impl IntoIterator<Item = Thread>) {
    for new in more {
        let Some(old) = paths.iter_mut().find(|old| old.has_more == new.has_more) else {
            paths.push(new);
            continue;
        };
        let iterations = [old.iteration, new.iteration];
        for (value, other) in old.stack.iter_mut().zip(&new.stack) {
            *value = value.join(other, iterations);
        }
        old.iteration = old.iteration.filter(|_| old.iteration == new.iteration);
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Jump {
    Break(Label),
    Continue(Label),
    Return,
}

/// One call.
struct Frame {
    /// The slot of its first local. Its result is in the one before.
    base: usize,
    /// The states at each `break`, `continue` and `return` whose target has not been reached yet.
    jumps: Vec<(Jump, Thread)>,
}

impl Frame {
    fn slot(&self, local: LocalId) -> usize {
        self.base + local.0 as usize
    }

    fn land(&mut self, jump: Jump, mut paths: Paths) -> Paths {
        let landing = self.jumps.extract_if(.., |(other, _)| *other == jump);
        merge(&mut paths, landing.map(|(_, thread)| thread));
        paths
    }
}

/// Its methods give `None` to give up.
struct Analysis<'a> {
    module: &'a Module,
    len: u64,
    /// How many elements the threads of one run share.
    share: u64,
    /// The index in the buffer that the thread must write next.
    next_element: Number,
    /// Whether no thread has a second element.
    has_one_iteration: bool,
    run_index: Number,
    fuel: usize,
    depth: usize,
}

impl Analysis<'_> {
    fn spend(&mut self, fuel: usize) -> Option<()> {
        self.fuel = self.fuel.checked_sub(fuel)?;
        Some(())
    }

    fn deeper<R>(&mut self, work: impl FnOnce(&mut Self) -> Option<R>) -> Option<R> {
        if self.depth == MAX_DEPTH {
            return None;
        }
        self.depth += 1;
        let outcome = work(self);
        self.depth -= 1;
        outcome
    }

    /// Each way in which the function returns, with its result.
    fn enter(
        &mut self,
        function: &Function,
        arguments: Vec<Value>,
        mut thread: Thread,
    ) -> Option<Vec<(Thread, Value)>> {
        self.spend(function.locals.len())?;
        let base = thread.stack.len() + 1;
        thread.stack.push(Value::Unknown);
        thread.stack.extend(arguments);
        (thread.stack).resize(base + function.locals.len(), Value::Unset);
        let jumps = Vec::new();
        let mut frame = Frame { base, jumps };
        let ends = self.list(&function.body, vec![thread], &mut frame)?;
        let ends = frame.land(Jump::Return, ends).into_iter().map(|mut end| {
            end.stack.truncate(base);
            end.stack.pop().map(|result| (end, result))
        });
        ends.collect()
    }

    fn list(&mut self, list: &[Stmt], mut paths: Paths, frame: &mut Frame) -> Option<Paths> {
        self.deeper(|this| {
            for statement in list {
                for thread in mem::take(&mut paths) {
                    this.spend(1)?;
                    merge(&mut paths, this.statement(statement, thread, frame)?);
                }
            }
            Some(paths)
        })
    }

    fn statement(&mut self, stmt: &Stmt, mut thread: Thread, frame: &mut Frame) -> Option<Paths> {
        let jump = match &stmt.kind {
            StmtKind::Assign(place, value) => return self.assign(place, value, thread, frame),
            StmtKind::Call { .. } => return self.call(stmt, thread, frame),
            StmtKind::Sync { .. } | StmtKind::Print { .. } => {
                return self.inspect(stmt, thread, frame);
            }
            StmtKind::Check { condition, .. } => {
                let faults = self.value(condition, &thread, frame)?.as_constant() == Some(0);
                return Some(Vec::from_iter((!faults).then_some(thread)));
            }
            StmtKind::If {
                condition,
                then,
                otherwise,
            } => {
                if let Some(holds) = self.value(condition, &thread, frame)?.as_constant() {
                    let taken = if holds == 0 { otherwise } else { then };
                    return self.list(taken, vec![thread], frame);
                }
                self.spend(thread.stack.len())?;
                let mut paths = self.list(then, vec![thread.clone()], frame)?;
                merge(&mut paths, self.list(otherwise, vec![thread], frame)?);
                return Some(paths);
            }
            StmtKind::Loop {
                label, body, step, ..
            } => return self.repeat(*label, [body, step], thread, frame),
            StmtKind::Block { label, body } => {
                let ends = self.list(body, vec![thread], frame)?;
                return Some(frame.land(Jump::Break(*label), ends));
            }
            StmtKind::Break(label) => Jump::Break(*label),
            StmtKind::Continue(label) => Jump::Continue(*label),
            StmtKind::Return(value) => {
                thread.stack[frame.base - 1] = self.value(value, &thread, frame)?;
                Jump::Return
            }
        };
        frame.jumps.push((jump, thread));
        Some(Vec::new())
    }

    /// Iterates a loop to a fixed point. Only the last pass's jumps count, since their states
    /// subsume the earlier ones.
    fn repeat(
        &mut self,
        label: Label,
        [body, step]: [&[Stmt]; 2],
        thread: Thread,
        frame: &mut Frame,
    ) -> Option<Paths> {
        let (locals, earlier_jumps) = (thread.stack.len(), frame.jumps.len());
        let mut head = vec![thread];
        loop {
            self.spend(locals)?;
            frame.jumps.truncate(earlier_jumps);
            let ends = self.list(body, head.clone(), frame)?;
            let ends = frame.land(Jump::Continue(label), ends);
            let mut next = head.clone();
            merge(&mut next, self.list(step, ends, frame)?);
            if next == head {
                return Some(frame.land(Jump::Break(label), Vec::new()));
            }
            head = next;
        }
    }

    /// Checks a statement that must not write the buffer: a barrier, a collective, a print, or an
    /// atomic on other memory.
    fn inspect(&mut self, stmt: &Stmt, mut thread: Thread, frame: &Frame) -> Option<Paths> {
        let mut is_harmless = true;
        walk::expressions(stmt, &mut |operand| {
            is_harmless &= self.value(operand, &thread, frame).is_some();
        });
        if let StmtKind::Sync {
            result,
            operation,
            operands,
        } = &stmt.kind
        {
            if operation.info().accesses_memory {
                is_harmless &= self.value(&operands[0], &thread, frame)? == Value::Unknown;
            }
            thread.stack[frame.slot(*result)] = Value::Unknown;
        }
        is_harmless.then(|| vec![thread])
    }

    fn call(&mut self, stmt: &Stmt, thread: Thread, frame: &Frame) -> Option<Paths> {
        let StmtKind::Call {
            result,
            function,
            arguments,
        } = &stmt.kind
        else {
            return None;
        };
        let function = &self.module[*function];
        let arguments = arguments.iter();
        let arguments = arguments.map(|argument| self.value(argument, &thread, frame));
        let arguments = arguments.collect::<Option<Vec<_>>>()?;
        let ends = if let Some(position) = position(function) {
            vec![(thread, Value::Number(position))]
        } else if arguments.iter().any(Value::is_tracked) {
            self.enter(function, arguments, thread)?
        } else {
            let value = self.pure_result(function, arguments, &thread);
            Vec::from_iter(value.map(|value| (thread, value)))
        };
        let ends = ends.into_iter().map(|(mut end, value)| {
            end.stack[frame.slot(*result)] = value;
            end
        });
        Some(ends.collect())
    }

    /// `None` if the call never returns.
    fn pure_result(
        &mut self,
        function: &Function,
        arguments: Vec<Value>,
        thread: &Thread,
    ) -> Option<Value> {
        let stack = Vec::new();
        let kept = self.fuel.saturating_sub(PURE_CALL_FUEL);
        self.fuel -= kept;
        let ends = self.enter(function, arguments, Thread { stack, ..*thread });
        self.fuel += kept;
        match ends {
            Some(mut ends) => ends.pop().map(|(_, result)| result),
            None => Some(Value::Unknown),
        }
    }
}

/// The result of a function that gives the start or the stride of a grid-stride loop.
fn position(function: &Function) -> Option<Number> {
    match function.role? {
        Role::ThreadInGrid | Role::GlobalIndex => Some(Number::THREAD),
        Role::GridThreads => Some(Number::STRIDE),
        _ => None,
    }
}
