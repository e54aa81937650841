//! Refuses a change to a temporary copy of a `Scatter`'s element that nothing reads afterwards, as
//! in `particles.get(i).advance()`. It looks like a write to the buffer, and is lost.

use super::{Lowering, effects::is_written_last};
use gpuca_ir::*;
use std::collections::HashSet;

/// What a value may be a copy of, hold one of, or point to.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Source {
    /// A `Scatter`'s element of this type.
    Element(TypeId),
    Parameter(usize),
}

type Sources = HashSet<Source>;

/// The sources of a function's values, by a field- and flow-insensitive analysis.
struct Copies {
    locals: Vec<Sources>,
    result: Sources,
}

pub fn refuse_lost_writes(lowering: &Lowering) -> Result<(), String> {
    let Lowering { module, types, .. } = lowering;
    let gives_element = |function: &Function| function.role == Some(Role::ScatterRead);
    if !module.functions.iter().any(gives_element) {
        return Ok(());
    }
    let mut all = Vec::new();
    for function in &module.functions {
        let mut copies = Copies::of(function, &all);
        if gives_element(function) {
            copies.result = Sources::from([Source::Element(function.result)]);
        }
        all.push(copies);
    }
    for &(function, local, location) in &lowering.changed_temporaries {
        // Changing something that only contains a copy, such as an iterator, is intended.
        let ty = module[function].locals[local.0 as usize].ty;
        let is_copy = |source: &Source| matches!(source, &Source::Element(element) if types.holds(element, &|part| part == ty));
        let sources = &all[function.0 as usize].locals[local.0 as usize];
        if sources.iter().any(is_copy)
            && is_written_last((function, local), &module.functions, types)
        {
            let Location { file, line } = module[location];
            return Err(format!(
                "{file}:{line}: this changes a copy of a `Scatter`'s element, and the change is \
                 lost: read it into a variable, change that, and write it back with `set`"
            ));
        }
    }
    Ok(())
}

impl Copies {
    fn of(function: &Function, callees: &[Copies]) -> Self {
        let mut copies = Self {
            locals: vec![Sources::new(); function.locals.len()],
            result: Sources::new(),
        };
        for number in 0..function.parameter_count {
            copies.locals[number].insert(Source::Parameter(number));
        }
        let mut has_grown = true;
        while std::mem::take(&mut has_grown) {
            walk::statements(&function.body, &mut |statement| {
                has_grown |= copies.statement(statement, callees);
            });
        }
        copies
    }

    /// Gives whether it found something new.
    fn statement(&mut self, statement: &Stmt, callees: &[Copies]) -> bool {
        let (sources, known) = match &statement.kind {
            StmtKind::Assign(place, value) if let Some(local) = walk::root_local(place) => {
                (self.value(value), &mut self.locals[local.0 as usize])
            }
            StmtKind::Call {
                result,
                function,
                arguments,
            } => {
                let here = |source: &Source| match *source {
                    Source::Parameter(number) => self.value(&arguments[number]),
                    element => Sources::from([element]),
                };
                let sources = callees[function.0 as usize].result.iter().flat_map(here);
                (sources.collect(), &mut self.locals[result.0 as usize])
            }
            StmtKind::Return(value) => (self.value(value), &mut self.result),
            _ => return false,
        };
        let before = known.len();
        known.extend(sources);
        known.len() > before
    }

    fn value(&self, value: &Expr) -> Sources {
        match &value.kind {
            ExprKind::Load(place, _) | ExprKind::AddressOf(place) => {
                match &walk::root(place).kind {
                    PlaceKind::Local(local) => self.locals[local.0 as usize].clone(),
                    PlaceKind::Deref(pointer) => self.value(pointer),
                    _ => Sources::new(),
                }
            }
            ExprKind::Offset(inner, _) | ExprKind::Cast(inner) | ExprKind::Repeat(inner) => {
                self.value(inner)
            }
            ExprKind::Aggregate { parts, .. } => {
                parts.iter().flat_map(|part| self.value(part)).collect()
            }
            _ => Sources::new(),
        }
    }
}
