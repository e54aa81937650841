//! What a kernel's signature and options must not be.

use super::{parameters::Parameters, parse::Options};
use crate::{errors::Errors, syntax::is_generic};
use proc_macro2::Ident;
use syn::{Expr, Generics, ItemFn, Lit, ReturnType, Type};

pub fn function(function: &ItemFn, errors: &mut Errors) {
    let signature = &function.sig;
    // Only unsafe code may call such a function, and the generated entry point is unsafe code.
    if let Some(attribute) = function
        .attrs
        .iter()
        .find(|attribute| attribute.path().is_ident("target_feature"))
    {
        errors.add(
            attribute,
            "the CPU back end chooses a kernel's instructions itself: remove this",
        );
    }
    if let Some(word) = signature.asyncness {
        errors.add(
            word,
            "a kernel cannot be `async`; its launch is asynchronous anyway",
        );
    }
    if let Some(word) = signature.unsafety {
        errors.add(
            word,
            "launching is safe, so a kernel cannot be `unsafe`: use an `unsafe` block inside it",
        );
    }
    if let Some(abi) = &signature.abi {
        errors.add(abi, "a kernel is a plain Rust function: remove `extern`");
    }
    if let ReturnType::Type(_, ty) = &signature.output
        && !matches!(&**ty, Type::Tuple(tuple) if tuple.elems.is_empty())
    {
        errors.add(
            ty,
            "a kernel returns nothing: write its results through `Items`, `Tiles` or `Scatter`",
        );
    }
}

pub fn options(
    options: &Options,
    parameters: &Parameters,
    generics: &Generics,
    errors: &mut Errors,
) {
    if let Some((name, axes)) = &options.threads {
        if !(1..=3).contains(&axes.len()) {
            errors.add(name, "a block has one, two or three dimensions");
        }
        check_thread_count(name, axes, errors);
    }
    if let Some((name, count)) = &options.max_threads {
        if options.threads.is_some() {
            errors.add(
                name,
                "`threads` fixes the width and `max_threads` leaves it open: keep one of them",
            );
        }
        if matches!(count, Expr::Tuple(_) | Expr::Array(_)) {
            errors.add(count, "a block of any width has one dimension");
        }
        check_thread_count(name, std::slice::from_ref(count), errors);
    }
    if let (Some(name), Some(_)) = (&options.any_width, &options.threads) {
        errors.add(
            name,
            "`threads` fixes the width and `any_width` leaves it open: keep one of them",
        );
    }
    if let Some((name, count)) = &options.min_blocks
        && literal(count) == Some(0)
    {
        errors.add(name, "`min_blocks` is at least 1");
    }
    for (position, (architecture, _)) in options.tuned.iter().enumerate() {
        if options.tuned[..position]
            .iter()
            .any(|(earlier, _)| earlier == architecture)
        {
            errors.add(architecture, format!("`{architecture}` is tuned twice"));
        }
    }
    if let Some((architecture, _)) = options.tuned.first()
        && !is_tunable(parameters, generics)
    {
        errors.add(
            architecture,
            "tuned instances must all take the same arguments: the kernel may have only const \
             parameters, and only its block's type and its body may name them",
        );
    }
}

/// Counts that are not literals are checked when rustc evaluates them.
fn check_thread_count(name: &Ident, axes: &[Expr], errors: &mut Errors) {
    let threads = axes.iter().try_fold(1_u64, |threads, axis| {
        Some(threads.saturating_mul(literal(axis)?))
    });
    if let Some(threads) = threads.filter(|threads| !(1..=1024).contains(threads)) {
        errors.add(
            name,
            format!("a block has 1 to 1024 threads, not {threads}"),
        );
    }
}

fn literal(count: &Expr) -> Option<u64> {
    match count {
        Expr::Lit(syn::ExprLit {
            lit: Lit::Int(count),
            ..
        }) => count.base10_parse().ok(),
        _ => None,
    }
}

/// Whether one typed interface fits all instances.
pub fn is_tunable(parameters: &Parameters, generics: &Generics) -> bool {
    generics.type_params().next().is_none()
        && !parameters
            .arguments
            .iter()
            .any(|argument| is_generic(&argument.element, generics))
}
