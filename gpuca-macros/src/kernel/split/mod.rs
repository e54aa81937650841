//! The split variant of a kernel: for the CPU, it is cut at its barriers into loops over the
//! threads. `collectives` first turns those into barriers too.
//!
//! The code between two barriers becomes a *phase*, a plain loop over the block's threads, which
//! LLVM can vectorise. A loop or an `if` that holds a barrier runs once for the whole block, so its
//! condition must be *uniform*: the same in all threads. No thread can then miss a barrier. Each
//! phase starts by declaring again the variables that it uses:
//!
//! | A variable that | Is |
//! |---|---|
//! | follows cheaply from indices and arguments, and never changes | computed again |
//! | a uniform condition depends on | stored once for the block |
//! | is anything else | stored in an array, with an element for each thread |
//!
//! A kernel falls back to one fiber for each thread, with a reason for `list` and no error, if any
//! of these says so:
//!
//! 1. This macro, for code that it cannot show to be safe to split.
//! 2. rustc, unless every stored variable is small and a `DeviceType`, and so `Copy` and free of
//!    borrows. Otherwise the variant is put behind a call that never returns, where it is not
//!    borrow-checked.
//! 3. The executor, if the IR shows a print, a barrier or a collective inside a phase, or a method
//!    of the author's that may hide one of `Block`'s.

mod collectives;
mod mentions;
mod open_width;
mod prepare;
mod statements;
mod variables;

pub use open_width::is_worth_splitting;

use super::{
    expand::{next_parameter, shared_type},
    parameters,
};
use crate::{
    errors::Errors,
    function::{lint_attributes, silence},
    parameter_kind::Kind,
    paths::private,
};
use mentions::{BLOCK_WIDE, LENGTHS, THREAD_PLACE};
use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;
use syn::{FnArg, ItemFn, Pat, Type};
use variables::{Findings, Variables, is_copy};

/// The method `loops` of the kernel's instance.
pub fn split_at_barriers(mut function: ItemFn) -> TokenStream {
    let private = private();
    let body = loops(&mut function).unwrap_or_else(|why| quote!(::core::result::Result::Err(#why)));
    let mut body: syn::Block = syn::parse_quote!({ #body });
    crate::portable::function(&function.sig, &mut body);
    let (silence, lints) = (silence(), lint_attributes(&function.attrs));
    quote! {
        #silence
        #(#lints)*
        fn loops() -> #private::loops::Split #body
    }
}

/// The error is why the kernel cannot be split, as a clause.
type Outcome<T> = Result<T, &'static str>;

fn require(condition: bool, otherwise: &'static str) -> Outcome<()> {
    condition.then_some(()).ok_or(otherwise)
}

/// A local that the author's names cannot collide with.
fn hidden(name: impl std::fmt::Display) -> Ident {
    Ident::new(&format!("__{name}"), Span::mixed_site())
}

fn loops(function: &mut ItemFn) -> Outcome<TokenStream> {
    let mut parameters = parameters::parse(&mut function.sig, &mut Errors::default());
    prepare::function(function, &mut parameters)?;
    let block = match (&parameters.block, function.sig.inputs.first()) {
        (Some(_), Some(FnArg::Typed(input))) => Some(input),
        _ => None,
    };
    let collectives = match block.map(|block| (&*block.pat, &*block.ty)) {
        Some((Pat::Ident(name), Type::Reference(ty))) if ty.mutability.is_some() => {
            collectives::rewrite(&mut function.block, &name.ident)?
        }
        _ => Default::default(),
    };

    // Whether a variable must be uniform or stored shows only at its later uses, so iterate to a
    // fixed point.
    let mut findings = Findings::default();
    let (variables, body) = loop {
        let mut variables = Variables::new(block, &parameters.arguments, findings.clone())?;
        let body = statements::body(&function.block, &mut variables)?;
        if variables.findings == findings {
            break (variables, body);
        }
        findings = variables.findings;
    };

    let private = private();
    let [threads, thread, arguments, rest, start, verdict] =
        ["threads", "thread", "arguments", "rest", "start", "verdict"].map(hidden);
    let values = parameters.arguments.iter().enumerate();
    let values = values.map(|(index, parameter)| {
        let (name, value) = (
            variables::argument(index),
            next_parameter(parameter, &rest, &thread),
        );
        if is_copy(parameter.kind) || parameter.kind == Kind::Tiles {
            return quote!(let #name = unsafe { #value };);
        }
        // The value is built once here, only to move the cursor past its arguments.
        quote! {
            let #start = #rest.0;
            let _ = unsafe { #value };
            let #name = #private::loops::maker(#[inline(always)] move |#thread| {
                let #rest = &mut #private::Arguments(#start);
                unsafe { #value }
            });
        }
    });
    let shared = shared_type(&parameters);
    let (storage, kept) = (variables.storage(), variables.kept_types());
    let methods = [BLOCK_WIDE, THREAD_PLACE, LENGTHS, &["sync"]].concat();
    let (rewritten, exchanges) = (&collectives.methods, &collectives.exchanges);
    Ok(quote! {
        use #private::loops::Unfit as _;
        #private::loops::of::<#shared, _>(
            &[#(#methods,)* #(#rewritten),*],
            || Self::WIDTH,
            #[inline(always)]
            |#threads, #arguments, #verdict| {
                #private::loops::proceed(#verdict);
                let (#thread, #rest) = (#private::loops::Threads::running(#threads), &mut #private::Arguments(#arguments));
                #(#values)*
                #storage
                #(let mut #exchanges = #private::loops::Exchange::new(#threads);)*
                { #body }
                #kept.judge(#verdict);
            },
        )
    })
}
