//! Which instance of a generic function is called. The shadow's context and impls are not quite the
//! author's, so it could coerce an argument otherwise. The witness tells the host's types: of a
//! path, and of a method's arguments, as a method has no type to tell.

use super::{Shadow, Slot, Translator, operators::first_span, survey::bare, witness::Role};
use gpuca_outline::Head;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote_spanned};
use std::ptr::from_ref;
use syn::{
    Block, Expr, ExprArray, ExprBlock, ExprReference, ExprRepeat, ExprTuple, ExprUnsafe, Stmt,
};

/// Compares a type of the shadow with the witness's, if they can differ.
pub struct Check(Option<(Slot, Ident)>);

impl Check {
    /// The value, which must have the type that the witness tells.
    pub fn of(&self, value: impl ToTokens, span: Span) -> TokenStream {
        match &self.0 {
            Some((slot, link)) => quote_spanned!(span=> __g::same(#slot, #link, #value)),
            None => value.into_token_stream(),
        }
    }
}

pub struct Argument {
    pub shadow: Shadow,
    pub check: Check,
}

impl Translator<'_> {
    pub(super) fn check(&mut self, expression: &Expr, role: Role) -> Check {
        Check((!self.is_trusted).then(|| {
            let link = self.link();
            self.witness.add_type(expression, role, &link);
            (self.node(Head::Same, Self::noted_slot), link)
        }))
    }

    /// rustc expects of the operand of `-` or `!` what it expects of the result. Notes the parts
    /// that it then coerces.
    pub(super) fn note_operand(&mut self, operand: &Expr) {
        match bare(operand) {
            Expr::Reference(reference) => self.note_operand(&reference.expr),
            Expr::Struct(literal) => {
                let values = literal.fields.iter().map(|field| &field.expr);
                self.coerced
                    .extend(values.filter(|value| !yields_closure(value)).map(from_ref));
            }
            inner if is_branching(inner) => {
                self.coerced.insert(inner);
            }
            _ => {}
        }
    }

    /// `checked`, for such a part.
    pub(super) fn coerced_part(&mut self, part: &Expr, hint: Option<&str>) -> Shadow {
        self.node(Head::Checked, |this| {
            let mut shadow = this.cast_operand(part, hint);
            if !shadow.primitive && hint.is_none() {
                shadow.tokens = this
                    .check(part, Role::Argument)
                    .of(&shadow, first_span(part));
            }
            shadow
        })
    }

    /// `ARGUMENT (same #n)?`
    pub(super) fn method_argument(&mut self, argument: &Expr, span: Span) -> Argument {
        let mut shadow = self.expression(argument);
        let check = match shadow.primitive || yields_closure(argument) {
            true => Check(None),
            false => self.check(argument, Role::Argument),
        };
        // A probe does not learn what its result is expected to be, which may decide this type.
        if let (Expr::Reference(_), Some((_, link))) = (bare(argument), &check.0) {
            shadow.tokens = quote_spanned!(span=> __g::borrow(#link).coerced(#shadow));
        }
        Argument { shadow, check }
    }
}

fn is_branching(expression: &Expr) -> bool {
    matches!(
        expression,
        Expr::Block(_) | Expr::Unsafe(_) | Expr::If(_) | Expr::Match(_) | Expr::Loop(_)
    )
}

/// Whether rustc gives the expression the type that is expected of it, and not one of its own.
pub(super) fn takes_expected_type(expression: &Expr) -> bool {
    let inner = bare(expression);
    let leaves = matches!(
        inner,
        Expr::Macro(_) | Expr::Return(_) | Expr::Break(_) | Expr::Continue(_)
    );
    leaves || is_branching(inner)
}

/// Such an argument would lose the closure's expected signature on its way through a call.
fn yields_closure(argument: &Expr) -> bool {
    let of_block = |block: &Block| matches!(block.stmts.last(), Some(Stmt::Expr(value, None)) if yields_closure(value));
    match bare(argument) {
        Expr::Closure(_) => true,
        Expr::Reference(ExprReference { expr, .. }) | Expr::Repeat(ExprRepeat { expr, .. }) => {
            yields_closure(expr)
        }
        Expr::Array(ExprArray { elems, .. }) | Expr::Tuple(ExprTuple { elems, .. }) => {
            elems.iter().any(yields_closure)
        }
        Expr::Block(ExprBlock { block, .. }) | Expr::Unsafe(ExprUnsafe { block, .. }) => {
            of_block(block)
        }
        Expr::If(branch) => {
            of_block(&branch.then_branch)
                || (branch.else_branch.iter()).any(|other| yields_closure(&other.1))
        }
        Expr::Match(branch) => branch.arms.iter().any(|arm| yields_closure(&arm.body)),
        _ => false,
    }
}
