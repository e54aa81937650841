//! Builds a kernel's dependence graph: walks into each call, and notes what each write depends on.
//!
//! The analysis is flow-insensitive and ignores indices. It tells fields apart only for the
//! pointers in a struct.

use super::reach;
use gpuca_ir::{
    AtomicOp, Expr, ExprKind, Function, Label, Location, Module, Place, PlaceKind, Stmt, StmtKind,
    Storage, SyncOp, TypeId, TypeKind, walk,
};
use std::{mem, ops::Range};

/// A buffer, a global, a local of one call, or the condition under which some code runs.
pub type Node = usize;

/// Where a pointer may point.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Target {
    node: Node,
    /// The struct and the field in which the pointer lies, if that is known. This keeps a closure's
    /// captures apart.
    field: Option<(u32, u32)>,
}

impl From<Node> for Target {
    fn from(node: Node) -> Self {
        Self { node, field: None }
    }
}

impl Target {
    fn may_lie_in(&self, place: &Place) -> bool {
        match &place.kind {
            PlaceKind::Field { base, field, .. } => {
                let is_elsewhere = |(ty, own)| ty == base.ty.0 && own != *field;
                !self.field.is_some_and(is_elsewhere) && self.may_lie_in(base)
            }
            PlaceKind::Element(base, _) => self.may_lie_in(base),
            _ => true,
        }
    }

    /// Only a copy of the whole struct keeps it in its field.
    fn copied_as(self, ty: TypeId) -> Self {
        let field = self.field.filter(|&(holder, _)| holder == ty.0);
        Self { field, ..self }
    }
}

pub struct Write {
    /// How many writes the walk has passed before it.
    pub time: usize,
    /// Its data dependences: what its address and its value are computed from.
    pub inputs: Vec<Node>,
    /// Its control dependences.
    conditions: Vec<Node>,
    /// Its value is zero if its inputs are.
    keeps_zero: bool,
}

impl Write {
    pub fn causes(&self) -> impl Iterator<Item = Node> {
        self.inputs.iter().chain(&self.conditions).copied()
    }
}

pub struct Loop {
    pub line: Location,
    /// The times of the writes in it.
    pub times: Range<usize>,
    /// The condition under which it has another iteration.
    pub continues: Node,
    /// It is the loop inside a `wait_until`, and `line` is the caller's.
    pub pauses: bool,
}

pub struct Trace {
    /// By the node that is written.
    pub writes: Vec<Vec<Write>>,
    /// Without counted loops, and those that enclose a `wait_until`.
    pub loops: Vec<Loop>,
}

