//! What stands beside an impl of a trait, so that rustc confirms two things.
//!
//! The trait is std's, if its name made us take it for that. And no inherent method without a
//! probe hides one of the trait's: the host would call that, and a shadow would find the trait's.
//! A lookup tells the two apart only where the trait is out of scope, so that test has a module
//! of its own. It knows the trait's methods from a macro that stands beside the trait.

use crate::{
    body::{any_arguments, last_name, rival},
    paths::{in_core, private},
};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use std::{
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    sync::atomic::{AtomicUsize, Ordering},
};
use syn::{
    GenericParam, Generics, ItemImpl, ItemTrait, Path, PathArguments, Receiver, Signature, Token,
    TraitItem, Type, Visibility,
    ext::IdentExt,
    parse::{Parse, ParseStream},
    parse_quote,
    punctuated::Punctuated,
    spanned::Spanned,
    visit_mut::{self, VisitMut},
};

fn marker_name(method: &Ident) -> Ident {
    format_ident!("{}__has_gpuca_fn", method.unraw())
}

/// The method that says that this inherent method has a probe.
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

/// A macro of the trait's name, which hands the trait's methods to the macro that it is given.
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
    let (export, unique) = match visibility {
        // An exported macro lies in the crate's root. One `macro_rules!` may make equal traits.
        Visibility::Public(_) => {
            let (span, from_macro) = (name.span(), crate::body::is_from_macro(name.span()));
            let repeats = from_macro || crate::body::is_from_macro(definition.trait_token.span);
            let number = repeats.then(|| LISTS.fetch_add(1, Ordering::Relaxed));
            let place = (span.file(), span.start().line, span.start().column, number);
            let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(place);
            (
                Some(quote!(#[macro_export])),
                format_ident!("__gpuca_{name}_{hash:x}"),
            )
        }
        _ => (None, format_ident!("__gpuca_{name}")),
    };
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

/// Has a type that the impl names tested against the methods of the trait at `path`.
pub fn unhidden(path: &Path, block: &ItemImpl, ty: &Type) -> Option<TokenStream> {
    let (mut path, mut generics, mut ty) = (path.clone(), block.generics.clone(), ty.clone());
    path.segments.last_mut()?.arguments = PathArguments::None;
    NameSelf(&block.self_ty).visit_generics_mut(&mut generics);
    NameSelf(&block.self_ty).visit_type_mut(&mut ty);
    let (private, clause) = (private(), &generics.where_clause);
    (!in_core())
        .then(|| quote!(#path! { [#private::confirm_unhidden] impl #generics (#ty) #clause {} }))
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

/// A method of the trait: `name`, `&name` or `&mut name`, as it takes `self`, and the number of
/// its other arguments.
struct Method {
    borrow: Option<(Token![&], Option<Token![mut]>)>,
    name: Ident,
    arguments: usize,
}

impl Parse for Method {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let borrow = match input.parse()? {
            Some(and) => Some((and, input.parse()?)),
            None => None,
        };
        Ok(Self {
            borrow,
            name: input.parse()?,
            arguments: input.parse::<syn::LitInt>()?.base10_parse()?,
        })
    }
}

/// What `confirm_unhidden!` takes: a trait's methods, and the header of an impl without the trait.
pub struct Unhidden {
    methods: Punctuated<Method, Token![,]>,
    subject: ItemImpl,
}

impl Parse for Unhidden {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let list;
        syn::bracketed!(list in input);
        Ok(Self {
            methods: Punctuated::parse_terminated(&list)?,
            subject: input.parse()?,
        })
    }
}

/// Generic code cannot see the inherent methods of its type parameters, nor can the module repeat
/// their bounds. So these stand in for them, wherever they meet the bounds.
const STAND_INS: &[&str] = &["u32", "i32", "f32", "f64", "::core::ops::Range<u32>"];

pub fn confirm_unhidden(Unhidden { methods, subject }: Unhidden) -> TokenStream {
    let (Type::Paren(syn::TypeParen { elem: mut ty, .. }), generics) =
        (*subject.self_ty, subject.generics)
    else {
        unreachable!("`unhidden` puts the type in parentheses")
    };
    let span = ty.span();
    Lifetimes(parse_quote!('static)).visit_type_mut(&mut ty);
    let generics = static_generics(generics, &ty);
    let Some(instances) = instances(&generics).filter(|_| !methods.is_empty()) else {
        return TokenStream::new();
    };

    let names: Vec<_> = methods
        .iter()
        .map(|method| (&method.name, method.arguments))
        .collect();
    let rival = rival(&names, true);
    // Each comes at a later step of lookup than the marker that it stands in for.
    let unmarked = methods.iter().map(|Method { borrow, name, .. }| {
        let (marker, later) = (marker_name(name), !matches!(borrow, Some((_, Some(_)))));
        let later = later.then(|| quote!(mut));
        quote!(fn #marker(&#later self) -> __g::Unmarked { __g::Unmarked })
    });
    let tests = methods.iter().map(|Method { borrow, name, arguments }| {
        let arguments = any_arguments(*arguments);
        let (marker, name) = (marker_name(name), respanned(name, span));
        let borrow = borrow.map(|(and, mutability)| quote!(#and #mutability));
        let receiver = quote_spanned!(span=> (#borrow *subject));
        quote_spanned!(span=> __g::not_hidden(#receiver.#marker().keep(#borrow *subject).#name(#arguments));)
    });
    let tests: TokenStream = tests.collect();
    let subject = Ident::new("subject", span);

    let (private, silence) = (private(), super::silence());
    let (declared, arguments, clause) = generics.split_for_impl();
    let types = generics.type_params().map(|parameter| &parameter.ident);
    let bare = generics.params.iter().map(|parameter| match parameter {
        GenericParam::Const(syn::ConstParam { ident, ty, .. }) => quote!(const #ident: #ty),
        GenericParam::Type(syn::TypeParam { ident, .. }) => quote!(#ident: ?::core::marker::Sized),
        GenericParam::Lifetime(_) => TokenStream::new(),
    });
    quote! {
        #silence
        const _: () = {
            impl #declared guard::Subject for guard::Instance #arguments #clause {
                type Type = #ty;
            }

            #[no_implicit_prelude]
            mod guard {
                use #private::{shadow as __g, twin::inherent::*};
                pub(super) trait Subject { type Type: ?::core::marker::Sized; }
                pub(super) struct Instance<#(#bare),*>(#(*const #types),*);
                struct Sample<I>(I);
                impl<I: Subject> Sample<I> {
                    fn get(&self) -> *mut I::Type { __g::diverge() }
                }
                trait Unfit {
                    fn get(&self) -> *mut __g::Nothing { __g::diverge() }
                }
                impl<I> Unfit for Sample<I> {}
                trait Unmarked { #(#unmarked)* }
                impl<T: ?::core::marker::Sized> Unmarked for T {}
                #rival
                fn confirm() {
                    __g::diverge();
                    #({
                        let #subject = __g::pointee(__g::anything::<Sample<Instance<#instances>>>().get());
                        #tests
                    })*
                }
            }
        };
    }
}

fn respanned(name: &Ident, span: Span) -> Ident {
    let mut name = name.clone();
    name.set_span(span);
    name
}

/// The generics with `'static` for each lifetime, or none if the type does not depend on them.
fn static_generics(mut generics: Generics, ty: &Type) -> Generics {
    let is_lifetime = |parameter: &GenericParam| matches!(parameter, GenericParam::Lifetime(_));
    let kept = generics.params.into_iter().filter(|one| !is_lifetime(one));
    generics.params = kept.collect();
    Lifetimes(parse_quote!('static)).visit_generics_mut(&mut generics);
    let words = crate::kernel::identifiers(ty.to_token_stream());
    let types = generics.type_params().map(|parameter| &parameter.ident);
    let mut names = types.chain(generics.const_params().map(|parameter| &parameter.ident));
    if !generics.params.is_empty() && !names.any(|name| words.contains(name)) {
        return Generics::default();
    }
    drop(names);
    for parameter in generics.type_params_mut() {
        parameter.bounds.push(parse_quote!('static));
    }
    generics
}

/// The generic arguments of each instance to test, unless the module cannot name a constant's type.
fn instances(generics: &Generics) -> Option<Vec<TokenStream>> {
    let count = generics.type_params().next().map_or(1, |_| STAND_INS.len());
    let instance = |stand_in: &&str| {
        let arguments = generics.params.iter().map(|parameter| match parameter {
            GenericParam::Const(syn::ConstParam { ty, .. }) => {
                let name = crate::bounds::plain_name(ty)
                    .filter(|name| crate::spelling::is_primitive(name))?;
                Some(if name == "bool" {
                    quote!(true)
                } else {
                    quote!({ 2_u8 as #name })
                })
            }
            _ => stand_in.parse().ok(),
        });
        let arguments: Vec<TokenStream> = arguments.collect::<Option<_>>()?;
        Some(quote!(#(#arguments),*))
    };
    STAND_INS[..count].iter().map(instance).collect()
}

/// Gives every lifetime, elided ones too, this name. Those of closures and `for<…>` stay.
struct Lifetimes(syn::Lifetime);

impl VisitMut for Lifetimes {
    fn visit_type_reference_mut(&mut self, reference: &mut syn::TypeReference) {
        reference.lifetime = Some(self.0.clone());
        self.visit_type_mut(&mut reference.elem);
    }

    fn visit_lifetime_mut(&mut self, lifetime: &mut syn::Lifetime) {
        *lifetime = self.0.clone();
    }

    fn visit_bound_lifetimes_mut(&mut self, _: &mut syn::BoundLifetimes) {}

    fn visit_parenthesized_generic_arguments_mut(
        &mut self,
        arguments: &mut syn::ParenthesizedGenericArguments,
    ) {
        let mut named = NamedLifetimes(self.0.clone());
        named.visit_parenthesized_generic_arguments_mut(arguments);
    }
}

/// The same for those that have a name.
struct NamedLifetimes(syn::Lifetime);

impl VisitMut for NamedLifetimes {
    fn visit_lifetime_mut(&mut self, lifetime: &mut syn::Lifetime) {
        if lifetime.ident != "_" {
            *lifetime = self.0.clone();
        }
    }
}

/// Writes the type out for `Self`.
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
