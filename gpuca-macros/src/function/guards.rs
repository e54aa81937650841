//! Items generated next to a trait and its impls. They have rustc confirm that a trait with the
//! name of one of std's really is that trait, and they pass a trait's methods to `hiding`.

use super::hiding::Lifetimes;
use crate::{
    paths::{in_core, private},
    syntax::last_name,
};
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use std::sync::atomic::{AtomicUsize, Ordering};
use syn::{
    ItemImpl, ItemTrait, Path, PathArguments, Receiver, Signature, TraitItem, Type, Visibility,
    ext::IdentExt,
    parse_quote,
    spanned::Spanned,
    visit_mut::{self, VisitMut},
};

pub fn marker_name(method: &Ident) -> Ident {
    format_ident!("{}__has_gpuca_fn", method.unraw())
}

/// A marker method, which shows that this inherent method has a probe.
pub fn method_marker(visibility: &Visibility, signature: &Signature) -> Option<TokenStream> {
    let (private, name) = (private(), marker_name(&signature.ident));
    let Receiver { self_token, ty, .. } = signature.receiver()?;
    let mut ty = ty.clone();
    Lifetimes(parse_quote!('_)).visit_type_mut(&mut ty);
    let silence = super::silence();
    Some(quote! {
        #silence
        #[inline]
        #visibility fn #name(#self_token: #ty) -> #private::shadow::Annotated {
            #private::shadow::Annotated
        }
    })
}

/// A macro with the trait's name, which passes the trait's methods to a callback macro.
pub fn method_list(definition: &ItemTrait) -> TokenStream {
    static LISTS: AtomicUsize = AtomicUsize::new(0);
    let methods = definition.items.iter().filter_map(|item| {
        let TraitItem::Fn(method) = item else {
            return None;
        };
        let (name, receiver) = (&method.sig.ident, method.sig.receiver()?);
        let arguments = method.sig.inputs.len() - 1;
        Some(match &*receiver.ty {
            Type::Reference(syn::TypeReference { mutability, .. }) => {
                quote!(&#mutability #name #arguments)
            }
            _ => quote!(#name #arguments),
        })
    });
    let (name, visibility) = (&definition.ident, &definition.vis);
    // An exported macro lies in the crate's root, where its name must be unique.
    let is_public = matches!(visibility, Visibility::Public(_));
    let number = is_public.then(|| LISTS.fetch_add(1, Ordering::Relaxed));
    let unique = format_ident!("__gpuca_{}{}", name.unraw(), number.unwrap_or(0));
    let export = is_public.then(|| quote!(#[macro_export]));
    quote! {
        #[doc(hidden)]
        #[allow(unused_macros, non_local_definitions)]
        #export
        macro_rules! #unique {
            ([$($callback:tt)*] $($subject:tt)*) => { $($callback)*! { [#(#methods),*] $($subject)* } };
        }
        #[doc(hidden)]
        #[allow(unused_imports, unreachable_pub, clippy::single_component_path_imports)]
        #visibility use #unique as #name;
    }
}

/// Tests that no inherent method of `ty` hides a method of the trait at `path`: see `hiding`.
pub fn unhidden(path: &Path, block: &ItemImpl, ty: &Type) -> Option<TokenStream> {
    let (mut path, mut generics, mut ty) = (path.clone(), block.generics.clone(), ty.clone());
    path.segments.last_mut()?.arguments = PathArguments::None;
    NameSelf(&block.self_ty).visit_generics_mut(&mut generics);
    NameSelf(&block.self_ty).visit_type_mut(&mut ty);
    let (private, clause) = (private(), &generics.where_clause);
    (!in_core())
        .then(|| quote_spanned!(path.span()=> #path! { [#private::confirm_unhidden] impl #generics (#ty) #clause {} }))
}

/// As `unhidden`, for a trait that may lack `#[gpuca_fn]`, and so has no macro of its name. A
/// fallback macro in an outer scope is then used.
pub fn unhidden_in_own_trait(path: &Path, block: &ItemImpl) -> Option<TokenStream> {
    let (private, mut plain) = (private(), path.clone());
    let last = plain.segments.last_mut()?;
    let methods = Ident::new("__methods", last.ident.span());
    last.arguments = PathArguments::None;
    let test = unhidden(&methods.clone().into(), block, &block.self_ty)?;
    Some(quote! {
        #[allow(unused_imports, clippy::all, clippy::pedantic)]
        const _: () = {
            use #private::unknown_trait as #methods;
            {
                use #plain as #methods;
                { #test }
            }
        };
    })
}

/// Confirms that the trait of the impl is the one of std that has its name.
pub fn std_trait(block: &ItemImpl, path: &Path) -> Option<TokenStream> {
    let name = last_name(path);
    let (module, method) = match &*name {
        _ if in_core() => return None,
        "PartialEq" => ("cmp", "eq".into()),
        "PartialOrd" => ("cmp", "partial_cmp".into()),
        "Ord" => ("cmp", "cmp".into()),
        "Clone" => ("clone", "clone".into()),
        "Default" => ("default", "default".into()),
        "Iterator" => ("iter", "next".into()),
        "DoubleEndedIterator" => ("iter", "next_back".into()),
        "ExactSizeIterator" => ("iter", "len".into()),
        "IntoIterator" => ("iter", "into_iter".into()),
        "From" | "Into" | "TryFrom" | "TryInto" => {
            ("convert", name.to_lowercase().replace("try", "try_"))
        }
        _ => (
            "ops",
            name.replace("Assign", "_assign")
                .replace("Mut", "_mut")
                .to_lowercase(),
        ),
    };
    let (mut path, ty, span) = (path.clone(), &block.self_ty, path.span());
    let mut generics = block.generics.clone();
    NameSelf(ty).visit_path_mut(&mut path);
    NameSelf(ty).visit_generics_mut(&mut generics);
    let (module, method) = (Ident::new(module, span), Ident::new(&method, span));
    let (private, silence, last) = (private(), super::silence(), path.segments.last()?);
    let clause = &generics.where_clause;
    let test = quote_spanned! {span=>
        __g::std_trait(__g::Pair(<#ty as #path>::#method, <#ty as ::core::#module::#last>::#method).origin());
    };
    Some(quote! {
        #silence
        const _: () = {
            use #private::{shadow as __g, shadow::OwnTrait as _};
            fn confirm #generics(_: ::core::marker::PhantomData<#ty>) #clause { #test }
        };
    })
}

/// Replaces `Self` by the type.
struct NameSelf<'a>(&'a Type);

impl VisitMut for NameSelf<'_> {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        let this = self.0;
        match ty {
            Type::Path(path)
                if path.qself.is_none()
                    && path.path.segments.len() > 1
                    && path.path.segments[0].ident == "Self" =>
            {
                let rest = path.path.segments.iter().skip(1);
                *ty = parse_quote!(<#this>#(::#rest)*);
            }
            Type::Path(path) if path.qself.is_none() && path.path.is_ident("Self") => {
                *ty = this.clone()
            }
            _ => visit_mut::visit_type_mut(self, ty),
        }
    }
}
