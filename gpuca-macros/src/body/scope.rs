//! Resolves the names of locals and labels, so that the outline knows no shadowing.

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

#[derive(Clone)]
pub struct Binding {
    name: String,
    span: Span,
    /// `name.n`, unique in the function.
    pub local: String,
    pub primitive: bool,
}

struct Closure {
    /// How many bindings were visible outside it.
    outer: usize,
    captures: Vec<String>,
}

/// What `break` and `continue` can name.
struct Target {
    name: Option<Ident>,
    is_loop: bool,
    label: usize,
}

/// The macro expansion that a token comes from. Two names that `macro_rules!` keeps apart differ
/// in this alone, and stable Rust shows it only in a span's debug text, as `#n bytes(..)`.
pub fn expansion(span: Span) -> Option<String> {
    format!("{span:?}")
        .split(' ')
        .next()
        .filter(|word| word.starts_with('#'))
        .map(Into::into)
}

pub fn is_from_macro(span: Span) -> bool {
    expansion(span).is_some_and(|expansion| expansion != "#0")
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

    pub fn declare(&mut self, name: &Ident, primitive: bool) -> String {
        let (span, name) = (name.span(), name.unraw().to_string());
        let local = format!("{name}.{}", self.declared);
        self.declared += 1;
        self.visible.push(Binding {
            name,
            span,
            local: local.clone(),
            primitive,
        });
        local
    }

    /// The binding of that name since `depth`, as the alternatives of a pattern share it.
    pub fn declared_since(&self, depth: usize, name: &Ident) -> Option<String> {
        let (span, name) = (name.span(), name.unraw().to_string());
        let mut same = self.visible[depth..]
            .iter()
            .filter(|binding| binding.name == name);
        same.find(|binding| expansion(binding.span) == expansion(span))
            .map(|binding| binding.local.clone())
    }

    /// The local that a name means, which the closures in between now capture.
    pub fn resolve(&mut self, name: &Ident) -> Option<Binding> {
        let text = name.unraw().to_string();
        let same = self
            .visible
            .iter()
            .enumerate()
            .filter(|(_, binding)| binding.name == text);
        let candidates: Vec<_> = same
            .map(|(position, binding)| (position, binding.span))
            .collect();
        let position = innermost(&candidates, name.span())?;
        let binding = self.visible[position].clone();
        for closure in self
            .closures
            .iter_mut()
            .filter(|closure| position < closure.outer)
        {
            if !closure.captures.contains(&binding.local) {
                closure.captures.push(binding.local.clone());
            }
        }
        Some(binding)
    }

    pub fn enter_closure(&mut self) {
        self.closures.push(Closure {
            outer: self.depth(),
            captures: Vec::new(),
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

    /// 0 if there is none, which rustc reports.
    pub fn target(&self, name: Option<&Lifetime>) -> usize {
        let Some(Lifetime { ident: wanted, .. }) = name else {
            return self
                .targets
                .iter()
                .rfind(|target| target.is_loop)
                .map_or(0, |target| target.label);
        };
        let named = self.targets.iter().filter_map(|target| {
            let name = target.name.as_ref().filter(|name| *name == wanted)?;
            Some((target.label, name.span()))
        });
        innermost(&named.collect::<Vec<_>>(), wanted.span()).unwrap_or(0)
    }
}
