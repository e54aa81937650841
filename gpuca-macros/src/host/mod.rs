//! Rewrites the author's function for its run on the CPU.

mod calls;
mod inlining;
mod iterations;

pub use inlining::forced_inlining;

use syn::{Attribute, Block, Signature};

/// Whether a function belongs to a type. That also shows in the spelling of its calls.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Owner {
    Module,
    Type,
}

/// Rewrites the body of a `#[gpuca_fn]`. Gives attributes for it, and whether the body has changed.
pub fn function(
    owner: Owner,
    attributes: &[Attribute],
    signature: &Signature,
    body: &mut Block,
) -> (Vec<Attribute>, bool) {
    let inlining = inlining::choose(owner, attributes, signature, body);
    let has_changed = kernel(signature, body) | inlining.rewrite(signature, body);
    (inlining.attributes(attributes), has_changed)
}

/// Rewrites the body of a kernel. Gives whether that changed it.
pub fn kernel(signature: &Signature, body: &mut Block) -> bool {
    iterations::function(signature, body) | crate::portable::function(signature, body)
}
