//! A kernel's descriptor, its entry point on the host, and its registration.

use super::{
    interface,
    parameters::{Parameter, Parameters},
    parse::Options,
    split::is_worth_splitting,
    views,
};
use crate::{
    bounds::device_generics,
    function::describe_kernel,
    groups::KeepGroups,
    parameter_kind::Kind,
    paths::private,
    syntax::{is_generic, name_of},
    view::as_view,
};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::{
    GenericParam, Generics, ItemFn, Pat, Type, ext::IdentExt, parse_quote, spanned::Spanned,
    visit_mut::VisitMut,
};

pub fn kernel(function: &ItemFn, options: &Options, parameters: &Parameters) -> TokenStream {
    let private = private();
    let generics = instance_generics(&function.sig.generics, parameters);
    let (declared, arguments, clause) = generics.split_for_impl();
    let types = generics.type_params().map(|parameter| &parameter.ident);

    let description = describe_kernel(function);
    let width = width(options);
    let entry = host_entry(function, options, parameters);
    let descriptor = descriptor(function, options, parameters, &generics);
    let interface = interface::items(options, parameters, &generics);
    let signature = views::signature(parameters, &generics);
    let registered = match generics.params.is_empty() {
        true => vec![TokenStream::new()],
        false => options.instances.clone(),
    };
    let bare = generics.params.iter().map(|parameter| match parameter {
        GenericParam::Const(syn::ConstParam { ident, ty, .. }) => quote!(const #ident: #ty),
        other => name_of(other).to_token_stream(),
    });
    let inline = crate::host::forced_inlining(&function.attrs);
    let mut on_host = function.clone();
    crate::host::kernel(&function.sig, &mut on_host.block);
    quote! {
        #(#inline)*
        #on_host

        #[allow(dead_code, non_snake_case, private_interfaces, private_bounds)]
        #[allow(clippy::multiple_bound_locations, clippy::too_many_arguments)]
        const _: () = {
            #description

            /// One instance of the kernel.
            #[derive(Clone, Copy, Debug)]
            pub struct __GpucaKernel<#(#bare),*>(::core::marker::PhantomData<fn(#(#types),*)>);

            impl #declared __GpucaKernel #arguments #clause {
                const WIDTH: #private::Width = #width;
                const DESCRIPTOR: &'static #private::KernelDescriptor = &#descriptor;
                #entry
            }

            #signature
            #interface

            #(#private::inventory::submit! {
                #private::Registration(<__GpucaKernel<#registered>>::DESCRIPTOR)
            })*
        };
    }
}

