//! Builds the probe for a path to an associated function, such as `Type::function`.

use super::methods::{NUMBER_METHODS, probe_name};
use crate::{
    bounds::{is_operator_method, twin_trait},
    paths::private,
    spelling::is_primitive,
    syntax::plain_name,
};
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::{ExprPath, Path, PathArguments, Type, parse_quote};

/// `Type::function` with the function replaced by its probe. `this` is the type that `Self` names.
pub fn associated_probe(path: &ExprPath, this: Option<&Ident>) -> TokenStream {
    let mut owner = path.path.clone();
    let function = owner.segments.pop().expect("a path has a name");
    let function = function.into_value();
    owner.segments.pop_punct();
    let (name, generics) = (probe_name(&function.ident), &function.arguments);
    let self_type = path.qself.as_ref().map(|qself| &qself.ty);
    let Some(last) = owner.segments.last().map(|last| last.ident.clone()) else {
        let number = self_type.and_then(|ty| number_methods(plain_name(ty)?, &function.ident));
        let private = private();
        return match number {
            Some(methods) => {
                quote!(<#self_type as #private::twin::#methods<#self_type>>::#name #generics)
            }
            None => quote!(<#self_type>::#name #generics),
        };
    };
    let names_trait = path
        .qself
        .as_ref()
        .is_none_or(|qself| qself.position == owner.segments.len());
    if !names_trait {
        let mut probe = path.clone();
        probe.attrs.clear();
        probe.path.segments.last_mut().expect("as above").ident = name;
        return probe.into_token_stream();
    }
    if self_type.is_none()
        && let Some(methods) = number_methods(
            this.filter(|_| last == "Self").unwrap_or(&last),
            &function.ident,
        )
    {
        let (private, ty): (_, Type) = (private(), parse_quote!(#owner));
        return quote!(<#ty as #private::twin::#methods<#ty>>::#name #generics);
    }
    let owner = twin_trait(&owner).unwrap_or(owner);
    match self_type {
        Some(ty) => quote!(<#ty as #owner>::#name #generics),
        None => {
            let owner = with_turbofish(owner);
            quote!(#owner::#name #generics)
        }
    }
}

/// The twin trait that holds this inherent method of a number type. Rust prefers an inherent method
/// to a trait's, so the probe must name that trait explicitly.
fn number_methods(ty: &Ident, method: &Ident) -> Option<Ident> {
    const INTEGER_METHODS: &[&str] = &[
        "abs_diff",
        "count_ones",
        "div_ceil",
        "leading_zeros",
        "pow",
        "rotate_left",
        "rotate_right",
        "saturating_add",
        "saturating_sub",
        "trailing_zeros",
        "wrapping_add",
        "wrapping_mul",
        "wrapping_sub",
    ];
    let method = method.to_string();
    let kind = ty.to_string().chars().next().filter(|_| is_primitive(ty))?;
    let class = match (kind, &*method) {
        (_, method) if !NUMBER_METHODS.contains(&method) => return None,
        ('f', method) if INTEGER_METHODS.contains(&method) => return None,
        ('f', _) => "Float",
        ('b' | 'c', _) => return None,
        ('i', "abs" | "signum") => "Signed",
        ('u', "div_ceil") => "Unsigned",
        (_, "div_ceil") => return None,
        (_, "div_euclid" | "rem_euclid") => "Integer",
        (_, method) if INTEGER_METHODS.contains(&method) => "Integer",
        _ => return None,
    };
    Some(format_ident!("{class}Methods"))
}

fn with_turbofish(mut path: Path) -> Path {
    for segment in &mut path.segments {
        match &mut segment.arguments {
            PathArguments::AngleBracketed(list) if list.args.is_empty() => {
                segment.arguments = PathArguments::None
            }
            PathArguments::AngleBracketed(list) => list.colon2_token = Some(Default::default()),
            _ => {}
        }
    }
    path
}

/// Brings the operators' probes into scope, since `Type::add` may be an operator's method. If it is
/// not, the lowering finds that out.
pub fn with_operators(name: &Ident, probe: TokenStream, arguments: TokenStream) -> TokenStream {
    let name = name.to_string();
    if (0..2).any(|count| is_operator_method(&name, count)) {
        quote!({ use __g::operator_probes::*; #probe #arguments })
    } else {
        quote!(#probe #arguments)
    }
}
