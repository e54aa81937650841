//! Resolves the names of locals and labels, so that each has a unique name in the outline.

use super::survey::Survey;
use crate::hygiene::expansion;
use proc_macro2::{Ident, Span};
use syn::{Lifetime, ext::IdentExt};

#[derive(Default)]
pub struct Scope {
    visible: Vec<Binding>,
    declared: usize,
    closures: Vec<Closure>,
    targets: Vec<Target>,
    labels: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Local,
    /// A local that is certainly a number or a `bool`.
    Primitive,
    /// A name in a pattern, which is a local unless it is a constant.
    Unknown,
    /// A function of a block, with `#[gpuca_fn]`.
    Function,
    /// A function without it.
    HostFunction,
    /// Another item of a block.
    Item,
    /// What a block imports. A glob has no name.
    Import,
}

struct Binding {
    name: String,
    origin: Option<String>,
    /// `name.n`, unique in the function. An item has none.
    local: String,
    kind: Kind,
}

/// The local that a name means.
pub struct Resolution {
    pub local: String,
    pub kind: Kind,
    /// Hygiene or an import could make it mean an item.
    pub is_doubtful: bool,
    position: usize,
}

struct Closure {
    /// How many bindings were visible outside it.
    outer: usize,
    captures: Vec<String>,
    /// The survey of its body, or `None` for a `move` closure.
    survey: Option<Survey>,
}

/// What `break` and `continue` can name.
struct Target {
    name: Option<Ident>,
    is_loop: bool,
    label: usize,
}

/// The last of the candidates that hygiene lets `wanted` name.
fn innermost<T: Copy>(candidates: &[(T, Span)], wanted: Span) -> Option<T> {
    let (last, _) = *candidates.last()?;
    if candidates.len() == 1 {
        return Some(last);
    }
    let wanted = expansion(wanted);
    let same = candidates
        .iter()
        .rfind(|(_, span)| expansion(*span) == wanted);
    Some(same.map_or(last, |(candidate, _)| *candidate))
}

impl Scope {
    pub fn depth(&self) -> usize {
        self.visible.len()
    }

    /// Forgets what was declared since `depth` was read.
    pub fn leave(&mut self, depth: usize) {
        self.visible.truncate(depth);
    }

    pub fn declare(&mut self, name: &Ident, kind: Kind) -> String {
        let (origin, name) = (expansion(name.span()), name.unraw().to_string());
        let local = gpuca_outline::local_name(&name, self.declared);
        self.declared += 1;
        self.visible.push(Binding {
            name,
            origin,
            local: local.clone(),
            kind,
        });
        local
    }

    pub fn declare_item(&mut self, name: Option<&Ident>, kind: Kind) {
        self.visible.push(Binding {
            name: name.map_or(String::new(), |name| name.unraw().to_string()),
            origin: None,
            local: String::new(),
            kind,
        });
    }

    /// Whether a local has that name, hidden or not.
    pub fn has_local(&self, name: &Ident) -> bool {
        let text = name.unraw().to_string();
        let mut locals = self
            .visible
            .iter()
            .filter(|binding| !binding.local.is_empty());
        locals.any(|local| local.name == text)
    }

    pub fn has_glob(&self) -> bool {
        self.visible.iter().any(|binding| binding.name.is_empty())
    }

    fn innermost_kind(&self, name: &Ident) -> Option<Kind> {
        let text = name.unraw().to_string();
        let mut items = self
            .visible
            .iter()
            .filter(|binding| binding.local.is_empty());
        items.rfind(|item| item.name == text).map(|item| item.kind)
    }

    /// Whether a block defines an item of that name.
    pub fn has_item(&self, name: &Ident) -> bool {
        matches!(self.innermost_kind(name), Some(Kind::Item | Kind::Function))
    }

    pub fn has_function(&self, name: &Ident) -> bool {
        self.innermost_kind(name) == Some(Kind::Function)
    }

    /// The binding of that name since `depth`, as the alternatives of a pattern share it.
    pub fn declared_since(&self, depth: usize, name: &Ident) -> Option<String> {
        let (origin, name) = (expansion(name.span()), name.unraw().to_string());
        let mut own = self.visible[depth..].iter();
        own.find(|binding| binding.name == name && binding.origin == origin)
            .map(|binding| binding.local.clone())
    }

    /// The local that a name means, if any.
    pub fn resolve(&self, name: &Ident) -> Option<Resolution> {
        let text = name.unraw().to_string();
        let candidates = || {
            let all = self.visible.iter().enumerate().rev();
            all.filter(|(_, binding)| binding.name == text && binding.kind != Kind::Import)
                .take_while(|(_, binding)| !binding.local.is_empty())
        };
        let innermost = candidates().next()?;
        // A procedural macro's tokens have an expansion of their own, but no hygiene.
        let origin = expansion(name.span());
        let exact = candidates().find(|(_, binding)| binding.origin == origin);
        let (position, binding) = exact.unwrap_or(innermost);
        // An import may name only a type, so it is not certain to hide the local.
        let may_hide = |later: &Binding| {
            later.kind == Kind::Import && (later.name.is_empty() || later.name == text)
        };
        Some(Resolution {
            local: binding.local.clone(),
            kind: binding.kind,
            is_doubtful: exact.is_none() || self.visible[position..].iter().any(may_hide),
            position,
        })
    }

    /// Has the closures between a local and its use capture it.
    pub fn capture(&mut self, used: &Resolution) {
        for closure in &mut self.closures {
            if used.position < closure.outer && !closure.captures.contains(&used.local) {
                closure.captures.push(used.local.clone());
            }
        }
    }

    /// The body of the innermost closure without `move` that captures the local.
    pub fn borrower(&self, used: &Resolution) -> Option<&Survey> {
        let between = self.closures.iter().filter(|one| used.position < one.outer);
        between.rev().find_map(|closure| closure.survey.as_ref())
    }

    /// Whether a `move` closure captures the local.
    pub fn is_moved(&self, used: &Resolution) -> bool {
        (self.closures.iter()).any(|one| used.position < one.outer && one.survey.is_none())
    }

    pub fn enter_closure(&mut self, closure: &syn::ExprClosure) {
        self.closures.push(Closure {
            outer: self.depth(),
            captures: Vec::new(),
            survey: (closure.capture.is_none()).then(|| Survey::of_expression(&closure.body)),
        });
    }

    /// The locals that the closure captured.
    pub fn leave_closure(&mut self) -> Vec<String> {
        let closure = self.closures.pop().expect("a closure was entered");
        self.leave(closure.outer);
        closure.captures
    }

    pub fn enter_target(&mut self, label: Option<&syn::Label>, is_loop: bool) -> usize {
        let name = label.map(|label| label.name.ident.clone());
        self.labels += 1;
        self.targets.push(Target {
            name,
            is_loop,
            label: self.labels,
        });
        self.labels
    }

    pub fn leave_target(&mut self) {
        self.targets.pop();
    }

    /// The label that a `break` or a `continue` jumps to. 0 if there is none, which rustc reports.
    pub fn target(&self, name: Option<&Lifetime>) -> usize {
        let Some(Lifetime { ident: wanted, .. }) = name else {
            return self
                .targets
                .iter()
                .rfind(|target| target.is_loop)
                .map_or(0, |target| target.label);
        };
        let named = self.targets.iter().filter_map(|target| {
            let name = target
                .name
                .as_ref()
                .filter(|name| name.unraw() == wanted.unraw())?;
            Some((target.label, name.span()))
        });
        innermost(&named.collect::<Vec<_>>(), wanted.span()).unwrap_or(0)
    }
}
