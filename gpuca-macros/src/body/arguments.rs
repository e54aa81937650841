//! The arguments of calls. The shadow's context and impls are not quite the author's, so it could
//! coerce one otherwise, and then call another instance. The witness tells the host's type.

use super::{
    Shadow, Slot, Translator,
    survey::{Survey, bare},
};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote_spanned};
use syn::Expr;

pub struct Argument {
    pub shadow: Shadow,
    /// Unless it is certain not to be coerced.
    check: Option<(Slot, Ident)>,
}

impl Argument {
    /// The value, which must have the type that the callee takes.
    pub fn passed(&self, value: impl ToTokens, span: Span) -> TokenStream {
        match &self.check {
            Some((slot, link)) => quote_spanned!(span=> __g::passed(#slot, #link, #value)),
            None => value.into_token_stream(),
        }
    }

    pub fn in_call(&self, span: Span) -> TokenStream {
        self.passed(&self.shadow, span)
    }
}

impl Translator<'_> {
    /// `ARGUMENT (passed #n)?`, for each.
    pub(super) fn arguments<'e>(
        &mut self,
        list: impl IntoIterator<Item = &'e Expr>,
    ) -> Vec<Argument> {
        list.into_iter().map(|one| self.argument(one)).collect()
    }

    fn argument(&mut self, argument: &Expr) -> Argument {
        let shadow = self.expression(argument);
        let is_checked = match bare(argument) {
            _ if shadow.primitive || self.is_trusted => false,
            Expr::Range(_) | Expr::Struct(_) => false,
            Expr::MethodCall(_) => true,
            // A closure would lose its expected signature on the way.
            other => !Survey::of_expression(other).has_closures,
        };
        let check = is_checked.then(|| {
            let link = self.link();
            self.witness.add_argument(argument, &link);
            (self.node("passed", Self::noted_slot), link)
        });
        Argument { shadow, check }
    }
}
