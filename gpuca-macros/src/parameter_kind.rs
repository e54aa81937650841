//! Classifies the type of a kernel's parameter, or of a field in a struct of buffers. It sees only
//! the spelling, so rustc checks the rest.

use crate::{
    paths::private,
    syntax::{mentions, with_lifetime},
};
use proc_macro2::Ident;
use quote::quote;
use syn::{GenericArgument, Generics, PathArguments, Type, parse_quote, visit::Visit};

const BLOCK: &str = "the block is the first parameter, as `&mut Block` or `&mut Block<Shared>`";
const STATIC: &str = "a kernel borrows its buffers only for the launch: remove `'static`";

/// How a parameter is passed. Named as in `gpuca_ir::ParameterKind`, except for the last.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Value,
    Reference,
    Slice,
    Items,
    Tiles,
    Scatter,
    /// Any other type with a lifetime: a struct of buffers or an alias, which implements `View`.
    View,
}

impl Kind {
    /// Adds what this kind asks of an element type that depends on the generics.
    pub fn require_bounds(self, element: &Type, generics: &mut Generics) {
        let private = private();
        let predicates: Vec<_> = match self {
            Self::Tiles | Self::Scatter => vec![quote!(#element: #private::Plain)],
            // A bound on the view itself would hide its associated types from rustc.
            Self::View => {
                let types = generics.type_params().map(|parameter| &parameter.ident);
                let named = types.filter(|&name| mentions(element, name));
                named.map(|ty| quote!(#ty: #private::DeviceType)).collect()
            }
            _ => vec![quote!(#element: #private::DeviceType)],
        };
        let clause = generics.make_where_clause();
        for predicate in predicates {
            clause.predicates.push(parse_quote!(#predicate));
        }
    }
}

/// `None` unless the type names a `Block`.
pub fn shared_struct(ty: &Type) -> Option<Result<Type, &'static str>> {
    let (target, is_reference) = match bare(ty) {
        Type::Reference(reference) => (bare(&reference.elem), true),
        other => (other, false),
    };
    let (_, shared) = last_name(target).filter(|(name, _)| *name == "Block")?;
    Some(match Borrows::of(ty) {
        _ if !is_reference => Err(BLOCK),
        borrows if borrows.forever => Err(STATIC),
        _ => Ok(shared.cloned().unwrap_or_else(|| parse_quote!(()))),
    })
}

/// Whether the type could be a reference to an alias of `Block`.
pub fn may_be_block(ty: &Type) -> bool {
    let Type::Reference(reference) = bare(ty) else {
        return false;
    };
    reference.mutability.is_some()
        && last_name(bare(&reference.elem)).is_some_and(|(name, _)| {
            let is_type = name.to_string().starts_with(char::is_uppercase);
            is_type && name != "Block" && name != "Vec" && buffer_kind(name).is_none()
        })
}

/// The kind and the element type of a parameter that is not the block, or of a field of one.
pub fn classify(ty: &Type) -> Result<(Kind, Type), &'static str> {
    let (ty, borrows) = (bare(ty), Borrows::of(ty));
    let (kind, element) = match (ty, last_name(ty)) {
        _ if borrows.text => {
            return Err("a kernel takes no text: pass an enum, or the bytes as `&[u8]`");
        }
        _ if borrows.forever => return Err(STATIC),
        (Type::Reference(reference), _) => classify_reference(reference)?,
        (Type::ImplTrait(_), _) => {
            return Err(
                "give the kernel a named type parameter, so that its instances can be named; in \
                 the place of a closure, pass a struct with a `#[gpuca_fn]` method",
            );
        }
        (Type::Ptr(_), _) => {
            return Err(
                "a kernel takes memory as `&[T]`, `Items<T>`, `Tiles<T>` or `Scatter<T>`, \
                 not as a pointer",
            );
        }
        (_, Some((name, Some(element)))) if let Some(kind) = buffer_kind(name) => {
            (kind, element.clone())
        }
        _ if borrows.reference => {
            return Err(
                "a value cannot hold a buffer: take `&[T]`, which may be empty, or a struct of \
                 buffers with `#[gpuca(from = &Host)]`",
            );
        }
        _ if borrows.any => return Ok((Kind::View, with_lifetime(ty, "'static"))),
        _ => (Kind::Value, ty.clone()),
    };
    match (kind, Borrows::of(&element).any) {
        (_, false) => Ok((kind, element)),
        (Kind::Reference, true) => Err("a struct of buffers is passed by value: remove the `&`"),
        _ => Err("a buffer cannot hold references: join the parts, and pass their offsets too"),
    }
}

fn classify_reference(reference: &syn::TypeReference) -> Result<(Kind, Type), &'static str> {
    let target = bare(&reference.elem);
    match (reference.mutability, target, last_name(target)) {
        (Some(_), _, Some((name, _))) if name == "Block" => Err(BLOCK),
        (_, _, Some((name, Some(_)))) if buffer_kind(name).is_some() => {
            Err("a view is passed by value: remove the `&`")
        }
        (Some(_), Type::Path(_), _) if Borrows::of(target).any => {
            Err("a struct of buffers is passed by value: remove the `&mut`")
        }
        (Some(_), ..) => Err(
            "all threads would get this `&mut` at once: take `Items<T>` for one thread to own \
             each element, `Tiles<T>` for each block to own a part, or `Scatter<T>` to write \
             anywhere",
        ),
        (None, Type::Slice(slice), _) => Ok((Kind::Slice, (*slice.elem).clone())),
        (None, ..) => Ok((Kind::Reference, target.clone())),
    }
}

fn buffer_kind(name: &Ident) -> Option<Kind> {
    [Kind::Items, Kind::Tiles, Kind::Scatter]
        .into_iter()
        .find(|kind| *name == format!("{kind:?}"))
}

fn bare(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => bare(&group.elem),
        Type::Paren(paren) => bare(&paren.elem),
        _ => ty,
    }
}

/// A path's last name and its type argument.
fn last_name(ty: &Type) -> Option<(&Ident, Option<&Type>)> {
    let Type::Path(path) = ty else { return None };
    let last = path.path.segments.last()?;
    let PathArguments::AngleBracketed(list) = &last.arguments else {
        return Some((&last.ident, None));
    };
    let element = list.args.iter().find_map(|argument| match argument {
        GenericArgument::Type(ty) => Some(ty),
        _ => None,
    });
    Some((&last.ident, element))
}

/// What the spelling of a type says that it borrows.
#[derive(Default)]
struct Borrows {
    /// It has a reference or a lifetime.
    any: bool,
    reference: bool,
    forever: bool,
    text: bool,
}

impl Borrows {
    fn of(ty: &Type) -> Self {
        let mut borrows = Self::default();
        borrows.visit_type(ty);
        borrows
    }
}

impl Visit<'_> for Borrows {
    // An array's length may be any expression, and borrows nothing.
    fn visit_expr(&mut self, _: &syn::Expr) {}

    fn visit_lifetime(&mut self, lifetime: &syn::Lifetime) {
        self.any = true;
        self.forever |= lifetime.ident == "static";
    }

    fn visit_type_reference(&mut self, reference: &syn::TypeReference) {
        (self.any, self.reference) = (true, true);
        self.text |= last_name(&reference.elem).is_some_and(|(name, _)| name == "str");
        syn::visit::visit_type_reference(self, reference);
    }
}
