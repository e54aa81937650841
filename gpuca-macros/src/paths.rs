//! How generated code names the library.

use proc_macro2::TokenStream;
use quote::quote;

/// The path of the module that holds all that generated code uses.
pub fn private() -> TokenStream {
    quote!(::gpuca::__private)
}

/// Whether the crate being compiled is gpuca's core, which alone may define primitives.
pub fn in_core() -> bool {
    std::env::var("CARGO_PKG_NAME").is_ok_and(|name| name == "gpuca-core")
}
