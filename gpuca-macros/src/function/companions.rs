//! The description and the probe of one function.

use crate::{
    body::{self, Recursion, Source, probe_name},
    bounds::{GenericNames, add_device_bounds, device_generics, is_callable},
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

/// An attribute macro that runs after ours would change the host's function, and not the device's.
pub fn refuse_attribute_macros(attributes: &[Attribute], errors: &mut Errors) {
    const INERT: &[&str] = &[
        "allow",
        "expect",
        "warn",
        "deny",
        "forbid",
        "doc",
        "deprecated",
        "must_use",
        "inline",
        "cold",
        "track_caller",
        "target_feature",
        "instruction_set",
        "unsafe",
        "no_mangle",
        "export_name",
        "link_section",
        "test",
        "ignore",
        "should_panic",
        "cfg",
        "cfg_attr",
        "rustfmt",
        "clippy",
        "diagnostic",
        "rust_analyzer",
    ];
    for attribute in attributes {
        let path = attribute.path();
        let is_ours = crate::body::last_name(path).starts_with("gpuca_");
        if !is_ours && !INERT.iter().any(|name| path.segments[0].ident == name) {
            errors.add(
                path,
                "this attribute could change the function for the host alone: put it above gpuca's",
            );
        }
    }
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
    /// Those of the enclosing `impl` or trait.
    outer_generics: GenericNames,
    self_name: Option<Ident>,
    is_valid: bool,
}

impl<'a> Described<'a> {
    pub fn new(attributes: &'a [Attribute], signature: &Signature, errors: &mut Errors) -> Self {
        refuse_attribute_macros(attributes, errors);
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
            outer_generics: GenericNames::default(),
            self_name: None,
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
        self.self_name = crate::bounds::plain_name(ty).cloned();
        self
    }

    /// For a method of a trait, in which `Self` is generic too.
    pub fn with_generic_self(mut self) -> Self {
        self.outer_generics.has_types = true;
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

    /// With the bounds that device code needs.
    pub fn into_signature(self) -> Signature {
        self.public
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

    /// The probe of a method or an associated function, whose description `owner` has. Unless it is
    /// a twin's, it also knows the original.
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

    /// The probe of a method of the number `ty`, for a receiver that only stands for one.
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

    /// The same beside the function, for a path whose module has a capital, as a type does.
    pub fn probe_beside(&self, visibility: &Visibility) -> TokenStream {
        let (name, arguments) = (&self.public.ident, self.generic_arguments());
        self.plain_probe(
            visibility,
            None,
            |values| quote!((#name {}).needs_gpuca_fn::<#(#arguments),*>((#values))),
        )
    }

    /// Those after the receiver.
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
        // The call infers its `impl Trait` parameters.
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

    /// A probe with the function's own parameters. `receiver` is a parameter, its value and its type.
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

    fn visit_attribute(&mut self, attribute: &Attribute) {
        self.errors.extend(super::cfg::leftover(attribute));
    }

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
