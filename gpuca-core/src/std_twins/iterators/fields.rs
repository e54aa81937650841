//! The fields of adapters. A derive could not describe a closure without its signature.

/// Defines the fields of an adapter of `std::iter`, under its name. A closure comes after a `;`.
macro_rules! adapters {
    ($(
        $name:ident<$($part:ident),+ $(; $callable:ident)?> {
            $($(#[$doc:meta])* $field:ident: $ty:ty),+ $(; $closure:ident)?
        }
    )*) => {$(
        pub struct $name<$($part,)+ $($callable)?> {
            $($(#[$doc])* pub(super) $field: $ty,)+
            $(pub(super) $closure: $callable,)?
        }

        const _: () = {
            use crate::describe::{self, Layout, Shape, Typed};

            describe::device_layout! {
                [$($part: Typed,)+ $($callable)?] $name<$($part,)+ $($callable)?> => {
                    let fields = vec![
                        $(describe::field::<$ty>(stringify!($field), 0),)+
                        $(describe::FieldShape(stringify!($closure), describe::TypeRef::closure::<$callable>(), 0))?
                    ];
                    Shape::Struct(fields, Layout::new::<Self>())
                }
            }

            crate::std_twins::opaque::opaque! {
                [$($part: Typed,)+ $($callable)?]
                std::iter::$name<$($part,)+ $($callable)?> => $name<$($part,)+ $($callable)?>;
            }
        };
    )*};
}
