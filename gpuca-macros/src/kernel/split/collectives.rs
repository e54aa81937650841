//! Rewrites each collective as barriers and plain calls, which is all that the splitter knows.
//!
//! Core's `Exchange` lets a loop over the threads take one step of a collective at a time. With
//! `step` for its handle on the block, `x = f(block.sum(a + b));` becomes:
//!
//! ```text
//! let operand = a + b;
//! let _ = step(Deposit).sum(operand);
//! block.sync();
//! let _ = step(Combine).sum(operand);
//! block.sync();
//! let result = step(Collect).sum(operand);
//! x = f(result);
//! ```

use super::{Outcome, hidden, mentions::Mentions, require};
use crate::{
    paths::private,
    syntax::{bare, identifiers, last_name},
};
use proc_macro2::Ident;
use quote::{ToTokens, quote};
use std::collections::BTreeSet;
use syn::{
    BinOp, Expr, ExprMethodCall, Stmt, Token,
    ext::IdentExt,
    parse_quote,
    punctuated::Punctuated,
    visit::{self, Visit},
    visit_mut::{self, VisitMut},
};

/// The methods of `Block` that are one rendezvous, of a type that their first argument decides,
/// and have no other effect.
const COLLECTIVES: &[&str] = &[
    "all",
    "any",
    "broadcast",
    "count",
    "exclusive_scan",
    "exclusive_sum",
    "inclusive_scan",
    "inclusive_sum",
    "reduce",
    "sum",
    "warp_all",
    "warp_any",
    "warp_ballot",
    "warp_inclusive_scan",
    "warp_inclusive_sum",
    "warp_match",
    "warp_reduce",
    "warp_shuffle",
    "warp_shuffle_down",
    "warp_shuffle_up",
    "warp_shuffle_xor",
    "warp_sum",
];

#[derive(Default)]
pub struct Collectives {
    /// The names of those that were rewritten. No other call of them is left.
    pub methods: BTreeSet<String>,
    /// The variable of each call's `Exchange`.
    pub exchanges: Vec<Ident>,
}

pub fn rewrite(body: &mut syn::Block, block: &Ident) -> Outcome<Collectives> {
    let (mut before, found) = (Calls::default(), Collectives::default());
    before.visit_block(body);
    let mut rewriter = Rewriter {
        block,
        found,
        left: before.0,
    };
    rewriter.visit_block_mut(body);
    let Rewriter { found, left, .. } = rewriter;
    require(
        !left.iter().any(|name| found.methods.contains(name)),
        "a collective is not the first effect of its statement",
    )?;
    Ok(found)
}

/// The name of each call that may be of a collective, on whatever receiver.
#[derive(Default)]
struct Calls(Vec<String>);

impl Visit<'_> for Calls {
    fn visit_expr_method_call(&mut self, call: &ExprMethodCall) {
        self.0
            .extend(has_operand(call).then(|| call.method.to_string()));
        visit::visit_expr_method_call(self, call);
    }

    fn visit_expr_path(&mut self, path: &syn::ExprPath) {
        let is_qualified = path.qself.is_some() || path.path.segments.len() > 1;
        self.0.extend(is_qualified.then(|| last_name(&path.path)));
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        match call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated) {
            Ok(arguments) => arguments.iter().for_each(|one| self.visit_expr(one)),
            Err(_) => {
                let names = identifiers(call.tokens.clone());
                self.0
                    .extend(names.iter().map(|name| name.unraw().to_string()));
            }
        }
    }
}

/// Whether it is spelt like a collective, on whatever receiver.
pub fn is_collective(call: &ExprMethodCall) -> bool {
    COLLECTIVES.iter().any(|name| call.method == name) && has_operand(call)
}

/// An iterator's `sum`, `count`, `any` or `reduce` takes nothing, or a closure.
fn has_operand(call: &ExprMethodCall) -> bool {
    call.args.first().is_some_and(|first| !is_closure(first))
}

fn is_closure(value: &Expr) -> bool {
    matches!(bare(value), Expr::Closure(_))
}

struct Rewriter<'a> {
    block: &'a Ident,
    found: Collectives,
    /// The `Calls` that have not been rewritten.
    left: Vec<String>,
}

impl VisitMut for Rewriter<'_> {
    fn visit_item_mut(&mut self, _: &mut syn::Item) {}

    fn visit_block_mut(&mut self, block: &mut syn::Block) {
        for statement in std::mem::take(&mut block.stmts) {
            self.push(statement, &mut block.stmts);
        }
    }
}

