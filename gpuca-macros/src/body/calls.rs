//! Paths that name an item, and calls of them and of closures.
//!
//! The shadow keeps the author's path, so rustc resolves it. Next to it the shadow calls the path's
//! probe, which leads to the callee's description. The lowering confirms that the path and the
//! probe belong to the same function.

use super::{
    Recursion, Shadow, Slot, Translator,
    associated::{associated_probe, with_operators},
    hidden, hidden_at,
    instances::Check,
    witness::Role,
};
use crate::{
    spelling::{self, Question, is_capitalised, is_in_capitals, is_primitive, is_snake_case},
    syntax::bare,
};
use gpuca_outline::Head;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::{Expr, ExprCall, ExprPath, Path, PathArguments, spanned::Spanned};

pub(super) const RECURSION: &str = "kernels cannot recurse, since a thread has no stack to grow: use a loop, with an array as its stack";

/// What a path's last name is looked up in.
enum Owner {
    /// A module or an enum. `use` can import from either.
    Module,
    /// A type or a trait.
    Type,
    /// A module, unless this path has a marker: see [`spelling`].
    Unknown(Path),
}

/// The path without its turbofish, and the turbofish.
fn split_turbofish(path: &Path) -> (Path, PathArguments) {
    let mut path = path.clone();
    let generics = path
        .segments
        .last_mut()
        .map(|last| std::mem::take(&mut last.arguments));
    (path, generics.unwrap_or_default())
}

fn last_ident(path: &ExprPath) -> &Ident {
    &path.path.segments.last().expect("a path has a name").ident
}

