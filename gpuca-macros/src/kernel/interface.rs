//! The typed ways to launch a kernel.

use super::{
    parse::{Kind, Options, Parameter, Parameters},
    validate::is_tunable,
};
use crate::paths::private;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote};
use syn::{Generics, Pat, ext::IdentExt};

/// How the host passes one argument.
struct Passed {
    name: Ident,
    /// `&`, `&mut` or nothing.
    borrow: TokenStream,
    /// The trait of the buffers that fit, or `None` for a value.
    bound: Option<TokenStream>,
    element: TokenStream,
    /// The `Argument` that is made of it.
    erased: TokenStream,
}

impl Passed {
    fn new((position, parameter): (usize, &Parameter)) -> Self {
        let (private, element) = (private(), &parameter.element);
        let name = match &parameter.pattern {
            Pat::Ident(pattern) => pattern.ident.clone(),
            _ => format_ident!("argument_{position}", span = Span::mixed_site()),
        };
        let (borrow, bound, constructor, value) = match parameter.kind {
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
    let constant = Ident::new(
        &options.variant.unraw().to_string().to_uppercase(),
        options.variant.span(),
    );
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
    let erased = passed.iter().map(|passed| &passed.erased);
    let rest = quote!(::core::convert::Into::into(#setup), &mut [#(#erased),*]);

    let tuned = (!options.instances.is_empty() && is_tunable(parameters, generics)).then(|| {
        let instances = &options.instances;
        let architectures = options
            .tuned
            .iter()
            .map(|(architecture, _)| architecture.to_string());
        let choices = options.tuned.iter().map(|(_, instance)| instance);
        quote! {
            /// Queues a launch of the instance that is best for the device.
            pub fn run_tuned<'launch>(#inputs) -> #private::Result<()> {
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
        pub fn run_kernel_call_interface<'launch, #(#own),*>(#inputs) -> #private::Result<()>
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
    let (names, erased) = (
        passed.iter().map(|passed| &passed.name),
        passed.iter().map(|passed| &passed.erased),
    );
    quote! {
        impl<'launch, #(#own,)* #(#buffers),*> #private::Kernel<#tuple>
            for __GpucaKernel #arguments #clause
        {
            fn run(
                self,
                #rt: &#private::Runtime,
                #setup: #private::LaunchSetup<'_>,
                (#(#names,)*): #tuple,
            ) -> #private::Result<()> {
                #rt.launch_with(Self::DESCRIPTOR, #setup, &mut [#(#erased),*])
            }
        }
    }
}
