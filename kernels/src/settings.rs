//! Typed settings. One table per step drives parsing, ranges, suggestions and `--help`.

use std::fmt::{Debug, Display, Write};
use std::ops::RangeInclusive;

use crate::{Error, Result};

/// The settings of a step: a plain struct whose fields can also be set by name.
#[doc(hidden)]
pub trait Settings: Default {
    /// Every setting with its present value. A name that two steps share may occur twice.
    fn table(&mut self) -> Vec<Setting<'_>>;

    /// Sets one setting from text, in any letter case.
    fn set(&mut self, name: &str, value: &str) -> Result<()> {
        let name = name.trim().to_ascii_lowercase();
        let mut table = self.table();
        if table.iter().all(|setting| setting.name != name) {
            return Err(unknown(&name, &table));
        }
        table
            .iter_mut()
            .filter(|setting| setting.name == name)
            .try_for_each(|setting| setting.set(value))
    }

    /// The defaults, changed by assignments of the form `name=value`.
    fn parse(assignments: impl IntoIterator<Item: AsRef<str>>) -> Result<Self> {
        let mut settings = Self::default();
        for assignment in assignments {
            let assignment = assignment.as_ref();
            let (name, value) = assignment.split_once('=').ok_or_else(|| {
                Error::Setting(format!(
                    "a setting is given as NAME=VALUE, not as `{assignment}`"
                ))
            })?;
            settings.set(name, value)?;
        }
        Ok(settings)
    }

    /// Checks that fields which were set directly lie in their ranges.
    fn validate(&self) -> Result<()>
    where
        Self: Clone,
    {
        let mut copy = self.clone();
        let mut table = copy.table();
        table
            .iter_mut()
            .try_for_each(|setting| setting.set(&setting.field.text()))
    }

    /// Every setting with its default, meaning and range, for `--help`.
    fn help() -> String {
        let mut defaults = Self::default();
        let table = defaults.table();
        let mut help = String::new();
        for (
            i,
            Setting {
                name,
                meaning,
                field,
            },
        ) in table.iter().enumerate()
        {
            if table[..i].iter().all(|earlier| earlier.name != *name) {
                let (default, meaning, expected) = (field.text(), meaning.trim(), field.expected());
                let _ = writeln!(help, "  {name}={default}\n      {meaning} [{expected}]");
            }
        }
        help
    }
}

impl Settings for () {
    fn table(&mut self) -> Vec<Setting<'_>> {
        Vec::new()
    }
}

fn unknown(name: &str, table: &[Setting]) -> Error {
    let likeness = |setting: &&Setting| {
        strsim::sorensen_dice(name, setting.name) + strsim::jaro_winkler(name, setting.name)
    };
    let nearest = table
        .iter()
        .max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
    Error::Setting(match nearest {
        Some(nearest) => format!(
            "unknown setting `{name}`; did you mean `{}`? (--help lists them all)",
            nearest.name
        ),
        None => format!("unknown setting `{name}`; this step has no settings"),
    })
}

/// One row of a table of settings.
pub struct Setting<'a> {
    name: &'static str,
    meaning: &'static str,
    field: Box<dyn Field + 'a>,
}

impl<'a> Setting<'a> {
    pub(crate) fn new<T: Value>(
        name: &'static str,
        meaning: &'static str,
        value: &'a mut T,
        limit: impl Limit<T> + 'a,
    ) -> Self {
        let field = Box::new((value, limit));
        Self {
            name,
            meaning,
            field,
        }
    }

    fn set(&mut self, text: &str) -> Result<()> {
        self.field
            .set(&text.trim().to_ascii_lowercase())
            .ok_or_else(|| {
                let (name, expected) = (self.name, self.field.expected());
                Error::Setting(format!("setting {name} is `{text}`, expected {expected}"))
            })
    }
}

/// A value and its limit, with the type hidden.
trait Field {
    fn set(&mut self, text: &str) -> Option<()>;
    fn text(&self) -> String;
    fn expected(&self) -> String;
}

impl<T: Value, L: Limit<T>> Field for (&mut T, L) {
    fn set(&mut self, text: &str) -> Option<()> {
        *self.0 = T::parse(text).filter(|value| self.1.allows(value))?;
        Some(())
    }

    fn text(&self) -> String {
        self.0.to_string()
    }

