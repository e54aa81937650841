//! Runs the kernel on marks in place of values, through all branches, calls and turns of its
//! loops, and notes what each of its effects depends on.

use super::{
    calls::{Call, Calls, ITEMS, RANGE, ROUNDS, Shares, is_next},
    marks::*,
    totals::Sources,
    values::{Leaf, State, TAG, Value, roots},
    verdict::{Effect, Kind},
};
use gpuca_ir::{Function, Label, LocalId, LocationId, Origin, Role, Stmt, StmtKind};
use std::{cell::Cell, collections::HashMap, mem, ptr};

/// The statements that are run before the kernel counts as too large to follow.
const MOST_STEPS: u32 = 200_000;
/// The variable in which a frame keeps the function's result.
const RESULT: LocalId = LocalId(u32::MAX);

/// A statement, and the number of the chain of calls that has led to it.
type Site = (usize, *const Stmt);

pub struct Frame {
    chain: usize,
    /// What decides whether the function gets here, once it has been called.
    pub control: Marks,
    /// It is the author's, and no iterator's `next`, so a loop over a share here takes all of it.
    takes_whole_shares: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Landing {
    After(Label),
    NextTurn(Label),
    Caller,
}

/// One that is under way.
struct Jump {
    to: Landing,
    state: State,
    control: Marks,
}

pub struct Flow<'a> {
    pub calls: &'a Calls<'a>,
    pub state: State,
    pub frames: Vec<Frame>,
    jumps: Vec<Jump>,
    chains: HashMap<Site, usize>,
    /// Where each loop got to last time, which keeps nested loops from taking exponential time.
    heads: HashMap<Site, (State, Marks)>,
    /// The kinds of share that the thread is going through.
    pub shares: Shares,
    /// How many loops are open, and how many of them go through a share.
    pub loops: u32,
    pub turn: u32,
    site: Site,
    /// The last line of the author's.
    line: LocationId,
    /// Marks only grow, so the last visit of a site counts.
    effects: HashMap<Site, Effect>,
    /// What branches and checks depend on.
    pub tested: Marks,
    /// The fields of a reduction's left operand that its operator has brought together with the right's.
    pub met: Cell<Sources>,
    steps: u32,
}

/// The kernel's effects, and what it tests. `None` if it is too large to follow.
pub fn follow(calls: &Calls<'_>) -> Option<(Vec<Effect>, Marks)> {
    let entry = calls.module.entry();
    let mut flow = Flow {
        calls,
        state: State::default(),
        frames: Vec::new(),
        jumps: Vec::new(),
        chains: HashMap::new(),
        heads: HashMap::new(),
        shares: 0,
        loops: 0,
        turn: 0,
        site: (0, ptr::null()),
        line: entry.location,
        effects: HashMap::new(),
        tested: 0,
        met: Cell::default(),
        steps: 0,
    };
    flow.state.who = ALL_THREADS;
    let argument = Value::from(Leaf::pointing_to(roots::OUTSIDE, 0));
    flow.run(entry, vec![argument; entry.parameter_count], true);
    (flow.steps <= MOST_STEPS).then(|| (flow.effects.into_values().collect(), flow.tested))
}

