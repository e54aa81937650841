//! Unrolls short counted loops that load from memory, further than a GPU's compiler does.
//!
//! That unrolls by four, and by sixteen only where the loop happens to keep a certain form. A thread
//! with few loads in flight waits for memory. So a copy of the loop runs first, for as long as a
//! whole batch of iterations is left.

use std::{collections::HashSet, mem};

use gpuca_ir::{
    BinaryOp, Expr, ExprKind, Function, Label, LocalId, Module, Origin, PlaceKind, Scalar, Stmt,
    StmtKind, TypeKind,
    walk::{self, mutable},
};

use crate::build::{self, Scalars, binary, cast};

/// The loads of a batch. More would cost registers, and with them resident threads.
const BATCH_LOADS: usize = 32;
const BATCH_SIZES: [u32; 2] = [16, 8];

/// In statements. A longer iteration has work to do while it waits.
const MAX_STATEMENTS: usize = 32;

const MAX_UNROLLED_CALLS: u64 = 16;

/// The factor for what the batches leave.
const REMAINDER: u32 = 4;

/// For a simplified function.
pub fn batch_loops(module: &Module, scalars: Scalars, function: &Function) -> Function {
    let mut function = function.clone();
    let mut body = mem::take(&mut function.body);
    let mut batcher = Batcher {
        module,
        scalars,
        labels: walk::label_count(&body),
        in_shared: shared_pointers(module, &body),
        function: &mut function,
    };
    batcher.list(&mut body);
    Function { body, ..function }
}

struct Batcher<'a> {
    module: &'a Module,
    scalars: Scalars,
    function: &'a mut Function,
    labels: u32,
    /// The pointers into shared memory, which answers soon enough.
    in_shared: HashSet<LocalId>,
}

