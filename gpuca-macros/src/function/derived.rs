//! Twins of derived impls. A derive cannot see other derives, so `#[gpuca_fn]` goes above them.

use super::impls::{twin_guards, twin_impl};
use crate::{
    bounds::twin_trait,
    errors::Errors,
    paths::private,
    spelling::{confirm_std_macro, is_primitive},
    syntax::{last_name, plain_name},
};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::{
    Data, DeriveInput, Fields, ItemImpl, Member, Path, Token, Type, parse_quote,
    punctuated::Punctuated, spanned::Spanned,
};

const COMPARISONS: [&str; 3] = ["PartialEq", "PartialOrd", "Ord"];

/// A struct, or one variant of an enum.
struct Case {
    path: TokenStream,
    members: Vec<Member>,
    /// Whether rustc's derive takes each field for a number, which it compares before the others.
    scalars: Vec<bool>,
    is_default: bool,
}

fn looks_scalar(ty: &Type) -> bool {
    match ty {
        Type::Reference(syn::TypeReference { elem, .. }) => looks_scalar(elem),
        Type::Tuple(unit) => unit.elems.is_empty(),
        _ => plain_name(ty).is_some_and(is_primitive),
    }
}

impl Case {
    fn new(path: TokenStream, fields: &Fields, is_default: bool) -> Self {
        Self {
            path,
            members: fields.members().collect(),
            scalars: fields.iter().map(|field| looks_scalar(&field.ty)).collect(),
            is_default,
        }
    }

