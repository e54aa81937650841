//! The types that a column can have, in a file and in memory, and the conversions between them.

use std::fmt;

/// One value of a column, whatever its type in the file.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    /// A value of an integer or boolean column.
    Whole(i128),
    /// A value of a floating-point column.
    Real(f64),
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Whole(value) => write!(f, "{value}"),
            Self::Real(value) => write!(f, "{value:?}"),
        }
    }
}

/// A type that a column can be read as and written from.
pub trait Element: bytemuck::Pod + Send + Sync {
    /// numpy's letter for this kind of number.
    const KIND: char;

    /// The number as this type, if it fits.
    fn from_number(number: Number) -> Option<Self>;

    /// Whether this is no number at all, which no column may hold.
    fn is_nan(self) -> bool {
        false
    }

    /// Which numbers fit, in words.
    fn expected() -> String;
}

macro_rules! integer_elements {
    ($($kind:literal: $($integer:ty),*;)*) => {$($(
        impl Element for $integer {
            const KIND: char = $kind;

            fn from_number(number: Number) -> Option<Self> {
                match number {
                    Number::Whole(value) => value.try_into().ok(),
                    Number::Real(value) if value.fract() == 0.0 => (value as i128).try_into().ok(),
                    Number::Real(_) => None,
                }
            }

            fn expected() -> String {
                format!("a whole number from {} to {}", Self::MIN, Self::MAX)
            }
        }
    )*)*};
}

integer_elements! {
    'u': u8, u16, u32;
    'i': i32;
}

impl Element for f32 {
    const KIND: char = 'f';

    fn from_number(number: Number) -> Option<Self> {
        match number {
            Number::Whole(value) => Some(value as f32),
            Number::Real(value) => {
                Some(value as f32).filter(|rounded| rounded.is_finite() || value.is_infinite())
            }
        }
    }

    fn is_nan(self) -> bool {
        f32::is_nan(self)
    }

    fn expected() -> String {
        "a number that a 32-bit float can hold".to_owned()
    }
}

/// The type of a column in a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Stored {
    kind: char,
    pub size: usize,
    big_endian: bool,
}

impl Stored {
    /// How `T` lies in this machine's memory.
    pub fn of<T: Element>() -> Self {
        Self {
            kind: T::KIND,
            size: size_of::<T>(),
            big_endian: cfg!(target_endian = "big") && size_of::<T>() > 1,
        }
    }

    /// Reads numpy's name of a type, such as `<u4`. `None` if it is not a real number's.
    pub fn parse(descr: &str) -> Option<Self> {
        let mut letters = descr.chars();
        let (order, kind) = (letters.next()?, letters.next()?);
        let size = letters.as_str().parse().ok()?;
        let big_endian = match order {
            '<' | '>' => order == '>',
            '|' | '=' => cfg!(target_endian = "big"),
            _ => return None,
        };
        matches!(
            (kind, size),
            ('b', 1) | ('u' | 'i', 1 | 2 | 4 | 8) | ('f', 2 | 4 | 8)
        )
        .then_some(Self {
            kind,
            size,
            big_endian: big_endian && size > 1,
        })
    }

    /// The value that `bytes`, of which there are `self.size`, stand for.
    pub fn decode(self, bytes: &[u8]) -> Number {
        let append = |bits: u64, &byte: &u8| bits << 8 | u64::from(byte);
        let bits = if self.big_endian {
            bytes.iter().fold(0, append)
        } else {
            bytes.iter().rfold(0, append)
        };
        let unused = 64 - 8 * self.size;
        match (self.kind, self.size) {
            ('b', _) => Number::Whole((bits != 0).into()),
            ('u', _) => Number::Whole(bits.into()),
            ('i', _) => Number::Whole(((bits << unused) as i64 >> unused).into()),
            (_, 2) => Number::Real(half_float(bits as u16)),
            (_, 4) => Number::Real(f32::from_bits(bits as u32).into()),
            _ => Number::Real(f64::from_bits(bits)),
        }
    }
}

impl fmt::Display for Stored {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let order = match (self.size, self.big_endian) {
            (1, _) => '|',
            (_, true) => '>',
            (_, false) => '<',
        };
        write!(f, "{order}{}{}", self.kind, self.size)
    }
}

fn half_float(bits: u16) -> f64 {
    let fraction = f64::from(bits & 0x3FF);
    let magnitude = match bits >> 10 & 0x1F {
        0 => fraction / f64::from(1 << 24),
        31 if fraction == 0.0 => f64::INFINITY,
        31 => f64::NAN,
        exponent => (1024.0 + fraction) * f64::from(1 << exponent) / f64::from(1 << 25),
    };
    if bits >> 15 == 1 {
        -magnitude
    } else {
        magnitude
    }
}
