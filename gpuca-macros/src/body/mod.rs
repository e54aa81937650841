//! Translates a function's body into an outline and a shadow.
//!
//! The **outline** is the body's structure as S-expressions: see [`gpuca_outline`]. The **shadow**
//! is a copy of the body in which literals, operators and calls pass through numbered zero-sized
//! slots. It stands in unreachable code, so rustc infers its types but neither borrow-checks nor
//! compiles it. Inference makes each slot's type carry one fact, such as a literal's type or a
//! call's target, and the outline refers to that as `#n`. Core's `lower` reads both.
//!
//! The shadow could resolve a name, or infer a type, otherwise than the author's function does.
//! So whatever it guesses, rustc confirms: see `calls`, `methods`, `patterns` and `witness`.

mod associated;
mod calls;
mod closures;
mod control;
mod instances;
mod macros;
mod methods;
mod names;
mod operators;
mod outline;
mod patterns;
mod scope;
mod slots;
mod survey;
mod values;
mod witness;

use crate::{
    bounds::GenericNames,
    depth,
    errors::Errors,
    paths::{in_core, private},
    spelling::{self, Question, is_primitive},
    syntax::{plain_name, result_type},
};
use gpuca_outline::{Head, keyword};
use methods::MethodCall;
use outline::Outline;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use scope::Scope;
use slots::{Slot, Slots};
use std::{collections::HashSet, fmt::Display};
use survey::Survey;
use syn::{Block, Expr, FnArg, Signature, Type, visit_mut::VisitMut};
use witness::Witness;

pub use macros::{debug_print, failed_assertion};
pub use methods::{NUMBER_METHODS, any_arguments, probe_name, rival};

/// A function whose body is to be translated.
pub struct Source<'a> {
    /// With `impl Trait` parameters turned into named generics.
    pub signature: &'a Signature,
    pub body: &'a Block,
    /// As diagnostics show it, such as `Row::min`.
    pub name: String,
    /// Its own, and those of its `impl` or trait.
    pub generics: GenericNames,
    /// The type of its `impl`, if that is only a name.
    pub self_name: Option<&'a Ident>,
    pub tracks_caller: bool,
    /// The path of its `Role`.
    pub role: Option<&'a TokenStream>,
    /// Which spelling of a call is certain to be a call of this function itself.
    pub recursion: Recursion,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Recursion {
    ByName,
    ThroughSelf,
    Unknown,
}

