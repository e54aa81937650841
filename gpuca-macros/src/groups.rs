//! Keeps the grouping of a `macro_rules!` argument in code that an attribute hands back.
//!
//! rustc ignores the invisible brackets around `$factor` once a procedural macro has rebuilt them,
//! so `x * $factor` with `1 + 2` would become `x * 1 + 2` on the host.

use crate::syntax::{bare, last_name};
use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::{
    Expr, ExprParen, GenericArgument, token,
    visit_mut::{self, VisitMut},
};

/// Turns those invisible brackets into parentheses.
pub struct KeepGroups;

impl VisitMut for KeepGroups {
    // In a range pattern or an attribute, parentheses are either not allowed or not needed.
    fn visit_pat_mut(&mut self, pattern: &mut syn::Pat) {
        if !matches!(pattern, syn::Pat::Range(_)) {
            visit_mut::visit_pat_mut(self, pattern);
        }
    }

    fn visit_attribute_mut(&mut self, _: &mut syn::Attribute) {}

    fn visit_generic_argument_mut(&mut self, argument: &mut GenericArgument) {
        visit_mut::visit_generic_argument_mut(self, argument);
        if let GenericArgument::Const(value @ Expr::Paren(_)) = argument {
            *value = Expr::Verbatim(quote!({ #value }));
        }
    }

    fn visit_macro_mut(&mut self, call: &mut syn::Macro) {
        if takes_code(&last_name(&call.path))
            && let Some(tokens) = in_tokens(call.tokens.clone())
        {
            call.tokens = tokens;
        }
    }

    fn visit_expr_mut(&mut self, expression: &mut Expr) {
        visit_mut::visit_expr_mut(self, expression);
        match expression {
            Expr::Call(call) => parenthesise_if(&mut call.func, is_field),
            _ => parenthesise_if(expression, may_come_apart),
        }
    }
}

fn parenthesise_if(expression: &mut Expr, is_loose: fn(&Expr) -> bool) {
    if let Expr::Group(group) = expression
        && is_loose(&group.expr)
    {
        *expression = Expr::Paren(ExprParen {
            attrs: std::mem::take(&mut group.attrs),
            paren_token: token::Paren(group.group_token.span),
            expr: group.expr.clone(),
        });
    }
}

/// Called without parentheses, a field would parse as a method.
fn is_field(expression: &Expr) -> bool {
    matches!(bare(expression), Expr::Field(_))
}

/// Whether gpuca parses this macro's arguments as code. Any other macro gets them unchanged, since
/// it may inspect their tokens.
fn takes_code(name: &str) -> bool {
    let name = name.strip_prefix("debug_").unwrap_or(name);
    [
        "assert",
        "assert_eq",
        "assert_ne",
        "dbg",
        "eprint",
        "eprintln",
        "matches",
        "panic",
        "print",
        "println",
        "todo",
        "unimplemented",
        "unreachable",
    ]
    .contains(&name)
}

/// Adds the parentheses within a macro's arguments. `None` if nothing changes. A pattern or a type
/// that parses as such an expression gets them too, except as the end of a range.
fn in_tokens(tokens: TokenStream) -> Option<TokenStream> {
    let (mut tokens, mut has_changed) = (Vec::from_iter(tokens), false);
    for position in 0..tokens.len() {
        let TokenTree::Group(group) = &tokens[position] else {
            continue;
        };
        if let [.., TokenTree::Ident(name), TokenTree::Punct(bang)] = &tokens[..position]
            && bang.as_char() == '!'
            && syn::parse2::<syn::Ident>(name.to_token_stream()).is_ok()
            && !takes_code(&name.to_string())
        {
            continue;
        }
        let inside = in_tokens(group.stream());
        let is_called = matches!(tokens.get(position + 1), Some(TokenTree::Group(next))
            if next.delimiter() == Delimiter::Parenthesis);
        let is_loose = group.delimiter() == Delimiter::None
            && syn::parse2(group.stream())
                .is_ok_and(|inner| may_come_apart(&inner) || is_called && is_field(&inner))
            && !is_end_of_range(&tokens, position);
        if is_loose || inside.is_some() {
            let delimiter = if is_loose {
                Delimiter::Parenthesis
            } else {
                group.delimiter()
            };
            let mut rebuilt = Group::new(delimiter, inside.unwrap_or_else(|| group.stream()));
            rebuilt.set_span(group.span());
            (tokens[position], has_changed) = (rebuilt.into(), true);
        }
    }
    has_changed.then(|| tokens.into_iter().collect())
}

/// Whether the token is a negative literal with `..` or `..=` beside it, and no method after it.
fn is_end_of_range(tokens: &[TokenTree], position: usize) -> bool {
    let signs = |tokens: &[TokenTree]| -> String {
        let sign = |token: &TokenTree| match token {
            TokenTree::Punct(punct) => punct.as_char(),
            _ => ' ',
        };
        tokens.iter().map(sign).collect()
    };
    let before = signs(&tokens[position.saturating_sub(3)..position]);
    let after = signs(&tokens[position + 1..tokens.len().min(position + 3)]);
    let follows_range = (before.ends_with("..") || before == "..=") && !after.starts_with('.');
    (follows_range || after == "..")
        && syn::parse2::<syn::Lit>(tokens[position].to_token_stream()).is_ok()
}

fn may_come_apart(expression: &Expr) -> bool {
    match expression {
        Expr::Binary(_) | Expr::Unary(_) | Expr::Cast(_) | Expr::Range(_) => true,
        Expr::Reference(_) | Expr::RawAddr(_) | Expr::Closure(_) => true,
        Expr::Assign(_) | Expr::Return(_) | Expr::Break(_) => true,
        Expr::Lit(literal) => literal.lit.to_token_stream().to_string().starts_with('-'),
        _ => false,
    }
}
