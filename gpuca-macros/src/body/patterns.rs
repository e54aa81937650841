//! Patterns. They take their types from the matched value, so only the paths and constants in them
//! need slots.
//!
//! A path's generic arguments come from the value too. To infer them, the shadow first matches the
//! value against one *route* for each path: a copy of the pattern that binds the part at that path,
//! and has wildcards for all else.

use super::{
    Shadow, Translator, hidden,
    scope::Kind,
    values::{braced, number_text},
};
use crate::{
    spelling::{is_capitalised, is_in_capitals, is_snake_case},
    syntax::{last_name, member_name},
};
use gpuca_outline::{Head, keyword};
use proc_macro2::{Literal, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use std::collections::HashSet;
use syn::{
    Expr, ExprPath, Lit, Pat, PatIdent, Path, RangeLimits, Token, UnOp, parse_quote,
    punctuated::Punctuated, spanned::Spanned, visit_mut::VisitMut,
};

/// A pattern of the shadow.
pub struct Pattern {
    tokens: TokenStream,
    routes: Vec<Route>,
}

struct Route {
    pattern: TokenStream,
    end: End,
}

enum End {
    /// Fills the path's slot, and has the path's type.
    Path(TokenStream),
    /// A zero in place of a literal without a suffix. That literal may be the only sign that the
    /// value is a number.
    Literal(Literal),
}

impl ToTokens for Pattern {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        self.tokens.to_tokens(tokens);
    }
}

impl Pattern {
    pub fn matched(&self, value: impl ToTokens) -> TokenStream {
        matched(std::slice::from_ref(self), value)
    }
}

/// Wraps the matched value in a `match` on the routes of the patterns' paths.
fn matched(patterns: &[Pattern], value: impl ToTokens) -> TokenStream {
    let routes = patterns.iter().flat_map(|pattern| &pattern.routes);
    let ends = routes.filter_map(|route| match &route.end {
        End::Path(end) => Some((&route.pattern, end.clone())),
        End::Literal(_) => None,
    });
    through(ends, value)
}

