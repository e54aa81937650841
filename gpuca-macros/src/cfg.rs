//! `#[cfg]` and `#[cfg_attr]` inside an item, which an attribute receives unevaluated.
//!
//! The item is emitted twice, under the first condition and under its negation, with that
//! condition settled and the attribute on it again. rustc expands only the copy that holds, so
//! the work is linear in the number of conditions.

use crate::paths::private;
use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::{
    Attribute, Expr, Item, Stmt, Token,
    ext::IdentExt,
    parse::{ParseStream, Parser},
    punctuated::Punctuated,
    visit::Visit,
    visit_mut::{self, VisitMut},
};

pub enum Resolution {
    /// The item has no `#[cfg]`.
    Absent,
    /// The expansion that resolves one more condition.
    Pending(TokenStream),
    /// Every condition left is `false`.
    Done,
}

const DISABLED: &str = "false";

/// Without the invisible brackets around a `macro_rules!` fragment.
fn ungrouped(tokens: TokenStream) -> Vec<TokenTree> {
    let inner = tokens.into_iter().flat_map(|token| match token {
        TokenTree::Group(group) if group.delimiter() == Delimiter::None => {
            ungrouped(group.stream())
        }
        other => vec![other],
    });
    inner.collect()
}

/// A `#[cfg(…)]`, or a `#[cfg_attr(…)]` with the attributes that it stands for.
struct Conditional {
    condition: TokenStream,
    attributes: Option<Vec<TokenStream>>,
}

impl Conditional {
    /// Parses the contents of an attribute's brackets.
    fn parse(group: &Group) -> Option<Self> {
        let [TokenTree::Ident(name), TokenTree::Group(list)] = &ungrouped(group.stream())[..]
        else {
            return None;
        };
        let (name, list) = (name.unraw(), ungrouped(list.stream()));
        let is_comma =
            |token: &TokenTree| matches!(token, TokenTree::Punct(punct) if punct.as_char() == ',');
        let parts = list.split(is_comma).filter(|part| !part.is_empty());
        let mut parts = parts.map(|part| part.iter().cloned().collect());
        (group.delimiter() == Delimiter::Bracket && (name == "cfg" || name == "cfg_attr"))
            .then_some(Self {
                condition: parts.next()?,
                attributes: (name == "cfg_attr").then(|| parts.collect()),
            })
    }
}

/// How many of the last tokens open an attribute: `#`, `#!` or none.
fn opening(tokens: &[TokenTree]) -> usize {
    let is = |token: &TokenTree, sign| matches!(token, TokenTree::Punct(punct) if punct.as_char() == sign);
    match tokens {
        [.., pound] if is(pound, '#') => 1,
        [.., pound, bang] if is(pound, '#') && is(bang, '!') => 2,
        _ => 0,
    }
}

fn conditions(tokens: TokenStream, found: &mut Vec<Conditional>) {
    let tokens: Vec<_> = tokens.into_iter().collect();
    for (position, token) in tokens.iter().enumerate() {
        if let TokenTree::Group(group) = token {
            match (opening(&tokens[..position]) > 0)
                .then(|| Conditional::parse(group))
                .flatten()
            {
                Some(conditional) => found.push(conditional),
                None => conditions(group.stream(), found),
            }
        }
    }
}

/// The tokens with one condition settled. A `cfg` that fails becomes `cfg(false)`.
fn settle(tokens: TokenStream, settled: &str, holds: bool) -> TokenStream {
    let mut result: Vec<TokenTree> = Vec::new();
    for token in tokens {
        let TokenTree::Group(group) = &token else {
            result.push(token);
            continue;
        };
        let rebuilt = |inside| {
            let mut rebuilt = Group::new(group.delimiter(), inside);
            rebuilt.set_span(group.span());
            TokenTree::from(rebuilt)
        };
        let opening = opening(&result);
        let conditional = (opening > 0).then(|| Conditional::parse(group)).flatten();
        let attributes = match conditional.filter(|one| one.condition.to_string() == settled) {
            None => {
                result.push(rebuilt(settle(group.stream(), settled, holds)));
                continue;
            }
            Some(Conditional { attributes, .. }) if holds => attributes.unwrap_or_default(),
            Some(Conditional {
                attributes: None, ..
            }) => vec![quote!(cfg(false))],
            Some(_) => Vec::new(),
        };
        let opening = result.split_off(result.len() - opening);
        for attribute in attributes {
            result.extend(opening.iter().cloned().chain([rebuilt(attribute)]));
        }
    }
    result.into_iter().collect()
}

/// Whether the tokens may hold a `cfg`. Much cheaper than a walk over them.
pub fn may_occur(item: &TokenStream) -> bool {
    item.to_string().contains("cfg")
}

