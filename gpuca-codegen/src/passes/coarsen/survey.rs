//! Finds a thread's index, its limits, and the buffers behind pointers.

use std::{collections::VecDeque, mem};

use gpuca_ir::{
    BinaryOp, Builtin, Expr, ExprKind, Kernel, LocalId, ParameterKind, Place, PlaceKind, Stmt,
    StmtKind, UnaryOp,
    walk::{self, mutable},
};

use crate::{analysis::uses::count_uses, build, prove::Range};

pub struct Survey {
    /// For each local that is assigned once, its value.
    definitions: Vec<Option<Expr>>,
    /// For each local, its factors if it is `a * blockIdx.x + b * threadIdx.x`.
    factors: Vec<Option<[u64; 2]>>,
    /// The parameters that the body never changes.
    is_fixed: Vec<bool>,
    width: u64,
    /// A thread whose index is not below one of these has nothing to do.
    pub limits: Vec<Expr>,
    /// The body for a thread that is below them all.
    pub body: Vec<Stmt>,
}

impl Survey {
    /// `None` if a function that is not inlined could tell the new threads from the old.
    pub fn of(kernel: &Kernel, width: u32, most_threads: u64) -> Option<Self> {
        let (module, entry) = (&kernel.module, kernel.module.entry());
        let mut is_hidden = false;
        for callee in &module.functions[..module.functions.len() - 1] {
            walk::statements(&callee.body, &mut |stmt| {
                walk::expressions(stmt, &mut |expr| {
                    is_hidden |= matches!(expr.kind, ExprKind::Builtin(_))
                });
            });
        }
        let uses = count_uses(&entry.body, entry.locals.len());
        let parameters = uses[..entry.parameter_count].iter();
        let mut survey = Self {
            definitions: vec![None; entry.locals.len()],
            factors: vec![None; entry.locals.len()],
            is_fixed: parameters
                .map(|uses| uses.writes + uses.borrows == 0)
                .collect(),
            width: width.into(),
            limits: Vec::new(),
            body: Vec::new(),
        };
        let indices = Range::new(0, most_threads.into());
        walk::statements(&entry.body, &mut |stmt| {
            if let (StmtKind::Assign(_, value), Some(local)) =
                (&stmt.kind, walk::assigned_local(stmt))
                && let index = local.0 as usize
                && (uses[index].writes, uses[index].borrows) == (1, 0)
                && index >= entry.parameter_count
            {
                let scalar = module[value.ty].scalar().filter(|one| one.is_integer());
                if scalar.is_some_and(|scalar| Range::of(scalar).covers(indices)) {
                    survey.factors[index] = survey.factors_of(value);
                }
                survey.definitions[index] = Some(value.clone());
            }
        });
        let mut body = entry.body.clone();
        survey.drop_limit_tests(&mut body, true, kernel);
        (!is_hidden).then_some(Self { body, ..survey })
    }

    fn factors_of(&self, expr: &Expr) -> Option<[u64; 2]> {
        let factors = match &build::bare(expr).kind {
            ExprKind::Builtin(Builtin::BlockIndex(0)) => [1, 0],
            ExprKind::Builtin(Builtin::ThreadIndex(0)) => [0, 1],
            ExprKind::Cast(operand) => self.factors_of(operand)?,
            ExprKind::Binary(BinaryOp::Add, left, right) => {
                let ([a, b], [c, d]) = (self.factors_of(left)?, self.factors_of(right)?);
                [a + c, b + d]
            }
            ExprKind::Binary(BinaryOp::Multiply, left, right) => match (&left.kind, &right.kind) {
                (_, &ExprKind::Constant(by)) => {
                    self.factors_of(left)?.map(|one| one.saturating_mul(by))
                }
                (&ExprKind::Constant(by), _) => {
                    self.factors_of(right)?.map(|one| one.saturating_mul(by))
                }
                _ => return None,
            },
            _ => self.factors[build::loaded_local(expr)?.0 as usize]?,
        };
        // It is at most the index, and so has not wrapped.
        (factors[0] <= self.width && factors[1] <= 1).then_some(factors)
    }

    /// Whether the local holds the thread's index along `x`, in the grid.
    pub fn is_index(&self, local: LocalId) -> bool {
        self.factors.get(local.0 as usize) == Some(&Some([self.width, 1]))
    }

    pub fn reads_index(&self, expr: &Expr) -> bool {
        build::loaded_local(expr).is_some_and(|local| self.is_index(local))
    }

    pub fn is_assigned_once(&self, local: LocalId) -> bool {
        self.definitions[local.0 as usize].is_some()
    }

    fn definition(&self, expr: &Expr) -> Option<&Expr> {
        self.definitions[build::loaded_local(expr)?.0 as usize].as_ref()
    }

