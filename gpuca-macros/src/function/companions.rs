//! The description of one function, and the signature that it shares with the probe.

use super::unsupported::{Unsupported, refuse_attribute_macros};
use crate::{
    body::{self, Recursion, Source},
    bounds::{GenericNames, add_device_bounds, device_generics, is_callable},
    errors::Errors,
    paths::private,
    syntax::plain_name,
};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote};
use syn::{
    Attribute, Block, FnArg, GenericParam, Generics, Signature, Type, WherePredicate,
    ext::IdentExt,
    parse_quote,
    visit::Visit,
    visit_mut::{self, VisitMut},
};

/// Attributes that silence lints in generated code. The author's own function gets the warnings.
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
pub fn lint_attributes(attributes: &[Attribute]) -> impl Iterator<Item = Attribute> {
    attributes
        .iter()
        .filter(|attribute| attribute.path().is_ident("allow"))
        .map(|attribute| Attribute {
            style: syn::AttrStyle::Outer,
            ..attribute.clone()
        })
}

/// A function's signature, prepared for generating its description and its probe.
pub struct Described<'a> {
    attributes: &'a [Attribute],
    /// The author's, with the bounds that device code needs.
    pub(super) public: Signature,
    /// The same with each `impl Trait` parameter as a named generic.
    pub(super) named: Signature,
    /// Those of the enclosing `impl` or trait.
    outer_generics: GenericNames,
    self_name: Option<Ident>,
    role: Option<TokenStream>,
    is_valid: bool,
}

impl<'a> Described<'a> {
    pub fn new(attributes: &'a [Attribute], signature: &Signature, errors: &mut Errors) -> Self {
        refuse_attribute_macros(attributes, errors);
        let mut unsupported = Unsupported::default();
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
            outer_generics: GenericNames::default(),
            self_name: None,
            role: super::roles::declared(attributes)
                .or_else(|| super::roles::by_convention(signature)),
            is_valid,
        }
    }

    /// For a method of an `impl` block or a trait with these generics.
    pub fn within(mut self, generics: &Generics) -> Self {
        self.outer_generics.add(generics);
        self
    }

    /// For a method of that type.
    pub fn of_type(mut self, ty: &Type) -> Self {
        self.self_name = plain_name(ty).cloned();
        self
    }

    /// For a method of the twin of a trait of std, if it is one.
    pub fn of_twin(mut self, twin: Option<&str>) -> Self {
        let of_std = || super::roles::of_std_method(twin?, &self.public.ident);
        self.role = self.role.take().or_else(of_std);
        self
    }

    /// For a method of a trait, in which `Self` is generic too.
    pub fn with_generic_self(mut self) -> Self {
        self.outer_generics.has_types = true;
        self
    }

    /// Adds to the `where` clauses of both the description and the probe.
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

    /// With the bounds that device code needs.
    pub fn into_signature(self) -> Signature {
        self.public
    }

    pub(super) fn description_name(&self) -> Ident {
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

    pub(super) fn attributes(&self) -> TokenStream {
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
        let mut generics = self.outer_generics.clone();
        generics.add(&self.named.generics);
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
            generics,
            self_name: self.self_name.as_ref(),
            tracks_caller,
            role: self.role.as_ref(),
            recursion,
        };

        let mut own = Errors::default();
        let mut unsupported = Unsupported::default();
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
