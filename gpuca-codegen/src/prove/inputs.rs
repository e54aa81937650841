//! The built-ins and the arguments as atoms, and what is first assumed of them.

use std::collections::HashMap;

use gpuca_ir::{
    Builtin, Expr, ExprKind, Kernel, Parameter, ParameterKind, Place, PlaceKind, Role, Scalar,
    StmtKind, walk,
};

use super::{
    Analysis, Id, Value,
    arithmetic::Integer,
    facts::Fact,
    guards::{Derived, Uniform},
    polynomial::{Atom, Polynomial},
    prover::{Prover, SMALL},
    range::Range,
};
use crate::{analysis::needs::Needs, build, launch::Input};

/// Guesses about a kernel's launches. A wrong one costs a tailored variant.
#[derive(Clone, Copy)]
pub struct Expectations {
    /// The grid has one row of blocks.
    is_flat: bool,
    /// It has one layer.
    is_shallow: bool,
    /// The grid has a thread for each index of a grid-stride loop.
    pub(super) has_enough_threads: bool,
}

impl Expectations {
    /// For the kernel as it was lowered.
    pub fn of(kernel: &Kernel, threads: [u32; 3]) -> Self {
        let module = &kernel.module;
        let mut is_flat = threads[1] == 1;
        for function in &module.functions {
            walk::statements(&function.body, &mut |stmt| {
                is_flat &= !matches!(stmt.kind, StmtKind::Call { function: callee, .. }
                    if module[callee].role == Some(Role::BlockIndex3d)
                        && function.role != Some(Role::BlockIndex));
            });
        }
        // Threads that cooperate usually reduce, on a grid that just fills the device.
        let needs = Needs::of_functions(module);
        Self {
            is_flat,
            // Tiles of two dimensions read `z` whether or not the author does.
            is_shallow: is_flat
                || (kernel.parameters.iter()).any(|one| one.kind == ParameterKind::Tiles),
            has_enough_threads: !needs[needs.len() - 1].convergence,
        }
    }
}

pub struct Inputs {
    threads: [u32; 3],
    pub expectations: Expectations,
    builtins: HashMap<Builtin, Atom>,
    /// How the kernel reads each.
    pub exprs: HashMap<Atom, Expr>,
}

impl Inputs {
    pub fn new(threads: [u32; 3], expectations: Expectations) -> Self {
        Self {
            threads,
            expectations,
            builtins: HashMap::new(),
            exprs: HashMap::new(),
        }
    }
}

impl Prover<'_> {
    /// `expected` is assumed of it, if it may be.
    fn input(&mut self, input: Input, limit: Range, expected: Range) -> Atom {
        let (atom, is_new) = self.uniform(Uniform::Input(input), limit);
        if is_new && !expected.covers(limit) {
            self.expect(atom, expected.meet(limit));
        }
        atom
    }

    /// Asks that the pointer at this offset of the arguments is a multiple of 16.
    pub fn expect_alignment(&mut self, offset: usize) -> bool {
        let atom = self.input(
            Input::Misalignment(offset),
            Range::new(0, 15),
            Range::exactly(0),
        );
        self.facts.about(atom).limit.high == 0
    }

    /// The most blocks along `x` that the guards allow.
    pub fn most_blocks(&mut self) -> u64 {
        let blocks = self.input(Input::GridSize(0), Range::U32, Range::ALL);
        self.facts.about(blocks).limit.high as u64
    }

    /// Adds a derived argument that holds the launch's blocks along `x`.
    pub fn derive_blocks(&mut self) {
        let blocks = self.input(Input::GridSize(0), Range::U32, Range::ALL);
        self.derive(Derived::Value(Polynomial::atom(blocks)));
    }
}

