//! Operators, casts, places and assignments.

use super::{
    Shadow, Slot, Translator, hidden,
    instances::takes_expected_type,
    survey::{Survey, variable_of},
    values::final_literal,
};
use crate::syntax::{bare, member_name};
use gpuca_outline::{Head, Operator, keyword};
use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::{
    BinOp, Expr, ExprAssign, ExprBinary, ExprCast, ExprField, ExprIndex, ExprRawAddr,
    ExprReference, ExprUnary, Lit, PointerMutability, Type, UnOp, spanned::Spanned,
};

/// The span of an expression's first token, which is where rustc reports its panics. Cheaper
/// than `Spanned`, which prints the whole expression.
pub(super) fn first_span(expression: &Expr) -> Span {
    match expression {
        Expr::Assign(ExprAssign { left: first, .. })
        | Expr::Binary(ExprBinary { left: first, .. })
        | Expr::Call(syn::ExprCall { func: first, .. })
        | Expr::Cast(ExprCast { expr: first, .. })
        | Expr::Field(ExprField { base: first, .. })
        | Expr::Group(syn::ExprGroup { expr: first, .. })
        | Expr::Index(ExprIndex { expr: first, .. })
        | Expr::MethodCall(syn::ExprMethodCall {
            receiver: first, ..
        })
        | Expr::Try(syn::ExprTry { expr: first, .. }) => first_span(first),
        Expr::Path(path) if let Some(first) = path.path.segments.first() => first.ident.span(),
        Expr::Paren(inner) => inner.paren_token.span.join(),
        Expr::Lit(literal) => literal.lit.span(),
        Expr::Unary(unary) => unary.op.span(),
        Expr::Block(block) => block.block.brace_token.span.open(),
        Expr::Unsafe(block) => block.unsafe_token.span,
        Expr::If(branch) => branch.if_token.span,
        Expr::Match(branch) => branch.match_token.span,
        Expr::Loop(repeat) => repeat.loop_token.span,
        Expr::While(repeat) => repeat.while_token.span,
        Expr::ForLoop(repeat) => repeat.for_token.span,
        other => other.span(),
    }
}

/// Whether it looks like a read from a `Scatter`. Only the receiver's type can confirm that.
fn gets_element(expression: &Expr) -> bool {
    match bare(expression) {
        Expr::MethodCall(call) => call.method == "get" || call.method == "get_unchecked",
        _ => false,
    }
}

/// Whether the type is `_`, so that a cast to it gives a literal no type.
fn is_placeholder(ty: &Type) -> bool {
    match ty {
        Type::Paren(syn::TypeParen { elem, .. }) | Type::Group(syn::TypeGroup { elem, .. }) => {
            is_placeholder(elem)
        }
        _ => matches!(ty, Type::Infer(_)),
    }
}

/// Whether a type has a `_` or a macro in it, and so may be unknown when rustc comes to the cast.
fn may_be_open(ty: TokenStream) -> bool {
    ty.into_iter().any(|token| match token {
        TokenTree::Group(group) => may_be_open(group.stream()),
        TokenTree::Ident(name) => name == "_",
        TokenTree::Punct(mark) => mark.as_char() == '!',
        TokenTree::Literal(_) => false,
    })
}

fn has_own_type(literal: &Expr) -> bool {
    match literal {
        Expr::Unary(signed) => has_own_type(&signed.expr),
        Expr::Lit(syn::ExprLit {
            lit: number @ (Lit::Int(_) | Lit::Float(_)),
            ..
        }) => !number.suffix().is_empty(),
        _ => true,
    }
}

