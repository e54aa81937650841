//! Calls. The shadow calls the callee's probe, which has the same signature, so that rustc
//! resolves it as it does the author's call; the probe's result tells the slot its description.

use super::{PRIMITIVES, Recursion, Shadow, Translator, hidden, values::is_capitalised};
use crate::{bounds::twin_trait, paths::private};
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::{
    Expr, ExprCall, ExprMethodCall, ExprPath, Path, PathArguments, Type, ext::IdentExt, parse_quote,
};

/// The inherent methods of numbers. Their probes live in traits, so a trait of the author's with
/// such a method would make the shadow ambiguous where Rust prefers the inherent one.
pub const NUMBER_METHODS: &[&str] = &[
    "abs",
    "abs_diff",
    "acos",
    "acosh",
    "asin",
    "asinh",
    "atan",
    "atan2",
    "atanh",
    "cbrt",
    "ceil",
    "clamp",
    "copysign",
    "cos",
    "cosh",
    "count_ones",
    "div_ceil",
    "div_euclid",
    "exp",
    "exp2",
    "exp_m1",
    "floor",
    "fract",
    "hypot",
    "is_finite",
    "is_infinite",
    "is_nan",
    "leading_zeros",
    "ln",
    "ln_1p",
    "log",
    "log10",
    "log2",
    "max",
    "min",
    "mul_add",
    "pow",
    "powf",
    "powi",
    "recip",
    "rem_euclid",
    "rotate_left",
    "rotate_right",
    "round",
    "saturating_add",
    "saturating_sub",
    "signum",
    "sin",
    "sin_cos",
    "sinh",
    "sqrt",
    "tan",
    "tanh",
    "to_bits",
    "total_cmp",
    "trailing_zeros",
    "trunc",
    "wrapping_add",
    "wrapping_mul",
    "wrapping_sub",
];

/// The probe of a method. Where there is none, rustc's message shows this name.
pub fn probe_name(method: &Ident) -> Ident {
    format_ident!("{}__needs_gpuca_fn", method.unraw(), span = method.span())
}

