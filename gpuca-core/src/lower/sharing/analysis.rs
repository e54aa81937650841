//! An abstract interpreter. It runs the kernel on taint in place of values, through all branches
//! and calls and to a fixed point of each loop, and records what each effect depends on.

use super::{
    accumulators::Sources,
    calls::{Call, Calls, ITEMS, RANGE, ROUNDS, Shares, is_next},
    effects::{Effect, Kind},
    taint::*,
    values::{Leaf, State, TAG, Value, roots},
};
use gpuca_ir::{Function, Label, LocalId, LocationId, Origin, Role, Stmt, StmtKind};
use std::{cell::Cell, collections::HashMap, mem, ptr};

/// After this many statements the analysis gives up.
const MAX_STEPS: u32 = 200_000;
/// The variable in which a frame keeps the function's result.
const RESULT: LocalId = LocalId(u32::MAX);

/// A statement in its calling context: the number of the call chain, and the statement.
type Site = (usize, *const Stmt);

pub struct Frame {
    chain: usize,
    /// The control dependence of the current statement within this call.
    pub control: Taint,
    /// The function is the author's and not a `next`, so a loop here consumes a whole share.
    takes_whole_shares: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum JumpTarget {
    After(Label),
    NextIteration(Label),
    Caller,
}

/// A jump that has been taken, and whose target the interpreter has yet to reach.
struct Jump {
    to: JumpTarget,
    state: State,
    control: Taint,
}

pub struct Analysis<'a> {
    pub calls: &'a Calls<'a>,
    pub state: State,
    pub frames: Vec<Frame>,
    jumps: Vec<Jump>,
    chains: HashMap<Site, usize>,
    /// The last fixed point of each loop. Starting from it keeps nested loops from taking
    /// exponential time.
    heads: HashMap<Site, (State, Taint)>,
    /// The kinds of share that the enclosing loops iterate over.
    pub shares: Shares,
    /// The depth of loop nesting, and how many of those loops iterate over a share.
    pub loops: u32,
    pub iteration: u32,
    site: Site,
    /// The last line of the author's code that was reached.
    line: LocationId,
    /// Taint only grows, so the last visit of a site subsumes the earlier ones.
    effects: HashMap<Site, Effect>,
    /// What branches and checks depend on.
    pub tested: Taint,
    /// The fields of a reduction's operands that its operator has combined or compared with a field
    /// of the other operand.
    pub combined_fields: Cell<Sources>,
    steps: u32,
}

/// The kernel's effects, and the taint of all its conditions. `None` if it is too large to analyse.
pub fn analyse(calls: &Calls<'_>) -> Option<(Vec<Effect>, Taint)> {
    let entry = calls.module.entry();
    let mut analysis = Analysis {
        calls,
        state: State::default(),
        frames: Vec::new(),
        jumps: Vec::new(),
        chains: HashMap::new(),
        heads: HashMap::new(),
        shares: 0,
        loops: 0,
        iteration: 0,
        site: (0, ptr::null()),
        line: entry.location,
        effects: HashMap::new(),
        tested: 0,
        combined_fields: Cell::default(),
        steps: 0,
    };
    analysis.state.active = ALL_THREADS;
    let argument = Value::from(Leaf::pointing_to(roots::OUTSIDE, 0));
    analysis.run(entry, vec![argument; entry.parameter_count], true);
    (analysis.steps <= MAX_STEPS)
        .then(|| (analysis.effects.into_values().collect(), analysis.tested))
}

