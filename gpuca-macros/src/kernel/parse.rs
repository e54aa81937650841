//! Reads the attribute's options.

use crate::errors::Errors;
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};
use syn::{
    Expr, GenericParam, Generics, Path, Token, Type, bracketed,
    ext::IdentExt,
    parenthesized,
    parse::{ParseStream, Parser},
    token,
};

const USAGE: &str =
    "expected `#[gpuca_kernel(Class, default_kernel)]` or `#[gpuca_kernel(Class, variant_name)]`";

/// What the attribute says. An option comes with its name, for errors to point at.
pub struct Options {
    pub class: Path,
    pub variant: Ident,
    pub threads: Option<(Ident, Vec<Expr>)>,
    pub max_threads: Option<(Ident, Expr)>,
    pub any_width: Option<Ident>,
    pub min_blocks: Option<(Ident, Expr)>,
    pub fast_math: bool,
    /// Each is a list of generic arguments. Those that `tuned` names are among them.
    pub instances: Vec<TokenStream>,
    /// Architectures with their instances.
    pub tuned: Vec<(Ident, TokenStream)>,
}

impl Options {
    /// The name of the variant's constant in its class.
    pub fn constant(&self) -> Ident {
        let name = self.variant.unraw().to_string().to_uppercase();
        Ident::new(&name, self.variant.span())
    }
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
            any_width: None,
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
        "any_width" => options.any_width = Some(name),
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
            let known = "`threads`, `max_threads`, `any_width`, `min_blocks`, `fast_math`, \
                `instances` and `tuned`";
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
