//! The scalar types, each described by one row of a table.

/// How a scalar's bits are read.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScalarKind {
    Bool,
    Unsigned,
    Signed,
    Float,
}

macro_rules! scalars {
    ($($variant:ident $name:ident $size:literal $kind:ident;)*) => {
        /// `usize` is `U64`, `isize` is `I64`, and `char` is `U32`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Scalar {
            $(#[doc = concat!("`", stringify!($name), "`")] $variant,)*
        }

        impl Scalar {
            /// Every scalar type.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The Rust name.
            pub const fn name(self) -> &'static str {
                match self { $(Self::$variant => stringify!($name),)* }
            }

            /// The size and the alignment, in bytes.
            #[inline]
            pub const fn size(self) -> u64 {
                match self { $(Self::$variant => $size,)* }
            }

            /// How its bits are read.
            #[inline]
            pub const fn kind(self) -> ScalarKind {
                match self { $(Self::$variant => ScalarKind::$kind,)* }
            }
        }
    };
}

scalars! {
    Bool bool 1 Bool;
    U8 u8 1 Unsigned;
    U16 u16 2 Unsigned;
    U32 u32 4 Unsigned;
    U64 u64 8 Unsigned;
    I8 i8 1 Signed;
    I16 i16 2 Signed;
    I32 i32 4 Signed;
    I64 i64 8 Signed;
    F32 f32 4 Float;
    F64 f64 8 Float;
}

impl Scalar {
    /// Whether it is a floating-point number.
    #[inline]
    pub const fn is_float(self) -> bool {
        matches!(self.kind(), ScalarKind::Float)
    }

    /// Whether it is a signed integer.
    #[inline]
    pub const fn is_signed(self) -> bool {
        matches!(self.kind(), ScalarKind::Signed)
    }

    /// Whether it is a signed or an unsigned integer.
    #[inline]
    pub const fn is_integer(self) -> bool {
        matches!(self.kind(), ScalarKind::Signed | ScalarKind::Unsigned)
    }

    /// The unsigned integer of its size.
    pub fn unsigned(self) -> Self {
        let mut all = Self::ALL.iter().copied();
        all.find(|other| other.kind() == ScalarKind::Unsigned && other.size() == self.size())
            .expect("each size has an unsigned integer")
    }

    /// Keeps as many low bits as the type has.
    #[inline]
    pub const fn truncate(self, bits: u64) -> u64 {
        bits & (u64::MAX >> (64 - 8 * self.size()))
    }

    /// Reads the type's bits as a signed integer.
    #[inline]
    pub const fn sign_extend(self, bits: u64) -> i64 {
        let unused = 64 - 8 * self.size();
        (bits << unused) as i64 >> unused
    }

    /// The value with these bits, as Rust's `{:?}` shows it.
    pub fn show(self, bits: u64) -> String {
        match self {
            Self::Bool => (bits != 0).to_string(),
            Self::U8 | Self::U16 | Self::U32 | Self::U64 => bits.to_string(),
            Self::I8 | Self::I16 | Self::I32 | Self::I64 => self.sign_extend(bits).to_string(),
            Self::F32 => format!("{:?}", f32::from_bits(bits as u32)),
            Self::F64 => format!("{:?}", f64::from_bits(bits)),
        }
    }
}
