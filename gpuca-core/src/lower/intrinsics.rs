//! The functions whose body is `intrinsic!(…)`. Each is lowered in place of its call.

use super::{
    Flow, builder::Builder, effects, internal, operators::binary_operator, places::Target,
    types::Flavor,
};
use crate::{describe::Intrinsic, intrinsics::ordering};
use gpuca_ir::*;
use gpuca_outline::Operator;

fn exactly<const N: usize>(arguments: Vec<Expr>) -> Flow<[Expr; N]> {
    arguments
        .try_into()
        .map_err(|_| internal("an intrinsic with the wrong number of arguments"))
}

fn one(arguments: Vec<Expr>) -> Flow<Expr> {
    exactly(arguments).map(|[only]| only)
}

fn known(value: &Expr) -> Flow<u64> {
    match value.kind {
        ExprKind::Constant(bits) => Ok(bits),
        _ => Err(super::Stop::Error(
            "this argument must be a constant".into(),
        )),
    }
}

impl Builder<'_> {
    pub fn intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        mut arguments: Vec<Expr>,
        ty: TypeId,
    ) -> Flow<Expr> {
        let value = |kind| Ok(Expr { kind, ty });
        match intrinsic {
            Intrinsic::Value(builtin) => value(ExprKind::Builtin(builtin)),
            Intrinsic::Axis(builtin) => value(ExprKind::Builtin(builtin(known(&one(arguments)?)? as u8))),
            Intrinsic::Math(operator) => value(ExprKind::Math(operator, arguments)),
            Intrinsic::Sync(operation) => Ok(self.sync(operation, arguments, ty)),
            Intrinsic::Atomic(operator) => {
                let order = arguments.pop().ok_or_else(|| internal("an atomic without an ordering"))?;
                let ordering = match known(&order)? as u8 {
                    ordering::RELAXED => MemoryOrdering::Relaxed,
                    ordering::ACQUIRE => MemoryOrdering::Acquire,
                    ordering::RELEASE => MemoryOrdering::Release,
                    _ => MemoryOrdering::AcquireRelease,
                };
                Ok(self.sync(SyncOp::Atomic(operator, ordering), arguments, ty))
            }
            Intrinsic::Arithmetic(operator @ (Operator::Neg | Operator::Not)) => Ok(self.unary_arithmetic(operator, one(arguments)?)),
            Intrinsic::Arithmetic(operator) => {
                let [left, right] = exactly(arguments)?;
                self.arithmetic(operator, left, right)
            }
            Intrinsic::Update(operator) => {
                let [left, right] = exactly(arguments)?;
                let place = self.behind(&left)?;
                self.update_place(operator, place, right)
            }
            Intrinsic::Wrapping(Operator::Neg) => Ok(self.negate(one(arguments)?)),
            Intrinsic::Wrapping(operator) => {
                let [left, right] = exactly(arguments)?;
                Ok(self.binary(binary_operator(operator)?, left, right))
            }

            Intrinsic::Cast => self.cast(one(arguments)?, ty),
            Intrinsic::CheckIndex | Intrinsic::TrustIndex => {
                let [index, length] = exactly(arguments)?.map(|operand| self.reusable(operand));
                self.check_index(index, length, matches!(intrinsic, Intrinsic::TrustIndex))?;
                Ok(self.unit())
            }
            Intrinsic::CheckShortSort => self.check_short_sort(one(arguments)?),
            Intrinsic::Discriminant => self.ordered_discriminant(&one(arguments)?, ty),
            Intrinsic::Duplicate => self.behind(&one(arguments)?).map(|place| self.load(place)),
            Intrinsic::DynamicShared => self.dynamic_shared(ty),
            Intrinsic::FastMath => Ok(self.constant(Scalar::Bool, self.lowering.fast_math.into())),
            Intrinsic::HasEffects => self.has_effects(&one(arguments)?),
            Intrinsic::Offset => {
                let ([pointer, count], word) = (exactly(arguments)?, self.lowering.types.scalar(Scalar::U64));
                self.cast(count, word).map(|count| self.offset(pointer, count))
            }
            Intrinsic::RefuseFill => Err(super::Stop::Error(
                "`fill` would call a `clone` that does not copy, on a `Copy` type: write the loop out".into(),
            )),
            Intrinsic::Reinterpret => self.reinterpret(one(arguments)?, ty),
            Intrinsic::SharedScratch => {
                let target = self.lowering.types.pointee(ty);
                let target = target.ok_or_else(|| internal("scratch memory without a pointer"))?;
                Ok(self.shared_global("scratch", target, false))
            }
            Intrinsic::Shuffle => {
                let [value, lane] = exactly(arguments)?;
                let (value, lane) = (self.spill(value), self.reusable(lane));
                self.shuffle(value, &lane)
            }
            Intrinsic::SliceAt => {
                let [start, length] = exactly(arguments)?;
                self.slice(start, length)
            }
            Intrinsic::SliceLength => Ok(self.part(one(arguments)?, 1)),
            Intrinsic::SliceStart => Ok(self.part(one(arguments)?, 0)),
            Intrinsic::Unroll => {
                self.unroll = Some(known(&one(arguments)?)? as u32);
                Ok(self.unit())
            }
            Intrinsic::Unspecified => Ok(self.unspecified(ty)),
        }
    }

    fn behind(&mut self, pointer: &Expr) -> Flow<Place> {
        match self.dereference(pointer.clone()) {
            Some(Target::Sized(place)) => Ok(place),
            _ => Err(internal("an intrinsic without its pointer")),
        }
    }

    fn has_effects(&mut self, closure: &Expr) -> Flow<Expr> {
        let Flavor::Closure(Some(function)) = self.lowering.types.flavor(closure.ty) else {
            return Err(internal("the effects of what is no closure"));
        };
        let functions = &self.lowering.module.functions;
        let found = effects::has_effects(function, functions, &self.lowering.types);
        Ok(self.constant(Scalar::Bool, found.into()))
    }

    fn ordered_discriminant(&mut self, pointer: &Expr, ty: TypeId) -> Flow<Expr> {
        let mut tag = self.behind(pointer).and_then(|place| self.tag(place))?;
        if self.scalar_of(tag.ty)? == Scalar::U64 {
            // Flipping the sign bit makes the order as an `i64` that of the `u64`.
            let sign = self.constant(Scalar::U64, 1 << 63);
            tag = self.binary(BinaryOp::Xor, tag, sign);
        }
        self.cast(tag, ty)
    }

    pub fn sync(&mut self, operation: SyncOp, operands: Vec<Expr>, ty: TypeId) -> Expr {
        let result = self.new_local(ty);
        self.emit(StmtKind::Sync {
            result,
            operation,
            operands,
        });
        self.load(Place {
            kind: PlaceKind::Local(result),
            ty,
        })
    }

    fn shared_global(&mut self, name: &str, ty: TypeId, is_dynamic: bool) -> Expr {
        let storage = if is_dynamic {
            Storage::DynamicShared
        } else {
            Storage::Shared
        };
        let global = self
            .lowering
            .shared
            .get(&(ty, is_dynamic))
            .copied()
            .unwrap_or_else(|| self.lowering.global(name, ty, storage));
        self.lowering.shared.insert((ty, is_dynamic), global);
        self.address(Place {
            kind: PlaceKind::Global(global),
            ty,
        })
    }

    fn dynamic_shared(&mut self, pointer: TypeId) -> Flow<Expr> {
        let start = self
            .lowering
            .types
            .described(crate::describe::TypeRef::of::<
                crate::intrinsics::DynamicShared,
            >())?;
        let start = self.shared_global("dynamic_shared", start, true);
        self.cast(start, pointer)
    }

    pub fn reinterpret(&mut self, value: Expr, ty: TypeId) -> Flow<Expr> {
        let (from, to) = (&self.lowering.types[value.ty], &self.lowering.types[ty]);
        let kind = match (from.scalar(), to.scalar(), &value.kind) {
            _ if value.ty == ty => return Ok(value),
            _ if from.size != to.size => {
                return Err(internal(format_args!(
                    "`{}` taken as `{}`",
                    from.name, to.name
                )));
            }
            (Some(_), Some(_), ExprKind::Constant(_)) => value.kind,
            (Some(_), Some(_), _) => ExprKind::Reinterpret(value.into()),
            _ => return self.cast(value, ty),
        };
        Ok(Expr { kind, ty })
    }

    /// The bits of a scalar, as the unsigned integer of its size.
    pub fn unsigned_bits(&mut self, value: Expr) -> Flow<Expr> {
        let scalar = self.scalar_of(value.ty)?;
        let ty = self.lowering.types.scalar(scalar.unsigned());
        if scalar.is_float() {
            self.reinterpret(value, ty)
        } else {
            self.cast(value, ty)
        }
    }
}
