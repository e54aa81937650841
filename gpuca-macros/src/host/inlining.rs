//! Which functions a release build must inline.
//!
//! On the CPU, only code that is inlined into the kernel gets the SIMD instructions chosen at run
//! time, and the block's width as a constant. But where each function calls the next one twice,
//! inlining them all takes exponential time. An attribute sees only one function, so this module
//! remembers the calls of those that it has seen in the crate, and stops inlining where the call
//! tree gets too wide.
//!
//! It goes by names, and may be wrong or miss a call. That costs time, but changes no result.

use super::{
    Owner,
    calls::{self, Calls, Name, add_times, is_built_in},
};
use crate::{
    paths::{in_core, private},
    syntax::{identifiers, result_type},
};
use quote::{ToTokens, quote};
use std::{
    collections::HashMap,
    sync::{LazyLock, Mutex, PoisonError},
};
use syn::{Attribute, Block, Expr, ReturnType, Signature, parse_quote};

/// How many copies of a call inlining may make in one function.
const MAX_COPIES: u64 = 200;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Inlining {
    Forced,
    /// LLVM decides.
    Hinted,
    /// The body stays out of line, and chooses its own instructions.
    Cut,
}

/// What is known of the functions expanded so far.
#[derive(Default)]
struct Seen {
    /// For each name, the calls that it makes after forced inlining.
    inlined: HashMap<Name, Calls>,
    /// Kernels cannot recurse, so a name that reaches itself stands for several functions. This is
    /// the number of copies that inlining makes if they all form one chain of calls.
    chained: HashMap<Name, u64>,
}

static SEEN: LazyLock<Mutex<Seen>> = LazyLock::new(Mutex::default);

pub fn choose(
    owner: Owner,
    attributes: &[Attribute],
    signature: &Signature,
    body: &Block,
) -> Inlining {
    if in_core() || has_own_choice(attributes) {
        return Inlining::Forced;
    }
    let mut seen = SEEN.lock().unwrap_or_else(PoisonError::into_inner);
    match seen.choose(owner, signature, body) {
        Inlining::Cut if !fits_a_closure(attributes, signature) => Inlining::Hinted,
        choice => choice,
    }
}

impl Seen {
    fn choose(&mut self, owner: Owner, signature: &Signature, body: &Block) -> Inlining {
        let name = (owner, signature.ident.to_string());
        match calls::of(&name, signature, body, &self.inlined) {
            Some(own) => self.add(name, own),
            // The number of calls grows with the nesting of types, which tokens do not show.
            None => Inlining::Hinted,
        }
    }

    /// Records a function with its direct calls, and decides how to inline it.
    fn add(&mut self, name: Name, mut own: Calls) -> Inlining {
        let direct = own.remove(&name).unwrap_or(0);
        let (mut all, mut cycle, mut indirect) = (Calls::new(), vec![name.clone()], 0_u64);
        for (callee, &times) in &own {
            let Some(inner) = self.inlined.get(callee) else {
                continue;
            };
            if let Some(back) = inner.get(&name) {
                indirect = indirect.saturating_add(back * times);
                cycle.push(callee.clone());
            }
            if !is_built_in(callee) {
                add_times(&mut all, inner, times);
            }
        }
        all.remove(&name);
        let mut fits = most_copies(&all) <= MAX_COPIES;
        add_times(&mut all, &own, 1);

        // Its callers may have been expanded first. If an earlier function had this name, they have
        // counted that one's calls already.
        let is_new = !self.inlined.contains_key(&name) && !is_built_in(&name);
        let callers = self.inlined.values().filter(|_| is_new);
        let mut callers = callers.filter_map(|calls| calls.get(&name));
        let named = own.iter().filter(|(callee, _)| !is_built_in(callee));
        let branches = named.map(|(_, times)| times).sum::<u64>() > 1;
        fits &= !branches
            || callers.all(|&times| times == 1 || times * most_copies(&all) <= MAX_COPIES);

        let choice = match fits && self.admits(cycle, indirect.saturating_add(direct)) {
            true => Inlining::Forced,
            // A hint would not do for a thin wrapper, which rustc inlines before LLVM weighs it.
            false if !fits || indirect > 0 => Inlining::Cut,
            false => Inlining::Hinted,
        };
        if choice == Inlining::Cut {
            all.clear();
        }
        for calls in self.inlined.values_mut().filter(|_| is_new) {
            if let Some(&times) = calls.get(&name) {
                add_times(calls, &all, times);
            }
        }
        let known = self.inlined.entry(name).or_default();
        for (callee, times) in all {
            let most = known.entry(callee).or_default();
            *most = times.max(*most);
        }
        choice
    }

