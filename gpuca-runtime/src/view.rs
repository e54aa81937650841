//! Kernel parameters whose kind the macro cannot tell from their spelling: structs of buffers, and
//! type aliases of slices, `Items` and `Scatter`.
//!
//! A launch passes such a struct field by field. So the runtime and the back ends see a flat list
//! of parameters, and only the kernel's entry puts the struct together.

use crate::{Argument, ReadBuffer, WriteBuffer};
use gpuca_core::{
    DeviceType, Items, Plain, Scatter,
    descriptor::signature::Form,
    host::{BoundArgument, KernelThread},
};
use gpuca_ir::ParameterKind;

/// A parameter that borrows buffers, named with `'static` for each of its lifetimes.
///
/// # Safety
///
/// `take` reads the arguments as `FORM` describes them.
#[diagnostic::on_unimplemented(
    message = "the host has no way to pass `{Self}`",
    label = "it borrows memory",
    note = "put `#[gpuca(from = &Host)]` below the struct's `#[derive(DeviceType)]`, where `Host` is a struct with buffers in fields of the same names",
    note = "`Tiles` must be a parameter of its own, under that name"
)]
pub unsafe trait View: 'static {
    /// The same type with the lifetime of a launch.
    type During<'a>;
    /// What the host passes. `'p` is for what that borrows in turn.
    type Host<'l, 'p: 'l>;
    /// The parameters that it stands for.
    const FORM: Form;

    /// Appends an argument for each of those parameters.
    fn lend<'l, 'p: 'l>(host: Self::Host<'l, 'p>, arguments: &mut Vec<Argument<'l>>);

    /// Builds the parameter from the next arguments, on the CPU.
    ///
    /// # Safety
    ///
    /// They were validated for those parameters and address host memory, and each thread takes
    /// them once.
    unsafe fn take<'a>(arguments: &mut Arguments<'a>, thread: KernelThread) -> Self::During<'a>;
}

/// The arguments that the kernel's entry has not taken yet.
pub struct Arguments<'a>(pub &'a [BoundArgument<'a>]);

impl<'a> Arguments<'a> {
    /// Takes one.
    #[inline(always)]
    pub fn pop(&mut self) -> &'a BoundArgument<'a> {
        self.0.split_off_first().expect("the launch was validated")
    }
}

macro_rules! views {
    ($($kind:ident<T: $bound:ident>: $fixed:ty => $during:ty, from $host:ty,
        |$buffer:ident| $lend:expr, |$argument:ident, $thread:pat_param| $take:expr;)*) => {$(
        // SAFETY: it takes the one argument as the kind that it names.
        unsafe impl<T: $bound> View for $fixed {
            type During<'a> = $during;
            type Host<'l, 'p: 'l> = $host;
            const FORM: Form = Form::single::<T>(ParameterKind::$kind);

            #[inline]
            fn lend<'l, 'p: 'l>($buffer: Self::Host<'l, 'p>, arguments: &mut Vec<Argument<'l>>) {
                arguments.push($lend);
            }

            #[inline(always)]
            unsafe fn take<'a>(arguments: &mut Arguments<'a>, $thread: KernelThread) -> $during {
                let $argument = arguments.pop();
                // SAFETY: the caller's promise.
                unsafe { $take }
            }
        }
    )*};
}

views! {
    Reference<T: DeviceType>: &'static T => &'a T, from &'l dyn ReadBuffer<T>,
        |buffer| Argument::of_part(buffer.as_part()), |argument, _| argument.as_reference();
    Slice<T: DeviceType>: &'static [T] => &'a [T], from &'l dyn ReadBuffer<T>,
        |buffer| Argument::of_part(buffer.as_part()), |argument, _| argument.as_slice();
    Items<T: DeviceType>: Items<'static, T> => Items<'a, T>, from &'l mut dyn WriteBuffer<T>,
        |buffer| Argument::of_part_mut(buffer.as_part_mut()), |argument, thread| argument.as_items(thread);
    Scatter<T: Plain>: Scatter<'static, T> => Scatter<'a, T>, from &'l mut dyn WriteBuffer<T>,
        |buffer| Argument::of_part_mut(buffer.as_part_mut()), |argument, _| argument.as_scatter();
}
