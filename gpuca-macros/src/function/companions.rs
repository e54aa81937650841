//! The description and the probe of one function.

use crate::{
    body::{self, Recursion, Source, probe_name},
    bounds::{add_device_bounds, closure_parameters, device_generics, is_callable},
    errors::Errors,
    paths::private,
};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::{
    Attribute, Block, FnArg, GenericParam, Generics, ReturnType, Signature, Type, Visibility,
    WherePredicate,
    ext::IdentExt,
    parse_quote,
    visit::Visit,
    visit_mut::{self, VisitMut},
};

/// The author's function draws whatever warnings are due, so its copies draw none.
pub fn silence() -> TokenStream {
    quote! {
        #[doc(hidden)]
        #[allow(
            warnings, unused, nonstandard_style, rust_2018_idioms, unreachable_pub, private_interfaces,
            private_bounds, unused_qualifications, unused_results, unused_import_braces, let_underscore,
            trivial_casts, trivial_numeric_casts, single_use_lifetimes, unused_lifetimes,
            clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction
        )]
    }
}

/// The `#[allow]`s, which may cover an error-by-default lint that the shadow repeats.
pub fn lint_attributes(attributes: &[Attribute]) -> impl Iterator<Item = &Attribute> {
    attributes
        .iter()
        .filter(|attribute| attribute.path().is_ident("allow"))
}

/// The result type in a form that can be a generic argument.
pub fn result_type(signature: &Signature) -> Type {
    match &signature.output {
        ReturnType::Default => parse_quote!(()),
        ReturnType::Type(_, ty) if matches!(**ty, Type::Never(_)) => {
            parse_quote!(::core::convert::Infallible)
        }
        ReturnType::Type(_, ty) => (**ty).clone(),
    }
}

/// A function's signature, prepared for its companions.
pub struct Described<'a> {
    attributes: &'a [Attribute],
    /// The author's, with the bounds that device code needs.
    public: Signature,
    /// The same with each `impl Trait` parameter as a named generic.
    named: Signature,
    /// The closures among the generics of the enclosing `impl` or trait.
    outer_closures: Vec<Ident>,
    is_valid: bool,
}

impl<'a> Described<'a> {
    pub fn new(attributes: &'a [Attribute], signature: &Signature, errors: &mut Errors) -> Self {
        let mut unsupported = Unsupported { errors: Vec::new() };
        unsupported.visit_signature(signature);
        let is_valid = unsupported.errors.is_empty();
        unsupported
            .errors
            .into_iter()
            .for_each(|error| errors.push(error));

        let mut public = signature.clone();
        public.generics = device_generics(&signature.generics);
        public
            .inputs
            .iter_mut()
            .for_each(|input| BoundImplTrait.visit_fn_arg_mut(input));
        let mut named = public.clone();
        let mut namer = NameImplTrait(Vec::new());
        named
            .inputs
            .iter_mut()
            .for_each(|input| namer.visit_fn_arg_mut(input));
        named.generics.params.extend(namer.0);
        Self {
            attributes,
            public,
            named,
            outer_closures: Vec::new(),
            is_valid,
        }
    }

    /// For a method of an `impl` block or a trait with these generics.
    pub fn within(mut self, generics: &Generics) -> Self {
        self.outer_closures = closure_parameters(generics);
        self
    }

    /// Adds to the `where` clauses of both companions.
    pub fn require(mut self, predicates: &[WherePredicate]) -> Self {
        for signature in [&mut self.public, &mut self.named] {
            signature
                .generics
                .make_where_clause()
                .predicates
                .extend(predicates.iter().cloned());
        }
        self
    }

    fn description_name(&self) -> Ident {
        format_ident!(
            "{}__describe",
            self.public.ident.unraw(),
            span = self.public.ident.span()
        )
    }