    fn expected(&self) -> String {
        self.1.expected()
    }
}

/// A type that a setting can have.
pub(crate) trait Value: Display + Sized {
    /// What kind of value this is, for a limit to add its range to.
    const KIND: &str = "a value";

    /// Reads lower-case text.
    fn parse(text: &str) -> Option<Self>;

    /// All values of the type, in words.
    fn expected() -> String;
}

macro_rules! integer_values {
    ($($integer:ty),*) => {$(
        impl Value for $integer {
            const KIND: &str = "a whole number";

            fn parse(text: &str) -> Option<Self> {
                // Tables of settings that went through JSON or pandas hold 4000.0.
                text.strip_suffix(".0").unwrap_or(text).parse().ok()
            }

            fn expected() -> String {
                (Self::MIN..=Self::MAX).expected()
            }
        }
    )*};
}

integer_values!(u8, u16, u32, i32);

impl Value for f32 {
    const KIND: &str = "a number";

    fn parse(text: &str) -> Option<Self> {
        text.parse().ok().filter(|value: &f32| value.is_finite())
    }

    fn expected() -> String {
        "a finite number".to_owned()
    }
}

impl Value for bool {
    fn parse(text: &str) -> Option<Self> {
        match text {
            "0" | "false" => Some(false),
            "1" | "true" => Some(true),
            _ => None,
        }
    }

    fn expected() -> String {
        "0, 1, false or true".to_owned()
    }
}

/// Which values of its type a setting takes: `..`, `low..=high` or a [`Rule`].
pub(crate) trait Limit<T> {
    fn allows(&self, value: &T) -> bool;
    fn expected(&self) -> String;
}

impl<T: Value> Limit<T> for std::ops::RangeFull {
    fn allows(&self, _: &T) -> bool {
        true
    }

    fn expected(&self) -> String {
        T::expected()
    }
}

impl<T: Value + PartialOrd + Debug> Limit<T> for RangeInclusive<T> {
    fn allows(&self, value: &T) -> bool {
        self.contains(value)
    }

    fn expected(&self) -> String {
        format!("{} from {} to {}", T::KIND, self.start(), self.end())
    }
}

/// A limit in words, and its test.
pub(crate) struct Rule<T>(pub &'static str, pub fn(T) -> bool);

impl<T: Copy> Limit<T> for Rule<T> {
    fn allows(&self, value: &T) -> bool {
        self.1(*value)
    }

    fn expected(&self) -> String {
        self.0.to_owned()
    }
}

/// Defines a struct of settings with its defaults and its table. A field's documentation is its
/// meaning in `--help`, and a field is written `name: type = default, limit;`.
macro_rules! settings {
    (
        $(#[$attribute:meta])*
        pub struct $name:ident {
            $($(#[doc = $doc:literal])+ $field:ident: $type:ty = $default:expr, $limit:expr;)*
        }
    ) => {
        $(#[$attribute])*
        #[derive(Clone, Copy, Debug, PartialEq)]
        #[non_exhaustive]
        pub struct $name {
            $($(#[doc = $doc])+ pub $field: $type,)*
        }

        impl Default for $name {
            fn default() -> Self {
                Self { $($field: $default,)* }
            }
        }

        impl $crate::settings::Settings for $name {
            fn table(&mut self) -> Vec<$crate::settings::Setting<'_>> {
                vec![$($crate::settings::Setting::new(
                    stringify!($field),
                    concat!($($doc),+),
                    &mut self.$field,
                    $limit,
                ),)*]
            }
        }
    };
}
pub(crate) use settings;

/// Defines an enum that a setting chooses from. A variant is written `Variant = "its_name",`.
macro_rules! choices {
    (
        $(#[$attribute:meta])*
        pub enum $name:ident {
            $($(#[doc = $doc:literal])+ $variant:ident = $text:literal,)*
        }
    ) => {
        $(#[$attribute])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum $name {
            $($(#[doc = $doc])+ $variant,)*
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(match self {
                    $(Self::$variant => $text,)*
                })
            }
        }

        impl $crate::settings::Value for $name {
            fn parse(text: &str) -> Option<Self> {
                match text {
                    $($text => Some(Self::$variant),)*
                    _ => None,
                }
            }

            fn expected() -> String {
                format!("one of {}", [$($text),*].join(", "))
            }
        }
    };
}
pub(crate) use choices;
