//! The procedural macros of gpuca.

mod body;
mod bounds;
mod device_type;
mod errors;
mod function;
mod kernel;
mod paths;

use proc_macro::TokenStream;
use syn::parse_macro_input;

/// Makes a function a kernel: `#[gpuca_kernel(Class, default_kernel)]`, or
/// `#[gpuca_kernel(Class, variant)]` for one of the class's named variants.
///
/// The host launches it with `Class::run_kernel_call_interface(&rt, grid, arguments…)`, or with
/// `Class::VARIANT.run_kernel_call_interface(…)`. These options may follow:
///
/// | Option | Meaning |
/// |---|---|
/// | `threads = N`, `(X, Y)` or `(X, Y, Z)` | A block has exactly these threads |
/// | `max_threads = N` | A block has any number of threads up to this |
/// | `min_blocks = N` | A multiprocessor should be able to hold this many blocks |
/// | `fast_math` | The GPU may trade exact float results for speed |
/// | `instances = [(4, 256), …]` | These instances of a generic kernel are registered |
/// | `tuned = [sm_90: (4, 256), …]` | The instance that `run_tuned` takes on each architecture |
///
/// `#[specialize]` on a parameter that is passed by value compiles its value into the kernel.
#[proc_macro_attribute]
pub fn gpuca_kernel(options: TokenStream, item: TokenStream) -> TokenStream {
    kernel::expand(options.into(), item.into()).into()
}

/// Makes a function, an `impl` block or a trait callable from kernels. It stays an ordinary
/// item for the host.
///
/// Above a `#[derive(…)]`, it does the same for the derived `Clone`, `Default`, `PartialEq`,
/// `PartialOrd` and `Ord`.
#[proc_macro_attribute]
pub fn gpuca_fn(options: TokenStream, item: TokenStream) -> TokenStream {
    function::expand(options.into(), item.into()).into()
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
