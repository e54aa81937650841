//! Reads the attribute's options and the function's parameters.

use crate::errors::Errors;
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};
use syn::{
    Expr, FnArg, GenericArgument, GenericParam, Generics, Pat, Path, PathArguments, Signature,
    Token, Type, bracketed,
    ext::IdentExt,
    parenthesized,
    parse::{ParseStream, Parser},
    parse_quote, token,
};

const USAGE: &str =
    "expected `#[gpuca_kernel(Class, default_kernel)]` or `#[gpuca_kernel(Class, variant_name)]`";

/// What the attribute says. An option comes with its name, for errors to point at.
pub struct Options {
    pub class: Path,
    pub variant: Ident,
    pub threads: Option<(Ident, Vec<Expr>)>,
    pub max_threads: Option<(Ident, Expr)>,
    pub min_blocks: Option<(Ident, Expr)>,
    pub fast_math: bool,
    /// Each is a list of generic arguments. Those that `tuned` names are among them.
    pub instances: Vec<TokenStream>,
    /// Architectures with their instances.
    pub tuned: Vec<(Ident, TokenStream)>,
}

/// The parameters of a kernel.
#[derive(Default)]
pub struct Parameters {
    /// The shared struct, if the kernel takes its block.
    pub block: Option<Type>,
    pub arguments: Vec<Parameter>,
}

pub struct Parameter {
    pub pattern: Pat,
    pub kind: Kind,
    /// The value's type, or the `T` of a view.
    pub element: Type,
    pub specialized: bool,
}

/// Named as in core's `ParameterKind`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Value,
    Reference,
    Slice,
    Items,
    Tiles,
    Scatter,
}

/// Gives `None` if there is no class and variant to go on with.
pub fn options(tokens: TokenStream, generics: &Generics, errors: &mut Errors) -> Option<Options> {
    let parser = |input: ParseStream| {
        let usage = |error: syn::Error| syn::Error::new(error.span(), USAGE);
        let class = input.parse().map_err(usage)?;
        input.parse::<Token![,]>().map_err(usage)?;
        let variant: Ident = input.parse().map_err(usage)?;
        if input.peek(Token![=]) || variant == "fast_math" {
            return Err(syn::Error::new(
                variant.span(),
                format!("{USAGE} before the options"),
            ));
        }
        let mut options = Options {
            class,
            variant,
            threads: None,
            max_threads: None,
            min_blocks: None,
            fast_math: false,
            instances: Vec::new(),
            tuned: Vec::new(),
        };
        let mut seen = Vec::new();
        while !input.is_empty() {
            input.parse::<Token![,]>()?;
            if input.is_empty() {
                break;
            }
            let name = Ident::parse_any(input)?;
            if seen.contains(&name) {
                errors.add(&name, format!("`{name}` is given twice"));
            }
            seen.push(name.clone());
            let fork = input.fork();
            match option(&fork, name, generics, &mut options) {
                Ok(()) => syn::parse::discouraged::Speculative::advance_to(input, &fork),
                Err(error) => {
                    errors.push(error);
                    while !input.is_empty() && !input.peek(Token![,]) {
                        input.parse::<proc_macro2::TokenTree>()?;
                    }
                }
            }
        }
        for (_, instance) in &options.tuned {
            if !options
                .instances
                .iter()
                .any(|listed| listed.to_string() == instance.to_string())
            {
                options.instances.push(instance.clone());
            }
        }
        Ok(options)
    };
    let parsed = parser.parse2(tokens);
    parsed.map_err(|error| errors.push(error)).ok()
}

