//! Makes the host's `x.sin()` call gpuca's own function, as the device does, so that both give the
//! same bits.
//!
//! Only rustc knows whether `x` is a float. So the rewritten call dispatches on its type, and for
//! any other type is the author's call. Core's `portable` has the other half.

use crate::{
    body::{debug_print, failed_assertion},
    depth,
    paths::{in_core, private},
    syntax::{bare, last_name},
};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote};
use syn::{
    Block, Expr, ExprMethodCall, ExprPath, Item, Macro, Pat, Signature, Token, Type, UnOp,
    ext::IdentExt,
    parse::ParseStream,
    parse_quote,
    punctuated::Punctuated,
    visit_mut::{self, VisitMut},
};

/// The methods whose last bits std leaves to the platform, by their number of arguments.
const METHODS: [&[&str]; 2] = [
    &[
        "sin", "cos", "tan", "sin_cos", "asin", "acos", "atan", "sinh", "cosh", "tanh", "asinh",
        "acosh", "atanh", "exp", "exp2", "exp_m1", "ln", "ln_1p", "log2", "log10", "cbrt",
    ],
    &["atan2", "log", "powf", "powi", "hypot"],
];

/// Rewrites the body of a function. Gives whether that changed it.
pub fn function(signature: &Signature, body: &mut Block) -> bool {
    // None of those methods is `const`, and core calls the functions by name.
    if signature.constness.is_some() || in_core() {
        return false;
    }
    let mut router = Router::default();
    router.visit_block_mut(body);
    if router.calls > 0 {
        let private = private();
        let import = parse_quote! {
            #[allow(unused_imports)]
            use #private::{portable as __portable, portable::traits::*};
        };
        body.stmts.insert(0, import);
    }
    router.calls > 0
}

#[derive(Default)]
struct Router {
    calls: usize,
}

impl VisitMut for Router {
    fn visit_item_mut(&mut self, _: &mut Item) {}
    fn visit_pat_mut(&mut self, _: &mut Pat) {}
    fn visit_type_mut(&mut self, _: &mut Type) {}
    fn visit_expr_const_mut(&mut self, _: &mut syn::ExprConst) {}
    fn visit_angle_bracketed_generic_arguments_mut(
        &mut self,
        _: &mut syn::AngleBracketedGenericArguments,
    ) {
    }

    fn visit_expr_repeat_mut(&mut self, repeat: &mut syn::ExprRepeat) {
        self.visit_expr_mut(&mut repeat.expr);
    }

    fn visit_expr_mut(&mut self, expression: &mut Expr) {
        visit_mut::visit_expr_mut(self, expression);
        let (attributes, routed) = match &*expression {
            Expr::MethodCall(call) => (&call.attrs, method_call(call)),
            Expr::Path(path) => (&path.attrs, function_path(path)),
            _ => return,
        };
        if let Some(mut routed) = routed {
            self.calls += 1;
            if self.calls.is_multiple_of(depth::PARSED_AT_ONCE) {
                routed = depth::parsed_later(routed);
            }
            *expression = Expr::Verbatim(quote!(#(#attributes)* __portable::same(#routed)));
        }
    }

    fn visit_macro_mut(&mut self, call: &mut Macro) {
        let before = self.calls;
        let tokens = match &*last_name(&call.path) {
            "stringify" => return,
            "matches" => self.in_matches(call),
            "dbg" => self.in_dbg(call),
            name => self.in_list(call, name.ends_with("assert")),
        };
        if let Ok(tokens) = tokens
            && self.calls > before
        {
            call.tokens = tokens;
            if last_name(&call.path) == "dbg" {
                let private = private();
                call.path = parse_quote!(#private::expression);
            }
        }
    }
}

impl Router {
    /// An assertion without a message keeps the text of the author's condition.
    fn in_list(&mut self, call: &Macro, is_assertion: bool) -> syn::Result<TokenStream> {
        let list = call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated)?;
        let mut list: Vec<_> = list.into_iter().collect();
        list.iter_mut().for_each(|one| self.visit_expr_mut(one));
        let text = (is_assertion && list.len() == 1).then(|| {
            let text = failed_assertion(&call.tokens);
            quote!(, "{}", #text)
        });
        Ok(quote!(#(#list),* #text))
    }

    fn in_dbg(&mut self, call: &Macro) -> syn::Result<TokenStream> {
        let mut expansion = debug_print(call)?;
        self.visit_expr_mut(&mut expansion);
        Ok(expansion.into_token_stream())
    }

    fn in_matches(&mut self, call: &Macro) -> syn::Result<TokenStream> {
        call.parse_body_with(|input: ParseStream| {
            let (mut value, _): (Expr, Token![,]) = (input.parse()?, input.parse()?);
            let pattern = Pat::parse_multi_with_leading_vert(input)?;
            let keyword: Option<Token![if]> = input.parse()?;
            let mut guard: Option<Expr> = keyword.map(|_| input.parse()).transpose()?;
            input.parse::<Option<Token![,]>>()?;
            std::iter::once(&mut value)
                .chain(&mut guard)
                .for_each(|one| self.visit_expr_mut(one));
            Ok(quote!(#value, #pattern #keyword #guard))
        })
    }
}

/// `f32::sin`, called or not.
fn function_path(path: &ExprPath) -> Option<TokenStream> {
    let name = &path.path.segments.last()?.ident;
    let is_associated = path.qself.is_some() || path.path.segments.len() > 1;
    let is_listed = METHODS
        .iter()
        .copied()
        .flatten()
        .any(|method| name.unraw() == method);
    let path = ExprPath {
        attrs: Vec::new(),
        ..path.clone()
    };
    let replaced = |inner, ty| quote!(__portable::Function(#inner, ::core::primitive::#ty::#name).gpuca_or(__portable::math::#name::<::core::primitive::#ty>));
    (is_associated && is_listed)
        .then(|| replaced(replaced(path.into_token_stream(), quote!(f32)), quote!(f64)))
}

fn method_call(call: &ExprMethodCall) -> Option<TokenStream> {
    let ExprMethodCall {
        receiver,
        method,
        args,
        ..
    } = call;
    let takes_closure = args.iter().any(|one| matches!(bare(one), Expr::Closure(_)));
    if !METHODS
        .get(args.len())?
        .iter()
        .any(|name| method.unraw() == name)
        || call
            .turbofish
            .as_ref()
            .is_some_and(|list| !list.args.is_empty())
        || takes_closure
    {
        return None;
    }
    // Its parentheses would be needless in an argument, and draw a warning.
    let inner = bare(receiver);
    if !is_place(inner) {
        return Some(quote!(__portable::Value(#inner).gpuca_receiver().#method(#args)));
    }
    // Another type's method may take the place by value or by `&mut`, so it keeps the author's
    // call. For such a type the second branch is unreachable, and so is not borrow-checked.
    let kind = Ident::new("__kind", Span::mixed_site());
    Some(quote!({
        let #kind = __portable::Kind(::core::marker::PhantomData);
        if false {
            __portable::kind_of(#kind, &#inner);
        }
        #[allow(unreachable_code)]
        match #kind.gpuca_is_float() {
            false => #receiver.#method(#args),
            true => (*#kind.gpuca_place(#kind.gpuca_proof(), &#inner)).#method(#args),
        }
    }))
}

fn is_place(expression: &Expr) -> bool {
    match expression {
        Expr::Path(_) | Expr::Field(_) | Expr::Index(_) => true,
        Expr::Unary(unary) => matches!(unary.op, UnOp::Deref(_)),
        _ => false,
    }
}
