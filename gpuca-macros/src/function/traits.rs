//! `#[gpuca_fn]` on a trait: it gains a probe and a description for each method.

use super::{Mode, companions::Described, constant_probe, guards};
use crate::{
    body::Recursion,
    bounds::{add_device_bounds, add_twins, device_generics},
    errors::Errors,
    host::{self, Owner},
    paths::private,
};
use proc_macro2::TokenStream;
use quote::quote;
use syn::{
    ItemTrait, TraitItem, TraitItemFn, TypeParamBound, Visibility, WherePredicate, parse_quote,
    punctuated::Punctuated,
};

/// The header of an item that only an annotated impl supplies. Without it, an impl that merely
/// overrides a default method would leave the default in force on the device.
pub fn required_marker() -> TokenStream {
    quote!(#[doc(hidden)] fn this_impl_needs_gpuca_fn() where Self: ::core::marker::Sized)
}

pub fn expand(definition: &ItemTrait, mode: &Mode, errors: &mut Errors) -> TokenStream {
    let (private, name) = (private(), &definition.ident);
    let (_, arguments, _) = definition.generics.split_for_impl();
    let mut expanded = definition.clone();
    let is_twin = *mode == Mode::Twin;

    // Callers do not repeat these bounds, so the trait itself must require their twins.
    if !is_twin {
        add_twins(&mut expanded.supertraits);
        for item in &mut expanded.items {
            match item {
                TraitItem::Type(associated) => add_device_bounds(&mut associated.bounds),
                TraitItem::Fn(TraitItemFn {
                    attrs,
                    sig,
                    default: Some(body),
                    ..
                }) => {
                    let (inline, _) = host::function(Owner::Type, attrs, sig, body);
                    attrs.extend(inline);
                }
                _ => {}
            }
        }
    }

    // The device's bounds go on the generated methods, so that generic host code needs no new ones.
    let generics = device_generics(&definition.generics);
    let mut conditions: Vec<WherePredicate> = generics
        .where_clause
        .iter()
        .flat_map(|clause| clause.predicates.clone())
        .collect();
    for parameter in generics.type_params() {
        let is_relaxed = |bound: &&TypeParamBound| matches!(bound, TypeParamBound::Trait(bound) if !matches!(bound.modifier, syn::TraitBoundModifier::None));
        let bounds: Punctuated<_, syn::Token![+]> = parameter
            .bounds
            .iter()
            .filter(|bound| !is_relaxed(bound))
            .collect();
        let name = &parameter.ident;
        conditions.push(parse_quote!(#name: #bounds));
    }
    if !is_twin {
        conditions.push(parse_quote!(Self: ::core::marker::Sized + #private::Typed));
    }

    let mut companions = TokenStream::new();
    for item in &definition.items {
        if let TraitItem::Const(constant) = item {
            companions.extend(constant_probe(&Visibility::Inherited, &constant.ident));
        }
        let TraitItem::Fn(method) = item else {
            continue;
        };
        let described = Described::new(&method.attrs, &method.sig, errors)
            .within(&definition.generics)
            .with_generic_self()
            .of_twin(is_twin.then(|| name.to_string()).as_deref())
            .require(&conditions);
        companions.extend(match &method.default {
            Some(body) => described.description(
                format!("{name}::{}", method.sig.ident),
                body,
                Recursion::Unknown,
                errors,
            ),
            None => {
                let header = described.description_header();
                quote!(#header;)
            }
        });
        companions.extend(described.probe(
            &Visibility::Inherited,
            quote!(<Self as #name #arguments>),
            !is_twin,
        ));
    }
    if is_twin {
        expanded
            .items
            .retain(|item| !matches!(item, TraitItem::Fn(_)));
    } else {
        let marker = required_marker();
        companions.extend(quote!(#marker;));
    }
    expanded.items.push(TraitItem::Verbatim(companions));
    let methods = guards::method_list(definition);
    quote!(#expanded #methods)
}