impl Flow<'_> {
    fn frame(&mut self) -> &mut Frame {
        self.frames.last_mut().expect("a function is running")
    }

    /// What decides whether the frame at this depth gets here.
    pub fn control_since(&self, depth: usize) -> Marks {
        (self.frames.iter().skip(depth)).fold(0, |all, frame| all | frame.control)
    }

    pub fn note(&mut self, kind: Kind, value: Marks) {
        self.note_at(kind, value, 0, false);
    }

    pub fn note_at(&mut self, kind: Kind, value: Marks, address: Marks, is_in_buffer: bool) {
        let effect = Effect {
            kind,
            value: computed(value),
            address,
            control: self.control_since(0),
            who: self.state.who,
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

    fn run(&mut self, function: &Function, arguments: Vec<Value>, is_authors: bool) -> Value {
        let count = self.chains.len();
        let frame = Frame {
            chain: *self.chains.entry(self.site).or_insert(count),
            control: 0,
            takes_whole_shares: is_authors && !is_next(function),
        };
        self.frames.push(frame);
        for (local, argument) in (0..).map(LocalId).zip(arguments) {
            self.set(local, argument);
        }
        let first = self.jumps.len();
        self.list(&function.body, 0, is_authors);
        self.land(first, Landing::Caller);
        let path = self.variable(RESULT).path;
        let result = self.state.memory.get(&path);
        *self.state.memory.get_mut(&path[..1]) = Value::default();
        self.frames.pop();
        result
    }

    /// Runs a function on stand-ins, as if in a turn over a range.
    pub fn run_as_turn(&mut self, function: &Function, arguments: Vec<Value>) -> Value {
        let outer = (self.site, self.line, self.shares);
        self.shares = RANGE;
        let result = self.run(function, arguments, false);
        (self.site, self.line, self.shares) = outer;
        result
    }

    /// Runs the statements under a further condition.
    fn list(&mut self, list: &[Stmt], condition: Marks, is_authors: bool) {
        let (outer, first) = (self.frame().control, self.jumps.len());
        self.frame().control |= condition;
        for statement in list {
            self.steps += 1;
            if self.state.who == 0 || self.steps > MOST_STEPS {
                break;
            }
            if is_authors {
                self.line = statement.location;
            }
            self.site = (self.frame().chain, statement);
            self.statement(statement, is_authors);
            // The rest runs only where no jump was taken.
            self.frame().control |= self.merge_jumps(first);
        }
        self.frame().control = outer;
    }

    fn statement(&mut self, statement: &Stmt, is_authors: bool) {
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
                    // An adapter looks at items on its way to the next, but only its end is the end.
                    let is_share = calls.shares_taken_by(call.callee) != 0;
                    let tag = result.get_mut(&[TAG]);
                    tag.change(&|leaf| leaf.marks &= !when(is_share, INDEX));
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
                let Leaf { marks, truth, .. } = self.value(condition).whole();
                let marks = computed(marks) & !NO_INDEX;
                let marks = marks | when(marks & (ROW | GRID) == ROW, ROW_LIMIT);
                self.tested |= marks;
                let (before, mut after) = (self.state.clone(), State::default());
                for (list, who, holds) in [(otherwise, truth[0], false), (then, truth[1], true)] {
                    self.state = before.clone();
                    // It knows nothing of a value that was never written.
                    self.state.who &= if truth == [0; 2] { ALL_THREADS } else { who };
                    self.assume(condition, holds);
                    self.list(list, marks, is_authors);
                    after.join(&self.state);
                }
                self.state = after;
            }
            StmtKind::Loop {
                label, body, step, ..
            } => self.repeat(*label, body, step, is_authors),
            StmtKind::Block { label, body } => {
                self.list(body, 0, is_authors);
                self.land(first, Landing::After(*label));
            }
            StmtKind::Break(label) => self.jump(Landing::After(*label)),
            StmtKind::Continue(label) => self.jump(Landing::NextTurn(*label)),
            StmtKind::Return(value) => {
                let value = self.value(value);
                self.set(RESULT, value);
                self.jump(Landing::Caller);
            }
            StmtKind::Check { condition, .. } => {
                let Leaf { marks, truth, .. } = self.value(condition).whole();
                self.tested |= computed(marks);
                if truth[0] != 0 && truth[1] == 0 {
                    self.state.who = 0;
                }
            }
            StmtKind::Print { report, .. } => {
                let marks = self.marks_of(&report.words);
                self.note_at(Kind::Log, marks, 0, true);
            }
        }
    }

    fn jump(&mut self, to: Landing) {
        let (state, control) = (mem::take(&mut self.state), self.frame().control);
        self.jumps.push(Jump { to, state, control });
    }

    /// Leaves one of the jumps from `first` on for each landing, and gives what they depend on.
    fn merge_jumps(&mut self, first: usize) -> Marks {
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

    fn land(&mut self, first: usize, here: Landing) {
        for jump in self.jumps.extract_if(first.., |jump| jump.to == here) {
            self.state.join(&jump.state);
        }
    }

    fn repeat(&mut self, label: Label, body: &[Stmt], step: &[Stmt], is_authors: bool) {
        let (site, first) = (self.site, self.jumps.len());
        let (outer, line) = (self.frame().control, self.line);
        let shares = self.calls.shares_of_loop(body);
        let is_whole = self.start_shares(shares);
        self.loops += 1;
        self.turn += u32::from(shares != 0);
        let (turn, kinds) = (self.turn, self.shares | shares);

        let (mut head, mut goes_on) = self.heads.remove(&site).unwrap_or_default();
        head.join(&self.state);
        loop {
            self.jumps.truncate(first);
            self.state = head.clone();
            self.list(body, goes_on, is_authors);
            self.land(first, Landing::NextTurn(label));
            let known = goes_on;
            goes_on |= self.merge_jumps(first);
            goes_on |= when(goes_on & GRID != 0, STRIDE);
            self.list(step, goes_on, is_authors);
            if shares != 0 {
                self.end_turn(kinds);
            }
            if !head.join(&self.state) && goes_on == known || self.steps > MOST_STEPS {
                break;
            }
        }
        self.heads.insert(site, (head, goes_on));

        self.loops -= 1;
        let ends_early = is_whole && goes_on & !outer & INDEX != 0;
        if ends_early {
            (self.site, self.line) = ((usize::MAX - site.0, site.1), line);
            self.note(Kind::Leave(kinds), 0);
        }
        if shares != 0 {
            self.turn -= 1;
            for jump in &mut self.jumps[first..] {
                let memory = &mut jump.state.memory;
                memory.change(&|leaf| leaf.turn = leaf.turn.min(turn - 1));
                if is_whole {
                    let partial = when(ends_early, ACCUMULATED);
                    memory.change(&|leaf| leaf.marks = after(kinds, leaf.marks) & !partial);
                    jump.control = after(kinds, jump.control);
                }
            }
        }
        if is_whole {
            self.shares = 0;
        }
        self.state = State::default();
        self.land(first, Landing::After(label));
    }

    /// What this turn has written is carried into the next.
    fn end_turn(&mut self, shares: Shares) {
        let turn = self.turn;
        let is_written = |leaf: &Leaf| leaf.turn >= turn;
        for variable in self.state.memory.paths(3, &is_written) {
            let value = self.state.memory.get_mut(&variable);
            let own = carrier(variable[0] as usize * 5 + variable[2] as usize);
            value.change(&|leaf| {
                if is_written(leaf) {
                    leaf.marks = carried(shares, leaf.marks, own);
                }
            });
        }
    }

    /// Tells whether the thread now starts on all of these shares, and is in no other.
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
            let marks = (operands.iter()).fold(0, |all, one| all | one.marks);
            // It may be a total's operator, as `wrapping_add` is, or give its identity.
            let is_short = self.calls.is_short(call.callee);
            let is_followed = marks & (THREAD_INDEX | BLOCK_INDEX | FIRST) != 0
                || marks & CARRIED != 0 && (is_short || call.origin == Origin::Author)
                || is_short && operands.iter().all(|one| one.total.is_zero_or_one());
            if !is_followed {
                // It may check its arguments.
                self.tested |= marks;
                let mut result = Leaf::pointing_to(roots::OUTSIDE, marks);
                result.total = self.any_function(&Vec::from_iter(&operands)).total;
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
                .change(&|leaf| leaf.marks = after(shares, leaf.marks));
            result.change(&|leaf| leaf.marks = after(shares, leaf.marks));
        }
        if call.role == Some(Role::GlobalIndex3d) {
            result.change(&|leaf| leaf.marks |= AXIS);
        }
        result
    }
}

/// The marks of the variable `own` in the turn after the one that wrote it.
fn carried(shares: Shares, marks: Marks, own: Marks) -> Marks {
    let age = match shares == ROUNDS && marks & (ROUND | OWN) == ROUND {
        true => RUNNING | when(marks & own != 0, ACCUMULATED),
        false => of_earlier_turn(shares, marks) | (marks & CARRIERS & !own) << FEEDER_SHIFT,
    };
    marks & !(CARRIERS | INDEX) | own | age
}

/// What belonged to one turn now belongs to the thread's last, and all rounds are in.
fn after(shares: Shares, marks: Marks) -> Marks {
    let is_of_last_turn = marks & OWN != 0 || marks & (RUNNING | ACCUMULATED) == RUNNING;
    let past = match () {
        () if is_of_last_turn => marks | of_earlier_turn(shares, marks),
        () if marks & CARRIED == 0 => marks & !(ACCUMULATED | CARRIERS),
        () => marks,
    };
    past & !(OWN | INDEX | ROUND | RUNNING)
}

fn of_earlier_turn(shares: Shares, marks: Marks) -> Marks {
    CARRIED | when(shares & ITEMS != 0 && marks & SCRATCH == 0, CARRIED_ITEM)
}
