//! Finds a function's `gpuca_ir::Role`, from core's attribute or from the std trait's method that
//! it implements.

use crate::{paths::private, syntax::last_name};
use proc_macro2::{Ident, TokenStream};
use quote::quote;
use syn::{Attribute, Signature};

/// The argument of `#[gpuca_role(…)]`, which only core may use.
pub fn declared(attributes: &[Attribute]) -> Option<TokenStream> {
    let mut attributes = attributes.iter().filter(|_| crate::paths::in_core());
    let attribute = attributes.find(|attribute| last_name(attribute.path()) == "gpuca_role")?;
    attribute.parse_args().ok().map(with_path)
}

/// `twin` names the twin of a trait of std, and rustc confirms that the author's trait is that one.
pub fn of_std_method(twin: &str, method: &Ident) -> Option<TokenStream> {
    let other = {
        let private = private();
        quote!(#private::Sequence::Other)
    };
    let role = match (twin, &*method.to_string()) {
        ("Clone", "clone") => quote!(Clone),
        ("IndexMut", "index_mut") => quote!(IndexMut),
        ("IntoIterator", "into_iter") => quote!(Map),
        ("DoubleEndedIterator", "next_back" | "nth_back") => quote!(Advance(#other)),
        ("Iterator", method) => match method {
            "next" => quote!(Next(#other)),
            "nth" => quote!(Nth(#other)),
            "by_ref" => quote!(ByRef),
            "cloned" | "copied" | "inspect" | "map" => quote!(Map),
            "filter" | "filter_map" => quote!(Filter),
            "flat_map" | "flatten" => quote!(Flatten),
            "chain" => quote!(Chain),
            "zip" => quote!(Zip),
            "enumerate" | "skip" | "step_by" | "take" => quote!(ByPosition),
            "count" | "fold" | "for_each" | "max" | "max_by" | "max_by_key" | "min" | "min_by"
            | "min_by_key" | "product" | "reduce" | "size_hint" | "sum" => quote!(Total),
            "any" | "all" => quote!(Test),
            "find" | "find_map" => quote!(Find),
            _ => return None,
        },
        _ => return None,
    };
    Some(with_path(role))
}

/// Where a type cannot be an `Iterator`, Rust's convention is a `next` of its own. A loop over it
/// is judged like a loop over what it wraps.
pub fn by_convention(signature: &Signature) -> Option<TokenStream> {
    of_std_method("Iterator", &signature.ident)
        .filter(|_| signature.ident == "next" && signature.inputs.len() == 1)
}

fn with_path(role: TokenStream) -> TokenStream {
    let private = private();
    quote!(#private::Role::#role)
}
