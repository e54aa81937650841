//! Guesses whether splitting a kernel of open width is worth its compile time.
//!
//! Most such kernels run as one thread, which only the lowering knows. A wrong guess changes no
//! result.

use super::{collectives::is_collective, mentions::THREAD_PLACE};
use crate::syntax::bare;
use syn::{
    BinOp, Expr, ExprBinary, ExprMethodCall,
    visit::{self, Visit},
};

/// Whether the body has a barrier or a collective of its own, and seems to need all its threads.
pub fn is_worth_splitting(body: &syn::Block) -> bool {
    let mut survey = Survey::default();
    survey.visit_block(body);
    survey.meets && survey.tells_threads_apart
}

#[derive(Default)]
struct Survey {
    meets: bool,
    tells_threads_apart: bool,
}

impl Visit<'_> for Survey {
    fn visit_expr_method_call(&mut self, call: &ExprMethodCall) {
        let name = call.method.to_string();
        self.meets |= name == "sync" || is_collective(call);
        self.tells_threads_apart |= THREAD_PLACE.contains(&&*name) || name.starts_with("warp_");
        visit::visit_expr_method_call(self, call);
    }

    fn visit_expr_binary(&mut self, test: &ExprBinary) {
        // Any width allows `thread_index() == 0`.
        let picks_one = matches!((bare(&test.left), test.op, bare(&test.right)),
            (Expr::MethodCall(call), BinOp::Eq(_), Expr::Lit(_)) if call.method == "thread_index");
        if !picks_one {
            visit::visit_expr_binary(self, test);
        }
    }
}
