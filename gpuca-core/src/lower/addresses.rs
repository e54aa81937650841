//! Refuses to cast a pointer into a constant table to an integer. Equal tables are merged, and a
//! small one is copied for each borrow, so a `static` has no unique address as it has in Rust.
//! gpuca's own code may cast, since it tests only for alignment or null.

use super::Lowering;
use gpuca_ir::*;
use std::collections::HashSet;

/// What may hold a pointer into a table, directly or indirectly. The analysis is field-, flow- and
/// context-insensitive.
#[derive(PartialEq, Eq, Hash)]
enum Holder {
    Local(FunctionId, LocalId),
    Result(FunctionId),
    /// Any value that contains this type, because a value of it was stored through a pointer.
    Stored(TypeId),
}

struct Pointers<'a> {
    lowering: &'a Lowering,
    holders: HashSet<Holder>,
}

pub fn refuse_addresses_of_tables(lowering: &Lowering) -> Result<(), String> {
    let Lowering { module, types, .. } = lowering;
    let mut exposed = Vec::new();
    for (id, caller) in (0..).map(FunctionId).zip(&module.functions) {
        walk::statements(&caller.body, &mut |statement| {
            let mut note = |pointer: &Expr| {
                if types.pointee(pointer.ty).is_some() {
                    exposed.push((id, pointer.clone(), statement.location));
                }
            };
            if let StmtKind::Call {
                function,
                arguments,
                ..
            } = &statement.kind
                && module[*function].role == Some(Role::Address)
            {
                arguments.iter().for_each(&mut note);
            }
            walk::expressions(statement, &mut |value| {
                if let ExprKind::Cast(pointer) = &value.kind
                    && types[value.ty].scalar().is_some()
                    && caller.origin == Origin::Author
                {
                    note(pointer);
                }
            });
        });
    }
    if exposed.is_empty() {
        return Ok(());
    }
    let pointers = Pointers::of(lowering);
    let Some(&(.., location)) =
        (exposed.iter()).find(|(id, pointer, _)| pointers.reaches_a_table(*id, pointer))
    else {
        return Ok(());
    };
    let Location { file, line } = module[location];
    Err(format!(
        "{file}:{line}: this may point into a `static` or a constant, which has no one address in \
         a kernel: compute with indices"
    ))
}

impl<'a> Pointers<'a> {
    fn of(lowering: &'a Lowering) -> Self {
        let mut this = Self {
            lowering,
            holders: HashSet::new(),
        };
        loop {
            let before = this.holders.len();
            for (number, function) in (0..).zip(&lowering.module.functions) {
                walk::statements(&function.body, &mut |statement| {
                    this.statement(FunctionId(number), statement);
                });
            }
            if this.holders.len() == before {
                return this;
            }
        }
    }

    fn statement(&mut self, id: FunctionId, statement: &Stmt) {
        match &statement.kind {
            StmtKind::Assign(place, value) if self.reaches_a_table(id, value) => {
                self.holders.insert(match walk::root_local(place) {
                    Some(local) => Holder::Local(id, local),
                    None => Holder::Stored(value.ty),
                });
            }
            StmtKind::Call {
                result,
                function,
                arguments,
            } => {
                for (number, argument) in (0..).zip(arguments) {
                    if self.reaches_a_table(id, argument) {
                        self.holders
                            .insert(Holder::Local(*function, LocalId(number)));
                    }
                }
                if self.holders.contains(&Holder::Result(*function)) {
                    self.holders.insert(Holder::Local(id, *result));
                }
            }
            StmtKind::Return(value) if self.reaches_a_table(id, value) => {
                self.holders.insert(Holder::Result(id));
            }
            _ => {}
        }
    }

    fn reaches_a_table(&self, id: FunctionId, value: &Expr) -> bool {
        let Lowering { module, types, .. } = self.lowering;
        if !types.holds(value.ty, &|ty| types.pointee(ty).is_some()) {
            return false;
        }
        let (ExprKind::Load(place, _) | ExprKind::AddressOf(place)) = &value.kind else {
            return walk::operands(value).any(|part| self.reaches_a_table(id, part));
        };
        // What was stored may be read as a whole, or in parts.
        let was_stored = |holder: &Holder| {
            matches!(*holder, Holder::Stored(stored) if types.holds(value.ty, &|ty| {
                types.pointee(ty).is_some() && types.holds(stored, &|part| part == ty)
            }))
        };
        let is_read = matches!(value.kind, ExprKind::Load(..));
        (is_read && self.holders.iter().any(was_stored))
            || match &walk::root(place).kind {
                PlaceKind::Local(local) => self.holders.contains(&Holder::Local(id, *local)),
                PlaceKind::Global(global) => {
                    matches!(module[*global].storage, Storage::Constant(_))
                }
                PlaceKind::Deref(pointer) => self.reaches_a_table(id, pointer),
                PlaceKind::Field { .. } | PlaceKind::Element(..) => unreachable!("it is a root"),
            }
    }
}
