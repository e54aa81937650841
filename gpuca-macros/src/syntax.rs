//! Small helpers on syn's trees. They know nothing of kernels.

use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::ToTokens;
use syn::{
    Expr, GenericParam, Generics, Lifetime, Member, Path, ReturnType, Signature, Type,
    TypeReference,
    ext::IdentExt,
    parse_quote,
    visit_mut::{self, VisitMut},
};

/// The expression without its parentheses, or the invisible ones around a `macro_rules!` fragment.
pub fn bare(expression: &Expr) -> &Expr {
    match expression {
        Expr::Paren(syn::ExprParen { expr, .. }) | Expr::Group(syn::ExprGroup { expr, .. }) => {
            bare(expr)
        }
        _ => expression,
    }
}

/// The last name of a path, without `r#`.
pub fn last_name(path: &Path) -> String {
    path.segments
        .last()
        .map(|last| last.ident.unraw().to_string())
        .unwrap_or_default()
}

/// The name or the position of a field, without `r#`.
pub fn member_name(member: &Member) -> String {
    match member {
        Member::Named(name) => name.unraw().to_string(),
        Member::Unnamed(index) => index.index.to_string(),
    }
}

/// The name of a type that is nothing but a name.
pub fn plain_name(ty: &Type) -> Option<&Ident> {
    match ty {
        Type::Path(path) if path.qself.is_none() => path.path.get_ident(),
        Type::Group(group) => plain_name(&group.elem),
        _ => None,
    }
}

/// The name of a generic parameter.
pub fn name_of(parameter: &GenericParam) -> &Ident {
    match parameter {
        GenericParam::Type(parameter) => &parameter.ident,
        GenericParam::Const(parameter) => &parameter.ident,
        GenericParam::Lifetime(parameter) => &parameter.lifetime.ident,
    }
}

/// The result type, spelled so that it can be a generic argument: `!` becomes `Infallible`.
pub fn result_type(signature: &Signature) -> Type {
    match &signature.output {
        ReturnType::Default => parse_quote!(()),
        ReturnType::Type(_, ty) if matches!(**ty, Type::Never(_)) => {
            parse_quote!(::core::convert::Infallible)
        }
        ReturnType::Type(_, ty) => (**ty).clone(),
    }
}

/// All identifiers in the tokens, at any depth.
pub fn identifiers(tokens: TokenStream) -> Vec<Ident> {
    let inner = tokens.into_iter().flat_map(|token| match token {
        TokenTree::Ident(name) => vec![name],
        TokenTree::Group(group) => identifiers(group.stream()),
        _ => Vec::new(),
    });
    inner.collect()
}

/// Whether the name occurs in the tokens.
pub fn mentions(tokens: &impl ToTokens, name: &Ident) -> bool {
    let mut tokens = tokens.to_token_stream().into_iter();
    tokens.any(|token| match token {
        TokenTree::Group(group) => mentions(&group.stream(), name),
        TokenTree::Ident(found) => found == *name,
        _ => false,
    })
}

/// Whether the type names a type or const parameter.
pub fn is_generic(ty: &Type, generics: &Generics) -> bool {
    let types = generics.type_params().map(|parameter| &parameter.ident);
    let constants = generics.const_params().map(|parameter| &parameter.ident);
    types.chain(constants).any(|name| mentions(ty, name))
}

/// The type with each lifetime other than `'static` replaced by this one.
pub fn with_lifetime(ty: &Type, name: &str) -> Type {
    let mut ty = ty.clone();
    Lifetimes(name).visit_type_mut(&mut ty);
    ty
}

/// Gives each lifetime other than `'static`, elided ones too, this name.
pub struct Lifetimes<'a>(pub &'a str);

impl VisitMut for Lifetimes<'_> {
    fn visit_lifetime_mut(&mut self, lifetime: &mut Lifetime) {
        if lifetime.ident != "static" {
            *lifetime = Lifetime::new(self.0, lifetime.span());
        }
    }

    fn visit_type_reference_mut(&mut self, reference: &mut TypeReference) {
        reference.lifetime.get_or_insert_with(|| parse_quote!('_));
        visit_mut::visit_type_reference_mut(self, reference);
    }
}