impl Batcher<'_> {
    fn list(&mut self, list: &mut Vec<Stmt>) {
        for mut stmt in mem::take(list) {
            if self.is_short_with_calls(&stmt, list) == Some(true)
                && let StmtKind::Loop { unroll, .. } = &mut stmt.kind
            {
                unroll.get_or_insert(0);
            }
            if let Some(batches) = self.batches(&stmt, list) {
                list.push(batches);
                if let StmtKind::Loop { unroll, .. } = &mut stmt.kind {
                    *unroll = Some(REMAINDER);
                }
            }
            mutable::inner_lists(&mut stmt).for_each(|inner| self.list(inner));
            list.push(stmt);
        }
    }

    /// A constant loop around math functions, whose rare paths make it look too long to unroll.
    fn is_short_with_calls(&self, stmt: &Stmt, before: &[Stmt]) -> Option<bool> {
        let StmtKind::Loop { body, step, .. } = &stmt.kind else {
            return None;
        };
        let (operator, counter, end) = self.test(body, build::exit_test(body)?)?;
        let (counter, iteration) = (build::loaded_local(counter)?, [&body[..], step].concat());
        let span = bits(end)?.checked_sub(bits(definition(before, counter)?)?)?
            + u64::from(operator == BinaryOp::Greater);
        let is_math = |stmt: &&Stmt| matches!(stmt.kind, StmtKind::Call { function, .. } if self.module[function].origin == Origin::Math);
        let calls = body.iter().filter(is_math).count() as u64;
        let all_calls = calls * span.checked_div(bits(self.stride(&iteration, counter)?)?)?;
        Some(build::size(body) <= MAX_STATEMENTS && (1..=MAX_UNROLLED_CALLS).contains(&all_calls))
    }

    /// `before` is what precedes the loop in its list.
    fn batches(&mut self, stmt: &Stmt, before: &[Stmt]) -> Option<Stmt> {
        let StmtKind::Loop {
            body,
            step,
            unroll: None,
            ..
        } = &stmt.kind
        else {
            return None;
        };
        let (exit, at) = (build::exit_test(body)?, stmt.location);
        let iteration = [&body[..exit], &body[exit + 1..], step].concat();
        let size =
            batch_size(&iteration, &self.in_shared).filter(|_| body.len() <= MAX_STATEMENTS)?;
        let (operator, counter, end) = self.test(body, exit)?;
        let stride = self.stride(&iteration, build::loaded_local(counter)?)?;
        let first = definition(before, build::loaded_local(counter)?).and_then(bits);
        // The GPU's compiler unrolls a short constant range fully, and a constant count well.
        if bits(end).is_some_and(|end| {
            first.is_some() || end < 2 * u64::from(size) * bits(stride).unwrap_or(1)
        }) {
            return None;
        }
        let (end, stride) = (invariant(end, &iteration)?, invariant(stride, &iteration)?);

        let wide = |value: &Expr| cast(value.clone(), self.scalars.id(Scalar::I64));
        let span = binary(
            wide(&stride),
            BinaryOp::Multiply,
            self.scalars.number((size - 1).into(), Scalar::I64),
        );
        let [now, last] = [wide(counter), binary(wide(counter), BinaryOp::Add, span)]
            .map(|value| self.scalars.compare(value, operator, wide(&end)));
        let word = self.scalars.id(Scalar::U32);
        let (_, number) = build::new_local(&mut self.function.locals, "", word);
        let (read, one) = (build::load(number.clone(), at), build::constant(1, word));
        let is_done = self.scalars.compare(
            read.clone(),
            BinaryOp::Equal,
            build::constant(size.into(), word),
        );
        let next = build::assign(number.clone(), binary(read, BinaryOp::Add, one), at);
        let batch = vec![
            build::assign(number, build::constant(0, word), at),
            self.until(is_done, iteration, vec![next], 0, stmt),
        ];
        Some(self.until(binary(now, BinaryOp::Or, last), batch, Vec::new(), 1, stmt))
    }

    fn until(
        &mut self,
        is_done: Expr,
        mut body: Vec<Stmt>,
        step: Vec<Stmt>,
        unroll: u32,
        like: &Stmt,
    ) -> Stmt {
        let (label, location) = (Label(self.labels), like.location);
        self.labels += 1;
        let kind = StmtKind::Break(label);
        body.insert(
            0,
            build::branch(is_done, vec![Stmt { kind, location }], Vec::new(), location),
        );
        let kind = StmtKind::Loop {
            label,
            body,
            step,
            unroll: Some(unroll),
            ends: unroll == 0 || matches!(like.kind, StmtKind::Loop { ends: true, .. }),
        };
        Stmt { kind, location }
    }

    /// The loop is left if `counter operator end`, in 32 bits.
    fn test<'a>(&self, body: &'a [Stmt], exit: usize) -> Option<(BinaryOp, &'a Expr, &'a Expr)> {
        use BinaryOp::{Greater, GreaterEqual, Less, LessEqual};
        let StmtKind::If { condition, .. } = &body[exit].kind else {
            return None;
        };
        let value = |read: &Expr| definition(&body[..exit], build::loaded_local(read)?);
        let (is_negated, test) = match value(condition)? {
            Expr {
                kind: ExprKind::Unary(_, inner),
                ..
            } => (true, value(inner)?),
            test => (false, test),
        };
        let ExprKind::Binary(operator, counter, end) = &test.kind else {
            return None;
        };
        let operator = match (operator, is_negated) {
            (GreaterEqual, false) | (Less, true) => GreaterEqual,
            (Greater, false) | (LessEqual, true) => Greater,
            _ => return None,
        };
        matches!(self.module[counter.ty].scalar()?, Scalar::I32 | Scalar::U32)
            .then_some((operator, counter, end))
    }

    /// What each iteration adds to the counter. A sum up to the end cannot wrap, and a negative
    /// stride comes only with a proof that it does not.
    fn stride<'a>(&self, iteration: &'a [Stmt], counter: LocalId) -> Option<&'a Expr> {
        let next = definition(
            iteration,
            build::loaded_local(definition(iteration, counter)?)?,
        )?;
        let cannot_wrap = matches!(next.kind, ExprKind::MustNotOverflow(..))
            || self.module[next.ty].scalar()? == Scalar::U32;
        match &build::bare(next).kind {
            ExprKind::Binary(BinaryOp::Add, old, stride)
                if cannot_wrap && build::loaded_local(old) == Some(counter) =>
            {
                Some(stride)
            }
            _ => None,
        }
    }
}

