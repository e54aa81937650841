//! Counts the iterations of each `while` and `loop` that might spin on another thread, so that the
//! CPU executor can switch threads there.
//!
//! The executor finds out from the IR which loops really wait. This module only skips those that
//! plainly make progress towards their end, which are most.

use crate::{
    paths::{in_core, private},
    syntax::identifiers,
};
use proc_macro2::{Ident, Span};
use quote::{ToTokens, quote, quote_spanned};
use syn::{
    BinOp, Block, Expr, Signature, Stmt, parse_quote,
    visit::{self, Visit},
    visit_mut::{self, VisitMut},
};

/// Rewrites the body of a function. Gives whether that changed it.
pub fn function(signature: &Signature, body: &mut Block) -> bool {
    // A `const fn` cannot wait for another thread, and core waits with `wait_until`.
    let mut counter = Counter { loops: 0 };
    if signature.constness.is_none() && !in_core() {
        counter.visit_block_mut(body);
    }
    counter.loops > 0
}

struct Counter {
    loops: usize,
}

impl VisitMut for Counter {
    fn visit_item_mut(&mut self, _: &mut syn::Item) {}
    fn visit_type_mut(&mut self, _: &mut syn::Type) {}
    fn visit_expr_const_mut(&mut self, _: &mut syn::ExprConst) {}
    fn visit_generic_argument_mut(&mut self, _: &mut syn::GenericArgument) {}

    fn visit_expr_repeat_mut(&mut self, repeat: &mut syn::ExprRepeat) {
        self.visit_expr_mut(&mut repeat.expr);
    }

    fn visit_expr_mut(&mut self, expression: &mut Expr) {
        let may_wait = match &*expression {
            Expr::While(repeat) => !makes_progress(Some(&repeat.cond), &repeat.body),
            Expr::Loop(repeat) => !makes_progress(None, &repeat.body),
            _ => false,
        };
        visit_mut::visit_expr_mut(self, expression);
        let (attributes, span, body) = match expression {
            Expr::While(it) if may_wait => (&mut it.attrs, it.while_token.span, &mut it.body),
            Expr::Loop(it) if may_wait => (&mut it.attrs, it.loop_token.span, &mut it.body),
            _ => return,
        };
        self.loops += 1;
        let (private, iterations) = (private(), Ident::new("__iterations", Span::mixed_site()));
        let attrs = std::mem::take(attributes);
        // Call by path, since a method call could resolve to a trait of the author's.
        body.stmts.insert(
            0,
            parse_quote!(#private::Iterations::count(&mut #iterations);),
        );
        let line = quote_spanned!(span=> &(::core::file!(), ::core::line!()));
        let mut block: syn::ExprBlock =
            parse_quote!({ let mut #iterations = #private::Iterations::new(#line); });
        let repeat = std::mem::replace(expression, Expr::Verbatim(quote!()));
        block.block.stmts.push(Stmt::Expr(repeat, None));
        *expression = Expr::Block(syn::ExprBlock { attrs, ..block });
    }
}

/// Whether a test that ends the loop depends on a variable that each iteration computes from
/// itself.
fn makes_progress(condition: Option<&Expr>, body: &Block) -> bool {
    let mut flow = Flow::default();
    flow.visit_block(body);
    let exits = body.stmts.iter().filter_map(|statement| match statement {
        Stmt::Expr(Expr::If(branch), _) => {
            let last = branch.then_branch.stmts.last();
            matches!(last, Some(Stmt::Expr(Expr::Break(_) | Expr::Return(_), _)))
                .then_some(&*branch.cond)
        }
        _ => None,
    });
    let tested = condition.into_iter().chain(exits).flat_map(names).collect();
    flow.with_sources(tested).iter().any(|name| {
        !flow.declared.contains(name) && flow.with_sources(flow.sources(name)).contains(name)
    })
}

fn names(code: impl ToTokens) -> Vec<Ident> {
    identifiers(code.into_token_stream())
}

/// The data flow between the variables of a loop's body, by name.
#[derive(Default)]
struct Flow {
    /// For each assignment, the names that it writes and those that it reads.
    assignments: Vec<(Vec<Ident>, Vec<Ident>)>,
    declared: Vec<Ident>,
}

impl Flow {
    fn sources(&self, name: &Ident) -> Vec<Ident> {
        let own = self.assignments.iter().filter(|(to, _)| to.contains(name));
        own.flat_map(|(_, from)| from.clone()).collect()
    }

    fn with_sources(&self, mut open: Vec<Ident>) -> Vec<Ident> {
        let mut found = Vec::new();
        while let Some(name) = open.pop() {
            if !found.contains(&name) {
                open.extend(self.sources(&name));
                found.push(name);
            }
        }
        found
    }
}

/// The variables and fields that an assignment gives a value.
fn variables(assignee: &Expr) -> Vec<Ident> {
    match assignee {
        Expr::Path(path) => names(path),
        Expr::Field(field) => names(&field.member),
        Expr::Tuple(tuple) => tuple.elems.iter().flat_map(variables).collect(),
        _ => Vec::new(),
    }
}

impl Visit<'_> for Flow {
    fn visit_local(&mut self, local: &syn::Local) {
        let value = local.init.as_ref().map(|init| &init.expr);
        self.declared.extend(names(&local.pat));
        self.assignments.push((names(&local.pat), names(value)));
        visit::visit_local(self, local);
    }

    fn visit_expr_assign(&mut self, assign: &syn::ExprAssign) {
        (self.assignments).push((variables(&assign.left), names(&assign.right)));
        visit::visit_expr_assign(self, assign);
    }

    fn visit_expr_binary(&mut self, binary: &syn::ExprBinary) {
        use BinOp::*;
        if let AddAssign(_) | SubAssign(_) | MulAssign(_) | DivAssign(_) | RemAssign(_)
        | BitXorAssign(_) | BitAndAssign(_) | ShlAssign(_) | ShrAssign(_) = binary.op
        {
            (self.assignments).push((variables(&binary.left), names(binary)));
        }
        visit::visit_expr_binary(self, binary);
    }
}
