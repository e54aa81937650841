//! The variables that live across phases, and how a phase loads and stores each.

use super::{
    Outcome, hidden,
    mentions::{Access, BLOCK_WIDE, LENGTHS, Mentions, THREAD_PLACE, bindings},
    require,
};
use crate::{
    kernel::parameters::Parameter, parameter_kind::Kind, paths::private, spelling::is_capitalised,
    syntax::bare,
};
use proc_macro2::{Ident, TokenStream};
use quote::quote;
use std::collections::{BTreeSet, HashSet};
use syn::{Expr, Local, Pat, PatIdent, PatType, Type, ext::IdentExt};

/// The methods of `Tiles` that leave it as it is.
const TILE_METHODS: &[&str] = &["of", "of_mut", "row", "row_mut", "size"];

pub const DIVERGES: &str = "whether a thread reaches a barrier or a collective may depend on the \
    thread";
const DESTRUCTURES: &str = "it takes the block or a view apart in its signature";
const SHADOWS: &str = "a variable hides a name that is needed after a barrier";

/// A variable's number, and what is done with it.
pub type Use = (usize, Access);

/// What one pass over the body tells the next, about the variables at these addresses.
#[derive(Clone, Default, PartialEq)]
pub struct Findings {
    /// The variables that a barrier's condition depends on.
    uniform: HashSet<*const PatIdent>,
    /// The variables that a later phase uses.
    kept: HashSet<*const PatIdent>,
}

#[derive(Clone)]
enum Origin<'a> {
    Block,
    Parameter(usize, &'a Parameter),
    /// Computed again, by a `let` that declares the variables from `first` on.
    Cheap {
        local: &'a Local,
        first: usize,
        inputs: Vec<Use>,
    },
    Uniform,
    PerThread,
    /// Declared without a value.
    Unset,
}

struct Variable<'a> {
    name: &'a PatIdent,
    origin: Origin<'a>,
}

pub struct Variables<'a> {
    /// In the order of their declaration.
    all: Vec<Variable<'a>>,
    visible: Vec<usize>,
    block: Option<&'a PatType>,
    /// The parameters that a phase has changed.
    changed_parameters: Vec<usize>,
    /// The items that recomputed variables read. No later variable may hide them.
    items: HashSet<String>,
    /// How many block-wide loops enclose the current statement.
    pub loops: usize,
    pub findings: Findings,
}

/// The variable that holds this argument of the launch.
pub fn argument(index: usize) -> Ident {
    hidden(format!("argument{index}"))
}

pub fn is_copy(kind: Kind) -> bool {
    matches!(
        kind,
        Kind::Value | Kind::Reference | Kind::Slice | Kind::Scatter
    )
}

/// The variable that stores a value between phases, or only its type if it is recomputed.
fn slot(number: usize) -> Ident {
    hidden(format!("slot{number}"))
}

impl<'a> Variables<'a> {
    pub fn new(
        block: Option<&'a PatType>,
        arguments: &'a [Parameter],
        findings: Findings,
    ) -> Outcome<Self> {
        let mut this = Self {
            all: Vec::new(),
            visible: Vec::new(),
            block,
            changed_parameters: Vec::new(),
            items: HashSet::new(),
            loops: 0,
            findings,
        };
        let is_reference = block.is_some_and(|block| matches!(*block.ty, Type::Reference(_)));
        match block.map(|block| &*block.pat) {
            Some(pattern @ Pat::Ident(_)) if is_reference => {
                this.declare(pattern, Origin::Block)?
            }
            Some(Pat::Wild(_)) | None => {}
            Some(_) => return Err(DESTRUCTURES),
        }
        for (index, parameter) in arguments.iter().enumerate() {
            // The fields of a destructured view cannot be rebuilt one by one.
            if !is_copy(parameter.kind) && bindings(&parameter.pattern).len() > 1 {
                return Err(DESTRUCTURES);
            }
            this.declare(&parameter.pattern, Origin::Parameter(index, parameter))?;
        }
        Ok(this)
    }

    /// The number that the next variable gets.
    pub fn next(&self) -> usize {
        self.all.len()
    }

    /// Ends the scope of the variables from `first` on.
    pub fn forget(&mut self, first: usize) {
        self.visible.retain(|&number| number < first);
    }

