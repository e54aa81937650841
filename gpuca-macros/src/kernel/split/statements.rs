//! Sorts statements into phases, which each thread runs, and those that run once for the block.

use super::{
    Outcome, hidden,
    mentions::Mentions,
    require,
    variables::{DIVERGES, Use, Variables},
};
use crate::syntax::bare;
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::{
    BinOp, Block, Expr, Item, Lifetime, Local, Stmt, parse_quote,
    visit_mut::{self, VisitMut},
};

const HAS_ITEM: &str = "it declares an item other than a `const`, `type` or `use` at its top";
const NESTED: &str = "a barrier, a collective or a jump past one is in a closure, a `match`, an \
    `if let` or a value";

/// The statements of the split variant.
pub fn body<'a>(body: &'a Block, variables: &mut Variables<'a>) -> Outcome<TokenStream> {
    let (items, statements): (Vec<_>, Vec<_>) = body
        .stmts
        .iter()
        .partition(|statement| matches!(statement, Stmt::Item(_)));
    let may_be_copied = |item: &&Stmt| {
        matches!(
            item,
            Stmt::Item(Item::Const(_) | Item::Type(_) | Item::Use(_))
        )
    };
    require(items.iter().all(may_be_copied), HAS_ITEM)?;
    // After the last barrier, threads may diverge freely.
    let last_barrier = statements
        .iter()
        .rposition(|statement| Mentions::of_statement(statement).syncs);
    let (before, after) = statements.split_at(last_barrier.map_or(0, |position| position + 1));
    let before = split(before.iter().copied(), variables)?;
    let mut last = Phase::new(variables);
    for statement in after {
        last.push(statement, variables)?;
    }
    let last = last.finish(variables, true)?;
    Ok(quote!(#(#items)* #before #last))
}

fn split<'a>(
    statements: impl Iterator<Item = &'a Stmt>,
    variables: &mut Variables<'a>,
) -> Outcome<TokenStream> {
    let (mut tokens, mut phase) = (TokenStream::new(), Phase::new(variables));
    for statement in statements {
        let mentions = Mentions::of_statement(statement);
        if mentions.syncs || mentions.leaves || variables.sets_uniform(local(statement), &mentions)
        {
            tokens.extend(phase.finish(variables, false)?);
            tokens.extend(match statement {
                Stmt::Expr(expression, _) => for_the_block(expression, variables)?,
                _ => once(statement, &mentions, local(statement), variables)?,
            });
            tokens.extend(quote!(;));
            phase = Phase::new(variables);
        } else {
            phase.push(statement, variables)?;
        }
    }
    tokens.extend(phase.finish(variables, false)?);
    Ok(tokens)
}

fn local(statement: &Stmt) -> Option<&Local> {
    match statement {
        Stmt::Local(local) => Some(local),
        _ => None,
    }
}

