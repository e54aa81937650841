//! Keeps the grouping of a `macro_rules!` argument in code that an attribute hands back.
//!
//! rustc ignores the invisible brackets around `$factor` once a procedural macro has rebuilt them,
//! so `x * $factor` with `1 + 2` would become `x * 1 + 2` on the host.

use quote::ToTokens;
use syn::{
    Expr, ExprParen, token,
    visit_mut::{self, VisitMut},
};

/// Makes those brackets parentheses.
pub struct KeepGroups;

impl VisitMut for KeepGroups {
    // Parentheses are not allowed in these, or not needed.
    fn visit_pat_mut(&mut self, _: &mut syn::Pat) {}

    fn visit_generic_argument_mut(&mut self, _: &mut syn::GenericArgument) {}

    fn visit_attribute_mut(&mut self, _: &mut syn::Attribute) {}

    fn visit_expr_mut(&mut self, expression: &mut Expr) {
        visit_mut::visit_expr_mut(self, expression);
        if let Expr::Group(group) = expression
            && may_come_apart(&group.expr)
        {
            *expression = Expr::Paren(ExprParen {
                attrs: std::mem::take(&mut group.attrs),
                paren_token: token::Paren(group.group_token.span),
                expr: group.expr.clone(),
            });
        }
    }
}

fn may_come_apart(expression: &Expr) -> bool {
    match expression {
        Expr::Binary(_) | Expr::Unary(_) | Expr::Cast(_) | Expr::Range(_) => true,
        Expr::Reference(_) | Expr::RawAddr(_) | Expr::Closure(_) => true,
        Expr::Lit(literal) => literal.lit.to_token_stream().to_string().starts_with('-'),
        _ => false,
    }
}
