//! Numbers the slots, and declares them.
//!
//! The slots on one line of one statement form a group, whose type is carried by a variable outside
//! the shadow. If a slot's type cannot be inferred, rustc thus points at the right line. A group is
//! unpacked just before its statement, since every unresolved type variable slows the inference of
//! all others.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use std::{fmt, ops::Range};

/// A variable in the shadow, and `#n` in the outline. rustc's errors may point at the variable, so
/// it has the span of the author's code.
#[derive(Clone, Copy)]
pub struct Slot(usize, Span);

impl ToTokens for Slot {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        Ident::new(&format!("__slot{}", self.0), self.1).to_tokens(tokens);
    }
}

impl fmt::Display for Slot {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        gpuca_outline::SlotNumber(self.0).fmt(formatter)
    }
}

struct Group {
    /// The number of the outline's mark.
    mark: usize,
    /// How many statements enclose it.
    depth: usize,
    variable: Ident,
    slots: Range<usize>,
    is_declared: bool,
}

#[derive(Default)]
pub struct Slots {
    groups: Vec<Group>,
    depth: usize,
}

impl Slots {
    /// A new slot, at a mark of the outline.
    pub fn add(&mut self, position: (usize, Span)) -> Slot {
        self.add_at(self.depth, position)
    }

    /// A new slot that is declared at the function's start.
    pub fn add_to_function(&mut self, position: (usize, Span)) -> Slot {
        self.add_at(0, position)
    }

    fn add_at(&mut self, depth: usize, (mark, span): (usize, Span)) -> Slot {
        let number = self.groups.last().map_or(0, |group| group.slots.end);
        match self.groups.last_mut() {
            Some(group) if (group.mark, group.depth, group.is_declared) == (mark, depth, false) => {
                group.slots.end += 1
            }
            _ => self.groups.push(Group {
                mark,
                depth,
                variable: Ident::new(&format!("__facts{}", self.groups.len()), span),
                slots: number..number + 1,
                is_declared: false,
            }),
        }
        Slot(number, span)
    }

    pub fn enter_statement(&mut self) {
        self.depth += 1;
    }

    /// Declares the slots of the statement, or of the function if no statement is open.
    pub fn leave_statement(&mut self) -> TokenStream {
        let own = self
            .groups
            .iter_mut()
            .filter(|group| group.depth == self.depth && !group.is_declared);
        let declarations = own.map(
            |Group {
                 variable,
                 slots,
                 is_declared,
                 ..
             }| {
                *is_declared = true;
                let span = variable.span();
                let slots = nest(
                    slots
                        .clone()
                        .map(|slot| Slot(slot, span).into_token_stream())
                        .collect(),
                    span,
                );
                quote!(let #slots = __g::conjure(#variable);)
            },
        );
        let declarations = declarations.collect();
        self.depth = self.depth.saturating_sub(1);
        declarations
    }

    /// The statements that declare the groups' variables, and a tuple of them all.
    pub fn variables(&self, span: Span) -> (TokenStream, TokenStream) {
        let names: Vec<_> = self
            .groups
            .iter()
            .map(|group| group.variable.to_token_stream())
            .collect();
        (
            quote!(#(let #names = __g::PhantomData;)*),
            nest(names, span),
        )
    }
}

/// Nested tuples of at most 12.
fn nest(mut items: Vec<TokenStream>, span: Span) -> TokenStream {
    let tuple = |items: &[TokenStream]| quote_spanned!(span=> (#(#items,)*));
    while items.len() > 12 {
        items = items.chunks(12).map(tuple).collect();
    }
    tuple(&items)
}