    fn declare(&mut self, pattern: &'a Pat, origin: Origin<'a>) -> Outcome<()> {
        for name in bindings(pattern) {
            // A capitalised name may be a constant, and `ref` would borrow a phase's copy.
            require(!is_capitalised(&name.ident), "a variable is capitalised")?;
            require(name.by_ref.is_none(), "it has a `ref` binding")?;
            let is_item = self.items.contains(&name.ident.unraw().to_string());
            require(!is_item, SHADOWS)?;
            self.visible.push(self.next());
            self.all.push(Variable {
                name,
                origin: origin.clone(),
            });
        }
        Ok(())
    }

    pub fn declare_uniform(&mut self, pattern: &'a Pat) -> Outcome<()> {
        self.declare(pattern, Origin::Uniform)
    }

    /// Declares the variables of a `let` in a phase. Gives what must follow the statement.
    pub fn declare_in_phase(
        &mut self,
        local: &'a Local,
        mentions: &Mentions,
    ) -> Outcome<TokenStream> {
        let (first, inputs) = (self.next(), self.resolve(mentions));
        let origin = match local.init {
            None => Origin::Unset,
            Some(_) if self.is_cheap(local, mentions) => Origin::Cheap {
                local,
                first,
                inputs,
            },
            Some(_) => Origin::PerThread,
        };
        if let Origin::Cheap { .. } = origin {
            let names = mentions.names.iter().map(|(name, _)| name);
            let items = Vec::from_iter(names.filter(|name| self.find(name).is_none()).cloned());
            self.items.extend(items);
        }
        self.declare(&local.pat, origin)?;
        Ok(self.same_types(first))
    }

    fn is_cheap(&self, local: &Local, mentions: &Mentions) -> bool {
        let inputs = self.resolve(mentions);
        let is_fixed = |(number, access): &Use| {
            let Variable { name, origin } = &self.all[*number];
            match origin {
                Origin::Block => {
                    access.calls_one_of(BLOCK_WIDE) || access.calls_one_of(THREAD_PLACE)
                }
                Origin::Parameter(_, parameter) => is_constant(parameter, access),
                Origin::Cheap { .. } | Origin::Uniform => name.mutability.is_none(),
                Origin::PerThread | Origin::Unset => false,
            }
        };
        !mentions.is_costly
            && bindings(&local.pat)
                .iter()
                .all(|name| name.mutability.is_none())
            && inputs.iter().all(is_fixed)
    }

