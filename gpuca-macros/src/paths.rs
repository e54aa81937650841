//! How generated code names the library.

use proc_macro_crate::{FoundCrate, crate_name};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};

/// The path of the module that holds all that generated code uses.
pub fn private() -> TokenStream {
    let library = match crate_name("gpuca") {
        Ok(FoundCrate::Name(name)) => format_ident!("{name}"),
        // gpuca and its core call themselves that, and so do their examples and doctests. It is
        // also the best guess where there is no manifest.
        Ok(FoundCrate::Itself) | Err(_) => format_ident!("gpuca"),
    };
    quote!(::#library::__private)
}

/// Whether the crate being compiled is gpuca's core, which alone may define primitives.
pub fn in_core() -> bool {
    // Its doctests belong to its package, but are users' code.
    let is_doctest = std::env::var_os("UNSTABLE_RUSTDOC_TEST_PATH").is_some();
    !is_doctest && std::env::var("CARGO_PKG_NAME").is_ok_and(|name| name == "gpuca-core")
}
