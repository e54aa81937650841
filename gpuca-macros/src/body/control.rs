//! Blocks, statements, branches, loops and jumps.

use super::{
    Shadow, Translator, hidden,
    operators::first_span,
    patterns::Pattern,
    scope::Kind,
    survey::{borrow_of, declared_values},
};
use crate::syntax::last_name;
use gpuca_outline::Head;
use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use std::slice::from_ref;
use syn::{
    Block, Expr, ExprBlock, ExprBreak, ExprContinue, ExprForLoop, ExprIf, ExprLet, ExprLoop,
    ExprMatch, ExprReturn, ExprTry, ExprUnsafe, ExprWhile, Item, Local, Pat, Stmt,
};

fn is_ours(attribute: &syn::Attribute) -> bool {
    last_name(attribute.path()) == "gpuca_fn"
}

impl Translator<'_> {
    pub(super) fn block(&mut self, block: &Block, hint: Option<&str>) -> Shadow {
        let (depth, outer) = (self.scope.depth(), std::mem::take(&mut self.hoisted));
        let mut shadow = TokenStream::new();
        let mut value = None;
        for statement in &block.stmts {
            if let Stmt::Item(item) = statement {
                let kind = match item {
                    Item::Fn(function) if function.attrs.iter().any(is_ours) => Kind::Function,
                    Item::Fn(_) => Kind::HostFunction,
                    Item::Use(_) | Item::ForeignMod(_) => Kind::Import,
                    _ => Kind::Item,
                };
                let names = declared_values(item).into_iter();
                names.for_each(|name| self.scope.declare_item(name, kind));
            }
        }
        self.node(Head::Block, |this| {
            for (position, statement) in block.stmts.iter().enumerate() {
                let is_last = position + 1 == block.stmts.len();
                this.slots.enter_statement();
                this.outline.break_line();
                let tokens = match statement {
                    Stmt::Item(Item::Macro(item)) if item.ident.is_none() => {
                        let message = "a kernel cannot see into a macro that makes items";
                        this.refuse(&item.mac.path, message).tokens
                    }
                    Stmt::Expr(Expr::Verbatim(empty), _) if empty.is_empty() => TokenStream::new(),
                    Stmt::Item(item) => item.to_token_stream(),
                    Stmt::Local(local) => this.local(local),
                    Stmt::Macro(call) => {
                        let (shadow, semicolon) = (this.macro_call(&call.mac), call.semi_token);
                        if is_last && semicolon.is_none() {
                            value = Some(shadow.primitive);
                            shadow.tokens
                        } else {
                            quote!(#shadow;)
                        }
                    }
                    Stmt::Expr(expression, None) if is_last => {
                        this.outline.mark(first_span(expression));
                        let shadow = this.cast_operand(expression, hint);
                        value = Some(shadow.primitive);
                        shadow.tokens
                    }
                    Stmt::Expr(expression, _) => {
                        this.outline.mark(first_span(expression));
                        let shadow = this.expression(expression);
                        quote!(#shadow;)
                    }
                };
                shadow.extend([
                    this.slots.leave_statement(),
                    std::mem::take(&mut this.hoisted),
                    tokens,
                ]);
            }
            if value.is_none() {
                this.node(Head::Unit, |_| ());
            }
        });
        self.scope.leave(depth);
        self.hoisted = outer;
        let tokens = quote_spanned!(block.brace_token.span.join()=> { #shadow });
        Shadow {
            tokens,
            primitive: value.unwrap_or(false),
        }
    }

    fn local(&mut self, local: &Local) -> TokenStream {
        let (pattern, ty) = match &local.pat {
            Pat::Type(typed) => (&*typed.pat, Some(&*typed.ty)),
            pattern => (pattern, None),
        };
        let annotation = ty.map(|ty| quote!(: #ty));
        let (keyword, span) = (local.let_token, local.let_token.span);
        let Some(init) = &local.init else {
            let (names, facts) =
                self.node_at(span, Head::Declare, |this| this.declare_bindings(pattern));
            return quote!(#keyword #names #annotation; #facts);
        };
        self.node_at(span, Head::Let, |this| {
            let primitive = ty.and_then(|ty| this.primitive(ty));
            let slot = match (&primitive, ty) {
                (Some(name), _) => {
                    this.outline.atom(name);
                    None
                }
                (None, Some(_)) => Some(this.noted_slot()),
                (None, None) => {
                    this.outline.absent();
                    None
                }
            };
            let value = this.scrutinee(&init.expr, borrow_of([pattern]));
            let primitive = primitive.is_some() || (ty.is_none() && value.primitive);
            let value = match slot {
                Some(slot) => quote_spanned!(span=> __g::typed::<#ty>(#slot, #value)),
                None => value.tokens,
            };
            let (otherwise, pattern) = match &init.diverge {
                Some((keyword, block)) => {
                    let block = this.expression(block);
                    (
                        Some(quote!(#keyword #block)),
                        this.pattern(pattern, primitive),
                    )
                }
                None => {
                    this.outline.absent();
                    (None, this.irrefutable_pattern(pattern, primitive))
                }
            };
            let value = Shadow {
                tokens: value,
                primitive,
            };
            let value = this.witnessed_match(from_ref(&pattern), (&init.expr, ty), value);
            quote!(#keyword #pattern #annotation = #value #otherwise;)
        })
    }

    /// Translates the value that patterns match. `borrow` is `Some` if they bind by `ref`, and
    /// `Some(true)` if by `ref mut`.
    fn scrutinee(&mut self, value: &Expr, borrow: Option<bool>) -> Shadow {
        match borrow {
            Some(true) => self.node(Head::Mutable, |this| this.place(value, true)),
            Some(false) => self.node(Head::Shared, |this| this.expression(value)),
            None => self.expression(value),
        }
    }

    pub(super) fn labelled_block(&mut self, block: &ExprBlock, hint: Option<&str>) -> Shadow {
        let Some(label) = &block.label else {
            return self.block(&block.block, hint);
        };
        self.node(Head::Labelled, |this| {
            let body = this.target(Some(label), false, |this| this.block(&block.block, hint));
            quote!(#label #body).into()
        })
    }

    pub(super) fn unsafe_block(&mut self, block: &ExprUnsafe, hint: Option<&str>) -> Shadow {
        let outer = std::mem::replace(&mut self.in_unsafe, true);
        let (keyword, body) = (block.unsafe_token, self.block(&block.block, hint));
        self.in_unsafe = outer;
        Shadow {
            tokens: quote!(#keyword #body),
            ..body
        }
    }

    /// Writes the label of a loop or a block, and runs `inside` with that label in scope.
    fn target<T>(
        &mut self,
        label: Option<&syn::Label>,
        is_loop: bool,
        inside: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let label = self.scope.enter_target(label, is_loop);
        self.outline.atom(label);
        let result = inside(self);
        self.scope.leave_target();
        result
    }

    pub(super) fn if_else(&mut self, branch: &ExprIf) -> Shadow {
        self.node_at(branch.if_token.span, Head::If, |this| {
            let depth = this.scope.depth();
            let condition = this.expression(&branch.cond);
            let then = this.block(&branch.then_branch, None);
            this.scope.leave(depth);
            let otherwise =
                this.expression_or_unit(branch.else_branch.as_ref().map(|(_, block)| &**block));
            let (keyword, else_keyword) = (
                branch.if_token,
                branch.else_branch.as_ref().map(|(keyword, _)| keyword),
            );
            Shadow {
                primitive: then.primitive,
                tokens: quote!(#keyword #condition #then #else_keyword #otherwise),
            }
        })
    }

    pub(super) fn let_test(&mut self, test: &ExprLet) -> Shadow {
        self.node_at(test.let_token.span, Head::Is, |this| {
            let value = this.scrutinee(&test.expr, borrow_of([&*test.pat]));
            let pattern = this.pattern(&test.pat, false);
            let value = this.witnessed_match(from_ref(&pattern), (&test.expr, None), value);
            let keyword = test.let_token;
            quote!(#keyword #pattern = #value).into()
        })
    }

    pub(super) fn match_arms(&mut self, branch: &ExprMatch) -> Shadow {
        self.node_at(branch.match_token.span, Head::Match, |this| {
            let borrow = borrow_of(branch.arms.iter().map(|arm| &arm.pat));
            let has_guard = branch.arms.iter().any(|arm| arm.guard.is_some());
            let value = this.waiting(has_guard, |this| this.scrutinee(&branch.expr, borrow));
            let (mut arms, mut patterns) = (TokenStream::new(), Vec::<Pattern>::new());
            for arm in &branch.arms {
                let depth = this.scope.depth();
                this.outline.break_line();
                this.node_at(arm.fat_arrow_token.spans[0], Head::Arm, |this| {
                    let pattern = this.pattern(&arm.pat, value.primitive);
                    let guard = arm.guard.as_ref().map(|(keyword, guard)| {
                        let guard = this.expression(guard);
                        quote!(#keyword #guard)
                    });
                    if guard.is_none() {
                        this.outline.absent();
                    }
                    let body = this.expression(&arm.body);
                    arms.extend(quote!(#pattern #guard => #body,));
                    patterns.push(pattern);
                });
                this.scope.leave(depth);
            }
            let value = this.witnessed_match(&patterns, (&branch.expr, None), value);
            let keyword = branch.match_token;
            quote_spanned!(branch.brace_token.span.join()=> #keyword #value { #arms }).into()
        })
    }

    pub(super) fn plain_loop(&mut self, repeat: &ExprLoop) -> Shadow {
        let ExprLoop {
            label,
            loop_token,
            body,
            ..
        } = repeat;
        self.node_at(loop_token.span, Head::Loop, |this| {
            let body = this.target(label.as_ref(), true, |this| this.block(body, None));
            quote!(#label #loop_token #body).into()
        })
    }

    pub(super) fn while_loop(&mut self, repeat: &ExprWhile) -> Shadow {
        let ExprWhile {
            label,
            while_token,
            cond,
            body,
            ..
        } = repeat;
        self.node_at(while_token.span, Head::While, |this| {
            let depth = this.scope.depth();
            let (condition, body) = this.target(label.as_ref(), true, |this| {
                (this.expression(cond), this.block(body, None))
            });
            this.scope.leave(depth);
            quote!(#label #while_token #condition #body).into()
        })
    }

    pub(super) fn for_loop(&mut self, repeat: &ExprForLoop) -> Shadow {
        let ExprForLoop {
            label,
            for_token,
            pat,
            expr,
            body,
            ..
        } = repeat;
        self.node_at(for_token.span, Head::For, |this| {
            let (slot, iterable) = (this.noted_slot(), this.expression(expr));
            let iterator = quote_spanned!(first_span(expr)=> __g::iterate(#slot, #iterable));
            let depth = this.scope.depth();
            let (pattern, body) = this.target(label.as_ref(), true, |this| {
                (this.unwitnessed_pattern(pat, false), this.block(body, None))
            });
            this.scope.leave(depth);
            let item = hidden("item");
            let value = pattern.matched(&item);
            quote!(#label #for_token #item in #iterator { let #pattern = #value; #body }).into()
        })
    }

    pub(super) fn break_out(&mut self, jump: &ExprBreak) -> Shadow {
        let ExprBreak {
            break_token,
            label,
            expr,
            ..
        } = jump;
        self.node(Head::Break, |this| {
            this.outline.atom(this.scope.target(label.as_ref()));
            let value = this.expression_or_unit(expr.as_deref());
            quote!(#break_token #label #value).into()
        })
    }

    pub(super) fn continue_loop(&mut self, jump: &ExprContinue) -> Shadow {
        let ExprContinue {
            continue_token,
            label,
            ..
        } = jump;
        self.node(Head::Continue, |this| {
            this.outline.atom(this.scope.target(label.as_ref()))
        });
        quote!(#continue_token #label).into()
    }

    pub(super) fn return_value(&mut self, jump: &ExprReturn) -> Shadow {
        let value = self.node(Head::Return, |this| {
            this.expression_or_unit(jump.expr.as_deref())
        });
        let (result, value) = (
            self.result,
            value.map_or_else(|| quote!(()), |value| value.tokens),
        );
        quote_spanned!(jump.return_token.span=> __g::returns(#result, #value)).into()
    }

    pub(super) fn question_mark(&mut self, attempt: &ExprTry) -> Shadow {
        let span = attempt.question_token.span;
        self.node_at(span, Head::Try, |this| {
            let (slot, value, result) = (
                this.noted_slot(),
                this.expression(&attempt.expr),
                this.result,
            );
            quote_spanned!(span=> __g::attempt(#slot, #result, #value)).into()
        })
    }
}
