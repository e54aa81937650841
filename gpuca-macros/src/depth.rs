//! Lets the macros recurse as deeply as a body may nest, and refuses one that nests more.

use corosensei::stack::DefaultStack;
use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::{
    Expr,
    visit::{self, Visit},
};

/// Each operator, method call and `else if` of a chain is one level.
pub const MAX_DEPTH: usize = 2048;

/// Cargo does not optimise macros, so a level takes tens of kilobytes. Only the pages that are
/// touched take memory.
const STACK_BYTES: usize = 512 << 20;

/// Generated code nests each call or operator of a chain in brackets, and rustc's parser overflows
/// its stack at a few hundred levels. So one level in this many is [`parsed_later`].
pub const PARSED_AT_ONCE: usize = 32;

/// The same expression in a macro, whose argument rustc parses on its own.
pub fn parsed_later(expression: TokenStream) -> TokenStream {
    let private = crate::paths::private();
    quote!(#private::expression!(#expression))
}

/// Runs `expand` on a large stack. Tokens are not `Send`, so this switches stacks, not threads.
pub fn on_deep_stack<T>(expand: impl FnOnce() -> T) -> T {
    let stack = DefaultStack::new(STACK_BYTES);
    corosensei::on_stack(stack.expect("there is address space for a stack"), expand)
}

/// An error if the code that `visit` walks is nested too deeply.
pub fn refusal(visit: impl FnOnce(&mut DepthCounter)) -> Option<syn::Error> {
    let mut counter = DepthCounter::default();
    visit(&mut counter);
    let message = format!(
        "an expression here is more than {MAX_DEPTH} deep, counting each operator, method call \
         and `else if` of a chain: split it with `let`, or use `match`"
    );
    (counter.is_too_deep).then(|| syn::Error::new(Span::call_site(), message))
}

#[derive(Default)]
pub struct DepthCounter {
    depth: usize,
    is_too_deep: bool,
}

impl Visit<'_> for DepthCounter {
    fn visit_expr(&mut self, expression: &Expr) {
        self.depth += 1;
        self.is_too_deep |= self.depth > MAX_DEPTH;
        if !self.is_too_deep {
            visit::visit_expr(self, expression);
        }
        self.depth -= 1;
    }
}
