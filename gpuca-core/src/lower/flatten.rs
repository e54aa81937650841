//! Makes long chains of operators and of `else if` flat, and refuses what still nests too deeply.
//!
//! Every pass over the IR recurses, and so do the compilers behind a back end, so deep nesting
//! would overflow their stacks. Shallow code is left as it is.

use gpuca_ir::{
    Expr, ExprKind, Function, Label, Local, LocalId, Location, Module, Place, PlaceKind, Stmt,
    StmtKind,
    walk::{self, mutable},
};
use std::mem;

/// Expressions and chains of branches are cut when they get this deep.
pub const CUT_DEPTH: usize = 64;

/// The limit on nested loops, blocks and branches.
const MAX_NESTING: usize = 512;

pub fn flatten(module: &mut Module) -> Result<(), String> {
    for function in &mut module.functions {
        let Function { locals, body, .. } = function;
        let labels = walk::label_count(body);
        if (Flattener { locals, labels }).list(body, 0) > MAX_NESTING {
            let Location { file, line } = module.locations[function.location.0 as usize];
            return Err(format!(
                "{file}:{line}: the loops and branches of `{}` nest more than {MAX_NESTING} deep; \
                 move the inner ones to a function",
                function.name
            ));
        }
    }
    Ok(())
}

struct Flattener<'a> {
    locals: &'a mut Vec<Local>,
    labels: u32,
}

impl Flattener<'_> {
    /// Gives the depth of the innermost statement.
    fn list(&mut self, list: &mut Vec<Stmt>, depth: usize) -> usize {
        let mut deepest = depth;
        for mut stmt in mem::take(list) {
            if chain_length(&stmt) > CUT_DEPTH {
                stmt = self.unchained(stmt);
            }
            self.cut_expressions(&mut stmt, list);
            for inner in mutable::inner_lists(&mut stmt) {
                deepest = deepest.max(self.list(inner, depth + 1));
            }
            list.push(stmt);
        }
        deepest
    }

    /// One `if` after another, in a block that each leaves when it is taken.
    fn unchained(&mut self, first: Stmt) -> Stmt {
        let (label, location) = (Label(self.labels), first.location);
        self.labels += 1;
        let mut body = vec![first];
        while let Some(Stmt {
            kind: StmtKind::If {
                then, otherwise, ..
            },
            location,
        }) = body.last_mut()
            && !otherwise.is_empty()
        {
            then.push(Stmt {
                kind: StmtKind::Break(label),
                location: *location,
            });
            let rest = mem::take(otherwise);
            body.extend(rest);
        }
        let kind = StmtKind::Block { label, body };
        Stmt { kind, location }
    }

    /// Moves deep parts into temporaries, which expressions allow since they are pure.
    fn cut_expressions(&mut self, stmt: &mut Stmt, before: &mut Vec<Stmt>) {
        let (location, mut depths) = (stmt.location, Vec::new());
        mutable::expressions(stmt, &mut |expr| {
            let operands = depths.len() - walk::operands(expr).count();
            // An operation stays right inside its `MustNotOverflow`.
            let may_cut = !matches!(expr.kind, ExprKind::MustNotOverflow(..));
            let mut deepest = 0;
            for (operand, depth) in mutable::operands(expr).zip(depths.drain(operands..)) {
                if depth < CUT_DEPTH || !may_cut {
                    deepest = deepest.max(depth);
                    continue;
                }
                let (kind, ty) = (
                    PlaceKind::Local(LocalId(self.locals.len() as u32)),
                    operand.ty,
                );
                let (name, place) = (String::new(), Place { kind, ty });
                self.locals.push(Local { name, ty });
                let kind = mem::replace(&mut operand.kind, ExprKind::Load(place.clone(), location));
                let kind = StmtKind::Assign(place, Expr { kind, ty });
                before.push(Stmt { kind, location });
            }
            depths.push(deepest + 1);
        });
    }
}

/// How many branches follow one another, each at the end of the last one's `else`.
fn chain_length(first: &Stmt) -> usize {
    let chain = std::iter::successors(Some(first), |stmt| match &stmt.kind {
        StmtKind::If { otherwise, .. } => otherwise.last(),
        _ => None,
    });
    chain.count()
}
