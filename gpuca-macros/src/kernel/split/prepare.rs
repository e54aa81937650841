//! Turns down bodies whose names or statements are hard to follow, and simplifies the others.

use super::{
    Outcome, hidden,
    mentions::{Mentions, bindings},
    require,
    variables::is_copy,
};
use crate::{hygiene::expansion, kernel::parameters::Parameters, syntax::identifiers};
use proc_macro2::Ident;
use quote::{ToTokens, quote};
use std::collections::HashMap;
use syn::{
    Expr, ItemFn, Local, Pat, PatIdent, Stmt,
    ext::IdentExt,
    parse_quote,
    visit::{self, Visit},
    visit_mut::{self, VisitMut},
};

/// After this, a name means the innermost variable of that name, and no parameter that is `Copy`
/// changes.
pub fn function(function: &mut ItemFn, parameters: &mut Parameters) -> Outcome<()> {
    let mut survey = Survey::default();
    survey.visit_signature(&function.sig);
    survey.visit_block(&function.block);
    let has_lifetimes = function.sig.generics.lifetimes().next().is_some();
    require(!has_lifetimes, "it has a lifetime parameter")?;
    survey.refusal.map_or(Ok(()), Err)?;
    require(survey.names_are_distinct(&function.block), SAME_NAMES)?;

    TupleLets.visit_block_mut(&mut function.block);
    for (index, parameter) in parameters.arguments.iter_mut().enumerate() {
        let names = bindings(&parameter.pattern);
        if names.iter().any(|name| name.mutability.is_some()) && is_copy(parameter.kind) {
            let (pattern, name) = (&parameter.pattern, hidden(format!("initial{index}")));
            let statement = parse_quote!(let #pattern = #name;);
            function.block.stmts.insert(0, statement);
            parameter.pattern = parse_quote!(#name);
        }
    }
    Ok(())
}

const SAME_NAMES: &str = "a macro gives two of its variables the same name";

#[derive(Default)]
struct Survey {
    refusal: Option<&'static str>,
    /// The macro expansion that each variable and label comes from.
    origins: HashMap<String, Option<String>>,
}

impl Survey {
    fn refuse_if(&mut self, condition: bool, reason: &'static str) {
        self.refusal = self.refusal.or(condition.then_some(reason));
    }

    fn declare(&mut self, name: &Ident) {
        let origin = expansion(name.span());
        let earlier = self
            .origins
            .insert(name.unraw().to_string(), origin.clone());
        self.refuse_if(earlier.is_some_and(|earlier| earlier != origin), SAME_NAMES);
    }

    /// Whether equal names are also equal under `macro_rules!` hygiene.
    fn names_are_distinct(&self, body: &syn::Block) -> bool {
        identifiers(body.to_token_stream()).iter().all(|name| {
            let origin = self.origins.get(&name.unraw().to_string());
            origin.is_none_or(|origin| *origin == expansion(name.span()))
        })
    }
}

impl Visit<'_> for Survey {
    fn visit_attribute(&mut self, attribute: &syn::Attribute) {
        let harmless = ["allow", "expect", "doc"];
        self.refuse_if(
            !harmless.iter().any(|name| attribute.path().is_ident(name)),
            "it has a `#[cfg]` or another attribute",
        );
    }

    fn visit_label(&mut self, label: &syn::Label) {
        self.declare(&label.name.ident);
    }

    fn visit_pat_ident(&mut self, pattern: &syn::PatIdent) {
        // `ref mut` can change a variable without a visible `&mut` at its use.
        self.refuse_if(
            pattern.by_ref.is_some() && pattern.mutability.is_some(),
            "it has a `ref` binding",
        );
        self.declare(&pattern.ident);
        visit::visit_pat_ident(self, pattern);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        let opaque = ["return", "break", "continue", "sync", "ref"];
        let is_opaque = |name: &Ident| opaque.iter().any(|word| name.unraw() == word);
        self.refuse_if(
            identifiers(call.tokens.clone()).iter().any(is_opaque),
            "a macro's arguments hold a jump or a barrier",
        );
    }

    fn visit_expr_method_call(&mut self, call: &syn::ExprMethodCall) {
        // `Block`'s methods are recognised by name, which a raw identifier would defeat.
        self.refuse_if(
            call.method != call.method.unraw(),
            "a method's name is a raw identifier",
        );
        visit::visit_expr_method_call(self, call);
    }

    fn visit_path_segment(&mut self, segment: &syn::PathSegment) {
        // As in `Block::sync(block)`.
        self.refuse_if(segment.ident.unraw() == "sync", "it names `sync` by a path");
        visit::visit_path_segment(self, segment);
    }
}

/// Splits `let (t, b) = (…, …);` into two statements, since only one value may be uniform.
struct TupleLets;

impl VisitMut for TupleLets {
    fn visit_block_mut(&mut self, block: &mut syn::Block) {
        let statements = block
            .stmts
            .drain(..)
            .flat_map(|statement| match &statement {
                Stmt::Local(local) => separate(local).unwrap_or_else(|| vec![statement]),
                _ => vec![statement],
            });
        block.stmts = statements.collect();
        visit_mut::visit_block_mut(self, block);
    }
}

fn separate(local: &Local) -> Option<Vec<Stmt>> {
    let (init, attributes) = (local.init.as_ref()?, &local.attrs);
    let (Pat::Tuple(patterns), Expr::Tuple(values), None) =
        (&local.pat, &*init.expr, &init.diverge)
    else {
        return None;
    };
    let used = Mentions::of_expression(&init.expr).names;
    // A later value must not see an earlier name, nor `ref` borrow a variable in place of its copy.
    let is_unused = |name: &PatIdent| used.iter().all(|(used, _)| name.ident.unraw() != used);
    let is_plain = |pattern: &Pat| matches!(pattern, Pat::Ident(name) if name.subpat.is_none() && name.by_ref.is_none() && is_unused(name));
    let pairs = patterns.elems.iter().zip(&values.elems);
    let statements = pairs
        .map(|(pattern, value)| syn::parse2(quote!(#(#attributes)* let #pattern = #value;)).ok());
    let fits = patterns.elems.len() == values.elems.len() && patterns.elems.iter().all(is_plain);
    fits.then(|| statements.collect())?
}