pub fn resolve(options: &TokenStream, item: &Item) -> Resolution {
    let item = &item.to_token_stream();
    let mut found = Vec::new();
    if may_occur(item) {
        conditions(item.clone(), &mut found);
    }
    let Some(open) = found
        .iter()
        .find(|one| one.attributes.is_some() || one.condition.to_string() != DISABLED)
        .map(|one| &one.condition)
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

/// Removes what is under `#[cfg(false)]` in the arguments of a macro such as `assert!`, which were
/// unparsed tokens when the item was cleaned.
pub fn settle_cfg(expression: &mut Expr) -> syn::Result<()> {
    struct Leftovers(syn::Result<()>);
    impl Visit<'_> for Leftovers {
        fn visit_attribute(&mut self, attribute: &Attribute) {
            self.0 = leftover(attribute).map_or(self.0.clone(), Err);
        }
    }
    if !may_occur(&expression.to_token_stream()) {
        return Ok(());
    }
    Remover.visit_expr_mut(expression);
    let mut leftovers = Leftovers(Ok(()));
    leftovers.visit_expr(expression);
    leftovers.0
}

/// The error for a `#[cfg(false)]` on a kind of node that cannot be removed.
pub fn leftover(attribute: &Attribute) -> Option<syn::Error> {
    let message = "a kernel cannot follow `cfg` here: put it on the whole statement";
    is_disabled(attribute).then(|| syn::Error::new_spanned(attribute, message))
}

fn is_disabled(attribute: &Attribute) -> bool {
    attribute
        .path()
        .get_ident()
        .is_some_and(|name| name.unraw() == "cfg")
}

/// Looks at the leading attributes, whatever kind of node they belong to.
fn is_enabled(node: &impl ToTokens) -> bool {
    let leading = |input: ParseStream| {
        let attributes = Attribute::parse_outer(input)?;
        input.parse::<TokenStream>().map(|_| attributes)
    };
    let attributes = leading.parse2(node.to_token_stream()).unwrap_or_default();
    !attributes.iter().any(is_disabled)
}

/// A block may also start with `#![cfg(…)]`.
fn is_statement_enabled(statement: &Stmt) -> bool {
    let inner = match statement {
        Stmt::Expr(
            Expr::Block(syn::ExprBlock { attrs, .. }) | Expr::Unsafe(syn::ExprUnsafe { attrs, .. }),
            _,
        ) => &attrs[..],
        _ => &[],
    };
    is_enabled(statement) && !inner.iter().any(is_disabled)
}

fn retain_enabled<T: ToTokens>(list: &mut Punctuated<T, Token![,]>) {
    // Each keeps its comma, which a `..base` after the last one needs.
    let pairs = std::mem::take(list).into_pairs();
    *list = pairs.filter(|pair| is_enabled(pair.value())).collect();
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
        visit_block_mut(node: Block) node.stmts.retain(is_statement_enabled);
        visit_expr_match_mut(node: ExprMatch) node.arms.retain(is_enabled);
        visit_item_impl_mut(node: ItemImpl) node.items.retain(|item| match item {
            syn::ImplItem::Fn(method) => !method.attrs.iter().any(is_disabled),
            other => is_enabled(other),
        });
        visit_item_trait_mut(node: ItemTrait) node.items.retain(|item| match item {
            syn::TraitItem::Fn(method) => !method.attrs.iter().any(is_disabled),
            other => is_enabled(other),
        });
        visit_item_enum_mut(node: ItemEnum) retain_enabled(&mut node.variants);
        visit_fields_named_mut(node: FieldsNamed) retain_enabled(&mut node.named);
        visit_fields_unnamed_mut(node: FieldsUnnamed) retain_enabled(&mut node.unnamed);
        visit_signature_mut(node: Signature) retain_enabled(&mut node.inputs);
        visit_generics_mut(node: Generics) retain_enabled(&mut node.params);
        visit_expr_closure_mut(node: ExprClosure) retain_enabled(&mut node.inputs);
        visit_expr_struct_mut(node: ExprStruct) retain_enabled(&mut node.fields);
        visit_pat_struct_mut(node: PatStruct) retain_enabled(&mut node.fields);
        visit_expr_array_mut(node: ExprArray) retain_enabled(&mut node.elems);
        visit_expr_tuple_mut(node: ExprTuple) retain_enabled(&mut node.elems);
        visit_expr_call_mut(node: ExprCall) retain_enabled(&mut node.args);
        visit_expr_method_call_mut(node: ExprMethodCall) retain_enabled(&mut node.args);
    }
}
