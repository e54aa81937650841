//! `#[gpuca_fn]` on an `impl` block.

use super::{Mode, companions::Described, guards, traits::required_marker};
use crate::{
    body::{NUMBER_METHODS, Recursion},
    bounds::{OPERATOR_TRAITS, device_generics, twin_trait},
    errors::Errors,
    host::{self, Owner},
    paths::private,
    syntax::last_name,
};
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use syn::{
    GenericArgument, ImplItem, ImplItemFn, ItemImpl, Path, PathArguments, Type, Visibility,
    parse_quote, visit_mut::VisitMut,
};

pub fn expand(block: &ItemImpl, mode: &Mode, errors: &mut Errors) -> TokenStream {
    let mut block = block.clone();
    for item in &mut block.items {
        if let ImplItem::Fn(method) = item {
            method.attrs.retain(|attribute| {
                attribute
                    .path()
                    .segments
                    .last()
                    .is_none_or(|last| last.ident != "gpuca_fn")
            });
        }
    }
    for item in block.items.iter().filter(|_| block.trait_.is_some()) {
        if let ImplItem::Macro(call) = item {
            let message = "a kernel cannot see which methods this macro overrides: let it generate the whole `impl`";
            errors.add(&call.mac.path, message);
        }
    }
    let companions = match (&block.trait_, mode) {
        (None, Mode::Extend(name)) => extension(&block, name, errors),
        (None, _) => inherent(&block, mode, errors),
        (Some((_, path, _)), _) => match twin_trait(path) {
            Some(twin) => {
                let (is_std, guards) =
                    (guards::std_trait(&block, path), twin_guards(&block, &twin));
                let twin = twin_impl(&block, &twin, errors);
                quote!(#twin #is_std #guards)
            }
            None if let Some(refusal) = unsupported_trait(path) => {
                errors.add(path, refusal);
                TokenStream::new()
            }
            None if is_marker(path) => TokenStream::new(),
            None => return own_trait_impl(block, mode, errors),
        },
    };
    let original = (*mode == Mode::Both).then(|| for_the_host(block));
    quote!(#original #companions)
}

fn for_the_host(mut block: ItemImpl) -> ItemImpl {
    for item in &mut block.items {
        if let ImplItem::Fn(method) = item {
            let (inline, _) =
                host::function(Owner::Type, &method.attrs, &method.sig, &mut method.block);
            method.attrs.extend(inline);
        }
    }
    block
}

/// Tests that no inherent method hides one of the trait's, or one of a trait that std then
/// implements by a blanket impl.
pub(super) fn twin_guards(block: &ItemImpl, twin: &Path) -> TokenStream {
    let source = match twin.segments.last().map(|last| &last.arguments) {
        Some(PathArguments::AngleBracketed(list)) => match list.args.first() {
            Some(GenericArgument::Type(source)) => Some(source),
            _ => None,
        },
        _ => None,
    };
    let ty = &block.self_ty;
    let implied: Vec<(Path, Type)> = match (&*last_name(twin), source) {
        ("From", Some(source)) => vec![(parse_quote!(Into), source.clone())],
        ("TryFrom", Some(source)) => vec![(parse_quote!(TryInto), source.clone())],
        ("Iterator", _) => vec![
            (parse_quote!(IntoIterator), *ty.clone()),
            (parse_quote!(IntoIterator), parse_quote!(&mut #ty)),
            (parse_quote!(Iterator), parse_quote!(&mut #ty)),
        ],
        ("DoubleEndedIterator", _) => {
            vec![(parse_quote!(DoubleEndedIterator), parse_quote!(&mut #ty))]
        }
        ("Ord", _) => vec![
            (parse_quote!(Ord), parse_quote!(&#ty)),
            (parse_quote!(Ord), parse_quote!(&mut #ty)),
        ],
        _ => Vec::new(),
    };
    let implied = implied
        .iter()
        .filter_map(|(name, ty)| guards::unhidden(&twin_trait(name)?, block, ty));
    // Those of `Index` cannot be called as methods.
    let has_methods = !last_name(twin).starts_with("Index");
    let own = guards::unhidden(twin, block, &block.self_ty).filter(|_| has_methods);
    quote!(#own #(#implied)*)
}

fn is_marker(path: &Path) -> bool {
    ["Copy", "Eq", "Send", "Sync", "FusedIterator"].contains(&&*last_name(path))
}

fn unsupported_trait(path: &Path) -> Option<&'static str> {
    match &*last_name(path) {
        "Drop" => Some("kernels run no destructors: call a method instead"),
        "Deref" | "DerefMut" => {
            Some("kernels do not follow an own `Deref`: name the field, or call a method")
        }
        "Display" | "Debug" => Some(
            "kernels print values as `#[derive(Debug)]` would: remove `#[gpuca_fn]` from this impl",
        ),
        _ => None,
    }
}

fn methods(block: &ItemImpl) -> impl Iterator<Item = &ImplItemFn> {
    block.items.iter().filter_map(|item| match item {
        ImplItem::Fn(method) => Some(method),
        _ => None,
    })
}

fn described<'a>(block: &ItemImpl, method: &'a ImplItemFn, errors: &mut Errors) -> Described<'a> {
    Described::new(&method.attrs, &method.sig, errors)
        .within(&block.generics)
        .of_type(&block.self_ty)
}

/// `Row::min`, or `min` where the type has no simple name.
fn display_name(block: &ItemImpl, method: &ImplItemFn) -> String {
    let is_generic = |name: &str| {
        block
            .generics
            .type_params()
            .any(|parameter| parameter.ident == name)
    };
    match &*block.self_ty {
        Type::Path(ty) if !is_generic(&last_name(&ty.path)) => {
            format!("{}::{}", last_name(&ty.path), method.sig.ident)
        }
        _ => method.sig.ident.to_string(),
    }
}

fn descriptions(block: &ItemImpl, twin: Option<&str>, errors: &mut Errors) -> TokenStream {
    let describe = |method| {
        described(block, method, errors).of_twin(twin).description(
            display_name(block, method),
            &method.block,
            Recursion::Unknown,
            errors,
        )
    };
    methods(block).map(describe).collect()
}

fn inherent(block: &ItemImpl, mode: &Mode, errors: &mut Errors) -> TokenStream {
    let generics = device_generics(&block.generics);
    let mut probes = TokenStream::new();
    let companions = methods(block).map(|method| {
        let described = described(block, method, errors);
        let description = described.description(
            display_name(block, method),
            &method.block,
            Recursion::ThroughSelf,
            errors,
        );
        let probe = described.probe(&method.vis, quote!(Self), *mode == Mode::Both);
        probes.extend(with_bounds(probe, &generics));
        probes.extend(guards::method_marker(&method.vis, &method.sig));
        description
    });
    let mut companions: TokenStream = companions.collect();
    companions.extend(block.items.iter().filter_map(|item| match item {
        ImplItem::Const(constant) => constant_probe(&constant.vis, &constant.ident),
        _ => None,
    }));
    let (ty, clause, allow) = (&block.self_ty, &generics.where_clause, quiet());
    // Lookup must find a probe wherever it finds the method, or it would go on to a trait's.
    let (own, own_clause) = (&block.generics, &block.generics.where_clause);
    quote! {
        #allow impl #generics #ty #clause { #companions }
        #allow impl #own #ty #own_clause { #probes }
    }
}

/// Puts the bounds of an impl on one of its methods.
fn with_bounds(method: TokenStream, generics: &syn::Generics) -> TokenStream {
    if generics.params.is_empty() {
        return method;
    }
    let Ok(mut method) = syn::parse2::<syn::ImplItemFn>(method.clone()) else {
        return method;
    };
    let inline = generics.type_params().map(|parameter| {
        let (name, bounds) = (&parameter.ident, &parameter.bounds);
        parse_quote!(#name: #bounds)
    });
    let clauses = generics.where_clause.iter();
    let stated = clauses.flat_map(|clause| clause.predicates.iter().cloned());
    for mut predicate in inline.chain(stated) {
        if let syn::WherePredicate::Type(syn::PredicateType { bounds, .. }) = &mut predicate {
            let is_relaxed = |bound: &syn::TypeParamBound| matches!(bound, syn::TypeParamBound::Trait(bound) if matches!(bound.modifier, syn::TraitBoundModifier::Maybe(_)));
            *bounds = bounds
                .iter()
                .filter(|bound| !is_relaxed(bound))
                .cloned()
                .collect();
        }
        method
            .sig
            .generics
            .make_where_clause()
            .predicates
            .push(predicate);
    }
    quote!(#method)
}

/// A dummy probe for a constant with a lower-case name, which a shadow takes for a function.
pub fn constant_probe(visibility: &Visibility, name: &Ident) -> Option<TokenStream> {
    let (silence, probe) = (super::silence(), crate::body::probe_name(name));
    crate::spelling::is_snake_case(name)
        .then(|| quote!(#silence #visibility const #probe: () = ();))
}

fn quiet() -> TokenStream {
    quote!(#[allow(warnings, unused, rust_2018_idioms, clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction)])
}

/// An impl of one of the author's traits. The trait has the probes, and each impl the descriptions.
fn own_trait_impl(mut block: ItemImpl, mode: &Mode, errors: &mut Errors) -> TokenStream {
    let mut added = descriptions(&block, None, errors);
    if *mode == Mode::Twin {
        block.items.retain(|item| !matches!(item, ImplItem::Fn(_)));
    } else {
        let marker = required_marker();
        added.extend(quote!(#marker {}));
    }
    block.items.push(ImplItem::Verbatim(added));
    let path = block.trait_.as_ref().map(|(_, path, _)| path);
    let guard = path.and_then(|path| guards::unhidden_in_own_trait(path, &block));
    block.generics = device_generics(&block.generics);
    let block = for_the_host(block);
    quote!(#block #guard)
}

/// The impl of the twin of a trait of std.
pub(super) fn twin_impl(block: &ItemImpl, twin: &Path, errors: &mut Errors) -> TokenStream {
    let (private, name, ty) = (private(), last_name(twin), &block.self_ty);
    let (mut twin, mut generics) = (twin.clone(), device_generics(&block.generics));
    NameLifetimes(&mut generics).visit_path_mut(&mut twin);
    let given = block.items.iter().find_map(|item| match item {
        ImplItem::Type(item) if item.ident == "Known" => Some(quote!(#item)),
        _ => None,
    });
    let associated = given.or_else(|| {
        let right = match &twin.segments.last()?.arguments {
            PathArguments::AngleBracketed(list) if let Some(GenericArgument::Type(right)) = list.args.first() => quote!(#right),
            _ => quote!(Self),
        };
        let operator = format_ident!("{name}");
        OPERATOR_TRAITS.contains(&&*name).then(|| quote!(type Known = #private::Implemented<#private::operator::#operator, Self, #right>;))
    });
    // These traits of std have no constants, so any here are the twin's.
    let constants = block.items.iter();
    let constants = constants.filter(|item| matches!(item, ImplItem::Const(_)));
    let descriptions = descriptions(block, Some(&name), errors);
    let (clause, allow) = (&generics.where_clause, quiet());
    let hints = block
        .attrs
        .iter()
        .filter(|attribute| attribute.path().segments[0].ident == "diagnostic");
    quote!(#allow #(#hints)* impl #generics #twin for #ty #clause { #associated #(#constants)* #descriptions })
}

/// Names the elided lifetimes of a trait's arguments, so that an associated type can repeat them.
struct NameLifetimes<'a>(&'a mut syn::Generics);

impl VisitMut for NameLifetimes<'_> {
    fn visit_type_reference_mut(&mut self, reference: &mut syn::TypeReference) {
        reference
            .lifetime
            .get_or_insert_with(|| syn::parse_quote!('_));
        syn::visit_mut::visit_type_reference_mut(self, reference);
    }

    fn visit_lifetime_mut(&mut self, lifetime: &mut syn::Lifetime) {
        if lifetime.ident == "_" {
            lifetime.ident = format_ident!("__elided{}", self.0.params.len());
            self.0.params.insert(0, syn::parse_quote!(#lifetime));
        }
    }
}

/// A trait that gives a foreign type its probes.
fn extension(block: &ItemImpl, name: &Ident, errors: &mut Errors) -> TokenStream {
    let (generics, ty) = (device_generics(&block.generics), &block.self_ty);
    let (_, arguments, clause) = generics.split_for_impl();
    let all: Vec<_> = methods(block)
        .map(|method| (method, described(block, method, errors)))
        .collect();
    let declarations = all.iter().map(|(method, described)| {
        let marker = guards::method_marker(&Visibility::Inherited, &method.sig);
        let (header, probe) = (
            described.description_header(),
            described.probe(
                &Visibility::Inherited,
                quote!(<Self as #name #arguments>),
                false,
            ),
        );
        quote!(#header; #probe #marker)
    });
    let declarations: TokenStream = declarations.collect();
    let descriptions = descriptions(block, None, errors);
    let sized = (!matches!(**ty, Type::Slice(_))).then(|| quote!(: Sized));

    // The traits for numbers get a second trait that lookup finds first: see core's `Receiver`.
    let class = name.to_string();
    let first = class.strip_suffix("Methods").filter(|class| ["Integer", "Signed", "Unsigned", "Float"].contains(class)).map(|class| {
        let (private, first, behind) = (private(), format_ident!("{name}First"), format_ident!("Behind{}", if class == "Float" { class } else { "Integer" }));
        let listed = all.iter().filter(|(method, _)| NUMBER_METHODS.contains(&&*method.sig.ident.to_string()));
        let probes = listed.map(|(_, described)| described.forwarding_probe(ty, quote!(<#ty as #name #arguments>)));
        let bounds = generics.params.iter();
        quote! {
            #[doc(hidden)]
            pub trait #first #generics: Sized #clause { #(#probes)* }
            impl<#(#bounds,)* R: #private::twin::#behind<Number = #ty>> #first #arguments for #private::shadow::Receiver<R> {}
        }
    });
    let allow = quiet();
    quote! {
        #[doc(hidden)]
        #allow
        pub trait #name #generics #sized #clause { #declarations }
        #allow
        impl #generics #name #arguments for #ty #clause { #descriptions }
        #first
    }
}
