//! `#[gpuca_fn]`. Each function gets two hidden ones: its *description*, which returns the outline
//! and the facts of its slots, and its *probe*, which the shadows of its callers call.

mod companions;
mod derived;
mod guards;
mod hiding;
mod impls;
mod probes;
mod roles;
#[cfg(test)]
mod tests;
mod traits;
mod unsupported;

use crate::{
    body::Recursion, cfg, depth, errors::Errors, groups::KeepGroups, host, paths::private, spelling,
};
use companions::Described;
use proc_macro2::{Ident, TokenStream};
use quote::quote;
use syn::{
    Item, ItemFn,
    parse::{Parse, ParseStream},
    visit::Visit,
    visit_mut::VisitMut,
};

pub use companions::{lint_attributes, silence};
pub use derived::fieldless_enum_twins;
pub use hiding::confirm_unhidden;
pub use impls::constant_probe;

/// The attribute's argument. All but the first are for gpuca's own use.
#[derive(Clone, PartialEq)]
enum Mode {
    /// The item, for the host and the device.
    Both,
    /// Only the device's version of something that the host has elsewhere, such as in std.
    Twin,
    /// Twins of the methods of a foreign type, in a new trait of this name.
    Extend(Ident),
    /// A kernel's description alone.
    Kernel,
}

impl Parse for Mode {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let Some(word) = input.parse::<Option<Ident>>()? else {
            return Ok(Self::Both);
        };
        match &*word.to_string() {
            "twin" if crate::paths::in_core() => Ok(Self::Twin),
            "extend" if crate::paths::in_core() => {
                input.parse::<syn::Token![=]>()?;
                input.parse().map(Self::Extend)
            }
            "__kernel" => Ok(Self::Kernel),
            _ => Err(syn::Error::new(
                word.span(),
                "`#[gpuca_fn]` takes no options",
            )),
        }
    }
}

/// Expands the attribute. After an error the item is still emitted, so that no others follow.
pub fn expand(options: TokenStream, item: TokenStream) -> TokenStream {
    let parsed = syn::parse2::<Mode>(options.clone())
        .and_then(|mode| Ok((mode, syn::parse2::<Item>(item.clone())?)));
    let (mode, mut parsed) = match parsed {
        Ok(parsed) => parsed,
        Err(error) => return TokenStream::from_iter([error.into_compile_error(), item]),
    };
    if let Some(error) = depth::refusal(|counter| counter.visit_item(&parsed)) {
        return TokenStream::from_iter([error.into_compile_error(), item]);
    }
    KeepGroups.visit_item_mut(&mut parsed);
    match cfg::resolve(&options, &parsed) {
        cfg::Resolution::Pending(both_ways) => return both_ways,
        cfg::Resolution::Done => cfg::remove_disabled(&mut parsed),
        cfg::Resolution::Absent => {}
    }

    let mut errors = Errors::default();
    let expansion = match (&parsed, &mode) {
        (Item::Fn(function), Mode::Kernel) => kernel_description(function, &mut errors),
        (Item::Fn(function), _) => {
            let companions = function_companions(function, &mode, &mut errors);
            let original = if mode == Mode::Both {
                let mut on_host = function.clone();
                let ItemFn { attrs, sig, .. } = function;
                match host::function(host::Owner::Module, attrs, sig, &mut on_host.block) {
                    (inline, true) => quote!(#(#inline)* #on_host),
                    (inline, false) => quote!(#(#inline)* #item),
                }
            } else {
                // Its callers' shadows name the function itself, so a twin needs a dummy of that
                // name.
                let (visibility, silence) = (&function.vis, silence());
                let signature =
                    Described::new(&function.attrs, &function.sig, &mut errors).into_signature();
                quote!(#silence #visibility #signature { ::core::unreachable!("the host runs no twin") })
            };
            quote!(#original #companions)
        }
        (Item::Impl(block), _) => impls::expand(block, &mode, &mut errors),
        (Item::Trait(definition), _) => traits::expand(definition, &mode, &mut errors),
        (Item::Struct(definition), _) => derived::expand(&definition.clone().into(), &mut errors),
        (Item::Enum(definition), _) => derived::expand(&definition.clone().into(), &mut errors),
        (Item::Type(alias), _) => {
            let marker = spelling::type_marker(&alias.vis, &alias.ident);
            quote!(#item #marker)
        }
        _ => {
            let message = "`#[gpuca_fn]` goes on a function, an `impl` block, a trait, a type alias, or above a `#[derive]`";
            errors.push(syn::Error::new(proc_macro2::Span::call_site(), message));
            item
        }
    };
    TokenStream::from_iter([errors.into_tokens(), expansion])
}

/// The item `fn __gpuca_describe<…>() -> Function` for a kernel.
pub fn describe_kernel(item: &ItemFn) -> TokenStream {
    let ItemFn {
        attrs, sig, block, ..
    } = item;
    let lints = companions::lint_attributes(attrs);
    let (tokens, mut errors) = (quote!(#(#lints)* #sig #block), Errors::default());
    if cfg::may_occur(&tokens) {
        unsupported::refuse_attribute_macros(attrs, &mut errors);
        return TokenStream::from_iter([errors.into_tokens(), expand(quote!(__kernel), tokens)]);
    }
    let description = kernel_description(item, &mut errors);
    TokenStream::from_iter([errors.into_tokens(), description])
}

fn kernel_description(function: &ItemFn, errors: &mut Errors) -> TokenStream {
    let name = function.sig.ident.to_string();
    Described::new(&function.attrs, &function.sig, errors).kernel_description(
        name,
        &function.block,
        errors,
    )
}

fn function_companions(function: &ItemFn, mode: &Mode, errors: &mut Errors) -> TokenStream {
    let ItemFn {
        attrs,
        vis,
        sig,
        block,
    } = function;
    let described = Described::new(attrs, sig, errors);
    let name = &sig.ident;
    if sig.receiver().is_some() {
        let description =
            described.description(name.to_string(), block, Recursion::Unknown, errors);
        let (probe, marker) = (
            described.probe(vis, quote!(Self), true),
            guards::method_marker(vis, sig),
        );
        return quote!(#description #probe #marker);
    }
    let description = described.description(name.to_string(), block, Recursion::ByName, errors);
    let (private, probe) = (private(), described.free_probe(*mode == Mode::Both));
    let beside = (*mode == Mode::Both).then(|| described.probe_beside(vis));
    let is_generic = sig.generics.type_params().count() + sig.generics.const_params().count() > 0;
    let marker =
        (is_generic && spelling::is_capitalised(name)).then(|| spelling::marker(vis, name));
    quote! {
        #[doc(hidden)]
        #[allow(non_camel_case_types, dead_code, missing_debug_implementations, missing_copy_implementations, unreachable_pub, clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction)]
        #vis struct #name {}
        impl #private::shadow::Companion for #name {}
        impl #name { #description #probe }
        #beside
        #marker
    }
}
