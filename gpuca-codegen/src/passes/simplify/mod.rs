//! A partial evaluator: inlining, scalar replacement, constant propagation, value numbering and
//! unrolling, in one walk.
//!
//! The walk runs a function on symbolic values and emits only what it cannot compute. Locals are
//! split into *cells*, one for each scalar or pointer, and a pointer to a local is followed. So an
//! iterator chain leaves nothing but its counters. An object that turns out to need an address is
//! noted, and the walk starts again with it in memory.
//!
//! The result is in SSA form: each statement has one operation, and a local is assigned once, or
//! else is a phi that is assigned at the end of each path to a join. Only an object that stays in
//! memory may be assigned anywhere, and its parts are read through temporaries. No loop has a `Continue`, and
//! a step holds only such assignments. Other passes may break that form, and run this one again.

mod calls;
mod control;
mod expressions;
mod loops;
mod objects;
mod scopes;
mod values;

use std::{
    collections::{HashMap, HashSet},
    mem,
    rc::Rc,
};

use gpuca_ir::{
    Expr, ExprKind, Function, FunctionId, GlobalId, Label, Local, LocalId, LocationId, Module,
    Place, PlaceKind, Report, Stmt, StmtKind,
};

use self::{
    calls::Frame,
    control::{Item, Target},
    loops::Plan,
    objects::{Node, NodeId, NodeKind, Tree},
    scopes::Confined,
    values::{Id, Operation, Values},
};
use crate::build::{self, Scalars};

/// What the walk takes for granted.
pub struct Setting<'a> {
    pub module: &'a Module,
    pub scalars: Scalars,
    pub threads: [u32; 3],
    /// For each function, whether a call of it may be inlined. May be empty.
    pub may_inline: &'a [bool],
}

pub fn simplify(setting: &Setting, id: FunctionId) -> Function {
    let mut in_memory = HashSet::new();
    loop {
        let mut walk = Simplifier::new(setting, &setting.module[id], &in_memory);
        let body = walk.whole_function();
        let Simplifier {
            locals, addressed, ..
        } = walk;
        if addressed.is_empty() {
            let Function { name, .. } = &setting.module[id];
            return Function {
                name: name.clone(),
                locals,
                body,
                ..setting.module[id]
            };
        }
        in_memory.extend(addressed);
    }
}

struct Simplifier<'a> {
    setting: &'a Setting<'a>,
    module: &'a Module,
    function: &'a Function,
    /// The keys of the nodes that earlier walks have found to need an address.
    in_memory: &'a HashSet<u64>,
    /// Those that this walk has found. If there are any, its output is garbage.
    addressed: Vec<u64>,

    values: Values,
    nodes: Vec<Node>,
    /// The state: the value of each cell of the frames on the stack.
    cells: Vec<Id>,
    cell_nodes: Vec<NodeId>,
    tables: HashMap<GlobalId, NodeId>,

    frames: Vec<Frame<'a>>,
    /// By the calling frame and the call.
    frame_of_call: HashMap<(usize, *const Stmt), usize>,
    frame: usize,
    confined: HashMap<*const Function, Rc<Confined>>,
    /// The branches, blocks and loops around the current statement.
    open: Vec<&'a Stmt>,
    targets: Vec<Target>,
    plans: HashMap<(usize, Label), Plan>,
    /// The rolled loops around the current statement.
    loops: Vec<(usize, Label)>,
    /// Whether the first branch since this was reset had a constant condition.
    first_branch_folded: Option<bool>,

    locals: Vec<Local>,
    out: Vec<Item>,
    /// The assignments to phis at each `Item::Edge`.
    edges: Vec<Vec<Stmt>>,
    labels: u32,
    emitted: usize,
    location: LocationId,
}

impl<'a> Simplifier<'a> {
    fn new(setting: &'a Setting<'a>, function: &'a Function, in_memory: &'a HashSet<u64>) -> Self {
        Self {
            setting,
            module: setting.module,
            function,
            in_memory,
            addressed: Vec::new(),
            values: Values::new(),
            nodes: Vec::new(),
            cells: Vec::new(),
            cell_nodes: Vec::new(),
            tables: HashMap::new(),
            frames: Vec::new(),
            frame_of_call: HashMap::new(),
            frame: 0,
            confined: HashMap::new(),
            open: Vec::new(),
            targets: Vec::new(),
            plans: HashMap::new(),
            loops: Vec::new(),
            first_branch_folded: None,
            locals: function.locals[..function.parameter_count].to_vec(),
            out: Vec::new(),
            edges: Vec::new(),
            labels: 0,
            emitted: 0,
            location: function.location,
        }
    }

