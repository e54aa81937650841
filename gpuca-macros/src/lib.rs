//! The procedural macros of gpuca.

#![forbid(unsafe_code)]

mod body;
mod bounds;
mod cfg;
mod depth;
mod device_type;
mod errors;
mod function;
mod groups;
mod host;
mod hygiene;
mod kernel;
mod parameter_kind;
mod paths;
mod portable;
mod spelling;
mod syntax;
mod view;

use proc_macro::TokenStream;
use syn::{parse_macro_input, visit_mut::VisitMut};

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
/// | Parameter | The host passes | Meaning |
/// |---|---|---|
/// | `&mut Block<S>`, first | nothing | Indices, barriers, collectives and shared memory |
/// | `T` | a `T` | Copied |
/// | `&[T]`, `&T` | `&buffer` | Read-only |
/// | `Items<T>` | `&mut buffer` | Each element goes to one thread |
/// | `Tiles<T>` | `&mut buffer`, `buffer.tiles(len)`, … | Each block owns a part |
/// | `Scatter<T>` | `&mut buffer` | Reads, writes and atomics at any index |
/// | `Name<'_>` | `&host` or `&mut host` | A struct of buffers: see [`derive@DeviceType`] |
///
/// `#[specialize]` on a parameter that is passed by value compiles its value into the kernel.
///
/// ```
/// # use gpuca::prelude::*;
/// struct Shift;
///
/// #[gpuca_kernel(Shift, left, threads = N)]
/// fn shift_left<const N: usize>(block: &mut Block, values: Tiles<u32>) {
///     let thread = block.thread_index();
///     let next = values.of(block)[(thread + 1) % N];
///     block.sync();
///     values.of(block)[thread] = next;
/// }
///
/// # let rt = Runtime::from_env()?;
/// let mut values = rt.upload(&[1, 2, 3, 4])?;
/// Shift::LEFT.run_kernel_call_interface::<4>(&rt, Grid::blocks(1), &mut values)?;
/// assert_eq!(values.to_vec()?, [2, 3, 4, 1]);
/// # Ok::<(), gpuca::Error>(())
/// ```
#[proc_macro_attribute]
pub fn gpuca_kernel(options: TokenStream, item: TokenStream) -> TokenStream {
    depth::on_deep_stack(|| kernel::expand(options.into(), item.into())).into()
}

/// Makes a function, an `impl` block or a trait callable from kernels. It stays an ordinary
/// item for the host.
///
/// Above a `#[derive(…)]`, it does the same for the derived `Clone`, `Default`, `PartialEq`,
/// `PartialOrd` and `Ord`.
///
/// ```
/// # use gpuca::prelude::*;
/// #[gpuca_fn]
/// fn gcd(mut a: u32, mut b: u32) -> u32 {
///     while b != 0 {
///         (a, b) = (b, a % b);
///     }
///     a
/// }
///
/// struct Divisors;
///
/// #[gpuca_kernel(Divisors, default_kernel)]
/// fn divisors(other: u32, values: Items<u32>) {
///     for (_, value) in values {
///         *value = gcd(*value, other);
///     }
/// }
///
/// # let rt = Runtime::from_env()?;
/// let mut values = rt.upload(&[12, 35])?;
/// Divisors::run_kernel_call_interface(&rt, Grid::items(2), 42, &mut values)?;
/// assert_eq!(values.to_vec()?, [gcd(12, 42), gcd(35, 42)]);
/// # Ok::<(), gpuca::Error>(())
/// ```
#[proc_macro_attribute]
pub fn gpuca_fn(options: TokenStream, item: TokenStream) -> TokenStream {
    depth::on_deep_stack(|| function::expand(options.into(), item.into())).into()
}

/// Makes a struct or an enum usable in kernels, and implements `DeviceType` and `Plain` where
/// its fields allow.
///
/// ```
/// # use gpuca::prelude::*;
/// #[derive(Clone, Copy, DeviceType)]
/// struct Hit {
///     row: u8,
///     charge: f32,
/// }
///
/// # let rt = Runtime::from_env()?;
/// let hits = rt.upload(&[Hit { row: 3, charge: 2.5 }])?;
/// assert_eq!(hits.read_at(0)?.row, 3);
/// # Ok::<(), gpuca::Error>(())
/// ```
///
/// On a struct of `&[T]`, `&T`, `Items`, `Scatter`, values and other such structs,
/// `#[gpuca(from = &Host)]` or `#[gpuca(from = &mut Host)]` makes it one parameter of a kernel.
/// The launch takes that reference, and fills each field from the host's field of the same name.
#[proc_macro_derive(DeviceType, attributes(gpuca))]
pub fn derive_device_type(item: TokenStream) -> TokenStream {
    let mut input = parse_macro_input!(item);
    groups::KeepGroups.visit_derive_input_mut(&mut input);
    device_type::derive(&input).into()
}

/// Generates a kernel's split variant for the CPU, with a loop over the threads between barriers.
#[doc(hidden)]
#[proc_macro]
pub fn split_at_barriers(function: TokenStream) -> TokenStream {
    depth::on_deep_stack(|| kernel::split_at_barriers(parse_macro_input!(function)).into())
}

/// Tests that no inherent method of an impl's type hides one of its trait.
#[doc(hidden)]
#[proc_macro]
pub fn confirm_unhidden(input: TokenStream) -> TokenStream {
    function::confirm_unhidden(parse_macro_input!(input)).into()
}

/// The marker of an item whose name breaks Rust's naming conventions.
#[doc(hidden)]
#[proc_macro_attribute]
pub fn unusual_name(chooser: TokenStream, _: TokenStream) -> TokenStream {
    spelling::answer(chooser.into(), true).into()
}

/// The fallback for an item without a marker.
#[doc(hidden)]
#[proc_macro_attribute]
pub fn usual_name(chooser: TokenStream, _: TokenStream) -> TokenStream {
    spelling::answer(chooser.into(), false).into()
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

/// Gives a function of core its role. The `#[gpuca_fn]` above it reads it.
#[doc(hidden)]
#[proc_macro_attribute]
pub fn gpuca_role(_: TokenStream, function: TokenStream) -> TokenStream {
    function
}