    /// Gives the recomputed variables of one `let` the same types in every phase. The code is
    /// behind `diverge`, so it ties no lifetimes together.
    fn same_types(&self, start: usize) -> TokenStream {
        let private = private();
        let ties = self.all.iter().enumerate().filter_map(|(number, variable)| {
            let (slot, name) = (slot(number), &variable.name.ident);
            matches!(variable.origin, Origin::Cheap { first, .. } if first == start).then(|| {
                quote!(if false { #private::shadow::diverge(); #private::loops::same_type(#slot, &#name); })
            })
        });
        ties.collect()
    }

    fn find(&self, name: &str) -> Option<usize> {
        let mut visible = self.visible.iter().copied();
        visible.rfind(|&number| self.all[number].name.ident.unraw() == name)
    }

    fn is_hidden(&self, number: usize) -> bool {
        self.find(&self.all[number].name.ident.unraw().to_string()) != Some(number)
    }

    pub fn resolve(&self, mentions: &Mentions) -> Vec<Use> {
        let names = mentions.names.iter();
        names
            .filter_map(|(name, access)| Some((self.find(name)?, access.clone())))
            .collect()
    }

    fn origin_of(&self, expression: &Expr) -> Option<&Origin<'a>> {
        let Expr::Path(path) = bare(expression) else {
            return None;
        };
        Some(&self.all[self.find(&path.path.get_ident()?.unraw().to_string())?].origin)
    }

    /// Whether it is `block.method()`.
    pub fn is_call_on_block(&self, expression: &Expr, method: &str) -> bool {
        matches!(bare(expression), Expr::MethodCall(call)
            if call.method == method && call.args.is_empty() && matches!(self.origin_of(&call.receiver), Some(Origin::Block)))
    }

    pub fn is_thread_index(&self, expression: &Expr) -> bool {
        match self.origin_of(expression) {
            Some(Origin::Cheap { local, inputs, .. }) => {
                let value = local.init.as_ref().map(|init| bare(&init.expr));
                matches!(value, Some(Expr::MethodCall(call))
                    if call.method == "thread_index" && call.args.is_empty() && matches!(bare(&call.receiver), Expr::Path(_)))
                    && matches!(inputs[..], [(input, _)] if matches!(self.all[input].origin, Origin::Block))
            }
            _ => self.is_call_on_block(expression, "thread_index"),
        }
    }

    /// The per-thread variables that must become uniform for these uses to be uniform. `None` if
    /// that is impossible.
    pub fn needed_for_uniform(&self, uses: &[Use]) -> Option<Vec<usize>> {
        let (mut needed, mut pending, mut seen) = (Vec::new(), uses.to_vec(), HashSet::new());
        while let Some((number, access)) = pending.pop() {
            match &self.all[number].origin {
                // Unless the kernel races, threads that all read a shared value see the same.
                Origin::Block if access == Access::Field || access.calls_one_of(BLOCK_WIDE) => {}
                Origin::Parameter(_, parameter) if is_constant(parameter, &access) => {}
                Origin::Uniform => {}
                Origin::Cheap { inputs, .. } if seen.insert(number) => {
                    pending.extend_from_slice(inputs)
                }
                Origin::Cheap { .. } => {}
                Origin::PerThread => needed.push(number),
                Origin::Block | Origin::Parameter(..) | Origin::Unset => return None,
            }
        }
        Some(needed)
    }

    pub fn require_uniform(&mut self, uses: &[Use]) -> Outcome<()> {
        for number in self.needed_for_uniform(uses).ok_or(DIVERGES)? {
            self.findings.uniform.insert(self.all[number].name);
        }
        Ok(())
    }

    /// Whether the statement must run once for the block, because it sets a uniform variable.
    pub fn sets_uniform(&self, local: Option<&Local>, mentions: &Mentions) -> bool {
        let is_required =
            |name: &&PatIdent| self.findings.uniform.contains(&std::ptr::from_ref(*name));
        let is_uniform = |&number: &usize| matches!(self.all[number].origin, Origin::Uniform);
        self.changed(&self.resolve(mentions)).iter().any(is_uniform)
            || local.is_some_and(|local| {
                bindings(&local.pat).iter().any(is_required) && !self.is_cheap(local, mentions)
            })
    }

    pub fn changed(&self, uses: &[Use]) -> BTreeSet<usize> {
        let changes = |(number, access): &&Use| {
            access.may_change() && self.all[*number].name.mutability.is_some()
        };
        uses.iter()
            .filter(changes)
            .map(|&(number, _)| number)
            .collect()
    }

    /// Code that switches to a thread, and declares the used variables that are older than `first`.
    pub fn load(
        &mut self,
        thread: TokenStream,
        first: usize,
        uses: &[Use],
    ) -> Outcome<TokenStream> {
        let mut needed = BTreeSet::new();
        let mut pending = uses.to_vec();
        while let Some((number, _)) = pending.pop() {
            match &self.all[number].origin {
                _ if number >= first => {}
                Origin::Cheap { first, inputs, .. } => {
                    if needed.insert(*first) {
                        pending.extend_from_slice(inputs);
                    }
                }
                _ => _ = needed.insert(number),
            }
        }
        let [threads, handle] = ["threads", "handle"].map(hidden);
        let block = self.block.map(|PatType { pat, ty, .. }| match &**ty {
            Type::Reference(syn::TypeReference {
                mutability: None, ..
            }) => quote!(let #pat = &#handle;),
            _ => quote!(let #pat = &mut #handle;),
        });
        let mut statements = quote!(let mut #handle = unsafe { #threads.enter(#thread) }; #block);
        for number in needed {
            statements.extend(self.load_one(number, uses)?);
        }
        Ok(statements)
    }

    fn load_one(&mut self, number: usize, uses: &[Use]) -> Outcome<TokenStream> {
        let (private, threads) = (private(), hidden("threads"));
        let Variable { name, origin } = &self.all[number];
        Ok(match *origin {
            Origin::Block => TokenStream::new(),
            Origin::Parameter(index, Parameter { pattern, kind, .. }) => {
                let argument = argument(index);
                let keeps = |(used, access): &Use| {
                    *used != number
                        || !access.may_change()
                        || (*kind == Kind::Tiles && access.calls_one_of(TILE_METHODS))
                };
                // The next phase would rebuild the parameter and lose the change. Without `mut` it
                // can only be moved, which the author's function does once.
                let changes = name.mutability.is_some() && !uses.iter().all(keeps);
                if self.changed_parameters.contains(&number) || (changes && self.loops > 0) {
                    return Err("a view is changed on one side of a barrier and used on the other");
                }
                self.changed_parameters.extend(changes.then_some(number));
                match kind {
                    // The outer copy is still in scope, which saves copying a large value for each
                    // thread.
                    _ if is_copy(*kind) && !self.is_hidden(number) => TokenStream::new(),
                    _ if is_copy(*kind) => quote!(let #pattern = #argument;),
                    Kind::Tiles => {
                        quote!(let #pattern = unsafe { #private::loops::copy_tiles(&#argument) };)
                    }
                    _ => {
                        quote!(let #pattern = #argument(#private::loops::Threads::running(#threads));)
                    }
                }
            }
            Origin::Cheap { local, .. } => {
                let same_types = self.same_types(number);
                quote!(#local #same_types)
            }
            Origin::Uniform | Origin::PerThread => {
                self.findings.kept.insert(*name);
                let (mutability, name, slot) = (name.mutability, &name.ident, slot(number));
                quote!(let #mutability #name = unsafe { (&#slot).get(#threads) };)
            }
            Origin::Unset => return Err("a variable has no value yet at a barrier"),
        })
    }

    fn is_kept(&self, number: usize) -> bool {
        let Variable { name, origin } = &self.all[number];
        matches!(origin, Origin::Uniform | Origin::PerThread)
            && self.findings.kept.contains(&std::ptr::from_ref(*name))
    }

    /// Code that stores the variables that were changed, or declared from `first` on.
    pub fn store(&self, first: usize, uses: &[Use]) -> Outcome<TokenStream> {
        let mut numbers = self.changed(uses);
        numbers.extend(first..self.next());
        let kept = numbers.into_iter().filter(|&number| self.is_kept(number));
        kept.map(|number| {
            let (slot, threads, name) = (
                slot(number),
                hidden("threads"),
                &self.all[number].name.ident,
            );
            require(!self.is_hidden(number), SHADOWS)?;
            Ok(quote!((&mut #slot).set(#threads, #name);))
        })
        .collect()
    }

    /// What all phases share: the slots, and the parameters that are `Copy`.
    pub fn storage(&self) -> TokenStream {
        let (private, threads) = (private(), hidden("threads"));
        let declarations = self
            .all
            .iter()
            .enumerate()
            .filter_map(|(number, variable)| {
                let (slot, is_kept) = (slot(number), self.is_kept(number));
                Some(match variable.origin {
                    Origin::Parameter(index, Parameter { pattern, kind, .. }) if is_copy(*kind) => {
                        let argument = argument(index);
                        quote!(let #pattern = #argument;)
                    }
                    Origin::Cheap { .. } => quote!(let #slot = ::core::marker::PhantomData;),
                    Origin::Uniform if is_kept => {
                        quote!(let mut #slot = #private::loops::Uniform::new(#threads);)
                    }
                    Origin::PerThread if is_kept => {
                        quote!(let mut #slot = #private::loops::PerThread::new(#threads);)
                    }
                    _ => return None,
                })
            });
        declarations.collect()
    }

    /// A `Kept` of the slots' types.
    pub fn kept_types(&self) -> TokenStream {
        let private = private();
        let slots = (0..self.next())
            .filter(|&number| self.is_kept(number))
            .map(slot);
        quote!(#private::loops::Kept(::core::marker::PhantomData::<()>) #(.and((&#slots).kind()))*)
    }
}

/// Whether that use of the parameter gives the same in all threads and at all times.
fn is_constant(parameter: &Parameter, access: &Access) -> bool {
    matches!(parameter.kind, Kind::Value | Kind::Reference | Kind::Slice)
        || (parameter.kind == Kind::Scatter && access.calls_one_of(LENGTHS))
}