/// Unifies the type of each end with that of the part of the value that its route binds.
fn through<'r>(
    ends: impl IntoIterator<Item = (&'r TokenStream, TokenStream)>,
    value: impl ToTokens,
) -> TokenStream {
    let (part, whole) = (hidden("part"), hidden("whole"));
    let arms: Vec<_> = (ends.into_iter())
        .map(|(route, end)| quote!(&(#route) => { __g::behind(#part, #end).matches(); __g::diverge() }))
        .collect();
    match arms.is_empty() {
        true => value.into_token_stream(),
        false => quote!((*match &(#value) { #(#arms)* #whole => #whole })),
    }
}

/// The route of a number without a suffix.
fn literal_route(literal: &Lit) -> Option<Route> {
    let mut zero = match literal {
        _ if !literal.suffix().is_empty() => return None,
        Lit::Int(_) => Literal::u8_unsuffixed(0),
        Lit::Float(_) => Literal::f32_unsuffixed(0.0),
        _ => return None,
    };
    zero.set_span(literal.span());
    let part = hidden("part");
    Some(Route {
        pattern: quote!(#part @ #zero),
        end: End::Literal(zero),
    })
}

/// The route that ends at `pattern`.
fn route(pattern: impl ToTokens, value: TokenStream) -> Route {
    let part = hidden("part");
    Route {
        pattern: quote!(#part @ #pattern),
        end: End::Path(value),
    }
}

/// Extends the routes by the enclosing pattern that `outer` builds.
fn within(routes: Vec<Route>, outer: impl Fn(TokenStream) -> TokenStream) -> Vec<Route> {
    let lengthen = |route: Route| Route {
        pattern: outer(route.pattern),
        ..route
    };
    routes.into_iter().map(lengthen).collect()
}

/// Makes it an error if the name is a constant after all.
fn must_be_a_variable(binding: &mut PatIdent) {
    let span = binding.ident.span();
    let anything = || (Token![@](span), syn::parse_quote_spanned!(span=> _));
    binding.subpat.get_or_insert_with(anything);
}

fn is_rest(pattern: &Pat) -> bool {
    match pattern {
        Pat::Ident(binding) => matches!(&binding.subpat, Some((_, inner)) if is_rest(inner)),
        other => matches!(other, Pat::Rest(_)),
    }
}

#[derive(Clone, Copy)]
struct Context {
    /// The pattern cannot fail, so no name in it is a constant that selects among values.
    is_irrefutable: bool,
    /// Where the pattern's bindings start in the scope.
    depth: usize,
    primitive: bool,
    is_part: bool,
}

impl Translator<'_> {
    /// Declares the pattern's bindings. `primitive` says that the value is a number or a `bool`.
    pub(super) fn pattern(&mut self, pattern: &Pat, primitive: bool) -> Pattern {
        self.whole_pattern(pattern, false, primitive)
    }

    pub(super) fn irrefutable_pattern(&mut self, pattern: &Pat, primitive: bool) -> Pattern {
        self.whole_pattern(pattern, true, primitive)
    }

    /// The pattern of a `for` or of a closure's parameter. Its value is not an expression, so the
    /// witness cannot confirm the types of its literals.
    pub(super) fn unwitnessed_pattern(&mut self, pattern: &Pat, primitive: bool) -> Pattern {
        let shadow = self.irrefutable_pattern(pattern, primitive);
        let is_literal = |route: &Route| matches!(route.end, End::Literal(_));
        if !primitive && shadow.routes.iter().any(is_literal) {
            (self.errors).add(
                pattern,
                "in a kernel, the numbers in this pattern need a suffix",
            );
        }
        shadow
    }

    /// As [`matched`], and has the witness confirm the types of the patterns' literals. `ty` is
    /// what a `let` coerces the scrutinee to.
    pub(super) fn witnessed_match(
        &mut self,
        patterns: &[Pattern],
        (scrutinee, ty): (&Expr, Option<&syn::Type>),
        value: Shadow,
    ) -> TokenStream {
        let (mut seen, mut in_shadow, mut in_witness) = (HashSet::new(), Vec::new(), Vec::new());
        let is_open = !value.primitive && !self.is_trusted;
        for route in patterns.iter().flat_map(|pattern| &pattern.routes) {
            if let (End::Literal(zero), true) = (&route.end, is_open)
                && seen.insert(route.pattern.to_string())
            {
                let (slot, link) = (self.slot(), self.link());
                in_shadow.push((&route.pattern, quote!(__g::literal(#slot, #link, #zero))));
                in_witness.push((&route.pattern, quote!(__g::written(#link, #zero))));
            }
        }
        if !in_witness.is_empty() {
            let mut copy = self.witness.of_expression(scrutinee).into_token_stream();
            if let Some(ty) = ty {
                copy = quote!(::core::convert::identity::<#ty>(#copy));
            }
            self.witness.replace(scrutinee, through(in_witness, copy));
        }
        through(in_shadow, matched(patterns, value))
    }

    fn whole_pattern(&mut self, pattern: &Pat, is_irrefutable: bool, primitive: bool) -> Pattern {
        let context = Context {
            is_irrefutable,
            depth: self.scope.depth(),
            is_part: false,
            primitive,
        };
        let mut shadow = pattern.clone();
        let routes = self.subpattern(&mut shadow, context);
        Pattern {
            tokens: shadow.into_token_stream(),
            routes,
        }
    }

    /// For a `let` without a value: the pattern, and statements that put each binding's type in a
    /// slot.
    pub(super) fn declare_bindings(&mut self, pattern: &Pat) -> (TokenStream, TokenStream) {
        struct Names(Vec<proc_macro2::Ident>);
        impl VisitMut for Names {
            fn visit_pat_ident_mut(&mut self, binding: &mut PatIdent) {
                self.0.push(binding.ident.clone());
                must_be_a_variable(binding);
            }

            fn visit_field_pat_mut(&mut self, field: &mut syn::FieldPat) {
                field.colon_token.get_or_insert_default();
                self.visit_pat_mut(&mut field.pat);
            }
        }
        let (mut names, mut pattern) = (Names(Vec::new()), pattern.clone());
        names.visit_pat_mut(&mut pattern);
        let facts = names.0.iter().map(|name| {
            let local = self.scope.declare(name, Kind::Local);
            let slot = self.member(&local, Self::noted_slot);
            quote_spanned!(name.span()=> __g::typed(#slot, #name);)
        });
        (pattern.to_token_stream(), facts.collect())
    }

    /// Each route has the whole list, with wildcards for the other parts.
    fn subpatterns(
        &mut self,
        list: &mut Punctuated<Pat, Token![,]>,
        context: Context,
    ) -> Vec<Route> {
        let blank = |part: &Pat| if is_rest(part) { quote!(..) } else { quote!(_) };
        let (blanks, mut routes) = (list.iter().map(blank).collect::<Vec<_>>(), Vec::new());
        for (position, part) in list.iter_mut().enumerate() {
            let (before, after) = (&blanks[..position], &blanks[position + 1..]);
            let own = self.part(part, context);
            routes.extend(within(
                own,
                |inner| quote!(#(#before,)* #inner, #(#after,)*),
            ));
        }
        routes
    }

    fn part(&mut self, part: &mut Pat, context: Context) -> Vec<Route> {
        let (primitive, is_part) = (false, true);
        self.subpattern(
            part,
            Context {
                primitive,
                is_part,
                ..context
            },
        )
    }

    fn subpattern(&mut self, pattern: &mut Pat, context: Context) -> Vec<Route> {
        match pattern {
            Pat::Wild(_) => self.outline.absent(),
            Pat::Rest(_) => self.outline.atom(keyword::REST),
            Pat::Lit(literal) => {
                let route = self.node(Head::Equal, |this| {
                    this.pattern_literal(&literal.lit, false)
                });
                return route.into_iter().collect();
            }
            Pat::Range(range) => {
                let head = if matches!(range.limits, RangeLimits::Closed(_)) {
                    Head::UpTo
                } else {
                    Head::Until
                };
                let routes = self.node(head, |this| {
                    [&range.start, &range.end].map(|end| this.range_end(end.as_deref()))
                });
                return routes.into_iter().flatten().collect();
            }
            _ => return self.compound_pattern(pattern, context),
        }
        Vec::new()
    }

    fn compound_pattern(&mut self, pattern: &mut Pat, context: Context) -> Vec<Route> {
        match pattern {
            Pat::Paren(inner) => self.subpattern(&mut inner.pat, context),
            Pat::Ident(binding) => self.name_pattern(binding, context),
            Pat::Path(path) => self.path_pattern(path),
            Pat::Reference(reference) => {
                let routes = self.node(Head::Deref, |this| this.part(&mut reference.pat, context));
                let (and, mutability) = (reference.and_token, reference.mutability);
                // The span decides by which edition's rules the pattern is checked.
                within(
                    routes,
                    |inner| quote_spanned!(and.span=> #and #mutability (#inner)),
                )
            }
            Pat::Or(or) => self.node(Head::Or, |this| {
                let is_irrefutable = false;
                let context = Context {
                    is_irrefutable,
                    ..context
                };
                let cases = or.cases.iter_mut();
                cases
                    .flat_map(|case| this.subpattern(case, context))
                    .collect()
            }),
            Pat::Slice(slice) => self.node(Head::Elements, |this| {
                within(
                    this.subpatterns(&mut slice.elems, context),
                    |list| quote!([#list]),
                )
            }),
            Pat::Tuple(tuple) => self.node(Head::Positions, |this| {
                this.outline.absent();
                within(
                    this.subpatterns(&mut tuple.elems, context),
                    |list| quote!((#list)),
                )
            }),
            Pat::TupleStruct(tuple) => {
                self.node(Head::Positions, |this| this.tuple_pattern(tuple, context))
            }
            Pat::Struct(record) => {
                self.node(Head::Fields, |this| this.struct_pattern(record, context))
            }
            other => {
                self.refuse(other, "kernels do not support this kind of pattern");
                Vec::new()
            }
        }
    }

    /// Whether the path's last name is certainly its variant's own, and not one given by a `use`.
    pub(super) fn names_its_variant(&self, path: &Path) -> bool {
        self.is_trusted || path.segments[0].ident == "Self"
    }

    pub(super) fn only_variant(&mut self, path: &Path) {
        self.node(Head::Only, |this| this.outline.atom(last_name(path)));
    }

    /// Writes which variant a path before braces names. The slot finds that by testing a sample of
    /// each variant. The name decides among those without a sample, unless it may be an alias.
    pub(super) fn braced_variant(&mut self, slot: super::Slot, path: &Path) {
        self.node(Head::Braced, |this| {
            this.outline.atom(slot);
            match path.segments.iter().nth_back(1) {
                Some(owner) if !crate::spelling::is_snake_case(&owner.ident) => {
                    this.outline.atom(last_name(path));
                }
                _ => this.outline.absent(),
            }
        });
    }

    /// Translates `Path(a, b)`.
    fn tuple_pattern(&mut self, tuple: &mut syn::PatTupleStruct, context: Context) -> Vec<Route> {
        let (path, mut routes) = (&tuple.path, Vec::new());
        if self.names_its_variant(path) {
            self.outline.atom(last_name(path));
        } else if context.is_irrefutable {
            self.only_variant(path);
        } else {
            let slot = self.noted_slot();
            let value = quote_spanned!(path.span()=> __g::constructor(#slot, #path));
            routes.push(route(quote!(#path(..)), value));
        }
        let inner = self.subpatterns(&mut tuple.elems, context);
        routes.extend(within(inner, |list| quote!(#path(#list))));
        routes
    }

    /// Translates `Path { a, b }`.
    fn struct_pattern(&mut self, record: &mut syn::PatStruct, context: Context) -> Vec<Route> {
        let (path, mut routes) = (&record.path, Vec::new());
        if self.names_its_variant(path) {
            self.outline.atom(last_name(path));
        } else if context.is_irrefutable {
            self.only_variant(path);
        } else {
            let slot = self.slot();
            self.braced_variant(slot, path);
            let value = braced(slot, quote!(__g::anything()), &parse_quote!(#path));
            routes.push(route(quote!(#path { .. }), value));
        }
        for field in &mut record.fields {
            // `Atom { Z }` means `Atom { Z: Z }`, in which `Z` may be a constant.
            field.colon_token.get_or_insert_default();
            let member = &field.member;
            let inner = self.member(member_name(member), |this| {
                this.part(&mut field.pat, context)
            });
            routes.extend(within(inner, |inner| quote!(#path { #member: #inner, .. })));
        }
        routes
    }

    fn name_pattern(&mut self, binding: &mut PatIdent, context: Context) -> Vec<Route> {
        let is_bare =
            binding.by_ref.is_none() && binding.mutability.is_none() && binding.subpat.is_none();
        let (name, may_be_constant) = (binding.ident.clone(), is_bare && !context.is_irrefutable);
        let kind = match () {
            _ if may_be_constant && !is_snake_case(&name) => Kind::Unknown,
            _ if context.primitive && binding.by_ref.is_none() => Kind::Primitive,
            _ => Kind::Local,
        };
        if kind == Kind::Unknown && self.is_trusted {
            return self.path_pattern(&parse_quote!(#name));
        }
        let local = self.scope.declared_since(context.depth, &name);
        let local = local.unwrap_or_else(|| self.scope.declare(&name, kind));
        if kind == Kind::Unknown {
            return self.node(Head::BindName, |this| {
                this.outline.atom(local);
                vec![route(&name, this.local_or_constant(&name))]
            });
        }
        let head = match (binding.by_ref, binding.mutability) {
            (Some(_), _) => Head::BindRef,
            // Before edition 2024, `mut` binds by value even behind a reference.
            (None, Some(_)) if context.is_part => Head::BindValue,
            _ => Head::Bind,
        };
        let routes = self.node(head, |this| {
            this.outline.atom(local);
            let inner = binding.subpat.as_mut();
            inner.map_or(Vec::new(), |(_, inner)| this.subpattern(inner, context))
        });
        // A capitalised name may be a unit struct or a type's only variant. The lowering handles
        // that.
        let may_be_only_value = is_bare && !context.primitive && !self.is_trusted;
        if may_be_constant || may_be_only_value && !is_capitalised(&name) {
            must_be_a_variable(binding);
        }
        routes
    }

    /// A constant, or a variant without data, which is compared as one.
    fn path_pattern(&mut self, path: &ExprPath) -> Vec<Route> {
        let name = &path.path.segments.last().expect("a path has a name").ident;
        if self.is_trusted && !is_in_capitals(name) {
            self.node(Head::Fields, |this| this.outline.atom(name));
            return Vec::new();
        }
        let value = self.node(Head::Equal, |this| {
            this.node(Head::Item, |this| this.local_or_constant(path))
        });
        vec![route(path, value)]
    }

    fn pattern_constant(&mut self, value: impl ToTokens) {
        let shadow = self.constant(&value, value.span());
        self.hoisted.extend(quote!(#shadow;));
    }

    fn pattern_literal(&mut self, literal: &Lit, negative: bool) -> Option<Route> {
        match number_text(literal) {
            Some(text) => self.node(Head::Number, |this| {
                this.outline
                    .atom(format_args!("{}{text}", if negative { "-" } else { "" }));
                this.outline.absent();
            }),
            None => self.pattern_constant(literal),
        }
        literal_route(literal)
    }

    fn range_end(&mut self, end: Option<&Expr>) -> Option<Route> {
        match end {
            None => self.outline.absent(),
            Some(Expr::Lit(literal)) => return self.pattern_literal(&literal.lit, false),
            Some(Expr::Unary(syn::ExprUnary {
                op: UnOp::Neg(_),
                expr,
                ..
            })) if let Expr::Lit(literal) = &**expr => {
                return self.pattern_literal(&literal.lit, true);
            }
            Some(constant) => self.pattern_constant(constant),
        }
        None
    }
}
