//! What must be known of a whole body, or of a part, before it is translated.

use proc_macro2::Ident;
use syn::{
    Block, Expr, Item, Pat, UseTree,
    visit::{self, Visit},
};

#[derive(Default)]
pub struct Survey {
    pub has_items: bool,
    pub has_closures: bool,
    /// An item in it may give the name of a type, a module or a macro another meaning.
    pub may_rename: bool,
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

    /// How often a variable of that name, or a field of one, gets a new value.
    pub fn assignments(&self, name: &Ident) -> usize {
        self.assigned.iter().filter(|each| *each == name).count()
    }

    fn assignee(&mut self, assignee: &Expr) {
        match assignee {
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
        self.may_rename |= !matches!(item, Item::Const(_) | Item::Static(_));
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

/// Without parentheses, visible or not.
pub fn bare(expression: &Expr) -> &Expr {
    match expression {
        Expr::Paren(syn::ExprParen { expr, .. }) | Expr::Group(syn::ExprGroup { expr, .. }) => {
            bare(expr)
        }
        _ => expression,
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

/// Whether the pattern has a `ref mut`, which makes rustc borrow what it matches mutably.
pub fn borrows_mutably(pattern: &Pat) -> bool {
    struct Finder(bool);
    impl Visit<'_> for Finder {
        fn visit_pat_ident(&mut self, binding: &syn::PatIdent) {
            self.0 |= binding.by_ref.is_some() && binding.mutability.is_some();
            visit::visit_pat_ident(self, binding);
        }
    }
    let mut finder = Finder(false);
    finder.visit_pat(pattern);
    finder.0
}

/// The values that an item declares, which hide the locals of outer blocks. `None` is a glob.
pub fn declared_values(item: &Item) -> Vec<Option<&Ident>> {
    fn imported(tree: &UseTree) -> Vec<Option<&Ident>> {
        match tree {
            UseTree::Path(path) => imported(&path.tree),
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
