//! Resolves the names in an outline that the macro left open, by the facts that rustc inferred.

use super::{Flow, Stop};
use crate::describe::{Callee, Fact};
use gpuca_outline::{Head, Node, variable_name};
use std::any::TypeId;

/// Rewrites the nodes that may be a local or an item into the one that their slot says, and
/// confirms the types of paths and arguments.
pub fn resolve(
    node: &mut Node,
    fact: &impl Fn(&Node) -> Option<&'static Fact>,
    file: &str,
) -> Flow<()> {
    let line = node.line;
    let list = |head, children| Node {
        head,
        children,
        text: "",
        line,
    };
    if let (Head::Name | Head::BindName | Head::Local, [local, slot]) = node.parts() {
        let is_local = matches!(fact(slot), Some(Fact::Local | Fact::Flag(true)));
        if node.head == Head::Local && !is_local {
            let name = variable_name(local.text);
            return Err(Stop::Located(format!(
                "{file}:{line}: here `{name}` is an item, and not the variable of that name: rename one"
            )));
        }
        let kept = node.children.swap_remove(usize::from(!is_local));
        *node = match (node.head, is_local) {
            (Head::BindName, true) => list(Head::Bind, vec![kept]),
            (Head::BindName, false) => list(Head::Equal, vec![list(Head::Item, vec![kept])]),
            (_, true) => kept,
            (_, false) => list(Head::Item, vec![kept]),
        };
        return Ok(());
    }
    for check in (node.children).extract_if(.., |child| child.head == Head::Same) {
        if let Some(Fact::Names(names)) = fact(&check.children[0]) {
            let [ours, hosts] = names.map(|name| name().replace("::{{closure}}", ""));
            if ours != hosts {
                return Err(Stop::Located(format!(
                    "{file}:{line}: Rust infers `{hosts}` here, and a kernel would infer `{ours}`: \
                     write the type out, or put `#[gpuca_fn]` on the `impl` that Rust uses"
                )));
            }
        }
    }
    if let (Head::Checked, [_]) = node.parts() {
        *node = node.children.remove(0);
    }
    let mut children = node.children.iter_mut();
    children.try_for_each(|child| resolve(child, fact, file))
}

/// The function that a probe found for a path, if the path names that one.
pub fn confirmed(probe: &Fact, (named, name): (TypeId, &str)) -> Flow<Callee> {
    match probe {
        Fact::Probed(callee, original) if original() == named => Ok(*callee),
        Fact::Probed(twin, none) if none() == TypeId::of::<()>() && is_of_a_library(name) => {
            Ok(*twin)
        }
        _ => Err(unknown_function(name)),
    }
}

pub fn unknown_function(name: &str) -> Stop {
    Stop::Error(format!(
        "Rust calls `{name}` here, which kernels do not know: put `#[gpuca_fn]` on it"
    ))
}

/// Whether std or core's own host code defines the function of this name, as for every twin.
fn is_of_a_library(name: &str) -> bool {
    // In `<Type as Trait>::function` the trait decides.
    let (mut depth, mut owner) = (0, name);
    for (position, letter) in name.char_indices() {
        let is_arrow = letter == '>' && name[..position].ends_with('-');
        depth += i32::from(letter == '<') - i32::from(letter == '>' && !is_arrow);
        if depth == 0 {
            break;
        }
        if let (1, Some(rest)) = (depth, name[position..].strip_prefix(" as ")) {
            owner = rest;
        }
    }
    let libraries = ["core::", "alloc::", "std::", "gpuca_core::"];
    libraries.iter().any(|library| owner.starts_with(library))
}
