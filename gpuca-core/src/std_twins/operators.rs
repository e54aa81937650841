//! The twins of the operators' traits, and how an operator's slot learns what to call.

use super::host::{HostIndex, HostIndexMut};
use crate::describe::{
    Builtin, Fact, Knows, Typed, callee,
    shadow::{Slot, diverge},
};
use gpuca_macros::gpuca_fn;
use std::{marker::PhantomData, ops};

/// A number or a `bool`, or a reference to one: the lowering has their operators.
pub trait Primitive: Typed {}

macro_rules! primitives {
    ($($ty:ty)*) => {$(
        impl Primitive for $ty {}
        impl Primitive for &$ty {}
    )*};
}
primitives!(bool u8 u16 u32 u64 usize i8 i16 i32 i64 isize f32 f64);

/// Knows the impl of the operator `O` between `L` and `R`.
pub struct Implemented<O, L: ?Sized, R: ?Sized>(PhantomData<O>, PhantomData<L>, PhantomData<R>);

/// Knows `K`, and carries the right operand's type from one side of an operator to the other.
/// `K` comes from the impl, so that a type error leaves it open and is reported only once.
pub struct Operation<K, R: ?Sized>(PhantomData<K>, PhantomData<R>);

impl<K: Knows, R: ?Sized> Knows for Operation<K, R> {
    const FACT: Fact = K::FACT;
}

macro_rules! operators {
    (
        binary { $($binary:ident $method:ident $describe:ident, $update:ident $assign:ident $describe_assign:ident, $sign:literal;)* }
        unary { $($unary:ident $unary_method:ident $describe_unary:ident, $unary_sign:literal;)* }
    ) => {
        /// One type for each operator's trait.
        pub mod operator {
            $(pub struct $binary; pub struct $update;)*
            $(pub struct $unary;)*
            pub struct PartialEq;
            pub struct PartialOrd;
            pub struct Index;
            pub struct IndexMut;
        }

        pub mod traits {
            use super::*;
            pub use super::{Index, IndexMut};
            $(
                #[gpuca_fn(twin)]
                #[diagnostic::on_unimplemented(message = $sign, note = "the operator's `impl` needs `#[gpuca_fn]`")]
                pub trait $binary<R = Self>: ops::$binary<R, Output: Typed> + Typed + Sized {
                    type Known: Knows;
                    fn $method(self, right: R) -> Self::Output;
                }

                #[gpuca_fn(twin)]
                #[diagnostic::on_unimplemented(message = $sign, note = "the assigning operator's `impl` needs `#[gpuca_fn]`")]
                pub trait $update<R = Self>: ops::$update<R> + Typed {
                    type Known: Knows;
                    fn $assign(&mut self, right: R);
                }
            )*
            $(
                #[gpuca_fn(twin)]
                #[diagnostic::on_unimplemented(message = $unary_sign, note = "the operator's `impl` needs `#[gpuca_fn]`")]
                pub trait $unary: ops::$unary<Output: Typed> + Typed + Sized {
                    type Known: Knows;
                    fn $unary_method(self) -> Self::Output;
                }
            )*
        }

        /// std's operators, under names for which the macro adds no twin to a bound.
        mod host {
            use std::ops;
            $(
                pub mod $method {
                    pub use super::ops::{$binary as Host, $update as HostAssign};
                }
            )*
            $(
                pub mod $unary_method {
                    pub use super::ops::$unary as Host;
                }
            )*
        }

        $(
            #[gpuca_fn(twin)]
            impl<L: Primitive + host::$method::Host<R, Output: Typed>, R: Primitive> $binary<R> for L {
                type Known = Builtin;
                fn $method(self, right: R) -> Self::Output { intrinsic!() }
            }

            #[gpuca_fn(twin)]
            impl<L: Primitive + host::$method::HostAssign<R>, R: Primitive> $update<R> for L {
                type Known = Builtin;
                fn $assign(&mut self, right: R) { intrinsic!() }
            }

            impl<L: traits::$binary<R>, R: Typed> Knows for Implemented<operator::$binary, L, R> {
                const FACT: Fact = Fact::Calls(&[|| callee(L::$describe)]);
            }

            impl<L: traits::$update<R>, R: Typed> Knows for Implemented<operator::$update, L, R> {
                const FACT: Fact = Fact::Calls(&[|| callee(L::$describe_assign)]);
            }
        )*
        $(
            #[gpuca_fn(twin)]
            impl<T: Primitive + host::$unary_method::Host<Output: Typed>> $unary for T {
                type Known = Builtin;
                fn $unary_method(self) -> Self::Output { intrinsic!() }
            }

            impl<T: traits::$unary> Knows for Implemented<operator::$unary, T, T> {
                const FACT: Fact = Fact::Calls(&[|| callee(T::$describe_unary)]);
            }
        )*

        /// What a shadow passes the operands through.
        pub mod slots {
            use super::{*, super::comparisons::{PartialEq, PartialOrd}};
            $(
                pub fn $method<L: traits::$binary<R>, R>(_: Slot<Operation<L::Known, R>>, _: L) -> L { diverge() }
                pub fn $assign<L: traits::$update<R>, R>(_: Slot<Operation<L::Known, R>>, _: &L) -> &L { diverge() }
            )*
            $(pub fn $unary_method<T: traits::$unary>(_: Slot<T::Known>, _: T) -> T { diverge() })*

            pub fn right<K, R>(_: Slot<Operation<K, R>>, _: R) -> R { diverge() }
            pub fn right_ref<K, R: ?Sized>(_: Slot<Operation<K, R>>, _: &R) -> &R { diverge() }

            pub fn eq<L: PartialEq<R> + ?Sized, R: ?Sized>(_: Slot<Operation<L::Known, R>>, _: &L) -> &L { diverge() }
            pub fn lt<L: PartialOrd<R> + ?Sized, R: ?Sized>(_: Slot<Operation<<L as PartialOrd<R>>::Known, R>>, _: &L) -> &L { diverge() }
            pub use {eq as ne, lt as le, lt as gt, lt as ge};
        }
    };
}

