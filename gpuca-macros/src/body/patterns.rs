//! Patterns. They take their types from the value, so only constants in them need slots.

use super::{
    Translator,
    values::{is_capitalised, is_constant_name},
};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{
    Expr, Lit, Member, Pat, PatIdent, Path, RangeLimits, UnOp, ext::IdentExt, parse_quote,
    visit::Visit,
};

#[derive(Clone, Copy, PartialEq)]
pub enum Refutability {
    /// Every plain name in it is a binding.
    Irrefutable,
    /// A capitalised name in it is a constant or a variant.
    Refutable,
}

#[derive(Clone, Copy)]
struct Context {
    refutability: Refutability,
    /// Where the pattern's bindings start in the scope.
    depth: usize,
    primitive: bool,
}

pub(super) fn member_name(member: &Member) -> String {
    match member {
        Member::Named(name) => name.unraw().to_string(),
        Member::Unnamed(index) => index.index.to_string(),
    }
}

pub fn last_name(path: &Path) -> String {
    path.segments
        .last()
        .map(|last| last.ident.unraw().to_string())
        .unwrap_or_default()
}

impl Translator<'_> {
    /// Declares the pattern's bindings. `primitive` says that the value is a number or a `bool`.
    pub(super) fn pattern(
        &mut self,
        pattern: &Pat,
        refutability: Refutability,
        primitive: bool,
    ) -> TokenStream {
        let mut shadow = pattern.clone();
        self.subpattern(
            &mut shadow,
            Context {
                refutability,
                depth: self.scope.depth(),
                primitive,
            },
        );
        shadow.into_token_stream()
    }

    /// For `let` without a value: the pattern, and statements that tell each binding's type.
    pub(super) fn declare_bindings(&mut self, pattern: &Pat) -> (TokenStream, TokenStream) {
        struct Names<'a>(Vec<&'a proc_macro2::Ident>);
        impl<'a> Visit<'a> for Names<'a> {
            fn visit_pat_ident(&mut self, binding: &'a PatIdent) {
                self.0.push(&binding.ident);
            }
        }
        let mut names = Names(Vec::new());
        names.visit_pat(pattern);
        let facts = names.0.into_iter().map(|name| {
            let local = self.scope.declare(name, false);
            let slot = self.node(&local, Self::noted_slot);
            quote::quote_spanned!(name.span()=> __g::typed(#slot, #name);)
        });
        (pattern.to_token_stream(), facts.collect())
    }

    fn subpatterns<'p>(
        &mut self,
        patterns: impl IntoIterator<Item = &'p mut Pat>,
        context: Context,
    ) {
        for pattern in patterns {
            self.subpattern(
                pattern,
                Context {
                    primitive: false,
                    ..context
                },
            );
        }
    }

    fn subpattern(&mut self, pattern: &mut Pat, context: Context) {
        match pattern {
            Pat::Wild(_) => self.outline.absent(),
            Pat::Rest(_) => self.outline.atom(".."),
            Pat::Paren(inner) => self.subpattern(&mut inner.pat, context),
            Pat::Ident(binding) => self.name_pattern(binding, context),
            Pat::Path(path) => self.path_pattern(path),
            Pat::Lit(literal) => {
                self.node("equal", |this| this.pattern_literal(&literal.lit, false))
            }
            Pat::Range(range) => {
                let head = if matches!(range.limits, RangeLimits::Closed(_)) {
                    "up-to"
                } else {
                    "until"
                };
                self.node(head, |this| {
                    [&range.start, &range.end].map(|end| this.range_end(end.as_deref()))
                });
            }
            Pat::Reference(reference) => self.node("deref", |this| {
                this.subpatterns([&mut *reference.pat], context)
            }),
            Pat::Or(or) => self.node("or", |this| {
                or.cases
                    .iter_mut()
                    .for_each(|case| this.subpattern(case, context))
            }),
            Pat::Slice(slice) => self.node("elements", |this| {
                this.subpatterns(&mut slice.elems, context)
            }),
            Pat::Tuple(tuple) => self.node("positions", |this| {
                this.outline.absent();
                this.subpatterns(&mut tuple.elems, context);
            }),
            Pat::TupleStruct(tuple) => self.node("positions", |this| {
                this.outline.atom(last_name(&tuple.path));
                this.subpatterns(&mut tuple.elems, context);
            }),
            Pat::Struct(record) => self.node("fields", |this| {
                this.outline.atom(last_name(&record.path));
                for field in &mut record.fields {
                    // `Point { x }` always binds, and cannot take an `@`.
                    let shorthand = field.colon_token.is_none();
                    let refutability = if shorthand {
                        Refutability::Irrefutable
                    } else {
                        context.refutability
                    };
                    let context = Context {
                        refutability,
                        ..context
                    };
                    this.node(&member_name(&field.member), |this| {
                        this.subpatterns([&mut *field.pat], context)
                    });
                }
            }),
            other => drop(self.refuse(other, "kernels do not support this kind of pattern")),
        }
    }

    /// `(bind|bind-ref LOCAL PATTERN?)`
    fn name_pattern(&mut self, binding: &mut PatIdent, context: Context) {
        let is_bare =
            binding.by_ref.is_none() && binding.mutability.is_none() && binding.subpat.is_none();
        let may_be_constant = is_bare && context.refutability == Refutability::Refutable;
        let name = binding.ident.clone();
        if may_be_constant && is_capitalised(&name) {
            return self.path_pattern(&parse_quote!(#name));
        }
        let primitive = context.primitive && binding.by_ref.is_none();
        let local = self.scope.declared_since(context.depth, &name);
        let local = local.unwrap_or_else(|| self.scope.declare(&name, primitive));
        self.node(
            if binding.by_ref.is_some() {
                "bind-ref"
            } else {
                "bind"
            },
            |this| {
                this.outline.atom(local);
                if let Some((_, inner)) = &mut binding.subpat {
                    this.subpattern(inner, context);
                }
            },
        );
        if may_be_constant {
            // Makes it an error if the name is a constant after all.
            binding.subpat = Some((Default::default(), Box::new(parse_quote!(_))));
        }
    }

    /// A variant is found by its name, since its generics could not be inferred for a slot.
    fn path_pattern(&mut self, path: &syn::ExprPath) {
        let name = last_name(&path.path);
        if is_constant_name(&name) {
            self.node("equal", |this| this.pattern_constant(path));
        } else {
            self.node("fields", |this| this.outline.atom(name));
        }
    }

    fn pattern_constant(&mut self, value: impl ToTokens) {
        let shadow = self.constant(&value, syn::spanned::Spanned::span(&value));
        self.hoisted.extend(quote!(#shadow;));
    }

    /// `(number TEXT _)` takes the type of the value.
    fn pattern_literal(&mut self, literal: &Lit, negative: bool) {
        match super::values::number_text(literal) {
            Some(text) => self.node("number", |this| {
                this.outline
                    .atom(format_args!("{}{text}", if negative { "-" } else { "" }));
                this.outline.absent();
            }),
            None => self.pattern_constant(literal),
        }
    }

    fn range_end(&mut self, end: Option<&Expr>) {
        match end {
            None => self.outline.absent(),
            Some(Expr::Lit(literal)) => self.pattern_literal(&literal.lit, false),
            Some(Expr::Unary(syn::ExprUnary {
                op: UnOp::Neg(_),
                expr,
                ..
            })) if let Expr::Lit(literal) = &**expr => {
                self.pattern_literal(&literal.lit, true);
            }
            Some(constant) => self.pattern_constant(constant),
        }
    }
}