impl Rewriter<'_> {
    fn push(&mut self, mut statement: Stmt, output: &mut Vec<Stmt>) {
        while let Some(call) = self.take_first(&mut statement) {
            self.push_steps(call, output);
        }
        visit_mut::visit_stmt_mut(self, &mut statement);
        output.push(statement);
    }

    /// Replaces the statement's first collective by a variable, and gives the call.
    fn take_first(&self, statement: &mut Stmt) -> Option<ExprMethodCall> {
        // An `#[allow]` would not cover what is moved out.
        let first_token = statement.to_token_stream().into_iter().next()?;
        let value = match statement {
            _ if first_token.to_string() == "#" => return None,
            Stmt::Local(local) => &mut *local.init.as_mut()?.expr,
            Stmt::Expr(value, _) => value,
            _ => return None,
        };
        let place = self.first_effect(value, &mut Vec::new())?;
        let result = hidden(format!("result{}", self.found.exchanges.len()));
        match std::mem::replace(place, parse_quote!(#result)) {
            Expr::MethodCall(call) => Some(call),
            _ => unreachable!("a collective is a method"),
        }
    }

    fn is_on_block(&self, value: &Expr) -> bool {
        matches!(value, Expr::MethodCall(call) if is_collective(call)
            && matches!(bare(&call.receiver), Expr::Path(path) if path.path.is_ident(self.block)))
    }

    /// The collective that `value` always calls, if all that it evaluates earlier can as well be
    /// evaluated later. `read` gathers the variables of that.
    fn first_effect<'e>(
        &self,
        value: &'e mut Expr,
        read: &mut Vec<String>,
    ) -> Option<&'e mut Expr> {
        if self.is_on_block(value) {
            let names = Mentions::of_expression(value).names;
            let mut changed = names.iter().filter(|(_, access)| access.may_change());
            return (!changed.any(|(name, _)| read.contains(name))).then_some(value);
        }
        let operands: Vec<&mut Expr> = match value {
            Expr::Binary(it) => match it.op {
                BinOp::And(_) | BinOp::Or(_) => vec![&mut it.left],
                _ => vec![&mut it.left, &mut it.right],
            },
            Expr::Assign(it) => vec![&mut it.right],
            Expr::MethodCall(it) => [&mut *it.receiver]
                .into_iter()
                .chain(&mut it.args)
                .collect(),
            Expr::Call(it) => [&mut *it.func].into_iter().chain(&mut it.args).collect(),
            Expr::Tuple(it) => it.elems.iter_mut().collect(),
            Expr::Field(syn::ExprField { base: expr, .. })
            | Expr::If(syn::ExprIf { cond: expr, .. })
            | Expr::Cast(syn::ExprCast { expr, .. })
            | Expr::Group(syn::ExprGroup { expr, .. })
            | Expr::Paren(syn::ExprParen { expr, .. })
            | Expr::Unary(syn::ExprUnary { expr, .. }) => vec![expr],
            _ => Vec::new(),
        };
        for operand in operands {
            let mentions = Mentions::of_expression(operand);
            if let Some(found) = self.first_effect(operand, read) {
                return Some(found);
            }
            let names = mentions.names.into_iter().map(|(name, _)| name);
            read.extend(names);
            // The collective is a barrier, after which shared memory may hold something else.
            if mentions.is_costly || read.contains(&self.block.unraw().to_string()) {
                break;
            }
        }
        None
    }

    fn push_steps(&mut self, mut call: ExprMethodCall, output: &mut Vec<Stmt>) {
        let (number, method) = (self.found.exchanges.len(), call.method.to_string());
        let [exchange, result] =
            ["exchange", "result"].map(|name| hidden(format!("{name}{number}")));
        let place = self.left.iter().position(|name| *name == method);
        self.left
            .swap_remove(place.expect("`Calls` finds every collective"));
        self.found.methods.insert(method);
        self.found.exchanges.push(exchange.clone());

        // Each is evaluated once. An operator cannot be stored, and making it has no effect.
        for (index, argument) in call.args.iter_mut().enumerate() {
            if index == 0 || !matches!(bare(argument), Expr::Closure(_) | Expr::Path(_)) {
                let name = hidden(format!("operand{number}_{index}"));
                self.push(parse_quote!(let #name = #argument;), output);
                *argument = parse_quote!(#name);
            }
        }
        let (private, block, operand) = (private(), self.block, &call.args[0]);
        let [deposit, combine, collect] = [quote!(Deposit), quote!(Combine), quote!(Collect)].map(|step| {
            let handle = quote!(#private::loops::Exchange::step(&mut #exchange, #private::loops::Step::#step, #block, &#operand));
            ExprMethodCall {
                receiver: parse_quote!((&mut unsafe { #handle })),
                ..call.clone()
            }
        });
        let steps: syn::Block = parse_quote!({
            let _ = #deposit;
            #block.sync();
            let _ = #combine;
            #block.sync();
            let #result = #collect;
        });
        output.extend(steps.stmts);
    }
}
