//! The IR as text, for people and for snapshots. Nothing parses it.
//!
//! `x%1` is local 1, named `x`; `sum@2` is a function and `table$0` a global.

use crate::*;
use std::fmt::{self, Display, Formatter};

impl Display for Kernel {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let module = &self.module;
        match self.width {
            Width::Exact(threads) => write!(f, "kernel {}, threads {threads:?}", self.name)?,
            open => write!(
                f,
                "kernel {}, threads 1..={}",
                self.name,
                open.max_threads()
            )?,
        }
        writeln!(f, "{}", if self.fast_math { ", fast math" } else { "" })?;
        for Parameter {
            name, ty, offset, ..
        } in &self.parameters
        {
            writeln!(f, "    {name}: {} at {offset}", module[*ty].name)?;
        }
        writeln!(f)?;
        for ty in module.types.iter().filter(|ty| ty.size > 0) {
            print_type(module, ty, f)?;
        }
        for (id, global) in (0..).map(GlobalId).zip(&module.globals) {
            let printer = Printer::new(module, module.entry());
            let (name, ty) = (printer.global(id), &module[global.ty].name);
            match &global.storage {
                Storage::Constant(value) => {
                    writeln!(f, "const {name}: {ty} = {}", printer.value(value))
                }
                Storage::Shared => writeln!(f, "shared {name}: {ty}"),
                Storage::DynamicShared => writeln!(f, "dynamic shared {name}"),
            }?;
        }
        for (id, function) in (0..).map(FunctionId).zip(&module.functions) {
            let Location { file, line } = module[function.location];
            write!(f, "\n// {file}:{line}\n{}", module.print_function(id))?;
        }
        Ok(())
    }
}

fn print_type(module: &Module, ty: &Type, f: &mut Formatter<'_>) -> fmt::Result {
    let fields = |fields: &[Field]| {
        list(fields, |field| {
            format!(
                "{}: {} at {}",
                field.name, module[field.ty].name, field.offset
            )
        })
    };
    let Type {
        name, size, align, ..
    } = ty;
    match &ty.kind {
        TypeKind::Scalar(_) | TypeKind::Pointer(_) | TypeKind::Array(..) => Ok(()),
        TypeKind::Struct(own) => writeln!(
            f,
            "struct {name}, size {size}, align {align} {{ {} }}",
            fields(own)
        ),
        TypeKind::Enum { tag, variants } => {
            let variants = list(variants, |variant| {
                format!(
                    "{}({}) = {}",
                    variant.name,
                    fields(&variant.fields),
                    tag.show(variant.discriminant)
                )
            });
            writeln!(
                f,
                "enum {name}: {}, size {size}, align {align} {{ {variants} }}",
                tag.name()
            )
        }
    }
}

impl Module {
    /// One function, without its source lines.
    pub fn print_function(&self, id: FunctionId) -> String {
        let (function, mut printer) = (&self[id], Printer::new(self, &self[id]));
        let declare = |local: u32| {
            let ty = function.locals[local as usize].ty;
            format!("{}: {}", printer.local(LocalId(local)), self[ty].name)
        };
        let parameters = list(0..function.parameter_count as u32, declare);
        let mut is_used = vec![false; function.locals.len()];
        walk::statements(&function.body, &mut |stmt| {
            walk::local_uses(stmt, &mut |local, _| is_used[local.0 as usize] = true);
        });
        let locals = (function.parameter_count..function.locals.len())
            .filter(|&local| is_used[local] && self[function.locals[local].ty].size > 0);
        let locals: Vec<_> = locals.map(|local| declare(local as u32)).collect();

        if let Some(role) = function.role {
            printer.line(format_args!("#[role({role:?})]"));
        }
        let (name, result) = (printer.function(id), &self[function.result].name);
        printer.line(format_args!("fn {name}({parameters}) -> {result} {{"));
        for local in locals {
            printer.line(format_args!("    let {local}"));
        }
        printer.body(&function.body);
        printer.line("}");
        printer.text
    }