impl Analysis<'_> {
    fn frame(&mut self) -> &mut Frame {
        self.frames.last_mut().expect("a function is running")
    }

    /// The control dependence of the current statement, from the frame at this depth inwards.
    pub fn control_since(&self, depth: usize) -> Taint {
        (self.frames.iter().skip(depth)).fold(0, |all, frame| all | frame.control)
    }

    pub fn note(&mut self, kind: Kind, value: Taint) {
        self.note_at(kind, value, 0, false);
    }

    pub fn note_at(&mut self, kind: Kind, value: Taint, address: Taint, is_in_buffer: bool) {
        let effect = Effect {
            kind,
            value: computed(value),
            address,
            control: self.control_since(0),
            active: self.state.active,
            shares: self.shares,
            is_in_buffer,
            line: self.line,
        };
        // A pointer with several targets has one effect on each.
        if is_in_buffer
            || !self
                .effects
                .get(&self.site)
                .is_some_and(|old| old.is_in_buffer)
        {
            self.effects.insert(self.site, effect);
        }
    }

    fn run(&mut self, function: &Function, arguments: Vec<Value>, is_user_code: bool) -> Value {
        let count = self.chains.len();
        let frame = Frame {
            chain: *self.chains.entry(self.site).or_insert(count),
            control: 0,
            takes_whole_shares: is_user_code && !is_next(function),
        };
        self.frames.push(frame);
        for (local, argument) in (0..).map(LocalId).zip(arguments) {
            self.set(local, argument);
        }
        let first = self.jumps.len();
        self.list(&function.body, 0, is_user_code);
        self.land(first, JumpTarget::Caller);
        let path = self.variable(RESULT).path;
        let result = self.state.memory.get(&path);
        *self.state.memory.get_mut(&path[..1]) = Value::default();
        self.frames.pop();
        result
    }

    /// Runs a function on abstract arguments, as if in an iteration over a range.
    pub fn run_as_iteration(&mut self, function: &Function, arguments: Vec<Value>) -> Value {
        let outer = (self.site, self.line, self.shares);
        self.shares = RANGE;
        let result = self.run(function, arguments, false);
        (self.site, self.line, self.shares) = outer;
        result
    }

    /// Runs the statements under a further condition.
    fn list(&mut self, list: &[Stmt], condition: Taint, is_user_code: bool) {
        let (outer, first) = (self.frame().control, self.jumps.len());
        self.frame().control |= condition;
        for statement in list {
            self.steps += 1;
            if self.state.active == 0 || self.steps > MAX_STEPS {
                break;
            }
            if is_user_code {
                self.line = statement.location;
            }
            self.site = (self.frame().chain, statement);
            self.statement(statement, is_user_code);
            // The rest runs only where no jump was taken.
            self.frame().control |= self.merge_jumps(first);
        }
        self.frame().control = outer;
    }

    fn statement(&mut self, statement: &Stmt, is_user_code: bool) {
        let first = self.jumps.len();
        match &statement.kind {
            StmtKind::Assign(place, value) => {
                let value = self.value(value);
                self.assign(place, value);
            }
            StmtKind::Call { .. } => {
                let calls = self.calls;
                let call = calls.call(statement).expect("it is a call");
                let mut result = self.call(call);
                if call.is_next() && self.frame().takes_whole_shares {
                    // An adapter such as `filter` branches on items, but its `None` still means
                    // only that the share is exhausted.
                    let is_share = calls.shares_taken_by(call.callee) != 0;
                    let tag = result.get_mut(&[TAG]);
                    tag.change(&|leaf| leaf.taint &= !when(is_share, INDEX));
                }
                self.set(call.result, result);
            }
            StmtKind::Sync {
                result,
                operation,
                operands,
            } => {
                let value = self.sync(*operation, operands);
                self.set(*result, value.into());
            }
            StmtKind::If {
                condition,
                then,
                otherwise,
            } => {
                let Leaf { taint, truth, .. } = self.value(condition).whole();
                let taint = computed(taint) & !NO_INDEX;
                let taint = taint | when(taint & (ROW | GRID) == ROW, ROW_LIMIT);
                self.tested |= taint;
                let (before, mut after) = (self.state.clone(), State::default());
                for (list, active, holds) in [(otherwise, truth[0], false), (then, truth[1], true)]
                {
                    self.state = before.clone();
                    // A value that was never written may go either way.
                    self.state.active &= if truth == [0; 2] { ALL_THREADS } else { active };
                    self.assume(condition, holds);
                    self.list(list, taint, is_user_code);
                    after.join(&self.state);
                }
                self.state = after;
            }
            StmtKind::Loop {
                label, body, step, ..
            } => self.repeat(*label, body, step, is_user_code),
            StmtKind::Block { label, body } => {
                self.list(body, 0, is_user_code);
                self.land(first, JumpTarget::After(*label));
            }
            StmtKind::Break(label) => self.jump(JumpTarget::After(*label)),
            StmtKind::Continue(label) => self.jump(JumpTarget::NextIteration(*label)),
            StmtKind::Return(value) => {
                let value = self.value(value);
                self.set(RESULT, value);
                self.jump(JumpTarget::Caller);
            }
            StmtKind::Check { condition, .. } => {
                let Leaf { taint, truth, .. } = self.value(condition).whole();
                self.tested |= computed(taint);
                if truth[0] != 0 && truth[1] == 0 {
                    self.state.active = 0;
                }
            }
            StmtKind::Print { report, .. } => {
                let taint = self.taint_of(&report.words);
                self.note_at(Kind::Log, taint, 0, true);
            }
        }
    }

    fn jump(&mut self, to: JumpTarget) {
        let (state, control) = (mem::take(&mut self.state), self.frame().control);
        self.jumps.push(Jump { to, state, control });
    }

    /// Merges the jumps from `first` on that have the same target. Gives their control dependence.
    fn merge_jumps(&mut self, first: usize) -> Taint {
        let mut control = 0;
        for jump in self.jumps.split_off(first) {
            control |= jump.control;
            match self.jumps[first..].iter_mut().find(|one| one.to == jump.to) {
                Some(same) => {
                    same.state.join(&jump.state);
                    same.control |= jump.control;
                }
                None => self.jumps.push(jump),
            }
        }
        control
    }

    fn land(&mut self, first: usize, here: JumpTarget) {
        for jump in self.jumps.extract_if(first.., |jump| jump.to == here) {
            self.state.join(&jump.state);
        }
    }

    fn repeat(&mut self, label: Label, body: &[Stmt], step: &[Stmt], is_user_code: bool) {
        let (site, first) = (self.site, self.jumps.len());
        let (outer, line) = (self.frame().control, self.line);
        let shares = self.calls.shares_of_loop(body);
        let is_whole = self.start_shares(shares);
        self.loops += 1;
        self.iteration += u32::from(shares != 0);
        let (iteration, kinds) = (self.iteration, self.shares | shares);

        let (mut head, mut loop_control) = self.heads.remove(&site).unwrap_or_default();
        head.join(&self.state);
        loop {
            self.jumps.truncate(first);
            self.state = head.clone();
            self.list(body, loop_control, is_user_code);
            self.land(first, JumpTarget::NextIteration(label));
            let known = loop_control;
            loop_control |= self.merge_jumps(first);
            loop_control |= when(loop_control & GRID != 0, STRIDE);
            self.list(step, loop_control, is_user_code);
            if shares != 0 {
                self.end_iteration(kinds);
            }
            if !head.join(&self.state) && loop_control == known || self.steps > MAX_STEPS {
                break;
            }
        }
        self.heads.insert(site, (head, loop_control));

        self.loops -= 1;
        let ends_early = is_whole && loop_control & !outer & INDEX != 0;
        if ends_early {
            (self.site, self.line) = ((usize::MAX - site.0, site.1), line);
            self.note(Kind::Leave(kinds), 0);
        }
        if shares != 0 {
            self.iteration -= 1;
            for jump in &mut self.jumps[first..] {
                let memory = &mut jump.state.memory;
                memory.change(&|leaf| leaf.iteration = leaf.iteration.min(iteration - 1));
                if is_whole {
                    let partial = when(ends_early, ACCUMULATED);
                    memory.change(&|leaf| leaf.taint = after(kinds, leaf.taint) & !partial);
                    jump.control = after(kinds, jump.control);
                }
            }
        }
        if is_whole {
            self.shares = 0;
        }
        self.state = State::default();
        self.land(first, JumpTarget::After(label));
    }

    /// Marks what this iteration has written as loop-carried.
    fn end_iteration(&mut self, shares: Shares) {
        let iteration = self.iteration;
        let is_written = |leaf: &Leaf| leaf.iteration >= iteration;
        for variable in self.state.memory.paths(3, &is_written) {
            let value = self.state.memory.get_mut(&variable);
            let own = carrier(variable[0] as usize * 5 + variable[2] as usize);
            value.change(&|leaf| {
                if is_written(leaf) {
                    leaf.taint = carried(shares, leaf.taint, own);
                }
            });
        }
    }

    /// Records that iteration over these shares begins. Gives whether it is the outermost such.
    fn start_shares(&mut self, shares: Shares) -> bool {
        if shares == 0 || !self.frame().takes_whole_shares {
            return false;
        }
        self.note(Kind::Start(shares), 0);
        let is_outermost = self.shares == 0;
        if is_outermost {
            self.shares = shares;
        }
        is_outermost
    }

    fn call(&mut self, call: Call<'_>) -> Value {
        let arguments = Vec::from_iter(call.arguments.iter().map(|one| self.value(one)));
        if let Some(result) = self.primitive(call, &arguments) {
            return result;
        }
        if self.calls.is_arithmetic(call.callee) {
            let operands = Vec::from_iter(arguments.iter().map(Value::whole));
            let taint = (operands.iter()).fold(0, |all, one| all | one.taint);
            // It may be a reduction's operator, as `wrapping_add` is, or give its identity.
            let is_short = self.calls.is_short(call.callee);
            let is_entered = taint & (THREAD_INDEX | BLOCK_INDEX | FIRST) != 0
                || taint & CARRIED != 0 && (is_short || call.origin == Origin::Author)
                || is_short && operands.iter().all(|one| one.accumulator.is_zero_or_one());
            if !is_entered {
                // It may check its arguments.
                self.tested |= taint;
                let mut result = Leaf::pointing_to(roots::OUTSIDE, taint);
                result.accumulator = self.any_function(&Vec::from_iter(&operands)).accumulator;
                return result.into();
            }
        }
        let consumes = call.origin == Origin::Iterators && !call.is_next();
        let shares = self.calls.shares_taken_by(call.callee);
        let is_whole = consumes && self.start_shares(shares);
        let callee = &self.calls.module[call.callee];
        let mut result = self.run(callee, arguments, call.origin == Origin::Author);
        if is_whole {
            self.shares = 0;
            self.state
                .memory
                .change(&|leaf| leaf.taint = after(shares, leaf.taint));
            result.change(&|leaf| leaf.taint = after(shares, leaf.taint));
        }
        if call.role == Some(Role::GlobalIndex3d) {
            result.change(&|leaf| leaf.taint |= AXIS);
        }
        result
    }
}

