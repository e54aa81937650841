//! The range analysis. It drops the checks that cannot fail, tests others once before their loop,
//! narrows arithmetic to 32 bits, turns divisions into multiplications, and marks loops that end.
//!
//! It walks a simplified function, and rewrites it as it goes. An integer is a polynomial over
//! *atoms*: arguments, built-ins, loaded values, quotients, phis and loop counters. The kernel's
//! value is that polynomial modulo its type's range, so arithmetic wraps here as it does there.
//! Branches and checks give inequalities between polynomials. What these do not imply may follow
//! from a *guard*: an inequality between the launch's own numbers, which the host tests.
//!
//! A proof may rely on earlier checks, since no thread gets past one that fails. In the output,
//! `MustNotOverflow` marks only what is proved not to overflow.

mod arithmetic;
mod conditions;
mod control;
mod deferral;
mod facts;
mod guards;
mod hoisting;
mod inputs;
mod loops;
mod polynomial;
mod prover;
mod range;
#[cfg(test)]
mod tests;

use std::{
    collections::{HashMap, HashSet},
    mem,
    rc::Rc,
};

use gpuca_ir::{
    Expr, ExprKind, Function, FunctionId, Kernel, Label, Local, LocalId, LocationId, MathOp,
    Module, Place, PlaceKind, Scalar, walk,
};

use self::{
    arithmetic::Integer,
    conditions::Truth,
    control::Target,
    hoisting::OpenLoop,
    inputs::Inputs,
    loops::Invariant,
    polynomial::{Atom, Polynomial},
};
pub use self::{
    guards::Guards,
    inputs::Expectations,
    prover::{Assuming, Prover},
    range::Range,
};
use crate::{
    analysis::{
        needs::Needs,
        uses::{Uses, count_uses},
    },
    build::{self, Scalars},
    launch::number,
};

/// An index into `Analysis::values`. Equal ids are equal values, but for `UNKNOWN`.
type Id = u32;
const UNKNOWN: Id = 0;

#[derive(Clone)]
enum Value {
    Unknown,
    Integer(Rc<Integer>),
    Truth(Rc<Truth>),
}

/// Rewrites every function. Gives the entry's locals that stand for the derived arguments.
pub fn rewrite(
    kernel: &mut Kernel,
    threads: [u32; 3],
    expectations: Expectations,
    prover: &mut Prover,
) -> Vec<LocalId> {
    let (scalars, needs) = (
        Scalars::of(&mut kernel.module),
        Needs::of_functions(&kernel.module),
    );
    let mut derived = Vec::new();
    for index in 0..kernel.module.functions.len() {
        let function = &kernel.module[FunctionId(index as u32)];
        let mark = prover.facts.mark();
        let mut analysis = Analysis {
            kernel,
            module: &kernel.module,
            function,
            is_entry: index + 1 == kernel.module.functions.len(),
            scalars,
            needs: &needs,
            uses: count_uses(&function.body, function.locals.len()),
            prover,
            inputs: Inputs::new(threads, expectations),
            values: vec![Value::Unknown],
            state: vec![UNKNOWN; function.locals.len()],
            shared_atoms: HashMap::new(),
            holders: HashMap::new(),
            targets: Vec::new(),
            loops: Vec::new(),
            broken: HashSet::new(),
            is_dry_run: false,
            kept_checks: 0,
            locals: function.locals.clone(),
            derived: Vec::new(),
            labels: walk::label_count(&function.body),
            location: function.location,
        };
        let body = analysis.whole_function();
        let locals = mem::take(&mut analysis.locals);
        derived = analysis.derived;
        prover.facts.return_to(mark);
        let function = &mut kernel.module.functions[index];
        (function.body, function.locals) = (body, locals);
    }
    derived
}

struct Analysis<'a, 'l> {
    kernel: &'a Kernel,
    module: &'a Module,
    function: &'a Function,
    is_entry: bool,
    scalars: Scalars,
    needs: &'a [Needs],
    uses: Vec<Uses>,
    prover: &'a mut Prover<'l>,
    inputs: Inputs,

    values: Vec<Value>,
    /// By local.
    state: Vec<Id>,
    /// The varying atoms that several operations may mean, by what they are.
    shared_atoms: HashMap<guards::Uniform, Atom>,
    /// A local that was given the atom's value.
    holders: HashMap<Atom, LocalId>,
    targets: Vec<Target>,
    loops: Vec<OpenLoop>,
    /// The candidates for loop invariants that have failed.
    broken: HashSet<(Label, LocalId, Invariant)>,
    /// The walk only looks for a loop's strides. It skips inner loops, and its output is dropped.
    is_dry_run: bool,
    /// How many checks have been neither proved nor hoisted.
    kept_checks: usize,

    locals: Vec<Local>,
    derived: Vec<LocalId>,
    labels: u32,
    location: LocationId,
}

