//! The witness: a second copy of the body, in which only literals, paths and arguments are wrapped.
//! rustc infers their types there exactly as in the author's function, and the shadow's types are
//! compared with those.

use super::{NUMBER_METHODS, hidden, operators::first_span};
use crate::depth;
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use std::collections::HashMap;
use syn::{
    Block, Expr, Item, Macro, Pat, Stmt, Type,
    visit::{self, Visit},
    visit_mut::{self, VisitMut},
};

pub enum Role {
    /// Reports the type that it is coerced to.
    Argument,
    /// Reports its own type, and keeps the bounds from which a closure infers its signature.
    Path,
}

/// The witness's replacements for nodes of the body, keyed by the nodes' addresses.
#[derive(Default)]
pub struct Witness {
    expressions: HashMap<*const Expr, TokenStream>,
    macros: HashMap<*const Macro, TokenStream>,
    /// The links to which each expression reports its type, innermost first.
    types: HashMap<*const Expr, Vec<(Role, Ident)>>,
    /// Whether it has any type to report.
    pub is_needed: bool,
}

impl Witness {
    /// Has the literal report its type to `link`.
    pub fn add_literal(&mut self, literal: &Expr, link: &Ident) {
        self.replace(literal, quote!(__g::written(#link, #literal)));
    }

    pub fn add_type(&mut self, expression: &Expr, role: Role, link: &Ident) {
        self.is_needed = true;
        self.types
            .entry(expression)
            .or_default()
            .push((role, link.clone()));
    }

    /// Replaces the expression by code that reports a type.
    pub fn replace(&mut self, expression: &Expr, code: TokenStream) {
        self.is_needed = true;
        self.expressions.insert(expression, code);
    }

    pub fn add_macro(&mut self, call: &Macro, expansion: TokenStream) {
        self.macros.insert(call, quote!((#expansion)));
    }

    pub fn of_expression(&mut self, expression: &Expr) -> Expr {
        let (mut survey, mut copy) = (Survey(self, Vec::new()), expression.clone());
        survey.visit_expr(expression);
        Replace {
            replacements: survey.1.into_iter(),
            nested: 0,
        }
        .visit_expr_mut(&mut copy);
        copy
    }

    pub fn of_block(&mut self, block: &Block) -> Block {
        let (mut survey, mut copy) = (Survey(self, Vec::new()), block.clone());
        survey.visit_block(block);
        Replace {
            replacements: survey.1.into_iter(),
            nested: 0,
        }
        .visit_block_mut(&mut copy);
        copy
    }
}

/// What replaces a statement or an expression, and the links that it reports types to.
type Change = (Option<TokenStream>, Vec<(Role, Ident)>);

/// Lists the change to each statement and expression in the order of the visit. A clone of the body
/// has other addresses, but the same order.
struct Survey<'a>(&'a mut Witness, Vec<Change>);

impl Survey<'_> {
    /// Adds the change, and returns whether it is a replacement.
    fn note(&mut self, change: Change) -> bool {
        self.1.push(change);
        matches!(self.1.last(), Some((Some(_), _)))
    }

    fn expansion(&mut self, call: &Macro) -> Option<TokenStream> {
        self.0.macros.remove(&std::ptr::from_ref(call))
    }
}

impl Visit<'_> for Survey<'_> {
    fn visit_item(&mut self, _: &Item) {}
    fn visit_pat(&mut self, _: &Pat) {}
    fn visit_type(&mut self, _: &Type) {}
    fn visit_expr_const(&mut self, _: &syn::ExprConst) {}
    fn visit_generic_argument(&mut self, _: &syn::GenericArgument) {}

    fn visit_expr_repeat(&mut self, repeat: &syn::ExprRepeat) {
        self.visit_expr(&repeat.expr);
    }

    fn visit_stmt(&mut self, statement: &Stmt) {
        let replacement = match statement {
            Stmt::Macro(call) => self.expansion(&call.mac),
            _ => None,
        };
        if !self.note((replacement, Vec::new())) {
            visit::visit_stmt(self, statement);
        }
    }

    fn visit_expr(&mut self, expression: &Expr) {
        let own = self.0.expressions.remove(&std::ptr::from_ref(expression));
        let replacement = match expression {
            _ if own.is_some() => own,
            Expr::Macro(call) => self.expansion(&call.mac),
            Expr::Path(path) if path.path.is_ident("self") => {
                let this = hidden("self");
                Some(quote!(#this))
            }
            _ => None,
        };
        let links = self.0.types.remove(&std::ptr::from_ref(expression));
        if !self.note((replacement, links.unwrap_or_default())) {
            visit::visit_expr(self, expression);
        }
    }
}

struct Replace {
    replacements: std::vec::IntoIter<Change>,
    /// How many of the enclosing expressions have been wrapped in brackets.
    nested: usize,
}

impl Replace {
    /// Runs `visit` one level deeper if `adds_them`. Returns whether this level needs
    /// [`depth::parsed_later`].
    fn in_brackets(&mut self, adds_them: bool, visit: impl FnOnce(&mut Self)) -> bool {
        self.nested += usize::from(adds_them);
        let is_deep = adds_them && self.nested.is_multiple_of(depth::PARSED_AT_ONCE);
        visit(self);
        self.nested -= usize::from(adds_them);
        is_deep
    }
}

impl VisitMut for Replace {
    fn visit_item_mut(&mut self, _: &mut Item) {}
    fn visit_pat_mut(&mut self, _: &mut Pat) {}
    fn visit_type_mut(&mut self, _: &mut Type) {}
    fn visit_expr_const_mut(&mut self, _: &mut syn::ExprConst) {}
    fn visit_generic_argument_mut(&mut self, _: &mut syn::GenericArgument) {}

    fn visit_expr_repeat_mut(&mut self, repeat: &mut syn::ExprRepeat) {
        self.visit_expr_mut(&mut repeat.expr);
    }

    fn visit_expr_closure_mut(&mut self, closure: &mut syn::ExprClosure) {
        visit_mut::visit_expr_closure_mut(self, closure);
        let body = &closure.body;
        *closure.body = Expr::Verbatim(quote!({ __g::diverge(); #body }));
    }

    /// A number whose type is not yet inferred has no inherent methods, so Rust would call a
    /// trait's method where the shadow calls the number's. The test added here does not compile for
    /// such a number.
    fn visit_expr_method_call_mut(&mut self, call: &mut syn::ExprMethodCall) {
        let (name, span) = (call.method.to_string(), call.method.span());
        let is_of_number = NUMBER_METHODS.contains(&&*name);
        let is_deep = self.in_brackets(is_of_number, |this| {
            visit_mut::visit_expr_method_call_mut(this, call)
        });
        if is_of_number {
            let (mut receiver, held) = (call.receiver.to_token_stream(), hidden("receiver"));
            if is_deep {
                receiver = depth::parsed_later(receiver);
            }
            let is_of_ord = ["min", "max", "clamp"].contains(&&*name);
            let number = Ident::new(if is_of_ord { "float" } else { "number" }, span);
            *call.receiver = Expr::Verbatim(quote_spanned!(span=> (*{
                let #held = &(#receiver);
                __g::digits(#held).#number().to_ne_bytes();
                #held
            })));
        }
    }

    fn visit_block_mut(&mut self, block: &mut Block) {
        visit_mut::visit_block_mut(self, block);
        // A macro in braces needed no semicolon.
        for statement in block.stmts.iter_mut().rev().skip(1) {
            if let Stmt::Expr(Expr::Verbatim(_), semicolon) = statement {
                semicolon.get_or_insert_default();
            }
        }
    }

    fn visit_stmt_mut(&mut self, statement: &mut Stmt) {
        match (self.replacements.next().unwrap_or_default().0, &*statement) {
            (Some(tokens), Stmt::Macro(call)) => {
                *statement = Stmt::Expr(Expr::Verbatim(tokens), call.semi_token);
            }
            _ => visit_mut::visit_stmt_mut(self, statement),
        }
    }

    /// A shorthand would print only its name.
    fn visit_field_value_mut(&mut self, field: &mut syn::FieldValue) {
        field.colon_token.get_or_insert_default();
        visit_mut::visit_field_value_mut(self, field);
    }

    fn visit_expr_mut(&mut self, expression: &mut Expr) {
        let (replacement, links) = self.replacements.next().unwrap_or_default();
        let span = (!links.is_empty()).then(|| first_span(expression));
        let is_deep = self.in_brackets(span.is_some(), |this| match replacement {
            Some(tokens) => *expression = Expr::Verbatim(tokens),
            None => visit_mut::visit_expr_mut(this, expression),
        });
        let Some(span) = span else { return };
        let told =
            (links.into_iter()).fold(
                expression.to_token_stream(),
                |inner, (role, link)| match role {
                    Role::Argument => quote_spanned!(span=> __g::written(#link, #inner)),
                    Role::Path => quote_spanned!(span=> (*__g::named(#link, &mut #inner))),
                },
            );
        *expression = Expr::Verbatim(if is_deep {
            depth::parsed_later(told)
        } else {
            told
        });
    }
}
