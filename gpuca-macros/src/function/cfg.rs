//! `#[cfg]` inside an item, which an attribute receives unevaluated.
//!
//! The item is emitted twice, under the first condition and under its negation, with that
//! condition settled and the attribute on it again. rustc expands only the copy that holds, so
//! the work is linear in the number of conditions.

use crate::paths::private;
use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::{
    Item, Token,
    punctuated::Punctuated,
    visit_mut::{self, VisitMut},
};

pub enum Resolution {
    /// The item has no `#[cfg]`.
    Absent,
    /// The expansion that settles one more condition.
    Pending(TokenStream),
    /// Every condition left is `false`.
    Done,
}

const DISABLED: &str = "false";

/// The condition, if the group is the brackets of a `#[cfg(…)]`.
fn condition(group: &Group) -> Option<TokenStream> {
    let mut tokens = group.stream().into_iter();
    match (group.delimiter(), tokens.next()?, tokens.next()?) {
        (Delimiter::Bracket, TokenTree::Ident(name), TokenTree::Group(condition))
            if name == "cfg" =>
        {
            Some(condition.stream())
        }
        _ => None,
    }
}

fn conditions(tokens: TokenStream, found: &mut Vec<TokenStream>) {
    let mut after_pound = false;
    for token in tokens {
        if let TokenTree::Group(group) = &token {
            match condition(group).filter(|_| after_pound) {
                Some(condition) => found.push(condition),
                None => conditions(group.stream(), found),
            }
        }
        after_pound = matches!(&token, TokenTree::Punct(punct) if punct.as_char() == '#');
    }
}

/// The tokens with one condition removed if it `holds`, and otherwise made `false`.
fn settle(tokens: TokenStream, settled: &str, holds: bool) -> TokenStream {
    let mut result: Vec<TokenTree> = Vec::new();
    for token in tokens {
        let TokenTree::Group(group) = &token else {
            result.push(token);
            continue;
        };
        let after_pound =
            matches!(result.last(), Some(TokenTree::Punct(punct)) if punct.as_char() == '#');
        let is_settled = after_pound
            && condition(group).is_some_and(|condition| condition.to_string() == settled);
        let inside = match (is_settled, holds) {
            (true, true) => {
                result.pop();
                continue;
            }
            (true, false) => quote!(cfg(false)),
            (false, _) => settle(group.stream(), settled, holds),
        };
        let mut rebuilt = Group::new(group.delimiter(), inside);
        rebuilt.set_span(group.span());
        result.push(rebuilt.into());
    }
    result.into_iter().collect()
}

/// Much cheaper than a walk over the tokens.
pub fn may_occur(item: &TokenStream) -> bool {
    item.to_string().contains("cfg")
}

pub fn resolve(options: &TokenStream, item: &TokenStream) -> Resolution {
    let mut found = Vec::new();
    if may_occur(item) {
        conditions(item.clone(), &mut found);
    }
    let Some(open) = found
        .iter()
        .find(|condition| condition.to_string() != DISABLED)
    else {
        return if found.is_empty() {
            Resolution::Absent
        } else {
            Resolution::Done
        };
    };
    let private = private();
    let [holds, fails] = [true, false].map(|holds| settle(item.clone(), &open.to_string(), holds));
    Resolution::Pending(quote! {
        #[cfg(#open)] #[#private::gpuca_fn(#options)] #holds
        #[cfg(not(#open))] #[#private::gpuca_fn(#options)] #fails
    })
}

/// Removes what stands under `#[cfg(false)]`.
pub fn remove_disabled(item: &mut Item) {
    Remover.visit_item_mut(item);
}

/// Looks at the leading attributes, whatever kind of node they belong to.
fn is_enabled(node: &impl ToTokens) -> bool {
    let mut tokens = node.to_token_stream().into_iter();
    while let (Some(TokenTree::Punct(_)), Some(TokenTree::Group(group))) =
        (tokens.next(), tokens.next())
    {
        if condition(&group).is_some() {
            return false;
        }
    }
    true
}

fn retain_enabled<T: ToTokens>(list: &mut Punctuated<T, Token![,]>) {
    *list = std::mem::take(list)
        .into_iter()
        .filter(is_enabled)
        .collect();
}

struct Remover;

macro_rules! remove_in {
    ($($visit:ident($node:ident: $ty:ident) $remove:expr;)*) => {$(
        fn $visit(&mut self, $node: &mut syn::$ty) {
            $remove;
            visit_mut::$visit(self, $node);
        }
    )*};
}

impl VisitMut for Remover {
    remove_in! {
        visit_block_mut(node: Block) node.stmts.retain(is_enabled);
        visit_expr_match_mut(node: ExprMatch) node.arms.retain(is_enabled);
        visit_item_impl_mut(node: ItemImpl) node.items.retain(is_enabled);
        visit_item_trait_mut(node: ItemTrait) node.items.retain(is_enabled);
        visit_item_enum_mut(node: ItemEnum) retain_enabled(&mut node.variants);
        visit_fields_named_mut(node: FieldsNamed) retain_enabled(&mut node.named);
        visit_fields_unnamed_mut(node: FieldsUnnamed) retain_enabled(&mut node.unnamed);
        visit_signature_mut(node: Signature) retain_enabled(&mut node.inputs);
        visit_expr_struct_mut(node: ExprStruct) retain_enabled(&mut node.fields);
        visit_pat_struct_mut(node: PatStruct) retain_enabled(&mut node.fields);
        visit_expr_array_mut(node: ExprArray) retain_enabled(&mut node.elems);
        visit_expr_tuple_mut(node: ExprTuple) retain_enabled(&mut node.elems);
        visit_expr_call_mut(node: ExprCall) retain_enabled(&mut node.args);
        visit_expr_method_call_mut(node: ExprMethodCall) retain_enabled(&mut node.args);
    }
}