/// The kernel's generics without lifetimes, and with all that a launch asks of them.
fn instance_generics(own: &Generics, parameters: &Parameters) -> Generics {
    let mut generics = device_generics(own);
    let is_named = |parameter: &GenericParam| !matches!(parameter, GenericParam::Lifetime(_));
    generics.params = generics.params.into_iter().filter(is_named).collect();
    for parameter in generics.type_params_mut() {
        parameter.bounds.push(parse_quote!('static));
    }
    let shared = parameters.block.iter().map(|shared| (Kind::Tiles, shared));
    let elements = parameters
        .arguments
        .iter()
        .map(|one| (one.kind, &one.element));
    for (kind, ty) in shared.chain(elements).filter(|(_, ty)| is_generic(ty, own)) {
        kind.require_bounds(ty, &mut generics);
    }
    generics
}

pub fn shared_type(parameters: &Parameters) -> Type {
    parameters.block.clone().unwrap_or_else(|| parse_quote!(()))
}

fn width(options: &Options) -> TokenStream {
    let private = private();
    let count = |count: &syn::Expr| {
        let mut count = count.clone();
        KeepGroups.visit_expr_mut(&mut count);
        quote!((#count) as u64)
    };
    let any = options.any_width.is_some();
    if let Some((_, axes)) = &options.threads {
        let axes = axes
            .iter()
            .map(count)
            .chain(std::iter::repeat(quote!(1)))
            .take(3);
        quote!(#private::Width::exact([#(#axes),*]))
    } else if let Some((_, threads)) = &options.max_threads {
        let threads = count(threads);
        quote!(#private::Width::at_most(#threads, #any))
    } else {
        quote!(#private::Width::Open { max: ::core::option::Option::None, any: #any })
    }
}

/// The kernel's parameter as an `unsafe` expression, from the launch's argument.
fn parameter_value(parameter: &Parameter, argument: TokenStream, thread: &Ident) -> TokenStream {
    let Parameter { kind, element, .. } = parameter;
    let method = format_ident!("as_{}", format!("{kind:?}").to_lowercase());
    let thread = matches!(kind, Kind::Items | Kind::Tiles).then_some(thread);
    let private = private();
    quote!(#private::BoundArgument::#method::<#element>(&#argument, #thread))
}

/// The same for any parameter, from the arguments that the cursor `rest` has left.
pub fn next_parameter(parameter: &Parameter, rest: &Ident, thread: &Ident) -> TokenStream {
    if parameter.kind == Kind::View {
        let view = as_view(&parameter.element);
        return quote!(#view::take(#rest, #thread));
    }
    parameter_value(parameter, quote!(#rest.pop()), thread)
}

fn is_split(function: &ItemFn, options: &Options) -> bool {
    options.threads.is_some() || options.any_width.is_none() && is_worth_splitting(&function.block)
}

fn host_entry(function: &ItemFn, options: &Options, parameters: &Parameters) -> TokenStream {
    let private = private();
    let [host, block, thread, arguments] = ["host", "_block", "_thread", "_arguments"]
        .map(|name| Ident::new(name, Span::mixed_site()));
    // With a struct of buffers the macro does not know the number of arguments, so each thread
    // reads them from a slice.
    let (rest, have_views) = (
        Ident::new("rest", Span::mixed_site()),
        parameters.have_views(),
    );
    let (count, array, bound, cursor) = match have_views {
        false => (
            parameters.arguments.len(),
            quote!(#arguments),
            quote!(#arguments),
            None,
        ),
        true => (
            0,
            quote!(&[]),
            quote!(_),
            Some(quote!(let #rest = &mut #private::Arguments(#arguments);)),
        ),
    };
    let values = parameters.arguments.iter().enumerate();
    let values = values.map(|(index, parameter)| match have_views {
        false => parameter_value(parameter, quote!(#arguments[#index]), &thread),
        true => next_parameter(parameter, &rest, &thread),
    });
    let values = parameters
        .block
        .iter()
        .map(|_| quote!(#block))
        .chain(values);
    let (name, shared) = (&function.sig.ident, shared_type(parameters));
    let named = function
        .sig
        .generics
        .params
        .iter()
        .filter(|p| !matches!(p, GenericParam::Lifetime(_)));
    let named = named.map(name_of);
    // Even a kernel of any width needs all threads to zip `Items` of unequal lengths.
    let items = (parameters.arguments.iter()).filter(|one| one.kind == Kind::Items);
    let is_always_alone = options.any_width.is_some() && !have_views && items.count() < 2;
    let (run, width) = match options.threads {
        None if is_always_alone => (quote!(run_alone), None),
        None => (quote!(run_either), Some(quote!(|| Self::WIDTH,))),
        Some(_) => (quote!(run_threads), Some(quote!(|| Self::WIDTH,))),
    };
    // A separate macro call, so that a debug build does not even parse the split variant.
    let loops = is_split(function, options)
        .then(|| quote!(#[cfg(not(debug_assertions))] #private::split_at_barriers! { #function }));
    quote! {
        #loops

        unsafe fn run_on_host(
            #host: &#private::HostBlock<'_>,
            #arguments: &[#private::BoundArgument<'_>],
        ) {
            unsafe {
                #private::#run::<#shared, #count>(
                    #host,
                    #array,
                    #width
                    #[inline(always)]
                    |#block, #thread, #bound| {
                        #cursor
                        #name::<#(#named),*>(#(#values),*)
                    },
                )
            }
        }
    }
}

fn descriptor(
    function: &ItemFn,
    options: &Options,
    parameters: &Parameters,
    generics: &Generics,
) -> TokenStream {
    let private = private();
    let class = options
        .class
        .segments
        .last()
        .map(|last| last.ident.unraw().to_string());
    let variant = options.variant.unraw().to_string();
    let line = function.sig.ident.span().start().line as u32;
    let file = quote_spanned!(function.sig.span()=> ::core::file!());
    let names = generics.params.iter().map(name_of);
    let texts = generics
        .params
        .iter()
        .map(|parameter| match (parameter, name_of(parameter)) {
            (GenericParam::Const(_), name) => quote!(::std::string::ToString::to_string(&#name)),
            (_, name) => quote!(#private::ElementType::name(&#private::ElementType::of::<#name>())),
        });
    let (listed, forms) = if parameters.have_views() {
        let signature = quote!(<Self as #private::Signature>);
        (quote!(#signature::PARAMETERS), quote!(#signature::FORMS))
    } else {
        let described = parameters.arguments.iter().map(described);
        (quote!(&[#(#described),*]), quote!(&[]))
    };
    let (takes_block, shared, fast_math) = (
        parameters.block.is_some(),
        shared_type(parameters),
        options.fast_math,
    );
    let min_blocks = match &options.min_blocks {
        Some((_, count)) => quote!(::core::option::Option::Some((#count) as u32)),
        None => quote!(::core::option::Option::None),
    };
    let loops = match is_split(function, options) {
        true => quote!(::core::cfg_select! {
            debug_assertions => #private::loops::in_debug_build,
            _ => Self::loops
        }),
        false => quote!(#private::loops::of_open_width),
    };
    quote! {
        #private::KernelDescriptor {
            id: ::core::any::TypeId::of::<Self>(),
            class: #class,
            variant: #variant,
            module_path: ::core::module_path!(),
            file: #file,
            line: #line,
            generic_arguments: || ::std::vec![#(#texts),*],
            parameters: #listed,
            forms: #forms,
            takes_block: #takes_block,
            width: Self::WIDTH,
            min_blocks: #min_blocks,
            fast_math: #fast_math,
            shared: ::core::alloc::Layout::new::<#shared>(),
            describe: __gpuca_describe::<#(#names),*>,
            run_on_host: Self::run_on_host,
            loops: #loops,
            seal: unsafe { #private::Seal::new() },
        }
    }
}

pub fn name_of_parameter(parameter: &Parameter) -> String {
    match &parameter.pattern {
        Pat::Ident(pattern) => pattern.ident.unraw().to_string(),
        // A parameter with a pattern such as `Matrix { rows, .. }` is named by its type.
        Pat::Struct(pattern) if parameter.kind == Kind::View => {
            pattern.path.to_token_stream().to_string()
        }
        pattern => pattern.to_token_stream().to_string(),
    }
}

/// Core's `Parameter`.
pub fn described(parameter: &Parameter) -> TokenStream {
    let (
        private,
        Parameter {
            element,
            specialized,
            ..
        },
    ) = (private(), parameter);
    let kind = format_ident!("{}", format!("{:?}", parameter.kind));
    let name = name_of_parameter(parameter);
    let mutable = match &parameter.pattern {
        Pat::Ident(pattern) => pattern.mutability.is_some() || pattern.subpat.is_some(),
        _ => true,
    };
    quote! {
        #private::Parameter {
            name: #name,
            kind: #private::ParameterKind::#kind,
            element: #private::ElementType::of::<#element>(),
            specialized: #specialized,
            mutable: #mutable,
        }
    }
}
