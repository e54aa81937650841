//! Guesses what a name is from its spelling. rustc confirms each guess.
//!
//! No single syntax reaches the probes of both a module's function and a type's, so `a::f` needs a
//! guess about `a`. A lower-case type and a capitalised generic function would mislead it. So each
//! has a *marker*: an attribute macro of the same name, which every `use` of the item imports too.

use crate::paths::private;
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use syn::{Visibility, ext::IdentExt};

const PRIMITIVES: &[&str] = &[
    "bool", "char", "u8", "u16", "u32", "u64", "usize", "i8", "i16", "i32", "i64", "isize", "f32",
    "f64",
];

pub fn is_primitive(name: &Ident) -> bool {
    PRIMITIVES.contains(&&*name.unraw().to_string())
}

/// As types and variants are by convention.
pub fn is_capitalised(name: &Ident) -> bool {
    name.unraw()
        .to_string()
        .trim_start_matches('_')
        .starts_with(char::is_uppercase)
}

/// As functions and locals are.
pub fn is_snake_case(name: &Ident) -> bool {
    !name.unraw().to_string().contains(char::is_uppercase)
}

/// As constants are. One letter, or one with digits, is as often a function from a specification.
pub fn is_in_capitals(name: &Ident) -> bool {
    let name = name.unraw().to_string();
    !name.contains(char::is_lowercase) && name.matches(char::is_uppercase).count() > 1
}

/// The marker of an item whose name breaks Rust's naming conventions.
pub fn marker(visibility: &Visibility, name: &Ident) -> TokenStream {
    let private = private();
    quote!(#[doc(hidden)] #[allow(unused_imports, unreachable_pub)] #visibility use #private::unusual_name as #name;)
}

/// The marker of a type, if it needs one.
pub fn type_marker(visibility: &Visibility, name: &Ident) -> Option<TokenStream> {
    (!is_capitalised(name)).then(|| marker(visibility, name))
}

/// A question to rustc: does this path have a marker? Its answer is the macro `chooser`, which
/// takes two blocks and gives the second if so.
pub struct Question {
    pub path: TokenStream,
    pub chooser: Ident,
}

/// Wraps the statements in a block that defines each question's `chooser`.
pub fn answered(questions: &[Question], statements: TokenStream) -> TokenStream {
    if questions.is_empty() {
        return quote!({ #statements });
    }
    let private = private();
    let (paths, choosers): (Vec<_>, Vec<_>) = questions
        .iter()
        .map(|question| (&question.path, &question.chooser))
        .unzip();
    let markers: Vec<_> = choosers
        .iter()
        .map(|chooser| format_ident!("{chooser}_marker"))
        .collect();
    quote!({
        #(use #private::usual_name as #markers;)*
        {
            #(use #paths as #markers;)*
            // A nested block avoids a cycle: rustc resolves an import only after expanding the
            // macros of its block, and these macros need the import.
            {
                #(#[#markers(#choosers)] const _: () = ();)*
                #statements
            }
        }
    })
}

/// What a marker, or its fallback, expands to.
pub fn answer(chooser: TokenStream, is_marked: bool) -> TokenStream {
    let private = private();
    let guess = format_ident!("{}_guess", if is_marked { "second" } else { "first" });
    quote!(use #private::#guess as #chooser;)
}

/// An item that does not compile unless `path` is the macro or the derive of std called `name`.
pub fn confirm_std_macro(path: &syn::Path, name: &Ident) -> TokenStream {
    let (private, span) = (private(), name.span());
    let kind = if is_capitalised(name) {
        "derive"
    } else {
        "macro"
    };
    let alias = format_ident!("kernels_know_only_the_std_{kind}_of_this_name", span = span);
    quote!(#[allow(unused_imports, clippy::all, clippy::pedantic)] const _: () = {
        use #path as #alias;
        { use #private::shadow::std_names::#name::*; use #alias as _; }
    };)
}
