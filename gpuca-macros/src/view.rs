//! `#[gpuca(from = &Host)]` on a struct of buffers, which makes it one parameter of a kernel.

use crate::syntax::{Lifetimes, with_lifetime};
use crate::{
    errors::Errors,
    parameter_kind::{Kind, classify},
    paths::private,
    syntax::is_generic,
};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::{
    Attribute, Data, DeriveInput, Fields, GenericParam, Generics, Member, Token, Type,
    TypeReference, ext::IdentExt, parse::ParseStream, parse_quote, spanned::Spanned,
    visit_mut::VisitMut,
};

const USAGE: &str = "expected `#[gpuca(from = &Host)]` or `#[gpuca(from = &mut Host)]`, where \
                     `Host` is a struct with buffers in fields of the same names";

/// The impl of `View`, if the type asks for it.
pub fn derive(input: &DeriveInput) -> TokenStream {
    let mut errors = Errors::default();
    let is_option = |attribute: &&Attribute| attribute.path().is_ident("gpuca");
    let mut options = input.attrs.iter().filter(is_option);
    let Some(option) = options.next() else {
        return TokenStream::new();
    };
    options.for_each(|again| errors.add(again, "a struct is passed from one type of the host"));
    let implementation = match (option.parse_args_with(host_type), &input.data) {
        (Err(_), _) => {
            errors.add(option, USAGE);
            None
        }
        (Ok(host), Data::Struct(data)) if input.generics.lifetimes().next().is_some() => {
            Some(implement(input, &data.fields, &host, &mut errors))
        }
        _ => {
            let cure =
                "only a struct with a lifetime borrows buffers; others are passed as they are";
            errors.add(option, cure);
            None
        }
    };
    match implementation {
        Some(implementation) if errors.is_empty() => implementation,
        _ => errors.into_tokens(),
    }
}

fn host_type(input: ParseStream) -> syn::Result<TypeReference> {
    if input.parse::<Ident>()? != "from" {
        return Err(input.error(USAGE));
    }
    input.parse::<Token![=]>()?;
    input.parse()
}

/// One field's share of the items of `View`.
struct Field {
    form: TokenStream,
    lend: TokenStream,
    take: TokenStream,
}

fn implement(
    input: &DeriveInput,
    fields: &Fields,
    host: &TypeReference,
    errors: &mut Errors,
) -> TokenStream {
    let private = private();
    let mut generics = named_generics(&input.generics);
    let (mut forms, mut lends, mut takes) = (Vec::new(), Vec::new(), Vec::new());
    for (declared, member) in fields.iter().zip(fields.members()) {
        let classified = match declared.attrs.iter().any(|a| a.path().is_ident("gpuca")) {
            true => Err("a kernel gets every field of this struct"),
            false => classify(&declared.ty).and_then(|found| check_field(found, host)),
        };
        let Ok((kind, element)) = classified.map_err(|cure| errors.add(&declared.ty, cure)) else {
            continue;
        };
        if is_generic(&element, &input.generics) {
            kind.require_bounds(&element, &mut generics);
        }
        let Field { form, lend, take } = field(&member, &declared.ty, kind, host);
        forms.push(form);
        lends.push(lend);
        takes.push(take);
    }

    let (name, (_, arguments, _)) = (&input.ident, input.generics.split_for_impl());
    let own: Type = parse_quote!(#name #arguments);
    let (fixed, during) = (
        with_lifetime(&own, "'static"),
        with_lifetime(&own, "'during"),
    );
    let (mutability, target) = (host.mutability, with_lifetime(&host.elem, "'parts"));
    let ([host, arguments, thread], (declared, _, clause)) = (locals(), generics.split_for_impl());
    quote! {
        #[automatically_derived]
        unsafe impl #declared #private::View for #fixed #clause {
            type During<'during> = #during;
            type Host<'launch, 'parts: 'launch> = &'launch #mutability #target;
            const FORM: #private::Form = #private::Form::Struct(&[#(#forms),*]);

            #[inline]
            fn lend<'launch, 'parts: 'launch>(
                #host: Self::Host<'launch, 'parts>,
                #arguments: &mut ::std::vec::Vec<#private::Argument<'launch>>,
            ) {
                #(#lends;)*
            }

            #[inline(always)]
            unsafe fn take<'during>(
                #arguments: &mut #private::Arguments<'during>,
                #thread: #private::KernelThread,
            ) -> Self::During<'during> {
                unsafe { #name { #(#takes),* } }
            }
        }
    }
}

fn locals() -> [Ident; 3] {
    ["_host", "_arguments", "_thread"].map(|name| Ident::new(name, Span::mixed_site()))
}

/// The generics without their lifetimes.
fn named_generics(own: &Generics) -> Generics {
    let mut generics = own.clone();
    let is_named = |parameter: &GenericParam| !matches!(parameter, GenericParam::Lifetime(_));
    generics.params = generics.params.into_iter().filter(is_named).collect();
    for parameter in generics.type_params_mut() {
        parameter.bounds.push(parse_quote!('static));
    }
    Lifetimes("'static").visit_generics_mut(&mut generics);
    generics
}

fn check_field(field: (Kind, Type), host: &TypeReference) -> Result<(Kind, Type), &'static str> {
    match field.0 {
        Kind::Tiles => {
            Err("each launch divides `Tiles` anew, so take it as a parameter of its own")
        }
        Kind::Items | Kind::Scatter if host.mutability.is_none() => {
            Err("the kernel writes this field, so the struct needs `from = &mut …`")
        }
        _ => Ok(field),
    }
}

fn field(member: &Member, ty: &Type, kind: Kind, host_type: &TypeReference) -> Field {
    let (private, [host, arguments, thread]) = (private(), locals());
    let name = match member {
        Member::Named(name) => name.unraw().to_string(),
        Member::Unnamed(index) => index.index.to_string(),
    };
    // A field that the host has with another type is reported on the field.
    let span = ty.span();
    let host = Ident::new(&host.to_string(), host.span().located_at(span));
    if kind == Kind::Value {
        return Field {
            form: quote!((#name, #private::Form::single::<#ty>(#private::ParameterKind::Value))),
            lend: quote_spanned!(span=> #arguments.push(#private::Argument::value::<#ty>(&#host.#member))),
            take: quote!(#member: #arguments.pop().as_value::<#ty>()),
        };
    }
    let view = as_view(&with_lifetime(ty, "'static"));
    let is_read = matches!(kind, Kind::Reference | Kind::Slice);
    let mutability = host_type.mutability.filter(|_| !is_read);
    Field {
        form: quote!((#name, #view::FORM)),
        lend: quote_spanned!(span=> #view::lend(&#mutability #host.#member, #arguments)),
        take: quote!(#member: #view::take(#arguments, #thread)),
    }
}

/// `<Type as View>`
pub fn as_view(ty: &impl ToTokens) -> TokenStream {
    let private = private();
    quote!(<#ty as #private::View>)
}
