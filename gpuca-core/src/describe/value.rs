//! A value that the device recorded, which formats as the original would.

use std::fmt::{self, Formatter};

/// A recorded value. Structs and enums look as `#[derive(Debug)]` would have them.
#[allow(missing_docs)]
#[derive(Clone)]
pub enum Value {
    Bool(bool),
    Char(char),
    Unsigned(u64),
    /// With its bits in its own width, which is what hexadecimal shows.
    Signed(i64, u64),
    F32(f32),
    F64(f64),
    Text(String),
    /// A name, empty for a tuple, and the fields.
    Record(String, Vec<(String, Value)>),
    List(Vec<Value>),
    /// A placeholder for a value that was not recorded.
    Missing(&'static str),
}

impl fmt::Debug for Value {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(value) => value.fmt(formatter),
            Self::Char(value) => value.fmt(formatter),
            Self::Unsigned(value) => value.fmt(formatter),
            Self::Signed(value, _) => value.fmt(formatter),
            Self::F32(value) => value.fmt(formatter),
            Self::F64(value) => value.fmt(formatter),
            Self::Text(value) => value.fmt(formatter),
            Self::List(values) => values.fmt(formatter),
            Self::Missing(mark) => formatter.write_str(mark),
            Self::Record(name, fields) if name.is_empty() && fields.is_empty() => ().fmt(formatter),
            Self::Record(name, fields) if fields.first().is_some_and(|(first, _)| first == "0") => {
                let mut tuple = formatter.debug_tuple(name);
                fields
                    .iter()
                    .fold(&mut tuple, |tuple, (_, value)| tuple.field(value))
                    .finish()
            }
            Self::Record(name, fields) => {
                let mut record = formatter.debug_struct(name);
                fields
                    .iter()
                    .fold(&mut record, |record, (name, value)| {
                        record.field(name, value)
                    })
                    .finish()
            }
        }
    }
}

macro_rules! formats {
    ($($format:ident: $($pattern:pat => $value:ident),*;)*) => {$(
        impl fmt::$format for Value {
            fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
                use Value::*;
                match self {
                    $($pattern => fmt::$format::fmt($value, formatter),)*
                    other => fmt::Debug::fmt(other, formatter),
                }
            }
        }
    )*};
}

formats! {
    Display: Bool(x) => x, Char(x) => x, Unsigned(x) => x, Signed(x, _) => x, F32(x) => x, F64(x) => x, Text(x) => x;
    LowerExp: Unsigned(x) => x, Signed(x, _) => x, F32(x) => x, F64(x) => x;
    UpperExp: Unsigned(x) => x, Signed(x, _) => x, F32(x) => x, F64(x) => x;
    LowerHex: Unsigned(x) | Signed(_, x) => x;
    UpperHex: Unsigned(x) | Signed(_, x) => x;
    Octal: Unsigned(x) | Signed(_, x) => x;
    Binary: Unsigned(x) | Signed(_, x) => x;
}