    /// A pattern that binds each field, and the bindings.
    fn bind(&self, side: &str) -> (TokenStream, Vec<Ident>) {
        let Self { path, members, .. } = self;
        let names: Vec<_> = (0..members.len())
            .map(|position| format_ident!("{side}{position}"))
            .collect();
        (quote!(#path { #(#members: #names),* }), names)
    }
}

fn is_fieldless_enum(input: &DeriveInput) -> bool {
    matches!(&input.data, Data::Enum(data) if !data.variants.is_empty() && data.variants.iter().all(|variant| variant.fields.is_empty()))
}

pub fn expand(input: &DeriveInput, errors: &mut Errors) -> TokenStream {
    let cases: Vec<Case> = match &input.data {
        Data::Struct(data) => vec![Case::new(quote!(Self), &data.fields, true)],
        Data::Enum(data) => data
            .variants
            .iter()
            .map(|variant| {
                let (name, is_default) = (
                    &variant.ident,
                    variant
                        .attrs
                        .iter()
                        .any(|attribute| attribute.path().is_ident("default")),
                );
                Case::new(quote!(Self::#name), &variant.fields, is_default)
            })
            .collect(),
        Data::Union(_) => Vec::new(),
    };
    let derives = input
        .attrs
        .iter()
        .filter(|attribute| attribute.path().is_ident("derive"));
    let lists: Vec<Vec<Path>> = derives
        .map(|derive| {
            derive
                .parse_args_with(Punctuated::<Path, Token![,]>::parse_terminated)
                .map_or(Vec::new(), Vec::from_iter)
        })
        .collect();
    let derives = lists.concat();
    if derives.is_empty() {
        errors.add(
            &input.ident,
            "on a type, `#[gpuca_fn]` goes above the `#[derive(…)]` that it applies to",
        );
    }
    // rustc's `Clone` copies only if it has seen `Copy` by the end of its own attribute.
    let attribute_of = |name: &str| {
        let has_it = |list: &Vec<Path>| list.iter().any(|derive| last_name(derive) == name);
        lists.iter().position(has_it)
    };
    let is_copy = attribute_of("Copy").is_some_and(|copy| Some(copy) <= attribute_of("Clone"))
        && input.generics.type_params().next().is_none();

    let mut twins = TokenStream::new();
    for derive in &derives {
        let (span, text) = (derive.span(), last_name(derive));
        let name = &Ident::new(&text, span);
        if [&COMPARISONS[..], &["Clone", "Copy", "Default"]]
            .concat()
            .contains(&&*text)
        {
            twins.extend(confirm_std_macro(derive, name));
        }
        let method = match &*text {
            // `derive(DeviceType)` generates these.
            _ if COMPARISONS.contains(&&*text) && is_fieldless_enum(input) => continue,
            "PartialEq" => equality(&cases, span),
            "PartialOrd" => order(&cases, name, quote_spanned!(span=> partial_cmp), true),
            "Ord" => order(&cases, name, quote_spanned!(span=> cmp), false),
            "Clone" if is_copy => quote!(
                fn clone(&self) -> Self {
                    *self
                }
            ),
            "Clone" => clone(&cases, span),
            "Default" => default(&cases, span),
            _ => continue,
        };
        let mut generics = input.generics.clone();
        generics.type_params_mut().for_each(|parameter| {
            parameter
                .bounds
                .push(parse_quote!(::std::prelude::v1::#name))
        });
        twins.extend(twin(input, &generics, name, method, errors));
    }
    quote!(#input #twins)
}

fn twin(
    input: &DeriveInput,
    generics: &syn::Generics,
    name: &Ident,
    method: TokenStream,
    errors: &mut Errors,
) -> TokenStream {
    let (ty, (generics, arguments, clause)) = (&input.ident, generics.split_for_impl());
    let block: ItemImpl = parse_quote!(impl #generics #name for #ty #arguments #clause { #method });
    twin_trait(&parse_quote!(#name))
        .map(|twin| guarded_twin(&block, &twin, errors))
        .unwrap_or_default()
}

fn guarded_twin(block: &ItemImpl, twin: &Path, errors: &mut Errors) -> TokenStream {
    TokenStream::from_iter([twin_impl(block, twin, errors), twin_guards(block, twin)])
}

/// A `match` on both values, with an arm for each case that they share.
fn pairwise(
    cases: &[Case],
    same: impl Fn(&Case, &[Ident], &[Ident]) -> TokenStream,
    different: TokenStream,
) -> TokenStream {
    let arms = cases.iter().map(|case| {
        let ((left, lefts), (right, rights)) = (case.bind("left"), case.bind("right"));
        let body = same(case, &lefts, &rights);
        quote!((#left, #right) => #body,)
    });
    let different = (cases.len() != 1).then(|| quote!(_ => #different,));
    quote!(match (self, other) { #(#arms)* #different })
}

fn equality(cases: &[Case], span: Span) -> TokenStream {
    let body = pairwise(
        cases,
        |case, left, right| {
            let mut order: Vec<_> = (0..left.len()).collect();
            order.sort_by_key(|&field| !case.scalars[field]);
            let (left, right): (Vec<_>, Vec<_>) = order
                .iter()
                .map(|&field| (&left[field], &right[field]))
                .unzip();
            quote_spanned!(span=> true #(&& *#left == *#right)*)
        },
        quote!(false),
    );
    quote!(fn eq(&self, other: &Self) -> ::core::primitive::bool { #body })
}

fn order(cases: &[Case], name: &Ident, method: TokenStream, is_partial: bool) -> TokenStream {
    let (private, ordering) = (private(), quote!(::core::cmp::Ordering));
    let (result, equal) = if is_partial {
        (
            quote!(::core::option::Option<#ordering>),
            quote!(::core::option::Option::Some(#ordering::Equal)),
        )
    } else {
        (ordering.clone(), quote!(#ordering::Equal))
    };
    let name = quote!(::core::cmp::#name);
    let same = |_: &Case, left: &[Ident], right: &[Ident]| {
        quote!({
            #(match #name::#method(#left, #right) {
                #equal => {}
                unequal => return unequal,
            })*
            #equal
        })
    };
    let different =
        quote!(#name::#method(&#private::discriminant(self), &#private::discriminant(other)));
    let body = pairwise(cases, same, different);
    quote!(fn #method(&self, other: &Self) -> #result { #body })
}

fn clone(cases: &[Case], span: Span) -> TokenStream {
    let arms = cases.iter().map(|case| {
        let (Case { path, members, .. }, (pattern, names)) = (case, case.bind("field"));
        quote_spanned!(span=> #pattern => #path { #(#members: ::core::clone::Clone::clone(#names)),* },)
    });
    quote!(fn clone(&self) -> Self { match self { #(#arms)* } })
}

fn default(cases: &[Case], span: Span) -> TokenStream {
    let value = cases.iter().find(|case| case.is_default).map(|Case { path, members, .. }| {
        quote_spanned!(span=> #path { #(#members: ::core::default::Default::default()),* })
    });
    quote!(fn default() -> Self { #value })
}

/// An enum without data compares as on the host, whoever wrote the impl: the lowering asks the
/// host about each pair of variants. Each twin exists only if the host's impl does.
pub fn fieldless_enum_twins(input: &DeriveInput, errors: &mut Errors) -> TokenStream {
    let (Data::Enum(data), true) = (
        &input.data,
        is_fieldless_enum(input) && input.generics.params.is_empty(),
    ) else {
        return TokenStream::new();
    };
    let (private, ty, ordering) = (private(), &input.ident, quote!(::core::cmp::Ordering));
    let variants = data.variants.iter().map(|variant| &variant.ident);
    let mut twins = quote! {
        #[automatically_derived]
        impl #private::twin::fieldless::Fieldless for #ty {
            const VARIANTS: &'static [Self] = &[#(Self::#variants {}),*];
        }
    };
    let (truth, order) = (
        quote!(::core::primitive::bool),
        quote!(::core::option::Option<#ordering>),
    );
    let comparison = |name: &str, result: &TokenStream| {
        let name = format_ident!("{name}");
        quote!(fn #name(&self, other: &Self) -> #result { #private::twin::fieldless::#name(self, other) })
    };
    let tests = |names: &[&str]| -> TokenStream {
        names.iter().map(|name| comparison(name, &truth)).collect()
    };
    let (partial_cmp, cmp) = (
        comparison("partial_cmp", &order),
        comparison("cmp", &ordering),
    );
    let (equalities, inequalities) = (tests(&["eq", "ne"]), tests(&["lt", "le", "gt", "ge"]));
    let extremes = quote! {
        fn max(self, other: Self) -> Self { #private::twin::fieldless::max(self, other) }
        fn min(self, other: Self) -> Self { #private::twin::fieldless::min(self, other) }
        fn clamp(self, min: Self, max: Self) -> Self { #private::twin::fieldless::clamp(self, min, max) }
    };
    let methods = [
        equalities,
        quote!(#partial_cmp #inequalities),
        quote!(#cmp #extremes),
    ];
    for (name, methods) in COMPARISONS.iter().zip(methods) {
        let (host, name) = (format_ident!("Host{name}"), format_ident!("{name}"));
        let twin = twin_trait(&parse_quote!(#name));
        let block: ItemImpl = parse_quote! {
            impl #name for #ty where for<'__any> Self: #private::twin::host::#host { #methods }
        };
        twins.extend(twin.map(|twin| guarded_twin(&block, &twin, errors)));
    }
    twins
}
