//! Literals, names and constructors.

use super::{
    Shadow, Slot, Translator, hidden,
    patterns::{last_name, member_name},
};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::{
    Expr, ExprArray, ExprCall, ExprPath, ExprRange, ExprRepeat, ExprStruct, ExprTuple, Lit,
    RangeLimits, Token, ext::IdentExt, spanned::Spanned,
};

/// Rust's conventions tell constants, variants and types from functions and modules.
pub(super) fn is_capitalised(name: &Ident) -> bool {
    name.unraw()
        .to_string()
        .trim_start_matches('_')
        .starts_with(char::is_uppercase)
}

pub(super) fn is_constant_name(name: &str) -> bool {
    !name.contains(char::is_lowercase)
}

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

fn typed(slot: Slot, span: Span, value: TokenStream) -> Shadow {
    quote_spanned!(span=> __g::typed(#slot, #value)).into()
}

impl Translator<'_> {
    /// `(number TEXT TYPE)`, or `(cast-integer|cast-float TEXT TARGET)` for an operand of a cast,
    /// which a slot would hide the cast's hint from.
    pub(super) fn literal(
        &mut self,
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
            (None, Some(_), Lit::Int(_)) => "cast-integer",
            (None, Some(_), _) => "cast-float",
            _ => "number",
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
                None => typed(this.noted_slot(), literal.span(), quote!(#minus #literal)).tokens,
            }
        });
        Shadow {
            tokens,
            primitive: true,
        }
    }

    /// `(constant #n)`: the host evaluates it, in a closure that captures nothing.
    pub(super) fn constant(&mut self, value: impl ToTokens, span: Span) -> Shadow {
        let slot = self.node("constant", Self::noted_slot);
        // Where a `static mut` could be read, `const` refuses it.
        let value = if self.in_unsafe {
            quote_spanned!(span=> const { #value })
        } else {
            value.into_token_stream()
        };
        quote_spanned!(span=> __g::constant(#slot, || #value)).into()
    }

    /// The shadow of a local, if the path names one.
    pub(super) fn local_variable(&mut self, path: &ExprPath) -> Option<(String, Shadow)> {
        let name = path.path.get_ident().filter(|_| path.qself.is_none())?;
        let binding = self.scope.resolve(name)?;
        let name = if name == "self" {
            Ident::new("__self", hidden("self").span().located_at(name.span()))
        } else {
            name.clone()
        };
        Some((
            binding.local,
            Shadow {
                tokens: name.into_token_stream(),
                primitive: binding.primitive,
            },
        ))
    }

    pub(super) fn path(&mut self, path: &ExprPath) -> Shadow {
        if let Some((local, shadow)) = self.local_variable(path) {
            self.outline.atom(local);
            return shadow;
        }
        let Some(last) = path.path.segments.last() else {
            return TokenStream::new().into();
        };
        let span = last.ident.span();
        if last.ident == "None" {
            self.construct(span, "None", |_| path.to_token_stream())
        } else if is_capitalised(&last.ident) && is_constant_name(&last_name(&path.path)) {
            self.constant(path, span)
        } else if is_capitalised(&last.ident) {
            // A unit variant, or a constructor that is passed on. Only its type tells.
            let slot = self.node("constant", Self::noted_slot);
            quote_spanned!(span=> __g::thunk(|| #path).unit_or_constructor(#slot)).into()
        } else {
            self.function_value(path)
        }
    }

    /// `(construct TYPE VARIANT (FIELD VALUE)… (.. BASE)?)`
    fn construct(
        &mut self,
        span: Span,
        variant: impl std::fmt::Display,
        fields: impl FnOnce(&mut Self) -> TokenStream,
    ) -> Shadow {
        self.node("construct", |this| {
            let slot = this.noted_slot();
            this.outline.atom(variant);
            typed(slot, span, fields(this))
        })
    }

    fn positions<'e>(&mut self, values: impl IntoIterator<Item = &'e Expr>) -> Vec<Shadow> {
        let values = values.into_iter().enumerate();
        values
            .map(|(position, value)| {
                self.node(&position.to_string(), |this| this.expression(value))
            })
            .collect()
    }

    pub(super) fn tuple(&mut self, tuple: &ExprTuple) -> Shadow {
        let span = tuple.paren_token.span.join();
        if tuple.elems.is_empty() {
            self.node("unit", |_| ());
            return quote_spanned!(span=> ()).into();
        }
        self.construct(span, "_", |this| {
            let values = this.positions(&tuple.elems);
            quote_spanned!(span=> (#(#values,)*))
        })
    }

    /// A tuple struct or a tuple variant. One that may be a renamed import tells its own name.
    pub(super) fn constructor_call(&mut self, path: &ExprPath, call: &ExprCall) -> Shadow {
        let (name, span) = (last_name(&path.path), path.span());
        let may_be_renamed =
            path.path.segments.len() == 1 && !["Some", "Ok", "Err", "Self"].contains(&&*name);
        let (variant, constructor) = if may_be_renamed {
            let slot = self.slot();
            (
                slot.to_string(),
                quote_spanned!(span=> __g::named(#slot, #path)),
            )
        } else {
            (name, path.to_token_stream())
        };
        self.construct(span, variant, |this| {
            let values = this.positions(&call.args);
            quote_spanned!(call.paren_token.span.join()=> #constructor(#(#values),*))
        })
    }

    pub(super) fn struct_literal(&mut self, literal: &ExprStruct) -> Shadow {
        let path = ExprPath {
            attrs: Vec::new(),
            qself: literal.qself.clone(),
            path: literal.path.clone(),
        };
        self.construct(path.span(), last_name(&literal.path), |this| {
            let fields = literal.fields.iter().map(|field| {
                let member = &field.member;
                let value = this.node(&member_name(member), |this| this.expression(&field.expr));
                quote!(#member: #value,)
            });
            let fields: TokenStream = fields.collect();
            let (dots, base) = (
                literal.dot2_token,
                literal
                    .rest
                    .as_ref()
                    .map(|base| this.node("..", |this| this.expression(base))),
            );
            quote_spanned!(literal.brace_token.span.join()=> #path { #fields #dots #base })
        })
    }

    pub(super) fn range(&mut self, range: &ExprRange) -> Shadow {
        let limits = range.limits;
        self.construct(limits.span(), "_", |this| {
            let [start, end] =
                [("start", &range.start), ("end", &range.end)].map(|(name, value)| {
                    value
                        .as_ref()
                        .map(|value| this.node(name, |this| this.expression(value)))
                });
            if start.is_some() && matches!(limits, RangeLimits::Closed(_)) {
                this.node("exhausted", |this| {
                    this.expression(&syn::parse_quote!(false))
                });
            }
            quote!(#start #limits #end)
        })
    }

    /// `(array TYPE VALUE…)`
    pub(super) fn array(&mut self, array: &ExprArray) -> Shadow {
        let span = array.bracket_token.span.join();
        self.node("array", |this| {
            let (slot, values) = (this.noted_slot(), this.expressions(&array.elems));
            typed(slot, span, quote_spanned!(span=> [#(#values),*]))
        })
    }

    /// `(repeat TYPE VALUE)`
    pub(super) fn repeat(&mut self, repeat: &ExprRepeat) -> Shadow {
        let span = repeat.bracket_token.span.join();
        self.node("repeat", |this| {
            let (slot, value, length) = (
                this.noted_slot(),
                this.expression(&repeat.expr),
                &repeat.len,
            );
            typed(slot, span, quote_spanned!(span=> [#value; #length]))
        })
    }
}
