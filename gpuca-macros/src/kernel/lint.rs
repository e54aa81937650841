//! Warns of a kernel that is written as in CUDA, for one element a thread, and names no width.
//!
//! The CPU runs such a kernel with one thread a block, and most elements would be left out.

use super::parse::Options;
use proc_macro2::{Span, TokenStream};
use quote::quote_spanned;
use syn::{
    BinOp, Expr, ExprBinary, ExprMethodCall, FnArg, ItemFn, Pat,
    visit::{self, Visit},
};

const WARNING: &str = "this kernel gives each thread one index, but has any width, and the CPU \
    then runs one thread a block: add `threads = N`, or loop over `Items`, `block.range(…)` or \
    `block.grid_range(…)`. If every width gives the same result, say so with `max_threads = N`";

/// Code that draws the warning, if it is due. On stable Rust a macro can warn only of deprecation.
pub fn width_warning(function: &ItemFn, options: &Options) -> Option<TokenStream> {
    if options.threads.is_some() || options.max_threads.is_some() {
        return None;
    }
    let FnArg::Typed(first) = function.sig.inputs.first()? else {
        return None;
    };
    let Pat::Ident(block) = &*first.pat else {
        return None;
    };
    let mut uses = Uses {
        block: &block.ident,
        index: None,
        may_stride: false,
    };
    uses.visit_block(&function.block);
    let span = uses.index.filter(|_| !uses.may_stride)?;
    Some(quote_spanned! {span=>
        const _: () = {
            #[deprecated(note = #WARNING)]
            const WIDTH_IS_OPEN: () = ();
            WIDTH_IS_OPEN
        };
    })
}

struct Uses<'a> {
    block: &'a syn::Ident,
    /// Where the thread's index is first used as a number.
    index: Option<Span>,
    /// Whether the body has a loop that could share out work by hand.
    may_stride: bool,
}

impl Uses<'_> {
    fn is_index(&self, call: &ExprMethodCall) -> bool {
        let name = call.method.to_string();
        name.trim_end_matches("_3d") == "thread_index"
            && matches!(&*call.receiver, Expr::Path(path) if path.path.is_ident(self.block))
    }
}

impl Visit<'_> for Uses<'_> {
    fn visit_expr(&mut self, expression: &Expr) {
        match expression {
            // `block.thread_index() == 0` picks one thread at any width.
            Expr::Binary(ExprBinary {
                left,
                op: BinOp::Eq(_) | BinOp::Ne(_),
                right,
                ..
            }) if [left, right]
                .iter()
                .any(|side| matches!(&***side, Expr::MethodCall(call) if self.is_index(call))) =>
            {
                return;
            }
            Expr::MethodCall(call) if self.is_index(call) => {
                self.index.get_or_insert(call.method.span());
            }
            Expr::MethodCall(call) if call.method == "step_by" => self.may_stride = true,
            Expr::While(_) | Expr::Loop(_) => self.may_stride = true,
            _ => {}
        }
        visit::visit_expr(self, expression);
    }
}
