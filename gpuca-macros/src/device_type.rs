//! `#[derive(DeviceType)]`: describes a type, and works out what it may be used for.

use crate::{
    body::probe_name,
    bounds::closure_parameters,
    errors::Errors,
    function::{constant_probe, silence},
    paths::{in_core, private},
    spelling::type_marker,
    syntax::{member_name, plain_name},
};
use proc_macro2::{Delimiter, Ident, TokenStream, TokenTree};
use quote::{format_ident, quote, quote_spanned};
use syn::{
    Data, DataEnum, DeriveInput, Fields, Generics, Member, Type, ext::IdentExt, parse_quote,
    spanned::Spanned,
};

/// The impls for a type of the user's.
pub fn derive(input: &DeriveInput) -> TokenStream {
    let (private, name) = (private(), &input.ident);
    let (generics, arguments, clause) = input.generics.split_for_impl();
    let (impls, view) = (describe(input), crate::view::derive(input));
    let (probes, marker) = (constructor_probes(input), type_marker(&input.vis, name));
    quote! {
        #impls
        #view
        #probes
        #marker
        #[automatically_derived]
        impl #generics #private::Kernels_do_not_run_Drop for #name #arguments #clause {}
    }
}

/// A constructor is called as a function is, so it has a probe too.
fn constructor_probes(input: &DeriveInput) -> Option<TokenStream> {
    let (private, silence, name) = (private(), silence(), &input.ident);
    let (generics, arguments, clause) = input.generics.split_for_impl();
    let result = quote!(#private::shadow::Constructor<#name #arguments> );
    let body = quote!({ #private::shadow::diverge() });
    match &input.data {
        // For a path through a module whose name is capitalised, and so is taken for a type.
        Data::Struct(data) if matches!(data.fields, Fields::Unnamed(_)) => {
            let (visibility, probe) = (&input.vis, probe_name(name));
            let parameters = data
                .fields
                .iter()
                .map(|_| quote!(_: impl ::core::marker::Sized));
            Some(quote! {
                #silence
                #visibility fn #probe<T>(#(#parameters),*) -> #private::shadow::Constructor<T> #body
            })
        }
        Data::Enum(data) => {
            let probes = data.variants.iter().map(|variant| {
                let (probe, types) = (
                    probe_name(&variant.ident),
                    variant.fields.iter().map(|field| &field.ty),
                );
                match variant.fields {
                    Fields::Unnamed(_) => {
                        Some(quote!(#silence pub fn #probe(#(_: #types),*) -> #result #body))
                    }
                    Fields::Unit => constant_probe(&parse_quote!(pub), &variant.ident),
                    Fields::Named(_) => None,
                }
            });
            Some(quote!(#silence impl #generics #name #arguments #clause { #(#probes)* }))
        }
        _ => None,
    }
}

/// The impls for a type that may be defined elsewhere.
pub fn describe(input: &DeriveInput) -> TokenStream {
    let mut errors = Errors::default();
    let repr = Repr::parse(input, &mut errors);
    if !errors.is_empty() {
        return errors.into_tokens();
    }
    let closures = closure_parameters(&input.generics);
    let mut parts = |fields| device_fields(fields, &closures, &mut errors);
    let (parts, typed) = match &input.data {
        Data::Struct(data) => {
            let parts = parts(&data.fields);
            let mut typed = struct_items(&parts, parts.len() == data.fields.len());
            let (sample, constructor) = case(quote!(Self), &data.fields, &parts);
            typed.extend(private_fields(&data.fields));
            typed.extend(quote! {
                fn gpuca_sample(_seed: &mut ::core::primitive::u64) -> ::core::option::Option<Self> { #sample }
                fn gpuca_constructors() -> ::std::vec::Vec<::core::option::Option<::core::any::TypeId>> {
                    ::std::vec![#constructor]
                }
            });
            (parts, typed)
        }
        Data::Enum(data) => {
            let variants: Vec<_> = data.variants.iter().map(|v| parts(&v.fields)).collect();
            let typed = enum_items(data, &variants, &repr);
            (variants.into_iter().flatten().collect(), typed)
        }
        Data::Union(data) => {
            errors.add(
                data.union_token,
                "kernels have no unions: use a struct or an enum",
            );
            return errors.into_tokens();
        }
    };

    let (private, name) = (private(), &input.ident);
    let mut generics = input.generics.clone();
    let described = input
        .generics
        .type_params()
        .map(|parameter| &parameter.ident);
    let described = described.filter(|name| !closures.contains(name));
    let predicates = &mut generics.make_where_clause().predicates;
    predicates.extend(
        described.map(|name| -> syn::WherePredicate { parse_quote!(#name: #private::Typed) }),
    );
    if input.generics.type_params().next().is_some() {
        // A field such as `T::Item` needs more than its parameter's bound.
        let projections = parts.iter().filter(|part| matches!(part.ty, Type::Path(path) if path.qself.is_some() || path.path.segments.len() > 1));
        predicates.extend(
            projections.map(|Part { ty, .. }| -> syn::WherePredicate {
                parse_quote!(#ty: #private::Typed)
            }),
        );
    }
    let (impl_generics, arguments, clause) = generics.split_for_impl();
    let transferable = input.generics.lifetimes().next().is_none()
        && closures.is_empty()
        && field_count(input) == parts.len();
    let markers = transferable.then(|| marker_impls(input, &generics, &parts));
    let comparisons = crate::function::fieldless_enum_twins(input, &mut errors);
    let errors = errors.into_tokens();
    quote! {
        #errors
        #[automatically_derived]
        #[allow(deprecated, unreachable_code)]
        unsafe impl #impl_generics #private::Typed for #name #arguments #clause {
            const HAS_DEREF: ::core::primitive::bool = {
                #[allow(unused_imports)]
                use #private::WithoutDeref as _;
                #private::Dereferences::<Self>::ANSWER
            };
            #typed
        }
        #markers
        #comparisons
    }
}

/// Code for a sample value of a struct or a variant, and for the identity of its constructor.
/// Either may give `None`.
fn case(path: TokenStream, fields: &Fields, parts: &[Part]) -> (TokenStream, TokenStream) {
    let (private, option) = (private(), quote!(::core::option::Option));
    let (members, types): (Vec<_>, Vec<_>) =
        parts.iter().map(|part| (&part.member, part.ty)).unzip();
    let sample = match parts.len() == fields.len() && parts.iter().all(|part| !part.is_closure) {
        true => {
            quote!(#option::Some(#path { #(#members: <#types as #private::Typed>::gpuca_sample(_seed)?),* }))
        }
        false => quote!(#option::None),
    };
    let constructor = match fields {
        Fields::Unnamed(_) => quote!(#private::identity(#path)),
        _ => quote!(#option::None),
    };
    (sample, constructor)
}

fn private_fields(fields: &Fields) -> TokenStream {
    let (private, all) = (private(), fields.iter().zip(fields.members()));
    let entries = all.filter_map(|(field, member)| {
        let steps = match &field.vis {
            syn::Visibility::Public(_) => return None,
            syn::Visibility::Restricted(scope) => scope.path.segments.iter().collect(),
            syn::Visibility::Inherited => Vec::new(),
        };
        let (name, steps) = (
            member_name(&member),
            steps.iter().map(|step| step.ident.to_string()),
        );
        Some(quote!(#private::PrivateField(#name, ::core::module_path!(), &[#(#steps),*])))
    });
    quote!(const PRIVATE_FIELDS: &'static [#private::PrivateField] = &[#(#entries),*];)
}

fn field_count(input: &DeriveInput) -> usize {
    match &input.data {
        Data::Struct(data) => data.fields.len(),
        Data::Enum(data) => data
            .variants
            .iter()
            .map(|variant| variant.fields.len())
            .sum(),
        Data::Union(_) => 0,
    }
}

/// A field that the device has.
struct Part<'a> {
    member: Member,
    ty: &'a Type,
    is_closure: bool,
}

impl Part<'_> {
    fn shape(&self, offset: TokenStream) -> TokenStream {
        let (private, ty) = (private(), self.ty);
        let name = member_name(&self.member);
        if self.is_closure {
            quote!(#private::FieldShape(#name, #private::TypeRef::closure::<#ty>(), 0))
        } else {
            quote!(#private::field::<#ty>(#name, #offset))
        }
    }

    fn has_host_layout(&self) -> TokenStream {
        let (private, ty) = (private(), self.ty);
        if self.is_closure {
            quote!(false)
        } else {
            quote!(<#ty as #private::Typed>::HOST_LAYOUT)
        }
    }

    fn flatten(&self, value: TokenStream) -> Option<TokenStream> {
        let (private, ty) = (private(), self.ty);
        (!self.is_closure).then(|| quote!(<#ty as #private::Typed>::gpuca_flatten(#value, _words);))
    }
}

fn device_fields<'a>(fields: &'a Fields, closures: &[Ident], errors: &mut Errors) -> Vec<Part<'a>> {
    let mut parts = Vec::new();
    for (field, member) in fields.iter().zip(fields.members()) {
        match field
            .attrs
            .iter()
            .find(|attribute| attribute.path().is_ident("gpuca"))
        {
            None => parts.push(Part {
                member,
                ty: &field.ty,
                is_closure: plain_name(&field.ty).is_some_and(|name| closures.contains(name)),
            }),
            Some(attribute)
                if in_core()
                    && attribute
                        .parse_args::<Ident>()
                        .is_ok_and(|word| word == "host_only") => {}
            Some(attribute) => errors.add(attribute, "a field takes no `gpuca` options"),
        }
    }
    parts
}

#[derive(Default)]
struct Repr {
    integer: Option<Ident>,
    c: bool,
    aligned: bool,
}

impl Repr {
    fn parse(input: &DeriveInput, errors: &mut Errors) -> Self {
        let mut repr = Self::default();
        for attribute in input
            .attrs
            .iter()
            .filter(|attribute| attribute.path().is_ident("repr"))
        {
            let Ok(list) = attribute.meta.require_list() else {
                continue;
            };
            for word in words(list.tokens.clone()) {
                match &*word.to_string() {
                    "C" => repr.c = true,
                    "align" => repr.aligned = true,
                    "transparent" | "Rust" => {}
                    "packed" => errors.add(
                        word,
                        "the device cannot read misaligned fields: remove `packed`",
                    ),
                    "u128" | "i128" => errors.add(word, "kernels have no 128-bit integers"),
                    _ => repr.integer = Some(word),
                }
            }
        }
        repr
    }
}

/// The names in a list, without their arguments. A `macro_rules!` fragment comes in a group.
fn words(list: TokenStream) -> Vec<Ident> {
    let words = list.into_iter().flat_map(|token| match token {
        TokenTree::Ident(word) => vec![word.unraw()],
        TokenTree::Group(group) if group.delimiter() == Delimiter::None => words(group.stream()),
        _ => Vec::new(),
    });
    words.collect()
}

fn struct_items(parts: &[Part], complete: bool) -> TokenStream {
    let private = private();
    let host_layouts = parts.iter().map(Part::has_host_layout);
    let shapes = parts.iter().map(|part| {
        let member = &part.member;
        part.shape(quote!(::core::mem::offset_of!(Self, #member)))
    });
    let flatten = parts.iter().filter_map(|part| {
        let member = &part.member;
        part.flatten(quote!(&self.#member))
    });
    quote! {
        const HOST_LAYOUT: bool = #complete #(&& #host_layouts)*;

        fn gpuca_shape() -> #private::Shape {
            #private::Shape::Struct(::std::vec![#(#shapes),*], #private::Layout::new::<Self>())
        }

        fn gpuca_flatten(&self, _words: &mut ::std::vec::Vec<u64>) {
            #(#flatten)*
        }
    }
}

fn enum_items(data: &DataEnum, variants: &[Vec<Part>], repr: &Repr) -> TokenStream {
    let private = private();
    let fieldless = variants.iter().all(Vec::is_empty);
    let host_layout = if repr.integer.is_some() || repr.c {
        let parts = variants.iter().flatten().map(Part::has_host_layout);
        quote!(true #(&& #parts)*)
    } else if fieldless && !repr.aligned && variants.len() > 1 {
        // The enum is nothing but its tag.
        quote!(true)
    } else {
        quote!(false)
    };

    let integer = repr
        .integer
        .clone()
        .unwrap_or_else(|| format_ident!("isize"));
    let (mut base, mut distance) = (quote!(0), 0_i128);
    let (mut shapes, mut arms) = (Vec::new(), Vec::new());
    for (number, (variant, parts)) in (0_u64..).zip(data.variants.iter().zip(variants)) {
        if let Some((_, value)) = &variant.discriminant {
            (base, distance) = (
                // By their full paths, since the user's `u8` may be another type.
                quote!(::core::convert::identity::<::core::primitive::#integer>(#value) as ::core::primitive::i128),
                0,
            );
        }
        let (ident, name) = (&variant.ident, variant.ident.unraw().to_string());
        let fields = parts.iter().map(|part| part.shape(quote!(0)));
        shapes.push(
            quote!(#private::VariantShape(#name, #base + #distance, ::std::vec![#(#fields),*])),
        );
        distance += 1;

        let members = parts.iter().map(|part| &part.member);
        let bindings: Vec<_> = (0..parts.len())
            .map(|index| format_ident!("_field{index}"))
            .collect();
        let flatten = parts
            .iter()
            .zip(&bindings)
            .filter_map(|(part, name)| part.flatten(quote!(#name)));
        arms.push(quote!(Self::#ident { #(#members: ref #bindings,)* .. } => {
            _words.push(#number);
            #(#flatten)*
        }));
    }

    let cases = data.variants.iter().zip(variants).map(|(variant, parts)| {
        let name = &variant.ident;
        let (sample, constructor) = case(quote!(Self::#name), &variant.fields, parts);
        let sample = match parts.is_empty() {
            true => sample,
            false => quote!((|| #sample)()),
        };
        (sample, constructor)
    });
    let (samples, constructors): (Vec<_>, Vec<_>) = cases.unzip();

    let c = repr.c;
    let tag = match &repr.integer {
        Some(integer) => {
            let scalar = format_ident!(
                "{}",
                integer.to_string().replace("size", "64").to_uppercase()
            );
            quote!(::core::option::Option::Some(#private::Scalar::#scalar))
        }
        None => quote!(::core::option::Option::None),
    };
    quote! {
        const HOST_LAYOUT: bool = #host_layout;

        fn gpuca_shape() -> #private::Shape {
            let repr = #private::EnumRepr { tag: #tag, c: #c };
            #private::Shape::Enum(::std::vec![#(#shapes),*], repr, #private::Layout::new::<Self>())
        }

        fn gpuca_flatten(&self, _words: &mut ::std::vec::Vec<u64>) {
            match *self { #(#arms)* }
        }

        fn gpuca_constructors() -> ::std::vec::Vec<::core::option::Option<::core::any::TypeId>> {
            ::std::vec![#(#constructors),*]
        }

        fn gpuca_variants(_seed: &mut ::core::primitive::u64) -> ::std::vec::Vec<::core::option::Option<Self>> {
            ::std::vec![#(#samples),*]
        }
    }
}

/// `DeviceType` and `Plain`, each on the condition that the fields have it. The `for<'a>` keeps
/// rustc from rejecting a condition that it can see to be false.
fn marker_impls(input: &DeriveInput, generics: &Generics, parts: &[Part]) -> TokenStream {
    let (private, name) = (private(), &input.ident);
    let header = |marker: TokenStream| {
        let mut generics = generics.clone();
        let predicates = &mut generics.make_where_clause().predicates;
        predicates.push(parse_quote!(for<'__any> Self: ::core::marker::Copy + ::core::marker::Send + ::core::marker::Sync + 'static));
        for Part { ty, .. } in parts {
            let predicate = quote_spanned!(ty.span()=> for<'__any> #ty: #private::#marker);
            predicates.push(parse_quote!(#predicate));
        }
        let (impl_generics, arguments, clause) = generics.split_for_impl();
        quote!(#[automatically_derived] unsafe impl #impl_generics #private::#marker for #name #arguments #clause)
    };
    let device_type = header(quote!(DeviceType));
    let plain = matches!(input.data, Data::Struct(_)).then(|| {
        let header = header(quote!(Plain));
        let types: Vec<_> = parts.iter().map(|part| part.ty).collect();
        let members: Vec<_> = parts.iter().map(|part| &part.member).collect();
        quote! {
            #header {
                const PADDED: bool = ::core::mem::size_of::<Self>() != 0 #(+ ::core::mem::size_of::<#types>())*
                    #(|| <#types as #private::Plain>::PADDED)*;

                #[inline(always)]
                unsafe fn load_relaxed(_from: *mut Self) -> Self {
                    Self { #(#members: unsafe { #private::Plain::load_relaxed(&raw mut (*_from).#members) }),* }
                }

                #[inline(always)]
                unsafe fn store_relaxed(self, _to: *mut Self) {
                    #(unsafe { #private::Plain::store_relaxed(self.#members, &raw mut (*_to).#members) };)*
                }
            }
        }
    });
    quote!(#device_type {} #plain)
}
