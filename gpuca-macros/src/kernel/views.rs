//! The parameter list of a kernel that takes a struct of buffers or an alias. Only rustc knows how
//! many arguments those stand for, so constant evaluation builds the list.

use super::{
    expand::{described, name_of_parameter},
    parameters::Parameters,
};
use crate::{parameter_kind::Kind, paths::private, view::as_view};
use proc_macro2::TokenStream;
use quote::quote;
use syn::Generics;

/// The impl of `Signature`, from which the descriptor has its parameters.
pub fn signature(parameters: &Parameters, generics: &Generics) -> Option<TokenStream> {
    let (private, (declared, arguments, clause)) = (private(), generics.split_for_impl());
    let forms = parameters.arguments.iter().map(|parameter| {
        let name = name_of_parameter(parameter);
        let form = if parameter.kind == Kind::View {
            let view = as_view(&parameter.element);
            quote!(#view::FORM)
        } else {
            let described = described(parameter);
            quote!(#private::Form::Single(#described))
        };
        quote!((#name, #form))
    });
    parameters.have_views().then(|| {
        quote! {
            impl #declared #private::Signature for __GpucaKernel #arguments #clause {
                const FORMS: &'static [(&'static str, #private::Form)] = &[#(#forms),*];
                const SPREAD: &'static #private::Spread = &#private::Spread::new(Self::FORMS);
            }
        }
    })
}
