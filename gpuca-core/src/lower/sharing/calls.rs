//! Summaries of the module's functions: who wrote each, and what a call of it may do.

use crate::lower::{
    effects::has_effects,
    types::{Flavor, Types},
};
use gpuca_ir::{
    Expr, ExprKind, Field, Function, FunctionId, LocalId, Module, Origin, PlaceKind, Role,
    Sequence, Stmt, StmtKind, TypeId, TypeKind, walk,
};
use std::{
    cell::OnceCell,
    collections::{HashMap, HashSet},
};

/// A set of kinds of share.
pub type Shares = u8;
pub const ITEMS: Shares = 1;
pub const RANGE: Shares = 2;
pub const ROUNDS: Shares = 4;

/// A pure function that returns several numbers is analysed if it has at most this many statements.
const MAX_ANALYSED_ARITHMETIC: u64 = 1000;
/// A function of core with at most this many statements, its callees' included, may be a
/// reduction's operator.
const SHORT: u64 = 40;

/// A call statement.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub result: LocalId,
    pub callee: FunctionId,
    pub arguments: &'a [Expr],
    pub origin: Origin,
    pub role: Option<Role>,
}

pub struct Calls<'a> {
    pub module: &'a Module,
    pub types: &'a Types,
    effects: Vec<OnceCell<bool>>,
    /// For each function, the kinds of share that it advances for its caller.
    taken: Vec<Shares>,
    /// For each function, whether it only computes numbers from numbers.
    arithmetic: Vec<bool>,
    /// For each function, its number of statements with all calls inlined.
    sizes: Vec<u64>,
    /// The types that `flatten`, `flat_map` and `chain` give.
    adapters: Vec<(Role, TypeId)>,
    /// The types of `Items` and of the block's ranges.
    pub share_types: HashMap<TypeId, Shares>,
}

impl<'a> Calls<'a> {
    pub fn new(module: &'a Module, types: &'a Types) -> Self {
        let mut calls = Self {
            module,
            types,
            effects: vec![OnceCell::new(); module.functions.len()],
            taken: Vec::new(),
            arithmetic: Vec::new(),
            sizes: module.inlined_sizes(),
            adapters: (module.functions.iter())
                .filter_map(|function| Some((function.role?, function.result)))
                .filter(|(role, _)| matches!(role, Role::Flatten | Role::Chain))
                .collect(),
            share_types: HashMap::new(),
        };
        calls.find_shares_taken();
        calls.find_arithmetic();
        calls
    }

    fn find_shares_taken(&mut self) {
        for function in &self.module.functions {
            let mut taken = share_of_next(function.role);
            if taken != 0 {
                let ty = self.types.peeled(function.locals[0].ty);
                self.share_types.insert(ty, taken);
            } else if function.origin != Origin::Author || is_next(function) {
                walk::statements(&function.body, &mut |statement| {
                    if let StmtKind::Call { function, .. } = statement.kind {
                        taken |= self.taken[function.0 as usize];
                    }
                });
            }
            self.taken.push(taken);
        }
    }

    fn find_arithmetic(&mut self) {
        let mut pure_functions = Vec::new();
        for (function, &size) in self.module.functions.iter().zip(&self.sizes) {
            let mut is_pure = true;
            walk::statements(&function.body, &mut |statement| {
                is_pure &= match statement.kind {
                    StmtKind::Call { function, .. } => pure_functions[function.0 as usize],
                    StmtKind::Sync { .. } | StmtKind::Print { .. } => false,
                    _ => true,
                };
                walk::expressions(statement, &mut |value| {
                    is_pure &= !matches!(value.kind, ExprKind::Builtin(_));
                });
            });
            pure_functions.push(is_pure);
            let is_number = |ty: TypeId| self.types[ty].scalar().is_some();
            let parameters = &function.locals[..function.parameter_count];
            self.arithmetic.push(
                is_pure
                    && parameters.iter().all(|one| is_number(one.ty))
                    && (is_number(function.result) || size > MAX_ANALYSED_ARITHMETIC),
            );
        }
    }

    pub fn shares_taken_by(&self, function: FunctionId) -> Shares {
        self.taken[function.0 as usize]
    }

    pub fn is_arithmetic(&self, function: FunctionId) -> bool {
        self.arithmetic[function.0 as usize]
    }

    pub fn is_short(&self, function: FunctionId) -> bool {
        self.sizes[function.0 as usize] <= SHORT && self.module[function].origin != Origin::Math
    }

