//! Tells which macro expansion a token comes from.

use proc_macro2::Span;

/// The macro expansion that a token comes from. Two names that `macro_rules!` keeps apart differ
/// in this alone, and stable Rust shows it only in a span's debug text, as `#n bytes(..)`.
pub fn expansion(span: Span) -> Option<String> {
    format!("{span:?}")
        .split(' ')
        .next()
        .filter(|word| word.starts_with('#'))
        .map(Into::into)
}

pub fn is_from_macro(span: Span) -> bool {
    expansion(span).is_some_and(|expansion| expansion != "#0")
}
