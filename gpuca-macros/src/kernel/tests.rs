//! What the attribute expands to, without the description of the body.

use quote::quote;
use syn::{Expr, Item, Stmt};

fn expansion(options: proc_macro2::TokenStream, function: proc_macro2::TokenStream) -> String {
    let mut file: syn::File = syn::parse2(super::expand(options, function)).unwrap();
    for item in &mut file.items {
        if let Item::Const(hidden) = item
            && let Expr::Block(scope) = &mut *hidden.expr
        {
            scope
                .block
                .stmts
                .retain(|statement| !matches!(statement, Stmt::Item(Item::Fn(_))));
        }
    }
    prettyplease::unparse(&file).replace("::gpuca::__private::", "")
}

#[test]
fn a_default_kernel() {
    let function = quote! {
        fn saxpy(a: f32, x: &[f32], y: Items<f32>) {
            for (i, y) in y {
                *y += a * x[i];
            }
        }
    };
    insta::assert_snapshot!(expansion(quote!(Saxpy, default_kernel), function));
}

#[test]
fn a_tuned_variant() {
    let options = quote!(Rows, clear, max_threads = W, instances = [64], tuned = [sm_90: 256]);
    let function = quote! {
        fn clear<const W: usize>(block: &mut Block<[u32; W]>, #[specialize] len: usize, rows: Tiles<u32>) {
            for i in block.range(0..len) {
                rows.of(block)[i] = 0;
            }
        }
    };
    insta::assert_snapshot!(expansion(options, function));
}