impl Trace {
    pub fn of(module: &Module) -> Self {
        let mut targets = Vec::new();
        loop {
            let mut walker = Walker::new(module, targets);
            walker.kernel();
            if !walker.has_grown {
                return walker.finish();
            }
            targets = walker.targets;
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Jump {
    Return,
    Break(Label),
    Continue(Label),
}

/// What an expression reads, and where the pointers in it may point.
#[derive(Default)]
struct Value {
    inputs: Vec<Node>,
    targets: Vec<Target>,
    keeps_zero: bool,
}

struct Walker<'a> {
    module: &'a Module,
    trace: Trace,
    nodes: usize,
    time: usize,
    /// Where the pointers in each node may point. Every walk numbers the nodes alike.
    targets: Vec<Vec<Target>>,
    has_grown: bool,
    /// The nodes of the running call's first local, and of its result.
    frame: (Node, Node),
    /// The line that `Location::caller` gives, in a function that tracks its caller.
    caller: Option<Location>,
    /// Whether the statement at hand runs.
    condition: Node,
    /// The places that jumps may lead to, outermost first.
    exits: Vec<Jump>,
    /// The index of the first exit within the innermost loop.
    exits_within: usize,
    /// The jumps whose target the walk has not reached, each with its exit and its condition.
    jumps: Vec<(usize, Node)>,
    /// Whether each check so far passes.
    checks: Vec<Node>,
    pauses: usize,
    /// Each atomic add or xor so far: its target, its time, and the node of its operand.
    sums: Vec<(Node, usize, Node)>,
}

impl<'a> Walker<'a> {
    fn new(module: &'a Module, targets: Vec<Vec<Target>>) -> Self {
        Self {
            module,
            // A pointer may point to a node that this walk has yet to reach.
            trace: Trace {
                writes: targets.iter().map(|_| Vec::new()).collect(),
                loops: Vec::new(),
            },
            nodes: 0,
            time: 0,
            targets,
            has_grown: false,
            frame: (0, 0),
            caller: None,
            condition: 0,
            exits: Vec::new(),
            exits_within: 0,
            jumps: Vec::new(),
            checks: Vec::new(),
            pauses: 0,
            sums: Vec::new(),
        }
    }

    /// Dynamic shared memory, the globals and the buffers have values from the start.
    fn kernel(&mut self) {
        let (entry, globals) = (self.module.entry(), 1 + self.module.globals.len());
        self.condition = self.new_nodes(globals + entry.parameter_count + 1) + globals;
        let buffers = self.condition + 1..self.nodes;
        for node in 0..buffers.end {
            self.write(node, &Value::default());
        }
        let arguments = buffers.map(|buffer| Value {
            targets: vec![buffer.into()],
            ..Value::default()
        });
        let result = self.new_nodes(1);
        self.call(entry, arguments.collect(), result);
    }

    /// An atomic add of zero is only a read, so its write is removed.
    fn finish(mut self) -> Trace {
        for (target, time, operand) in self.sums {
            let writes = &mut self.trace.writes;
            let inputs = |node: Node| writes[node].iter().flat_map(|write| write.inputs.clone());
            let keeps_zero = |node: Node| writes[node].iter().all(|write| write.keeps_zero);
            if reach([operand], inputs).all(keeps_zero) {
                writes[target].retain(|write| write.time != time);
            }
        }
        self.trace
    }

    fn new_nodes(&mut self, count: usize) -> Node {
        let first = self.nodes;
        self.nodes += count;
        if self.targets.len() < self.nodes {
            self.trace.writes.resize_with(self.nodes, Vec::new);
            self.targets.resize(self.nodes, Vec::new());
        }
        first
    }

    fn write(&mut self, node: Node, value: &Value) -> &mut Write {
        for target in &value.targets {
            if !self.targets[node].contains(target) {
                self.targets[node].push(*target);
                self.has_grown = true;
            }
        }
        self.time += 1;
        self.trace.writes[node].push_mut(Write {
            time: self.time - 1,
            inputs: value.inputs.clone(),
            conditions: vec![self.condition],
            keeps_zero: value.keeps_zero,
        })
    }

    /// A new node that holds the value.
    fn hold(&mut self, value: &Value) -> Node {
        let node = self.new_nodes(1);
        self.write(node, value);
        node
    }

    fn call(&mut self, function: &Function, arguments: Vec<Value>, result: Node) {
        let locals = self.new_nodes(function.locals.len());
        for (parameter, argument) in (locals..).zip(&arguments) {
            self.write(parameter, argument);
        }
        let caller = mem::replace(&mut self.frame, (locals, result));
        self.run_to(Jump::Return, &function.body);
        self.frame = caller;
    }

    /// Walks a list whose end is where the jump leads.
    fn run_to(&mut self, jump: Jump, list: &[Stmt]) {
        let earlier = self.jumps.len();
        self.exits.push(jump);
        self.list(list, self.condition);
        self.land(earlier);
    }

    /// Closes the innermost exit.
    fn land(&mut self, earlier: usize) {
        self.exits.pop();
        let landed = self.exits.len();
        (self.jumps.extract_if(earlier.., |jump| jump.0 == landed)).for_each(drop);
    }

    fn list(&mut self, list: &[Stmt], condition: Node) {
        let outer = mem::replace(&mut self.condition, condition);
        for stmt in list {
            let earlier = self.jumps.len();
            self.statement(stmt);
            // The rest of the list is control-dependent on a jump. One that leaves a loop is
            // covered by that loop's exit condition.
            let jumps = self.jumps[earlier..].iter();
            let jumps = jumps.filter(|(exit, _)| *exit >= self.exits_within);
            let inputs: Vec<_> = jumps.map(|&(_, condition)| condition).collect();
            if !inputs.is_empty() {
                self.condition = self.hold(&Value {
                    inputs,
                    ..Value::default()
                });
            }
        }
        self.condition = outer;
    }

    fn statement(&mut self, stmt: &Stmt) {
        let (locals, returned) = self.frame;
        match &stmt.kind {
            StmtKind::Assign(place, value) => {
                let mut value = self.value(value);
                for node in self.place(place, &mut value.inputs) {
                    self.write(node, &value);
                }
            }
            StmtKind::Call {
                result,
                function,
                arguments,
            } => {
                let arguments = arguments.iter().map(|value| self.value(value)).collect();
                let result = locals + result.0 as usize;
                let (function, line) = (&self.module[*function], self.line(stmt));
                let outer = mem::replace(&mut self.caller, function.tracks_caller.then_some(line));
                self.call(function, arguments, result);
                self.caller = outer;
            }
            StmtKind::Sync {
                result,
                operation,
                operands,
            } => {
                let value = self.sync(*operation, operands);
                self.write(locals + result.0 as usize, &value);
            }
            StmtKind::If {
                condition,
                then,
                otherwise,
            } => {
                let condition = self.hold(&self.value(condition));
                self.list(then, condition);
                self.list(otherwise, condition);
            }
            StmtKind::Loop {
                label, body, step, ..
            } => self.repeat(*label, body, step, stmt),
            StmtKind::Block { label, body } => self.run_to(Jump::Break(*label), body),
            StmtKind::Break(label) => self.jump(Jump::Break(*label)),
            StmtKind::Continue(label) => self.jump(Jump::Continue(*label)),
            StmtKind::Return(value) => {
                self.write(returned, &self.value(value));
                self.jump(Jump::Return);
            }
            StmtKind::Check { condition, .. } => {
                let passes = self.hold(&self.value(condition));
                self.checks.push(passes);
            }
            StmtKind::Print { .. } => {}
        }
    }

    fn line(&self, stmt: &Stmt) -> Location {
        self.caller.unwrap_or(self.module[stmt.location])
    }

    fn jump(&mut self, jump: Jump) {
        let exit = self.exits.iter().rposition(|&exit| exit == jump);
        let exit = exit.expect("a jump leaves a statement around it");
        self.jumps.push((exit, self.condition));
    }

    fn repeat(&mut self, label: Label, body: &[Stmt], step: &[Stmt], stmt: &Stmt) {
        let continues = self.hold(&Value::default());
        let (start, jumps, checks, pauses) =
            (self.time, self.jumps.len(), self.checks.len(), self.pauses);
        self.exits.push(Jump::Break(label));
        let outer = (self.condition, self.exits_within);
        (self.condition, self.exits_within) = (continues, self.exits.len());
        self.run_to(Jump::Continue(label), body);
        self.list(step, continues);

        let ends = self.jumps[jumps..].iter().map(|&(_, condition)| condition);
        let ends: Vec<_> = ends.chain(self.checks[checks..].iter().copied()).collect();
        self.write(continues, &Value::default()).conditions = ends;
        self.land(jumps);
        (self.condition, self.exits_within) = outer;
        let mut is_wait_until = false;
        walk::statements(body, &mut |stmt| {
            is_wait_until |= matches!(
                stmt.kind,
                StmtKind::Sync {
                    operation: SyncOp::Pause,
                    ..
                }
            );
        });
        if step.is_empty() && (is_wait_until || self.pauses == pauses) {
            self.trace.loops.push(Loop {
                line: match is_wait_until {
                    true => self.line(stmt),
                    false => self.module[stmt.location],
                },
                pauses: is_wait_until,
                times: start..self.time,
                continues,
            });
        }
    }

    /// Gives its result. The other threads of a collective run the same code, so their operands
    /// have the same dependences as this one's.
    fn sync(&mut self, operation: SyncOp, operands: &[Expr]) -> Value {
        match operation {
            SyncOp::Atomic(operator, _) => self.atomic(operator, &operands[0], &operands[1..]),
            SyncOp::Pause => {
                self.pauses += 1;
                Value::default()
            }
            _ if operation.info().result == gpuca_ir::Operand::Unit => Value::default(),
            _ => self.inputs_of(operands),
        }
    }

    fn atomic(&mut self, operator: AtomicOp, pointer: &Expr, operands: &[Expr]) -> Value {
        let mut old = self.inputs_of([pointer]);
        let new = self.inputs_of(operands.last().into_iter().chain([pointer]));
        let operand = operands.first().map(|first| self.hold(&self.value(first)));
        for Target { node: target, .. } in self.value(pointer).targets {
            old.inputs.push(target);
            let Some(operand) = operand else { continue };
            let write = self.write(target, &new);
            match operator {
                AtomicOp::Store | AtomicOp::Swap => {}
                AtomicOp::Add | AtomicOp::Xor => {
                    write.inputs.push(target);
                    self.sums.push((target, self.time - 1, operand));
                }
                // The others leave their last operand, or its bits, or what was there.
                _ => write.conditions.extend([target, operand]),
            }
        }
        old
    }

    fn inputs_of<'e>(&self, values: impl IntoIterator<Item = &'e Expr>) -> Value {
        let values = values.into_iter();
        Value {
            inputs: values.flat_map(|value| self.value(value).inputs).collect(),
            ..Value::default()
        }
    }

    fn value(&self, expr: &Expr) -> Value {
        let mut inputs = Vec::new();
        Value {
            targets: self.pointers(expr, &mut inputs),
            inputs,
            keeps_zero: matches!(expr.kind, ExprKind::Constant(0) | ExprKind::Load(..)),
        }
    }

    /// Where the pointers in the value may point. Adds what it reads to `inputs`.
    fn pointers(&self, expr: &Expr, inputs: &mut Vec<Node>) -> Vec<Target> {
        let mut targets = match &expr.kind {
            ExprKind::Load(place, _) | ExprKind::Tag(place, _) => {
                let nodes = self.place(place, inputs);
                inputs.extend(&nodes);
                let targets = nodes.iter().flat_map(|&node| &self.targets[node]);
                let targets = targets.filter(|target| target.may_lie_in(place));
                targets.map(|target| target.copied_as(expr.ty)).collect()
            }
            ExprKind::AddressOf(place) => {
                (self.place(place, inputs).into_iter().map(Target::from)).collect()
            }
            _ => {
                let is_struct = matches!(expr.kind, ExprKind::Aggregate { .. })
                    && matches!(self.module[expr.ty].kind, TypeKind::Struct(_));
                let mut targets = Vec::new();
                for (index, operand) in (0..).zip(walk::operands(expr)) {
                    let field = is_struct.then_some((expr.ty.0, index));
                    let own = self.pointers(operand, inputs).into_iter();
                    targets.extend(own.map(|target| Target { field, ..target }));
                }
                targets
            }
        };
        if self.module[expr.ty].scalar().is_some() {
            targets.clear();
        }
        targets.sort_unstable();
        targets.dedup();
        targets
    }

    /// The nodes that it may be a part of. Adds what finding it reads to `inputs`.
    fn place(&self, place: &Place, inputs: &mut Vec<Node>) -> Vec<Node> {
        match &place.kind {
            PlaceKind::Local(local) => vec![self.frame.0 + local.0 as usize],
            PlaceKind::Global(global) => match self.module[*global].storage {
                Storage::DynamicShared => vec![0],
                _ => vec![1 + global.0 as usize],
            },
            PlaceKind::Deref(pointer) => {
                let targets = self.pointers(pointer, inputs);
                targets.into_iter().map(|target| target.node).collect()
            }
            PlaceKind::Field { base, .. } => self.place(base, inputs),
            PlaceKind::Element(base, index) => {
                self.pointers(index, inputs);
                self.place(base, inputs)
            }
        }
    }
}
