//! The lists and the fixed words of an outline.

macro_rules! heads {
    ($($variant:ident $word:literal $children:literal $($note:literal)?;)*) => {
        /// What a node is. Each list shows its children: `#n` is a slot, and `_` a missing part.
        ///
        /// A `TYPE`, `TARGET` or `RESULT` is a slot, or the name of a primitive. A `VARIANT` is its
        /// name, the slot of its constructor, `(only …)` or `(braced …)`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Head {
            /// No list: a local, a label, a slot, a name, a number or a [`keyword`].
            Atom,
            /// `(NAME: PART)`, for a field or a local.
            Member,
            $(#[doc = concat!("`(", $word, " ", $children, ")` " $(, $note)?)] $variant,)*
        }

        impl Head {
            /// What opens the list. An atom and a member have their own text instead.
            pub const fn word(self) -> &'static str {
                match self {
                    Self::Atom | Self::Member => "",
                    $(Self::$variant => $word,)*
                }
            }

            pub(crate) fn from_word(word: &str) -> Option<Self> {
                match word {
                    $($word => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }
    };
}

heads! {
    // Functions
    Fn "fn" "NAME tracked|_ RESULT (parameters …) BODY" "The whole outline.";
    Parameters "parameters" "(parameter …)…";
    Parameter "parameter" "TYPE PATTERN";
    Callable "callable" "DEPTH #n" "The type of a closure, behind that many references.";
    Intrinsic "intrinsic" "" "The body of a function that the lowering supplies.";
    Closure "closure" "move|ref RESULT (parameters …) BODY (captures …)";
    Captures "captures" "LOCAL…";

    // Statements and control flow
    Block "block" "STATEMENT… VALUE";
    Let "let" "TYPE|_ VALUE ELSE|_ PATTERN";
    Declare "declare" "(LOCAL: TYPE)…" "A `let` without a value.";
    Labelled "labelled" "LABEL BLOCK";
    If "if" "CONDITION THEN ELSE";
    Is "is" "VALUE PATTERN" "A `let` in a condition.";
    Match "match" "VALUE (arm …)…";
    Arm "arm" "PATTERN GUARD|_ BODY";
    Loop "loop" "LABEL BODY";
    While "while" "LABEL CONDITION BODY";
    For "for" "#n ITERABLE LABEL PATTERN BODY" "The slot has `into_iter` and `next`.";
    Break "break" "LABEL VALUE";
    Continue "continue" "LABEL";
    Return "return" "VALUE";
    Try "try" "#n VALUE" "The slot converts the error.";

    // Values
    Unit "unit" "";
    Number "number" "TEXT TYPE|_" "Also a `bool` or a `char`. In a pattern it takes the type of the value.";
    CastInteger "cast-integer" "TEXT TARGET" "An integer without a suffix that is the operand of a cast.";
    CastFloat "cast-float" "TEXT TARGET" "A float without a suffix that is the operand of a cast.";
    Item "item" "#n" "A constant, or a function or a constructor that is passed on.";
    Witnessed "witnessed" "#n #n" "A `const` block: its value, and its type in the witness.";
    Construct "construct" "TYPE VARIANT|_ (FIELD: VALUE)… (..: BASE)?";
    Array "array" "TYPE VALUE…";
    Repeat "repeat" "TYPE VALUE";
    Borrow "borrow" "PLACE" "Also `&raw const`.";
    BorrowMut "borrow-mut" "PLACE" "Also `&raw mut`.";
    Cast "cast" "TYPE VALUE";
    Unary "unary" "OPERATOR VALUE #n|_" "The slot has the method, unless the operand is a primitive.";
    Binary "binary" "OPERATOR LEFT RIGHT #n|_" "The slot has the method, unless both operands are primitives.";
    Compare "compare" "OPERATOR LEFT RIGHT #n|_" "The slot has `eq` and `ne`, or `lt`, `le`, `gt` and `ge`.";
    Update "update" "OPERATOR PLACE VALUE #n|_ #n?" "The last slot tells whether rustc sees two numbers.";
    And "and" "LEFT RIGHT";
    Or "or" "LEFT RIGHT" "In a pattern it has any number of alternatives.";
    Assign "assign" "PLACE VALUE";
    Unpack "unpack" "PATTERN VALUE" "A destructuring assignment.";
    Call "call" "#n ARGUMENT… (same …)?" "`same` confirms the callee's instance.";
    Method "method" "#n RECEIVER ARGUMENT…" "A `(same …)` may follow each argument, to confirm its type.";
    Invoke "invoke" "(once …) CALLEE ARGUMENT…" "A call of a closure.";
    Once "once" "#n…" "Three slots for each `FnOnce` type parameter tell whether the call consumes the closure.";
    Panic "panic" "#n VALUE…" "The slot formats the values on the host.";
    Print "print" "#n VALUE…" "As `panic`, to standard output.";
    Eprint "eprint" "#n VALUE…" "As `panic`, to standard error.";

    // Places, besides the atom of a local
    Field "field" "BASE NAME";
    Index "index" "BASE INDEX #n #n?" "The last slot tells whether rustc sees built-in indexing.";
    Deref "deref" "VALUE unsafe?" "In a pattern it is `&PATTERN`.";
    Consumable "consumable" "PLACE #n borrowed|generic|_" "A closure may move it. The slot tells whether it is `Copy`.";
    Mutable "mutable" "PLACE" "A matched value whose patterns have a `ref mut`.";
    Shared "shared" "PLACE" "A matched value whose patterns have only `ref`.";

    // Patterns, besides the atoms `_` and `..`
    Bind "bind" "LOCAL PATTERN?";
    BindRef "bind-ref" "LOCAL PATTERN?";
    BindValue "bind-value" "LOCAL PATTERN?" "It binds by value even behind a reference.";
    Store "store" "PLACE" "A part of a destructuring assignment.";
    Equal "equal" "VALUE";
    UpTo "up-to" "LOW|_ HIGH|_" "An inclusive range.";
    Until "until" "LOW|_ HIGH|_" "A half-open range.";
    Elements "elements" "PATTERN…";
    Positions "positions" "VARIANT|_ PATTERN…";
    Fields "fields" "VARIANT (FIELD: PATTERN)…";
    Only "only" "NAME" "A variant in a pattern that cannot fail: the only inhabited one.";
    Braced "braced" "#n NAME|_" "A variant: the slot tests a sample of each, and the name decides among those without one.";

    // What only rustc can settle. The lowering first rewrites these into the others
    Name "name" "LOCAL #n" "A local, or a constant.";
    Local "local" "LOCAL #n" "A local, which the slot must confirm.";
    BindName "bind-name" "LOCAL #n" "A binding, or a constant.";
    Checked "checked" "VALUE (same …)?";
    Same "same" "#n" "The slot has a type's name in the shadow and in the witness, which must agree.";
}

/// The atoms that have a fixed meaning.
#[allow(missing_docs)]
pub mod keyword {
    /// A missing part, or the wildcard pattern.
    pub const ABSENT: &str = "_";
    /// The rest of a pattern, or the base of a struct.
    pub const REST: &str = "..";
    pub const BORROWED: &str = "borrowed";
    pub const GENERIC: &str = "generic";
    pub const MOVE: &str = "move";
    pub const REF: &str = "ref";
    pub const TRACKED: &str = "tracked";
    pub const UNSAFE: &str = "unsafe";
}

macro_rules! operators {
    ($($variant:ident $method:ident)*) => {
        /// An operator of Rust's. Its atom is the method of its trait.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Operator {
            $(#[doc = concat!("`", stringify!($method), "`")] $variant,)*
        }

        impl Operator {
            /// The method of its trait.
            pub const fn method(self) -> &'static str {
                match self { $(Self::$variant => stringify!($method),)* }
            }

            pub(crate) fn from_method(method: &str) -> Option<Self> {
                match method {
                    $(stringify!($method) => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }
    };
}

operators! {
    Add add Sub sub Mul mul Div div Rem rem BitAnd bitand BitOr bitor BitXor bitxor
    Shl shl Shr shr Eq eq Ne ne Lt lt Le le Gt gt Ge ge Neg neg Not not
}