impl Analysis<'_, '_> {
    /// Makes the built-ins' atoms before any other, in an order that puts threads last.
    pub(super) fn declare_builtins(&mut self) {
        let Inputs {
            threads,
            expectations,
            ..
        } = self.inputs;
        let first = self
            .prover
            .input(Input::FirstRun, Range::U32, Range::exactly(0));
        let last = self
            .prover
            .input(Input::LastRun, Range::U32, Range::exactly(0));
        self.declare(
            Builtin::RunIndex,
            Polynomial::atom(first),
            Polynomial::atom(last),
        );
        for axis in [2, 1, 0] {
            let (most, expected) = match axis {
                0 => (
                    u32::MAX,
                    SMALL / i128::from(threads.iter().product::<u32>()),
                ),
                1 if !expectations.is_flat => (u16::MAX.into(), u16::MAX.into()),
                2 if !expectations.is_shallow => (u16::MAX.into(), u16::MAX.into()),
                _ => (u16::MAX.into(), 1),
            };
            let limit = Range::new(1, most.into());
            let size = (self.prover).input(Input::GridSize(axis), limit, Range::new(1, expected));
            self.name(Builtin::GridSize(axis), size);
            let last = Polynomial::atom(size).offset(-1);
            self.declare(Builtin::BlockIndex(axis), Polynomial::default(), last);
        }
        for axis in [2, 1, 0] {
            let last = Polynomial::constant(i128::from(threads[axis as usize]) - 1);
            self.declare(Builtin::ThreadIndex(axis), Polynomial::default(), last);
        }
    }

    fn declare(&mut self, builtin: Builtin, first: Polynomial, last: Polynomial) {
        let facts = &mut self.prover.facts;
        let limit = Range::new(facts.limit(&first).low, facts.limit(&last).high);
        let atom = facts.new_atom(limit, false);
        let value = Polynomial::atom(atom);
        for slack in [value.minus(&first), last.minus(&value)]
            .into_iter()
            .flatten()
        {
            facts.assume(Fact::Defines(slack));
        }
        self.name(builtin, atom);
    }

    fn name(&mut self, builtin: Builtin, atom: Atom) {
        let (kind, ty) = (ExprKind::Builtin(builtin), self.scalars.id(Scalar::U32));
        self.inputs.builtins.insert(builtin, atom);
        self.inputs.exprs.insert(atom, Expr { kind, ty });
    }

    pub(super) fn builtin(&mut self, builtin: Builtin) -> Integer {
        if let Builtin::BlockSize(axis) = builtin {
            let size = self.inputs.threads[axis as usize];
            return Integer::of(Polynomial::constant(size.into()), Range::ALL);
        }
        if builtin == Builtin::DynamicSharedBytes {
            let bytes = Range::new(0, SMALL);
            let atom = (self.prover).input(Input::DynamicSharedBytes, Range::U32, bytes);
            self.name(builtin, atom);
        }
        self.of_atom(self.inputs.builtins[&builtin])
    }

    /// The value of an integer in the kernel's arguments that the body does not change.
    pub(super) fn argument(&mut self, place: &Place, scalar: Scalar) -> Option<Id> {
        if !self.is_entry || !scalar.is_integer() {
            return None;
        }
        let (parameter, offset) = self.argument_offset(place)?;
        let within = offset - parameter.offset;
        let expected = match parameter.kind {
            ParameterKind::Value => Range::ALL,
            kind if kind.usually_zero().contains(&within) => Range::exactly(0),
            _ => Range::new(0, SMALL),
        };
        let atom =
            (self.prover).input(Input::Argument(offset, scalar), Range::of(scalar), expected);
        let read = || build::load(place.clone(), self.function.location);
        self.inputs.exprs.entry(atom).or_insert_with(read);
        let value = self.of_atom(atom);
        Some(self.add(Value::Integer(value.into())))
    }

    fn argument_offset(&self, place: &Place) -> Option<(Parameter, usize)> {
        let (base, offset) = match &place.kind {
            PlaceKind::Local(local) => {
                let parameter = *self.kernel.parameters.get(local.0 as usize)?;
                let uses = self.uses[local.0 as usize];
                let is_fixed = uses.writes == 0 && (uses.borrows == 0 || !parameter.mutable);
                return is_fixed.then_some((parameter, parameter.offset));
            }
            PlaceKind::Field {
                base,
                variant,
                field,
            } => (
                base,
                self.module[base.ty].fields(*variant)[*field as usize].offset,
            ),
            PlaceKind::Element(array, index) => match index.kind {
                ExprKind::Constant(at) => {
                    let offset = at.checked_mul(self.module[place.ty].size)?;
                    (
                        array,
                        Some(offset).filter(|&at| at < self.module[array.ty].size)?,
                    )
                }
                _ => return None,
            },
            PlaceKind::Global(_) | PlaceKind::Deref(_) => return None,
        };
        let (parameter, start) = self.argument_offset(base)?;
        Some((parameter, start + offset as usize))
    }
}