/// The node, and the operator unless it short-circuits.
fn classify(operator: &BinOp) -> Option<(Head, Option<Operator>)> {
    Some(match operator {
        BinOp::And(_) => (Head::And, None),
        BinOp::Or(_) => (Head::Or, None),
        BinOp::Add(_) => (Head::Binary, Some(Operator::Add)),
        BinOp::Sub(_) => (Head::Binary, Some(Operator::Sub)),
        BinOp::Mul(_) => (Head::Binary, Some(Operator::Mul)),
        BinOp::Div(_) => (Head::Binary, Some(Operator::Div)),
        BinOp::Rem(_) => (Head::Binary, Some(Operator::Rem)),
        BinOp::BitAnd(_) => (Head::Binary, Some(Operator::BitAnd)),
        BinOp::BitOr(_) => (Head::Binary, Some(Operator::BitOr)),
        BinOp::BitXor(_) => (Head::Binary, Some(Operator::BitXor)),
        BinOp::Shl(_) => (Head::Binary, Some(Operator::Shl)),
        BinOp::Shr(_) => (Head::Binary, Some(Operator::Shr)),
        BinOp::Eq(_) => (Head::Compare, Some(Operator::Eq)),
        BinOp::Ne(_) => (Head::Compare, Some(Operator::Ne)),
        BinOp::Lt(_) => (Head::Compare, Some(Operator::Lt)),
        BinOp::Le(_) => (Head::Compare, Some(Operator::Le)),
        BinOp::Gt(_) => (Head::Compare, Some(Operator::Gt)),
        BinOp::Ge(_) => (Head::Compare, Some(Operator::Ge)),
        BinOp::AddAssign(_) => (Head::Update, Some(Operator::Add)),
        BinOp::SubAssign(_) => (Head::Update, Some(Operator::Sub)),
        BinOp::MulAssign(_) => (Head::Update, Some(Operator::Mul)),
        BinOp::DivAssign(_) => (Head::Update, Some(Operator::Div)),
        BinOp::RemAssign(_) => (Head::Update, Some(Operator::Rem)),
        BinOp::BitAndAssign(_) => (Head::Update, Some(Operator::BitAnd)),
        BinOp::BitOrAssign(_) => (Head::Update, Some(Operator::BitOr)),
        BinOp::BitXorAssign(_) => (Head::Update, Some(Operator::BitXor)),
        BinOp::ShlAssign(_) => (Head::Update, Some(Operator::Shl)),
        BinOp::ShrAssign(_) => (Head::Update, Some(Operator::Shr)),
        _ => return None,
    })
}

