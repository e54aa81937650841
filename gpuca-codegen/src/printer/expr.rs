//! Expressions and places.

use gpuca_ir::{
    BinaryOp, Builtin, Expr, ExprKind, Place, PlaceKind, Scalar, Storage, TypeId, TypeKind, walk,
};

use super::{
    Helper, Unit, arithmetic,
    code::{Code, comma_separated},
};

/// Prints expressions whose type is not of size zero.
#[derive(Clone, Copy)]
pub struct Expressions<'a> {
    pub unit: &'a Unit<'a>,
    pub locals: &'a [String],
    /// It initialises a global, and so may call nothing.
    pub is_constant: bool,
}

impl Expressions<'_> {
    pub fn value(self, expr: &Expr) -> Code {
        match &expr.kind {
            ExprKind::Constant(bits) => match self.unit.module[expr.ty].scalar() {
                Some(scalar) => arithmetic::literal(scalar, *bits),
                None => self.pointer_cast(expr.ty, arithmetic::literal(Scalar::U64, *bits)),
            },
            ExprKind::Builtin(builtin) => self.builtin(*builtin),
            ExprKind::Load(place, _) if self.is_wide(place) => self
                .unit
                .dialect
                .helper(Helper::LoadWide, vec![self.address(place)]),
            ExprKind::Load(place, _) => self.place(place),
            ExprKind::Tag(place, _) => self.member(place, "tag"),
            ExprKind::AddressOf(place) => self.address(place),
            ExprKind::Offset(pointer, count) => match self.unit.module[expr.ty].kind {
                TypeKind::Pointer(target) if self.unit.is_empty(target) => self.value(pointer),
                _ => self.value(pointer).infix("+", self.value(count)),
            },
            ExprKind::Unary(operator, operand) => arithmetic::unary(
                self.unit.dialect,
                *operator,
                self.scalar(operand),
                self.value(operand),
            ),
            ExprKind::Binary(operator, left, right) => self.binary(*operator, left, right),
            ExprKind::MustNotOverflow(operation, _) => match &operation.kind {
                // It is proved, and C++ then lets the compiler rely on it.
                ExprKind::Binary(operator, left, right) if self.scalar(expr) == Scalar::I32 => {
                    self.value(left).infix(operator.symbol(), self.value(right))
                }
                _ => self.value(operation),
            },
            ExprKind::Cast(operand) => self.cast(expr.ty, operand),
            ExprKind::Reinterpret(operand)
                if self.unit.dialect.hides_values_of(self.scalar(expr)) =>
            {
                self.cast(expr.ty, operand)
            }
            ExprKind::Reinterpret(operand) => {
                arithmetic::reinterpret(self.scalar(expr), self.value(operand))
            }
            ExprKind::Math(operator, operands) => {
                let values = operands.iter().map(|operand| self.value(operand));
                arithmetic::math(
                    self.unit.dialect,
                    *operator,
                    self.scalar(&operands[0]),
                    values.collect(),
                )
            }
            ExprKind::Aggregate { variant, parts } => self.aggregate(expr.ty, *variant, parts),
            ExprKind::Repeat(element) => self.repeat(expr.ty, element),
        }
    }

    /// An assignment, without its semicolon.
    pub fn assignment(self, place: &Place, value: &Expr) -> String {
        if self.is_wide(place) {
            let arguments = [self.address(place), self.value(value)];
            return self
                .unit
                .dialect
                .helper(Helper::StoreWide, arguments.into())
                .to_string();
        }
        format!("{} = {}", self.place(place), self.value(value))
    }

    /// Whether the place is in memory, and its type asks to be one access.
    fn is_wide(self, place: &Place) -> bool {
        let ty = &self.unit.module[place.ty];
        let is_over_aligned = matches!(&ty.kind, TypeKind::Struct(fields)
            if fields.iter().all(|field| self.unit.module[field.ty].align < ty.align));
        (ty.size == ty.align && (ty.size == 16 || (is_over_aligned && (2..16).contains(&ty.size))))
            && walk::root_local(place).is_none()
    }

    pub fn place(self, place: &Place) -> Code {
        match &place.kind {
            PlaceKind::Local(local) => Code::tight(&self.locals[local.0 as usize]),
            PlaceKind::Global(global) => Code::tight(self.unit.globals.place(*global)),
            PlaceKind::Deref(pointer) => match &pointer.kind {
                ExprKind::Offset(start, index) => self
                    .value(start)
                    .suffixed(&format!("[{}]", self.value(index))),
                _ => self.value(pointer).prefixed("*"),
            },
            PlaceKind::Field {
                base,
                variant,
                field,
            } => {
                let name = self.unit.types.field(base.ty, *variant, *field as usize);
                match self.unit.types.union_member(base.ty, *variant) {
                    Some(holder) => self.member(base, &format!("{holder}.{name}")),
                    None => self.member(base, name),
                }
            }
            // Unreachable: the bounds check on an empty array always fails.
            PlaceKind::Element(array, _) if self.unit.is_empty(array.ty) => {
                let pointer = format!("({}*)", self.unit.types.name(place.ty));
                self.address(array).prefixed(&pointer).prefixed("*")
            }
            PlaceKind::Element(array, index) => {
                self.member(array, &format!("at[{}]", self.value(index)))
            }
        }
    }

    /// The opposite of a `bool`.
    pub fn negated(self, condition: &Expr) -> Code {
        let opposite = |operator| match operator {
            BinaryOp::Equal => Some(BinaryOp::NotEqual),
            BinaryOp::NotEqual => Some(BinaryOp::Equal),
            BinaryOp::Less => Some(BinaryOp::GreaterEqual),
            BinaryOp::LessEqual => Some(BinaryOp::Greater),
            BinaryOp::Greater => Some(BinaryOp::LessEqual),
            BinaryOp::GreaterEqual => Some(BinaryOp::Less),
            _ => None,
        };
        match &condition.kind {
            ExprKind::Unary(_, operand) => self.value(operand),
            // With a NaN, a comparison and its opposite are both false.
            ExprKind::Binary(operator, left, right)
                if let Some(opposite) = opposite(*operator)
                    && !(self.unit.module[left.ty].scalar()).is_some_and(Scalar::is_float) =>
            {
                self.binary(opposite, left, right)
            }
            _ => self.value(condition).prefixed("!"),
        }
    }

    fn member(self, base: &Place, name: &str) -> Code {
        match &base.kind {
            PlaceKind::Deref(pointer) if !matches!(pointer.kind, ExprKind::Offset(..)) => {
                self.value(pointer).suffixed(&format!("->{name}"))
            }
            _ => self.place(base).suffixed(&format!(".{name}")),
        }
    }

    fn address(self, place: &Place) -> Code {
        let module = self.unit.module;
        if let PlaceKind::Deref(pointer) = &place.kind {
            return self.value(pointer);
        }
        if !self.unit.is_empty(place.ty) {
            let address = self.place(place).prefixed("&");
            return match &walk::root(place).kind {
                PlaceKind::Global(global)
                    if matches!(module[*global].storage, Storage::Constant(_)) =>
                {
                    address.prefixed(&format!("({}*)", self.unit.types.name(place.ty)))
                }
                _ => address,
            };
        }
        // C++ has no objects of size zero, so there is nothing to take the address of.
        let address = match &place.kind {
            PlaceKind::Global(global)
                if matches!(module[*global].storage, Storage::DynamicShared) =>
            {
                self.place(place)
            }
            PlaceKind::Field {
                base,
                variant,
                field,
            } => {
                let offset = module[base.ty].fields(*variant)[*field as usize].offset;
                let bytes = self.address(base).prefixed("(u8*)");
                bytes.infix("+", Code::tight(offset.to_string()))
            }
            PlaceKind::Element(array, _) => self.address(array),
            _ if self.is_constant => Code::tight("nullptr"),
            _ => arithmetic::literal(Scalar::U64, module[place.ty].align),
        };
        address.prefixed("(void*)")
    }

    fn builtin(self, builtin: Builtin) -> Code {
        let threads = |axis: u8| self.unit.threads[axis as usize];
        match builtin {
            Builtin::ThreadIndex(axis) if threads(axis) == 1 => arithmetic::literal(Scalar::U32, 0),
            Builtin::BlockSize(axis) => arithmetic::literal(Scalar::U32, threads(axis).into()),
            _ => self.unit.dialect.builtin(builtin),
        }
    }

    fn binary(self, operator: BinaryOp, left: &Expr, right: &Expr) -> Code {
        let Some(scalar) = self.unit.module[left.ty].scalar() else {
            return (self.value(left)).infix(operator.symbol(), self.value(right));
        };
        let mut second = self.value(right);
        if let Some(function) = self.unit.dialect.operator_workaround(operator, scalar)
            && !matches!(right.kind, ExprKind::Constant(_))
        {
            return Code::call(function, [self.value(left), second]);
        }
        if matches!(operator, BinaryOp::ShiftLeft | BinaryOp::ShiftRight) {
            let constant = match right.kind {
                ExprKind::Constant(bits) => Some(bits),
                _ => None,
            };
            second = arithmetic::shift_count(scalar, second, constant);
        }
        arithmetic::binary(
            self.unit.dialect,
            operator,
            scalar,
            self.value(left),
            second,
        )
    }

    fn cast(self, to: TypeId, operand: &Expr) -> Code {
        let value = self.value(operand);
        let module = self.unit.module;
        match (module[operand.ty].scalar(), module[to].scalar()) {
            _ if self.unit.types.name(to) == self.unit.types.name(operand.ty) => value,
            (_, None) => self.pointer_cast(to, value),
            (Some(from), Some(to)) if from.is_float() && !to.is_float() => {
                self.unit.dialect.helper(Helper::Saturate(to), vec![value])
            }
            (_, Some(to)) => self.unit.dialect.convert(to, value),
        }
    }

    fn pointer_cast(self, to: TypeId, value: Code) -> Code {
        value.prefixed(&format!("({})", self.unit.types.name(to)))
    }

    fn aggregate(self, ty: TypeId, variant: u32, parts: &[Expr]) -> Code {
        let types = &self.unit.types;
        let definition = &self.unit.module[ty];
        if let TypeKind::Array(..) = definition.kind {
            return self.array(ty, parts.iter());
        }
        if let Some(constructor) = types.constructor(ty, variant)
            && !self.is_constant
        {
            let parts = parts.iter().filter(|part| !self.unit.is_empty(part.ty));
            return Code::call(&constructor, parts.map(|part| self.value(part)));
        }
        // Designators go in the order of the members, and those left out are zero.
        let fields = definition.fields(variant);
        let mut order: Vec<_> = (0..parts.len())
            .filter(|&index| !self.unit.is_empty(parts[index].ty))
            .collect();
        order.sort_by_key(|&index| fields[index].offset);
        let tag = match &definition.kind {
            TypeKind::Enum { tag, variants } => {
                let discriminant = variants[variant as usize].discriminant;
                Some(format!(
                    ".tag = {}",
                    arithmetic::literal(*tag, discriminant)
                ))
            }
            _ => None,
        };
        let members = order.into_iter().map(|index| {
            let name = types.field(ty, variant, index);
            format!(".{name} = {}", self.value(&parts[index]))
        });
        let mut members = comma_separated(tag.into_iter().chain(members));
        if let Some(holder) = types.union_member(ty, variant) {
            members = format!(".{holder} = {{{members}}}");
        }
        Code::tight(format!("{}{{{members}}}", types.name(ty)))
    }

    fn array<'e>(self, ty: TypeId, elements: impl Iterator<Item = &'e Expr>) -> Code {
        let elements = comma_separated(elements.map(|element| self.value(element)));
        Code::tight(format!("{}{{{{{elements}}}}}", self.unit.types.name(ty)))
    }

    fn repeat(self, ty: TypeId, element: &Expr) -> Code {
        let len = self.unit.module[ty].size / self.unit.module[element.ty].size;
        if matches!(element.kind, ExprKind::Constant(0)) {
            Code::tight(format!("{}{{}}", self.unit.types.name(ty)))
        } else if self.is_constant {
            self.array(ty, std::iter::repeat_n(element, len as usize))
        } else {
            self.unit
                .dialect
                .helper(Helper::Repeat(len), vec![self.value(element)])
        }
    }

    fn scalar(self, expr: &Expr) -> Scalar {
        let scalar = self.unit.module[expr.ty].scalar();
        scalar.expect("the IR does arithmetic on scalars only")
    }
}
