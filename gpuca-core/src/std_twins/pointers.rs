//! The methods of raw pointers.

use crate::intrinsics::{cast, duplicate};
use gpuca_macros::gpuca_fn;

macro_rules! pointers {
    ($($name:ident $kind:tt { $($own:tt)* })*) => {$(
        #[gpuca_fn(extend = $name)]
        impl<T> *$kind T {
            unsafe fn add(self, count: usize) -> *$kind T { intrinsic!(offset) }
            unsafe fn offset(self, count: isize) -> *$kind T { intrinsic!(offset) }
            fn wrapping_add(self, count: usize) -> *$kind T { intrinsic!(offset) }
            fn cast<U>(self) -> *$kind U { intrinsic!(cast) }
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
        fn cast_mut(self) -> *mut T { intrinsic!(cast) }
    }
    MutPointerMethods mut {
        fn cast_const(self) -> *const T { intrinsic!(cast) }
        unsafe fn write(self, value: T) { *self = value }
    }
}