    fn parameter_types(&self) -> TokenStream {
        let types = self.named.inputs.iter().map(|input| match input {
            FnArg::Receiver(receiver) => &receiver.ty,
            FnArg::Typed(input) => &input.ty,
        });
        quote!(::core::marker::PhantomData<(#(#types,)*)>)
    }

    fn attributes(&self) -> TokenStream {
        let (silence, lints) = (silence(), lint_attributes(self.attributes));
        quote!(#silence #(#lints)*)
    }

    /// The description's header. Its argument lets a probe infer the `impl Trait` parameters.
    pub fn description_header(&self) -> TokenStream {
        let (private, attributes, name) = (private(), self.attributes(), self.description_name());
        let (generics, clause) = (&self.named.generics, &self.named.generics.where_clause);
        let (parameters, types) = (parameters_name(), self.parameter_types());
        quote!(#attributes fn #name #generics(#parameters: #types) -> #private::Function #clause)
    }

    fn statements(
        &self,
        name: String,
        body: &Block,
        recursion: Recursion,
        errors: &mut Errors,
    ) -> TokenStream {
        let mut closures = closure_parameters(&self.named.generics);
        closures.extend(self.outer_closures.iter().cloned());
        let tracks_caller = crate::paths::in_core()
            || self
                .attributes
                .iter()
                .any(|attribute| attribute.path().is_ident("track_caller"));
        let name = name.replace("r#", "");
        let source = Source {
            signature: &self.named,
            body,
            name,
            closures,
            tracks_caller,
            recursion,
        };

        let mut own = Errors::default();
        let mut unsupported = Unsupported { errors: Vec::new() };
        unsupported.visit_block(body);
        unsupported
            .errors
            .into_iter()
            .for_each(|error| own.push(error));
        let statements = body::describe(&source, &parameters_name(), &mut own);
        let is_valid = self.is_valid && own.is_empty();
        errors.append(own);
        // The shadow of a refused body would only add errors of its own.
        if is_valid {
            statements
        } else {
            quote!(loop {})
        }
    }

    pub fn description(
        &self,
        name: String,
        body: &Block,
        recursion: Recursion,
        errors: &mut Errors,
    ) -> TokenStream {
        let (header, statements) = (
            self.description_header(),
            self.statements(name, body, recursion, errors),
        );
        quote!(#header { #statements })
    }

    pub fn kernel_description(
        &self,
        name: String,
        body: &Block,
        errors: &mut Errors,
    ) -> TokenStream {
        let (private, attributes) = (private(), self.attributes());
        let (generics, clause) = (&self.named.generics, &self.named.generics.where_clause);
        let (parameters, types) = (parameters_name(), self.parameter_types());
        let statements = self.statements(name, body, Recursion::ByName, errors);
        quote! {
            #attributes
            fn __gpuca_describe #generics() -> #private::Function #clause {
                let #parameters: #types = ::core::marker::PhantomData;
                #statements
            }
        }
    }

    /// The probe of a method or an associated function, whose description `owner` has.
    pub fn probe(&self, visibility: &Visibility, owner: TokenStream) -> TokenStream {
        let (receiver, value) = match self.public.receiver() {
            Some(receiver) => {
                let (keyword, ty) = (receiver.self_token, &receiver.ty);
                (quote!(#keyword: #ty,), quote!(#keyword,))
            }
            None => Default::default(),
        };
        self.any_probe(
            visibility,
            &probe_name(&self.public.ident),
            receiver,
            value,
            owner,
        )
    }

    /// The probe of a method of the number `ty`, for a receiver that only stands for one.
    pub fn forwarding_probe(&self, ty: &Type, owner: TokenStream) -> TokenStream {
        let private = private();
        let receiver = self
            .public
            .receiver()
            .map(|receiver| receiver.reference.as_ref().map(|_| quote!(&)));
        let value =
            quote!(#private::shadow::conjure::<#receiver #ty>(::core::marker::PhantomData),);
        self.any_probe(
            &Visibility::Inherited,
            &probe_name(&self.public.ident),
            quote!(self,),
            value,
            owner,
        )
    }

    /// The probe of a free function, which is a method of its companion.
    pub fn free_probe(&self) -> TokenStream {
        self.any_probe(
            &parse_quote!(pub),
            &format_ident!("needs_gpuca_fn"),
            quote!(self,),
            TokenStream::new(),
            quote!(Self),
        )
    }

    fn any_probe(
        &self,
        visibility: &Visibility,
        name: &Ident,
        receiver: TokenStream,
        receiver_value: TokenStream,
        owner: TokenStream,
    ) -> TokenStream {
        // No probe can repeat that result, and the function has been refused for it.
        if matches!(&self.public.output, ReturnType::Type(_, ty) if matches!(**ty, Type::ImplTrait(_)))
        {
            return TokenStream::new();
        }
        let (private, attributes, description) =
            (private(), self.attributes(), self.description_name());
        let (generics, clause) = (&self.public.generics, &self.public.generics.where_clause);
        let types: Vec<_> = self
            .public
            .inputs
            .iter()
            .filter_map(|input| match input {
                FnArg::Typed(input) => Some(&input.ty),
                FnArg::Receiver(_) => None,
            })
            .collect();
        let values: Vec<_> = (0..types.len())
            .map(|n| format_ident!("_{n}", span = Span::mixed_site()))
            .collect();

        let mut arguments: Vec<TokenStream> = generics
            .params
            .iter()
            .filter_map(|parameter| match parameter {
                GenericParam::Type(parameter) => Some(parameter.ident.to_token_stream()),
                GenericParam::Const(parameter) => Some(parameter.ident.to_token_stream()),
                GenericParam::Lifetime(_) => None,
            })
            .collect();
        arguments.extend(std::iter::repeat_n(
            quote!(_),
            self.named.generics.params.len() - generics.params.len(),
        ));

        let result = match &self.public.output {
            ReturnType::Type(_, ty) if matches!(**ty, Type::Never(_)) => {
                quote!(Diverging<impl #private::Knows>)
            }
            _ => {
                let ty = result_type(&self.public);
                quote!(Probe<#ty, impl #private::Knows>)
            }
        };
        let constructor = result.clone().into_iter().next();
        quote! {
            #attributes
            #[inline]
            #visibility fn #name #generics(#receiver #(#values: #types),*) -> #private::shadow::#result #clause {
                #private::shadow::#constructor::new((#receiver_value #(#values,)*), #owner::#description::<#(#arguments),*>)
            }
        }
    }
}

fn parameters_name() -> Ident {
    Ident::new("__parameters", Span::mixed_site())
}

/// Gives each `impl Trait` the bounds that device code needs.
struct BoundImplTrait;

impl VisitMut for BoundImplTrait {
    fn visit_type_impl_trait_mut(&mut self, ty: &mut syn::TypeImplTrait) {
        visit_mut::visit_type_impl_trait_mut(self, ty);
        if !is_callable(&ty.bounds) {
            add_device_bounds(&mut ty.bounds);
        }
    }

    fn visit_type_reference_mut(&mut self, reference: &mut syn::TypeReference) {
        visit_mut::visit_type_reference_mut(self, reference);
        if let Type::ImplTrait(ty) = &*reference.elem {
            *reference.elem = parse_quote!((#ty));
        }
    }
}

/// Replaces each `impl Trait` by a new generic parameter.
struct NameImplTrait(Vec<GenericParam>);

impl VisitMut for NameImplTrait {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        visit_mut::visit_type_mut(self, ty);
        if let Type::ImplTrait(syn::TypeImplTrait { bounds, .. }) = ty {
            let name = format_ident!("__Impl{}", self.0.len());
            self.0.push(parse_quote!(#name: #bounds));
            *ty = parse_quote!(#name);
        }
    }
}

/// Finds the types and signatures that the device cannot have.
struct Unsupported {
    errors: Vec<syn::Error>,
}

impl Unsupported {
    fn add(&mut self, culprit: impl ToTokens, message: &str) {
        self.errors.push(syn::Error::new_spanned(culprit, message));
    }
}

impl Visit<'_> for Unsupported {
    // An item in a body is the host's business until device code uses it.
    fn visit_item(&mut self, _: &syn::Item) {}

    fn visit_signature(&mut self, signature: &Signature) {
        if signature.asyncness.is_some() {
            self.add(signature.asyncness, "kernels have no `async`");
        }
        if let ReturnType::Type(_, ty) = &signature.output
            && let Type::ImplTrait(_) = **ty
        {
            self.add(ty, "a device function must name its result type: return a struct with a `#[gpuca_fn]` impl of the trait");
        }
        syn::visit::visit_signature(self, signature);
    }

    fn visit_type(&mut self, ty: &Type) {
        match ty {
            Type::TraitObject(_) => self.add(
                ty,
                "kernels have no `dyn`: use a generic parameter or an enum",
            ),
            Type::BareFn(_) if !crate::paths::in_core() => self.add(
                ty,
                "kernels have no function pointers: use `impl Fn` or an enum",
            ),
            Type::Path(path) if path.path.is_ident("u128") || path.path.is_ident("i128") => {
                self.add(ty, "kernels have no 128-bit integers: use two `u64`");
            }
            _ => syn::visit::visit_type(self, ty),
        }
    }
}
