//! Which functions a release build must inline.
//!
//! On the CPU, the vector instructions that are chosen at run time, and the block's constant width,
//! reach only what is inlined into the kernel. But where each function calls the next one twice,
//! inlining them all takes exponential time. An attribute sees one function, so this remembers the
//! calls of those that it has seen in the crate, and cuts such a tree where it gets too wide.
//!
//! It goes by names, and may err or forget. That costs time, and changes no result.

use super::Owner;
use crate::{
    body::NUMBER_METHODS,
    kernel::identifiers,
    paths::{in_core, private},
    spelling::is_capitalised,
};
use quote::{ToTokens, quote};
use std::{
    collections::HashMap,
    sync::{LazyLock, Mutex, PoisonError},
};
use syn::{
    Attribute, Block, Expr, ReturnType, Signature, parse_quote,
    visit::{self, Visit},
};

/// How many copies of a call inlining may make in one function.
const MAX_COPIES: u64 = 200;

#[derive(Clone, Copy, PartialEq)]
pub enum Inlining {
    Forced,
    /// LLVM decides.
    Hinted,
    /// The body stays out of line, and chooses its own instructions.
    Cut,
}

type Name = (Owner, String);

/// How often each function is called.
type Calls = HashMap<Name, u64>;

/// For each function so far, the calls that it makes once all that must be is inlined.
static INLINED: LazyLock<Mutex<HashMap<Name, Calls>>> = LazyLock::new(Mutex::default);

pub fn choose(
    owner: Owner,
    attributes: &[Attribute],
    signature: &Signature,
    body: &Block,
) -> Inlining {
    if in_core() || has_own_choice(attributes) {
        return Inlining::Forced;
    }
    let mut survey = Survey {
        name: (owner, signature.ident.to_string()),
        calls: Calls::new(),
        namesakes: Vec::new(),
        repeats_namesake: false,
    };
    survey.visit_block(body);
    // Then it is the nesting of types that multiplies the calls, and nothing here shows how deep.
    if survey.repeats_namesake {
        return Inlining::Hinted;
    }
    let mut inlined = INLINED.lock().unwrap_or_else(PoisonError::into_inner);
    match add(&mut inlined, survey.name, survey.calls) {
        true => Inlining::Forced,
        false if fits_a_closure(attributes, signature) => Inlining::Cut,
        false => Inlining::Hinted,
    }
}

/// Notes a function with its own calls, and gives whether it may be inlined.
fn add(inlined: &mut HashMap<Name, Calls>, name: Name, own: Calls) -> bool {
    let mut all = Calls::new();
    for (callee, &times) in &own {
        if let Some(inner) = inlined.get(callee) {
            add_times(&mut all, inner, times);
        }
    }
    let most_copies = |calls: &Calls| calls.values().copied().max().unwrap_or(0);
    let mut fits = most_copies(&all) <= MAX_COPIES;
    add_times(&mut all, &own, 1);

    // Its callers may have come first. They have counted an earlier namesake's calls already.
    let is_new = !inlined.contains_key(&name);
    let callers = inlined.values_mut().filter(|_| is_new);
    let callers = callers.filter_map(|calls| Some((*calls.get(&name)?, calls)));
    let callers: Vec<_> = callers.collect();
    let branches = own.values().sum::<u64>() > 1;
    fits &= !branches
        || (callers.iter())
            .all(|&(times, _)| times == 1 || times * most_copies(&all) <= MAX_COPIES);
    if !fits {
        all.clear();
    }
    for (times, calls) in callers {
        add_times(calls, &all, times);
    }
    inlined.insert(name, all);
    fits
}

fn add_times(sum: &mut Calls, calls: &Calls, times: u64) {
    for (callee, count) in calls {
        let total = sum.entry(callee.clone()).or_default();
        *total = (*total + count * times).min(u32::MAX.into());
    }
}

fn has_own_choice(attributes: &[Attribute]) -> bool {
    let choices = ["inline", "cold", "target_feature"];
    (attributes.iter()).any(|attribute| choices.iter().any(|name| attribute.path().is_ident(name)))
}

/// Whether the body means the same inside one.
fn fits_a_closure(attributes: &[Attribute], signature: &Signature) -> bool {
    let tracks_caller = (attributes.iter()).any(|one| one.path().is_ident("track_caller"));
    let is_opaque = identifiers(signature.output.to_token_stream())
        .iter()
        .any(|word| word == "impl");
    let diverges =
        matches!(&signature.output, ReturnType::Type(_, ty) if matches!(**ty, syn::Type::Never(_)));
    signature.constness.is_none() && !tracks_caller && !is_opaque && !diverges
}

