//! The functions whose body is `intrinsic!()`, by name. Each is lowered in place of its call.

use super::{
    Flow, builder::Builder, effects, internal, operators::binary_operator, places::Target,
    types::Flavor,
};
use crate::intrinsics::ordering;
use gpuca_ir::*;

fn math_operator(name: &str) -> Option<MathOp> {
    macro_rules! table {
        ($($method:ident $operator:ident)*) => {
            match name {
                $(stringify!($method) => Some(MathOp::$operator),)*
                _ => None,
            }
        };
    }
    table! {
        count_ones CountOnes leading_zeros LeadingZeros trailing_zeros TrailingZeros
        reverse_bits ReverseBits multiply_high MultiplyHigh abs Abs copysign Copysign min Min max Max
        floor Floor ceil Ceil trunc Trunc round Round round_ties_even RoundTiesEven sqrt Sqrt
        mul_add MulAdd sin Sin cos Cos tan Tan asin Asin acos Acos atan Atan atan2 Atan2 sinh Sinh
        cosh Cosh tanh Tanh asinh Asinh acosh Acosh atanh Atanh exp Exp exp2 Exp2 exp_m1 ExpM1 ln Ln
        ln_1p Ln1p log2 Log2 log10 Log10 powf Powf cbrt Cbrt hypot Hypot
    }
}

