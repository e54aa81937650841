//! Placeholder.

use proc_macro2::TokenStream;

/// The item `fn __gpuca_describe<…>() -> Function` for a kernel.
pub fn describe_kernel(item: &syn::ItemFn) -> TokenStream {
    let private = crate::paths::private();
    let generics = crate::bounds::device_generics(&item.sig.generics);
    let clause = &generics.where_clause;
    quote::quote!(fn __gpuca_describe #generics() -> #private::Function #clause { #private::Function })
}