    /// The same value, from the parameters alone.
    fn uniform(&self, expr: &Expr, depth: u32) -> Option<Expr> {
        use BinaryOp::{Add, Multiply, Subtract};
        let mut expr = build::bare(self.definition(expr).unwrap_or(expr)).clone();
        match &expr.kind {
            ExprKind::Load(place, _) => self.parameter(place).map(drop)?,
            ExprKind::Constant(_)
            | ExprKind::Cast(_)
            | ExprKind::Binary(Add | Subtract | Multiply, ..) => {
                for operand in mutable::operands(&mut expr) {
                    *operand = self.uniform(operand, depth.checked_sub(1)?)?;
                }
            }
            _ => return None,
        }
        Some(expr)
    }

    /// The number of the parameter that the place is, or is a field of.
    pub fn parameter(&self, place: &Place) -> Option<usize> {
        match &place.kind {
            PlaceKind::Local(local) => {
                Some(local.0 as usize).filter(|&at| self.is_fixed.get(at) == Some(&true))
            }
            PlaceKind::Field { base, .. } => self.parameter(base),
            _ => None,
        }
    }

    /// The parameter whose memory a pointer addresses.
    pub fn buffer(&self, pointer: &Expr) -> Option<usize> {
        match &self.definition(pointer).unwrap_or(pointer).kind {
            ExprKind::Load(place, _) => self.parameter(place),
            ExprKind::Offset(base, _) | ExprKind::Cast(base) => self.buffer(base),
            ExprKind::AddressOf(place) => self.buffer(pointer_of(place)?),
            _ => None,
        }
    }

    /// The limit, and whether the condition says that the index is below it.
    fn limit_test(&self, condition: &Expr) -> Option<(Expr, bool)> {
        const MAX_DEPTH: u32 = 6;
        match &self.definition(condition).unwrap_or(condition).kind {
            ExprKind::Unary(UnaryOp::Not, inner) => {
                self.limit_test(inner).map(|(limit, is)| (limit, !is))
            }
            ExprKind::Binary(
                operator @ (BinaryOp::Less | BinaryOp::GreaterEqual),
                index,
                limit,
            ) if self.reads_index(index) => {
                Some((self.uniform(limit, MAX_DEPTH)?, *operator == BinaryOp::Less))
            }
            _ => None,
        }
    }

    /// Of the tests that skip all the rest, or that end an `Items`. Any other might fail in most
    /// threads. `is_tail` tells whether the kernel ends with the list.
    fn drop_limit_tests(&mut self, list: &mut Vec<Stmt>, is_tail: bool, kernel: &Kernel) {
        let mut rest = VecDeque::from(mem::take(list));
        while let Some(mut stmt) = rest.pop_front() {
            let is_jump =
                |stmt: &Stmt| matches!(stmt.kind, StmtKind::Return(_) | StmtKind::Break(_));
            let is_last = is_tail && rest.iter().all(is_jump);
            match &mut stmt.kind {
                StmtKind::Block { label, body } => {
                    self.drop_limit_tests(body, is_last, kernel);
                    body.pop_if(|last| last.kind == StmtKind::Break(*label));
                    if !body.iter().any(|inner| build::breaks(inner, *label)) {
                        list.append(body);
                        continue;
                    }
                }
                StmtKind::If {
                    condition,
                    then,
                    otherwise,
                } if let Some((limit, is_below)) = self.limit_test(condition) => {
                    let (inside, outside) = if is_below {
                        (then, otherwise)
                    } else {
                        (otherwise, then)
                    };
                    let skips_the_rest = match &outside[..] {
                        [] => is_last,
                        [only] => is_tail && is_jump(only),
                        _ => false,
                    };
                    if skips_the_rest || self.counts_items(&limit, kernel) {
                        self.limits.push(limit);
                        inside
                            .drain(..)
                            .rev()
                            .for_each(|inner| rest.push_front(inner));
                        continue;
                    }
                }
                _ => {}
            }
            list.push(stmt);
        }
    }

    fn counts_items(&self, limit: &Expr, kernel: &Kernel) -> bool {
        match &limit.kind {
            ExprKind::Cast(inner) => self.counts_items(inner, kernel),
            ExprKind::Load(place, _) => (self.parameter(place))
                .is_some_and(|view| kernel.parameters[view].kind == ParameterKind::Items),
            _ => false,
        }
    }
}

/// The pointer through which a place is reached.
pub fn pointer_of(place: &Place) -> Option<&Expr> {
    match &walk::root(place).kind {
        PlaceKind::Deref(pointer) => Some(pointer),
        _ => None,
    }
}
