//! The type of an `if`, a `match`, a loop or a labelled block that its context leaves open.
//!
//! rustc coerces all branches to one type, including those that diverge and so are not lowered.
//! That matters only if it makes rustc dereference the other branches.

use super::{Flow, Stop, builder::Builder, types::Flavor};
use gpuca_ir::*;
use gpuca_outline::{Head, Node};

impl Builder<'_> {
    /// Refuses a reference that rustc may have deref-coerced to the unknown type of a diverging
    /// branch.
    pub fn confirm_branch_types(
        &mut self,
        node: &Node,
        value: &Expr,
        hint: Option<TypeId>,
    ) -> Flow<()> {
        let types = &self.lowering.types;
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

    /// Whether rustc may have given the node a type other than `!`. A block without a value must be
    /// `!`, since another branch is a reference.
    fn has_type(&mut self, node: &Node) -> bool {
        match node.parts() {
            (Head::Unit | Head::Return | Head::Break | Head::Continue | Head::Panic, _) => false,
            (Head::Call | Head::Method, [slot, ..]) => {
                let result = (self.outline.callee(slot))
                    .and_then(|callee| self.lowering.outline(callee))
                    .and_then(|(_, callee)| callee.type_ref(&callee.result))
                    .and_then(|result| self.lowering.types.described(result));
                !result.is_ok_and(|ty| matches!(self.lowering.types.flavor(ty), Flavor::Never))
            }
            _ => true,
        }
    }
}