impl Translator<'_> {
    fn owner(&self, path: &ExprPath) -> Owner {
        let mut prefix = path.path.clone();
        prefix.segments.pop();
        prefix.segments.pop_punct();
        let (Some(first), Some(last)) = (prefix.segments.first(), prefix.segments.last()) else {
            return path.qself.as_ref().map_or(Owner::Module, |_| Owner::Type);
        };
        let is_type = path.qself.is_some()
            || first.ident == "Self"
            || self.source.generics.all.contains(&first.ident)
            || prefix.segments.iter().any(|one| !one.arguments.is_none())
            || is_capitalised(&last.ident)
            || is_primitive(&last.ident);
        let keywords = ["self", "super", "crate", "$crate"];
        let is_module = self.is_trusted
            || keywords.iter().any(|keyword| last.ident == keyword)
            || prefix.segments.iter().any(|one| one.ident == "__private")
            || (["std", "core"].iter().any(|root| first.ident == root)
                && prefix.segments.len() > 1);
        match (is_type, is_module) {
            (true, _) => Owner::Type,
            (_, true) => Owner::Module,
            _ => Owner::Unknown(prefix),
        }
    }

    /// Code that expands to `usual`, or to `marked` if the item at `path` has a marker.
    fn by_marker(&mut self, path: &Path, usual: TokenStream, marked: TokenStream) -> TokenStream {
        let is_local = path
            .get_ident()
            .is_some_and(|name| self.scope.has_local(name));
        let is_inner = self.survey.may_declare(&path.segments[0].ident);
        if is_inner && is_local {
            // The question needs an import, which cannot have the name of a local.
            return usual;
        }
        let path = path.to_token_stream();
        let mut asked = self.questions.iter();
        let known = asked.position(|question| question.path.to_string() == path.to_string());
        let chooser = format_ident!("__choose{}", known.unwrap_or(self.questions.len()));
        let choice = quote!((#chooser!({ #usual } { #marked })));
        let question = Question { path, chooser };
        if is_inner {
            return spelling::answered(&[question], choice);
        }
        // Ask at the function's start, where no local can have that name.
        self.questions.extend(known.is_none().then_some(question));
        choice
    }

    fn by_owner(
        &mut self,
        path: &ExprPath,
        in_module: impl FnOnce(&mut Self) -> TokenStream,
        in_type: impl FnOnce() -> TokenStream,
    ) -> TokenStream {
        match self.owner(path) {
            Owner::Module => in_module(self),
            Owner::Type => in_type(),
            Owner::Unknown(prefix) => {
                let in_module = in_module(self);
                self.by_marker(&prefix, in_module, in_type())
            }
        }
    }

    /// rustc refuses to import a name that both a glob and an outer scope have, or that hides a
    /// local. If such a path is called, we assume a function with a companion, or a constructor.
    fn is_importable(&self, path: &ExprPath) -> bool {
        // The capitalised names in the preludes of std and of gpuca.
        const PRELUDE: &[&str] = &[
            "Some", "Ok", "Err", "Box", "Vec", "String", "Option", "Result", "Default", "Atomic",
            "Backend", "Block", "Buffer", "Grid", "Items", "Plain", "Runtime", "Scatter", "Tiles",
        ];
        let (plain, _) = split_turbofish(&path.path);
        plain.get_ident().is_none_or(|name| {
            let may_be_ambiguous =
                self.scope.has_glob() || PRELUDE.iter().any(|known| name == known);
            !(may_be_ambiguous && is_capitalised(name) || self.scope.has_item(name))
        })
    }

    /// Statements that give the variable `companion` the type of the same name as the path: a
    /// function's companion struct, or the type that a constructor makes. If there is no such type,
    /// the name falls back to `NoCompanion` in an outer scope. Also returns the last arguments for
    /// `__g::item`.
    fn companion(&mut self, path: &ExprPath, companion: &Ident) -> (TokenStream, TokenStream) {
        let (name, (plain, _)) = (last_ident(path), split_turbofish(&path.path));
        let (import, callee) = match self.is_importable(path) {
            true => (
                Some(quote_spanned!(name.span()=> use #plain as __callee;)),
                quote_spanned!(name.span()=> __callee),
            ),
            false => (None, plain.into_token_stream()),
        };
        self.uses_std_functions |= is_snake_case(name);
        let list = match is_snake_case(name) {
            true => hidden("std_functions").into_token_stream(),
            false => quote!(__g::PhantomData::<()>),
        };
        let statements = quote_spanned! {name.span()=>
            #import
            let #companion = __g::anything();
            if let #callee { .. } = #companion {}
        };
        (statements, quote!(#callee, #companion, #list))
    }

    /// Calls the probe that `found` selects. A function's probe takes the path's turbofish, and a
    /// constructor's does not.
    fn free_probe(&mut self, path: &ExprPath, found: TokenStream, all: TokenStream) -> TokenStream {
        let (name, (plain, generics)) = (last_ident(path), split_turbofish(&path.path));
        let call = |generics: Option<&PathArguments>| quote_spanned!(name.span()=> #found.select().probes().needs_gpuca_fn #generics(#all));
        let (function, constructor) = (call(Some(&generics)), call(None));
        match (generics.is_none(), is_capitalised(name)) {
            (true, _) => function,
            _ if !self.is_importable(path) => {
                match is_capitalised(name) && !self.scope.has_function(name) {
                    true => constructor,
                    false => function,
                }
            }
            (_, true) => self.by_marker(&plain, constructor, function),
            (_, false) if self.is_trusted => function,
            (_, false) => self.by_marker(&plain, function, constructor),
        }
    }

    /// Translates a call of a function, a constructor or a closure.
    pub(super) fn call(&mut self, call: &ExprCall) -> Shadow {
        let path = match bare(&call.func) {
            Expr::Path(path) if self.local_of(path).is_none() => path,
            _ => return self.invocation(call),
        };
        if self.is_own(path) {
            return self.refuse(path, RECURSION);
        }
        let span = last_ident(path).span();
        self.node_at(span, Head::Call, |this| {
            let slot = this.noted_slot();
            // An associated function of a twin exists only as its probe.
            if this.is_trusted && is_snake_case(last_ident(path)) && matches!(this.owner(path), Owner::Type) {
                let (probe, arguments) = (associated_probe(path, None), this.expressions(&call.args));
                return quote_spanned!(span=> #probe(#(#arguments),*).record(#slot, __g::PhantomData::<(_, _, *const ())>)).into();
            }
            let arguments = this.expressions(&call.args);
            let check = this.check(&call.func, Role::Path);
            let callee = this.callee(path, slot, call.args.len(), &check);
            quote_spanned!(call.paren_token.span.join()=> (#callee)(#(#arguments),*)).into()
        })
    }

    /// A block that evaluates to the path. It also calls the path and its probe with arguments of
    /// the same types, so that both infer the same instance.
    fn callee(&mut self, path: &ExprPath, slot: Slot, count: usize, check: &Check) -> TokenStream {
        let span = last_ident(path).span();
        let [function, companion] = ["function", "companion"].map(|name| hidden_at(name, span));
        let values = (0..count).map(|n| hidden_at(&format!("argument{n}"), span));
        let (values, self_name) = (quote!(#(#values,)*), self.source.self_name);
        let probe = match path.path.is_ident("Self") {
            true => quote_spanned!(span=> __g::Constructor::<Self>::of_self()),
            false => self.by_owner(
                path,
                |this| {
                    let (import, rest) = this.companion(path, &companion);
                    let found = quote_spanned!(span=> __g::item(*#function, #rest));
                    let probe = this.free_probe(path, found, quote!((#values)));
                    quote!({ #import #probe })
                },
                || {
                    with_operators(
                        last_ident(path),
                        associated_probe(path, self_name),
                        quote_spanned!(span=> (#values)),
                    )
                },
            ),
        };
        let checked = check.of(quote_spanned!(span=> *#function), span);
        // Going through `&mut` keeps the bounds from which a closure argument infers its signature.
        quote_spanned!(span=> *{
            let (#function, (#values)) = (&mut #path, __g::anything());
            (#probe).confirm(#slot, #checked, (*#function)(#values));
            #function
        })
    }

    fn is_own(&self, path: &ExprPath) -> bool {
        let names: Vec<_> = path.path.segments.iter().map(|one| &one.ident).collect();
        let own = &self.source.signature.ident;
        match (&names[..], self.source.recursion) {
            _ if path.qself.is_some() => false,
            ([name], Recursion::ByName) => *name == own && !self.survey.has_items,
            ([owner, name], Recursion::ThroughSelf) => *owner == "Self" && *name == own,
            _ => false,
        }
    }

    /// Translates a call of a closure.
    ///
    /// Calling an `FnOnce` consumes the callee. So each type parameter that may be only `FnOnce`
    /// gets three slots: whether the callee has that type, whether it is a reference to it, and
    /// whether the type is an `FnMut` after all.
    fn invocation(&mut self, call: &ExprCall) -> Shadow {
        let span = call.paren_token.span.join();
        self.node_at(span, Head::Invoke, |this| {
            let (held, once) = (hidden("closure"), &this.source.generics.once);
            let slots: Vec<_> = this.node(Head::Once, |this| {
                let three = |_| [(); 3].map(|()| this.noted_slot());
                once.iter().map(three).collect()
            });
            let mut closure = this.callee_value(&call.func);
            if !slots.is_empty() {
                let any = call.args.iter().map(|_| quote!(__g::anything()));
                let arguments = hidden("arguments");
                let invoked = quote_spanned!(span=> #held.gpuca_invoked(#arguments));
                let questions = once.iter().zip(slots).map(|(ty, [is, refers, repeats])| {
                    quote_spanned! {span=>
                        __g::Pair(#held, __g::anything::<#ty>()).agree(#is);
                        __g::Pair(#invoked, __g::anything::<#ty>()).agree(#refers);
                        __g::Invocation(__g::anything::<#ty>(), #arguments).agree(#repeats);
                    }
                });
                closure = quote_spanned!(span=> ({ let (#held, #arguments) = (#closure, (#(#any,)*)); #(#questions)* #held }));
            }
            let arguments = this.expressions(&call.args);
            quote_spanned!(span=> #closure(#(#arguments),*)).into()
        })
    }

    pub(super) fn may_be_function(&self, path: &ExprPath) -> bool {
        !self.is_trusted && self.local_of(path).is_none() && !self.is_constant(path)
    }

    fn is_constant(&self, path: &ExprPath) -> bool {
        let name = last_ident(path);
        let is_parameter = |name: &Ident| self.source.generics.all.contains(name);
        is_in_capitals(name) || name == "None" || path.path.get_ident().is_some_and(is_parameter)
    }

    pub(super) fn function_value(&mut self, whole: &Expr, path: &ExprPath) -> Shadow {
        self.node(Head::Checked, |this| {
            let (item, span) = (this.item(path), path.span());
            let value = hidden_at("item", span);
            let checked = this
                .check(whole, Role::Path)
                .of(quote_spanned!(span=> *#value), span);
            quote_spanned!(span=> (*{ let #value = &mut #item; #checked; #value })).into()
        })
    }

    /// Translates a path to a constant, or to a function or a constructor that is used as a value.
    pub(super) fn item(&mut self, path: &ExprPath) -> Shadow {
        let (name, span): (_, Span) = (last_ident(path), path.span());
        if self.is_constant(path) {
            return self.constant(path, span);
        }
        let slot = self.node(Head::Item, Self::noted_slot);
        let value = self.immutable(path, span);
        let thunk = quote_spanned!(span=> __g::thunk(|| #value));
        if name == "Self" || !(self.is_importable(path) || self.scope.has_function(name)) {
            return quote_spanned!(span=> #thunk.without_probe(#slot)).into();
        }
        let [held, companion, found, arguments, result] =
            ["value", "companion", "found", "arguments", "result"]
                .map(|name| hidden_at(name, span));
        let in_module = |this: &mut Self| {
            let (import, rest) = this.companion(path, &companion);
            let probe = this.free_probe(path, quote!(#found), quote!(#arguments));
            quote_spanned!(span=> (*{
                #import
                let #held = &mut #path;
                let (#found, #arguments, #result) = #thunk.in_module(*#held, #rest);
                #probe.confirm(#slot, *#held, #result);
                #held
            }))
        };
        let self_name = self.source.self_name;
        let in_type = || match is_snake_case(name) {
            true => {
                let probe = with_operators(name, associated_probe(path, self_name), quote!());
                quote_spanned!(span=> #thunk.with_probe(#slot, #probe))
            }
            false => quote_spanned!(span=> #thunk.without_probe(#slot)),
        };
        self.by_owner(path, in_module, in_type).into()
    }
}