fn shared_pointers(module: &Module, body: &[Stmt]) -> HashSet<LocalId> {
    let mut found = HashSet::new();
    walk::statements(body, &mut |stmt| {
        let (StmtKind::Assign(place, _), Some(local)) = (&stmt.kind, walk::assigned_local(stmt))
        else {
            return;
        };
        let mut is_shared = false;
        walk::expressions(stmt, &mut |expr| {
            is_shared |= build::loaded_local(expr).is_some_and(|one| found.contains(&one))
                || matches!(&expr.kind, ExprKind::AddressOf(place) if matches!(walk::root(place).kind, PlaceKind::Global(_)));
        });
        let is_pointer = matches!(module[place.ty].kind, TypeKind::Pointer(_));
        found.extend((is_shared && is_pointer).then_some(local));
    });
    found
}

/// `None` unless the iteration is straight code with a few loads.
fn batch_size(iteration: &[Stmt], in_shared: &HashSet<LocalId>) -> Option<u32> {
    let mut loads = 0;
    for stmt in iteration {
        let StmtKind::Assign(_, value) = &stmt.kind else {
            return None;
        };
        let is_memory = |place| {
            matches!(&walk::root(place).kind, PlaceKind::Deref(pointer)
                if build::loaded_local(pointer).is_none_or(|local| !in_shared.contains(&local)))
        };
        loads += usize::from(matches!(&value.kind, ExprKind::Load(place, _) if is_memory(place)));
    }
    BATCH_SIZES
        .into_iter()
        .find(|&size| (1..=BATCH_LOADS).contains(&(loads * size as usize)))
}

fn bits(value: &Expr) -> Option<u64> {
    match value.kind {
        ExprKind::Constant(bits) => Some(bits),
        _ => None,
    }
}

/// The last value that the list assigns to the local.
fn definition(list: &[Stmt], local: LocalId) -> Option<&Expr> {
    match &list
        .iter()
        .rfind(|stmt| walk::assigned_local(stmt) == Some(local))?
        .kind
    {
        StmtKind::Assign(_, value) => Some(value),
        _ => None,
    }
}

/// The same value as it can be computed before the loop.
fn invariant(value: &Expr, iteration: &[Stmt]) -> Option<Expr> {
    let position = build::loaded_local(value).and_then(|local| {
        iteration
            .iter()
            .position(|stmt| walk::assigned_local(stmt) == Some(local))
    });
    let Some(position) = position else {
        let reads_memory =
            matches!(&value.kind, ExprKind::Load(place, _) if walk::root_local(place).is_none());
        return (!reads_memory).then(|| value.clone());
    };
    let StmtKind::Assign(_, definition) = &iteration[position].kind else {
        return None;
    };
    // Only what comes before it, so that a variable is not followed round the loop.
    let is_earlier = |operand: &Expr| {
        build::loaded_local(operand)
            .is_none_or(|local| self::definition(&iteration[position..], local).is_none())
    };
    let mut value = build::bare(definition).clone();
    if !matches!(
        value.kind,
        ExprKind::Cast(_)
            | ExprKind::Binary(BinaryOp::Add | BinaryOp::Subtract | BinaryOp::Multiply, ..)
    ) {
        return None;
    }
    for operand in mutable::operands(&mut value) {
        *operand = invariant(Some(&*operand).filter(|one| is_earlier(one))?, iteration)?;
    }
    Some(value)
}