    /// The operator of a collective, which is its last argument. If that is a function item, gives
    /// the closure in which the collective's first call wraps it, as `Block::reduce` does.
    pub fn operator_of(&self, collective: Call<'_>) -> Option<&'a Function> {
        let closure_of = |call: Call<'_>| match self
            .types
            .flavor(self.types.peeled(call.arguments.last()?.ty))
        {
            Flavor::Closure(function) => function,
            _ => None,
        };
        let body = &self.module[collective.callee].body;
        let first = find_first(body, &|statement| self.call(statement).is_some());
        let closure = closure_of(collective).or_else(|| closure_of(self.call(first?)?))?;
        Some(&self.module[closure])
    }

    /// The kinds of share that a value of the type holds or points to.
    pub fn shares_in(&self, ty: TypeId) -> Shares {
        let of_fields =
            |fields: &[Field]| (fields.iter()).fold(0, |all, field| all | self.shares_in(field.ty));
        match &self.types[ty].kind {
            _ if let Some(&shares) = self.share_types.get(&ty) => shares,
            TypeKind::Scalar(_) => 0,
            TypeKind::Pointer(inner) | TypeKind::Array(inner, _) => self.shares_in(*inner),
            TypeKind::Struct(fields) => of_fields(fields),
            TypeKind::Enum { variants, .. } => {
                (variants.iter()).fold(0, |all, variant| all | of_fields(&variant.fields))
            }
        }
    }

    /// Whether the field is an adapter's own iteration state over a share, or over one of its
    /// items.
    pub fn is_progress(&self, ty: TypeId, field: u32) -> bool {
        let makes_it = |role| self.adapters.contains(&(role, ty));
        // The first field of a flattening adapter is the outer iterator.
        (makes_it(Role::Flatten) && field > 0 || makes_it(Role::Chain)) && self.shares_in(ty) != 0
    }

    /// The call of `next` that a loop begins with.
    pub fn driver<'s>(&self, body: &'s [Stmt]) -> Option<&'s Stmt> {
        let head = find_first(body, &|statement| match statement.kind {
            StmtKind::Return(_) | StmtKind::Loop { .. } => true,
            _ => (self.call(statement)).is_some_and(|call| call.role != Some(Role::ByRef)),
        })?;
        self.call(head)?.is_next().then_some(head)
    }

    /// The kinds of share that each iteration of the loop advances.
    pub fn shares_of_loop(&self, body: &[Stmt]) -> Shares {
        let call = self.driver(body).and_then(|driver| self.call(driver));
        call.map_or(0, |call| self.shares_taken_by(call.callee))
    }

    pub fn of_origin(&self, origin: Origin) -> impl Iterator<Item = (FunctionId, &'a Function)> {
        let functions = (0..).map(FunctionId).zip(&self.module.functions);
        functions.filter(move |(_, function)| function.origin == origin)
    }

    pub fn call<'s>(&'s self, statement: &'s Stmt) -> Option<Call<'s>> {
        let StmtKind::Call {
            result,
            function,
            ref arguments,
        } = statement.kind
        else {
            return None;
        };
        let callee = &self.module[function];
        Some(Call {
            result,
            callee: function,
            arguments,
            origin: callee.origin,
            role: callee.role,
        })
    }

    /// The callee's name without its type. It is for messages only: decisions go by `Role`.
    pub fn method_name(&self, call: Call<'_>) -> &'a str {
        let name = &self.module[call.callee].name;
        name.rsplit("::").next().unwrap_or_default()
    }

    /// Visits each call in the author's functions.
    pub fn by_author(&self, mut visit: impl FnMut(FunctionId, &Stmt, Call<'_>)) {
        for (caller, function) in self.of_origin(Origin::Author) {
            walk::statements(&function.body, &mut |statement| {
                if let Some(call) = self.call(statement) {
                    visit(caller, statement, call);
                }
            });
        }
    }

    /// Whether the statement, apart from nested ones, does more than write the function's locals.
    pub fn has_effects(&self, statement: &Stmt) -> bool {
        match &statement.kind {
            StmtKind::Assign(place, _) => !matches!(walk::root(place).kind, PlaceKind::Local(_)),
            StmtKind::Call { function, .. } => self.call_has_effects(*function),
            StmtKind::Sync { .. } | StmtKind::Print { .. } => true,
            _ => false,
        }
    }

    /// Advancing an iterator is no effect, but what its closures do may be.
    fn call_has_effects(&self, root: FunctionId) -> bool {
        let (mut seen, mut open) = (HashSet::from([root]), vec![root]);
        while let Some(id) = open.pop() {
            let (index, function) = (id.0 as usize, &self.module[id]);
            let iterates = match function.origin {
                Origin::Iterators => true,
                Origin::Device => is_next(function),
                Origin::Author | Origin::Math | Origin::Other => false,
            };
            if iterates {
                walk::statements(&function.body, &mut |statement| {
                    let callee = self.call(statement).map(|call| call.callee);
                    open.extend(callee.filter(|&callee| seen.insert(callee)));
                });
            } else if *self.effects[index]
                .get_or_init(|| has_effects(id, &self.module.functions, self.types))
            {
                return true;
            }
        }
        false
    }
}

impl Call<'_> {
    pub fn is_next(&self) -> bool {
        matches!(self.role, Some(Role::Next(_)))
    }
}

/// The kind of share whose `next` has this role, or 0.
pub fn share_of_next(role: Option<Role>) -> Shares {
    match role {
        Some(Role::Next(Sequence::Items)) => ITEMS,
        Some(Role::Next(Sequence::Range)) => RANGE,
        Some(Role::Next(Sequence::Rounds)) => ROUNDS,
        _ => 0,
    }
}

pub fn is_next(function: &Function) -> bool {
    matches!(function.role, Some(Role::Next(_)))
}

/// The first statement at any depth, in source order, that passes the test.
fn find_first<'a>(list: &'a [Stmt], test: &impl Fn(&Stmt) -> bool) -> Option<&'a Stmt> {
    list.iter().find_map(|statement| match test(statement) {
        true => Some(statement),
        false => walk::inner_lists(statement).find_map(|inner| find_first(inner, test)),
    })
}
