//! What must be known of a whole body, or of a part, before it is translated.

use crate::syntax::bare;
use proc_macro2::Ident;
use syn::{
    Block, Expr, Item, Pat, UseTree,
    ext::IdentExt,
    visit::{self, Visit},
};

#[derive(Default)]
pub struct Survey {
    pub has_items: bool,
    pub has_closures: bool,
    /// It is more than a place or a literal, and so may have side effects.
    pub may_write: bool,
    /// What its items are called. `None` is a glob.
    declared: Vec<Option<Ident>>,
    /// The variable of each assignment with `=`.
    assigned: Vec<Ident>,
}

impl Survey {
    pub fn of_block(block: &Block) -> Self {
        let mut survey = Self::default();
        survey.visit_block(block);
        survey
    }

    pub fn of_expression(expression: &Expr) -> Self {
        let mut survey = Self::default();
        survey.visit_expr(expression);
        survey
    }

    /// Whether the name may mean something else somewhere in it than outside.
    pub fn may_declare(&self, name: &Ident) -> bool {
        let is_it = |declared: &Ident| declared.unraw() == name.unraw();
        self.declared
            .iter()
            .any(|one| one.as_ref().is_none_or(is_it))
    }

    /// How often a variable of that name, or a field of one, gets a new value.
    pub fn assignments(&self, name: &Ident) -> usize {
        self.assigned
            .iter()
            .filter(|each| each.unraw() == name.unraw())
            .count()
    }

    fn assignee(&mut self, assignee: &Expr) {
        match bare(assignee) {
            Expr::Tuple(syn::ExprTuple { elems: parts, .. })
            | Expr::Array(syn::ExprArray { elems: parts, .. })
            | Expr::Call(syn::ExprCall { args: parts, .. }) => {
                parts.iter().for_each(|part| self.assignee(part));
            }
            Expr::Struct(record) => {
                let fields = record.fields.iter();
                fields.for_each(|field| self.assignee(&field.expr));
            }
            place => self.assigned.extend(variable_of(place).cloned()),
        }
    }
}

impl Visit<'_> for Survey {
    fn visit_item(&mut self, item: &Item) {
        self.has_items = true;
        let name = match item {
            Item::Enum(item) => Some(&item.ident),
            Item::Struct(item) => Some(&item.ident),
            Item::Trait(item) => Some(&item.ident),
            Item::Type(item) => Some(&item.ident),
            Item::Union(item) => Some(&item.ident),
            Item::Mod(item)
                if !item
                    .attrs
                    .iter()
                    .any(|one| one.path().is_ident("macro_use")) =>
            {
                Some(&item.ident)
            }
            Item::Macro(item) => item.ident.as_ref(),
            Item::Const(_) | Item::Static(_) | Item::Fn(_) | Item::Use(_) | Item::Impl(_) => {
                let names = declared_values(item).into_iter();
                return self.declared.extend(names.map(|name| name.cloned()));
            }
            _ => None,
        };
        self.declared.push(name.cloned());
    }

    fn visit_expr(&mut self, expression: &Expr) {
        use Expr::*;
        self.may_write |= !matches!(
            expression,
            Lit(_) | Path(_) | Field(_) | Index(_) | Cast(_) | Paren(_) | Group(_)
        );
        visit::visit_expr(self, expression);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        let arguments = super::macros::expressions_in(call);
        arguments
            .iter()
            .for_each(|argument| self.visit_expr(argument));
    }

    fn visit_expr_closure(&mut self, closure: &syn::ExprClosure) {
        self.has_closures = true;
        visit::visit_expr_closure(self, closure);
    }

    fn visit_expr_assign(&mut self, assign: &syn::ExprAssign) {
        self.assignee(&assign.left);
        visit::visit_expr_assign(self, assign);
    }
}

/// The name that the expression is, or is a field of.
pub fn variable_of(place: &Expr) -> Option<&Ident> {
    match bare(place) {
        Expr::Path(path) if path.qself.is_none() => path.path.get_ident(),
        Expr::Field(field) => variable_of(&field.base),
        _ => None,
    }
}

/// `None` if the patterns have no `ref` binding, and otherwise whether one is `ref mut`.
pub fn borrow_of<'p>(patterns: impl IntoIterator<Item = &'p Pat>) -> Option<bool> {
    struct Finder(Option<bool>);
    impl Visit<'_> for Finder {
        fn visit_pat_ident(&mut self, binding: &syn::PatIdent) {
            self.0 = self
                .0
                .max(binding.by_ref.map(|_| binding.mutability.is_some()));
            visit::visit_pat_ident(self, binding);
        }
    }
    let mut finder = Finder(None);
    patterns
        .into_iter()
        .for_each(|pattern| finder.visit_pat(pattern));
    finder.0
}

/// The values that an item declares, which hide the locals of outer blocks. `None` is a glob.
pub fn declared_values(item: &Item) -> Vec<Option<&Ident>> {
    fn imported(tree: &UseTree) -> Vec<Option<&Ident>> {
        match tree {
            UseTree::Path(path) => {
                // `a::{self}` imports `a`.
                let names = imported(&path.tree).into_iter();
                names
                    .map(|name| name.map(|name| if name == "self" { &path.ident } else { name }))
                    .collect()
            }
            UseTree::Name(name) => vec![Some(&name.ident)],
            UseTree::Rename(rename) => vec![Some(&rename.rename)],
            UseTree::Glob(_) => vec![None],
            UseTree::Group(group) => group.items.iter().flat_map(imported).collect(),
        }
    }
    match item {
        Item::Const(syn::ItemConst { ident, .. })
        | Item::Static(syn::ItemStatic { ident, .. })
        | Item::Fn(syn::ItemFn {
            sig: syn::Signature { ident, .. },
            ..
        }) => vec![Some(ident)],
        Item::Struct(item) if !matches!(item.fields, syn::Fields::Named(_)) => {
            vec![Some(&item.ident)]
        }
        Item::Use(item) => imported(&item.tree),
        Item::ForeignMod(_) => vec![None],
        _ => Vec::new(),
    }
}
