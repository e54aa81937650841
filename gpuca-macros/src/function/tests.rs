//! What the attribute expands to: the function, its companion, its outline and its shadow.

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
