//! Confirms that the shadow calls the same instance of a generic function as the host.
//!
//! The shadow has other surrounding code and other impls, so it could coerce an argument
//! differently. The witness supplies the host's types: that of a called path, and those of a
//! method's arguments, since a method call has no path whose type could be asked.

use super::{Shadow, Slot, Translator, operators::first_span, witness::Role};
use crate::syntax::bare;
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
    /// Wraps the value, so that its type is compared with the witness's.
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

    /// rustc passes the expected type of `-x` or `!x` on to `x`. This notes the parts of `x` that
    /// may be coerced as a result.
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

    /// Translates a part that `note_operand` has noted, and has the witness confirm its type.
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

    /// Translates a method's argument, with a check of its type unless that is certain.
    pub(super) fn method_argument(&mut self, argument: &Expr, span: Span) -> Argument {
        let mut shadow = self.expression(argument);
        let check = match shadow.primitive || yields_closure(argument) {
            true => Check(None),
            false => self.check(argument, Role::Argument),
        };
        // The expected type of the call's result may decide this type, and a probe does not see it.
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

/// Wrapping such an argument in a call would keep rustc from inferring the closure's signature.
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
