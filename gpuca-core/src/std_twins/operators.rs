//! The twins of the operators' traits, and the facts that say what an operator calls.

use super::host::{HostIndex, HostIndexMut};
use crate::describe::{
    Builtin, Fact, Knows, Typed, callee,
    slots::{Slot, diverge},
};
use gpuca_macros::gpuca_fn;
use std::{marker::PhantomData, ops};

/// A number or a `bool`, or a reference to one. Their operators are built into the lowering.
pub trait Primitive: Typed {}

macro_rules! primitives {
    ($($ty:ty)*) => {$(
        impl Primitive for $ty {}
        impl Primitive for &$ty {}
    )*};
}
primitives!(bool u8 u16 u32 u64 usize i8 i16 i32 i64 isize f32 f64);

/// Carries the impl of the operator `O` between `L` and `R`.
pub struct Implemented<O, L: ?Sized, R: ?Sized>(PhantomData<O>, PhantomData<L>, PhantomData<R>);

/// Carries what the operator `O` calls between `L` and `R`, which is nothing between numbers.
pub struct Operation<O, L: ?Sized, R: ?Sized>(PhantomData<O>, PhantomData<L>, PhantomData<R>);

macro_rules! operations {
    ($($twin:ident)*) => {$(
        impl<L: super::$twin<R> + ?Sized, R> Knows for Operation<operator::$twin, L, R> {
            const FACT: Fact = <L as super::$twin<R>>::Known::FACT;
        }
    )*};
}
operations!(Index IndexMut);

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

        /// The operators' probes. A shadow has them in scope only if the author has the operator.
        pub mod probes {
            pub use super::traits::{$($binary as _, $update as _,)* $($unary as _),*};
        }

        /// std's operators, under names for which the macro adds no twin to a bound.
        pub(super) mod host {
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
            #[diagnostic::do_not_recommend]
            impl<L: Primitive + host::$method::Host<R, Output: Typed>, R: Primitive> $binary<R> for L {
                type Known = Builtin;
                fn $method(self, right: R) -> Self::Output { intrinsic!(Arithmetic(Operator::$binary)) }
            }

            #[gpuca_fn(twin)]
            #[diagnostic::do_not_recommend]
            impl<L: Primitive + host::$method::HostAssign<R>, R: Primitive> $update<R> for L {
                type Known = Builtin;
                fn $assign(&mut self, right: R) { intrinsic!(Update(Operator::$binary)) }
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
            #[diagnostic::do_not_recommend]
            impl<T: Primitive + host::$unary_method::Host<Output: Typed>> $unary for T {
                type Known = Builtin;
                fn $unary_method(self) -> Self::Output { intrinsic!(Arithmetic(Operator::$unary)) }
            }

            impl<T: traits::$unary> Knows for Operation<operator::$unary, T, T> {
                const FACT: Fact = T::Known::FACT;
            }

            impl<T: traits::$unary> Knows for Implemented<operator::$unary, T, T> {
                const FACT: Fact = Fact::Calls(&[|| callee(T::$describe_unary)]);
            }
        )*

        operations!($($binary $update)*);

        /// What a shadow passes the operands through.
        pub mod slots {
            use super::*;
            $(
                pub fn $method<L, R>(_: Slot<Operation<operator::$binary, L, R>>, _: L) -> L { diverge() }
                pub fn $assign<L: ?Sized, R>(_: Slot<Operation<operator::$update, L, R>>, _: &L) -> &L { diverge() }
            )*
            $(pub fn $unary_method<T>(_: Slot<Operation<operator::$unary, T, T>>, _: T) -> T { diverge() })*

            pub fn right<O, L: ?Sized, R>(_: Slot<Operation<O, L, R>>, _: R) -> R { diverge() }
            pub fn right_ref<O, L: ?Sized, R: ?Sized>(_: Slot<Operation<O, L, R>>, _: &R) -> &R { diverge() }

            pub fn eq<L: ?Sized, R: ?Sized>(_: Slot<Operation<operator::PartialEq, L, R>>, _: &L) -> &L { diverge() }
            pub fn lt<L: ?Sized, R: ?Sized>(_: Slot<Operation<operator::PartialOrd, L, R>>, _: &L) -> &L { diverge() }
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
        #[diagnostic::on_unimplemented(
            message = "a kernel cannot index `{Self}` with `{I}`",
            note = "the `impl Index` or `impl IndexMut` needs `#[gpuca_fn]`"
        )]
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

        /// A method, so that the shadow dereferences the base as far as indexing does.
        #[allow(non_snake_case)]
        pub trait $lookup<I> {
            fn $probe(&self, _: Slot<Operation<operator::$twin, Self, I>>) -> &Self {
                diverge()
            }
        }

        impl<L: HostIndex<I> + ?Sized, I> $lookup<I> for L {}
    )*};
}

indexing! {
    Index HostIndex index__describe, Indexed index__needs_gpuca_fn, &Self;
    IndexMut HostIndexMut index_mut__describe, IndexedMut index_mut__needs_gpuca_fn, &mut Self;
}