fn option(
    input: ParseStream,
    name: Ident,
    generics: &Generics,
    options: &mut Options,
) -> syn::Result<()> {
    let value = || {
        input
            .parse::<Token![=]>()
            .and_then(|_| input.parse::<Expr>())
    };
    match &*name.to_string() {
        "threads" => {
            let axes = match value()? {
                Expr::Tuple(tuple) => tuple.elems.into_iter().collect(),
                Expr::Array(array) => array.elems.into_iter().collect(),
                count => vec![count],
            };
            options.threads = Some((name, axes));
        }
        "max_threads" => options.max_threads = Some((name, value()?)),
        "min_blocks" => options.min_blocks = Some((name, value()?)),
        "fast_math" => options.fast_math = true,
        "instances" => options.instances = list(input, |input| instance(input, generics))?,
        "tuned" => {
            options.tuned = list(input, |input| {
                let architecture = input.parse()?;
                input.parse::<Token![:]>()?;
                Ok((architecture, instance(input, generics)?))
            })?;
        }
        _ => {
            let known =
                "`threads`, `max_threads`, `min_blocks`, `fast_math`, `instances` and `tuned`";
            return Err(syn::Error::new(
                name.span(),
                format!("unknown option `{name}`: a kernel takes {known}"),
            ));
        }
    }
    Ok(())
}

/// `= [entry, …]`
fn list<T>(
    input: ParseStream,
    entry: impl Fn(ParseStream) -> syn::Result<T>,
) -> syn::Result<Vec<T>> {
    input.parse::<Token![=]>()?;
    let content;
    bracketed!(content in input);
    let mut entries = Vec::new();
    while !content.is_empty() {
        entries.push(entry(&content)?);
        if !content.is_empty() {
            content.parse::<Token![,]>()?;
        }
    }
    Ok(entries)
}

