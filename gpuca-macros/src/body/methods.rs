//! Method calls.
//!
//! The shadow calls the method's probe, which has the same signature, and whose result puts the
//! method's description into the slot. rustc then confirms that its method lookup would not have
//! found a method without a probe first; core's `shadow::methods` says how.

use super::{
    Recursion, Shadow, Translator, calls::RECURSION, hidden, hidden_at, instances::Argument,
    survey::Survey,
};
use crate::{bounds::is_operator_method, syntax::bare};
use gpuca_outline::Head;
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::{Expr, ExprMethodCall, ext::IdentExt};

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

/// A call whose lookup is still to be confirmed.
pub struct MethodCall {
    name: Ident,
    arguments: usize,
    /// Holds the types of the receiver and of the probe's `self`.
    link: Ident,
    repeated: TokenStream,
}

impl Translator<'_> {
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
        let (span, name) = (method.span(), method.unraw().to_string());
        let (probe, link) = (probe_name(method), self.link());
        let mut repeated = TokenStream::new();
        let tokens = self.node_at(span, Head::Method, |this| {
            let (slot, receiver) = (this.noted_slot(), this.expression(receiver));
            let receiver = quote_spanned!(span=> __g::receiver(#link, &(#receiver)));
            let mut arguments =
                Vec::from_iter(args.iter().map(|one| this.method_argument(one, span)));
            repeated = this.repeat_call(call, &link, &mut arguments);
            let passed = arguments
                .iter()
                .map(|argument| argument.check.of(&argument.shadow, span));
            let is_closure = |argument| matches!(bare(argument), Expr::Closure(_));
            let found = if NUMBER_METHODS.contains(&&*name) {
                quote_spanned!(span=> #receiver.#probe #turbofish(#(#passed),*))
            } else if !this.is_trusted
                && is_operator_method(&name, args.len())
                && turbofish.is_none()
                && !args.iter().any(is_closure)
            {
                this.operator_lookup(receiver, method, arguments.first())
            } else {
                quote_spanned!(span=> (*#receiver).#probe #turbofish(#(#passed),*))
            };
            quote_spanned!(span=> #found.record(#slot, #link))
        });
        if self.is_trusted {
            return tokens.into();
        }
        let call = MethodCall {
            name: method.clone(),
            arguments: args.len(),
            link,
            repeated,
        };
        if !self.survey.has_items {
            self.method_calls.push(call);
            return tokens.into();
        }
        // Confirm it here, since a trait that an inner block imports is out of scope at the
        // function's end.
        let (result, confirmation) = (hidden_at("result", span), confirm(&[call]));
        quote_spanned!(span=> ({ let #result = #tokens; #confirmation; #result })).into()
    }

    /// Looks up a method such as `add`, which is an operator's only where its trait is imported.
    /// The probe is looked up both with and without the operators' twins, and a test of whether the
    /// trait is in scope picks one result.
    fn operator_lookup(
        &mut self,
        receiver: TokenStream,
        method: &Ident,
        argument: Option<&Argument>,
    ) -> TokenStream {
        let (span, probe) = (method.span(), probe_name(method));
        let [scope, with, without, value, found] =
            ["scope", "with", "without", "value", "found"].map(|name| hidden_at(name, span));
        let [operand, binding, first, second, check] = argument.map_or_else(Default::default, |argument| {
            let (shadow, [first, second]) = (&argument.shadow, [self.link(), self.link()]);
            let taken = quote_spanned!(span=> __g::Scope::choose(#scope, __g::conjure(#first), __g::conjure(#second)));
            [
                quote!(__g::Operand),
                quote_spanned!(span=> let #value = #shadow;),
                quote_spanned!(span=> __g::argument(#first, #value)),
                quote_spanned!(span=> __g::argument(#second, #value)),
                argument.check.of(taken, span),
            ]
        });
        quote_spanned!(span=> ({
            let #scope = __g::Operand.#method(#operand);
            let (#with, #without) = __g::Scope::split(&#scope, #receiver);
            #binding
            let #found = __g::Scope::choose(
                #scope,
                { use __g::operator_probes::*; (*#with).#probe(#first) },
                (*#without).#probe(#second),
            );
            #check;
            #found
        }))
    }

    /// A statement that repeats the author's call, with values of the same types. A call with a
    /// closure is left out, since rustc could not infer the closure's signature here.
    fn repeat_call(
        &mut self,
        call: &ExprMethodCall,
        link: &Ident,
        arguments: &mut [Argument],
    ) -> TokenStream {
        let has_closure = |argument| Survey::of_expression(argument).has_closures;
        if self.is_trusted || call.args.iter().any(has_closure) {
            return TokenStream::new();
        }
        let (method, turbofish, span) = (&call.method, &call.turbofish, call.method.span());
        let links: Vec<_> = arguments.iter().map(|_| self.link()).collect();
        for (Argument { shadow, .. }, link) in arguments.iter_mut().zip(&links) {
            shadow.tokens = quote_spanned!(span=> __g::argument(#link, #shadow));
        }
        // Passed as `(value,).0`, the values may still be coerced.
        let keyword = self.in_unsafe.then(|| quote!(unsafe));
        quote_spanned! {span=>
            #keyword { __g::gives(#link, __g::found(#link).#method #turbofish(#((__g::conjure(#links),).0),*)) };
        }
    }
}

/// Statements that try each call's real name on the receiver types that method lookup visits before
/// it finds the probe. A [`rival`] must win on each, or Rust would call another method.
pub fn confirm(calls: &[MethodCall]) -> TokenStream {
    if calls.is_empty() {
        return TokenStream::new();
    }
    let (mut lookups, mut exact, mut whole) = (quote!(), quote!(), quote!());
    let (mut names, absent) = (Vec::<(&Ident, usize)>::new(), hidden("absent"));
    for MethodCall {
        name,
        arguments,
        link,
        repeated,
    } in calls
    {
        let known = names
            .iter()
            .find(|(known, _)| known.unraw() == name.unraw());
        let count = known.map_or(*arguments, |(_, count)| *count);
        if known.is_none() {
            names.push((name, count));
        }
        let arguments = any_arguments(count);
        let span = name.span();
        let steps = hidden_at(&format!("{link}_steps"), span);
        lookups.extend(quote_spanned! {span=>
            let #steps = __g::lookup(#link, #absent).kernels_follow_no_own_Deref_and_few_references();
            #repeated
        });
        let test = |list: TokenStream, count| {
            let numbers = (0..count).map(|index| syn::Index { index, span });
            quote_spanned!(span=> __g::no_earlier_method((#(#list.#numbers.#name(#arguments)),*));)
        };
        exact.extend(test(quote!(#steps), 2));
        whole.extend(test(quote_spanned!(span=> (#steps.2)), 6));
    }
    let (by_value, last) = (rival(&names, true), rival(&names, false));
    // A trait object stands in for a step with nothing to test: lookup prefers its methods to those
    // of any trait with a blanket impl.
    quote! {
        let #absent = __g::PhantomData;
        #lookups
        {
            #last
            let _: __g::PhantomData<&mut dyn The_other_candidate_needs_gpuca_fn> = #absent;
            #whole
        }
        { #by_value #exact }
    }
}

/// The *rival*: a trait with a blanket impl, and methods of these names and numbers of arguments.
/// If it is ambiguous with a trait of the author's, rustc's message shows its name.
pub fn rival(methods: &[(&Ident, usize)], by_value: bool) -> TokenStream {
    let (receiver, sized) = match by_value {
        true => (quote!(self), quote!(: ::core::marker::Sized)),
        false => (quote!(&mut self), quote!()),
    };
    let methods = methods.iter().map(|&(name, count)| {
        let parameters = std::iter::repeat_n(quote!(_: ()), count);
        quote!(fn #name(#receiver, #(#parameters),*) -> __g::Rival { __g::Rival })
    });
    quote! {
        trait The_other_candidate_needs_gpuca_fn #sized {
            #(#methods)*
        }
        impl<T> The_other_candidate_needs_gpuca_fn for T {}
    }
}

/// Arguments of type `!`, which fit both the rival's method and any other of that name.
pub fn any_arguments(count: usize) -> TokenStream {
    let arguments = std::iter::repeat_n(quote!(loop {}), count);
    quote!(#(#arguments),*)
}
