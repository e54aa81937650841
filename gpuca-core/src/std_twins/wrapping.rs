//! The operators of `Wrapping`. std implements them for each integer apart, hence the `where`s.

use super::{Integer, operators::host};
use gpuca_macros::gpuca_fn;
use std::num::Wrapping;

macro_rules! binary {
    ($($binary:ident $method:ident, $update:ident $assign:ident, $right_type:ty, |$left:ident, $right:ident| $value:expr;)*) => {$(
        #[gpuca_fn(twin)]
        #[diagnostic::do_not_recommend]
        impl<T: Integer> $binary<$right_type> for Wrapping<T> where Self: host::$method::Host<$right_type, Output = Self> {
            fn $method(self, $right: $right_type) -> Self { let $left = self.0; Wrapping($value) }
        }

        #[gpuca_fn(twin)]
        #[diagnostic::do_not_recommend]
        impl<T: Integer> $update<$right_type> for Wrapping<T> where Self: host::$method::HostAssign<$right_type> {
            fn $assign(&mut self, $right: $right_type) { let $left = self.0; self.0 = $value; }
        }
    )*};
}

binary! {
    Add add, AddAssign add_assign, Wrapping<T>, |left, right| left.wrapping_add(right.0);
    Sub sub, SubAssign sub_assign, Wrapping<T>, |left, right| left.wrapping_sub(right.0);
    Mul mul, MulAssign mul_assign, Wrapping<T>, |left, right| left.wrapping_mul(right.0);
    Div div, DivAssign div_assign, Wrapping<T>, |left, right| left.wrapping_div(right.0);
    Rem rem, RemAssign rem_assign, Wrapping<T>, |left, right| left.wrapping_rem(right.0);
    BitAnd bitand, BitAndAssign bitand_assign, Wrapping<T>, |left, right| left & right.0;
    BitOr bitor, BitOrAssign bitor_assign, Wrapping<T>, |left, right| left | right.0;
    BitXor bitxor, BitXorAssign bitxor_assign, Wrapping<T>, |left, right| left ^ right.0;
    Shl shl, ShlAssign shl_assign, usize, |left, right| left.wrapping_shl(right as u32);
    Shr shr, ShrAssign shr_assign, usize, |left, right| left.wrapping_shr(right as u32);
}

macro_rules! unary {
    ($($unary:ident $method:ident, |$operand:ident| $value:expr;)*) => {$(
        #[gpuca_fn(twin)]
        #[diagnostic::do_not_recommend]
        impl<T: Integer> $unary for Wrapping<T> where Self: host::$method::Host<Output = Self> {
            fn $method(self) -> Self { let $operand = self.0; Wrapping($value) }
        }
    )*};
}

unary! {
    Neg neg, |operand| operand.wrapping_neg();
    Not not, |operand| !operand;
}

#[gpuca_fn(twin)]
impl<T: Clone> Clone for Wrapping<T> {
    fn clone(&self) -> Self {
        Wrapping(Clone::clone(&self.0))
    }
}

#[gpuca_fn(twin)]
impl<T: Default> Default for Wrapping<T> {
    fn default() -> Self {
        Wrapping(Default::default())
    }
}
