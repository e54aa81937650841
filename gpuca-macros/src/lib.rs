//! The procedural macros of gpuca.

mod bounds;
mod device_type;
mod errors;
mod function;
mod paths;

use proc_macro::TokenStream;
use syn::parse_macro_input;

/// Makes a function, an `impl` block or a trait callable from kernels. It stays an ordinary
/// item for the host.
///
/// Above a `#[derive(…)]`, it does the same for the derived `Clone`, `Default`, `PartialEq`,
/// `PartialOrd` and `Ord`.
#[proc_macro_attribute]
pub fn gpuca_fn(options: TokenStream, item: TokenStream) -> TokenStream {
    if options.is_empty() {
        item
    } else {
        TokenStream::new()
    }
}

/// Makes a struct or an enum usable in kernels, and implements `DeviceType` and `Plain` where
/// its fields allow.
#[proc_macro_derive(DeviceType, attributes(gpuca))]
pub fn derive_device_type(item: TokenStream) -> TokenStream {
    device_type::derive(&parse_macro_input!(item)).into()
}

/// Describes types of std, given their definitions.
#[doc(hidden)]
#[proc_macro]
pub fn describe_foreign_types(items: TokenStream) -> TokenStream {
    let file = parse_macro_input!(items as syn::File);
    let describe = |item| match item {
        syn::Item::Enum(item) => device_type::describe(&item.into()),
        syn::Item::Struct(item) => device_type::describe(&item.into()),
        other => syn::Error::new_spanned(other, "expected a type").into_compile_error(),
    };
    file.items
        .into_iter()
        .map(describe)
        .collect::<proc_macro2::TokenStream>()
        .into()
}
