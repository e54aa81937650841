//! Names in expressions: whether one is a local, and which.

use super::{
    Shadow, Translator, hidden, hidden_at,
    scope::{Kind, Resolution},
};
use crate::syntax::bare;
use gpuca_outline::Head;
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote_spanned};
use syn::{Expr, ExprPath};

/// The name as the shadow spells it, where nothing can be called `self`.
pub(super) fn in_shadow(name: &Ident) -> Ident {
    match name == "self" {
        true => Ident::new("__self", hidden("self").span().located_at(name.span())),
        false => name.clone(),
    }
}

impl Translator<'_> {
    pub(super) fn local_of<'p>(&self, path: &'p ExprPath) -> Option<(&'p Ident, Resolution)> {
        let name = path.path.get_ident().filter(|_| path.qself.is_none())?;
        Some((name, self.scope.resolve(name)?))
    }

    /// Translates a path to a local or an item, or a name that may be either a local or a constant.
    pub(super) fn path(&mut self, path: &ExprPath) -> Shadow {
        let Some((name, used)) = self.local_of(path) else {
            return self.item(path);
        };
        if used.kind != Kind::Unknown {
            return self.variable(name, &used);
        }
        self.scope.capture(&used);
        let value = self.node(Head::Name, |this| {
            this.outline.atom(&used.local);
            this.local_or_constant(name)
        });
        value.into()
    }

    /// Translates a callee that is not an item. A name here is a local, as constants are not
    /// called.
    pub(super) fn callee_value(&mut self, callee: &Expr) -> TokenStream {
        match bare(callee) {
            Expr::Path(path) if let Some((name, used)) = self.local_of(path) => {
                self.variable(name, &used).tokens
            }
            _ => self.expression(callee).tokens,
        }
    }

    /// Translates a use of a local. If the name might mean an item, a slot confirms that it does
    /// not.
    fn variable(&mut self, name: &Ident, used: &Resolution) -> Shadow {
        self.scope.capture(used);
        let (span, variable) = (name.span(), in_shadow(name));
        let tokens = if used.is_doubtful && !self.is_trusted && name != "self" {
            let slot = self.node(Head::Local, |this| {
                this.outline.atom(&used.local);
                this.noted_slot()
            });
            quote_spanned!(span=> (*{ __g::captures(#slot, || { let _ = &#name; }); &mut #name }))
        } else {
            self.outline.atom(&used.local);
            variable.into_token_stream()
        };
        Shadow {
            tokens,
            primitive: used.kind == Kind::Primitive,
        }
    }

    /// Writes a slot that gets the path's value if it is a constant. A closure tells the two cases
    /// apart, since it captures only a local.
    pub(super) fn local_or_constant(&mut self, path: impl ToTokens) -> TokenStream {
        let (slot, span) = (self.noted_slot(), syn::spanned::Spanned::span(&path));
        let words = hidden_at("words", span);
        quote_spanned!(span=> __g::name(#slot, |#words| __g::flatten(&#path, #words)))
    }
}
