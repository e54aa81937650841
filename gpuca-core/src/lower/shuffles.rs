//! Shuffles a value of any type, 32 bits at a time.

use super::{Flow, builder::Builder, internal};
use gpuca_ir::*;

impl Builder<'_> {
    pub fn shuffle(&mut self, place: Place, lane: &Expr) -> Flow<Expr> {
        let parts: Vec<Place> = match self.kind(place.ty).clone() {
            TypeKind::Scalar(scalar) => {
                let value = self.load(place);
                return self.shuffle_scalar(scalar, value, lane);
            }
            TypeKind::Struct(fields) => (0..fields.len() as u32)
                .map(|field| self.field(place.clone(), 0, field))
                .collect(),
            TypeKind::Array(ty, length) => {
                let element = |index| Place {
                    kind: PlaceKind::Element(
                        place.clone().into(),
                        self.constant(Scalar::U64, index).into(),
                    ),
                    ty,
                };
                (0..length).map(element).collect()
            }
            TypeKind::Enum { tag, variants } => {
                return self.shuffle_enum(place, tag, &variants, lane);
            }
            TypeKind::Pointer(_) => return Err(internal("a shuffle of a pointer")),
        };
        let parts = parts
            .into_iter()
            .map(|part| self.shuffle(part, lane))
            .collect::<Flow<_>>()?;
        Ok(Expr {
            kind: ExprKind::Aggregate { variant: 0, parts },
            ty: place.ty,
        })
    }

    /// Lanes may hold different variants, so each shuffles the fields of all, zeros if it has none.
    fn shuffle_enum(
        &mut self,
        place: Place,
        tag: Scalar,
        variants: &[Variant],
        lane: &Expr,
    ) -> Flow<Expr> {
        let own_tag = self.tag(place.clone())?;
        let other_tag = self.shuffle_scalar(tag, own_tag.clone(), lane)?;
        let result = self.zeroed(place.ty)?;
        for (
            variant,
            Variant {
                discriminant,
                fields,
                ..
            },
        ) in (0..).zip(variants)
        {
            let discriminant = self.constant(tag, *discriminant);
            let mut parts = Vec::new();
            for (field, Field { ty, .. }) in (0..).zip(fields) {
                let sent = self.zeroed(*ty)?;
                let held = self.binary(BinaryOp::Equal, own_tag.clone(), discriminant.clone());
                self.when(held, |this| {
                    let field = this.field(place.clone(), variant, field);
                    let value = this.load(field);
                    this.assign(sent.clone(), value);
                    Ok(())
                })?;
                parts.push(self.shuffle(sent, lane)?);
            }
            let received = self.binary(BinaryOp::Equal, other_tag.clone(), discriminant);
            self.when(received, |this| {
                let kind = ExprKind::Aggregate { variant, parts };
                this.assign(result.clone(), Expr { kind, ty: place.ty });
                Ok(())
            })?;
        }
        Ok(self.load(result))
    }

    /// A new local with zeros in all its numbers, and the first variant in all its enums.
    fn zeroed(&mut self, ty: TypeId) -> Flow<Place> {
        let zero = self.zero(ty)?;
        Ok(self.copy(zero))
    }

    fn zero(&self, ty: TypeId) -> Flow<Expr> {
        let kind = match self.kind(ty) {
            TypeKind::Scalar(_) => ExprKind::Constant(0),
            TypeKind::Array(element, _) => ExprKind::Repeat(self.zero(*element)?.into()),
            TypeKind::Struct(_) | TypeKind::Enum { .. } => {
                let fields = self.lowering.types[ty].fields(0).iter();
                let parts = fields
                    .map(|field| self.zero(field.ty))
                    .collect::<Flow<_>>()?;
                ExprKind::Aggregate { variant: 0, parts }
            }
            TypeKind::Pointer(_) => return Err(internal("a shuffle of a pointer")),
        };
        Ok(Expr { kind, ty })
    }

    fn shuffle_scalar(&mut self, scalar: Scalar, value: Expr, lane: &Expr) -> Flow<Expr> {
        let (ty, word) = (value.ty, self.lowering.types.scalar(Scalar::U32));
        let bits = self.unsigned_bits(value)?;
        let mut result = Expr {
            kind: ExprKind::Constant(0),
            ty: bits.ty,
        };
        for shift in (0..8 * scalar.size()).step_by(32) {
            let count = self.constant(Scalar::U32, shift);
            let part = if shift == 0 {
                bits.clone()
            } else {
                self.binary(BinaryOp::ShiftRight, bits.clone(), count.clone())
            };
            let operands = vec![self.cast(part, word)?, lane.clone()];
            let part = self.sync(SyncOp::Shuffle, operands, word);
            let part = self.cast(part, bits.ty)?;
            result = if shift == 0 {
                part
            } else {
                let high = self.binary(BinaryOp::ShiftLeft, part, count);
                self.binary(BinaryOp::Or, result, high)
            };
        }
        match scalar {
            Scalar::Bool => {
                let zero = Expr {
                    kind: ExprKind::Constant(0),
                    ty: result.ty,
                };
                Ok(self.binary(BinaryOp::NotEqual, result, zero))
            }
            Scalar::F32 | Scalar::F64 => self.reinterpret(result, ty),
            _ => self.cast(result, ty),
        }
    }
}