    /// One statement of a function, without those inside it.
    pub(crate) fn print_head(&self, function: &Function, stmt: &Stmt) -> String {
        Printer::new(self, function).head(stmt)
    }
}

fn list<T>(items: impl IntoIterator<Item = T>, show: impl FnMut(T) -> String) -> String {
    items.into_iter().map(show).collect::<Vec<_>>().join(", ")
}

struct Printer<'a> {
    module: &'a Module,
    locals: &'a [Local],
    text: String,
    depth: usize,
}

impl<'a> Printer<'a> {
    fn new(module: &'a Module, function: &'a Function) -> Self {
        Self {
            module,
            locals: &function.locals,
            text: String::new(),
            depth: 0,
        }
    }

    fn line(&mut self, line: impl Display) {
        self.text += &format!("{}{line}\n", "    ".repeat(self.depth));
    }

    fn body(&mut self, list: &[Stmt]) {
        self.depth += 1;
        for stmt in list {
            let head = self.head(stmt);
            let (first, second) = match &stmt.kind {
                StmtKind::If {
                    then, otherwise, ..
                } => (then, Some(("else", otherwise))),
                StmtKind::Loop { body, step, .. } => (body, Some(("step", step))),
                StmtKind::Block { body, .. } => (body, None),
                _ => {
                    self.line(head);
                    continue;
                }
            };
            self.line(format_args!("{head} {{"));
            self.body(first);
            if let Some((word, second)) = second.filter(|(_, list)| !list.is_empty()) {
                self.line(format_args!("}} {word} {{"));
                self.body(second);
            }
            self.line("}");
        }
        self.depth -= 1;
    }

    fn head(&self, stmt: &Stmt) -> String {
        let target = |local: &LocalId| match self.module[self.locals[local.0 as usize].ty].size {
            0 => String::new(),
            _ => format!("{} = ", self.local(*local)),
        };
        match &stmt.kind {
            StmtKind::Assign(place, value) => {
                format!("{} = {}", self.place(place), self.value(value))
            }
            StmtKind::Call {
                result,
                function,
                arguments,
            } => {
                format!(
                    "{}{}({})",
                    target(result),
                    self.function(*function),
                    self.values(arguments)
                )
            }
            StmtKind::Sync {
                result,
                operation,
                operands,
            } => {
                let ordering = match operation {
                    SyncOp::Atomic(_, ordering) => format!("<{ordering:?}>"),
                    _ => String::new(),
                };
                format!(
                    "{}{}{ordering}({})",
                    target(result),
                    operation.info().name,
                    self.values(operands)
                )
            }
            StmtKind::If { condition, .. } => format!("if {}", self.value(condition)),
            StmtKind::Loop {
                label,
                unroll,
                ends,
                ..
            } => {
                let unroll = unroll.map_or(String::new(), |times| format!(" unroll({times})"));
                format!(
                    "'{}: loop{}{unroll}",
                    label.0,
                    if *ends { " ends" } else { "" }
                )
            }
            StmtKind::Block { label, .. } => format!("'{}:", label.0),
            StmtKind::Break(label) => format!("break '{}", label.0),
            StmtKind::Continue(label) => format!("continue '{}", label.0),
            StmtKind::Return(value) => format!("return {}", self.value(value)),
            StmtKind::Check {
                condition,
                report,
                trusted,
            } => {
                let verb = if *trusted { "trust" } else { "check" };
                format!(
                    "{verb} {} else {}",
                    self.value(condition),
                    self.report(report)
                )
            }
            StmtKind::Print { report, stderr } => {
                format!(
                    "{} {}",
                    if *stderr { "eprint" } else { "print" },
                    self.report(report)
                )
            }
        }
    }

    fn report(&self, report: &Report) -> String {
        format!(
            "{:?} [{}]",
            self.module[report.message],
            self.values(&report.words)
        )
    }

