//! The typing rules of expressions and places.

use super::{Result, find, require};
use crate::*;

/// What an expression can name.
#[derive(Clone, Copy)]
pub struct Typing<'a> {
    pub module: &'a Module,
    pub locals: &'a [Local],
    pub globals: &'a [Global],
}

impl<'a> Typing<'a> {
    pub fn ty(self, ty: TypeId) -> Result<&'a Type> {
        find(&self.module.types, ty.0, "type")
    }

    pub fn local(self, local: LocalId) -> Result<TypeId> {
        Ok(find(self.locals, local.0, "local")?.ty)
    }

    pub fn location(self, location: LocationId) -> Result {
        find(&self.module.locations, location.0, "location").map(drop)
    }

    /// Types with the same structure are interchangeable, as `u32` and `char` are.
    pub fn same(self, found: TypeId, expected: TypeId) -> Result {
        let (one, other) = (self.ty(found)?, self.ty(expected)?);
        match (&one.kind, &other.kind) {
            _ if found == expected => Ok(()),
            (TypeKind::Scalar(one), TypeKind::Scalar(other)) if one == other => Ok(()),
            _ => Err(format!(
                "expected `{}`, but found `{}`",
                other.name, one.name
            )),
        }
    }

    pub fn value_of(self, value: &Expr, ty: TypeId) -> Result {
        self.value(value).and_then(|()| self.same(value.ty, ty))
    }

    pub fn scalar_value(self, value: &Expr, scalar: Scalar) -> Result {
        self.value(value)
            .and_then(|()| self.is_scalar(value.ty, scalar))
    }

    fn is_scalar(self, ty: TypeId, scalar: Scalar) -> Result {
        let ty = self.ty(ty)?;
        match ty.scalar() == Some(scalar) {
            true => Ok(()),
            false => Err(format!(
                "expected `{}`, but found `{}`",
                scalar.name(),
                ty.name
            )),
        }
    }

    fn scalar(self, ty: TypeId) -> Result<Scalar> {
        let ty = self.ty(ty)?;
        ty.scalar()
            .ok_or_else(|| format!("`{}` is no scalar", ty.name))
    }

    fn target(self, pointer: TypeId) -> Result<TypeId> {
        match self.ty(pointer)? {
            &Type {
                kind: TypeKind::Pointer(target),
                ..
            } => Ok(target),
            other => Err(format!("`{}` is no pointer", other.name)),
        }
    }

    fn fields(self, ty: TypeId, variant: u32) -> Result<&'a [Field]> {
        match &self.ty(ty)?.kind {
            TypeKind::Struct(fields) if variant == 0 => Ok(fields),
            TypeKind::Enum { variants, .. } => Ok(&find(variants, variant, "variant")?.fields),
            _ => Err(format!("`{}` has no variant {variant}", self.ty(ty)?.name)),
        }
    }

    fn array(self, ty: TypeId) -> Result<(TypeId, u64)> {
        match self.ty(ty)? {
            &Type {
                kind: TypeKind::Array(element, len),
                ..
            } => Ok((element, len)),
            other => Err(format!("`{}` is no array", other.name)),
        }
    }

    /// Checks the operands and the result of an intrinsic against its row of the table.
    pub fn signature(
        self,
        operands: &[Expr],
        kinds: &[Operand],
        result: (TypeId, Operand),
    ) -> Result {
        require(
            operands.len() == kinds.len(),
            "it has the wrong number of operands",
        )?;
        operands
            .iter()
            .try_for_each(|operand| self.value(operand))?;
        let types = operands
            .iter()
            .map(|operand| operand.ty)
            .zip(kinds.iter().copied());
        types.chain([result]).try_for_each(|(ty, kind)| match kind {
            Operand::Unit => require(self.ty(ty)?.size == 0, "it gives nothing"),
            Operand::Bool => self.is_scalar(ty, Scalar::Bool),
            Operand::U32 => self.is_scalar(ty, Scalar::U32),
            Operand::U64 => self.is_scalar(ty, Scalar::U64),
            Operand::Word => {
                require(
                    matches!(self.scalar(ty)?, Scalar::U32 | Scalar::U64),
                    "it takes `u32` or `u64`",
                )?;
                self.same(ty, operands[0].ty)
            }
            Operand::Float => {
                require(self.scalar(ty)?.is_float(), "it takes floats")?;
                self.same(ty, operands[0].ty)
            }
            Operand::Pointer => self.target(ty).map(drop),
            Operand::Target => {
                require(self.scalar(ty)?.size() >= 4, "it takes 32 or 64 bits")?;
                self.same(ty, self.target(operands[0].ty)?)
            }
        })
    }

    pub fn place(self, place: &Place) -> Result {
        let ty = match &place.kind {
            PlaceKind::Local(local) => self.local(*local)?,
            PlaceKind::Global(global) => find(self.globals, global.0, "global")?.ty,
            PlaceKind::Deref(pointer) => {
                self.value(pointer).and_then(|()| self.target(pointer.ty))?
            }
            PlaceKind::Field {
                base,
                variant,
                field,
            } => {
                self.place(base)?;
                find(self.fields(base.ty, *variant)?, *field, "field")?.ty
            }
            PlaceKind::Element(array, index) => {
                self.place(array)?;
                self.scalar_value(index, Scalar::U64)?;
                self.array(array.ty)?.0
            }
        };
        self.same(place.ty, ty)
    }

    pub fn value(self, value: &Expr) -> Result {
        let ty = value.ty;
        match &value.kind {
            ExprKind::Constant(bits) => match self.ty(ty)?.kind {
                TypeKind::Scalar(Scalar::Bool) => require(*bits <= 1, "a `bool` is 0 or 1"),
                TypeKind::Scalar(scalar) => require(
                    scalar.truncate(*bits) == *bits,
                    "a constant exceeds its type",
                ),
                _ => self.target(ty).map(drop),
            },
            ExprKind::Builtin(builtin) => {
                require(
                    builtin.axis().is_none_or(|axis| axis < 3),
                    "there are three axes",
                )?;
                self.is_scalar(ty, Scalar::U32)
            }
            ExprKind::Load(place, location) => self
                .place(place)
                .and(self.location(*location))
                .and(self.same(ty, place.ty)),
            ExprKind::Tag(place, location) => {
                self.place(place).and(self.location(*location))?;
                match self.ty(place.ty)?.kind {
                    TypeKind::Enum { tag, .. } => self.is_scalar(ty, tag),
                    _ => Err("only an enum has a tag".into()),
                }
            }
            ExprKind::AddressOf(place) => self
                .place(place)
                .and_then(|()| self.same(place.ty, self.target(ty)?)),
            ExprKind::Offset(pointer, count) => {
                self.target(ty)?;
                self.value_of(pointer, ty)
                    .and_then(|()| self.scalar_value(count, Scalar::U64))
            }
            ExprKind::Unary(operator, operand) => {
                let kind = self.scalar(ty)?.kind();
                let excluded = match operator {
                    UnaryOp::Negate => ScalarKind::Bool,
                    UnaryOp::Not => ScalarKind::Float,
                };
                require(kind != excluded, "the operator does not take this type")?;
                self.value_of(operand, ty)
            }
            ExprKind::Binary(operator, left, right) => self.binary(*operator, left, right, ty),
            ExprKind::MustNotOverflow(operation, location) => {
                use BinaryOp::{Add, Multiply, ShiftLeft, ShiftRight, Subtract};
                let can_overflow = matches!(
                    operation.kind,
                    ExprKind::Unary(UnaryOp::Negate, _)
                        | ExprKind::Binary(Add | Subtract | Multiply | ShiftLeft | ShiftRight, ..)
                );
                require(
                    can_overflow && self.scalar(ty)?.is_integer(),
                    "what it wraps cannot overflow",
                )?;
                self.value_of(operation, ty).and(self.location(*location))
            }
            ExprKind::Cast(operand) => {
                self.value(operand)?;
                match (&self.ty(operand.ty)?.kind, &self.ty(ty)?.kind) {
                    (TypeKind::Scalar(_), TypeKind::Scalar(_))
                    | (
                        TypeKind::Pointer(_),
                        TypeKind::Pointer(_) | TypeKind::Scalar(Scalar::U64),
                    ) => Ok(()),
                    _ => Err("there is no such cast".into()),
                }
            }
            ExprKind::Reinterpret(operand) => {
                self.value(operand)?;
                require(
                    self.scalar(operand.ty)?.size() == self.scalar(ty)?.size(),
                    "the sizes differ",
                )
            }
            ExprKind::Math(operator, operands) => {
                let info = operator.info();
                self.signature(operands, info.operands, (ty, info.result))
            }
            ExprKind::Aggregate { variant, parts } => {
                let types: Vec<_> = match self.ty(ty)?.kind {
                    TypeKind::Array(element, len) => vec![element; len as usize],
                    _ => self
                        .fields(ty, *variant)?
                        .iter()
                        .map(|field| field.ty)
                        .collect(),
                };
                require(
                    parts.len() == types.len(),
                    "it has the wrong number of parts",
                )?;
                parts
                    .iter()
                    .zip(types)
                    .try_for_each(|(part, ty)| self.value_of(part, ty))
            }
            ExprKind::Repeat(element) => self.value_of(element, self.array(ty)?.0),
        }
    }

    fn binary(self, operator: BinaryOp, left: &Expr, right: &Expr, ty: TypeId) -> Result {
        use BinaryOp::*;
        self.value(left).and_then(|()| self.value(right))?;
        let takes = |allowed: fn(Scalar) -> bool, operand: &Expr| {
            require(
                allowed(self.scalar(operand.ty)?),
                "the operator does not take this type",
            )
        };
        match operator {
            Add | Subtract | Multiply | Divide | Remainder => {
                takes(|scalar| scalar != Scalar::Bool, left)?
            }
            And | Or | Xor => takes(|scalar| !scalar.is_float(), left)?,
            ShiftLeft | ShiftRight => {
                takes(Scalar::is_integer, left).and(takes(Scalar::is_integer, right))?;
                return self.same(ty, left.ty);
            }
            Equal | NotEqual | Less | LessEqual | Greater | GreaterEqual => {
                self.scalar(left.ty)
                    .map(drop)
                    .or_else(|_| self.target(left.ty).map(drop))?;
                return self
                    .same(right.ty, left.ty)
                    .and(self.is_scalar(ty, Scalar::Bool));
            }
        }
        self.same(right.ty, left.ty).and(self.same(ty, left.ty))
    }
}