fn atomic_operator(name: &str) -> Option<AtomicOp> {
    use AtomicOp::*;
    Some(match name.strip_prefix("atomic_")? {
        "load" => Load,
        "store" => Store,
        "swap" => Swap,
        "compare_exchange" => CompareExchange,
        "add" => Add,
        "min" => Min,
        "max" => Max,
        "and" => And,
        "or" => Or,
        "xor" => Xor,
        _ => return None,
    })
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
    pub fn intrinsic(&mut self, name: &str, arguments: Vec<Expr>, ty: TypeId) -> Flow<Expr> {
        let builtin = |builtin| {
            Ok(Expr {
                kind: ExprKind::Builtin(builtin),
                ty,
            })
        };
        match (name, &arguments[..]) {
            ("thread_index", [axis]) => builtin(Builtin::ThreadIndex(known(axis)? as u8)),
            ("block_size", [axis]) => builtin(Builtin::BlockSize(known(axis)? as u8)),
            ("block_index", [axis]) => builtin(Builtin::BlockIndex(known(axis)? as u8)),
            ("grid_size", [axis]) => builtin(Builtin::GridSize(known(axis)? as u8)),
            ("run_index", []) => builtin(Builtin::RunIndex),
            ("dynamic_shared_bytes", []) => builtin(Builtin::DynamicSharedBytes),
            ("dynamic_shared", []) => self.dynamic_shared(ty),
            ("shared_scratch", []) => {
                let target = self
                    .program
                    .types
                    .pointee(ty)
                    .ok_or_else(|| internal("scratch memory without a pointer"))?;
                Ok(self.shared_global("scratch", target, false))
            }
            ("unspecified", []) => Ok(self.unspecified(ty)),

            ("barrier", []) => Ok(self.sync(SyncOp::Barrier, arguments, ty)),
            ("barrier_count", [_]) => Ok(self.sync(SyncOp::BarrierCount, arguments, ty)),
            ("warp_barrier", []) => Ok(self.sync(SyncOp::WarpBarrier, arguments, ty)),
            ("ballot", [_]) => Ok(self.sync(SyncOp::Ballot, arguments, ty)),
            ("pause", []) => Ok(self.sync(SyncOp::Pause, arguments, ty)),
            ("prefetch", [_]) => Ok(self.sync(SyncOp::Prefetch, arguments, ty)),
            ("shuffle", [value, lane]) => {
                let (value, lane) = (self.spill(value.clone()), self.reusable(lane.clone()));
                self.shuffle(value, &lane)
            }
            (_, [operands @ .., order]) if let Some(operator) = atomic_operator(name) => {
                let ordering = match known(order)? as u8 {
                    ordering::RELAXED => MemoryOrdering::Relaxed,
                    ordering::ACQUIRE => MemoryOrdering::Acquire,
                    ordering::RELEASE => MemoryOrdering::Release,
                    _ => MemoryOrdering::AcquireRelease,
                };
                Ok(self.sync(SyncOp::Atomic(operator, ordering), operands.into(), ty))
            }

            ("check_index" | "trust_index", [index, length]) => {
                let (index, length) = (self.reusable(index.clone()), self.reusable(length.clone()));
                self.check_index(index, length, name == "trust_index")
                    .map(|()| self.unit())
            }
            ("unroll", [count]) => {
                self.unroll = Some(known(count)? as u32);
                Ok(self.unit())
            }
            ("slice_at", [start, length]) => self.slice(start.clone(), length.clone()),
            ("slice_start", [slice]) => Ok(self.part(slice.clone(), 0)),
            ("slice_length", [slice]) => Ok(self.part(slice.clone(), 1)),
            ("offset", [pointer, count]) => {
                let word = self.program.types.scalar(Scalar::U64);
                self.cast(count.clone(), word)
                    .map(|count| self.offset(pointer.clone(), count))
            }
            ("duplicate", [pointer]) => self.behind(pointer).map(|place| self.load(place)),
            ("discriminant", [pointer]) => self.ordered_discriminant(pointer, ty),
            ("fast_math", []) => Ok(self.constant(Scalar::Bool, self.program.fast_math.into())),
            ("check_short_sort", [length]) => self.check_short_sort(length.clone()),
            ("refuse_fill", []) => Err(super::Stop::Error(
                "`fill` would call a `clone` that does not copy, on a `Copy` type: write the loop out".into(),
            )),
            ("has_effects", [closure]) => self.has_effects(closure),
            ("cast", [value]) => self.cast(value.clone(), ty),
            ("reinterpret", [value]) => self.reinterpret(value.clone(), ty),
            _ => self.numeric_intrinsic(name, arguments, ty),
        }
    }

    fn behind(&mut self, pointer: &Expr) -> Flow<Place> {
        match self.dereference(pointer.clone()) {
            Some(Target::Sized(place)) => Ok(place),
            _ => Err(internal("an intrinsic without its pointer")),
        }
    }

    fn has_effects(&mut self, closure: &Expr) -> Flow<Expr> {
        let Flavor::Closure(Some(function)) = self.program.types.flavor(closure.ty) else {
            return Err(internal("the effects of what is no closure"));
        };
        let functions = &self.program.module.functions;
        let found = effects::has_effects(function, functions, &self.program.types);
        Ok(self.constant(Scalar::Bool, found.into()))
    }

    fn ordered_discriminant(&mut self, pointer: &Expr, ty: TypeId) -> Flow<Expr> {
        let mut tag = self.behind(pointer).and_then(|place| self.tag(place))?;
        if self.scalar_of(tag.ty)? == Scalar::U64 {
            // Keeps the upper half of its range above the lower half in an `i64`.
            let sign = self.constant(Scalar::U64, 1 << 63);
            tag = self.binary(BinaryOp::Xor, tag, sign);
        }
        self.cast(tag, ty)
    }

    fn numeric_intrinsic(&mut self, name: &str, arguments: Vec<Expr>, ty: TypeId) -> Flow<Expr> {
        match (name, &arguments[..]) {
            ("neg" | "not", [operand]) => Ok(self.unary_arithmetic(name, operand.clone())),
            ("wrapping_neg", [operand]) => Ok(self.negate(operand.clone())),
            (_, [left, right])
                if let Some(operator) =
                    name.strip_prefix("wrapping_").and_then(binary_operator) =>
            {
                Ok(self.binary(operator, left.clone(), right.clone()))
            }
            (_, [left, right]) if name.ends_with("_assign") => self
                .behind(left)
                .and_then(|place| self.update_place(name, place, right.clone())),
            (_, [left, right]) if binary_operator(name).is_some() => {
                self.arithmetic(name, left.clone(), right.clone())
            }
            _ if let Some(operator) = math_operator(name) => Ok(Expr {
                kind: ExprKind::Math(operator, arguments),
                ty,
            }),
            _ => Err(internal(format_args!("the unknown intrinsic `{name}`"))),
        }
    }

    fn sync(&mut self, operation: SyncOp, operands: Vec<Expr>, ty: TypeId) -> Expr {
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
            .program
            .shared
            .get(&(ty, is_dynamic))
            .copied()
            .unwrap_or_else(|| self.program.global(name, ty, storage));
        self.program.shared.insert((ty, is_dynamic), global);
        self.address(Place {
            kind: PlaceKind::Global(global),
            ty,
        })
    }

    fn dynamic_shared(&mut self, pointer: TypeId) -> Flow<Expr> {
        let start = self
            .program
            .types
            .described(crate::describe::TypeRef::of::<
                crate::intrinsics::DynamicShared,
            >())?;
        let start = self.shared_global("dynamic_shared", start, true);
        self.cast(start, pointer)
    }

    fn reinterpret(&mut self, value: Expr, ty: TypeId) -> Flow<Expr> {
        let (from, to) = (&self.program.types[value.ty], &self.program.types[ty]);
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
        let ty = self.program.types.scalar(scalar.unsigned());
        if scalar.is_float() {
            self.reinterpret(value, ty)
        } else {
            self.cast(value, ty)
        }
    }

    fn shuffle(&mut self, place: Place, lane: &Expr) -> Flow<Expr> {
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
                let fields = self.program.types[ty].fields(0).iter();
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
        let (ty, word) = (value.ty, self.program.types.scalar(Scalar::U32));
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
