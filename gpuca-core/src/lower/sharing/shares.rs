//! Checks what the author's code does with a thread's *share*: its iterator over an `Items`, or
//! over a range of the block or the grid.
//!
//! The assignment of indices to threads is unobservable only if every thread consumes its whole
//! share and treats each index independently. Code over `Items` reads as if it saw the whole
//! buffer, so there anything else is refused. A range is documented as one thread's indices, so
//! there most other uses only make the CPU run as many threads as a GPU.

use super::calls::{Call, Calls, ITEMS, RANGE, is_next};
use gpuca_ir::{Function, Label, Location, Origin, Role, Stmt, StmtKind, TypeId, walk};
use std::collections::HashMap;

pub const LEAVES_ITEMS: &str = "leaving a loop over `Items` early would drop the rest of this \
    thread's share, and no other's: skip an item with `continue`";

#[derive(Default)]
pub struct Uses {
    /// Whether the kernel has a share at all.
    pub any: bool,
    /// The kernel may observe which thread has which index.
    pub are_visible: bool,
    pub zips_items: bool,
    /// A use such as `enumerate` or `skip` on a range, which has a meaning only at a known width.
    pub by_position: Option<Refusal>,
}

/// What an iterator is built on. Later variants allow fewer operations.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Share {
    Range,
    /// An `Items`, with one item for each of its elements.
    Items,
    /// An `Items` with items dropped or added, as by `filter` or `flat_map`.
    Uneven,
}

type Refusal = (Location, String);

struct Survey<'a> {
    calls: &'a Calls<'a>,
    shares: HashMap<TypeId, Share>,
    is_any_width: bool,
    uses: Uses,
}

pub fn uses(calls: &Calls<'_>, is_any_width: bool) -> Result<Uses, Refusal> {
    let mut survey = Survey {
        calls,
        shares: HashMap::new(),
        is_any_width,
        uses: Uses::default(),
    };
    survey.find_shares();
    survey.uses.any = !survey.shares.is_empty();
    for (_, function) in calls.of_origin(Origin::Author) {
        survey.list(function, &function.body, None)?;
    }
    Ok(survey.uses)
}

