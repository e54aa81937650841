//! The typed ways to launch a kernel.

use super::{
    parameters::{Parameter, Parameters},
    parse::Options,
    validate::is_tunable,
};
use crate::{errors::Errors, parameter_kind::Kind, paths::private, view::as_view};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote};
use syn::{Generics, Pat};

/// How the host passes one argument.
struct Passed {
    name: Ident,
    /// `&`, `&mut` or nothing.
    borrow: TokenStream,
    /// The trait of the buffers that fit, or `None` for a value.
    bound: Option<TokenStream>,
    element: TokenStream,
    /// The expression for its type-erased `Argument`. For a view, the function that appends its
    /// arguments.
    erased: TokenStream,
    is_view: bool,
}

impl Passed {
    fn new((position, parameter): (usize, &Parameter)) -> Self {
        let (private, element) = (private(), &parameter.element);
        let name = match &parameter.pattern {
            Pat::Ident(pattern) => pattern.ident.clone(),
            _ => format_ident!("argument_{position}", span = Span::mixed_site()),
        };
        let (borrow, bound, constructor, value) = match parameter.kind {
            Kind::View => {
                let view = as_view(element);
                return Self {
                    name,
                    borrow: quote!(),
                    bound: None,
                    element: quote!(#view::Host<'launch, 'parts>),
                    erased: quote!(#view::lend),
                    is_view: true,
                };
            }
            Kind::Value => (quote!(), None, quote!(value), quote!(&#name)),
            Kind::Reference | Kind::Slice => (
                quote!(&),
                Some(quote!(ReadBuffer<#element>)),
                quote!(read),
                quote!(#name),
            ),
            Kind::Items | Kind::Scatter => (
                quote!(&mut),
                Some(quote!(WriteBuffer<#element>)),
                quote!(write),
                quote!(#name),
            ),
            Kind::Tiles => (
                quote!(),
                Some(quote!(TileBuffer<'launch, #element>)),
                quote!(tiles),
                quote!(#name),
            ),
        };
        Self {
            name,
            borrow,
            bound: bound.map(|bound| quote!(#private::#bound)),
            element: quote!(#element),
            erased: quote!(#private::Argument::#constructor::<#element>(#value)),
            is_view: false,
        }
    }

    /// Its type, where `buffer` names the type of a buffer.
    fn ty(&self, buffer: impl FnOnce(&TokenStream) -> TokenStream) -> TokenStream {
        let (borrow, target) = (
            &self.borrow,
            self.bound.as_ref().map_or(self.element.clone(), buffer),
        );
        quote!(#borrow #target)
    }
}

/// The `&mut [Argument]` of a launch.
fn argument_list(passed: &[Passed]) -> TokenStream {
    if !passed.iter().any(|passed| passed.is_view) {
        let erased = passed.iter().map(|passed| &passed.erased);
        return quote!(&mut [#(#erased),*]);
    }
    let list = Ident::new("list", Span::mixed_site());
    let steps = passed.iter().map(
        |Passed {
             name,
             erased,
             is_view,
             ..
         }| match is_view {
            true => quote!(#erased(#name, &mut #list)),
            false => quote!(::std::vec::Vec::push(&mut #list, #erased)),
        },
    );
    quote! {
        &mut {
            let mut #list = ::std::vec::Vec::with_capacity(16);
            #(#steps;)*
            #list
        }
    }
}

/// The lifetimes that the arguments' types name.
fn lifetimes(passed: &[Passed]) -> TokenStream {
    match passed.iter().any(|passed| passed.is_view) {
        true => quote!('launch, 'parts: 'launch),
        false => quote!('launch),
    }
}

/// The errors of a refused kernel, and dummies for the names that launch it. Their type is itself
/// an error, so rustc accepts every use of them, and one mistake gives one message.
pub fn refusal(options: &Options, mut errors: Errors) -> TokenStream {
    let (class, first) = (&options.class, errors.take_first());
    let launchers = ["run_kernel_call_interface", "run_tuned"].into_iter();
    let launchers = launchers.filter(|_| options.variant == "default_kernel");
    let names = launchers.map(|name| format_ident!("{name}"));
    let (names, errors) = (names.chain([options.constant()]), errors.into_tokens());
    quote! {
        const _: () = {
            type Refused = [(); #first];
            #errors
            impl #class {
                #(#[allow(warnings)] pub const #names: Refused = loop {};)*
            }
        };
    }
}

/// The variant's constant in its class, `run_kernel_call_interface`, `run_tuned`, and the impl
/// behind `Runtime::run_kernel`.
pub fn items(options: &Options, parameters: &Parameters, generics: &Generics) -> TokenStream {
    let (private, class) = (private(), &options.class);
    let (declared, arguments, clause) = generics.split_for_impl();
    let passed: Vec<_> = parameters
        .arguments
        .iter()
        .enumerate()
        .map(Passed::new)
        .collect();
    let constant = options.constant();
    let constant_doc = format!("The kernel's variant `{}`.", options.variant);

    let instance = quote!(__GpucaKernel(::core::marker::PhantomData));
    let (variant, value, definition) = if generics.params.is_empty() {
        (quote!(__GpucaKernel), instance, None)
    } else {
        let definition = quote! {
            /// All instances of the kernel.
            #[derive(Clone, Copy, Debug)]
            pub struct __GpucaVariant;

            impl __GpucaVariant {
                /// The instance with these generic arguments.
                pub const fn instance #declared(self) -> __GpucaKernel #arguments #clause {
                    #instance
                }
            }
        };
        (
            quote!(__GpucaVariant),
            quote!(__GpucaVariant),
            Some(definition),
        )
    };
    let launchers = match options.variant == "default_kernel" {
        true => (
            quote!(#class),
            launchers(options, parameters, generics, &passed, quote!()),
        ),
        false => (
            variant.clone(),
            launchers(options, parameters, generics, &passed, quote!(self,)),
        ),
    };
    let (owner, launchers) = launchers;
    let kernel_impl = kernel_impl(generics, &passed);
    quote! {
        #definition

        impl #class {
            #[doc = #constant_doc]
            pub const #constant: #variant = #value;
        }

        impl #owner {
            #launchers
        }

        impl #declared __GpucaKernel #arguments #clause {
            /// What the registry knows of this instance.
            pub const fn descriptor(self) -> &'static #private::KernelDescriptor {
                Self::DESCRIPTOR
            }
        }

        #kernel_impl
    }
}

/// Names that the author's parameters cannot collide with.
fn locals() -> [Ident; 2] {
    ["rt", "setup"].map(|name| Ident::new(name, Span::mixed_site()))
}

fn launchers(
    options: &Options,
    parameters: &Parameters,
    generics: &Generics,
    passed: &[Passed],
    receiver: TokenStream,
) -> TokenStream {
    let (private, [rt, setup]) = (private(), locals());
    let (own, (_, arguments, clause)) = (generics.params.iter(), generics.split_for_impl());
    let names = passed.iter().map(|passed| &passed.name);
    let types = passed
        .iter()
        .map(|passed| passed.ty(|bound| quote!(impl #bound)));
    let inputs = quote! {
        #receiver
        #rt: &#private::Runtime,
        #setup: impl ::core::convert::Into<#private::LaunchSetup<'launch>>,
        #(#names: #types),*
    };
    let (list, lifetimes) = (argument_list(passed), lifetimes(passed));
    let rest = quote!(::core::convert::Into::into(#setup), #list);

    let tuned = (!options.instances.is_empty() && is_tunable(parameters, generics)).then(|| {
        let instances = &options.instances;
        let architectures = options
            .tuned
            .iter()
            .map(|(architecture, _)| architecture.to_string());
        let choices = options.tuned.iter().map(|(_, instance)| instance);
        quote! {
            /// Queues a launch of the instance that is best for the device.
            pub fn run_tuned<#lifetimes>(#inputs) -> #private::Result<()> {
                const __GPUCA_TUNED: #private::TunedKernel = #private::TunedKernel {
                    instances: &[#(<__GpucaKernel<#instances>>::DESCRIPTOR),*],
                    table: &[#((#architectures, <__GpucaKernel<#choices>>::DESCRIPTOR)),*],
                };
                #rt.launch_tuned(&__GPUCA_TUNED, #rest)
            }
        }
    });
    quote! {
        /// Queues a launch of the kernel. A fault is reported by the next wait or download.
        pub fn run_kernel_call_interface<#lifetimes, #(#own),*>(#inputs) -> #private::Result<()>
        #clause
        {
            #rt.launch_with(<__GpucaKernel #arguments>::DESCRIPTOR, #rest)
        }

        #tuned
    }
}

fn kernel_impl(generics: &Generics, passed: &[Passed]) -> TokenStream {
    let (private, [rt, setup]) = (private(), locals());
    let (own, (_, arguments, clause)) = (generics.params.iter(), generics.split_for_impl());
    let buffer = |position: usize| format_ident!("__Buffer{position}");
    let buffers = passed.iter().enumerate().filter_map(|(position, passed)| {
        let (buffer, bound) = (buffer(position), passed.bound.as_ref()?);
        Some(quote!(#buffer: #bound))
    });
    let types = passed.iter().enumerate().map(|(position, passed)| {
        let buffer = buffer(position);
        passed.ty(|_| quote!(#buffer))
    });
    let tuple = quote!((#(#types,)*));
    let names = passed.iter().map(|passed| &passed.name);
    let (list, lifetimes) = (argument_list(passed), lifetimes(passed));
    quote! {
        impl<#lifetimes, #(#own,)* #(#buffers),*> #private::Kernel<#tuple>
            for __GpucaKernel #arguments #clause
        {
            fn run(
                self,
                #rt: &#private::Runtime,
                #setup: #private::LaunchSetup<'_>,
                (#(#names,)*): #tuple,
            ) -> #private::Result<()> {
                #rt.launch_with(Self::DESCRIPTOR, #setup, #list)
            }
        }
    }
}
