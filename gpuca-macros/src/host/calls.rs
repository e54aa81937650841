//! Counts, by name, the calls in a body that may be of `#[gpuca_fn]`s. In doubt it counts too many.

use super::Owner;
use crate::{body::NUMBER_METHODS, spelling::is_capitalised, syntax::identifiers};
use quote::ToTokens;
use std::{collections::HashMap, mem};
use syn::{
    BinOp, Block, Expr, ExprPath, Signature, Token, UnOp,
    punctuated::Punctuated,
    visit::{self, Visit},
};

pub type Name = (Owner, String);

/// How often each function is called.
pub type Calls = HashMap<Name, u64>;

/// The name under which calls of a closure parameter are counted.
const GIVEN: &str = "(given)";

/// The assumed number of calls of a closure that is passed to unknown code.
const UNSEEN_CALLS: u64 = 2;

const OPERATORS: &[&str] = &[
    "add",
    "sub",
    "mul",
    "div",
    "rem",
    "bitand",
    "bitor",
    "bitxor",
    "shl",
    "shr",
    "neg",
    "not",
    "eq",
    "partial_cmp",
    "index",
    "deref",
];

/// Whether most calls of this name are a number's or a slice's, and so cost nothing.
pub fn is_built_in((owner, name): &Name) -> bool {
    let operator = name.trim_end_matches("_assign").trim_end_matches("_mut");
    *owner == Owner::Type
        && (name == GIVEN || OPERATORS.contains(&operator) || NUMBER_METHODS.contains(&&**name))
}

pub fn add_times(sum: &mut Calls, calls: &Calls, times: u64) {
    for (callee, count) in calls {
        let total = sum.entry(callee.clone()).or_default();
        *total = (count.saturating_mul(times).saturating_add(*total)).min(u32::MAX.into());
    }
}

/// The calls in a body. `None` if the function calls its own name twice on one value or type.
pub fn of(
    name: &Name,
    signature: &Signature,
    body: &Block,
    known: &HashMap<Name, Calls>,
) -> Option<Calls> {
    let parameters = identifiers(signature.inputs.to_token_stream());
    let given = |name: syn::Ident| (name.to_string(), None);
    let mut survey = Survey {
        name,
        known,
        calls: Calls::new(),
        locals: parameters.into_iter().map(given).collect(),
        closure_calls: UNSEEN_CALLS,
        namesakes: Vec::new(),
        repeats_namesake: false,
    };
    survey.visit_block(body);
    (!survey.repeats_namesake).then_some(survey.calls)
}

struct Survey<'a> {
    name: &'a Name,
    known: &'a HashMap<Name, Calls>,
    calls: Calls,
    /// The locals, each with the calls that it makes if its `let` binds a closure or a function.
    locals: HashMap<String, Option<Calls>>,
    /// The assumed number of calls of a closure or a function that is passed as a value here.
    closure_calls: u64,
    /// The receivers and paths by which it calls other functions of its own name.
    namesakes: Vec<String>,
    repeats_namesake: bool,
}

fn once(callee: Name) -> Calls {
    Calls::from([(callee, 1)])
}

fn name_of(path: &ExprPath) -> Name {
    let mut names = path.path.segments.iter().rev().map(|one| &one.ident);
    let name = names.next().expect("a path has a name");
    let owner = match path.qself.is_some() || names.next().is_some_and(is_capitalised) {
        true => Owner::Type,
        false => Owner::Module,
    };
    (owner, name.to_string())
}

fn is_function(path: &ExprPath) -> bool {
    (path.path.segments.last()).is_some_and(|last| !is_capitalised(&last.ident))
}

impl Survey<'_> {
    fn call(&mut self, callee: Name, through: impl ToTokens) {
        if callee == *self.name {
            let through = through.into_token_stream().to_string();
            self.repeats_namesake |= self.namesakes.contains(&through);
            self.namesakes.push(through);
        }
        *self.calls.entry(callee).or_default() += 1;
    }

    fn method(&mut self, name: &str, receiver: &Expr) {
        self.call((Owner::Type, name.to_owned()), receiver);
    }

    fn local(&self, path: &ExprPath) -> Option<&Option<Calls>> {
        self.locals.get(&path.path.get_ident()?.to_string())
    }

    /// What one call of the value calls, if it is a closure or a function.
    fn calls_of(&mut self, value: &Expr) -> Option<Calls> {
        match value {
            Expr::Closure(closure) => {
                let outer = mem::take(&mut self.calls);
                visit::visit_expr_closure(self, closure);
                Some(mem::replace(&mut self.calls, outer))
            }
            Expr::Path(path) if let Some(calls) = self.local(path) => calls.clone(),
            Expr::Path(path) if is_function(path) => Some(once(name_of(path))),
            _ => None,
        }
    }

    fn arguments(&mut self, callee: &Name, arguments: &Punctuated<Expr, Token![,]>) {
        let given = (Owner::Type, GIVEN.to_owned());
        let times = self.known.get(callee).and_then(|calls| calls.get(&given));
        let times = times.map_or(UNSEEN_CALLS, |&times| times.max(UNSEEN_CALLS));
        let outer = mem::replace(&mut self.closure_calls, times);
        arguments.iter().for_each(|one| self.visit_expr(one));
        self.closure_calls = outer;
    }
}