    fn local(&self, local: LocalId) -> String {
        format!("{}%{}", self.locals[local.0 as usize].name, local.0)
    }

    fn function(&self, function: FunctionId) -> String {
        format!("{}@{}", self.module[function].name, function.0)
    }

    fn global(&self, global: GlobalId) -> String {
        format!("{}${}", self.module[global].name, global.0)
    }

    fn place(&self, place: &Place) -> String {
        let base = |base: &Place| match base.kind {
            PlaceKind::Deref(_) => format!("({})", self.place(base)),
            _ => self.place(base),
        };
        match &place.kind {
            PlaceKind::Local(local) => self.local(*local),
            PlaceKind::Global(global) => self.global(*global),
            PlaceKind::Deref(pointer) => format!("*{}", self.operand(pointer)),
            PlaceKind::Field {
                base: whole,
                variant,
                field,
            } => {
                let ty = &self.module[whole.ty];
                let name = &ty.fields(*variant)[*field as usize].name;
                match &ty.kind {
                    TypeKind::Enum { variants, .. } => format!(
                        "{}.{}.{name}",
                        base(whole),
                        variants[*variant as usize].name
                    ),
                    _ => format!("{}.{name}", base(whole)),
                }
            }
            PlaceKind::Element(array, index) => format!("{}[{}]", base(array), self.value(index)),
        }
    }

    fn values(&self, values: &[Expr]) -> String {
        list(values, |value| self.value(value))
    }

    fn operand(&self, value: &Expr) -> String {
        match value.kind {
            ExprKind::Binary(..) | ExprKind::Cast(_) | ExprKind::Offset(..) => {
                format!("({})", self.value(value))
            }
            _ => self.value(value),
        }
    }

    fn value(&self, value: &Expr) -> String {
        let ty = &self.module[value.ty];
        match &value.kind {
            ExprKind::Constant(bits) => match ty.scalar() {
                Some(Scalar::Bool) => Scalar::Bool.show(*bits),
                Some(scalar) => format!("{}_{}", scalar.show(*bits), scalar.name()),
                None => format!("{bits:#x}"),
            },
            ExprKind::Builtin(builtin) => format!("{builtin:?}"),
            ExprKind::Load(place, _) => self.place(place),
            ExprKind::Tag(place, _) => format!("tag({})", self.place(place)),
            ExprKind::AddressOf(place) => format!("&{}", self.place(place)),
            ExprKind::Offset(pointer, count) => {
                format!("{} + {}", self.operand(pointer), self.operand(count))
            }
            ExprKind::Unary(UnaryOp::Negate, operand) => format!("-{}", self.operand(operand)),
            ExprKind::Unary(UnaryOp::Not, operand) => format!("!{}", self.operand(operand)),
            ExprKind::Binary(operator, left, right) => {
                format!(
                    "{} {} {}",
                    self.operand(left),
                    operator.symbol(),
                    self.operand(right)
                )
            }
            ExprKind::MustNotOverflow(operation, _) => format!("exact({})", self.value(operation)),
            ExprKind::Cast(operand) => format!("{} as {}", self.operand(operand), ty.name),
            ExprKind::Reinterpret(operand) => {
                format!("reinterpret<{}>({})", ty.name, self.value(operand))
            }
            ExprKind::Math(operator, operands) => {
                format!("{}({})", operator.info().name, self.values(operands))
            }
            ExprKind::Aggregate { variant, parts } => match &ty.kind {
                TypeKind::Array(..) => format!("[{}]", self.values(parts)),
                TypeKind::Enum { variants, .. } => format!(
                    "{}({})",
                    variants[*variant as usize].name,
                    self.values(parts)
                ),
                _ => format!("{{{}}}", self.values(parts)),
            },
            ExprKind::Repeat(element) => format!("[{}; _]", self.value(element)),
        }
    }
}
