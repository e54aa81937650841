//! The range analysis: proves that checks cannot fail, that 64-bit operations fit into 32 bits, and
//! that loops end.
//!
//! It works in two steps, so that only the second is repeated for each launch:
//!
//! 1. One walk through the kernel, and into each call, turns its integers into an SSA graph. It
//!    tracks locals, also through pointers, and records what each branch and check implies about a
//!    value. Values from memory are unknown.
//! 2. Given an interval for each argument and for the grid, the graph gives one for each value.
//!
//! Arithmetic wraps here as it does in the kernel, so an index that wraps is not proved. A proof
//! may rely on earlier checks, proved or not, since no thread gets past one that fails.

mod facts;
mod graph;
mod interval;
mod layout;
mod state;
mod trace;
mod values;

use gpuca_ir::{
    BinaryOp, Builtin, Expr, ExprKind, FunctionId, Kernel, Module, Scalar, on_deep_stack,
};

pub use self::interval::{Interval, number};
use self::{
    graph::{Graph, Id, Node, Solver},
    layout::Layouts,
    state::{Assumptions, Cell, State},
    trace::{Frame, Tracer},
};

/// A value that the launch supplies.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Input {
    /// An integer among the packed arguments, by its offset.
    Argument(usize, Scalar),
    /// Any built-in but the block's size and the thread's index, whose ranges are fixed.
    Builtin(Builtin),
}

#[derive(Clone, Copy)]
pub struct ClaimId(usize);

/// Something to prove. A claim also holds if no thread reaches its statement.
enum Claim {
    /// A check passes.
    Holds { reached: Id, condition: Id },
    /// The operands and the result of an operation are all `u32` values.
    Fits { reached: Id, values: [Id; 3] },
    /// Adding the stride to a loop's counter, or subtracting it, moves it that way without
    /// wrapping.
    Advances {
        reached: Id,
        counter: Id,
        stride: Id,
        scalar: Scalar,
        ascends: bool,
    },
}

/// One call of a function. Its lists are in the order in which `gpuca_ir::walk` visits the body.
pub struct Call {
    pub function: FunctionId,
    /// Indices into [`Analysis::calls`].
    pub callees: Vec<usize>,
    /// For each check that is not trusted.
    pub checks: Vec<ClaimId>,
    /// For each expression.
    pub operations: Vec<Option<ClaimId>>,
    /// For each loop, the claim by which it ends.
    pub loops: Vec<Option<ClaimId>>,
}

pub struct Analysis {
    /// Each precedes its caller, so the last is the kernel itself. Empty if the kernel is too large
    /// to analyse.
    pub calls: Vec<Call>,
    claims: Vec<Claim>,
    solver: Solver,
}

/// The claims that are true.
pub struct Proofs {
    proved: Vec<bool>,
    pub checks_left: usize,
}

impl Proofs {
    pub fn has(&self, claim: ClaimId) -> bool {
        self.proved[claim.0]
    }

    pub fn include(&self, other: &Self) -> bool {
        (self.proved.iter().zip(&other.proved)).all(|(own, other)| own >= other)
    }
}

impl Analysis {
    pub fn new(kernel: &Kernel, threads: [u32; 3]) -> Self {
        if crate::analysis::inlining::is_too_large(&kernel.module) {
            return Self {
                calls: Vec::new(),
                claims: Vec::new(),
                solver: Graph::new().into_solver(Vec::new()),
            };
        }
        let layouts = Layouts::new(&kernel.module);
        let mut assumptions = Assumptions::default();
        loop {
            assumptions.have_grown = false;
            let analysis =
                on_deep_stack(|| Self::walk(kernel, threads, &layouts, &mut assumptions));
            if !assumptions.have_grown {
                return analysis;
            }
        }
    }

    fn walk(
        kernel: &Kernel,
        threads: [u32; 3],
        layouts: &Layouts,
        assumptions: &mut Assumptions,
    ) -> Self {
        let mut state = State::new(assumptions);
        let axes = threads.map(|size| {
            let index = Node::Unknown(Interval::between(0, i128::from(size) - 1));
            (state.facts.graph.fresh(index), size)
        });
        let arguments = kernel.parameters.iter().map(|argument| {
            let cells = layouts.of(argument.ty).iter().map(|slot| {
                let Some((offset, scalar)) = slot.offset.zip(slot.scalar) else {
                    return state.unknown(slot.scalar);
                };
                let input = Input::Argument(argument.offset + offset as usize, scalar);
                Cell::Integer(state.facts.graph.shared(Node::Input(input)))
            });
            cells.collect()
        });
        let (module, arguments) = (&kernel.module, arguments.collect());
        let mut tracer = Tracer {
            module,
            layouts,
            state,
            axes,
            frame: Frame::default(),
            claims: Vec::new(),
            calls: Vec::new(),
        };
        tracer.call(
            FunctionId(module.functions.len() as u32 - 1),
            arguments,
            None,
        );

        let mut wanted = Vec::new();
        for claim in &tracer.claims {
            match *claim {
                Claim::Holds { reached, condition } => wanted.extend([reached, condition]),
                Claim::Fits { reached, values } => wanted.extend(values.iter().chain([&reached])),
                Claim::Advances {
                    reached,
                    counter,
                    stride,
                    ..
                } => wanted.extend([reached, counter, stride]),
            }
        }
        Self {
            calls: tracer.calls,
            claims: tracer.claims,
            solver: tracer.state.facts.graph.into_solver(wanted),
        }
    }

    /// The inputs that some claim depends on.
    pub fn inputs(&self) -> impl Iterator<Item = Input> {
        self.solver.inputs()
    }

    /// What holds in every launch whose inputs lie in these intervals.
    pub fn prove(&self, input: impl Fn(Input) -> Interval) -> Proofs {
        let intervals = self.solver.solve(input);
        let of = |id: Id| intervals[id.index()];
        let mut checks_left = usize::from(self.calls.is_empty());
        let proved = self.claims.iter().map(|claim| match *claim {
            Claim::Holds { reached, condition } => {
                let holds = of(reached).high == 0 || of(condition).low == 1;
                checks_left += usize::from(!holds);
                holds
            }
            Claim::Fits { reached, values } => {
                let fits = |&value: &Id| Interval::of(Scalar::U32).covers(of(value));
                of(reached).high == 0 || values.iter().all(fits)
            }
            Claim::Advances {
                reached,
                counter,
                stride,
                scalar,
                ascends,
            } => {
                let (counter, stride, all) = (of(counter), of(stride), Interval::of(scalar));
                let room = match ascends {
                    true => all.high - counter.high,
                    false => counter.low - all.low,
                };
                of(reached).high == 0 || (0 < stride.low && stride.high <= room)
            }
        });
        Proofs {
            proved: proved.collect(),
            checks_left,
        }
    }
}

/// Whether it is an operation on 64-bit integers that is better done in 32 bits if it fits.
fn gains_by_32_bits(module: &Module, operation: &Expr) -> bool {
    let ExprKind::Binary(operator, left, _) = &operation.kind else {
        return false;
    };
    use BinaryOp::{Add, And, Or, ShiftLeft, ShiftRight, Subtract, Xor};
    // A 64-bit sum can be folded into an address's constant offset, and the compiler drops its high
    // half if only narrow operations use it. In 32 bits, sums made a tiled matrix product 12%
    // slower.
    matches!(module[left.ty].scalar(), Some(Scalar::U64 | Scalar::I64))
        && !matches!(
            operator,
            Add | Subtract | And | Or | Xor | ShiftLeft | ShiftRight
        )
}