operators! {
    binary {
        Add add add__describe, AddAssign add_assign add_assign__describe, "a kernel cannot compute `{Self} + {R}`";
        Sub sub sub__describe, SubAssign sub_assign sub_assign__describe, "a kernel cannot compute `{Self} - {R}`";
        Mul mul mul__describe, MulAssign mul_assign mul_assign__describe, "a kernel cannot compute `{Self} * {R}`";
        Div div div__describe, DivAssign div_assign div_assign__describe, "a kernel cannot compute `{Self} / {R}`";
        Rem rem rem__describe, RemAssign rem_assign rem_assign__describe, "a kernel cannot compute `{Self} % {R}`";
        BitAnd bitand bitand__describe, BitAndAssign bitand_assign bitand_assign__describe, "a kernel cannot compute `{Self} & {R}`";
        BitOr bitor bitor__describe, BitOrAssign bitor_assign bitor_assign__describe, "a kernel cannot compute `{Self} | {R}`";
        BitXor bitxor bitxor__describe, BitXorAssign bitxor_assign bitxor_assign__describe, "a kernel cannot compute `{Self} ^ {R}`";
        Shl shl shl__describe, ShlAssign shl_assign shl_assign__describe, "a kernel cannot compute `{Self} << {R}`";
        Shr shr shr__describe, ShrAssign shr_assign shr_assign__describe, "a kernel cannot compute `{Self} >> {R}`";
    }
    unary {
        Neg neg neg__describe, "a kernel cannot compute `-{Self}`";
        Not not not__describe, "a kernel cannot compute `!{Self}`";
    }
}

macro_rules! indexing {
    ($($twin:ident $host:ident $describe:ident, $lookup:ident $probe:ident, $this:ty;)*) => {$(
        #[allow(non_snake_case)]
        pub trait $twin<I>: ops::$twin<I> + Typed {
            type Known: Knows;

            fn $describe(_: PhantomData<($this, I)>) -> crate::describe::Function {
                unreachable!("the lowering indexes arrays and slices itself")
            }
        }

        impl<T: Typed, I> $twin<I> for [T] where Self: $host<I> {
            type Known = Builtin;
        }

        impl<T: Typed, I, const N: usize> $twin<I> for [T; N] where Self: $host<I> {
            type Known = Builtin;
        }

        impl<L: $twin<I>, I> Knows for Implemented<operator::$twin, L, I> {
            const FACT: Fact = Fact::Calls(&[|| callee(L::$describe)]);
        }

        /// A method, so that the shadow dereferences the base as indexing does.
        #[allow(non_snake_case)]
        pub trait $lookup<I>: $twin<I> {
            fn $probe(&self, _: Slot<Operation<<Self as $twin<I>>::Known, I>>) -> &Self {
                diverge()
            }
        }

        impl<L: $twin<I> + ?Sized, I> $lookup<I> for L {}
    )*};
}

indexing! {
    Index HostIndex index__describe, Indexed index__needs_gpuca_fn, &Self;
    IndexMut HostIndexMut index_mut__describe, IndexedMut index_mut__needs_gpuca_fn, &mut Self;
}
