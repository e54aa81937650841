//! Closures, and what decides how they capture.

use super::{Shadow, Translator, hidden, operators::first_span, scope::Kind, survey::variable_of};
use gpuca_outline::{Head, keyword};
use proc_macro2::{Ident, TokenStream};
use quote::{quote, quote_spanned};
use syn::{Expr, Pat};

impl Translator<'_> {
    pub(super) fn closure(&mut self, closure: &syn::ExprClosure) -> Shadow {
        if closure.asyncness.is_some() {
            return self.refuse(closure.asyncness, "kernels have no `async`");
        }
        let span = closure.or1_token.span;
        self.node_at(span, Head::Closure, |this| {
            this.outline.atom(if closure.capture.is_some() {
                keyword::MOVE
            } else {
                keyword::REF
            });
            let result = this.noted_slot();
            let outer = std::mem::replace(&mut this.result, result);
            this.scope.enter_closure(closure);
            let (mut inputs, mut bindings) = (Vec::new(), TokenStream::new());
            this.node(Head::Parameters, |this| {
                for (position, input) in closure.inputs.iter().enumerate() {
                    let value = hidden(&format!("p{position}"));
                    let (pattern, ty) = match input {
                        Pat::Type(typed) => (&*typed.pat, Some(&*typed.ty)),
                        pattern => (pattern, None),
                    };
                    inputs.push(ty.map_or_else(|| quote!(#value), |ty| quote!(#value: #ty)));
                    this.node(Head::Parameter, |this| {
                        let slot = this.noted_slot();
                        let primitive = ty.and_then(|ty| this.primitive(ty)).is_some();
                        let pattern = this.unwitnessed_pattern(pattern, primitive);
                        let value =
                            pattern.matched(quote_spanned!(span=> __g::typed(#slot, #value)));
                        bindings.extend(quote_spanned!(span=> let #pattern = #value;));
                    });
                }
            });
            let body: &Expr = &closure.body;
            let body = this.expression(body);
            let captures = this.scope.leave_closure();
            this.node(Head::Captures, |this| {
                captures.iter().for_each(|local| this.outline.atom(local))
            });
            this.result = outer;
            let (capture, output) = (closure.capture, &closure.output);
            quote_spanned!(span=> #capture |#(#inputs),*| #output {
                __g::diverge();
                #bindings
                __g::typed(#result, #body)
            })
            .into()
        })
    }

    /// Whether it matters if a closure moves this variable, or this field of one. Moving and
    /// borrowing behave alike unless the variable is assigned again outside the closure.
    pub(super) fn may_be_consumed(&self, place: &Expr) -> bool {
        let is_reassigned = |name: &Ident| {
            let used = self.scope.resolve(name)?;
            let inside = self.scope.borrower(&used)?.assignments(name);
            Some(used.kind != Kind::Primitive && self.survey.assignments(name) > inside)
        };
        variable_of(place).and_then(is_reassigned) == Some(true)
    }

    /// As `may_be_consumed`, for a `move` closure, which moves even a place that it only borrows.
    pub(super) fn is_consumed_by_move(&self, place: &Expr) -> bool {
        let used = variable_of(place).and_then(|name| self.scope.resolve(name));
        used.is_some_and(|used| self.scope.is_moved(&used)) && self.may_be_consumed(place)
    }

    pub(super) fn consumable(&mut self, place: &Expr, is_borrowed: bool) -> Shadow {
        let (span, link, held) = (first_span(place), self.link(), hidden("place"));
        let (place, slot) = self.node(Head::Consumable, |this| {
            let parts = (this.plain_place(place, false), this.noted_slot());
            match this.source.generics.has_types {
                _ if is_borrowed => this.outline.atom(keyword::BORROWED),
                true => this.outline.atom(keyword::GENERIC),
                false => this.outline.absent(),
            }
            parts
        });
        let answer = hidden("answer");
        self.epilogue.extend(quote_spanned! {span=>
            let (#held, #answer) = __g::recall(#link);
            #held.agree(#answer);
        });
        quote_spanned!(span=> (*__g::remember(#link, #slot, &#place))).into()
    }
}
