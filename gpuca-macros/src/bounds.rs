//! The bounds that generic device code needs beyond the author's.
//!
//! Without specialisation, generic code can use only what its bounds promise. So each type
//! parameter gains `Typed`, and each bound on a trait of std gains that trait's device twin.

use crate::{paths::private, syntax::plain_name};
use proc_macro2::Ident;
use quote::format_ident;
use syn::{
    GenericArgument, Generics, Path, PathArguments, Token, TypeParamBound, WherePredicate,
    parse_quote, punctuated::Punctuated,
};

type Bounds = Punctuated<TypeParamBound, Token![+]>;

/// The traits behind operators. Their twins also tell the operator's slot what to call.
pub const OPERATOR_TRAITS: &[&str] = &[
    "Add",
    "Sub",
    "Mul",
    "Div",
    "Rem",
    "BitAnd",
    "BitOr",
    "BitXor",
    "Shl",
    "Shr",
    "AddAssign",
    "SubAssign",
    "MulAssign",
    "DivAssign",
    "RemAssign",
    "BitAndAssign",
    "BitOrAssign",
    "BitXorAssign",
    "ShlAssign",
    "ShrAssign",
    "Neg",
    "Not",
    "PartialEq",
    "PartialOrd",
    "Index",
    "IndexMut",
];

/// Whether a method of that name, with that many arguments after `self`, may be an operator's
/// whose trait is not in the prelude.
pub fn is_operator_method(name: &str, arguments: usize) -> bool {
    let binary = [
        "add", "sub", "mul", "div", "rem", "bitand", "bitor", "bitxor", "shl", "shr",
    ];
    match arguments {
        0 => name == "neg" || name == "not",
        1 => binary.contains(&name.strip_suffix("_assign").unwrap_or(name)),
        _ => false,
    }
}

const OTHER_TRAITS: &[&str] = &[
    "Ord",
    "Clone",
    "Default",
    "From",
    "Into",
    "TryFrom",
    "TryInto",
    "Iterator",
    "DoubleEndedIterator",
    "ExactSizeIterator",
    "IntoIterator",
];

/// The twin of a trait of std, with the same type arguments.
pub fn twin_trait(path: &Path) -> Option<Path> {
    let last = path.segments.last()?;
    let name = last.ident.to_string();
    if !OPERATOR_TRAITS.contains(&&*name) && !OTHER_TRAITS.contains(&&*name) {
        return None;
    }
    let types = match &last.arguments {
        PathArguments::AngleBracketed(list) => list.args.iter().collect(),
        _ => Vec::new(),
    };
    let types = types
        .into_iter()
        .filter(|argument| matches!(argument, GenericArgument::Type(_)));
    let (private, name) = (private(), format_ident!("{name}", span = last.ident.span()));
    Some(parse_quote!(#private::twin::#name<#(#types),*>))
}

fn trait_name(bound: &TypeParamBound) -> Option<&Ident> {
    match bound {
        TypeParamBound::Trait(bound) => Some(&bound.path.segments.last()?.ident),
        _ => None,
    }
}

const CLOSURE_TRAITS: &[&str] = &["Fn", "FnMut", "FnOnce"];

fn has_any(bounds: &Bounds, traits: &[&str]) -> bool {
    let mut names = bounds.iter().filter_map(trait_name);
    names.any(|name| traits.iter().any(|wanted| name == wanted))
}

/// Whether the bounds are those of a closure.
pub fn is_callable(bounds: &Bounds) -> bool {
    has_any(bounds, CLOSURE_TRAITS)
}

/// The type parameters that stand for closures. Those cannot implement `Typed`.
pub fn closure_parameters(generics: &Generics) -> Vec<Ident> {
    bounded_by(generics, CLOSURE_TRAITS)
}

/// The type parameters with a bound on one of the traits.
fn bounded_by(generics: &Generics, traits: &[&str]) -> Vec<Ident> {
    let inline = generics
        .type_params()
        .filter(|parameter| has_any(&parameter.bounds, traits));
    let mut names: Vec<Ident> = inline.map(|parameter| parameter.ident.clone()).collect();
    for predicate in generics
        .where_clause
        .iter()
        .flat_map(|clause| &clause.predicates)
    {
        if let WherePredicate::Type(predicate) = predicate
            && has_any(&predicate.bounds, traits)
            && let Some(name) = plain_name(&predicate.bounded_ty)
        {
            names.push(name.clone());
        }
    }
    names
}

/// The generic parameters that a body can name.
#[derive(Clone, Default)]
pub struct GenericNames {
    /// Types and constants.
    pub all: Vec<Ident>,
    pub closures: Vec<Ident>,
    /// The closures that are only `FnOnce`, unless a supertrait says more.
    pub once: Vec<Ident>,
    repeatable: Vec<Ident>,
    /// Whether any type is generic, `Self` included, or a `where` clause may make an associated
    /// type opaque.
    pub has_types: bool,
}

impl GenericNames {
    /// Adds those of a function, an `impl` or a trait.
    pub fn add(&mut self, generics: &Generics) {
        let types = generics.type_params().map(|parameter| &parameter.ident);
        let constants = generics.const_params().map(|parameter| &parameter.ident);
        self.all.extend(types.chain(constants).cloned());
        self.has_types |=
            generics.type_params().next().is_some() || generics.where_clause.is_some();
        self.once.extend(bounded_by(generics, &["FnOnce"]));
        self.repeatable
            .extend(bounded_by(generics, &["Fn", "FnMut"]));
        self.once.retain(|name| !self.repeatable.contains(name));
        self.closures.extend(closure_parameters(generics));
    }
}

/// Adds the twin of each trait of std among the bounds.
pub fn add_twins(bounds: &mut Bounds) {
    let twins: Vec<TypeParamBound> = bounds
        .iter()
        .filter_map(|bound| match bound {
            TypeParamBound::Trait(bound) if trait_name_is(bound, "Eq") => {
                let twin = twin_trait(&parse_quote!(PartialEq))?;
                Some(parse_quote!(#twin))
            }
            TypeParamBound::Trait(bound) => {
                let (lifetimes, twin) = (&bound.lifetimes, twin_trait(&bound.path)?);
                Some(parse_quote!(#lifetimes #twin))
            }
            _ => None,
        })
        .collect();
    bounds.extend(twins);
}

fn trait_name_is(bound: &syn::TraitBound, name: &str) -> bool {
    bound
        .path
        .segments
        .last()
        .is_some_and(|last| last.ident == name)
}

/// Makes the bounds of a type, which is no closure, enough for device code.
pub fn add_device_bounds(bounds: &mut Bounds) {
    let private = private();
    add_twins(bounds);
    bounds.push(parse_quote!(#private::Typed));
}

/// The generics with all the bounds that device code needs.
pub fn device_generics(generics: &Generics) -> Generics {
    let closures = closure_parameters(generics);
    let mut generics = generics.clone();
    for parameter in generics.type_params_mut() {
        if !closures.contains(&parameter.ident) {
            add_device_bounds(&mut parameter.bounds);
        }
    }
    for predicate in generics
        .where_clause
        .iter_mut()
        .flat_map(|clause| &mut clause.predicates)
    {
        if let WherePredicate::Type(predicate) = predicate {
            add_twins(&mut predicate.bounds);
        }
    }
    generics
}