impl Visit<'_> for Survey<'_> {
    fn visit_item(&mut self, _: &syn::Item) {}

    fn visit_pat_ident(&mut self, pattern: &syn::PatIdent) {
        self.locals.entry(pattern.ident.to_string()).or_default();
        visit::visit_pat_ident(self, pattern);
    }

    fn visit_local(&mut self, local: &syn::Local) {
        if let (syn::Pat::Ident(name), Some(init)) = (&local.pat, &local.init)
            && let Some(calls) = self.calls_of(&init.expr)
        {
            self.locals.insert(name.ident.to_string(), Some(calls));
        } else {
            visit::visit_local(self, local);
        }
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        let arguments = call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated);
        (arguments.iter().flatten()).for_each(|one| self.visit_expr(one));
    }

    fn visit_expr(&mut self, expression: &Expr) {
        if let Some(calls) = self.calls_of(expression) {
            return add_times(&mut self.calls, &calls, self.closure_calls);
        }
        match expression {
            Expr::Binary(binary) if let Some(name) = operator(binary.op) => {
                self.method(name, &binary.left);
            }
            Expr::Unary(unary) => match unary.op {
                UnOp::Neg(_) => self.method("neg", &unary.expr),
                UnOp::Not(_) => self.method("not", &unary.expr),
                _ => ["deref", "deref_mut"]
                    .into_iter()
                    .for_each(|name| self.method(name, &unary.expr)),
            },
            Expr::Index(index) => {
                ["index", "index_mut"]
                    .into_iter()
                    .for_each(|name| self.method(name, &index.expr));
            }
            _ => {}
        }
        visit::visit_expr(self, expression);
    }

    fn visit_expr_method_call(&mut self, call: &syn::ExprMethodCall) {
        let name = match call.method.to_string() {
            name if name == "into" || name == "try_into" => name.replace("into", "from"),
            name => name,
        };
        self.method(&name, &call.receiver);
        self.visit_expr(&call.receiver);
        self.arguments(&(Owner::Type, name), &call.args);
    }

    fn visit_expr_call(&mut self, call: &syn::ExprCall) {
        let Expr::Path(path) = &*call.func else {
            return visit::visit_expr_call(self, call);
        };
        if let Some(local) = self.local(path) {
            let given = || once((Owner::Type, GIVEN.to_owned()));
            let calls = local.clone().unwrap_or_else(given);
            add_times(&mut self.calls, &calls, 1);
        }
        // The local of that name may be in another scope.
        if is_function(path) && !matches!(self.local(path), Some(Some(_))) {
            self.call(name_of(path), path);
        }
        self.arguments(&name_of(path), &call.args);
    }
}

/// The method that overloads the operator.
fn operator(operator: BinOp) -> Option<&'static str> {
    use BinOp::*;
    Some(match operator {
        Add(_) => "add",
        Sub(_) => "sub",
        Mul(_) => "mul",
        Div(_) => "div",
        Rem(_) => "rem",
        BitAnd(_) => "bitand",
        BitOr(_) => "bitor",
        BitXor(_) => "bitxor",
        Shl(_) => "shl",
        Shr(_) => "shr",
        AddAssign(_) => "add_assign",
        SubAssign(_) => "sub_assign",
        MulAssign(_) => "mul_assign",
        DivAssign(_) => "div_assign",
        RemAssign(_) => "rem_assign",
        BitAndAssign(_) => "bitand_assign",
        BitOrAssign(_) => "bitor_assign",
        BitXorAssign(_) => "bitxor_assign",
        ShlAssign(_) => "shl_assign",
        ShrAssign(_) => "shr_assign",
        Eq(_) | Ne(_) => "eq",
        Lt(_) | Le(_) | Gt(_) | Ge(_) => "partial_cmp",
        _ => return None,
    })
}