fn scope<'a>(block: &'a Block, variables: &mut Variables<'a>) -> Outcome<TokenStream> {
    let first = variables.next();
    let statements = split(block.stmts.iter(), variables)?;
    variables.forget(first);
    Ok(quote!({ #statements }))
}

/// Translates a statement that runs once for the whole block.
fn for_the_block<'a>(expression: &'a Expr, variables: &mut Variables<'a>) -> Outcome<TokenStream> {
    let repeated = |body, variables: &mut Variables<'a>| {
        variables.loops += 1;
        let body = scope(body, variables);
        variables.loops -= 1;
        body
    };
    Ok(match bare(expression) {
        barrier if variables.is_call_on_block(barrier, "sync") => quote!({}),
        Expr::Block(syn::ExprBlock {
            attrs,
            label,
            block,
        }) => {
            let block = scope(block, variables)?;
            quote!(#(#attrs)* #label #block)
        }
        Expr::If(branch) => {
            let (load, condition) = (load_uniform(&branch.cond, variables)?, &branch.cond);
            let then = scope(&branch.then_branch, variables)?;
            let otherwise = match &branch.else_branch {
                Some((_, otherwise)) => for_the_block(otherwise, variables)?,
                None => quote!({}),
            };
            let attrs = &branch.attrs;
            quote!(#(#attrs)* { if { #load (#condition) } #then else { #otherwise; } })
        }
        Expr::While(syn::ExprWhile {
            attrs,
            label,
            cond,
            body,
            ..
        }) => {
            let (load, body) = (load_uniform(cond, variables)?, repeated(body, variables)?);
            quote!(#(#attrs)* #label while { #load (#cond) } #body)
        }
        Expr::Loop(syn::ExprLoop {
            attrs, label, body, ..
        }) => {
            let body = repeated(body, variables)?;
            quote!(#(#attrs)* #label loop #body)
        }
        Expr::ForLoop(syn::ExprForLoop {
            attrs,
            label,
            pat,
            expr,
            body,
            ..
        }) => {
            let (load, first) = (load_uniform(expr, variables)?, variables.next());
            variables.declare_uniform(pat)?;
            let (store, body) = (variables.store(first, &[])?, repeated(body, variables)?);
            variables.forget(first);
            // The iterator may borrow what is loaded.
            let item = hidden("item");
            quote!(#(#attrs)* { #load #label for #item in #expr { { let #pat = #item; #store } #body }; })
        }
        jump @ (Expr::Break(syn::ExprBreak { expr: None, .. })
        | Expr::Return(syn::ExprReturn { expr: None, .. })
        | Expr::Continue(_)) => jump.to_token_stream(),
        other => once(other, &Mentions::of_expression(other), None, variables)?,
    })
}

/// Declares the variables that a uniform condition or iterator reads.
fn load_uniform(expression: &Expr, variables: &mut Variables<'_>) -> Outcome<TokenStream> {
    let mentions = Mentions::of_expression(expression);
    let uses = variables.resolve(&mentions);
    let is_nested = mentions.syncs || mentions.leaves || binds(expression);
    require(!is_nested, NESTED)?;
    require(variables.changed(&uses).is_empty(), DIVERGES)?;
    variables.require_uniform(&uses)?;
    variables.load(quote!(0, 0), variables.next(), &uses)
}

fn binds(condition: &Expr) -> bool {
    match bare(condition) {
        Expr::Binary(chain) => binds(&chain.left) || binds(&chain.right),
        other => matches!(other, Expr::Let(_)),
    }
}

/// A uniform statement, which the first thread runs for all.
fn once<'a>(
    statement: impl ToTokens,
    mentions: &Mentions,
    local: Option<&'a Local>,
    variables: &mut Variables<'a>,
) -> Outcome<TokenStream> {
    require(!mentions.syncs && !mentions.leaves, NESTED)?;
    let (first, uses) = (variables.next(), variables.resolve(mentions));
    variables.require_uniform(&uses)?;
    let load = variables.load(quote!(0, 0), first, &uses)?;
    if let Some(local) = local {
        variables.declare_uniform(&local.pat)?;
    }
    let store = variables.store(first, &uses)?;
    Ok(quote!({ #load #statement; #store }))
}

/// The statements between two barriers, which run in a loop over the threads.
struct Phase {
    /// The number of the first variable that it declares.
    first: usize,
    uses: Vec<Use>,
    /// Each statement, with the tokens that must follow it.
    statements: Vec<(Stmt, TokenStream)>,
}

impl Phase {
    fn new(variables: &Variables<'_>) -> Self {
        Self {
            first: variables.next(),
            uses: Vec::new(),
            statements: Vec::new(),
        }
    }

    fn push<'a>(&mut self, statement: &'a Stmt, variables: &mut Variables<'a>) -> Outcome<()> {
        let mentions = Mentions::of_statement(statement);
        self.uses.extend(variables.resolve(&mentions));
        let suffix = match statement {
            Stmt::Local(local) => variables.declare_in_phase(local, &mentions)?,
            // An item could change the meaning of a `let` that is recomputed in its scope.
            Stmt::Item(_) => return Err(HAS_ITEM),
            _ => quote!(;),
        };
        self.statements.push((statement.clone(), suffix));
        Ok(())
    }

    fn finish(mut self, variables: &mut Variables<'_>, is_last: bool) -> Outcome<TokenStream> {
        if self.statements.is_empty() {
            return Ok(TokenStream::new());
        }
        let [threads, row, column] = ["threads", "row", "column"].map(hidden);
        let [rows, iteration] =
            ["'rows", "'thread"].map(|name| Lifetime::new(name, Span::mixed_site()));
        let (private, mut prelude) = (crate::paths::private(), TokenStream::new());
        if let [(Stmt::Expr(Expr::If(branch), _), _)] = &mut self.statements[..]
            && branch.else_branch.is_none()
            && let Some((thread, operator, limit)) = thread_prefix(&branch.cond, variables)
        {
            // Leave early only for numbers: an overloaded `<` may be true again for a later thread.
            let is_number = hidden("is_number");
            prelude = quote!(let mut #is_number = false;);
            *branch.cond =
                parse_quote!(#thread #operator *#private::loops::limit(&(#limit), &mut #is_number));
            let exit = parse_quote!({ if #is_number { break #rows } });
            branch.else_branch = Some((parse_quote!(else), exit));
        }
        let load = variables.load(quote!(#row, #column), self.first, &self.uses)?;
        let store = if is_last {
            None
        } else {
            Some(variables.store(self.first, &self.uses)?)
        };
        let statements = self.statements.into_iter().map(|(mut statement, suffix)| {
            Returns(&iteration).visit_stmt_mut(&mut statement);
            quote!(#statement #suffix)
        });
        // In a labelled block, no `continue` that a macro hides can skip the store.
        Ok(quote! {
            #rows: for #row in #private::loops::Threads::rows(#threads) {
                for #column in #private::loops::Threads::columns(#threads) {
                    #iteration: { #load #prelude #(#statements)* #store }
                }
            }
        })
    }
}

/// The parts of a condition like `t < half`. The loop can end at the first thread that fails it,
/// which leaves LLVM a loop without a branch.
fn thread_prefix(condition: &Expr, variables: &Variables<'_>) -> Option<(Expr, BinOp, Expr)> {
    let Expr::Binary(syn::ExprBinary {
        left, op, right, ..
    }) = bare(condition)
    else {
        return None;
    };
    let uses = variables.resolve(&Mentions::of_expression(right));
    let fits = matches!(op, BinOp::Lt(_) | BinOp::Le(_))
        && variables.is_thread_index(left)
        && variables.needed_for_uniform(&uses)?.is_empty();
    fits.then(|| (*left.clone(), *op, *right.clone()))
}

/// Makes each `return` end only the current thread's iteration of the phase.
struct Returns<'a>(&'a Lifetime);

impl VisitMut for Returns<'_> {
    fn visit_item_mut(&mut self, _: &mut Item) {}

    fn visit_expr_closure_mut(&mut self, _: &mut syn::ExprClosure) {}

    fn visit_expr_mut(&mut self, expression: &mut Expr) {
        visit_mut::visit_expr_mut(self, expression);
        if let Expr::Return(jump) = expression {
            let (value, iteration) = (jump.expr.iter(), self.0);
            *expression = parse_quote!(({ #(let () = #value;)* break #iteration }));
        }
    }
}