impl Analysis<'_, '_> {
    fn add(&mut self, value: Value) -> Id {
        self.values.push(value);
        self.values.len() as Id - 1
    }

    fn integer(&self, id: Id) -> Option<Rc<Integer>> {
        match &self.values[id as usize] {
            Value::Integer(integer) => Some(Rc::clone(integer)),
            _ => None,
        }
    }

    fn scalar_of(&self, local: LocalId) -> Option<Scalar> {
        let is_tracked = self.uses.get(local.0 as usize)?.borrows == 0;
        let scalar = self.module[self.locals[local.0 as usize].ty].scalar()?;
        (is_tracked && !scalar.is_float()).then_some(scalar)
    }

    /// Any value of the type.
    fn any(&mut self, scalar: Option<Scalar>) -> Id {
        match scalar {
            Some(Scalar::Bool) => self.add(Value::Truth(Truth::Unknown.into())),
            Some(scalar) if scalar.is_integer() => {
                let integer = self.fresh(Range::of(scalar));
                self.add(Value::Integer(integer.into()))
            }
            _ => UNKNOWN,
        }
    }

    fn set(&mut self, local: LocalId, id: Id) {
        if self.scalar_of(local).is_none() {
            return;
        }
        self.state[local.0 as usize] = id;
        if let Some(integer) = self.integer(id)
            && let Some(atom) = integer.polynomial.as_atom()
            && (self.holders.get(&atom))
                .is_none_or(|&old| self.held(&self.state, old, atom).is_none())
        {
            self.holders.insert(atom, local);
        }
    }

    /// The atom's range, if the local has exactly its value.
    fn held(&self, state: &[Id], local: LocalId, atom: Atom) -> Option<Range> {
        let integer = self.integer(state[local.0 as usize])?;
        let range = integer.range.meet(self.prover.facts.about(atom).limit);
        (integer.polynomial.as_atom() == Some(atom)
            && Range::of(self.scalar_of(local)?).covers(range))
        .then_some(range)
    }

    /// Evaluates the expression, and rewrites it.
    fn expr(&mut self, expr: &mut Expr) -> Id {
        let scalar = self.module[expr.ty].scalar();
        let is_marked = matches!(expr.kind, ExprKind::MustNotOverflow(..));
        if is_marked {
            expr.kind = build::bare(expr).kind.clone();
        }
        let id = match &mut expr.kind {
            ExprKind::Constant(bits) => match scalar {
                Some(Scalar::Bool) => self.add(Value::Truth(Truth::Constant(*bits == 1).into())),
                Some(scalar) if scalar.is_integer() => {
                    let value =
                        Integer::of(Polynomial::constant(number(scalar, *bits)), Range::ALL);
                    return self.add(Value::Integer(value.into()));
                }
                _ => UNKNOWN,
            },
            ExprKind::Builtin(builtin) => {
                let value = self.builtin(*builtin);
                self.add(Value::Integer(value.into()))
            }
            ExprKind::Load(place, _) => self.load(place, scalar),
            ExprKind::Unary(..) | ExprKind::Binary(..) | ExprKind::Cast(_) => {
                self.operation(expr, is_marked)
            }
            _ => {
                let operands = walk::mutable::operands(expr).map(|operand| self.expr(operand));
                let ids: Vec<_> = operands.collect();
                use MathOp::{CountOnes, LeadingZeros, MultiplyHigh, TrailingZeros};
                match &expr.kind {
                    ExprKind::Math(MultiplyHigh, _) => self.high_half(&ids),
                    ExprKind::Math(CountOnes | LeadingZeros | TrailingZeros, operands) => {
                        let bits = 8 * self.module[operands[0].ty].size;
                        let count = self.fresh(Range::new(0, bits.into()));
                        self.add(Value::Integer(count.into()))
                    }
                    _ => self.any(scalar),
                }
            }
        };
        if let Some((integer, scalar)) = self.integer(id).zip(scalar) {
            self.narrow_by(expr, self.range(&integer), scalar);
        }
        id
    }

    fn load(&mut self, place: &mut Place, scalar: Option<Scalar>) -> Id {
        if let Some(input) = scalar.and_then(|scalar| self.argument(place, scalar)) {
            return input;
        }
        if let PlaceKind::Local(local) = place.kind
            && self.scalar_of(local).is_some()
        {
            if self.state[local.0 as usize] == UNKNOWN {
                let id = self.any(scalar);
                self.set(local, id);
            }
            return self.state[local.0 as usize];
        }
        self.place(place);
        self.any(scalar)
    }

    fn place(&mut self, place: &mut Place) {
        match &mut place.kind {
            PlaceKind::Local(_) | PlaceKind::Global(_) => {}
            PlaceKind::Deref(pointer) => _ = self.expr(pointer),
            PlaceKind::Field { base, .. } => self.place(base),
            PlaceKind::Element(array, index) => {
                self.place(array);
                self.expr(index);
            }
        }
    }
}
