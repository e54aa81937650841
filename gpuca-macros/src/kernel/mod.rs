//! `#[gpuca_kernel]`: a function becomes a variant of a kernel class.

mod expand;
mod interface;
mod parameters;
mod parse;
mod split;
#[cfg(test)]
mod tests;
mod validate;
mod views;

pub use split::split_at_barriers;

use crate::{depth, errors::Errors, groups::KeepGroups};
use proc_macro2::TokenStream;
use quote::quote;
use syn::{visit::Visit, visit_mut::VisitMut};

/// The author's function and all that launches it, or the function and its errors.
pub fn expand(options: TokenStream, item: TokenStream) -> TokenStream {
    let mut errors = Errors::default();
    let Ok(mut function) = syn::parse2::<syn::ItemFn>(item.clone()) else {
        // A function that does not parse has rustc's own error already.
        if syn::parse2::<syn::Item>(item.clone()).is_ok() {
            errors.add(options, "`#[gpuca_kernel]` goes on a function with a body");
        }
        let errors = errors.into_tokens();
        return quote!(#errors #item);
    };
    if let Some(error) = depth::refusal(|counter| counter.visit_item_fn(&function)) {
        return TokenStream::from_iter([error.into_compile_error(), item]);
    }
    KeepGroups.visit_item_fn_mut(&mut function);
    let options = parse::options(options, &function.sig.generics, &mut errors);
    let parameters = parameters::parse(&mut function.sig, &mut errors);
    validate::function(&function, &mut errors);
    if let Some(options) = &options {
        validate::options(options, &parameters, &function.sig.generics, &mut errors);
    }
    match options {
        Some(options) if errors.is_empty() => expand::kernel(&function, &options, &parameters),
        Some(options) if function.sig.receiver().is_none() => {
            let refusal = interface::refusal(&options, errors);
            quote!(#refusal #[allow(dead_code)] #function)
        }
        _ => {
            let errors = errors.into_tokens();
            quote!(#errors #[allow(dead_code)] #function)
        }
    }
}