/// The statements of a function that takes `parameters`, a `PhantomData` of the tuple of its
/// parameters' types, and returns the `Function`.
pub fn describe(source: &Source, parameters: &Ident, errors: &mut Errors) -> TokenStream {
    let name = &source.signature.ident;
    let (outline, mut slots) = (Outline::new(source.signature), Slots::default());
    let mut translator = Translator {
        result: slots.add(outline.position()),
        outline,
        scope: Scope::default(),
        slots,
        survey: Survey::of_block(source.body),
        witness: Witness::default(),
        coerced: HashSet::new(),
        links: Vec::new(),
        primitives: Vec::new(),
        questions: Vec::new(),
        std_macros: Vec::new(),
        method_calls: Vec::new(),
        prologue: TokenStream::new(),
        hoisted: TokenStream::new(),
        epilogue: TokenStream::new(),
        uses_std_functions: false,
        in_unsafe: source.signature.unsafety.is_some(),
        is_trusted: in_core(),
        place_waits: false,
        operations: 0,
        source,
        errors,
    };
    let shadow = translator.function(parameters);
    let methods = methods::confirm(&translator.method_calls);

    let private = private();
    let slots = translator.slots.leave_statement();
    let (variables, all_facts) = translator.slots.variables(name.span());
    let std_functions = translator.uses_std_functions.then(|| {
        let name = hidden("std_functions");
        quote!(let #name = #private::std_functions!();)
    });
    let operators = translator
        .is_trusted
        .then(|| quote!(use #private::shadow::operator_probes::*;));
    let Translator {
        links,
        prologue,
        epilogue,
        ..
    } = &translator;
    let statements = quote! {
        #slots
        #(let #links = __g::PhantomData;)*
        #std_functions
        #prologue
        { #shadow };
        #epilogue
        #methods
    };
    let statements = spelling::answered(&translator.questions, statements);
    let lines = translator.outline.into_lines();
    // The function's position comes from this call's span, so moving the function changes no token.
    let constructor = Ident::new("new", name.span());
    let function = quote_spanned!(name.span()=> __g::Function::#constructor(::core::module_path!(), &[#(#lines),*], #all_facts));
    // Each part of core defines `origin!` for the modules below it.
    let origin = translator
        .is_trusted
        .then(|| quote!(.with_origin(origin!())));
    let intrinsic = macros::intrinsic(source.body).map(
        |intrinsic| quote!(.with_intrinsic({ use crate::describe::intrinsic::*; #intrinsic })),
    );
    let role = source.role.map(|role| quote!(.with_role(#role)));
    quote! {
        use #private::{probes::*, shadow as __g, shadow::{NoCompanion as __callee, traits::*}};
        #operators
        #variables
        if false {
            __g::diverge();
            #statements
        }
        #function #origin #role #intrinsic
    }
}

/// Elides all lifetimes. A result type implies bounds on them that a description's signature lacks.
fn without_lifetimes(mut ty: Type) -> Type {
    struct Eraser;
    impl VisitMut for Eraser {
        fn visit_lifetime_mut(&mut self, lifetime: &mut syn::Lifetime) {
            lifetime.ident = Ident::new("_", lifetime.ident.span());
        }
    }
    Eraser.visit_type_mut(&mut ty);
    ty
}

/// A local that the author's names cannot collide with.
fn hidden(name: &str) -> Ident {
    Ident::new(&format!("__{name}"), Span::mixed_site())
}

/// A local that rustc's errors may point at. With a hygienic span they would point at the
/// attribute.
fn hidden_at(name: &str, span: Span) -> Ident {
    Ident::new(&format!("__gpuca_{name}"), span)
}

/// An expression of the shadow.
struct Shadow {
    tokens: TokenStream,
    /// It is certainly a number or a `bool`, so operators on it need no slot.
    primitive: bool,
}

impl From<TokenStream> for Shadow {
    fn from(tokens: TokenStream) -> Self {
        Self {
            tokens,
            primitive: false,
        }
    }
}

impl ToTokens for Shadow {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        self.tokens.to_tokens(tokens);
    }
}

/// Each method writes one node of the outline and returns its shadow.
struct Translator<'a> {
    outline: Outline,
    scope: Scope,
    slots: Slots,
    /// The result type of the innermost function or closure.
    result: Slot,
    survey: Survey,
    witness: Witness,
    /// Expressions, not yet translated, whose types the witness must confirm.
    coerced: HashSet<*const Expr>,
    /// Variables that carry a type from one part of the shadow to another.
    links: Vec<Ident>,
    /// The slots that confirm what names such as `f32` mean.
    primitives: Vec<(Ident, Slot)>,
    questions: Vec<Question>,
    /// The paths that the prologue confirms to be std's macros.
    std_macros: Vec<String>,
    method_calls: Vec<MethodCall>,
    /// Statements to go before the body, where no local hides a name.
    prologue: TokenStream,
    /// Statements to go before the current one.
    hoisted: TokenStream,
    /// Statements to go after the body, where inference knows most.
    epilogue: TokenStream,
    uses_std_functions: bool,
    in_unsafe: bool,
    /// The function is in gpuca-core, so nothing needs confirming: its names follow the
    /// conventions, and its twins have no host version to differ from.
    is_trusted: bool,
    /// An index or a guard may have side effects between evaluating the current place and using it.
    place_waits: bool,
    /// How many operators and calls enclose the current expression.
    operations: usize,
    source: &'a Source<'a>,
    errors: &'a mut Errors,
}

impl Translator<'_> {
    /// A new slot.
    fn slot(&mut self) -> Slot {
        self.slots.add(self.outline.position())
    }

    /// A new slot, written to the outline.
    fn noted_slot(&mut self) -> Slot {
        let slot = self.slot();
        self.outline.atom(slot);
        slot
    }

    fn link(&mut self) -> Ident {
        let link = hidden(&format!("link{}", self.links.len()));
        self.links.push(link.clone());
        link
    }

    /// The outline's atom for a type with a primitive's name. One slot serves each such name in the
    /// whole function, and confirms that it is a number or a `bool`.
    fn primitive(&mut self, ty: &Type) -> Option<String> {
        let name = plain_name(ty).filter(|name| is_primitive(name))?;
        if self.is_trusted {
            return Some(name.to_string());
        }
        if self.survey.may_declare(name) || self.source.generics.all.contains(name) {
            return None;
        }
        if let Some((_, slot)) = self.primitives.iter().find(|(known, _)| known == name) {
            return Some(slot.to_string());
        }
        let slot = self.slots.add_to_function(self.outline.position());
        self.prologue
            .extend(quote_spanned!(name.span()=> __g::scalar::<#name>(#slot);));
        self.primitives.push((name.clone(), slot));
        Some(slot.to_string())
    }

    fn node<T>(&mut self, head: Head, children: impl FnOnce(&mut Self) -> T) -> T {
        self.outline.open(head);
        let result = children(self);
        self.outline.close();
        result
    }

    fn member<T>(&mut self, name: impl Display, child: impl FnOnce(&mut Self) -> T) -> T {
        self.outline.open_member(name);
        let result = child(self);
        self.outline.close();
        result
    }

    /// A node that is reported on the line of `span`.
    fn node_at<T>(&mut self, span: Span, head: Head, children: impl FnOnce(&mut Self) -> T) -> T {
        self.outline.mark(span);
        self.node(head, children)
    }

    fn refuse(&mut self, culprit: impl ToTokens, message: impl Display) -> Shadow {
        self.errors.add(culprit, message);
        self.outline.absent();
        TokenStream::new().into()
    }

    fn function(&mut self, parameters: &Ident) -> TokenStream {
        let Source {
            signature, body, ..
        } = self.source;
        self.node(Head::Fn, |this| {
            this.outline.atom(&this.source.name);
            this.outline.atom(if this.source.tracks_caller {
                keyword::TRACKED
            } else {
                keyword::ABSENT
            });
            this.outline.atom(this.result);
            let values: Vec<_> = (0..signature.inputs.len())
                .map(|n| hidden(&format!("p{n}")))
                .collect();
            let bindings: TokenStream = this.node(Head::Parameters, |this| {
                let inputs = signature.inputs.iter().zip(&values);
                inputs
                    .map(|(input, value)| this.parameter(input, value))
                    .collect()
            });
            let (result, result_type) = (this.result, without_lifetimes(result_type(signature)));
            let body = match macros::intrinsic(body) {
                Some(_) => {
                    this.node(Head::Intrinsic, |_| ());
                    quote!(__g::diverge())
                }
                None => this.block(body, None).tokens,
            };
            let span = match this.source.body.stmts.last() {
                Some(syn::Stmt::Expr(value, None)) => operators::first_span(value),
                _ => signature.ident.span(),
            };
            let (unsafety, body) = (
                signature.unsafety,
                quote_spanned!(span=> __g::returns::<#result_type>(#result, #body)),
            );
            let witness = this.witness.is_needed.then(|| {
                let (body, result_type) = match &signature.output {
                    syn::ReturnType::Type(_, ty) => {
                        (this.source.body, without_lifetimes(*ty.clone()))
                    }
                    syn::ReturnType::Default => (this.source.body, result_type),
                };
                let body = this.witness.of_block(body);
                quote!(let _ = || -> #result_type { __g::diverge(); #body };)
            });
            quote! {
                let (#(#values,)*) = __g::conjure(#parameters);
                #bindings
                #unsafety { #witness #body }
            }
        })
    }

    /// Writes a parameter's type and pattern, and returns the statements that bind it in the
    /// shadow.
    fn parameter(&mut self, input: &FnArg, value: &Ident) -> TokenStream {
        self.node(Head::Parameter, |this| match input {
            FnArg::Receiver(receiver) => {
                let slot = this.noted_slot();
                let name = Ident::new("self", receiver.self_token.span);
                let local = this.scope.declare(&name, scope::Kind::Local);
                this.node(Head::Bind, |this| this.outline.atom(local));
                let name = hidden("self");
                quote!(let #name = __g::typed(#slot, #value);)
            }
            FnArg::Typed(input) => {
                let (mut ty, mut behind) = (&*input.ty, quote!(#value));
                let mut depth = 0;
                while let Type::Reference(reference) = ty {
                    (ty, behind, depth) = (&reference.elem, quote!(*#behind), depth + 1);
                }
                while let Type::Paren(inner) = ty {
                    ty = &inner.elem;
                }
                let primitive = this.primitive(&input.ty);
                let closures = &this.source.generics.closures;
                let fact = if plain_name(ty).is_some_and(|name| closures.contains(name)) {
                    let slot = this.node(Head::Callable, |this| {
                        this.outline.atom(depth);
                        this.noted_slot()
                    });
                    quote!(__g::callable(#slot, &#behind);)
                } else if let Some(name) = &primitive {
                    this.outline.atom(name);
                    TokenStream::new()
                } else {
                    let slot = this.noted_slot();
                    quote_spanned!(input.colon_token.span=> __g::typed(#slot, #value);)
                };
                let pattern = this.irrefutable_pattern(&input.pat, primitive.is_some());
                let value = pattern.matched(value);
                quote!(#fact let #pattern = #value;)
            }
        })
    }

    fn expression(&mut self, expression: &Expr) -> Shadow {
        self.cast_operand(expression, None)
    }

    /// Translates an expression. If it is the operand of a cast, `hint` is the target type, which a
    /// literal without a suffix takes.
    fn cast_operand(&mut self, expression: &Expr, hint: Option<&str>) -> Shadow {
        // A `let` in a condition cannot go into a macro.
        let is_operation = match expression {
            Expr::Binary(binary) => !matches!(binary.op, syn::BinOp::And(_)),
            Expr::Call(_) | Expr::MethodCall(_) | Expr::Cast(_) | Expr::Try(_) => true,
            _ => false,
        };
        self.operations += usize::from(is_operation);
        let mut shadow = self.translate(expression, hint);
        if is_operation && self.operations.is_multiple_of(depth::PARSED_AT_ONCE) {
            let later = depth::parsed_later(shadow.tokens);
            shadow.tokens = quote!((#later));
        }
        self.operations -= usize::from(is_operation);
        shadow
    }

    fn translate(&mut self, expression: &Expr, hint: Option<&str>) -> Shadow {
        if self.coerced.remove(&std::ptr::from_ref(expression)) {
            return self.coerced_part(expression, hint);
        }
        match expression {
            Expr::Paren(syn::ExprParen { expr, .. }) | Expr::Group(syn::ExprGroup { expr, .. }) => {
                let inner = self.cast_operand(expr, hint);
                let tokens = quote_spanned!(operators::first_span(expression)=> (#inner));
                Shadow { tokens, ..inner }
            }
            Expr::Path(_) | Expr::Field(_) if self.may_be_consumed(expression) => {
                self.consumable(expression, false)
            }
            Expr::Lit(literal) => self.literal(expression, &literal.lit, None, hint),
            Expr::Unary(syn::ExprUnary {
                op: syn::UnOp::Neg(minus),
                expr,
                ..
            }) if let Expr::Lit(literal) = &**expr => {
                self.literal(expression, &literal.lit, Some(*minus), hint)
            }
            Expr::Path(path) if self.may_be_function(path) => self.function_value(expression, path),
            Expr::Path(path) => self.path(path),
            Expr::Const(block) => self.const_block(expression, block, hint),
            Expr::Tuple(tuple) => self.tuple(tuple),
            Expr::Array(array) => self.array(array),
            Expr::Repeat(repeat) => self.repeat(repeat),
            Expr::Struct(literal) => self.struct_literal(literal),
            Expr::Range(range) => self.range(range),
            Expr::Closure(closure) => self.closure(closure),

            Expr::Unary(unary) => self.unary(unary, hint),
            Expr::Binary(binary) => self.binary(binary),
            Expr::Assign(assign) => self.assign(assign),
            Expr::Cast(cast) => self.cast(cast),
            Expr::Field(field) => self.field(field, false),
            Expr::Index(index) => self.index(index, false),
            Expr::Reference(reference) => self.reference(reference),
            Expr::RawAddr(address) => self.raw_address(address),

            Expr::Call(call) => self.call(call),
            Expr::MethodCall(call) => self.method_call(call),
            Expr::Macro(call) => self.macro_call(&call.mac),

            Expr::Block(block) => self.labelled_block(block, hint),
            Expr::Unsafe(block) => self.unsafe_block(block, hint),
            Expr::If(branch) => self.if_else(branch),
            Expr::Let(test) => self.let_test(test),
            Expr::Match(branch) => self.match_arms(branch),
            Expr::Loop(repeat) => self.plain_loop(repeat),
            Expr::While(repeat) => self.while_loop(repeat),
            Expr::ForLoop(repeat) => self.for_loop(repeat),
            Expr::Break(jump) => self.break_out(jump),
            Expr::Continue(jump) => self.continue_loop(jump),
            Expr::Return(jump) => self.return_value(jump),
            Expr::Try(attempt) => self.question_mark(attempt),

            Expr::Async(_) | Expr::Await(_) => self.refuse(
                expression,
                "kernels have no `async`: threads wait with `block.sync()`",
            ),
            _ => self.refuse(expression, "kernels do not support this kind of expression"),
        }
    }

    /// An optional expression whose absence is `()`.
    fn expression_or_unit(&mut self, expression: Option<&Expr>) -> Option<Shadow> {
        if expression.is_none() {
            self.node(Head::Unit, |_| ());
        }
        expression.map(|expression| self.expression(expression))
    }

    fn expressions<'e>(&mut self, list: impl IntoIterator<Item = &'e Expr>) -> Vec<Shadow> {
        list.into_iter()
            .map(|expression| self.expression(expression))
            .collect()
    }
}
