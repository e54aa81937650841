//! How generated code names the library.

use proc_macro2::TokenStream;
use quote::quote;

/// The path of the module that holds all that generated code uses.
pub fn private() -> TokenStream {
    quote!(::gpuca::__private)
}
