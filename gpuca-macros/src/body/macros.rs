//! The macros of std that kernels may use. An attribute cannot see what others expand to.

use super::{Shadow, Translator, hidden};
use crate::{cfg::settle_cfg, spelling::confirm_std_macro, syntax::last_name};
use gpuca_outline::Head;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::{
    Block, Expr, LitStr, Macro, Pat, Stmt, Token, parse::ParseStream, parse_quote_spanned,
    punctuated::Punctuated, spanned::Spanned,
};

const HEAP: &str = "kernels have no heap: use an array, shared memory or a buffer";

/// The argument of `intrinsic!(…)`, if that is the body of a function of core.
pub(super) fn intrinsic(body: &Block) -> Option<&TokenStream> {
    let call = match &body.stmts[..] {
        [Stmt::Expr(Expr::Macro(call), None)] => &call.mac,
        [Stmt::Macro(call)] => &call.mac,
        _ => return None,
    };
    (call.path.is_ident("intrinsic") && crate::paths::in_core()).then_some(&call.tokens)
}

fn arguments(call: &Macro) -> syn::Result<Vec<Expr>> {
    Ok(call
        .parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated)?
        .into_iter()
        .collect())
}

/// The expressions among a macro's arguments. Empty if they do not parse.
pub(super) fn expressions_in(call: &Macro) -> Vec<Expr> {
    let found = match &*last_name(&call.path) {
        "matches" => call
            .parse_body_with(|input: ParseStream| matches(input, Span::call_site()))
            .map(|test| vec![test]),
        _ => arguments(call),
    };
    found.unwrap_or_default()
}

