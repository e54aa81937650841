//! Confirms that no inherent method without a probe hides a trait's method. The host would call the
//! inherent one, and a shadow the trait's. Method lookup tells the two apart only where the trait
//! is out of scope, so the test has a module of its own, next to the impl.

use super::guards::marker_name;
use crate::{
    body::{any_arguments, rival},
    paths::private,
    syntax::{identifiers, name_of, plain_name},
};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::{
    GenericParam, Generics, ItemImpl, Token, Type,
    parse::{Parse, ParseStream},
    parse_quote,
    punctuated::Punctuated,
    spanned::Spanned,
    visit_mut::VisitMut,
};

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

/// Generic code cannot see the inherent methods of its type parameters, and the test's module
/// cannot repeat their bounds. So the test substitutes each of these types that satisfies the
/// bounds.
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
    // Fallbacks for methods without a marker. Lookup reaches each later than it would the marker.
    let unmarked = methods.iter().map(|Method { borrow, name, .. }| {
        let (marker, later) = (marker_name(name), !matches!(borrow, Some((_, Some(_)))));
        let later = later.then(|| quote!(mut));
        quote!(fn #marker(&#later self) -> __g::Unmarked { __g::Unmarked })
    });
    let (private, silence) = (private(), super::silence());
    let (declared, arguments, clause) = generics.split_for_impl();
    let types = generics.type_params().map(|parameter| &parameter.ident);
    let bare = bare_parameters(&generics, "");
    let (subject, open) = (Ident::new("subject", span), Ident::new("open", span));
    let test = |Method {
                    borrow,
                    name,
                    arguments,
                }: &Method| {
        let (marker, name) = (marker_name(name), respanned(name, span));
        let (arguments, borrow) = (
            any_arguments(*arguments),
            borrow.map(|(and, mutability)| quote!(#and #mutability)),
        );
        quote_spanned!(span=> __g::not_hidden((#borrow *#subject).#marker().gpuca_keep(#borrow *#subject).#name(#arguments));)
    };
    let tests: TokenStream = methods.iter().map(test).collect();
    let samples: Vec<_> = instances
        .iter()
        .map(|arguments| quote!(__g::anything::<Sample<Instance<#arguments>>>()))
        .collect();

    // Lookup on `Grid<_>` finds a method of any instance. Afterwards each generic argument that is
    // still not inferred is taken from a sample. Lookup cannot start from a wholly unknown type,
    // such as a blanket impl's.
    let on_open_type = has_known_head(&ty, &generics).then(|| {
        let holes = generics.params.iter().map(|_| quote!(_));
        let (fillers, definitions) = fillers(&generics);
        let start = quote! {
            let #open = __g::anything::<Instance<#(#holes),*>>();
            let #subject = __g::pointee(sample.gpuca_open(&#open));
        };
        let end = quote!(#(__g::Pair(&#open, &#fillers(&#open, &sample.0)).gpuca_unify();)*);
        let (tests, first, rest) = (methods.iter().map(test), &samples[0], &samples[1..]);
        quote! {
            #definitions
            let sample = #first #(.gpuca_or(#rest))*;
            #({ #start #tests #end })*
        }
    });
    quote! {
        #silence
        const _: () = {
            impl #declared guard::Subject for guard::Instance #arguments #clause {
                type Type = #ty;
            }

            #[no_implicit_prelude]
            mod guard {
                use #private::{shadow as __g, shadow::Apart as _, twin::inherent::*};
                pub(super) trait Subject { type Type: ?::core::marker::Sized; }
                pub(super) struct Instance<#(#bare),*>(#(*const #types),*);
                struct Sample<I>(I);
                impl<I: Subject> Sample<I> {
                    fn gpuca_open<J: Subject>(&self, _: &J) -> *mut J::Type { __g::diverge() }
                    fn gpuca_or<S>(self, _: S) -> Self { self }
                }
                trait Unfit<I>: ::core::marker::Sized {
                    fn gpuca_open(&self, _: &I) -> *mut __g::Nothing { __g::diverge() }
                    fn gpuca_or<S>(self, other: S) -> S { other }
                }
                impl<I> Unfit<I> for Sample<I> {}
                trait Unmarked { #(#unmarked)* }
                impl<T: ?::core::marker::Sized> Unmarked for T {}
                #rival
                fn confirm() {
                    __g::diverge();
                    #({
                        let sample = #samples;
                        let #subject = __g::pointee(sample.gpuca_open(&sample.0));
                        #tests
                    })*
                    #on_open_type
                }
            }
        };
    }
}

/// The generic parameters without their bounds, each with a suffix.
fn bare_parameters(generics: &Generics, suffix: &str) -> Vec<TokenStream> {
    let bare = |parameter| {
        let name = format_ident!("{}{suffix}", name_of(parameter));
        match parameter {
            GenericParam::Const(syn::ConstParam { ty, .. }) => quote!(const #name: #ty),
            _ => quote!(#name: ?::core::marker::Sized),
        }
    };
    generics.params.iter().map(bare).collect()
}

/// For each parameter, a function that gives an instance with that argument taken from another.
fn fillers(generics: &Generics) -> (Vec<Ident>, TokenStream) {
    let own: Vec<_> = generics.params.iter().map(name_of).collect();
    let other: Vec<_> = own
        .iter()
        .map(|name| format_ident!("{name}_other"))
        .collect();
    let declared = [
        bare_parameters(generics, ""),
        bare_parameters(generics, "_other"),
    ]
    .concat();
    let filler = |position: usize| {
        let (name, mut mixed) = (format_ident!("fill{position}"), own.clone());
        mixed[position] = &other[position];
        let definition = quote! {
            fn #name<#(#declared),*>(_: &Instance<#(#own),*>, _: &Instance<#(#other),*>) -> Instance<#(#mixed),*> {
                __g::diverge()
            }
        };
        (name, definition)
    };
    (0..own.len()).map(filler).unzip()
}

/// Whether the type is generic, but more than a type parameter behind references.
fn has_known_head(ty: &Type, generics: &Generics) -> bool {
    let is_parameter = |name: &Ident| generics.type_params().any(|one| one.ident == *name);
    match ty {
        Type::Reference(syn::TypeReference { elem, .. })
        | Type::Group(syn::TypeGroup { elem, .. })
        | Type::Paren(syn::TypeParen { elem, .. }) => has_known_head(elem, generics),
        Type::Path(path) if path.qself.is_some() || is_parameter(&path.path.segments[0].ident) => {
            false
        }
        _ => !generics.params.is_empty(),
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
    let words = identifiers(ty.to_token_stream());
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
                let name = plain_name(ty).filter(|name| crate::spelling::is_primitive(name))?;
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
pub struct Lifetimes(pub syn::Lifetime);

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