    /// Whether the call chains through these names can take another function that makes this many
    /// copies.
    fn admits(&mut self, cycle: Vec<Name>, copies: u64) -> bool {
        let longest = cycle.iter().filter_map(|name| self.chained.get(name)).max();
        let longer = copies.saturating_mul(longest.copied().unwrap_or(1));
        if copies > 1 && longer <= MAX_COPIES {
            (self.chained).extend(cycle.into_iter().map(|name| (name, longer)));
        }
        longer <= MAX_COPIES
    }
}

fn most_copies(calls: &Calls) -> u64 {
    let named = calls.iter().filter(|(callee, _)| !is_built_in(callee));
    named.map(|(_, &times)| times).max().unwrap_or(0)
}

fn has_own_choice(attributes: &[Attribute]) -> bool {
    let choices = ["inline", "cold", "target_feature"];
    (attributes.iter()).any(|attribute| choices.iter().any(|name| attribute.path().is_ident(name)))
}

/// Whether the body can be moved into a closure without changing its meaning.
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

    /// Moves the body out of line if it is `Cut`. Returns whether it has changed the body.
    pub fn rewrite(self, signature: &Signature, body: &mut Block) -> bool {
        if self == Self::Cut {
            let (private, result) = (private(), result_type(signature));
            let call = quote!(#private::out_of_line::<#result>(#[inline(always)] move || #body));
            body.stmts = vec![syn::Stmt::Expr(Expr::Verbatim(call), None)];
        }
        self == Self::Cut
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
        let (mut seen, mut is_forced) = (Seen::default(), [false; 40]);
        for level in order {
            let mut own = Calls::new();
            callees(level).for_each(|callee| *own.entry(name(callee)).or_default() += 1);
            is_forced[level] = seen.add(name(level), own) == Inlining::Forced;
        }
        assert!(is_forced.iter().filter(|&&forced| forced).count() > 25);
        let mut calls = Vec::new();
        for level in 0..40 {
            let inner = |callee: usize| 1 + u64::from(is_forced[callee]) * calls[callee];
            calls.push(callees(level).map(inner).sum::<u64>());
        }
        calls.into_iter().max().unwrap()
    }

    /// The choices for the levels of a chain. In its functions, `$` is a level and `@` the next.
    fn choices(level: &[&str], order: impl Iterator<Item = usize>) -> Vec<bool> {
        let (mut seen, mut is_forced) = (Seen::default(), vec![true; 30]);
        for number in order {
            for text in level {
                let text = text.replace('$', &number.to_string());
                let text = text.replace('@', &(number + 1).to_string());
                let function: syn::ItemFn = syn::parse_str(&text).unwrap();
                let owner = match function.sig.receiver() {
                    Some(_) => Owner::Type,
                    None => Owner::Module,
                };
                let choice = seen.choose(owner, &function.sig, &function.block);
                is_forced[number] &= choice == Inlining::Forced;
            }
        }
        is_forced
    }

    #[test]
    fn a_tree_is_cut_however_its_calls_are_spelt() {
        let levels: [&[&str]; 10] = [
            &["fn f$(a: u32) { let g = |x| f@(x); g(a); g(1) }"],
            &["fn f$(a: u32) { let g = f@; g(a); g(1) }"],
            &["fn f$(a: u32) { twice(|x| f@(x)) }"],
            &["fn f$(a: u32) { twice(f@) }"],
            &["fn f$(a: u32) { assert!(f@(a) < f@(1)); }"],
            &["fn add(self, a: u32) { S@(a) + 1; S@(1) + a }"],
            &["fn index(&self, a: u32) { S@(a)[1]; S@(1)[a] }"],
            &["fn abs(self) { S@(0).abs(); S@(1).abs() }"],
            &["fn get(self) { S@(0).get(); S@(1).get() }"],
            &["fn neg(self) { f$() }", "fn f$() { -S@(0); -S@(1) }"],
        ];
        for level in levels {
            for is_forced in [choices(level, 0..30), choices(level, (0..30).rev())] {
                let longest = is_forced.split(|forced| !forced).map(<[_]>::len).max();
                assert!(
                    (5..=10).contains(&longest.unwrap()),
                    "{level:?}: {is_forced:?}"
                );
            }
        }
    }

    #[test]
    fn arithmetic_is_no_tree() {
        let sum = format!("fn f$(a: f32) {{ f@(a){} }}", " + a.abs()".repeat(20));
        let level = ["fn add(self, a: V) { V::new(a) }", &sum];
        assert_eq!(choices(&level, (0..30).rev()), [true; 30]);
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