impl Translator<'_> {
    pub(super) fn macro_call(&mut self, call: &Macro) -> Shadow {
        self.known_macro(call).unwrap_or_else(|error| {
            self.errors.push(error);
            TokenStream::new().into()
        })
    }

    fn known_macro(&mut self, call: &Macro) -> syn::Result<Shadow> {
        let (name, span, tokens) = (last_name(&call.path), call.path.span(), &call.tokens);
        let panic_with = |text: &str| -> syn::Result<Expr> {
            let detailed = format!("{text}: {{}}");
            Ok(if tokens.is_empty() {
                parse_quote_spanned!(span=> ::std::panic!(#text))
            } else {
                parse_quote_spanned!(span=> ::std::panic!(#detailed, ::std::format_args!(#tokens)))
            })
        };
        let mut rewritten: Expr = match &*name {
            "panic" if tokens.is_empty() => {
                parse_quote_spanned!(span=> ::std::panic!("explicit panic"))
            }
            "panic" | "print" | "eprint" | "println" | "eprintln" => {
                self.confirm_macro(&call.path);
                return self.report(&name, call);
            }
            "unreachable" => panic_with("internal error: entered unreachable code")?,
            "todo" => panic_with("not yet implemented")?,
            "unimplemented" => panic_with("not implemented")?,
            "assert" => assertion(&arguments(call)?, tokens, span)?,
            "assert_eq" => comparison(&arguments(call)?, true, span)?,
            "assert_ne" => comparison(&arguments(call)?, false, span)?,
            "debug_assert" | "debug_assert_eq" | "debug_assert_ne" => {
                let plain = Ident::new(&name["debug_".len()..], span);
                parse_quote_spanned!(span=> if ::std::cfg!(debug_assertions) { ::std::#plain!(#tokens); })
            }
            "dbg" => debug_print(call)?,
            "matches" => call.parse_body_with(|input: ParseStream| matches(input, span))?,
            "cfg" | "line" | "column" | "file" | "concat" | "stringify" | "offset_of"
            | "include_bytes" => {
                // The host evaluates it, so there is no need to confirm that it is std's macro.
                return Ok(self.constant(quote_spanned!(span=> const { #call }), span));
            }
            // Core's own way to have the host evaluate an expression.
            "on_host" if crate::paths::in_core() => return Ok(self.constant(tokens, span)),
            "vec" | "format" => return Err(syn::Error::new(span, HEAP)),
            _ => {
                let message = format!(
                    "a kernel cannot see into `{name}!`: write its expansion out, make it a `#[gpuca_fn]` \
                     function, or let the macro generate the whole function"
                );
                return Err(syn::Error::new(span, message));
            }
        };
        self.confirm_macro(&call.path);
        settle_cfg(&mut rewritten)?;
        self.outline.mark(span);
        let shadow = self.expression(&rewritten);
        let witness = self.witness.of_expression(&rewritten);
        self.witness.add_macro(call, witness.into_token_stream());
        Ok(Shadow {
            tokens: quote_spanned!(span=> (#shadow)),
            ..shadow
        })
    }

    /// Has rustc confirm that a path with the name of one of std's macros really is that macro.
    fn confirm_macro(&mut self, path: &syn::Path) {
        let (text, first) = (path.to_token_stream().to_string(), &path.segments[0].ident);
        let is_absolute = path.leading_colon.is_some() && (first == "std" || first == "core");
        if self.is_trusted || is_absolute || self.std_macros.contains(&text) {
            return;
        }
        let name = Ident::new(&last_name(path), path.span());
        let test = match name == "panic" {
            // core's `panic!` and std's are different macros, so accept any macro that diverges
            // without a `return` or a `break`.
            true => quote_spanned!(path.span()=> const _: fn() -> ! = || #path!("");),
            false => confirm_std_macro(path, &name),
        };
        // The test needs an import, which cannot have the name of a local.
        if self.survey.may_declare(first) && !self.scope.has_local(first) {
            self.hoisted.extend(test);
        } else {
            self.prologue.extend(test);
            self.std_macros.push(text);
        }
    }

    fn report(&mut self, name: &str, call: &Macro) -> syn::Result<Shadow> {
        let (span, list) = (call.path.span(), hidden("values"));
        let (mut values, mut nested) = (Vec::new(), Vec::new());
        let text = format_arguments(call, &mut values, &mut nested)?;
        nested.iter().for_each(|path| self.confirm_macro(path));
        values.iter_mut().try_for_each(settle_cfg)?;
        let (head, ending) = match name {
            "print" => (Head::Print, "{}"),
            "println" => (Head::Print, "{}\n"),
            "eprint" => (Head::Eprint, "{}"),
            "eprintln" => (Head::Eprint, "{}\n"),
            _ => (Head::Panic, "{}"),
        };
        Ok(self.node_at(span, head, |this| {
            let slot = this.noted_slot();
            let shadows: Vec<_> = values.iter().map(|value| this.unmoved_place(value, false)).collect();
            let witnesses: Vec<_> = values.iter().map(|value| this.witness.of_expression(value)).collect();
            let end = (head == Head::Panic).then(|| quote!(__g::diverge()));
            this.witness.add_macro(call, quote!({ #(let _ = &(#witnesses);)* #end }));
            let finish = Ident::new(if head == Head::Panic { "panic" } else { "print" }, span);
            quote_spanned!(span=> __g::#finish(#slot, |#list| ::std::format!(#ending, #text), (#(&(#shadows),)*))).into()
        }))
    }
}

/// The message of a failed `assert!`. Only the `written` tokens keep the author's spacing.
pub fn failed_assertion(written: &TokenStream) -> String {
    let text = written.to_string();
    let words: Vec<_> = text.split_whitespace().collect();
    format!(
        "assertion failed: {}",
        words.join(" ").trim_end_matches(',')
    )
}

fn assertion(arguments: &[Expr], written: &TokenStream, span: Span) -> syn::Result<Expr> {
    let text = failed_assertion(written);
    Ok(match arguments {
        [] => return Err(syn::Error::new(span, "an assertion needs a condition")),
        [condition] => parse_quote_spanned!(span=> if !(#condition) {
            ::std::panic!("{}", #text)
        }),
        [condition, message @ ..] => {
            parse_quote_spanned!(span=> if !(#condition) { ::std::panic!(#(#message),*) })
        }
    })
}

/// Expands `assert_eq!` or `assert_ne!`. Like std, it uses `==` for both, and never calls `ne`.
fn comparison(arguments: &[Expr], wants_equal: bool, span: Span) -> syn::Result<Expr> {
    let [left_value, right_value, message @ ..] = arguments else {
        return Err(syn::Error::new(span, "this assertion needs two values"));
    };
    let [left, right] = ["left", "right"]
        .map(|name| Ident::new(&format!("__{name}"), Span::mixed_site().located_at(span)));
    let (gap, message) = if message.is_empty() {
        ("", None)
    } else {
        (": {}", Some(quote!(::std::format_args!(#(#message),*),)))
    };
    let (operator, not) = match wants_equal {
        true => ("==", Some(quote_spanned!(span=> !))),
        false => ("!=", None),
    };
    let text =
        format!("assertion `left {operator} right` failed{gap}\n  left: {{:?}}\n right: {{:?}}");
    Ok(parse_quote_spanned!(span=> {
        let #left = &(#left_value);
        let #right = &(#right_value);
        if #not (*#left == *#right) {
            ::std::panic!(#text, #message #left, #right)
        }
    }))
}

/// Expands `dbg!`.
pub fn debug_print(call: &Macro) -> syn::Result<Expr> {
    let span = call.path.span();
    let [value] = &arguments(call)?[..] else {
        return Err(syn::Error::new(span, "in a kernel, `dbg!` takes one value"));
    };
    let (text, start) = (call.tokens.to_string(), span.start());
    let place = format!("{}:{}:{}", span.file(), start.line, start.column + 1);
    let held = Ident::new("__value", Span::mixed_site().located_at(span));
    Ok(parse_quote_spanned!(span=> {
        let #held = #value;
        ::std::eprintln!("[{}] {} = {:#?}", #place, #text, #held);
        #held
    }))
}

fn matches(input: ParseStream, span: Span) -> syn::Result<Expr> {
    let value: Expr = input.parse()?;
    input.parse::<Token![,]>()?;
    let pattern = Pat::parse_multi_with_leading_vert(input)?;
    let guard = match input.parse::<Option<Token![if]>>()? {
        Some(keyword) => Some(input.parse::<Expr>().map(|guard| quote!(#keyword #guard))?),
        None => None,
    };
    input.parse::<Option<Token![,]>>()?;
    Ok(parse_quote_spanned!(span=> match (#value) { #pattern #guard => true, _ => false }))
}

/// A `format_args!` like the call's, with each argument moved to `values` and replaced by what
/// the device recorded of it. `nested` gets the path of each `format_args!` among them.
fn format_arguments(
    call: &Macro,
    values: &mut Vec<Expr>,
    nested: &mut Vec<syn::Path>,
) -> syn::Result<TokenStream> {
    let arguments = arguments(call)?;
    let Some((template, arguments)) = arguments.split_first() else {
        return Ok(quote!(""));
    };
    let template: LitStr = syn::parse2(quote!(#template)).map_err(|_| {
        syn::Error::new_spanned(template, "in a kernel, a format string must be a literal")
    })?;

    let mut recorded = |value: &Expr| -> syn::Result<TokenStream> {
        match value {
            Expr::Macro(inner) if last_name(&inner.mac.path) == "format_args" => {
                nested.push(inner.mac.path.clone());
                format_arguments(&inner.mac, values, nested)
            }
            Expr::Lit(literal) => Ok(quote!(#literal)),
            _ => {
                let (list, position) = (hidden("values"), values.len());
                values.push(value.clone());
                Ok(quote!(#list[#position]))
            }
        }
    };
    let (mut replaced, mut named) = (Vec::new(), Vec::new());
    for argument in arguments {
        if let Expr::Assign(syn::ExprAssign { left, right, .. }) = argument {
            let value = recorded(right)?;
            named.push(quote!(#left).to_string());
            replaced.push(quote!(#left = #value));
        } else {
            replaced.push(recorded(argument)?);
        }
    }
    for name in captured_names(&template)? {
        if !named.contains(&name) {
            let ident = Ident::new(&name, template.span());
            let value = recorded(&syn::parse_quote!(#ident))?;
            // `self` cannot name an argument, but a local can be captured by it.
            if name == "self" {
                return Err(syn::Error::new(
                    template.span(),
                    "in a kernel, pass `self` as an argument of the format",
                ));
            }
            replaced.push(quote!(#ident = #value));
            named.push(name);
        }
    }
    Ok(quote!(::core::format_args!(#template, #(#replaced),*)))
}

/// The names in placeholders such as `{name:?}`.
fn captured_names(template: &LitStr) -> syn::Result<Vec<String>> {
    let text = template.value().replace("{{", "");
    let mut names = Vec::new();
    for placeholder in text
        .split('{')
        .skip(1)
        .filter_map(|rest| rest.split('}').next())
    {
        let (name, options) = placeholder.split_once(':').unwrap_or((placeholder, ""));
        if options.contains(".*")
            || options
                .as_bytes()
                .windows(2)
                .any(|pair| pair[0].is_ascii_alphanumeric() && pair[1] == b'$')
        {
            return Err(syn::Error::new(
                template.span(),
                "in a kernel, a width or a precision must be written as a number",
            ));
        }
        if syn::parse::Parser::parse_str(<Ident as syn::ext::IdentExt>::parse_any, name).is_ok() {
            names.push(name.trim().to_owned());
        }
    }
    Ok(names)
}
