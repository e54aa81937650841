//! The methods of raw pointers.

use crate::intrinsics::{cast, duplicate};
use gpuca_macros::gpuca_fn;

macro_rules! pointers {
    ($($name:ident $kind:tt { $($own:tt)* })*) => {$(
        #[gpuca_fn(extend = $name)]
        impl<T> *$kind T {
            unsafe fn add(self, count: usize) -> *$kind T { intrinsic!(Offset) }
            unsafe fn offset(self, count: isize) -> *$kind T { intrinsic!(Offset) }
            fn wrapping_add(self, count: usize) -> *$kind T { intrinsic!(Offset) }
            fn cast<U>(self) -> *$kind U { intrinsic!(Cast) }
            #[gpuca_macros::gpuca_role(Address)]
            fn addr(self) -> usize { self as usize }
            fn is_null(self) -> bool { cast::<*$kind T, usize>(self) == 0 }
            unsafe fn read(self) -> T { duplicate(&*self) }
            $($own)*
        }
    )*};
}

pointers! {
    ConstPointerMethods const {
        fn cast_mut(self) -> *mut T { intrinsic!(Cast) }
    }
    MutPointerMethods mut {
        fn cast_const(self) -> *const T { intrinsic!(Cast) }
        unsafe fn write(self, value: T) { *self = value }
    }
}
