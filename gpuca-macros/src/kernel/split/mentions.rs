//! Which outer variables a statement or an expression may read or change, and whether it may jump
//! out or reach a barrier. The answer is conservative.

use crate::syntax::{bare, identifiers};
use proc_macro2::{Ident, TokenStream, TokenTree};
use syn::{
    BinOp, Expr, Label, Lifetime, Pat, PatIdent, Stmt, Token, UnOp,
    ext::IdentExt,
    parse::Parser,
    punctuated::Punctuated,
    visit::{self, Visit},
};

/// The methods of `Block` whose result is the same in all threads.
pub const BLOCK_WIDE: &[&str] = &[
    "index",
    "index_3d",
    "grid_size",
    "grid_size_3d",
    "size",
    "size_3d",
    "run_index",
    "warp_count",
];
/// The methods of `Block` that give a thread's position.
pub const THREAD_PLACE: &[&str] = &[
    "global_index",
    "global_index_3d",
    "thread_index",
    "thread_index_3d",
    "lane",
    "warp_index",
];
/// The methods of a `Scatter` whose result never changes.
pub const LENGTHS: &[&str] = &["len", "is_empty"];
/// Other methods that take a few instructions.
const CHEAP: &[&str] = &["len", "min", "max", "clamp", "div_ceil", "saturating_sub"];

/// How a variable is used.
#[derive(Clone, PartialEq)]
pub enum Access {
    Read,
    /// A read within one of its fields.
    Field,
    /// As the receiver of this method.
    Method(String),
    /// In any other way that could change it.
    Write,
}

impl Access {
    pub fn may_change(&self) -> bool {
        matches!(self, Self::Method(_) | Self::Write)
    }

    pub fn calls_one_of(&self, methods: &[&str]) -> bool {
        matches!(self, Self::Method(method) if methods.contains(&&**method))
    }
}

#[derive(Default)]
pub struct Mentions {
    /// The names that it uses but does not declare, those of items included.
    pub names: Vec<(String, Access)>,
    /// It calls a method `sync`.
    pub syncs: bool,
    /// A `break`, `continue` or `return` leaves it.
    pub leaves: bool,
    /// It holds a call, a loop or a branch.
    pub is_costly: bool,
}

impl Mentions {
    pub fn of_statement(statement: &Stmt) -> Self {
        let mut collector = Collector::default();
        collector.visit_stmt(statement);
        collector.found
    }

    pub fn of_expression(expression: &Expr) -> Self {
        let mut collector = Collector::default();
        collector.visit_expr(expression);
        collector.found
    }
}

/// The names in a pattern, those of constants included.
pub fn bindings(pattern: &Pat) -> Vec<&PatIdent> {
    struct Bindings<'a>(Vec<&'a PatIdent>);
    impl<'a> Visit<'a> for Bindings<'a> {
        fn visit_pat_ident(&mut self, name: &'a PatIdent) {
            self.0.push(name);
            visit::visit_pat_ident(self, name);
        }

        fn visit_type(&mut self, _: &syn::Type) {}
    }
    let mut found = Bindings(Vec::new());
    found.visit_pat(pattern);
    found.0
}

#[derive(Default)]
struct Collector {
    found: Mentions,
    /// The variables that the code declares itself. Missing one only makes the answer more
    /// conservative.
    inner: Vec<String>,
    labels: Vec<Ident>,
    loops: usize,
}

impl Collector {
    fn name(&mut self, name: &Ident, access: Access) {
        let text = name.unraw().to_string();
        if !self.inner.contains(&text) {
            self.found.names.push((text, access));
        }
    }

    fn declare(&mut self, pattern: &Pat) {
        let names = bindings(pattern).into_iter();
        self.inner
            .extend(names.map(|name| name.ident.unraw().to_string()));
    }

    fn scoped(&mut self, label: &Option<Label>, is_loop: bool, inside: impl FnOnce(&mut Self)) {
        let outside = (self.inner.len(), self.labels.len(), self.loops);
        self.labels
            .extend(label.iter().map(|label| label.name.ident.clone()));
        self.loops += usize::from(is_loop);
        inside(self);
        self.inner.truncate(outside.0);
        self.labels.truncate(outside.1);
        self.loops = outside.2;
    }

    fn jump(&mut self, label: &Option<Lifetime>) {
        self.found.leaves |= match label {
            Some(label) => !self.labels.contains(&label.ident),
            None => self.loops == 0,
        };
    }