/// The attributes that make a release build inline a function that has these.
pub fn forced_inlining(own: &[Attribute]) -> Vec<Attribute> {
    Inlining::Forced.attributes(own)
}

impl Inlining {
    /// Those to add to the function's own.
    pub fn attributes(self, own: &[Attribute]) -> Vec<Attribute> {
        match self {
            _ if has_own_choice(own) => Vec::new(),
            Self::Hinted | Self::Cut => parse_quote!(#[inline]),
            Self::Forced => parse_quote! {
                #[cfg_attr(debug_assertions, inline)]
                #[cfg_attr(not(debug_assertions), inline(always), allow(clippy::inline_always))]
            },
        }
    }

    /// Gives whether it has changed the body.
    pub fn rewrite(self, signature: &Signature, body: &mut Block) -> bool {
        if self == Self::Cut {
            let (private, result) = (private(), crate::function::result_type(signature));
            let call = quote!(#private::out_of_line::<#result>(#[inline(always)] move || #body));
            body.stmts = vec![syn::Stmt::Expr(Expr::Verbatim(call), None)];
        }
        self == Self::Cut
    }
}

/// The calls in a body that may be of `#[gpuca_fn]`s.
struct Survey {
    name: Name,
    calls: Calls,
    /// The receivers and paths by which it calls other functions of its own name.
    namesakes: Vec<String>,
    repeats_namesake: bool,
}

impl Survey {
    fn call(&mut self, owner: Owner, name: &syn::Ident, through: impl ToTokens) {
        let callee = (owner, name.to_string());
        if is_capitalised(name) || (owner == Owner::Type && NUMBER_METHODS.contains(&&*callee.1)) {
            return;
        }
        if callee != self.name {
            return *self.calls.entry(callee).or_default() += 1;
        }
        let through = through.into_token_stream().to_string();
        self.repeats_namesake |= self.namesakes.contains(&through);
        self.namesakes.push(through);
    }
}

impl Visit<'_> for Survey {
    fn visit_item(&mut self, _: &syn::Item) {}

    fn visit_expr_method_call(&mut self, call: &syn::ExprMethodCall) {
        self.call(Owner::Type, &call.method, &call.receiver);
        visit::visit_expr_method_call(self, call);
    }

    fn visit_expr_call(&mut self, call: &syn::ExprCall) {
        if let Expr::Path(path) = &*call.func {
            let mut names = path.path.segments.iter().rev().map(|one| &one.ident);
            let name = names.next().expect("a path has a name");
            let owner = match path.qself.is_some() || names.next().is_some_and(is_capitalised) {
                true => Owner::Type,
                false => Owner::Module,
            };
            self.call(owner, name, path);
        }
        visit::visit_expr_call(self, call);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The most calls that one body ends up with, where each function calls these earlier ones.
    fn most_calls(order: impl Iterator<Item = usize>, distances: [usize; 2]) -> u64 {
        let name = |level: usize| (Owner::Module, level.to_string());
        let callees = |level: usize| {
            distances
                .into_iter()
                .filter_map(move |by| level.checked_sub(by))
        };
        let (mut inlined, mut is_forced) = (HashMap::new(), [false; 40]);
        for level in order {
            let mut own = Calls::new();
            callees(level).for_each(|callee| *own.entry(name(callee)).or_default() += 1);
            is_forced[level] = add(&mut inlined, name(level), own);
        }
        assert!(is_forced.iter().filter(|&&forced| forced).count() > 25);
        let mut calls = Vec::new();
        for level in 0..40 {
            let inner = |callee: usize| 1 + u64::from(is_forced[callee]) * calls[callee];
            calls.push(callees(level).map(inner).sum::<u64>());
        }
        calls.into_iter().max().unwrap()
    }

    #[test]
    fn a_tree_is_cut_in_whichever_order_it_is_written() {
        for distances in [[1, 1], [1, 2]] {
            let shuffled = (0..40).map(|level| level * 7 % 40);
            let most = [
                most_calls(0..40, distances),
                most_calls((0..40).rev(), distances),
                most_calls(shuffled, distances),
            ];
            // Each of the 40 functions may be copied that often.
            assert!(
                most.iter().all(|&calls| calls <= 40 * MAX_COPIES),
                "{most:?}"
            );
        }
    }
}