/// One generic argument, or a tuple of them, as it goes between angle brackets.
fn instance(input: ParseStream, generics: &Generics) -> syn::Result<TokenStream> {
    let argument = |input: ParseStream, parameter: &GenericParam| match parameter {
        GenericParam::Const(_) => input.parse().map(|value| match value {
            Expr::Lit(_) | Expr::Block(_) => quote!(#value),
            Expr::Paren(syn::ExprParen { expr, .. }) => quote!({ #expr }),
            _ => quote!({ #value }),
        }),
        _ => input.parse().map(Type::into_token_stream),
    };
    let parameters: Vec<_> = generics
        .params
        .iter()
        .filter(|p| !matches!(p, GenericParam::Lifetime(_)))
        .collect();
    let (span, count) = (input.span(), parameters.len());
    let miscount = || {
        syn::Error::new(
            span,
            format!("an instance of this kernel is a tuple of {count} generic arguments"),
        )
    };
    match parameters[..] {
        [] => return Err(syn::Error::new(span, "only a generic kernel has instances")),
        [parameter] => return argument(input, parameter),
        _ if !input.peek(token::Paren) => return Err(miscount()),
        _ => {}
    }
    let content;
    parenthesized!(content in input);
    let mut arguments = Vec::new();
    for parameter in parameters {
        if content.is_empty() {
            return Err(miscount());
        }
        arguments.push(argument(&content, parameter)?);
        if !content.is_empty() {
            content.parse::<Token![,]>()?;
        }
    }
    if content.is_empty() {
        Ok(quote!(#(#arguments),*))
    } else {
        Err(miscount())
    }
}

/// Also takes `#[specialize]` off the parameters, as rustc does not know it.
pub fn parameters(signature: &mut Signature, errors: &mut Errors) -> Parameters {
    let mut parameters = Parameters::default();
    for (position, input) in signature.inputs.iter_mut().enumerate() {
        let FnArg::Typed(input) = input else {
            errors.add(
                input,
                "a kernel is a free function; pass the value as a parameter",
            );
            continue;
        };
        let is_marker = |attribute: &mut syn::Attribute| attribute.path().is_ident("specialize");
        let marker = input.attrs.extract_if(.., is_marker).last();
        if let Some(condition) = input
            .attrs
            .iter()
            .find(|attribute| attribute.path().is_ident("cfg"))
        {
            errors.add(
                condition,
                "put `#[cfg]` on the whole kernel, not on a parameter",
            );
        }
        let class = classify(&input.ty, position).map_err(|reason| errors.add(&input.ty, reason));
        if let (Some(marker), Ok((kind, _))) = (&marker, &class)
            && *kind != Some(Kind::Value)
        {
            errors.add(
                marker,
                "only a parameter that is passed by value can be specialised",
            );
        }
        match class {
            Ok((None, shared)) => parameters.block = Some(shared),
            Ok((Some(kind), element)) => parameters.arguments.push(Parameter {
                pattern: (*input.pat).clone(),
                kind,
                element,
                specialized: marker.is_some(),
            }),
            Err(()) => {}
        }
    }
    parameters
}

/// The kind and the element type. The block has no kind, and its shared struct as the type.
fn classify(ty: &Type, position: usize) -> Result<(Option<Kind>, Type), &'static str> {
    const BLOCK: &str = "the block is the first parameter, as `&mut Block` or `&mut Block<Shared>`";
    const STATIC: &str = "a kernel borrows its buffers only for the launch: remove `'static`";
    let ty = bare(ty);
    if let Type::Reference(reference) = ty {
        let target = bare(&reference.elem);
        return match (reference.mutability, target, library_type(target)) {
            _ if reference
                .lifetime
                .as_ref()
                .is_some_and(|lifetime| lifetime.ident == "static") =>
            {
                Err(STATIC)
            }
            (Some(_), _, Some((name, shared, _))) if name == "Block" && position == 0 => {
                Ok((None, shared.cloned().unwrap_or_else(|| parse_quote!(()))))
            }
            (Some(_), _, Some((name, ..))) if name == "Block" => Err(BLOCK),
            (None, _, Some((name, ..))) if name == "Block" && position == 0 => Err(BLOCK),
            (_, _, Some((name, Some(_), _))) if view_kind(name).is_some() => {
                Err("a view is passed by value: remove the `&`")
            }
            (Some(_), ..) => Err(
                "all threads would get this `&mut` at once: take `Items<T>` for one thread to own \
                 each element, `Tiles<T>` for each block to own a part, or `Scatter<T>` to write \
                 anywhere",
            ),
            (None, Type::Slice(slice), _) => Ok((Some(Kind::Slice), (*slice.elem).clone())),
            (None, ..) => Ok((Some(Kind::Reference), target.clone())),
        };
    }
    match (ty, library_type(ty)) {
        (Type::ImplTrait(_), _) => {
            Err("give the kernel a named type parameter, so that its instances can be named")
        }
        (Type::Ptr(_), _) => Err(
            "a kernel takes memory as `&[T]`, `Items<T>`, `Tiles<T>` or `Scatter<T>`, \
             not as a pointer",
        ),
        (_, Some((name, ..))) if name == "Block" && position == 0 => Err(BLOCK),
        (_, Some((name, Some(element), is_static))) if let Some(kind) = view_kind(name) => {
            if is_static {
                Err(STATIC)
            } else {
                Ok((Some(kind), element.clone()))
            }
        }
        _ => Ok((Some(Kind::Value), ty.clone())),
    }
}

fn view_kind(name: &Ident) -> Option<Kind> {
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

/// A path's last name, its type argument, and whether it has the argument `'static`.
fn library_type(ty: &Type) -> Option<(&Ident, Option<&Type>, bool)> {
    let Type::Path(path) = ty else { return None };
    let last = path.path.segments.last()?;
    let (mut element, mut is_static) = (None, false);
    if let PathArguments::AngleBracketed(arguments) = &last.arguments {
        for argument in &arguments.args {
            match argument {
                GenericArgument::Type(ty) => element = Some(ty),
                GenericArgument::Lifetime(lifetime) => is_static = lifetime.ident == "static",
                _ => {}
            }
        }
    }
    Some((&last.ident, element, is_static))
}