impl Translator<'_> {
    pub(super) fn binary(&mut self, binary: &ExprBinary) -> Shadow {
        let ExprBinary {
            left, op, right, ..
        } = binary;
        let Some((head, operator)) = classify(op) else {
            return self.refuse(op, "kernels do not support this operator");
        };
        let Some(operator) = operator else {
            let (left, right) =
                self.node(head, |this| (this.expression(left), this.expression(right)));
            return Shadow {
                tokens: quote!(#left #op #right),
                primitive: true,
            };
        };
        self.node_at(first_span(left), head, |this| {
            this.outline.atom(operator.method());
            let order_matters = head == Head::Update
                // If the right side diverges, the lowering does not learn its type.
                && (this.source.generics.has_types || may_diverge(right))
                && !matches!(bare(right), Expr::Lit(_))
                && (variable_of(left).is_none() || matches!(bare(left), Expr::Field(_)));
            let (left, right) = match head {
                Head::Compare => (this.unmoved_place(left, false), this.unmoved_place(right, false)),
                Head::Update => (this.unmoved_place(left, true), this.expression(right)),
                _ => (this.expression(left), this.expression(right)),
            };
            if left.primitive && right.primitive {
                this.outline.absent();
                return Shadow { tokens: quote!(#left #op #right), primitive: head != Head::Update };
            }
            let (slot, span) = (this.noted_slot(), op.span());
            let suffix = if head == Head::Update { "_assign" } else { "" };
            let method = Ident::new(&format!("{}{suffix}", operator.method()), span);
            let asked = this.ask_later(slot, order_matters.then_some("operands"));
            let tokens = match head {
                Head::Compare => quote_spanned!(span=> *__g::#method(#slot, &(#left)) #op *__g::right_ref(#slot, &(#right))),
                Head::Update => quote_spanned!(span=> *__g::#method(#asked, &(#left)) #op __g::right(#slot, #right)),
                _ => quote_spanned!(span=> __g::#method(#slot, #left) #op __g::right(#slot, #right)),
            };
            Shadow { tokens, primitive: head == Head::Compare }
        })
    }

    /// The tokens for an operator's slot. With a `question`, this adds a second slot, which the
    /// epilogue fills once rustc has inferred the operands' types.
    fn ask_later(&mut self, slot: Slot, question: Option<&str>) -> TokenStream {
        let Some(question) = question else {
            return quote!(#slot);
        };
        let question = Ident::new(question, Span::call_site());
        let (link, noted) = (self.link(), self.noted_slot());
        let [asked, answer] = ["asked", "answer"].map(hidden);
        self.epilogue.extend(quote! {
            let (#asked, #answer) = __g::#question(#link);
            #asked.agree(#answer);
        });
        quote!(__g::ask_later(#link, #slot, #noted))
    }

    /// Translates a place that is used only after other code has run, if `waits`.
    pub(super) fn waiting<T>(&mut self, waits: bool, place: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.place_waits;
        self.place_waits |= waits;
        let result = place(self);
        self.place_waits = outer;
        result
    }

    pub(super) fn unary(&mut self, unary: &ExprUnary, hint: Option<&str>) -> Shadow {
        let ExprUnary { op, expr, .. } = unary;
        let operator = match op {
            UnOp::Neg(_) => Operator::Neg,
            UnOp::Not(_) => Operator::Not,
            _ => return self.dereference(unary, false),
        };
        self.node_at(op.span(), Head::Unary, |this| {
            this.outline.atom(operator.method());
            this.note_operand(expr);
            let operand = this.cast_operand(expr, hint);
            if operand.primitive {
                this.outline.absent();
                return Shadow {
                    tokens: quote!(#op #operand),
                    primitive: true,
                };
            }
            let (slot, method) = (this.noted_slot(), Ident::new(operator.method(), op.span()));
            let operand = quote_spanned!(op.span()=> __g::#method(#slot, #operand));
            match takes_expected_type(expr) {
                true => quote_spanned!(op.span()=> #op #operand),
                // Passed as `(value,).0`, it is not coerced to the expected type of the result.
                false => quote_spanned!(op.span()=> #op (#operand,).0),
            }
            .into()
        })
    }

    pub(super) fn cast(&mut self, cast: &ExprCast) -> Shadow {
        let ExprCast {
            expr, as_token, ty, ..
        } = cast;
        self.node(Head::Cast, |this| {
            if let Some(name) = this.primitive(ty) {
                this.outline.atom(&name);
                let value = this.cast_operand(expr, Some(&name));
                return Shadow {
                    tokens: quote_spanned!(as_token.span=> (#value #as_token #ty)),
                    primitive: true,
                };
            }
            let slot = this.noted_slot();
            let hint = (!is_placeholder(ty)).then(|| slot.to_string());
            if hint.is_some()
                && may_be_open(ty.to_token_stream())
                && final_literal(expr, &mut false).is_some_and(|last| !has_own_type(&last))
            {
                return this.refuse(
                    expr,
                    "a kernel cannot tell whether this cast types the literal: give it a suffix",
                );
            }
            let value = this.cast_operand(expr, hint.as_deref());
            quote_spanned!(as_token.span=> __g::typed(#slot, #value #as_token #ty)).into()
        })
    }

    fn dereference(&mut self, unary: &ExprUnary, mutable: bool) -> Shadow {
        // Writing through a `&mut` borrows the pointer mutably; through a raw pointer it does not.
        let (op, mutable) = (unary.op, mutable && !self.in_unsafe);
        let pointer = self.node(Head::Deref, |this| {
            let pointer = this.unmoved_place(&unary.expr, mutable);
            if this.in_unsafe {
                this.outline.atom(keyword::UNSAFE);
            }
            pointer
        });
        quote!(#op #pointer).into()
    }

    /// Translates a place, which is written to or borrowed mutably if `mutable`.
    pub(super) fn place(&mut self, expression: &Expr, mutable: bool) -> Shadow {
        match mutable && !self.may_be_consumed(expression) {
            true => self.unmoved_place(expression, true),
            false => self.expression(expression),
        }
    }

    /// As `place`, where the enclosing expression certainly does not move the value.
    pub(super) fn unmoved_place(&mut self, expression: &Expr, mutable: bool) -> Shadow {
        match expression {
            Expr::Path(_) | Expr::Field(_) if self.is_consumed_by_move(expression) => {
                self.consumable(expression, true)
            }
            _ => self.plain_place(expression, mutable),
        }
    }

    pub(super) fn plain_place(&mut self, expression: &Expr, mutable: bool) -> Shadow {
        match expression {
            Expr::Path(path) => self.path(path),
            Expr::Field(field) => self.field(field, mutable),
            Expr::Index(index) => self.index(index, mutable),
            Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_)) => {
                self.dereference(unary, mutable)
            }
            Expr::Paren(syn::ExprParen { expr, .. }) | Expr::Group(syn::ExprGroup { expr, .. }) => {
                let inner = self.unmoved_place(expr, mutable);
                Shadow {
                    tokens: quote_spanned!(first_span(expression)=> (#inner)),
                    ..inner
                }
            }
            other => self.expression(other),
        }
    }

    /// Translates the base of a field or an element. rustc accepts a write to part of a temporary,
    /// as in `particles.get(i).x += 1.0`. That looks like a write to the buffer but is lost, so the
    /// shadow refuses it.
    fn base(&mut self, base: &Expr, mutable: bool) -> Shadow {
        let shadow = self.unmoved_place(base, mutable);
        if !mutable || !gets_element(base) {
            return shadow;
        }
        let (span, value) = (first_span(base), hidden("element"));
        quote_spanned! {span=>
            (match #shadow { #value => { __g::not_lost(__g::type_of(&#value).kept()); #value } })
        }
        .into()
    }

    pub(super) fn field(&mut self, field: &ExprField, mutable: bool) -> Shadow {
        let ExprField {
            base,
            dot_token,
            member,
            ..
        } = field;
        self.node(Head::Field, |this| {
            let base = this.base(base, mutable);
            this.outline.atom(member_name(member));
            quote!(#base #dot_token #member).into()
        })
    }

    /// Translates `base[index]`. In generic code a further slot may tell whether rustc sees
    /// built-in indexing. If not, it calls `Index`, and so reads the base before evaluating the
    /// index.
    pub(super) fn index(&mut self, index: &ExprIndex, mutable: bool) -> Shadow {
        let span = index.bracket_token.span.join();
        let is_generic = self.source.generics.has_types && !self.is_trusted;
        let waits =
            is_generic && (self.place_waits || Survey::of_expression(&index.index).may_write);
        self.node_at(first_span(&index.expr), Head::Index, |this| {
            let (base, position) = (
                this.waiting(waits, |this| this.base(&index.expr, mutable)),
                this.expression(&index.index),
            );
            let (slot, method) = (
                this.noted_slot(),
                Ident::new(
                    if mutable {
                        "index_mut__needs_gpuca_fn"
                    } else {
                        "index__needs_gpuca_fn"
                    },
                    span,
                ),
            );
            let asked = this.ask_later(slot, waits.then_some("indexing"));
            quote_spanned!(span=> (*(&#base).#method(#asked))[__g::right(#slot, #position)]).into()
        })
    }

    fn borrow(&mut self, place: &Expr, mutable: bool) -> Shadow {
        self.node(
            if mutable {
                Head::BorrowMut
            } else {
                Head::Borrow
            },
            |this| this.unmoved_place(place, mutable),
        )
    }

    pub(super) fn reference(&mut self, reference: &ExprReference) -> Shadow {
        let ExprReference {
            and_token,
            mutability,
            expr,
            ..
        } = reference;
        let place = self.borrow(expr, mutability.is_some());
        quote!(#and_token #mutability #place).into()
    }

    pub(super) fn raw_address(&mut self, address: &ExprRawAddr) -> Shadow {
        let ExprRawAddr {
            and_token,
            raw,
            mutability,
            expr,
            ..
        } = address;
        let place = self.borrow(expr, matches!(mutability, PointerMutability::Mut(_)));
        quote!(#and_token #raw #mutability #place).into()
    }

    pub(super) fn assign(&mut self, assign: &ExprAssign) -> Shadow {
        let ExprAssign {
            left,
            eq_token,
            right,
            ..
        } = assign;
        let unpacks = matches!(
            bare(left),
            Expr::Tuple(_) | Expr::Array(_) | Expr::Struct(_) | Expr::Call(_) | Expr::Infer(_)
        );
        self.node_at(
            first_span(left),
            if unpacks { Head::Unpack } else { Head::Assign },
            |this| {
                let left = if unpacks {
                    this.assignee(left)
                } else {
                    this.unmoved_place(left, true).tokens
                };
                let right = this.expression(right);
                quote!(#left #eq_token #right).into()
            },
        )
    }

    fn assignees<'e>(
        &mut self,
        head: Head,
        name: impl FnOnce(&mut Self),
        list: impl IntoIterator<Item = &'e Expr>,
    ) -> Vec<TokenStream> {
        self.node(head, |this| {
            name(this);
            list.into_iter().map(|part| this.assignee(part)).collect()
        })
    }

    fn assignee(&mut self, assignee: &Expr) -> TokenStream {
        match bare(assignee) {
            Expr::Infer(wild) => {
                self.outline.absent();
                quote!(#wild)
            }
            Expr::Range(rest) if rest.start.is_none() && rest.end.is_none() => {
                self.outline.atom(keyword::REST);
                quote!(#rest)
            }
            Expr::Tuple(tuple) => {
                let parts =
                    self.assignees(Head::Positions, |this| this.outline.absent(), &tuple.elems);
                quote!((#(#parts,)*))
            }
            Expr::Array(array) => {
                let parts = self.assignees(Head::Elements, |_| (), &array.elems);
                quote!([#(#parts),*])
            }
            Expr::Call(call) if let Expr::Path(path) = &*call.func => {
                let parts = self.assignees(
                    Head::Positions,
                    |this| this.only_variant(&path.path),
                    &call.args,
                );
                quote!(#path(#(#parts),*))
            }
            Expr::Struct(record) => self.node(Head::Fields, |this| {
                this.only_variant(&record.path);
                let fields = record.fields.iter().map(|field| {
                    let member = &field.member;
                    let part = this.member(member_name(member), |this| this.assignee(&field.expr));
                    quote!(#member: #part,)
                });
                let (path, fields, dots) = (
                    &record.path,
                    fields.collect::<TokenStream>(),
                    record.dot2_token,
                );
                quote!(#path { #fields #dots })
            }),
            place => self.node(Head::Store, |this| this.unmoved_place(place, true).tokens),
        }
    }
}

/// Whether any part of it might diverge.
fn may_diverge(expression: &Expr) -> bool {
    match bare(expression) {
        Expr::Lit(_) | Expr::Path(_) => false,
        Expr::Field(field) => may_diverge(&field.base),
        Expr::Unary(unary) => may_diverge(&unary.expr),
        Expr::Cast(cast) => may_diverge(&cast.expr),
        Expr::Index(index) => may_diverge(&index.expr) || may_diverge(&index.index),
        Expr::Binary(binary) => may_diverge(&binary.left) || may_diverge(&binary.right),
        _ => true,
    }
}
