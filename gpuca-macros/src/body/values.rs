//! Literals, constants, and what builds tuples, structs, ranges and arrays.

use super::{Shadow, Slot, Translator, hidden, hidden_at};
use crate::syntax::{bare, last_name, member_name};
use gpuca_outline::{Head, keyword};
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::{
    Expr, ExprArray, ExprPath, ExprRange, ExprRepeat, ExprStruct, ExprTuple, Lit, RangeLimits,
    Token, spanned::Spanned,
};

/// A scalar literal in decimal.
pub(super) fn number_text(literal: &Lit) -> Option<String> {
    Some(match literal {
        Lit::Int(number) => number.base10_digits().into(),
        Lit::Float(number) => number.base10_digits().into(),
        Lit::Bool(truth) => u8::from(truth.value).to_string(),
        Lit::Byte(byte) => byte.value().to_string(),
        Lit::Char(character) => u32::from(character.value()).to_string(),
        _ => return None,
    })
}

/// The literal that the expression evaluates to, with its unary operators and without the blocks
/// around it. An enclosing cast types that literal. Sets `is_hidden` if a label or a macro makes
/// the answer uncertain.
pub(super) fn final_literal(expression: &Expr, is_hidden: &mut bool) -> Option<Expr> {
    let block = match bare(expression) {
        literal @ Expr::Lit(_) => return Some(literal.clone()),
        Expr::Unary(unary) if !matches!(unary.op, syn::UnOp::Deref(_)) => {
            let (op, operand) = (unary.op, final_literal(&unary.expr, is_hidden)?);
            return Some(syn::parse_quote!(#op #operand));
        }
        Expr::Block(inner) => {
            *is_hidden |= inner.label.is_some();
            &inner.block
        }
        Expr::Macro(_) => {
            *is_hidden = true;
            return Some(expression.clone());
        }
        Expr::Const(inner) => &inner.block,
        Expr::Unsafe(inner) => &inner.block,
        _ => return None,
    };
    match block.stmts.last()? {
        syn::Stmt::Expr(tail, None) => final_literal(tail, is_hidden),
        syn::Stmt::Macro(call) if call.semi_token.is_none() => {
            final_literal(&syn::parse_quote!(#call), is_hidden)
        }
        _ => None,
    }
}

fn typed(slot: Slot, span: Span, value: TokenStream) -> Shadow {
    quote_spanned!(span=> __g::typed(#slot, #value)).into()
}

/// Gives `value` the type of the struct or variant at `path`, and tells the slot which variant it
/// is.
pub(super) fn braced(slot: Slot, value: TokenStream, path: &ExprPath) -> TokenStream {
    let (span, tried) = (path.span(), hidden_at("tried", path.span()));
    quote_spanned!(span=> __g::braced(#slot, #value, |#tried| match *#tried { #path { .. } => true, _ => false }))
}

impl Translator<'_> {
    /// Translates a literal. The operand of a cast gets no slot, since the wrapping call would keep
    /// rustc from typing the literal by the cast.
    pub(super) fn literal(
        &mut self,
        whole: &Expr,
        literal: &Lit,
        minus: Option<Token![-]>,
        hint: Option<&str>,
    ) -> Shadow {
        let Some(text) = number_text(literal) else {
            return self.constant(literal, literal.span());
        };
        let named = match (literal, literal.suffix()) {
            (Lit::Bool(_), _) => Some("bool"),
            (Lit::Byte(_), _) => Some("u8"),
            (Lit::Char(_), _) => Some("char"),
            (_, "") => None,
            (_, "u128" | "i128") => {
                return self.refuse(literal, "kernels have no 128-bit integers: use two `u64`");
            }
            (_, suffix) => Some(suffix),
        };
        let head = match (named, hint, literal) {
            (None, Some(_), Lit::Int(_)) => Head::CastInteger,
            (None, Some(_), _) => Head::CastFloat,
            _ => Head::Number,
        };
        let tokens = self.node(head, |this| {
            this.outline.atom(format_args!(
                "{}{text}",
                if minus.is_some() { "-" } else { "" }
            ));
            match named.or(hint) {
                Some(ty) => {
                    this.outline.atom(ty);
                    quote!(#minus #literal)
                }
                None if this.is_trusted => {
                    typed(this.noted_slot(), literal.span(), quote!(#minus #literal)).tokens
                }
                None => {
                    let (slot, link) = (this.noted_slot(), this.link());
                    this.witness.add_literal(whole, &link);
                    quote_spanned!(literal.span()=> __g::literal(#slot, #link, #minus #literal))
                }
            }
        });
        Shadow {
            tokens,
            primitive: true,
        }
    }

    /// Translates a constant. The host evaluates it, in a closure that captures nothing.
    pub(super) fn constant(&mut self, value: impl ToTokens, span: Span) -> Shadow {
        let (slot, value) = (
            self.node(Head::Item, Self::noted_slot),
            self.immutable(value, span),
        );
        quote_spanned!(span=> __g::constant(#slot, || #value)).into()
    }

    /// Translates a `const` block. Code outside the block can decide the types of its literals, so
    /// the witness confirms its type.
    pub(super) fn const_block(
        &mut self,
        whole: &Expr,
        block: &syn::ExprConst,
        hint: Option<&str>,
    ) -> Shadow {
        let (span, mut is_hidden) = (block.const_token.span, false);
        match hint.and_then(|_| final_literal(whole, &mut is_hidden)) {
            Some(_) if is_hidden => {
                return self.refuse(whole, "in a kernel, put the cast inside this `const` block");
            }
            Some(literal) => return self.cast_operand(&literal, hint),
            None if self.is_trusted => return self.constant(block, span),
            None => {}
        }
        let (link, held) = (self.link(), hidden("constant"));
        let told = quote!(({ let #held = #block; __g::written(#link, #held); #held }));
        self.witness.replace(whole, told);
        let (slot, written) = self.node_at(span, Head::Witnessed, |this| {
            (this.noted_slot(), this.noted_slot())
        });
        quote_spanned!(span=> __g::witnessed(#written, #link, __g::constant(#slot, || #block)))
            .into()
    }

    /// In `unsafe` code, wraps the value in `const {}`, which refuses a read of a `static mut`.
    pub(super) fn immutable(&self, value: impl ToTokens, span: Span) -> TokenStream {
        match self.in_unsafe {
            true => quote_spanned!(span=> const { #value }),
            false => value.into_token_stream(),
        }
    }

    /// Translates the construction of a tuple or a range, which has no variant.
    fn construct(&mut self, span: Span, fields: impl FnOnce(&mut Self) -> TokenStream) -> Shadow {
        self.node(Head::Construct, |this| {
            let slot = this.noted_slot();
            this.outline.absent();
            typed(slot, span, fields(this))
        })
    }

    fn positions<'e>(&mut self, values: impl IntoIterator<Item = &'e Expr>) -> Vec<Shadow> {
        let values = values.into_iter().enumerate();
        values
            .map(|(position, value)| self.member(position, |this| this.expression(value)))
            .collect()
    }

    pub(super) fn tuple(&mut self, tuple: &ExprTuple) -> Shadow {
        let span = tuple.paren_token.span.join();
        if tuple.elems.is_empty() {
            self.node(Head::Unit, |_| ());
            return quote_spanned!(span=> ()).into();
        }
        self.construct(span, |this| {
            let values = this.positions(&tuple.elems);
            quote_spanned!(span=> (#(#values,)*))
        })
    }

    /// Translates `Path { a, b, ..base }`. The variant is identified as in a pattern.
    pub(super) fn struct_literal(&mut self, literal: &ExprStruct) -> Shadow {
        let path = ExprPath {
            attrs: Vec::new(),
            qself: literal.qself.clone(),
            path: literal.path.clone(),
        };
        let span = path.span();
        self.node(Head::Construct, |this| {
            let slot = this.noted_slot();
            let is_named = literal.rest.is_some() || this.names_its_variant(&literal.path);
            match is_named {
                true => this.outline.atom(last_name(&literal.path)),
                false => this.braced_variant(slot, &literal.path),
            }
            let fields = literal.fields.iter().map(|field| {
                let member = &field.member;
                let value = this.member(member_name(member), |this| this.expression(&field.expr));
                quote!(#member: #value,)
            });
            let fields: TokenStream = fields.collect();
            let (dots, base) = (
                literal.dot2_token,
                literal
                    .rest
                    .as_ref()
                    .map(|base| this.member(keyword::REST, |this| this.expression(base))),
            );
            let value =
                quote_spanned!(literal.brace_token.span.join()=> #path { #fields #dots #base });
            match is_named {
                true => typed(slot, span, value),
                false => braced(slot, value, &path).into(),
            }
        })
    }

    pub(super) fn range(&mut self, range: &ExprRange) -> Shadow {
        let limits = range.limits;
        self.construct(limits.span(), |this| {
            let [start, end] =
                [("start", &range.start), ("end", &range.end)].map(|(name, value)| {
                    value
                        .as_ref()
                        .map(|value| this.member(name, |this| this.expression(value)))
                });
            if start.is_some() && matches!(limits, RangeLimits::Closed(_)) {
                for flag in ["exhausted", "is_past_end"] {
                    this.member(flag, |this| this.expression(&syn::parse_quote!(false)));
                }
            }
            quote!(#start #limits #end)
        })
    }

    pub(super) fn array(&mut self, array: &ExprArray) -> Shadow {
        let span = array.bracket_token.span.join();
        self.node(Head::Array, |this| {
            let (slot, values) = (this.noted_slot(), this.expressions(&array.elems));
            typed(slot, span, quote_spanned!(span=> [#(#values),*]))
        })
    }

    pub(super) fn repeat(&mut self, repeat: &ExprRepeat) -> Shadow {
        let span = repeat.bracket_token.span.join();
        self.node(Head::Repeat, |this| {
            let (slot, value, length) = (
                this.noted_slot(),
                this.expression(&repeat.expr),
                &repeat.len,
            );
            typed(slot, span, quote_spanned!(span=> [#value; #length]))
        })
    }
}