/// `Type::function` with the function replaced by its probe, or `None` for a free function.
fn associated_probe(path: &ExprPath) -> Option<TokenStream> {
    let mut probe = path.clone();
    probe.attrs.clear();
    let function = probe.path.segments.pop()?.into_value();
    let (name, generics) = (probe_name(&function.ident), &function.arguments);
    let owner = match (probe.path.segments.last(), &probe.qself) {
        (Some(owner), _) => owner.ident.clone(),
        (None, Some(qself)) => {
            let ty = &qself.ty;
            return Some(quote!(<#ty>::#name #generics));
        }
        (None, None) => return None,
    };
    let owner_name = owner.to_string();
    let is_primitive = PRIMITIVES.contains(&&*owner_name);
    if !is_primitive && !is_capitalised(&owner) {
        return None;
    }

    let private = private();
    let is_number_method = NUMBER_METHODS.contains(&&*function.ident.to_string());
    let is_in_other_trait = ["min", "max", "clamp", "abs", "signum", "div_ceil"]
        .iter()
        .any(|method| function.ident == method);
    probe.path.segments.pop_punct();
    let owner_path: Path = match &*owner_name {
        "f32" | "f64" if is_number_method => parse_quote!(#private::twin::FloatMethods<#owner>),
        "bool" | "char" => probe.path,
        _ if is_primitive && is_number_method && !is_in_other_trait => {
            parse_quote!(#private::twin::IntegerMethods<#owner>)
        }
        _ => twin_trait(&probe.path).unwrap_or(probe.path),
    };
    let is_replaced = owner_path
        .segments
        .last()
        .is_some_and(|last| last.ident != owner);
    let self_type: Option<Type> = match probe.qself {
        Some(qself) => Some(*qself.ty),
        None if is_replaced => Some(parse_quote!(#owner)),
        None => None,
    };
    Some(match self_type {
        Some(ty) => quote!(<#ty as #owner_path>::#name #generics),
        None => {
            let owner = with_turbofish(owner_path);
            quote!(#owner::#name #generics)
        }
    })
}

fn with_turbofish(mut path: Path) -> Path {
    for segment in &mut path.segments {
        match &mut segment.arguments {
            PathArguments::AngleBracketed(list) if list.args.is_empty() => {
                segment.arguments = PathArguments::None
            }
            PathArguments::AngleBracketed(list) => list.colon2_token = Some(Default::default()),
            _ => {}
        }
    }
    path
}

/// The path of a free function without its turbofish, and the turbofish.
fn split_turbofish(path: &Path) -> (Path, PathArguments) {
    let mut path = path.clone();
    let generics = path
        .segments
        .last_mut()
        .map(|last| std::mem::take(&mut last.arguments));
    (path, generics.unwrap_or_default())
}

impl Translator<'_> {
    /// `(call #n ARGUMENT…)`, or `(invoke CALLEE ARGUMENT…)` for a closure.
    pub(super) fn call(&mut self, call: &ExprCall) -> Shadow {
        let parentheses = call.paren_token.span.join();
        let mut callee = &*call.func;
        while let Expr::Group(group) = callee {
            callee = &group.expr;
        }
        let path = match callee {
            Expr::Path(path) if self.local_variable(path).is_none() => path,
            closure => {
                return self.node_at(parentheses, "invoke", |this| {
                    let (closure, arguments) =
                        (this.expression(closure), this.expressions(&call.args));
                    quote_spanned!(parentheses=> #closure(#(#arguments),*)).into()
                });
            }
        };
        let Some(function) = path.path.segments.last().map(|last| &last.ident) else {
            return TokenStream::new().into();
        };
        if is_capitalised(function) {
            return self.constructor_call(path, call);
        }
        if let Some(reason) = self.forbidden_callee(path, call.args.len()) {
            return self.refuse(path, reason);
        }
        let probe = associated_probe(path).unwrap_or_else(|| self.free_probe(&path.path));
        self.node_at(function.span(), "call", |this| {
            let (slot, arguments) = (this.noted_slot(), this.expressions(&call.args));
            quote_spanned!(function.span()=> #probe(#(#arguments),*).record(#slot)).into()
        })
    }

    fn forbidden_callee(&self, path: &ExprPath, arguments: usize) -> Option<&'static str> {
        let names: Vec<String> = path
            .path
            .segments
            .iter()
            .map(|segment| segment.ident.to_string())
            .collect();
        let is_own = |name: &String| self.source.signature.ident == name;
        match (&names[..], self.source.recursion) {
            ([name], Recursion::ByName) if is_own(name) => Some(RECURSION),
            ([owner, name], Recursion::ThroughSelf) if owner == "Self" && is_own(name) => {
                Some(RECURSION)
            }
            ([.., owner, _], _)
                if ["Vec", "String", "Rc", "Arc", "HashMap"].contains(&&**owner) =>
            {
                Some(HEAP)
            }
            ([.., owner, name], _) if owner == "Box" && name == "new" && arguments == 1 => {
                Some(HEAP)
            }
            _ => None,
        }
    }

    /// A free function's companion is an enum of the same name, so that every `use` of the
    /// function brings it along. Without one, an outer empty enum has the name, `__item` stays the
    /// function itself, and `select` accepts it only if it is one of std's that have a twin.
    fn free_probe(&mut self, path: &Path) -> TokenStream {
        self.calls_free_functions = true;
        let (path, generics) = split_turbofish(path);
        let (span, std_functions) = (syn::spanned::Spanned::span(&path), hidden("std_functions"));
        quote_spanned! {span=>
            ({
                use {#path as __item, #path as __companion};
                {
                    use __companion::*;
                    __g::candidates(__item, #std_functions).select()
                }
            }).needs_gpuca_fn #generics
        }
    }

    /// `(method #n RECEIVER ARGUMENT…)`
    pub(super) fn method_call(&mut self, call: &ExprMethodCall) -> Shadow {
        let ExprMethodCall {
            receiver,
            method,
            turbofish,
            args,
            ..
        } = call;
        let on_self = matches!(&**receiver, Expr::Path(path) if path.path.is_ident("self"));
        if on_self
            && self.source.recursion == Recursion::ThroughSelf
            && *method == self.source.signature.ident
        {
            return self.refuse(method, RECURSION);
        }
        let (span, name) = (method.span(), method.to_string());
        if ["collect", "to_vec", "to_string"].contains(&&*name) && args.is_empty() && !on_self {
            return self.refuse(method, HEAP);
        }
        self.node_at(span, "method", |this| {
            let (slot, mut receiver) = (this.noted_slot(), this.expression(receiver).tokens);
            if NUMBER_METHODS.contains(&&*name) {
                receiver = quote_spanned!(span=> __g::receiver(&#receiver));
            }
            let (probe, arguments) = (probe_name(method), this.expressions(args));
            quote_spanned!(span=> #receiver.#probe #turbofish(#(#arguments),*).record(#slot)).into()
        })
    }

    /// `(function #n)`: a function that is passed on rather than called.
    pub(super) fn function_value(&mut self, path: &ExprPath) -> Shadow {
        let span = syn::spanned::Spanned::span(path);
        let slot = self.node("function", Self::noted_slot);
        match associated_probe(path) {
            Some(probe) => quote_spanned!(span=> __g::associated_function(#slot, #probe, #path)),
            None => {
                let (companion, generics) = split_turbofish(&path.path);
                let companion = companion.into_token_stream();
                quote_spanned!(span=> __g::free_function(#slot, #companion::needs_gpuca_fn #generics, #path))
            }
        }
        .into()
    }
}

const RECURSION: &str = "kernels cannot recurse, since a thread has no stack to grow: use a loop, with an array as its stack";
pub(super) const HEAP: &str = "kernels have no heap: use an array, shared memory or a buffer";