    /// Records the access against the variable that contains the place.
    fn place(&mut self, place: &Expr, access: Access) {
        let of_part = |read| {
            if access.may_change() {
                Access::Write
            } else {
                read
            }
        };
        match place {
            Expr::Path(path) => {
                if let Some(name) = path.path.get_ident() {
                    self.name(name, access);
                }
            }
            Expr::Paren(syn::ExprParen { expr, .. }) | Expr::Group(syn::ExprGroup { expr, .. }) => {
                self.place(expr, access);
            }
            Expr::Field(field) => self.place(&field.base, of_part(Access::Field)),
            Expr::Index(index) => {
                self.place(&index.expr, of_part(Access::Read));
                self.visit_expr(&index.index);
            }
            Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_)) => {
                self.place(&unary.expr, of_part(Access::Read));
            }
            _ => self.value(place),
        }
    }

    fn value(&mut self, value: &Expr) {
        self.found.is_costly |= !is_cheap(value);
        match value {
            Expr::Assign(assign) => {
                let before = self.found.names.len();
                self.place(&assign.left, Access::Write);
                // A destructuring assignment writes each of its parts.
                if let Expr::Tuple(_) | Expr::Array(_) | Expr::Struct(_) | Expr::Call(_) =
                    bare(&assign.left)
                {
                    for (_, access) in &mut self.found.names[before..] {
                        *access = Access::Write;
                    }
                }
                self.visit_expr(&assign.right);
            }
            Expr::Binary(binary) if assigns(binary.op) => {
                self.place(&binary.left, Access::Write);
                self.visit_expr(&binary.right);
            }
            Expr::Reference(syn::ExprReference {
                mutability: Some(_),
                expr,
                ..
            })
            | Expr::RawAddr(syn::ExprRawAddr { expr, .. }) => self.place(expr, Access::Write),
            Expr::MethodCall(call) => {
                self.found.syncs |= call.method == "sync";
                self.place(&call.receiver, Access::Method(call.method.to_string()));
                call.args
                    .iter()
                    .for_each(|argument| self.visit_expr(argument));
            }
            Expr::ForLoop(repeat) => {
                self.visit_expr(&repeat.expr);
                self.scoped(&repeat.label, true, |this| {
                    this.declare(&repeat.pat);
                    this.visit_block(&repeat.body);
                });
            }
            Expr::While(syn::ExprWhile { label, .. })
            | Expr::Loop(syn::ExprLoop { label, .. })
            | Expr::Block(syn::ExprBlock { label, .. }) => {
                let is_loop = !matches!(value, Expr::Block(_));
                self.scoped(label, is_loop, |this| visit::visit_expr(this, value));
            }
            Expr::Closure(closure) => self.scoped(&None, false, |this| {
                let leaves = this.found.leaves;
                closure.inputs.iter().for_each(|input| this.declare(input));
                this.visit_expr(&closure.body);
                this.found.leaves = leaves;
            }),
            _ => {
                if let Expr::Break(syn::ExprBreak { label, .. })
                | Expr::Continue(syn::ExprContinue { label, .. }) = value
                {
                    self.jump(label);
                }
                self.found.leaves |= matches!(value, Expr::Return(_));
                visit::visit_expr(self, value);
            }
        }
    }
}

impl Visit<'_> for Collector {
    fn visit_item(&mut self, _: &syn::Item) {}

    fn visit_expr(&mut self, expression: &Expr) {
        self.place(expression, Access::Read);
    }

    fn visit_block(&mut self, block: &syn::Block) {
        self.scoped(&None, false, |this| visit::visit_block(this, block));
    }

    fn visit_local(&mut self, local: &syn::Local) {
        visit::visit_local(self, local);
        self.declare(&local.pat);
    }

    fn visit_arm(&mut self, arm: &syn::Arm) {
        self.scoped(&None, false, |this| {
            this.declare(&arm.pat);
            visit::visit_arm(this, arm);
        });
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        match call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated) {
            // The pattern of `matches!` may parse as an expression, which only adds names.
            Ok(arguments) => arguments
                .iter()
                .for_each(|argument| self.visit_expr(argument)),
            Err(_) => {
                for name in identifiers(call.tokens.clone()) {
                    self.name(&name, Access::Write);
                }
            }
        }
        for name in names_in_formats(call.tokens.clone()) {
            self.name(&name, Access::Read);
        }
    }
}

/// The words between braces in string literals, which may name variables.
fn names_in_formats(tokens: TokenStream) -> Vec<Ident> {
    let names = tokens.into_iter().flat_map(|token| match token {
        TokenTree::Group(group) => names_in_formats(group.stream()),
        other => {
            let text = syn::parse2(other.into()).map(|text: syn::LitStr| text.value());
            let text = text.unwrap_or_default();
            let placeholders = text
                .split('{')
                .skip(1)
                .filter_map(|rest| rest.split('}').next());
            let words =
                placeholders.flat_map(|inside| inside.split([':', '.', '$', '<', '^', '>']));
            Vec::from_iter(words.filter_map(|word| Ident::parse_any.parse_str(word).ok()))
        }
    });
    names.collect()
}

/// Whether it costs little, apart from its operands, and changes nothing.
fn is_cheap(value: &Expr) -> bool {
    match value {
        Expr::Lit(_) | Expr::Cast(_) | Expr::Unary(_) | Expr::Range(_) => true,
        Expr::Tuple(_) | Expr::Array(_) | Expr::Repeat(_) => true,
        Expr::Binary(binary) => !assigns(binary.op),
        Expr::Reference(reference) => reference.mutability.is_none(),
        Expr::MethodCall(call) => {
            let mut methods = BLOCK_WIDE.iter().chain(THREAD_PLACE).chain(CHEAP);
            methods.any(|method| call.method == method)
        }
        _ => false,
    }
}

fn assigns(operator: BinOp) -> bool {
    use BinOp::*;
    matches!(
        operator,
        AddAssign(_)
            | SubAssign(_)
            | MulAssign(_)
            | DivAssign(_)
            | RemAssign(_)
            | BitXorAssign(_)
            | BitAndAssign(_)
            | BitOrAssign(_)
            | ShlAssign(_)
            | ShrAssign(_)
    )
}
