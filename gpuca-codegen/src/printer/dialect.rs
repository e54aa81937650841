//! All that the printer leaves to a back end.

use gpuca_ir::{BinaryOp, Builtin, MathOp, Scalar, SyncOp};

use super::{Code, Unit, Writer};

/// One vendor's language. Each value prints one variant, so it can record which parts of its
/// prelude are used.
///
/// The prelude defines `u8` to `f64` and `Array<T, N>`, whose one member is `at`.
pub trait Dialect {
    /// Whether a name from Rust would collide with a keyword, a macro or the prelude.
    fn is_reserved(&self, name: &str) -> bool;

    /// Whether any name that starts like this one might.
    fn has_reserved_prefix(&self, name: &str) -> bool;

    /// A kernel with more static shared memory gets all of it as dynamic.
    fn max_static_shared_bytes(&self) -> u64;

    /// What precedes a function's result type.
    fn function_qualifiers(&self, is_inlined: bool) -> &'static str;

    /// The hidden parameter through which code reaches its launch and the fault flag: its
    /// declaration, and its name.
    fn launch_parameter(&self) -> (&'static str, &'static str);

    /// The declaration of a global, as a whole statement.
    fn declare(&self, global: Declaration<'_>) -> String;

    /// The offset of a struct's member, as a constant.
    fn offset_of(&self, ty: &str, member: &str) -> String;

    /// The expression for a built-in. Never asked for the block's size, which is printed as a
    /// constant.
    fn builtin(&self, builtin: Builtin) -> Code;

    /// `scalar` is the type of the operands. Not called for functions that C's `<math.h>` has.
    fn math(&self, operator: MathOp, scalar: Scalar, operands: Vec<Code>) -> Code;

    /// The statements for an operation that involves other threads. `target` takes the result, as
    /// in `u32 x = `; `scalar` is the type that an atomic accesses.
    fn sync(
        &self,
        operation: SyncOp,
        scalar: Option<Scalar>,
        target: &str,
        operands: Vec<Code>,
    ) -> Vec<String>;

    /// A call of one of the prelude's functions.
    fn helper(&self, helper: Helper, arguments: Vec<Code>) -> Code;

    /// The low bits of an integer as that type, or any number as that float.
    fn convert(&self, to: Scalar, value: Code) -> Code {
        value.converted(to.name())
    }

    /// Whether a reinterpretation as this integer must also go through [`Dialect::convert`], which
    /// hides the value's origin from the optimiser to avoid a compiler's bug.
    fn hides_values_of(&self, _scalar: Scalar) -> bool {
        false
    }

    /// A function to call for an operator with a variable right operand, to avoid a compiler's bug.
    fn operator_workaround(&self, _operator: BinaryOp, _scalar: Scalar) -> Option<&'static str> {
        None
    }

    /// Writes the function that a launch starts, which calls [`Unit::call_entry`]. Gives the offset
    /// of each of its parameters among the packed arguments.
    fn entry(&self, unit: &Unit<'_>, name: &str, out: &mut Writer) -> Vec<usize>;

    /// The whole source around the printed code.
    fn finish(&self, unit: &Unit<'_>, code: &str) -> String;
}

/// Memory outside functions.
#[allow(missing_docs)]
pub enum Declaration<'a> {
    Constant {
        ty: &'a str,
        name: &'a str,
        value: Code,
    },
    Shared {
        ty: &'a str,
        name: &'a str,
    },
    /// An array of bytes.
    DynamicShared {
        name: &'a str,
        align: u64,
    },
}

/// What a prelude defines, with its arguments.
#[derive(Clone, Copy, Debug)]
pub enum Helper {
    /// `(launch, message, location, words…)`: records the fault, and ends the thread.
    Fault,
    /// `(launch, message, is_stderr, words…)`
    Print,
    /// `(pointer)`: one access of 2 to 16 bytes.
    LoadWide,
    /// `(pointer, value)`: one access of 2 to 16 bytes.
    StoreWide,
    /// `(element)`: an array of this length.
    Repeat(u64),
    /// `(place, element)`: sets each element of so many nested arrays.
    Fill(u32),
    /// `()`: ends one side of a branch, and keeps the compiler from merging the two sides' loads.
    KeepApart,
    /// `(float)`: Rust's `as` to this integer.
    Saturate(Scalar),
}