/// The taint of the carrier `own` in the iteration after the one that wrote it.
fn carried(shares: Shares, taint: Taint, own: Taint) -> Taint {
    let age = match shares == ROUNDS && taint & (ROUND | ITERATION) == ROUND {
        true => RUNNING | when(taint & own != 0, ACCUMULATED),
        false => of_earlier_iteration(shares, taint) | (taint & CARRIERS & !own) << FEEDER_SHIFT,
    };
    taint & !(CARRIERS | INDEX) | own | age
}

/// The taint after a loop over a share. What depended on the current iteration now depends on the
/// thread's last one, and a sum over all rounds no longer depends on any one of them.
fn after(shares: Shares, taint: Taint) -> Taint {
    let is_of_last_iteration = taint & ITERATION != 0 || taint & (RUNNING | ACCUMULATED) == RUNNING;
    let past = match () {
        () if is_of_last_iteration => taint | of_earlier_iteration(shares, taint),
        () if taint & CARRIED == 0 => taint & !(ACCUMULATED | CARRIERS),
        () => taint,
    };
    past & !(ITERATION | INDEX | ROUND | RUNNING)
}

fn of_earlier_iteration(shares: Shares, taint: Taint) -> Taint {
    CARRIED | when(shares & ITEMS != 0 && taint & SCRATCH == 0, CARRIED_ITEM)
}
