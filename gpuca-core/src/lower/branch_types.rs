//! The type of an `if`, a `match`, a loop or a labelled block that its context leaves open.
//!
//! rustc coerces all branches to one type, also those that never give a value and so are not
//! lowered. That shows only if it has dereferenced the others.

use super::{Flow, Stop, builder::Builder, types::Flavor};
use gpuca_ir::*;
use gpuca_outline::{Head, Node};

impl Builder<'_> {
    /// Refuses a value that a branch of unknown type could have had dereferenced.
    pub fn confirm_branch_types(
        &mut self,
        node: &Node,
        value: &Expr,
        hint: Option<TypeId>,
    ) -> Flow<()> {
        let types = &self.program.types;
        let goes_on = |target| types.is_reference(target) || types.with_deref.contains(&target);
        if !types.pointee(value.ty).is_some_and(goes_on) {
            return Ok(());
        }
        self.coercible.insert(node);
        // The branches of a twin have one type as they are written.
        let is_twin = self.outline.origin != gpuca_ir::Origin::Author;
        if hint.is_none() && !is_twin && self.has_unknown_branch(node) {
            return Err(Stop::Error(
                "a kernel cannot tell the type of these branches, of which one is never taken: write it out in a `let`".into(),
            ));
        }
        Ok(())
    }

    fn has_unknown_branch(&mut self, node: &Node) -> bool {
        let mut branches = Vec::new();
        match node.parts() {
            (Head::Block, [.., value]) => branches.push(value),
            (Head::If, [_, both @ ..]) => branches.extend(both),
            (Head::Match, [_, arms @ ..]) => {
                branches.extend(arms.iter().filter_map(|arm| arm.children.last()));
            }
            (head @ (Head::Labelled | Head::Loop), [label, body]) => {
                branches.extend((head == Head::Labelled).then_some(body));
                body.each(&mut |part| match part.parts() {
                    (Head::Break, [target, value]) if target.text == label.text => {
                        branches.push(value)
                    }
                    _ => {}
                });
            }
            _ => return !self.coercible.contains(&std::ptr::from_ref(node)) && self.has_type(node),
        }
        branches.into_iter().any(|one| self.has_unknown_branch(one))
    }

    /// Whether rustc may have given it another type than `!`. Beside a reference, a block without a
    /// value has none.
    fn has_type(&mut self, node: &Node) -> bool {
        match node.parts() {
            (Head::Unit | Head::Return | Head::Break | Head::Continue | Head::Panic, _) => false,
            (Head::Call | Head::Method, [slot, ..]) => {
                let result = (self.outline.callee(slot))
                    .and_then(|callee| self.program.outline(callee))
                    .and_then(|(_, callee)| callee.type_ref(&callee.result))
                    .and_then(|result| self.program.types.described(result));
                !result.is_ok_and(|ty| matches!(self.program.types.flavor(ty), Flavor::Never))
            }
            _ => true,
        }
    }
}