    fn whole_function(&mut self) -> Vec<Stmt> {
        let function = self.function;
        self.frame = self.new_frame(function, 0);
        self.push_cells();
        for (local, parameter) in (0..).zip(&function.locals[..function.parameter_count]) {
            let place = Place {
                kind: PlaceKind::Local(LocalId(local)),
                ty: parameter.ty,
            };
            self.unpack(self.local(LocalId(local)), place, true);
        }
        if self.list(&function.body) && self.module[function.result].size > 0 {
            self.emit(StmtKind::Return(build::zero(self.module, function.result)));
        }
        let items = mem::take(&mut self.out);
        self.finish(items)
    }

    /// Gives whether control can reach the list's end.
    fn list(&mut self, list: &'a [Stmt]) -> bool {
        list.iter().all(|stmt| self.statement(stmt))
    }

    fn statement(&mut self, stmt: &'a Stmt) -> bool {
        self.location = self.locate(stmt.location);
        match &stmt.kind {
            StmtKind::Assign(place, value) => {
                let value = self.tree(value);
                let target = self.place(place);
                self.store(target, value);
            }
            StmtKind::Call {
                result,
                function,
                arguments,
            } => return self.call(stmt, self.local(*result), *function, arguments),
            StmtKind::Sync {
                result,
                operation,
                operands,
            } => {
                let (operation, operands) = (*operation, self.operands(operands));
                self.with_result(self.local(*result), |result| StmtKind::Sync {
                    result,
                    operation,
                    operands,
                });
            }
            StmtKind::Check {
                condition,
                report,
                trusted: false,
            } => return self.check(condition, report),
            // Only the checker tests a promise of `unsafe` code.
            StmtKind::Check { .. } => {}
            StmtKind::Print { report, stderr } => {
                let (report, stderr) = (self.report(report), *stderr);
                self.emit(StmtKind::Print { report, stderr });
            }
            StmtKind::If {
                condition,
                then,
                otherwise,
            } => return self.branch(stmt, condition, [then, otherwise]),
            StmtKind::Block { label, body } => return self.block(stmt, *label, body),
            StmtKind::Loop { .. } => return self.repeat(stmt),
            StmtKind::Break(label) => return self.jump(control::Jump::Break(*label)),
            StmtKind::Continue(label) => return self.jump(control::Jump::Continue(*label)),
            StmtKind::Return(value) => return self.leave(value),
        }
        true
    }

    fn check(&mut self, condition: &Expr, report: &Report) -> bool {
        let passes = self.scalar(condition);
        let passes = self.values.decided(passes);
        if self.values.bits(passes) == Some(1) {
            return true;
        }
        let (condition, report) = (self.expr(passes, condition.ty), self.report(report));
        let can_pass = condition.kind != ExprKind::Constant(0);
        self.emit(StmtKind::Check {
            condition,
            report,
            trusted: false,
        });
        self.decide(passes, true);
        can_pass
    }

    fn report(&mut self, report: &Report) -> Report {
        // A word is widened where it is reported, and not on the path that passes.
        let word = |word: &Expr| {
            let id = self.scalar(word);
            let narrow = match self.values.operation(id) {
                Some(Operation::Cast(_, narrow)) => self.values.leaf_expr(narrow).cloned(),
                _ => None,
            };
            narrow.map_or_else(
                || self.expr(id, word.ty),
                |narrow| build::cast(narrow, word.ty),
            )
        };
        Report {
            message: report.message,
            words: report.words.iter().map(word).collect(),
        }
    }

    fn operands(&mut self, operands: &[Expr]) -> Vec<Expr> {
        let emit = |operand| {
            let tree = self.tree(operand);
            self.materialise(tree, operand.ty)
        };
        operands.iter().map(emit).collect()
    }

    /// Emits a statement that assigns a real local, and moves that local's value to the node.
    fn with_result(&mut self, node: NodeId, kind: impl FnOnce(LocalId) -> StmtKind) {
        if let Some(local) = self.memory_local(node) {
            return self.emit(kind(local));
        }
        let (local, place) = build::new_local(&mut self.locals, "", self.nodes[node].ty);
        self.emit(kind(local));
        let is_whole = matches!(self.nodes[node].kind, NodeKind::Cell(_));
        self.unpack(node, place, is_whole);
    }

    fn emit(&mut self, kind: StmtKind) {
        let location = self.location;
        self.emitted += 1;
        self.out.push(Item::Plain(Stmt { kind, location }));
    }

    /// Copies the value to a new local.
    fn temporary(&mut self, value: Expr) -> Place {
        let (_, place) = build::new_local(&mut self.locals, "", value.ty);
        self.emit(StmtKind::Assign(place.clone(), value));
        place
    }

    fn tree(&mut self, expr: &Expr) -> Tree {
        match &expr.kind {
            ExprKind::Load(place, location) => {
                let place = self.place(place);
                self.read(place, self.locate(*location))
            }
            ExprKind::Aggregate { variant, parts } => {
                Tree::Aggregate(*variant, parts.iter().map(|part| self.tree(part)).collect())
            }
            ExprKind::Repeat(element) => Tree::Repeat(self.tree(element).into()),
            _ => Tree::Leaf(self.scalar(expr)),
        }
    }
}
