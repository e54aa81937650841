//! Frames, and the calls that are inlined or kept.

use std::{mem, ptr, rc::Rc};

use gpuca_ir::{
    Expr, Function, FunctionId, LocalId, LocationId, Origin, Place, PlaceKind, Stmt, StmtKind,
};

use super::{
    Simplifier,
    control::Jump,
    objects::{NodeId, Origins, child_key},
    scopes::Confined,
    values::UNDEFINED,
};

/// Inlining stops where branches, loops and calls nest this deep, to keep the function shallow.
const MAX_NESTING: usize = 96;

/// The function itself, or one call in it. A call that is walked again finds the same cells.
pub struct Frame<'a> {
    pub function: &'a Function,
    key: u64,
    nodes: Vec<NodeId>,
    cells: Vec<NodeId>,
    pub confined: Rc<Confined>,
    /// Where its faults are reported, if it tracks its caller.
    caller: Option<LocationId>,
    /// Where its result goes, if it is inlined.
    result: Option<NodeId>,
}

impl<'a> Simplifier<'a> {
    pub(super) fn new_frame(&mut self, function: &'a Function, key: u64) -> usize {
        let (frame, mut cells) = (self.frames.len(), Vec::new());
        let nodes = (0..).zip(&function.locals).map(|(index, local)| {
            let is_real = frame == 0 && (index as usize) < function.parameter_count;
            let (kind, ty) = (PlaceKind::Local(LocalId(index)), local.ty);
            let origins = Origins {
                key: child_key(key, index.into()),
                name: &local.name,
                home: is_real.then_some(Place { kind, ty }),
                value: None,
                root: self.nodes.len(),
            };
            let node = self.new_node(ty, origins, (self.cells.len(), &mut cells));
            self.nodes[node].name = Some((frame, LocalId(index)));
            node
        });
        let nodes = nodes.collect();
        let confined = self.confined.entry(ptr::from_ref(function));
        self.frames.push(Frame {
            function,
            key,
            nodes,
            cells,
            confined: Rc::clone(confined.or_insert_with(|| Rc::new(Confined::of(function)))),
            caller: None,
            result: None,
        });
        frame
    }

    pub(super) fn push_cells(&mut self) {
        self.cell_nodes.extend(&self.frames[self.frame].cells);
        self.cells.resize(self.cell_nodes.len(), UNDEFINED);
    }

    pub(super) fn local(&self, local: LocalId) -> NodeId {
        self.frames[self.frame].nodes[local.0 as usize]
    }

    pub(super) fn locate(&self, own: LocationId) -> LocationId {
        self.frames[self.frame].caller.unwrap_or(own)
    }

    fn inlines(&self, id: FunctionId) -> bool {
        let (callee, into) = (&self.module[id], self.function);
        self.setting.may_inline.get(id.0 as usize) == Some(&true)
            && self.open.len() + self.targets.len() < MAX_NESTING
            // The checker knows by its function that a step of `math` must round exactly.
            && (callee.origin != Origin::Math || into.origin == Origin::Math)
            // All faults of such a function are reported at its caller.
            && (callee.tracks_caller || !into.tracks_caller)
    }

    pub(super) fn call(
        &mut self,
        stmt: &'a Stmt,
        result: NodeId,
        id: FunctionId,
        arguments: &[Expr],
    ) -> bool {
        if !self.inlines(id) {
            let arguments = self.operands(arguments);
            self.with_result(result, |result| StmtKind::Call {
                result,
                function: id,
                arguments,
            });
            return true;
        }
        let arguments: Vec<_> = arguments.iter().map(|one| self.tree(one)).collect();
        let (function, call) = (&self.module[id], (self.frame, ptr::from_ref(stmt)));
        let frame = self.frame_of_call.get(&call).copied().unwrap_or_else(|| {
            let key = child_key(self.frames[call.0].key, call.1.addr() as u64);
            self.new_frame(function, key)
        });
        self.frame_of_call.insert(call, frame);
        self.frames[frame].caller = function.tracks_caller.then_some(self.location);
        self.frames[frame].result = Some(result);

        self.labelled(Jump::Return, |this| {
            let (caller, top) = (mem::replace(&mut this.frame, frame), this.cells.len());
            this.push_cells();
            for (index, argument) in (0..).zip(arguments) {
                this.store(this.site(this.local(LocalId(index))), argument);
            }
            let goes_on = this.list(&function.body);
            this.frame = caller;
            this.cells.truncate(top);
            this.cell_nodes.truncate(top);
            goes_on
        })
    }

    pub(super) fn leave(&mut self, value: &Expr) -> bool {
        let tree = self.tree(value);
        let Some(result) = self.frames[self.frame].result else {
            let value = self.materialise(tree, value.ty);
            self.emit(StmtKind::Return(value));
            return false;
        };
        self.store(self.site(result), tree);
        self.jump(Jump::Return)
    }
}
