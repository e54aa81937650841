//! A function's probe: it has the same signature, and the type of its result leads to the
//! function's description.

use super::companions::Described;
use crate::{body::probe_name, paths::private, syntax::result_type};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote};
use syn::{FnArg, GenericParam, ReturnType, Type, Visibility, parse_quote};

impl Described<'_> {
    /// The probe of a method or an associated function whose description is in `owner`. With
    /// `has_original` it also identifies the host's function, which a twin lacks.
    pub fn probe(
        &self,
        visibility: &Visibility,
        owner: TokenStream,
        has_original: bool,
    ) -> TokenStream {
        let receiver = self.public.receiver().map(|receiver| {
            let (keyword, ty) = (receiver.self_token, &receiver.ty);
            (quote!(#keyword: #ty), quote!(#keyword), quote!(#ty))
        });
        let name = &self.public.ident;
        let original = has_original.then(|| quote!(#owner::#name));
        self.plain_probe(visibility, receiver, |values| {
            self.probe_body(values, &owner, original)
        })
    }

    /// The probe of a method of the number type `ty`, called on a wrapper that stands for the
    /// number.
    pub fn forwarding_probe(&self, ty: &Type, owner: TokenStream) -> TokenStream {
        let private = private();
        let and = self
            .public
            .receiver()
            .and_then(|receiver| receiver.reference.as_ref());
        let (ty, lifetime) = (quote!(#ty), and.map(|_| quote!(&'static)));
        let and = and.map(|_| quote!(&));
        let value = quote!(#private::shadow::anything::<#and #ty>());
        let receiver = Some((quote!(self), value, quote!(#lifetime #ty)));
        self.plain_probe(&Visibility::Inherited, receiver, |values| {
            self.probe_body(values, &owner, None)
        })
    }

    /// The probe of a free function, which is a method of its companion. It takes one tuple, as
    /// that of a constructor must.
    pub fn free_probe(&self, has_original: bool) -> TokenStream {
        let (name, (values, types)) = (&self.public.ident, self.probe_parameters());
        let body = self.probe_body(
            quote!(#(#values,)*),
            &quote!(Self),
            has_original.then(|| quote!(#name)),
        );
        let parameters = quote!(self, (#(#values,)*): (#(#types,)*));
        self.any_probe(
            &parse_quote!(pub),
            &format_ident!("needs_gpuca_fn"),
            parameters,
            quote!(()),
            body,
        )
    }

    /// A second probe next to the function, for a path through a module whose name is capitalised,
    /// and so is taken for a type.
    pub fn probe_beside(&self, visibility: &Visibility) -> TokenStream {
        let (name, arguments) = (&self.public.ident, self.generic_arguments());
        self.plain_probe(
            visibility,
            None,
            |values| quote!((#name {}).needs_gpuca_fn::<#(#arguments),*>((#values))),
        )
    }

    /// The names and types of the parameters after the receiver.
    fn probe_parameters(&self) -> (Vec<Ident>, Vec<&Type>) {
        let types = self.public.inputs.iter().filter_map(|input| match input {
            FnArg::Typed(input) => Some(&*input.ty),
            FnArg::Receiver(_) => None,
        });
        let value = |n| format_ident!("_{n}", span = Span::mixed_site());
        types.enumerate().map(|(n, ty)| (value(n), ty)).unzip()
    }

    fn generic_arguments(&self) -> Vec<&Ident> {
        let parameters = self.public.generics.params.iter();
        let names = parameters.filter_map(|parameter| match parameter {
            GenericParam::Type(parameter) => Some(&parameter.ident),
            GenericParam::Const(parameter) => Some(&parameter.ident),
            GenericParam::Lifetime(_) => None,
        });
        names.collect()
    }

    fn probe_kind(&self) -> Ident {
        match &self.public.output {
            ReturnType::Type(_, ty) if matches!(**ty, Type::Never(_)) => format_ident!("Diverging"),
            _ => format_ident!("Probe"),
        }
    }

    fn probe_body(
        &self,
        values: TokenStream,
        owner: &TokenStream,
        original: Option<TokenStream>,
    ) -> TokenStream {
        let (private, kind, description) = (private(), self.probe_kind(), self.description_name());
        let (arguments, function) = (
            self.generic_arguments(),
            Ident::new("function", Span::mixed_site()),
        );
        let unnamed = self.named.generics.params.len() - self.public.generics.params.len();
        let unnamed = std::iter::repeat_n(quote!(_), unnamed);
        // The call makes rustc infer the original's `impl Trait` parameters.
        let original = match original {
            Some(path) => quote! {
                let #function = #path::<#(#arguments),*>;
                if false {
                    #private::shadow::diverge();
                    unsafe { #function(#values) };
                }
            },
            None => quote!(let #function = ();),
        };
        quote! {
            #original
            #private::shadow::#kind::new((#values), #owner::#description::<#(#arguments,)* #(#unnamed),*>, #function)
        }
    }

    /// A probe with the function's own parameters. `receiver` is a parameter, its value and its
    /// type.
    fn plain_probe(
        &self,
        visibility: &Visibility,
        receiver: Option<(TokenStream, TokenStream, TokenStream)>,
        body: impl FnOnce(TokenStream) -> TokenStream,
    ) -> TokenStream {
        let (values, types) = self.probe_parameters();
        let (parameter, value, ty) = match receiver {
            Some((parameter, value, ty)) => (quote!(#parameter,), quote!(#value,), ty),
            None => (quote!(), quote!(), quote!(())),
        };
        let (name, body) = (
            probe_name(&self.public.ident),
            body(quote!(#value #(#values,)*)),
        );
        self.any_probe(
            visibility,
            &name,
            quote!(#parameter #(#values: #types),*),
            ty,
            body,
        )
    }

    fn any_probe(
        &self,
        visibility: &Visibility,
        name: &Ident,
        parameters: TokenStream,
        receiver_type: TokenStream,
        body: TokenStream,
    ) -> TokenStream {
        let result = match &self.public.output {
            // No probe can repeat that result, and the function has been refused for it.
            ReturnType::Type(_, ty) if matches!(**ty, Type::ImplTrait(_)) => {
                return TokenStream::new();
            }
            ReturnType::Type(_, ty) if matches!(**ty, Type::Never(_)) => None,
            _ => Some(result_type(&self.public)),
        };
        let (private, attributes, kind) = (private(), self.attributes(), self.probe_kind());
        let (generics, clause) = (&self.public.generics, &self.public.generics.where_clause);
        let result = result.iter();
        quote! {
            #attributes
            #[inline]
            #visibility fn #name #generics(#parameters)
                -> #private::shadow::#kind<#(#result,)* impl #private::Knows, #receiver_type> #clause
            {
                #body
            }
        }
    }
}