impl Survey<'_> {
    /// Finds the types of shares, of the adapters around them, and of the author's own wrappers.
    fn find_shares(&mut self) {
        let calls = self.calls;
        let receiver = |function: &Function| calls.types.peeled(function.locals[0].ty);
        for (&ty, &kind) in &calls.share_types {
            let share = if kind == ITEMS {
                Share::Items
            } else {
                Share::Range
            };
            self.shares.insert(ty, share);
        }
        let mut known = 0;
        while known < self.shares.len() {
            known = self.shares.len();
            calls.by_author(|caller, _, call| {
                let result = calls.module[call.callee].result;
                let Some(share) = self.share_of(call) else {
                    // Flattening an iterator of shares gives a share.
                    let inside = calls.shares_in(result);
                    if call.role == Some(Role::Flatten) && inside != 0 {
                        let share = match inside & ITEMS {
                            0 => Share::Range,
                            _ => Share::Uneven,
                        };
                        self.shares.insert(result, share);
                    }
                    return;
                };
                let uneven = match share {
                    Share::Range => share,
                    Share::Items | Share::Uneven => Share::Uneven,
                };
                let caller = &calls.module[caller];
                let (ty, share) = match call.role {
                    Some(Role::Next(_)) if is_next(caller) => (receiver(caller), uneven),
                    _ if !matches!(call.origin, Origin::Device | Origin::Iterators) => return,
                    // These keep a share lined up with another.
                    Some(Role::ByRef | Role::Clone | Role::Map | Role::Zip) => (result, share),
                    Some(Role::Chain | Role::Filter | Role::Flatten) => (result, uneven),
                    _ if share == Share::Range && calls.shares_in(result) != 0 => (result, share),
                    _ => return,
                };
                self.shares.entry(calls.types.peeled(ty)).or_insert(share);
            });
        }
    }

    fn operands(&self, call: Call<'_>) -> Vec<Option<Share>> {
        let types = call
            .arguments
            .iter()
            .map(|one| self.calls.types.peeled(one.ty));
        types.map(|ty| self.shares.get(&ty).copied()).collect()
    }

    fn share_of(&self, call: Call<'_>) -> Option<Share> {
        self.operands(call).into_iter().flatten().max()
    }

    /// `driver` is the call of `next` at the head of the innermost loop.
    fn list(
        &mut self,
        function: &Function,
        list: &[Stmt],
        driver: Option<&Stmt>,
    ) -> Result<(), Refusal> {
        for statement in list {
            let located = |reason: String| (self.calls.module[statement.location], reason);
            let mut inner_driver = driver;
            if let StmtKind::Loop { label, body, .. } = &statement.kind {
                inner_driver = self.loop_over_share(function, *label, body)?;
            } else if let Some(call) = self.calls.call(statement)
                && let Some(share) = self.share_of(call)
                && !driver.is_some_and(|driver| std::ptr::eq(driver, statement))
            {
                (self.call(statement, call, share)).map_err(located)?;
            }
            for inner in walk::inner_lists(statement) {
                self.list(function, inner, inner_driver)?;
            }
        }
        Ok(())
    }

    fn call(&mut self, statement: &Stmt, call: Call<'_>, share: Share) -> Result<(), String> {
        let method = self.calls.method_name(call);
        let is_pure = || !self.calls.has_effects(statement);
        let are_both_items = self.operands(call) == [Some(Share::Items); 2];
        use Role::{
            ByPosition, ByRef, Chain, Filter, Find, Flatten, Map, Next, Nth, Test, Total, Zip,
        };
        match (call.role, share) {
            (Some(Next(_)), _) => self.uses.are_visible = true,
            (Some(Zip), _) if are_both_items => self.uses.zips_items = true,
            _ if call.origin != Origin::Iterators => {}
            // Every thread would repeat all of the other iterator.
            (Some(Chain), _) if self.operands(call).contains(&None) => self.uses.are_visible = true,
            // These treat each item independently, or give the thread's partial result.
            (Some(ByRef | Chain | Filter | Flatten | Map | Total), _) => {}
            (Some(Test), _) | (Some(Find), Share::Range) if is_pure() => {}
            (role, Share::Range) => {
                self.uses.are_visible = true;
                let are_both_ranges = self.operands(call) == [Some(Share::Range); 2];
                // All threads have the same rounds.
                let mut types = call.arguments.iter().map(|one| one.ty);
                let is_of_range = types.any(|ty| self.calls.shares_in(ty) & RANGE != 0);
                if matches!(role, Some(ByPosition | Nth(_) | Zip))
                    && is_of_range
                    && !are_both_ranges
                {
                    let reason = format!(
                        "`{method}` would act on each thread's own indices, and not on the whole \
                         range: decide by the index itself, or say `threads = N` or `any_width` if \
                         that is meant"
                    );
                    let line = self.calls.module[statement.location];
                    self.uses.by_position.get_or_insert((line, reason));
                }
            }
            (Some(Zip), _) => {
                return Err(
                    "this `zip` would pair each thread's share of an `Items` with the start \
                    of the other side: call `zip` on the `Items` itself, or use the item's index"
                        .into(),
                );
            }
            _ => {
                return Err(format!(
                    "`{method}` would act on each thread's share of an `Items`, and not on the \
                     whole buffer: loop over all items, and decide by the index that each comes with"
                ));
            }
        }
        Ok(())
    }

    /// If the loop begins with `next` on a share, checks its exits and gives that call.
    fn loop_over_share<'s>(
        &mut self,
        function: &Function,
        label: Label,
        body: &'s [Stmt],
    ) -> Result<Option<&'s Stmt>, Refusal> {
        let calls = self.calls;
        let driver = calls.driver(body);
        let driven = driver.and_then(|head| Some((head, self.share_of(calls.call(head)?)?)));
        let Some((driver, share)) = driven else {
            return Ok(None);
        };
        let mut all = Vec::new();
        flatten(body, &mut all);
        let exits = exits(label, &all);
        let is_exit = |statement: &Stmt| exits.iter().any(|exit| std::ptr::eq(*exit, statement));
        let is_items = share != Share::Range && !is_next(function);
        self.uses.are_visible |= is_next(function);
        if let [_, early, ..] = exits[..] {
            if is_items && !self.is_any_width {
                return Err((calls.module[early.location], LEAVES_ITEMS.into()));
            }
            self.uses.are_visible |= does_work(calls, body, &is_exit);
        }
        Ok(Some(driver))
    }
}

/// Those of a loop's statements that leave it.
fn exits<'a>(own: Label, all: &[&'a Stmt]) -> Vec<&'a Stmt> {
    let is_inside = |target: Label| {
        all.iter().any(|statement| {
            matches!(statement.kind,
                StmtKind::Loop { label, .. } | StmtKind::Block { label, .. } if label == target)
        })
    };
    let leaves = |statement: &&Stmt| match statement.kind {
        StmtKind::Return(_) => true,
        StmtKind::Break(target) => !is_inside(target),
        StmtKind::Continue(target) => target != own && !is_inside(target),
        _ => false,
    };
    all.iter().copied().filter(leaves).collect()
}

/// Whether a loop that may exit early has any effect, apart from storing a search's result by an
/// idempotent atomic just before it exits.
fn does_work(calls: &Calls<'_>, list: &[Stmt], is_exit: &dyn Fn(&Stmt) -> bool) -> bool {
    let leaves = list.last().is_some_and(is_exit);
    list.iter().any(|statement| {
        let is_search_result =
            (calls.call(statement)).is_some_and(|call| call.role == Some(Role::IdempotentAtomic));
        calls.has_effects(statement) && !(leaves && is_search_result)
            || walk::inner_lists(statement).any(|inner| does_work(calls, inner, is_exit))
    })
}

/// All statements at any depth, in the order of the source.
fn flatten<'a>(list: &'a [Stmt], all: &mut Vec<&'a Stmt>) {
    for statement in list {
        all.push(statement);
        walk::inner_lists(statement).for_each(|inner| flatten(inner, all));
    }
}
