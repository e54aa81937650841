//! What the attribute expands to: the function, its companion, its outline and its shadow.

use crate::depth::{MAX_DEPTH, on_deep_stack};
use quote::quote;

#[test]
fn a_free_function() {
    let function = "pub fn weigh(values: &[f32], i: usize) -> f32 {
        let weight = 0.5;
        if i < values.len() {
            return values[i] * weight;
        }
        fallback(weight)
    }";
    let expansion = super::expand(quote!(), function.parse().unwrap());
    let text = prettyplease::unparse(&syn::parse2(expansion).unwrap());
    insta::assert_snapshot!(text.replace("::gpuca::__private::", ""));
}

#[test]
fn too_long_a_chain_is_refused() {
    let terms = vec![quote!(x); MAX_DEPTH + 1];
    let function = quote!(fn sum(x: u32) -> u32 { #(#terms)+* });
    let expansion = on_deep_stack(|| super::expand(quote!(), function).to_string());
    assert!(expansion.contains("more than 2048 deep"));
}
